//! Finds the sections that one target needs, as typed slices.

use alloc::vec::Vec;
use core::num::NonZeroUsize;

use bvhcook_format::layouts::custom::CustomLayout;
use bvhcook_format::layouts::{LayoutKind, Target, gpu_bake};
use bvhcook_format::surfaces::Surfaces;
use bvhcook_format::{self as format, Array, Arrays, Container, Kind, Ref, Section};
use bytemuck::Pod;
use once_cell::race::{OnceBox, OnceNonZeroUsize};

use super::compiled::is_compiled;
use super::error::Error;
use super::kept_nodes::KeptNodes;
use super::mixed_records::MixedRecords;

/// The shared sections and those of one target, as they lie in the file. Nothing says that they are sound.
#[allow(missing_docs, reason = "each is the section of that name")]
pub struct Tables<'a> {
    pub pieces: &'a [format::Piece],
    pub top: MixedRecords<'a, format::TopNode, format::ShortTopNode>,
    pub placements: MixedRecords<'a, format::Placement, format::ShortPlacement>,
    pub parts: &'a [format::SourcePart],
    pub nodes: &'a [format::SourceNode],
    pub runs: &'a [format::Run],
    pub primitives: &'a [format::SourcePrimitive],
    pub materials: &'a [format::SourceMaterial],
    pub layers: &'a [format::Text],
    pub strings: &'a [u8],
    pub extras: &'a [format::Extras],
    pub node_poses: &'a [u32],
    pub surfaces: Surfaces<'a>,
    pub(crate) summary: &'a format::Summary,
    pub(crate) record: &'a [u8],
    pub(crate) description: Option<&'a [u8]>,
    pub(crate) container: Container<'a>,
    pub(crate) target: &'a str,
    pub(crate) array_kinds: Vec<Array>,
    pub(crate) arrays: Arrays<'a>,
    /// See [`Tables::find_dominant`].
    pub(crate) dominant: Option<u32>,
    /// Empty after a lazy open.
    pub(crate) kept_nodes: KeptNodes,
    /// The hashes of the parts' names, sorted, each with its part. A lazy open leaves it for its first use.
    pub(super) part_index: OnceBox<Vec<(u64, u32)>>,
    /// See [`Tables::cell_cook`]. A query fills it, so it must not allocate.
    cell_cook: OnceNonZeroUsize,
}

/// Hands out sections, and remembers which were asked for.
struct Reader<'a, F> {
    container: Container<'a>,
    target: &'a str,
    bytes_of: F,
    known: Vec<format::Name<16>>,
}

