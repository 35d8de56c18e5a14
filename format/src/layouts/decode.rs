//! What a layout's description becomes: functions from a piece's words to its nodes.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use super::{gpu, q16};
use crate::{Array, Arrays, Piece, three};

/// The words that a traversal carries down to a node: its layout's `parent.x`.
pub type Carried = [u32; 8];

/// [`Carried`] for eight nodes.
pub type CarriedLanes<S> = [u32x8<S>; 8];

/// For each axis, the lower and the upper planes of eight boxes, on the piece's [`Grid`](crate::Grid).
pub type Planes<S> = [[f32x8<S>; 2]; 3];

/// What a traversal must know of a layout.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The most children of a node: 2, 4 or 8.
    pub width: u32,
    /// Whether a node holds its children's boxes, and not its own.
    pub child_boxes: bool,
    /// The reference in a lane that has no child.
    pub unused: Option<u32>,
    /// How many words of [`Carried`] it uses.
    pub carried: usize,
    /// Whether every node is known by its index and has its own box and two children or none, and nothing is carried.
    pub plain_binary: bool,
    /// How its nodes are numbered.
    pub order: Order,
    /// How its triangles are stored.
    pub triangles: Encoding,
    /// The stride of its section `nodes`.
    pub stride: u32,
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

/// An encoding of triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// 48 bytes each.
    Inline,
    /// 8 bytes each, over shared vertices.
    Indexed,
}

/// All that is needed to decode a node.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    /// Its reference.
    pub this: u32,
    /// What its parent passed to it.
    pub carried: Carried,
}

/// Eight nodes.
pub struct Nodes<S: Simd> {
    /// Their boxes.
    pub planes: Planes<S>,
    /// A leaf's triangles; 0 for an interior node.
    pub counts: u32x8<S>,
    /// A leaf's first triangle.
    pub firsts: u32x8<S>,
}

/// A child of each of eight nodes.
pub struct Step<S: Simd> {
    /// Their references. A leaf gives its own.
    pub children: u32x8<S>,
    /// What is passed to them.
    pub carried: CarriedLanes<S>,
    /// Their boxes, with [`Shape::child_boxes`].
    pub planes: Planes<S>,
}

/// A layout's nodes. `bvhcook layout emit --lang rust` writes an implementation; `None` means malformed words.
pub trait Decode: core::fmt::Debug + Send + Sync {
    /// Whether it runs a description, and is not compiled from one.
    const IS_INTERPRETED: bool = false;

    /// The name of its target.
    fn name(&self) -> &str;

    /// What it was made from.
    fn description(&self) -> &str;

    /// What a traversal must know.
    fn shape(&self) -> Shape;

    /// Where a traversal starts.
    fn root(&self, words: &[u32]) -> Option<State>;

    /// One child's reference. A leaf gives its own.
    fn child(&self, words: &[u32], this: u32, lane: u32, carried: &Carried) -> Option<u32>;

    /// The word at which an interior node's record starts.
    fn offset(&self, words: &[u32], this: u32) -> Option<u32>;

    /// Takes child `lane` of each node. Unless the layout is binary, all eight must be the same node.
    fn descend<S: Simd>(
        &self,
        words: &[u32],
        this: u32x8<S>,
        lane: u32x8<S>,
        carried: &CarriedLanes<S>,
    ) -> Option<Step<S>>;

    /// Decodes eight nodes. With [`Shape::child_boxes`] they have no planes.
    fn describe<S: Simd>(&self, words: &[u32], this: u32x8<S>, carried: &CarriedLanes<S>) -> Option<Nodes<S>>;
}

#[inline(always)]
fn padded<T: Copy>(values: &[T], zero: T) -> [T; 8] {
    let mut all = [zero; 8];
    all[..values.len()].copy_from_slice(values);
    all
}

/// From the three lower planes and the three upper ones, or from none.
#[inline(always)]
fn paired<S: Simd>(simd: S, planes: &[f32x8<S>]) -> Planes<S> {
    let planes = padded(planes, f32x8::splat(simd, 0.0));
    three!(|axis| [planes[axis], planes[3 + axis]])
}

impl Shape {
    /// The layout's sections, besides `pieces` and `description`.
    pub fn arrays(&self) -> impl Iterator<Item = Array> + use<> {
        let triangles = match self.triangles {
            Encoding::Inline => &gpu::ARRAYS[1..],
            Encoding::Indexed => &q16::ARRAYS[1..],
        };
        [Array { name: "nodes", stride: self.stride }].into_iter().chain(triangles.iter().copied())
    }

    /// A piece's part of `nodes`.
    #[inline(always)]
    pub(super) fn words<'a>(&self, piece: &Piece, arrays: &Arrays<'a>) -> Option<&'a [u32]> {
        let ([first, count], size) = (piece.ranges[0], self.stride as usize / 4);
        let rest = bytemuck::try_cast_slice(arrays[0]).ok()?.get((first as usize).checked_mul(size)?..)?;
        rest.get(..(count as usize).checked_mul(size)?)
    }
}

impl State {
    /// Pads `carried` with zeros.
    #[inline(always)]
    pub fn new(this: u32, carried: &[u32]) -> Self {
        Self { this, carried: padded(carried, 0) }
    }
}

impl<S: Simd> Step<S> {
    /// `planes` is the lowest corner and then the highest, or is empty.
    #[inline(always)]
    pub fn new(children: u32x8<S>, carried: &[u32x8<S>], planes: &[f32x8<S>]) -> Self {
        Self {
            children,
            carried: padded(carried, u32x8::splat(children.simd, 0)),
            planes: paired(children.simd, planes),
        }
    }
}

impl<S: Simd> Nodes<S> {
    /// `planes` is the lowest corner and then the highest, or is empty.
    #[inline(always)]
    pub fn new(counts: u32x8<S>, firsts: u32x8<S>, planes: &[f32x8<S>]) -> Self {
        Self { counts, firsts, planes: paired(counts.simd, planes) }
    }
}
