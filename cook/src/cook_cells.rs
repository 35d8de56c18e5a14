//! Cooks a [`Scene`] as a world of cells, each a level of its own.

use std::sync::atomic::{AtomicUsize, Ordering};

use bvhcook_format::Summary;
use glam::{DVec3, I64Vec3};
use rayon::prelude::*;
use serde_json::json;

use crate::build::Aabb;
use crate::cook::{all_trees, image, prepare};
use crate::flatten::cells::{self, Cell, Cube};
use crate::flatten::numbering::Numbering;
use crate::flatten::plan::{Plan, count_meshes};
use crate::pack::footprint::{self, Footprint};
use crate::pack::metadata::{self, SourceTables};
use crate::pack::surfaces::{Packed, Surfaces};
use crate::pack::{Target, trees};
use crate::scene::{MeshCounts, Notes};
use crate::{CellSize, Cooked, CookedCells, Instances, Options, Result, Scene};

/// A cell that is within the limits.
struct Unbuilt<'a> {
    cube: Cube,
    cell: Cell<'a>,
    tables: SourceTables,
    surfaces: Packed<'a>,
    /// Its meshes. Only those that stay instances have sound placements.
    meshes: Vec<MeshCounts>,
    has_markers: bool,
}

impl Unbuilt<'_> {
    fn stored_triangles(&self) -> usize {
        self.meshes.iter().map(|mesh| mesh.triangles * (mesh.singular + mesh.sound.min(1))).sum::<u64>() as usize
    }
}

