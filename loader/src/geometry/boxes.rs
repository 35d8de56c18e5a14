//! Eight axis-aligned boxes, and what a query makes of them.

use bvhcook_format::{Points, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

/// Eight boxes.
#[derive(Clone, Copy)]
pub struct Boxes<S: Simd> {
    pub min: Points<S>,
    pub max: Points<S>,
}

/// What a query makes of eight boxes.
#[derive(Clone, Copy)]
pub struct Costs<S: Simd> {
    /// The boxes that may hold an answer.
    pub wanted: mask32x8<S>,
    /// For each of those, no more than the cost of any answer inside.
    pub least: f32x8<S>,
}

impl<S: Simd> Boxes<S> {
    /// Boxes that hold all that these do, once it is moved by the matrix with these rows (Arvo 1990).
    #[inline(always)]
    pub fn transformed(&self, rows: &[[f32; 4]; 3]) -> Self {
        // It covers the roundings here, those of the matrix, and those of the vertices.
        const SLACK: f32 = 1.0 / (1 << 20) as f32;
        let Self { min, max } = self;
        let centre = three!(|axis| (min[axis] + max[axis]) * 0.5);
        let half = three!(|axis| centre[axis].abs().mul_add(SLACK, (max[axis] - min[axis]) * (0.5 + 8.0 * SLACK)));
        let moved = three!(|axis| {
            let [x, y, z, shift] = rows[axis];
            let middle = centre[0].mul_add(x, centre[1].mul_add(y, centre[2].mul_add(z, shift)));
            let floor = shift.abs() * SLACK + f32::MIN_POSITIVE;
            let reach = half[0].mul_add(x.abs(), half[1].mul_add(y.abs(), half[2].mul_add(z.abs(), floor)));
            (middle - reach, middle + reach)
        });
        Self { min: three!(|axis| moved[axis].0), max: three!(|axis| moved[axis].1) }
    }
}
