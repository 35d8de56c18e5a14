//! The shaders give the CPU's answers, and no ray leaks.

use bvhcook::{ImportOptions, Options, Scene};
use bvhcook_loader::gpu::{Filter, GpuWorld, Tracer};
use bvhcook_loader::{Cull, Hit, Ray, View};
use bvhcook_tests::joints::Room;
use fastrand::Rng;
use glam::{DMat4, DQuat, DVec3, Vec3};

use crate::Gpu;
use crate::scenes::{cube_faces, levels, options, placed, random_point, random_rays, sample, square};

/// Returns the hits. Pairs of floats carry fewer bits than the CPU's `f64`, so `t` may round the other way.
#[track_caller]
pub fn assert_agrees(tracer: &Tracer, level: &View, rays: &[Ray], filter: Filter) -> Vec<Option<Hit>> {
    let view = level.view().layers(filter.layers).cull(filter.cull);
    let (hits, occluded) = (tracer.raycast(rays, filter).unwrap(), tracer.occluded(rays, filter).unwrap());
    assert_eq!((hits.len(), occluded.len()), (rays.len(), rays.len()));
    for ((&ray, &hit), occluded) in rays.iter().zip(&hits).zip(occluded) {
        let expected = view.raycast(ray);
        let context = || format!("{}: {ray:?}\n GPU {hit:?}\n CPU {expected:?}", level.target());
        assert_eq!([hit.is_some(), occluded], [expected.is_some(); 2], "{}", context());
        let Some((hit, expected)) = hit.zip(expected) else { continue };
        let facts = |hit: &Hit| (hit.triangle, hit.front_face, view.corners(hit), view.normal(hit));
        assert_eq!(facts(&hit), facts(&expected), "{}", context());
        assert!((hit.t - expected.t).abs() <= expected.t.abs() * f32::EPSILON, "{}", context());
        assert!((0..2).all(|at| (hit.barycentric[at] - expected.barycentric[at]).abs() < 1e-6), "{}", context());
    }
    hits
}

fn count(hits: &[Option<Hit>]) -> usize {
    hits.iter().flatten().count()
}

#[test]
fn layers_sides_and_parts_filter_as_on_the_cpu() {
    let Some(gpu) = Gpu::new() else { return };
    let layers = vec!["shell=Architecture".parse().unwrap()];
    let scene =
        sample(ImportOptions { layers, separate: vec!["Fountain".into(), "Balusters".into()], ..Default::default() });
    for level in levels(&scene, &options()) {
        let (tracer, rays, shell) = (gpu.tracer(&level), random_rays(&level, 3000), level.layer("shell").unwrap());
        let all = assert_agrees(&tracer, &level, &rays, Filter::EVERYTHING);
        assert!(count(&all) > 1000);
        for (layers, cull) in [(shell, Cull::None), (!shell, Cull::Back), (u32::MAX, Cull::Front), (0, Cull::None)] {
            assert_ne!(assert_agrees(&tracer, &level, &rays, Filter { layers, cull }), all);
        }
        let parts = Vec::from_iter(level.parts().map(|part| part.id()).skip(1));
        assert!(parts.len() > 32, "the parts fill more than one word");
        tracer.level().skip(&parts);
        assert_ne!(assert_agrees(&tracer, &level.view().skipping(&parts), &rays, Filter::EVERYTHING), all);
        tracer.level().skip(&[]);
        assert_eq!(tracer.raycast(&rays, Filter::EVERYTHING).unwrap(), all);
    }
}

#[test]
fn short_placements_are_uploaded_at_full_size() {
    let Some(gpu) = Gpu::new() else { return };
    let options = Options { instances: bvhcook::Instances::Keep, ..options() };
    let [level, ..] = levels(&bvhcook_tests::scenes::thicket(1, 400), &options);
    assert!(!level.tables().placements.short.is_empty());
    let hits = assert_agrees(&gpu.tracer(&level), &level, &random_rays(&level, 1000), Filter::EVERYTHING);
    assert!(count(&hits) > 200);
}

#[test]
fn backs_are_culled_by_material_as_on_the_cpu() {
    let Some(gpu) = Gpu::new() else { return };
    let (by_material, backs) = [Cull::Material, Cull::Back].map(|cull| Filter { cull, ..Filter::EVERYTHING }).into();
    // The materials' table lies behind the parts' bits.
    let mut scene = sample(ImportOptions { separate: vec!["*".into()], ..Default::default() });
    for double_sided in [[false, false], [true, false]] {
        scene.materials.iter_mut().zip(double_sided.iter().cycle()).for_each(|(it, &both)| it.double_sided = both);
        for level in levels(&scene, &options()) {
            let (tracer, rays) = (gpu.tracer(&level), random_rays(&level, 3000));
            let [hits, all, fronts] =
                [by_material, Filter::EVERYTHING, backs].map(|filter| assert_agrees(&tracer, &level, &rays, filter));
            assert!(hits != all && (hits != fronts) == double_sided[0], "{}", level.target());
        }
    }
}

