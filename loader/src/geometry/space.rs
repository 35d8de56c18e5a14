//! Brings the current piece's boxes and triangles into world space.

use bvhcook_format::{Axis, Children, Label, Piece, Placement, Points, Ref, Side, Transform, Triangles, three};
use fearless_simd::prelude::*;

use super::{Boxes, TriangleRef, seal};

/// Where the current piece stands.
#[derive(Clone, Copy)]
#[repr(C)] // What every leaf needs comes first.
pub struct Space {
    placement: u32,
    first_id: u32,
    flags: u32,
    /// The piece's [`Grid`](bvhcook_format::Grid).
    origin: [f32; 3],
    step: [f32; 3],
    /// Were this padding, the matrix would be zeroed elsewhere and then copied, which stalls a short query.
    spare: u32,
    /// Stale unless the placement is transformed.
    transform: Transform,
}

impl Default for Space {
    #[inline(always)]
    fn default() -> Self {
        Self {
            placement: 0,
            first_id: 0,
            flags: 0,
            origin: [0.0; 3],
            step: [0.0; 3],
            spare: 0,
            transform: Transform([[0.0; 4]; 3]),
        }
    }
}

impl Space {
    #[inline(always)]
    pub fn enter(&mut self, index: u32, placement: &Placement, piece: &Piece) {
        (self.placement, self.first_id, self.flags) = (index, placement.first_id, placement.flags);
        self.origin = piece.origin;
        self.step = piece.step;
        if self.is_transformed() {
            self.transform = placement.transform();
        }
    }

    #[inline(always)]
    pub fn placement(&self) -> u32 {
        self.placement
    }

    #[inline(always)]
    pub fn is_transformed(&self) -> bool {
        self.flags & Placement::TRANSFORMED != 0
    }

    #[inline(always)]
    pub fn triangle(&self, leaf: Ref, lane: usize, label: Label) -> TriangleRef {
        let (id, flipped) =
            (self.first_id.wrapping_add(label.id), label.flipped != (self.flags & Placement::MIRRORED != 0));
        TriangleRef { id, placement: self.placement, leaf: leaf.0, lane: lane as u8, flipped }
    }

    /// Boxes in the world that hold all that the children's boxes do.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn boxes<S: Simd>(&self, node: &impl Children<S>) -> Boxes<S> {
        let Self { origin, step, .. } = self;
        let min = three!(|axis| node.planes(Axis::ALL[axis], Side::Lower).mul_add(step[axis], origin[axis]));
        let max = three!(|axis| node.planes(Axis::ALL[axis], Side::Upper).mul_add(step[axis], origin[axis]));
        if !self.is_transformed() {
            return Boxes { min, max };
        }
        // Otherwise the compiler works on the matrix before every run of nodes, transformed or not.
        let transform = core::hint::black_box(&self.transform);
        let Boxes { min, max } = Boxes { min, max }.transformed(&three!(|row| {
            let [x, y, z, shift] = transform.0[row];
            [x as f32, y as f32, z as f32, shift as f32]
        }));
        let pad = seal::box_pad(self.flags);
        Boxes { min: three!(|axis| min[axis] - pad), max: three!(|axis| max[axis] + pad) }
    }

    /// The corners of a leaf's triangles.
    #[inline(always)]
    pub fn world_corners<S: Simd>(&self, leaf: &impl Triangles<S>) -> [Points<S>; 3] {
        self.corners(leaf, Axis::ALL, core::convert::identity)
    }

    /// As [`Triangles::corners`], where `map` is given world space: the very bits that flattening would have stored.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn corners<S: Simd>(
        &self,
        leaf: &impl Triangles<S>,
        axes: [Axis; 3],
        map: impl Fn(Points<S>) -> Points<S>,
    ) -> [Points<S>; 3] {
        if !self.is_transformed() {
            return leaf.corners(axes, map);
        }
        leaf.corners(
            Axis::ALL,
            #[inline(always)]
            |points| map(three!(|row| self.transform.coordinates(axes[row] as usize, points))),
        )
    }
}
