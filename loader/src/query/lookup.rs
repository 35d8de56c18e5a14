//! Leads from a triangle that a query found to its corners, its layers and its glTF.

use bvhcook_format::Ref;
use fearless_simd::Simd;

use super::View;
use crate::file::{Part, PartId, Source};
use crate::geometry::{Space, TriangleRef, Vector, front_normal};
use crate::traverse::{Kernel, Scope, Tuned};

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
        self.tables().source(triangle.into().id).unwrap_or(Source::unknown(self.tables()))
    }

    /// The mask of the layers that a hit's triangle is in.
    pub fn layers_of(&self, triangle: impl Into<TriangleRef>) -> u32 {
        self.scope().instances.stored(triangle.into().instance()).map_or(0, |instance| instance.placement.layers)
    }

    /// The part that a hit's triangle belongs to.
    pub fn part_of(&self, triangle: impl Into<TriangleRef>) -> Option<Part<'_>> {
        let (instances, index) = (self.scope().instances, triangle.into().instance());
        instances.tables(index)?.part(PartId(instances.stored(index)?.placement.part))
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
        let (Self(triangle), mut moved, mut space, mut layout) = (self, None, Space::default(), L::default());
        let instance = scope.instances.get(triangle.instance(), &mut moved)?;
        space.enter(instance.number, instance.placement, instance.piece);
        layout.enter(instance.piece, instance.arrays)?;
        let corners = space.world_corners(&layout.leaf(simd, Ref(triangle.leaf))?);
        Some(corners.map(|corner| corner.map(|row| row[usize::from(triangle.lane % 8)])))
    }
}
