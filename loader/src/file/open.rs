//! Chooses a target, and opens a file's bytes.

use alloc::boxed::Box;
use alloc::string::ToString;
use alloc::vec::Vec;

use bvhcook_format::layouts::Target;
use bvhcook_format::layouts::custom::CustomLayout;
use bvhcook_format::{Container, Section};
use once_cell::race::OnceBox;

use super::compiled::{CPU_TARGETS, is_compiled};
use super::custom;
use super::decompress::{Decoder, SectionBytes};
use super::error::Error;
use super::kept_nodes::KeptNodes;
use super::tables::Tables;

/// All that a file's tables borrow.
pub struct Storage<'a> {
    bytes: Box<dyn AsRef<[u8]> + Send + Sync + 'a>,
    /// Room for each section.
    decompressed: OnceBox<Vec<OnceBox<SectionBytes<'static>>>>,
    interpreter: OnceBox<Box<dyn CustomLayout>>,
}

self_cell::self_cell!(
    /// An open file. It lends its tables only for as long as it is borrowed itself.
    pub struct File<'a> {
        owner: Storage<'a>,
        #[covariant]
        dependent: Tables,
    }
);

impl File<'_> {
    #[inline(always)]
    pub fn tables(&self) -> &Tables<'_> {
        self.borrow_dependent()
    }
}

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

    pub(crate) fn file<'a>(self, bytes: impl AsRef<[u8]> + Send + Sync + 'a) -> Result<File<'a>, Error> {
        let storage = Storage { bytes: Box::new(bytes), decompressed: OnceBox::new(), interpreter: OnceBox::new() };
        File::try_new(storage, |storage| self.read(storage))
    }

    fn read<'s>(self, storage: &'s Storage) -> Result<Tables<'s>, Error> {
        let container = Container::parse((*storage.bytes).as_ref())?;
        let find = |wanted: &str| container.targets().find(|&target| target == wanted);
        let is_readable = |name: &&str| Target::named(name).is_none_or(|target| is_compiled(target.layout));
        let target = match self.target {
            Some(wanted) => find(wanted),
            None => {
                let choices = self.preferred.iter().copied().chain(CPU_TARGETS).chain(container.targets());
                choices.filter(is_readable).find_map(find).or_else(|| container.targets().next())
            }
        };
        let target = target.ok_or_else(|| Error::MissingTarget {
            wanted: self.target.unwrap_or(CPU_TARGETS[0]).to_string(),
            present: container.targets().map(str::to_string).collect(),
        })?;
        let (mut decoder, sections) = (Decoder::new(container, self.max_decoded_bytes), container.sections());
        let custom = |description: Option<&[u8]>| custom::find(self.layouts, &storage.interpreter, target, description);
        let mut tables = Tables::read(container, target, custom, |section| {
            if !self.lazy {
                container.verify(section)?;
            }
            if section.codec == 0 {
                return Ok(container.stored(section));
            }
            let rooms =
                storage.decompressed.get_or_init(|| Box::new(sections.iter().map(|_| OnceBox::new()).collect()));
            let room = &rooms[sections.iter().take_while(|other| !core::ptr::eq(*other, section)).count()];
            room.get_or_try_init(|| decoder.decompress(section).map(Box::new)).map(AsRef::as_ref)
        })?;
        if !self.lazy {
            // Now, so that no later call allocates.
            tables.part_index();
            tables.kept_nodes = KeptNodes::new(tables.pieces, &tables.arrays);
        }
        Ok(tables)
    }
}

#[cfg(feature = "std")]
pub fn map(path: &std::path::Path) -> std::io::Result<memmap2::Mmap> {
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
