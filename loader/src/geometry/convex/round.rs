//! Casts a sphere or a capsule at a triangle.
//!
//! That is a ray from the origin against the triangle drawn out along the capsule's segment and thickened by its
//! radius: slabs for the faces, cylinders for the edges and balls for the corners. All are *seen* along the ray, where
//! most are missed at the cost of a few products. One that holds the origin by a rounding is met at 0, so that nothing
//! slips through.

use core::hint::select_unpredictable;

use bvhcook_format::three;

use crate::geometry::lanes::each;
use crate::geometry::{Triangle, Vector};

/// Between the corners of that prism. A sphere has only the first three of each.
const EDGES: [(usize, usize); 9] = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3), (0, 3), (1, 4), (2, 5)];

/// The distance, and a normal of any length. The segment runs from `-arm` to `arm`, and `heading` is of unit length.
pub fn cast(arm: Vector, radius: f64, triangle: &Triangle, heading: Vector) -> Option<(f64, Vector)> {
    let basis = heading.basis();
    let see = |vector: Vector| Vector(three!(|row| basis[row].dot(vector)));
    // The first three corners are those of the end that faces the origin.
    let arm = arm * -1.0_f64.copysign(triangle.area.dot(arm) * triangle.area.dot(heading));
    let ([a, b, c], end) = (three!(|corner| see(triangle.corners[corner])), see(arm));
    let seen = [a + end, b + end, c + end, a - end, b - end, c - end];
    let against = |area: Vector| area * -1.0_f64.copysign(area.dot(heading));
    if let Some(distance) = slab([seen[0], seen[1], seen[2]], see(triangle.area), radius) {
        return Some((distance, against(triangle.area)));
    }

    let is_sphere = arm == Vector::ZERO;
    let (mut balls, mut cylinders) = (0, 0);
    for (index, corner) in seen.into_iter().enumerate() {
        balls |= u64::from(across(corner, corner) <= radius * radius) << index;
    }
    for (index, (from, to)) in EDGES.into_iter().enumerate() {
        cylinders |= u64::from(room(seen[from], seen[to] - seen[from], radius) >= 0.0) << index;
    }
    let real = if is_sphere { 0b111 } else { u64::MAX };
    let (mut first, mut edge) = (f64::INFINITY, (0, 0));
    for index in each::<6>(balls & real) {
        let distance = ball(seen[index], radius);
        (first, edge) = select_unpredictable(distance < first, (distance, (index, index)), (first, edge));
    }
    for (from, to) in each::<9>(cylinders & real).map(|index| EDGES[index]) {
        let distance = cylinder(seen[from], seen[to] - seen[from], radius);
        (first, edge) = select_unpredictable(distance < first, (distance, (from, to)), (first, edge));
    }
    let mut side = None;
    for (from, to) in EDGES.into_iter().take(if is_sphere { 0 } else { 3 }) {
        let corners = [seen[from + 3], seen[to + 3], seen[to], seen[from]];
        if let Some(distance) = slab(corners, (seen[to] - seen[from]).cross(end), radius).filter(|&it| it <= first) {
            (first, side) = (distance, Some(triangle.corners[to] - triangle.corners[from]));
        }
    }
    (first < f64::INFINITY).then_some(())?;
    let normal = match side {
        Some(along) => against(along.cross(arm)),
        // Without a radius, an offset from an edge or a corner is only rounding.
        None if radius == 0.0 => -heading,
        None => {
            let corner = |index: usize| triangle.corners[index % 3] + if index < 3 { arm } else { -arm };
            let (offset, along) = (heading * first - corner(edge.0), corner(edge.1) - corner(edge.0));
            if edge.0 == edge.1 { offset } else { along.cross(offset.cross(along)) * along.squared().recip() }
        }
    };
    Some((first, normal))
}

/// The product of two vectors, without their parts along the ray.
#[inline(always)]
fn across(a: Vector, b: Vector) -> f64 {
    a.0[1] * b.0[1] + a.0[2] * b.0[2]
}

/// A flat convex polygon, whose corners run counter-clockwise about `area`.
#[inline(always)]
fn slab<const N: usize>(corners: [Vector; N], area: Vector, radius: f64) -> Option<f64> {
    let (speed, sign) = (area.0[0].abs(), 1.0_f64.copysign(area.0[0]));
    let height = area.dot(corners[0]) * sign;
    if speed == 0.0 || height < 0.0 {
        return None;
    }
    let length = area.length();
    let gap = height - radius * length;
    let start = area * (sign * radius / length);
    let (mut least, mut most) = (0.0, 0.0);
    for (from, to) in (0..N).map(|edge| (corners[edge], corners[(edge + 1) % N])) {
        // Two triangles get opposite signs for the edge that they share, so a radius of zero finds no crack.
        let side = if gap > 0.0 { (from - start).turn(to - start) * sign } else { from.cross(to).dot(area) };
        (least, most) = (if side < least { side } else { least }, if side > most { side } else { most });
    }
    (least == 0.0 && most > 0.0).then(|| gap.max(0.0) / speed)
}

/// Negative if the ray passes by the endless cylinder.
#[inline(always)]
fn room(from: Vector, along: Vector, radius: f64) -> f64 {
    radius * radius * across(along, along) - from.turn(along) * from.turn(along)
}

/// Infinite for a miss.
#[inline(always)]
fn cylinder(from: Vector, along: Vector, radius: f64) -> f64 {
    let (flat, squared) = (across(along, along), along.squared());
    let nearest = from.0[0] * flat - along.0[0] * across(from, along);
    let distance = (nearest - libm::sqrt(room(from, along, radius) * squared)).max(0.0) / flat;
    let part = distance * along.0[0] - from.dot(along);
    // All but along the edge, `flat` is mostly rounding, and the balls at the ends are met first.
    let is_met = (nearest > 0.0) & (flat > 4.0 * f64::EPSILON * squared) & (part >= 0.0) & (part <= squared);
    select_unpredictable(is_met, distance, f64::INFINITY)
}

/// Infinite for a miss.
#[inline(always)]
fn ball(center: Vector, radius: f64) -> f64 {
    let distance = (center.0[0] - libm::sqrt(radius * radius - across(center, center))).max(0.0);
    select_unpredictable(center.0[0] > 0.0, distance, f64::INFINITY)
}
