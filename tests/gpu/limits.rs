//! Levels and batches past a device's limits, and bytes that no cook wrote.

use bvhcook::{ImportOptions, Instances, Options};
use bvhcook_format::layouts::gpu::{Node, Triangle};
use bvhcook_format::layouts::gpu8;
use bvhcook_format::{Kind, MAX_DEPTH, Piece, Ref, TopNode};
use bvhcook_loader::gpu::{Error, Filter, GpuLevel, Limits, Memory, RawHit, Shader, TARGETS, Tracer};
use bvhcook_loader::{OpenOptions, Ray};
use bvhcook_tests::tamper::Sections;
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use fastrand::Rng;
use glam::{DMat4, DVec3};

use crate::Gpu;
use crate::agreement::assert_agrees;
use crate::scenes::{SLATS, levels, open, options, placed, random_rays, sample, slats, square};

#[test]
fn a_level_is_split_across_bindings_or_refused() {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 140_000, ..Default::default() };
    let Some(gpu) = Gpu::with(limits) else { return };
    let [wide, plain, small, bake] = levels(&sample(ImportOptions::default()), &options());
    for level in [wide, plain, small] {
        let tracer = gpu.tracer(&level);
        assert!(tracer.level().buffers().len() > 1);
        // More rays than one binding holds, too.
        let hits = assert_agrees(&tracer, &level, &random_rays(&level, 5001), Filter::EVERYTHING);
        assert!(hits[4400..].iter().any(Option::is_some));
    }
    let message = GpuLevel::upload(&gpu.device, &gpu.queue, &bake).unwrap_err().to_string();
    assert!(message.contains("limit of 786432") && message.contains("max_storage_buffer_binding_size"), "{message}");
}

#[test]
fn rays_that_stay_on_the_gpu_take_as_many_dispatches_as_they_need() {
    use wgpu::util::DeviceExt;

    let Some(gpu) = Gpu::with(wgpu::Limits { max_compute_workgroups_per_dimension: 3, ..Default::default() }) else {
        return;
    };
    let [level, ..] = levels(&sample(ImportOptions::default()), &options());
    let (tracer, rays) = (gpu.tracer(&level), random_rays(&level, 1000));
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
    let [input, hits, flags] = [cast_slice(&rays), &[7; 32_000], &[7; 4000]].map(|contents| {
        gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    });
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    tracer.record_raycast(&mut pass, &input, &hits, 1000, Filter::EVERYTHING).unwrap();
    tracer.record_occluded(&mut pass, &input, &flags, 999, Filter::EVERYTHING).unwrap();
    drop(pass);
    gpu.queue.submit([encoder.finish()]);

    let expected = Vec::from_iter(rays.iter().map(|&ray| level.raycast(ray).map(|hit| hit.triangle)));
    let hits = tracer.level().download::<RawHit>(&hits).unwrap();
    assert_eq!(Vec::from_iter(hits.iter().map(|raw| raw.hit().map(|hit| hit.triangle))), expected);
    let expected = Vec::from_iter(expected[..999].iter().map(|hit| u32::from(hit.is_some())).chain([0x0707_0707]));
    assert_eq!(tracer.level().download::<u32>(&flags).unwrap(), expected);
}

/// A file with some sections replaced.
fn tampered(bytes: &[u8], mut replace: impl FnMut(&str, &mut Vec<u8>)) -> Vec<u8> {
    let mut file = Sections::new(bytes);
    file.0.iter_mut().for_each(|(section, stored)| replace(&section.id().to_string(), stored));
    file.bytes()
}

fn two_floors() -> Vec<u8> {
    let scene = placed(square(2), [DMat4::IDENTITY, DMat4::from_translation(DVec3::X * 5.0)]);
    bvhcook::cook(&scene, &Options { targets: vec!["gpu".into()], ..options() }).unwrap().to_bytes()
}

const DOWN: Ray = Ray { origin: [0.5, 3.0, 0.5], min: 0.0, direction: [0.0, -1.0, 0.0], max: 10.0 };

