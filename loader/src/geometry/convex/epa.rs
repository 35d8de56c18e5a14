//! The shortest move that parts a shape from the hull of some points: the expanding polytope (van den Bergen 2001).

use alloc::vec::Vec;

use super::ConvexShape;
use crate::geometry::Vector;
use crate::geometry::cone::{Cone, HalfSpace};

const MOST_STEPS: u32 = 48;

/// Some points as seen from a shape's centre, and room to work in.
#[derive(Clone, Debug, Default)]
pub struct Polytope {
    pub points: Vec<Vector>,
    cone: Cone<4, 3>,
}

impl Polytope {
    /// The unit direction and the length of that move, if it is shorter than `limit`.
    pub fn way_out(&mut self, shape: &ConvexShape, limit: f64) -> Option<(Vector, f64)> {
        let Self { points, cone } = self;
        let unit = points.iter().fold(0.0, |most, point| point.largest().max(most)) + shape.size();
        let support = |direction: Vector| {
            let mut best = (f64::NEG_INFINITY, Vector::ZERO);
            for &point in points.iter() {
                // Ties go by the coordinates, and not by the order.
                if point.dot(direction) >= best.0 && (point.dot(direction), point) > best {
                    best = (point.dot(direction), point);
                }
            }
            best.1 - shape.support(-direction)
        };
        let mut best = (Vector::ZERO, limit);
        let mut try_along = |normal: Vector| {
            let point = support(normal);
            if point.dot(normal) + shape.radius < best.1 {
                best = (normal, point.dot(normal) + shape.radius);
            }
            (point * unit.recip(), best.1)
        };
        let mut ids = 0..;
        let mut behind = |point: Vector| HalfSpace::behind(ids.next().unwrap_or(0), point);
        match cone.start(|&[x, y, z, _]| behind(support(Vector([x, y, z])) * unit.recip())) {
            Err([x, y, z, _]) => _ = try_along(Vector([x, y, z]).unit()?),
            Ok(()) => {
                for _ in 0..MOST_STEPS {
                    let planes = cone.rays.iter().enumerate().filter_map(|(index, ray)| Some((index, ray.plane()?)));
                    let (index, (normal, offset)) = planes.min_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
                    let (point, shortest) = try_along(normal);
                    if offset * unit + shape.radius >= shortest || !cone.cut(index, &behind(point)) {
                        break;
                    }
                }
            }
        }
        (best.1 < limit).then_some(best)
    }
}
