//! Chooses the geometry that a handle's queries see.

use std::mem::MaybeUninit;

use bvhcook_loader::{Cull, Ignored, Level, LevelId, PartId};

use crate::boundary::{Checked, array, guard, is_true, matrix, missing, variant};
use crate::level::BvhLevel;
use crate::status::BvhStatus;
use crate::values::{BVH_NONE, BvhLevelId};

/// Which side of a triangle a query ignores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::CheckedBitPattern)]
#[repr(u32)]
pub enum BvhCull {
    /// Both sides are hit.
    None = 0,
    /// Only fronts are hit.
    Back = 1,
    /// Only backs are hit.
    Front = 2,
    /// Fronts are hit, and so are the backs of triangles whose material is `doubleSided`: what a renderer draws.
    Material = 3,
}

/// A level of a world, or one of its parts, for `bvh_set_ignored`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhIgnored {
    /// The level.
    pub level: BvhLevelId,
    /// `BVH_NONE` for all of it.
    pub part: u32,
}

/// Makes this handle see only geometry that is in one of these layers. `bvh_find_layer` gives a layer's mask.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_set_layers(level: Option<&mut BvhLevel>, mask: u32) -> BvhStatus {
    guard(|| {
        required!(level);
        level.refilter(|filter| filter.layers = Some(mask));
        Ok(BvhStatus::Ok)
    })
}

/// Makes this handle ignore one side of the triangles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_set_cull(level: Option<&mut BvhLevel>, cull: MaybeUninit<BvhCull>) -> BvhStatus {
    guard(|| {
        required!(level);
        // SAFETY: it is an argument from C.
        let cull = match unsafe { variant("BvhCull", cull) }? {
            BvhCull::None => Cull::None,
            BvhCull::Back => Cull::Back,
            BvhCull::Front => Cull::Front,
            BvhCull::Material => Cull::Material,
        };
        level.refilter(|filter| filter.cull = cull);
        Ok(BvhStatus::Ok)
    })
}

/// With `false`, makes this handle's rays hit cut-outs as if they had no holes, as shapes always do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_set_alpha(level: Option<&mut BvhLevel>, has_holes: MaybeUninit<bool>) -> BvhStatus {
    guard(|| {
        required!(level);
        // SAFETY: it is an argument from C.
        let has_holes = unsafe { is_true(has_holes) };
        level.refilter(|filter| filter.ignores_alpha = !has_holes);
        Ok(BvhStatus::Ok)
    })
}

/// Makes this handle leave out these parts, and no others: the open doors, the broken crates. The list is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_set_skipped(level: Option<&mut BvhLevel>, parts: *const u32, count: usize) -> BvhStatus {
    guard(|| {
        required!(level);
        // SAFETY: the caller gives `count` parts.
        let parts = unsafe { part_list(level.whole()?, parts, count) }?;
        level.refilter(|filter| parts.clone_into(&mut filter.skipped));
        Ok(BvhStatus::Ok)
    })
}

/// Makes a world's snapshot leave out these levels or parts, and no others: the cart that the shooter rides. The list
/// is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_set_ignored(
    snapshot: Option<&mut BvhLevel>,
    ignored: *const BvhIgnored,
    count: usize,
) -> BvhStatus {
    guard(|| {
        required!(snapshot);
        snapshot.snapshot()?;
        // SAFETY: the caller gives `count` of them.
        let ignored = unsafe { array("ignored", ignored, count) }?.iter().map(|&BvhIgnored { level, part }| Ignored {
            level: LevelId::from_bits(level),
            part: (part != BVH_NONE).then_some(PartId(part)),
        });
        snapshot.refilter(|filter| filter.ignored = ignored.collect());
        Ok(BvhStatus::Ok)
    })
}

/// Makes this handle see one part alone, at `pose` in place of `BvhPart.pose`: a door as it swings.
///
/// Under a pose that is not finite or has no inverse, every query misses. With `BVH_NONE` as the part, the handle
/// sees the whole level again and `pose` may be null.
/// cbindgen:ptrs-as-arrays=[[pose; 16]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_set_posed(level: Option<&mut BvhLevel>, part: u32, pose: *const f32) -> BvhStatus {
    guard(|| {
        required!(level);
        let posed = match part {
            BVH_NONE => None,
            // SAFETY: the caller gives a matrix.
            _ => Some((known(level.whole()?, PartId(part))?, unsafe { matrix(pose) }?)),
        };
        level.refilter(|filter| filter.posed = posed);
        Ok(BvhStatus::Ok)
    })
}

fn known(level: &Level, part: PartId) -> Checked<PartId> {
    level.part(part).map(|_| part).ok_or_else(|| missing("part", part.0))
}

/// # Safety
/// As [`array`].
pub(crate) unsafe fn part_list<'a>(level: &Level, parts: *const u32, count: usize) -> Checked<&'a [PartId]> {
    // SAFETY: the caller's promise, and a `PartId` is a transparent `u32`.
    let parts = unsafe { array("parts", parts.cast::<PartId>(), count) }?;
    parts.iter().try_for_each(|&part| known(level, part).map(drop))?;
    Ok(parts)
}
