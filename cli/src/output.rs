//! What the subcommands share in writing their results.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::Path;

use bvhcook::validate::Finding;
use bvhcook::{Output, OutputKind};
use indicatif::HumanCount;

use crate::failure::{Failure, Result};

/// Writes to standard output.
pub fn print(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(Failure::output)
}

/// A number and its noun.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

/// For `map_err`, where a file's trees turn out not to be sound.
pub fn unsound(file: &Path) -> impl FnOnce(Finding) -> Failure {
    move |found| Failure::Input(format!("{file:?}: {found}; `bvhcook validate` tells more"))
}

/// The flag of every command that writes a file.
#[derive(Clone, Copy, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Force {
    /// Let an output replace a file of another kind
    #[arg(long)]
    force: bool,
}

impl Force {
    pub fn output(self, path: &Path, kind: OutputKind) -> Output<'_> {
        Output { path, kind, force: self.force }
    }
}

/// Where messages go so that they do not land among these outputs' bytes.
pub fn beside(outputs: &[Output]) -> Box<dyn Write> {
    if outputs.iter().any(Output::is_stream) { Box::new(io::stderr().lock()) } else { Box::new(io::stdout().lock()) }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|given| given.eq_ignore_ascii_case(extension))
}

/// Refuses a file whose name would promise another format.
pub fn require_extension(output: Output, extension: &str) -> Result<()> {
    match output.is_stream() && !output.path.is_dir() || has_extension(output.path, extension) {
        true => Ok(()),
        false => Err(Failure::Usage(format!("the output {:?} must end in .{extension}", output.path))),
    }
}
