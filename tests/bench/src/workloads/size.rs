//! The bytes that each side needs to answer a ray.

use anyhow::Result;

use crate::embree::Quality;
use crate::geometry::Mesh;
use crate::race::Figures;
use crate::stage::Stage;

/// Against the smaller of the two scenes that Embree is timed on.
pub fn beside_fastest(stage: &Stage, target: &str) -> Result<Figures> {
    let smallest = stage.embree_scenes().iter().min_by_key(|scene| scene.bytes);
    bytes_a_triangle(stage, target, smallest.map(|scene| (scene.name(), scene.bytes)))
}

/// Against Embree's compact scene, and the buffers that its rays read.
pub fn beside_compact(stage: &Stage, target: &str) -> Result<Figures> {
    let buffers = match &stage.geometry.instanced {
        None => welded_bytes(&stage.geometry.world),
        Some(level) => level.repeated.iter().map(|(mesh, _)| mesh).chain([&level.unique]).map(welded_bytes).sum(),
    };
    let compact = stage.embree.map(|embree| embree.build(stage.geometry, Quality::Compact));
    bytes_a_triangle(stage, target, compact.map(|scene| (scene.name(), scene.bytes + buffers)))
}

/// Against the smaller of Jolt's two meshes, or a compound of them where the level is instanced.
pub fn beside_jolt(stage: &Stage, target: &str) -> Result<Figures> {
    let mut sizes = Vec::new();
    for mesh in stage.jolt_meshes()? {
        let bytes = match &stage.geometry.instanced {
            None => mesh.shape.bytes(),
            Some(level) => mesh.shape.jolt.compound(level, mesh.triangles_a_leaf)?.bytes(),
        };
        sizes.push((mesh.name(), bytes));
    }
    bytes_a_triangle(stage, target, sizes.into_iter().min_by_key(|&(_, bytes)| bytes))
}

/// The least that a mesh's vertex and index buffers can take.
fn welded_bytes(mesh: &Mesh) -> u64 {
    12 * (mesh.welded().positions.len() + mesh.triangles.len()) as u64
}

fn bytes_a_triangle(stage: &Stage, target: &str, peer: Option<(String, u64)>) -> Result<Figures> {
    let each = |bytes: u64| bytes as f64 / stage.geometry.world.triangles.len() as f64;
    let level = stage.open(target)?;
    let ours = each(level.container().target_bytes(target) + level.tables().kept_bytes() as u64);
    Ok(Figures { ours, peer: peer.map(|(name, bytes)| (name, each(bytes))), unit: "B/tri", more_is_better: false })
}
