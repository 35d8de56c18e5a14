//! The few points of each surface that a physics engine needs to rest a body on it.

use alloc::vec::Vec;

use super::surface::{Nearby, Surface};
use crate::geometry::convex::{ConvexShape, Face, FacePoint};
use crate::geometry::{Convex, TriangleRef, Vector};
use crate::query::{Scratch, View};

/// A point adds nothing if it is this near to the others' span, beside the shape's size.
const NEAR: f64 = 1.0 / 1024.0;

/// One surface's contact with a shape.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Manifold {
    /// The unit direction that pushes the shape out.
    pub normal: [f32; 3],
    /// How many of `points` there are: from 1 to 4.
    pub count: u32,
    /// They span the contact, and the first is the deepest.
    pub points: [ManifoldPoint; 4],
    /// Whether the shape's centre is before the triangle's front, or in its plane.
    pub front_face: bool,
    /// The surface's deepest triangle.
    pub triangle: TriangleRef,
}

/// One point of a [`Manifold`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct ManifoldPoint {
    /// On the level. The shape's own point is `point - normal × depth`.
    pub point: [f32; 3],
    /// Negative for a point within the margin that does not touch.
    pub depth: f32,
    /// Tells it from the manifold's other points, and stays the same while the same features touch.
    pub id: u32,
}

impl Manifold {
    /// The first `count` of its points.
    pub fn points(&self) -> &[ManifoldPoint] {
        &self.points[..self.points.len().min(self.count as usize)]
    }
}

impl From<&Manifold> for TriangleRef {
    fn from(manifold: &Manifold) -> Self {
        manifold.triangle
    }
}

/// A point that a manifold may keep, as seen from the shape's centre.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    place: Vector,
    depth: f64,
    id: u32,
}

impl Candidate {
    /// A corner of the shape keeps its id from one triangle to the next. Other ids have the top bit set.
    fn new(FacePoint { place, depth, of_shape, of_triangle }: FacePoint, triangle: TriangleRef) -> Self {
        let mix = |hash: u64, part: u64| (hash.rotate_left(32) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hashed = |own: u8| mix(mix(0, triangle.id().into()), u64::from(of_shape) << 8 | u64::from(own));
        Self { place, depth, id: of_triangle.map_or(of_shape, |own| (hashed(own) >> 32) as u32 | 1 << 31) }
    }
}

impl View<'_> {
    /// A manifold for each surface that the shape touches or is within `margin` of, deepest first.
    pub fn manifolds<'h, 's>(
        &self,
        shape: impl Into<Convex<'h>>,
        margin: f32,
        scratch: &'s mut Scratch,
    ) -> &'s [Manifold] {
        self.find_manifolds(&shape.into(), margin.into(), scratch)
    }

    fn find_manifolds<'s>(&self, shape: &Convex, margin: f64, scratch: &'s mut Scratch) -> &'s [Manifold] {
        let Scratch { manifolds, surfaces, candidates, .. } = scratch;
        manifolds.clear();
        let is_margin = (0.0..=2.0 * f64::from(bvhcook_format::MAX_COORDINATE)).contains(&margin);
        let Some(shape) = ConvexShape::new(shape).filter(|_| is_margin) else { return manifolds };
        surfaces.each(self, &shape, margin, &mut |surface, group| {
            if surface.depth >= -margin - surface.slop {
                gather(&shape, surface, group, margin, candidates);
                manifolds.push(reduce(&shape, surface, candidates));
            }
        });
        manifolds.sort_unstable_by(|a, b| {
            b.points[0].depth.total_cmp(&a.points[0].depth).then(a.triangle.key().cmp(&b.triangle.key()))
        });
        manifolds
    }
}

/// Finds at least one point.
fn gather(shape: &ConvexShape, surface: &Surface, group: &[Nearby], margin: f64, candidates: &mut Vec<Candidate>) {
    let face = Face::new(shape, surface.normal);
    // Without this, the rounding of a resting box's rotation would lift some of its corners out of a margin of zero.
    let least = -margin - shape.size() / f64::from(1 << 21);
    let has_deepest =
        |candidates: &[Candidate]| candidates.iter().any(|point| point.depth >= surface.depth - surface.slop);
    candidates.clear();
    for Nearby { triangle, source } in group {
        face.each_corner(triangle, |point| {
            candidates.extend((point.depth >= least).then(|| Candidate::new(point, *source)))
        });
    }
    // Where the surface is under all the corners that are near it, what it does between them is of no account.
    let mut near = face.corners(surface.point.dot(surface.normal)).filter(|&(_, depth)| depth >= least);
    let is_held = |(id, depth): (u32, f64)| {
        candidates.iter().any(|point| point.id == id && point.depth >= depth - surface.slop - NEAR * shape.size())
    };
    if near.all(is_held) && has_deepest(candidates) {
        return;
    }
    for Nearby { triangle, source } in group {
        face.each_point(triangle, |point| {
            let counts = point.depth >= least && point.of_triangle.is_some();
            candidates.extend(counts.then(|| Candidate::new(point, *source)));
        });
    }
    if !has_deepest(candidates) {
        candidates.push(Candidate { place: surface.point, depth: surface.depth, id: 0 });
    }
}

/// Keeps the deepest point, the furthest from that, and the furthest to each side of those two.
fn reduce(shape: &ConvexShape, surface: &Surface, candidates: &[Candidate]) -> Manifold {
    let normal = surface.normal;
    // Scores are compared in steps, and ties go to the lowest id, so that rounding does not change the choice.
    let best = |step: f64, score: &dyn Fn(&Candidate) -> f64| {
        let rank = |point: &Candidate| ((score(point) / step + 0.5) as i64, !point.id);
        let order = |a: &(_, &Candidate), b: &(_, &Candidate)| {
            (a.0, a.1.depth, a.1.place).partial_cmp(&(b.0, b.1.depth, b.1.place))
        };
        let ranked = candidates.iter().map(|point| (rank(point), point));
        ranked
            .max_by(|a, b| order(a, b).unwrap_or(core::cmp::Ordering::Equal))
            .map(|((steps, _), point)| (steps, *point))
    };
    let step = NEAR * shape.size();
    let far =
        |score: &dyn Fn(&Candidate) -> f64| best(step, score).filter(|&(steps, _)| steps > 0).map(|(_, point)| point);
    let top = candidates.iter().fold(f64::NEG_INFINITY, |top, point| point.depth.max(top));
    // Of equally deep points, one on the outline.
    let outward = |point: &Candidate| match point.depth >= top - surface.slop {
        true => {
            step + (point.place - surface.point).cross(normal).length()
                + f64::from(point.id >> 31 == 0) * 4.0 * shape.size()
        }
        false => 0.0,
    };
    let first = best(step, &outward).map_or(candidates[0], |(_, point)| point);
    let second = far(&|point| (point.place - first.place).cross(normal).length());
    let across = second.and_then(|second| (second.place - first.place).cross(normal).unit());
    let [left, right] =
        [1.0, -1.0].map(|side| across.and_then(|across| far(&|point| (point.place - first.place).dot(across) * side)));

    let mut manifold = Manifold {
        normal: normal.rounded(),
        front_face: surface.nearby.triangle.shows_front(),
        triangle: surface.nearby.source,
        ..Manifold::default()
    };
    for Candidate { place, depth, id } in [Some(first), left, second, right].into_iter().flatten() {
        let (point, depth) = ((place + shape.center).rounded(), depth.min(surface.depth) as f32 + 0.0);
        manifold.points[manifold.count as usize] = ManifoldPoint { point, depth, id };
        manifold.count += 1;
    }
    manifold
}
