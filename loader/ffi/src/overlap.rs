//! What touches a shape, a frustum or another level, and what encloses a point.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::ControlFlow::{self, Break, Continue};

use bvhcook_loader::TrianglePair;

use crate::boundary::{answer, guard, guard_with_callback, is_true, matrix};
use crate::float_mode::FloatMode;
use crate::level::BvhLevel;
use crate::mirror::Mirror;
use crate::scratch::{BvhScratch, lend};
use crate::shapes::BvhShape;
use crate::status::BvhStatus;
use crate::triangle::BvhTriangle;
use crate::values::BvhVec3;

/// Two triangles that touch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhPair {
    /// The triangle of the level that was asked.
    pub own: BvhTriangle,
    /// The triangle of the other level.
    pub other: BvhTriangle,
}

mirror!(BvhPair = TrianglePair { own, other });
mirror!(u32 = u32 {});

/// Is given a triangle, and returns whether to go on.
pub type BvhTriangleVisitor =
    Option<unsafe extern "C-unwind" fn(triangle: &BvhTriangle, user: *mut c_void) -> MaybeUninit<bool>>;

/// Is given a pair, and returns whether to go on.
pub type BvhPairVisitor = Option<unsafe extern "C-unwind" fn(pair: &BvhPair, user: *mut c_void) -> MaybeUninit<bool>>;

/// Whether any triangle touches the shape. An error gives false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_is_touching(level: Option<&BvhLevel>, shape: Option<&BvhShape>) -> bool {
    // SAFETY: the caller has set the shape.
    unsafe { bvh_touches(level, shape) == BvhStatus::Hit }
}

/// `bvh_is_touching` as a status, which tells an error from a miss: `BVH_HIT` or `BVH_MISS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_touches(level: Option<&BvhLevel>, shape: Option<&BvhShape>) -> BvhStatus {
    guard(|| {
        required!(level, shape);
        // SAFETY: the caller has set the shape.
        Ok(BvhStatus::found(level.view().overlaps(unsafe { shape.region() }?)))
    })
}

/// The triangles that touch the shape, in the order of their ids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_overlap(
    level: Option<&BvhLevel>,
    shape: Option<&BvhShape>,
    scratch: Option<&BvhScratch>,
    triangles: Option<&mut MaybeUninit<*const BvhTriangle>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> BvhStatus {
    guard(|| {
        required!(level, shape, scratch, triangles, count);
        // SAFETY: the caller has set the shape.
        lend(level.view().overlap(unsafe { shape.region() }?, &mut *scratch.take()?), triangles, count)
    })
}

/// The nodes that have a triangle which touches the shape, in order. See `bvh_node`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_overlap_nodes(
    level: Option<&BvhLevel>,
    shape: Option<&BvhShape>,
    scratch: Option<&BvhScratch>,
    nodes: Option<&mut MaybeUninit<*const u32>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> BvhStatus {
    guard(|| {
        required!(level, shape, scratch, nodes, count);
        // SAFETY: the caller has set the shape.
        lend(level.view().overlap_nodes(unsafe { shape.region() }?, &mut *scratch.take()?), nodes, count)
    })
}

/// Any one triangle of each node that touches the shape. In a world, each level's nodes count apart.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_overlap_per_node(
    level: Option<&BvhLevel>,
    shape: Option<&BvhShape>,
    scratch: Option<&BvhScratch>,
    triangles: Option<&mut MaybeUninit<*const BvhTriangle>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> BvhStatus {
    guard(|| {
        required!(level, shape, scratch, triangles, count);
        // SAFETY: the caller has set the shape.
        lend(level.view().overlap_per_node(unsafe { shape.region() }?, &mut *scratch.take()?), triangles, count)
    })
}

/// Gives `visit` each triangle that touches the shape, once and in no fixed order: `BVH_HIT` or `BVH_MISS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_overlap_each(
    level: Option<&BvhLevel>,
    shape: Option<&BvhShape>,
    visit: BvhTriangleVisitor,
    user: *mut c_void,
    scratch: Option<&BvhScratch>,
) -> BvhStatus {
    guard_with_callback(|caller| {
        required!(level, shape, visit, scratch);
        let mut status = BvhStatus::Miss;
        // SAFETY: the caller has set the shape, and gives a function that takes its `user`.
        let (region, visit) = unsafe { (shape.region()?, visitor(visit, user, caller, &mut status)) };
        level.view().overlap_each(region, &mut *scratch.take()?, visit);
        Ok(status)
    })
}

