//! Knows each kind of output by its first bytes.

use std::mem::offset_of;

use bvhcook_format::{Header, MAGIC, Section};
use bvhcook_layout::BUILT_IN;

use super::cell_list::CellList;

/// An exported GLB names this near its start.
pub const GLB_GENERATOR: &str = "bvhcook export";

/// What an [`Output`](super::Output) holds, and so what it may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// A cooked level, whole or damaged.
    Level,
    /// The list of a world of cells. One that is written or added to by hand is a source.
    CellList,
    /// Rules for Make or Ninja, without recipes.
    Depfile,
    /// A PNG.
    Picture,
    /// A page from [`viewer_page`](crate::inspect::viewer_page).
    Page,
    /// A GLB from [`export_glb`](crate::inspect::export_glb). Any other may be a source.
    Glb,
    /// Rust, C or WGSL that bvhcook made.
    Code,
    /// A built-in layout's description. One that has been edited is a source.
    Description,
    /// A page of bvhcook's manual.
    Manual,
    /// The manifest of a target's raw buffers.
    Manifest,
    /// A raw buffer, which only its manifest tells from any other file.
    Buffer,
}

impl OutputKind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Level => "a cooked level",
            Self::CellList => "a list of cells as a cook wrote it",
            Self::Depfile => "a depfile",
            Self::Picture => "a PNG",
            Self::Page => "a page from `bvhcook view`",
            Self::Glb | Self::Manifest | Self::Buffer => "from an earlier export",
            Self::Code => "code that bvhcook made",
            Self::Description => "an unchanged built-in layout",
            Self::Manual => "a page of bvhcook's manual",
        }
    }

    /// How much of a file is read to tell whether it is of this kind. A list may have been added to anywhere.
    pub(super) fn sniffed_bytes(self) -> u64 {
        if self == Self::CellList { 1 << 26 } else { 1 << 16 }
    }

    pub(super) fn is_binary(self) -> bool {
        matches!(self, Self::Level | Self::Picture | Self::Glb | Self::Buffer)
    }

    /// Whether nothing is lost with a file that starts so. A checkout without Git LFS has a pointer in any file's place.
    pub(super) fn may_replace(self, start: &[u8]) -> bool {
        let text = String::from_utf8_lossy(start);
        let is_alike = match self {
            Self::Level => is_level(start),
            Self::CellList => CellList::parse(start).is_some(),
            Self::Depfile => is_depfile(&text),
            Self::Picture => start.starts_with(b"\x89PNG"),
            Self::Page => text.lines().nth(1) == Some("<!-- Made by bvhcook view -->"),
            Self::Glb => start.starts_with(b"glTF") && text.find(GLB_GENERATOR).is_some_and(|at| at < 256),
            Self::Code => text.starts_with("// Made by bvhcook"),
            Self::Description => BUILT_IN.iter().any(|(_, source)| source.lines().eq(text.lines())),
            Self::Manual => text.lines().take(4).any(|line| line.starts_with(".TH bvhcook")),
            Self::Manifest => text.starts_with('{') && text.contains("\"bvhcook_format\":"),
            Self::Buffer => false,
        };
        is_alike || start.is_empty() || is_lfs_pointer(start)
    }
}

/// Whether this is the stub that a checkout without Git LFS leaves in an asset's place.
pub fn is_lfs_pointer(file: &[u8]) -> bool {
    file.starts_with(b"version https://git-lfs")
}

/// Either the magic, as far as text mode and truncation leave it, or the name of the first section will do.
fn is_level(start: &[u8]) -> bool {
    let first_name = start.get(size_of::<Header>() + offset_of!(Section, name)..);
    start.iter().zip(&MAGIC[..4]).all(|(byte, magic)| byte == magic)
        || first_name.is_some_and(|name| name.starts_with(b"summary\0"))
}

/// It opens with a cook's rule, and has nothing else that a Makefile would.
fn is_depfile(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    // A line that assigns, or has a recipe after a tab or `;`, was written by hand.
    let is_rule = |line: &str| line.contains(':') && !line.replace("\\:", "").contains(":=") && !line.contains(" = ");
    let is_of_a_rule = |(above, line): (&str, &str)| above.ends_with('\\') || line.is_empty() || is_rule(line);
    // The last line may be cut short.
    let whole_lines = text[..text.rfind('\n').unwrap_or_default()].lines();
    (first.ends_with(": \\") || first.contains(".bvh:"))
        && !text.contains(['\t', ';'])
        && [""].into_iter().chain(text.lines()).zip(whole_lines).all(is_of_a_rule)
}
