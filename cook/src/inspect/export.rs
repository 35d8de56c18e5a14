//! Writes a level's cooked geometry back as a GLB. A shared mesh stays one mesh, under many nodes.

use std::collections::BTreeMap;

use bvhcook_format::{AlphaMode, NONE, Transform};
use bvhcook_loader::Level;
use bvhcook_loader::decoded::StoredTriangle;
use glam::{DMat3, DMat4, DVec3};
use gltf::binary::{Glb, Header};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use serde::Serialize;

use crate::build::Aabb;
use crate::output::GLB_GENERATOR;
use crate::validate::stored::{OpenPiece, Stored};
use crate::validate::{Code, Finding};

/// Triangles by material, counter-clockwise from the front. Without normals or indices, viewers shade each face flat.
type Mesh = BTreeMap<u32, Vec<[[f32; 3]; 3]>>;

/// The parts of a GLB file, in order, in glTF's axes and metres.
pub fn export_glb(level: &Level) -> Result<Vec<Vec<u8>>, Finding> {
    let stored = Stored::new(level)?;
    let (mut geometry, mut flattened) = (Geometry::default(), BTreeMap::<usize, Mesh>::new());
    for (meshes, uses) in stored.each_piece(|piece| (meshes(piece), piece.is_shared().then(|| piece.uses.to_vec())))? {
        for (run, mesh) in meshes {
            let Some(uses) = &uses else {
                let whole = flattened.entry(run).or_default();
                mesh.into_iter().for_each(|(material, more)| whole.entry(material).or_default().extend(more));
                continue;
            };
            let mesh = geometry.add_mesh(mesh);
            for placement in uses.iter().map(|&index| &stored.records.placements.all()[index]) {
                geometry.place(&stored, stored.object(placement.first_id).run, mesh, &placement.transform());
            }
        }
    }
    for (run, mesh) in flattened {
        let mesh = geometry.add_mesh(mesh);
        geometry.place(&stored, run, mesh, &Transform::IDENTITY);
    }
    geometry.finish(level)
}

/// A shared piece as one mesh in its own space; another as a mesh for each run, in the world.
fn meshes(piece: &OpenPiece) -> BTreeMap<usize, Mesh> {
    let mut meshes = BTreeMap::<usize, Mesh>::new();
    for ((object, placed), own) in piece.placed(piece.first_placement()).zip(piece.indexed.triangles()) {
        let material = piece.stored.material(object, placed.id);
        let StoredTriangle { corners: [a, b, c], flipped, .. } = if piece.is_shared() { *own } else { placed };
        let triangles = meshes.entry(object.run).or_default().entry(material).or_default();
        triangles.push(if flipped { [a, c, b] } else { [a, b, c] });
    }
    meshes
}

/// glTF allows no empty list. The fields are in our order, since the generator's name must come first.
#[derive(Default, Serialize)]
struct Document {
    asset: json::Asset,
    scene: u32,
    scenes: [Scene; 1],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    materials: Vec<json::Material>,
    #[serde(flatten)]
    geometry: Option<Geometry>,
}

#[derive(Default, Serialize)]
struct Scene {
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<[Index<json::Node>; 1]>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Geometry {
    nodes: Vec<Node>,
    meshes: Vec<json::Mesh>,
    accessors: Vec<json::Accessor>,
    buffer_views: Vec<json::buffer::View>,
    buffers: Vec<json::Buffer>,
    /// The children of the root.
    #[serde(skip)]
    placed: Vec<Index<json::Node>>,
    #[serde(skip)]
    positions: Vec<u8>,
}

/// The `gltf` crate's matrices are `f32`, which would move a level that has a distant origin.
#[derive(Serialize)]
struct Node {
    #[serde(flatten)]
    rest: json::Node,
    #[serde(skip_serializing_if = "Option::is_none")]
    matrix: Option<[f64; 16]>,
}

impl Geometry {
    fn add_mesh(&mut self, mesh: Mesh) -> Index<json::Mesh> {
        let primitives = mesh.into_iter().map(|(material, triangles)| {
            let bounds = triangles.iter().map(|&corners| Aabb::of_points(corners)).fold(Aabb::EMPTY, Aabb::union);
            let [min, max] = [bounds.min, bounds.max].map(|corner| Some(corner.truncate().to_array().into()));
            let accessor = json::Accessor {
                buffer_view: Some(Index::new(0)),
                byte_offset: Some(self.positions.len().into()),
                count: (3 * triangles.len()).into(),
                component_type: Valid(GenericComponentType(ComponentType::F32)),
                type_: Valid(Type::Vec3),
                min,
                max,
                normalized: false,
                sparse: None,
                name: None,
                extensions: None,
                extras: Default::default(),
            };
            self.positions.extend_from_slice(bytemuck::cast_slice(&triangles));
            json::mesh::Primitive {
                attributes: [(Valid(Semantic::Positions), Index::push(&mut self.accessors, accessor))].into(),
                material: (material != NONE).then(|| Index::new(material)),
                mode: Valid(Mode::Triangles),
                indices: None,
                targets: None,
                extensions: None,
                extras: Default::default(),
            }
        });
        let primitives = primitives.collect();
        let mesh = json::Mesh { primitives, weights: None, name: None, extensions: None, extras: Default::default() };
        Index::push(&mut self.meshes, mesh)
    }

