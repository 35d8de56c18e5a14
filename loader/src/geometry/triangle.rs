//! A triangle, and its nearest points to a point and to a segment.

use core::hint::select_unpredictable;

use bvhcook_format::three;

use super::Vector;

/// A triangle as seen from a query, which stands at the origin. It may have no area.
#[derive(Clone, Copy, Debug, Default)]
pub struct Triangle {
    pub corners: [Vector; 3],
    /// The cross product of its edges, in the order of the corners.
    pub area: Vector,
    /// Its front is opposite `area`.
    pub flipped: bool,
}

impl Triangle {
    #[inline]
    pub fn new(corners: [Vector; 3], flipped: bool) -> Self {
        Self { corners, area: (corners[1] - corners[0]).cross(corners[2] - corners[0]), flipped }
    }

    /// The same triangle, with the origin moved to `origin`.
    #[inline]
    pub fn seen_from(&self, origin: Vector) -> Self {
        Self { corners: three!(|corner| self.corners[corner] - origin), ..*self }
    }

    /// The ends of the edge that faces each corner.
    #[inline]
    pub fn edges(&self) -> [(Vector, Vector); 3] {
        three!(|corner| (self.corners[(corner + 1) % 3], self.corners[(corner + 2) % 3]))
    }

    /// Points out of the front, and is of any length.
    #[inline]
    pub fn front(&self) -> Vector {
        if self.flipped { -self.area } else { self.area }
    }

    /// Whether the origin is before the front, or in the plane.
    #[inline]
    pub fn shows_front(&self) -> bool {
        self.front().dot(self.corners[0]) <= 0.0
    }

    /// The normal on the origin's side, of any length.
    #[inline]
    pub fn toward_origin(&self) -> Vector {
        self.front() * if self.shows_front() { 1.0 } else { -1.0 }
    }

    /// The same at unit length.
    pub fn facing(&self) -> Option<Vector> {
        self.toward_origin().unit()
    }

    /// Whether a unit vector is all but at right angles to it.
    #[inline]
    pub fn has_normal(&self, normal: Vector) -> bool {
        normal.cross(self.area).squared() * f64::from(1 << 26) < self.area.squared()
    }

    /// The least and the greatest product of a corner with `axis`.
    #[inline]
    pub fn span(&self, axis: Vector) -> (f64, f64) {
        let [a, b, c] = three!(|corner| self.corners[corner].dot(axis));
        let (low, high) = if a < b { (a, b) } else { (b, a) };
        (if c < low { c } else { low }, if c > high { c } else { high })
    }

    /// The corner with the greatest product with `direction`.
    #[inline]
    pub fn furthest(&self, direction: Vector) -> Vector {
        self.corners[self.furthest_corner(direction)]
    }

    /// Its index.
    #[inline]
    pub fn furthest_corner(&self, direction: Vector) -> usize {
        let [a, b, c] = three!(|corner| self.corners[corner].dot(direction));
        select_unpredictable((c > a) & (c > b), 2, usize::from(b > a))
    }

    /// Whether it is wholly outside the box from `low` to `high` along some axis.
    #[inline]
    pub fn is_outside(&self, [low, high]: &[Vector; 2]) -> bool {
        let [x, y, z] = three!(|axis| {
            let [a, b, c] = three!(|corner| self.corners[corner].0[axis]);
            let (low, high) = (low.0[axis], high.0[axis]);
            ((a < low) & (b < low) & (c < low)) | ((a > high) & (b > high) & (c > high))
        });
        x | y | z
    }

    /// The size of the longest coordinate.
    #[inline]
    pub fn largest(&self) -> f64 {
        self.corners[0].largest().max(self.corners[1].largest()).max(self.corners[2].largest())
    }

    /// The corners' weights, up to a factor, at the foot of `point` on the plane.
    #[inline]
    fn weights(&self, point: Vector) -> [f64; 3] {
        let edges = self.edges();
        three!(|corner| self.area.dot((edges[corner].1 - edges[corner].0).cross(point - edges[corner].0)))
    }

    /// The point with these weights, which need not add up to 1.
    #[inline]
    pub fn at(&self, [u, v, w]: [f64; 3]) -> Vector {
        let ([a, b, c], sum) = (self.corners, u + v + w);
        a + (b - a) * (v / sum) + (c - a) * (w / sum)
    }

