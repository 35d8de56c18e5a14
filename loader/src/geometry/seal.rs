//! Closes the cracks that rounding opens where triangles meet without sharing their corners, as at a T-junction.
//!
//! A ray that misses a triangle by less than rounding explains is a *near miss*, and hits the nearest point of its edge.
//! `spec/rays.md` has the rule. Corners here are sheared, so that the ray is the z axis.

use bvhcook_format::{Placement, three};

/// The seal's width, as a share of a triangle's reach from the ray's origin plus [`offset`]: 16 roundings. Rounding a
/// vertex and shearing it move it by at most 13 of the first and 6 of the second.
pub const SEAL: f32 = 1.0 / (1 << 20) as f32;
/// Boxes grow by this much of the origin's largest coordinate, of which the seal takes 8 roundings.
pub const ORIGIN_PAD: f32 = 9.0 / (1 << 24) as f32;
/// A near miss is this much later, so that it loses to a neighbour in its plane that the ray does cross.
const DELAY: f32 = 1.0 / (1 << 22) as f32;

/// What a ray's origin adds to a triangle's reach, from its largest coordinate. An instance's
/// [origin shift](Placement::origin_shift) adds to it in the same way.
#[inline(always)]
pub fn offset(largest: f32) -> f32 {
    0.5 * largest
}

/// What the boxes of an instance with these flags grow by, for its origin shift.
#[inline(always)]
pub fn box_pad(flags: u32) -> f32 {
    ORIGIN_PAD * Placement::origin_shift(flags)
}

/// How a ray passes the nearest of a triangle's edges.
#[derive(Clone, Copy)]
pub struct NearestEdge {
    /// The corner that faces it.
    pub across: usize,
    /// From the corner after that one, 0, to the next, 1.
    along: f32,
    /// On the worse of the two axes across the ray.
    pub distance: f32,
    depth: f32,
}

impl NearestEdge {
    pub fn of(corners: &[[f32; 3]; 3]) -> Self {
        let edges = three!(|across| {
            let (from, to) = (corners[(across + 1) % 3], corners[(across + 2) % 3]);
            let edge = three!(|axis| to[axis] - from[axis]);
            let dot =
                |with: [f32; 3]| f64::from(edge[0]) * f64::from(with[0]) + f64::from(edge[1]) * f64::from(with[1]);
            let along = if dot(edge) > 0.0 { ((-dot(from) / dot(edge)) as f32).clamp(0.0, 1.0) + 0.0 } else { 0.0 };
            let [x, y, z] = three!(|axis| from[axis] + along * edge[axis]);
            let depth = z.max(from[2].min(to[2])).min(from[2].max(to[2]));
            Self { across, along, distance: x.abs().max(y.abs()), depth }
        });
        edges.into_iter().fold(edges[0], |best, edge| if edge.distance < best.distance { edge } else { best })
    }
}

fn reach(corners: &[[f32; 3]; 3], axis: usize) -> f32 {
    corners.iter().fold(0.0, |most, corner| corner[axis].abs().max(most))
}

/// A ray that passes nearer than this to an edge is a near miss.
pub fn width(corners: &[[f32; 3]; 3], offset: f32) -> f32 {
    SEAL * (offset + reach(corners, 0).max(reach(corners, 1)).max(reach(corners, 2)))
}

/// The `t` and the barycentrics of a near miss, for a ray that passes outside a triangle and meets its plane at `t`.
///
/// It must do both from `min` on, so a ray that leaves a surface, or runs along it, is not stopped by its joints. The
/// hit is at the later of the two: never above the plane, and never before the ray has entered the triangle's boxes.
#[cold]
#[inline(never)]
pub fn near_miss(corners: &[[f32; 3]; 3], advance: f32, offset: f32, min: f32, t: f32) -> Option<(f32, [f32; 2])> {
    let edge = NearestEdge::of(corners);
    let edge_t = edge.depth / advance;
    let meets_plane = min <= t && (t * advance).abs() <= 2.0 * reach(corners, 2);
    (edge.distance < width(corners, offset) && meets_plane && min <= edge_t).then(|| {
        let mut weights = [0.0; 3];
        (weights[(edge.across + 1) % 3], weights[(edge.across + 2) % 3]) = (1.0 - edge.along, edge.along);
        let t = t.max(edge_t);
        (t + t.abs() * DELAY + 0.0, [weights[1], weights[2]])
    })
}
