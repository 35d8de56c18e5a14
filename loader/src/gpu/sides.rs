//! The table from a triangle's id to whether its material is double-sided, as `sides.wgsl` reads it.

use alloc::vec::Vec;

use crate::file::Tables;

/// A row that counts the runs, a row for each run, and a row for each primitive. No runs if none is double-sided.
pub fn table(tables: &Tables) -> Vec<[u32; 4]> {
    if !tables.primitives.iter().any(|primitive| tables.is_double_sided(primitive.material)) {
        return [[0; 4]].into();
    }
    let count = tables.runs.len() as u32;
    let row = |primitive: u32| primitive.wrapping_add(1 + count);
    let runs =
        tables.runs.iter().map(|run| [run.first_id, run.ids_per_instance, row(run.first_primitive), run.primitives]);
    let primitives =
        tables.primitives.iter().map(|it| [it.first_triangle, tables.is_double_sided(it.material).into(), 0, 0]);
    [[count, 0, 0, 0]].into_iter().chain(runs).chain(primitives).collect()
}