    /// Whether the foot of `point` on the plane is in the triangle.
    #[inline]
    pub fn covers(&self, point: Vector) -> bool {
        self.foot(point).is_some()
    }

    /// The foot of `point` on the plane, if it is in the triangle.
    #[inline(always)]
    pub fn foot(&self, point: Vector) -> Option<Vector> {
        let [u, v, w] = self.weights(point);
        ((u >= 0.0) & (v >= 0.0) & (w >= 0.0) & (u + v + w > 0.0)).then(|| self.at([u, v, w]))
    }

    /// The weights of the second and third corners, for a point of the triangle.
    #[inline(always)]
    pub fn barycentric(&self, point: Vector) -> [f32; 2] {
        let signed = self.weights(point);
        let mut weights = three!(|corner| -at_most(-signed[corner], -0.0));
        if weights[0] + weights[1] + weights[2] == 0.0 {
            let lengths = self.edges().map(|(from, to)| (to - from).squared());
            let longest = (0..3).fold(0, |best, edge| if lengths[edge] > lengths[best] { edge } else { best });
            let along = fraction(self.edges()[longest], point);
            (weights[(longest + 1) % 3], weights[(longest + 2) % 3]) = (1.0 - along, along);
        }
        let sum = weights[0] + weights[1] + weights[2];
        [(weights[1] / sum) as f32, (weights[2] / sum) as f32]
    }

    /// Its nearest point to the origin.
    #[inline(always)]
    pub fn nearest(&self) -> Vector {
        self.foot(Vector::ZERO).unwrap_or_else(|| {
            let edges = self.edges();
            let [a, b, c] = three!(|edge| nearest_on_edge(edges[edge], Vector::ZERO));
            [a, b, c][shortest([a, b, c])]
        })
    }

    /// Its nearest point to the segment from `-arm` to `arm`, and the way from there to the segment.
    pub fn nearest_to_segment(&self, arm: Vector) -> (Vector, Vector) {
        let (height, lean) = (self.area.dot(self.corners[0]), self.area.dot(arm));
        let crosses = height.abs() < lean.abs();
        let lowest = if crosses { arm * (height / lean) } else { arm * (height * lean).signum() };
        if let Some(foot) = self.foot(lowest) {
            return (foot, if crosses { Vector::ZERO } else { lowest - foot });
        }
        let edges = self.edges();
        let [a, b, c] = three!(|edge| {
            let (from, to) = edges[edge];
            let across = arm.cross(to - from);
            let along = within_one(from.cross(to - from).dot(across), across.squared());
            let on_edge = nearest_on_edge((from, to), arm * along);
            (on_edge, nearest_on_arm(arm, on_edge) - on_edge)
        });
        [a, b, c][shortest([a.1, b.1, c.1])]
    }
}

/// The nearest point of the segment from `-arm` to `arm`.
#[inline]
pub fn nearest_on_arm(arm: Vector, point: Vector) -> Vector {
    arm * within_one(point.dot(arm), arm.squared())
}

/// Also where `value` is a NaN.
#[inline]
fn at_most(value: f64, limit: f64) -> f64 {
    if value < limit { value } else { limit }
}

/// Which of three vectors is the shortest. No one can predict that, so it does not branch.
#[inline]
fn shortest(vectors: [Vector; 3]) -> usize {
    let [a, b, c] = three!(|index| vectors[index].squared());
    select_unpredictable(c < at_most(a, b), 2, usize::from(b < a))
}

/// A quotient, kept between -1 and 1.
#[inline]
fn within_one(above: f64, below: f64) -> f64 {
    at_most(-at_most(-(above / below), 1.0), 1.0)
}

#[inline]
fn fraction((from, to): (Vector, Vector), point: Vector) -> f64 {
    let along = (point - from).dot(to - from);
    if along > 0.0 { within_one(along, (to - from).squared()) } else { 0.0 }
}

/// The same bits from both triangles that share the edge, so that they tie.
#[inline]
fn nearest_on_edge((from, to): (Vector, Vector), point: Vector) -> Vector {
    let (middle, arm) = ((from + to) * 0.5, (to - from) * 0.5);
    let along = (point - middle).dot(arm) / arm.squared();
    *select_unpredictable(along.abs() < 1.0, &(middle + arm * along), select_unpredictable(along > 0.0, &to, &from))
}