#[test]
fn the_stack_covers_the_deepest_tree() {
    let Some(gpu) = Gpu::new() else { return };
    // Each level leaves a leaf behind, and only the last of those holds a triangle that the ray hits.
    let node = |top: f32, first: u32, count: f32| Node { min: [-1.0, 0.0, -1.0], first, max: [1.0, top, 1.0], count };
    let mut nodes = vec![node(1.0, 1, 0.0)];
    for level in 2..MAX_DEPTH as u32 {
        nodes.extend([node(0.0, 0, 1.0), node(1.0, 2 * level - 1, 0.0)]);
    }
    nodes.extend([node(0.0, 1, 1.0), node(1.0, 0, 1.0)]);
    let triangle = |id, size: f32| Triangle { b: [0.0, 0.0, size], c: [size, 0.0, 0.0], id, ..Triangle::zeroed() };
    let bytes = tampered(&two_floors(), |name, stored| match name {
        "gpu/nodes" => *stored = cast_slice(&nodes).to_vec(),
        "gpu/triangles" => *stored = cast_slice(&[triangle(0, -1.0), triangle(1, 1.0)]).to_vec(),
        "gpu/pieces" => {
            let piece = &mut cast_slice_mut::<_, Piece>(stored)[0];
            (piece.nodes, piece.depth, piece.max[1]) = (nodes.len() as u32, MAX_DEPTH as u32, 1.0);
            (piece.ranges[0][1], piece.ranges[1][1]) = (nodes.len() as u32, 2);
        }
        _ => {}
    });
    let level = open(&bytes, "gpu");
    let hits = assert_agrees(&gpu.tracer(&level), &level, &[DOWN], Filter::EVERYTHING);
    assert_eq!(hits[0].unwrap().triangle.id(), 1);
}

#[test]
fn trees_that_loop_take_few_steps() {
    let _limit = bvhcook_tests::time_limit();
    let Some(gpu) = Gpu::new() else { return };
    let bytes = tampered(&two_floors(), |name, stored| match name {
        "gpu/nodes" => cast_slice_mut(stored).fill(Node { min: [-9.0; 3], first: 0, max: [9.0; 3], count: 0.0 }),
        "gpu/pieces" => cast_slice_mut::<_, Piece>(stored)[0].nodes = u32::MAX,
        "top" => {
            let mut children = [Ref::new(Kind::Top, 0).0; 8];
            children[0] = Ref::new(Kind::Placement, 0).0;
            cast_slice_mut(stored)[0] = TopNode { planes: [[[-9.0; 8], [9.0; 8]]; 3], children, layers: [1; 8] };
        }
        _ => {}
    });
    // Lavapipe cuts a long loop short, so only a count shows that the shader stops by itself.
    let main = "let hit = bvh_raycast(BvhRay(vec3f(0.5, 3, 0.5), 0, vec3f(0, -1, 0), 10), BVH_EVERYTHING);
        out[0] = f32(bvh_visits.nodes);
        out[1] = f32(bvh_is_cut_short(hit));";
    let out = crate::shaders::run(&gpu, &open(&bytes, "gpu"), None, main);
    assert!((10.0..200.0).contains(&out[0]) && out[1] == 1.0, "{out:?}");
}

#[test]
fn a_link_that_looks_like_the_end_of_the_stack_ends_the_walk() {
    let _limit = bvhcook_tests::time_limit();
    let Some(gpu) = Gpu::new() else { return };
    let flat = Options { targets: vec!["gpu".into()], instances: Instances::Flatten, ..options() };
    let cooked = bvhcook::cook(&placed(square(4), [DMat4::IDENTITY]), &flat).unwrap().to_bytes();
    let bytes = tampered(&cooked, |name, stored| {
        if name == "gpu/nodes" {
            let nodes = cast_slice_mut::<_, Node>(stored);
            nodes[1] = Node { first: 0, count: 1.0, ..nodes[0] };
            nodes[2] = Node { first: u32::MAX >> 6, count: 63.0, ..nodes[0] };
        }
    });
    let main = "let hit = bvh_raycast(BvhRay(vec3f(0.5, 3, 0.5), 0, vec3f(0, -1, 0), 10), BVH_EVERYTHING);
        out[0] = f32(bvh_is_cut_short(hit));
        out[1] = f32(bvh_loops_still_repeat());";
    assert_eq!(crate::shaders::run(&gpu, &open(&bytes, "gpu"), None, main)[..2], [1.0; 2]);
}

#[test]
fn a_loop_in_gpu8_is_reported() {
    let _limit = bvhcook_tests::time_limit();
    let Some(gpu) = Gpu::new() else { return };
    let cooked = bvhcook::cook(&placed(square(9), [DMat4::IDENTITY]), &options()).unwrap().to_bytes();
    let bytes = tampered(&cooked, |name, stored| {
        if name == "gpu8/nodes" {
            let root = &mut cast_slice_mut::<_, gpu8::Node>(stored)[0];
            (root.first_node, root.leaves, root.nodes, root.planes) = (0, 0, 1, [[[0; 8], [255; 8]]; 3]);
        }
    });
    let tracer = gpu.tracer(&open(&bytes, "gpu8"));
    let rays = [Ray::new([9.0; 3], [1.0; 3]), DOWN];
    assert!(matches!(tracer.raycast(&rays, Filter::EVERYTHING), Err(Error::CutShort(1))));
    assert!(matches!(tracer.occluded(&rays, Filter::EVERYTHING), Err(Error::CutShort(1))));
}

