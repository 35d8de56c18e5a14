//! Boxes, and the 16-bit grid that a piece's boxes are rounded to.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use crate::three;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bounds {
    /// The lowest corner.
    pub min: [f32; 3],
    /// The highest corner.
    pub max: [f32; 3],
}

impl Bounds {
    /// The box around both.
    #[inline]
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        // Plain comparisons are one instruction each, which `f32::min` is not.
        let (lower, higher) = (|a: f32, b: f32| if a < b { a } else { b }, |a: f32, b: f32| if a > b { a } else { b });
        Self {
            min: crate::three!(|axis| lower(self.min[axis], other.min[axis])),
            max: crate::three!(|axis| higher(self.max[axis], other.max[axis])),
        }
    }
}

/// Says where a layout's stored planes are: plane `p` lies at `origin + p × step`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// A multiple of `step`, so that every plane is an exact `f32`.
    pub origin: [f32; 3],
    /// A power of two.
    pub step: [f32; 3],
}

impl Grid {
    /// For layouts that store planes as they are.
    pub const IDENTITY: Self = Self { origin: [0.0; 3], step: [1.0; 3] };

    /// The finest exact 16-bit grid over `bounds`.
    pub fn covering(bounds: &Bounds) -> Self {
        let step: [f64; 3] = from_fn(|axis| {
            let (min, max) = (f64::from(bounds.min[axis]), f64::from(bounds.max[axis]));
            // One cell is spare for snapping the origin. The second term keeps every plane within 24 bits.
            let finest = ((max - min) / 65534.0).max(min.abs().max(max.abs()) / f64::from(1 << 23));
            next_power_of_two(finest.max(f32::MIN_POSITIVE.into()))
        });
        let origin = from_fn(|axis| (floor(f64::from(bounds.min[axis]) / step[axis]) as f64 * step[axis]) as f32);
        Self { origin, step: step.map(|step| step as f32) }
    }

    /// The planes around `bounds`, lower then upper. Rounds outward: a box may grow, but never loses a triangle.
    #[inline]
    pub fn enclose(&self, bounds: &Bounds) -> [[u16; 3]; 2] {
        // Scaling by a power of two is exact. Subtracting the origin first would not be.
        let per_cell = three!(|axis| 1.0 / f64::from(self.step[axis]));
        let cells = |value: f32, axis: usize| f64::from(value) * per_cell[axis];
        let first = three!(|axis| floor(cells(self.origin[axis], axis)));
        let lower = three!(|axis| (floor(cells(bounds.min[axis], axis)) - first[axis]) as u16);
        [lower, three!(|axis| (-floor(-cells(bounds.max[axis], axis)) - first[axis]) as u16)]
    }
}

/// For values within 24 bits.
#[inline]
fn floor(value: f64) -> i32 {
    // The sum rounds to an integer in the low bits, which is quicker than a saturating cast.
    const SHIFT: f64 = (3u64 << 51) as f64;
    let rounded = value + SHIFT;
    rounded.to_bits() as i32 - i32::from(rounded - SHIFT > value)
}

fn next_power_of_two(value: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    f64::from_bits((value.to_bits() + FRACTION) & !FRACTION)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn planes_enclose_tightly_and_decode_exactly() {
        let frames =
            [(0.0, 100.0), (-7.3, 0.001), (5.0, 5.0), (0.0, 0.0), (1e6, 1e6 + 3.0), (-1e30, 1e30), (0.0, 1e-36)];
        for (min, max) in frames {
            let grid = Grid::covering(&Bounds { min: [min; 3], max: [max; 3] });
            let between = (0..=1000).map(|index| (min + (max - min) * (index as f32 / 1000.0)).min(max));
            for value in between.chain([-1e-30f32, 1e-30].map(|tiny| tiny.clamp(min, max))) {
                let [lower, upper] = grid.enclose(&Bounds { min: [value; 3], max: [value; 3] }).map(|planes| planes[0]);
                let decode = |plane: u16| grid.origin[0] + f32::from(plane) * grid.step[0];
                assert!(
                    decode(lower) <= value && value <= decode(upper) && upper - lower <= 1,
                    "{value} in {min}..{max}"
                );
                assert_eq!(
                    f64::from(decode(upper)),
                    f64::from(grid.origin[0]) + f64::from(upper) * f64::from(grid.step[0])
                );
            }
        }
    }
}
