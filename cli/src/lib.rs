//! Cooks a glTF level, or triangles in memory, into a `.bvh` file.
//!
//! ```
//! use bvhcook::{ImportOptions, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (input, output) = ("../sample-assets/level.gltf", folder.path().join("level.bvh"));
//! let cooked = bvhcook::cook_file(input, output, &ImportOptions::default(), &Options::default())?;
//! assert_eq!(cooked.cpu_target(), Some("soa"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A game links `bvhcook-loader`, which reads what this crate writes.

mod bounds;
mod build;
pub mod check;
mod cook;
mod cook_file;
mod error;
#[cfg(feature = "gpu")]
pub mod gpu;
mod import;
mod inputs;
pub mod layouts;
mod memory;
mod options;
mod output;
pub mod scene;
pub mod see;
mod strip;

pub use cook::{Cooked, cook, cook_with_progress};
pub use cook_file::{Imported, cook_file};
pub use error::{Error, Result};
pub use import::{Collision, ImportOptions, LayerRule, Limits, import, source_files};
pub use inputs::Inputs;
pub use memory::available_memory;
pub use options::*;
pub use output::{Output, OutputKind, abandon_writes, follow_links, write_atomically};
pub use scene::Scene;
pub use strip::strip;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/cooking.md")]
#[doc = include_str!("../../docs/loader.md")]
#[doc = include_str!("../../docs/recipes.md")]
struct Docs;
