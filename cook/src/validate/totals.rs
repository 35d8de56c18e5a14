//! Checks what no piece can show alone: the summary, and that no two triangles have one id.

use bvhcook_format::{Bounds, NONE};
use rayon::prelude::*;

use super::Finding;
use super::finding::require;
use super::stored::{OpenPiece, Stored};
use crate::build::Aabb;

pub fn check_summary(stored: &Stored) -> Result<(), Finding> {
    let summary = stored.level.summary();
    let (placed, stated) = (stored.placed_triangles(), summary.triangles);
    require!(placed == stated, WrongTotals, "it places {placed} triangles, and the summary says {stated}");
    let (ids, dropped) = (u64::from(stored.ids()), summary.degenerate_triangles);
    let add_up = placed.checked_add(dropped).is_some_and(|sum| sum == ids || stored.is_cell && sum < ids);
    require!(add_up, WrongTotals, "it has {ids} ids, for {placed} triangles and {dropped} dropped ones");
    let area = summary.surface_area;
    require!(area.is_finite() && area >= 0.0, WrongTotals, "the summary gives an area of {area}");
    let is_finite = summary.from_gltf.as_flattened().iter().all(|value| value.is_finite());
    require!(is_finite, WrongTotals, "the summary's axes are not finite");
    if placed > 0 {
        let (bounds, stated) =
            (Bounds::from(stored.boxes.iter().copied().fold(Aabb::EMPTY, Aabb::union)), summary.bounds);
        require!(bounds == stated, WrongTotals, "it fills {bounds:?}, and the summary says {stated:?}");
    }
    Ok(())
}

/// The ids that a piece claims.
pub struct Ids {
    /// For a shared piece, each id within its mesh, below the mesh's first primitive. For another, each id in the
    /// world, below [`NONE`].
    triangles: Vec<u64>,
    /// A shared piece's index, below the first id of each of its placements.
    instances: Vec<u64>,
}

fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl Ids {
    pub fn of(piece: &OpenPiece) -> Self {
        let (stored, first_id, ids) =
            (piece.stored, piece.first_placement().first_id, piece.indexed.triangles().map(|triangle| triangle.id));
        if !piece.is_shared() {
            return Self { triangles: ids.map(|id| pair(NONE, first_id + id)).collect(), instances: Vec::new() };
        }
        let mesh = stored.records.runs[stored.object(first_id).run].first_primitive;
        Self {
            triangles: ids.map(|id| pair(mesh, id)).collect(),
            instances: piece.placements().map(|placement| pair(placement.first_id, placement.piece)).collect(),
        }
    }
}

pub fn check_ids(stored: &Stored, pieces: Vec<Ids>) -> Result<(), Finding> {
    let (triangles, instances): (Vec<_>, Vec<_>) = pieces.into_iter().map(|ids| (ids.triangles, ids.instances)).unzip();
    let [mut triangles, mut instances] = [triangles.concat(), instances.concat()];
    // A stable sort only has to merge the pieces' sorted runs.
    triangles.par_sort();
    instances.par_sort();
    let repeat = |keys: &[u64]| keys.array_windows().find(|[a, b]| a == b).map(|[key, _]| *key);
    let twice = repeat(&triangles).map(|key| key as u32).or(repeat(&instances).map(|key| (key >> 32) as u32));
    let also_flattened = instances.iter().find_map(|&key| {
        let first_id = (key >> 32) as u32;
        let id = *triangles.get(triangles.partition_point(|&key| key < pair(NONE, first_id)))? as u32;
        (stored.object(id).first_id == first_id).then_some(id)
    });
    let shared = twice.or(also_flattened);
    require!(shared.is_none(), BadTriangle, "two triangles have the id {}", shared.unwrap_or_default());
    Ok(())
}
