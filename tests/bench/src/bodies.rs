//! Shapes of a game's sizes, in metres, and the seeded places where they land on a level's floors.

use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use bvhcook_loader::{Convex, Hull, Shape, Sweep, View};
use fastrand::Rng;
use glam::{Mat4, Quat, Vec3};

use crate::geometry::{Geometry, SurfacePoint};

/// Of the sphere and the capsule.
pub const RADIUS: f32 = 0.3;
/// The capsule is 1.8 m tall.
pub const HALF_SEGMENT: f32 = 0.6;
/// The box is a cube of 0.8 m, and the hull is about as large.
pub const HALF_SIDE: f32 = 0.4;
/// How far a body falls to its floor.
pub const DROP: f32 = 0.25;
/// The least upward part of a floor's normal.
const FLOOR: f32 = 0.8;
const LANDINGS: usize = 2_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Body {
    Sphere,
    Capsule,
    Box,
    Hull,
}

/// A body as our queries take it, ready to be posed.
pub struct Prepared {
    body: Body,
    more: f32,
    hull: Hull,
}

impl Prepared {
    pub fn at(&self, Pose { position, rotation }: Pose) -> Convex<'_> {
        let (arm, more) = (Vec3::Y * HALF_SEGMENT, self.more);
        match self.body {
            Body::Sphere => Shape::sphere(position, RADIUS + more).into(),
            Body::Capsule => Shape::capsule(position - arm, position + arm, RADIUS + more).into(),
            Body::Box => Shape::oriented_box(position, [HALF_SIDE + more; 3], rotation).into(),
            Body::Hull => self.hull.posed(position, rotation).into(),
        }
    }
}

/// A barrel: three rings of eight corners, the middle one wider and turned by half a side.
pub fn hull_corners() -> [Vec3; 24] {
    std::array::from_fn(|corner| {
        let (radius, height, turn) = [(0.3, -HALF_SIDE, 0.0), (0.45, 0.0, 0.5), (0.3, HALF_SIDE, 0.0)][corner / 8];
        Quat::from_rotation_y(((corner % 8) as f32 + turn) * TAU / 8.0) * Vec3::new(radius, height, 0.0)
    })
}

/// Laid out as Jolt's shim reads it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pose {
    pub position: Vec3,
    pub rotation: [f32; 4],
}

impl Pose {
    pub const ORIGIN: Self = Self { position: Vec3::ZERO, rotation: [0.0, 0.0, 0.0, 1.0] };

    pub fn matrix(self) -> Mat4 {
        Mat4::from_rotation_translation(Quat::from_array(self.rotation), self.position)
    }

    pub fn moved(self, by: Vec3) -> Self {
        Self { position: self.position + by, ..self }
    }
}

/// Where a sweep has left a body that was dropped.
pub struct Landing {
    pub pose: Pose,
    pub normal: Vec3,
    /// A level unit direction.
    pub heading: Vec3,
}

impl Body {
    pub fn has_edges(self) -> bool {
        matches!(self, Self::Box | Self::Hull)
    }

    pub fn prepared(self) -> Prepared {
        self.grown(0.0)
    }

    /// Thicker by `more` all round, or thinner if that is negative.
    pub fn grown(self, more: f32) -> Prepared {
        let corners = hull_corners().map(|corner| (corner * (1.0 + more / HALF_SIDE)).to_array());
        Prepared { body: self, more, hull: Hull::new(&corners, 0.0).expect("the barrel is a hull") }
    }

    pub fn half_height(self) -> f32 {
        match self {
            Self::Sphere => RADIUS,
            Self::Capsule => HALF_SEGMENT + RADIUS,
            Self::Box | Self::Hull => HALF_SIDE,
        }
    }

    /// Drops it, upright and facing any way, wherever there is room above a floor.
    pub fn landings(self, geometry: &Geometry, level: &View) -> Result<Vec<Landing>> {
        let (rng, body) = (&mut Rng::with_seed(8), self.prepared());
        let land = |floor: SurfacePoint| {
            let position = floor.position + Vec3::Y * (self.half_height() + DROP);
            let start = Pose { position, rotation: Quat::from_rotation_y(TAU * rng.f32()).into() };
            let heading = Quat::from_rotation_y(TAU * rng.f32()) * Vec3::X;
            if level.overlaps(body.at(start)) {
                return None;
            }
            let hit = level.sweep(Sweep::new(body.at(start), Vec3::NEG_Y, 2.0 * DROP))?;
            let landing = Landing { pose: start.moved(Vec3::NEG_Y * hit.t), normal: hit.normal.into(), heading };
            (landing.normal.y >= FLOOR).then_some(landing)
        };
        let landings: Vec<_> = floors(geometry).take(25 * LANDINGS).filter_map(land).take(LANDINGS).collect();
        ensure!(landings.len() >= LANDINGS / 10, "the level has too few floors with room above them");
        Ok(landings)
    }
}

/// Points of the triangles that face up, uniform by area.
pub fn floors(geometry: &Geometry) -> impl Iterator<Item = SurfacePoint> {
    let mut rng = Rng::with_seed(7);
    (0..4_000_000).map(move |_| geometry.surface_point(&mut rng)).filter(|point| point.normal.y >= FLOOR)
}
