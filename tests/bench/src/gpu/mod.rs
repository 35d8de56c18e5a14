//! Checks our shaders' answers, and times them beside an ordered traversal. The method is in `docs/gpu.md`.

mod check;
mod kernel;
mod table;

use std::cell::Cell;
use std::iter::{repeat, zip};

use anyhow::{Result, ensure};
use bvhcook::{ImportOptions, Instances, Options};
use bvhcook_loader::gpu::{Filter, GpuLevel, RawHit, Tracer, wgpu};
use bvhcook_loader::{Level, OpenOptions, Ray};
use check::Truth;
use kernel::{Answer, Gpu, Kernel, Work};
use table::{Row, Table};

use crate::geometry::Geometry;
use crate::{Args, rays};

const TARGETS: [&str; 3] = ["gpu8", "gpu", "q16"];
/// A frame of 1920 by 1080, or so.
const RAYS: usize = 1 << 21;
/// Enough for a mean, where the rays run on a CPU and their time means nothing.
const SOFTWARE_RAYS: usize = 1 << 15;
/// Enough to bring a GPU's clocks up.
const WARM_UP_ROUNDS: u32 = 20;
/// With more, a race would need more timestamps than a set holds.
const MOST_ROUNDS: u32 = 100;

/// A form of the baseline. `baseline.wgsl` says what each field does.
#[derive(Clone, Copy)]
struct Baseline {
    while_while: bool,
    rays_a_thread: u32,
    far_first: bool,
}

impl Baseline {
    /// The first is plain.
    fn forms(any_hit: bool) -> Vec<Self> {
        let orders = [false, true].into_iter().filter(|&far_first| any_hit || !far_first);
        let loops = |far_first| {
            [(true, 1), (false, 1), (false, 8)].map(|(while_while, rays_a_thread)| Self {
                while_while,
                rays_a_thread,
                far_first,
            })
        };
        orders.flat_map(loops).collect()
    }

    fn is_plain(self) -> bool {
        self.rays_a_thread == 1 && !self.far_first
    }
}

struct Workload {
    /// What follows `shader-TARGET` in its name.
    suffix: &'static str,
    rays: fn(&Geometry, usize) -> Vec<Ray>,
    any_hit: bool,
}

const WORKLOADS: [Workload; 4] = [
    Workload { suffix: "", rays: rays::diffuse, any_hit: false },
    Workload { suffix: "-occluded", rays: rays::diffuse, any_hit: true },
    Workload { suffix: "-shadow", rays: rays::shadow, any_hit: true },
    Workload { suffix: "-primary", rays: rays::primary, any_hit: false },
];

pub fn run(args: &Args) -> Result<()> {
    let adapter = bvhcook::gpu::adapter()?;
    let (info, (device, queue)) = (adapter.get_info(), bvhcook::gpu::device(&adapter, adapter.limits())?);
    ensure!(device.features().contains(wgpu::Features::TIMESTAMP_QUERY), "{} has no timestamp queries", info.name);
    let software = info.device_type == wgpu::DeviceType::Cpu;
    let caveat = if software { ", which is a CPU: its times are no GPU figure" } else { "" };
    eprintln!("On {} with {} {}{caveat}", info.name, info.driver, info.driver_info);
    let (count, rounds) = if software { (SOFTWARE_RAYS, 1) } else { (RAYS, args.rounds.min(MOST_ROUNDS)) };
    let (mut table, mut faults) = (Table::start(args.json, info.name, software), 0);
    for path in &args.scenes {
        let geometry = Geometry::new(path, bvhcook::import(path, &ImportOptions::default())?)?;
        let stage = Stage::new(Gpu { device: &device, queue: &queue }, &geometry, rounds)?;
        stage.check(" at edges", &check::rays_at_edges(&geometry, count));
        for workload in &WORKLOADS {
            stage.measure(workload, &(workload.rays)(&geometry, count))?.into_iter().for_each(|row| table.add(row));
        }
        faults += stage.faults.get();
    }
    table.finish();
    ensure!(faults == 0, "{faults} checks of answers failed");
    eprintln!("Every answer was checked against the CPU's, and no ray leaked.");
    Ok(())
}

/// One scene on the GPU, for every side.
struct Stage<'a> {
    gpu: Gpu<'a>,
    geometry: &'a Geometry,
    rounds: u32,
    on_cpu: Level<'static>,
    /// One for each of [`TARGETS`].
    tracers: Vec<Tracer>,
    /// The pieces, nodes and triangles of `gpu`, cooked as ours is but with any instances flattened.
    flattened: Vec<wgpu::Buffer>,
    pieces: usize,
    faults: Cell<u32>,
}

impl<'a> Stage<'a> {
    fn new(gpu: Gpu<'a>, geometry: &'a Geometry, rounds: u32) -> Result<Self> {
        let cook = |targets: &[&str], instances| {
            let targets = targets.iter().map(|&target| target.into()).collect();
            bvhcook::cook(&geometry.scene, &Options { targets, instances, ..Options::default() })
                .map(|it| it.to_bytes())
        };
        let ours = cook(&[&TARGETS[..], &["soa"]].concat(), Options::default().instances)?;
        let trace = |target| {
            let level = OpenOptions::new().target(target).borrow(&ours)?;
            anyhow::Ok(Tracer::new(&GpuLevel::upload(gpu.device, gpu.queue, &level)?))
        };
        let tracers = TARGETS.into_iter().map(trace).collect::<Result<_>>()?;
        let flat = OpenOptions::new().own(cook(&["gpu"], Instances::Flatten)?)?;
        let flattened = flat.buffers().skip_while(|it| it.name != "pieces").map(|it| gpu.storage(it.bytes)).collect();
        let (on_cpu, pieces) = (OpenOptions::new().own(ours)?, flat.tables().pieces.len());
        Ok(Self { gpu, geometry, rounds, on_cpu, tracers, flattened, pieces, faults: Cell::new(0) })
    }

