//! Writes a level's cooked geometry back as a GLB. A shared mesh stays one mesh, under many nodes.

use std::collections::BTreeMap;

use bvhcook_format::{AlphaMode, NONE, Transform};
use bvhcook_loader::View;
use bvhcook_loader::anatomy::StoredTriangle;
use glam::{DMat3, DMat4, DVec3};
use serde_json::{Value, json};

use crate::build::Aabb;
use crate::validate::stored::{OpenPiece, Stored};
use crate::validate::{Code, Finding};

const GENERATOR: &str = "bvhcook export";

/// Triangles by material, counter-clockwise from the front. Without normals or indices, viewers shade each face flat.
type Mesh = BTreeMap<u32, Vec<[[f32; 3]; 3]>>;

/// Whether these are the first bytes of a GLB that [`export_glb`] wrote.
pub fn is_exported_glb(start: &[u8]) -> bool {
    start.starts_with(b"glTF") && start.windows(GENERATOR.len()).take(256).any(|text| text == GENERATOR.as_bytes())
}

/// The parts of a GLB file, in order, in glTF's axes and metres.
pub fn export_glb(view: &View) -> Result<Vec<Vec<u8>>, Finding> {
    let stored = Stored::new(view)?;
    let (mut document, mut flattened) = (Document::default(), BTreeMap::<usize, Mesh>::new());
    for (meshes, uses) in stored.each_piece(|piece| (meshes(piece), piece.is_shared().then(|| piece.uses.to_vec())))? {
        for (run, mesh) in meshes {
            let Some(uses) = &uses else {
                let whole = flattened.entry(run).or_default();
                mesh.into_iter().for_each(|(material, more)| whole.entry(material).or_default().extend(more));
                continue;
            };
            let mesh = document.add_mesh(mesh);
            for placement in uses.iter().map(|&index| &stored.records.placements[index]) {
                document.place(&stored, stored.object(placement.first_id).run, mesh, &placement.transform());
            }
        }
    }
    for (run, mesh) in flattened {
        let mesh = document.add_mesh(mesh);
        document.place(&stored, run, mesh, &Transform::IDENTITY);
    }
    document.finish(view)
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

#[derive(Default)]
struct Document {
    nodes: Vec<Value>,
    /// The children of the root.
    placed: Vec<usize>,
    meshes: Vec<Value>,
    accessors: Vec<Value>,
    chunks: Vec<Vec<u8>>,
    bytes: usize,
}

impl Document {
    fn add_mesh(&mut self, mesh: Mesh) -> usize {
        let primitives = mesh.into_iter().map(|(material, triangles)| {
            let bounds = triangles.iter().map(|&corners| Aabb::of_points(corners)).fold(Aabb::EMPTY, Aabb::union);
            let [min, max] = [bounds.min, bounds.max].map(|corner| corner.truncate().to_array());
            self.accessors.push(json!({
                "bufferView": 0, "byteOffset": self.bytes, "componentType": 5126, "type": "VEC3",
                "count": 3 * triangles.len(), "min": min, "max": max,
            }));
            self.bytes += size_of_val(triangles.as_slice());
            self.chunks.push(bytemuck::cast_slice(&triangles).to_vec());
            let mut primitive = json!({"attributes": {"POSITION": self.accessors.len() - 1}});
            if material != NONE {
                primitive["material"] = material.into();
            }
            primitive
        });
        let mesh = json!({"primitives": Vec::from_iter(primitives)});
        self.meshes.push(mesh);
        self.meshes.len() - 1
    }

    fn place(&mut self, stored: &Stored, run: usize, mesh: usize, transform: &Transform) {
        let mut node = json!({"mesh": mesh});
        if let Some(name) = stored.node(run).name {
            node["name"] = name.into();
        }
        let [x, y, z, shift] = [0, 1, 2, 3].map(|column| DVec3::from(transform.0.map(|row| row[column])));
        let (outer, turn) = without_shear([x, y, z]);
        if let Some(turn) = turn {
            set_matrix(&mut node, turn, DVec3::ZERO);
            self.nodes.push(node);
            node = json!({"children": [self.nodes.len() - 1]});
        }
        set_matrix(&mut node, outer, shift);
        self.placed.push(self.nodes.len());
        self.nodes.push(node);
    }

    fn finish(mut self, view: &View) -> Result<Vec<Vec<u8>>, Finding> {
        let materials = (0..).map_while(|index| view.material(index)).map(|material| {
            let alpha_mode = match material.alpha_mode {
                AlphaMode::Opaque => "OPAQUE",
                AlphaMode::Mask => "MASK",
                AlphaMode::Blend => "BLEND",
            };
            let mut json = json!({
                "doubleSided": material.double_sided, "alphaMode": alpha_mode,
                "pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.8, 0.8, 1.0], "metallicFactor": 0.0},
            });
            material.name.into_iter().for_each(|name| json["name"] = name.into());
            json
        });
        let mut lists = vec![("materials", Vec::from_iter(materials)), ("scenes", vec![json!({})])];
        if self.bytes > 0 {
            let mut root = json!({"children": self.placed});
            let from_gltf = DMat3::from_cols_array_2d(&view.summary().from_gltf).transpose();
            set_matrix(&mut root, from_gltf.inverse(), super::origin(view).unwrap_or_default().into());
            lists[1].1[0]["nodes"] = json!([self.nodes.len()]);
            self.nodes.push(root);
            let positions = json!({"buffer": 0, "byteLength": self.bytes, "byteStride": 12, "target": 34962});
            lists.extend([("nodes", self.nodes), ("meshes", self.meshes), ("accessors", self.accessors)]);
            lists.extend([("bufferViews", vec![positions]), ("buffers", vec![json!({"byteLength": self.bytes})])]);
        }
        // The generator comes first, for `is_exported_glb`. glTF allows no empty list.
        let mut text = format!(r#"{{"asset":{{"generator":"{GENERATOR}","version":"2.0"}},"scene":0"#);
        for (name, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            text += &format!(r#","{name}":{}"#, Value::from(list));
        }
        let mut text = (text + "}").into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');

        let total = 20 + text.len() + if self.bytes > 0 { 8 + self.bytes } else { 0 };
        let too_large = |_| Finding::new(Code::OverBytes, format!("it needs {total} bytes, and a GLB holds 4 GiB"));
        let total = u32::try_from(total).map_err(too_large)?;
        let header = [*b"glTF", 2u32.to_le_bytes(), total.to_le_bytes(), (text.len() as u32).to_le_bytes(), *b"JSON"];
        let binary_header = (self.bytes > 0).then(|| [(self.bytes as u32).to_le_bytes(), *b"BIN\0"].concat());
        Ok([header.concat(), text].into_iter().chain(binary_header).chain(self.chunks).collect())
    }
}

fn set_matrix(node: &mut Value, DMat3 { x_axis, y_axis, z_axis }: DMat3, shift: DVec3) {
    let matrix = DMat4::from_cols(x_axis.extend(0.0), y_axis.extend(0.0), z_axis.extend(0.0), shift.extend(1.0));
    if matrix != DMat4::IDENTITY {
        node["matrix"] = json!(matrix.to_cols_array());
    }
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
