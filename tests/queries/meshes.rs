//! One cooked file against another.

use std::ops::ControlFlow::{Break, Continue};

use bvhcook::scene::Node;
use bvhcook::{Instances, Scene};
use bvhcook_loader::{PartId, Scratch, TrianglePair};
use fastrand::Rng;
use glam::{DMat4, DVec3, Mat4, Vec3};

use crate::oracle::Hull;
use crate::world::{WORLDS, cook, level_of, point, rotation};

fn ids(pair: &TrianglePair) -> (usize, usize) {
    (pair.own.id() as usize, pair.other.id() as usize)
}

#[test]
fn pairs_match_brute_force() {
    for world in &*WORLDS {
        let (rng, scratch, mut total) = (&mut Rng::with_seed(14), &mut Scratch::new(), 0);
        for (other, apart) in world.levels.iter().zip([1.0, 3.0, 6.0, 9.0, 12.0, 50.0]) {
            let (pivot, shift) = (world.triangles[0][0], point(rng).normalize() * apart * world.unit);
            let pose = (DMat4::from_rotation_translation(rotation(rng), pivot + shift)
                * DMat4::from_translation(-pivot))
            .as_mat4();
            let columns = pose.to_cols_array_2d();
            let pairs =
                world.ask(|level| level.mesh_pairs(other, columns, scratch).iter().map(ids).collect::<Vec<_>>());
            assert!(pairs.is_sorted_by(|a, b| a < b));
            for (theirs, triangle) in world.triangles.iter().enumerate() {
                let posed = Hull::of(&triangle.map(|corner| pose.as_dmat4().transform_point3(corner)));
                let larger = Hull { radius: world.tolerance, ..posed.clone() };
                let nudged = [DVec3::ONE, DVec3::NEG_ONE].map(|way| posed.moved(way * world.tolerance));
                for (own, triangle) in world.triangles.iter().enumerate() {
                    match pairs.binary_search(&(own, theirs)) {
                        Ok(_) => assert!(larger.touches(triangle), "{own} and {theirs} are apart"),
                        Err(_) => assert!(!nudged.iter().all(|hull| hull.touches(triangle)), "{own} touches {theirs}"),
                    }
                }
            }
            assert_eq!(world.ask(|level| level.touches_mesh(other, columns)), !pairs.is_empty());
            for most in [usize::MAX, 2] {
                let mut visited = Vec::new();
                world.levels[3].mesh_pairs_each(other, columns, scratch, |pair| {
                    assert!(pairs.contains(&ids(&pair)) && !visited.contains(&pair));
                    visited.push(pair);
                    if visited.len() == most { Break(()) } else { Continue(()) }
                });
                assert_eq!(visited.len(), pairs.len().min(most));
            }
            total += pairs.len();
        }
        assert!(total > 50, "{total}");
    }
}

#[test]
fn triangles_in_one_plane_touch_only_where_they_meet() {
    let corner = level_of(&[[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]]);
    let touches = |by: [f32; 3]| corner.touches_mesh(&corner, Mat4::from_translation(by.into()).to_cols_array_2d());
    assert_eq!([[0.0; 3], [0.5, 0.5, 0.0], [1.0, 0.0, 0.0]].map(touches), [true; 3]);
    assert_eq!([[0.5, 0.51, 0.0], [0.0, 0.0, 1e-30], [f32::NAN; 3]].map(touches), [false; 3]);
    assert!(!corner.touches_mesh(&corner, [[0.0; 4]; 4]));
}

#[test]
fn a_posed_part_of_many_placements_is_all_there() {
    let mut scene = Scene::from_triangles(vec![[0.0, -1.0, 0.0], [0.0, 1.0, -1.0], [0.0, 1.0, 1.0]], vec![[0, 1, 2]]);
    let post = |x| Node {
        mesh: Some(0),
        part: Some(0),
        transform: DMat4::from_translation(DVec3::X * f64::from(x)).to_cols_array(),
        ..Node::default()
    };
    scene.nodes = (0..2000).map(post).collect();
    let bytes = cook(&scene, Instances::Keep);
    let fence = bvhcook_loader::Level::from_bytes(&bytes).unwrap();
    let rail = level_of(&[[[-1.0, 5.0, 0.0], [3000.0, 5.0, 0.0], [3000.0, 5.0, 0.1]]]);
    let (raised, unmoved) =
        (Mat4::from_translation(Vec3::Y * 5.0).to_cols_array_2d(), Mat4::IDENTITY.to_cols_array_2d());
    assert!(!fence.touches_mesh(&rail, unmoved));
    assert_eq!(fence.view().posed(PartId(0), raised).mesh_pairs(&rail, unmoved, &mut Scratch::new()).len(), 2000);
    assert_eq!(rail.mesh_pairs(&fence.view().posed(PartId(0), raised), unmoved, &mut Scratch::new()).len(), 2000);
}
