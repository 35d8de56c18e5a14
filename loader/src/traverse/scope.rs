//! What a traversal is given: a source of instances, and the one filter that decides what counts.

use bvhcook_format::Piece;

use super::instances::{Instance, Instances};
use super::world_tables::Ignored;
use crate::file::PartId;
use crate::geometry::{Hit, TriangleRef};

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
    /// Whether rays pass through cut-outs.
    pub alpha: bool,
    pub skipped: &'a [PartId],
    pub ignored: &'a [Ignored],
}

impl Filter<'_> {
    pub const EVERYTHING: Self = Self { layers: u32::MAX, cull: Cull::None, alpha: true, skipped: &[], ignored: &[] };
}

/// A caller's own filter. It is given a ray's number in its batch, and a hit that nothing else has dropped.
pub type Accepts<'a> = &'a dyn Fn(usize, &Hit) -> bool;

pub struct Scope<'a> {
    pub instances: Instances<'a>,
    pub filter: &'a Filter<'a>,
    /// Not generic, so that it needs no kernel of its own.
    pub accepts: Option<&'a Accepts<'a>>,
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

    /// Whether any hit of a ray can be dropped. If not, a query may count one without working it out.
    #[inline(always)]
    pub fn filters_hits(&self) -> bool {
        self.culls_sides() | self.tests_points()
    }

    /// Whether [`Scope::drops`] can be true.
    #[inline(always)]
    pub fn culls_sides(&self) -> bool {
        self.filter.cull != Cull::None
    }

    /// Whether it matters where on a triangle a ray lands.
    #[inline(always)]
    pub fn tests_points(&self) -> bool {
        (self.filter.alpha & self.instances.have_cutouts()) | self.accepts.is_some()
    }

    /// Whether the ray with this number passes through what it has hit.
    #[inline(always)]
    pub fn drops_hit(&self, ray: usize, hit: Hit) -> bool {
        self.drops(hit.triangle, hit.front_face) || (self.tests_points() && self.drops_point(ray, hit))
    }

    #[inline(never)]
    fn drops_point(&self, ray: usize, hit: Hit) -> bool {
        self.point_test(hit.triangle)(ray, &hit)
    }

    /// Says whether a ray passes through a point of one triangle: by a hole, or because the caller says so.
    #[inline(always)]
    pub fn point_test(&self, triangle: TriangleRef) -> impl Fn(usize, &Hit) -> bool {
        let tables = self.instances.tables(triangle.instance()).filter(|_| self.filter.alpha);
        let cutout = tables.and_then(
            #[inline(always)]
            |tables| Some((&tables.surfaces, tables.surfaces.cutout(triangle.id)?)),
        );
        #[inline(always)]
        move |ray, hit| {
            let is_hole = matches!(cutout, Some((surfaces, cutout)) if surfaces.is_hole(cutout, hit.barycentric));
            self.accepts.map_or(is_hole, |accepts| is_hole || !accepts(ray, hit))
        }
    }

    /// Whether a hit on this side of a triangle is ignored.
    #[inline(always)]
    pub fn drops(&self, triangle: TriangleRef, front_face: bool) -> bool {
        match self.filter.cull {
            Cull::Material => !front_face && !self.is_double_sided(triangle),
            cull => cull == if front_face { Cull::Front } else { Cull::Back },
        }
    }

    /// Whether a ray that misses a triangle of this instance only by rounding hits it.
    ///
    /// A whole [`TriangleRef`] would be passed in memory, and every exact test would then stall on copying it.
    #[cold]
    #[inline(never)]
    pub fn is_sealed(&self, instance: u32) -> bool {
        let (tables, placement) = (self.instances.tables(instance), self.instances.placement(instance));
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
