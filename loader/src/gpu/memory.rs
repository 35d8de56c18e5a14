//! A target's bytes, and where the shader expects them.

use alloc::vec::Vec;

use bvhcook_format::{Piece, Placement, SECTION_ALIGN, TopNode};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

use super::needs::Needs;
use super::surface_table::SurfaceTable;
use super::{Buffer, Error};
use crate::file::{PartId, Tables};
use crate::query::View;
use crate::traverse::Files;

impl View<'_> {
    /// All that a traversal of this target reads: `top`, `placements` and `pieces`, and then the layout's own arrays.
    ///
    /// A world has none: its levels do.
    pub fn buffers(&self) -> impl Iterator<Item = Buffer<'_>> {
        self.level_tables().into_iter().flat_map(|tables| {
            let shared = [
                Buffer::of("top", tables.top.all()),
                Buffer::of("placements", tables.placements.all()),
                Buffer::of("pieces", tables.pieces),
            ];
            let own = tables.array_kinds.iter().zip(*tables.arrays);
            shared.into_iter().chain(own.map(|(array, bytes)| Buffer { name: array.name, stride: array.stride, bytes }))
        })
    }

    pub(super) fn level_tables(&self) -> Result<&Tables<'_>, Error> {
        if let Files::One(tables) = self.files() { Ok(tables) } else { Err(Error::IsWorld) }
    }
}

/// The start of the memory, as `level.wgsl` reads it. A bit for each skipped part follows, and then a [`SurfaceTable`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Directory {
    /// The addresses of `top`, `placements` and `pieces`.
    pub tables: [u32; 3],
    pub zero: u32,
    pub placements: u32,
    pub nodes: u32,
    pub parts: u32,
    /// See [`Needs::features`].
    pub needs: u32,
    pub arrays: [u32; 4],
    pub strides: [u32; 4],
}

// The shader has these sizes written out.
const _: () = assert!(size_of::<Directory>() == 64 && size_of::<TopNode>() == 256);
const _: () = assert!(size_of::<Placement>() == 160 && size_of::<Piece>() == 96);

/// The shader's addresses have 32 bits.
const MOST_BYTES: u64 = 1 << 32;

/// What a device lets a level use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size of one storage binding.
    pub binding_bytes: u64,
    /// How many the level may take.
    pub bindings: u32,
}

impl Limits {
    /// WebGPU's defaults, less two bindings for rays and answers.
    pub const WEBGPU: Self = Self { binding_bytes: 128 << 20, bindings: 6 };
}

/// How a [`Memory`] is cut into storage bindings, numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bindings {
    /// How many there are.
    pub count: u32,
    /// The size of each but the last, which may be smaller: a multiple of 16.
    pub bytes: u64,
}

impl Bindings {
    /// For any level that fits one binding.
    pub const ONE: Self = Self { count: 1, bytes: MOST_BYTES };
}

/// One range of addresses that holds a directory, any cut-outs and attributes, and then each of [`View::buffers`],
/// unchanged.
///
/// The shader reads a level through addresses, so a level takes one binding, or as few as its size needs.
#[derive(Debug)]
pub struct Memory<'a> {
    directory: Vec<u8>,
    placed: Vec<(u64, Buffer<'a>)>,
    bytes: u64,
    bindings: Bindings,
    pub(super) needs: Needs,
}

impl<'a> Memory<'a> {
    /// Where the directory's bits of skipped parts start. See [`Memory::skipped_bits`].
    pub const SKIPPED: u64 = size_of::<Directory>() as u64;

