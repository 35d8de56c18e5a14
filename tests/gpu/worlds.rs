//! A world on the GPU gives the CPU's answers as it is edited, and each edit writes little.

use bvhcook::Instances;
use bvhcook_loader::gpu::{Error, Filter, GpuLevel, GpuWorld, Tracer};
use bvhcook_loader::{Cull, Level, OpenOptions, World};
use bvhcook_tests::{cook, mode, rays, scenes};
use fastrand::Rng;
use glam::DMat4;

use crate::Gpu;
use crate::agreement::assert_agrees;

fn open(scene: &bvhcook::Scene, target: &str) -> Level<'static> {
    OpenOptions::new().target(target).own(cook(scene, &mode(Instances::Keep))).unwrap()
}

fn scattered(rng: &mut Rng) -> [[f64; 4]; 4] {
    let kind = rng.usize(..5);
    (DMat4::from_translation(scenes::point(rng) * 12.0) * scenes::distortion(rng, kind)).to_cols_array_2d()
}

#[test]
fn a_world_is_traced_as_on_the_cpu_while_files_come_and_go() {
    // Small bindings, so that the world is split among several.
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 1 << 17, ..wgpu::Limits::default() };
    let Some(gpu) = Gpu::with(limits) else { return };
    let rng = &mut Rng::with_seed(1);
    let rays = Vec::from_iter((0..600).map(|_| rays::toward(scenes::point(rng) * 15.0, scenes::point(rng) * 15.0)));
    for target in ["gpu8", "q16"] {
        let (prop, mut world) = (open(&scenes::of([scenes::rock(rng, 3)]), target), World::new());
        let props = Vec::from_iter((0..40).map(|_| world.add(&prop, scattered(rng)).unwrap()));
        // The same triangles twice, so that the level decides the ties.
        world.add(&prop, world.pose(props[0]).unwrap()).unwrap();
        let mut uploaded = GpuWorld::upload(&gpu.device, &gpu.queue, &world, 200_000).unwrap();
        let (tracer, mut cell) = (Tracer::new(&uploaded), None);
        assert!(uploaded.buffers().len() > 1);
        for frame in 0..12 {
            let village = open(&scenes::village(frame, 1), target);
            cell.into_iter().for_each(|cell| world.remove(cell).unwrap());
            let id = *cell.insert(world.add(&village, scattered(rng)).unwrap());
            uploaded.update(&world).unwrap();

            world.set_pose(props[1 + frame as usize], scattered(rng)).unwrap();
            world.pose_part(id, village.part_named("Door").unwrap().id(), Some(scattered(rng))).unwrap();
            world.hide_part(id, village.part_named("Train").unwrap().id(), frame % 2 == 0).unwrap();
            let written = uploaded.update(&world).unwrap();
            assert!((320..16_000).contains(&written) && uploaded.update(&world).unwrap() < 100, "{written} bytes");
            let filter = Filter { cull: [Cull::None, Cull::Material][frame as usize % 2], ..Filter::EVERYTHING };
            assert!(assert_agrees(&tracer, &world, &rays, filter).iter().flatten().count() > 20);
        }

        let before = world.snapshot();
        let large = world.add(&open(&scenes::of([scenes::cube(60)]), target), World::IDENTITY).unwrap();
        assert!(matches!(uploaded.update(&world), Err(Error::OutOfRoom(_))));
        world.remove(large).unwrap();
        world.add(&open(&scenes::of([scenes::cube(1)]), "gpu"), World::IDENTITY).unwrap();
        assert!(matches!(uploaded.update(&world), Err(Error::MixedTargets(_))));
        assert!(matches!(GpuLevel::upload(&gpu.device, &gpu.queue, &world), Err(Error::IsWorld)));
        assert_agrees(&tracer, &before, &rays, Filter::EVERYTHING);
    }
}
