//! The shader's filter and hit, as the CPU holds them.

use bvhcook_format::layouts::binary::lone_triangle;
use bytemuck::{Pod, Zeroable};

use crate::{Cull, Hit, TriangleRef};

/// The geometry that rays see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filter {
    /// See [`View::layers`](crate::View::layers).
    pub layers: u32,
    /// See [`View::cull`](crate::View::cull).
    pub cull: Cull,
}

impl Filter {
    /// Every layer, from both sides.
    pub const EVERYTHING: Self = Self { layers: u32::MAX, cull: Cull::None };

    /// The shader's `BvhFilter`.
    pub fn words(self) -> [u32; 2] {
        [self.layers, self.cull as u32]
    }

    /// See [`View::alpha`](crate::View::alpha). Without it, rays pass through holes.
    pub fn alpha(self, has_holes: bool) -> RawFilter {
        const NO_ALPHA: u32 = 4;
        RawFilter([self.layers, self.cull as u32 | if has_holes { 0 } else { NO_ALPHA }])
    }
}

/// The words of the shader's `BvhFilter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawFilter(pub [u32; 2]);

impl From<Filter> for RawFilter {
    fn from(filter: Filter) -> Self {
        Self(filter.words())
    }
}

/// The shader's `BvhHit`. Its `BvhRay` is a [`Ray`](crate::Ray) as it lies.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct RawHit {
    /// See [`Hit::barycentric`].
    pub barycentric: [f32; 2],
    /// See [`Hit::t`].
    pub t: f32,
    /// See [`TriangleRef::id`]. `u32::MAX` for a miss.
    pub id: u32,
    /// The index of the placement. In a world its top bit is set.
    pub placement: u32,
    /// The triangle's index in its piece.
    pub slot: u32,
    /// 1 for [`Hit::front_face`], else 0.
    pub front_face: u32,
    /// 1 for [`TriangleRef::is_mirrored`], else 0.
    pub mirrored: u32,
}

const _: () = assert!(size_of::<RawHit>() == 32 && size_of::<crate::Ray>() == 32);

impl RawHit {
    /// Whether the traversal was stopped before it had the answer: by a driver that limits a thread's loops, by damage,
    /// or because the shader was made for a simpler level. This is no miss, and names no triangle.
    pub fn is_cut_short(&self) -> bool {
        self.placement == u32::MAX
    }

    /// The hit, for the methods of the view that was uploaded; `None` for a miss. Ask [`RawHit::is_cut_short`] first.
    pub fn hit(&self) -> Option<Hit> {
        let Self { barycentric, t, id, placement, slot, front_face, mirrored } = *self;
        let triangle = TriangleRef { id, placement, leaf: lone_triangle(slot).0, lane: 0, flipped: mirrored != 0 };
        (id != u32::MAX).then_some(Hit { t, barycentric, front_face: front_face != 0, triangle })
    }
}
