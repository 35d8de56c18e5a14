//! The matrix of a placement, and the arithmetic that moves a vertex by it.

use core::array::from_fn;

use crate::Bounds;

/// The rows of an affine matrix.
///
/// A cook that flattens a mesh and a query that meets it as an instance both place its vertices with
/// [`Transform::apply`]. They get the same bits, so instancing changes no answer and opens no crack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform(pub [[f64; 4]; 3]);

type Rows = [[f32; 4]; 3];
type Steps = [[i16; 4]; 3];

/// 2⁻¹⁶ of the last place of `high`.
#[inline(always)]
fn step_of(high: f32) -> f32 {
    f32::from_bits(high.to_bits() & f32::INFINITY.to_bits()) * (1.0 / (1u64 << 39) as f32)
}

/// What the `steps` of a [split](Transform::split) matrix amount to.
#[inline(always)]
pub(crate) fn low_part(high: &Rows, steps: &Steps) -> Rows {
    let mut low = [[0.0; 4]; 3];
    for (index, value) in low.as_flattened_mut().iter_mut().enumerate() {
        *value = f32::from(steps.as_flattened()[index]) * step_of(high.as_flattened()[index]);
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
    pub fn from_matrix<T: Copy + Into<f64>>(columns: [[T; 4]; 4]) -> Self {
        Self::from_columns(&from_fn(|index| columns.as_flattened()[index].into()))
    }

    /// Its columns, with a last row of 0, 0, 0, 1.
    pub fn to_matrix(&self) -> [[f64; 4]; 4] {
        from_fn(|column| [self.0[0][column], self.0[1][column], self.0[2][column], u8::from(column == 3).into()])
    }

    /// A box around every vertex that [`Transform::apply`] moves out of `bounds`. Rounding is monotonic, so that is the
    /// box around its moved corners.
    #[inline]
    pub fn enclose(&self, bounds: &Bounds) -> Bounds {
        let end = |axis: usize, from: &[f32; 3], to: &[f32; 3]| {
            self.coordinate(axis, from_fn(|column| if self.0[axis][column] < 0.0 { from[column] } else { to[column] }))
        };
        let Bounds { min, max } = bounds;
        Bounds { min: from_fn(|axis| end(axis, max, min)), max: from_fn(|axis| end(axis, min, max)) }
    }

    /// The matrix as a placement would give it back: to 40 bits.
    pub fn as_stored(&self) -> Self {
        let (high, steps) = self.split();
        Self::join(&high, &low_part(&high, &steps))
    }

    /// Each entry as an `f32`, and what that lost in [steps](step_of) of it.
    pub(crate) fn split(&self) -> (Rows, Steps) {
        let high = self.0.map(|row| row.map(|value| value as f32));
        let steps = |value: f64, high: f32| {
            let steps = (value - f64::from(high)) as f32 / step_of(high);
            (steps + 0.5f32.copysign(steps)) as i16
        };
        (high, from_fn(|row| from_fn(|column| steps(self.0[row][column], high[row][column]))))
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

    /// One coordinate of a moved vertex. The format fixes the order of these operations.
    #[inline(always)]
    pub fn coordinate(&self, axis: usize, [x, y, z]: [f32; 3]) -> f32 {
        let row = &self.0[axis];
        (row[0] * f64::from(x) + row[1] * f64::from(y) + row[2] * f64::from(z) + row[3]) as f32
    }

    /// This matrix, applied after `first`.
    pub fn after(&self, first: &Self) -> Self {
        Self(self.0.map(|row| {
            from_fn(|column| {
                let linear = row[0] * first.0[0][column] + row[1] * first.0[1][column] + row[2] * first.0[2][column];
                if column == 3 { linear + row[3] } else { linear }
            })
        }))
    }

    /// The rows of the matrix that moves a triangle's area vector.
    pub fn cofactors(&self) -> [[f64; 3]; 3] {
        let at = |row: usize, column: usize| self.0[row % 3][column % 3];
        from_fn(|i| from_fn(|j| at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1)))
    }

    /// Negative for a mirror, and zero for a matrix that flattens space.
    pub fn determinant(&self) -> f64 {
        self.cofactors()[0].iter().zip(self.0[0]).map(|(cofactor, value)| cofactor * value).sum()
    }

    /// Not finite where the determinant is zero.
    pub fn inverse(&self) -> Self {
        let (cofactors, determinant) = (self.cofactors(), self.determinant());
        Self(from_fn(|row| {
            let [x, y, z] = cofactors.map(|column| column[row] / determinant);
            [x, y, z, -(x * self.0[0][3] + y * self.0[1][3] + z * self.0[2][3])]
        }))
    }

    /// Whether a query can carry a ray into this matrix's space in `f32`. A placement's matrix must be so.
    pub fn is_well_conditioned(&self) -> bool {
        let size = |matrix: &Self| matrix.0.iter().flat_map(|row| &row[..3]).map(|value| value.abs()).sum::<f64>();
        let inverse = self.inverse();
        let (forward, back) = (size(self), size(&inverse));
        // Where a matrix flattens space to nearly a line, its cofactors are noise, and so is an inverse of modest size.
        let mut residue = self.after(&inverse);
        (0..3).for_each(|axis| residue.0[axis][axis] -= 1.0);
        let in_range = forward < 1e18 && back < 1e18 && self.0.iter().all(|row| row[3].abs() < 1e18);
        in_range && forward * back < 1e7 && size(&residue) < 3e-8
    }
}
