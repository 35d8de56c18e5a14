//! `bvhcook layout`: checks a layout's description, or turns it into code.

use std::io::Write;
use std::path::PathBuf;

use bvhcook::layouts::load;
use bvhcook::{Inputs, OutputKind};
use bvhcook_layout::{BUILT_IN, Layout, Variant};

use crate::failure::Result;
use crate::output::Force;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compile a description, and try it on a small level
    Check {
        /// A .layout file, or a built-in name
        file: String,
    },
    /// Print the code that reads a layout
    Emit {
        /// A .layout file, or a built-in name
        file: String,
        /// A view for the loader, a header, a view for the shader, or the description itself
        #[arg(long, value_enum)]
        lang: Lang,
        /// Write to this file
        #[arg(short, long)]
        output: Option<PathBuf>,
        #[command(flatten)]
        force: Force,
    },
    /// List the built-in layouts
    List,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Lang {
    Rust,
    C,
    Wgsl,
    Layout,
}

pub fn run(args: Args) -> Result<()> {
    let text = match args.action {
        Action::Check { file } => {
            let layout = load(&file)?;
            bvhcook::try_layout(&file)?;
            summary(layout.layout())
        }
        Action::List => BUILT_IN.iter().map(|(name, _)| Ok(summary(load(name)?.layout()))).collect::<Result<_>>()?,
        Action::Emit { file, lang, output, force } => {
            let interpreter = load(&file)?;
            let code = match (lang, interpreter.layout()) {
                (Lang::Rust, layout) => layout.rust(),
                (Lang::C, layout) => layout.c(),
                (Lang::Wgsl, layout) => layout.wgsl(),
                (Lang::Layout, layout) => layout.source.clone(),
            };
            match output {
                Some(path) => {
                    Inputs::of(file).check_output(&path)?;
                    let kind = if matches!(lang, Lang::Layout) { OutputKind::Description } else { OutputKind::Code };
                    return Ok(force.output(&path, kind).write([code.as_bytes()])?);
                }
                None => code,
            }
        }
    };
    crate::output::print(|out| out.write_all(text.as_bytes()))
}

fn summary(layout: &Layout) -> String {
    let Layout { name, width, order, triangles, .. } = layout;
    let [interior, leaf] = [Variant::Interior, Variant::Leaf].map(|variant| layout.node_bytes(variant));
    let rest = format!("{order:?} order, {triangles:?} triangles").to_lowercase();
    format!("{name:<12} {width} wide, {interior} bytes an interior node and {leaf} a leaf, {rest}\n")
}
