//! `bvhcook inspect`: says what is in a cooked file.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;

use bvhcook::inspect::{self, Levels, NodeCost, PlacedFile, Survey, TreeQuality};
use bvhcook_format::{Container, MAJOR_VERSION, MINOR_VERSION};
use bvhcook_loader::{OpenOptions, WorldList};
use indicatif::{HumanBytes, HumanCount};
use serde::Serialize;
use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::open::Opened;
use crate::{json, output};

/// The text shows this many names of a list; the JSON has them all.
const NAMES_SHOWN: usize = 32;

#[derive(clap::Args)]
pub struct Args {
    /// The cooked level, or a world's list
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// List this many of the costliest nodes
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

pub fn run(args: Args) -> Result<()> {
    let opened = Opened::new(&args.file, OpenOptions::new())?;
    let (record, list) = match &opened {
        Opened::Level(level) => {
            let unsound = |cause| Failure::Input(format!("{:?}: the cook's record is not JSON: {cause}", args.file));
            (serde_json::from_str(level.record()).map_err(unsound)?, None)
        }
        Opened::World(_) => {
            opened.list(&args.file)?.map(|it| (it.cook.unwrap_or_default(), Some(it.list))).unwrap_or_default()
        }
    };
    let mut survey = inspect::survey(opened.levels()).map_err(output::unsound(&args.file))?;
    survey.nodes.truncate(args.top);
    let contents = Contents::of(opened.levels(), record, list.as_ref(), survey);
    output::print(|out| if args.json { json::write_line(out, &contents) } else { contents.write_text(out) })
}

#[derive(Serialize)]
struct Contents<'a> {
    format: String,
    bytes: u64,
    triangles: u64,
    degenerate_triangles: u64,
    skipped_primitives: u64,
    surface_area: f64,
    bounds: Option<Bounds>,
    origin: Option<[f64; 3]>,
    placements: u64,
    layers: Vec<&'a str>,
    parts: Vec<Option<&'a str>>,
    materials: Vec<Material<'a>>,
    targets: BTreeMap<&'a str, Target>,
    /// The target that a game gets when it names none.
    cpu_target: &'a str,
    /// Of a world, each file once.
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<File<'a>>>,
    sections: Vec<Section>,
    costliest_nodes: Vec<NodeCost>,
    record: Value,
}

#[derive(Serialize)]
struct Bounds {
    min: [f32; 3],
    max: [f32; 3],
}

#[derive(Serialize)]
struct Material<'a> {
    name: Option<&'a str>,
    alpha_mode: String,
    double_sided: bool,
    extras: Option<serde_json::Value>,
}

impl<'a> From<bvhcook_loader::Material<'a>> for Material<'a> {
    fn from(
        bvhcook_loader::Material { name, alpha_mode, double_sided, extras, .. }: bvhcook_loader::Material<'a>,
    ) -> Self {
        let extras = extras.and_then(|json| serde_json::from_str(json).ok());
        Self { name, alpha_mode: format!("{alpha_mode:?}").to_uppercase(), double_sided, extras }
    }
}

#[derive(Serialize)]
struct File<'a> {
    file: &'a str,
    uses: usize,
    bytes: u64,
    triangles: u64,
}

#[derive(Serialize)]
struct Target {
    bytes: u64,
    /// `None` for a layout that this program does not know.
    tree: Option<TreeQuality>,
}

#[derive(Serialize)]
struct Section {
    name: String,
    /// A world's sections are sums over its files, and have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u64>,
    records: u64,
    bytes: u64,
    stored_bytes: u64,
}

