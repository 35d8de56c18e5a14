//! The few points of each surface that a physics engine needs to rest a body on it.

use alloc::vec::Vec;

use super::surface::{Nearby, Surface, Surfaces};
use crate::geometry::convex::{ConvexShape, Face, FacePoint};
use crate::geometry::{Convex, TriangleRef, Vector};
use crate::query::View;

/// A point adds nothing if it is this near to the others' span, beside the shape's size.
const NEAR: f64 = 1.0 / 1024.0;
/// Set in the id of any point but a corner of the shape.
const HASHED: u32 = 1 << 31;

/// One surface's contact with a shape.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Manifold {
    /// The unit direction that pushes the shape out.
    pub normal: [f32; 3],
    /// How many of `points` there are: from 1 to 4.
    pub count: u32,
    /// They span the contact, deepest first.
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
struct Candidate {
    place: Vector,
    depth: f64,
    id: u32,
}

impl Candidate {
    /// A corner of the shape keeps its id from one triangle to the next.
    fn new(FacePoint { place, depth, of_shape, of_triangle }: FacePoint, triangle: TriangleRef) -> Self {
        let mix = |hash: u64, part: u64| (hash.rotate_left(32) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hashed = |own: u8| mix(mix(0, triangle.id().into()), u64::from(of_shape) << 8 | u64::from(own));
        Self { place, depth, id: of_triangle.map_or(of_shape, |own| (hashed(own) >> 32) as u32 | HASHED) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ManifoldRoom {
    manifolds: Vec<Manifold>,
    surfaces: Surfaces,
    candidates: Vec<Candidate>,
}

impl View<'_> {
    pub(in crate::query) fn find_manifolds<'s>(
        &self,
        shape: &Convex,
        margin: f64,
        room: &'s mut ManifoldRoom,
    ) -> &'s [Manifold] {
        let ManifoldRoom { manifolds, surfaces, candidates } = room;
        manifolds.clear();
        let is_margin = (0.0..=2.0 * f64::from(bvhcook_format::MAX_COORDINATE)).contains(&margin);
        let Some(shape) = ConvexShape::new(shape).filter(|_| is_margin) else { return manifolds };
        surfaces.each(self, &shape, margin, &mut |surface, group| {
            if surface.depth >= -margin - surface.slop {
                let face = Face::new(&shape, surface.normal);
                gather(&shape, &face, surface, group, margin, candidates);
                manifolds.push(reduce(&shape, surface, candidates, surface.slop + 9.0 * face.error));
            }
        });
        manifolds.sort_unstable_by(|a, b| {
            b.points[0].depth.total_cmp(&a.points[0].depth).then(a.triangle.key().cmp(&b.triangle.key()))
        });
        manifolds
    }
}

/// Finds at least one point.
fn gather(
    shape: &ConvexShape,
    face: &Face,
    surface: &Surface,
    group: &[Nearby],
    margin: f64,
    candidates: &mut Vec<Candidate>,
) {
    // Without this, the rounding of a resting box's rotation would lift some of its corners out of a margin of zero.
    let least = -margin - shape.size() / f64::from(1 << 21);
    let has_deepest = |candidates: &[Candidate]| {
        candidates.iter().any(|point| point.depth >= surface.depth - surface.slop - face.error)
    };
    candidates.clear();
    for Nearby { triangle, source, .. } in group {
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
    for Nearby { triangle, source, .. } in group {
        face.each_border_point(triangle, |point| {
            candidates.extend((point.depth >= least).then(|| Candidate::new(point, *source)));
        });
    }
    if !has_deepest(candidates) {
        candidates.push(Candidate { place: surface.point, depth: surface.depth, id: 0 });
    }
}

/// Keeps a point within `tie` of the deepest, the furthest from that, and the furthest to each side of those two.
fn reduce(shape: &ConvexShape, surface: &Surface, candidates: &[Candidate], tie: f64) -> Manifold {
    let (normal, scale) = (surface.normal, (NEAR * shape.size()).recip());
    let across = |one: &Candidate, from: Vector| (one.place - from).cross(normal);
    let top = candidates.iter().fold(f64::NEG_INFINITY, |top, point| point.depth.max(top));
    // It must be on the outline, as a corner of the shape is.
    let first = furthest(candidates, |point| match (point.depth >= top - tie, point.id & HASHED == 0) {
        (true, true) => f64::INFINITY,
        (true, false) => 1.0 + across(point, surface.point).length() * scale,
        (false, _) => 0.0,
    });
    let first = first.unwrap_or(candidates[0]);
    let second = furthest(candidates, |point| across(point, first.place).length() * scale);
    let aside = second.and_then(|second| across(&second, first.place).unit());
    let [left, right] = [scale, -scale].map(|scale| {
        aside.and_then(|aside| furthest(candidates, |point| (point.place - first.place).dot(aside) * scale))
    });

    let (front_face, triangle) = (surface.nearby.triangle.shows_front(), surface.nearby.source);
    let mut manifold = Manifold { normal: normal.rounded(), front_face, triangle, ..Manifold::default() };
    for Candidate { place, depth, id } in [Some(first), left, second, right].into_iter().flatten() {
        let (point, depth) = ((place + shape.center).rounded(), depth.min(surface.depth) as f32 + 0.0);
        manifold.points[manifold.count as usize] = ManifoldPoint { point, depth, id };
        manifold.count += 1;
    }
    manifold.points[..manifold.count as usize]
        .sort_unstable_by(|a, b| b.depth.total_cmp(&a.depth).then(a.id.cmp(&b.id)));
    manifold
}

/// The point with the highest score, if that rounds to 1 or more. Ties go to the lowest id, so noise does not choose.
#[inline]
fn furthest(candidates: &[Candidate], score: impl Fn(&Candidate) -> f64) -> Option<Candidate> {
    let mut best = (1, 0, f64::NEG_INFINITY, Vector::ZERO);
    for point in candidates {
        let score = score(point) + 0.5;
        if score >= f64::from(best.0) && (score as i32, !point.id, point.depth, point.place) > best {
            best = (score as i32, !point.id, point.depth, point.place);
        }
    }
    let (_, id, depth, place) = best;
    (depth > f64::NEG_INFINITY).then_some(Candidate { place, depth, id: !id })
}