    /// A GPU may be on short loan, so the run goes on, and fails at its end.
    fn fault(&self, what: &str, fault: String) {
        eprintln!("error: {}, shader{what}: {fault}", self.geometry.name);
        self.faults.set(self.faults.get() + 1);
    }

    fn check(&self, what: &str, rays: &[Ray]) -> Truth {
        let truth = Truth::new(&self.on_cpu, rays);
        for (tracer, target) in self.tracers.iter().zip(TARGETS) {
            truth.check_tracer(tracer, rays).unwrap_or_else(|fault| self.fault(what, format!("{target}: {fault}")));
        }
        truth
    }

    /// A row for each of [`TARGETS`].
    fn measure(&self, workload: &Workload, rays: &[Ray]) -> Result<Vec<Row>> {
        let (gpu, any_hit, truth, reader) =
            (self.gpu, workload.any_hit, self.check(workload.suffix, rays), self.tracers[0].level());
        let (input, output) =
            (gpu.storage(bytemuck::cast_slice(rays)), gpu.storage(&vec![0; size_of::<RawHit>() * rays.len()]));
        let ours = |tracer: &Tracer, entry_point| {
            let source =
                format!("const ANY_HIT = {any_hit};\n{}{}", tracer.level().shader().wgsl(0), include_str!("ours.wgsl"));
            Kernel::new(gpu, &source, entry_point, tracer.level().buffers(), &input)
        };
        let baseline = |Baseline { while_while, rays_a_thread, far_first }, entry_point| {
            let source = format!(
                "const ANY_HIT = {any_hit}; const PIECES = {}u; const WHILE_WHILE = {while_while};
                 const RAYS_A_THREAD = {rays_a_thread}u; const FAR_FIRST = {far_first};\n{}",
                self.pieces,
                include_str!("baseline.wgsl")
            );
            Kernel::new(gpu, &source, entry_point, &self.flattened, &input)
        };
        let included = Vec::from_iter(self.tracers.iter().map(|tracer| ours(tracer, "trace")));
        let forms = Baseline::forms(any_hit);
        let baselines = Vec::from_iter(forms.iter().map(|&form| baseline(form, "trace")));

        let record = if any_hit { Tracer::record_occluded } else { Tracer::record_raycast };
        let (input, output, count) = (&input, &output, rays.len() as u64);
        let mut sides = Vec::from_iter(self.tracers.iter().map(|tracer| -> Work {
            Box::new(move |pass| Ok(record(tracer, pass, input, output, count, Filter::EVERYTHING)?))
        }));
        sides.extend(included.iter().map(|kernel| kernel.work(1)));
        sides.extend(baselines.iter().zip(&forms).map(|(kernel, form)| kernel.work(form.rays_a_thread)));
        gpu.race(&sides, if self.rounds > 1 { WARM_UP_ROUNDS } else { 1 }, reader)?;
        let speeds =
            Vec::from_iter(gpu.race(&sides, self.rounds, reader)?.iter().map(|time| count as f64 / time / 1e6));

        let tolerance = (!any_hit).then_some(1e-4 * self.geometry.diagonal());
        for (kernel, allowed) in included.iter().zip(repeat(0)).chain(baselines.iter().zip(repeat(rays.len() / 2000))) {
            let wrong = truth.count_wrong(&reader.download(&kernel.answers)?, tolerance);
            if wrong > allowed {
                self.fault(workload.suffix, format!("{wrong} answers are wrong, where {allowed} may be"));
            }
        }
        let visits = |counter: Kernel| {
            gpu.race(&[counter.work(1)], 1, reader)?;
            let answers = reader.download::<Answer>(&counter.answers)?;
            anyhow::Ok(
                [0, 1].map(|kind| answers.iter().map(|it| f64::from(it.visits[kind])).sum::<f64>() / count as f64),
            )
        };
        let ([peer_nodes, peer_triangles], peers) =
            (visits(baseline(forms[0], "count"))?, &speeds[2 * TARGETS.len()..]);
        let row = |(index, target)| {
            let [nodes, triangles] = visits(ours(&self.tracers[index], "count"))?;
            Ok(Row {
                scene: self.geometry.name.clone(),
                workload: format!("shader-{target}{}", workload.suffix),
                ours: speeds[index],
                included: speeds[TARGETS.len() + index],
                peer: peers.iter().copied().fold(0.0, f64::max),
                peer_plain: zip(&forms, peers)
                    .filter(|(form, _)| form.is_plain())
                    .fold(0.0, |best, (_, &it)| it.max(best)),
                nodes,
                triangles,
                peer_nodes,
                peer_triangles,
                instanced: self.geometry.instanced.is_some(),
            })
        };
        TARGETS.into_iter().enumerate().map(row).collect()
    }
}
