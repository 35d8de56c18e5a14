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

#[doc(inline)]
pub use bvhcook_cook::{inspect as see, validate as check, *};

// With a `path`, its modules lie beside it. They cannot be the crate's own, since some share a name with the above.
#[cfg(feature = "command")]
#[doc(hidden)]
#[path = "command.rs"]
pub mod command;
#[cfg(feature = "command")]
extern crate self as bvhcook;
#[cfg(feature = "command")]
use command::{cook, failure, json, open, output, progress};

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/cooking.md")]
#[doc = include_str!("../../docs/loader.md")]
#[doc = include_str!("../../docs/recipes.md")]
#[doc = include_str!("../../docs/worlds.md")]
struct Docs;
