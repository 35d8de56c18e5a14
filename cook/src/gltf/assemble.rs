//! Decodes the meshes that a list asks for, and places them.

use std::collections::BTreeMap;

use glam::DMat4;
use rayon::prelude::*;

use super::collision::tessellate;
use super::fault::{Context, Fallible, in_order, label};
use super::hierarchy::Hierarchy;
use super::material::Materials;
use super::mesh_list::{ListedMesh, MeshList};
use super::options::ImportOptions;
use super::pose::{self, Pose, Skin};
use super::select::Selection;
use super::storage::Storage;
use super::{json, primitive, transform};
use crate::scene::{IDENTITY, Mesh, Node, NodePose};

pub struct Assembly<'a> {
    storage: &'a Storage<'a>,
    hierarchy: &'a Hierarchy,
    list: &'a MeshList,
    /// The joints' matrices, for each of [`MeshList::skins`].
    skins: Vec<Vec<DMat4>>,
}

impl<'a> Assembly<'a> {
    pub fn new(storage: &'a Storage<'a>, hierarchy: &'a Hierarchy, list: &'a MeshList) -> Fallible<Self> {
        let skins = in_order(list.skins.par_iter().map(|&skin| pose::joint_matrices(storage, hierarchy, skin)))?;
        Ok(Self { storage, hierarchy, list, skins })
    }

    fn skin(&self, mesh: u32) -> Fallible<Option<Skin<'_>>> {
        let ListedMesh::Posed(posed) = &self.list.meshes[mesh as usize] else { return Ok(None) };
        let Some(skin) = posed.skin else { return Ok(None) };
        Ok(Some(Skin {
            joints: &self.skins[skin.slot],
            node: self.hierarchy.sound_world(self.storage.gltf, skin.node)?,
        }))
    }

    pub fn meshes(&self, materials: &Materials, options: &ImportOptions) -> Fallible<Vec<Mesh>> {
        let listed = &self.list.meshes;
        let mut meshes = in_order(listed.par_iter().enumerate().map(|(index, listed)| {
            let ListedMesh::Posed(posed) = listed else { return Ok(Mesh::default()) };
            let pose = Pose { weights: &posed.weights, skin: self.skin(index as u32)? };
            primitive::decode_mesh(self.storage, posed.mesh, &pose, materials, options)
        }))?;
        let colliders = in_order(listed.par_iter().map(|listed| self.collider(listed, &meshes)))?;
        for ((mesh, collider), counts) in meshes.iter_mut().zip(colliders).zip(&self.list.counts) {
            if collider.is_some() || counts.sound == 0 {
                *mesh = collider.unwrap_or_default();
            }
        }
        Ok(meshes)
    }

    pub fn mesh_extras(&self) -> BTreeMap<u32, String> {
        let extras = |(listed, index): (&ListedMesh, u32)| {
            let ListedMesh::Posed(posed) = listed else { return None };
            Some((index, json::compact(self.storage.gltf.meshes[posed.mesh].extras.as_deref()?)))
        };
        self.list.meshes.iter().zip(0..).filter_map(extras).collect()
    }

    /// `None` for a mesh that is no collider.
    fn collider(&self, listed: &ListedMesh, meshes: &[Mesh]) -> Fallible<Option<Mesh>> {
        let gltf = self.storage.gltf;
        let mut primitives = match listed {
            ListedMesh::Posed(_) => return Ok(None),
            ListedMesh::Shape(shape) => vec![shape.primitive()],
            ListedMesh::Merged { sources, convex } => {
                let mut placed = Vec::new();
                for source in sources {
                    let (mut matrix, mut instances) = (source.transform, None);
                    if let Some((skin, [_, root])) = self.skin(source.mesh)?.zip(source.nodes) {
                        matrix = self.hierarchy.world[root].inverse() * skin.frame();
                    }
                    if let Some([node, _]) = source.nodes.filter(|[node, root]| node != root) {
                        instances = transform::instances(self.storage, &gltf.nodes[node])
                            .within(|| label(&gltf.nodes, node))?;
                    }
                    let copies = instances.as_deref().unwrap_or(&[IDENTITY]).iter().map(DMat4::from_cols_array);
                    placed.extend(copies.map(|instance| (&meshes[source.mesh as usize], matrix * instance)));
                }
                tessellate::merge(&placed, *convex)
            }
        };
        primitives.retain(|primitive| !primitive.triangles.is_empty());
        Ok(Some(Mesh { name: None, primitives }))
    }

    /// `layers` and `hidden` are by node.
    pub fn nodes(&self, selection: &Selection, layers: &[u32], hidden: &[bool]) -> Fallible<Vec<Node>> {
        let (gltf, hierarchy) = (self.storage.gltf, self.hierarchy);
        in_order(gltf.nodes.par_iter().enumerate().map(|(index, node)| {
            let mut placed = Node {
                name: node.name.clone(),
                extras: node.extras.as_deref().map(json::compact),
                parent: hierarchy.parent[index].map(|parent| parent as u32),
                transform: hierarchy.world[index].to_cols_array(),
                mesh: self.list.mesh_of_node[index],
                instances: None,
                layers: layers[index],
                part: selection.part[index].map(|part| part as u32),
                is_hidden: hidden[index],
                pose: if hierarchy.in_scene[index] { NodePose::AsPlaced } else { NodePose::Nowhere },
            };
            if let Some(mesh) = placed.mesh {
                hierarchy.sound_world(gltf, index)?;
                if let Some(skin) = self.skin(mesh)? {
                    placed.pose = NodePose::At(placed.transform.into());
                    placed.transform = skin.frame().to_cols_array();
                }
                placed.instances = transform::instances(self.storage, node).within(|| label(&gltf.nodes, index))?;
            }
            Ok(placed)
        }))
    }
}
