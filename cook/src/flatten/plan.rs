//! Numbers the placed triangles, and decides which are flattened together and which stay instances.

use std::collections::{BTreeMap, BTreeSet};

use bvhcook_format::{NONE, Run, SourcePart, SourcePrimitive, Transform};

use super::check::at_node;
use crate::scene::{IDENTITY, MeshCounts, Node, Primitive};
use crate::{Axes, Options, Result, Scene};

/// A primitive to copy into a group.
pub struct PrimitiveCopy<'a> {
    pub primitive: &'a Primitive,
    pub transform: Transform,
    pub first_id: u32,
    pub node: u32,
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
    pub groups: Vec<Group<'a>>,
    pub runs: Vec<Run>,
    pub primitives: Vec<SourcePrimitive>,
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

/// One placing of a mesh.
struct MeshCopy<'a> {
    run: &'a Run,
    instance: u32,
    mesh: u32,
    transform: Transform,
}

impl<'a> Plan<'a> {
    /// `origin` is in glTF's axes and metres. `choose` says which meshes stay instances, or refuses the level.
    pub fn new(
        scene: &'a Scene,
        options: &Options,
        origin: [f64; 3],
        choose: impl FnOnce(&[MeshCounts]) -> Result<Vec<bool>>,
    ) -> Result<Self> {
        let frame = Frame { axes: axes_matrix(options), origin };
        let (runs, primitives, ids) = number(scene)?;
        let counts = count_meshes(scene, mesh_copies(scene, &runs, &frame));
        let instanced = choose(&counts)?;
        let owners: BTreeSet<_> = mesh_copies(scene, &runs, &frame).filter_map(|copy| copy.owner(scene)).collect();
        let owners = Vec::from_iter(owners);

        let mut groups = BTreeMap::<GroupKey, Group>::new();
        for copy in mesh_copies(scene, &runs, &frame) {
            let MeshCopy { run: &Run { node, .. }, mesh, transform, .. } = copy;
            let part = copy.owner(scene).map_or(NONE, |owner| owners.partition_point(|&other| other < owner) as u32);
            let first_id = copy.run.first_id + copy.instance * copy.run.ids_per_instance;
            let stays = instanced[mesh as usize] && transform.is_well_conditioned();
            let source = &scene.nodes[node as usize];
            let numbered = &primitives[copy.run.first_primitive as usize..];
            for (primitive, numbered) in scene.meshes[mesh as usize].primitives.iter().zip(numbered) {
                let material_layers = primitive.material.map_or(0, |index| scene.materials[index as usize].layers);
                let layers = (source.layers | material_layers).max(1);
                let (key, stored, used) = match stays {
                    true => {
                        (GroupKey::Instanced { mesh, material_layers }, (Transform::IDENTITY, 0), (transform, first_id))
                    }
                    false => (GroupKey::Flattened { part, layers }, (transform, first_id), (Transform::IDENTITY, 0)),
                };
                let group = groups.entry(key).or_default();
                if group.uses.last().is_none_or(|last| last.first_id != used.1) {
                    group.uses.push(Use { transform: used.0, first_id: used.1, layers, part, node });
                }
                if group.uses.len() == 1 {
                    group.copies.push(PrimitiveCopy {
                        primitive,
                        transform: stored.0,
                        first_id: stored.1 + numbered.first_triangle,
                        node,
                    });
                }
            }
        }
        let parts = owners.into_iter().map(|(node, instance)| part(scene, node, instance, &frame)).collect();
        let from_gltf = frame.axes.0.map(|[x, y, z, _]| [x, y, z]);
        Ok(Self { groups: groups.into_values().collect(), runs, primitives, parts, from_gltf, ids })
    }
}

/// The space of the cooked level.
struct Frame {
    axes: Transform,
    origin: [f64; 3],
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

/// Gives each node its run of ids, and returns how many there are.
fn number(scene: &Scene) -> Result<(Vec<Run>, Vec<SourcePrimitive>, u64)> {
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
    Ok((runs, primitives, ids))
}

fn to_world(node: &Node, instance: u32, frame: &Frame) -> Transform {
    let instance = node.instances.as_ref().and_then(|instances| instances.get(instance as usize)).unwrap_or(&IDENTITY);
    let mut placed = Transform::from_columns(&node.transform);
    // Before any scale, whose rounding would be that of the large numbers.
    placed.0.iter_mut().zip(frame.origin).for_each(|(row, origin)| row[3] -= origin);
    frame.axes.after(&placed).after(&Transform::from_columns(instance))
}

fn mesh_copies<'a>(scene: &'a Scene, runs: &'a [Run], frame: &'a Frame) -> impl Iterator<Item = MeshCopy<'a>> {
    runs.iter().flat_map(move |run| {
        let node = &scene.nodes[run.node as usize];
        let mesh = node.mesh.expect("a node with a run has a mesh");
        (0..run.instances).map(move |instance| MeshCopy {
            run,
            instance,
            mesh,
            transform: to_world(node, instance, frame).as_stored(),
        })
    })
}

impl MeshCopy<'_> {
    /// The node and instance of the part that this copy is in. Each instance of a separate node is a part.
    fn owner(&self, scene: &Scene) -> Option<(u32, u32)> {
        let part = scene.nodes[self.run.node as usize].part?;
        Some((part, if part == self.run.node { self.instance } else { 0 }))
    }
}

fn count_meshes<'a>(scene: &Scene, copies: impl Iterator<Item = MeshCopy<'a>>) -> Vec<MeshCounts> {
    let mut counts = Vec::from_iter(scene.meshes.iter().map(|mesh| MeshCounts {
        triangles: mesh.triangles() as u64,
        vertices: mesh.primitives.iter().map(|primitive| primitive.positions.len() as u64).sum(),
        primitives: mesh.primitives.len() as u64,
        ..MeshCounts::default()
    }));
    for copy in copies {
        let MeshCounts { sound, singular, .. } = &mut counts[copy.mesh as usize];
        *if copy.transform.is_well_conditioned() { sound } else { singular } += 1;
    }
    counts
}

fn part(scene: &Scene, node: u32, instance: u32, frame: &Frame) -> SourcePart {
    // The part's own space has the engine's axes and units too, so this is the matrix that the engine has for it.
    let mut pose = to_world(&scene.nodes[node as usize], instance, frame).after(&frame.axes.inverse());
    if !pose.is_well_conditioned() {
        let shift = pose.0.map(|row| if row[3].is_finite() { row[3] } else { 0.0 });
        pose = Transform::IDENTITY;
        pose.0.iter_mut().zip(shift).for_each(|(row, shift)| row[3] = shift);
    }
    SourcePart { node, instance, first_placement: 0, placements: 0, pose: pose.0 }
}
