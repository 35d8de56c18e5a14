//! Where a world's files and instances lie on a GPU, and what to write there when the world changes.

use alloc::borrow::Cow;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use bvhcook_format::{Piece, Placement, TopNode};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

use super::memory::Directory;
use super::needs::Needs;
use super::surface_table::SurfaceTable;
use super::{Bindings, Error, Limits, Shader};
use crate::file::{File, Tables};
use crate::scene::Snapshot;
use crate::traverse::Stamped;

/// Changed records that lie no further apart than this are written as one.
const GAP_RECORDS: usize = 8;

/// Bytes to write, and their address.
pub type Write<'w> = (u64, Cow<'w, [u8]>);

/// One range of addresses that holds a world, for any graphics API. Each file goes in once, wherever there is room.
pub struct WorldMemory<'a> {
    bytes: u64,
    bindings: Bindings,
    shader: Shader,
    /// The first file, whose layout all the others must have.
    layout: (alloc::string::String, Option<Vec<u8>>),
    /// What the GPU has. It keeps the files open.
    written: Option<Written<'a>>,
}

struct Written<'a> {
    world: Snapshot<'a>,
    /// By their indices in the world.
    files: Vec<Option<Resident>>,
    top: Range<u64>,
    placements: Range<u64>,
}

/// Where a file lies: its [`SurfaceTable`], its pieces, and then its arrays.
#[derive(Clone)]
struct Resident {
    range: Range<u64>,
    first_piece: u32,
}

/// The address of each of a file's tables after the first, and the end. A shader finds a record by its number, so each
/// starts on a multiple of its stride.
fn lay_out(tables: &Tables, start: u64) -> (Vec<u64>, u64) {
    let mut end = start + SurfaceTable::of(tables).bytes;
    let pieces = (size_of::<Piece>() as u32, size_of_val(tables.pieces));
    let arrays = tables.array_kinds.iter().zip(*tables.arrays).map(|(array, bytes)| (array.stride, bytes.len()));
    let addresses = [pieces].into_iter().chain(arrays).map(|(stride, bytes)| {
        let address = end.next_multiple_of(16 * u64::from(stride));
        end = address + bytes as u64;
        address
    });
    (addresses.collect(), end.next_multiple_of(16))
}

/// What a file takes, wherever it starts.
fn room_for(tables: &Tables) -> u64 {
    let strides = tables.array_kinds.iter().map(|array| u64::from(array.stride)).sum::<u64>();
    lay_out(tables, 0).1 + 16 * (strides + size_of::<Piece>() as u64)
}

/// Twice what they take now, so that they seldom move.
fn room_for_records<T>(records: &[T]) -> u64 {
    (2 * records.len().max(32) * size_of::<T>()) as u64
}

impl<'a> WorldMemory<'a> {
    /// Makes room for a world, and `spare_bytes` more for the files that it will stream in. Nothing is written yet.
    ///
    /// The world needs a level, and all its levels one target that has a shader.
    pub fn new(world: &Snapshot<'a>, limits: Limits, spare_bytes: u64) -> Result<Self, Error> {
        let tables = world.tables();
        let first = tables.tables().next().ok_or(Error::EmptyWorld)?;
        let instances = room_for_records(&tables.top) + room_for_records(&tables.placements);
        let used = Self::START + instances + tables.tables().map(room_for).sum::<u64>();
        let bytes = used.saturating_add(spare_bytes).min(u64::MAX - 16).next_multiple_of(16);
        let bindings = Bindings::within(bytes, limits)?;
        let shader = Shader::of_tables(first)?.bindings(bindings);
        Ok(Self {
            bytes,
            bindings,
            shader,
            layout: (first.target.into(), first.description.map(Vec::from)),
            written: None,
        })
    }

    /// After the directory, and a row that says that materials matter.
    const START: u64 = size_of::<Directory>() as u64 + 16;

    /// The shader that traces it, whatever the world becomes.
    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    /// The bindings that it needs.
    pub fn bindings(&self) -> Bindings {
        self.bindings
    }

