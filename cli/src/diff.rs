//! `bvhcook diff`: says what changed between two cooked levels.

use std::io::{self, Write};
use std::path::PathBuf;

use bvhcook::inspect::{self, Diff, NodeChange};
use bvhcook_loader::Level;
use indicatif::HumanCount;

use crate::failure::Result;
use crate::{json, output};

/// The text shows this many nodes of each kind; the JSON has them all.
const NODES_SHOWN: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// The earlier cook
    old: PathBuf,
    /// The later cook
    new: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (old, new) = (Level::open(&args.old)?, Level::open(&args.new)?);
    let diff =
        inspect::diff([&old, &new]).map_err(|(side, found)| output::unsound([&args.old, &args.new][side])(found))?;
    output::print(|out| if args.json { json::write_line(out, &diff) } else { write_text(out, &diff) })
}

fn write_text(out: &mut impl Write, diff: &Diff) -> io::Result<()> {
    let Diff { added, removed, changed, unchanged, .. } = diff;
    for (sign, nodes) in [('+', added), ('-', removed), ('~', changed)] {
        for NodeChange { node, triangles: [old, new], changes } in nodes.iter().take(NODES_SHOWN) {
            let mut notes = Vec::from_iter(changes.iter().map(|change| format!("{change:?}").to_lowercase()));
            notes.push(match sign == '~' && old != new {
                true => format!("{} to {}", HumanCount(*old), output::count(*new, "triangle")),
                false => output::count(*old.max(new), "triangle"),
            });
            writeln!(out, "{sign} {node}: {}", notes.join(", "))?;
        }
        if nodes.len() > NODES_SHOWN {
            writeln!(out, "{sign} and {} more", nodes.len() - NODES_SHOWN)?;
        }
    }
    let [added, removed, changed] = [added, removed, changed].map(Vec::len);
    writeln!(out, "nodes: {added} added, {removed} removed, {changed} changed, {unchanged} the same")?;

    writeln!(out, "\n{:<24} {:>14} {:>14} {:>9}", "", "old", "new", "change")?;
    let whole = |value: f64| HumanCount(value as u64).to_string();
    write_row(out, "triangles", diff.triangles.map(|count| Some(count as f64)), whole)?;
    write_row(out, "file bytes", diff.bytes.map(|count| Some(count as f64)), whole)?;
    for (name, target) in &diff.targets {
        write_row(out, &format!("{name} bytes"), target.bytes.map(|bytes| bytes.map(|count| count as f64)), whole)?;
        write_row(out, &format!("{name} steps a ray"), target.cost, |steps| format!("{steps:.2}"))?;
    }
    Ok(())
}

fn write_row(out: &mut impl Write, label: &str, values: [Option<f64>; 2], show: fn(f64) -> String) -> io::Result<()> {
    let change = match values {
        [Some(old), Some(new)] if old == new => "same".into(),
        [Some(old), Some(new)] if old > 0.0 => format!("{:+.1}%", (new / old - 1.0) * 100.0),
        _ => "-".into(),
    };
    let [old, new] = values.map(|value| value.map_or("-".into(), show));
    writeln!(out, "{label:<24} {old:>14} {new:>14} {change:>9}")
}
