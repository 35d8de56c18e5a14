//! Decides on one triangle, in `f64`.
//!
//! The inputs are `f32`, so no scale overflows here, and rounding is far below what an answer can show. No step may be
//! fused: every CPU must round alike.

mod axes;
mod clip;
mod pair;
mod round;
mod solid;
mod triangle;
mod vector;

pub use clip::touches_frustum;
pub use pair::triangles_touch;
pub use solid::{Core, Solid, Touch};
pub use triangle::Triangle;
pub use vector::Vector;
