//! Puts a level on a GPU, and traces it there.
//!
//! Without any feature, [`View::buffers`](crate::View::buffers) and [`Memory`] give the bytes and [`Shader`] the WGSL,
//! for any graphics API. With the `gpu` feature, `GpuLevel` uploads to a `wgpu` device and `Tracer` answers batches.
//! For a world, [`WorldMemory`] and `GpuWorld` take the place of [`Memory`] and `GpuLevel`.

mod buffer;
mod hit;
mod memory;
mod needs;
mod shader;
mod surface_table;
#[cfg(feature = "gpu")]
mod tracer;
#[cfg(feature = "gpu")]
mod upload;
mod world_memory;
#[cfg(feature = "gpu")]
mod world_upload;

pub use buffer::Buffer;
pub use hit::{Filter, RawFilter, RawHit};
pub use memory::{Bindings, Limits, Memory};
pub use shader::{Shader, TARGETS, WORKGROUP_THREADS};
#[cfg(feature = "gpu")]
pub use tracer::Tracer;
#[cfg(feature = "gpu")]
pub use upload::GpuLevel;
/// The version of `wgpu` that this crate speaks.
#[cfg(feature = "gpu")]
pub use wgpu;
pub use world_memory::{WorldMemory, Write};
#[cfg(feature = "gpu")]
pub use world_upload::GpuWorld;

/// Why a level could not be put on a GPU, or traced there.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No shader traverses this target.
    #[error("target {0:?} has no shader: cook and use one of {known}", known = TARGETS.join(", "))]
    NoShader(alloc::string::String),
    /// The level does not fit.
    #[error(
        "the level needs {bytes} bytes on the GPU, past the limit of {limit}: ask the device for a larger \
         `max_storage_buffer_binding_size` and `max_buffer_size` (a level can use 4 GiB), or cook it smaller with \
         `--targets q16`, `--instances keep` or `--exclude`"
    )]
    TooLarge {
        /// What the level needs.
        bytes: u64,
        /// What the bindings hold together.
        limit: u64,
    },
    /// A world's view was given where a level's is needed.
    #[error("this is a world: upload it with `GpuWorld` or `WorldMemory`")]
    IsWorld,
    /// A world without levels has no target, and so no shader.
    #[error("the world has no level yet, so its target is not known: add one first")]
    EmptyWorld,
    /// One shader traces one layout.
    #[error("the world has the targets {:?} and {:?}, and a GPU traces one: open all its levels with the same", .0[0], .0[1])]
    MixedTargets([alloc::string::String; 2]),
    /// A world has outgrown its memory.
    #[error("the world needs a further {0} bytes in one piece on the GPU: upload it again with more spare bytes")]
    OutOfRoom(u64),
    /// The shader stopped before it had the answer to the ray at this index: see [`RawHit::is_cut_short`].
    #[error(
        "the GPU cut ray {0} short: its driver limits a thread's loops, as lavapipe does, or the level is \
         damaged, or the shader was made for a simpler level"
    )]
    CutShort(usize),
    /// The device ran out of memory, or was lost.
    #[error("the GPU failed: {0}")]
    Device(alloc::string::String),
}
