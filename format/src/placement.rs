//! Pieces, which own trees, and placements, which put them in the world.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use crate::{Bounds, Grid, MAX_ARRAYS};

/// A record of a target's `pieces`: a tree over some triangles, whose indices are relative to its own ranges.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Piece {
    /// The lowest corner of its triangles.
    pub min: [f32; 3],
    /// Its triangles. One that is in two leaves counts once.
    pub triangles: u32,
    /// The highest corner of its triangles.
    pub max: [f32; 3],
    /// The nodes of its tree.
    pub nodes: u32,
    /// See [`Grid::origin`].
    pub origin: [f32; 3],
    /// The most nodes on a path down its tree.
    pub depth: u32,
    /// See [`Grid::step`].
    pub step: [f32; 3],
    /// See [`Piece::SEALED`].
    pub flags: u32,
    /// For each of the layout's arrays, the piece's first record and how many it has.
    pub ranges: [[u32; 2]; MAX_ARRAYS],
}

impl Piece {
    /// A flag: a ray that misses one of its triangles only by rounding hits it. Files of format 1.0 lack it, and so
    /// answer as they always did.
    pub const SEALED: u32 = 1;

    /// The box around its triangles, in its own space.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.min, max: self.max }
    }

    /// Where its stored planes are.
    #[inline]
    pub fn grid(&self) -> Grid {
        Grid { origin: self.origin, step: self.step }
    }
}

/// A record of `placements`: a piece, somewhere in the world.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Placement {
    /// The index of the piece, the same in every target.
    pub piece: u32,
    /// Added to the piece's stored ids.
    pub first_id: u32,
    /// The layers that it is in, a bit each.
    pub layers: u32,
    /// The part that it belongs to, or [`NONE`](crate::NONE).
    pub part: u32,
    /// The rows of the matrix from the piece's space to the world, rounded to `f32`.
    pub to_world: [[f32; 4]; 3],
    /// What that rounding lost.
    pub to_world_low: [[f32; 4]; 3],
    /// The inverse of the matrix, without its translation.
    pub to_piece: [[f32; 3]; 3],
    /// See [`Placement::TRANSFORMED`] and [`Placement::MIRRORED`].
    pub flags: u32,
    /// Zeros.
    pub reserved: [u32; 2],
}

const _: () = assert!(size_of::<Piece>() == 96 && size_of::<Placement>() == 160);

impl Placement {
    /// A flag: the matrix is not the identity.
    pub const TRANSFORMED: u32 = 1;
    /// A flag: the matrix has a negative determinant, which turns every triangle's winding over.
    pub const MIRRORED: u32 = 2;

    /// How far a world's origin has moved from the point about which its coordinates were rounded. It is 0 in a file.
    #[inline(always)]
    pub fn origin_shift(flags: u32) -> f32 {
        f32::from_bits(flags & !0xffff)
    }

    /// The same placement with this [`Placement::origin_shift`], rounded up to the 16 bits that its flags have spare.
    pub fn with_origin_shift(self, shift: f32) -> Self {
        let transformed = if shift > 0.0 { Self::TRANSFORMED } else { 0 };
        Self { flags: self.flags | transformed | shift.to_bits().next_multiple_of(1 << 16), ..self }
    }

    /// The same placement with another matrix, which must have an inverse.
    pub fn with_transform(self, transform: &Transform) -> Self {
        let (to_world, to_world_low) = transform.split();
        let flag = |set: bool, flag: u32| if set { flag } else { 0 };
        Self {
            to_world,
            to_world_low,
            to_piece: transform.inverse().0.map(|row| from_fn(|column| row[column] as f32)),
            flags: flag(*transform != Transform::IDENTITY, Self::TRANSFORMED)
                | flag(transform.determinant() < 0.0, Self::MIRRORED),
            ..self
        }
    }

    /// From the piece's space to the world.
    #[inline(always)]
    pub fn transform(&self) -> Transform {
        Transform::join(&self.to_world, &self.to_world_low)
    }
}

/// The rows of an affine matrix.
///
/// A cook that flattens a mesh and a query that meets it as an instance both place its vertices with
/// [`Transform::apply`]. They get the same bits, so instancing changes no answer and opens no crack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform(pub [[f64; 4]; 3]);

type Rows = [[f32; 4]; 3];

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

    /// The matrix as a [`Placement`] would give it back: to 48 bits.
    pub fn as_stored(&self) -> Self {
        let (high, low) = self.split();
        Self::join(&high, &low)
    }

    fn split(&self) -> (Rows, Rows) {
        let high = self.0.map(|row| row.map(|value| value as f32));
        (high, self.0.map(|row| row.map(|value| (value - f64::from(value as f32)) as f32)))
    }

    #[inline(always)]
    fn join(high: &Rows, low: &Rows) -> Self {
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
