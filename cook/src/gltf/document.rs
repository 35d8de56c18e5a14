//! Parses a level's JSON, and refuses versions and extensions that could change its geometry.

use serde::Deserialize;
use serde_json::Value;

use super::container::GLTF_1;
use super::fault::{Fallible, quote};
use super::json::{Asset, Gltf};

const IMPLEMENTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_implicit_shapes",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_physics_rigid_bodies",
    "MSFT_lod",
    "OMI_collider",
    "OMI_physics_body",
    "OMI_physics_shape",
];

/// Extensions that leave the triangles of the default pose alone, so that a level may require them.
const HARMLESS: &[&str] = &[
    "ADOBE_materials_clearcoat_specular",
    "ADOBE_materials_clearcoat_tint",
    "ADOBE_materials_thin_transparency",
    "AGI_articulations",
    "AGI_stk_metadata",
    "CESIUM_primitive_outline",
    "EXT_feature_metadata",
    "EXT_instance_features",
    "EXT_lights_ies",
    "EXT_lights_image_based",
    "EXT_materials_bump",
    "EXT_mesh_features",
    "EXT_structural_metadata",
    "EXT_texture_astc",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "GODOT_single_root",
    "KHR_animation_pointer",
    "KHR_audio_emitter",
    "KHR_interactivity",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_subsurface",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_materials_volume_scatter",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_node_visibility",
    "KHR_techniques_webgl",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_audio_emitter",
    "MSFT_packing_normalRoughnessMetallic",
    "MSFT_packing_occlusionRoughnessMetallic",
    "MSFT_texture_dds",
    "NV_materials_mdl",
    "OMI_audio_emitter",
    "OMI_environment_sky",
    "OMI_link",
    "OMI_physics_gravity",
    "OMI_physics_joint",
    "OMI_seat",
    "OMI_spawn_point",
];

pub fn parse(text: &str) -> Fallible<Gltf> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let gltf: Gltf = serde_path_to_error::deserialize(&mut reader).map_err(|error| explain(text, &error))?;
    reader.end().map_err(|error| format!("the JSON is broken: {error}"))?;
    check_support(&gltf.asset, &gltf.extensions_required)?;
    Ok(gltf)
}

/// Another version or an unknown extension may shape the JSON otherwise, and is then the real cause.
fn explain(text: &str, error: &serde_path_to_error::Error<serde_json::Error>) -> String {
    #[derive(Deserialize)]
    struct Preamble {
        asset: Asset,
        #[serde(default, rename = "extensionsRequired")]
        required: Vec<String>,
    }
    let preamble = serde_json::from_str::<Preamble>(text).ok();
    preamble.and_then(|preamble| check_support(&preamble.asset, &preamble.required).err()).unwrap_or_else(|| {
        // Between members the path ends in `?`, and at the top it is `.`.
        let path = error.path().to_string();
        let place = match path.trim_end_matches(['?', '.']) {
            "" => "the top level".into(),
            path => format!("`{}`", path.escape_debug()),
        };
        let what = if error.inner().is_data() { "wrong" } else { "broken" };
        format!("the JSON is {what} at {place}: {}", error.inner())
    })
}

fn check_support(asset: &Asset, required: &[String]) -> Fallible<()> {
    match version(&asset.version) {
        None => return Err("this is JSON but not glTF: it has no `asset.version` such as \"2.0\"".into()),
        Some((1, _)) => return Err(GLTF_1.into()),
        Some((2, _)) => {}
        Some((major, minor)) => return Err(format!("this is glTF {major}.{minor}, and only 2.0 is read")),
    }
    if let Some((major, minor)) = version(&asset.min_version).filter(|&needed| needed > (2, 0)) {
        return Err(format!("its `minVersion` asks for a reader of glTF {major}.{minor}: export it as 2.0"));
    }
    let is_known = |name: &str| IMPLEMENTED.contains(&name) || HARMLESS.contains(&name);
    let unknown: Vec<_> = required.iter().filter(|name| !is_known(name)).map(|name| quote(name)).collect();
    if !unknown.is_empty() {
        let names = unknown.join(" and ");
        return Err(format!(
            "it requires {names}, which may change its geometry and is not supported: export it without that"
        ));
    }
    Ok(())
}

/// Major and minor.
fn version(value: &Value) -> Option<(u64, u64)> {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    let mut numbers = text.trim().split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next().unwrap_or(Ok(0)).ok()?))
}
