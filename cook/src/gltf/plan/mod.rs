//! Decides from the JSON alone which poses of which meshes to decode, and refuses a level past the limits.

mod budget;
mod collider;

use std::collections::HashMap;

pub use budget::{Budget, check_decoded};
pub use collider::PlannedCollider;

use super::collision::physics::Collider;
use super::fault::{Context, Fallible, find, label};
use super::json::{self, Gltf, Int};
use super::primitive::{Declared, Topology};
use super::select::Selection;
use super::transform;
use crate::flatten::footprint::MeshCounts;
use crate::scene::{self, Matrix};

#[derive(Default)]
pub struct Plan {
    /// What becomes each mesh of the scene.
    pub meshes: Vec<Planned>,
    /// By mesh of the scene. One that only goes into a collider has no placements.
    pub counts: Vec<MeshCounts>,
    /// The glTF skins that they use.
    pub skins: Vec<usize>,
    pub mesh_of_node: Vec<Option<u32>>,
    pub skipped_primitives: u64,
    /// About the most memory that decoding holds.
    pub held_bytes: u64,
}

pub enum Planned {
    Posed(PlannedMesh),
    Collider(PlannedCollider),
}

pub struct PlannedMesh {
    pub mesh: usize,
    /// The morph targets that count, and their weights.
    pub weights: Vec<(usize, f64)>,
    pub skin: Option<PlannedSkin>,
}

#[derive(Clone, Copy)]
pub struct PlannedSkin {
    /// An index into [`Plan::skins`].
    pub slot: usize,
    /// The one node that places the posed mesh.
    pub node: usize,
}

impl Plan {
    /// `budget` has been charged for the storage.
    pub fn new(gltf: &Gltf, selection: &Selection, budget: Budget, surfaces: bool) -> Fallible<Self> {
        let held_bytes = budget.bytes.used as u64;
        let mut planner = Planner {
            gltf,
            surfaces,
            plan: Self { mesh_of_node: vec![None; gltf.nodes.len()], held_bytes, ..Self::default() },
            budget,
            sizes: vec![None; gltf.meshes.len()],
            poses: HashMap::new(),
            colliders: HashMap::new(),
            skin_slots: HashMap::new(),
        };
        for index in (0..gltf.nodes.len()).filter(|&index| selection.kept[index]) {
            planner.place(index, selection).within(|| label(&gltf.nodes, index))?;
        }
        Ok(planner.plan)
    }
}

/// A mesh, and the bits of a node's own morph weights where they are not the mesh's.
type PoseKey = (Int, Option<Vec<(usize, u64)>>);

struct Planner<'a> {
    gltf: &'a Gltf,
    surfaces: bool,
    plan: Plan,
    budget: Budget,
    /// By glTF mesh, so that no work grows with nodes times primitives.
    sizes: Vec<Option<MeshSize>>,
    poses: HashMap<PoseKey, u32>,
    colliders: HashMap<Collider, Option<u32>>,
    skin_slots: HashMap<Int, usize>,
}

