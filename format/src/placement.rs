//! Pieces, which own trees, and placements, which put them in the world.

use bytemuck::{Pod, Zeroable};

use crate::transform::low_part;
use crate::{Bounds, Grid, MAX_ARRAYS, NONE, Transform, three};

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
    /// The part that it belongs to, or [`NONE`].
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
    /// A flag that no file has: this is an [unpacked](ShortPlacement::unpack) record, without `to_piece`.
    #[doc(hidden)]
    pub const SHORT: u32 = 1 << 15;

    /// How far a world's origin has moved from the point about which its coordinates were rounded. It is 0 in a file.
    #[inline(always)]
    pub fn origin_shift(flags: u32) -> f32 {
        f32::from_bits(flags & !0xffff)
    }

    /// The same placement with this [`Placement::origin_shift`], rounded up to the 16 bits that its flags have spare.
    #[inline(always)]
    pub fn with_origin_shift(self, shift: f32) -> Self {
        let transformed = if shift > 0.0 { Self::TRANSFORMED } else { 0 };
        Self { flags: self.flags | transformed | shift.to_bits().next_multiple_of(1 << 16), ..self }
    }

    /// The same placement with another matrix, which must have an inverse.
    #[inline(always)]
    pub fn with_transform(self, transform: &Transform) -> Self {
        let ((to_world, steps), inverse) = (transform.split(), transform.inverse());
        let flag = |set: bool, flag: u32| if set { flag } else { 0 };
        Self {
            to_world,
            to_world_low: low_part(&to_world, &steps),
            to_piece: three!(|row| three!(|column| inverse.0[row][column] as f32)),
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

/// A record of `short-placements`: a placement that is in no part, and only moves, turns and scales its piece.
///
/// Its matrix's columns are at right angles, so the inverse is the transpose with its rows scaled, and is not stored.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ShortPlacement {
    /// See [`Placement::to_world`].
    pub to_world: [[f32; 4]; 3],
    /// What that rounding lost, in 2⁻¹⁶ of each entry's last place.
    pub steps: [[i16; 4]; 3],
    /// See [`Placement::first_id`].
    pub first_id: u32,
    /// The piece, above a bit that says whether it is [mirrored](Placement::MIRRORED).
    pub piece: u16,
    /// See [`Placement::layers`].
    pub layers: u16,
}

const _: () = assert!(size_of::<ShortPlacement>() == 80);

impl ShortPlacement {
    /// The most that the cosine between two columns may be. It lets in the matrices that exporters work out in `f32`.
    const MOST_COSINE: f64 = 1.0 / (1 << 22) as f64;
    /// No column is longer, or shorter than its inverse, so that a ray's arithmetic neither overflows nor underflows.
    const MOST_LENGTH: f64 = (1 << 20) as f64;

    /// `None` unless it holds all that `placement` does.
    pub fn new(placement: &Placement) -> Option<Self> {
        let transform = placement.transform();
        let dot = |a: usize, b: usize| transform.0.iter().map(|row| row[a] * row[b]).sum::<f64>();
        let is_sound = |(a, b)| {
            let [cosine, length] = [Self::MOST_COSINE, Self::MOST_LENGTH].map(|most| most * most);
            (1.0 / length..=length).contains(&dot(a, a)) && dot(a, b) * dot(a, b) <= cosine * dot(a, a) * dot(b, b)
        };
        let is_mirrored = placement.flags & Placement::MIRRORED != 0;
        let (to_world, steps) = transform.split();
        let short = Self {
            to_world,
            steps: steps.map(|row| row.map(|count| count as i16)),
            first_id: placement.first_id,
            piece: (2 * u64::from(placement.piece) + u64::from(is_mirrored)).try_into().ok()?,
            layers: placement.layers.try_into().ok()?,
        };
        let fits = placement.part == NONE
            && placement.flags & Placement::TRANSFORMED != 0
            && [(0, 1), (1, 2), (2, 0)].into_iter().all(is_sound)
            && short.unpack().transform() == transform;
        fits.then_some(short)
    }

    /// All that a traversal needs of it. [`Placement::from`] also works out the inverse.
    #[inline(always)]
    pub fn unpack(&self) -> Placement {
        Placement {
            piece: u32::from(self.piece >> 1),
            first_id: self.first_id,
            layers: self.layers.into(),
            part: NONE,
            to_world: self.to_world,
            to_world_low: low_part(&self.to_world, &self.steps),
            flags: Placement::SHORT | Placement::TRANSFORMED | (u32::from(self.piece & 1) * Placement::MIRRORED),
            ..Placement::zeroed()
        }
    }
}

impl From<ShortPlacement> for Placement {
    #[inline]
    fn from(short: ShortPlacement) -> Self {
        let unpacked = short.unpack();
        let to_piece = unpacked.with_transform(&unpacked.transform()).to_piece;
        Self { to_piece, flags: unpacked.flags & !Self::SHORT, ..unpacked }
    }
}
