//! Decides which placed triangles are flattened together, and which stay instances.

use std::collections::{BTreeMap, BTreeSet};

use bvhcook_format::{NONE, Run, SourcePart, Transform};

use super::numbering::{MeshCopy, Numbering};
use crate::scene::{MeshCounts, Primitive};
use crate::{Result, Scene};

/// A primitive to copy into a group.
#[derive(Clone, Copy)]
pub struct PrimitiveCopy<'a> {
    pub primitive: &'a Primitive,
    pub transform: Transform,
    pub first_id: u32,
    pub node: u32,
    /// The ids of the triangles to copy, ascending, if not all.
    pub subset: Option<&'a [u32]>,
}

/// One placing of a group in the world.
pub struct Use {
    pub transform: Transform,
    pub first_id: u32,
    pub layers: u32,
    pub part: u32,
    /// For messages.
    pub node: u32,
}

/// Triangles that are stored together: all that is flattened into one part and set of layers, or an instanced mesh.
#[derive(Default)]
pub struct Group<'a> {
    pub copies: Vec<PrimitiveCopy<'a>>,
    pub uses: Vec<Use>,
}

pub struct Plan<'a> {
    pub numbering: &'a Numbering<'a>,
    /// The nodes that the file describes.
    pub nodes: &'a BTreeSet<u32>,
    pub groups: Vec<Group<'a>>,
    pub runs: &'a [Run],
    /// Without their placements, which are not known yet.
    pub parts: Vec<SourcePart>,
    pub from_gltf: [[f64; 3]; 3],
    /// The placed triangles, with those that have no area.
    pub ids: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum GroupKey {
    Flattened { part: u32, layers: u32 },
    Instanced { mesh: u32, material_layers: u32 },
}

impl<'a> Plan<'a> {
    /// `choose` says which of the [counted](count_meshes) meshes stay instances, or refuses the level.
    pub fn new(
        numbering: &'a Numbering,
        nodes: &'a BTreeSet<u32>,
        copies: impl Iterator<Item = MeshCopy<'a>> + Clone,
        choose: impl FnOnce(&[MeshCounts]) -> Result<Vec<bool>>,
    ) -> Result<Self> {
        let scene = numbering.scene;
        let (meshes, counts) = count_meshes(scene, copies.clone());
        let instanced = meshes.into_iter().zip(choose(&counts)?).filter_map(|(mesh, stays)| stays.then_some(mesh));
        let (instanced, copies) = (BTreeSet::from_iter(instanced), Vec::from_iter(copies));
        let owners = Vec::from_iter(BTreeSet::from_iter(copies.iter().filter_map(|copy| copy.owner(scene))));

        let (mut groups, mut ids) = (BTreeMap::<GroupKey, Group>::new(), 0);
        for copy in copies {
            let MeshCopy { run: &Run { node, .. }, mesh, transform, subset, .. } = copy;
            let part = copy.owner(scene).map_or(NONE, |owner| owners.partition_point(|&other| other < owner) as u32);
            let stays = instanced.contains(&mesh) && subset.is_none() && transform.is_well_conditioned();
            let (stored, placed) = match stays {
                true => ((Transform::IDENTITY, 0), (transform, copy.first_id())),
                false => ((transform, copy.first_id()), (Transform::IDENTITY, 0)),
            };
            ids += subset.map_or(copy.run.ids_per_instance.into(), |ids| ids.len() as u64);
            let numbered = &numbering.primitives[copy.run.first_primitive as usize..];
            for (primitive, numbered) in scene.meshes[mesh as usize].primitives.iter().zip(numbered) {
                let first_id = stored.1 + numbered.first_triangle;
                let subset = subset.map(|ids| {
                    let rest = &ids[ids.partition_point(|&id| id < first_id)..];
                    &rest[..rest.partition_point(|&id| id - first_id < primitive.triangles.len() as u32)]
                });
                if subset.is_some_and(<[u32]>::is_empty) {
                    continue;
                }
                let material_layers = primitive.material.map_or(0, |index| scene.materials[index as usize].layers);
                let layers = (scene.nodes[node as usize].layers | material_layers).max(1);
                let key = match stays {
                    true => GroupKey::Instanced { mesh, material_layers },
                    false => GroupKey::Flattened { part, layers },
                };
                let group = groups.entry(key).or_default();
                if group.uses.last().is_none_or(|last| last.first_id != placed.1) {
                    group.uses.push(Use { transform: placed.0, first_id: placed.1, layers, part, node });
                }
                if group.uses.len() == 1 {
                    group.copies.push(PrimitiveCopy { primitive, transform: stored.0, first_id, node, subset });
                }
            }
        }
        let parts = owners.into_iter().map(|(node, instance)| part(numbering, node, instance)).collect();
        let from_gltf = numbering.axes.0.map(|[x, y, z, _]| [x, y, z]);
        Ok(Self {
            numbering,
            nodes,
            groups: groups.into_values().collect(),
            runs: &numbering.runs,
            parts,
            from_gltf,
            ids,
        })
    }
}

/// The meshes of some copies, and what each amounts to. A subset of a copy counts as a mesh of its own.
pub fn count_meshes<'a>(scene: &Scene, copies: impl Iterator<Item = MeshCopy<'a>>) -> (Vec<u32>, Vec<MeshCounts>) {
    let mut counts = BTreeMap::new();
    for copy in copies {
        let count = || {
            let primitives = &scene.meshes[copy.mesh as usize].primitives;
            let vertices: u64 = primitives.iter().map(|primitive| primitive.positions.len() as u64).sum();
            let whole = u64::from(copy.run.ids_per_instance);
            let triangles = copy.subset.map_or(whole, |ids| ids.len() as u64);
            let vertices = vertices.saturating_mul(triangles) / whole;
            MeshCounts { triangles, vertices, primitives: primitives.len() as u64, ..Default::default() }
        };
        let counts = counts.entry((copy.mesh, copy.subset.map(|_| copy.first_id()))).or_insert_with(count);
        *if copy.transform.is_well_conditioned() { &mut counts.sound } else { &mut counts.singular } += 1;
    }
    counts.into_iter().map(|((mesh, _), counts)| (mesh, counts)).unzip()
}

fn part(numbering: &Numbering, node: u32, instance: u32) -> SourcePart {
    // The part's own space has the engine's axes and units too, so this is the matrix that the engine has for it.
    let mut pose = numbering.to_world(node, instance).after(&numbering.axes.inverse());
    if !pose.is_well_conditioned() {
        let shift = pose.0.map(|row| if row[3].is_finite() { row[3] } else { 0.0 });
        pose = Transform::IDENTITY;
        pose.0.iter_mut().zip(shift).for_each(|(row, shift)| row[3] = shift);
    }
    SourcePart { node, instance, first_placement: 0, placements: 0, pose: pose.0 }
}
