//! Times bvhcook beside its peers, scene by scene. The method is in `docs/benchmarks.md`.

mod cooked;
mod embree;
mod geometry;
#[cfg(feature = "gpu")]
mod gpu;
mod race;
mod rays;
mod referee;
mod report;
mod shapes;
mod stage;
mod workloads;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::cooked::CookedFile;
use crate::embree::Embree;
use crate::geometry::Geometry;
use crate::race::Rules;
use crate::report::Report;
use crate::stage::Stage;
use crate::workloads::WORKLOADS;

/// Times bvhcook beside Embree and parry on the same queries, after checking that the answers agree.
#[derive(Parser)]
#[command(name = "tests/bench/run")]
struct Args {
    /// The levels to measure, as .gltf or .glb
    #[arg(required = true)]
    scenes: Vec<PathBuf>,
    /// Print a line of JSON for each scene and workload
    #[arg(long)]
    json: bool,
    /// Run only these workloads
    #[arg(long, value_name = "WORKLOADS", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name)))]
    only: Vec<String>,
    /// How often each side runs; its best time counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Time only bvhcook, and check no answers; implies --cpu-time
    #[arg(long)]
    no_peer: bool,
    /// Count CPU time in place of wall time, for a busy machine
    #[arg(long)]
    cpu_time: bool,
    /// Time the shaders beside an ordered traversal, in place of the other workloads
    #[arg(long, conflicts_with_all = ["only", "no_peer", "cpu_time"])]
    gpu: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if args.gpu {
        #[cfg(feature = "gpu")]
        return gpu::run(&args);
        #[cfg(not(feature = "gpu"))]
        anyhow::bail!("--gpu needs a build with `--features gpu`, which tests/bench/run makes");
    }
    let rules = Rules { rounds: args.rounds, cpu_time: args.cpu_time || args.no_peer };
    let embree = if args.no_peer {
        None
    } else {
        Some(Embree::load(std::env::var_os("EMBREE_LIBRARY").context("EMBREE_LIBRARY is not set")?.as_ref())?)
    };
    let chosen: Vec<_> = WORKLOADS
        .iter()
        .filter(|workload| args.only.is_empty() || args.only.iter().any(|name| name == workload.name))
        .collect();
    let targets: Vec<_> = chosen.iter().map(|workload| workload.target).collect();

    let mut report = Report::start(args.json);
    for path in &args.scenes {
        let mut scene = bvhcook::import(path, &bvhcook::ImportOptions::default())?;
        // So that we drop every triangle without area, as the peers' meshes do.
        scene.nodes.iter_mut().for_each(|node| node.as_written = None);
        let file = CookedFile::new(&scene, &targets)?;
        let geometry = Geometry::new(path, scene, file.has_instances)?;
        let stage = Stage::new(&geometry, &file, embree.as_ref(), rules);
        for workload in &chosen {
            let figures = (workload.measure)(&stage, workload.target)
                .with_context(|| format!("{} on {}", workload.name, path.display()))?;
            report.add(&geometry, workload.name, figures);
        }
    }
    report.finish();
    Ok(())
}
