//! Reads the shapes in a line.

use bvhcook_loader::{Shape, Sweep};
use serde::Deserialize;

/// What an overlap looks in.
pub enum Volume {
    Shape(Shape),
    Frustum(Vec<[f32; 4]>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
pub enum ShapeFields {
    Sphere { center: [f32; 3], radius: f32 },
    Capsule { a: [f32; 3], b: [f32; 3], radius: f32 },
    Box { center: [f32; 3], half_extents: [f32; 3], rotation: Option<[f32; 4]> },
    Frustum { planes: Vec<[f32; 4]> },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a sweep, with `shape` and `direction`")]
pub struct SweepFields {
    shape: ShapeFields,
    direction: [f32; 3],
    max: Option<f64>,
}

fn size(name: &str, size: f32) -> Result<f32, String> {
    if size < 0.0 { Err(format!("`{name}` has a negative size: {size}")) } else { Ok(size) }
}

impl ShapeFields {
    pub fn volume(self) -> Result<Volume, String> {
        Ok(Volume::Shape(match self {
            Self::Sphere { center, radius } => Shape::sphere(center, size("radius", radius)?),
            Self::Capsule { a, b, radius } => Shape::capsule(a, b, size("radius", radius)?),
            Self::Box { rotation: Some([0.0, 0.0, 0.0, 0.0]), .. } => {
                return Err("`rotation` is all zeros; no rotation is [0, 0, 0, 1]".into());
            }
            Self::Box { center, half_extents, rotation } => {
                size("half_extents", half_extents.into_iter().fold(0.0, f32::min))?;
                Shape::oriented_box(center, half_extents, rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]))
            }
            Self::Frustum { planes } => return Ok(Volume::Frustum(planes)),
        }))
    }

    pub fn shape(self) -> Result<Shape, String> {
        match self.volume()? {
            Volume::Shape(shape) => Ok(shape),
            Volume::Frustum(_) => Err("only `overlap` takes a frustum; use a sphere, a capsule or a box".into()),
        }
    }
}

impl SweepFields {
    pub fn sweep(self) -> Result<Sweep, String> {
        Ok(Sweep::new(self.shape.shape()?, self.direction, self.max.unwrap_or(f64::INFINITY) as f32))
    }
}
