//! A level's geometry and names, free of any file format: what the importer makes and the cook reads.

use std::collections::BTreeMap;

use glam::DMat4;

/// A column-major affine matrix, in glTF's order.
pub type Matrix = [f64; 16];

/// The matrix that moves nothing.
pub const IDENTITY: Matrix = DMat4::IDENTITY.to_cols_array();

/// A level, ready to cook.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// Every node of the source, at its own index, whether or not it places a mesh.
    pub nodes: Vec<Node>,
    /// The meshes that nodes place.
    pub meshes: Vec<Mesh>,
    /// Every material of the source, at its own index.
    pub materials: Vec<Material>,
    /// The images that materials name.
    pub images: Vec<Image>,
    /// By mesh, for those that have them: `extras`, as JSON.
    pub mesh_extras: BTreeMap<u32, String>,
    /// The names of layers 1 and up. Layer 0 is `default`, and holds what is in no other.
    pub layers: Vec<String>,
    /// Placed primitives of points or lines, which were left out.
    pub skipped_primitives: u64,
    /// The files that were read, the level's own first.
    pub sources: Vec<SourceFile>,
    /// The options that chose this geometry, without paths, for the cook's record.
    pub import_options: serde_json::Map<String, serde_json::Value>,
    /// What the importer has to say. None of it is written to the cooked file.
    pub notes: Notes,
}

/// What whoever cooks a level should be told.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// The rules that chose the geometry, in the order in which they were applied.
    pub rules: Vec<RuleCount>,
    /// The trigger volumes that `--collision gltf` left out.
    pub triggers: u64,
    /// Where the cooked geometry may not be what was meant, each with its remedy.
    pub warnings: Vec<String>,
}

/// What a rule did to the nodes with geometry that the rules before it had left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleCount {
    /// The rule, as its flag.
    pub rule: String,
    /// The nodes that it let through.
    pub kept: u64,
    /// The nodes that it left out.
    pub dropped: u64,
}

/// A named place in the level.
#[derive(Clone, Debug)]
pub struct Node {
    /// The name, as the source gives it.
    pub name: Option<String>,
    /// The node's `extras`, as JSON.
    pub extras: Option<String>,
    /// The index of the node above this one.
    pub parent: Option<u32>,
    /// From the node's space to the world.
    pub transform: Matrix,
    /// The mesh that the node places. `None` also for a node that the scene or a filter leaves out.
    pub mesh: Option<u32>,
    /// The mesh is placed at `transform × instance` for each of these, in place of once at `transform`.
    pub instances: Option<Vec<Matrix>>,
    /// The layers that the node's geometry is in, a bit each.
    pub layers: u32,
    /// The nearest node, this one or an ancestor, that is a separate part.
    pub part: Option<u32>,
    /// Whether a renderer would not draw its mesh, which then casts no shadow in a bake.
    pub is_hidden: bool,
    /// What the level says of where it stands.
    pub pose: NodePose,
}

/// Where a [`Node`] stands, for a game that asks.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum NodePose {
    /// At its `transform`.
    #[default]
    AsPlaced,
    /// At this matrix, though its mesh is placed by `transform`, as a skinned one is.
    At(Box<Matrix>),
    /// It is not in the scene that was cooked.
    Nowhere,
}

impl Node {
    /// How many times it places its mesh.
    pub(crate) fn placements(&self) -> usize {
        self.instances.as_ref().map_or(1, Vec::len)
    }

    /// From the mesh's space to the world, for one of its placements.
    pub(crate) fn to_world(&self, placement: usize) -> DMat4 {
        let instance = self.instances.as_ref().map_or(&IDENTITY, |instances| &instances[placement]);
        DMat4::from_cols_array(&self.transform) * DMat4::from_cols_array(instance)
    }
}

impl Default for Node {
    fn default() -> Self {
        Self {
            name: None,
            extras: None,
            parent: None,
            transform: IDENTITY,
            mesh: None,
            instances: None,
            layers: 0,
            part: None,
            is_hidden: false,
            pose: NodePose::AsPlaced,
        }
    }
}

/// Triangles that nodes can place, in their final pose.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// The name, for messages.
    pub name: Option<String>,
    /// The primitives that have triangles.
    pub primitives: Vec<Primitive>,
}

