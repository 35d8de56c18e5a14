//! `bvhcook strip`: keeps some of a file's targets, without a rebuild.

use std::path::PathBuf;
use std::time::Instant;

use bvhcook::{Error, OutputKind};

use crate::cook::summary::Written;
use crate::failure::Result;
use crate::output::{self, Force};

#[derive(clap::Args)]
pub struct Args {
    /// A cooked file
    file: PathBuf,
    /// The targets to keep
    #[arg(long, value_name = "LIST", value_delimiter = ',', required = true)]
    targets: Vec<String>,
    /// The file to write; it may be the one that is read
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    force: Force,
}

pub fn run(args: Args) -> Result<()> {
    let started = Instant::now();
    let output = args.force.output(&args.output, OutputKind::Level);
    output.check()?;
    let bytes = std::fs::read(&args.file).map_err(Error::io("cannot read", &args.file))?;
    let targets = Vec::from_iter(args.targets.iter().map(|target| target.trim()));
    let stripped =
        bvhcook::strip(&bytes, &targets).map_err(|error| Error::Input(format!("{:?}: {error}", args.file)))?;
    output.write(stripped.parts())?;
    if !args.quiet {
        Written::level(&stripped).print(output::beside(&[output]), &args.output, started.elapsed());
    }
    Ok(())
}
