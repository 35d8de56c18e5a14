//! What a game holds and asks: a level.

pub mod decoded;
mod level;

pub use level::{Aligned, Level};
