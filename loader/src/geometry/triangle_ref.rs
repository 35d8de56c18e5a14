//! Names a placed triangle.

use core::array::from_fn;
use core::hash::{Hash, Hasher};

/// A placed triangle that a query found. It has meaning only for the level and target that gave it, or for the
/// world as it then was.
///
/// Two are equal when their ids are and, in a world, their levels.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)] // The C API's `BvhTriangle` has the same fields.
pub struct TriangleRef {
    pub(crate) id: u32,
    pub(crate) placement: u32,
    pub(crate) leaf: u32,
    pub(crate) lane: u8,
    /// Its corners, in the world, run clockwise from the front.
    pub(crate) flipped: bool,
}

impl TriangleRef {
    /// Names no triangle: ids stop one short of this.
    pub(crate) const NONE: Self = Self { id: u32::MAX, placement: u32::MAX, leaf: 0, lane: 0, flipped: false };

    /// A bit of `placement`.
    pub(crate) const IN_WORLD: u32 = 1 << 31;

    /// Numbers the placed triangles by node, instance, primitive and triangle. It is the same in every target, and
    /// whether or not the mesh is instanced.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The index of its instance.
    #[inline(always)]
    pub(crate) fn instance(&self) -> u32 {
        self.placement & !Self::IN_WORLD
    }

    /// Tells it from the other triangles of a view, and breaks ties: the lowest wins.
    #[inline(always)]
    pub(crate) fn key(&self) -> u64 {
        u64::from(self.id) << 32 | u64::from(self.placement)
    }

    /// Whether a mirror has made [`View::corners`](crate::View::corners) run clockwise as seen from the front.
    pub fn is_mirrored(&self) -> bool {
        self.flipped
    }

    /// The reference as plain numbers, for another language to hold. The first is its id.
    #[inline]
    pub fn to_bits(self) -> [u32; 4] {
        [self.id, self.placement, self.leaf, u32::from(self.lane) | u32::from(self.flipped) << 8]
    }

    /// The reference that [`TriangleRef::to_bits`] gave these numbers for. Any others are safe, and mean nothing.
    #[inline]
    pub fn from_bits([id, placement, leaf, rest]: [u32; 4]) -> Self {
        Self { id, placement, leaf, lane: rest as u8, flipped: rest >> 8 != 0 }
    }
}

impl PartialEq for TriangleRef {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
            && (self.placement == other.placement || (self.placement | other.placement) < Self::IN_WORLD)
    }
}

impl Eq for TriangleRef {}

impl Hash for TriangleRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// Two triangles that touch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct TrianglePair {
    /// The triangle of the view that was asked.
    pub own: TriangleRef,
    /// The triangle of the other view.
    pub other: TriangleRef,
}

impl TrianglePair {
    pub(crate) fn key(&self) -> u128 {
        u128::from(self.own.key()) << 64 | u128::from(self.other.key())
    }
}

/// In `f64`, where no scale overflows. Zero for a triangle without area.
pub fn front_normal([a, b, c]: [[f32; 3]; 3], flipped: bool) -> [f32; 3] {
    let [ab, ac] = [b, c].map(|corner| from_fn::<_, 3, _>(|axis| f64::from(corner[axis]) - f64::from(a[axis])));
    let area: [f64; 3] =
        from_fn(|axis| ab[(axis + 1) % 3] * ac[(axis + 2) % 3] - ab[(axis + 2) % 3] * ac[(axis + 1) % 3]);
    let length = libm::sqrt(area.iter().map(|part| part * part).sum());
    let sign = if flipped { -1.0 } else { 1.0 };
    let scale = if length > 0.0 { sign / length } else { 0.0 };
    area.map(|part| (part * scale) as f32 + 0.0)
}
