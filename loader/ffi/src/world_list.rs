//! Reads a world's JSON.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;

use bvhcook_loader::WorldList;

use crate::boundary::{array, c_string, give, guard};
use crate::level::{BvhOpenOptions, as_path, open_options};
use crate::status::BvhStatus;
use crate::values::BvhVec3;
use crate::world::{BvhWorld, refused};

/// An entry of a world's list.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhListedLevel {
    /// For `bvh_world_add`.
    pub pose: [f64; 16],
    /// Its path from the list's folder, with forward slashes and ended by a zero.
    pub file: *const c_char,
    /// The lowest corner of its triangles, before its pose. A cook gives each cell's; otherwise it is minus infinity.
    pub bounds_min: BvhVec3,
    /// The highest corner, or infinity.
    pub bounds_max: BvhVec3,
}

/// What a world's JSON says.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhListing {
    /// The levels, in order.
    pub levels: *const BvhListedLevel,
    /// How many there are.
    pub level_count: usize,
    /// For `bvh_world_set_origin`.
    pub origin: [f64; 3],
}

/// Owns all that a `BvhListing` points to.
pub struct BvhWorldList {
    levels: Vec<BvhListedLevel>,
    _files: Vec<CString>,
}

/// Opens every level that the JSON file at `path` lists. `options` may be null. On an error `*world` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_open(
    path: *const c_char,
    options: Option<&BvhOpenOptions>,
    world: Option<&mut MaybeUninit<Option<Box<BvhWorld>>>>,
) -> BvhStatus {
    guard(|| {
        required!(world);
        world.write(None);
        // SAFETY: the caller gives a string and valid options.
        let (path, options) = unsafe { (as_path(c_string("path", path)?)?, open_options(options)?) };
        give(world, Box::new(BvhWorld(options.open_world(path).map_err(refused)?)))
    })
}

/// Reads a world's JSON and opens nothing, for a game that streams. On an error `*list` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_world_list_new(
    json: *const c_void,
    size: usize,
    list: Option<&mut MaybeUninit<Option<Box<BvhWorldList>>>>,
    listing: Option<&mut MaybeUninit<BvhListing>>,
) -> BvhStatus {
    guard(|| {
        required!(list);
        let list = list.write(None);
        required!(listing);
        // SAFETY: the caller gives `size` bytes.
        let WorldList { levels, origin } =
            WorldList::parse(unsafe { array("json", json.cast(), size) }?).map_err(refused)?;
        let files = levels.iter().map(|level| CString::new(level.file.as_str())).collect::<Result<Vec<_>, _>>();
        let files = files.map_err(|_| BvhStatus::ErrorFormat.because("a file's name has a zero in it"))?;
        let levels = levels.iter().zip(&files).map(|(level, file)| BvhListedLevel {
            pose: bytemuck::cast(level.pose),
            file: file.as_ptr(),
            bounds_min: level.bounds.map_or([f32::NEG_INFINITY; 3], |bounds| bounds.min).into(),
            bounds_max: level.bounds.map_or([f32::INFINITY; 3], |bounds| bounds.max).into(),
        });
        let levels = &list.insert(Box::new(BvhWorldList { levels: levels.collect(), _files: files })).levels;
        give(listing, BvhListing { levels: levels.as_ptr(), level_count: levels.len(), origin })
    })
}

/// Frees a list. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_world_list_free(list: Option<Box<BvhWorldList>>) {
    drop(list);
}
