//! How deep a shape is in one triangle.
//!
//! The measure is the erosion that parts them. The shortest way out of a triangle gets shorter as a floor is cut finer,
//! but the greatest erosion over the floor's triangles stays the same.

use super::{ConvexShape, Face, Inner, NOISE, gjk, sat};
use crate::geometry::triangle::nearest_on_arm;
use crate::geometry::{Triangle, Vector};

#[derive(Clone, Copy, Debug)]
pub struct Penetration {
    /// Negative where they are apart.
    pub erosion: f64,
    /// The unit direction in which the triangle then pushes what is left.
    pub normal: Vector,
    /// `normal` is that of the triangle's plane.
    pub is_face: bool,
}

impl ConvexShape<'_> {
    pub fn touches(&self, triangle: &Triangle) -> bool {
        match self.inner {
            Inner::Point | Inner::Segment => {
                let reaches = |offset: Vector| offset.squared() <= self.radius * self.radius;
                triangle.corners.iter().any(|&corner| reaches(nearest_on_arm(self.arm(), corner) - corner))
                    || reaches(self.nearest_to_round(triangle).1)
            }
            Inner::Box => sat::touches(self.half, &self.local_triangle(triangle)),
            _ => {
                let triangle = &self.local_triangle(triangle);
                match self.nearest_side(triangle.corners[0]) {
                    Some((outward, offset)) if triangle.corners[0].dot(outward) < offset => true,
                    Some((outward, offset))
                        if triangle.span(outward).0 > offset + self.radius + gjk::tolerance(self, triangle) =>
                    {
                        false
                    }
                    _ => gjk::distance(self, triangle, self.radius).is_some(),
                }
            }
        }
    }

    /// False if the triangle's plane shows that less erosion than `least` parts them.
    #[inline]
    pub fn may_be_in(&self, triangle: &Triangle, least: f64) -> bool {
        let outward = triangle.toward_origin();
        let gap = outward.dot(self.support(-outward) - triangle.corners[0]);
        gap <= (self.radius - least.min(self.half_width()) * (1.0 - 1.0 / 1024.0)) * outward.length()
    }

    /// `None` if less erosion than `least` parts them.
    #[inline]
    pub fn penetration(&self, triangle: &Triangle, least: f64) -> Option<Penetration> {
        let (erosion, normal) = match self.inner {
            Inner::Point | Inner::Segment => {
                let way = self.nearest_to_round(triangle).1;
                let distance = way.length();
                match distance > NOISE * (triangle.largest() + self.half[0]) {
                    true => (self.radius - distance >= least).then_some((self.radius - distance, way))?,
                    false => self.erode_until_clear(triangle, least)?,
                }
            }
            Inner::Box => {
                let (erosion, normal) = sat::erosion(self.half, &self.local_triangle(triangle), least)?;
                (erosion, self.to_world(normal))
            }
            _ => self.erode_until_clear(triangle, least)?,
        };
        let normal = normal.unit().or_else(|| triangle.facing()).unwrap_or(self.axes[1]);
        let erosion = erosion.min(self.last_erosion());
        (erosion >= least).then(|| Penetration { erosion, normal, is_face: triangle.has_normal(normal) })
    }

    /// Newton's method from the deep side: each separating plane gives an erosion that is enough, and GJK a better plane.
    #[inline(never)]
    fn erode_until_clear(&self, triangle: &Triangle, least: f64) -> Option<(f64, Vector)> {
        let triangle = &self.local_triangle(triangle);
        let tolerance = gjk::tolerance(self, triangle);
        let mut normal = triangle.facing().unwrap_or_default();
        let (by_side, outward, is_exact) = self.erosion_by_sides(triangle, least - tolerance, tolerance)?;
        if is_exact {
            let normal = if (normal + outward).largest() < NOISE { normal } else { -outward };
            return Some((by_side.max(least), self.to_world(normal)));
        }
        let enough = |normal: Vector| self.erosion_to_clear(normal, -triangle.span(normal).1, least, tolerance);
        let mut erosion = if normal == Vector::ZERO { self.last_erosion() } else { enough(normal)? };
        if triangle.covers(self.eroded(erosion.max(self.radius)).local_support(-normal)) {
            return Some((erosion.max(least), self.to_world(normal)));
        }
        if by_side < erosion - tolerance {
            (erosion, normal) = (by_side, -outward);
        }
        if erosion > self.radius && erosion > least + self.size() / 64.0 {
            // Most triangles whose planes it is deep in are beside it, which shows in a step or two.
            let thick = self.eroded(least);
            gjk::distance(&thick, triangle, thick.radius)?;
        }
        for _ in 0..16 {
            let thin = self.eroded(erosion.max(self.radius));
            let limit = if erosion <= self.radius { self.radius - least } else { f64::INFINITY };
            let way = gjk::distance(&thin, triangle, limit)?.0;
            let Some(better) = way.unit().filter(|_| way.length() > tolerance) else { break };
            if erosion <= self.radius {
                // The same gap by another way is the rounding of GJK, and the plane's normal is exact.
                if self.radius - way.length() < erosion - tolerance {
                    (erosion, normal) = (self.radius - way.length(), better);
                }
                break;
            }
            let less = enough(better)?;
            if less >= erosion {
                break;
            }
            (erosion, normal) = (less, better);
        }
        (erosion >= least - tolerance).then(|| (erosion.max(least), self.to_world(normal)))
    }

    /// An erosion that puts the triangle before one of the shape's sides, the side's normal, and whether no less will do.
    ///
    /// That is so where a flat side rests on the triangle. `None` if it is below `least`.
    #[inline]
    fn erosion_by_sides(&self, triangle: &Triangle, least: f64, tolerance: f64) -> Option<(f64, Vector, bool)> {
        let (mut enough, mut needed, mut point) = ((f64::INFINITY, Vector::ZERO), 0.0, triangle.nearest());
        for _ in 0..2 {
            let Some((outward, offset)) = self.nearest_side(point) else { break };
            needed = f64::max(needed, offset - outward.dot(point));
            point = triangle.furthest(-outward);
            let erosion = self.radius + (offset - outward.dot(point));
            if erosion < enough.0.min(self.half_width()) {
                enough = (erosion >= least).then_some((erosion, outward))?;
            }
            if needed > 0.0 && enough.0 <= self.radius + needed + tolerance {
                return Some((enough.0, enough.1, true));
            }
        }
        Some((enough.0, enough.1, false))
    }

    /// The erosion that puts the shape before a plane, `gap` behind its centre. `None` if it is clearly below `least`.
    fn erosion_to_clear(
        &self,
        normal @ Vector([x, y, z]): Vector,
        gap: f64,
        least: f64,
        tolerance: f64,
    ) -> Option<f64> {
        let (overlap, gap) = (self.local_reach(-normal) - gap, gap.max(0.0));
        // Erosion takes at least as much off in every direction, for as long as there is a thickness.
        if overlap + self.radius < least.min(self.half_width()) - tolerance {
            return None;
        }
        let of_inner = match self.inner {
            _ if overlap <= tolerance => overlap,
            Inner::Hull(hull, eroded) => hull.support.erosion_to(-normal, gap) - eroded,
            Inner::Cylinder => sat::erosion_of_sides(self.half, Vector([x.abs(), libm::sqrt(y * y + z * z), 0.0]), gap),
            _ => sat::erosion_of_sides(self.half, normal.abs(), gap),
        };
        (self.radius + of_inner >= least - tolerance).then_some(self.radius + of_inner)
    }

    /// The triangle's nearest point to a point or a segment, and the way from there to that.
    #[inline]
    pub(super) fn nearest_to_round(&self, triangle: &Triangle) -> (Vector, Vector) {
        if matches!(self.inner, Inner::Segment) && self.half[0] > 0.0 {
            return triangle.nearest_to_segment(self.arm());
        }
        let nearest = triangle.nearest();
        (nearest, -nearest)
    }

    /// Where a triangle touches the shape and pushes it along `normal`. For a flat side, the middle of the contact.
    pub fn contact_point(&self, triangle: &Triangle, normal: Vector) -> Vector {
        if self.is_round() {
            return self.nearest_to_round(triangle).0;
        }
        let (mut sum, mut count) = (Vector::ZERO, 0.0);
        let deep = self.overlap(triangle, normal) - (triangle.largest() + self.size()) / f64::from(1 << 22);
        Face::new(self, normal).each_point(triangle, |point| {
            if point.depth >= deep {
                (sum, count) = (sum + point.place, count + 1.0);
            }
        });
        if count > 0.0 { sum * f64::recip(count) } else { self.witness(triangle) }
    }

    /// A nearest point of the triangle.
    pub fn witness(&self, triangle: &Triangle) -> Vector {
        let nearest = gjk::distance(self, &self.local_triangle(triangle), f64::INFINITY);
        nearest.map_or(triangle.corners[0], |(_, weights)| triangle.at(weights))
    }
}
