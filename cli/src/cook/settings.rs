//! The cook's options, as flags and as the keys of a TOML file.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use bvhcook::{
    Attribute, Axes, CellSize, Collision, Error, ImportOptions, Instances, LayerRule, Limits, Options, Origin, Quality,
    Result,
};
use serde::{Deserialize, Deserializer, de};

const GEOMETRY: &str = "Choosing geometry";
const SURFACES: &str = "Surfaces";
const LIMITS: &str = "Limits";

/// `None` leaves an option to the config file, and then to its default.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// The layouts to write: built-in names, or .layout files [default: gpu,q16,soa]
    #[arg(long, value_name = "LIST")]
    #[serde(deserialize_with = "one_or_many")]
    targets: Option<Vec<String>>,
    /// How hard the builder works [default: default]
    #[arg(long)]
    quality: Option<Quality>,
    /// The most triangles in a leaf of a binary target, 1 to 32 [default: 4]
    #[arg(long, value_name = "N")]
    max_leaf: Option<u32>,
    /// What becomes of a mesh that is placed more than once [default: auto]
    #[arg(long, value_name = "MODE")]
    instances: Option<Instances>,
    /// The axes of the cooked level [default: gltf]
    #[arg(long)]
    axes: Option<Axes>,
    /// Cooked units in one glTF metre, such as 100 for Unreal [default: 1]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    scale: Option<f64>,
    /// The point of the source, in glTF's axes and metres, that becomes the origin; auto picks one near the middle
    #[arg(long, value_name = "X,Y,Z|auto", allow_hyphen_values = true)]
    origin: Option<Origin>,
    /// Cook a world: a .json list, and beside it a file for each occupied cube of this side, in cooked units
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    pub cells: Option<CellSize>,
    /// Store sections with zstd: a smaller file, which is decoded when it is opened
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    compress: Option<bool>,
    /// How many threads cook; the output is the same [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<u16>,
    /// A folder in which buffers and images may lie, besides the level's own
    #[arg(long, value_name = "DIR")]
    asset_root: Option<PathBuf>,

    /// The scene to cook, by index or name [default: the level's default scene]
    #[arg(long, value_name = "N|NAME", help_heading = GEOMETRY)]
    #[serde(deserialize_with = "number_or_name")]
    scene: Option<String>,
    /// Keep only the nodes that match, with their subtrees; repeatable
    #[arg(long, value_name = "GLOB", help_heading = GEOMETRY)]
    #[serde(deserialize_with = "one_or_many")]
    include: Option<Vec<String>>,
    /// Leave out the nodes that match, with their subtrees; repeatable
    #[arg(long, value_name = "GLOB", help_heading = GEOMETRY)]
    #[serde(deserialize_with = "one_or_many")]
    exclude: Option<Vec<String>>,
    /// Follow an engine's names for collision meshes, or cook the colliders that the glTF declares
    #[arg(long, value_name = "RULES", help_heading = GEOMETRY)]
    collision: Option<Collision>,
    /// Put the nodes that match, with their subtrees, in a layer; repeatable
    #[arg(long, value_name = "NAME=GLOB", help_heading = GEOMETRY)]
    #[serde(deserialize_with = "one_or_many")]
    layer: Option<Vec<LayerRule>>,
    /// Put the triangles whose material matches in a layer; repeatable
    #[arg(long, value_name = "NAME=GLOB", help_heading = GEOMETRY)]
    #[serde(deserialize_with = "one_or_many")]
    material_layer: Option<Vec<LayerRule>>,
    /// Keep the nodes that match as parts that a query can skip; repeatable
    #[arg(long, value_name = "GLOB", help_heading = GEOMETRY)]
    #[serde(deserialize_with = "one_or_many")]
    separate: Option<Vec<String>>,
    /// Let a glob or --collision match nothing
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(help_heading = GEOMETRY)]
    allow_unmatched: Option<bool>,

    /// Let rays pass through the holes of MASK materials
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(help_heading = SURFACES)]
    alpha: Option<bool>,
    /// As --alpha, and also for the BLEND materials that match, cut at 0.5; repeatable
    #[arg(long, value_name = "GLOB", help_heading = SURFACES)]
    #[serde(deserialize_with = "one_or_many")]
    alpha_blend: Option<Vec<String>>,
    /// Store these for hits, on every target
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = SURFACES)]
    #[serde(deserialize_with = "with_commas")]
    attributes: Option<Vec<Attribute>>,

    /// The most triangles to decode or to store [default: 100000000]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    max_triangles: Option<u64>,
    /// The most triangles in the world, each placement counting [default: 2000000000]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    max_placed_triangles: Option<u64>,
    /// The most bytes of geometry and images to decode [default: 4294967296]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    max_decoded_bytes: Option<u64>,
    /// The most bytes of memory that the cook may be estimated to need [default: what the process may have]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    max_memory: Option<u64>,
}