impl<'a, F: FnMut(&Section) -> Result<&'a [u8], Error>> Reader<'a, F> {
    fn array(&mut self, Array { name, stride }: Array) -> Result<&'a [u8], Error> {
        let section = self.container.find(self.target, name).ok_or(format::Error::MissingSection(name))?;
        if section.stride != stride {
            return Err(
                format::Error::Malformed { section: section.id(), cause: "its records have the wrong size" }.into()
            );
        }
        self.known.push(section.name);
        (self.bytes_of)(section)
    }

    fn records<T: Pod>(&mut self, name: &'static str) -> Result<&'a [T], Error> {
        self.array(Array { name, stride: size_of::<T>() as u32 }).map(bytemuck::cast_slice)
    }

    /// Only a level of many placements has the second section.
    fn mixed_records<Full: Pod + From<Short>, Short: Pod>(
        &mut self,
        [full, short]: [&'static str; 2],
    ) -> Result<MixedRecords<'a, Full, Short>, Error> {
        // A shared one is known even to a target that has its own in its place.
        self.known.extend(format::Name::new(short));
        let short = self.container.find(self.target, short).map(|_| self.records(short)).transpose()?;
        Ok(MixedRecords::new(self.records(full)?, short.unwrap_or_default()))
    }

    /// Empty if the file lacks it.
    fn optional_array(&mut self, name: &'static str, stride: u32) -> Result<&'a [u8], Error> {
        if self.container.find(self.target, name).is_some() { self.array(Array { name, stride }) } else { Ok(&[]) }
    }

    fn optional_records<T: Pod>(&mut self, name: &'static str) -> Result<&'a [T], Error> {
        Ok(bytemuck::try_cast_slice(self.optional_array(name, size_of::<T>() as u32)?).unwrap_or_default())
    }
}

impl<'a> Tables<'a> {
    /// `bytes_of` gives a section's decoded bytes, on a multiple of 8. `custom` gives any view for a description.
    pub(super) fn read(
        container: Container<'a>,
        target: &'a str,
        custom: impl FnOnce(Option<&[u8]>) -> Result<Option<&'a dyn CustomLayout>, Error>,
        bytes_of: impl FnMut(&Section) -> Result<&'a [u8], Error>,
    ) -> Result<Self, Error> {
        let mut reader = Reader { container, target, bytes_of, known: Vec::with_capacity(32) };
        // A description comes first: it may be older than a built-in target of the same name.
        let is_described = container.find(target, "description").is_some();
        let description = is_described.then(|| reader.records("description")).transpose()?;
        let custom = custom(description)?;
        let (layout, array_kinds) = match (custom, Target::named(target)) {
            (Some(custom), _) => (LayoutKind::Custom, custom.outline().arrays().collect()),
            (None, Some(built_in)) => (built_in.layout, built_in.arrays.to_vec()),
            (None, None) => return Err(Error::UnknownTarget(target.into())),
        };
        if !is_compiled(layout) {
            return Err(Error::NeedsTarget { target: target.into(), layout: layout.name() });
        }
        let mut arrays = Arrays { layout, custom, ..Arrays::default() };
        for (bytes, &array) in arrays.iter_mut().zip(&array_kinds) {
            *bytes = reader.array(array)?;
        }
        let mut tables = Self {
            container,
            target,
            description,
            array_kinds,
            arrays: if target == "gpu-bake" { gpu_bake::as_gpu(arrays) } else { arrays },
            pieces: reader.records("pieces")?,
            top: reader.mixed_records(["top", "short-top"])?,
            placements: reader.mixed_records(["placements", "short-placements"])?,
            dominant: None,
            kept_nodes: KeptNodes::default(),
            parts: reader.records("parts")?,
            part_index: OnceBox::new(),
            cell_cook: OnceNonZeroUsize::new(),
            summary: reader.records("summary")?.first().ok_or(format::Error::MissingSection("summary"))?,
            nodes: reader.records("source-nodes")?,
            runs: reader.records("runs")?,
            primitives: reader.records("primitives")?,
            materials: reader.records("materials")?,
            layers: reader.records("layers")?,
            strings: reader.records("strings")?,
            extras: reader.optional_records("extras")?,
            node_poses: reader.optional_records("node-poses")?,
            surfaces: Surfaces::read(|name, stride| reader.optional_array(name, stride))?,
            record: reader.records("record")?,
        };
        tables.dominant = tables.find_dominant();
        let is_needed = |section: &&Section| {
            section.flags & Section::REQUIRED != 0
                && !reader.known.contains(&section.name)
                && ["", target].contains(&section.target.as_str())
        };
        match container.sections().iter().find(is_needed) {
            Some(unknown) => Err(format::Error::Unsupported(unknown.id()).into()),
            None => Ok(tables),
        }
    }

    /// The memory of the nodes that are kept decoded, besides the file's own bytes.
    pub fn kept_bytes(&self) -> usize {
        self.kept_nodes.bytes()
    }

    /// A hash of the record, which all the cells of one cook share. `None` for a level that is not a cell.
    pub(crate) fn cell_cook(&self) -> Option<u64> {
        /// The option that only a cell's record has.
        const CELLS: &[u8] = br#""cells":"#;
        const NOT_A_CELL: NonZeroUsize = NonZeroUsize::MIN;
        let hash = self.cell_cook.get_or_init(|| {
            let is_cell = self.record.windows(CELLS.len()).any(|bytes| bytes == CELLS);
            if is_cell { NOT_A_CELL.saturating_add(format::checksum(self.record) as usize) } else { NOT_A_CELL }
        });
        (hash != NOT_A_CELL).then_some(hash.get() as u64)
    }

    pub(crate) fn array_bytes(&self) -> usize {
        self.arrays.iter().map(|array| array.len()).sum()
    }

    /// The placement that stands as it is stored and is nearly all of the level: most levels have one, beside a skybox
    /// or some doors. A query would enter it anyway, and saves a wait on the top tree by starting there. Only the root's
    /// children are looked at, so that an open takes no longer for more placements.
    fn find_dominant(&self) -> Option<u32> {
        let below_root =
            self.top.full.first()?.children.map(Ref).into_iter().filter(|child| child.kind() == Kind::Placement);
        below_root.map(|child| child.index() as u32).find(|&index| {
            let placement = self.placements.full.get(index as usize);
            let unmoved = placement.filter(|placement| placement.flags & format::Placement::TRANSFORMED == 0);
            let piece = unmoved.and_then(|placement| self.pieces.get(placement.piece as usize));
            piece.is_some_and(|piece| u64::from(piece.triangles) >= self.summary.triangles / 8 * 7)
        })
    }
}
