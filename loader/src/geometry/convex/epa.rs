//! The shortest move that parts a shape from a triangle: the expanding polytope (van den Bergen 2001).

use super::ConvexShape;
use crate::geometry::cone::{Cone, HalfSpace};
use crate::geometry::{Triangle, Vector};

const MOST_STEPS: u32 = 48;

/// Room to work in.
#[derive(Clone, Debug, Default)]
pub struct Polytope {
    cone: Cone<4, 3>,
}

impl Polytope {
    /// The unit direction and the length of that move, if it is shorter than `limit`.
    pub fn way_out(&mut self, shape: &ConvexShape, triangle: &Triangle, limit: f64) -> Option<(Vector, f64)> {
        let (cone, unit) = (&mut self.cone, triangle.largest() + shape.size());
        let support = |direction: Vector| triangle.furthest(direction) - shape.support(-direction);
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
