//! Leads from a triangle that a query found to its corners, its layers and its glTF.

use bvhcook_format::Ref;
use fearless_simd::Simd;

use super::View;
use crate::file::{Part, PartId, Source};
use crate::geometry::{Space, TriangleRef, Vector, front_normal};
use crate::traverse::{Kernel, LevelId, Scope, Tuned};

impl View<'_> {
    /// The corners of a hit's triangle in world space, in glTF's order.
    pub fn corners(&self, triangle: impl Into<TriangleRef>) -> [[f32; 3]; 3] {
        self.find_corners(triangle.into())
    }

    /// The unit normal of the front of a hit's triangle.
    pub fn normal(&self, triangle: impl Into<TriangleRef>) -> [f32; 3] {
        let triangle = triangle.into();
        front_normal(self.corners(triangle), triangle.flipped)
    }

    /// The unit normal of a hit's triangle, on the side that `side` points to.
    pub fn face_normal(&self, triangle: impl Into<TriangleRef>, side: impl Into<[f32; 3]>) -> [f32; 3] {
        let front = Vector::from(self.normal(triangle));
        (if front.dot(side.into().into()) < 0.0 { -front } else { front }).rounded()
    }

    /// Where a hit's triangle came from.
    pub fn source(&self, triangle: impl Into<TriangleRef>) -> Source<'_> {
        let triangle = triangle.into();
        let tables = self.scope().instances.tables(triangle.instance());
        tables.and_then(|tables| tables.source(triangle.id)).unwrap_or(Source::UNKNOWN)
    }

    /// The level of a world that a hit's triangle is in; `None` in the view of a lone level.
    pub fn level_of(&self, triangle: impl Into<TriangleRef>) -> Option<LevelId> {
        self.scope().instances.owner(triangle.into().instance()).map(|owner| owner.level)
    }

    /// What [`World::set_user_data`](crate::World::set_user_data) gave the level that a hit's triangle is in, or 0.
    pub fn user_data_of(&self, triangle: impl Into<TriangleRef>) -> u64 {
        self.scope().instances.owner(triangle.into().instance()).map_or(0, |owner| owner.user_data)
    }

    /// The mask of the layers that a hit's triangle is in.
    pub fn layers_of(&self, triangle: impl Into<TriangleRef>) -> u32 {
        self.scope().instances.placement(triangle.into().instance()).map_or(0, |placement| placement.layers)
    }

    /// The part that a hit's triangle belongs to.
    pub fn part_of(&self, triangle: impl Into<TriangleRef>) -> Option<Part<'_>> {
        let (instances, index) = (self.scope().instances, triangle.into().instance());
        let cooked = PartId(instances.placement(index)?.part);
        instances.tables(index)?.part(instances.owner(index).map_or(cooked, |owner| owner.part))
    }

    /// Not generic, so that the kernel is compiled here and not in each caller.
    fn find_corners(&self, triangle: TriangleRef) -> [[f32; 3]; 3] {
        self.run(Corners(triangle)).unwrap_or_default()
    }
}

struct Corners(TriangleRef);

impl Kernel for Corners {
    type Output = Option<[[f32; 3]; 3]>;

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(self, simd: S, scope: &Scope<'a>) -> Self::Output {
        let (Self(triangle), mut room, mut space, mut layout) = (self, None, Space::default(), L::default());
        let instance = scope.instances.get(triangle.instance(), &mut room)?;
        space.enter(instance.number, instance.placement, instance.piece);
        layout.enter(instance.piece, &instance.tables.arrays)?;
        let corners = space.world_corners(&layout.leaf(simd, Ref(triangle.leaf))?);
        Some(corners.map(|corner| corner.map(|row| row[usize::from(triangle.lane % 8)])))
    }
}
