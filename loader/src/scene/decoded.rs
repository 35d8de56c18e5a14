//! Reads a target's trees back as plain data, for tools that check, measure or export a level. No query needs it.

use alloc::vec::Vec;
use core::array::from_fn;

use bvhcook_format::layouts::binary::BinaryNode;
use bvhcook_format::tree::Node;
use bvhcook_format::{self as format, Axis, Bounds, Children, Kind, Layout, MAX_DEPTH, Piece, Ref, Side, Triangles};
use fearless_simd::Simd;

use super::Level;
use crate::traverse::{Kernel, Scope, Tuned, budget_of};

/// The most triangles in a leaf of any layout.
pub const MAX_LEAF: u32 = format::layouts::gpu::MAX_LEAF;

/// A piece's tree, as wide as it is stored. Node 0 is the root; siblings lie side by side, after their parent.
#[derive(Clone, Debug, Default)]
pub struct PieceTree {
    /// The interior nodes and the leaves, whose items are `triangles`. A root that has no box stored gets the piece's.
    pub nodes: Vec<Node>,
    /// The triangles of the leaves. One that a spatial split has cut is here once for each of its leaves.
    pub triangles: Vec<StoredTriangle>,
    /// The most nodes on a path from the root to a leaf.
    pub depth: u32,
    /// How many of the nodes have a record of their own, as [`Piece::nodes`] counts them.
    pub stored_nodes: u32,
}

/// A triangle of a [`PieceTree`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StoredTriangle {
    /// In the piece's space, and in glTF's order.
    pub corners: [[f32; 3]; 3],
    /// Its id, less its placement's `first_id`.
    pub id: u32,
    /// Its corners run clockwise from the front.
    pub flipped: bool,
}

/// Why a piece's bytes are not a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum TreeFault {
    #[error("a node, leaf or triangle that it refers to does not exist")]
    OutOfRange,
    #[error("a traversal meets more nodes or triangles than it has: its children loop or are shared")]
    NotATree,
    #[error("it is deeper than the limit of {MAX_DEPTH}")]
    TooDeep,
    #[error("a leaf has {0} triangles, where 1 to {MAX_LEAF} are allowed")]
    LeafSize(u32),
}

impl Level<'_> {
    /// Decodes one of the pieces. Time and memory are in proportion to its bytes, even if they are malformed.
    pub fn piece_tree(&self, piece: usize) -> Result<PieceTree, TreeFault> {
        let tables = self.tables();
        self.run(Decode(tables.pieces.get(piece).ok_or(TreeFault::OutOfRange)?))
    }
}

struct Decode<'p>(&'p Piece);

impl Kernel for Decode<'_> {
    type Output = Result<PieceTree, TreeFault>;

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(self, simd: S, scope: &Scope<'a>) -> Self::Output {
        let Self(piece) = self;
        let layout = scope.instances.tables(0).and_then(|tables| L::new(piece, &tables.arrays));
        PieceTree::decode(simd, &layout.ok_or(TreeFault::OutOfRange)?, piece)
    }
}

