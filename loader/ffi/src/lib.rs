//! The C API of [`bvhcook_loader`]. `include/bvhcook.h` is made from this crate, and its first comment has the rules.
//!
//! A pointer to one value is an `Option` of a reference, so null is checked like any other `None`. What C may leave
//! unset or out of range is a `MaybeUninit`. The header shows neither wrapper.
#![allow(clippy::missing_safety_doc, reason = "the header states one contract for every function")]

#[macro_use]
mod boundary;
mod float_mode;
#[macro_use]
mod mirror;

// The header declares functions in this order.
pub mod status;

pub mod level;

pub mod filter;

pub mod rays;

pub mod hull;

pub mod shapes;

pub mod collide;

pub mod manifolds;

pub mod mover;

pub mod overlap;

pub mod scratch;

pub mod triangle;

pub mod attributes;

pub mod names;

pub mod mesh;

pub mod world;

pub mod world_list;

pub mod gpu;

pub mod gpu_world;

pub mod values;
