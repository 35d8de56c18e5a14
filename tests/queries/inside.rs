//! Whether a point is in a closed mesh.

use bvhcook::Scene;
use bvhcook::scene::Node;
use bvhcook_loader::{Cull, Scratch};
use fastrand::Rng;
use glam::{DMat4, DVec3};

use crate::world::{level, point, rotation};

/// From -1 to 1, with the first `sides` of its six.
fn cube(sides: usize) -> bvhcook::scene::Mesh {
    let corners = (0..8).map(|bits| [1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 })).collect();
    let quads = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [0, 2, 3, 1], [4, 5, 7, 6], [2, 6, 7, 3]];
    let triangles = quads[..sides].iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Scene::from_triangles(corners, triangles).meshes.remove(0)
}

#[test]
fn gives_the_innermost_closed_mesh() {
    let (rng, scratch) = (&mut Rng::with_seed(40), &mut Scratch::new());
    let pose = |scale: DVec3, rng: &mut Rng, x: f64| {
        DMat4::from_scale_rotation_translation(scale, rotation(rng), DVec3::X * x)
    };
    // A small one in a large one, a mirrored one, and one without a lid.
    let poses = [
        DMat4::from_scale(DVec3::splat(0.5)),
        pose(DVec3::splat(2.0), rng, 0.0),
        pose(DVec3::new(-1.0, 2.0, 0.5), rng, 6.0),
        DMat4::from_translation(DVec3::X * -6.0),
    ];
    let node = |(index, pose): (usize, &DMat4)| Node {
        mesh: Some(u32::from(index == 3)),
        transform: pose.to_cols_array(),
        ..Node::default()
    };
    let level = level(&Scene {
        nodes: poses.iter().enumerate().map(node).collect(),
        meshes: vec![cube(6), cube(5)],
        ..Scene::default()
    });
    let mut counts = [0; 4];
    for round in 0..4000 {
        let own = point(rng) * 1.5;
        // Half are in line with edges and corners.
        let place =
            poses[round % 4].transform_point3(if round & 4 == 0 { own } else { (own * 3.0).round() * 0.4 }).as_vec3();
        let expected =
            (0..3).find(|&node| poses[node].inverse().transform_point3(place.as_dvec3()).abs().max_element() < 1.0);
        // Near its walls, the open one is all around in the six directions that are tried.
        if round % 4 != 3 || own.with_y(0.0).length() < 0.4 {
            let found = level.view().cull(Cull::Back).inside(place, scratch);
            assert_eq!(found.map(|triangle| level.source(triangle).node_index() as usize), expected, "{place}");
            counts[expected.unwrap_or(3)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 200), "{counts:?}");
}
