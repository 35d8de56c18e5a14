//! Packs a tree in a described layout: numbers its nodes, sizes its tables, and has the layout write each node.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;
use core::hint::select_unpredictable;

use super::decode::{Carried, Decode, Encoding, Order, Shape};
use super::{gpu, q16};
use crate::tree::{Geometry, Node, Packed, Tree};
use crate::{Bounds, Grid};

/// The header and each table start on a cache line.
const ALIGN_WORDS: usize = 16;
/// The globals start with the grid's origin and step, which go into the piece's record.
const GRID_WORDS: usize = 6;
/// The grid, 16 globals, and the starts of 16 tables.
pub(super) const MOST_GLOBALS: usize = GRID_WORDS + 32;

/// The nodes that have a record in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Holds {
    All,
    Interior,
    Leaf,
}

/// An array of rows.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// The size of a row.
    pub words: u32,
    /// The records in a row.
    pub tile: u32,
    /// Whose records they are.
    pub holds: Holds,
}

/// What a layout stores.
pub struct Plan<'a> {
    /// The lanes that [`Encode::write`] must be called for: of an interior node, and of a leaf.
    pub lanes: [u32; 2],
    /// In the order in which they lie.
    pub tables: &'a [Table],
}

/// A node, as the build half of a description sees it. `docs/layouts.md` says what each member is.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs, reason = "each is a name in the language")]
pub struct Logical<'a> {
    pub leaf: bool,
    pub this: u32,
    pub rank: u32,
    pub first: u32,
    pub count: u32,
    pub bounds: Bounds,
    pub children: [u32; 8],
    pub lane: u32,
    pub child_bounds: Bounds,
    pub carried: Carried,
    pub root_bounds: Bounds,
    pub root_reference: u32,
    /// The grid, and then the header.
    pub globals: &'a [u32],
}

/// A value that is too large for its field.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("`{field}` has {bits} bits, and cannot hold {}", *.value as i32)]
pub struct Overflow<'a> {
    /// The field's name.
    pub field: &'a str,
    /// Its size.
    pub bits: u32,
    /// What did not fit.
    pub value: u32,
}

/// Passes on a value that fits in `bits`.
#[inline(always)]
pub fn fit(value: u32, bits: u32, field: &str) -> Result<u32, Overflow<'_>> {
    if value >> bits == 0 { Ok(value) } else { Err(Overflow { field, bits, value }) }
}

/// The build half of a description.
pub trait Encode: Decode {
    /// What it stores.
    fn plan(&self) -> Plan<'_>;

    /// The grid's origin and step, then the globals.
    fn globals(&self, node: &Logical) -> Result<Vec<u32>, Overflow<'_>>;

    /// A node's reference.
    fn reference(&self, node: &Logical) -> Result<u32, Overflow<'_>>;

    /// Sets the bits of a node's records, for one lane.
    fn write(&self, words: &mut [u32], node: &Logical) -> Result<(), Overflow<'_>>;

    /// What a traversal will carry from a node, whose records are written, to one of its children.
    fn pass(&self, words: &[u32], this: u32, lane: u32, carried: &Carried) -> Option<Carried>;
}

impl Tree {
    /// The tree that a layout stores. One with child boxes puts even a lone leaf under a node.
    pub fn as_stored(&self, shape: &Shape) -> Cow<'_, Self> {
        let root = *self.root();
        if !(root.leaf && shape.child_boxes) {
            return Cow::Borrowed(self);
        }
        let nodes = vec![Node { first: 1, count: 1, leaf: false, ..root }, root];
        Cow::Owned(Self { nodes, items: self.items.clone(), depth: 2 })
    }

    /// Each node's place among those that a table holds, and how many those are.
    ///
    /// Whether a node is a leaf cannot be predicted, so a lane without a child goes to a spare last entry.
    #[inline(always)]
    fn numbered(&self, shape: &Shape, holds: Holds) -> (Vec<u32>, u32) {
        let own = |node: &Node| u32::from(holds == Holds::All || node.leaf == (holds == Holds::Leaf));
        if shape.order == Order::Siblings {
            let mut total = 0;
            let numbers = self.nodes.iter().map(|node| (total, total += own(node)).0).collect();
            return (numbers, total);
        }
        // Children come after their parent, so a pass backwards sizes every subtree, and a pass forwards places it.
        let spare = self.nodes.len();
        let mut numbers = vec![0; spare + 1];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            numbers[index] = (0..shape.width).fold(own(node), |size, lane| size + numbers[node.child_or(lane, spare)]);
        }
        let total = core::mem::take(&mut numbers[0]);
        for (index, node) in self.nodes.iter().enumerate() {
            let mut next = numbers[index] + if shape.order == Order::Pre { own(node) } else { 0 };
            for lane in 0..shape.width {
                let child = node.child_or(lane, spare);
                next += core::mem::replace(&mut numbers[child], select_unpredictable(child == spare, 0, next));
            }
            if shape.order == Order::Post {
                numbers[index] = next;
            }
        }
        (numbers, total)
    }
}

impl Node {
    #[inline(always)]
    fn child_or(&self, lane: u32, none: usize) -> usize {
        select_unpredictable(!self.leaf & (lane < self.count.into()), (self.first + lane) as usize, none)
    }
}

/// Each node's `this` and `node.rank`, and how many nodes there are, by [`Holds`]. Only what the tables need is
/// counted.
struct Numbers {
    lists: [(Vec<u32>, u32); 3],
    is_shared: bool,
    is_ranked: bool,
    /// The tree's own order is that of siblings.
    is_in_order: bool,
}

