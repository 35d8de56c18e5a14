//! Says what was written.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use bvhcook::scene::{Notes, RuleCount};
use bvhcook::{CellChanges, Cooked, CookedCells};
use bvhcook_format::Summary;
use indicatif::{HumanBytes, HumanCount};

use crate::failure::printable;
use crate::output::count;

/// A level or a world, as far as the summary tells of it.
pub struct Written {
    summary: Summary,
    notes: Notes,
    targets: Vec<(String, u64)>,
    cpu_target: Option<String>,
    cells: Option<CellChanges>,
}

impl Written {
    pub fn level(cooked: &Cooked) -> Self {
        let (summary, notes, cpu_target) =
            (*cooked.summary(), cooked.notes().clone(), cooked.cpu_target().map(String::from));
        Self { summary, notes, targets: cooked.targets(), cpu_target, cells: None }
    }

    pub fn cells(cooked: &CookedCells, changes: CellChanges) -> Self {
        let mut first = Self::level(&cooked.cells()[0].1);
        for (_, cell) in &cooked.cells()[1..] {
            first.targets.iter_mut().zip(cell.targets()).for_each(|((_, total), (_, bytes))| *total += bytes);
        }
        Self { summary: *cooked.summary(), notes: cooked.notes().clone(), cells: Some(changes), ..first }
    }

    pub fn warn(&self, level: &Path) {
        for warning in &self.notes.warnings {
            let _ = writeln!(io::stderr(), "warning: {level:?}: {}", printable(warning));
        }
    }

    pub fn print(&self, mut out: Box<dyn Write>, output: &Path, time: Duration) {
        // The level is written, so a closed pipe is no reason to fail.
        let _ = write(&mut out, self, output, time);
    }
}

fn write(out: &mut dyn Write, written: &Written, output: &Path, time: Duration) -> io::Result<()> {
    let Written { summary, notes, targets, cpu_target, cells } = written;
    writeln!(
        out,
        "Wrote {}: {} in {:.2} s",
        output.to_string_lossy().replace(char::is_control, "?"),
        count(summary.triangles, "triangle"),
        time.as_secs_f64()
    )?;
    let width = targets.iter().map(|(name, _)| name.len()).fold(8, usize::max);
    for (name, bytes) in targets {
        let role = if cpu_target.as_ref() == Some(name) { "  serves CPU queries" } else { "" };
        writeln!(out, "  {name:<width$} {:>11}{role}", HumanBytes(*bytes).to_string())?;
    }
    if let &Some(CellChanges { written, unchanged, removed }) = cells {
        let all = count((written + unchanged) as u64, "cell");
        writeln!(out, "{all}: {written} written and {unchanged} unchanged; {removed} removed")?;
    }
    if cpu_target.is_none() {
        writeln!(out, "No target serves CPU queries: add soa or packed to --targets")?;
    }
    for RuleCount { rule, kept, dropped } in &notes.rules {
        writeln!(out, "{rule} kept {} and dropped {}", count(*kept, "node"), HumanCount(*dropped))?;
    }
    if notes.triggers > 0 {
        writeln!(out, "Left out {}", count(notes.triggers, "trigger"))?;
    }
    if summary.degenerate_triangles > 0 {
        writeln!(out, "Dropped {} without area", count(summary.degenerate_triangles, "triangle"))?;
    }
    if summary.skipped_primitives > 0 {
        writeln!(out, "Skipped {} of points or lines", count(summary.skipped_primitives, "primitive"))?;
    }
    Ok(())
}
