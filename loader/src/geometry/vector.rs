//! Three `f64`s.

use core::ops::{Add, Mul, Neg, Sub};

use bvhcook_format::three;

/// `f64::min` without its care for NaNs, which makes five instructions of one on x86.
#[inline(always)]
pub fn lower(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The same for `f64::max`.
#[inline(always)]
pub fn higher(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Vector(pub [f64; 3]);

impl Vector {
    pub const ZERO: Self = Self([0.0; 3]);
    pub const AXES: [Self; 3] = [Self([1.0, 0.0, 0.0]), Self([0.0, 1.0, 0.0]), Self([0.0, 0.0, 1.0])];

    #[inline]
    pub fn dot(self, other: Self) -> f64 {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }

    #[inline]
    pub fn cross(self, other: Self) -> Self {
        let ([a, b, c], [x, y, z]) = (self.0, other.0);
        Self([b * z - c * y, c * x - a * z, a * y - b * x])
    }

    /// The first part of the cross product: twice the signed area of a triangle with the origin, seen along x.
    #[inline]
    pub fn turn(self, other: Self) -> f64 {
        self.0[1] * other.0[2] - self.0[2] * other.0[1]
    }

    #[inline]
    pub fn squared(self) -> f64 {
        self.dot(self)
    }

    #[inline]
    pub fn length(self) -> f64 {
        libm::sqrt(self.squared())
    }

    /// The size of the longest component.
    #[inline]
    pub fn largest(self) -> f64 {
        higher(higher(self.0[0].abs(), self.0[1].abs()), self.0[2].abs())
    }

    #[inline]
    pub fn abs(self) -> Self {
        Self(three!(|axis| self.0[axis].abs()))
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self(three!(|axis| higher(self.0[axis], other.0[axis])))
    }

    /// This unit vector, and two more at right angles (Duff et al. 2017).
    #[inline(always)]
    pub fn basis(self) -> [Self; 3] {
        let [x, y, z] = self.0;
        let (sign, bend) = (1.0_f64.copysign(z), -1.0 / (1.0_f64.copysign(z) + z));
        let across = Self([x * y * bend, sign + y * y * bend, -y]);
        [self, across, self.cross(across)]
    }

    /// `None` for a vector without length.
    #[inline]
    pub fn unit(self) -> Option<Self> {
        let length = self.length();
        (length > 0.0).then(|| Self(three!(|axis| self.0[axis] / length)))
    }

    /// Without negative zeros.
    #[inline]
    pub fn rounded(self) -> [f32; 3] {
        three!(|axis| self.0[axis] as f32 + 0.0)
    }
}

impl From<[f32; 3]> for Vector {
    #[inline]
    fn from(parts: [f32; 3]) -> Self {
        Self(three!(|axis| parts[axis].into()))
    }
}

impl Add for Vector {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(three!(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Vector {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(three!(|axis| self.0[axis] - other.0[axis]))
    }
}

impl Mul<f64> for Vector {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self(three!(|axis| self.0[axis] * factor))
    }
}

impl Neg for Vector {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self * -1.0
    }
}
