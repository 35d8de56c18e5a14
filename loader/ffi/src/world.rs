//! Edits a world, and takes snapshots of it to query.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use bvhcook_loader::{LevelId, PartId, World, WorldError};

use crate::boundary::{Checked, array, give, guard, is_true, matrix, room, utf8};
use crate::level::{BvhLevel, Source, status_of};
use crate::status::BvhStatus;
use crate::values::BvhLevelId;

/// Levels that are added, moved and removed while a game runs. Queries go to a snapshot of it: `bvh_world_snapshot`.
///
/// An edit that fails changes nothing, except that `bvh_world_set_poses` keeps the moves before it.
#[derive(Default)]
pub struct BvhWorld(pub(crate) World<'static>);

/// Makes a world without levels.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_new() -> Box<BvhWorld> {
    Box::default()
}

/// Frees a world. Its snapshots and the handles to its levels stay valid. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_free(world: Option<Box<BvhWorld>>) {
    drop(world);
}

/// Makes a handle to the world as it is now, for any query and any thread. Later edits do not disturb it.
///
/// Nothing is copied. Close it with `bvh_close`. On an error `*snapshot` is null.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_snapshot(
    world: Option<&BvhWorld>,
    snapshot: Option<&mut MaybeUninit<Option<Box<BvhLevel>>>>,
) -> BvhStatus {
    guard(|| {
        required!(snapshot);
        snapshot.write(None);
        required!(world);
        give(snapshot, BvhLevel::of(Source::World(world.0.snapshot())))
    })
}

/// Makes a snapshot's handle see the world as it is now. The handle keeps its filter.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_refresh(world: Option<&BvhWorld>, snapshot: Option<&mut BvhLevel>) -> BvhStatus {
    guard(|| {
        required!(world, snapshot);
        snapshot.snapshot()?;
        snapshot.look_at(Source::World(world.0.snapshot()));
        Ok(BvhStatus::Ok)
    })
}

/// Puts all of a level in the world, whatever its handle's filter. The world keeps its bytes open, and copies none.
/// cbindgen:ptrs-as-arrays=[[pose; 16]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_add(
    world: Option<&mut BvhWorld>,
    level: Option<&BvhLevel>,
    pose: *const f64,
    id: Option<&mut MaybeUninit<BvhLevelId>>,
) -> BvhStatus {
    guard(|| {
        required!(world, level, id);
        // SAFETY: the caller gives a matrix.
        give(id, world.0.add(level.whole()?, unsafe { matrix(pose) }?).map_err(refused)?.to_bits())
    })
}

/// Takes a level out.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_remove(world: Option<&mut BvhWorld>, id: BvhLevelId) -> BvhStatus {
    edit(world, id, |world, id| Ok(world.remove(id)))
}

/// Moves a level.
/// cbindgen:ptrs-as-arrays=[[pose; 16]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_set_pose(
    world: Option<&mut BvhWorld>,
    id: BvhLevelId,
    pose: *const f64,
) -> BvhStatus {
    // SAFETY: the caller gives a matrix.
    edit(world, id, |world, id| Ok(world.set_pose(id, unsafe { matrix(pose) }?)))
}

/// Moves many levels, which is quicker than one at a time. `poses` has 16 numbers for each. It stops at the first that
/// it must refuse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_set_poses(
    world: Option<&mut BvhWorld>,
    ids: *const BvhLevelId,
    poses: *const f64,
    count: usize,
) -> BvhStatus {
    guard(|| {
        required!(world);
        // SAFETY: the caller gives `count` of each. On a little-endian machine, a `LevelId` has the bytes of its bits.
        let (ids, poses) = unsafe { (array("ids", ids.cast(), count)?, array("poses", poses.cast(), count)?) };
        world.0.set_poses(ids, poses).map(|()| BvhStatus::Ok).map_err(refused)
    })
}

/// Moves one of a level's parts to `pose`, which is in the level's space, as `BvhPart.pose` is. With a null `pose`, it
/// is as it was cooked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_pose_part(
    world: Option<&mut BvhWorld>,
    id: BvhLevelId,
    part: u32,
    pose: *const f64,
) -> BvhStatus {
    edit(world, id, |world, id| {
        // SAFETY: the caller gives a matrix.
        let pose = (!pose.is_null()).then(|| unsafe { matrix(pose) }).transpose()?;
        Ok(world.pose_part(id, PartId(part), pose))
    })
}

