//! Works out from counts alone which meshes stay instances, and whether the cook is within its limits.

use super::{Target, bake, trees};
use crate::flatten::check::{MOST_STORED, PLACEMENT_BYTES};
use crate::flatten::divide;
use crate::scene::MeshCounts;
use crate::{Error, Instances, Options, Quality, Result, memory};

/// `auto` flattens a smaller mesh, whose copy in the default targets is about as large as a placement.
const LEAST_INSTANCED_TRIANGLES: u64 = 3;
/// The triangles that `auto` lets flattening add to a level: a megabyte of `soa`, for rays nearly twice as quick.
const FLATTENING_ALLOWANCE: u64 = 1 << 15;

/// What a level stores.
#[derive(Default)]
pub struct Footprint {
    /// By mesh: whether it is stored once.
    pub instanced: Vec<bool>,
    triangles: u64,
    vertices: u64,
    /// Copies of primitives.
    copies: u64,
    placements: u64,
}

impl Footprint {
    /// Refuses a level that would store too much. `layers` is how many it has.
    pub fn new(meshes: &[MeshCounts], layers: usize, options: &Options) -> Result<Self> {
        let mut smallest_first = Vec::from_iter(meshes.iter().map(|mesh| mesh.triangles).zip(0..));
        // A ray pays for each placement that it enters, so small meshes gain the most speed for their bytes.
        smallest_first.sort_unstable();
        let mut stored = Self { instanced: vec![false; meshes.len()], ..Self::default() };
        let mut allowance = FLATTENING_ALLOWANCE;
        for (_, index) in smallest_first {
            let MeshCounts { triangles, vertices, primitives, sound, singular } = meshes[index];
            let added = sound.saturating_sub(1) * triangles;
            let is_instanced = match options.instances {
                Instances::Flatten => false,
                Instances::Keep => added > 0,
                Instances::Auto => triangles >= LEAST_INSTANCED_TRIANGLES && added > allowance,
            };
            let copies = singular + if is_instanced { 1 } else { sound };
            stored.instanced[index] = is_instanced;
            stored.triangles += copies * triangles;
            stored.vertices = stored.vertices.saturating_add(copies.saturating_mul(vertices));
            stored.copies += copies * primitives;
            stored.placements += if is_instanced { sound * primitives.min(layers as u64) } else { 0 };
            allowance = allowance.saturating_sub(if is_instanced { 0 } else { added });
        }
        let (count, limit) = (stored.triangles + stored.placements, options.max_triangles.min(MOST_STORED));
        if count > limit {
            let remedy = if options.instances == Instances::Keep { "" } else { "use --instances keep, or " };
            let cause = format!("it would store {count} triangles, past the limit of {limit}");
            return Err(Error::Input(format!("{cause}: {remedy}raise --max-triangles, up to {MOST_STORED}")));
        }
        Ok(stored)
    }

    /// An estimate of the most memory that building these targets holds at once.
    fn peak_bytes(&self, targets: &[Target], options: &Options) -> f64 {
        let [triangles, vertices, copies, placements] =
            [self.triangles, self.vertices, self.copies, self.placements].map(|count| count as f64);
        let splits = match options.quality {
            Quality::Fast => 1.0,
            Quality::Default => 1.15,
            Quality::Best => 1.3,
        };
        let planned = 256.0 * copies + PLACEMENT_BYTES as f64 * placements;
        let flattened = 40.0 * triangles + 32.0 * vertices;
        let packed = targets.iter().map(Target::triangle_bytes).sum::<f64>() * splits * triangles + 12.0 * vertices;
        let in_a_wave = triangles.min((trees::wave_triangles() + divide::MOST_TRIANGLES) as f64);
        let building = (120.0 + 40.0 * targets.len() as f64) * splits * in_a_wave;
        planned + flattened.max(packed) * if options.compress { 1.25 } else { 1.0 } + building
    }
}

/// Refuses, before any of it is copied, a level that is past a limit or would not fit in memory with `besides` more.
pub fn admit(meshes: &[MeshCounts], layers: usize, besides: u64, options: &Options) -> Result<Footprint> {
    let (stored, mut targets) = (Footprint::new(meshes, layers, options)?, Target::all_of(options)?);
    let mut needed = 0.0;
    if targets.extract_if(.., |target| target.name() == Target::BAKE.name()).count() > 0 {
        bake::check_size(meshes.iter().map(|mesh| mesh.triangles * (mesh.sound + mesh.singular)).sum(), options)?;
        needed += Footprint::new(meshes, layers, &bake::flattening(options))?.peak_bytes(&[Target::BAKE], options);
    }
    if !targets.is_empty() {
        needed += stored.peak_bytes(&targets, options);
    }
    let remedy = match options.instances {
        Instances::Flatten => "use --instances auto, fewer --targets or --exclude",
        _ => "use fewer --targets or --exclude",
    };
    memory::require((needed as u64).saturating_add(besides), options.max_memory, remedy)?;
    Ok(stored)
}
