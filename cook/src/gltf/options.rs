//! Which of a level's geometry is read, and how it is grouped.

use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::fault::{Fallible, quote};
use crate::{Error, Result};

/// Which of a level's geometry is read, and how it is grouped.
///
/// A glob matches a whole name: `*` is any text and `?` one character. One that matches a node covers its subtree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImportOptions {
    /// A scene's index or name, in place of the default scene.
    pub scene: Option<String>,
    /// Globs of the nodes to keep. Without any, all are kept.
    pub include: Vec<String>,
    /// Globs of the nodes to leave out, even if included.
    pub exclude: Vec<String>,
    /// How collision geometry is told from the rest.
    pub collision: Option<Collision>,
    /// Layers by node name.
    pub layers: Vec<LayerRule>,
    /// Layers by material name.
    pub material_layers: Vec<LayerRule>,
    /// Globs of the nodes that stay parts of their own, which a query can skip.
    pub separate: Vec<String>,
    /// Lets a glob or a collision convention match nothing, as rules that many levels share will.
    pub allow_unmatched: bool,
    /// Cooks the holes of `MASK` materials.
    pub alpha: bool,
    /// Globs of the `BLEND` materials whose holes to cook, cut at 0.5.
    pub alpha_blend: Vec<String>,
    /// A folder in which buffers and images may lie, besides the level's own.
    pub asset_root: Option<PathBuf>,
    /// How large a level may be.
    pub limits: Limits,
    /// Also reads normals, UVs and colours, which attributes and the `gpu-bake` target need.
    pub surfaces: bool,
    /// Also reads every base colour texture, which [`Attribute::BaseColor`](crate::Attribute::BaseColor) needs.
    pub base_colors: bool,
}

impl ImportOptions {
    /// Finds the faults that do not depend on a level.
    pub fn check(&self) -> Result<()> {
        if self.limits.placed_triangles > u32::MAX.into() {
            return Err(Error::Usage(format!("--max-placed-triangles can be at most {}: ids have 32 bits", u32::MAX)));
        }
        let mut names = LayerNames::default();
        for rule in self.layers.iter().chain(&self.material_layers) {
            names.bit(&rule.name).map_err(Error::Usage)?;
        }
        Ok(())
    }

    /// The most that is decoded of a vertex, besides its position.
    pub(super) fn surface_bytes(&self) -> usize {
        let cuts = self.alpha || !self.alpha_blend.is_empty();
        let floats = [(self.surfaces, 3 + 2 + 2), (self.surfaces || cuts, 4), (self.base_colors || cuts, 2)];
        floats.into_iter().filter_map(|(is_read, floats)| is_read.then_some(floats * size_of::<f32>())).sum()
    }

    /// The options that were set and that shape the result.
    pub(crate) fn record(&self) -> Map<String, Value> {
        let options = [
            ("scene", json!(self.scene)),
            ("include", json!(self.include)),
            ("exclude", json!(self.exclude)),
            ("collision", json!(self.collision)),
            ("layers", json!(self.layers)),
            ("material_layers", json!(self.material_layers)),
            ("separate", json!(self.separate)),
            ("alpha", json!(self.alpha.then_some(true))),
            ("alpha_blend", json!(self.alpha_blend)),
        ];
        let is_set = |value: &Value| !value.is_null() && *value != json!([]);
        options.into_iter().filter(|(_, value)| is_set(value)).map(|(name, value)| (name.into(), value)).collect()
    }
}

/// How collision geometry is told from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Collision {
    /// Keep only the meshes that Godot gives a collider: -col, -colonly, -convcol, -convcolonly and -rigid.
    Godot,
    /// Let UCX_, UBX_, USP_, UCP_ and MCDCX_ meshes stand in for the mesh that they name and lie on.
    Unreal,
    /// Cook the colliders of OMI_physics_body and KHR_physics_rigid_bodies, and nothing else.
    Gltf,
}

/// Puts what a glob matches in a layer. Written `NAME=GLOB`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LayerRule {
    /// The layer.
    pub name: String,
    /// The nodes or materials.
    pub glob: String,
}

impl FromStr for LayerRule {
    type Err = String;

    fn from_str(rule: &str) -> Result<Self, String> {
        let (name, glob) = rule.split_once('=').ok_or("write a layer rule as NAME=GLOB, such as fences=Fence*")?;
        Ok(Self { name: name.trim().into(), glob: glob.into() })
    }
}

/// How large a level may be. A few bytes of glTF can ask for any amount, so these are checked before decoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Triangles in the meshes that are placed, each pose of a mesh counting once.
    pub triangles: u64,
    /// Triangles in the world, each placement counting. At most `u32::MAX`.
    pub placed_triangles: u64,
    /// Bytes of vertices, indices, morph targets, joints, instances, decompressed buffer views and images.
    pub decoded_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { triangles: 100_000_000, placed_triangles: 2_000_000_000, decoded_bytes: 4 << 30 }
    }
}

/// The layers met so far, without `default`.
#[derive(Default)]
pub struct LayerNames(pub Vec<String>);

impl LayerNames {
    /// A layer's bit in a mask. A new name takes the next one.
    pub fn bit(&mut self, name: &str) -> Fallible<u32> {
        match name {
            "" => return Err("a layer needs a name: write the rule as NAME=GLOB".into()),
            "default" => return Ok(1),
            _ => {}
        }
        let index = self.0.iter().position(|known| known == name).unwrap_or_else(|| {
            self.0.push(name.into());
            self.0.len() - 1
        });
        let bit = 1u32.checked_shl(index as u32 + 1);
        bit.ok_or_else(|| format!("layer {} is past the limit of 32 layers, `default` among them", quote(name)))
    }
}
