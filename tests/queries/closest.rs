//! Closest points.

use bvhcook_loader::{Cull, PartId};
use fastrand::Rng;
use glam::{DMat4, DVec3};

use crate::oracle::{Hull, Triangle, wide};
use crate::world::{WORLDS, level_of, rotation};

fn distance(point: [f32; 3], triangles: &[Triangle]) -> f64 {
    let point = Hull::of(&[wide(point)]);
    triangles.iter().map(|triangle| point.gap(triangle)).fold(f64::INFINITY, f64::min)
}

#[test]
fn matches_brute_force_alone_and_in_batches() {
    for world in &*WORLDS {
        let rng = &mut Rng::with_seed(1);
        let reach = |number: usize| [0.0, 0.01, 2.0, 2.0, 40.0][number % 5];
        let points: Vec<_> =
            (0..200).map(|number| world.near_surface(rng, reach(number)).as_vec3().to_array()).collect();
        let batch = world.ask(|level| {
            let mut answers = vec![None; points.len()];
            level.closest_batch(&points, f32::INFINITY, &mut answers);
            answers
        });
        for (&point, in_batch) in points.iter().zip(batch) {
            let hit = world.ask(|level| level.closest(point, f32::INFINITY)).unwrap();
            assert_eq!(Some(hit), in_batch);
            let expected = distance(point, &world.triangles);
            assert!((f64::from(hit.distance) - expected).abs() <= world.tolerance, "{hit:?} is not at {expected}");
            assert!((wide(hit.point).distance(wide(point)) - expected).abs() <= world.tolerance);
            world.check_place(hit.triangle.id(), hit.point, hit.barycentric);
            assert_eq!(world.ask(|level| level.closest(point, hit.distance)), Some(hit));
            assert_eq!(world.ask(|level| level.closest(point, hit.distance.next_down())), None);
        }
    }
}

#[test]
fn sees_layers_skipped_parts_and_posed_parts() {
    let (world, rng) = (&WORLDS[0], &mut Rng::with_seed(2));
    let by_node: Vec<_> = world.triangles.chunks(world.triangles.len() / 4).collect();
    for _ in 0..40 {
        let point = world.near_surface(rng, 2.0).as_vec3().to_array();
        let check = |got: Option<bvhcook_loader::Closest>, triangles: &[Triangle]| {
            assert!((f64::from(got.unwrap().distance) - distance(point, triangles)).abs() <= world.tolerance);
        };
        check(world.ask(|level| level.view().layers(2).closest(point, 99.0)), &[by_node[1], by_node[3]].concat());
        check(world.ask(|level| level.view().skipping(&[PartId(1)]).closest(point, 99.0)), &by_node[..3].concat());

        let motion = DMat4::from_rotation_translation(rotation(rng), DVec3::new(3.0, -2.0, 1.0));
        let moved: Vec<_> =
            by_node[2].iter().map(|corners| corners.map(|corner| motion.transform_point3(corner))).collect();
        for level in &world.levels {
            let pose = motion.as_mat4() * glam::Mat4::from_cols_array_2d(&level.part(PartId(0)).unwrap().pose());
            check(level.view().posed(PartId(0), pose.to_cols_array_2d()).closest(point, 99.0), &moved);
        }
    }
}

#[test]
fn ties_go_to_the_lowest_id_and_cull_goes_by_the_side() {
    let pane = |z| [[0.0, 0.0, z], [1.0, 0.0, z], [0.0, 1.0, z]];
    let (level, point) = (level_of(&[pane(3.0), pane(1.0), pane(-1.0), pane(1.0)]), [0.25, 0.5, 0.0]);
    let find = |cull| {
        level.view().cull(cull).closest(point, 9.0).map(|hit| (hit.triangle.id(), hit.front_face, hit.barycentric))
    };
    assert_eq!(find(Cull::None), Some((1, false, [0.25, 0.5])));
    assert_eq!(find(Cull::Back), Some((2, true, [0.25, 0.5])));
    assert_eq!(find(Cull::Front), find(Cull::None));
}
