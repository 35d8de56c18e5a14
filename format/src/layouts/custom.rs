//! The view of any described layout. Queries are compiled once for it, and reach the layout by one call a node.

use core::cell::RefCell;
use core::fmt::Debug;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::binary::{self, BinaryNode, Opened, Store};
use super::decode::{Decode, Encoding, Shape};
use super::wide::{self, Path};
use super::{gpu::Inline, q16::Indexed};
use crate::{Arrays, Children, Kind, Label, Layout, Piece, Ref, Triangles, dispatch, three};

/// Up to eight children, as [`Children`] describes them.
#[repr(C, align(32))]
pub struct Lanes {
    planes: [[[f32; 8]; 2]; 3],
    refs: [u32; 8],
}

/// A layout that a level can be opened with. Every [`Decode`] is one.
pub trait CustomLayout: Debug + Send + Sync {
    /// The name of its target, and what it was made from.
    fn origin(&self) -> (&str, &str);

    /// See [`Decode::IS_INTERPRETED`].
    fn is_interpreted(&self) -> bool;

    /// See [`Decode::shape`].
    fn outline(&self) -> Shape;

    /// See [`Layout::node`] and, unless `widen`, [`Layout::stored_node`].
    fn open(&self, level: Level, words: &[u32], at: Ref, widen: bool, path: &mut Path) -> Option<Lanes>;

    /// See [`Layout::binary_node`].
    fn binary_node(&self, level: Level, words: &[u32], index: u32) -> Option<BinaryNode>;

    /// The word that opening a node will read first.
    fn ahead(&self, words: &[u32], at: Ref) -> Option<u32>;
}

impl<D: Decode> CustomLayout for D {
    fn origin(&self) -> (&str, &str) {
        (self.name(), self.description())
    }

    fn is_interpreted(&self) -> bool {
        D::IS_INTERPRETED
    }

    fn outline(&self) -> Shape {
        self.shape()
    }

    fn open(&self, level: Level, words: &[u32], at: Ref, widen: bool, path: &mut Path) -> Option<Lanes> {
        dispatch!(level, simd => {
            let Opened { planes, refs } = match self.shape().plain_binary {
                true => binary::open(simd, self, words, at)?,
                false => wide::open(simd, self, words, at, widen, path)?,
            };
            Some(Lanes { planes: three!(|axis| [*planes[axis][0], *planes[axis][1]]), refs: *refs })
        })
    }

    fn binary_node(&self, level: Level, words: &[u32], index: u32) -> Option<BinaryNode> {
        if self.shape().plain_binary {
            dispatch!(level, simd => binary::stored(simd, self, words, index))
        } else {
            None
        }
    }

    fn ahead(&self, words: &[u32], at: Ref) -> Option<u32> {
        if self.shape().carried > 0 || D::IS_INTERPRETED { None } else { binary::ahead(self, words, at.index() as u32) }
    }
}

impl dyn CustomLayout + '_ {
    /// Whether it was made from this description, comments and spacing aside.
    pub fn reads(&self, description: &str) -> bool {
        fn code(text: &str) -> impl Iterator<Item = char> {
            let lines = text.lines().flat_map(|line| line.split("//").next());
            lines.flat_map(str::chars).filter(char::is_ascii_graphic)
        }
        code(self.origin().1).eq(code(description))
    }
}

/// A piece in the layout that [`Arrays::custom`] names.
#[derive(Clone, Default)]
pub struct Custom<'a> {
    layout: Option<&'a dyn CustomLayout>,
    words: &'a [u32],
    inline: Option<Inline<'a>>,
    indexed: Indexed<'a>,
    path: RefCell<Path>,
}

impl Custom<'_> {
    #[inline(always)]
    fn open<S: Simd>(&self, simd: S, at: Ref, widen: bool) -> Option<Opened<S>> {
        let Lanes { planes, refs } =
            self.layout?.open(simd.level(), self.words, at, widen, &mut self.path.borrow_mut())?;
        let planes = three!(|axis| [planes[axis][0].simd_into(simd), planes[axis][1].simd_into(simd)]);
        Some(Opened { planes, refs: refs.simd_into(simd) })
    }
}

impl<'a> Layout<'a> for Custom<'a> {
    #[inline(always)]
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self> {
        let (layout, shape) = arrays.custom.map(|layout| (layout, layout.outline()))?;
        let words = shape.words(piece, arrays)?;
        let (inline, indexed) = match shape.triangles {
            Encoding::Inline => (Some(Inline::new(piece, arrays)?), Indexed::default()),
            Encoding::Indexed => (None, Indexed::new(piece, arrays)?),
        };
        Some(Self { layout: Some(layout), words, inline, indexed, path: RefCell::new(None) })
    }

    #[inline(always)]
    fn node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        self.open(simd, at, true)
    }

    #[inline(always)]
    fn stored_node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        self.open(simd, at, false)
    }

    #[inline(always)]
    fn leaf<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Triangles<S>> {
        match &self.inline {
            Some(inline) => binary::leaf(simd, inline, at),
            None => binary::leaf(simd, &self.indexed, at),
        }
    }

    #[inline(always)]
    fn label(&self, at: Ref, lane: usize) -> Option<Label> {
        let triangle = (at.index() >> 3) + lane;
        self.inline.map_or_else(|| self.indexed.label(triangle), |inline| inline.label(triangle))
    }

    #[inline(always)]
    fn address(&self, at: Ref) -> *const u8 {
        match (at.kind(), self.layout, &self.inline) {
            (Kind::Node, Some(layout), _) => {
                self.words.as_ptr().wrapping_add(layout.ahead(self.words, at).unwrap_or(0) as usize).cast()
            }
            (_, _, Some(inline)) => inline.address(binary::triangle_to_fetch(at)),
            _ => self.indexed.address(binary::triangle_to_fetch(at)),
        }
    }

    #[inline(always)]
    fn binary_node<S: Simd>(&self, simd: S, index: u32) -> Option<BinaryNode> {
        self.layout?.binary_node(simd.level(), self.words, index)
    }
}
