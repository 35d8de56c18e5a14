//! Cooks a [`Scene`]: plans its pieces, builds their trees, and packs them for each target.

use bvhcook_format::Summary;
use bvhcook_format::layouts::gpu::MAX_LEAF;
use bvhcook_format::writer::{Draft, Image};

use crate::flatten::numbering::Numbering;
use crate::flatten::plan::Plan;
use crate::flatten::{check, origin};
use crate::pack::metadata::SourceTables;
use crate::pack::surfaces::Surfaces;
use crate::pack::trees::trees;
use crate::pack::{Target, bake, compress, footprint, metadata};
use crate::scene::Notes;
use crate::{Cooked, Error, Options, Origin, Result, Scene};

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
    let (numbering, origin, notes) = prepare(scene, options)?;
    let tables = SourceTables::whole(&numbering);
    let plan_with = |options: &Options| {
        let choose = |meshes: &[_]| Ok(footprint::admit(meshes, scene.layers.len() + 1, 0, options)?.instanced);
        Plan::new(&numbering, &tables.nodes, numbering.mesh_copies(), choose)
    };
    let (summary, trees) = all_trees(scene, options, Target::all_of(options)?, plan_with, progress)?;
    let summary = Summary { skipped_primitives: scene.skipped_primitives, ..summary };
    let record = metadata::record(scene, options.record()?, origin);
    let mut shared = metadata::sections(scene, &tables, &record, &summary)?;
    shared.extend(Surfaces::new(scene, options).pack(numbering.mesh_copies())?.into_sections());
    Ok(Cooked { image: image(shared, trees, options)?, summary, notes })
}

/// Checks a scene and numbers its triangles. Also gives the origin, if one is asked for, and what to tell the user.
pub fn prepare<'a>(scene: &'a Scene, options: &Options) -> Result<(Numbering<'a>, Option<[f64; 3]>, Notes)> {
    check::scene(scene)?;
    let origin = options.origin.map(|origin| origin::point(origin, scene));
    let (numbering, mut notes) = (Numbering::new(scene, options, origin.unwrap_or_default())?, scene.notes.clone());
    notes.warnings.extend(origin::rounding_warning(scene, &numbering.runs, origin.unwrap_or_default()));
    Ok((numbering, origin, notes))
}

/// The sections of every target. `gpu-bake` needs a plan of its own.
pub fn all_trees<'a>(
    scene: &Scene,
    options: &Options,
    mut targets: Vec<Target>,
    plan_with: impl Fn(&Options) -> Result<Plan<'a>>,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<(Summary, Vec<Draft>)> {
    let plan = plan_with(options)?;
    let bakes = targets.extract_if(.., |target| target.name() == Target::BAKE.name()).count() > 0;
    let flat = bakes.then(|| plan_with(&bake::flattening(options))).transpose()?;
    Ok(match flat {
        None => trees(scene, options, &plan, "", &targets, progress)?,
        Some(flat) if targets.is_empty() => bake::trees(scene, options, &flat, "", progress)?,
        Some(flat) => {
            let (summary, mut trees) = trees(scene, options, &plan, "", &targets, &|done| progress(done / 2.0))?;
            trees
                .extend(bake::trees(scene, options, &flat, Target::BAKE.name(), &|done| progress(0.5 + done / 2.0))?.1);
            (summary, trees)
        }
    })
}

pub fn image(mut drafts: Vec<Draft>, trees: Vec<Draft>, options: &Options) -> Result<Image> {
    drafts.extend(trees);
    if options.compress {
        compress::sections(&mut drafts, options.quality);
        compress::keep_openable(&mut drafts)?;
    }
    Ok(Image::new(drafts))
}

impl Options {
    /// Says what is wrong with the options, without a level.
    pub fn check(&self) -> Result<()> {
        Target::all_of(self)?;
        if !(1..=MAX_LEAF).contains(&self.max_leaf) {
            return Err(Error::Usage(format!("--max-leaf is {}, but must be from 1 to {MAX_LEAF}", self.max_leaf)));
        }
        if !(self.scale > 0.0 && self.scale.is_finite()) {
            return Err(Error::Usage(format!("--scale is {}, but must be above 0", self.scale)));
        }
        if let Some(Origin::At(point)) = self.origin
            && !point.iter().all(|value| value.is_finite())
        {
            return Err(Error::Usage(format!("--origin is {point:?}, but must be finite")));
        }
        Ok(())
    }
}

/// Cooks a few hundred triangles of awkward sizes in a layout, to find the mistakes that only values show.
pub fn try_layout(target: &str) -> Result<()> {
    // Multiples of irrational numbers scatter evenly, and round in every direction.
    let scatter = |index: u32| [0.819_172_5, 0.671_043_6, 0.549_700_5].map(|ratio| (index as f32 * ratio).fract());
    let corner = |index: u32| {
        let (centre, offset) = (scatter(index / 3), scatter(7 * index));
        std::array::from_fn(|axis| 100.0 * centre[axis] - 30.0 + 5.0 * offset[axis])
    };
    let triangles = (0..300).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect();
    let scene = Scene::from_triangles((0..900).map(corner).collect(), triangles);
    cook(&scene, &Options { targets: vec![target.into()], ..Options::default() }).map(drop)
}
