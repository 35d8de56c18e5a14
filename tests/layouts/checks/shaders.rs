//! The WGSL of every layout runs in the loader's shader, and hits what the CPU does.

use bvhcook::Instances;
use bvhcook_loader::gpu::{Filter, GpuLevel, Tracer, wgpu};
use bvhcook_loader::{Hit, Ray};
use bvhcook_tests::{mode, scenes, skip_gpu};

use crate::{cook_all, names, open, rays_through};

/// `None`, with a note, where there is no adapter and `BVHCOOK_REQUIRE_GPU` is not set.
pub fn device() -> Option<(wgpu::Device, wgpu::Queue)> {
    Some(bvhcook::gpu::device(&bvhcook::gpu::adapter().map_err(skip_gpu).ok()?, wgpu::Limits::default()).unwrap())
}

#[test]
fn every_layout_traces_on_the_gpu() {
    let Some((device, queue)) = device() else { return };
    let mut scene = scenes::village(1, 2);
    // A piece that is one leaf leaves a lane of a binary node unused.
    scene.meshes[2].primitives[0].triangles.truncate(1);
    let bytes = cook_all(&scene, mode(Instances::Keep));
    let rays: Vec<Ray> = rays_through(&scene, 300)[..300].into();
    let id = |hit: Option<Hit>| hit.map(|hit| hit.triangle.id());
    for name in names() {
        let level = open(&bytes, name, true);
        let hits = Tracer::new(&GpuLevel::upload(&device, &queue, &level).unwrap())
            .raycast(&rays, Filter::EVERYTHING)
            .unwrap();
        assert!(hits.iter().flatten().count() > 100, "{name}");
        for (&ray, hit) in rays.iter().zip(hits) {
            assert_eq!(id(hit), id(level.raycast(ray)), "{name}: {ray:?}");
        }
    }
}
