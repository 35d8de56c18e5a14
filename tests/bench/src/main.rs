//! Times bvhcook beside its peers, scene by scene. The method is in `docs/benchmarks.md`.

mod bodies;
mod cooked;
mod embree;
mod forest;
mod generated;
mod geometry;
#[cfg(feature = "gpu")]
mod gpu;
mod jolt;
mod library;
mod open_world;
mod race;
mod rays;
mod referee;
mod report;
mod shapes;
mod stage;
mod workloads;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::cooked::CookedFile;
use crate::forest::Tree;
use crate::geometry::Geometry;
use crate::race::Rules;
use crate::report::Report;
use crate::stage::{Peers, Stage};
use crate::workloads::{WORKLOADS, Workload};

/// Times bvhcook beside Embree, Jolt and parry on the same queries, after checking that the answers agree.
#[derive(Parser)]
#[command(name = "tests/bench/run")]
struct Args {
    /// The levels to measure, as .gltf or .glb
    #[arg(required_unless_present = "generated")]
    scenes: Vec<PathBuf>,
    /// Also measure a low-poly arena and an instanced town
    #[arg(long, conflicts_with_all = ["forest", "gpu"])]
    generated: bool,
    /// Hold every side to AVX2, as on most players' machines
    #[arg(long, conflicts_with = "gpu")]
    avx2: bool,
    /// Print a line of JSON for each scene and workload
    #[arg(long)]
    json: bool,
    /// Run only these workloads
    #[arg(long, value_name = "WORKLOADS", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name)))]
    only: Vec<String>,
    /// Run every workload on this target, in place of its own
    #[arg(long)]
    target: Option<String>,
    /// How often each side runs; its best time counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Time only bvhcook, and check no answers; implies --cpu-time
    #[arg(long)]
    no_peer: bool,
    /// Count CPU time in place of wall time, for a busy machine
    #[arg(long)]
    cpu_time: bool,
    /// Plant each scene 1,600 times, with its cut-outs, and run primary, diffuse and shadow on that forest
    #[arg(long, conflicts_with = "gpu")]
    forest: bool,
    /// Time the shaders beside an ordered traversal, in place of the other workloads
    #[arg(long, conflicts_with_all = ["only", "target", "no_peer", "cpu_time"])]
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
    let peers = (!args.no_peer).then(|| Peers::load(args.avx2)).transpose()?;
    let (mut report, mut failures) = (Report::start(args.json), 0);
    let mut fail = |what: String, error: anyhow::Error| {
        eprintln!("{what}: {error:#}");
        failures += 1;
    };
    let files = args.scenes.iter().map(|path| {
        let level = match args.forest {
            true => forest::plant(path).and_then(|(scene, tree)| Ok((Geometry::new(path, scene)?, Some(tree)))),
            false => Geometry::import(path).map(|geometry| (geometry, None)),
        };
        (path.display().to_string(), level)
    });
    let generated = generated::LEVELS.into_iter().filter(|_| args.generated).map(|(name, generate)| {
        (name.to_owned(), Geometry::new(name.as_ref(), generate()).map(|geometry| (geometry, None)))
    });
    for (name, level) in files.chain(generated) {
        if let Err(error) = level.and_then(|level| measure_scene(&args, level, peers.as_ref(), &mut report, &mut fail))
        {
            fail(name, error);
        }
    }
    report.finish();
    ensure!(failures == 0, "{failures} of the scenes and workloads failed");
    Ok(())
}

/// A workload that fails goes to `fail`, and the others still run.
fn measure_scene(
    args: &Args,
    (mut geometry, tree): (Geometry, Option<Tree>),
    peers: Option<&Peers>,
    report: &mut Report,
    fail: &mut impl FnMut(String, anyhow::Error),
) -> Result<()> {
    let is_chosen = |workload: &&Workload| {
        (!args.forest || ["primary", "diffuse", "shadow"].contains(&workload.name))
            && (args.only.is_empty() || args.only.iter().any(|name| name == workload.name))
    };
    let chosen: Vec<_> = WORKLOADS.iter().filter(is_chosen).collect();
    let targets: Vec<_> = chosen.iter().map(|workload| args.target.as_deref().unwrap_or(workload.target)).collect();

    let file = CookedFile::new(&geometry.scene, &targets)?;
    // Instancing trades speed for size, so a peer is held to it only if we are too.
    geometry.instanced.take_if(|_| !file.has_instances);
    let rules = Rules { rounds: args.rounds, cpu_time: args.cpu_time || args.no_peer, avx2: args.avx2 };
    let stage = Stage::new(&geometry, tree.as_ref(), &file, peers, rules);
    for (workload, target) in chosen.into_iter().zip(targets) {
        let measured = catch_unwind(AssertUnwindSafe(|| (workload.measure)(&stage, target)));
        match measured.unwrap_or_else(|_| Err(anyhow!("it panicked"))) {
            Ok(figures) => report.add(&geometry, workload.name, figures),
            Err(error) => fail(format!("{} on {}", workload.name, geometry.name), error),
        }
    }
    Ok(())
}