#[test]
fn a_range_includes_its_ends_and_no_more() {
    let Some(gpu) = Gpu::new() else { return };
    for level in levels(&sample(ImportOptions::default()), &Options { max_leaf: 32, ..options() }) {
        let (tracer, rays) = (gpu.tracer(&level), random_rays(&level, 1000));
        let hits = tracer.raycast(&rays, Filter::EVERYTHING).unwrap();
        let (rays, hits): (Vec<Ray>, Vec<_>) = rays.into_iter().zip(hits).filter(|(_, hit)| hit.is_some()).unzip();
        let ranged = |range: fn(Ray, f32) -> Ray| {
            Vec::from_iter(rays.iter().zip(&hits).map(|(&ray, hit)| range(ray, hit.unwrap().t)))
        };
        assert_eq!(assert_agrees(&tracer, &level, &ranged(|ray, t| ray.range(t, t)), Filter::EVERYTHING), hits);
        let short = ranged(|ray, t| ray.range(ray.min, t.next_down()));
        assert_eq!(count(&assert_agrees(&tracer, &level, &short, Filter::EVERYTHING)), 0);
    }
}

#[test]
fn no_ray_leaks_through_the_edges_and_seams_of_a_closed_mesh() {
    let Some(gpu) = Gpu::new() else { return };
    let turn = DQuat::from_scaled_axis(DVec3::new(0.3, 1.1, -0.7));
    let frames = [
        (DVec3::ONE, DQuat::IDENTITY, DVec3::ZERO),
        (DVec3::new(3.0, 0.7, -11.0), turn, DVec3::new(0.1, 5.0, -2.0)),
        (DVec3::splat(40.0), turn, DVec3::new(1e6, -3e5, 2e6)),
        (DVec3::splat(1e-15), turn, DVec3::ZERO),
        (DVec3::splat(1e-26), turn, DVec3::ZERO),
        (DVec3::splat(1e16), turn, DVec3::ZERO),
        (DVec3::splat(1e28), turn, DVec3::ZERO),
    ];
    for (scale, rotation, shift) in frames {
        let frame = DMat4::from_scale_rotation_translation(scale, rotation, shift);
        let (face, mut rng, mut rays) = (square(3), Rng::with_seed(1), Vec::new());
        for (matrix, triangle) in
            cube_faces().flat_map(|matrix| face.triangles.iter().map(move |triangle| (matrix, triangle)))
        {
            let place =
                |vertex: u32| (frame * matrix).transform_point3(Vec3::from(face.positions[vertex as usize]).into());
            for (corner, along) in (0..3).flat_map(|corner| [0.0, 0.5, 0.37].map(|along| (corner, along))) {
                let goal = place(triangle[corner]).lerp(place(triangle[(corner + 1) % 3]), along).as_vec3();
                for inside in [DVec3::ZERO, random_point(&mut rng).as_dvec3() * 0.9] {
                    let origin = frame.transform_point3(inside).as_vec3();
                    rays.push(Ray::new(origin, goal - origin));
                }
            }
        }
        for level in levels(&placed(face, cube_faces().map(|matrix| frame * matrix)), &options()) {
            let hits = assert_agrees(&gpu.tracer(&level), &level, &rays, Filter::EVERYTHING);
            assert_eq!(count(&hits), rays.len(), "{} at scale {scale}", level.target());
        }
    }
}

#[test]
fn overlapping_coplanar_triangles_go_to_the_lowest_id() {
    let Some(gpu) = Gpu::new() else { return };
    let floors = (0..12).map(|index| DMat4::from_scale(DVec3::splat(4.0 - f64::from(index / 2) * 0.5)));
    let mut rng = Rng::with_seed(2);
    let rays = Vec::from_iter((0..1000).map(|index| {
        let origin = random_point(&mut rng).with_y(0.25);
        Ray::new(origin, (random_point(&mut rng) * if index < 500 { 0.9 } else { 4.0 }).with_y(-1.0))
    }));
    for level in levels(&placed(square(2), floors), &options()) {
        let hits = assert_agrees(&gpu.tracer(&level), &level, &rays, Filter::EVERYTHING);
        assert!(hits[..500].iter().flatten().map(|hit| (hit.t, level.source(hit).node_index())).eq([(0.25, 0); 500]));
    }
}