impl PieceTree {
    #[inline(always)]
    fn decode<'a, S: Simd>(simd: S, layout: &impl Layout<'a>, piece: &Piece) -> Result<Self, TreeFault> {
        let (most_nodes, room) = (budget_of(piece), layout.capacity(piece));
        let is_binary = layout.binary_node(simd, 0).is_some();
        let mut tree = Self::default();
        tree.nodes.push(Node { bounds: piece.bounds(), ..Node::default() });
        let mut pending = Vec::from([(0, Ref::ROOT, 1)]);
        while let Some((index, at, depth)) = pending.pop() {
            tree.depth = tree.depth.max(depth);
            tree.stored_nodes += u32::from(at.kind() == Kind::Node);
            if tree.stored_nodes > most_nodes {
                return Err(TreeFault::NotATree);
            }
            if depth as usize > MAX_DEPTH {
                return Err(TreeFault::TooDeep);
            }
            let (first_child, first_triangle, waiting) = (tree.nodes.len(), tree.triangles.len(), pending.len());
            let mut adopt = |nodes: &mut Vec<Node>, at: Ref, bounds: Bounds| {
                pending.push((nodes.len(), at, depth + 1));
                nodes.push(Node { bounds, ..Node::default() });
            };
            let mut leaves = [Ref::UNUSED; MAX_LEAF as usize / 8];
            match at.kind() {
                Kind::Leaf => leaves[0] = at,
                Kind::Node if is_binary => {
                    let node = layout.binary_node(simd, at.index() as u32).ok_or(TreeFault::OutOfRange)?;
                    tree.nodes[index].bounds = on_grid(piece, node.planes);
                    match node.children {
                        Some(children) if children[0].max(children[1]) >> 30 != 0 => return Err(TreeFault::OutOfRange),
                        Some(children) => children
                            .into_iter()
                            .for_each(|child| adopt(&mut tree.nodes, Ref::new(Kind::Node, child), Bounds::default())),
                        None => leaves = runs_of(&node)?,
                    }
                }
                Kind::Node => {
                    let node = layout.stored_node(simd, at).ok_or(TreeFault::OutOfRange)?;
                    let planes = format::three!(|axis| {
                        [*node.planes(Axis::ALL[axis], Side::Lower), *node.planes(Axis::ALL[axis], Side::Upper)]
                    });
                    for (lane, child) in (*node.refs()).into_iter().enumerate().filter(|lane| lane.1 != Ref::UNUSED.0) {
                        let planes = planes.map(|[lower, upper]| [lower[lane], upper[lane]]);
                        adopt(&mut tree.nodes, Ref(child), on_grid(piece, planes));
                    }
                }
                Kind::Top | Kind::Placement => return Err(TreeFault::OutOfRange),
            }
            // The first child goes first, which is the order of most layouts' bytes.
            pending[waiting..].reverse();
            for leaf in leaves.into_iter().take_while(|&leaf| leaf != Ref::UNUSED) {
                tree.read_leaf(simd, layout, leaf).ok_or(TreeFault::OutOfRange)?;
            }
            if piece.triangles == 0 && tree.triangles[first_triangle..] == [StoredTriangle::default()] {
                // What pads an empty level.
                tree.triangles.pop();
            }
            if tree.triangles.len() > room {
                return Err(TreeFault::NotATree);
            }
            let leaf = leaves[0] != Ref::UNUSED;
            let (first, end) =
                if leaf { (first_triangle, tree.triangles.len()) } else { (first_child, tree.nodes.len()) };
            let first = u32::try_from(first).map_err(|_| TreeFault::NotATree)?;
            tree.nodes[index] = Node { first, count: (end - first as usize) as u16, leaf, ..tree.nodes[index] };
        }
        Ok(tree)
    }

    #[inline(always)]
    fn read_leaf<'a, S: Simd>(&mut self, simd: S, layout: &impl Layout<'a>, at: Ref) -> Option<()> {
        let leaf = layout.leaf(simd, at)?;
        let rows = leaf.stored_corners();
        let (rows, lanes) = (format::three!(|corner| format::three!(|axis| *rows[corner][axis])), leaf.lanes());
        for lane in (0..8).filter(|lane| lanes >> lane & 1 != 0) {
            let format::Label { id, flipped } = layout.label(at, lane)?;
            let corners = format::three!(|corner| format::three!(|axis| rows[corner][axis][lane]));
            self.triangles.push(StoredTriangle { corners, id, flipped });
        }
        Some(())
    }
}

#[inline]
fn runs_of(leaf: &BinaryNode) -> Result<[Ref; MAX_LEAF as usize / 8], TreeFault> {
    if !(1..=MAX_LEAF).contains(&leaf.count) {
        return Err(TreeFault::LeafSize(leaf.count));
    }
    leaf.runs().ok_or(TreeFault::OutOfRange)
}

#[inline]
fn on_grid(piece: &Piece, planes: [[f32; 2]; 3]) -> Bounds {
    let corner = |side: usize| from_fn(|axis| piece.origin[axis] + planes[axis][side] * piece.step[axis]);
    Bounds { min: corner(0), max: corner(1) }
}
