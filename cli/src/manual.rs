//! `bvhcook completions` and `bvhcook man`: the command line, described for shells and for `man`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use bvhcook::{Error, OutputKind};

use crate::failure::Result;
use crate::output::{self, Force};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  bvhcook completions bash > ~/.local/share/bash-completion/completions/bvhcook")]
pub struct CompletionsArgs {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bvhcook man | man -l -\n  bvhcook man --out-dir ~/.local/share/man/man1")]
pub struct ManArgs {
    /// Write the main page, and one for each subcommand, into this folder
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
}

pub fn completions(args: CompletionsArgs, mut command: clap::Command) -> Result<()> {
    // `generate` panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "bvhcook", &mut script);
    output::print(|out| out.write_all(&script))
}

pub fn man(args: ManArgs, command: clap::Command) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    let Some(folder) = args.out_dir else {
        return output::print(|out| clap_mangen::Man::new(command).render(out));
    };
    command.build();
    let (mut commands, mut pages) = (vec![command], Vec::new());
    while let Some(command) = commands.pop() {
        commands.extend(command.get_subcommands().cloned());
        let (page, mut text) = (clap_mangen::Man::new(command), Vec::new());
        page.render(&mut text).expect("a vector takes any write");
        pages.push((folder.join(page.get_filename()), text));
    }
    pages.iter().try_for_each(|(path, _)| args.force.output(path, OutputKind::Manual).check())?;
    fs::create_dir_all(&folder).map_err(Error::io("cannot make the folder", &folder))?;
    pages
        .iter()
        .try_for_each(|(path, text)| Ok(args.force.output(path, OutputKind::Manual).write([text.as_slice()])?))
}