/// Cooks a scene as one level for each occupied cube of a grid, on the current `rayon` pool. Together they answer as
/// [`cook`](crate::cook())'s one file does. `progress` is told, from any thread, the fraction that is done.
pub fn cook_cells(
    scene: &Scene,
    options: &Options,
    size: CellSize,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<CookedCells> {
    options.check()?;
    let ((numbering, origin, notes), layers) = (prepare(scene, options)?, scene.layers.len() + 1);
    let unbuilt = admit(&numbering, size, options)?;

    let mut recorded = options.record()?;
    recorded.insert("cells".into(), json!(size));
    let mut record = metadata::record(scene, recorded, origin);
    // With the checksum of the whole source in it, every cell would change at every edit.
    let mut cell_record = record.clone();
    cell_record["sources"] = json!([]);

    let (targets, done) = (Target::all_of(options)?, AtomicUsize::new(0));
    let marked = Vec::from_iter(unbuilt.iter().filter(|cell| cell.has_markers).map(|cell| cell.cube));
    let total = unbuilt.iter().map(Unbuilt::stored_triangles).sum::<usize>().max(1);
    let built = trees::in_waves(unbuilt, Unbuilt::stored_triangles, |unbuilt| {
        let plan_with = |options: &Options| {
            let choose = |meshes: &[_]| Ok(Footprint::new(meshes, layers, options)?.instanced);
            Plan::new(&numbering, &unbuilt.tables.nodes, unbuilt.cell.mesh_copies(&numbering), choose)
        };
        let (summary, trees) = all_trees(scene, options, targets.clone(), plan_with, &|_| {})?;
        let (mut shared, more) =
            (metadata::sections(scene, &unbuilt.tables, &cell_record, &summary)?, unbuilt.stored_triangles());
        shared.extend(unbuilt.surfaces.into_sections());
        let image = image(shared, trees, options)?;
        progress((done.fetch_add(more, Ordering::Relaxed) + more) as f32 / total as f32);
        Ok((unbuilt.cube, Cooked { image, summary, notes: Notes::default() }))
    });
    let mut cells = built.into_iter().collect::<Result<Vec<_>>>()?;

    let summaries = || cells.iter().map(|(_, cell)| &cell.summary);
    let bounds = summaries().filter(|it| it.triangles > 0).map(|it| Aabb::from(it.bounds)).reduce(Aabb::union);
    let summary = Summary {
        triangles: summaries().map(|it| it.triangles).sum(),
        degenerate_triangles: summaries().map(|it| it.degenerate_triangles).sum(),
        skipped_primitives: scene.skipped_primitives,
        surface_area: summaries().map(|it| it.surface_area).sum(),
        bounds: bounds.map(Into::into).unwrap_or_default(),
        ..cells[0].1.summary
    };
    // An empty level keeps one cell, for its layers, axes and targets.
    let only = bounds.is_none().then(|| cells[0].0);
    cells
        .retain(|(cube, cell)| cell.summary.triangles > 0 || marked.binary_search(cube).is_ok() || only == Some(*cube));
    let counted: u64 = cells.iter().map(|(_, cell)| cell.summary.degenerate_triangles).sum();
    record["cell_count"] = json!(cells.len());
    record["in_no_cell"] = json!({
        "degenerate_triangles": summary.degenerate_triangles - counted,
        "skipped_primitives": summary.skipped_primitives,
    });
    record.sort_all_objects();
    Ok(CookedCells { cells, record, summary, notes })
}

/// At least one cell. Each chooses what to flatten as a level does, and the limits hold for all of them together.
fn admit<'a>(numbering: &'a Numbering, size: CellSize, options: &'a Options) -> Result<Vec<Unbuilt<'a>>> {
    let (scene, layers) = (numbering.scene, numbering.scene.layers.len() + 1);
    // Sharing out takes memory too, though less than this allows for.
    footprint::admit(&count_meshes(scene, numbering.mesh_copies()).1, layers, 0, options)?;
    let mut cells = cells::split(numbering, size.get(), options.instances)?;
    if cells.is_empty() {
        cells.insert([0; 3], Cell::default());
    }
    let surfaces = Surfaces::new(scene, options);
    let unbuilt = cells.into_par_iter().map(|(cube, cell)| {
        let mut meshes = count_meshes(scene, cell.mesh_copies(numbering)).1;
        let instanced = Footprint::new(&meshes, layers, options)?.instanced;
        for (mesh, _) in meshes.iter_mut().zip(instanced).filter(|(_, stays)| !stays) {
            mesh.singular += std::mem::take(&mut mesh.sound);
        }
        let tables = SourceTables::of(numbering, cell.mesh_copies(numbering));
        Ok(Unbuilt {
            cube,
            surfaces: surfaces.pack(cell.mesh_copies(numbering))?,
            cell,
            tables,
            meshes,
            has_markers: false,
        })
    });
    let mut unbuilt = unbuilt.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
    share_out_markers(numbering, size.get(), &mut unbuilt);
    let meshes = Vec::from_iter(unbuilt.iter().flat_map(|cell| cell.meshes.iter().copied()));
    let tables = unbuilt.iter().map(|cell| cell.tables.bytes() + cell.surfaces.bytes()).sum();
    footprint::admit(&meshes, layers, tables, &Options { instances: Instances::Keep, ..options.clone() })?;
    Ok(unbuilt)
}

/// Gives each node that no triangle leads to, such as a spawn point, to its cube's cell, or else to one nearby.
fn share_out_markers(numbering: &Numbering, size: f64, cells: &mut [Unbuilt]) {
    let mut is_described = vec![false; numbering.scene.nodes.len()];
    cells.iter().flat_map(|cell| &cell.tables.nodes).for_each(|&node| is_described[node as usize] = true);
    for node in (0..is_described.len() as u32).filter(|&node| !is_described[node as usize]) {
        let at = DVec3::from(numbering.pose(node).0.map(|row| row[3])) / size;
        let steps = (0..27).map(|step| DVec3::from([step % 3, step / 3 % 3, step / 9].map(f64::from)) - 1.0);
        let cubes = steps.map(|step| (at + step).floor().as_i64vec3().to_array());
        let near = cubes.map(|cube| cells.partition_point(|cell| cell.cube < cube).min(cells.len() - 1));
        let distance = |&index: &usize| (I64Vec3::from(cells[index].cube).as_dvec3() + 0.5).distance(at);
        if let Some(nearest) = near.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            cells[nearest].has_markers = true;
            cells[nearest].tables.add_node(numbering.scene, node);
        }
    }
}
