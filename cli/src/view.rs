//! `bvhcook view`: writes a page that shows a cooked level and its findings, and opens it.

use std::io::{self, Write};
use std::path::PathBuf;

use bvhcook::validate::{self, Checks};
use bvhcook::{Inputs, OutputKind, inspect};
use bvhcook_loader::OpenOptions;

use crate::failure::{Failure, Result};
use crate::open::Opened;
use crate::output::{self, Force};

#[derive(clap::Args)]
pub struct Args {
    /// The cooked level, or a world's list
    file: PathBuf,
    /// Write the page here, and do not open it [default: the level's name with .html, beside it]
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
}

pub fn run(args: Args) -> Result<()> {
    let path = args.output.clone().unwrap_or_else(|| args.file.with_extension("html"));
    let page = args.force.output(&path, OutputKind::Page);
    output::require_extension(page, "html")?;
    Inputs::of(&args.file).check_output(&path)?;
    page.check()?;
    let opened = Opened::new(&args.file, OpenOptions::new().layouts(bvhcook::layouts::views()))?;
    let names = Vec::from_iter(opened.list(&args.file)?.into_iter().flat_map(|it| it.list.levels).map(|it| it.file));
    let report = validate::validate_file(&args.file, &Checks { gaps: true, ..Checks::default() });
    let title = args.file.file_name().unwrap_or_default().to_string_lossy();
    let parts = inspect::viewer_page(opened.levels(), &title, &names, &report).map_err(output::unsound(&args.file))?;
    page.write(parts.iter().map(String::as_bytes))?;

    let findings = output::count((report.errors + report.warnings) as u64, "finding");
    writeln!(output::beside(&[page]), "Wrote {path:?}, with {findings}").map_err(Failure::output)?;
    if args.output.is_none()
        && let Err(cause) = opener::open_browser(std::path::absolute(&path).as_ref().unwrap_or(&path))
    {
        let _ = writeln!(io::stderr(), "warning: cannot start a browser, so open the page yourself: {cause}");
    }
    Ok(())
}
