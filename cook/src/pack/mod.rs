//! Packs trees and names into a file's sections.

pub mod bake;
pub mod compress;
pub mod footprint;
pub mod metadata;
pub mod piece;
pub mod target;
pub mod trees;

pub use target::Target;
