//! The level's palette.

use serde_json::{Value, json};

/// A material, whose discriminant is its glTF index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Material {
    Plaster,
    Paint,
    Sandstone,
    Marble,
    Flagstone,
    Terracotta,
    Wood,
    Iron,
    Foliage,
    Water,
    Carpet,
    Lamp,
    Vine,
}

/// Names and linear base colours, in the order of `Material`.
const PALETTE: [(&str, [f64; 3]); 13] = [
    ("Plaster", [0.80, 0.73, 0.60]),
    ("Paint", [0.10, 0.30, 0.34]),
    ("Sandstone", [0.72, 0.50, 0.29]),
    ("Marble", [0.82, 0.80, 0.75]),
    ("Flagstone", [0.42, 0.39, 0.35]),
    ("Terracotta", [0.55, 0.20, 0.10]),
    ("Wood", [0.28, 0.14, 0.06]),
    ("Iron", [0.04, 0.04, 0.05]),
    ("Foliage", [0.08, 0.23, 0.06]),
    ("Water", [0.10, 0.38, 0.52]),
    ("Carpet", [0.42, 0.04, 0.05]),
    ("Lamp", [0.90, 0.80, 0.60]),
    ("Vine", [1.0, 1.0, 1.0]),
];

/// glTF's `materials`.
pub fn to_json() -> Vec<Value> {
    let describe = |(name, [r, g, b]): (&str, [f64; 3])| {
        let surface = json!({"baseColorFactor": [r, g, b, 1.0], "metallicFactor": 0.0, "roughnessFactor": 0.8});
        json!({"name": name, "pbrMetallicRoughness": surface})
    };
    let mut materials = PALETTE.map(describe);
    let lamp = &mut materials[Material::Lamp as usize];
    lamp["emissiveFactor"] = json!([1.0, 0.72, 0.4]);
    lamp["extensions"] = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 40.0}});
    let vine = &mut materials[Material::Vine as usize];
    vine["pbrMetallicRoughness"]["baseColorTexture"] =
        json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [0.6, 0.6]}}});
    (vine["alphaMode"], vine["doubleSided"]) = ("MASK".into(), true.into());
    vine["extras"] = json!({"impact": "leaves"});
    materials.into()
}
