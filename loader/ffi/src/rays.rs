//! Ray queries.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use bvhcook_loader::{Hit, Ray};
use bytemuck::{Pod, Zeroable, cast, cast_slice};

use crate::boundary::{answer, array, guard, guard_with_callback, is_true, room};
use crate::float_mode::FloatMode;
use crate::level::BvhLevel;
use crate::mirror::Mirror;
use crate::scratch::{BvhScratch, lend};
use crate::status::BvhStatus;
use crate::triangle::BvhTriangle;
use crate::values::BvhVec3;

/// The points `origin + t * direction`, for `min <= t <= max`. The shader's `BvhRay` has the same bytes.
///
/// A ray misses if it has a NaN, or a zero or infinite direction.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BvhRay {
    /// Where `t` is 0.
    pub origin: BvhVec3,
    /// The lowest `t` that counts.
    pub min: f32,
    /// Of any length: `t` is in lengths of it.
    pub direction: BvhVec3,
    /// The highest `t` that counts. It may be infinite.
    pub max: f32,
}

mirror!(BvhRay = Ray { origin, min, direction, max });

/// Where a ray meets a triangle. In a miss, `triangle.id` is `BVH_NONE` and `t` is infinite.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhHit {
    /// How far along the ray, in lengths of its direction.
    pub t: f32,
    /// The weights of the triangle's second and third corners, in glTF's order.
    pub barycentric: [f32; 2],
    /// Whether the ray meets the triangle's front.
    pub front_face: bool,
    /// For `bvh_normal`, `bvh_corners` and `bvh_source`.
    pub triangle: BvhTriangle,
}

const MISS: BvhHit = BvhHit { t: f32::INFINITY, barycentric: [0.0; 2], front_face: false, triangle: BvhTriangle::NONE };

mirror!(BvhHit = Hit { t, barycentric, front_face, triangle } or MISS);

/// Room for a hit, which the loader's batch fills with no second pass.
#[repr(transparent)]
struct Slot(MaybeUninit<BvhHit>);

impl From<Option<Hit>> for Slot {
    #[inline(always)]
    fn from(hit: Option<Hit>) -> Self {
        Self(MaybeUninit::new(hit.into()))
    }
}

/// Judges a hit. It may be asked about hits in any order, and about one twice.
pub type BvhHitTest = Option<unsafe extern "C-unwind" fn(hit: &BvhHit, user: *mut c_void) -> MaybeUninit<bool>>;

/// As `BvhHitTest`, for the ray at this index of a batch.
pub type BvhBatchHitTest =
    Option<unsafe extern "C-unwind" fn(ray: usize, hit: &BvhHit, user: *mut c_void) -> MaybeUninit<bool>>;

/// A ray from `origin` on, without end.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_ray(origin: BvhVec3, direction: BvhVec3) -> BvhRay {
    *BvhRay::of(&Ray::new(origin, direction))
}

/// The segment between two points, with `t` from 0 to 1.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_segment(from: BvhVec3, to: BvhVec3) -> BvhRay {
    FloatMode::with_default(|_| *BvhRay::of(&Ray::between(from, to)))
}

/// The nearest hit: `BVH_HIT` or `BVH_MISS`. Of several at one `t`, the triangle with the lowest id.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_raycast(
    level: Option<&BvhLevel>,
    ray: Option<&BvhRay>,
    hit: Option<&mut MaybeUninit<BvhHit>>,
) -> BvhStatus {
    guard(move || {
        required!(level, ray, hit);
        answer(hit, level.view().raycast(cast(*ray)))
    })
}

/// Whether the ray hits anything. Quicker than `bvh_raycast`. An error gives false.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_is_occluded(level: Option<&BvhLevel>, ray: Option<&BvhRay>) -> bool {
    bvh_occluded(level, ray) == BvhStatus::Hit
}

/// `bvh_is_occluded` as a status, which tells an error from a miss: `BVH_HIT` or `BVH_MISS`.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_occluded(level: Option<&BvhLevel>, ray: Option<&BvhRay>) -> BvhStatus {
    guard(move || {
        required!(level, ray);
        Ok(BvhStatus::found(level.view().occluded(cast(*ray))))
    })
}

/// `bvh_raycast` for each of `count` rays: the same answers, sooner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_raycast_batch(
    level: Option<&BvhLevel>,
    rays: *const BvhRay,
    count: usize,
    hits: *mut BvhHit,
) -> BvhStatus {
    guard(|| {
        required!(level);
        // SAFETY: the caller gives `count` of each, apart. A slot has the layout of a hit, and needs no value.
        let (rays, slots) =
            unsafe { (array("rays", rays, count)?, room("hits", hits.cast::<Slot>(), count)?.assume_init_mut()) };
        level.view().raycast_batch_into(cast_slice(rays), slots);
        Ok(BvhStatus::Ok)
    })
}

/// `bvh_occluded` for each of `count` rays: the same answers, sooner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_occluded_batch(
    level: Option<&BvhLevel>,
    rays: *const BvhRay,
    count: usize,
    occluded: *mut bool,
) -> BvhStatus {
    guard(|| {
        required!(level);
        // SAFETY: the caller gives `count` of each, apart.
        let (rays, occluded) = unsafe { (array("rays", rays, count)?, room("occluded", occluded, count)?) };
        occluded.fill(MaybeUninit::new(false));
        // SAFETY: each has just been set.
        level.view().occluded_batch(cast_slice(rays), unsafe { occluded.assume_init_mut() });
        Ok(BvhStatus::Ok)
    })
}

