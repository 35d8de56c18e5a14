//! The part of glTF's JSON that bears on geometry and its surfaces. Everything else is skipped unread.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, Unexpected};
use serde_json::Value;
use serde_json::value::RawValue;

/// Declares objects whose every member may be left out or `null`.
macro_rules! optional_members {
    ($(struct $name:ident { $($(#[$attribute:meta])* $member:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub struct $name {
            $($(#[$attribute])* #[serde(deserialize_with = "or_default")] pub $member: $type,)*
        }
    )*};
}

optional_members! {
    struct Gltf {
        asset: Asset,
        extensions_required: Vec<String>,
        extensions_used: Deferred<Vec<String>>,
        extensions: Deferred<RootExtensions>,
        scene: Option<Int>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        materials: Vec<Material>,
        textures: Deferred<Vec<Texture>>,
        samplers: Deferred<Vec<Sampler>>,
        images: Deferred<Vec<Image>>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
    }
    struct RootExtensions {
        #[serde(rename = "KHR_implicit_shapes")]
        khr_shapes: Value,
        #[serde(rename = "OMI_physics_shape")]
        omi_shapes: Value,
        #[serde(rename = "OMI_collider")]
        omi_colliders: Value,
        #[serde(rename = "CESIUM_RTC")]
        relative_to_center: Value,
    }
    struct Asset {
        /// A string, by the spec; some exporters write a number.
        version: Value,
        min_version: Value,
    }
    struct Scene {
        name: Option<String>,
        nodes: Vec<Int>,
    }
    struct Node {
        name: Option<String>,
        children: Vec<Int>,
        mesh: Option<Int>,
        skin: Option<Int>,
        weights: Vec<f64>,
        matrix: Deferred<Option<Box<[f64; 16]>>>,
        translation: Deferred<Option<[f64; 3]>>,
        rotation: Deferred<Option<[f64; 4]>>,
        scale: Deferred<Option<[f64; 3]>>,
        /// glTF 2.1's reference to another file.
        external_asset: Option<de::IgnoredAny>,
        extras: Option<Box<RawValue>>,
        extensions: NodeExtensions,
    }
    struct NodeExtensions {
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Instancing,
        #[serde(rename = "KHR_node_visibility")]
        visibility: Deferred<Visibility>,
        #[serde(rename = "MSFT_lod")]
        lod: Lod,
        #[serde(rename = "KHR_physics_rigid_bodies")]
        khr_body: Option<Box<Value>>,
        #[serde(rename = "OMI_physics_body")]
        omi_body: Option<Box<Value>>,
        #[serde(rename = "OMI_physics_shape")]
        omi_shape: Option<Box<Value>>,
        #[serde(rename = "OMI_collider")]
        omi_collider: Option<Box<Value>>,
    }
    struct Instancing {
        attributes: Attributes,
    }
    struct Visibility {
        visible: Option<bool>,
    }
    struct Lod {
        ids: Vec<Int>,
    }
    struct Mesh {
        name: Option<String>,
        primitives: Vec<Primitive>,
        weights: Vec<f64>,
        extras: Option<Box<RawValue>>,
    }
    struct Primitive {
        attributes: Attributes,
        indices: Option<Int>,
        material: Option<Int>,
        mode: Option<Int>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
    }
    struct Skin {
        name: Option<String>,
        joints: Vec<Int>,
        inverse_bind_matrices: Option<Int>,
    }
    struct Material {
        name: Option<String>,
        double_sided: bool,
        alpha_mode: String,
        alpha_cutoff: Deferred<Option<f32>>,
        extras: Option<Box<RawValue>>,
        pbr_metallic_roughness: BaseColor,
        emissive_factor: Vec<f32>,
        extensions: MaterialExtensions,
    }
    struct MaterialExtensions {
        #[serde(rename = "KHR_materials_emissive_strength")]
        emission: Emission,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        specular_glossiness: Option<BaseColor>,
    }
    struct BaseColor {
        #[serde(alias = "diffuseFactor")]
        base_color_factor: Vec<f32>,
        #[serde(alias = "diffuseTexture")]
        base_color_texture: Deferred<Option<Box<TextureInfo>>>,
    }
    struct TextureInfo {
        index: Option<Int>,
        tex_coord: Int,
        extensions: TextureInfoExtensions,
    }
    struct TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: TextureTransform,
    }
    struct TextureTransform {
        offset: [f64; 2],
        rotation: f64,
        scale: Option<[f64; 2]>,
        tex_coord: Option<Int>,
    }
    struct Texture {
        name: Option<String>,
        source: Option<Int>,
        sampler: Option<Int>,
        extensions: BTreeMap<String, Value>,
    }
    struct Sampler {
        name: Option<String>,
        wrap_s: Option<Int>,
        wrap_t: Option<Int>,
    }
    struct Image {
        name: Option<String>,
        uri: Option<String>,
        buffer_view: Option<Int>,
    }
    struct Emission {
        emissive_strength: Option<f32>,
    }
    struct ViewExtensions {
        #[serde(rename = "KHR_meshopt_compression")]
        khr_meshopt: Option<Meshopt>,
        #[serde(rename = "EXT_meshopt_compression")]
        ext_meshopt: Option<Meshopt>,
    }
}

/// From an attribute's name to its accessor or, in Draco's extension, to its id in the stream.
pub type Attributes = BTreeMap<String, Int>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Draco {
    pub buffer_view: Int,
    pub attributes: Attributes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Accessor {
    pub name: Option<String>,
    pub buffer_view: Option<Int>,
    #[serde(default, deserialize_with = "or_default")]
    pub byte_offset: Int,
    pub component_type: Int,
    #[serde(default, deserialize_with = "or_default")]
    pub normalized: bool,
    pub count: Int,
    #[serde(rename = "type")]
    pub kind: String,
    pub sparse: Option<Sparse>,
    #[serde(default)]
    pub min: Deferred<Option<[f64; 3]>>,
    #[serde(default)]
    pub max: Deferred<Option<[f64; 3]>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub struct Sparse {
    pub count: Int,
    pub indices: SparseArray,
    pub values: SparseArray,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct SparseArray {
    pub buffer_view: Int,
    #[serde(default, deserialize_with = "or_default")]
    pub byte_offset: Int,
    /// Only indices have one.
    #[serde(default)]
    pub component_type: Int,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct BufferView {
    pub name: Option<String>,
    pub buffer: Int,
    #[serde(default, deserialize_with = "or_default")]
    pub byte_offset: Int,
    pub byte_length: Int,
    /// Zero where elements are packed.
    #[serde(default, deserialize_with = "or_default")]
    pub byte_stride: Int,
    #[serde(default, deserialize_with = "or_default")]
    extensions: ViewExtensions,
}

impl BufferView {
    pub fn meshopt(&self) -> Option<&Meshopt> {
        self.extensions.khr_meshopt.as_ref().or(self.extensions.ext_meshopt.as_ref())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Meshopt {
    pub buffer: Int,
    #[serde(default, deserialize_with = "or_default")]
    pub byte_offset: Int,
    pub byte_length: Int,
    pub byte_stride: Int,
    pub count: Int,
    pub mode: String,
    pub filter: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Buffer {
    pub name: Option<String>,
    pub uri: Option<String>,
    pub byte_length: Int,
}

/// A member that may be wrong for as long as nothing needs it.
pub struct Deferred<T>(pub Result<T, serde_json::Error>);

impl<T: Default> Default for Deferred<T> {
    fn default() -> Self {
        Self(Ok(T::default()))
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Deferred<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|text| Self(serde_json::from_str(text.get())))
    }
}

impl<T> Deferred<T> {
    /// Fails with the cause, less its line and column, which count from the member's own start.
    pub fn get(&self) -> Result<&T, String> {
        self.0.as_ref().map_err(|error| {
            let cause = error.to_string();
            cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause).into()
        })
    }
}

/// An index, a count or a code. glTF lets 3 be written `3.0` or `0.3e1`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Int(pub usize);

impl<'de> Deserialize<'de> for Int {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_u64(IntVisitor)
    }
}

struct IntVisitor;

impl de::Visitor<'_> for IntVisitor {
    type Value = Int;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a whole number, 0 or more")
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Int, E> {
        usize::try_from(value).map(Int).map_err(|_| E::invalid_value(Unexpected::Unsigned(value), &self))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Int, E> {
        if value as u64 as f64 == value {
            self.visit_u64(value as u64)
        } else {
            Err(E::invalid_value(Unexpected::Float(value), &self))
        }
    }
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// The same JSON without its layout. Numbers and the order of keys stay as written, as they would not in a `Value`.
pub fn compact(json: &RawValue) -> String {
    let (mut in_string, mut escaped) = (false, false);
    let mut text = json.get().to_owned();
    text.retain(|character| {
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        in_string || !character.is_ascii_whitespace()
    });
    text
}
