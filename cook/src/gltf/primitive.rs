//! Decodes a mesh's primitives into triangles over just the vertices that they use.

use glam::Vec2;
use rayon::prelude::*;

use super::draco;
use super::fault::{Context, Fallible, find, in_order, label};
use super::json::{self, Gltf, Int};
use super::material::Materials;
use super::options::ImportOptions;
use super::pose::Pose;
use super::storage::{SCALAR, Storage, VEC2, VEC3, VEC4};
use super::vertices::Vertices;
use crate::flatten::weld::compact;
use crate::scene::{Mesh, Primitive, Surface};

#[derive(Clone, Copy)]
pub enum Topology {
    List,
    Strip,
    Fan,
}

impl Topology {
    /// `None` for points and lines.
    pub fn of(primitive: &json::Primitive) -> Fallible<Option<Self>> {
        match primitive.mode.map_or(4, |mode| mode.0) {
            0..=3 => Ok(None),
            4 => Ok(Some(Self::List)),
            5 => Ok(Some(Self::Strip)),
            6 => Ok(Some(Self::Fan)),
            mode => Err(format!("{mode} is not a `mode` of glTF 2.0")),
        }
    }

    /// Corners left over from the last whole triangle draw nothing, as on a GPU.
    fn triangles(self, corners: usize) -> usize {
        match self {
            Self::List => corners / 3,
            Self::Strip | Self::Fan => corners.saturating_sub(2),
        }
    }

    /// The corners come in the order that glTF's spec gives, which barycentrics refer to.
    fn assemble(self, mut indices: Vec<u32>) -> Vec<[u32; 3]> {
        let numbers = 0..self.triangles(indices.len());
        match self {
            Self::List => {
                indices.truncate(3 * numbers.len());
                bytemuck::cast_slice_box(indices.into_boxed_slice()).into_vec()
            }
            Self::Strip => numbers.map(|i| [indices[i], indices[i + 1 + i % 2], indices[i + 2 - i % 2]]).collect(),
            Self::Fan => numbers.map(|i| [indices[i + 1], indices[i + 2], indices[0]]).collect(),
        }
    }
}

/// What the JSON says of a primitive that has triangles.
pub struct Declared {
    topology: Topology,
    pub triangles: usize,
    /// The most vertices that decoding it can produce.
    pub most_vertices: usize,
}

impl Declared {
    /// `None` for a primitive that draws no triangles, as one without positions does.
    pub fn of(gltf: &Gltf, primitive: &json::Primitive) -> Fallible<Option<Self>> {
        let (Some(topology), Some(&positions)) = (Topology::of(primitive)?, primitive.attributes.get("POSITION"))
        else {
            return Ok(None);
        };
        let count = |accessor| find(&gltf.accessors, accessor).map(|accessor| accessor.count.0);
        let vertices = count(positions).within(|| "POSITION")?;
        let corners = primitive.indices.map_or(Ok(vertices), count).within(|| "indices")?;
        let triangles = topology.triangles(corners);
        let compressed = primitive.extensions.draco.is_some();
        let most_vertices = if compressed { vertices } else { vertices.min(corners) };
        Ok((triangles > 0 || compressed).then_some(Self { topology, triangles, most_vertices }))
    }
}

pub fn decode_mesh(
    storage: &Storage,
    index: usize,
    pose: &Pose,
    materials: &Materials,
    options: &ImportOptions,
) -> Fallible<Mesh> {
    let mesh = &storage.gltf.meshes[index];
    let primitives = mesh.primitives.par_iter().enumerate().map(|(number, primitive)| {
        decode(storage, number as u32, primitive, pose, materials, options).within(|| format!("primitive {number}"))
    });
    let primitives = in_order(primitives).within(|| label(&storage.gltf.meshes, index))?;
    let primitives = primitives.into_iter().flatten().filter(|primitive| !primitive.triangles.is_empty());
    Ok(Mesh { name: mesh.name.clone(), primitives: primitives.collect() })
}

fn decode(
    storage: &Storage,
    index: u32,
    source: &json::Primitive,
    pose: &Pose,
    materials: &Materials,
    options: &ImportOptions,
) -> Fallible<Option<Primitive>> {
    let Some(declared) = Declared::of(storage.gltf, source)? else { return Ok(None) };
    source.material.map(|material| find(&storage.gltf.materials, material)).transpose()?;
    let draco = source.extensions.draco.as_ref().map(|extension| {
        let size = declared.triangles.max(declared.most_vertices) as u64;
        draco::Decoded::new(storage.view(extension.buffer_view)?, size, options.limits.decoded_bytes)
    });
    let mut vertices = Vertices { storage, source, draco: draco.transpose()?, used: Vec::new() };

    let count = vertices.attribute("POSITION", &[VEC3])?.map_or(0, |positions| positions.count);
    let mut triangles = match (&vertices.draco, source.indices) {
        (Some(draco), _) => draco.triangles(),
        (None, Some(indices)) => declared.topology.assemble(read_indices(storage, indices).within(|| "indices")?),
        (None, None) => {
            let count = u32::try_from(count).map_err(|_| format!("its {count} vertices are past the limit of 2^32"))?;
            declared.topology.assemble((0..count).collect())
        }
    };
    if let Some((at, index)) = triangles.as_flattened().iter().enumerate().find(|&(_, &it)| it as usize >= count) {
        return Err(format!("triangle {} has index {index}, but there are {count} vertices", at / 3));
    }
    vertices.used = compact(&mut triangles);

    let mut primitive = Primitive {
        index,
        material: source.material.map(|material| material.0 as u32),
        positions: pose.morphed(&vertices, "POSITION", &[VEC3])?,
        triangles,
        surface: surface(&vertices, pose, materials, options)?,
    };
    pose.skin(&vertices, &mut primitive)?;
    if let Some(at) = primitive.positions.iter().position(|position| !position.iter().all(|it| it.is_finite())) {
        let (vertex, position) = (vertices.used[at], primitive.positions[at]);
        return Err(format!("vertex {vertex} is at {position:?}, but a position must be finite"));
    }
    Ok(Some(primitive))
}

/// What the options and the material need of the vertices, besides their positions.
fn surface(vertices: &Vertices, pose: &Pose, materials: &Materials, options: &ImportOptions) -> Fallible<Surface> {
    let (mut surface, material) = (Surface::default(), vertices.source.material);
    let uvs = |set: usize| pose.morphed(vertices, &format!("TEXCOORD_{set}"), &[VEC2]);
    if options.surfaces {
        (surface.normals, surface.uvs) = (pose.morphed(vertices, "NORMAL", &[VEC3])?, [uvs(0)?, uvs(1)?]);
    }
    if options.surfaces || material.is_some_and(|material| materials.cuts(material)) {
        surface.colors = pose.morphed(vertices, "COLOR_0", &[VEC4, VEC3])?;
        surface.colors.as_flattened_mut().iter_mut().for_each(|channel| *channel = channel.clamp(0.0, 1.0));
    }
    if let Some(mapping) = material.map(|material| materials.mapping(material)).transpose()?.flatten() {
        // Without that set it has no texture. A collision hull that kept its model's material is then solid.
        surface.texture_uvs = uvs(mapping.uv_set)?;
        for uv in &mut surface.texture_uvs {
            *uv = mapping.transform.transform_point2(Vec2::from(*uv).as_dvec2()).as_vec2().into();
        }
    }
    Ok(surface)
}

fn read_indices(storage: &Storage, index: Int) -> Fallible<Vec<u32>> {
    storage.accessor(index, &[SCALAR])?.indices().within(|| label(&storage.gltf.accessors, index.0))
}
