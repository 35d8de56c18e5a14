//! The nearest point that is before each of a few planes (Seidel 1991).

use crate::geometry::Vector;

/// Planes that meet at a smaller angle than the root of this are parallel.
const PARALLEL: f64 = 1e-10;

/// The points whose product with the unit vector `normal` is at least `offset`.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub normal: Vector,
    pub offset: f64,
}

impl Plane {
    pub fn through(point: Vector, normal: Vector) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    /// How far `point` is behind it.
    pub fn depth(&self, point: Vector) -> f64 {
        self.offset - self.normal.dot(point)
    }

    /// Where a line meets it, unless they are parallel. `way` is no longer than 1.
    fn meet(&self, point: Vector, way: Vector) -> Option<Vector> {
        let rate = self.normal.dot(way);
        (rate * rate > PARALLEL * way.squared()).then(|| point + way * (self.depth(point) / rate))
    }
}

/// The nearest point to `target` that is behind none of the planes by more than `tolerance`, if there is one.
pub fn project(target: Vector, planes: impl Iterator<Item = Plane> + Clone, tolerance: f64) -> Option<Vector> {
    // A plane that the answer so far is behind has the new answer on it.
    let mut point = target;
    for (index, first) in planes.clone().enumerate() {
        if first.depth(point) <= tolerance {
            continue;
        }
        let on_plane = target + first.normal * first.depth(target);
        point = on_plane;
        for (index, second) in planes.clone().take(index).enumerate() {
            if second.depth(point) <= tolerance {
                continue;
            }
            let crease = first.normal.cross(second.normal);
            point = second.meet(on_plane, crease.cross(first.normal))?;
            for third in planes.clone().take(index) {
                if third.depth(point) > tolerance {
                    point = third.meet(point, crease)?;
                }
            }
        }
    }
    planes.into_iter().all(|plane| plane.depth(point) <= 2.0 * tolerance).then_some(point)
}
