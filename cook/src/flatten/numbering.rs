//! Numbers the placed triangles, and puts each placing of a mesh in the cooked level's space.

use bvhcook_format::{NONE, Run, SourcePrimitive, Transform};

use super::check::at_node;
use crate::scene::{IDENTITY, Matrix, NodePose};
use crate::{Axes, Options, Result, Scene};

pub struct Numbering<'a> {
    pub scene: &'a Scene,
    pub runs: Vec<Run>,
    pub primitives: Vec<SourcePrimitive>,
    /// From glTF's axes and metres to the level's.
    pub axes: Transform,
    origin: [f64; 3],
}

/// One placing of a mesh.
#[derive(Clone, Copy)]
pub struct MeshCopy<'a> {
    pub run: &'a Run,
    pub instance: u32,
    pub mesh: u32,
    pub transform: Transform,
    /// The ids of the triangles that count, ascending, if not all do.
    pub subset: Option<&'a [u32]>,
}

impl<'a> Numbering<'a> {
    /// `origin` is in glTF's axes and metres.
    pub fn new(scene: &'a Scene, options: &Options, origin: [f64; 3]) -> Result<Self> {
        let (runs, primitives) = number(scene)?;
        Ok(Self { scene, runs, primitives, axes: axes_matrix(options), origin })
    }

    pub fn to_world(&self, node: u32, instance: u32) -> Transform {
        let instances = self.scene.nodes[node as usize].instances.as_ref();
        let instance = instances.and_then(|all| all.get(instance as usize)).unwrap_or(&IDENTITY);
        self.cooked(&self.scene.nodes[node as usize].transform).after(&Transform::from_columns(instance))
    }

    /// The matrix that an engine has for a node, whose own space has the engine's axes and units too.
    pub fn pose(&self, node: u32) -> Transform {
        self.pose_of(&self.scene.nodes[node as usize].transform)
    }

    /// As [`Numbering::pose`], for what a game is told of a node.
    pub fn stated_pose(&self, node: u32) -> Option<Transform> {
        match &self.scene.nodes[node as usize].pose {
            NodePose::AsPlaced => Some(self.pose(node)),
            NodePose::At(matrix) => Some(self.pose_of(matrix)),
            NodePose::Nowhere => None,
        }
    }

    fn pose_of(&self, matrix: &Matrix) -> Transform {
        self.cooked(matrix).after(&self.axes.inverse())
    }

    fn cooked(&self, matrix: &Matrix) -> Transform {
        let mut placed = Transform::from_columns(matrix);
        // Before any scale, whose rounding would be that of the large numbers.
        placed.0.iter_mut().zip(self.origin).for_each(|(row, origin)| row[3] -= origin);
        self.axes.after(&placed)
    }

    /// In order of id.
    pub fn mesh_copies(&self) -> impl Iterator<Item = MeshCopy<'_>> + Clone {
        self.runs.iter().flat_map(move |run| (0..run.instances).map(move |instance| self.mesh_copy(run, instance)))
    }

    pub fn mesh_copy<'r>(&self, run: &'r Run, instance: u32) -> MeshCopy<'r> {
        let mesh = self.scene.nodes[run.node as usize].mesh.expect("a node with a run has a mesh");
        MeshCopy { run, instance, mesh, transform: self.to_world(run.node, instance).as_stored(), subset: None }
    }
}

impl MeshCopy<'_> {
    pub fn first_id(&self) -> u32 {
        self.run.first_id + self.instance * self.run.ids_per_instance
    }

    /// The node and instance of the part that this copy is in. Each instance of a separate node is a part.
    pub fn owner(&self, scene: &Scene) -> Option<(u32, u32)> {
        let part = scene.nodes[self.run.node as usize].part?;
        Some((part, if part == self.run.node { self.instance } else { 0 }))
    }
}

fn axes_matrix(options: &Options) -> Transform {
    let rows = match options.axes {
        Axes::Gltf => [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        Axes::Blender => [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
        Axes::Unity => [[-1, 0, 0], [0, 1, 0], [0, 0, 1]],
        Axes::Unreal => [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
    };
    Transform(rows.map(|[x, y, z]: [i8; 3]| [x, y, z, 0].map(|sign| f64::from(sign) * options.scale)))
}

/// Gives each node its run of ids.
fn number(scene: &Scene) -> Result<(Vec<Run>, Vec<SourcePrimitive>)> {
    let (mut runs, mut primitives, mut meshes, mut ids) = (Vec::new(), Vec::new(), Vec::new(), 0u64);
    for mesh in &scene.meshes {
        meshes.push((primitives.len() as u32, mesh.triangles() as u64));
        let mut first_triangle = 0u32;
        for primitive in &mesh.primitives {
            primitives.push(SourcePrimitive {
                first_triangle,
                index: primitive.index,
                material: primitive.material.unwrap_or(NONE),
            });
            first_triangle = first_triangle.saturating_add(primitive.triangles.len() as u32);
        }
    }
    for (node, index) in scene.nodes.iter().zip(0..) {
        let Some(mesh) = node.mesh else { continue };
        let ((first_primitive, triangles), instances) = (meshes[mesh as usize], node.placements());
        let first_id = ids as u32;
        ids = ids.saturating_add(triangles.saturating_mul(instances as u64));
        if ids > u32::MAX.into() {
            return Err(at_node(
                scene,
                index,
                &format!("it takes the level past the limit of {} placed triangles", u32::MAX),
            ));
        }
        if ids > first_id.into() {
            let primitives = scene.meshes[mesh as usize].primitives.len() as u32;
            let (ids_per_instance, instances) = (triangles as u32, instances as u32);
            runs.push(Run { first_id, ids_per_instance, instances, node: index, first_primitive, primitives });
        }
    }
    Ok((runs, primitives))
}
