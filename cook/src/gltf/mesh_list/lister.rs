//! The list of meshes to decode, and how a posed mesh joins it.

use std::collections::HashMap;

use glam::DMat4;

use super::quota::Quota;
use crate::gltf::collision::physics::Collider;
use crate::gltf::collision::tessellate::ImplicitShape;
use crate::gltf::fault::{Context, Fallible, find, label};
use crate::gltf::json::{self, Gltf, Int};
use crate::gltf::primitive::{Declared, Topology};
use crate::scene::{self, Matrix, MeshCounts};

#[derive(Default)]
pub struct MeshList {
    /// What becomes each mesh of the scene.
    pub meshes: Vec<ListedMesh>,
    /// By mesh of the scene. One that only goes into a collider has no placements.
    pub counts: Vec<MeshCounts>,
    /// The glTF skins that they use.
    pub skins: Vec<usize>,
    pub mesh_of_node: Vec<Option<u32>>,
    pub skipped_primitives: u64,
    /// About the most memory that decoding holds.
    pub held_bytes: u64,
}

pub enum ListedMesh {
    /// A mesh of the glTF.
    Posed(PosedMesh),
    /// A collider's shape.
    Shape(ImplicitShape),
    /// A collider of other meshes of the scene, as one or, if `convex`, as the hull around them.
    Merged { sources: Vec<MergedMesh>, convex: bool },
}

pub struct PosedMesh {
    pub mesh: usize,
    /// The morph targets that count, and their weights.
    pub weights: Vec<(usize, f64)>,
    pub skin: Option<SkinSlot>,
}

#[derive(Clone, Copy)]
pub struct SkinSlot {
    /// An index into [`MeshList::skins`].
    pub slot: usize,
    /// The one node that places the posed mesh.
    pub node: usize,
}

pub struct MergedMesh {
    pub mesh: u32,
    /// To the collider's space.
    pub transform: DMat4,
    /// The node that it is the mesh of, if any, and the root of that node's subtree.
    pub nodes: Option<[usize; 2]>,
}

/// A mesh, and the bits of a node's own morph weights where they are not the mesh's.
type PoseKey = (Int, Option<Vec<(usize, u64)>>);

pub struct Lister<'a> {
    pub gltf: &'a Gltf,
    pub surface_bytes: usize,
    pub list: MeshList,
    pub quota: Quota,
    /// By glTF mesh, so that no work grows with nodes times primitives.
    pub sizes: Vec<Option<MeshSize>>,
    pub poses: HashMap<PoseKey, u32>,
    pub colliders: HashMap<Collider, Option<u32>>,
    pub skin_slots: HashMap<Int, usize>,
}

