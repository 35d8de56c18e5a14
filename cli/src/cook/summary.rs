//! Says what was written.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use bvhcook::Cooked;
use bvhcook::scene::RuleCount;
use indicatif::{HumanBytes, HumanCount};

use crate::failure::printable;
use crate::output::count;

pub fn warn(cooked: &Cooked, level: &Path) {
    for warning in &cooked.notes().warnings {
        let _ = writeln!(io::stderr(), "warning: {level:?}: {}", printable(warning));
    }
}

pub fn print(mut out: Box<dyn Write>, cooked: &Cooked, output: &Path, time: Duration) {
    // The level is written, so a closed pipe is no reason to fail.
    let _ = write(&mut out, cooked, output, time);
}

fn write(out: &mut dyn Write, cooked: &Cooked, output: &Path, time: Duration) -> io::Result<()> {
    let summary = cooked.summary();
    writeln!(
        out,
        "Wrote {}: {} in {:.2} s",
        output.to_string_lossy().replace(char::is_control, "?"),
        count(summary.triangles, "triangle"),
        time.as_secs_f64()
    )?;
    let targets = cooked.targets();
    let width = targets.iter().map(|(name, _)| name.len()).fold(8, usize::max);
    for (name, bytes) in targets {
        let role = if cooked.cpu_target() == Some(&name) { "  serves CPU queries" } else { "" };
        writeln!(out, "  {name:<width$} {:>11}{role}", HumanBytes(bytes).to_string())?;
    }
    if cooked.cpu_target().is_none() {
        writeln!(out, "No target serves CPU queries: add soa or packed to --targets")?;
    }
    for RuleCount { rule, kept, dropped } in &cooked.notes().rules {
        writeln!(out, "{rule} kept {} and dropped {}", count(*kept, "node"), HumanCount(*dropped))?;
    }
    if cooked.notes().triggers > 0 {
        writeln!(out, "Left out {}", count(cooked.notes().triggers, "trigger"))?;
    }
    if summary.degenerate_triangles > 0 {
        writeln!(out, "Dropped {} without area", count(summary.degenerate_triangles, "triangle"))?;
    }
    if summary.skipped_primitives > 0 {
        writeln!(out, "Skipped {} of points or lines", count(summary.skipped_primitives, "primitive"))?;
    }
    Ok(())
}
