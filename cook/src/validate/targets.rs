//! Checks each target's geometry, and that all targets hold the same.

use bvhcook_format::Bounds;
use bvhcook_loader::{Hit, Ray};
use rayon::prelude::*;

use super::mesh_lint::{self, Defects};
use super::rays::{self, Spot};
use super::stored::{OpenPiece, Stored};
use super::tree::digest;
use super::{Code, Finding, top, totals};

/// What is known of a target once its pieces have been read.
pub struct Examined<'a> {
    pub stored: Stored<'a>,
    /// The depth of its deepest piece.
    pub depth: u32,
    pub spots: Vec<Spot>,
    pub findings: Vec<Finding>,
    /// Of each piece's triangles.
    digests: Vec<u64>,
}

/// What to look at besides a target's own trees. The targets share the rest, so one of them stands for all.
#[derive(Clone, Copy)]
pub struct Duties {
    /// The top tree, the placements and the totals.
    pub placements: bool,
    /// The mesh lint, and this many spots for rays.
    pub spots: Option<usize>,
    /// The bounds of the whole, if the file is only a cell.
    pub cell_of: Option<Bounds>,
}

pub fn examine(stored: Stored, duties: Duties) -> Result<Examined, Finding> {
    let placed = stored.placed_triangles();
    let pieces = stored.each_piece(|piece| {
        let boxes = || {
            let mut found = Vec::from_iter(piece.indexed.check_boxes().err());
            found.extend(duties.placements.then(|| top::check_placed(piece).err()).flatten());
            Vec::from_iter(found.into_iter().map(|found| stored.locate(piece.index, found)))
        };
        let contents = || {
            let looks =
                duties.spots.map(|count| (Defects::of(piece, duties.cell_of), rays::spots(piece, count, placed)));
            (piece.indexed.digest(), duties.placements.then(|| totals::Ids::of(piece)), looks)
        };
        (piece.indexed.tree.depth, rayon::join(boxes, contents))
    })?;

    let mut target = Examined { stored, depth: 0, spots: Vec::new(), findings: Vec::new(), digests: Vec::new() };
    let (mut all_ids, mut all_defects) = (Vec::new(), Vec::new());
    for (depth, (findings, (digest, ids, looks))) in pieces {
        target.depth = target.depth.max(depth);
        target.findings.extend(findings);
        target.digests.push(digest);
        all_ids.extend(ids);
        if let Some((defects, spots)) = looks {
            all_defects.push(defects);
            target.spots.extend(spots);
        }
    }
    if duties.placements {
        let found = [totals::check_summary(&target.stored), totals::check_ids(&target.stored, all_ids)];
        let name = target.stored.level.target();
        target.findings.extend(found.into_iter().filter_map(Result::err).map(|found| found.in_target(name)));
    }
    target.findings.extend(mesh_lint::warnings(&target.stored, all_defects, duties.cell_of));
    Ok(target)
}

fn sum(digests: impl IntoIterator<Item = u64>) -> u64 {
    digests.into_iter().fold(0, u64::wrapping_add)
}

/// Compares two targets that share their placements, piece by piece.
pub fn compare_pieces(reference: &Examined, other: &Examined) -> Result<(), Finding> {
    // Both have every piece that is placed, and no other.
    let Some(index) = reference.digests.iter().zip(&other.digests).position(|(a, b)| a != b) else { return Ok(()) };
    let pieces = [reference.stored.open(index)?, other.stored.open(index)?];
    let [ours, theirs] = pieces.each_ref().map(|piece| piece.placed(piece.first_placement()));
    let found = other.stored.locate(index, differs(reference));
    Err(match ours.zip(theirs).find(|(a, b)| a.1 != b.1) {
        Some((a, b)) => found.at_node(other.stored.node(a.0.min(b.0).run)),
        None => found,
    })
}

/// Compares two targets that divide and place the level in their own ways, in world space.
pub fn compare_placed(reference: &Examined, other: &Examined) -> Result<(), Finding> {
    let [ours, theirs] = [&reference.stored, &other.stored];
    let in_world = |piece: &OpenPiece| {
        let placements = piece.uses.par_iter().map(|&index| &piece.stored.records.placements.all()[index]);
        let digests = placements.map(|at| sum(piece.placed(at).map(|(_, it)| digest(&it) ^ u64::from(at.layers))));
        digests.reduce(|| 0, u64::wrapping_add)
    };
    // Only a flat target may have placements of its own, so the work is in proportion to its bytes.
    let same = (ours.is_flat() || theirs.is_flat())
        && ours.placed_triangles() == theirs.placed_triangles()
        && sum(ours.each_piece(in_world)?) == sum(theirs.each_piece(in_world)?);
    if same { Ok(()) } else { Err(differs(reference).in_target(theirs.level.target())) }
}

fn differs(reference: &Examined) -> Finding {
    Finding::new(Code::TargetsDiffer, format!("its triangles are not those of {}", reference.stored.level.target()))
}

/// Every target must give the very same hit.
pub fn compare_hits(
    rays: &[Ray],
    (name, reference): (&str, &[Option<Hit>]),
    other: &[Option<Hit>],
) -> Result<(), Finding> {
    let Some(index) = reference.iter().zip(other).position(|(a, b)| a != b) else { return Ok(()) };
    let tell =
        |hit: Option<Hit>| hit.map_or("nothing".into(), |hit| format!("triangle {} at {}", hit.triangle.id(), hit.t));
    let (Ray { origin, direction, .. }, [here, there]) = (rays[index], [other, reference].map(|by| tell(by[index])));
    let message = format!("the ray from {origin:?} along {direction:?} hits {here}, but in {name} {there}");
    Err(Finding::new(Code::RaysDiffer, message))
}
