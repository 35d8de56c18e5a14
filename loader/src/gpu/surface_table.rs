//! What leads a shader from a triangle's id to its material, its holes and its attributes, as `sides.wgsl` reads it.

use alloc::vec::Vec;

use bvhcook_format::surfaces::Row;

use super::Buffer;
use crate::file::Tables;

/// A file's rows, and the sections that follow them. Every place in it counts from its start.
pub struct SurfaceTable<'a> {
    /// A heading, and then a row for each run, each primitive, and each section of surfaces if there is any.
    pub rows: Vec<Row>,
    pub sections: Vec<(u64, Buffer<'a>)>,
    pub bytes: u64,
}

impl<'a> SurfaceTable<'a> {
    /// The heading of a table that may have double-sided materials.
    pub const DOUBLE_SIDED: Row = [0, 1, 0, 0];

    pub fn of(tables: &'a Tables) -> Self {
        let count = tables.runs.len() as u32;
        let has_sides = tables.primitives.iter().any(|primitive| tables.is_double_sided(primitive.material));
        let mut rows = Vec::from([[count, has_sides.into(), 0, 0]]);
        let row = |primitive: u32| primitive.wrapping_add(1 + count);
        rows.extend(
            tables.runs.iter().map(|it| [it.first_id, it.ids_per_instance, row(it.first_primitive), it.primitives]),
        );
        rows.extend(
            tables
                .primitives
                .iter()
                .map(|it| [it.first_triangle, tables.is_double_sided(it.material).into(), it.material, 0]),
        );

        let (all, mut sections) = (tables.surfaces.sections(), Vec::new());
        let listed = if all.iter().any(|(.., bytes)| !bytes.is_empty()) { &all[..] } else { &[] };
        rows[0][2] = if listed.is_empty() { 0 } else { rows.len() as u32 };
        let mut end = ((rows.len() + listed.len()) * size_of::<Row>()) as u64;
        for &(name, stride, bytes) in listed {
            let buffer = Buffer { name, stride, bytes };
            rows.push([end as u32, buffer.count() as u32, 0, 0]);
            sections.extend((!bytes.is_empty()).then_some((end, buffer)));
            end += bytes.len().next_multiple_of(size_of::<Row>()) as u64;
        }
        Self { rows, sections, bytes: end }
    }
}