impl<'a> Contents<'a> {
    fn of(levels: Levels<'a>, record: Value, list: Option<&'a WorldList>, Survey { mut trees, nodes }: Survey) -> Self {
        let (view, files) = (levels.view(), levels.files());
        let (summary, containers) = (view.summary(), Vec::from_iter(files.iter().map(|file| file.level.container())));
        let mut targets = BTreeMap::new();
        for (file, name) in containers.iter().flat_map(|file| file.targets().map(move |name| (file, name))) {
            targets.entry(name).or_insert_with(|| Target { bytes: 0, tree: trees.remove(name) }).bytes +=
                file.target_bytes(name);
        }
        let named = |list: &'a WorldList, PlacedFile { level, poses, .. }: &PlacedFile| {
            let (bytes, triangles) = (level.container().header().file_bytes, level.summary().triangles);
            Some(File { file: &list.levels.get(poses[0].0)?.file, uses: poses.len(), bytes, triangles })
        };
        let newest = containers.iter().map(|file| (file.header().major, file.header().minor)).max();
        let (major, minor) = newest.unwrap_or((MAJOR_VERSION, MINOR_VERSION));
        let with_rest = |count: u64, key| count.saturating_add(record["in_no_cell"][key].as_u64().unwrap_or(0));
        Self {
            format: format!("{major}.{minor}"),
            bytes: containers.iter().map(|file| file.header().file_bytes).sum(),
            triangles: summary.triangles,
            degenerate_triangles: with_rest(summary.degenerate_triangles, "degenerate_triangles"),
            skipped_primitives: with_rest(summary.skipped_primitives, "skipped_primitives"),
            surface_area: summary.surface_area,
            bounds: levels.bounds().map(|bounds| Bounds { min: bounds.min, max: bounds.max }),
            origin: serde_json::from_value(record["origin"].clone()).ok(),
            placements: files.iter().map(|file| (file.level.tables().placements.len() * file.poses.len()) as u64).sum(),
            layers: view.layer_names().collect(),
            parts: files.iter().flat_map(|file| file.level.parts()).map(|part| part.name()).collect(),
            materials: materials(&files),
            targets,
            cpu_target: view.target(),
            files: list.map(|list| files.iter().filter_map(|file| named(list, file)).collect()),
            sections: sections(&containers, list.is_none()),
            costliest_nodes: nodes,
            record,
        }
    }

    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "format      {}, {}", self.format, HumanBytes(self.bytes))?;
        writeln!(out, "triangles   {}", HumanCount(self.triangles))?;
        if self.degenerate_triangles + self.skipped_primitives > 0 {
            let [triangles, primitives] = [self.degenerate_triangles, self.skipped_primitives].map(HumanCount);
            writeln!(out, "left out    triangles without area: {triangles}; point or line primitives: {primitives}")?;
        }
        if let Some(Bounds { min, max }) = &self.bounds {
            writeln!(out, "area        {}", self.surface_area as f32)?;
            writeln!(out, "bounds      {min:?} to {max:?}")?;
        }
        if let Some(origin) = self.origin {
            writeln!(out, "origin      {origin:?} in the source")?;
        }
        writeln!(out, "placements  {}", HumanCount(self.placements))?;
        writeln!(out, "layers      {}", names(self.layers.iter().copied().map(Some)))?;
        writeln!(out, "parts       {}", names(self.parts.iter().copied()))?;
        writeln!(out, "materials   {}", names(self.materials.iter().map(|material| material.name)))?;
        if let Some(files) = &self.files {
            let levels = output::count(files.iter().map(|file| file.uses as u64).sum(), "level");
            writeln!(out, "world       {levels} in {}", output::count(files.len() as u64, "file"))?;
        }
        if !self.record.is_null() {
            write!(out, "record      ")?;
            json::write_line(out, &self.record)?;
        }

        writeln!(out, "\n{:<24} {:>14} {:>14}", "target", "bytes", "a triangle")?;
        for (&name, &Target { bytes, .. }) in &self.targets {
            let each =
                if self.triangles > 0 { format!("{:.1}", bytes as f64 / self.triangles as f64) } else { "-".into() };
            let note = if name == self.cpu_target { "  serves CPU queries" } else { "" };
            writeln!(out, "{name:<24} {:>14} {each:>14}{note}", HumanCount(bytes).to_string())?;
        }

        self.write_trees(out)?;
        self.write_sections(out)?;
        self.write_costliest(out)
    }

    fn write_trees(&self, out: &mut impl Write) -> io::Result<()> {
        let mut row = |name: &str, cells: [String; 7]| {
            writeln!(out, "{name:<15}{}", cells.map(|cell| format!(" {cell:>11}")).concat())
        };
        row(
            "\ntree           ",
            ["nodes", "leaves", "depth", "leaf size", "split", "SAH cost", "steps a ray"].map(String::from),
        )?;
        for (name, tree) in self.targets.iter().filter_map(|(name, target)| Some((name, target.tree.as_ref()?))) {
            let each = |count: u64| tree.leaf_triangles as f64 / count.max(1) as f64;
            let [nodes, leaves] = [tree.nodes, tree.leaves].map(|count| HumanCount(count).to_string());
            let [size, sah, cost] = [each(tree.leaves), tree.sah_cost, tree.cost].map(|value| format!("{value:.1}"));
            let split = format!("+{:.1}%", (each(tree.stored_triangles) - 1.0).max(0.0) * 100.0);
            row(name, [nodes, leaves, tree.depth.to_string(), size, split, sah, cost])?;
        }
        Ok(())
    }

    fn write_costliest(&self, out: &mut impl Write) -> io::Result<()> {
        if !self.costliest_nodes.is_empty() {
            writeln!(out, "\n{:>7} {:>14}  costliest nodes", "cost", "triangles")?;
        }
        self.costliest_nodes.iter().try_for_each(|NodeCost { node, triangles, share }| {
            writeln!(out, "{:>6.1}% {:>14}  {node}", share * 100.0, HumanCount(*triangles).to_string())
        })
    }

    fn write_sections(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "\n{:<24} {:>14} {:>14} {:>7}", "section", "bytes", "records", "share")?;
        for section in &self.sections {
            let [stored, records] = [section.stored_bytes, section.records].map(|count| HumanCount(count).to_string());
            let share = section.stored_bytes as f64 / self.bytes as f64 * 100.0;
            write!(out, "{:<24} {stored:>14} {records:>14} {share:>6.1}%", section.name)?;
            if section.stored_bytes != section.bytes {
                write!(out, "  compressed from {}", HumanCount(section.bytes))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

/// Each cook's, once. A cell has blanks for those that it does not use.
fn materials<'a>(files: &[PlacedFile<'a>]) -> Vec<Material<'a>> {
    let mut all = BTreeMap::new();
    for &PlacedFile { level, cook, .. } in files {
        let used = BTreeSet::from_iter(level.tables().primitives.iter().map(|primitive| primitive.material));
        for (material, index) in level.materials().zip(0..) {
            if used.contains(&index) || !all.contains_key(&(cook, index)) {
                all.insert((cook, index), Material::from(material));
            }
        }
    }
    all.into_values().collect()
}

