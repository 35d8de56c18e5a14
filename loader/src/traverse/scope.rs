//! What a traversal is given: a source of instances, and the one filter that decides what counts.

use bvhcook_format::Piece;

use super::instances::{Instance, Instances};
use super::world_tables::Ignored;
use crate::file::PartId;
use crate::geometry::TriangleRef;

/// Which side of a triangle a query ignores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cull {
    /// Both sides are hit.
    #[default]
    None,
    /// Only fronts are hit.
    Back,
    /// Only backs are hit.
    Front,
    /// Fronts are hit, and so are the backs of triangles whose material is `doubleSided`: what a renderer draws.
    Material,
}

#[derive(Clone, Copy)]
pub struct Filter<'a> {
    pub layers: u32,
    pub cull: Cull,
    pub skipped: &'a [PartId],
    pub ignored: &'a [Ignored],
}

impl Filter<'_> {
    pub const EVERYTHING: Self = Self { layers: u32::MAX, cull: Cull::None, skipped: &[], ignored: &[] };
}

pub struct Scope<'a> {
    pub instances: Instances<'a>,
    pub filter: &'a Filter<'a>,
}

impl Scope<'_> {
    #[inline(always)]
    pub fn sees(&self, &Instance { number, placement, .. }: &Instance) -> bool {
        let Filter { layers, skipped, ignored, .. } = self.filter;
        let is_left_out = || skipped.contains(&PartId(placement.part)) || self.ignores(number);
        placement.layers & layers != 0 && (skipped.len() | ignored.len() == 0 || !is_left_out())
    }

    #[inline(never)]
    fn ignores(&self, number: u32) -> bool {
        self.instances.owner(number & !TriangleRef::IN_WORLD).is_some_and(|owner| {
            let is_meant = |it: &Ignored| it.level == owner.level && it.part.is_none_or(|part| part == owner.part);
            self.filter.ignored.iter().any(is_meant)
        })
    }

    /// Whether any hit can be dropped. If not, a query may count one without working it out.
    #[inline(always)]
    pub fn filters_hits(&self) -> bool {
        self.filter.cull != Cull::None
    }

    /// Whether a hit on this side of a triangle is ignored.
    #[inline(always)]
    pub fn drops(&self, triangle: TriangleRef, front_face: bool) -> bool {
        match self.filter.cull {
            Cull::Material => !front_face && !self.is_double_sided(triangle),
            cull => cull == if front_face { Cull::Front } else { Cull::Back },
        }
    }

    /// Whether a ray that misses a triangle only by rounding hits it.
    #[cold]
    #[inline(never)]
    pub fn is_sealed(&self, triangle: TriangleRef) -> bool {
        let (tables, placement) =
            (self.instances.tables(triangle.instance()), self.instances.placement(triangle.instance()));
        let piece = tables.zip(placement).and_then(|(tables, placement)| tables.pieces.get(placement.piece as usize));
        piece.is_some_and(|piece| piece.flags & Piece::SEALED != 0)
    }

    /// Out of line, so that the queries which do not cull by material carry none of it.
    #[cold]
    #[inline(never)]
    fn is_double_sided(&self, triangle: TriangleRef) -> bool {
        let tables = self.instances.tables(triangle.instance());
        tables.is_some_and(|tables| tables.source(triangle.id).is_some_and(|source| source.is_double_sided()))
    }
}
