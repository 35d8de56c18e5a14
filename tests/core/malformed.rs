//! No bytes make a query panic or hang, even with sound checksums. Tests are built with overflow checks.

use std::hint::black_box;

use bvhcook::{Instances, Options};
use bvhcook_format::layouts::{gpu, gpu8, packed, q16, soa};
use bvhcook_format::{Container, Kind, Piece, Placement, Ref, SourcePart, TopNode};
use bvhcook_loader::{Hit, Instructions, Level, Mover, OpenOptions, PartId, Ray, Scratch, Shape, Sweep, World};
use bvhcook_tests::tamper::{records, with_records, with_table};
use bvhcook_tests::{TARGETS, agree, cook, foliage, levels, mode, oracle, rays, scenes};
use fastrand::Rng;

/// Runs every ray query and accessor, and returns how many rays hit.
fn exercise(level: &Level, rays: &[Ray]) -> usize {
    let (mut hits, mut occluded) = (vec![None; rays.len()], vec![false; rays.len()]);
    let posed = level.view().posed(PartId(1), glam::Mat4::from_rotation_y(0.1).to_cols_array_2d());
    let mut world = World::new();
    if let Ok(id) = world.add(level, World::translation([0.1, 0.0, 0.0])) {
        _ = (world.pose_part(id, PartId(1), Some(World::IDENTITY)), world.hide_part(id, PartId(0), true));
    }
    let plain = level.view().instructions(Instructions::Baseline).skipping(&[PartId(0)]);
    for view in [world.view(), posed, plain, level.view()] {
        view.raycast_batch(rays, &mut hits);
        view.occluded_batch(rays, &mut occluded);
        for &ray in rays.iter().take(6) {
            let hit = view.raycast(ray).unwrap_or_default();
            let source = view.source(&hit);
            black_box((view.occluded(ray), view.corners(&hit), view.normal(&hit), view.layers_of(&hit)));
            black_box((view.attributes(&hit, hit.barycentric), source.mesh_extras()));
            black_box((source.node_name(), source.material_name(), view.part_of(&hit).map(|part| part.pose())));
        }
    }
    for node in level.nodes() {
        black_box((node.name(), node.extras(), node.pose(), node.parent().map(|parent| parent.name())));
    }
    black_box((level.part_named("Door").is_some(), level.layer("glass"), level.record(), format!("{level:?}")));
    black_box([0, 1, 77, u32::MAX].map(|id| (level.source_of_id(id).is_some(), level.material(id))));
    hits.iter().flatten().count()
}

/// One query of each other kind.
fn collide(level: &Level, ray: Ray) {
    let (scratch, ball) = (&mut Scratch::default(), Shape::sphere(ray.origin, 1.5));
    level.closest_batch(&[ray.origin; 20], f32::INFINITY, &mut [None; 20]);
    black_box(level.sweep(Sweep::new(Shape::sphere(ray.origin, 0.1), ray.direction, f32::INFINITY)));
    black_box((level.all_hits(ray, scratch).len(), level.overlap(ball, scratch).len()));
    black_box((level.manifolds(ball, 0.1, scratch).len(), level.inside(ray.origin, scratch)));
    black_box(level.move_shape(ball, [0.0; 3], ray.direction, &Mover::new(level.up()), scratch).position);
    black_box((level.ray_cost(ray, u32::MAX), level.piece_tree(0).is_ok()));
}

fn exercise_all(bytes: &[u8], rays: &[Ray]) {
    for level in levels(bytes) {
        exercise(&level, rays);
        collide(&level, rays[0]);
    }
}

fn village() -> (Vec<u8>, Vec<Ray>) {
    let scene = scenes::village(1, 2);
    let rng = &mut Rng::with_seed(1);
    let rays = rays::through(rng, &oracle::place(&scene), 8.0, 32);
    (cook(&scene, &mode(Instances::Keep)), rays::with_fans(rng, rays, 32))
}

fn wild_word(rng: &mut Rng, old: u32) -> u32 {
    let floats =
        [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, -0.0, 1e-45, 33.0, -1.0, 3e9];
    match rng.u32(0..7) {
        0 => floats[rng.usize(..floats.len())].to_bits(),
        1 => rng.u32(0..64),
        2 => u32::MAX - rng.u32(0..4),
        3 => old ^ 1 << rng.u32(0..32),
        4 => old.wrapping_add(rng.u32(0..9)).wrapping_sub(4),
        5 => 0,
        _ => rng.u32(..),
    }
}

