//! The shortest move that parts a shape from the hull of some points: the expanding polytope (van den Bergen 2001).

use alloc::vec::Vec;

use bvhcook_format::three;

use super::ConvexShape;
use crate::geometry::Vector;
use crate::geometry::cone::{Cone, HalfSpace};

const MOST_STEPS: u32 = 48;
/// So many points in a row share a box, by which a search passes over them.
const RUN: usize = 48;

/// Some points as seen from a shape's centre, and room to work in.
#[derive(Clone, Debug, Default)]
pub struct Polytope {
    pub points: Vec<Vector>,
    boxes: Vec<[Vector; 2]>,
    cone: Cone<4, 3>,
}

impl Polytope {
    /// The unit direction and the length of that move, if it is shorter than `limit`.
    pub fn way_out(&mut self, shape: &ConvexShape, limit: f64) -> Option<(Vector, f64)> {
        let Self { points, boxes, cone } = self;
        boxes.clear();
        boxes.extend(
            points
                .chunks(RUN)
                .map(|run| run.iter().fold([run[0]; 2], |[low, high], &point| [-(-low).max(-point), high.max(point)])),
        );
        let unit = boxes.as_flattened().iter().fold(0.0, |most, point| point.largest().max(most)) + shape.size();
        let support = |direction: Vector| {
            let reach = |ends: &[Vector; 2]| {
                Vector(three!(|axis| ends[usize::from(direction.0[axis] > 0.0)].0[axis])).dot(direction)
            };
            let floor =
                points.iter().step_by(RUN).fold(f64::NEG_INFINITY, |most, point| point.dot(direction).max(most));
            let mut best = (f64::NEG_INFINITY, Vector::ZERO);
            for (run, _) in points.chunks(RUN).zip(&*boxes).filter(|(_, ends)| reach(ends) >= floor) {
                for &point in run {
                    // Ties go by the coordinates, and not by the order.
                    if point.dot(direction) >= best.0.max(floor) && (point.dot(direction), point) > best {
                        best = (point.dot(direction), point);
                    }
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
