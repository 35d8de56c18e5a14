//! What a game holds and asks: a level, or a world of many.

pub mod decoded;
mod level;
mod world;

pub use level::{Aligned, Level};
#[cfg(feature = "world-list")]
pub use world::{ListedLevel, WorldList};
pub use world::{Snapshot, World, WorldError};
