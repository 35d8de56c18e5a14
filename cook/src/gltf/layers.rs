//! Puts nodes and materials in layers, by rules and by `extras`.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::fault::{Context, Fallible, label};
use super::hierarchy::Hierarchy;
use super::json::Gltf;
use super::names::Names;
use super::options::{ImportOptions, LayerNames, LayerRule};
use super::select::Selection;

/// A name that no exporter writes by itself: CAD tools fill `layer` with hundreds of values.
const EXTRAS_KEY: &str = "bvh_layers";

pub struct Layers {
    /// Of layers 1 and up.
    pub names: Vec<String>,
    pub of_node: Vec<u32>,
    pub of_material: Vec<u32>,
}

/// Numbers the layers in the order of the node rules, the material rules, the nodes' `extras`, then the materials'.
pub fn assign(gltf: &Gltf, hierarchy: &Hierarchy, selection: &Selection, options: &ImportOptions) -> Fallible<Layers> {
    let mut names = LayerNames::default();
    let (mut of_node, mut of_material) = (vec![0; gltf.nodes.len()], vec![0; gltf.materials.len()]);
    let mut apply = |flag, rules: &[LayerRule], objects: Names, masks: &mut [u32]| {
        for rule in rules {
            let bit = names.bit(&rule.name)?;
            objects.matches(flag, &rule.glob)?.into_iter().for_each(|object| masks[object] |= bit);
        }
        Fallible::Ok(())
    };
    apply("--layer", &options.layers, Names::of_nodes(gltf, hierarchy, options), &mut of_node)?;
    apply(
        "--material-layer",
        &options.material_layers,
        Names::new(&gltf.materials, |_| true, options),
        &mut of_material,
    )?;

    for (index, node) in gltf.nodes.iter().enumerate().filter(|&(index, _)| hierarchy.in_scene[index]) {
        of_node[index] |= from_extras(node.extras.as_deref(), &mut names).within(|| label(&gltf.nodes, index))?;
    }
    for (index, (material, mask)) in gltf.materials.iter().zip(&mut of_material).enumerate() {
        *mask |= from_extras(material.extras.as_deref(), &mut names).within(|| label(&gltf.materials, index))?;
    }
    let mut of_node = hierarchy.inherit(of_node, |above, own| above | own);
    for &(hull, node) in &selection.stand_ins {
        of_node[hull] |= of_node[node];
    }
    Ok(Layers { names: names.0, of_node, of_material })
}

fn from_extras(extras: Option<&RawValue>, names: &mut LayerNames) -> Fallible<u32> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Listed {
        /// With commas between names: Blender's custom properties cannot hold a list of strings.
        Text(String),
        List(Vec<String>),
    }
    // Extras may be any JSON; only an object can have our key.
    let members = extras.and_then(|it| serde_json::from_str::<HashMap<String, &RawValue>>(it.get()).ok());
    let Some(value) = members.and_then(|mut members| members.remove(EXTRAS_KEY)) else { return Ok(0) };
    let listed = match serde_json::from_str(value.get()) {
        Ok(None) => Vec::new(),
        Ok(Some(Listed::Text(text))) => text.split(',').map(String::from).collect(),
        Ok(Some(Listed::List(list))) => list,
        Err(_) => return Err(format!("`extras.{EXTRAS_KEY}` must be a layer's name or a list of names")),
    };
    let mut listed = listed.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    listed.try_fold(0, |mask, name| Ok(mask | names.bit(name)?))
}
