//! Cuts faults into surfaces.

use glam::DVec3;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Missing,
    Flipped,
}

/// A rectangle on a surface. Its axes have unit length, and their cross product is the surface's front.
#[derive(Clone, Copy)]
pub struct Patch {
    pub centre: DVec3,
    pub axes: [DVec3; 2],
    pub half: [f64; 2],
}

impl Patch {
    /// Removes or flips what lies in the rectangle, to within 2 cm of its plane.
    pub fn plant(&self, fault: Fault, triangles: Vec<[DVec3; 3]>) -> Vec<[DVec3; 3]> {
        let [u, v] = self.axes;
        let slabs = [(u, self.half[0]), (v, self.half[1]), (u.cross(v), 0.02)];
        let planes = Vec::from_iter(slabs.iter().flat_map(|&(axis, half)| [(axis, half), (-axis, half)]));
        let height = |(axis, half): (DVec3, f64), point: DVec3| (point - self.centre).dot(axis) - half;
        let fan = |ring: Vec<DVec3>| (2..ring.len()).map(move |at| [ring[0], ring[at - 1], ring[at]]);
        let mut planted = Vec::with_capacity(triangles.len());
        for triangle in triangles {
            if planes.iter().any(|&plane| triangle.iter().all(|&corner| height(plane, corner) >= 0.0)) {
                planted.push(triangle);
                continue;
            }
            let mut inside = triangle.to_vec();
            for &plane in &planes {
                planted.extend(fan(below(&inside, |point| -height(plane, point))));
                inside = below(&inside, |point| height(plane, point));
            }
            planted.extend(fan(inside).filter(|_| fault == Fault::Flipped).map(|[a, b, c]| [a, c, b]));
        }
        planted
    }
}

/// The part of a convex polygon whose height is below zero.
fn below(ring: &[DVec3], height: impl Fn(DVec3) -> f64) -> Vec<DVec3> {
    let mut kept = Vec::new();
    for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        kept.extend((start < 0.0).then_some(from));
        kept.extend(((start < 0.0) != (end < 0.0)).then(|| from.lerp(to, start / (start - end))));
    }
    kept
}
