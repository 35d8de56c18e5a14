//! The matrix of a placement, and the arithmetic that moves a vertex by it.

use core::array::from_fn;
use core::ops::{Add, Mul};

use fearless_simd::{Simd, f32x8};

use crate::lanes::{to_f32, to_f64};
use crate::{Bounds, Points, three};

/// The rows of an affine matrix.
///
/// A cook that flattens a mesh and a query that meets it as an instance both place its vertices with
/// [`Transform::apply`]. They get the same bits, so instancing changes no answer and opens no crack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform(pub [[f64; 4]; 3]);

type Rows = [[f32; 4]; 3];

/// 2⁻¹⁶ of the last place of `high`.
#[inline(always)]
fn step_of(high: f32) -> f32 {
    f32::from_bits(high.to_bits() & f32::INFINITY.to_bits()) * (1.0 / (1u64 << 39) as f32)
}

/// What the `steps` of a [split](Transform::split) matrix amount to.
#[inline(always)]
pub(crate) fn low_part<T: Copy + Into<f32>>(high: &Rows, steps: &[[T; 4]; 3]) -> Rows {
    let mut low = [[0.0; 4]; 3];
    for (index, value) in low.as_flattened_mut().iter_mut().enumerate() {
        *value = steps.as_flattened()[index].into() * step_of(high.as_flattened()[index]);
    }
    low
}

