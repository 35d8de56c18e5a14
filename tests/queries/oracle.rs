//! The distance between convex hulls, by GJK. The loader has no such routine, so the two cannot share a mistake.

use bvhcook_loader::Shape;
use glam::{DMat3, DQuat, DVec3, Quat, Vec3};

pub type Triangle = [DVec3; 3];

pub fn wide(point: [f32; 3]) -> DVec3 {
    Vec3::from(point).as_dvec3()
}

/// The points within `radius` of the convex hull of `points`.
#[derive(Clone)]
pub struct Hull {
    pub points: Vec<DVec3>,
    pub radius: f64,
}

impl Hull {
    pub fn of(points: &[DVec3]) -> Self {
        Self { points: points.to_vec(), radius: 0.0 }
    }

    /// A shape that is larger by `margin` all round; `None` if a negative margin leaves nothing.
    pub fn grown(shape: Shape, margin: f64) -> Option<Self> {
        let round = |points: Vec<DVec3>, radius: f32| Some(Self { points, radius: f64::from(radius) + margin });
        match shape {
            Shape::Sphere { center, radius } => round(vec![wide(center)], radius),
            Shape::Capsule { a, b, radius } => round(vec![wide(a), wide(b)], radius),
            Shape::Box { center, half_extents, rotation } => {
                let (half, turn): (_, DQuat) =
                    (wide(half_extents) + margin.min(0.0), Quat::from_array(rotation).as_dquat().normalize());
                let signs = |corner: u8| DVec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }));
                let points = (0..8).map(|corner| wide(center) + turn * (half * signs(corner))).collect();
                (half.min_element() >= 0.0).then_some(Self { points, radius: margin.max(0.0) })
            }
        }
        .filter(|hull| hull.radius >= 0.0)
    }

    pub fn moved(&self, by: DVec3) -> Self {
        Self { points: self.points.iter().map(|&point| point + by).collect(), radius: self.radius }
    }

    /// All that it passes through on a move.
    pub fn swept(&self, by: DVec3) -> Self {
        Self { points: [self.points.clone(), self.moved(by).points].concat(), radius: self.radius }
    }

    pub fn touches(&self, triangle: &Triangle) -> bool {
        let bounds =
            |points: &[DVec3]| points.iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), &p| (min.min(p), max.max(p)));
        let ((min, max), (low, high)) = (bounds(&self.points), bounds(triangle));
        (low - max).max(min - high).max_element() <= self.radius && self.gap(triangle) <= 1e-11 * (max - min).length()
    }

    /// Below zero by no more than the radius.
    pub fn gap(&self, triangle: &Triangle) -> f64 {
        let furthest = |points: &[DVec3], way: DVec3| {
            let reach = |point: &&DVec3| (**point - points[0]).dot(way);
            *points.iter().max_by(|a, b| reach(a).total_cmp(&reach(b))).unwrap()
        };
        let mut nearest = self.points[0] - triangle[0];
        let mut simplex = vec![nearest];
        loop {
            simplex.push(furthest(&self.points, -nearest) - furthest(triangle, nearest));
            let subset = |bits: usize| {
                (0..simplex.len()).filter(|at| bits >> at & 1 != 0).map(|at| simplex[at]).collect::<Vec<_>>()
            };
            let feet = (1 << (simplex.len() - 1)..1 << simplex.len())
                .map(subset)
                .filter_map(|face| Some((foot(&face)?, face)));
            let (point, face) = feet.min_by(|a, b| a.0.length().total_cmp(&b.0.length())).unwrap();
            if face.len() == 4 || point.length() >= nearest.length() {
                return point.length().min(nearest.length()) - self.radius;
            }
            (nearest, simplex) = (point, face);
        }
    }
}

/// The origin's projection on a simplex, if it falls inside.
fn foot(simplex: &[DVec3]) -> Option<DVec3> {
    let sides: Vec<_> = simplex[1..].iter().map(|&point| point - simplex[0]).collect();
    let weights = match sides[..] {
        [] => DVec3::ZERO,
        [a] => DVec3::X * (-simplex[0].dot(a) / a.length_squared()),
        [a, b] => (DMat3::from_cols(a, b, a.cross(b).try_normalize()? * a.length()).inverse_or_zero() * -simplex[0])
            .with_z(0.0),
        _ => DMat3::from_cols(sides[0], sides[1], sides[2]).inverse_or_zero() * -simplex[0],
    };
    let point = sides.iter().zip(weights.to_array()).fold(simplex[0], |sum, (&side, weight)| sum + side * weight);
    (weights.cmpge(DVec3::ZERO).all() && weights.element_sum() <= 1.0 && (sides.len() < 3 || weights != DVec3::ZERO))
        .then_some(point)
}
