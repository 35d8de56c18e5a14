//! `bvhcook export`: writes a level's cooked geometry back for any viewer, or a target's raw buffers.

mod buffers;
mod folder;

use std::path::{Path, PathBuf};

use bvhcook::{Inputs, Output, OutputKind, inspect};
use bvhcook_loader::Level;

use crate::failure::{Failure, Result};
use crate::output::{self, Force};

#[derive(clap::Args)]
pub struct Args {
    /// The cooked level
    file: PathBuf,
    /// Write this target's raw buffers and a manifest, into a folder
    #[arg(long)]
    target: Option<String>,
    /// The .glb file to write or, with --target, the folder
    #[arg(short, long, value_name = "FILE.glb|DIR")]
    output: PathBuf,
    #[command(flatten)]
    force: Force,
}

pub fn run(args: Args) -> Result<()> {
    match args.target {
        Some(_) if output::has_extension(&args.output, "glb") => {
            Err(Failure::Usage("every target holds the same triangles: leave --target out to write a .glb".into()))
        }
        Some(_) if args.output.as_os_str() == "-" => {
            Err(Failure::Usage("a target's buffers are several files: give --output a folder".into()))
        }
        Some(target) => buffers::write(&args.file, &target, &args.output, args.force),
        None => write_glb(&args.file, args.force.output(&args.output, OutputKind::Glb)),
    }
}

fn write_glb(file: &Path, output: Output) -> Result<()> {
    output::require_extension(output, "glb")?;
    Inputs::of(file).check_output(output.path)?;
    output.check()?;
    let level = Level::open(file)?;
    let parts = inspect::export_glb(&level).map_err(|found| Failure::Input(format!("{file:?}: {found}")))?;
    Ok(output.write(parts.iter().map(Vec::as_slice))?)
}
