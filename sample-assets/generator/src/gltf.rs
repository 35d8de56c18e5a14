//! Collects meshes and nodes into a glTF document and its buffer.

use std::collections::BTreeMap;

use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::buffer::{Target, View};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Mesh, Root};
use serde_json::{Value, json};

use crate::shapes::{Patch, Vertex};

#[derive(Default)]
pub struct Document {
    buffer: Vec<u8>,
    root: Root,
    /// The `gltf` crate's nodes have no instancing.
    nodes: Vec<Value>,
}

/// Rounded to a tenth of a millimetre, for a file that people read.
pub fn numbers(values: &[f32]) -> Value {
    values.iter().map(|&value| (f64::from(value) * 1e4).round() / 1e4 + 0.0).collect()
}

impl Document {
    pub fn node(&mut self, node: Value) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn group(&mut self, name: &str, children: Vec<usize>) -> usize {
        self.node(json!({"name": name, "children": children}))
    }

    /// A mesh with a primitive for each material.
    pub fn mesh(&mut self, name: &str, patches: &[Patch]) -> usize {
        let mut by_material = BTreeMap::<_, Vec<_>>::new();
        patches.iter().for_each(|patch| by_material.entry(patch.material).or_default().push(patch));
        let primitives: Vec<_> = by_material.values().map(|patches| self.primitive(patches)).collect();
        let mesh =
            Mesh { name: Some(name.into()), primitives, weights: None, extensions: None, extras: Default::default() };
        self.root.push(mesh).value()
    }

    fn primitive(&mut self, patches: &[&Patch]) -> Primitive {
        let (mut vertices, mut indices) = (Vec::<Vertex>::new(), Vec::new());
        for patch in patches {
            let narrow = |index: &usize| u16::try_from(vertices.len() + index).expect("primitives are small");
            indices.extend(patch.triangles.as_flattened().iter().map(narrow));
            vertices.extend(&patch.vertices);
        }
        // Adding zero turns -0 into 0: which of the two is the lesser differs by platform.
        let positions = vertices.iter().map(|vertex| vertex.position + 0.0);
        let target = Some(Target::ArrayBuffer);
        let position = self.floats(positions.clone().map(Into::<[f32; 3]>::into), target);
        let accessor = &mut self.root.accessors[position.value()];
        accessor.min = positions.clone().reduce(glam::Vec3::min).map(|min| json!(min.to_array()));
        accessor.max = positions.reduce(glam::Vec3::max).map(|max| json!(max.to_array()));
        let mut attributes = vec![
            (Semantic::Positions, position),
            (Semantic::Normals, self.floats(vertices.iter().map(|vertex| vertex.normal.to_array()), target)),
            (Semantic::TexCoords(0), self.floats(vertices.iter().map(|vertex| vertex.uv.to_array()), target)),
        ];
        if !patches[0].lightmap.is_empty() {
            let lightmap = patches.iter().flat_map(|patch| &patch.lightmap).map(glam::Vec2::to_array);
            attributes.push((Semantic::TexCoords(1), self.floats(lightmap, target)));
        }
        let bytes = indices.iter().flat_map(|index| index.to_le_bytes()).collect();
        Primitive {
            attributes: attributes.into_iter().map(|(name, accessor)| (Valid(name), accessor)).collect(),
            indices: Some(self.accessor(ComponentType::U16, Type::Scalar, bytes, Some(Target::ElementArrayBuffer))),
            material: Some(Index::new(patches[0].material as u32)),
            mode: Valid(Mode::Triangles),
            targets: None,
            extensions: None,
            extras: Default::default(),
        }
    }

    /// An accessor of vectors.
    pub fn floats<const N: usize>(
        &mut self,
        rows: impl Iterator<Item = [f32; N]>,
        target: Option<Target>,
    ) -> Index<Accessor> {
        let bytes = rows.flatten().flat_map(f32::to_le_bytes).collect();
        self.accessor(ComponentType::F32, [Type::Vec2, Type::Vec3][N - 2], bytes, target)
    }

    fn view(&mut self, bytes: &[u8], target: Option<Target>) -> Index<View> {
        let view = self.root.push(View {
            buffer: Index::new(0),
            byte_offset: Some(self.buffer.len().into()),
            byte_length: bytes.len().into(),
            target: target.map(Valid),
            byte_stride: None,
            name: None,
            extensions: None,
            extras: Default::default(),
        });
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        view
    }

    fn accessor(&mut self, part: ComponentType, kind: Type, bytes: Vec<u8>, target: Option<Target>) -> Index<Accessor> {
        let view = self.view(&bytes, target);
        self.root.push(Accessor {
            buffer_view: Some(view),
            count: (bytes.len() / part.size() / kind.multiplicity()).into(),
            component_type: Valid(GenericComponentType(part)),
            type_: Valid(kind),
            byte_offset: None,
            min: None,
            max: None,
            normalized: false,
            sparse: None,
            name: None,
            extensions: None,
            extras: Default::default(),
        })
    }

    /// The JSON, with a line for each object, and the buffer that it finds at `uri`.
    pub fn finish(mut self, name: &str, roots: Vec<usize>, uri: &str) -> (String, Vec<u8>) {
        let image = self.view(&crate::vine::png(), None);
        let root = json!(self.root);
        let list = |key: &str| root[key].as_array().cloned().unwrap_or_default();
        let lists = [
            (
                "extensionsUsed",
                ["EXT_mesh_gpu_instancing", "KHR_materials_emissive_strength", "KHR_texture_transform"]
                    .map(Value::from)
                    .into(),
            ),
            ("scenes", vec![json!({"name": name, "nodes": roots})]),
            ("nodes", self.nodes),
            ("materials", crate::materials::to_json()),
            ("textures", vec![json!({"source": 0})]),
            ("images", vec![json!({"name": "Vine", "mimeType": "image/png", "bufferView": image})]),
            ("meshes", list("meshes")),
            ("accessors", list("accessors")),
            ("bufferViews", list("bufferViews")),
            ("buffers", vec![json!({"uri": uri, "byteLength": self.buffer.len()})]),
        ];
        let lists = lists.map(|(key, mut items)| {
            // Another crate of the workspace may turn on serde_json's `preserve_order`.
            items.iter_mut().for_each(Value::sort_all_objects);
            let lines: Vec<_> = items.iter().map(|item| format!("  {item}")).collect();
            format!("\"{key}\": [\n{}\n]", lines.join(",\n"))
        });
        let asset = json!({"generator": "bvhcook's sample generator", "version": "2.0"});
        (format!("{{\n\"asset\": {asset},\n\"scene\": 0,\n{}\n}}\n", lists.join(",\n")), self.buffer)
    }
}
