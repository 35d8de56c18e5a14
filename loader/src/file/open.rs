//! Chooses a target, and opens a level over a file or over bytes.

use alloc::string::ToString;
use alloc::sync::Arc;

use bvhcook_format::{Container, Section};

use crate::custom::Layouts;
use crate::decode::Decoder;
use crate::level::Owners;
use crate::part::PartIndex;
use crate::tables::Tables;
use crate::{CustomLayout, Error, Level, SectionBytes, View};

/// The targets that every loader can query on the CPU, quickest first.
pub const CPU_TARGETS: [&str; 5] = ["soa", "q16", "gpu", "gpu8", "gpu-bake"];

/// How to open a level.
///
/// ```
/// # std::env::set_current_dir("../tests/frozen/v1").unwrap();
/// let level = bvhcook_loader::OpenOptions::new().target("q16").lazy(true).open("level.bvh")?;
/// # Ok::<(), bvhcook_loader::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenOptions<'t> {
    target: Option<&'t str>,
    preferred: &'t [&'t str],
    layouts: &'static [&'static dyn CustomLayout],
    lazy: bool,
    max_decoded_bytes: Option<u64>,
}

impl<'t> OpenOptions<'t> {
    /// The best target for the CPU, checked.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses this target, and fails if the level lacks it.
    pub fn target(self, target: &'t str) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Uses the first of these targets that the level has, such as [`gpu::TARGETS`](crate::gpu::TARGETS), if any.
    pub fn prefer(self, preferred: &'t [&'t str]) -> Self {
        Self { preferred, ..self }
    }

    /// Adds views that `bvhcook layout emit --lang rust` made, for targets that were cooked from `.layout` files.
    pub fn layouts(self, layouts: &'static [&'static dyn CustomLayout]) -> Self {
        Self { layouts, ..self }
    }

    /// Reads the section table alone, so that opening takes the same time for any size of level. Compressed
    /// sections are still decoded.
    ///
    /// Damage may then give wrong answers, but never a crash or a hang.
    pub fn lazy(self, lazy: bool) -> Self {
        Self { lazy, ..self }
    }

    /// Refuses a compressed level that would take more memory than this. The default is 256 times the size of the
    /// file, and at least 256 MiB.
    pub fn max_decoded_bytes(self, bytes: u64) -> Self {
        Self { max_decoded_bytes: Some(bytes), ..self }
    }

    /// Checks and decodes any one section of `container`, for tools that read more than a query does.
    pub fn section<'a>(self, container: Container<'a>, section: &Section) -> Result<SectionBytes<'a>, Error> {
        if !self.lazy {
            container.verify(section)?;
        }
        Decoder::new(container, self.max_decoded_bytes).decode(section)
    }

    /// Maps a file. See [`Level::open`].
    #[cfg(feature = "std")]
    pub fn open(self, path: impl AsRef<std::path::Path>) -> Result<Level<'static>, Error> {
        let path = path.as_ref();
        let map = map(path).map_err(|cause| Error::Io { path: path.into(), cause })?;
        self.own(map).map_err(|cause| Error::InFile { path: path.into(), cause: cause.into() })
    }

    /// Opens bytes that the caller keeps. See [`Level::from_bytes`].
    pub fn borrow(self, bytes: &[u8]) -> Result<Level<'_>, Error> {
        self.finish(bytes, &mut Owners::default())
    }

    /// Opens bytes that the level takes over, such as a `Vec<u8>` or a handle into an archive.
    pub fn own<'a>(self, bytes: impl AsRef<[u8]> + Send + Sync + 'a) -> Result<Level<'a>, Error> {
        let mut owners = Owners::default();
        // SAFETY: the bytes go into the view alone, which lies beside `owners` in the level. The level lends the view
        // only by reference, and a view is not `Clone` and ties all that it returns to that borrow.
        let bytes = unsafe { owners.keep(bytes) };
        self.finish(bytes, &mut owners)
    }

    /// Takes `owners` only on success: to free `bytes` during a call that has them as an argument is undefined.
    fn finish<'a>(self, bytes: &'a [u8], owners: &mut Owners<'a>) -> Result<Level<'a>, Error> {
        let container = Container::parse(bytes)?;
        let find = |wanted: &str| container.targets().find(|&target| target == wanted);
        let target = match self.target {
            Some(wanted) => find(wanted),
            None => {
                self.preferred.iter().copied().chain(CPU_TARGETS).find_map(find).or_else(|| container.targets().next())
            }
        };
        let target = target.ok_or_else(|| Error::MissingTarget {
            wanted: self.target.unwrap_or(CPU_TARGETS[0]).to_string(),
            present: container.targets().map(str::to_string).collect(),
        })?;
        let mut decoder = Decoder::new(container, self.max_decoded_bytes);
        let mut interpreter = None;
        let layouts = Layouts { compiled: self.layouts, interpreted: &mut interpreter };
        // SAFETY: the interpreter goes into the level beside the view, which is the one place that refers to it.
        let custom = |description: Option<&[u8]>| unsafe { layouts.find(target, description) };
        let part_index = Arc::new(PartIndex::new());
        // SAFETY: it is on the heap, and goes into the level beside the view, as the interpreter does.
        let lent_index = unsafe { &*Arc::as_ptr(&part_index) };
        let tables = Tables::read(container, target, lent_index, custom, |section| {
            if !self.lazy {
                container.verify(section)?;
            }
            match section.codec {
                0 => Ok(container.stored(section)),
                // SAFETY: as in `own`.
                _ => decoder.decode(section).map(|decoded| unsafe { owners.keep(decoded) }),
            }
        })?;
        let view = View::new(tables);
        if !self.lazy {
            // Now, so that no later call allocates.
            view.part_index();
        }
        Ok(Level {
            view: view.into(),
            _owners: core::mem::take(owners),
            _interpreter: interpreter,
            _part_index: part_index,
        })
    }
}

#[cfg(feature = "std")]
fn map(path: &std::path::Path) -> std::io::Result<memmap2::Mmap> {
    let file = std::fs::File::open(path)?;
    if file.metadata()?.is_dir() {
        return Err(std::io::ErrorKind::IsADirectory.into());
    }
    // SAFETY: a map is sound while no one changes the file in place. `Level::open` asks that of its callers, and a
    // cook keeps to it by renaming a new file over the old one.
    let map = unsafe { memmap2::Mmap::map(&file) }?;
    // Rays land all over a level, so small pages miss the TLB. A kernel that declines loses only speed.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}
