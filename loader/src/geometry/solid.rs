//! A sphere, a capsule or a box, and how it meets a triangle.

use bvhcook_format::{MAX_COORDINATE, three};

use super::Shape;
use super::triangle::nearest_on_arm;
use super::{Triangle, Vector, axes, clip, round};

/// A length this small beside another is the rounding of `f64`, with room to spare.
const NOISE: f64 = 1.0 / (1u64 << 40) as f64;

/// What is left of a solid without its radius.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Core {
    #[default]
    Point,
    Segment,
    Box,
}

/// The points within `radius` of a core. Its methods take triangles as seen from `center`.
#[derive(Clone, Copy, Default)]
pub struct Solid {
    pub core: Core,
    pub center: Vector,
    /// Of unit length, and at right angles. A segment lies along the first.
    pub axes: [Vector; 3],
    /// The core's half extent along each of `axes`.
    pub half: [f64; 3],
    /// From the centre to one end of a segment.
    pub arm: Vector,
    /// Zero for a box.
    pub radius: f64,
}

/// The least push that frees a solid from a triangle.
#[derive(Clone, Copy, Default)]
pub struct Touch {
    pub normal: Vector,
    pub depth: f64,
    /// `normal` is that of the triangle's plane.
    pub is_face: bool,
}

impl Touch {
    fn new(triangle: &Triangle, normal: Vector, depth: f64) -> Self {
        Self { normal, depth, is_face: normal.cross(triangle.area).squared() < NOISE * triangle.area.squared() }
    }
}

impl Solid {
    /// `None` for a shape with a NaN, a negative size, or a number beyond any level.
    pub fn new(shape: &Shape) -> Option<Self> {
        let within = |numbers: &[f32], least: f32| numbers.iter().all(|n| (least..=2.0 * MAX_COORDINATE).contains(n));
        let is_place = |point: &[f32; 3]| within(point, -2.0 * MAX_COORDINATE);
        match *shape {
            Shape::Sphere { center, radius } => {
                (is_place(&center) && within(&[radius], 0.0)).then(|| Self::ball(center.into(), radius.into()))
            }
            Shape::Capsule { a, b, radius } => (is_place(&a) && is_place(&b) && within(&[radius], 0.0))
                .then(|| Self::capsule(a.into(), b.into(), radius.into())),
            Shape::Box { center, half_extents, rotation } => {
                let (axes, half) = (rotated_axes(rotation)?, half_extents.map(f64::from));
                (is_place(&center) && within(&half_extents, 0.0)).then(|| Self {
                    core: Core::Box,
                    axes,
                    half,
                    ..Self::ball(center.into(), 0.0)
                })
            }
        }
    }

    pub fn ball(center: Vector, radius: f64) -> Self {
        Self { center, axes: Vector::AXES, radius, ..Self::default() }
    }

    fn capsule(a: Vector, b: Vector, radius: f64) -> Self {
        let (ball, arm) = (Self::ball((a + b) * 0.5, radius), (b - a) * 0.5);
        let Some(along @ Vector([x, y, z])) = arm.unit() else { return ball };
        // Duff et al. 2017, "Building an Orthonormal Basis, Revisited".
        let bend = -1.0 / (z.signum() + z);
        let across = Vector([x * y * bend, z.signum() + y * y * bend, -y]);
        let axes = [along, across, along.cross(across)];
        Self { core: Core::Segment, axes, half: [arm.dot(along), 0.0, 0.0], arm, ..ball }
    }

    /// How far the core reaches along `axis`, times its length.
    #[inline]
    pub fn core_reach(&self, axis: Vector) -> f64 {
        if self.core != Core::Box {
            return self.arm.dot(axis).abs();
        }
        let [x, y, z] = three!(|own| self.axes[own].dot(axis).abs() * self.half[own]);
        x + y + z
    }

    /// No point of it is further from its centre.
    #[inline]
    pub fn size(&self) -> f64 {
        self.half[0] + self.half[1] + self.half[2] + self.radius
    }

    /// How far rounding to `f32` may have moved the solid and the triangle: four to eight units in the last place.
    pub fn slop(&self, triangle: &Triangle) -> f64 {
        (self.center.largest().max(triangle.seen_from(-self.center).largest()) + self.size()) / f64::from(1 << 21)
    }

    /// How deep a triangle may go and still only graze: the slop, unless the solid is too thin to lose that much.
    pub fn give(&self, triangle: &Triangle) -> f64 {
        self.slop(triangle).min((self.half[0].min(self.half[1]).min(self.half[2]) + self.radius) / 8.0)
    }

