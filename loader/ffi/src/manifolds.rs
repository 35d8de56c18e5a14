//! Contact manifolds, for a physics engine.

use std::mem::MaybeUninit;

use bvhcook_loader::{Manifold, ManifoldPoint};

use crate::boundary::guard;
use crate::level::BvhLevel;
use crate::scratch::{BvhScratch, lend};
use crate::shapes::BvhShape;
use crate::status::BvhStatus;
use crate::triangle::BvhTriangle;
use crate::values::BvhVec3;

/// One point of a manifold.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhManifoldPoint {
    /// On the level. The shape's own is `point - normal * depth`.
    pub point: BvhVec3,
    /// Negative where the shape is within the margin and does not touch.
    pub depth: f32,
    /// The same from one query to the next, while the same features touch.
    pub id: u32,
}

mirror!(BvhManifoldPoint = ManifoldPoint { point, depth, id });

/// A shape's contact with one surface.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhManifold {
    /// The unit direction that pushes the shape out.
    pub normal: BvhVec3,
    /// How many of `points` count: 1 to 4.
    pub count: u32,
    /// They span the contact.
    pub points: [BvhManifoldPoint; 4],
    /// Whether the shape's centre is before the triangle's front, or in its plane.
    pub front_face: bool,
    /// A triangle of the surface.
    pub triangle: BvhTriangle,
}

mirror!(BvhManifold = Manifold { normal, count, points, front_face, triangle });

/// A manifold for each surface that the shape touches or is within `margin` of, deepest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_manifolds(
    level: Option<&BvhLevel>,
    shape: Option<&BvhShape>,
    margin: f32,
    scratch: Option<&BvhScratch>,
    manifolds: Option<&mut MaybeUninit<*const BvhManifold>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> BvhStatus {
    guard(|| {
        required!(level, shape, scratch, manifolds, count);
        // SAFETY: the caller has set the shape.
        lend(level.view().manifolds(unsafe { shape.convex() }?, margin, &mut *scratch.take()?), manifolds, count)
    })
}
