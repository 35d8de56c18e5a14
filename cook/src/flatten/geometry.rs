//! Copies primitives into one space, and drops their triangles that have no area.

use std::array::from_fn;

use bvhcook_format::tree::{Geometry, Triangle};
use bvhcook_format::{Transform, dispatch, three};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x8};
use glam::{DMat3, DVec3, Vec3};
use rayon::prelude::*;

use super::check;
use super::plan::{PrimitiveCopy, Use};
use super::weld::weld;
use crate::scene::Primitive;
use crate::{Result, Scene};

/// The triangles that are one thread's work.
const RUN: usize = 1024;

/// Twice the area, along the normal. In `f64`, collinear corners give exactly zero.
#[inline]
fn area_vector(corners: [[f32; 3]; 3]) -> DVec3 {
    let [a, b, c] = three!(|corner| Vec3::from(corners[corner]).as_dvec3());
    (b - a).cross(c - a)
}

/// The matrix that moves area vectors.
fn cofactors(transform: &Transform) -> DMat3 {
    DMat3::from_cols_array_2d(&transform.cofactors()).transpose()
}

/// The copies as one welded geometry, and its area.
pub fn flatten(scene: &Scene, copies: &[PrimitiveCopy]) -> Result<(Geometry, f64)> {
    let subsets: Vec<Option<Primitive>> = copies.par_iter().map(subset_of).collect();
    let copies = copies.iter().zip(&subsets);
    let copies = &Vec::from_iter(
        copies.map(|(copy, own)| PrimitiveCopy { primitive: own.as_ref().unwrap_or(copy.primitive), ..*copy }),
    );
    let (mut bases, mut vertices) = (Vec::with_capacity(copies.len()), 0u32);
    for copy in copies {
        bases.push(vertices);
        let more = u32::try_from(copy.primitive.positions.len()).ok().and_then(|more| vertices.checked_add(more));
        let cause = "it takes the level past the limit of 4 billion stored vertices";
        vertices = more.ok_or_else(|| check::at_node(scene, copy.node, cause))?;
    }
    let (welded, (mut triangles, area)) =
        rayon::join(|| welded_positions(scene, copies, vertices as usize), || triangles(copies, &bases));
    let (positions, places) = welded?;
    let renumber = |triangle: &mut Triangle| triangle.corners = three!(|at| places[triangle.corners[at] as usize]);
    triangles.par_iter_mut().with_min_len(RUN).for_each(renumber);
    Ok((Geometry { positions, triangles }, area))
}

/// The triangles of a copy's subset over just their own vertices, so that a cell does not cost the whole terrain.
fn subset_of(&PrimitiveCopy { primitive, first_id, subset, .. }: &PrimitiveCopy) -> Option<Primitive> {
    let mut triangles = Vec::from_iter(subset?.iter().map(|id| primitive.triangles[(id - first_id) as usize]));
    let mut used = triangles.as_flattened().to_vec();
    used.sort_unstable();
    used.dedup();
    triangles.as_flattened_mut().iter_mut().for_each(|vertex| *vertex = used.partition_point(|it| it < vertex) as u32);
    let positions = used.into_iter().map(|vertex| primitive.positions[vertex as usize]).collect();
    Some(Primitive { positions, triangles, ..Primitive::default() })
}

/// The positions, and the place among them of each of the copies' vertices.
fn welded_positions(scene: &Scene, copies: &[PrimitiveCopy], vertices: usize) -> Result<(Vec<[f32; 3]>, Vec<u32>)> {
    let mut positions = Vec::with_capacity(vertices);
    for PrimitiveCopy { primitive, transform, node, .. } in copies {
        let base = positions.len();
        positions.extend(primitive.positions.iter().map(|&position| transform.apply(position)));
        check::within_reach(scene, *node, &positions[base..])?;
    }
    let places = weld(&mut positions);
    Ok((positions, places))
}