/// Damages each section so many times over, and returns how many rays hit.
fn exercise_wild_sections(bytes: &[u8], rays: &[Ray], rounds: usize) -> usize {
    let (rng, mut hits) = (&mut Rng::with_seed(2), 0);
    for section in Container::parse(bytes).unwrap().sections().iter().filter(|section| section.bytes >= 4) {
        for round in 0..rounds {
            let mut malformed = bytes.to_vec();
            let words = &mut malformed[section.offset as usize..][..section.bytes as usize / 4 * 4];
            let words: &mut [u32] = bytemuck::cast_slice_mut(words);
            for _ in 0..1 + words.len() / [2, 10, 50, 500][round % 4] {
                let word = &mut words[rng.usize(..words.len())];
                *word = wild_word(rng, *word);
            }
            let target = Some(section.target.as_str())
                .filter(|own| !own.is_empty())
                .unwrap_or(TARGETS[round / 4 % TARGETS.len()]);
            hits += exercise(&OpenOptions::new().target(target).lazy(true).borrow(&malformed).unwrap(), rays);
        }
    }
    hits
}

#[test]
fn wild_words_in_any_section() {
    let _limit = bvhcook_tests::time_limit();
    let (bytes, rays) = village();
    let hits = exercise_wild_sections(&bytes, &rays, 60);
    assert!(hits > 10_000, "the traversals end too soon to test much: {hits} hits");
}

#[test]
fn wild_words_among_short_placements() {
    let _limit = bvhcook_tests::time_limit();
    let (scene, rng) = (scenes::thicket(1, 320), &mut Rng::with_seed(6));
    let (bytes, rays) = (cook(&scene, &mode(Instances::Keep)), rays::through(rng, &oracle::place(&scene), 8.0, 32));
    assert!(Container::parse(&bytes).unwrap().find("", "short-top").is_some());
    let hits = exercise_wild_sections(&bytes, &rays::with_fans(rng, rays, 32), 20);
    assert!(hits > 10_000, "the traversals end too soon to test much: {hits} hits");
}

#[test]
fn wild_words_in_cut_outs_and_attributes() {
    let _limit = bvhcook_tests::time_limit();
    let scene = foliage::scene(1, 4);
    let rays = foliage::Sampler::new(&scene).rays(&mut Rng::with_seed(1), 32);
    let hits = exercise_wild_sections(
        &cook(&scene, &Options { instances: Instances::Flatten, ..foliage::options() }),
        &rays,
        24,
    );
    assert!(hits > 10_000, "the traversals end too soon to test much: {hits} hits");
}

/// Such a batch keeps nodes opened, and has enough packets to interleave them.
#[test]
fn wild_words_under_a_large_batch_that_starts_in_a_piece() {
    let _limit = bvhcook_tests::time_limit();
    let rng = &mut Rng::with_seed(5);
    for scene in [scenes::of([scenes::rock(rng, 10)]), scenes::ground_with_village(5)] {
        let rays = rays::through(rng, &oracle::place(&scene), 3.0, 512);
        let hits = exercise_wild_sections(&cook(&scene, &Options::default()), &rays::with_fans(rng, rays, 16), 12);
        assert!(hits > 10_000, "the traversals end too soon to test much: {hits} hits");
    }
}

#[test]
fn wild_words_in_the_table() {
    let _limit = bvhcook_tests::time_limit();
    let ((bytes, rays), rng) = (village(), &mut Rng::with_seed(3));
    let mut opened = 0;
    for round in 0..3000 {
        let malformed = with_table(&bytes, |header, table| {
            let words: &mut [u32] = match round % 10 {
                0 => bytemuck::cast_slice_mut(std::slice::from_mut(header)),
                _ => &mut bytemuck::cast_slice_mut(table.split_at_mut(rng.usize(..table.len())).1)[12..24],
            };
            let (at, value) = (rng.usize(..words.len()), wild_word(rng, 256));
            words[at..].iter_mut().take(1 + round % 4).for_each(|word| *word = value);
        });
        if let Ok(level) =
            OpenOptions::new().target(TARGETS[round / 4 % TARGETS.len()]).lazy(round % 2 == 0).borrow(&malformed)
        {
            opened += usize::from(exercise(&level, &rays[..20]) > 0);
        }
    }
    assert!(opened > 100, "{opened}");
}

/// A level whose pieces claim any number of nodes.
fn unbounded(bytes: Vec<u8>) -> Vec<u8> {
    TARGETS.into_iter().fold(bytes, |bytes, target| {
        with_records::<Piece>(&bytes, target, "pieces", |pieces| {
            pieces.iter_mut().for_each(|piece| piece.nodes = u32::MAX)
        })
    })
}

