//! `bvhcook._native`: what the Python package calls. `bvhcook/_native.pyi` has its signatures.
//!
//! The package checks and broadcasts its arguments, and makes the arrays that are filled here.

mod arrays;
mod cook;
mod errors;
mod level;
mod lookups;
mod queries;
mod records;
mod shapes;
mod threads;
mod validate;
mod view;
mod world;

use std::ffi::OsString;
use std::io::Write;

use pyo3::prelude::*;

#[pyfunction]
fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = bvhcook::command::run(arguments);
        // A Rust program does this as it ends.
        let _ = std::io::stdout().flush();
        status
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        cook::{cook_file, cook_triangles},
        errors::LevelError,
        level::Level,
        lookups::{attributes, corners, normals, sources, texts},
        queries::{
            all_hits, closest, contacts, inside, manifolds, mesh_pairs, move_shapes, occluded, overlap, overlaps,
            raycast, sweep, touches_mesh,
        },
        run_command,
        shapes::Hull,
        threads::set_threads,
        validate::validate,
        view::View,
        world::World,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
