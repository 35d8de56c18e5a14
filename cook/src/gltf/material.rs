//! Takes from a glTF material what a game or a baker needs.

use super::json;
use crate::scene::{AlphaMode, Material};

pub fn convert((material, layers): (&json::Material, u32)) -> Material {
    let color = material.extensions.specular_glossiness.as_ref().unwrap_or(&material.pbr_metallic_roughness);
    let strength = material.extensions.emission.emissive_strength.unwrap_or(1.0);
    Material {
        name: material.name.clone(),
        double_sided: material.double_sided,
        alpha_mode: match material.alpha_mode.to_ascii_uppercase().as_str() {
            "MASK" => AlphaMode::Mask,
            "BLEND" => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        base_color: padded(&color.base_color_factor, 1.0),
        emission: padded(&material.emissive_factor, 0.0).map(|channel| channel * strength),
        layers,
    }
}

/// A colour with a channel too many or too few is no reason to refuse a level's geometry.
fn padded<const N: usize>(channels: &[f32], default: f32) -> [f32; N] {
    std::array::from_fn(|channel| channels.get(channel).copied().unwrap_or(default))
}
