//! The logical view of a piece's bytes: nodes of eight boxes over leaves of eight triangles, whatever the layout.
//!
//! Queries are written against these traits alone. Every method is safe on malformed bytes: what is out of range is
//! `None`.

use bytemuck::Pod;
use fearless_simd::{Simd, f32x8, u32x8};

use crate::Piece;

/// The most arrays that a layout has, besides `pieces`.
pub const MAX_ARRAYS: usize = 4;

/// One of a layout's sections.
#[derive(Clone, Copy, Debug)]
pub struct Array {
    /// The section's name.
    pub name: &'static str,
    /// The size of a record.
    pub stride: u32,
}

/// The bytes of a target's arrays, in the order of its layout's list of them.
#[derive(Clone, Copy, Default)]
pub struct Arrays<'a> {
    /// What it dereferences to.
    pub bytes: [&'a [u8]; MAX_ARRAYS],
    /// The layout that they are in.
    pub layout: crate::layouts::LayoutKind,
    /// That layout, if a description gives it.
    pub custom: Option<&'a dyn crate::layouts::custom::CustomLayout>,
}

impl<'a> core::ops::Deref for Arrays<'a> {
    type Target = [&'a [u8]; MAX_ARRAYS];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.bytes
    }
}

impl core::ops::DerefMut for Arrays<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.bytes
    }
}

impl Piece {
    /// The piece's part of one array.
    #[inline(always)]
    pub fn records<'a, T: Pod>(&self, arrays: &Arrays<'a>, array: usize) -> Option<&'a [T]> {
        let [first, count] = self.ranges[array];
        bytemuck::try_cast_slice(arrays[array]).ok()?.get(first as usize..)?.get(..count as usize)
    }
}

/// What a [`Ref`] leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A node of the current piece.
    Node = 0,
    /// A leaf of the current piece.
    Leaf = 1,
    /// A node of the top tree.
    Top = 2,
    /// A placement.
    Placement = 3,
}

/// A [`Kind`] in the low two bits, and above them an index whose meaning is the layout's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ref(pub u32);

impl Ref {
    /// The root of any piece.
    pub const ROOT: Self = Self::new(Kind::Node, 0);
    /// The child in an unused lane: a leaf that no piece has.
    pub const UNUSED: Self = Self::new(Kind::Leaf, u32::MAX >> 2);

    /// `index` has 30 bits.
    #[inline(always)]
    pub const fn new(kind: Kind, index: u32) -> Self {
        Self(index << 2 | kind as u32)
    }

    /// What it leads to.
    #[inline(always)]
    pub fn kind(self) -> Kind {
        match self.0 & 3 {
            0 => Kind::Node,
            1 => Kind::Leaf,
            2 => Kind::Top,
            _ => Kind::Placement,
        }
    }

    /// The bits above the kind.
    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 >> 2) as usize
    }

    /// The bits with a sign, to make an address to fetch from. An unused lane or the end of a traversal then leads to just
    /// before the piece, not to an unmapped page, for which each fetch would search the page tables afresh.
    #[inline(always)]
    pub(crate) fn signed(self) -> isize {
        self.0.cast_signed() as isize
    }
}

/// An index that needs no bounds check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
#[repr(u8)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    /// The axes in order.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

/// One of a box's two planes on an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
#[repr(u8)]
pub enum Side {
    Lower = 0,
    /// 4, so that an address mode can scale it to the 16 or 32 bytes of a row of planes.
    Upper = 4,
}

/// Eight points: a row of lanes for each axis.
pub type Points<S> = [f32x8<S>; 3];

/// What is stored of a triangle besides its corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    /// Its id, less its placement's `first_id`.
    pub id: u32,
    /// Its corners run clockwise from the front, because a mirror was baked into them.
    pub flipped: bool,
}

/// Where the records of a node or a leaf lie, in the layout's own terms.
pub type Locations = [[u32; 4]; 3];

/// A view of one piece.
///
/// Nodes must be opened depth first, and through one view: a layout may keep what it passes from parent to child.
pub trait Layout<'a>: Default {
    /// Views a piece.
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self>;

    /// The children of a node.
    fn node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>>;

    /// The children that a node has stored. Only a binary layout that [`Layout::binary_node`] cannot show has fewer.
    #[inline(always)]
    fn stored_node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        self.node(simd, at)
    }

    /// The triangles of a leaf.
    fn leaf<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Triangles<S>>;

    /// The first half of [`Layout::node`]. A batch takes this half for all its queries before the second, so that
    /// their waits for memory overlap.
    #[inline(always)]
    fn locate_node<S: Simd>(&self, _simd: S, _at: Ref, _locations: &mut Locations) {}

    /// The second half.
    #[inline(always)]
    fn located_node<S: Simd>(&self, simd: S, at: Ref, _locations: &Locations) -> Option<impl Children<S>> {
        self.node(simd, at)
    }

    /// The first half of [`Layout::leaf`].
    #[inline(always)]
    fn locate_leaf<S: Simd>(&self, _simd: S, _at: Ref, _locations: &mut Locations) {}

    /// The second half.
    #[inline(always)]
    fn located_leaf<S: Simd>(&self, simd: S, at: Ref, _locations: &Locations) -> Option<impl Triangles<S>> {
        self.leaf(simd, at)
    }

    /// The most triangles that the piece's bytes can hold. Malformed leaves that share theirs would decode to far more.
    fn capacity(&self, piece: &Piece) -> usize {
        piece.ranges[1][1] as usize
    }

    /// The label of one triangle of a leaf.
    fn label(&self, at: Ref, lane: usize) -> Option<Label>;

    /// Where the bytes of a node or a leaf start. Only a hint for prefetching: it may point anywhere.
    fn address(&self, at: Ref) -> *const u8;

    /// The same for the first of a node's children, in a layout that keeps them side by side.
    #[inline(always)]
    fn children_address(&self, at: Ref) -> *const u8 {
        self.address(at)
    }

    /// A node as it is stored, if the layout is binary: [`Layout::node`] skips boxes that a shader tests.
    #[inline(always)]
    fn binary_node<S: Simd>(&self, _simd: S, _index: u32) -> Option<crate::layouts::binary::BinaryNode> {
        None
    }
}

/// Up to eight children. An unused lane holds [`Ref::UNUSED`], and a box whose lower planes are above its upper ones.
pub trait Children<S: Simd> {
    /// The bits of each child's [`Ref`].
    fn refs(&self) -> u32x8<S>;

    /// One plane of each child's box, on the piece's [`Grid`](crate::Grid).
    fn planes(&self, axis: Axis, side: Side) -> f32x8<S>;
}

/// Up to eight triangles.
pub trait Triangles<S: Simd> {
    /// A bit for each lane that holds a triangle. The other lanes hold anything.
    fn lanes(&self) -> u32;

    /// The three corners of each triangle, with their rows in the order of `axes`, after `map`.
    ///
    /// `map` must treat each lane alone, since a layout with shared vertices maps each of them only once.
    fn corners(&self, axes: [Axis; 3], map: impl Fn(Points<S>) -> Points<S>) -> [Points<S>; 3];

    /// The corners as they are stored.
    #[inline(always)]
    fn stored_corners(&self) -> [Points<S>; 3] {
        self.corners(Axis::ALL, core::convert::identity)
    }
}
