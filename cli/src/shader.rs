//! `bvhcook shader`: prints the shader that traverses a target.

use std::io::Write;
use std::path::PathBuf;

use bvhcook_loader::OpenOptions;
use bvhcook_loader::gpu::{Bindings, Limits, Memory, Shader, TARGETS};

use crate::failure::Result;

const MOST_BINDINGS: u32 = 24;

#[derive(clap::Args)]
pub struct Args {
    /// The target to traverse: gpu8, gpu, q16, gpu-bake, another built-in layout, or a .layout file [default: gpu, or
    /// the fastest in the level of --for]
    #[arg(long)]
    target: Option<String>,
    /// Leave out what this cooked level does not need, which makes the shader quicker
    #[arg(long = "for", value_name = "LEVEL")]
    level: Option<PathBuf>,
    /// The shading language; spirv is binary
    #[arg(long, value_enum, default_value_t = Lang::Wgsl)]
    lang: Lang,
    /// The bind group of the level
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u32).range(..32))]
    group: u32,
    /// The bindings of 128 MiB that the level is split across [default: 1, or as many as the level of --for needs]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_BINDINGS)))]
    bindings: Option<u32>,
    /// Add compute entry points that answer a buffer of rays; SPIR-V always has them
    #[arg(long)]
    entry_points: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Lang {
    Wgsl,
    Glsl,
    Hlsl,
    Msl,
    Spirv,
}

pub fn run(args: Args) -> Result<()> {
    let mut shader = match &args.level {
        Some(path) => {
            let options = OpenOptions::new().layouts(bvhcook::layouts::views()).prefer(&TARGETS);
            let level = args.target.as_deref().map_or(options, |target| options.target(target)).open(path)?;
            // With `--bindings`, the cut is the user's own.
            let binding_bytes = if args.bindings.is_some() { u64::MAX } else { Limits::WEBGPU.binding_bytes };
            Shader::of(&level)?.fit(&Memory::new(&level, Limits { binding_bytes, bindings: MOST_BINDINGS })?)
        }
        None => for_any_level(args.target.as_deref().unwrap_or("gpu"))?,
    };
    if let Some(count) = args.bindings {
        shader = shader.bindings(Bindings { count, bytes: Limits::WEBGPU.binding_bytes });
    }
    let wgsl = match args.entry_points || args.lang == Lang::Spirv {
        true => shader.wgsl_with_entry_points(args.group, u32::from(args.group == 0)),
        false => shader.wgsl(args.group),
    };
    let bytes = translate(wgsl, args.lang)?;
    crate::output::print(|out| out.write_all(&bytes))
}

fn for_any_level(target: &str) -> Result<Shader> {
    Shader::for_target(target).or_else(|_| Ok(Shader::from_view(bvhcook::layouts::load(target)?.layout().wgsl())))
}

#[cfg(feature = "gpu")]
fn translate(wgsl: String, lang: Lang) -> Result<Vec<u8>> {
    use bvhcook::gpu::Language;

    let language = match lang {
        Lang::Wgsl => return Ok(wgsl.into()),
        Lang::Glsl => Language::Glsl,
        Lang::Hlsl => Language::Hlsl,
        Lang::Msl => Language::Msl,
        Lang::Spirv => Language::Spirv,
    };
    Ok(bvhcook::gpu::translate(&wgsl, language)?)
}

#[cfg(not(feature = "gpu"))]
fn translate(wgsl: String, lang: Lang) -> Result<Vec<u8>> {
    match lang {
        Lang::Wgsl => Ok(wgsl.into()),
        _ => Err(crate::failure::Failure::without_gpu("a --lang other than wgsl")),
    }
}
