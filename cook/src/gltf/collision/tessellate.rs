//! Makes the triangles of a declared collider.

use glam::{DMat4, DVec3, Vec3};

use super::hull::convex_hull;
use crate::scene::{Mesh, Primitive};

/// The sides of a circle. The middle of a face of a sphere is then `1 - cos² 7.5°` of the radius, or 1.7%, inside it.
const SIDES: usize = 24;

/// Centred on the origin and, but for a box, about the y axis. `radii` are the bottom's and the top's.
#[derive(Clone, Copy)]
pub enum ImplicitShape {
    Box {
        size: [f64; 3],
    },
    /// `height` is between the centres of its caps, so a sphere has none.
    Capsule {
        height: f64,
        radii: [f64; 2],
    },
    Cylinder {
        height: f64,
        radii: [f64; 2],
    },
    /// Faces +y. `size` is along x and z.
    Plane {
        size: [f64; 2],
        double_sided: bool,
    },
}

impl ImplicitShape {
    /// About how many triangles it makes.
    pub fn triangles(&self) -> usize {
        match self {
            Self::Box { .. } => 12,
            Self::Capsule { .. } => SIDES * SIDES,
            Self::Cylinder { .. } => 4 * SIDES,
            Self::Plane { .. } => 4,
        }
    }

    pub fn primitive(&self) -> Primitive {
        let ring =
            |y: f64, radius: f64| (0..SIDES).map(move |side| DVec3::new(radius * cos(side), y, radius * sin(side)));
        let ends = |height: f64, [bottom, top]: [f64; 2]| [(-height / 2.0, bottom), (height / 2.0, top)].into_iter();
        let corner = |size: DVec3, bits: usize| {
            size * DVec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -0.5 } else { 0.5 }))
        };
        match *self {
            Self::Box { size } => hull((0..8).map(|bits| corner(size.into(), bits))),
            Self::Capsule { height, radii } => hull(ends(height, radii).flat_map(|(y, radius)| {
                (0..=SIDES / 2).flat_map(move |step| ring(y + radius * cos(step), radius * sin(step)))
            })),
            Self::Cylinder { height, radii } => hull(ends(height, radii).flat_map(|(y, radius)| ring(y, radius))),
            Self::Plane { size: [x, z], double_sided } => Primitive {
                positions: [0, 4, 5, 1].map(|bits| corner(DVec3::new(x, 0.0, z), bits).as_vec3().into()).into(),
                triangles: [[0, 1, 2], [0, 2, 3], [0, 2, 1], [0, 3, 2]][..if double_sided { 4 } else { 2 }].into(),
                ..Primitive::default()
            },
        }
    }
}

/// Of a number of sides. A table, since the system's maths library would make a cook's bytes differ between machines.
fn cos(sides: usize) -> f64 {
    use std::f64::consts::FRAC_1_SQRT_2;
    const QUARTER: [f64; SIDES / 4 + 1] =
        [1.0, 0.965_925_826_289, 0.866_025_403_784, FRAC_1_SQRT_2, 0.5, 0.258_819_045_103, 0.0];
    let sides = (sides % SIDES).min(SIDES - sides % SIDES);
    if sides <= SIDES / 4 { QUARTER[sides] } else { -QUARTER[SIDES / 2 - sides] }
}

fn sin(sides: usize) -> f64 {
    cos(sides + SIDES / 4 * 3)
}

fn hull(points: impl Iterator<Item = DVec3>) -> Primitive {
    let (positions, triangles) = convex_hull(points.map(|point| point.as_vec3().into()).collect());
    Primitive { positions, triangles, ..Primitive::default() }
}

/// These meshes as one or, if `convex`, the hull around them.
pub fn merge(meshes: &[(&Mesh, DMat4)], convex: bool) -> Vec<Primitive> {
    let placed = meshes.iter().flat_map(|(mesh, matrix)| mesh.primitives.iter().map(move |it| (it, matrix)));
    let moved = |matrix: &DMat4, position: &[f32; 3]| matrix.transform_point3(Vec3::from(*position).as_dvec3());
    if convex {
        return vec![hull(placed.flat_map(|(it, matrix)| it.positions.iter().map(|position| moved(matrix, position))))];
    }
    let copy = |(primitive, matrix): (&Primitive, &DMat4)| {
        let is_mirrored = matrix.determinant() < 0.0;
        Primitive {
            index: primitive.index,
            material: primitive.material,
            positions: primitive.positions.iter().map(|position| moved(matrix, position).as_vec3().into()).collect(),
            triangles: primitive
                .triangles
                .iter()
                .map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] })
                .collect(),
            ..Primitive::default()
        }
    };
    placed.map(copy).collect()
}
