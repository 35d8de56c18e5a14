//! How a scene is cooked.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};

/// How a scene becomes a file. The same scene and options always give the same bytes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Options {
    /// The layouts to write, by name.
    pub targets: Vec<String>,
    /// How hard the builder works.
    pub quality: Quality,
    /// The most triangles in a leaf of a binary target: 1 to 32. `q16` holds at most 15.
    pub max_leaf: u32,
    /// What becomes of a mesh that is placed more than once.
    pub instances: Instances,
    /// The axes of the cooked level.
    pub axes: Axes,
    /// Cooked units in one glTF metre.
    pub scale: f64,
    /// The point of the source that becomes the cooked origin, for a level that lies too far out for `f32`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// What to store of the surface, for all targets to share.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<Attribute>,
    /// Stores sections with zstd. The loader then needs its `zstd` feature, and decodes a target as it opens it.
    pub compress: bool,
    /// The most triangles that the file may store: an instanced mesh counts once, a flattened one each time.
    #[serde(skip)]
    pub max_triangles: u64,
    /// The most memory that the cook may be estimated to need, in place of [`available_memory`](crate::available_memory).
    #[serde(skip)]
    pub max_memory: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            targets: ["gpu", "q16", "soa"].map(String::from).into(),
            quality: Quality::Default,
            max_leaf: 4,
            instances: Instances::Auto,
            axes: Axes::Gltf,
            scale: 1.0,
            origin: None,
            attributes: Vec::new(),
            compress: false,
            max_triangles: 100_000_000,
            max_memory: None,
        }
    }
}

/// How hard the builder works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    /// The quickest cook: splits are chosen from samples.
    Fast,
    /// All axes, spatial splits and reinsertion.
    Default,
    /// The quickest queries, for a slower cook and a larger file.
    Best,
}

/// What becomes of a mesh that is placed more than once. Queries answer the same in each mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Instances {
    /// Choose mesh by mesh.
    Auto,
    /// Bake every placement to world space.
    Flatten,
    /// Store a repeated mesh once.
    Keep,
}

/// Something about a surface that a hit can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Attribute {
    /// NORMAL.
    Normal,
    /// TEXCOORD_0.
    Uv0,
    /// TEXCOORD_1.
    Uv1,
    /// COLOR_0.
    Color,
    /// The material's factor, a small copy of its texture, and COLOR_0.
    BaseColor,
}

impl FromStr for Attribute {
    type Err = de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(de::value::StrDeserializer::new(name.trim()))
    }
}

/// The axes of the cooked level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Axes {
    /// Right-handed, Y up: (x, y, z).
    Gltf,
    /// Right-handed, Z up: (x, -z, y).
    Blender,
    /// Left-handed, Y up: (-x, y, z).
    Unity,
    /// Left-handed, Z up: (x, z, y).
    Unreal,
}

/// The point of the source that becomes the cooked origin. Written `X,Y,Z` or `auto`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// A round point near the middle of the level.
    Auto,
    /// This point, in glTF's axes and metres.
    #[serde(untagged)]
    At([f64; 3]),
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
        match numbers.and_then(|numbers| numbers.try_into().ok()) {
            Some(point) => Ok(Self::At(point)),
            None if text == "auto" => Ok(Self::Auto),
            None => Err("write an origin as three numbers, such as 4510000,0,-120.5, or as auto"),
        }
    }
}

impl<'de> Deserialize<'de> for Origin {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a list of three numbers, or \"auto\"")]
        enum Written {
            Point([f64; 3]),
            Text(String),
        }
        match Written::deserialize(value)? {
            Written::Point(point) => Ok(Self::At(point)),
            Written::Text(text) => text.parse().map_err(de::Error::custom),
        }
    }
}

/// The side of a world's cells, in the cooked level's units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct CellSize(f64);

impl CellSize {
    const RULE: &str = "a cell's side is a number above 0";

    /// The side.
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for CellSize {
    type Error = &'static str;

    fn try_from(side: f64) -> Result<Self, Self::Error> {
        if side > 0.0 && side.is_finite() { Ok(Self(side)) } else { Err(Self::RULE) }
    }
}

impl FromStr for CellSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<f64>().map_err(|_| Self::RULE)?.try_into()
    }
}
