//! The layout compiler: from a description of a BVH's bytes to its packer, its readers and its shader.
//!
//! The idea and much of the language are Scion's (Gyurgyik, Root and Kjolstad, arXiv 2511.15028). In a `build.rs`:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::fs::copy("layouts/bvh8.layout", folder.path().join("engine.layout"))?;
//! # std::env::set_current_dir(&folder)?;
//! # unsafe { std::env::set_var("OUT_DIR", ".") };
//! let source = std::fs::read_to_string("engine.layout")?;
//! let layout = bvhcook_layout::Layout::parse(&source).unwrap_or_else(|fault| {
//!     panic!("{}", fault.render("engine.layout", &source));
//! });
//! std::fs::write(std::env::var("OUT_DIR")? + "/engine.rs", layout.rust())?;
//! println!("cargo::rerun-if-changed=engine.layout");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A description may come from a stranger's file, so its size, its nesting and the work that it asks for are bounded.
#![forbid(unsafe_code)]

mod arithmetic;
mod diagnostic;
mod emit;
mod interpret;
mod ir;
mod lower;
mod syntax;

pub use diagnostic::Diagnostic;
pub use interpret::Stop;
pub use ir::{Function, Input};

/// The most bytes in a description.
pub const MAX_BYTES: usize = 16 * 1024;
/// The most levels of blocks, brackets and operators.
pub const MAX_NESTING: usize = 32;
/// The most operations in a [`Function`].
pub const MAX_OPERATIONS: usize = 512;
/// The most words that a traversal carries down.
pub const MAX_CARRIED: usize = 8;
/// The most words of globals, and the most tables.
pub const MAX_GLOBALS: usize = 16;

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../layouts/", $name, ".layout")))),*] };
}

/// The names and descriptions of the layouts that come with bvhcook.
pub const BUILT_IN: [(&str, &str); 13] = built_in!(
    "gpu" "q16" "pbrt" "pbrt-soaos" "q16-soaos" "sg-eq" "bvh8" "bvh8-q8" "bvh8-q8-ci" "bvh8-q16" "bvh8-q16-ci"
    "q6-nested" "bvh4-post"
);

/// The description of a built-in layout.
pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, source)| *source)
}

/// A description that has been checked and compiled.
///
/// A piece's nodes are one run of words: a header, if there are globals or several tables, and then the tables.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The name of its target.
    pub name: String,
    /// The description.
    pub source: String,
    /// The most children of a node.
    pub width: u32,
    /// The most triangles in a leaf.
    pub max_leaf: u32,
    /// How triangles are stored.
    pub triangles: Triangles,
    /// How nodes are numbered.
    pub order: Order,
    /// Whether a node holds its children's boxes, and not its own.
    pub child_boxes: bool,
    /// The reference in a lane that has no child.
    pub unused: Option<u32>,
    /// The words that a traversal carries down.
    pub carried: usize,
    /// Whether every node is known by its index and has its own box and two children or none, and nothing is carried.
    pub plain_binary: bool,
    /// The words of globals in the header.
    pub globals: usize,
    /// The arrays that hold the groups.
    pub tables: Vec<Table>,
    /// Reads the words.
    pub view: View,
    /// Writes them.
    pub packer: Packer,
}

/// The layout half. Planes count cells of the piece's grid, if it has one.
#[derive(Clone, Debug)]
pub struct View {
    /// Gives the root's reference, then what is carried to it.
    pub root: Function,
    /// Gives a child's reference (a leaf gives its own), what is carried to it, and any child box.
    pub descend: Function,
    /// Gives a node's triangles (0 for an interior one), its first triangle, and any box of its own.
    pub describe: Function,
    /// Gives the first result of `descend` alone.
    pub child: Function,
    /// Gives the word at which an interior node's record starts, for prefetching.
    pub offset: Function,
    /// Whether the second child's reference is one more than the first's.
    pub(crate) paired: bool,
}

/// The build half.
#[derive(Clone, Debug)]
pub struct Packer {
    /// Gives the grid's origin and step, then the globals.
    pub globals: Function,
    /// Gives a node's reference.
    pub reference: Function,
    /// Gives pairs of a word's address and the bits to set in it.
    pub write: Function,
    /// The lanes that `write` must run for, by [`Variant`]: the width if a field has an element for each, else 1.
    pub lanes: [u32; 2],
}

/// An array of rows of words.
#[derive(Clone, Debug)]
pub struct Table {
    /// Its group's name and, in a SoA group, its field's.
    pub name: String,
    /// The size of a row.
    pub words: u32,
    /// The records in a row.
    pub tile: u32,
    /// The nodes that have a record: `None` for all.
    pub holds: Option<Variant>,
    pub(crate) fields: Vec<lower::Field>,
}

/// A kind of node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// It has children.
    Interior,
    /// It has triangles.
    Leaf,
}

/// An encoding of triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangles {
    /// 48 bytes each, as in `gpu`.
    Inline,
    /// 8 bytes each over shared vertices, as in `q16`.
    Indexed,
}

/// An order of nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// A node, then each child's subtree.
    Pre,
    /// Each child's subtree, then the node.
    Post,
    /// The root first, and each node's children side by side.
    Siblings,
}

impl Layout {
    /// Compiles a description, or gives its first mistake.
    pub fn parse(source: &str) -> Result<Self, Diagnostic> {
        if source.len() > MAX_BYTES {
            let cause = format!("a description has at most {MAX_BYTES} bytes, and this has more");
            return Err(Diagnostic { span: 0..0, cause, hint: "is this the right file?".into() });
        }
        lower::lower(source).map_err(|fault| fault.within(source))
    }

    /// The bytes of an interior node or of a leaf, over all tables.
    pub fn node_bytes(&self, variant: Variant) -> f32 {
        let holding = self.tables.iter().filter(|table| table.holds.is_none_or(|held| held == variant));
        holding.fold(0.0, |bytes, table| bytes + (4 * table.words) as f32 / table.tile as f32)
    }

    /// Whether a piece's words start with the globals, and then the word at which each table starts.
    pub fn has_header(&self) -> bool {
        self.globals > 0 || self.tables.len() > 1
    }

    /// The stride of the section `nodes`: a record if it holds nothing else, and otherwise a word.
    pub fn stride(&self) -> u32 {
        let table = &self.tables[0];
        if self.has_header() || table.tile > 1 || table.holds == Some(Variant::Leaf) { 4 } else { 4 * table.words }
    }
}
