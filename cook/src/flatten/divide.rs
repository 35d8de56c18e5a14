//! Divides geometry into pieces that each suit one 16-bit grid and one GPU binding.

use bvhcook_format::three;
use bvhcook_format::tree::{Geometry, Triangle};
use glam::Vec4;
use rayon::prelude::*;

use crate::build::Aabb;

/// With its split triangles, a `gpu` piece then stays within WebGPU's default binding of 128 MiB.
pub const MOST_TRIANGLES: usize = 1_350_000;
/// A tree over fewer triangles is cheap however coarse its boxes.
const LEAST_DIVIDED: usize = 32;
/// A grid is too coarse where a quarter of the triangles are smaller than this many of its cells.
const LEAST_CELLS: f32 = 2.0;
/// The triangles that stand for a piece when it is judged.
const SAMPLE: usize = 512;

/// No pieces if there are no triangles.
pub fn divide(Geometry { positions, triangles }: Geometry) -> Vec<Geometry> {
    let bounds_of =
        |triangle: &Triangle| Aabb::of_points(three!(|corner| positions[triangle.corners[corner] as usize]));
    let (mut pending, mut pieces) = (vec![triangles], Vec::new());
    while let Some(mut triangles) = pending.pop() {
        match split(&mut triangles, bounds_of) {
            Some(other) => pending.extend([other, triangles]),
            None if triangles.is_empty() => {}
            None => pieces.push(triangles),
        }
    }
    match <[_; 1]>::try_from(pieces) {
        Ok([triangles]) => vec![Geometry { positions, triangles }],
        Err(pieces) => pieces.into_par_iter().map(|triangles| with_own_vertices(&positions, triangles)).collect(),
    }
}

/// Takes some triangles out, if they do not all belong in one piece.
fn split(triangles: &mut Vec<Triangle>, bounds_of: impl Fn(&Triangle) -> Aabb + Sync) -> Option<Vec<Triangle>> {
    if triangles.len() < LEAST_DIVIDED {
        return None;
    }
    let whole = triangles.par_iter().with_min_len(4096).map(&bounds_of).reduce(|| Aabb::EMPTY, Aabb::union);
    let mut sample: Vec<Aabb> = triangles.iter().step_by(triangles.len().div_ceil(SAMPLE)).map(&bounds_of).collect();
    sample.sort_by(|a, b| a.longest_side().total_cmp(&b.longest_side()));
    // Triangles that rounding has collapsed to a point would be too small for any grid.
    let sized = &sample[sample.partition_point(|bounds| bounds.longest_side() == 0.0)..];
    let small = sized.get(sized.len() / 4).map_or(f32::INFINITY, Aabb::longest_side);
    let too_coarse = small < LEAST_CELLS * whole.longest_side() / 65534.0;
    if !too_coarse && triangles.len() <= MOST_TRIANGLES {
        return None;
    }

    let (core, axis) = (core_of(&sample), whole.size().truncate().max_position());
    let centre = |bounds: Aabb| (bounds.min[axis] + bounds.max[axis]) / 2.0;
    let mut other: Vec<Triangle> = if core.longest_side() < whole.longest_side() / 4.0 {
        // A backdrop or a stray object goes, and the level stays whole.
        triangles.extract_if(.., |triangle| !core.holds(bounds_of(triangle))).collect()
    } else {
        triangles.extract_if(.., |triangle| centre(bounds_of(triangle)) > centre(whole)).collect()
    };
    if other.is_empty() || triangles.is_empty() {
        triangles.append(&mut other);
        triangles.sort_by(|a, b| bounds_of(a).longest_side().total_cmp(&bounds_of(b).longest_side()));
        other = triangles.split_off(triangles.len() / 2);
    }
    triangles.shrink_to_fit();
    Some(other)
}

/// A generous box around the bulk of the sample.
fn core_of(sample: &[Aabb]) -> Aabb {
    let trimmed = |values: fn(&Aabb) -> Vec4, axis: usize| {
        let mut values: Vec<f32> = sample.iter().map(|bounds| values(bounds)[axis]).collect();
        *values.select_nth_unstable_by(sample.len() / 8, f32::total_cmp).1
    };
    let low = Vec4::from_array([0, 1, 2, 2].map(|axis| trimmed(|bounds| bounds.min, axis)));
    let high = -Vec4::from_array([0, 1, 2, 2].map(|axis| trimmed(|bounds| -bounds.max, axis)));
    let margin = 2.0 * Aabb { min: low, max: high }.longest_side();
    Aabb { min: low - margin, max: high + margin }
}

fn with_own_vertices(source: &[[f32; 3]], mut triangles: Vec<Triangle>) -> Geometry {
    let used = triangles.iter().flat_map(|triangle| triangle.corners);
    let (first, last) = used.fold((u32::MAX, 0), |(first, last), vertex| (first.min(vertex), last.max(vertex)));
    // One more than each vertex's new index, so that 0 is free.
    let (mut ends, mut positions) = (vec![0u32; (last - first) as usize + 1], Vec::new());
    for vertex in triangles.iter_mut().flat_map(|triangle| &mut triangle.corners) {
        let end = &mut ends[(*vertex - first) as usize];
        if *end == 0 {
            positions.push(source[*vertex as usize]);
            *end = positions.len() as u32;
        }
        *vertex = *end - 1;
    }
    positions.shrink_to_fit();
    Geometry { positions, triangles }
}