/// The nearest hit that `accepts` is true of: `BVH_HIT` or `BVH_MISS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_raycast_filtered(
    level: Option<&BvhLevel>,
    ray: Option<&BvhRay>,
    accepts: BvhHitTest,
    user: *mut c_void,
    hit: Option<&mut MaybeUninit<BvhHit>>,
) -> BvhStatus {
    guard_with_callback(|caller| {
        required!(level, ray, accepts, hit);
        // SAFETY: the caller gives a function that takes its `user`.
        let accepts = |hit: &Hit| caller.call_back(|| unsafe { is_true(accepts(BvhHit::of(hit), user)) });
        answer(hit, level.view().raycast_filtered(cast(*ray), accepts))
    })
}

/// Whether the ray has a hit that `accepts` is true of: `BVH_HIT` or `BVH_MISS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_occluded_filtered(
    level: Option<&BvhLevel>,
    ray: Option<&BvhRay>,
    accepts: BvhHitTest,
    user: *mut c_void,
) -> BvhStatus {
    guard_with_callback(|caller| {
        required!(level, ray, accepts);
        // SAFETY: the caller gives a function that takes its `user`.
        let accepts = |hit: &Hit| caller.call_back(|| unsafe { is_true(accepts(BvhHit::of(hit), user)) });
        Ok(BvhStatus::found(level.view().occluded_filtered(cast(*ray), accepts)))
    })
}

/// `bvh_raycast_filtered` for each of `count` rays: the same answers, sooner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_raycast_batch_filtered(
    level: Option<&BvhLevel>,
    rays: *const BvhRay,
    count: usize,
    accepts: BvhBatchHitTest,
    user: *mut c_void,
    hits: *mut BvhHit,
) -> BvhStatus {
    /// The hits that wait on the stack, since slots would need a copy of the kernel.
    const AT_ONCE: usize = 256;
    guard_with_callback(|caller| {
        required!(level, accepts);
        // SAFETY: the caller gives `count` of each, apart.
        let (rays, hits) = unsafe { (array("rays", rays, count)?, room("hits", hits, count)?) };
        for (chunk, (rays, hits)) in rays.chunks(AT_ONCE).zip(hits.chunks_mut(AT_ONCE)).enumerate() {
            let found = &mut [None; AT_ONCE][..rays.len()];
            level.view().raycast_batch_filtered(cast_slice(rays), found, |ray, hit| {
                // SAFETY: the caller gives a function that takes its `user`.
                caller.call_back(|| unsafe { is_true(accepts(chunk * AT_ONCE + ray, BvhHit::of(hit), user)) })
            });
            hits.iter_mut().zip(found).for_each(|(hit, found)| _ = hit.write((*found).into()));
        }
        Ok(BvhStatus::Ok)
    })
}

/// `bvh_occluded_filtered` for each of `count` rays: the same answers, sooner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_occluded_batch_filtered(
    level: Option<&BvhLevel>,
    rays: *const BvhRay,
    count: usize,
    accepts: BvhBatchHitTest,
    user: *mut c_void,
    occluded: *mut bool,
) -> BvhStatus {
    guard_with_callback(|caller| {
        required!(level, accepts);
        // SAFETY: the caller gives `count` of each, apart.
        let (rays, occluded) = unsafe { (array("rays", rays, count)?, room("occluded", occluded, count)?) };
        occluded.fill(MaybeUninit::new(false));
        // SAFETY: the caller gives a function that takes its `user`.
        let accepts = |ray, hit: &Hit| caller.call_back(|| unsafe { is_true(accepts(ray, BvhHit::of(hit), user)) });
        // SAFETY: each has just been set.
        level.view().occluded_batch_filtered(cast_slice(rays), unsafe { occluded.assume_init_mut() }, accepts);
        Ok(BvhStatus::Ok)
    })
}

/// Every crossing of a surface, nearest first. One through an edge or a corner that triangles share is one hit.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_all_hits(
    level: Option<&BvhLevel>,
    ray: Option<&BvhRay>,
    scratch: Option<&BvhScratch>,
    hits: Option<&mut MaybeUninit<*const BvhHit>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> BvhStatus {
    guard(|| {
        required!(level, ray, scratch, hits, count);
        lend(level.view().all_hits(cast(*ray), &mut *scratch.take()?), hits, count)
    })
}

/// `bvh_all_hits`, up to and with the nearest hit that `stops` is true of: a bullet through glass and leaves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_all_hits_until(
    level: Option<&BvhLevel>,
    ray: Option<&BvhRay>,
    stops: BvhHitTest,
    user: *mut c_void,
    scratch: Option<&BvhScratch>,
    hits: Option<&mut MaybeUninit<*const BvhHit>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> BvhStatus {
    guard_with_callback(|caller| {
        required!(level, ray, stops, scratch, hits, count);
        // SAFETY: the caller gives a function that takes its `user`.
        let stops = |hit: &Hit| caller.call_back(|| unsafe { is_true(stops(BvhHit::of(hit), user)) });
        lend(level.view().all_hits_until(cast(*ray), &mut *scratch.take()?, stops), hits, count)
    })
}

/// Counts the nodes and leaves that `bvh_raycast` opens for this ray, for heat maps: `BVH_HIT` or `BVH_MISS`.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_ray_cost(
    level: Option<&BvhLevel>,
    ray: Option<&BvhRay>,
    steps: Option<&mut MaybeUninit<u32>>,
) -> BvhStatus {
    guard(|| {
        required!(level, ray, steps);
        let cost = level.view().ray_cost(cast(*ray), u32::MAX);
        steps.write(cost.steps);
        Ok(BvhStatus::found(cost.hit.is_some()))
    })
}