/// The nodes at the start of `soa/tree`, each with eight boxes that hold everything.
fn with_soa_children(bytes: &[u8], count: usize, children: impl Fn(u32) -> [u32; 8]) -> Vec<u8> {
    let node = |index| soa::Node { planes: [[[0; 8], [u16::MAX; 8]]; 3], children: children(index) };
    with_records::<soa::Node>(bytes, "soa", "tree", |nodes| drop(nodes.splice(..count, (0..count as u32).map(node))))
}

/// The same for `packed/tree`, where all of a node's lanes lead to one child.
fn with_packed_children(bytes: &[u8], count: usize, child: impl Fn(usize) -> Ref) -> Vec<u8> {
    let (planes, grids) = ([[[0; 8], [u8::MAX; 8]]; 3], [packed::NodeGrid::new(0, 258); 3]);
    let node = |index| packed::Node { planes, grids, first_child: child(index).0, children: [0; 8] };
    let nodes: Vec<u8> = bytemuck::pod_collect_to_vec(&Vec::from_iter((0..count).map(node)));
    with_records::<u8>(bytes, "packed", "tree", |tree| tree[..nodes.len()].copy_from_slice(&nodes))
}

/// The block is the last thing in its section but for the padding, so a read past that would panic.
#[test]
fn any_widths_counts_and_offsets_in_a_packed_block() {
    let _limit = bvhcook_tests::time_limit();
    let rng = &mut Rng::with_seed(6);
    let scene = scenes::of([scenes::soup(rng, 8, 1.0, 1.0)]);
    let (bytes, rays) = (cook(&scene, &Options::default()), rays::through(rng, &oracle::place(&scene), 3.0, 16));
    let open = |bytes: Vec<u8>| OpenOptions::new().target("packed").own(bytes).unwrap();
    let (header, mut hits) =
        (size_of::<packed::Node>()..size_of::<packed::Node>() + size_of::<packed::block::Header>(), 0);
    for (at, value) in header.flat_map(|at| (0..=u8::MAX).step_by(5).map(move |value| (at, value))) {
        let level = open(with_records::<u8>(&bytes, "packed", "tree", |tree| tree[at..at + 1 + at % 3].fill(value)));
        hits += exercise(&level, &rays);
        collide(&level, rays[0]);
    }
    assert!(hits > 1000, "the blocks are not reached: {hits} hits");

    // Every field at its highest, in the last leaf of a block that starts as late as any can, or just after.
    let size = records::<u8>(&bytes, "packed", "tree").len() - packed::block::REACH;
    for (offset, is_read) in [(size, true), (size + 2, false)] {
        let bytes = with_records::<u8>(&bytes, "packed", "tree", |tree| tree[size..].fill(u8::MAX));
        let level = open(with_packed_children(&bytes, 1, |_| packed::reference(offset, Some(7))));
        exercise(&level, &rays);
        collide(&level, rays[0]);
        assert_eq!(level.piece_tree(0).is_ok(), is_read);
    }
}

#[test]
fn children_that_loop_or_are_shared() {
    let _limit = bvhcook_tests::time_limit();
    let scene = scenes::of([scenes::rock(&mut Rng::with_seed(4), 8)]);
    let bytes = unbounded(cook(&scene, &Options::default()));
    let rays = Vec::from_iter((0..48).map(|index| Ray::new([index.max(16) as f32 / 100.0; 3], [1.0, 0.5, 0.2])));
    // With a stride of 0 each node leads to the root. With 1 it leads to the next by every way: 2⁴⁵ paths or more.
    for stride in [0, 1] {
        let bytes = with_records::<gpu::Node>(&bytes, "gpu", "nodes", |nodes| {
            let root = nodes[0];
            (0..200).for_each(|index| nodes[index as usize] = gpu::Node { first: (index + 1) * stride, ..root });
        });
        let bytes = with_records::<q16::Node>(&bytes, "q16", "nodes", |nodes| {
            let root = nodes[0];
            nodes[..200].fill(q16::Node { link: (2 * stride) << 4, ..root });
        });
        let bytes = with_records::<gpu8::Node>(&bytes, "gpu8", "nodes", |nodes| {
            let root = gpu8::Node { leaves: 0, nodes: 255, planes: [[[0; 8], [255; 8]]; 3], ..nodes[0] };
            (0..30).for_each(|index| nodes[index as usize] = gpu8::Node { first_node: (index + 1) * stride, ..root });
        });
        let bytes =
            with_packed_children(&bytes, 40, |index| packed::reference((index + 1) * stride as usize * 80, None));
        exercise_all(
            &with_soa_children(&bytes, 40, |index| [Ref::new(Kind::Node, (index + 1) * stride * 32).0; 8]),
            &rays,
        );
    }
    // A piece that leads back out, to the top tree or to its own placement.
    for kind in [Kind::Top, Kind::Placement] {
        let bytes = with_packed_children(&bytes, 1, |_| Ref::new(kind, 0));
        exercise_all(&with_soa_children(&bytes, 1, |_| [Ref::new(kind, 0).0; 8]), &rays);
    }
}

