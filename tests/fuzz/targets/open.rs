//! Opens any bytes, with their checksums made right, and asks every query. Nothing may panic or hang.
//!
//! An input is a file, and then fewer than 256 bytes that change the queries' numbers. Or it is a world's JSON.
#![no_main]

use std::hint::black_box;
use std::ops::ControlFlow::Continue;
use std::ops::Range;
use std::sync::LazyLock;

use bvhcook::check::{Checks, validate};
use bvhcook::{Options, Scene};
use bvhcook_format::{Block, Container, Header, SECTION_ALIGN, Section, checksum};
use bvhcook_loader::{
    Cull, Level, Mover, OpenOptions, Ray, Region, Scratch, Shape, Sweep, TriangleRef, View, World, WorldList,
    include_level,
};

static PROP: LazyLock<Level> = LazyLock::new(|| {
    let corners = vec![[0.2, 0.2, -1.0], [1.0, 0.0, 1.0], [0.0, 1.0, 1.0], [-1.0, -1.0, 1.0]];
    let tetrahedron = Scene::from_triangles(corners, vec![[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 3, 2]]);
    OpenOptions::new().own(bvhcook::cook(&tetrahedron, &Options::default()).unwrap().to_bytes()).unwrap()
});

libfuzzer_sys::fuzz_target!(
    init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |data: &[u8]| {
        if let Ok(list) = WorldList::parse(data) {
            return ask_world(&list);
        }
        let (file, numbers) = data.split_at(data.len() - data.len() % SECTION_ALIGN as usize);
        let mut file = file.to_vec();
        seal_table(&mut file);
        seal_sections(&mut file);
        let Ok(container) = Container::parse(&file) else { return };
        let mut numbers = Numbers(numbers);
        let choice = numbers.word();
        if choice & 1 != 0 {
            black_box(validate(&file, &Checks::default()));
            return;
        }
        // Without a compiled view, a described layout runs in the interpreter.
        let views = if choice & 2 != 0 { bvhcook::layouts::views() } else { &[] };
        for target in container.targets().take(4) {
            let options = OpenOptions::new().layouts(views).target(target).max_decoded_bytes(1 << 18);
            if let Ok(level) = options.borrow(&file).or_else(|_| options.lazy(true).borrow(&file)) {
                read_records(&level);
                narrow_and_ask(&level, numbers);
            }
        }
    }
);

// A change of length moves every later section, and stops at the table. So most changes keep to a small window.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    const WINDOW: usize = 64;
    let windows = Vec::from_iter((0..size / WINDOW).map(|index| index * WINDOW..(index + 1) * WINDOW));
    // Zeros are padding, except among the queries' numbers.
    let matters = |window: &Range<usize>| size - window.start < 256 || data[window.clone()] != [0; WINDOW];
    let windows = Vec::from_iter(windows.into_iter().filter(matters));
    if seed.is_multiple_of(16) || windows.is_empty() || data[0] == b'{' {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    libfuzzer_sys::fuzzer_mutate(&mut data[windows[seed as usize / 16 % windows.len()].clone()], WINDOW, WINDOW);
    size.min(max_size)
});

fn seal_table(file: &mut [u8]) -> Option<()> {
    let header: Header = bytemuck::pod_read_unaligned(file.get(..size_of::<Header>())?);
    let (table, rest) =
        file.split_at_mut_checked(size_of::<Header>() + header.sections as usize * size_of::<Section>())?;
    *rest.first_chunk_mut()? = checksum(table).to_le_bytes();
    Some(())
}