/// Whether a point is in a closed mesh: `BVH_HIT` with a triangle of the innermost such mesh, or `BVH_MISS`.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_inside(
    level: Option<&BvhLevel>,
    point: BvhVec3,
    scratch: Option<&BvhScratch>,
    triangle: Option<&mut MaybeUninit<BvhTriangle>>,
) -> BvhStatus {
    guard(|| {
        required!(level, scratch, triangle);
        answer(triangle, level.view().inside(point, &mut *scratch.take()?))
    })
}

/// Whether any triangle of `other`, placed in this level by `pose`, touches one of this level's. Under a pose that is
/// not finite or has no inverse, nothing touches. An error gives false.
/// cbindgen:ptrs-as-arrays=[[pose; 16]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_is_touching_mesh(
    level: Option<&BvhLevel>,
    other: Option<&BvhLevel>,
    pose: *const f32,
) -> bool {
    // SAFETY: the caller gives a matrix.
    unsafe { bvh_touches_mesh(level, other, pose) == BvhStatus::Hit }
}

/// `bvh_is_touching_mesh` as a status, which tells an error from a miss: `BVH_HIT` or `BVH_MISS`.
/// cbindgen:ptrs-as-arrays=[[pose; 16]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_touches_mesh(
    level: Option<&BvhLevel>,
    other: Option<&BvhLevel>,
    pose: *const f32,
) -> BvhStatus {
    guard(|| {
        required!(level, other);
        // SAFETY: the caller gives a matrix.
        Ok(BvhStatus::found(level.view().touches_mesh(other.view(), unsafe { matrix(pose) }?)))
    })
}

/// The pairs of triangles that touch, in the order of their ids. See `bvh_touches_mesh`.
/// cbindgen:ptrs-as-arrays=[[pose; 16]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_mesh_pairs(
    level: Option<&BvhLevel>,
    other: Option<&BvhLevel>,
    pose: *const f32,
    scratch: Option<&BvhScratch>,
    pairs: Option<&mut MaybeUninit<*const BvhPair>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> BvhStatus {
    guard(|| {
        required!(level, other, scratch, pairs, count);
        // SAFETY: the caller gives a matrix.
        lend(level.view().mesh_pairs(other.view(), unsafe { matrix(pose) }?, &mut *scratch.take()?), pairs, count)
    })
}

/// Gives `visit` each of `bvh_mesh_pairs`, once and in no fixed order: `BVH_HIT` or `BVH_MISS`.
/// cbindgen:ptrs-as-arrays=[[pose; 16]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_mesh_pairs_each(
    level: Option<&BvhLevel>,
    other: Option<&BvhLevel>,
    pose: *const f32,
    visit: BvhPairVisitor,
    user: *mut c_void,
    scratch: Option<&BvhScratch>,
) -> BvhStatus {
    guard_with_callback(|caller| {
        required!(level, other, visit, scratch);
        let mut status = BvhStatus::Miss;
        // SAFETY: the caller gives a matrix, and a function that takes its `user`.
        let (pose, visit) = unsafe { (matrix(pose)?, visitor(visit, user, caller, &mut status)) };
        level.view().mesh_pairs_each(other.view(), pose, &mut *scratch.take()?, visit);
        Ok(status)
    })
}

/// # Safety
/// `visit` can be called with `user`.
unsafe fn visitor<T: Mirror>(
    visit: unsafe extern "C-unwind" fn(&T, *mut c_void) -> MaybeUninit<bool>,
    user: *mut c_void,
    caller: FloatMode,
    status: &mut BvhStatus,
) -> impl FnMut(T::Of) -> ControlFlow<()> {
    move |found| {
        *status = BvhStatus::Hit;
        // SAFETY: the caller's promise.
        if caller.call_back(|| unsafe { is_true(visit(T::of(&found), user)) }) { Continue(()) } else { Break(()) }
    }
}
