//! Shaders pass through holes and read attributes as a plain sampler does.

use bvhcook::{Instances, Options};
use bvhcook_loader::gpu::{Filter, GpuLevel, GpuWorld, Shader, Tracer};
use bvhcook_loader::{Attributes, Cull, Ray, World};
use bvhcook_tests::foliage::{self, Sample, Sampler};
use fastrand::Rng;

use crate::Gpu;
use crate::scenes::{levels, open, options};
use crate::shaders::run_threads;

const ATTRIBUTES: &str = "let at = 32u * thread.x;
    let ray = BvhRay(vec3f(out[at], out[at + 1], out[at + 2]), out[at + 3], vec3f(out[at + 4], out[at + 5], out[at + 6]), out[at + 7]);
    let hit = bvh_raycast(ray, BvhFilter(BVH_NONE, BVH_NO_ALPHA));
    if hit.id == BVH_NONE { return; }
    let it = bvh_attributes(hit);
    var rows = array(vec4f(it.shading_normal, f32(it.found)), vec4f(it.uv, it.second_uv), it.color, vec4f(it.base_color, f32(bvh_material(hit))));
    for (var i = 0u; i < 16; i++) { out[at + i] = rows[i / 4][i % 4]; }";

fn sampled(scene: &bvhcook::Scene) -> (Vec<Ray>, Vec<Option<Vec<Sample>>>) {
    let sampler = Sampler::new(scene);
    let rays = sampler.rays(&mut Rng::with_seed(1), 768);
    let crossings = rays.iter().map(|ray| sampler.crossings(ray)).collect();
    (rays, crossings)
}

fn assert_holes(tracer: &Tracer, rays: &[Ray], crossings: &[Option<Vec<Sample>>], counts: impl Fn(&Sample) -> bool) {
    for has_holes in [true, false] {
        let filter = Filter::EVERYTHING.alpha(has_holes);
        let (hits, occluded) = (tracer.raycast(rays, filter).unwrap(), tracer.occluded(rays, filter).unwrap());
        Sampler::check(crossings, &hits, |_, sample| counts(sample) && (sample.is_solid || !has_holes));
        assert!(hits.iter().map(Option::is_some).eq(occluded));
    }
}

fn assert_attributes(gpu: &Gpu, level: &GpuLevel, rays: &[Ray], crossings: &[Option<Vec<Sample>>]) {
    let given = Vec::from_iter(rays.iter().map(|&ray| bytemuck::cast([ray; 4])));
    let out = run_threads(gpu, level, None, ATTRIBUTES, &given);
    for (out, samples) in out.chunks(32).zip(crossings) {
        let Some(sample) = samples.iter().flatten().next() else { continue };
        let found = |bit: u32| out[3] as u32 & bit != 0;
        sample.assert_has(&Attributes {
            shading_normal: out[..3].try_into().ok(),
            uv0: found(2).then(|| [out[4], out[5]]),
            uv1: found(4).then(|| [out[6], out[7]]),
            color: out[8..12].try_into().ok(),
            base_color: out[12..15].try_into().ok(),
        });
        assert_eq!(out[15], sample.material as f32);
    }
}

#[test]
fn every_target_agrees_with_a_sampler() {
    let Some(gpu) = Gpu::new() else { return };
    let scene = foliage::scene(1, 9);
    let (rays, crossings) = sampled(&scene);
    for level in levels(&scene, &Options { attributes: foliage::options().attributes, ..options() }) {
        let tracer = gpu.tracer(&level);
        assert_holes(&tracer, &rays, &crossings, |_| true);
        let clear = Vec::from_iter(rays.iter().zip(&crossings).filter_map(|(&ray, it)| it.as_ref().map(|_| ray)));
        let filter = Filter { cull: Cull::Material, ..Filter::EVERYTHING };
        for (&ray, hit) in clear.iter().zip(tracer.raycast(&clear, filter).unwrap()) {
            assert_eq!(
                hit.map(|hit| hit.triangle),
                level.view().cull(filter.cull).raycast(ray).map(|hit| hit.triangle)
            );
        }
        if level.target().len() > 3 {
            assert_attributes(&gpu, tracer.level(), &rays, &crossings);
        }
    }
}

#[test]
fn a_world_of_cells_agrees_with_a_sampler() {
    let Some(gpu) = Gpu::new() else { return };
    let (scene, mut world) = (foliage::scene(2, 9), World::new());
    let options = Options { targets: vec!["gpu".into()], instances: Instances::Keep, ..foliage::options() };
    let cooked = bvhcook::cook_cells(&scene, &options, 5.0.try_into().unwrap(), &|_| {}).unwrap();
    // It starts without a cut-out, and its shader lasts.
    let plain = bvhcook::cook(&bvhcook_tests::scenes::village(1, 1), &options).unwrap();
    let first = world.add(&open(&plain.to_bytes(), "gpu"), World::IDENTITY).unwrap();
    let mut uploaded = GpuWorld::upload(&gpu.device, &gpu.queue, &world, 4 << 20).unwrap();
    let tracer = Tracer::new(&uploaded);
    for (_, cell) in cooked.cells() {
        world.add(&open(&cell.to_bytes(), "gpu"), World::IDENTITY).unwrap();
    }
    world.remove(first).unwrap();
    uploaded.update(&world).unwrap();
    let (rays, crossings) = sampled(&scene);
    assert_holes(&tracer, &rays, &crossings, |_| true);
    assert_attributes(&gpu, &uploaded, &rays, &crossings);
}

#[test]
fn a_callers_filter_drops_what_it_likes() {
    let Some(gpu) = Gpu::new() else { return };
    let scene = foliage::scene(3, 9);
    let level = open(&bvhcook::cook(&scene, &Options::default()).unwrap().to_bytes(), "gpu");
    let shader =
        Shader::of(&level).unwrap().filter("fn bvh_accepts(hit: BvhHit) -> bool { return bvh_material(hit) != 5; }");
    let (rays, crossings) = sampled(&scene);
    let tracer = Tracer::new(&GpuLevel::upload_with(&gpu.device, &gpu.queue, &level, shader).unwrap());
    assert_holes(&tracer, &rays, &crossings, |sample| sample.material != 5);
}