/// The triangles that have an area, and its sum. Each copy's vertices are numbered from its base.
fn triangles(copies: &[PrimitiveCopy], bases: &[u32]) -> (Vec<Triangle>, f64) {
    let mut triangles = bytemuck::zeroed_vec(copies.iter().map(|copy| copy.primitive.triangles.len()).sum());
    let (mut runs, mut rest) = (Vec::new(), triangles.as_mut_slice());
    for (copy, &base) in copies.iter().zip(bases) {
        let own = rest.split_off_mut(..copy.primitive.triangles.len()).expect("room for every copy");
        runs.extend(own.chunks_mut(RUN).enumerate().map(|(run, room)| (copy, base, run * RUN, room)));
    }
    let filled: Vec<_> = runs.into_par_iter().map(|(copy, base, first, room)| fill(copy, base, first, room)).collect();
    let (mut read, mut kept, mut area) = (0, 0, 0.0);
    // Summed in order, so that the threads do not change the rounding.
    for run in filled {
        if read != kept {
            triangles.copy_within(read..read + run.kept, kept);
        }
        (read, kept, area) = (read + run.room, kept + run.kept, area + run.area);
    }
    triangles.truncate(kept);
    (triangles, area)
}

struct Filled {
    room: usize,
    kept: usize,
    area: f64,
}

/// Looks at as many of a copy's triangles, from `first` on, as there is room for.
fn fill(copy: &PrimitiveCopy, base: u32, first: usize, room: &mut [Triangle]) -> Filled {
    let &PrimitiveCopy { primitive, ref transform, first_id, subset, .. } = copy;
    let (cofactors, flipped) = (cofactors(transform), transform.determinant() < 0.0);
    let (mut kept, mut area) = (0, 0.0);
    for (corners, number) in primitive.triangles[first..][..room.len()].iter().zip(first..) {
        // Judged before the vertices are rounded, so that an instance and its flattened copy agree.
        let points = three!(|corner| primitive.positions[corners[corner] as usize]);
        let placed = cofactors * area_vector(points);
        if placed != DVec3::ZERO {
            let id = subset.map_or(first_id + number as u32, |ids| ids[number]);
            room[kept] = Triangle { corners: three!(|corner| corners[corner] + base), id, flipped };
            (kept, area) = (kept + 1, area + placed.length());
        }
    }
    Filled { room: room.len(), kept, area: area / 2.0 }
}

/// The area of all the uses of a geometry whose own is `area`.
pub fn placed_area(geometry: &Geometry, area: f64, uses: &[Use]) -> f64 {
    let area_vectors = std::sync::OnceLock::new();
    let rows = |some: &[Triangle]| {
        let vectors: [_; 8] =
            from_fn(|lane| some.get(lane).map_or(DVec3::ZERO, |it| area_vector(geometry.corners(it))));
        three!(|axis| vectors.map(|vector| vector[axis]))
    };
    let placed = |used: &Use| {
        let cofactors = cofactors(&used.transform);
        let stretch = cofactors.transpose() * cofactors;
        // Nearly all instances are turned and evenly scaled, and a forest of those needs no look at its triangles.
        if stretch.abs_diff_eq(DMat3::IDENTITY * stretch.x_axis.x, stretch.x_axis.x * 1e-6) {
            return area * stretch.x_axis.x.sqrt();
        }
        let all = area_vectors.get_or_init(|| Vec::from_iter(geometry.triangles.chunks(8).map(rows)));
        dispatch!(Level::try_detect().unwrap_or(Level::baseline()), simd => sum_of_lengths(simd, &cofactors, all)) / 2.0
    };
    // Summed in order, so that the threads do not change the rounding.
    uses.par_iter().map(placed).collect::<Vec<f64>>().iter().sum()
}

/// Of vectors in rows of eight, under a matrix. Nothing is fused, so every CPU gives the same sum.
#[inline(always)]
fn sum_of_lengths<S: Simd>(simd: S, matrix: &DMat3, vectors: &[[[f64; 8]; 3]]) -> f64 {
    let mut sums = f64x8::splat(simd, 0.0);
    for rows in vectors {
        let [x, y, z] = three!(|axis| f64x8::simd_from(simd, rows[axis]));
        let [x, y, z] = three!(|row| x * matrix.x_axis[row] + y * matrix.y_axis[row] + z * matrix.z_axis[row]);
        sums += (x * x + y * y + z * z).sqrt();
    }
    sums.iter().sum()
}
