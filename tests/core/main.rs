//! Cooks seeded scenes, and puts the loader's answers to the test.

mod agreement;
mod allocation;
mod brute_force;
mod building;
mod cameras;
mod crowds;
mod damage;
mod frozen;
mod malformed;
mod opening;
mod packed;
mod refusals;
mod sealed;
mod source;
mod surfaces;
mod watertight;
mod worlds;
