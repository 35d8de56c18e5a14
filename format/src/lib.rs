//! What the bytes of a `.bvh` file mean. `spec/` states the same for other languages.
//!
//! A tree's meaning is separate from its bytes (Gyurgyik, Root and Kjolstad, arXiv 2511.15028). Each layout is a
//! packer, from a logical tree to bytes, and a [`Layout`] view, from bytes back to nodes and leaves.
//!
//! Games link `bvhcook-loader`, not this crate. No function here trusts the bytes that it is given.
#![no_std]
#![forbid(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("a level is used as it lies in memory, so bvhcook needs a little-endian machine");

extern crate alloc;

mod codec;
mod container;
mod grid;
pub mod lanes;
pub mod layouts;
mod metadata;
mod placement;
mod section;
pub mod surfaces;
mod top;
mod transform;
pub mod tree;
mod view;
#[cfg(feature = "pack")]
pub mod writer;

pub use codec::*;
pub use container::*;
pub use grid::{Bounds, Grid};
pub use metadata::*;
pub use placement::{Piece, Placement, ShortPlacement};
pub use section::*;
pub use top::{ShortTopNode, TopNode};
pub use transform::Transform;
pub use view::*;

/// The most nodes on a path from a tree's root to a leaf, both included.
pub const MAX_DEPTH: usize = 48;

/// No coordinate is larger, so that a box test cannot overflow: 2¹⁰⁰.
pub const MAX_COORDINATE: f32 = (1u128 << 100) as f32;

/// The checksum of the format: XXH3, 64 bits, seed 0.
pub fn checksum(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}
