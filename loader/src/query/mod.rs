//! The queries that are not rays.
//!
//! Each screens eight triangles at a time in `f32`, and leaves the decision on those that remain to [`crate::exact`].

mod closest;
mod contacts;
mod meshes;
mod near;
mod overlap;
mod probe;
mod seam;
mod shape;
mod sweep;
mod wide;

pub use closest::Closest;
pub use contacts::Contact;
pub use meshes::TrianglePair;
pub use shape::{Region, Shape};
pub use sweep::{Sweep, SweepHit};