    /// The size of one binding.
    pub fn binding_bytes(&self, binding: u32) -> u64 {
        self.bindings.bytes_in(binding, self.bytes)
    }

    /// What to write so that the GPU has this world: the files that are new to it, and the instances and top nodes that
    /// have changed. [`Bindings::clip`] cuts each write to a binding. On an error nothing has changed.
    pub fn update(&mut self, world: &Snapshot<'a>) -> Result<Vec<Write<'_>>, Error> {
        let (before, now) = (self.written.as_ref().map(|written| written.world.tables()), world.tables());
        let is_alike =
            |tables: &&Tables| (tables.target, tables.description) == (&self.layout.0, self.layout.1.as_deref());
        if let Some(other) = now.tables().find(|tables| !is_alike(tables)) {
            return Err(Error::MixedTargets([self.layout.0.clone(), other.target.into()]));
        }
        let resident = |(index, file): (usize, &Option<Arc<File>>)| {
            let is_same = Arc::as_ptr(before?.files.get(index)?.as_ref()?).addr() == Arc::as_ptr(file.as_ref()?).addr();
            self.written.as_ref()?.files[index].clone().filter(|_| is_same)
        };
        let mut files = Vec::from_iter(now.files.iter().enumerate().map(resident));
        let fits = |range: &Range<u64>, bytes: usize| (bytes as u64 <= range.end - range.start).then(|| range.clone());
        let top = self.written.as_ref().and_then(|it| fits(&it.top, size_of_val(&now.top[..])));
        let placements = self.written.as_ref().and_then(|it| fits(&it.placements, size_of_val(&now.placements[..])));

        let kept = files.iter().flatten().map(|file| &file.range).chain(&top).chain(&placements);
        let mut arena =
            Arena { used: kept.cloned().chain(core::iter::once(0..Self::START)).collect(), bytes: self.bytes };
        let mut fresh = Vec::new();
        for (index, (file, resident)) in now.files.iter().zip(&mut files).enumerate() {
            if let (Some(file), None) = (file, &resident) {
                let range = arena.take(room_for(file.tables()))?;
                let first_piece = (lay_out(file.tables(), range.start).0[0] / size_of::<Piece>() as u64) as u32;
                *resident = Some(Resident { range, first_piece });
                fresh.push(index);
            }
        }
        let old_top = before.filter(|_| top.is_some()).map(|before| &before.top);
        // A placement that looks the same may be of a new file, with an old one's index.
        let old_placements = before.filter(|_| placements.is_some()).map(|before| &before.placements);
        let is_of_fresh = |index: usize| fresh.binary_search(&(now.placements[index].reserved[0] as usize)).is_ok();
        let changed = (changes(old_top, &now.top, |_| false), changes(old_placements, &now.placements, is_of_fresh));
        let top = top.map_or_else(|| arena.take(room_for_records(&now.top)), Ok)?;
        let placements = placements.map_or_else(|| arena.take(room_for_records(&now.placements)), Ok)?;

        let written = self.written.insert(Written { world: world.clone(), files, top, placements });
        Ok(written.writes(&fresh, changed))
    }
}

/// The runs of records that differ.
fn changes<T: Pod>(
    before: Option<&Stamped<T>>,
    now: &Stamped<T>,
    is_stale: impl Fn(usize) -> bool,
) -> Vec<Range<usize>> {
    let nothing = Stamped::default();
    let before = before.unwrap_or(&nothing);
    let differs =
        |&index: &usize| before.get(index).is_none_or(|it| bytes_of(it) != bytes_of(&now[index]) || is_stale(index));
    let mut runs: Vec<Range<usize>> = Vec::new();
    for index in now.changes(before).flatten().filter(differs) {
        match runs.last_mut() {
            Some(run) if index <= run.end + GAP_RECORDS => run.end = index + 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}

impl Written<'_> {
    fn writes(&self, fresh: &[usize], (top, placements): (Vec<Range<usize>>, Vec<Range<usize>>)) -> Vec<Write<'_>> {
        let world = self.world.tables();
        let mut writes =
            Vec::from([(0, [bytes_of(&self.directory()), bytes_of(&SurfaceTable::DOUBLE_SIDED)].concat().into())]);
        for &index in fresh {
            let (Some(file), Some(resident)) = (&world.files[index], &self.files[index]) else { continue };
            writes.extend(file_writes(file.tables(), resident.range.start));
        }
        for run in top {
            let address = self.top.start + (run.start * size_of::<TopNode>()) as u64;
            writes.push((address, cast_slice(&world.top[run]).into()));
        }
        for run in placements {
            let address = self.placements.start + (run.start * size_of::<Placement>()) as u64;
            let moved = Vec::from_iter(world.placements[run].iter().map(|placement| self.relocated(placement)));
            writes.push((address, cast_slice(&moved).to_vec().into()));
        }
        writes
    }

    /// Pieces and arrays count their records from address 0.
    fn directory(&self) -> Directory {
        let world = self.world.tables();
        let nodes = |tables: &Tables| tables.arrays[0].len() / tables.array_kinds[0].stride as usize;
        let mut directory = Directory {
            tables: [self.top.start as u32, self.placements.start as u32, 0],
            // With fewer, the shader would not look at the top tree.
            placements: world.placements.len().max(2) as u32,
            nodes: world.tables().map(nodes).max().unwrap_or(0) as u32,
            needs: Needs::WORLD | if world.has_cutouts { Needs::CUTOUTS } else { 0 },
            ..Directory::zeroed()
        };
        let kinds = world.tables().take(1).flat_map(|first| &first.array_kinds);
        directory.strides.iter_mut().zip(kinds).for_each(|(stride, array)| *stride = array.stride);
        directory
    }

    /// With its piece's number, and the address of its file's surface table in place of the file's index.
    fn relocated(&self, placement: &Placement) -> Placement {
        let [file, level] = placement.reserved;
        let Some(Resident { range, first_piece }) = &self.files[file as usize] else { return Placement::zeroed() };
        Placement {
            piece: placement.piece.wrapping_add(*first_piece),
            reserved: [range.start as u32, level],
            ..*placement
        }
    }
}

fn file_writes<'w>(tables: &'w Tables, start: u64) -> impl Iterator<Item = Write<'w>> {
    let (addresses, mut pieces) = (lay_out(tables, start).0, tables.pieces.to_vec());
    for piece in &mut pieces {
        for (([first, _], array), address) in piece.ranges.iter_mut().zip(&tables.array_kinds).zip(&addresses[1..]) {
            *first = first.wrapping_add((address / u64::from(array.stride)) as u32);
        }
    }
    let SurfaceTable { rows, sections, .. } = SurfaceTable::of(tables);
    let surfaces = sections.into_iter().map(move |(offset, buffer)| (start + offset, buffer.bytes.into()));
    let owned = [cast_slice(&rows).to_vec(), cast_slice(&pieces).to_vec()].map(Cow::from);
    [start]
        .into_iter()
        .chain(addresses)
        .zip(owned.into_iter().chain(tables.arrays.bytes.map(Cow::from)))
        .chain(surfaces)
}

/// Hands out the first gap that is large enough.
struct Arena {
    used: Vec<Range<u64>>,
    bytes: u64,
}

impl Arena {
    fn take(&mut self, bytes: u64) -> Result<Range<u64>, Error> {
        self.used.sort_by_key(|range| range.start);
        let ends = self.used.iter().skip(1).map(|next| next.start).chain([self.bytes]);
        let gap = self.used.iter().zip(ends).find(|(range, end)| end - range.end >= bytes);
        let start = gap.ok_or(Error::OutOfRoom(bytes))?.0.end;
        self.used.push(start..start + bytes);
        Ok(start..start + bytes)
    }
}
