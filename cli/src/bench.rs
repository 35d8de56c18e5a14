//! `bvhcook bench`: times each target of a level on this machine.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use bvhcook::inspect::{self, Bench, Reach, Speed};
use bvhcook_loader::Level;
use indicatif::HumanCount;

use crate::failure::{Failure, Result};
use crate::{json, output};

#[derive(clap::Args)]
pub struct Args {
    /// The cooked level
    file: PathBuf,
    /// About how many rays of each kind
    #[arg(long, value_name = "N", default_value_t = 200_000, value_parser = clap::value_parser!(u32).range(128..=10_000_000))]
    rays: u32,
    /// Repeat the rays for this long, and keep each batch's quickest time
    #[arg(long, value_name = "S", default_value = "3", value_parser = seconds)]
    seconds: Duration,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("write 0 or more seconds")
}

pub fn run(args: Args) -> Result<()> {
    let level = Level::open(&args.file)?;
    let bench = inspect::bench(&level, args.rays as usize, args.seconds);
    let bench = bench.map_err(|found| Failure::Input(format!("{:?}: {found}", args.file)))?;
    output::print(|out| if args.json { json::write_line(out, &bench) } else { write_text(out, &bench) })
}

fn write_text(out: &mut impl Write, bench: &Bench) -> io::Result<()> {
    writeln!(out, "{:<24} {:>14} {:>10} {:>12}", "target", "bytes", "primary", "diffuse")?;
    for timing in &bench.targets {
        let show =
            |speed: Speed| format!("{:.2} {}", speed.rays_per_second / 1e6, if speed.pareto { '*' } else { ' ' });
        let (bytes, primary, diffuse) =
            (HumanCount(timing.bytes).to_string(), show(timing.primary), show(timing.diffuse));
        let note = if timing.code == Reach::Interpreted { "  interpreted" } else { "" };
        writeln!(out, "{}", format!("{:<24} {bytes:>14} {primary:>12} {diffuse:>12}{note}", timing.target).trim_end())?;
    }
    writeln!(out, "\nMillions of rays a second, in batches on one CPU thread.")?;
    let any = |code| bench.targets.iter().any(|timing| timing.code == code);
    if any(Reach::Compiled) {
        writeln!(
            out,
            "Layouts with a description, gpu and q16 among them, all run as compiled views behind one call."
        )?;
    }
    if any(Reach::Interpreted) {
        writeln!(
            out,
            "This program has no compiled view of an interpreted layout: a game's would be several times faster."
        )?;
    }
    writeln!(out, "* Pareto-optimal: no other target is both as fast and as small.")
}