fn seal_sections(file: &mut [u8]) -> Option<()> {
    let mut table = Container::parse(file).ok()?.sections().to_vec();
    for section in &mut table {
        let container = Container::parse(file).ok()?;
        let (mut stored, mut blocks) = (container.stored(section), container.blocks(section).to_vec());
        for block in &mut blocks {
            *block = stored.split_off(..block.stored_bytes as usize).map_or(*block, Block::of);
        }
        let blocks: &[u8] = bytemuck::cast_slice(&blocks);
        file[(section.offset + section.stored_bytes).next_multiple_of(8) as usize..][..blocks.len()]
            .copy_from_slice(blocks);
        section.checksum = checksum(blocks);
    }
    file[size_of::<Header>()..][..size_of_val(&*table)].copy_from_slice(bytemuck::cast_slice(&table));
    seal_table(file)
}

/// Flips bits of sensible numbers, so that zeros give queries that hit.
#[derive(Clone, Copy)]
struct Numbers<'a>(&'a [u8]);

impl Numbers<'_> {
    fn word(&mut self) -> u32 {
        self.0.split_off(..4).map_or(0, bytemuck::pod_read_unaligned)
    }

    fn near<const N: usize>(&mut self, sensible: [f32; N]) -> [f32; N] {
        sensible.map(|number| f32::from_bits(number.to_bits() ^ self.word()))
    }

    fn pose(&mut self) -> [[f32; 4]; 4] {
        let column = |(index, sensible)| {
            let [x, y, z] = self.near(sensible);
            [x, y, z, f32::from(index == 3)]
        };
        [(0, [0.6, 0.8, 0.0]), (1, [-0.8, 0.6, 0.0]), (2, [0.0, 0.0, 1.0]), (3, [0.1, 0.0, 0.0])].map(column)
    }
}

fn narrow_and_ask(level: &Level, mut numbers: Numbers) {
    let (choice, layers, pose) = (numbers.word() as usize, !numbers.word(), numbers.pose());
    let parts = Vec::from_iter(level.parts().map(|part| part.id()).take(1));
    let mut world = World::new();
    let is_in_world = choice & 64 != 0 && world.add(level, pose.map(|column| column.map(f64::from))).is_ok();
    let view = if is_in_world { world.view() } else { level.view() };
    let view = view.layers(layers).cull([Cull::None, Cull::Back, Cull::Front, Cull::Material][choice % 4]);
    let view = match (choice / 3 % 3, parts.first()) {
        (1, _) => view.skipping(&parts),
        (2, Some(&part)) => view.posed(part, pose),
        _ => view,
    };
    ask(&view, numbers, choice, pose);
}

/// A file's name only picks among some sound levels, so that no input reads the disk.
fn ask_world(list: &WorldList) {
    static LEVELS: LazyLock<[Level; 4]> = LazyLock::new(|| {
        let open = |bytes| Level::from_bytes(bytes).unwrap();
        [
            PROP.clone(),
            open(include_level!("../../frozen/v1/level.bvh")),
            open(include_level!("../../frozen/v1.1/short.bvh")),
            open(include_level!("../../frozen/v1.1/surfaces.bvh")),
        ]
    });
    let mut world = World::new();
    let add = |listed: &bvhcook_loader::ListedLevel| world.add(&LEVELS[listed.file.len() % 4], listed.pose).ok();
    let ids = Vec::from_iter(list.levels.iter().take(12).filter_map(add));
    black_box(world.set_origin(list.origin).is_ok());
    if let ([first, .., last], Some(listed)) = (&ids[..], list.levels.last()) {
        black_box((world.set_pose(*first, listed.pose).is_ok(), world.remove(*last).is_ok()));
    }
    let pose = Numbers(&[]).pose();
    ask(&world, Numbers(&[]), 9 * list.levels.len(), pose);
}