impl Transform {
    /// The matrix that moves nothing.
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);

    /// From a column-major 4×4 matrix, whose last row is ignored.
    pub fn from_columns(matrix: &[f64; 16]) -> Self {
        Self(from_fn(|row| from_fn(|column| matrix[4 * column + row])))
    }

    /// From the columns of a matrix, whose last row is ignored.
    #[inline(always)]
    pub fn from_matrix<T: Copy + Into<f64>>([x, y, z, shift]: [[T; 4]; 4]) -> Self {
        Self(three!(|row| [x[row].into(), y[row].into(), z[row].into(), shift[row].into()]))
    }

    /// Its columns, with a last row of 0, 0, 0, 1.
    pub fn to_matrix(&self) -> [[f64; 4]; 4] {
        from_fn(|column| [self.0[0][column], self.0[1][column], self.0[2][column], u8::from(column == 3).into()])
    }

    /// A box around every vertex that [`Transform::apply`] moves out of `bounds`. Rounding is monotonic, so that is the
    /// box around its moved corners.
    #[inline(always)]
    pub fn enclose(&self, Bounds { min, max }: &Bounds) -> Bounds {
        let [mut lowest, mut highest] = [[0.0; 3]; 2];
        for (axis, row) in self.0.iter().enumerate() {
            let ends = three!(|column| (row[column] * f64::from(min[column]), row[column] * f64::from(max[column])));
            let [x, y, z] =
                three!(|column| if ends[column].0 < ends[column].1 { ends[column].0 } else { ends[column].1 });
            lowest[axis] = (x + y + z + row[3]) as f32;
            let [x, y, z] =
                three!(|column| if ends[column].0 > ends[column].1 { ends[column].0 } else { ends[column].1 });
            highest[axis] = (x + y + z + row[3]) as f32;
        }
        Bounds { min: lowest, max: highest }
    }

    /// The matrix as a placement would give it back: to 40 bits.
    #[inline]
    pub fn as_stored(&self) -> Self {
        let (high, steps) = self.split();
        Self::join(&high, &low_part(&high, &steps))
    }

    /// Each entry as an `f32`, and what that lost in whole [steps](step_of) of it.
    #[inline(always)]
    pub(crate) fn split(&self) -> (Rows, Rows) {
        /// Adding it and taking it off rounds to a whole number. Unlike a cast, that is done for all entries at once.
        const ROUNDER: f32 = (3 << 22) as f32;
        let (mut high, mut steps) = ([[0.0; 4]; 3], [[0.0; 4]; 3]);
        for (index, &value) in self.0.as_flattened().iter().enumerate() {
            let step = step_of(value as f32);
            let count = if step > 0.0 { (value - f64::from(value as f32)) as f32 / step } else { 0.0 };
            high.as_flattened_mut()[index] = value as f32;
            // Half of a last place is a tie, which a second split could round the other way.
            steps.as_flattened_mut()[index] = count.clamp((-i16::MAX).into(), i16::MAX.into()) + ROUNDER - ROUNDER;
        }
        (high, steps)
    }

    #[inline(always)]
    pub(crate) fn join(high: &Rows, low: &Rows) -> Self {
        let mut rows = [[0.0; 4]; 3];
        for (index, value) in rows.as_flattened_mut().iter_mut().enumerate() {
            *value = f64::from(high.as_flattened()[index]) + f64::from(low.as_flattened()[index]);
        }
        Self(rows)
    }

    /// Moves a vertex.
    #[inline(always)]
    pub fn apply(&self, point: [f32; 3]) -> [f32; 3] {
        [self.coordinate(0, point), self.coordinate(1, point), self.coordinate(2, point)]
    }

    /// One coordinate of a moved vertex.
    #[inline(always)]
    pub fn coordinate(&self, axis: usize, point: [f32; 3]) -> f32 {
        self.along(axis, three!(|column| f64::from(point[column]))) as f32
    }

    /// The same, of eight.
    #[inline(always)]
    pub fn coordinates<S: Simd>(&self, axis: usize, points: Points<S>) -> f32x8<S> {
        to_f32(self.along(axis, three!(|column| to_f64(points[column]))))
    }

    /// The format fixes the order of these operations.
    #[inline(always)]
    fn along<T: Mul<f64, Output = T> + Add<Output = T> + Add<f64, Output = T>>(
        &self,
        axis: usize,
        [x, y, z]: [T; 3],
    ) -> T {
        let row = &self.0[axis];
        x * row[0] + y * row[1] + z * row[2] + row[3]
    }

    /// This matrix, applied after `first`.
    #[inline]
    pub fn after(&self, first: &Self) -> Self {
        Self(three!(|index| {
            let ([x, y, z], row) = (&first.0, &self.0[index]);
            let mut product: [f64; 4] = from_fn(|column| row[0] * x[column] + row[1] * y[column] + row[2] * z[column]);
            product[3] += row[3];
            product
        }))
    }

    /// The rows of the matrix that moves a triangle's area vector.
    #[inline(always)]
    pub fn cofactors(&self) -> [[f64; 3]; 3] {
        three!(|row| {
            let (a, b) = (&self.0[(row + 1) % 3], &self.0[(row + 2) % 3]);
            [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
        })
    }

    /// Negative for a mirror, and zero for a matrix that flattens space.
    #[inline(always)]
    pub fn determinant(&self) -> f64 {
        let ([x, y, z], row) = (self.cofactors()[0], &self.0[0]);
        x * row[0] + y * row[1] + z * row[2]
    }

    /// Not finite where the determinant is zero.
    #[inline(always)]
    pub fn inverse(&self) -> Self {
        let (cofactors, determinant) = (self.cofactors(), self.determinant());
        Self(three!(|row| {
            let [x, y, z] = three!(|column| cofactors[column][row] / determinant);
            [x, y, z, -(x * self.0[0][3] + y * self.0[1][3] + z * self.0[2][3])]
        }))
    }

    /// The sum of the entries' magnitudes, without the translation.
    #[inline(always)]
    pub fn norm(&self) -> f64 {
        let [x, y, z] = three!(|column| self.0[0][column].abs() + self.0[1][column].abs() + self.0[2][column].abs());
        x + y + z
    }

    /// Whether a query can carry a ray into this matrix's space in `f32`. A placement's matrix must be so.
    #[inline(always)]
    pub fn is_well_conditioned(&self) -> bool {
        // The inverse's norm is below this one's square over the determinant, which settles all but extreme matrices.
        let norm = self.norm();
        let is_ordinary = (1e-9 < norm) & (norm < 1e9) & (norm * norm * norm < 1e5 * self.determinant().abs());
        self.0.iter().all(|row| row[3].abs() < 1e18) && (is_ordinary || self.has_sound_inverse())
    }

    #[cold]
    fn has_sound_inverse(&self) -> bool {
        let inverse = self.inverse();
        let (forward, back) = (self.norm(), inverse.norm());
        // Where a matrix flattens space to nearly a line, its cofactors are noise, and so is an inverse of modest size.
        let mut residue = self.after(&inverse);
        (0..3).for_each(|axis| residue.0[axis][axis] -= 1.0);
        forward < 1e18 && back < 1e18 && forward * back < 1e7 && residue.norm() < 3e-8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_matrix_is_stored_as_itself() {
        for near in [1000.0f32, 1000.00006, 1.0, -1.0, 0.99999994] {
            let tie = (f64::from(near) + f64::from(near.next_up())) / 2.0;
            let stored = Transform([[tie.next_down(), tie, tie.next_up(), near.into()]; 3]).as_stored();
            assert_eq!(stored.as_stored(), stored);
        }
    }
}