    /// Places a view's target, all of it: the view's filters are not applied.
    pub fn new(view: &'a View, limits: Limits) -> Result<Self, Error> {
        let level = view.level_tables()?;
        let (parts, needs) = (level.parts.len(), Needs::of(level));
        let mut rows = alloc::vec![[0; 4]; parts.div_ceil(128)];
        let (start, surfaces) = (Self::SKIPPED + size_of_val(&rows[..]) as u64, SurfaceTable::of(level));
        rows.extend(surfaces.rows);
        let mut end = start + surfaces.bytes;
        let mut placed = Vec::from_iter(surfaces.sections.iter().map(|&(offset, buffer)| (start + offset, buffer)));
        placed.extend(view.buffers().map(|buffer| {
            let address = end.next_multiple_of(SECTION_ALIGN);
            end = address + buffer.bytes.len() as u64;
            (address, buffer)
        }));
        let bytes = end.next_multiple_of(16);
        let bindings = Bindings::within(bytes, limits)?;

        let (tables, arrays) = placed[surfaces.sections.len()..].split_at(3);
        let mut directory = Directory {
            tables: core::array::from_fn(|index| tables[index].0 as u32),
            placements: level.placements.len() as u32,
            nodes: arrays.first().map_or(0, |(_, nodes)| nodes.count() as u32),
            parts: parts as u32,
            needs: needs.features,
            ..Directory::zeroed()
        };
        for (index, (address, array)) in arrays.iter().enumerate() {
            (directory.arrays[index], directory.strides[index]) = (*address as u32, array.stride);
        }
        Ok(Self { directory: [bytes_of(&directory), cast_slice(&rows)].concat(), placed, bytes, bindings, needs })
    }

    /// What to write at [`Memory::SKIPPED`] so that rays pass through these of a level's `parts` parts.
    pub fn skipped_bits(parts: usize, skipped: &[PartId]) -> Vec<u8> {
        let mut bits = alloc::vec![0; parts.div_ceil(32) * 4];
        for part in skipped.iter().map(|part| part.0 as usize).filter(|&part| part < parts) {
            bits[part / 8] |= 1 << (part % 8);
        }
        bits
    }

    /// The size of the whole.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The bindings that it needs.
    pub fn bindings(&self) -> Bindings {
        self.bindings
    }

    /// Each buffer with its address, the directory first. The bytes between them are never read.
    pub fn buffers(&self) -> impl Iterator<Item = (u64, Buffer<'_>)> {
        [(0, Buffer { name: "directory", stride: 4, bytes: &self.directory })].into_iter().chain(self.placed.clone())
    }

    /// The size of one binding.
    pub fn binding_bytes(&self, binding: u32) -> u64 {
        self.bindings.bytes_in(binding, self.bytes)
    }

    /// What to copy into one binding, and at which offsets.
    pub fn copies(&self, binding: u32) -> impl Iterator<Item = (u64, &[u8])> {
        self.buffers().filter_map(move |(address, buffer)| self.bindings.clip(binding, address, buffer.bytes))
    }
}

impl Bindings {
    /// As few as hold so many bytes.
    pub(super) fn within(bytes: u64, limits: Limits) -> Result<Self, Error> {
        // A power of two makes finding an address's binding a shift.
        let window = 1 << limits.binding_bytes.clamp(16, MOST_BYTES).ilog2();
        let limit = (window * u64::from(limits.bindings)).max(limits.binding_bytes).min(MOST_BYTES);
        if bytes > limit {
            return Err(Error::TooLarge { bytes, limit });
        }
        let split = Self { count: bytes.div_ceil(window) as u32, bytes: window };
        Ok(if bytes <= limits.binding_bytes { Self::ONE } else { split })
    }

    /// The size of one binding, where they hold `total` bytes together.
    pub(super) fn bytes_in(self, binding: u32, total: u64) -> u64 {
        total.saturating_sub(u64::from(binding) * self.bytes).min(self.bytes)
    }

    /// The part of the bytes at `address` that lies in one binding, and its offset there.
    pub fn clip(self, binding: u32, address: u64, bytes: &[u8]) -> Option<(u64, &[u8])> {
        let first = u64::from(binding) * self.bytes;
        let (start, end) = (address.max(first), (address + bytes.len() as u64).min(first + self.bytes));
        (start < end).then(|| (start - first, &bytes[(start - address) as usize..(end - address) as usize]))
    }
}