/// Hides one of a level's parts from every query, or shows it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_hide_part(
    world: Option<&mut BvhWorld>,
    id: BvhLevelId,
    part: u32,
    hidden: MaybeUninit<bool>,
) -> BvhStatus {
    // SAFETY: it is an argument from C.
    edit(world, id, |world, id| Ok(world.hide_part(id, PartId(part), unsafe { is_true(hidden) })))
}

/// Puts all of a level in these of the world's layers, in place of its own. 0 hides it.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_set_layers(world: Option<&mut BvhWorld>, id: BvhLevelId, mask: u32) -> BvhStatus {
    edit(world, id, |world, id| Ok(world.set_layers(id, Some(mask))))
}

/// Gives a level its own layers again.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_reset_layers(world: Option<&mut BvhWorld>, id: BvhLevelId) -> BvhStatus {
    edit(world, id, |world, id| Ok(world.set_layers(id, None)))
}

/// Gives a level a number of your own, such as an entity's, for `bvh_level_of`. It starts as 0.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_set_user_data(world: Option<&mut BvhWorld>, id: BvhLevelId, user_data: u64) -> BvhStatus {
    edit(world, id, |world, id| Ok(world.set_user_data(id, user_data)))
}

/// The mask of the layer with this name, which is added if no level has brought it. A layer keeps its bit for ever.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_add_layer(
    world: Option<&mut BvhWorld>,
    name: *const c_char,
    mask: Option<&mut MaybeUninit<u32>>,
) -> BvhStatus {
    guard(|| {
        required!(world, mask);
        // SAFETY: the caller gives a string.
        give(mask, world.0.add_layer(unsafe { utf8("name", name) }?).map_err(refused)?)
    })
}

/// Makes this point the one that queries and their answers are relative to. Poses are not.
///
/// Every instance is placed again, so call it when the player has gone a kilometre or so, and not in each frame.
/// cbindgen:ptrs-as-arrays=[[origin; 3]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_set_origin(world: Option<&mut BvhWorld>, origin: *const f64) -> BvhStatus {
    guard(|| {
        required!(world);
        // SAFETY: the caller gives three numbers.
        world.0.set_origin(unsafe { array("origin", origin.cast(), 1) }?[0]).map_err(refused)?;
        Ok(BvhStatus::Ok)
    })
}

/// Where a level is.
/// cbindgen:ptrs-as-arrays=[[pose; 16]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_pose(world: Option<&BvhWorld>, id: BvhLevelId, pose: *mut f64) -> BvhStatus {
    guard(|| {
        required!(world);
        // SAFETY: the caller gives room for a matrix.
        let pose = unsafe { room("pose", pose.cast::<[[f64; 4]; 4]>(), 1) }?;
        give(&mut pose[0], world.0.pose(LevelId::from_bits(id)).map_err(refused)?)
    })
}

/// Makes a handle to one of the world's levels, for its names and its parts. On an error `*level` is null.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_level(
    world: Option<&BvhWorld>,
    id: BvhLevelId,
    level: Option<&mut MaybeUninit<Option<Box<BvhLevel>>>>,
) -> BvhStatus {
    guard(|| {
        required!(level);
        level.write(None);
        required!(world);
        give(level, BvhLevel::of(Source::Level(world.0.level(LevelId::from_bits(id)).map_err(refused)?.clone())))
    })
}

/// `change` fails outside if an argument is bad, and inside if the world refuses.
fn edit(
    world: Option<&mut BvhWorld>,
    id: BvhLevelId,
    change: impl FnOnce(&mut World<'static>, LevelId) -> Checked<Result<(), WorldError>>,
) -> BvhStatus {
    guard(|| {
        required!(world);
        change(&mut world.0, LevelId::from_bits(id))?.map(|()| BvhStatus::Ok).map_err(refused)
    })
}

pub(crate) fn refused(error: WorldError) -> BvhStatus {
    let status = match error.root() {
        WorldError::NoSuchLevel | WorldError::NoSuchPart(_) => BvhStatus::ErrorNotFound,
        WorldError::TooManyLayers(_) | WorldError::TooManyInstances => BvhStatus::ErrorTooLarge,
        WorldError::List(_) => BvhStatus::ErrorFormat,
        WorldError::Open(error) => status_of(error),
        _ => BvhStatus::ErrorArgument,
    };
    status.because(error)
}
