//! Cooks a [`Scene`]: plans its pieces, builds their trees, and packs them for each target.

use std::sync::atomic::{AtomicUsize, Ordering};

use bvhcook_format::tree::{self, Geometry};
use bvhcook_format::writer::{Draft, Image};
use bvhcook_format::{Bounds, NONE, Placement, Summary, TopNode, Transform};
use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::build::{self, Aabb, Reference, Shape};
use crate::flatten::plan::{Plan, Use};
use crate::flatten::{check, divide, origin, stamp};
use crate::pack::piece::{BuiltPiece, Placed};
use crate::pack::{Target, bake, compress, metadata, target};
use crate::{Cooked, Options, Quality, Result, Scene};

/// Cooks a scene, on the current `rayon` pool. The same scene and options always give the same bytes.
///
/// ```
/// use bvhcook_cook::{Options, Scene};
///
/// let scene = Scene::from_triangles(vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], vec![[0, 1, 2]]);
/// let bytes = bvhcook_cook::cook(&scene, &Options::default())?.to_bytes();
///
/// let level = bvhcook_loader::Level::from_bytes(&bytes)?;
/// assert!(level.occluded(bvhcook_loader::Ray::new([0.2, 0.2, 1.0], [0.0, 0.0, -1.0])));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn cook(scene: &Scene, options: &Options) -> Result<Cooked> {
    cook_with_progress(scene, options, &|_| {})
}

/// As [`cook`], and tells `progress`, from any thread, the fraction that is done.
pub fn cook_with_progress(scene: &Scene, options: &Options, progress: &(dyn Fn(f32) + Sync)) -> Result<Cooked> {
    options.check()?;
    // On a worker, the many small parallel steps below cost no thread switch each.
    rayon::scope(|_| cook_checked(scene, options, progress))
}

fn cook_checked(scene: &Scene, options: &Options, progress: &(dyn Fn(f32) + Sync)) -> Result<Cooked> {
    check::scene(scene)?;
    let origin = options.origin.map(|origin| origin.point(scene));
    let point = origin.unwrap_or_default();
    let (plan, mut targets) = (Plan::new(scene, options, point)?, Target::all_of(options)?);
    let bakes = targets.extract_if(.., |target| target.name() == Target::BAKE.name()).count() > 0;
    let flat = bakes.then(|| Plan::new(scene, &bake::flattening(options), point)).transpose()?;
    let (summary, trees) = match flat {
        None => trees(scene, options, &plan, "", &targets, progress)?,
        Some(flat) if targets.is_empty() => bake::trees(scene, options, &flat, "", progress)?,
        Some(flat) => {
            let (summary, mut trees) = trees(scene, options, &plan, "", &targets, &|done| progress(done / 2.0))?;
            trees
                .extend(bake::trees(scene, options, &flat, Target::BAKE.name(), &|done| progress(0.5 + done / 2.0))?.1);
            (summary, trees)
        }
    };
    let mut drafts = metadata::sections(scene, options, origin, &plan, &summary)?;
    drafts.extend(trees);
    if options.compress {
        compress::sections(&mut drafts, options.quality);
        compress::keep_openable(&mut drafts)?;
    }
    let mut notes = scene.notes.clone();
    notes.warnings.extend(origin::rounding_warning(scene, &plan.runs, point));
    Ok(Cooked { image: Image::new(drafts), summary, notes })
}

/// Builds a plan's trees. The sections that say where its pieces stand belong to `owner`, or are shared if it is empty.
pub fn trees(
    scene: &Scene,
    options: &Options,
    plan: &Plan,
    owner: &str,
    targets: &[Target],
    progress: &(dyn Fn(f32) + Sync),
) -> Result<(Summary, Vec<Draft>)> {
    let mut summary =
        Summary { skipped_primitives: scene.skipped_primitives, from_gltf: plan.from_gltf, ..Summary::zeroed() };

    let stamped = plan.groups.par_iter().map(|group| stamp::stamp(scene, &group.stamps)).collect::<Vec<_>>();
    let mut unbuilt = Vec::new();
    for (group, stamped) in plan.groups.iter().zip(stamped) {
        let (geometry, area) = stamped?;
        summary.triangles += (geometry.triangles.len() * group.uses.len()) as u64;
        summary.surface_area += stamp::placed_area(&geometry, area, &group.uses);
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
    let (placements, bounds) = place(scene, &pieces)?;
    summary.bounds = bounds.iter().copied().map(Aabb::from).fold(Aabb::EMPTY, Aabb::union).into();

    let mut drafts = vec![Draft::of(owner, "parts", &metadata::parts(plan, &placements))];
    drafts.push(Draft::of(owner, "top", &top_tree(&placements, &bounds)));
    drafts.push(Draft::of(owner, "placements", &placements));
    drafts.extend(target::sections(targets, pieces)?);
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
    let (mut built, mut unbuilt) = (Vec::new(), unbuilt.into_iter());
    while unbuilt.len() > 0 {
        let (mut wave, mut triangles) = (Vec::new(), 0);
        while let Some(piece) = (triangles < wave_triangles()).then(|| unbuilt.next()).flatten() {
            triangles += piece.0.triangles.len();
            wave.push(piece);
        }
        built.par_extend(
            wave.into_par_iter().map(|(piece, uses)| BuiltPiece::new(&piece, uses, targets, options, &advance)),
        );
    }
    built
}

/// The placements and their bounds. Those of one part lie side by side.
fn place(scene: &Scene, pieces: &[BuiltPiece]) -> Result<(Vec<Placement>, Vec<Bounds>)> {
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
    placed.into_iter().map(record).collect()
}

fn top_tree(placements: &[Placement], bounds: &[Bounds]) -> Vec<TopNode> {
    let references = bounds.par_iter().enumerate().map(|(index, &bounds)| Reference::new(index as u32, bounds.into()));
    let job = build::Job { quality: Quality::Default, geometry: None, is_leaf: &|_| false, progress: &|_| {} };
    let mut tree = build::build(references, &job).collapse(&Shape {
        width: 8,
        max_leaf: 1,
        expect: &|_| {},
        leaf_cost: &|_| Some(1.0),
    });
    // An occlusion ray takes the last lane first, and is likelier to be stopped by the ground than by one bush.
    let scale = Aabb::from(tree.root().bounds).unit_scale();
    for index in (0..tree.nodes.len()).rev() {
        if let tree::Node { first, count, leaf: false, .. } = tree.nodes[index] {
            let size = |child: &tree::Node| (child.leaf, Aabb::from(child.bounds).area(scale).to_bits());
            tree.nodes[first as usize..][..count.into()].sort_by_key(size);
        }
    }
    TopNode::pack(&tree, placements)
}