/// Those of one name are summed.
fn sections(files: &[Container], has_offsets: bool) -> Vec<Section> {
    let (mut sums, mut places) = (Vec::new(), BTreeMap::new());
    for section in files.iter().flat_map(Container::sections) {
        let place = *places.entry(section.id().to_string()).or_insert_with_key(|name| {
            let offset = has_offsets.then_some(section.offset);
            sums.push(Section { name: name.clone(), offset, records: 0, bytes: 0, stored_bytes: 0 });
            sums.len() - 1
        });
        let sum = &mut sums[place];
        sum.records = sum.records.saturating_add(section.bytes / u64::from(section.stride));
        sum.bytes = sum.bytes.saturating_add(section.bytes);
        sum.stored_bytes += section.stored_bytes;
    }
    sums
}

/// Quoted and escaped, since a level may name things anything.
fn names<'a>(names: impl ExactSizeIterator<Item = Option<&'a str>>) -> String {
    let count = names.len();
    let quote = |name: Option<&str>| name.map_or("unnamed".into(), |name| format!("{name:?}"));
    let shown = names.take(NAMES_SHOWN).map(quote).collect::<Vec<_>>().join(", ");
    match count {
        0 => "none".into(),
        1..=NAMES_SHOWN => shown,
        _ => format!("{shown} and {} more", count - NAMES_SHOWN),
    }
}
