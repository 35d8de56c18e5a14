//! Shows any plain binary layout as an 8-wide one, by opening three levels at a time, and reads runs of triangles.

use core::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8, u32x4, u32x8};

use super::decode::{Decode, Nodes, Order};
use crate::lanes::{four, numbers, transpose, transpose_eight};
use crate::{Arrays, Axis, Children, Kind, Label, Layout, Locations, Piece, Points, Ref, Side, Triangles, three};

/// A piece's triangles, in one of the [`Encoding`](super::decode::Encoding)s. They are in the arrays after the first.
pub trait Store<'a>: Copy + Default {
    /// See [`Layout::new`].
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self>;

    /// For each corner of four triangles, where it lies.
    fn places<S: Simd>(&self, simd: S, triangles: [usize; 4]) -> Option<[u32x4<S>; 3]>;

    /// The bits of the corner at such a place, followed by any word.
    fn corner(&self, place: u32, corner: usize) -> Option<&'a [u32; 4]>;

    /// A triangle's label.
    fn label(&self, triangle: usize) -> Option<Label>;

    /// Where a triangle lies, for prefetching.
    fn address(&self, triangle: usize) -> *const u8;
}

/// One node of a binary layout.
pub struct BinaryNode {
    /// For each axis, the lower and the upper plane.
    pub planes: [[f32; 2]; 3],
    /// `None` for a leaf.
    pub children: Option<[u32; 2]>,
    /// A leaf's first triangle.
    pub first: u32,
    /// A leaf's triangles.
    pub count: u32,
}

impl BinaryNode {
    /// A leaf's first runs of eight triangles, as [`Widened`] refers to them. `None` if no reference can.
    #[inline]
    pub fn runs<const N: usize>(&self) -> Option<[Ref; N]> {
        let run = |before: u32| match self.count.saturating_sub(before) {
            0 => Ref::UNUSED,
            left => Ref::new(Kind::Leaf, (self.first + before) << 3 | (left.min(8) - 1)),
        };
        (self.first.checked_add(self.count)? < 1 << 27).then(|| core::array::from_fn(|index| run(8 * index as u32)))
    }
}

/// A plain binary layout as a [`Layout`], for which the traversal is compiled.
///
/// A node's reference holds its index XOR the root's. A leaf's holds its first triangle, above its count less one in three bits.
/// A leaf of more than eight triangles shows as a node over its runs of eight.
#[derive(Clone, Copy, Default)]
pub struct Widened<'a, D, T> {
    layout: D,
    words: &'a [u32],
    triangles: T,
}

/// A node's children, decoded.
pub struct Opened<S: Simd> {
    pub(super) planes: [[f32x8<S>; 2]; 3],
    pub(super) refs: u32x8<S>,
}

impl<S: Simd> Opened<S> {
    /// Decodes all of any layout's node.
    #[inline(always)]
    pub fn of(node: &impl Children<S>) -> Self {
        let planes =
            three!(|axis| [node.planes(Axis::ALL[axis], Side::Lower), node.planes(Axis::ALL[axis], Side::Upper)]);
        Self { planes, refs: node.refs() }
    }

    #[inline(always)]
    pub(super) fn new(planes: [[f32x8<S>; 2]; 3], refs: u32x8<S>, unused: mask32x8<S>) -> Self {
        // One axis turned inside out is enough to empty a box.
        let beyond = f32x8::splat(refs.simd, f32::MAX);
        let emptied = [unused.select(beyond, planes[0][0]), unused.select(-beyond, planes[0][1])];
        Self {
            planes: [emptied, planes[1], planes[2]],
            refs: unused.select(u32x8::splat(refs.simd, Ref::UNUSED.0), refs),
        }
    }
}

/// A leaf's triangles, decoded.
pub struct Gathered<S: Simd> {
    corners: [Points<S>; 3],
    lanes: u32,
}

impl<S: Simd> Gathered<S> {
    /// Decodes all of any layout's leaf.
    #[inline(always)]
    pub fn of(leaf: &impl Triangles<S>) -> Self {
        Self { corners: leaf.stored_corners(), lanes: leaf.lanes() }
    }
}

/// The reference of a leaf that holds just this triangle.
pub fn lone_triangle(triangle: u32) -> Ref {
    Ref::new(Kind::Leaf, triangle << 3)
}

