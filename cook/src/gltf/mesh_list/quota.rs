//! Counts a level against the limits.

use crate::gltf::fault::{Context, Fallible, label};
use crate::gltf::json::Gltf;
use crate::gltf::options::Limits;
use crate::scene::{Mesh, Scene};

/// Counts again after decoding, since a Draco stream may hold more triangles than its accessors say.
pub fn check_decoded(scene: &Scene, limits: &Limits) -> Fallible<()> {
    let mut quota = Quota::new(limits);
    let triangles: Vec<usize> = scene.meshes.iter().map(Mesh::triangles).collect();
    quota.triangles.charge(triangles.iter().sum(), 1)?;
    for node in &scene.nodes {
        quota.placed.charge(node.mesh.map_or(0, |mesh| triangles[mesh as usize]), node.placements())?;
    }
    Ok(())
}

pub struct Quota {
    pub triangles: Meter,
    pub placed: Meter,
    pub bytes: Meter,
}

impl Quota {
    pub fn new(limits: &Limits) -> Self {
        let meter = |limit, unit, flag| Meter { used: 0, limit, unit, flag };
        Self {
            triangles: meter(limits.triangles, "triangles", "--max-triangles"),
            placed: meter(limits.placed_triangles, "placed triangles", "--max-placed-triangles"),
            bytes: meter(limits.decoded_bytes, "decoded bytes", "--max-decoded-bytes"),
        }
    }

    /// Charges what any accessor may have to be expanded from.
    pub fn charge_storage(&mut self, gltf: &Gltf) -> Fallible<()> {
        for (index, view) in gltf.buffer_views.iter().enumerate() {
            let Some(stream) = view.meshopt() else { continue };
            self.bytes.charge(stream.count.0, stream.byte_stride.0).within(|| label(&gltf.buffer_views, index))?;
        }
        for (index, accessor) in gltf.accessors.iter().enumerate() {
            let Some(sparse) = &accessor.sparse else { continue };
            self.bytes.charge(sparse.count.0, size_of::<(u32, u32)>()).within(|| label(&gltf.accessors, index))?;
        }
        Ok(())
    }
}

pub struct Meter {
    pub used: u128,
    limit: u64,
    unit: &'static str,
    flag: &'static str,
}

impl Meter {
    pub fn charge(&mut self, count: usize, each: usize) -> Fallible<()> {
        self.used = self.used.saturating_add(count as u128 * each as u128);
        let Self { used, limit, unit, flag } = *self;
        if used > limit.into() {
            return Err(format!(
                "it brings the level to {used} {unit}, past the limit of {limit}, which {flag} raises"
            ));
        }
        Ok(())
    }
}