impl Settings {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(Error::io("cannot read", path))?;
        let mut settings: Self = toml::from_slice(&bytes)
            .map_err(|error| Error::Usage(format!("{path:?}: {}", error.to_string().trim_end())))?;
        // A checked-in file must mean the same from any working folder.
        settings.asset_root = settings.asset_root.map(|root| path.with_file_name(".").join(root));
        let beside = |word: &str| match bvhcook::layouts::is_path(word) {
            true => path.with_file_name(word).to_string_lossy().into_owned(),
            false => word.into(),
        };
        settings.targets =
            settings.targets.map(|lists| lists.join(",").split(',').map(str::trim).map(beside).collect());
        Ok(settings)
    }

    /// Takes from `base` what is not set here. A list replaces a list.
    pub fn over(self, base: Self) -> Self {
        macro_rules! merged {
            ($($field:ident)*) => { Self { $($field: self.$field.or(base.$field)),* } };
        }
        merged!(
            targets quality max_leaf instances axes scale compress threads asset_root scene include exclude collision
            layer material_layer separate allow_unmatched max_triangles max_placed_triangles max_decoded_bytes
            origin max_memory cells alpha alpha_blend attributes
        )
    }

    pub fn into_options(self) -> (ImportOptions, Options) {
        let (limits, defaults) = (Limits::default(), Options::default());
        let alpha_blend = self.alpha_blend.filter(|_| self.alpha != Some(false)).unwrap_or_default();
        let import = ImportOptions {
            alpha: self.alpha.unwrap_or(!alpha_blend.is_empty()),
            alpha_blend,
            scene: self.scene,
            include: self.include.unwrap_or_default(),
            exclude: self.exclude.unwrap_or_default(),
            collision: self.collision,
            layers: self.layer.unwrap_or_default(),
            material_layers: self.material_layer.unwrap_or_default(),
            separate: self.separate.unwrap_or_default(),
            allow_unmatched: self.allow_unmatched.unwrap_or_default(),
            asset_root: self.asset_root,
            limits: Limits {
                triangles: self.max_triangles.unwrap_or(limits.triangles),
                placed_triangles: self.max_placed_triangles.unwrap_or(limits.placed_triangles),
                decoded_bytes: self.max_decoded_bytes.unwrap_or(limits.decoded_bytes),
            },
            ..ImportOptions::default()
        };
        let split = |lists: Vec<String>| lists.join(",").split(',').map(|name| name.trim().to_owned()).collect();
        let options = Options {
            targets: self.targets.map_or(defaults.targets, split),
            quality: self.quality.unwrap_or(defaults.quality),
            max_leaf: self.max_leaf.unwrap_or(defaults.max_leaf),
            instances: self.instances.unwrap_or(defaults.instances),
            axes: self.axes.unwrap_or(defaults.axes),
            scale: self.scale.unwrap_or(defaults.scale),
            origin: self.origin,
            attributes: self.attributes.unwrap_or_default(),
            compress: self.compress.unwrap_or(defaults.compress),
            max_triangles: self.max_triangles.unwrap_or(defaults.max_triangles),
            max_memory: self.max_memory,
        };
        (import, options)
    }
}

fn one_or_many<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(value: D) -> Result<Option<Vec<T>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Written {
        One(String),
        Many(Vec<String>),
    }
    let texts = match Written::deserialize(value)? {
        Written::One(text) => vec![text],
        Written::Many(texts) => texts,
    };
    texts.iter().map(|text| text.parse().map_err(de::Error::custom)).collect::<Result<_, _>>().map(Some)
}

fn with_commas<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(value: D) -> Result<Option<Vec<T>>, D::Error> {
    let lists: Vec<String> = one_or_many(value)?.unwrap_or_default();
    let words = lists.iter().flat_map(|list| list.split(','));
    words.map(|word| word.parse().map_err(de::Error::custom)).collect::<Result<_, _>>().map(Some)
}

fn number_or_name<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a scene's index or name")]
    enum Written {
        Number(u32),
        Name(String),
    }
    Ok(Some(match Written::deserialize(value)? {
        Written::Number(index) => index.to_string(),
        Written::Name(name) => name,
    }))
}
