//! Rays and shapes against boxes and triangles. Nothing here knows of trees.
//!
//! Culling tests eight at a time in `f32`, and may be loose. The exact tests take one triangle in `f64`: their inputs
//! are `f32`, so no scale overflows there. None of their steps may be fused, since every CPU must round alike.

mod boxes;
mod clip;
mod cone;
pub mod convex;
mod fan_box;
mod hull;
mod hull_support;
pub mod lanes;
mod origin;
mod pair;
pub mod probe;
mod ray;
mod ray_box;
pub mod ray_triangle;
pub mod seal;
mod shape;
mod space;
mod triangle;
mod triangle_ref;
pub mod vector;
pub mod wide;

pub use boxes::{Boxes, Costs};
pub use clip::touches_frustum;
pub use fan_box::FanBox;
pub use hull::{Hull, HullError, PosedHull};
pub use pair::triangles_touch;
pub use ray::{Hit, Ray};
pub use ray_box::RayBox;
pub use shape::{Convex, Region, Shape};
pub use space::Space;
pub use triangle::Triangle;
pub use triangle_ref::{TrianglePair, TriangleRef, front_normal};
pub use vector::Vector;
