//! Names a triangle that a query found, and tells its shape.

use std::mem::MaybeUninit;

use bvhcook_loader::{LevelId, TriangleRef};

use crate::boundary::{Checked, give, guard, missing, room};
use crate::level::BvhLevel;
use crate::status::BvhStatus;
use crate::values::{BVH_NONE, BvhLevelId, BvhVec3};

/// A placed triangle that a query found. Two are the same when their ids are and, in a world, their levels.
///
/// It has meaning only for the level and target, or the snapshot, that gave it. Any other gets an error or a wrong
/// answer, never a crash.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhTriangle {
    /// The same in every target, and whether or not the mesh is instanced. `BVH_NONE` in a miss.
    pub id: u32,
    /// Private.
    pub placement_: u32,
    /// Private.
    pub leaf_: u32,
    /// Private.
    pub lane_: u8,
    /// 1 where a mirror has made `bvh_corners` run clockwise as seen from the front, else 0.
    pub mirrored: u8,
}

// Its fields are private to the loader, so a test checks where they lie.
mirror!(BvhTriangle = TriangleRef {} or BvhTriangle::NONE);

impl BvhTriangle {
    pub(crate) const NONE: Self = Self { id: BVH_NONE, placement_: BVH_NONE, leaf_: 0, lane_: 0, mirrored: 0 };

    pub(crate) fn checked(self) -> Checked<TriangleRef> {
        if self.id == BVH_NONE {
            return Err(BvhStatus::ErrorNotFound.because("`triangle` is that of a miss"));
        }
        let valid = Self { mirrored: (self.mirrored != 0).into(), ..self };
        // SAFETY: the fields agree, and the one `bool` is 0 or 1. The loader bounds every index that it is given.
        Ok(unsafe { std::mem::transmute::<Self, TriangleRef>(valid) })
    }
}

/// The unit normal of a triangle's front.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_normal(
    level: Option<&BvhLevel>,
    triangle: BvhTriangle,
    normal: Option<&mut MaybeUninit<BvhVec3>>,
) -> BvhStatus {
    guard(|| {
        required!(level, normal);
        give(normal, level.view().normal(triangle.checked()?))
    })
}

/// The face's own unit normal at a sweep's hit or a contact, on the side of that answer's `normal`.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_face_normal(
    level: Option<&BvhLevel>,
    triangle: BvhTriangle,
    normal: BvhVec3,
    face_normal: Option<&mut MaybeUninit<BvhVec3>>,
) -> BvhStatus {
    guard(|| {
        required!(level, face_normal);
        give(face_normal, level.view().face_normal(triangle.checked()?, normal))
    })
}

/// A triangle's corners in world space, in glTF's order.
/// cbindgen:ptrs-as-arrays=[[corners; 3]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_corners(
    level: Option<&BvhLevel>,
    triangle: BvhTriangle,
    corners: *mut BvhVec3,
) -> BvhStatus {
    guard(|| {
        required!(level);
        // SAFETY: the caller gives room for three.
        let corners = unsafe { room("corners", corners.cast::<[[f32; 3]; 3]>(), 1) }?;
        give(&mut corners[0], level.view().corners(triangle.checked()?))
    })
}

/// The mask of the layers that a triangle is in.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_layers_of(
    level: Option<&BvhLevel>,
    triangle: BvhTriangle,
    mask: Option<&mut MaybeUninit<u32>>,
) -> BvhStatus {
    guard(|| {
        required!(level, mask);
        give(mask, level.view().layers_of(triangle.checked()?))
    })
}

/// The part that a triangle belongs to, or `BVH_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_part_of(
    level: Option<&BvhLevel>,
    triangle: BvhTriangle,
    part: Option<&mut MaybeUninit<u32>>,
) -> BvhStatus {
    guard(|| {
        required!(level, part);
        give(part, level.view().part_of(triangle.checked()?).map_or(BVH_NONE, |part| part.id().0))
    })
}

/// The level of a world that a triangle is in, and what `bvh_world_set_user_data` gave that level.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_level_of(
    snapshot: Option<&BvhLevel>,
    triangle: BvhTriangle,
    id: Option<&mut MaybeUninit<BvhLevelId>>,
    user_data: Option<&mut MaybeUninit<u64>>,
) -> BvhStatus {
    guard(|| {
        required!(snapshot, id, user_data);
        let (world, triangle) = (snapshot.snapshot()?, triangle.checked()?);
        let level = world.level_of(triangle).ok_or_else(|| missing("triangle", triangle.id()))?;
        give(id, LevelId::to_bits(level)).and(give(user_data, world.user_data_of(triangle)))
    })
}

#[cfg(test)]
mod tests {
    use bvhcook_loader::gpu::RawHit;
    use bytemuck::Zeroable;

    use super::*;
    use crate::mirror::Mirror;

    #[test]
    fn a_triangle_has_the_loaders_fields() {
        for mirrored in [0, 1] {
            let hit = RawHit { id: 7, placement: 9, slot: 5, mirrored, ..RawHit::zeroed() }.hit().unwrap();
            let seen = *BvhTriangle::of(&hit.triangle);
            assert_eq!((seen.id, seen.placement_, seen.lane_, seen.mirrored), (7, 9, 0, mirrored as u8));
            let back = BvhTriangle { mirrored: seen.mirrored * 200, ..seen }.checked().unwrap();
            assert_eq!(format!("{back:?}"), format!("{:?}", hit.triangle));
        }
    }
}
