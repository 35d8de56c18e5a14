//! Maps a level cooked by `bvhcook`, and answers queries straight from its bytes.
//!
//! ```
//! # std::env::set_current_dir("../tests/frozen/v1").unwrap();
//! use bvhcook_loader::{Level, Ray};
//!
//! let level = Level::open("level.bvh")?;
//! if let Some(hit) = level.raycast(Ray::new([0.0, 1.7, 0.0], [0.0, 0.0, -1.0])) {
//!     println!("{:?} at {}", level.source(&hit).node_name(), hit.t);
//! }
//! # Ok::<(), bvhcook_loader::Error>(())
//! ```
//!
//! A [`Level`] owns the bytes. Queries are methods of the [`View`] that it dereferences to.
//!
//! | feature | adds |
//! |---|---|
//! | `std` (default) | Opening by path, and the choice of SIMD instructions at run time |
//! | `zstd` | Levels that were cooked with `--compress` |
//! | `gpu` | Upload and tracing through `wgpu` |
//! | `interpreter` | Any layout, from the description that the file holds |
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod anatomy;
mod collide;
mod custom;
mod decode;
mod error;
mod exact;
pub mod gpu;
mod level;
mod open;
mod part;
mod ray;
mod scratch;
mod source;
mod tables;
mod triangle;
mod view;
mod walk;

pub use bvhcook_format as format;
pub use bvhcook_format::layouts::custom::CustomLayout;
pub use bvhcook_format::{AlphaMode, Bounds, Summary};
pub use collide::{Closest, Contact, Region, Shape, Sweep, SweepHit, TrianglePair};
pub use decode::{SectionBytes, default_max_decoded_bytes};
pub use error::Error;
#[doc(hidden)]
pub use level::Aligned;
pub use level::Level;
pub use open::{CPU_TARGETS, OpenOptions};
pub use part::{Part, PartId};
pub use ray::{Hit, Ray, RayCost};
pub use scratch::Scratch;
pub use source::{Material, Node, Source};
pub use triangle::TriangleRef;
pub use view::{Cull, Instructions, View};