impl Lister<'_> {
    pub fn size(&mut self, index: Int) -> Fallible<MeshSize> {
        let (gltf, mesh) = (self.gltf, find(&self.gltf.meshes, index)?);
        Ok(match self.sizes[index.0] {
            Some(size) => size,
            None => *self.sizes[index.0].insert(MeshSize::new(gltf, mesh).within(|| label(&gltf.meshes, index.0))?),
        })
    }

    /// The scene's mesh for a glTF mesh, as this node or no node poses it. `None` if it has no triangles.
    pub fn pose(&mut self, mesh_index: Int, poser: Option<usize>) -> Fallible<Option<u32>> {
        let (gltf, size) = (self.gltf, self.size(mesh_index)?);
        if size.primitives == 0 {
            return Ok(None);
        }
        let (mesh, plain) = (&gltf.meshes[mesh_index.0], json::Node::default());
        let node = poser.map_or(&plain, |poser| &gltf.nodes[poser]);
        // A mesh without joints is rigid, whatever skin its node names.
        let skin = node.skin.filter(|_| size.joint_sets > 0).map(|skin| self.skin_slot(skin)).transpose()?;
        let own_weights = (!node.weights.is_empty()).then(|| active(&node.weights)).filter(|own| {
            let is_default = mesh.weights.len() <= node.weights.len() && *own == active(&mesh.weights);
            !is_default
        });
        let key = (mesh_index, own_weights.as_ref().map(|own| own.iter().map(|it| (it.0, it.1.to_bits())).collect()));
        let next = self.list.meshes.len() as u32;
        let pose = if skin.is_some() { next } else { *self.poses.entry(key).or_insert(next) };
        if pose == next {
            let weights = own_weights.unwrap_or_else(|| active(&mesh.weights));
            let skin = skin.zip(poser).map(|(slot, node)| SkinSlot { slot, node });
            let (targets, in_mesh) = (weights.len(), || label(&gltf.meshes, mesh_index.0));
            self.add(ListedMesh::Posed(PosedMesh { mesh: mesh_index.0, weights, skin }), size).within(in_mesh)?;
            self.charge_pose(mesh, size, targets, skin.is_some()).within(in_mesh)?;
        }
        Ok(Some(pose))
    }

    /// Morph targets and joints are charged though they are read in place, so that the limit bounds time too.
    fn charge_pose(&mut self, mesh: &json::Mesh, size: MeshSize, targets: usize, skinned: bool) -> Fallible<()> {
        let (vertex, bytes) = (self.vertex_bytes(), &mut self.quota.bytes);
        bytes.charge(mesh.primitives.len() - size.primitives, size_of::<scene::Primitive>())?;
        bytes.charge(mesh.weights.len(), size_of::<f64>())?;
        bytes.charge(size.vertices, vertex.saturating_mul(targets))?;
        bytes.charge(size.vertices, if skinned { size.joint_sets * size_of::<([u16; 4], [f32; 4])>() } else { 0 })
    }

    pub fn add(&mut self, listed: ListedMesh, size: MeshSize) -> Fallible<u32> {
        self.quota.triangles.charge(size.triangles, 1)?;
        self.hold(size.triangles, size_of::<[u32; 3]>())?;
        self.hold(size.primitives, size_of::<scene::Primitive>())?;
        self.hold(size.vertices, self.vertex_bytes())?;
        // Decoding lists the vertices that are used, and their new numbers.
        self.list.held_bytes = self.list.held_bytes.saturating_add(8 * size.vertices as u64);
        let [triangles, vertices, primitives] = [size.triangles, size.vertices, size.primitives].map(|it| it as u64);
        self.list.counts.push(MeshCounts { triangles, vertices, primitives, ..MeshCounts::default() });
        self.list.meshes.push(listed);
        Ok(self.list.meshes.len() as u32 - 1)
    }

    fn vertex_bytes(&self) -> usize {
        size_of::<[f32; 3]>() + self.surface_bytes
    }

    /// Charges decoded bytes that stay in memory.
    pub fn hold(&mut self, count: usize, each: usize) -> Fallible<()> {
        self.quota.bytes.charge(count, each)?;
        self.list.held_bytes = self.list.held_bytes.saturating_add(count as u64 * each as u64);
        Ok(())
    }

    fn skin_slot(&mut self, skin: Int) -> Fallible<usize> {
        let joints = find(&self.gltf.skins, skin)?.joints.len();
        let slot = *self.skin_slots.entry(skin).or_insert(self.list.skins.len());
        if slot == self.list.skins.len() {
            self.list.skins.push(skin.0);
            self.hold(joints, size_of::<Matrix>()).within(|| label(&self.gltf.skins, skin.0))?;
        }
        Ok(slot)
    }
}

fn active(weights: &[f64]) -> Vec<(usize, f64)> {
    weights.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0).collect()
}

#[derive(Clone, Copy, Default)]
pub struct MeshSize {
    /// Those of triangles.
    pub primitives: usize,
    /// Those of points or lines.
    pub skipped: usize,
    pub triangles: usize,
    /// The most that the triangles can use.
    pub vertices: usize,
    pub joint_sets: usize,
}

impl MeshSize {
    fn new(gltf: &Gltf, mesh: &json::Mesh) -> Fallible<Self> {
        let mut size = Self::default();
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            let place = || format!("primitive {index}");
            size.skipped += usize::from(Topology::of(primitive).within(place)?.is_none());
            let Some(declared) = Declared::of(gltf, primitive).within(place)? else { continue };
            size.primitives += 1;
            size.triangles = size.triangles.saturating_add(declared.triangles);
            size.vertices = size.vertices.saturating_add(declared.most_vertices);
            let joint_sets = primitive.attributes.keys().filter(|name| name.starts_with("JOINTS_")).count();
            size.joint_sets = size.joint_sets.max(joint_sets);
        }
        Ok(size)
    }
}
