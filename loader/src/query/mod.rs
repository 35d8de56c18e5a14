//! The questions that a [`View`] answers, a file for each.
//!
//! Each culls eight triangles at a time in `f32`, and leaves those that remain to an exact test in `f64`.

mod attributes;
mod closest;
mod contacts;
mod indexed_mesh;
mod inside;
mod lookup;
mod meshes;
mod mover;
mod near;
mod overlap;
mod ray;
mod scratch;
mod shapes;
mod sweep;
mod view;

pub use attributes::Attributes;
pub use closest::Closest;
pub use contacts::{Contact, Manifold, ManifoldPoint};
pub use indexed_mesh::Mesh;
pub use mover::{Moved, Mover};
pub use ray::RayCost;
pub use scratch::Scratch;
pub use sweep::{Sweep, SweepHit};
pub use view::{OwnedView, View};
