//! The distance from any inner shape to a triangle (Gilbert, Johnson and Keerthi 1988), and the cast of one at the other
//! (van den Bergen 2004). All is in the shape's own space.

use super::{ConvexShape, Inner, NOISE};
use crate::geometry::{Triangle, Vector};

/// A polytope needs a few. The rim of a cylinder gains two bits with each.
const MOST_STEPS: usize = 64;

/// Up to four points of the triangle less the shape, each with the corner of the triangle that it came from.
#[derive(Default)]
struct Simplex {
    points: [(Vector, usize); 4],
    weights: [f64; 4],
    len: usize,
}

/// The nearest point of part of a simplex to the origin, and its weights.
type Nearest = (Vector, [f64; 4]);

fn nearer(one: Option<Nearest>, other: Nearest) -> Option<Nearest> {
    one.filter(|one| one.0.squared() <= other.0.squared()).or(Some(other))
}

fn on_segment(points: &[Vector; 4], [a, b]: [usize; 2]) -> Nearest {
    let (along, mut weights) = (points[b] - points[a], [0.0; 4]);
    let (part, whole) = (-points[a].dot(along), along.squared());
    if part <= 0.0 || part >= whole {
        let end = if part <= 0.0 { a } else { b };
        weights[end] = 1.0;
        return (points[end], weights);
    }
    (weights[a], weights[b]) = (1.0 - part / whole, part / whole);
    // In this form it is at right angles to the segment, however short it is.
    (along.cross(points[a].cross(along)) * whole.recip(), weights)
}

fn on_triangle(points: &[Vector; 4], [a, b, c]: [usize; 3]) -> Nearest {
    let area = (points[b] - points[a]).cross(points[c] - points[a]);
    let (mut weights, mut outside) = ([0.0; 4], None);
    for (corner, from, to) in [(a, b, c), (b, c, a), (c, a, b)] {
        weights[corner] = area.dot(points[from].cross(points[to] - points[from]));
        if weights[corner] <= 0.0 {
            outside = nearer(outside, on_segment(points, [from, to]));
        }
    }
    outside.unwrap_or_else(|| (area * (area.dot(points[a]) / area.squared()), weights))
}

fn on_tetrahedron(points: &[Vector; 4]) -> Nearest {
    let (mut weights, mut outside) = ([0.0; 4], None);
    for (corner, [a, b, c]) in [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]].into_iter().enumerate() {
        let (area, rise) = ((points[b] - points[a]).cross(points[c] - points[a]), points[corner] - points[a]);
        let (origin, apex) = (-area.dot(points[a]), area.dot(rise));
        // If it is all but flat, the signs are rounding, and every face is tried.
        match origin * apex > 0.0 && apex.abs() > NOISE * area.largest() * rise.largest() {
            true => weights[corner] = origin / apex,
            false => outside = nearer(outside, on_triangle(points, [a, b, c])),
        }
    }
    outside.unwrap_or((Vector::ZERO, weights))
}

impl Simplex {
    /// Adds a point, keeps only those around the nearest to `place`, and returns the way from there to `place`.
    fn add(&mut self, point: (Vector, usize), place: Vector) -> Vector {
        if !self.points[..self.len].contains(&point) {
            (self.points[self.len], self.len) = (point, self.len + 1);
        }
        let points = self.points.map(|(point, _)| point - place);
        let (nearest, weights) = match core::mem::take(&mut self.len) {
            1 => (points[0], [1.0, 0.0, 0.0, 0.0]),
            2 => on_segment(&points, [0, 1]),
            3 => on_triangle(&points, [0, 1, 2]),
            _ => on_tetrahedron(&points),
        };
        for (index, weight) in weights.into_iter().enumerate().filter(|&(_, weight)| weight > 0.0) {
            (self.points[self.len], self.weights[self.len], self.len) = (self.points[index], weight, self.len + 1);
        }
        -nearest
    }
}

#[inline]
fn support(shape: &ConvexShape, triangle: &Triangle, direction: Vector) -> (Vector, usize) {
    let corner = triangle.furthest_corner(direction);
    (triangle.corners[corner] - shape.local_support(-direction), corner)
}

/// A distance below this is none.
pub fn tolerance(shape: &ConvexShape, triangle: &Triangle) -> f64 {
    NOISE * (triangle.largest() + shape.size() * if matches!(shape.inner, Inner::Cylinder) { 256.0 } else { 1.0 })
}

fn first_direction(triangle: &Triangle) -> Vector {
    -(triangle.corners[0] + triangle.corners[1] + triangle.corners[2])
}

/// The shortest way from the triangle to the inner shape, and the weights of the corners where it starts.
///
/// `None` if it is longer than `limit`.
pub fn distance(shape: &ConvexShape, triangle: &Triangle, limit: f64) -> Option<(Vector, [f64; 3])> {
    let (mut simplex, tolerance) = (Simplex::default(), tolerance(shape, triangle));
    let mut way = simplex.add(support(shape, triangle, first_direction(triangle)), Vector::ZERO);
    for _ in 0..MOST_STEPS {
        let length = way.length();
        if length <= tolerance {
            break;
        }
        let point = support(shape, triangle, way);
        let gap = -point.0.dot(way) / length;
        if gap > limit + tolerance {
            return None;
        }
        if length - gap <= tolerance {
            break;
        }
        let before = core::mem::replace(&mut way, simplex.add(point, Vector::ZERO));
        if way.squared() >= before.squared() {
            break;
        }
    }
    let mut weights = [0.0; 3];
    (0..simplex.len).for_each(|index| weights[simplex.points[index].1] += simplex.weights[index]);
    (way.length() <= limit + tolerance).then_some((way, weights))
}

/// How far the shape moves along `heading` to touch the triangle, if within `limit`, and a normal.
///
/// It is known to get as far as `start`, where a plane with that normal still parts them.
pub fn cast(
    shape: &ConvexShape,
    triangle: &Triangle,
    heading: Vector,
    start: (f64, Vector),
    limit: f64,
) -> Option<(f64, Vector)> {
    let ((mut distance, mut normal), mut simplex) = (start, Simplex::default());
    let tolerance = tolerance(shape, triangle);
    let mut way = simplex.add(support(shape, triangle, normal), heading * distance);
    for _ in 0..MOST_STEPS {
        let length = way.length();
        if length <= shape.radius + tolerance {
            break;
        }
        let (point, outward) = (support(shape, triangle, way), way * length.recip());
        let gap = (heading * distance - point.0).dot(outward) - shape.radius;
        let advances = gap > tolerance / 2.0;
        if advances {
            let approach = -outward.dot(heading);
            (distance, normal) = (distance + gap / approach, outward);
            if approach <= 0.0 || distance > limit {
                return None;
            }
        }
        let before = core::mem::replace(&mut way, simplex.add(point, heading * distance));
        if !advances && way.squared() >= before.squared() {
            break;
        }
    }
    Some((distance, normal))
}
