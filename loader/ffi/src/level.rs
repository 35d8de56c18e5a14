//! Opens and closes levels.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::sync::Arc;

use bvhcook_loader::{Cull, Error, Ignored, Level, OpenOptions, PartId, Snapshot, View, format};

use crate::boundary::{Checked, array, c_string, give, guard, is_true, utf8};
use crate::status::BvhStatus;
use crate::values::{BvhString, BvhVec3};

/// A handle to an open level, or to a snapshot of a world, with a filter of its own. A new one sees everything.
pub struct BvhLevel {
    /// Borrows from the other two fields, so it is dropped first and lent only for a borrow of `self`.
    view: View<'static>,
    filter: Filter,
    source: Arc<Source>,
}

#[derive(Clone, Default)]
pub(crate) struct Filter {
    pub(crate) layers: Option<u32>,
    pub(crate) cull: Cull,
    pub(crate) ignores_alpha: bool,
    pub(crate) skipped: Vec<PartId>,
    pub(crate) ignored: Vec<Ignored>,
    pub(crate) posed: Option<(PartId, [[f32; 4]; 4])>,
}

impl Filter {
    pub(crate) fn narrow<'a>(&'a self, whole: View<'a>) -> View<'a> {
        let view = whole
            .layers(self.layers.unwrap_or(u32::MAX))
            .cull(self.cull)
            .alpha(!self.ignores_alpha)
            .skipping(&self.skipped)
            .ignoring(&self.ignored);
        match self.posed {
            Some((part, pose)) => view.posed(part, pose),
            None => view,
        }
    }
}

pub(crate) enum Source {
    Level(Level<'static>),
    World(Snapshot<'static>),
}

impl Source {
    fn view(&self) -> View<'_> {
        match self {
            Self::Level(level) => level.view(),
            Self::World(snapshot) => snapshot.view(),
        }
    }
}

impl BvhLevel {
    pub(crate) fn of(source: Source) -> Box<Self> {
        Self::new(source.into(), Filter::default())
    }

    fn new(source: Arc<Source>, filter: Filter) -> Box<Self> {
        // SAFETY: the source is on the heap, and the handle keeps it there for longer than its view.
        let view = unsafe { &*Arc::as_ptr(&source) }.view();
        let mut handle = Box::new(Self { view, filter, source });
        handle.refilter(|_| {});
        handle
    }

    pub(crate) fn duplicate(&self) -> Box<Self> {
        Self::new(self.source.clone(), self.filter.clone())
    }

    /// Keeps the filter.
    pub(crate) fn look_at(&mut self, source: Source) {
        // The old source lives until the view has let go of it.
        let _old = std::mem::replace(&mut self.source, source.into());
        self.refilter(|_| {});
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> &View<'_> {
        &self.view
    }

    pub(crate) fn whole(&self) -> Checked<&Level<'static>> {
        match &*self.source {
            Source::Level(level) => Ok(level),
            Source::World(_) => Err(BvhStatus::ErrorArgument
                .because("`level` is a world's snapshot: ask one of its levels, which `bvh_world_level` gives")),
        }
    }

    pub(crate) fn snapshot(&self) -> Checked<&Snapshot<'static>> {
        match &*self.source {
            Source::World(snapshot) => Ok(snapshot),
            Source::Level(_) => {
                Err(BvhStatus::ErrorArgument.because("the handle is a level, and not a world's snapshot"))
            }
        }
    }

    /// Narrows the view here, once, so that no query has to.
    pub(crate) fn refilter(&mut self, change: impl FnOnce(&mut Filter)) {
        // SAFETY: as in `new`.
        let whole = unsafe { &*Arc::as_ptr(&self.source) };
        self.view = whole.view();
        change(&mut self.filter);
        // SAFETY: the view borrows only the filter's heap, which changes only above, where the view has let go of it.
        self.view = unsafe { &*std::ptr::from_ref(&self.filter) }.narrow(whole.view());
    }
}

/// How to open a level. Zeros are the defaults.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BvhOpenOptions {
    /// The target to use, such as "q16", or "gpu" for an upload. Null picks the quickest for the CPU.
    pub target: *const c_char,
    /// Skips the checksums, so that any size of level opens at once. Damage may give wrong answers, but no crash.
    pub lazy: MaybeUninit<bool>,
    /// The most memory that a compressed level may take. 0 is 256 times the file's size, and at least 256 MiB.
    pub max_decoded_bytes: u64,
}

/// What is in a level, whatever the handle's filter.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhInfo {
    /// The target that answers.
    pub target: BvhString,
    /// The cook's record, as JSON: its version, its options and the checksums of its sources.
    pub record: BvhString,
    /// The placed triangles.
    pub triangle_count: u64,
    /// Their area.
    pub surface_area: f64,
    /// Their lowest corner.
    pub bounds_min: BvhVec3,
    /// Their highest corner.
    pub bounds_max: BvhVec3,
    /// See `bvh_node`.
    pub node_count: u32,
    /// See `bvh_layer_name`.
    pub layer_count: u32,
    /// See `bvh_part`.
    pub part_count: u32,
    /// See `bvh_buffer`.
    pub buffer_count: u32,
}