impl Mesh {
    pub(crate) fn triangles(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.triangles.len()).sum()
    }
}

/// How large a mesh is, and how often it is placed.
#[derive(Clone, Copy, Default)]
pub(crate) struct MeshCounts {
    pub triangles: u64,
    pub vertices: u64,
    pub primitives: u64,
    /// The placements that can be instances.
    pub sound: u64,
    /// Those that are flattened whatever the options.
    pub singular: u64,
}

/// Triangles of one material.
#[derive(Clone, Debug, Default)]
pub struct Primitive {
    /// The primitive's index in the source's mesh.
    pub index: u32,
    /// The index of its material.
    pub material: Option<u32>,
    /// Finite positions.
    pub positions: Vec<[f32; 3]>,
    /// Indices into `positions`, counter-clockwise from the front. Those without area are kept, for their numbers.
    pub triangles: Vec<[u32; 3]>,
    /// What a light baker needs besides positions.
    pub surface: Surface,
}

/// Per-vertex attributes. Each is empty, or as long as the positions.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    /// `NORMAL`.
    pub normals: Vec<[f32; 3]>,
    /// `TEXCOORD_0` and `TEXCOORD_1`.
    pub uvs: [Vec<[f32; 2]>; 2],
    /// `COLOR_0`, linear, with alpha.
    pub colors: Vec<[f32; 4]>,
    /// Where each vertex lies on its material's [`Texture`]: the right UV set, after any transform.
    pub texture_uvs: Vec<[f32; 2]>,
}

/// What a game or a baker needs to know of a material.
#[derive(Clone, Debug)]
pub struct Material {
    /// The name, as the source gives it.
    pub name: Option<String>,
    /// glTF's `doubleSided`.
    pub double_sided: bool,
    /// glTF's `alphaMode`.
    pub alpha_mode: AlphaMode,
    /// The base colour factor.
    pub base_color: [f32; 4],
    /// The base colour texture. A primitive without [`Surface::texture_uvs`] does without it.
    pub texture: Option<Texture>,
    /// If set, rays pass where the alphas of the factor, the texture and the vertices multiply to less than this.
    pub alpha_cutoff: Option<f32>,
    /// Its `extras`, as JSON.
    pub extras: Option<String>,
    /// The emissive factor times its strength.
    pub emission: [f32; 3],
    /// The layers that the material's geometry is in, a bit each, besides its node's.
    pub layers: u32,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: None,
            double_sided: false,
            alpha_mode: AlphaMode::Opaque,
            base_color: [1.0; 4],
            texture: None,
            alpha_cutoff: None,
            extras: None,
            emission: [0.0; 3],
            layers: 0,
        }
    }
}

pub use bvhcook_format::AlphaMode;
pub use bvhcook_format::surfaces::Wrap;

/// An image, and how it is laid on a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Texture {
    /// An index into [`Scene::images`].
    pub image: u32,
    /// Along u, and along v.
    pub wrap: [Wrap; 2],
}

/// What a cook needs of a base colour image.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// For cut-outs. `None` is opaque.
    pub alpha: Option<Pixels<u8>>,
    /// For [`Attribute::BaseColor`](crate::Attribute::BaseColor): linear, and small. `None` is white.
    pub color: Option<Pixels<[f32; 3]>>,
}

/// A grid of values.
#[derive(Clone, Debug)]
pub struct Pixels<T> {
    /// Its columns and rows: 1 to 16,384 of each.
    pub size: [u32; 2],
    /// Row by row, from v = 0.
    pub values: Vec<T>,
}

/// A file that the importer read.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Where it was read from. Never written to the cooked file.
    pub path: std::path::PathBuf,
    /// A buffer's or an image's `uri` as the level spells it; `None` for the level itself.
    pub uri: Option<String>,
    /// The size of the whole file.
    pub bytes: u64,
    /// `bvhcook_format::checksum` of the whole file.
    pub checksum: u64,
}

impl Scene {
    /// A level of one unnamed mesh.
    pub fn from_triangles(positions: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        let primitive = Primitive { positions, triangles, ..Primitive::default() };
        Self {
            nodes: vec![Node { mesh: Some(0), ..Node::default() }],
            meshes: vec![Mesh { name: None, primitives: vec![primitive] }],
            ..Self::default()
        }
    }
}
