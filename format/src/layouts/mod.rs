//! The built-in layouts, and what turns any layout's description into a packer and a view.

pub mod binary;
pub mod custom;
pub mod decode;
#[cfg(feature = "pack")]
pub mod encode;
pub mod gpu;
pub mod gpu8;
pub mod gpu_bake;
#[cfg(feature = "interpreter")]
pub mod interpret;
pub mod q16;
pub mod soa;
pub mod support;
mod wide;