#[test]
fn odd_rays_are_ordinary_or_miss() {
    let Some(gpu) = Gpu::new() else { return };
    let down = |length: f32| Ray::new([0.3, 2.0, 0.1], [0.0, -length, 0.0]);
    let hitting = [
        down(1e-30),
        down(1e30),
        down(-1.0).range(f32::NEG_INFINITY, 0.0),
        Ray::new([1.0, 0.0, 1.0], [0.0, 1.0, -0.0]),
    ];
    let missing = [
        down(0.0),
        down(f32::NAN),
        down(f32::INFINITY),
        down(1.0).range(3.0, 1.0),
        down(1.0).range(f32::NAN, 5.0),
        down(1.0).range(0.0, f32::NAN),
        down(1.0).range(f32::INFINITY, f32::INFINITY),
        Ray::new([f32::NAN, 2.0, 0.0], [0.0, -1.0, 0.0]),
        Ray::new([0.0, f32::MAX, 0.0], [0.0, -1.0, 0.0]),
        Ray::new([-3.0, 0.0, 0.2], [1.0, 0.0, 0.0]),
    ];
    for level in levels(&placed(square(4), [DMat4::IDENTITY]), &options()) {
        let tracer = gpu.tracer(&level);
        assert_eq!(count(&assert_agrees(&tracer, &level, &hitting, Filter::EVERYTHING)), hitting.len());
        assert_eq!(count(&assert_agrees(&tracer, &level, &missing, Filter::EVERYTHING)), 0);
        assert_agrees(&tracer, &level, &[], Filter::EVERYTHING);
    }
    for level in levels(&Scene::default(), &options()) {
        let through_origin = Ray::new([0.0, 1.0, 0.0], [0.0, -1.0, 0.0]);
        assert_eq!(assert_agrees(&gpu.tracer(&level), &level, &[through_origin], Filter::EVERYTHING), [None]);
    }
}

#[test]
fn a_tiny_instance_is_hit_from_very_far() {
    let Some(gpu) = Gpu::new() else { return };
    let specks = [1e-15, 2e-15].map(|size| DMat4::from_scale(DVec3::splat(size)));
    let rays = [1.0, 1e20, 1e30].map(|height| Ray::new([3e-16, height, 1e-16], [0.0, -1.0, 0.0]));
    for level in levels(&placed(square(4), specks), &options()) {
        assert_eq!(count(&assert_agrees(&gpu.tracer(&level), &level, &rays, Filter::EVERYTHING)), rays.len());
    }
}

#[test]
fn t_junctions_are_sealed_as_on_the_cpu() {
    let Some(gpu) = Gpu::new() else { return };
    let rng = &mut Rng::with_seed(5);
    // One level for all the rooms, since each takes a pipeline.
    for kind in 0..2 {
        let rooms = Vec::from_iter((0..12).map(|_| Room::random(rng)));
        let rays = Vec::from_iter(rooms.iter().flat_map(|room| room.rays(rng, 200)));
        let mut scene = Scene::default();
        for Scene { mut nodes, meshes, .. } in rooms.iter().map(|room| room.scenes()[kind].clone()) {
            nodes[0].mesh = Some(scene.meshes.len() as u32);
            scene.nodes.extend(nodes);
            scene.meshes.extend(meshes);
        }
        for level in levels(&scene, &options()) {
            let hits = assert_agrees(&gpu.tracer(&level), &level, &rays, Filter::EVERYTHING);
            assert!(hits.iter().all(|hit| hit.is_some_and(|hit| hit.t < 1.5)));
        }
    }
}

#[test]
fn joints_between_files_are_sealed_wherever_the_origin_is() {
    let Some(gpu) = Gpu::new() else { return };
    let rng = &mut Rng::with_seed(6);
    let mut uploaded = None;
    for _ in 0..8 {
        let room = Room::random(rng);
        for mut world in room.worlds("gpu8") {
            // One upload for all, since each takes a pipeline.
            let (uploaded, tracer) = uploaded.get_or_insert_with(|| {
                let uploaded = GpuWorld::upload(&gpu.device, &gpu.queue, &world, 1 << 20).unwrap();
                let tracer = Tracer::new(&uploaded);
                (uploaded, tracer)
            });
            for origin in [DVec3::ZERO, room.middle()] {
                world.set_origin(origin.into()).unwrap();
                uploaded.update(&world).unwrap();
                let hits = assert_agrees(tracer, &world, &room.seen_from(origin).rays(rng, 200), Filter::EVERYTHING);
                assert!(hits.iter().all(|hit| hit.is_some_and(|hit| hit.t < 1.5)));
            }
        }
    }
}