#[inline(always)]
pub(super) fn leaf_refs<S: Simd>(firsts: u32x8<S>, counts: u32x8<S>) -> u32x8<S> {
    firsts << 5 | (counts - 1) << 2 | Kind::Leaf as u32
}

/// The children of a node or, for a leaf, itself twice.
#[inline(always)]
fn split(layout: &impl Decode, words: &[u32], node: u32) -> Option<[u32; 2]> {
    Some([layout.child(words, node, 0, &[0; 8])?, layout.child(words, node, 1, &[0; 8])?])
}

/// The nodes that are three levels below one, or the leaves above them, each repeated to fill its lanes.
#[inline(always)]
fn descendants<S: Simd>(simd: S, layout: &impl Decode, words: &[u32], at: Ref) -> Option<u32x8<S>> {
    let [left, right] = split(layout, words, at.index() as u32 ^ layout.root(words)?.this)?;
    let ([a, b], [c, d]) = (split(layout, words, left)?, split(layout, words, right)?);
    let parents = u32x8::simd_from(simd, [a, a, b, b, c, c, d, d]);
    Some(layout.descend(words, parents, numbers(simd) & 1, &[u32x8::splat(simd, 0); 8])?.children)
}

/// See [`Layout::node`].
#[inline(always)]
pub(super) fn open<S: Simd>(simd: S, layout: &impl Decode, words: &[u32], at: Ref) -> Option<Opened<S>> {
    gather(layout, words, descendants(simd, layout, words, at)?)
}

#[inline(always)]
fn gather<S: Simd>(layout: &impl Decode, words: &[u32], indices: u32x8<S>) -> Option<Opened<S>> {
    let (simd, root) = (indices.simd, layout.root(words)?.this);
    let Nodes { planes, counts, firsts } = layout.describe(words, indices, &[u32x8::splat(simd, 0); 8])?;
    let (refs, unused) = if indices[0] == indices[7] {
        let before = numbers(simd) * 8;
        (leaf_refs(firsts + before, (counts - before).min(8)), before.simd_ge(counts))
    } else {
        let repeated = indices.simd_eq(indices.shift_elements_right::<1>(u32::MAX));
        ((counts - 1).simd_lt(8).select(leaf_refs(firsts, counts), (indices ^ root) << 2), repeated)
    };
    Some(Opened::new(planes, refs, unused))
}

/// See [`Layout::binary_node`].
#[inline(always)]
pub(super) fn stored<S: Simd>(simd: S, layout: &impl Decode, words: &[u32], index: u32) -> Option<BinaryNode> {
    let root = layout.root(words)?.this;
    let [left, right] = split(layout, words, index ^ root)?;
    let nodes = layout.describe(words, u32x8::splat(simd, index ^ root), &[u32x8::splat(simd, 0); 8])?;
    let planes = three!(|axis| [nodes.planes[axis][0][0], nodes.planes[axis][1][0]]);
    let children = (left != right).then_some([left ^ root, right ^ root]);
    Some(BinaryNode { planes, children, first: nodes.firsts[0], count: nodes.counts[0] })
}

/// The word that opening a node will read first, in a layout that carries nothing.
#[inline(always)]
pub(super) fn ahead(layout: &impl Decode, words: &[u32], index: u32) -> Option<u32> {
    let (shape, this) = (layout.shape(), index ^ layout.root(words)?.this);
    // In this order a node's own record was read with its siblings', and its children lie elsewhere.
    let is_known = shape.order == Order::Siblings && !shape.child_boxes;
    layout.offset(words, if is_known { layout.child(words, this, 0, &[0; 8])? } else { this })
}

/// A leaf's first triangle, for [`Store::address`]. See [`Ref::signed`].
#[inline(always)]
pub(super) fn triangle_to_fetch(at: Ref) -> usize {
    (at.signed() >> 5) as usize
}

/// The places of four of a leaf's triangles, from the one in lane `start`. Lanes past the last triangle repeat it.
#[inline(always)]
fn places<'a, S: Simd>(simd: S, store: &impl Store<'a>, at: Ref, start: usize) -> Option<Locations> {
    let (first, last) = (at.index() >> 3, at.index() & 7);
    let places = store.places(simd, four!(|lane| first + last.min(start + lane)))?;
    Some(three!(|corner| *places[corner]))
}

/// See [`Layout::leaf`].
#[inline(always)]
pub(super) fn leaf<'a, S: Simd>(simd: S, store: &impl Store<'a>, at: Ref) -> Option<Gathered<S>> {
    gather_leaf(simd, store, at, &places(simd, store, at, 0)?)
}

