//! An open level, which owns its bytes.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Deref;

use crate::part::PartIndex;
use crate::{Error, OpenOptions, View};

/// A cooked level, ready for queries from any number of threads. See [`View`] for what it answers.
pub struct Level<'a> {
    /// Boxed, so that moving the level into a function that drops it promises nothing about the bytes.
    pub(crate) view: Box<View<'a>>,
    pub(crate) _owners: Owners<'a>,
    pub(crate) _interpreter: Option<Arc<dyn crate::CustomLayout>>,
    pub(crate) _part_index: Arc<PartIndex>,
}

/// Keeps alive the memory that a level's view borrows.
#[derive(Default)]
pub(crate) struct Owners<'a>(Vec<Arc<dyn AsRef<[u8]> + Send + Sync + 'a>>);

impl<'a> Owners<'a> {
    /// Takes `owner`, and lends out its bytes.
    ///
    /// # Safety
    /// The bytes must not be used once `self` is dropped.
    pub(crate) unsafe fn keep(&mut self, owner: impl AsRef<[u8]> + Send + Sync + 'a) -> &'a [u8] {
        let owner = Arc::new(owner);
        let bytes = core::ptr::from_ref((*owner).as_ref());
        self.0.push(owner);
        // SAFETY: the owner stays where it is, and is not touched, until `self` is dropped.
        unsafe { &*bytes }
    }
}

impl<'a> Level<'a> {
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
}

impl<'a> Deref for Level<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

impl fmt::Debug for Level<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)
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
/// let level = Level::from_bytes(include_level!("../../tests/frozen/v1/level.bvh"))?;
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
