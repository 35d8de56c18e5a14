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
//! A [`Level`] owns the bytes and has the names. Queries are methods of the [`View`] that it dereferences to. A
//! [`World`] holds many levels, and dereferences to the same.
//!
//! | feature | adds |
//! |---|---|
//! | `std` (default) | Opening by path, and the choice of SIMD instructions at run time |
//! | `all-targets` (default) | Every target. Without it, `target-soa` and its like choose some; choosing none keeps all |
//! | `world-list` | Reading a world's JSON |
//! | `zstd` | Levels that were cooked with `--compress` |
//! | `gpu` | Upload and tracing through `wgpu` |
//! | `interpreter` | Any layout, from the description that the file holds |
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// Each imports only those above it.
mod file;

mod geometry;

mod traverse;

mod query;

mod scene;

pub mod gpu;

pub use bvhcook_format::layouts::custom::CustomLayout;
pub use bvhcook_format::{AlphaMode, Bounds, Summary};
pub use file::{
    CPU_TARGETS, Error, Material, MixedRecords, Node, OpenOptions, Part, PartId, SectionBytes, Source, Tables,
    default_max_decoded_bytes,
};
pub use geometry::{Convex, Hit, Hull, HullError, PosedHull, Ray, Region, Shape, TrianglePair, TriangleRef};
pub use query::{
    Attributes, Closest, Contact, Manifold, ManifoldPoint, Mesh, Moved, Mover, RayCost, Scratch, Sweep, SweepHit, View,
};
#[doc(hidden)]
pub use scene::Aligned;
pub use scene::{Level, Snapshot, World, WorldError, decoded};
#[cfg(feature = "world-list")]
pub use scene::{ListedLevel, WorldList};
pub use traverse::{Cull, Ignored, Instructions, LevelId};

/// The records that [`View::buffers`] holds, and all that a generated view names. `bvhcook-format` has the rest.
pub mod format {
    pub use bvhcook_format::{Error, NONE, Piece, Placement, TopNode};

    /// The records of the targets that a GPU reads.
    pub mod layouts {
        pub use bvhcook_format::layouts::{gpu, gpu_bake, gpu8, q16, support};
    }
}
