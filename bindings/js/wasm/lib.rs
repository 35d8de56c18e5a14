//! The loader's entry points for `../src/wasm.ts`, which has their signatures.
//!
//! JavaScript holds each `Box` as a number. Arguments and answers pass through one `Exchange`, so that a call
//! makes no garbage.

mod exchange;
mod gpu;
mod level;
mod names;
mod queries;
