//! Shares one node's leaves out among blocks, and writes those.

use std::cmp::Reverse;

use bvhcook_format::layouts::packed::block::{
    Column, Corners, Form, Header, MAX_INDEXED, MAX_LEAF, MAX_LEAVES, MAX_VERTICES,
};
use bvhcook_format::three;
use bvhcook_format::tree::{Geometry, Triangle, append};
use bytemuck::Zeroable;

/// The most vertices that one node's leaves can have.
const NODE_VERTICES: usize = 3 * MAX_LEAF * MAX_LEAVES;

/// Some of a node's vertices, a bit each.
#[derive(Clone, Copy, Default)]
struct VertexSet([u64; NODE_VERTICES / 64]);

impl VertexSet {
    fn union(self, other: Self) -> Self {
        Self(three!(|word| self.0[word] | other.0[word]))
    }

    fn len(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }
}

/// Numbers vertices in the order in which they come.
struct Numbering {
    vertices: [u32; NODE_VERTICES],
    count: u8,
    /// A hash table. An entry is one more than a number, so that 0 is free.
    table: [u8; 1024],
}

impl Numbering {
    fn number(&mut self, vertex: u32) -> u8 {
        let mut slot = (vertex.wrapping_mul(0x9e37_79b9) >> 22) as usize;
        while self.table[slot] != 0 && self.vertices[usize::from(self.table[slot]) - 1] != vertex {
            slot = (slot + 1) % self.table.len();
        }
        if self.table[slot] == 0 {
            self.vertices[usize::from(self.count)] = vertex;
            self.count += 1;
            self.table[slot] = self.count;
        }
        self.table[slot] - 1
    }
}

/// Triangles in order of id, whose corners are numbered within their node.
#[derive(Clone, Copy, Default)]
struct Leaf {
    triangles: [Triangle; MAX_LEAF],
    count: usize,
    vertices: VertexSet,
}

impl Leaf {
    fn new(items: &[u32], geometry: &Geometry, numbering: &mut Numbering) -> Self {
        let mut leaf = Self { count: items.len(), ..Self::default() };
        for (triangle, &item) in leaf.triangles.iter_mut().zip(items) {
            *triangle = geometry.triangles[item as usize];
            for corner in &mut triangle.corners {
                *corner = numbering.number(*corner).into();
                leaf.vertices.0[*corner as usize / 64] |= 1 << (*corner % 64);
            }
        }
        leaf.triangles[..leaf.count].sort_unstable_by_key(|triangle| triangle.id);
        leaf
    }
}

/// Appends the blocks of the lanes that have items. Tells `place` each such lane, its block's offset, and its leaf there.
pub fn pack_leaves(
    lanes: [&[u32]; MAX_LEAVES],
    geometry: &Geometry,
    bytes: &mut Vec<u8>,
    mut place: impl FnMut(usize, usize, usize),
) {
    let mut numbering = Numbering { vertices: [0; _], count: 0, table: [0; _] };
    let leaves = lanes.map(|items| Leaf::new(items, geometry, &mut numbering));
    for group in group(&leaves).into_iter().filter(|group| group.lanes != 0) {
        let (mut members, mut count) = ([&leaves[0]; MAX_LEAVES], 0);
        for lane in bits(group.lanes) {
            place(lane, bytes.len(), count);
            (members[count], count) = (&leaves[lane], count + 1);
        }
        let (mut positions, mut numbers, mut vertices) = ([[0; MAX_VERTICES]; 3], [0; NODE_VERTICES], 0);
        for (word, &set) in group.vertices.0.iter().enumerate() {
            for vertex in bits(set).map(|bit| 64 * word + bit) {
                let position = geometry.positions[numbering.vertices[vertex] as usize];
                (0..3).for_each(|axis| positions[axis][vertices] = position[axis].to_bits());
                (numbers[vertex], vertices) = (vertices as u8, vertices + 1);
            }
        }
        write_block(&members[..count], three!(|axis| &positions[axis][..vertices]), &numbers, bytes);
    }
}

fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// The leaves of one block.
#[derive(Clone, Copy, Default)]
struct Group {
    lanes: u64,
    vertices: VertexSet,
    size: u32,
}

/// Joins the two groups that share most vertices, for as long as any two fit a block.
fn group(leaves: &[Leaf; MAX_LEAVES]) -> [Group; MAX_LEAVES] {
    let mut groups: [Group; MAX_LEAVES] = std::array::from_fn(|lane| {
        let Leaf { count, vertices, .. } = leaves[lane];
        Group { lanes: u64::from(count > 0) << lane, vertices, size: vertices.len() }
    });
    let mut live = groups.iter().fold(0, |live, group| live | group.lanes);
    loop {
        let pairs = bits(live).flat_map(|second| bits(live % (1 << second)).map(move |first| (first, second)));
        let fitting = pairs.filter_map(|(first, second)| {
            let size = groups[first].vertices.union(groups[second].vertices).len();
            (size as usize <= MAX_VERTICES).then_some((
                groups[first].size + groups[second].size - size,
                Reverse(size),
                first,
                second,
            ))
        });
        let Some((_, Reverse(size), first, second)) = fitting.max() else { return groups };
        let Group { lanes, vertices, .. } = std::mem::take(&mut groups[second]);
        groups[first] =
            Group { lanes: groups[first].lanes | lanes, vertices: groups[first].vertices.union(vertices), size };
        live &= !(1 << second);
    }
}

