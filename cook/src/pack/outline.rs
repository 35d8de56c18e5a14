//! Finds the exact bounds of a piece under each of many matrices.

use bvhcook_format::tree::Geometry;
use bvhcook_format::{Bounds, Transform, dispatch, three};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8};

use crate::build::Aabb;

/// The vertices that are passed over together, when their box shows that none can be outermost.
const BLOCK: usize = 128;

/// A piece's vertices: blocks of neighbours, each with its box and in rows of eight.
pub struct Outline(Vec<(Bounds, Vec<[[f32; 8]; 3]>)>);

impl Outline {
    /// `items` are all the triangles, with neighbours side by side.
    pub fn new(geometry: &Geometry, items: &[u32]) -> Self {
        let mut is_new = vec![true; geometry.positions.len()];
        let vertices = items.iter().flat_map(|&item| geometry.triangles[item as usize].corners);
        let distinct = vertices.filter(|&vertex| std::mem::take(&mut is_new[vertex as usize]));
        let points = Vec::from_iter(distinct.map(|vertex| geometry.positions[vertex as usize]));
        let rows = |some: &[[f32; 3]]| three!(|axis| std::array::from_fn(|lane| some[lane % some.len()][axis]));
        let block = |points: &[[f32; 3]]| {
            let bounds = points.iter().map(|&point| Aabb::of_points([point; 3])).fold(Aabb::EMPTY, Aabb::union);
            (bounds.into(), points.chunks(8).map(rows).collect())
        };
        let mut blocks = Vec::from_iter(points.chunks(BLOCK).map(block).enumerate());
        // In a scattered order, the bounds are soon nearly whole.
        blocks.sort_by_key(|(index, _)| index.reverse_bits());
        Self(blocks.into_iter().map(|(_, block)| block).collect())
    }

    pub fn bounds(&self, transform: &Transform) -> Bounds {
        let mut all = Aabb::EMPTY;
        dispatch!(Level::try_detect().unwrap_or(Level::baseline()), simd => for (bounds, rows) in &self.0 {
            if !all.holds(transform.enclose(bounds).into()) {
                all = all.union(placed_bounds(simd, rows, transform).into());
            }
        });
        all.into()
    }
}

#[inline(always)]
fn placed_bounds<S: Simd>(simd: S, rows: &[[[f32; 8]; 3]], transform: &Transform) -> Bounds {
    let [mut min, mut max] = [[f32x8::splat(simd, f32::INFINITY); 3], [f32x8::splat(simd, f32::NEG_INFINITY); 3]];
    for rows in rows {
        let points = three!(|axis| rows[axis].simd_into(simd));
        let placed = three!(|axis| transform.coordinates(axis, points));
        (min, max) = (three!(|axis| min[axis].min(placed[axis])), three!(|axis| max[axis].max(placed[axis])));
    }
    Bounds { min: three!(|axis| min[axis].reduce_min()), max: three!(|axis| max[axis].reduce_max()) }
}
