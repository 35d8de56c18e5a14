//! Builds a plan's pieces (BLASes), places them, and packs them for each target.

use std::sync::atomic::{AtomicUsize, Ordering};

use bvhcook_format::tree::Geometry;
use bvhcook_format::writer::Draft;
use bvhcook_format::{Bounds, NONE, Placement, Summary, Transform};
use bytemuck::Zeroable;
use rayon::prelude::*;

use super::piece::{BuiltPiece, Placed};
use super::surfaces::frames;
use super::target::{PackedPiece, Target};
use super::{metadata, poses, top};
use crate::build::Aabb;
use crate::flatten::plan::{Plan, Use};
use crate::flatten::{check, divide, geometry};
use crate::{Attribute, Options, Result, Scene};

/// Builds a plan's trees. The sections that say where its pieces stand belong to `owner`, or are shared if it is empty.
pub fn trees(
    scene: &Scene,
    options: &Options,
    plan: &Plan,
    owner: &str,
    targets: &[Target],
    progress: &(dyn Fn(f32) + Sync),
) -> Result<(Summary, Vec<Draft>)> {
    let mut summary = Summary { from_gltf: plan.from_gltf, ..Summary::zeroed() };

    let flattened = plan.groups.par_iter().map(|group| geometry::flatten(scene, &group.copies)).collect::<Vec<_>>();
    let mut unbuilt = Vec::new();
    for (group, flattened) in plan.groups.iter().zip(flattened) {
        let (geometry, area) = flattened?;
        summary.triangles += (geometry.triangles.len() * group.uses.len()) as u64;
        summary.surface_area += geometry::placed_area(&geometry, area, &group.uses);
        unbuilt.push((geometry, group.uses.as_slice()));
    }
    summary.degenerate_triangles = plan.ids - summary.triangles;
    let divided = unbuilt
        .into_par_iter()
        .flat_map_iter(|(whole, uses)| divide::divide(whole).into_iter().map(move |piece| (piece, uses)));
    let mut unbuilt: Vec<(Geometry, &[Use])> = divided.collect();
    check::placements(unbuilt.iter().map(|(_, uses)| uses.len() as u64).sum(), options)?;
    let nowhere = [Use { transform: Transform::IDENTITY, first_id: 0, layers: 0, part: NONE, node: NONE }];
    if unbuilt.is_empty() {
        unbuilt.push((Geometry::default(), &nowhere));
    }

    let pieces = build_pieces(unbuilt, targets, options, progress);
    let placed = place(scene, &pieces)?;
    summary.bounds = placed.iter().map(|&(_, bounds)| Aabb::from(bounds)).fold(Aabb::EMPTY, Aabb::union).into();

    let mut drafts = vec![Draft::of(owner, "parts", &metadata::parts(plan, &placed))];
    let (top, placements) = top::sections(owner, &placed, options.quality);
    drafts.extend(top.into_iter().chain(poses::section(plan, &placements, owner)));
    if options.attributes.contains(&Attribute::Normal) {
        drafts.extend(frames::sections(plan, owner));
    }
    drafts.extend(sections(targets, pieces)?);
    Ok((summary, drafts))
}

/// Pieces are built in waves, to bound the memory: left alone, idle workers would start every large piece at once.
pub fn wave_triangles() -> usize {
    rayon::current_num_threads() << 19
}

fn build_pieces<'a>(
    unbuilt: Vec<(Geometry, &'a [Use])>,
    targets: &[Target],
    options: &Options,
    progress: &(dyn Fn(f32) + Sync),
) -> Vec<BuiltPiece<'a>> {
    let (total, done) = (unbuilt.iter().map(|(piece, _)| piece.triangles.len()).sum::<usize>(), AtomicUsize::new(0));
    let advance = |more: usize| progress((done.fetch_add(more, Ordering::Relaxed) + more) as f32 / total.max(1) as f32);
    let build = |(piece, uses)| BuiltPiece::new(&piece, uses, targets, options, &advance);
    in_waves(unbuilt, |(piece, _)| piece.triangles.len(), build)
}

/// Builds things of so many `triangles` in parallel, a [wave](wave_triangles) at a time.
pub fn in_waves<T: Send, B: Send>(
    all: Vec<T>,
    triangles: impl Fn(&T) -> usize,
    build: impl Fn(T) -> B + Sync,
) -> Vec<B> {
    let (mut built, mut unbuilt) = (Vec::new(), all.into_iter());
    while unbuilt.len() > 0 {
        let (mut wave, mut size) = (Vec::new(), 0);
        while let Some(next) = (size < wave_triangles()).then(|| unbuilt.next()).flatten() {
            size += triangles(&next);
            wave.push(next);
        }
        built.par_extend(wave.into_par_iter().map(&build));
    }
    built
}

/// The placements and their bounds. Those of one part lie side by side.
fn place(scene: &Scene, pieces: &[BuiltPiece]) -> Result<Vec<(Placement, Bounds)>> {
    let mut placed: Vec<(u32, &Placed)> = pieces
        .iter()
        .zip(0..)
        .flat_map(|(piece, index)| piece.placed.iter().map(move |placed| (index, placed)))
        .collect();
    placed.sort_by_key(|(_, placed)| placed.used.part);
    let record = |(piece, &Placed { used, bounds }): (u32, &Placed)| {
        check::within_reach(scene, used.node, &[bounds.min, bounds.max])?;
        let Use { first_id, layers, part, .. } = *used;
        Ok((Placement { piece, first_id, layers, part, ..Placement::zeroed() }.with_transform(&used.transform), bounds))
    };
    Vec::from_par_iter(placed.into_par_iter().with_min_len(256).map(record)).into_iter().collect()
}

/// Every target's sections.
fn sections(targets: &[Target], pieces: Vec<BuiltPiece>) -> Result<Vec<Draft>> {
    let mut by_target: Vec<Vec<PackedPiece>> = targets.iter().map(|_| Vec::new()).collect();
    for piece in pieces {
        for (pieces, packed) in by_target.iter_mut().zip(piece.packed) {
            pieces.push(packed?);
        }
    }
    Ok(targets.par_iter().zip(by_target).flat_map_iter(|(target, pieces)| target.sections(pieces)).collect())
}