impl Numbers {
    #[inline(always)]
    fn new(tree: &Tree, shape: &Shape, tables: &[Table]) -> Self {
        let is_shared = tables.iter().any(|table| table.holds == Holds::All);
        let (is_ranked, is_in_order) =
            (tables.iter().any(|table| table.holds != Holds::All), shape.order == Order::Siblings);
        let mut lists = [(Vec::new(), tree.nodes.len() as u32), (Vec::new(), 0), (Vec::new(), 0)];
        if is_shared && !is_in_order {
            lists[0] = tree.numbered(shape, Holds::All);
        }
        if is_ranked {
            (lists[1], lists[2]) = (tree.numbered(shape, Holds::Interior), tree.numbered(shape, Holds::Leaf));
        }
        Self { lists, is_shared, is_ranked, is_in_order }
    }

    #[inline(always)]
    fn logical<'a>(&self, tree: &Tree, index: usize, common: &Logical<'a>) -> Logical<'a> {
        let Node { bounds, first, count, leaf } = tree.nodes[index];
        let rank = self.is_ranked.then(|| self.lists[1 + usize::from(leaf)].0[index]);
        let this = match (self.is_shared, self.is_in_order) {
            (true, true) => index as u32,
            (true, false) => self.lists[0].0[index],
            (false, _) => rank.unwrap_or(0),
        };
        // An empty tree's leaf holds the one triangle that pads it.
        Logical { leaf, this, rank: rank.unwrap_or(this), first, count: count.max(1).into(), bounds, ..*common }
    }
}

/// Appends where each table starts to the header, if there is one. Returns the size of it all.
#[inline(always)]
fn place_tables(globals: &mut Vec<u32>, tables: &[Table], numbers: &Numbers) -> usize {
    let size = |table: &Table| {
        numbers.lists[table.holds as usize].1.div_ceil(table.tile).max(1) as usize * table.words as usize
    };
    if let ([only], GRID_WORDS) = (tables, globals.len()) {
        return size(only);
    }
    let header = (globals.len() - GRID_WORDS + tables.len()).next_multiple_of(ALIGN_WORDS);
    tables.iter().fold(header, |start, table| {
        globals.push(start as u32);
        start + size(table).next_multiple_of(ALIGN_WORDS)
    })
}

/// Packs a tree of the layout's width. An error has the index of the node in [`Tree::as_stored`].
pub fn pack<'l, L: Encode>(layout: &'l L, tree: &Tree, geometry: &Geometry) -> Result<Packed, (usize, Overflow<'l>)> {
    let (shape, plan) = (layout.shape(), layout.plan());
    let tree = &*tree.as_stored(&shape);
    let numbers = Numbers::new(tree, &shape, plan.tables);
    let mut common =
        Logical { root_bounds: tree.root().bounds, children: [shape.unused.unwrap_or(0); 8], ..Logical::default() };
    let reference = |index: usize, common: &Logical| {
        layout.reference(&numbers.logical(tree, index, common)).map_err(|overflow| (index, overflow))
    };
    common.root_reference = reference(0, &common)?;
    let mut globals = layout.globals(&common).map_err(|overflow| (0, overflow))?;
    let size = place_tables(&mut globals, plan.tables, &numbers);
    // On the stack they cannot alias the words, so what is computed from them alone moves out of the loop.
    let fixed: [u32; MOST_GLOBALS] = core::array::from_fn(|word| globals.get(word).copied().unwrap_or(0));
    common.globals = &fixed;

    // Three spare bytes let the words be aligned wherever the allocator puts them.
    let mut bytes = vec![0u8; 4 * size + 3];
    let (before, words, _) = bytemuck::pod_align_to_mut::<u8, u32>(&mut bytes);
    let (skipped, header) = (before.len(), &globals[GRID_WORDS..]);
    words[..header.len()].copy_from_slice(header);
    let mut carried = Vec::new();
    if shape.carried > 0 {
        carried.resize(tree.nodes.len(), layout.root(words).unwrap_or_default().carried);
    }
    for (index, node) in tree.nodes.iter().enumerate() {
        let mut logical = numbers.logical(tree, index, &common);
        // Two references cost less than a mispredicted branch. Eight, interpreted, cost more.
        for lane in 0..if shape.width == 2 { 2 } else { node.children().len() } {
            let child = node.child_or(lane as u32, index);
            logical.children[lane] =
                select_unpredictable(child == index, common.children[0], reference(child, &common)?);
        }
        logical.carried = carried.get(index).copied().unwrap_or_default();
        for lane in 0..if node.leaf { plan.lanes[1] } else { plan.lanes[0] } {
            let inside_out = Bounds { min: node.bounds.max, max: node.bounds.min };
            let child_bounds = tree.nodes.get(node.child_or(lane, usize::MAX)).map_or(inside_out, |child| child.bounds);
            layout.write(words, &Logical { lane, child_bounds, ..logical }).map_err(|overflow| (index, overflow))?;
        }
        for (lane, child) in (0..).zip(if shape.carried > 0 { node.children() } else { 0..0 }) {
            // A layout that cannot read what it wrote is refused when the piece is decoded.
            carried[child] = layout.pass(words, reference(index, &common)?, lane, &logical.carried).unwrap_or_default();
        }
    }
    bytes.drain(..skipped);
    bytes.truncate(4 * size);

    let grid = |first: usize| core::array::from_fn(|axis| f32::from_bits(globals[first + axis]));
    let nodes =
        if shape.plain_binary { tree.nodes.len() } else { tree.nodes.iter().filter(|node| !node.leaf).count().max(1) };
    let mut arrays = vec![bytes];
    match shape.triangles {
        Encoding::Inline => arrays.push(gpu::pack_triangles(tree, geometry)),
        Encoding::Indexed => arrays.extend(q16::pack_triangles(tree, geometry)),
    }
    Ok(Packed { arrays, grid: Grid { origin: grid(0), step: grid(3) }, nodes: nodes as u32 })
}
