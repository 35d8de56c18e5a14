//! Writes the shared sections that lead from a triangle back to its source, and the cook's record.

use std::collections::{BTreeMap, BTreeSet};

use bvhcook_format::writer::Draft;
use bvhcook_format::{
    Bounds, Extras, NONE, Placement, Run, SourceMaterial, SourceNode, SourcePart, SourcePrimitive, Summary, Text,
};
use serde_json::{Map, Value, json};

use super::Target;
use crate::flatten::numbering::{MeshCopy, Numbering};
use crate::flatten::plan::Plan;
use crate::scene::{Material, Node};
use crate::{Error, Options, Result, Scene};

/// What a file says of its source.
pub struct SourceTables {
    runs: Vec<Run>,
    primitives: Vec<SourcePrimitive>,
    /// Those that it describes. Others before the last are blank records, which keep the indices.
    pub nodes: BTreeSet<u32>,
    materials: BTreeSet<u32>,
}

impl SourceTables {
    pub fn whole(Numbering { scene, runs, primitives, .. }: &Numbering) -> Self {
        let [nodes, materials] = [scene.nodes.len(), scene.materials.len()].map(|count| (0..count as u32).collect());
        Self { runs: runs.clone(), primitives: primitives.clone(), nodes, materials }
    }

    /// Only what some copies lead to, so that an edit elsewhere changes none of it.
    pub fn of<'a>(
        Numbering { scene, primitives: all, .. }: &Numbering,
        copies: impl Iterator<Item = MeshCopy<'a>>,
    ) -> Self {
        let (mut runs, mut primitives, mut nodes) = (Vec::<Run>::new(), Vec::new(), BTreeSet::new());
        let mut meshes = BTreeMap::new();
        for MeshCopy { run, mesh, .. } in copies {
            if runs.last().is_some_and(|last| last.node == run.node) {
                continue;
            }
            let first_primitive = *meshes.entry(mesh).or_insert_with(|| {
                primitives.extend_from_slice(&all[run.first_primitive as usize..][..run.primitives as usize]);
                primitives.len() as u32 - run.primitives
            });
            runs.push(Run { first_primitive, ..*run });
            for node in [Some(run.node), scene.nodes[run.node as usize].part] {
                add_with_ancestors(&mut nodes, scene, node);
            }
        }
        let materials = primitives.iter().map(|primitive| primitive.material).filter(|&it| it != NONE).collect();
        Self { runs, primitives, nodes, materials }
    }

    /// Describes a node that no triangle leads to.
    pub fn add_node(&mut self, scene: &Scene, node: u32) {
        add_with_ancestors(&mut self.nodes, scene, Some(node));
    }

    /// The size of its nodes' and materials' records.
    pub fn bytes(&self) -> u64 {
        let count = |indices: &BTreeSet<u32>| indices.last().map_or(0, |&last| last as usize + 1);
        (count(&self.nodes) * size_of::<SourceNode>() + count(&self.materials) * size_of::<SourceMaterial>()) as u64
    }
}

fn add_with_ancestors(nodes: &mut BTreeSet<u32>, scene: &Scene, mut next: Option<u32>) {
    while let Some(node) = next.filter(|&node| nodes.insert(node)) {
        next = scene.nodes[node as usize].parent;
    }
}

/// `all` as far as the last of `kept`, with `blank` for the others.
fn or_blank<'a, T>(all: &'a [T], kept: &'a BTreeSet<u32>, blank: &'a T) -> impl Iterator<Item = &'a T> {
    let indices = kept.last().into_iter().flat_map(|&last| 0..=last);
    indices.map(move |index| if kept.contains(&index) { &all[index as usize] } else { blank })
}

pub fn sections(scene: &Scene, tables: &SourceTables, record: &Value, summary: &Summary) -> Result<Vec<Draft>> {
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
    let nodes = Vec::from_iter(or_blank(&scene.nodes, &tables.nodes, &Node::default()).map(|node| SourceNode {
        name: text(node.name.as_deref()),
        extras: text(node.extras.as_deref()),
        parent: node.parent.unwrap_or(NONE),
    }));
    let materials =
        Vec::from_iter(or_blank(&scene.materials, &tables.materials, &Material::default()).map(|material| {
            SourceMaterial {
                name: text(material.name.as_deref()),
                double_sided: material.double_sided.into(),
                alpha_mode: material.alpha_mode as u32,
            }
        }));
    let of_materials =
        tables.materials.iter().map(|&at| ((Extras::MATERIAL, at), scene.materials[at as usize].extras.as_ref()));
    let of_meshes = tables.runs.iter().map(|run| {
        let mesh = scene.nodes[run.node as usize].mesh;
        ((Extras::MESH, run.first_primitive), mesh.and_then(|mesh| scene.mesh_extras.get(&mesh)))
    });
    let extras = BTreeMap::from_iter(of_materials.chain(of_meshes).filter_map(|(key, json)| Some((key, json?))));
    let extras =
        Vec::from_iter(extras.into_iter().map(|((kind, index), json)| Extras { kind, index, json: text(Some(json)) }));
    if strings.len() >= NONE as usize {
        return Err(Error::Input("its names and extras are past the limit of 4 GiB".into()));
    }
    let required = [
        Draft::of("", "summary", &[*summary]),
        Draft::of("", "record", record.to_string().as_bytes()),
        Draft::of("", "strings", &strings),
        Draft::of("", "layers", &layers),
        Draft::of("", "source-nodes", &nodes),
        Draft::of("", "materials", &materials),
        Draft::of("", "primitives", &tables.primitives),
        Draft::of("", "runs", &tables.runs),
    ];
    Ok(required.into_iter().chain(Draft::optional("", "extras", &extras)).collect())
}

/// The plan's parts, each with its range of `placements`.
pub fn parts(plan: &Plan, placements: &[(Placement, Bounds)]) -> Vec<SourcePart> {
    let mut parts = plan.parts.clone();
    for (part, index) in parts.iter_mut().zip(0..) {
        part.first_placement = placements.partition_point(|(placement, _)| placement.part < index) as u32;
        part.placements =
            placements.partition_point(|(placement, _)| placement.part <= index) as u32 - part.first_placement;
    }
    parts
}

impl Options {
    /// The options that shape the result, with the targets by name.
    pub(crate) fn record(&self) -> Result<Map<String, Value>> {
        let targets = Target::all_of(self)?.iter().map(|target| target.name().into()).collect();
        let attributes = BTreeSet::from_iter(self.attributes.iter().copied()).into_iter().collect();
        Ok(json!(Self { targets, attributes, ..self.clone() }).as_object().cloned().unwrap_or_default())
    }
}

/// Holds no path, time or thread count: they would change the bytes of an unchanged level.
pub fn record(scene: &Scene, options: Map<String, Value>, origin: Option<[f64; 3]>) -> Value {
    let sources = scene
        .sources
        .iter()
        .map(|source| json!({"uri": source.uri, "bytes": source.bytes, "xxh3": format!("{:016x}", source.checksum)}));
    let mut record = json!({
        "cook": concat!("bvhcook ", env!("CARGO_PKG_VERSION")),
        "options": options,
        "import": scene.import_options,
        "sources": Vec::from_iter(sources),
    });
    if let Some(origin) = origin {
        record["origin"] = json!(origin);
    }
    // Another crate in the same build may turn on serde_json's `preserve_order`.
    record.sort_all_objects();
    record
}
