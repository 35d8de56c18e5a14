//! Finds the vertices that a leaf's triangles share.

use bvhcook_format::lanes::numbers;
use bvhcook_format::tree::Geometry;
use bvhcook_format::{dispatch, three};
use fearless_simd::prelude::*;
use fearless_simd::{Level, u32x8};

const CORNERS: usize = 24;

/// The corners of up to eight triangles, one triangle after another.
pub struct Corners {
    pub vertices: [u32; CORNERS],
    /// For each corner, the first that has the same vertex.
    pub firsts: [u32; CORNERS],
    /// A bit for each corner that is the first to have its vertex.
    pub distinct: u32,
}

impl Corners {
    /// Compares all pairs at once: filling a set would wait on each insertion, and take a third of a fast cook.
    #[inline]
    pub fn of(items: impl ExactSizeIterator<Item = u32>, geometry: &Geometry) -> Self {
        let (count, mut corners) = (3 * items.len(), Self { vertices: [0; _], firsts: [0; _], distinct: 0 });
        for (vertices, item) in corners.vertices.as_chunks_mut().0.iter_mut().zip(items) {
            *vertices = geometry.triangles[item as usize].corners;
        }
        dispatch!(Level::try_detect().unwrap_or(Level::baseline()), simd => corners.compare(simd, count));
        corners
    }

    #[inline(always)]
    fn compare<S: Simd>(&mut self, simd: S, count: usize) {
        let rows = three!(|row| u32x8::from_slice(simd, &self.vertices[8 * row..][..8]));
        let mut firsts = [u32x8::splat(simd, 0); 3];
        let mut corner = u32x8::splat(simd, count as u32);
        for &vertex in self.vertices[..count].iter().rev() {
            corner -= 1;
            firsts = three!(|row| rows[row].simd_eq(vertex).select(corner, firsts[row]));
        }
        for (row, firsts) in firsts.into_iter().enumerate() {
            firsts.store_slice(&mut self.firsts[8 * row..][..8]);
            self.distinct |= (firsts.simd_eq(numbers(simd) + 8 * row as u32).to_bitmask() as u32) << (8 * row);
        }
    }
}

/// Whether these triangles, eight at most, have no more than `most` vertices.
#[inline]
pub fn have_few_vertices(items: impl ExactSizeIterator<Item = u32>, geometry: &Geometry, most: usize) -> bool {
    3 * items.len() <= most || Corners::of(items, geometry).distinct.count_ones() as usize <= most
}
