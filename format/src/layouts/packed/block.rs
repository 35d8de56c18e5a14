//! A block of `packed`: up to eight leaves of eight triangles, over 32 shared vertices.
//!
//! Each axis has a [`Column`] of offsets from a base, taken between the floats' bits, so nothing is rounded. A column
//! is stored as rows, one for each byte of the offsets. A row fits a register, and one byte shuffle then fetches that
//! byte for all 24 corners of a leaf. Levels repeat coordinates, so a column may hold each only once, behind indices.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i16x8, u8x16, u8x32, u16x8, u16x16, u32x8};

use super::shuffle::{join, look_up};
use crate::layouts::support::widen;
use crate::{Axis, Label, Points, Triangles, three};

/// The most leaves in a block.
pub const MAX_LEAVES: usize = 8;
/// The most triangles in a leaf.
pub const MAX_LEAF: usize = 8;
/// The most vertices in a block.
pub const MAX_VERTICES: usize = 32;
/// The most values in an indexed column.
pub const MAX_INDEXED: usize = 16;

/// No header leads further than this from its block's start, so one bounds check serves a whole leaf.
pub const REACH: usize = 1024 + 16;

/// The start of a block. A [`Corners`] for each lane of each leaf follows it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Header {
    /// The vertices' x, y and z.
    pub columns: [Column; 3],
    /// Added to every id.
    pub first_id: u32,
    /// See [`Header::ids`].
    pub ids: u16,
}

const _: () = assert!(size_of::<Header>() == 27);

impl Header {
    /// Ids come in *runs* that go up by one from lane to lane. A bit for each lane, from `offset` up, marks where a
    /// run starts. Each run has a field of `width` bits, from `offset` down.
    #[inline]
    pub fn ids(offset: usize, width: u32) -> u16 {
        offset as u16 | (width as u16) << 10
    }
}

/// A triangle's three vertices, in five bits each, and a top bit that says that the lane is in use.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Corners(u16);

impl Corners {
    /// Of a lane that is in use.
    #[inline]
    pub fn new([a, b, c]: [u8; 3]) -> Self {
        Self(u16::from(a) | u16::from(b) << 5 | u16::from(c) << 10 | 1 << 15)
    }
}

/// One coordinate of a block's vertices. Its bits are `base + (word >> shift)`, where [`Form`] says what a word is.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Column {
    fields: [u8; 3],
    base: u32,
}

impl Column {
    /// Rows of `length` bytes go up from `offset`, and a row of nibbles goes down from it.
    #[inline]
    pub fn new(base: u32, shift: u32, form: Form, offset: usize, length: usize) -> Self {
        let [fields @ .., _] = (shift | (length as u32 - 1) << 5 | form.0 << 10 | (offset as u32) << 14).to_le_bytes();
        Self { fields, base }
    }
}

/// Which bytes of a column's words are stored, and how a vertex finds its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form(u32);

impl Form {
    /// Each vertex has a word of so many nibbles, up to eight. With an odd number, the row of nibbles is its top byte.
    #[inline]
    pub const fn direct(nibbles: u32) -> Self {
        Self(nibbles)
    }

    /// Each vertex has an index in the row of nibbles, to a word of one to four bytes.
    #[inline]
    pub const fn indexed(bytes: u32) -> Self {
        Self(8 + bytes)
    }

    /// The bits of a word that are stored. The rest are zeros.
    #[inline]
    pub const fn bits(self) -> u32 {
        let nibbles = if self.0 <= 8 { self.0 } else { 2 * (self.0 - 8) };
        if nibbles > 8 { 0 } else { !(u32::MAX.unbounded_shr(4 * nibbles)) >> (nibbles % 2 * 4) }
    }
}

/// A [`Form`] as masks, since no CPU could predict a branch on it.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Masks {
    bits: u32,
    index_nibble: u32,
    index_vertex: u32,
    has_top_nibble: u32,
}

const MASKS: [Masks; 16] = {
    let (mut masks, mut form) = ([Masks { bits: 0, index_nibble: 0, index_vertex: 0, has_top_nibble: 0 }; 16], 0);
    while form < 16 {
        masks[form as usize] = Masks {
            bits: Form(form).bits(),
            index_nibble: if form > 8 { 0x0f0f_0f0f } else { 0 },
            index_vertex: if form > 8 { 0 } else { !0 },
            has_top_nibble: if form < 8 && form % 2 == 1 { !0 } else { 0 },
        };
        form += 1;
    }
    masks
};

/// One leaf of a block.
#[derive(Clone, Copy)]
pub(super) struct Leaf<'a> {
    block: &'a [u8; REACH],
    number: usize,
}

impl<'a> Leaf<'a> {
    /// Only the low bits of `number` count.
    #[inline(always)]
    pub fn new(block: &'a [u8; REACH], number: usize) -> Self {
        Self { block, number: number % MAX_LEAVES }
    }

