//! Closest points, sweeps and contacts.

use std::mem::MaybeUninit;

use bvhcook_loader::{Closest, Contact, Convex, Sweep, SweepHit};

use crate::boundary::{Checked, answer, array, guard, room};
use crate::level::BvhLevel;
use crate::scratch::{BvhScratch, lend};
use crate::shapes::BvhShape;
use crate::status::BvhStatus;
use crate::triangle::BvhTriangle;
use crate::values::BvhVec3;

/// The nearest point of a level to some point. In a miss, `triangle.id` is `BVH_NONE` and `distance` is infinite.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhClosest {
    /// How far it is.
    pub distance: f32,
    /// Where it is.
    pub point: BvhVec3,
    /// The weights of the triangle's second and third corners there, in glTF's order.
    pub barycentric: [f32; 2],
    /// Whether the point that was asked about is before the triangle's front, or in its plane.
    pub front_face: bool,
    /// The triangle.
    pub triangle: BvhTriangle,
}

mirror!(BvhClosest = Closest { distance, point, barycentric, front_face, triangle } or BvhClosest {
    distance: f32::INFINITY,
    point: BvhVec3::ZERO,
    barycentric: [0.0; 2],
    front_face: false,
    triangle: BvhTriangle::NONE,
});

/// A shape that moves by `t * direction`, for `0 <= t <= max`, without turning.
///
/// A sweep misses if it has a NaN, or a zero or infinite direction.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BvhSweep {
    /// The shape where `t` is 0.
    pub shape: BvhShape,
    /// Of any length: `t` is in lengths of it.
    pub direction: BvhVec3,
    /// The highest `t` that counts. It may be infinite.
    pub max: f32,
}

impl BvhSweep {
    /// # Safety
    /// As [`BvhShape::region`].
    unsafe fn checked(&self) -> Checked<Sweep<Convex<'_>>> {
        // SAFETY: the caller's promise.
        Ok(Sweep::new(unsafe { self.shape.convex() }?, self.direction, self.max))
    }
}

/// Where a moving shape is stopped. In a miss, `triangle.id` is `BVH_NONE` and `t` is infinite.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhSweepHit {
    /// How far it gets, in lengths of the direction.
    pub t: f32,
    /// The point of the triangle that it touches.
    pub point: BvhVec3,
    /// The unit direction that pushes the shape out.
    pub normal: BvhVec3,
    /// The weights of the triangle's second and third corners at `point`, in glTF's order.
    pub barycentric: [f32; 2],
    /// Whether the shape's centre starts before the triangle's front, or in its plane.
    pub front_face: bool,
    /// The triangle.
    pub triangle: BvhTriangle,
}

mirror!(BvhSweepHit = SweepHit { t, point, normal, barycentric, front_face, triangle } or BvhSweepHit {
    t: f32::INFINITY,
    point: BvhVec3::ZERO,
    normal: BvhVec3::ZERO,
    barycentric: [0.0; 2],
    front_face: false,
    triangle: BvhTriangle::NONE,
});

/// A place where a shape touches the level, or is in it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhContact {
    /// How far to move the shape along `normal` to free it from here.
    pub depth: f32,
    /// A point of the triangle.
    pub point: BvhVec3,
    /// The unit direction that pushes the shape out.
    pub normal: BvhVec3,
    /// The weights of the triangle's second and third corners at `point`, in glTF's order.
    pub barycentric: [f32; 2],
    /// Whether the shape's centre is before the triangle's front, or in its plane.
    pub front_face: bool,
    /// The triangle.
    pub triangle: BvhTriangle,
}

mirror!(BvhContact = Contact { depth, point, normal, barycentric, front_face, triangle });

/// The nearest point of the level, no further than `max`, which may be infinite: `BVH_HIT` or `BVH_MISS`.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_closest(
    level: Option<&BvhLevel>,
    point: BvhVec3,
    max: f32,
    closest: Option<&mut MaybeUninit<BvhClosest>>,
) -> BvhStatus {
    guard(|| {
        required!(level, closest);
        answer(closest, level.view().closest(point, max))
    })
}

/// `bvh_closest` for each of `count` points: the same answers, sooner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_closest_batch(
    level: Option<&BvhLevel>,
    points: *const BvhVec3,
    count: usize,
    max: f32,
    closest: *mut BvhClosest,
) -> BvhStatus {
    guard(|| {
        required!(level);
        // SAFETY: the caller gives `count` of each, apart.
        let (points, closest) = unsafe { (array("points", points, count)?, room("closest", closest, count)?) };
        in_place(closest, |answers| level.view().closest_batch(bytemuck::cast_slice(points), max, answers));
        Ok(BvhStatus::Ok)
    })
}

/// The first triangle that the shape moves into, at `t` = 0 if it touches it already: `BVH_HIT` or `BVH_MISS`.
///
/// A shape is free to leave what it touches and to slide along it, over any seams.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_sweep(
    level: Option<&BvhLevel>,
    sweep: Option<&BvhSweep>,
    hit: Option<&mut MaybeUninit<BvhSweepHit>>,
) -> BvhStatus {
    guard(|| {
        required!(level, sweep, hit);
        // SAFETY: the caller has set the shape.
        answer(hit, level.view().sweep(unsafe { sweep.checked() }?))
    })
}

/// `bvh_sweep` for each of `count` sweeps. If one has a bad shape, hits before it may have been written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_sweep_batch(
    level: Option<&BvhLevel>,
    sweeps: *const BvhSweep,
    count: usize,
    hits: *mut BvhSweepHit,
) -> BvhStatus {
    guard(|| {
        required!(level);
        // SAFETY: the caller gives `count` of each, apart.
        let (sweeps, hits) = unsafe { (array("sweeps", sweeps, count)?, room("hits", hits, count)?) };
        for (sweep, hit) in sweeps.iter().zip(hits) {
            // SAFETY: the caller has set each shape.
            hit.write(level.view().sweep(unsafe { sweep.checked() }?).into());
        }
        Ok(BvhStatus::Ok)
    })
}

/// Where the shape touches the level, deepest first. A seam between triangles gives no contact of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_contacts(
    level: Option<&BvhLevel>,
    shape: Option<&BvhShape>,
    scratch: Option<&BvhScratch>,
    contacts: Option<&mut MaybeUninit<*const BvhContact>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> BvhStatus {
    guard(|| {
        required!(level, shape, scratch, contacts, count);
        // SAFETY: the caller has set the shape.
        lend(level.view().contacts(unsafe { shape.convex() }?, &mut *scratch.take()?), contacts, count)
    })
}

/// Lets `batch` answer into the caller's array, and then converts each answer where it lies.
fn in_place<A: Copy, T: From<Option<A>>>(room: &mut [MaybeUninit<T>], batch: impl FnOnce(&mut [Option<A>])) {
    const { assert!(size_of::<Option<A>>() == size_of::<T>() && align_of::<Option<A>>() == align_of::<T>()) };
    // SAFETY: the two types take the same room, and neither needs a value here.
    let answers = unsafe { &mut *(std::ptr::from_mut(room) as *mut [MaybeUninit<Option<A>>]) };
    answers.fill(MaybeUninit::new(None));
    // SAFETY: each has just been set.
    batch(unsafe { answers.assume_init_mut() });
    for slot in room {
        // SAFETY: it still holds an `Option<A>`.
        slot.write(unsafe { slot.as_ptr().cast::<Option<A>>().read() }.into());
    }
}