impl Planner<'_> {
    fn place(&mut self, index: usize, selection: &Selection) -> Fallible<()> {
        let (gltf, node) = (self.gltf, &self.gltf.nodes[index]);
        let instances = transform::instance_count(gltf, node)?;
        let placements = instances.unwrap_or(1);
        let planned = match (&selection.colliders, node.mesh) {
            _ if placements == 0 => None,
            (Some(colliders), _) => self.collider(colliders, index)?,
            (None, Some(mesh)) => {
                let skipped = (self.size(mesh)?.skipped as u64).saturating_mul(placements as u64);
                self.plan.skipped_primitives = self.plan.skipped_primitives.saturating_add(skipped);
                self.pose(mesh, Some(index))?
            }
            (None, None) => None,
        };
        let Some(planned) = planned else { return Ok(()) };
        self.plan.mesh_of_node[index] = Some(planned);
        let in_mesh = || match &self.plan.meshes[planned as usize] {
            Planned::Posed(posed) => label(&gltf.meshes, posed.mesh),
            Planned::Collider(_) => "its collider".into(),
        };
        let counts = &mut self.plan.counts[planned as usize];
        self.budget.placed.charge(counts.triangles as usize, placements).within(in_mesh)?;
        counts.sound = counts.sound.saturating_add(placements as u64);
        self.hold(instances.unwrap_or(0), size_of::<Matrix>()).within(|| "its instances")
    }

    fn size(&mut self, index: Int) -> Fallible<MeshSize> {
        let (gltf, mesh) = (self.gltf, find(&self.gltf.meshes, index)?);
        Ok(match self.sizes[index.0] {
            Some(size) => size,
            None => *self.sizes[index.0].insert(MeshSize::new(gltf, mesh).within(|| label(&gltf.meshes, index.0))?),
        })
    }

    /// The scene's mesh for a glTF mesh, as this node or no node poses it. `None` if it has no triangles.
    fn pose(&mut self, mesh_index: Int, poser: Option<usize>) -> Fallible<Option<u32>> {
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
        let next = self.plan.meshes.len() as u32;
        let pose = if skin.is_some() { next } else { *self.poses.entry(key).or_insert(next) };
        if pose == next {
            let weights = own_weights.unwrap_or_else(|| active(&mesh.weights));
            let skin = skin.zip(poser).map(|(slot, node)| PlannedSkin { slot, node });
            let (targets, in_mesh) = (weights.len(), || label(&gltf.meshes, mesh_index.0));
            self.add(Planned::Posed(PlannedMesh { mesh: mesh_index.0, weights, skin }), size).within(in_mesh)?;
            self.charge_pose(mesh, size, targets, skin.is_some()).within(in_mesh)?;
        }
        Ok(Some(pose))
    }

    /// Morph targets and joints are charged though they are read in place, so that the limit bounds time too.
    fn charge_pose(&mut self, mesh: &json::Mesh, size: MeshSize, targets: usize, skinned: bool) -> Fallible<()> {
        let (vertex, bytes) = (self.vertex_bytes(), &mut self.budget.bytes);
        bytes.charge(mesh.primitives.len() - size.primitives, size_of::<scene::Primitive>())?;
        bytes.charge(mesh.weights.len(), size_of::<f64>())?;
        bytes.charge(size.vertices, vertex.saturating_mul(targets))?;
        bytes.charge(size.vertices, if skinned { size.joint_sets * size_of::<([u16; 4], [f32; 4])>() } else { 0 })
    }

    fn add(&mut self, planned: Planned, size: MeshSize) -> Fallible<u32> {
        self.budget.triangles.charge(size.triangles, 1)?;
        self.hold(size.triangles, size_of::<[u32; 3]>())?;
        self.hold(size.primitives, size_of::<scene::Primitive>())?;
        self.hold(size.vertices, self.vertex_bytes())?;
        // Decoding lists the vertices that are used, and their new numbers.
        self.plan.held_bytes = self.plan.held_bytes.saturating_add(8 * size.vertices as u64);
        let [triangles, vertices, primitives] = [size.triangles, size.vertices, size.primitives].map(|it| it as u64);
        self.plan.counts.push(MeshCounts { triangles, vertices, primitives, ..MeshCounts::default() });
        self.plan.meshes.push(planned);
        Ok(self.plan.meshes.len() as u32 - 1)
    }

    fn vertex_bytes(&self) -> usize {
        size_of::<[f32; 3]>() + if self.surfaces { size_of::<[f32; 3 + 2 + 2 + 4]>() } else { 0 }
    }

    /// Charges decoded bytes that stay in memory.
    fn hold(&mut self, count: usize, each: usize) -> Fallible<()> {
        self.budget.bytes.charge(count, each)?;
        self.plan.held_bytes = self.plan.held_bytes.saturating_add(count as u64 * each as u64);
        Ok(())
    }

    fn skin_slot(&mut self, skin: Int) -> Fallible<usize> {
        let joints = find(&self.gltf.skins, skin)?.joints.len();
        let slot = *self.skin_slots.entry(skin).or_insert(self.plan.skins.len());
        if slot == self.plan.skins.len() {
            self.plan.skins.push(skin.0);
            self.hold(joints, size_of::<Matrix>()).within(|| label(&self.gltf.skins, skin.0))?;
        }
        Ok(slot)
    }
}

fn active(weights: &[f64]) -> Vec<(usize, f64)> {
    weights.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0).collect()
}

#[derive(Clone, Copy, Default)]
struct MeshSize {
    /// Those of triangles.
    primitives: usize,
    /// Those of points or lines.
    skipped: usize,
    triangles: usize,
    /// The most that the triangles can use.
    vertices: usize,
    joint_sets: usize,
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
