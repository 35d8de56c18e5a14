//! The seeded points, shapes and poses. They depend on the triangles alone, never on a query's answers.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Quat, Vec3};

use crate::geometry::{Geometry, Mesh};

const POINTS: usize = 50_000;
const POSES: usize = 1_000;

/// An upright capsule's sizes, and how far it is swept.
#[derive(Clone, Copy)]
pub struct Character {
    pub half_height: f32,
    pub radius: f32,
    pub travel: f32,
}

impl Character {
    pub fn of(geometry: &Geometry) -> Self {
        let diagonal = geometry.diagonal();
        Self { half_height: 0.004 * diagonal, radius: 0.002 * diagonal, travel: 0.02 * diagonal }
    }

    pub fn at(&self, center: Vec3) -> bvhcook_loader::Shape {
        bvhcook_loader::Shape::capsule(
            center - Vec3::Y * self.half_height,
            center + Vec3::Y * self.half_height,
            self.radius,
        )
    }
}

pub fn direction(rng: &mut Rng) -> Vec3 {
    let (height, turn) = (2.0 * rng.f32() - 1.0, TAU * rng.f32());
    (glam::Vec2::from_angle(turn) * (1.0 - height * height).sqrt()).extend(height)
}

/// Each is up to 2% of the diagonal from a surface point, in any direction.
pub fn points(geometry: &Geometry) -> Vec<Vec3> {
    let (rng, reach) = (&mut Rng::with_seed(4), 0.02 * geometry.diagonal());
    (0..POINTS).map(|_| geometry.surface_point(rng).position + direction(rng) * reach * rng.f32()).collect()
}

/// The points, each with a unit direction.
pub fn moves(geometry: &Geometry) -> Vec<(Vec3, Vec3)> {
    let rng = &mut Rng::with_seed(5);
    points(geometry).into_iter().map(|point| (point, direction(rng))).collect()
}

/// The first of the points, each with a rotation.
pub fn poses(geometry: &Geometry) -> Vec<(Vec3, Quat)> {
    let rng = &mut Rng::with_seed(6);
    let pose = |point| (point, Quat::from_axis_angle(direction(rng), TAU * rng.f32()));
    points(geometry).into_iter().take(POSES).map(pose).collect()
}

/// A wavy ring of 3,072 triangles, 2% of the diagonal across.
pub fn prop(geometry: &Geometry) -> Mesh {
    const RINGS: u32 = 64;
    const SIDES: u32 = 24;
    let (mut mesh, size) = (Mesh::default(), 0.01 * geometry.diagonal());
    let vertex = |ring: u32, side: u32| ring % RINGS * SIDES + side % SIDES;
    for (ring, side) in (0..RINGS).flat_map(|ring| (0..SIDES).map(move |side| (ring, side))) {
        let (around, across) = (TAU * ring as f32 / RINGS as f32, TAU * side as f32 / SIDES as f32);
        let section = Vec3::new(0.75 + 0.25 * across.cos(), 0.25 * across.sin() + 0.3 * (3.0 * around).sin(), 0.0);
        mesh.positions.push((Quat::from_rotation_y(around) * section * size).to_array());
        let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(on, up)| vertex(ring + on, side + up));
        mesh.triangles.extend([[a, b, c], [a, c, d]]);
    }
    mesh
}

/// An upright closed prism about the origin, within the ellipse and the height that `reach` gives.
pub fn prism(sides: u32, reach: Vec3) -> Mesh {
    let corner = |index: u32| {
        let (sin, cos) = (((index / 2) as f32 + 0.5) * TAU / sides as f32).sin_cos();
        (Vec3::new(cos, (index % 2) as f32 * 2.0 - 1.0, sin) * reach).to_array()
    };
    let walls = (0..sides).map(|side| [2 * side, 2 * ((side + 1) % sides)]);
    let walls = walls.flat_map(|[a, b]| [[a, a + 1, b + 1], [a, b + 1, b]]);
    let ends = (1..sides - 1).map(|side| 2 * side).flat_map(|a| [[0, a, a + 2], [1, a + 3, a + 1]]);
    Mesh { positions: (0..2 * sides).map(corner).collect(), triangles: walls.chain(ends).collect() }
}
