//! Packs trees and names into a file's sections.

pub mod bake;
pub mod compress;
pub mod footprint;
mod corners;
mod gpu8;
pub mod metadata;
pub mod piece;
mod soa;
pub mod target;
pub mod trees;

pub use target::Target;