#[inline(always)]
fn gather_leaf<'a, S: Simd>(simd: S, store: &impl Store<'a>, at: Ref, low: &Locations) -> Option<Gathered<S>> {
    let last = at.index() & 7;
    let corners = if last < 4 {
        three!(|corner| {
            let rows = transpose(simd, four!(|lane| store.corner(low[corner][lane], corner)?));
            three!(|axis| rows[axis].combine(u32x4::splat(simd, 0)).bitcast())
        })
    } else {
        let high = places(simd, store, at, 4)?;
        three!(|corner| {
            let [a, b, c, d] = four!(|lane| store.corner(low[corner][lane], corner)?);
            let [e, f, g, h] = four!(|lane| store.corner(high[corner][lane], corner)?);
            let rows = transpose_eight(simd, [a, b, c, d, e, f, g, h]);
            three!(|axis| rows[axis].bitcast())
        })
    };
    Some(Gathered { corners, lanes: (2 << last) - 1 })
}

/// No piece has a record here, so the second half of a step fails where the first did.
const NOWHERE: u32 = u32::MAX;

impl<'a, D: Decode + Default, T: Store<'a>> Layout<'a> for Widened<'a, D, T> {
    #[inline(always)]
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self> {
        let layout = D::default();
        Some(Self { words: layout.shape().words(piece, arrays)?, triangles: T::new(piece, arrays)?, layout })
    }

    #[inline(always)]
    fn node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        open(simd, &self.layout, self.words, at)
    }

    #[inline(always)]
    fn leaf<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Triangles<S>> {
        leaf(simd, &self.triangles, at)
    }

    #[inline(always)]
    fn locate_node<S: Simd>(&self, simd: S, at: Ref, locations: &mut Locations) {
        let indices = descendants(simd, &self.layout, self.words, at).unwrap_or(u32x8::splat(simd, NOWHERE));
        indices.store_slice(&mut locations.as_flattened_mut()[..8]);
    }

    #[inline(always)]
    fn located_node<S: Simd>(&self, simd: S, _: Ref, locations: &Locations) -> Option<impl Children<S>> {
        gather(&self.layout, self.words, u32x8::from_slice(simd, &locations.as_flattened()[..8]))
    }

    #[inline(always)]
    fn locate_leaf<S: Simd>(&self, simd: S, at: Ref, locations: &mut Locations) {
        *locations = places(simd, &self.triangles, at, 0).unwrap_or([[NOWHERE; 4]; 3]);
    }

    #[inline(always)]
    fn located_leaf<S: Simd>(&self, simd: S, at: Ref, locations: &Locations) -> Option<impl Triangles<S>> {
        gather_leaf(simd, &self.triangles, at, locations)
    }

    #[inline(always)]
    fn label(&self, at: Ref, lane: usize) -> Option<Label> {
        self.triangles.label((at.index() >> 3) + lane)
    }

    #[inline(always)]
    fn address(&self, at: Ref) -> *const u8 {
        // Anything else asks about the root, which is there, so no branch depends on the kind.
        let is_node = at.kind() == Kind::Node;
        let word = ahead(&self.layout, self.words, select_unpredictable(is_node, at.index() as u32, 0));
        let node = self.words.as_ptr().wrapping_add(word.unwrap_or(0) as usize);
        select_unpredictable(is_node, node.cast(), self.triangles.address(triangle_to_fetch(at)))
    }

    #[inline(always)]
    fn binary_node<S: Simd>(&self, simd: S, index: u32) -> Option<BinaryNode> {
        stored(simd, &self.layout, self.words, index)
    }
}

impl<S: Simd> Children<S> for Opened<S> {
    #[inline(always)]
    fn refs(&self) -> u32x8<S> {
        self.refs
    }

    #[inline(always)]
    fn planes(&self, axis: Axis, side: Side) -> f32x8<S> {
        self.planes[axis as usize][side as usize / 4]
    }
}

impl<S: Simd> Triangles<S> for Gathered<S> {
    #[inline(always)]
    fn lanes(&self) -> u32 {
        self.lanes
    }

    #[inline(always)]
    fn corners(&self, axes: [Axis; 3], map: impl Fn(Points<S>) -> Points<S>) -> [Points<S>; 3] {
        three!(|corner| map(three!(|row| self.corners[corner][axes[row] as usize])))
    }
}
