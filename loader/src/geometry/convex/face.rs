//! The side that a shape turns to a surface, and the points where it meets a triangle.

use core::f64::consts::FRAC_1_SQRT_2;

use bvhcook_format::three;

use super::{ConvexShape, Inner};
use crate::geometry::lanes::each;
use crate::geometry::{Triangle, Vector};

/// A face with more corners is thinned out.
const MOST_CORNERS: usize = 16;

/// A convex polygon of the inner shape. Its coordinates are the height along a normal, and two across it.
pub struct Face {
    basis: [Vector; 3],
    corners: [Vector; MOST_CORNERS],
    /// Each names a corner of the shape, whatever its pose.
    ids: [u16; MOST_CORNERS],
    len: usize,
    /// At right angles to the polygon.
    slant: Vector,
    radius: f64,
    /// How much deeper than the polygon the round end that it stands for may be.
    pub error: f64,
}

/// A corner of the region where a face and a triangle overlap, as seen along the normal.
#[derive(Clone, Copy, Debug)]
pub struct FacePoint {
    /// On the triangle.
    pub place: Vector,
    pub depth: f64,
    /// The shape's corner, or the two ends of its edge. Zero for the middle of the face.
    pub of_shape: u32,
    /// From 0 to 2 for the triangle's corners, and on to 5 for its edges. `None` for its middle.
    pub of_triangle: Option<u8>,
}

/// Of a flattened triangle's corners, up to a factor, at the point that is in line with `point` along the normal.
#[inline(always)]
fn weights(flat: &[Vector; 3], point: Vector) -> [f64; 3] {
    let [a, b, c] = three!(|at| flat[at] - point);
    [b.turn(c), c.turn(a), a.turn(b)]
}

impl Face {
    /// The side of `shape` that a surface with this unit normal pushes on. A sphere has none.
    pub fn new(shape: &ConvexShape, normal: Vector) -> Self {
        let basis = normal.basis();
        let rows = basis.map(|axis| shape.to_local(axis));
        let (down, seen) = (-rows[0], |local: Vector| Vector(three!(|row| rows[row].dot(local))));
        let (corners, ids) = ([Vector::ZERO; MOST_CORNERS], [0; MOST_CORNERS]);
        let mut face = Self { basis, corners, ids, len: 0, slant: Vector::AXES[0], radius: shape.radius, error: 0.0 };
        match shape.inner {
            Inner::Point => {}
            Inner::Box => {
                let Vector([x, y, z]) = down.abs();
                let own = if z > x.max(y) { 2 } else { usize::from(y > x) };
                let (side, across, along) =
                    (usize::from(down.0[own] > 0.0) << own, 1 << ((own + 1) % 3), 1 << ((own + 2) % 3));
                for bits in [side, side | across, side | across | along, side | along] {
                    let corner =
                        three!(|axis| if bits >> axis & 1 == 0 { -shape.half[axis] } else { shape.half[axis] });
                    face.push(bits, seen(Vector(corner)));
                }
                face.slant = seen(Vector::AXES[own]);
            }
            Inner::Cylinder if down.0[0].abs() > FRAC_1_SQRT_2 => {
                // An octagon. It turns a corner downhill, unless the end lies so flat that the way down is unsteady.
                let Vector([x, y, z]) = down;
                let tilt = libm::sqrt(y * y + z * z);
                let (mut y, mut z, slant) =
                    if tilt > 1.0 / 64.0 { (y / tilt, z / tilt, 0.0) } else { (1.0, 0.0, tilt) };
                for index in 0..8 {
                    let corner = Vector([shape.half[0].copysign(x), y * shape.half[1], z * shape.half[1]]);
                    // Every other corner has the lower ids, so a manifold keeps the same four.
                    face.push(index % 2 * 16 + index + 8 * usize::from(x > 0.0), seen(corner));
                    (y, z) = ((y - z) * FRAC_1_SQRT_2, (y + z) * FRAC_1_SQRT_2);
                }
                (face.slant, face.error) = (seen(Vector::AXES[0]), slant * shape.half[1] * 0.08);
            }
            Inner::Segment | Inner::Cylinder => {
                let Vector([x, y, z]) = shape.local_support(down);
                face.push_segment([seen(Vector([-x.abs(), y, z])), seen(Vector([x.abs(), y, z]))]);
            }
            Inner::Hull(hull, erosion) => {
                let lowest = hull.support_corner(down) as u32;
                let around = hull.faces.iter().filter(|face| face.corners.contains(&lowest));
                match (around.max_by(|a, b| a.normal.dot(down).total_cmp(&b.normal.dot(down))), &hull.corners[..]) {
                    (Some(flat), _) => {
                        for &corner in flat.corners.iter().step_by(flat.corners.len().div_ceil(MOST_CORNERS)) {
                            face.push(corner as usize, seen(hull.corners[corner as usize]));
                        }
                        (face.slant, face.radius) = (seen(flat.normal), shape.radius - erosion);
                    }
                    (None, &[from, to]) => face.push_segment([seen(from), seen(to)]),
                    (None, _) => {}
                }
            }
        }
        face
    }

