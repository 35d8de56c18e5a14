//! Reads the shapes in a line, and the queries that take one.

use bvhcook_loader::{Convex, Hull, Mover, Shape, Sweep};
use serde::Deserialize;

/// A convex shape that owns its points.
pub enum Body {
    Shape(Shape),
    Hull(Box<Hull>),
}

impl Body {
    pub fn convex(&self) -> Convex<'_> {
        match self {
            Self::Shape(shape) => (*shape).into(),
            Self::Hull(hull) => hull.as_ref().into(),
        }
    }
}

/// What an overlap looks in.
pub enum Volume {
    Body(Body),
    Frustum(Vec<[f32; 4]>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
pub enum ShapeFields {
    Sphere { center: [f32; 3], radius: f32 },
    Capsule { a: [f32; 3], b: [f32; 3], radius: f32 },
    Box { center: [f32; 3], half_extents: [f32; 3], rotation: Option<[f32; 4]> },
    Cylinder { a: [f32; 3], b: [f32; 3], radius: f32 },
    Hull { points: Vec<[f32; 3]>, radius: Option<f32> },
    Frustum { planes: Vec<[f32; 4]> },
}

fn size(name: &str, size: f32) -> Result<f32, String> {
    if size < 0.0 { Err(format!("`{name}` has a negative size: {size}")) } else { Ok(size) }
}

impl ShapeFields {
    pub fn volume(self) -> Result<Volume, String> {
        match self {
            Self::Frustum { planes } => Ok(Volume::Frustum(planes)),
            other => other.body().map(Volume::Body),
        }
    }

    pub fn body(self) -> Result<Body, String> {
        Ok(Body::Shape(match self {
            Self::Sphere { center, radius } => Shape::sphere(center, size("radius", radius)?),
            Self::Capsule { a, b, radius } => Shape::capsule(a, b, size("radius", radius)?),
            Self::Box { rotation: Some([0.0, 0.0, 0.0, 0.0]), .. } => {
                return Err("`rotation` is all zeros; no rotation is [0, 0, 0, 1]".into());
            }
            Self::Box { center, half_extents, rotation } => {
                size("half_extents", half_extents.into_iter().fold(0.0, f32::min))?;
                Shape::oriented_box(center, half_extents, rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]))
            }
            Self::Cylinder { a, b, radius } => Shape::cylinder(a, b, size("radius", radius)?),
            Self::Hull { points, radius } => {
                let hull = Hull::new(&points, size("radius", radius.unwrap_or(0.0))?);
                return hull.map(|hull| Body::Hull(hull.into())).map_err(|error| error.to_string());
            }
            Self::Frustum { .. } => return Err("only `overlap` takes a frustum; use a box or a hull".into()),
        }))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a sweep, with `shape` and `direction`")]
pub struct SweepFields {
    shape: ShapeFields,
    direction: [f32; 3],
    max: Option<f64>,
}

impl SweepFields {
    pub fn sweep(self) -> Result<Sweep<Body>, String> {
        let max = self.max.unwrap_or(f64::INFINITY) as f32;
        Ok(Sweep { shape: self.shape.body()?, direction: self.direction, max })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `shape`")]
pub struct ManifoldFields {
    shape: ShapeFields,
    margin: Option<f32>,
}

impl ManifoldFields {
    pub fn body_and_margin(self) -> Result<(Body, f32), String> {
        Ok((self.shape.body()?, size("margin", self.margin.unwrap_or(0.0))?))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a move, with `shape`, `position` and `by`")]
pub struct MoveFields {
    shape: ShapeFields,
    position: [f32; 3],
    by: [f32; 3],
    up: Option<[f32; 3]>,
    skin: Option<f32>,
    max_slope: Option<f32>,
    step: Option<f32>,
    snap: Option<f32>,
}

pub struct Move {
    pub body: Body,
    pub position: [f32; 3],
    pub by: [f32; 3],
    /// In place of the level's own.
    pub up: Option<[f32; 3]>,
    pub mover: Mover,
}

impl MoveFields {
    pub fn checked(self) -> Result<Move, String> {
        if self.up == Some([0.0; 3]) {
            return Err("`up` is all zeros; leave it out for the level's own".into());
        }
        let defaults = Mover::new([0.0; 3]);
        let mover = Mover {
            skin: self.skin.map(|skin| size("skin", skin)).transpose()?,
            max_slope: self.max_slope.unwrap_or(defaults.max_slope),
            step: size("step", self.step.unwrap_or(defaults.step))?,
            snap: size("snap", self.snap.unwrap_or(defaults.snap))?,
            ..defaults
        };
        if !(0.0..=90.0).contains(&mover.max_slope) {
            return Err(format!("`max_slope` is {}, and not from 0 to 90 degrees", mover.max_slope));
        }
        Ok(Move { body: self.shape.body()?, position: self.position, by: self.by, up: self.up, mover })
    }
}
