//! The distance from a convex set to a triangle, by a plain GJK that shares no code with the loader.

use bvhcook_loader::Shape;
use glam::{DMat3, DQuat, DVec3, Quat, Vec3};

pub type Triangle = [DVec3; 3];

pub fn wide(point: [f32; 3]) -> DVec3 {
    Vec3::from(point).as_dvec3()
}

/// The points within `radius` of the convex hull of `points`, each drawn out to a disc and along `travel`.
#[derive(Clone, Default)]
pub struct Hull {
    pub points: Vec<DVec3>,
    pub radius: f64,
    /// Its unit normal and its radius.
    pub disc: (DVec3, f64),
    pub travel: DVec3,
}

impl Hull {
    pub fn of(points: &[DVec3]) -> Self {
        Self { points: points.to_vec(), ..Self::default() }
    }

    /// A shape that is larger by `margin` all round; `None` if a negative margin leaves nothing.
    pub fn grown(shape: Shape, margin: f64) -> Option<Self> {
        let round =
            |points: &[DVec3], radius: f32| Some(Self { radius: f64::from(radius) + margin, ..Self::of(points) });
        let (less, radius) = (margin.min(0.0), margin.max(0.0));
        match shape {
            Shape::Sphere { center, radius } => round(&[wide(center)], radius),
            Shape::Capsule { a, b, radius } => round(&[wide(a), wide(b)], radius),
            Shape::Box { center, half_extents, rotation } => {
                let (half, turn): (_, DQuat) =
                    (wide(half_extents) + less, Quat::from_array(rotation).as_dquat().normalize());
                let signs = |corner: u8| DVec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }));
                let points = (0..8).map(|corner| wide(center) + turn * (half * signs(corner))).collect();
                (half.min_element() >= 0.0).then_some(Self { points, radius, ..Self::default() })
            }
            Shape::Cylinder { a, b, radius: own } => {
                let ((axis, length), own) = ((wide(b) - wide(a)).normalize_and_length(), f64::from(own) + less);
                let ends = Self::of(&[wide(a) - axis * less, wide(b) + axis * less]);
                (own >= 0.0 && length + 2.0 * less >= 0.0).then_some(Self { radius, disc: (axis, own), ..ends })
            }
        }
        .filter(|hull| hull.radius >= 0.0)
    }

    pub fn moved(&self, by: DVec3) -> Self {
        Self { points: self.points.iter().map(|&point| point + by).collect(), ..*self }
    }

    /// All that it passes through on a move.
    pub fn swept(&self, travel: DVec3) -> Self {
        Self { travel, ..self.clone() }
    }

    /// The furthest point along `way`, without the radius.
    pub fn support(&self, way: DVec3) -> DVec3 {
        let rim = self.disc.0.cross(way.cross(self.disc.0)).normalize_or_zero() * self.disc.1;
        furthest(&self.points, way) + rim + if way.dot(self.travel) > 0.0 { self.travel } else { DVec3::ZERO }
    }

    pub fn bounds(&self) -> [DVec3; 2] {
        [-1.0, 1.0].map(|sign| {
            DVec3::from([0, 1, 2].map(|axis| self.support(DVec3::AXES[axis] * sign)[axis] + self.radius * sign))
        })
    }

    pub fn touches(&self, triangle: &Triangle) -> bool {
        self.first_touched(&[*triangle]).is_some()
    }

    /// The index of the first triangle that it touches.
    pub fn first_touched(&self, triangles: &[Triangle]) -> Option<usize> {
        self.first_within(triangles, 1)
    }

    /// The same, counting one that no plane is found to part from it. On a long triangle, GJK may stall short of a touch.
    pub fn first_not_parted(&self, triangles: &[Triangle]) -> Option<usize> {
        self.first_within(triangles, 0)
    }

    /// By the lower bound on the gap, or the upper.
    fn first_within(&self, triangles: &[Triangle], bound: usize) -> Option<usize> {
        let [min, max] = self.bounds();
        let noise = 1e-11 * (max - min).length();
        triangles.iter().position(|triangle @ &[a, b, c]| {
            let is_clear_of_plane = || {
                let normal = (b - a).cross(c - a).normalize_or_zero();
                let normal = normal * normal.dot(self.points[0] - a).signum();
                (self.support(-normal) - furthest(triangle, normal)).dot(normal) > self.radius + noise
            };
            (a.min(b).min(c) - max).max(min - a.max(b).max(c)).max_element() <= noise
                && !is_clear_of_plane()
                && self.gap_up_to(triangle, noise)[bound] <= noise
        })
    }

    /// Below zero by no more than the radius.
    pub fn gap(&self, triangle: &Triangle) -> f64 {
        self.gap_up_to(triangle, f64::INFINITY)[1]
    }

    /// A lower and an upper bound. Once the gap is known to be over `enough`, both are some number that is.
    fn gap_up_to(&self, triangle: &Triangle, enough: f64) -> [f64; 2] {
        let mut nearest = self.points[0] - triangle[0];
        let (mut simplex, mut len, mut least) = ([nearest; 4], 1, -self.radius);
        loop {
            simplex[len] = self.support(-nearest) - furthest(triangle, nearest);
            least = least.max(simplex[len].dot(nearest) / nearest.length() - self.radius);
            if least > enough {
                return [least; 2];
            }
            let feet = (1_usize << len..2 << len).filter_map(|bits| {
                let (mut face, mut count) = (simplex, 0);
                for at in (0..=len).filter(|at| bits >> at & 1 != 0) {
                    (face[count], count) = (simplex[at], count + 1);
                }
                Some((foot(&face[..count])?, face, count))
            });
            let (point, face, count) =
                feet.min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared())).unwrap();
            if count == 4 || point.length() >= nearest.length() {
                return [least, point.length().min(nearest.length()) - self.radius];
            }
            (nearest, simplex, len) = (point, face, count);
        }
    }
}

fn furthest(points: &[DVec3], way: DVec3) -> DVec3 {
    let reaches = points.iter().map(|&point| ((point - points[0]).dot(way), point));
    reaches.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}

/// The origin's projection on a simplex, if it falls inside.
fn foot(simplex: &[DVec3]) -> Option<DVec3> {
    let (start, side) = (simplex[0], |at: usize| simplex.get(at).map_or(DVec3::ZERO, |&point| point - simplex[0]));
    let (a, b, c) = (side(1), side(2), side(3));
    let weights = match simplex.len() {
        1 => DVec3::ZERO,
        2 => DVec3::X * (-start.dot(a) / a.length_squared()),
        3 => (DMat3::from_cols(a, b, a.cross(b).try_normalize()? * a.length()).inverse_or_zero() * -start).with_z(0.0),
        _ => DMat3::from_cols(a, b, c).inverse_or_zero() * -start,
    };
    (weights.cmpge(DVec3::ZERO).all() && weights.element_sum() <= 1.0 && (simplex.len() < 4 || weights != DVec3::ZERO))
        .then(|| start + DMat3::from_cols(a, b, c) * weights)
}