    #[inline]
    fn push(&mut self, id: usize, corner: Vector) {
        (self.corners[self.len], self.ids[self.len], self.len) = (corner, id as u16 + 1, self.len + 1);
    }

    /// As a narrow rectangle, which an edge that runs along the segment still overlaps. A steep one is left out.
    fn push_segment(&mut self, [from, to]: [Vector; 2]) {
        let across = (to - from).cross(Vector::AXES[0]);
        if across.squared() > (to - from).squared() / 4.0 {
            let width = across * (1.0 / f64::from(1 << 20));
            for (id, corner) in [(0, from - width), (1, to - width), (1, to + width), (0, from + width)] {
                self.push(id, corner);
            }
            self.slant = across.cross(to - from);
        }
    }

    /// Each corner's id, and how deep it is under a plane at this height.
    pub fn corners(&self, height: f64) -> impl Iterator<Item = (u32, f64)> {
        (0..self.len).map(move |at| (self.ids[at].into(), height - self.corners[at].0[0] + self.radius))
    }

    #[inline]
    fn flatten(&self, triangle: &Triangle) -> [Vector; 3] {
        three!(|corner| Vector(three!(|row| self.basis[row].dot(triangle.corners[corner]))))
    }

    /// The face's own corners that are over the triangle.
    #[inline]
    pub fn each_corner(&self, triangle: &Triangle, visit: impl FnMut(FacePoint)) {
        let flat = self.flatten(triangle);
        self.visit_corners(triangle, &flat, self.corners_over(&flat), visit);
    }

    /// A bit for each.
    #[inline(always)]
    fn corners_over(&self, flat: &[Vector; 3]) -> u64 {
        self.corners[..self.len].iter().enumerate().fold(0, |bits, (index, &corner)| {
            let [u, v, w] = weights(flat, corner);
            let is_over = ((u >= 0.0) & (v >= 0.0) & (w >= 0.0)) != ((u <= 0.0) & (v <= 0.0) & (w <= 0.0));
            bits | u64::from(is_over) << index
        })
    }

    #[inline(always)]
    fn visit_corners(&self, triangle: &Triangle, flat: &[Vector; 3], bits: u64, mut visit: impl FnMut(FacePoint)) {
        for index in each::<MOST_CORNERS>(bits) {
            let place = triangle.at(weights(flat, self.corners[index]));
            let depth = place.dot(self.basis[0]) - self.corners[index].0[0] + self.radius;
            visit(FacePoint { place, depth, of_shape: self.ids[index].into(), of_triangle: None });
        }
    }

    /// Those, and the points of [`Face::each_border_point`].
    #[inline]
    pub fn each_point(&self, triangle: &Triangle, mut visit: impl FnMut(FacePoint)) {
        let flat = self.flatten(triangle);
        let over = self.corners_over(&flat);
        self.visit_corners(triangle, &flat, over, &mut visit);
        if over.count_ones() as usize != self.len {
            self.each_border_point(triangle, visit);
        }
    }

    /// The triangle's corners that are under the face, and the crossings of their edges.
    #[inline]
    pub fn each_border_point(&self, triangle: &Triangle, mut visit: impl FnMut(FacePoint)) {
        let (flat, mut sides) = (self.flatten(triangle), [0; 3]);
        for index in 0..self.len {
            let next = if index + 1 == self.len { 0 } else { index + 1 };
            let (from, along) = (self.corners[index], self.corners[next] - self.corners[index]);
            let lefts = three!(|corner| along.turn(flat[corner] - from));
            for (corner, other) in [(0, 1), (1, 2), (2, 0)] {
                sides[corner] |= if lefts[corner] > 0.0 { 1 } else { 2 };
                if (lefts[corner] > 0.0) == (lefts[other] > 0.0) {
                    continue;
                }
                let part = lefts[corner] / (lefts[corner] - lefts[other]);
                let Vector([height, x, y]) = flat[corner] + (flat[other] - flat[corner]) * part - from;
                let own = (x * along.0[1] + y * along.0[2]) / (along.0[1] * along.0[1] + along.0[2] * along.0[2]);
                if (0.0..=1.0).contains(&own) {
                    visit(FacePoint {
                        place: triangle.corners[corner] + (triangle.corners[other] - triangle.corners[corner]) * part,
                        depth: height - along.0[0] * own + self.radius,
                        of_shape: u32::from(self.ids[index].min(self.ids[next])) << 16
                            | u32::from(self.ids[index].max(self.ids[next])),
                        of_triangle: Some(3 + corner as u8),
                    });
                }
            }
        }
        for corner in (0..3).filter(|&corner| sides[corner] == 1 || sides[corner] == 2) {
            let depth = (flat[corner] - self.corners[0]).dot(self.slant) / self.slant.0[0] + self.radius;
            if (self.corners[1] - self.corners[0]).turn(self.corners[2] - self.corners[0]) != 0.0 && depth.is_finite() {
                visit(FacePoint {
                    place: triangle.corners[corner],
                    depth,
                    of_shape: 0,
                    of_triangle: Some(corner as u8),
                });
            }
        }
    }
}
