//! The builder's boxes.

use bvhcook_format::{Bounds, three};
use glam::{Vec3, Vec4, Vec4Swizzles};

/// A box. The fourth lanes mean nothing.
#[derive(Clone, Copy, Debug)]
pub struct Aabb {
    pub min: Vec4,
    pub max: Vec4,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: Vec4::INFINITY, max: Vec4::NEG_INFINITY };

    #[inline]
    pub fn of_points(points: [[f32; 3]; 3]) -> Self {
        let [a, b, c] = three!(|index| Vec3::from(points[index]).extend(0.0));
        Self { min: a, max: a }.including(b).including(c)
    }

    #[inline]
    pub fn around(references: &[Reference]) -> Self {
        references.iter().fold(Self::EMPTY, |bounds, reference| bounds.union(reference.bounds()))
    }

    /// Around each [`Reference::centre`].
    #[inline]
    pub fn around_centres(references: &[Reference]) -> Self {
        references.iter().fold(Self::EMPTY, |span, reference| span.including(reference.centre()))
    }

    #[inline]
    pub fn including(self, point: Vec4) -> Self {
        self.union(Self { min: point, max: point })
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.min.cmpgt(self.max).bitmask() & 7 != 0
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        self.min.truncate().is_finite() && self.max.truncate().is_finite()
    }

    #[inline]
    pub fn holds(&self, other: Self) -> bool {
        (self.min.cmple(other.min) & other.max.cmple(self.max)).bitmask() & 7 == 7
    }

    #[inline]
    pub fn size(&self) -> Vec4 {
        self.max - self.min
    }

    #[inline]
    pub fn longest_side(&self) -> f32 {
        self.size().xyzz().max_element()
    }

    /// What brings the box to a size of about 1, so that areas inside it neither overflow nor vanish.
    #[inline]
    pub fn unit_scale(&self) -> f32 {
        1.0 / (self.longest_side() + f32::MIN_POSITIVE)
    }

    /// Half the area of the surface, once scaled.
    #[inline]
    pub fn area(&self, scale: f32) -> f32 {
        let size = self.size() * scale;
        let faces = size * size.yzxw();
        faces.x + faces.y + faces.z
    }
}

impl From<Aabb> for Bounds {
    /// Adding zero clears the sign of a zero, on which CPUs' `min` and `max` differ.
    #[inline]
    fn from(Aabb { min, max }: Aabb) -> Self {
        Self { min: (min + 0.0).truncate().into(), max: (max + 0.0).truncate().into() }
    }
}

impl From<Bounds> for Aabb {
    #[inline]
    fn from(Bounds { min, max }: Bounds) -> Self {
        Self { min: Vec3::from(min).extend(0.0), max: Vec3::from(max).extend(0.0) }
    }
}

/// An item, or the part of one that spatial splits have left in a node. The item's number rides in a spare lane.
#[derive(Clone, Copy)]
pub struct Reference(Aabb);

impl Reference {
    /// Makes the spare lane a float of 2 or more. A small one's square would be a denormal, on which CPUs are slow.
    const TAG: u32 = 1 << 30;

    /// `item` has 29 bits.
    #[inline]
    pub fn new(item: u32, bounds: Aabb) -> Self {
        Self(Aabb { min: bounds.min.with_w(f32::from_bits(item | Self::TAG)), max: bounds.max })
    }

    #[inline]
    pub fn item(&self) -> u32 {
        self.0.min.w.to_bits() & !Self::TAG
    }

    #[inline]
    pub fn bounds(&self) -> Aabb {
        self.0
    }

    /// Twice the centre.
    #[inline]
    pub fn centre(&self) -> Vec4 {
        self.0.min + self.0.max
    }

    /// One coordinate of [`Reference::centre`].
    #[inline]
    pub fn centre_on(&self, axis: usize) -> f32 {
        self.0.min.as_ref()[axis % 4] + self.0.max.as_ref()[axis % 4]
    }
}
