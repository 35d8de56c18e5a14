//! An open level, which owns its bytes.

use alloc::sync::Arc;
use core::fmt;
use core::ops::Deref;

use bvhcook_format::Container;
use bvhcook_format::layouts::custom::CustomLayout;

use crate::file::{Error, File, Material, Node, OpenOptions, Part, PartId, Source, Tables};
use crate::query::{OwnedView, View};

/// A cooked level, ready for queries from any number of threads. See [`View`] for what it answers.
///
/// A clone shares the bytes.
#[derive(Clone)]
pub struct Level<'a> {
    pub(super) file: Arc<File<'a>>,
    view: OwnedView<'a>,
}

impl OpenOptions<'_> {
    /// Maps a file. See [`Level::open`].
    #[cfg(feature = "std")]
    pub fn open(self, path: impl AsRef<std::path::Path>) -> Result<Level<'static>, Error> {
        let path = path.as_ref();
        let map = crate::file::map(path).map_err(|cause| Error::Io { path: path.into(), cause })?;
        self.own(map).map_err(|cause| Error::InFile { path: path.into(), cause: cause.into() })
    }

    /// Opens bytes that the caller keeps. See [`Level::from_bytes`].
    pub fn borrow(self, bytes: &[u8]) -> Result<Level<'_>, Error> {
        self.own(bytes)
    }

    /// Opens bytes that the level takes over, such as a `Vec<u8>` or a handle into an archive.
    pub fn own<'a>(self, bytes: impl AsRef<[u8]> + Send + Sync + 'a) -> Result<Level<'a>, Error> {
        Ok(Level::of(self.file(bytes)?.into()))
    }
}

impl<'a> Level<'a> {
    pub(super) fn of(file: Arc<File<'a>>) -> Self {
        Self { view: OwnedView::of_file(file.clone()), file }
    }

    /// Maps a file, picks the best target for the CPU, and checks the sections that it will use.
    ///
    /// While the level is open its file may be replaced, as a cook does, but must not be changed in place.
    #[cfg(feature = "std")]
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        OpenOptions::new().open(path)
    }

    /// As [`Level::open`], over bytes that start on a multiple of 8. Queries are quickest on a multiple of 64.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        OpenOptions::new().borrow(bytes)
    }

    /// The cook's record, as JSON: its version, its options and the checksums of its sources.
    pub fn record(&self) -> &str {
        core::str::from_utf8(self.tables().record).unwrap_or_default()
    }

    /// Every node of the glTF, in its order.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        self.tables().nodes()
    }

    /// The node with this index in the glTF.
    pub fn node(&self, index: u32) -> Option<Node<'_>> {
        self.tables().node(index)
    }

    /// Every material of the glTF, in its order.
    pub fn materials(&self) -> impl Iterator<Item = Material<'_>> {
        (0..).map_while(|index| self.material(index))
    }

    /// The material with this index in the glTF.
    pub fn material(&self, index: u32) -> Option<Material<'_>> {
        self.tables().material(index)
    }

    /// Where the triangle with this id came from; `None` if there is no such id.
    pub fn source_of_id(&self, id: u32) -> Option<Source<'_>> {
        self.tables().source(id)
    }

    /// The separate parts.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Part<'_>> {
        self.tables().parts()
    }

    /// The part with this id.
    pub fn part(&self, id: PartId) -> Option<Part<'_>> {
        self.tables().part(id)
    }

    /// The first part whose node has this name. In a level that was opened lazily, the first call indexes the names.
    pub fn part_named(&self, name: &str) -> Option<Part<'_>> {
        self.tables().part_named(name)
    }

    /// The text of the target's `.layout` file; `None` for a target that the loader has built in.
    pub fn description(&self) -> Option<&str> {
        core::str::from_utf8(self.tables().description?).ok()
    }

    /// The view that queries call, for a target that a description gives.
    pub fn custom_layout(&self) -> Option<&dyn CustomLayout> {
        self.tables().arrays.custom
    }

    /// The file's header and sections.
    pub fn container(&self) -> Container<'_> {
        self.tables().container
    }

    /// The records that it answers from, for tools.
    pub fn tables(&self) -> &Tables<'_> {
        self.file.tables()
    }
}

impl<'a> Deref for Level<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        self.view.view()
    }
}

impl fmt::Debug for Level<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.view().fmt(f)
    }
}

/// Aligns the bytes that `include_level!` embeds.
#[repr(C, align(256))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// Embeds a file in the program as `include_bytes!` does, but aligned for [`Level::from_bytes`].
///
/// ```
/// use bvhcook_loader::{Level, include_level};
///
/// let level = Level::from_bytes(include_level!("../../../tests/frozen/v1/level.bvh"))?;
/// assert_eq!(level.target(), "soa");
/// # Ok::<(), bvhcook_loader::Error>(())
/// ```
#[macro_export]
macro_rules! include_level {
    ($path:expr) => {{
        static LEVEL: &$crate::Aligned<[u8]> = &$crate::Aligned(*include_bytes!($path));
        &LEVEL.0
    }};
}
