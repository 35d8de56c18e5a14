//! The section table: what a file holds, and where.

use core::fmt;

use bytemuck::{Pod, Zeroable};

use crate::{BLOCK_BYTES, SECTION_ALIGN};

/// An entry of the table. A section is one array of records.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Section {
    /// The target that it belongs to, or empty where all targets share it.
    pub target: Name<32>,
    /// What it holds.
    pub name: Name<16>,
    /// Where its stored bytes start in the file.
    pub offset: u64,
    /// Its size in the file.
    pub stored_bytes: u64,
    /// Its size once decoded.
    pub bytes: u64,
    /// The checksum of its [`Block`]s, which follow the stored bytes.
    pub checksum: u64,
    /// The size of one record.
    pub stride: u32,
    /// See [`Section::REQUIRED`].
    pub flags: u32,
    /// How each block is compressed: [`Section::ZSTD`], or 0 for not at all.
    pub codec: u32,
    /// How each block was rearranged before it was compressed: [`Section::PLANES`], or 0 for not at all.
    pub filter: u32,
}

/// A run of a section's stored bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    /// The checksum of the stored bytes.
    pub checksum: u64,
    /// How many there are.
    pub stored_bytes: u64,
}

const _: () = assert!(size_of::<Section>() == 96 && size_of::<Block>() == 16);

/// Up to `N` letters, digits, `-`, `_` and `.`, padded with zeros: safe to print, and to put in a file's name.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Name<const N: usize>([u8; N]);

impl<const N: usize> Name<N> {
    /// `None` if `text` is too long or has another character.
    pub fn new(text: &str) -> Option<Self> {
        let mut name = [0; N];
        name.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)).then_some(Self(name))
    }

    /// The name without its padding.
    pub fn as_str(&self) -> &str {
        let end = self.0.iter().position(|&byte| byte == 0).unwrap_or(N);
        core::str::from_utf8(&self.0[..end]).unwrap_or_default()
    }

    pub(crate) fn is_valid(&self) -> bool {
        Self::new(self.as_str()) == Some(*self)
    }
}

impl<const N: usize> fmt::Debug for Name<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Section {
    /// A flag: a reader that does not know the section must refuse its target, or the file if it is shared.
    pub const REQUIRED: u32 = 1;

    /// The section's name, for an error.
    pub fn id(&self) -> SectionId {
        SectionId { target: self.target, name: self.name }
    }

    /// The bytes that the section takes in the file, with its blocks and padding.
    pub fn footprint(&self) -> Option<u64> {
        let blocks = self.bytes.div_ceil(BLOCK_BYTES) * size_of::<Block>() as u64;
        self.stored_bytes.checked_next_multiple_of(8)?.checked_add(blocks)?.checked_next_multiple_of(SECTION_ALIGN)
    }
}

/// Names a section: `q16/nodes`, or `placements` for a shared one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SectionId {
    /// See [`Section::target`].
    pub target: Name<32>,
    /// See [`Section::name`].
    pub name: Name<16>,
}

impl fmt::Display for SectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.target.as_str() {
            "" => f.write_str(self.name.as_str()),
            target => write!(f, "{target}/{}", self.name.as_str()),
        }
    }
}

/// The entries of a table.
#[derive(Clone, Copy)]
pub struct Table<'a>(pub &'a [Section]);

impl<'a> Table<'a> {
    /// The target's own section of this name or, if it has none, the shared one. `short-top` carries on from `top`, so
    /// it has the same owner, and likewise for any other name.
    pub fn find(&self, target: &str, name: &str) -> Option<&'a Section> {
        let (own, wanted) = (Name::new(target)?, Name::new(name)?);
        let owned_by = |owner| self.0.iter().find(|section| section.name == wanted && section.target == owner);
        match name.strip_prefix("short-") {
            Some(full) => owned_by(self.find(target, full)?.target),
            None => owned_by(own).or_else(|| owned_by(Name::zeroed())),
        }
    }

    /// The names of the targets, in the file's order.
    pub fn targets(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.iter().filter(|section| section.name.as_str() == "pieces").map(|pieces| pieces.target.as_str())
    }

    /// The stored bytes that a target needs to answer a query with a triangle id.
    pub fn target_bytes(&self, target: &str) -> u64 {
        let own = self.0.iter().filter(|section| section.target.as_str() == target);
        let top = ["top", "short-top", "placements", "short-placements"]
            .into_iter()
            .filter_map(|name| self.find(target, name));
        own.chain(top.filter(|section| section.target.as_str() != target)).map(|section| section.stored_bytes).sum()
    }
}
