//! The separate parts of a level, by id and by name.

use alloc::vec::Vec;

use bvhcook_format::{self as format, Bounds, Text, Transform};

use super::source::Node;
use super::tables::Tables;

/// A node that `--separate` kept apart, with all below it.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    id: PartId,
    tables: &'a Tables<'a>,
    record: &'a format::SourcePart,
}

/// The index of a [`Part`] in its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct PartId(pub u32);

impl Tables<'_> {
    pub(crate) fn parts(&self) -> impl ExactSizeIterator<Item = Part<'_>> {
        self.parts.iter().enumerate().map(|(index, record)| Part::new(self, index as u32, record))
    }

    pub(crate) fn part(&self, id: PartId) -> Option<Part<'_>> {
        self.parts.get(id.0 as usize).map(|record| Part::new(self, id.0, record))
    }

    pub(crate) fn part_named(&self, name: &str) -> Option<Part<'_>> {
        let (index, wanted) = (self.part_index(), hash(name.as_bytes()));
        let alike = index[index.partition_point(|entry| entry.0 < wanted)..].iter().take_while(|it| it.0 == wanted);
        alike.filter_map(|&(_, id)| self.part(PartId(id))).find(|part| part.name() == Some(name))
    }

    pub(super) fn part_index(&self) -> &[(u64, u32)] {
        let entry = |part: Part| {
            let Text { start, bytes } = self.nodes.get(part.record.node as usize)?.name;
            Some((hash(self.strings.get(start as usize..)?.get(..bytes as usize)?), part.id.0))
        };
        self.part_index.get_or_init(|| {
            // Of a node's instances, only the first can be found.
            let mut last = None;
            let firsts = self.parts().filter(|part| last.replace(part.record.node) != Some(part.record.node));
            let mut index = Vec::from_iter(firsts.filter_map(entry));
            index.sort_unstable();
            index.into()
        })
    }
}

/// Of a name's end, where numbers go. A malformed file could give every part one huge name.
fn hash(name: &[u8]) -> u64 {
    format::checksum(&name[name.len().saturating_sub(256)..])
}

impl<'a> Part<'a> {
    fn new(tables: &'a Tables<'a>, index: u32, record: &'a format::SourcePart) -> Self {
        Self { id: PartId(index), tables, record }
    }

    /// What [`View::skipping`](crate::View::skipping) and [`View::posed`](crate::View::posed) take.
    pub fn id(&self) -> PartId {
        self.id
    }

    /// Its node.
    pub fn node(&self) -> Node<'a> {
        Node { tables: Some(self.tables), index: self.record.node }
    }

    /// Its node's name.
    pub fn name(&self) -> Option<&'a str> {
        self.node().name()
    }

    /// Which of its node's GPU instances it is; 0 for a plain node.
    pub fn instance(&self) -> u32 {
        self.record.instance
    }

    /// The column-major matrix from its node's space to the world, as cooked.
    pub fn pose(&self) -> [[f32; 4]; 4] {
        Transform(self.record.pose).to_matrix().map(|column| column.map(|value| value as f32))
    }

    /// A box around its triangles, as cooked; zeros if it has none.
    pub fn bounds(&self) -> Bounds {
        let Self { tables, record, .. } = self;
        let placements =
            tables.placements.full.iter().skip(record.first_placement as usize).take(record.placements as usize);
        let placed = placements.filter_map(|placement| {
            let piece = tables.pieces.get(placement.piece as usize).filter(|piece| piece.triangles > 0)?;
            Some(placement.transform().enclose(&piece.bounds()))
        });
        placed.reduce(|all, other| all.union(&other)).unwrap_or_default()
    }
}