    /// The callers' offsets have so few bits that the compiler drops the bounds check.
    #[inline(always)]
    fn read<T: Pod>(&self, offset: usize) -> T {
        bytemuck::pod_read_unaligned(&self.block[offset..][..size_of::<T>()])
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S) -> u16x8<S> {
        let offset = size_of::<Header>() + self.number * size_of::<[Corners; MAX_LEAF]>();
        u8x16::from_slice(simd, &self.block[offset..][..16]).bitcast()
    }

    #[inline(always)]
    pub fn label(&self, lane: usize) -> Option<Label> {
        let Header { first_id, ids, .. } = self.read(0);
        let (offset, width) = (usize::from(ids % 1024), u32::from(ids >> 10));
        let slot = (self.number * MAX_LEAF + lane % MAX_LEAF) as u32;
        let runs = (self.read::<u64>(offset) << (63 - slot)).count_ones();
        let bit = (8 * offset).checked_sub((runs * width) as usize)?;
        let field = self.read::<u64>(bit / 8 % 1024) >> (bit % 8) & ((1 << width) - 1);
        Some(Label { id: first_id.wrapping_add((field >> 1) as u32).wrapping_add(slot), flipped: field & 1 != 0 })
    }

    /// One coordinate of each triangle's three corners.
    #[inline(always)]
    fn coordinates<S: Simd>(&self, axis: Axis, vertices: u8x32<S>) -> [f32x8<S>; 3] {
        let (simd, column) = (vertices.simd, axis as usize * size_of::<Column>());
        let (fields, base) = (self.read::<u32>(column), self.read::<u32>(column + 3));
        let (shift, length) = (fields % 32, (fields >> 5) as usize % 32 + 1);
        let (masks, offset) = (&const { &MASKS }[(fields >> 10) as usize % 16], (fields >> 14) as usize);

        let pairs = u8x32::block_splat(u8x16::from_slice(simd, &self.block[offset.wrapping_sub(16) % 512..][..16]));
        let pairs = pairs.swizzle_dyn_within_blocks((vertices >> 1) ^ 15);
        let nibbles = (vertices & 1).simd_eq(0).select(high_nibbles(pairs), pairs);
        let indices = nibbles & bytes_of(simd, masks.index_nibble) | vertices & bytes_of(simd, masks.index_vertex);

        let top_row = offset.wrapping_sub(length & masks.has_top_nibble as usize) % 512;
        let top = choose(masks.has_top_nibble, nibbles, self.look_up(top_row, indices));
        let [high, middle, low] = three!(|row| self.look_up(top_row + (row + 1) * length, indices));
        let words = join([low, middle, high, top]);
        let shift = u32x8::splat(simd, shift);
        three!(|corner| (((words[corner] & masks.bits) >> shift) + base).bitcast())
    }

    #[inline(always)]
    fn look_up<S: Simd>(&self, row: usize, indices: u8x32<S>) -> u8x32<S> {
        look_up(self.block[row..].first_chunk().unwrap_or(&[0; _]), indices)
    }
}

/// In the low half of each byte. The high half holds anything.
#[inline(always)]
fn high_nibbles<S: Simd>(bytes: u8x32<S>) -> u8x32<S> {
    (bytes.bitcast::<u16x16<S>>() >> 4).bitcast()
}

#[inline(always)]
fn choose<S: Simd>(mask: u32, if_set: u8x32<S>, if_clear: u8x32<S>) -> u8x32<S> {
    if_clear ^ ((if_clear ^ if_set) & bytes_of(if_set.simd, mask))
}

#[inline(always)]
fn bytes_of<S: Simd>(simd: S, mask: u32) -> u8x32<S> {
    u32x8::splat(simd, mask).bitcast()
}

/// The vertex of each corner. Each half has four triangles: their first corners, their second, their third, and zeros.
#[inline(always)]
fn vertices_of<S: Simd>(triangles: u16x8<S>) -> u8x32<S> {
    let words = widen(triangles);
    let bytes = words & 0x1f | words << 3 & 0x1f00 | words << 6 & 0x1f_0000;
    let by_corner = u8x16::simd_from(words.simd, [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]);
    bytes.bitcast::<u8x32<S>>().swizzle_dyn_within_blocks(u8x32::block_splat(by_corner))
}

impl<S: Simd> Triangles<S> for (S, Leaf<'_>) {
    #[inline(always)]
    fn lanes(&self) -> u32 {
        self.1.triangles(self.0).bitcast::<i16x8<S>>().simd_lt(0).to_bitmask() as u32
    }

    #[inline(always)]
    fn corners(&self, axes: [Axis; 3], map: impl Fn(Points<S>) -> Points<S>) -> [Points<S>; 3] {
        let vertices = vertices_of(self.1.triangles(self.0));
        let rows = three!(|row| self.1.coordinates(axes[row], vertices));
        three!(|corner| map(three!(|row| rows[row][corner])))
    }
}
