//! Decides from the JSON alone which poses of which meshes to decode, and refuses a level past the limits.

mod collider;
mod lister;
mod quota;

use std::collections::HashMap;

use lister::Lister;
pub use lister::{ListedMesh, MeshList};
pub use quota::{Quota, check_decoded};

use super::fault::{Context, Fallible, label};
use super::json::Gltf;
use super::select::Selection;
use super::transform;
use crate::scene::Matrix;

impl MeshList {
    /// `quota` has been charged for the storage. `surface_bytes` are what a vertex has besides its position.
    pub fn new(gltf: &Gltf, selection: &Selection, quota: Quota, surface_bytes: usize) -> Fallible<Self> {
        let held_bytes = quota.bytes.used as u64;
        let mut lister = Lister {
            gltf,
            surface_bytes,
            list: Self { mesh_of_node: vec![None; gltf.nodes.len()], held_bytes, ..Self::default() },
            quota,
            sizes: vec![None; gltf.meshes.len()],
            poses: HashMap::new(),
            colliders: HashMap::new(),
            skin_slots: HashMap::new(),
        };
        for index in (0..gltf.nodes.len()).filter(|&index| selection.kept[index]) {
            lister.place(index, selection).within(|| label(&gltf.nodes, index))?;
        }
        Ok(lister.list)
    }
}

impl Lister<'_> {
    fn place(&mut self, index: usize, selection: &Selection) -> Fallible<()> {
        let (gltf, node) = (self.gltf, &self.gltf.nodes[index]);
        let instances = transform::instance_count(gltf, node)?;
        let placements = instances.unwrap_or(1);
        let listed = match (&selection.colliders, node.mesh) {
            _ if placements == 0 => None,
            (Some(colliders), _) => self.collider(colliders, index)?,
            (None, Some(mesh)) => {
                let skipped = (self.size(mesh)?.skipped as u64).saturating_mul(placements as u64);
                self.list.skipped_primitives = self.list.skipped_primitives.saturating_add(skipped);
                self.pose(mesh, Some(index))?
            }
            (None, None) => None,
        };
        let Some(listed) = listed else { return Ok(()) };
        self.list.mesh_of_node[index] = Some(listed);
        let in_mesh = || match &self.list.meshes[listed as usize] {
            ListedMesh::Posed(posed) => label(&gltf.meshes, posed.mesh),
            _ => "its collider".into(),
        };
        let counts = &mut self.list.counts[listed as usize];
        self.quota.placed.charge(counts.triangles as usize, placements).within(in_mesh)?;
        counts.sound = counts.sound.saturating_add(placements as u64);
        self.hold(instances.unwrap_or(0), size_of::<Matrix>()).within(|| "its instances")
    }
}