#[test]
fn a_long_walk_is_finished_or_reported() {
    let _limit = bvhcook_tests::time_limit();
    let Some(gpu) = Gpu::new() else { return };
    let (ray, targets) = (Ray::new([0.9, 0.9, -1.0], [0.0, 0.0, 1.0]), ["gpu8", "gpu"]);
    // From the other end, a ray that wants any hit has the wall last.
    let back = Ray::new([0.9, 0.9, 1e4], [0.0, 0.0, -1.0]);
    let bytes = bvhcook::cook(&slats(), &Options { targets: targets.map(String::from).into(), ..options() }).unwrap();
    for level in targets.map(|target| open(&bytes.to_bytes(), target)) {
        let tracer = gpu.tracer(&level);
        match tracer.raycast(&[ray], Filter::EVERYTHING) {
            Ok(hits) => assert_eq!(hits[0].unwrap().triangle.id(), SLATS),
            Err(error) => assert!(matches!(error, Error::CutShort(0)), "{error}"),
        }
        match tracer.occluded(&[back, ray], Filter::EVERYTHING) {
            Ok(flags) => assert_eq!(flags, [true; 2]),
            Err(error) => assert!(matches!(error, Error::CutShort(_)), "{error}"),
        }
        let main = "let hit = bvh_raycast(BvhRay(vec3f(0.9, 0.9, -1), 0, vec3f(0, 0, 1), BVH_FAR), BVH_EVERYTHING);
            out[0] = select(f32(hit.id), -1, bvh_is_cut_short(hit));
            out[1] = f32(bvh_occluded(BvhRay(vec3f(0.9, 0.9, 1e4), 0, vec3f(0, 0, -1), BVH_FAR), BVH_EVERYTHING));";
        let out = crate::shaders::run(&gpu, &level, None, main);
        assert!([-1.0, SLATS as f32].contains(&out[0]) && out[1] == 1.0, "{out:?}");
    }
}

#[test]
fn a_shader_that_was_fitted_to_a_simpler_level_says_so() {
    let Some(gpu) = Gpu::new() else { return };
    let [flat, ..] =
        levels(&placed(square(2), [DMat4::IDENTITY]), &Options { instances: Instances::Flatten, ..options() });
    let [placed_twice, ..] =
        levels(&placed(square(2), [DMat4::IDENTITY, DMat4::from_translation(DVec3::Y)]), &options());
    let general = Shader::of(&flat).unwrap();
    let fitted = general.clone().fit(&Memory::new(&flat, Limits::WEBGPU).unwrap());
    let main = "let hit = bvh_raycast(BvhRay(vec3f(0.5, 3, 0.5), 0, vec3f(0, -1, 0), 10), BVH_EVERYTHING);
        out[0] = select(hit.t, -1, bvh_is_cut_short(hit));";
    let t = |level, shader| crate::shaders::run(&gpu, level, Some(shader), main)[0];
    assert_eq!([t(&flat, &fitted), t(&flat, &general), t(&placed_twice, &general)], [3.0, 3.0, 2.0]);
    assert_eq!(t(&placed_twice, &fitted), -1.0);
}

#[test]
fn damaged_bytes_give_an_answer_or_an_error() {
    let _limit = bvhcook_tests::time_limit();
    let Some(gpu) = Gpu::new() else { return };
    let (sound, mut rng) =
        (bvhcook::cook(&sample(ImportOptions::default()), &options()).unwrap().to_bytes(), Rng::with_seed(3));
    let damaged = tampered(&sound, |name, stored| {
        if !stored.is_empty() && (name.contains('/') || ["top", "placements"].contains(&name)) {
            let words = cast_slice_mut::<_, u32>(stored);
            (0..words.len() / 30).for_each(|_| words[rng.usize(..words.len())] = rng.u32(..) >> (8 * rng.u32(..4)));
        }
    });
    for target in TARGETS {
        let level = OpenOptions::new().target(target).borrow(&damaged).unwrap();
        let tracer = Tracer::new(&GpuLevel::upload(&gpu.device, &gpu.queue, &level).unwrap());
        let mut answered = 0;
        for rays in random_rays(&level, 256).chunks(4) {
            match tracer.raycast(rays, Filter::EVERYTHING) {
                Ok(hits) => {
                    hits.iter().flatten().for_each(|hit| _ = (level.normal(hit), level.source(hit)));
                    answered += hits.len();
                }
                Err(error) => assert!(matches!(error, Error::CutShort(_)), "{error}"),
            }
        }
        assert!(answered > 0, "{target}");
    }
}