/// `numbers` takes the leaves' corners to indices in `positions`, which has the bits of each axis.
fn write_block(leaves: &[&Leaf], positions: [&[u32]; 3], numbers: &[u8], bytes: &mut Vec<u8>) {
    let start = bytes.len();
    append(bytes, Header::zeroed());
    for leaf in leaves {
        let mut lanes = [Corners::default(); MAX_LEAF];
        for (lane, triangle) in lanes.iter_mut().zip(&leaf.triangles[..leaf.count]) {
            *lane = Corners::new(three!(|corner| numbers[triangle.corners[corner] as usize]));
        }
        append(bytes, lanes);
    }
    let columns = positions.map(|values| write_column(values, start, bytes));
    let (first_id, ids) = write_ids(leaves, start, bytes);
    bytes[start..][..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&Header { columns, first_id, ids }));
    bytes.resize(bytes.len().next_multiple_of(2), 0);
}

/// Takes the smaller of the two forms that hold these values.
fn write_column(values: &[u32], block: usize, bytes: &mut Vec<u8>) -> Column {
    let base = values.iter().copied().min().unwrap_or(0);
    let varying = values.iter().fold(0, |bits, value| bits | (value - base));
    let width = (u32::BITS - varying.leading_zeros()).saturating_sub(varying.trailing_zeros());
    // A top nibble is the low half of its byte, and a word only shifts down.
    let nibbles = if varying >> 28 == 0 { width.div_ceil(4) } else { 2 * width.div_ceil(8) };
    let direct_size = (values.len() * nibbles as usize).div_ceil(2);

    let (mut distinct, mut indices) = ([0; MAX_INDEXED], [0; MAX_VERTICES]);
    let count = index(values, &mut distinct, &mut indices);
    let count = count.filter(|count| count * width.div_ceil(8) as usize + values.len().div_ceil(2) < direct_size);
    let (form, stored) = match count {
        Some(count) => (Form::indexed(width.div_ceil(8)), &distinct[..count]),
        None => (Form::direct(nibbles), values),
    };
    let shift = varying.leading_zeros() - form.bits().leading_zeros();
    let byte = |value: u32, row: usize| ((value - base) << shift).to_be_bytes()[row];

    let has_top_nibble = count.is_none() && nibbles % 2 == 1;
    if has_top_nibble {
        indices.iter_mut().zip(values).for_each(|(nibble, &value)| *nibble = byte(value, 0));
    }
    if has_top_nibble || count.is_some() {
        let pairs = &indices.as_chunks().0[..values.len().div_ceil(2)];
        bytes.extend(pairs.iter().rev().map(|[first, second]| first << 4 | second));
    }
    let offset = bytes.len() - block;
    for row in (0..4).filter(|&row| form.bits().to_be_bytes()[row] == 0xff) {
        bytes.extend(stored.iter().map(|&value| byte(value, row)));
    }
    Column::new(base, shift, form, offset, stored.len())
}

/// Lists the distinct values and each one's place among them, and returns their number, if they are few enough.
fn index(values: &[u32], distinct: &mut [u32; MAX_INDEXED], indices: &mut [u8; MAX_VERTICES]) -> Option<usize> {
    let (mut left, mut count) = (u32::MAX >> (32 - values.len()), 0);
    let mut padded = [0; MAX_VERTICES];
    padded[..values.len()].copy_from_slice(values);
    let mut found = [0; MAX_VERTICES];
    while left != 0 {
        let value = padded[left.trailing_zeros() as usize];
        *distinct.get_mut(count)? = value;
        let mut same = 0;
        for vertex in 0..MAX_VERTICES {
            same |= u32::from(padded[vertex] == value) << vertex;
            found[vertex] = if padded[vertex] == value { count as u8 } else { found[vertex] };
        }
        (left, count) = (left & !same, count + 1);
    }
    indices[..values.len()].copy_from_slice(&found[..values.len()]);
    Some(count)
}

/// Returns the header's two fields.
fn write_ids(leaves: &[&Leaf], block: usize, bytes: &mut Vec<u8>) -> (u32, u16) {
    let (mut runs, mut count, mut starts) = ([(0, false); MAX_LEAF * MAX_LEAVES], 0, 0u64);
    for (number, leaf) in leaves.iter().enumerate() {
        for (triangle, slot) in leaf.triangles[..leaf.count].iter().zip(number * MAX_LEAF..) {
            runs[count] = (i64::from(triangle.id) - slot as i64, triangle.flipped);
            let is_start = count == 0 || runs[count] != runs[count - 1];
            (starts, count) = (starts | u64::from(is_start) << slot, count + usize::from(is_start));
        }
    }
    let first_id = runs[..count].iter().map(|run| run.0).min().unwrap_or(0);
    let fields = runs[..count].iter().map(|&(id, flipped)| u64::from((id - first_id) as u32) << 1 | u64::from(flipped));
    let width = u64::BITS - fields.clone().fold(0, |bits, field| bits | field).leading_zeros();

    // The first run's field ends on a byte.
    let (mut pending, mut pending_bits) = (0u64, (count as u32 * width).wrapping_neg() % 8);
    for field in fields.rev() {
        (pending, pending_bits) = (pending | field << pending_bits, pending_bits + width);
        let (whole, length) = (pending_bits / 8, bytes.len());
        append(bytes, pending);
        bytes.truncate(length + whole as usize);
        (pending, pending_bits) = (pending >> (8 * whole), pending_bits % 8);
    }
    let offset = bytes.len() - block;
    bytes.extend_from_slice(&starts.to_le_bytes()[..leaves.len()]);
    (first_id as u32, Header::ids(offset, width))
}
