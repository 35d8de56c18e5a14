//! Writes the shared sections that lead from a triangle back to its source, and the cook's record.

use bvhcook_format::writer::Draft;
use bvhcook_format::{NONE, Placement, SourceMaterial, SourceNode, SourcePart, Summary, Text};
use serde_json::{Map, Value, json};

use super::Target;
use crate::flatten::plan::Plan;
use crate::{Error, Options, Result, Scene};

pub fn sections(
    scene: &Scene,
    options: &Options,
    origin: Option<[f64; 3]>,
    plan: &Plan,
    summary: &Summary,
) -> Result<Vec<Draft>> {
    let mut strings = Vec::new();
    let mut text = |text: Option<&str>| {
        let Some(text) = text else { return Text::NONE };
        let start = strings.len() as u32;
        strings.extend_from_slice(text.as_bytes());
        Text { start, bytes: text.len() as u32 }
    };
    let layers = Vec::from_iter(
        ["default"].into_iter().chain(scene.layers.iter().map(String::as_str)).map(|name| text(Some(name))),
    );
    let nodes = Vec::from_iter(scene.nodes.iter().map(|node| SourceNode {
        name: text(node.name.as_deref()),
        extras: text(node.extras.as_deref()),
        parent: node.parent.unwrap_or(NONE),
    }));
    let materials = Vec::from_iter(scene.materials.iter().map(|material| SourceMaterial {
        name: text(material.name.as_deref()),
        double_sided: material.double_sided.into(),
        alpha_mode: material.alpha_mode as u32,
    }));
    if strings.len() >= NONE as usize {
        return Err(Error::Input("its names and extras are past the limit of 4 GiB".into()));
    }
    Ok(vec![
        Draft::of("", "summary", &[*summary]),
        Draft::of("", "record", record(scene, options, origin)?.as_bytes()),
        Draft::of("", "strings", &strings),
        Draft::of("", "layers", &layers),
        Draft::of("", "source-nodes", &nodes),
        Draft::of("", "materials", &materials),
        Draft::of("", "primitives", &plan.primitives),
        Draft::of("", "runs", &plan.runs),
    ])
}

/// The plan's parts, each with its range of `placements`.
pub fn parts(plan: &Plan, placements: &[Placement]) -> Vec<SourcePart> {
    let mut parts = plan.parts.clone();
    for (part, index) in parts.iter_mut().zip(0..) {
        part.first_placement = placements.partition_point(|placement| placement.part < index) as u32;
        part.placements = placements.partition_point(|placement| placement.part <= index) as u32 - part.first_placement;
    }
    parts
}

impl Options {
    /// The options that shape the result, with the targets by name.
    pub(crate) fn record(&self) -> Result<Map<String, Value>> {
        let targets = Target::all_of(self)?.iter().map(|target| target.name().into()).collect();
        Ok(json!(Self { targets, ..self.clone() }).as_object().cloned().unwrap_or_default())
    }
}

/// Holds no path, time or thread count: they would change the bytes of an unchanged level.
fn record(scene: &Scene, options: &Options, origin: Option<[f64; 3]>) -> Result<String> {
    let sources = scene
        .sources
        .iter()
        .map(|source| json!({"uri": source.uri, "bytes": source.bytes, "xxh3": format!("{:016x}", source.checksum)}));
    let mut record = json!({
        "cook": concat!("bvhcook ", env!("CARGO_PKG_VERSION")),
        "options": options.record()?,
        "import": scene.import_options,
        "sources": Vec::from_iter(sources),
    });
    if let Some(origin) = origin {
        record["origin"] = json!(origin);
    }
    // Another crate in the same build may turn on serde_json's `preserve_order`.
    record.sort_all_objects();
    Ok(record.to_string())
}
