//! Casts a sphere or a capsule at a triangle.
//!
//! That is a ray from the origin against the triangle drawn out along the capsule's segment and thickened by its
//! radius: ray_box for the faces, cylinders for the edges and balls for the corners. Each gives a distance, and a normal
//! of any length. One that holds the origin by a rounding is met at 0, so that nothing slips through.

use crate::geometry::{Triangle, Vector};

type Meeting = Option<(f64, Vector)>;

/// The segment runs from `-arm` to `arm`, and `heading` is of unit length.
pub fn cast(arm: Vector, radius: f64, triangle: &Triangle, heading: Vector) -> Meeting {
    let ray = Thickened { heading, radius };
    let leading = arm * -(triangle.area.dot(arm) * triangle.area.dot(heading)).signum();
    let face = ray.slab(triangle.corners.map(|corner| corner + leading), triangle.area);
    if face.is_some() {
        return face;
    }
    let mut first: Meeting = None;
    let mut meet = |meeting: Meeting| {
        if meeting.is_some_and(|(distance, _)| first.is_none_or(|first| distance < first.0)) {
            first = meeting;
        }
    };
    for (from, to) in triangle.edges() {
        meet(ray.ball(from + arm));
        meet(ray.cylinder(from + arm, to - from));
        if arm != Vector::ZERO {
            meet(ray.ball(from - arm));
            meet(ray.cylinder(from - arm, to - from));
            meet(ray.cylinder(from - arm, arm * 2.0));
            meet(ray.slab([from - arm, to - arm, to + arm, from + arm], (to - from).cross(arm)));
        }
    }
    first
}

struct Thickened {
    heading: Vector,
    radius: f64,
}

impl Thickened {
    /// A flat convex polygon, whose corners run counter-clockwise about `area`.
    #[inline]
    fn slab<const N: usize>(&self, corners: [Vector; N], area: Vector) -> Meeting {
        let speed = area.dot(self.heading);
        let height = area.dot(corners[0]) * speed.signum();
        if speed == 0.0 || height < 0.0 {
            return None;
        }
        let length = area.length();
        let (normal, gap) = (area * -speed.signum(), height - self.radius * length);
        let (start, through) =
            if gap > 0.0 { (normal * (-self.radius / length), self.heading) } else { (Vector::ZERO, -normal) };
        // Two triangles get opposite signs for the edge that they share, so a radius of zero finds no crack.
        let side = |edge: usize| (corners[edge] - start).cross(corners[(edge + 1) % N] - start).dot(through);
        let is_inside = (0..N).all(|edge| side(edge) * speed.signum() >= 0.0) && (0..N).any(|edge| side(edge) != 0.0);
        is_inside.then(|| (gap.max(0.0) / speed.abs(), normal))
    }

    #[inline]
    fn cylinder(&self, from: Vector, along: Vector) -> Meeting {
        let across = self.heading.cross(along);
        let miss = from.dot(across);
        let room = self.radius * self.radius * across.squared() - miss * miss;
        if room < 0.0 {
            return None;
        }
        let nearest = from.cross(along).dot(across);
        // All but along the edge, `across` is mostly rounding, and the balls at the ends are met first.
        if nearest <= 0.0 || across.squared() <= 4.0 * f64::EPSILON * along.squared() {
            return None;
        }
        let distance = (nearest - libm::sqrt(room * along.squared())).max(0.0) / across.squared();
        let offset = self.heading * distance - from;
        let part = offset.dot(along) / along.squared();
        (0.0..=1.0).contains(&part).then(|| (distance, self.outward(offset - along * part)))
    }

    #[inline]
    fn ball(&self, center: Vector) -> Meeting {
        let (room, nearest) =
            (self.radius * self.radius - center.cross(self.heading).squared(), center.dot(self.heading));
        (room >= 0.0 && nearest > 0.0).then(|| {
            let distance = (nearest - libm::sqrt(room)).max(0.0);
            (distance, self.outward(self.heading * distance - center))
        })
    }

    /// Without a radius, an offset from an edge or a corner is only rounding.
    #[inline]
    fn outward(&self, offset: Vector) -> Vector {
        if self.radius > 0.0 { offset } else { -self.heading }
    }
}