/// Maps the file at a UTF-8 `path`. `options` may be null. On an error `*level` is null.
///
/// While the level is open its file may be replaced, as a cook does, but must not be changed in place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_open(
    path: *const c_char,
    options: Option<&BvhOpenOptions>,
    level: Option<&mut MaybeUninit<Option<Box<BvhLevel>>>>,
) -> BvhStatus {
    // SAFETY: the caller gives a string and valid options.
    unsafe { open(options, level, |options| options.open(as_path(c_string("path", path)?)?).map_err(refused)) }
}

/// Opens bytes where they lie. `options` may be null. On an error `*level` is null.
///
/// The bytes stay yours, and must stay unchanged until the level's last handle is closed, and no world, snapshot or
/// `BvhGpuWorld` has the level. They must start on a multiple of 8, as those of `malloc` do;
/// queries are quickest on a multiple of 64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_open_memory(
    bytes: *const c_void,
    size: usize,
    options: Option<&BvhOpenOptions>,
    level: Option<&mut MaybeUninit<Option<Box<BvhLevel>>>>,
) -> BvhStatus {
    // SAFETY: the caller gives valid options, and keeps the bytes for as long as the level.
    unsafe { open(options, level, |options| options.borrow(array("bytes", bytes.cast(), size)?).map_err(refused)) }
}

/// Makes another handle to the same level, with a copy of the filter. No geometry is copied.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_clone(
    level: Option<&BvhLevel>,
    clone: Option<&mut MaybeUninit<Option<Box<BvhLevel>>>>,
) -> BvhStatus {
    guard(|| {
        required!(clone);
        clone.write(None);
        required!(level);
        give(clone, level.duplicate())
    })
}

/// Frees a handle, and the level with its last handle. Handles may be closed in any order. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_close(level: Option<Box<BvhLevel>>) {
    drop(level);
}

/// Says what is in a level. A world's snapshot has no record, nodes, parts or buffers of its own.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_info(level: Option<&BvhLevel>, info: Option<&mut MaybeUninit<BvhInfo>>) -> BvhStatus {
    guard(|| {
        required!(level, info);
        let (view, summary) = (level.view(), level.view().summary());
        let file = if let Source::Level(file) = &*level.source { Some(file) } else { None };
        let found = BvhInfo {
            target: view.target().into(),
            record: file.map(Level::record).into(),
            triangle_count: summary.triangles,
            surface_area: summary.surface_area,
            bounds_min: summary.bounds.min.into(),
            bounds_max: summary.bounds.max.into(),
            node_count: file.map_or(0, |file| file.nodes().len() as u32),
            layer_count: view.layer_names().len() as u32,
            part_count: file.map_or(0, |file| file.parts().len() as u32),
            buffer_count: view.buffers().count() as u32,
        };
        give(info, found)
    })
}

/// # Safety
/// C has set the options, and their target is null or a string.
unsafe fn open(
    given: Option<&BvhOpenOptions>,
    level: Option<&mut MaybeUninit<Option<Box<BvhLevel>>>>,
    with: impl FnOnce(OpenOptions) -> Checked<Level<'static>>,
) -> BvhStatus {
    guard(|| {
        required!(level);
        level.write(None);
        // SAFETY: the caller's promise.
        give(level, BvhLevel::of(Source::Level(with(unsafe { open_options(given) }?)?)))
    })
}

/// # Safety
/// As [`open`].
pub(crate) unsafe fn open_options(given: Option<&BvhOpenOptions>) -> Checked<OpenOptions<'_>> {
    let Some(given) = given else { return Ok(OpenOptions::new()) };
    // SAFETY: the caller's promise.
    let mut options = OpenOptions::new().lazy(unsafe { is_true(given.lazy) });
    if !given.target.is_null() {
        // SAFETY: the caller's promise.
        options = options.target(unsafe { utf8("target", given.target) }?);
    }
    Ok(if given.max_decoded_bytes == 0 { options } else { options.max_decoded_bytes(given.max_decoded_bytes) })
}

#[cfg(unix)]
pub(crate) fn as_path(path: &CStr) -> Checked<&Path> {
    Ok(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path.to_bytes()).as_ref())
}

#[cfg(not(unix))]
pub(crate) fn as_path(path: &CStr) -> Checked<&Path> {
    path.to_str().map(Path::new).map_err(|_| BvhStatus::ErrorArgument.because("`path` is not UTF-8"))
}

fn refused(error: Error) -> BvhStatus {
    status_of(&error).because(error)
}

pub(crate) fn status_of(error: &Error) -> BvhStatus {
    match error {
        Error::InFile { cause, .. } => status_of(cause),
        Error::Io { .. } => BvhStatus::ErrorIo,
        Error::MissingTarget { .. } => BvhStatus::ErrorNotFound,
        Error::Format(format::Error::Version { .. } | format::Error::Unsupported(_))
        | Error::UnknownTarget(_)
        | Error::NeedsTarget { .. }
        | Error::NeedsZstd(_) => BvhStatus::ErrorUnsupported,
        Error::DecodeLimit { .. } | Error::OutOfMemory(_) => BvhStatus::ErrorTooLarge,
        _ => BvhStatus::ErrorFormat,
    }
}
