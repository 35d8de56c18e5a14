//! The questions that a [`View`] answers, a file for each.
//!
//! Each culls eight triangles at a time in `f32`, and leaves those that remain to an exact test in `f64`.

mod closest;
mod contacts;
mod lookup;
mod meshes;
mod near;
mod overlap;
mod ray;
mod scratch;
mod seam;
mod sweep;
mod view;

pub use closest::Closest;
pub use contacts::Contact;
pub use meshes::TrianglePair;
pub use ray::RayCost;
pub use scratch::Scratch;
pub use sweep::{Sweep, SweepHit};
pub use view::{OwnedView, View};
