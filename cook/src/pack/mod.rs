//! Packs trees and names into a file's sections.

pub mod bake;
pub mod compress;
mod corners;
pub mod footprint;
mod gpu8;
pub mod metadata;
mod outline;
mod packed;
pub mod piece;
mod poses;
mod soa;
pub mod surfaces;
pub mod target;
mod top;
pub mod trees;

pub use target::Target;
