//! Cooks a glTF level, or triangles in memory, into a `.bvh` file. The package `bvhcook` re-exports all of it.
//!
//! A cook goes through `gltf`, `flatten`, `build` and `pack`. [`validate`] and [`inspect`] read what it wrote.

mod bounds;
mod build;
mod cook;
mod cook_cells;
mod cook_file;
mod cooked;
mod cooked_cells;
mod error;
mod flatten;
mod gltf;
#[cfg(feature = "gpu")]
pub mod gpu;
mod inputs;
pub mod inspect;
pub mod layouts;
mod memory;
mod options;
mod output;
mod pack;
pub mod scene;
mod strip;
pub mod validate;

pub use cook::{cook, cook_with_progress, try_layout};
pub use cook_cells::cook_cells;
pub use cook_file::{Imported, cook_file};
pub use cooked::Cooked;
pub use cooked_cells::{CellChanges, CookedCells, is_world_list};
pub use error::{Error, Result};
pub use gltf::{Collision, ImportOptions, LayerRule, Limits, import, source_files};
pub use inputs::Inputs;
pub use memory::available_memory;
pub use options::*;
pub use output::{Output, OutputKind, abandon_writes, follow_links, write_atomically};
pub use scene::Scene;
pub use strip::strip;