fn ask(view: &View, mut numbers: Numbers, choice: usize, pose: [[f32; 4]; 4]) {
    let (point, direction) = (numbers.near([0.25, 0.25, 0.5]), numbers.near([0.0, 0.0, -1.0]));
    let [min, max, radius] = numbers.near([0.0, 1e3, 0.6]);
    let shape = match choice / 9 % 3 {
        0 => Shape::sphere(point, radius),
        1 => Shape::capsule(point, numbers.near([0.5, 1.0, 0.0]), radius),
        _ => Shape::oriented_box(point, numbers.near([0.5, 0.6, 0.7]), numbers.near([0.1, 0.2, 0.3, 0.9])),
    };
    let scratch = &mut Scratch::new();
    ask_rays(view, Ray::new(point, direction).range(min, max), scratch);

    view.closest(point, max).inspect(|closest| follow(view, closest));
    view.closest_batch(&[point, direction, [0.0; 3]], max, &mut [None; 3]);
    view.sweep(Sweep::new(shape, direction, max)).inspect(|hit| follow(view, hit));
    view.contacts(shape, scratch).iter().for_each(|contact| follow(view, contact));
    black_box((view.manifolds(shape, min, scratch).len(), view.inside(point, scratch)));
    black_box(view.move_shape(
        shape,
        [0.0; 3],
        direction,
        &Mover { step: 0.3, snap: 0.3, ..Mover::new(view.up()) },
        scratch,
    ));
    let planes = [numbers.near([1.0, 0.0, 0.0, 0.5]), numbers.near([-1.0, -1.0, 0.0, 1.5])];
    for region in [Region::Shape(shape), Region::Frustum(&planes)] {
        view.overlap(region, scratch).iter().take(4).for_each(|&triangle| follow(view, triangle));
        black_box((view.overlaps(region), view.overlap_nodes(region, scratch)));
    }
    view.mesh_pairs(&PROP, pose, scratch).iter().take(4).for_each(|pair| follow(view, pair.own));
    PROP.mesh_pairs_each(view, pose, scratch, |_| Continue(()));
    black_box(view.touches_mesh(view, pose));
}

fn ask_rays(view: &View, ray: Ray, scratch: &mut Scratch) {
    view.raycast(ray).inspect(|hit| follow(view, hit));
    view.all_hits(ray, scratch).iter().take(4).for_each(|hit| follow(view, hit));
    black_box((view.occluded(ray), view.raycast_filtered(ray, |hit| hit.t > 1.0), view.ray_cost(ray, 1000)));
    // Enough to keep a batch's queues full, from all sides.
    let rays: [Ray; 40] = std::array::from_fn(|index| {
        let toward = [1.0f32, 2.3, 3.7].map(|turn| (turn * index as f32).sin());
        Ray::new([0, 1, 2].map(|axis| ray.origin[axis] - 4.0 * toward[axis]), toward)
    });
    // These are alike, so they go as packets.
    let bundle = rays.map(|other| {
        let direction = [0, 1, 2].map(|axis| ray.direction[axis] + 0.05 * other.direction[axis]);
        Ray { direction, ..ray }
    });
    for rays in [rays, bundle] {
        view.raycast_batch(&rays, &mut [None; 40]);
        view.occluded_batch(&rays, &mut [false; 40]);
    }
}

/// Reads all that an answer leads to.
fn follow(view: &View, triangle: impl Into<TriangleRef>) {
    let triangle = triangle.into();
    let source = view.source(triangle);
    black_box((view.corners(triangle), view.normal(triangle), view.layers_of(triangle), view.part_of(triangle)));
    black_box((source.node_name(), source.material_name(), source.instance(), source.primitive(), source.triangle()));
    black_box((view.attributes(triangle, [0.25, 0.5]), source.mesh_extras(), source.material()));
}

fn read_records(level: &Level) {
    for node in level.nodes() {
        black_box((
            node.name(),
            node.extras(),
            node.pose(),
            std::iter::successors(Some(node), |node| node.parent()).take(9).count(),
        ));
    }
    for part in level.parts() {
        black_box((part.name(), part.pose()));
    }
    black_box((level.layer("glass"), level.part_named("Door"), level.source_of_id(5), level.record()));
    black_box(level.piece_tree(0).is_ok());
}
