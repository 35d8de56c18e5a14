//! The `bvhcook` command: picks a subcommand, and turns its outcome into an exit status.

mod bench;
pub(crate) mod cook;
mod diff;
mod export;
pub(crate) mod failure;
mod inspect;
mod interrupt;
pub(crate) mod json;
mod layout;
mod manual;
pub(crate) mod open;
pub(crate) mod output;
pub(crate) mod progress;
mod query;
mod render;
mod shader;
mod strip;
mod validate;
mod view;

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use bvhcook_format::{MAJOR_VERSION, MINOR_VERSION};
use clap::error::ErrorKind;
use clap::{Args, FromArgMatches, Subcommand};

pub use crate::cook::settings::Settings;
use crate::failure::Result;

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (format {MAJOR_VERSION}.{MINOR_VERSION})", env!("CARGO_PKG_VERSION")));

const EXAMPLES: &str = r#"Examples:
  bvhcook level.gltf
  bvhcook level.glb -o level.bvh --targets gpu,q16
  bvhcook levels/*.glb --out-dir cooked --compress
  bvhcook inspect level.bvh
  bvhcook validate level.bvh --source level.gltf
  bvhcook view level.bvh
  bvhcook render level.bvh -o view.png
  echo '{"ray": {"origin": [0, 1, 0], "direction": [0, -1, 0]}}' | bvhcook query level.bvh

Exit status: 0 done, 1 bad input or a failed check, 2 wrong usage, 3 a file could not be read or written."#;

#[derive(Subcommand)]
enum Command {
    /// Cook a .gltf or .glb level (the default)
    Cook(Box<cook::Args>),
    /// Say what is in a cooked file
    Inspect(inspect::Args),
    /// Answer one JSON query a line, from standard input
    Query(query::Args),
    /// Check that cooked files are whole, sound, fresh and within budget
    Validate(validate::Args),
    /// Write a web page in which to fly through a cooked level and its faults, and open it
    View(view::Args),
    /// Draw a cooked level, or a heat map of its traversal cost
    Render(render::Args),
    /// Say which nodes changed between two cooks, and what that cost
    Diff(diff::Args),
    /// Time each target of a cooked level on this machine
    Bench(bench::Args),
    /// Write a cooked level's geometry back as a .glb, or a target's raw buffers
    Export(export::Args),
    /// Keep some of a cooked file's targets, without a rebuild
    Strip(strip::Args),
    /// Check a .layout file, or turn it into Rust, C or WGSL
    Layout(layout::Args),
    /// Print the shader that traverses a target
    Shader(shader::Args),
    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),
    /// Print the man page
    Man(manual::ManArgs),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Cook(args) => cook::run(*args),
            Self::Inspect(args) => inspect::run(args),
            Self::Query(args) => query::run(args),
            Self::Validate(args) => validate::run(args),
            Self::View(args) => view::run(args),
            Self::Render(args) => render::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Bench(args) => bench::run(args),
            Self::Export(args) => export::run(args),
            Self::Strip(args) => strip::run(args),
            Self::Layout(args) => layout::run(args),
            Self::Shader(args) => shader::run(args),
            Self::Completions(args) => manual::completions(args, command_line()),
            Self::Man(args) => manual::man(args, command_line()),
        }
    }
}

/// The whole command line: the cook's own arguments, or a subcommand.
fn command_line() -> clap::Command {
    Command::augment_subcommands(cook::Args::augment_args(clap::Command::new("bvhcook")))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .long_about(None)
        .version(VERSION.as_str())
        .after_help(EXAMPLES)
        .args_conflicts_with_subcommands(true)
        .subcommand_negates_reqs(true)
        .arg_required_else_help(true)
}

/// The cook would take a mistyped command for a level, and then complain of something else.
fn refuse_unknown_command(arguments: &[OsString]) {
    let Some(word) = arguments.get(1) else { return };
    if word.as_encoded_bytes().iter().all(u8::is_ascii_lowercase) && !Path::new(word).exists() {
        let commands = Command::augment_subcommands(clap::Command::new("bvhcook"));
        match commands.try_get_matches_from(["bvhcook".as_ref(), word.as_os_str()]) {
            Err(error) if error.kind() == ErrorKind::InvalidSubcommand => error.exit(),
            _ => {}
        }
    }
}

/// Does all that the command's process does, and returns its exit status. The first argument is the program's name.
///
/// It takes over the signals that end a process, and exits by itself for `--help` and for wrong usage.
pub fn run(arguments: Vec<OsString>) -> u8 {
    refuse_unknown_command(&arguments);
    interrupt::clean_up_on_interrupt();
    let matches = command_line().get_matches_from(arguments);
    let command = match matches.subcommand() {
        Some(_) => Command::from_arg_matches(&matches),
        None => FromArgMatches::from_arg_matches(&matches).map(Command::Cook),
    };
    match command.unwrap_or_else(|error| error.exit()).run() {
        Ok(()) => 0,
        Err(failure) => failure.report(),
    }
}