    fn add_node(&mut self, rest: json::Node, linear: DMat3, shift: DVec3) -> Index<json::Node> {
        let matrix = DMat4::from_mat3_translation(linear, shift);
        self.nodes.push(Node { rest, matrix: (matrix != DMat4::IDENTITY).then(|| matrix.to_cols_array()) });
        Index::new(self.nodes.len() as u32 - 1)
    }

    fn place(&mut self, stored: &Stored, run: usize, mesh: Index<json::Mesh>, transform: &Transform) {
        let mut node = json::Node { mesh: Some(mesh), name: stored.node(run).name, ..Default::default() };
        let [x, y, z, shift] = [0, 1, 2, 3].map(|column| DVec3::from(transform.0.map(|row| row[column])));
        let (outer, turn) = without_shear([x, y, z]);
        if let Some(turn) = turn {
            node = json::Node { children: Some(vec![self.add_node(node, turn, DVec3::ZERO)]), ..Default::default() };
        }
        let placed = self.add_node(node, outer, shift);
        self.placed.push(placed);
    }

    fn finish(mut self, level: &Level) -> Result<Vec<Vec<u8>>, Finding> {
        let mut document = Document::default();
        document.asset.generator = Some(GLB_GENERATOR.into());
        document.materials.extend((0..).map_while(|index| level.material(index)).map(material));
        let positions = std::mem::take(&mut self.positions);
        if !positions.is_empty() {
            let root = json::Node { children: Some(std::mem::take(&mut self.placed)), ..Default::default() };
            let from_gltf = DMat3::from_cols_array_2d(&level.summary().from_gltf).transpose();
            let root = self.add_node(root, from_gltf.inverse(), super::origin(level).unwrap_or_default().into());
            let (byte_length, extras) = (positions.len().into(), json::Extras::default);
            let buffer = json::Buffer { byte_length, uri: None, name: None, extensions: None, extras: extras() };
            self.buffer_views.push(json::buffer::View {
                buffer: Index::push(&mut self.buffers, buffer),
                byte_length,
                byte_stride: Some(json::buffer::Stride(12)),
                target: Some(Valid(json::buffer::Target::ArrayBuffer)),
                byte_offset: None,
                name: None,
                extensions: None,
                extras: extras(),
            });
            (document.scenes[0].nodes, document.geometry) = (Some([root]), Some(self));
        }
        let text = serde_json::to_vec(&document).expect("the document's keys are text");
        let total = 28 + text.len().next_multiple_of(4) + positions.len();
        let too_large = |_| Finding::new(Code::OverBytes, format!("it needs {total} bytes, and a GLB holds 4 GiB"));
        let header = Header { magic: *b"glTF", version: 2, length: total.try_into().map_err(too_large)? };
        let glb = Glb { header, json: text.into(), bin: (!positions.is_empty()).then(|| positions.into()) };
        Ok(vec![glb.to_vec().expect("a vector takes any write")])
    }
}

fn material(source: bvhcook_loader::Material) -> json::Material {
    let mut material = json::Material { double_sided: source.double_sided, ..Default::default() };
    material.name = source.name.map(String::from);
    material.alpha_mode = Valid(match source.alpha_mode {
        AlphaMode::Opaque => json::material::AlphaMode::Opaque,
        AlphaMode::Mask => json::material::AlphaMode::Mask,
        AlphaMode::Blend => json::material::AlphaMode::Blend,
    });
    material.pbr_metallic_roughness.base_color_factor.0 = [0.8, 0.8, 0.8, 1.0];
    material.pbr_metallic_roughness.metallic_factor.0 = 0.0;
    material
}

/// glTF allows no shear in a node's matrix, so a sheared one becomes a turn under a matrix without any. The columns
/// are turned in pairs until they are at right angles (Hestenes 1958).
fn without_shear(mut columns: [DVec3; 3]) -> (DMat3, Option<DMat3>) {
    let mut turn = DVec3::AXES;
    for (i, j) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(36) {
        let (a, b) = (columns[i], columns[j]);
        if a.dot(b).abs() > 1e-6 * a.length() * b.length() {
            let (sin, cos) = ((2.0 * a.dot(b)).atan2(a.length_squared() - b.length_squared()) / 2.0).sin_cos();
            for pair in [&mut columns, &mut turn] {
                (pair[i], pair[j]) = (pair[i] * cos + pair[j] * sin, pair[j] * cos - pair[i] * sin);
            }
        }
    }
    let matrix = |[x, y, z]: [DVec3; 3]| DMat3::from_cols(x, y, z);
    (matrix(columns), (turn != DVec3::AXES).then(|| matrix(turn).transpose()))
}