#[test]
fn a_top_tree_or_a_part_without_end() {
    let _limit = bvhcook_tests::time_limit();
    let (bytes, rays) = village();
    let everywhere = [[[-1e3; 8], [1e3; 8]]; 3];
    for child in
        [Ref::new(Kind::Top, 0), Ref::new(Kind::Placement, 0), Ref::ROOT, Ref::new(Kind::Leaf, 0), Ref(u32::MAX)]
    {
        let children = [child.0, child.0, 2, child.0, 2, child.0, 3, child.0];
        let root = TopNode { planes: everywhere, children, layers: [1; 8] };
        exercise_all(&with_records(&unbounded(bytes.clone()), "", "top", |top| top[0] = root), &rays);
    }
    for (first_placement, placements) in [(0, u32::MAX), (u32::MAX, u32::MAX), (1 << 30, 9), ((1 << 30) - 1, 9)] {
        let tamper = |parts: &mut Vec<SourcePart>| parts[1] = SourcePart { first_placement, placements, ..parts[1] };
        exercise_all(&with_records(&bytes, "", "parts", tamper), &rays);
    }
    exercise_all(&with_records::<Placement>(&bytes, "", "placements", Vec::clear), &rays);
    exercise_all(&with_records::<TopNode>(&bytes, "", "top", Vec::clear), &rays);
}

/// A cube under a chain of nodes, each of which leaves all but its last child on a walk's stack.
fn cube_under_chain(widths: &[usize], last: Ref) -> Vec<u8> {
    let depth = widths.len() as u32;
    let scene = scenes::instanced(scenes::cube(1), [glam::DMat4::IDENTITY; 400]);
    let bytes = cook(&scene, &mode(Instances::Keep));
    let node = |(index, &width): (u32, &usize)| {
        let mut children = [Ref::new(Kind::Placement, index).0; 8];
        children[width - 1] = if index + 1 < depth { Ref::new(Kind::Top, index + 1).0 } else { last.0 };
        // The last lane's box is the nearest, and is also the first that a walk in any order takes.
        let reach: [f32; 8] = std::array::from_fn(|lane| 2.0 + lane as f32);
        let layers = std::array::from_fn(|lane| (lane < width).into());
        TopNode { planes: [[reach.map(|reach| -reach), reach]; 3], children, layers }
    };
    with_records(&bytes, "", "top", |top| *top = (0..).zip(widths).map(node).collect())
}

#[test]
fn a_batch_answers_rays_that_overflow_their_slots() {
    let _limit = bvhcook_tests::time_limit();
    let rays = Vec::from_iter((0..70).map(|index| Ray::new([index as f32 / 40.0 - 0.9, 0.3, 20.0], [0.0, 0.0, -1.0])));
    for depth in [3, 4, 5, 8, 9, 47] {
        let bytes = cube_under_chain(&vec![8; depth], Ref::new(Kind::Placement, 399));
        for level in levels(&bytes) {
            let hits = agree::trace(&level, &rays);
            assert!(hits.iter().all(|hit| hit.is_some_and(|Hit { t, triangle, .. }| t == 19.0 && triangle.id() < 12)));
        }
    }
}

#[test]
fn a_child_that_looks_like_the_bottom_of_the_stack() {
    let _limit = bvhcook_tests::time_limit();
    let down_from = |x: f32, count| (0..count).map(move |z| Ray::new([x, 0.3, 20.0 + z as f32], [0.0, 0.0, -1.0]));
    // Each such ray ends early and leaves entries behind. They must not pile up until the slot's stack wraps around.
    for widths in [&[2][..], &[8], &[2, 8], &[3, 8, 8, 8, 8], &[7, 8, 8], &[8; 9], &[8; 200]] {
        let bytes = cube_under_chain(widths, Ref(u32::MAX));
        for rounds in [1, 2, 7, 14] {
            exercise_all(&bytes, &Vec::from_iter(down_from(0.1, 32 * rounds).chain(down_from(50.0, 64))));
        }
    }
}
