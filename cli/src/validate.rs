//! `bvhcook validate`: checks cooked files, and reports as text, JSON or JUnit XML.

mod junit;
mod outcome;

use std::path::PathBuf;

use bvhcook::validate::{self, Budget, Checks, Code, Rules, Severity, Source};
use outcome::{Checked, Outcome};

use crate::cook::settings::Settings;
use crate::failure::{Failure, Result};
use crate::{json, output};

#[derive(clap::Args)]
pub struct Args {
    /// The cooked levels, or worlds' lists
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Check that they are cooks of this glTF as it is now; give it once, or once for each file in order
    #[arg(long, value_name = "LEVEL")]
    source: Vec<PathBuf>,
    /// A folder in which the source's buffers may lie, besides its own
    #[arg(long, value_name = "DIR", requires = "source")]
    asset_root: Option<PathBuf>,
    /// Check that they were cooked with the options in this TOML file, and no others
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Check the limits on bytes, triangles, depth and traversal cost in this TOML file
    #[arg(long, value_name = "FILE")]
    budget: Option<PathBuf>,
    /// Also look for cracks, holes and flipped faces
    #[arg(long)]
    gaps: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Leave out the warnings with this code; repeatable
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = warning)]
    allow: Vec<Code>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Print JUnit XML
    #[arg(long, conflicts_with = "json")]
    junit: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (files, sources) = (args.files.len(), args.source.len());
    if sources > 1 && sources != files {
        return Err(Failure::Usage(format!("--source is given {sources} times: give it once, or once for each file")));
    }
    let budget = args.budget.as_ref().map(Budget::read).transpose()?.unwrap_or_default();
    let cook = args.config.as_deref().map(Settings::read).transpose()?.map(|it| (it.cells, it.into_options()));
    let rules =
        cook.as_ref().map(|(cells, (import, options))| Rules::new(import, options).map(|it| it.with_cells(*cells)));
    let rules = rules.transpose()?;
    let asset_root = args.asset_root.or(cook.and_then(|(_, (import, _))| import.asset_root));
    let checks = Checks { source: None, rules, budget, gaps: args.gaps, allowed: args.allow };
    // Each file's checks are parallel, so one at a time keeps the cores busy and the memory to one level's.
    let checked = args.files.iter().enumerate().map(|(index, file)| {
        let source = args.source.get(index).or(args.source.first());
        let source = source.map(|path| Source { path: path.clone(), asset_root: asset_root.clone() });
        let report = validate::validate_file(file, &Checks { source, ..checks.clone() });
        Checked { file: file.display().to_string(), passed: report.passes(args.strict), report }
    });
    let checked = Vec::from_iter(checked);
    let failed = checked.iter().filter(|file| !file.passed).count();
    let unreadable = checked.iter().flat_map(|file| &file.report.findings).any(|found| found.code == Code::Unreadable);
    let outcome = Outcome { passed: failed == 0, files: checked };
    let printed = output::print(|out| match (args.json, args.junit) {
        (true, _) => json::write_line(out, &outcome),
        (_, true) => junit::write(out, &outcome),
        _ => outcome.files.iter().try_for_each(|file| file.write_text(out)),
    });
    // A closed pipe must not turn a failed check into a success.
    let message = format!("{failed} of {} failed", output::count(files as u64, "file"));
    match failed {
        0 => printed,
        _ if unreadable => Err(Failure::Io(message)),
        _ => Err(Failure::Input(message)),
    }
}

fn warning(name: &str) -> Result<Code, String> {
    let warnings = || Code::ALL.iter().copied().filter(|code| code.severity() == Severity::Warning);
    warnings().find(|code| code.name() == name).ok_or_else(|| {
        format!("only a warning can be allowed: {}", Vec::from_iter(warnings().map(Code::name)).join(", "))
    })
}