    pub fn touches(&self, triangle: &Triangle) -> bool {
        if self.core == Core::Box {
            return axes::overlap(self, triangle);
        }
        let reaches = |offset: Vector| offset.squared() <= self.radius * self.radius;
        triangle.corners.iter().any(|&corner| reaches(nearest_on_arm(self.arm, corner) - corner))
            || reaches(self.nearest_to_core(triangle).1)
    }

    /// For a round solid: the triangle's nearest point, and the way from there to the core.
    fn nearest_to_core(&self, triangle: &Triangle) -> (Vector, Vector) {
        if self.core == Core::Segment {
            return triangle.nearest_to_segment(self.arm);
        }
        let nearest = triangle.nearest();
        (nearest, -nearest)
    }

    /// `None` where they are apart.
    pub fn touch(&self, triangle: &Triangle) -> Option<Touch> {
        if self.core == Core::Box {
            let (normal, depth) = axes::overlap(self, triangle).then(|| axes::least_push(self, triangle))??;
            return Some(self.favour_face(triangle, Touch::new(triangle, normal, depth)));
        }
        let offset = self.nearest_to_core(triangle).1;
        let distance = (offset.squared() <= self.radius * self.radius).then(|| offset.length())?;
        let (normal, core_depth) = match distance > NOISE * (triangle.largest() + self.half[0]) {
            true => (offset * distance.recip(), -distance),
            false => axes::least_push(self, triangle).unwrap_or((self.axes[1], 0.0)),
        };
        Some(Touch::new(triangle, normal, (self.radius + core_depth).max(0.0)))
    }

    /// The push that frees the solid from the triangle's whole plane.
    pub fn plane_touch(&self, triangle: &Triangle) -> Option<Touch> {
        let normal = triangle.facing()?;
        let depth = triangle.span(normal).1 + self.core_reach(normal) + self.radius;
        Some(Touch { normal, depth: depth.max(0.0), is_face: true })
    }

    /// A box that lies flat on a triangle touches it along several axes at once, and the triangle's own is the one.
    fn favour_face(&self, triangle: &Triangle, touch: Touch) -> Touch {
        let is_as_good = |face: &Touch| !touch.is_face && face.depth <= touch.depth + self.give(triangle);
        self.plane_touch(triangle).filter(is_as_good).unwrap_or(touch)
    }

    /// How far the solid moves along the unit vector `heading` to reach a triangle that it does not yet touch.
    pub fn cast(&self, triangle: &Triangle, heading: Vector) -> Option<(f64, Touch)> {
        let (distance, normal) = self.cast_shrunk(triangle, heading, 0.0)?;
        let touch = Touch::new(triangle, normal.unit().unwrap_or(-heading), 0.0);
        if self.core != Core::Box {
            return Some((distance, touch));
        }
        Some((distance, Touch { depth: 0.0, ..self.favour_face(&triangle.seen_from(heading * distance), touch) }))
    }

    /// Whether the solid, moving on without end, gets deeper than `depth` into the triangle.
    pub fn sinks_past(&self, triangle: &Triangle, heading: Vector, depth: f64) -> bool {
        self.cast_shrunk(triangle, heading, depth).is_some()
    }

    fn cast_shrunk(&self, triangle: &Triangle, heading: Vector, by: f64) -> Option<(f64, Vector)> {
        match self.core != Core::Box && by <= self.radius {
            true => round::cast(self.arm, self.radius - by, triangle, heading),
            false => axes::cast(self, by - self.radius, triangle, heading),
        }
    }

    /// The point of the triangle at which `touch` acts.
    pub fn point(&self, triangle: &Triangle, touch: &Touch) -> Vector {
        let push = touch.normal * (touch.depth - self.radius).max(0.0);
        let freed = triangle.seen_from(push);
        if self.core != Core::Box {
            return self.nearest_to_core(&freed).0 + push;
        }
        let margin = 64.0 * NOISE * (triangle.largest() + self.size() + self.center.largest());
        let middle =
            |triangle: &Triangle| clip::middle_in_box(&self.axes, self.half.map(|half| half + margin), triangle);
        middle(&freed).or_else(|| middle(triangle)).map_or_else(|| triangle.nearest(), |weights| triangle.at(weights))
    }
}

/// `None` for a quaternion that is zero or not finite. It need not be of unit length.
fn rotated_axes(rotation: [f32; 4]) -> Option<[Vector; 3]> {
    let [x, y, z, w] = rotation.map(f64::from);
    let (turn, norm) = (Vector([x, y, z]), x * x + y * y + z * z + w * w);
    (norm > 0.0 && norm.is_finite())
        .then(|| Vector::AXES.map(|axis| axis + turn.cross(turn.cross(axis) + axis * w) * (2.0 / norm)))
}
