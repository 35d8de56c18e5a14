//! `bvhcook level.gltf…`: cooks levels, and says what was written.

mod depfile;
mod jobs;
pub mod settings;
pub mod summary;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use bvhcook::{CellSize, CookedCells, Error, ImportOptions, Imported, Inputs, Options, OutputKind};
use bvhcook_format::Summary;

use crate::failure::{Failure, Result};
use crate::output::{self, Force};
use crate::progress::Progress;
use depfile::Depfile;
use jobs::Job;
use settings::Settings;
use summary::Written;
use watch::Watched;

/// Each cook spreads over all the threads, so a few at once are enough to fill the gaps. More would only cost memory.
const MOST_LEVELS_AT_ONCE: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The levels: .gltf or .glb files
    #[arg(value_name = "LEVEL", required = true)]
    inputs: Vec<PathBuf>,
    /// The file to write, for one level; - is standard output [default: the level's name with .bvh or, for --cells, .json, beside it]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The folder in which each level gets its name with .bvh; made if it is missing
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    out_dir: Option<PathBuf>,
    /// Write a rule for Make or Ninja that lists every file read
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// Who reads the depfile; it matters only for names with one of % * = ? [ |
    #[arg(long, value_name = "TOOL", default_value = "make", requires = "depfile")]
    depfile_style: depfile::Style,
    /// Read options from a TOML file; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Stay, and cook again whenever a file that was read changes
    #[arg(long, conflicts_with = "depfile")]
    watch: bool,
    /// Print no progress and no summary, only warnings and errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    settings: Settings,
}

impl Args {
    fn settings(&self) -> bvhcook::Result<Settings> {
        let flags = self.settings.clone();
        Ok(match &self.config {
            Some(config) => flags.over(Settings::read(config)?),
            None => flags,
        })
    }

    fn batch(&self, settings: Settings, levels: usize) -> Batch<'_> {
        let (cells, (import, options)) = (settings.cells, settings.into_options());
        let depfile = self.depfile.as_deref().map(|path| self.force.output(path, OutputKind::Depfile));
        Batch {
            depfile: depfile.map(|output| Depfile::new(output, self.depfile_style, levels)),
            progress: Progress::new("cooking", levels, self.quiet),
            config: self.config.as_deref(),
            is_watching: self.watch,
            quiet: self.quiet,
            force: self.force,
            import,
            options,
            cells,
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let settings = args.settings()?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads.unwrap_or(0).into()).build();
    let pool = pool.map_err(|cause| Error::Usage(format!("cannot start the threads: {cause}; lower --threads")))?;
    let (import, options) = settings.clone().into_options();
    options.check().and_then(|()| import.check())?;

    let extension = if settings.cells.is_some() { "json" } else { "bvh" };
    let jobs = jobs::list(args.inputs.clone(), args.output.clone(), args.out_dir.as_deref(), extension)?;
    jobs::check_apart(&jobs, args.depfile.as_deref())?;
    if let Some(folder) = &args.out_dir {
        std::fs::create_dir_all(folder).map_err(Error::io("cannot make the folder", folder))?;
    }
    if args.watch {
        return watch(&args, &jobs, &pool);
    }
    let batch = args.batch(settings, jobs.len());
    match jobs.as_slice() {
        [job] => Ok(pool.install(|| batch.cook(job, &batch.options, &mut |_| true))?),
        jobs => batch.cook_all(jobs, &pool),
    }
}

/// Runs until it is interrupted.
fn watch(args: &Args, jobs: &[Job], pool: &rayon::ThreadPool) -> Result<()> {
    if jobs.iter().any(|job| args.force.output(&job.output, OutputKind::Level).is_stream()) {
        return Err(Failure::Usage("--watch writes its output again and again, so that must be a file".into()));
    }
    let files = |job: &Job| Watched::new([job.input.clone()].into_iter().chain(args.config.clone()));
    let mut watched = Vec::from_iter(jobs.iter().map(files));
    loop {
        for (job, files) in jobs.iter().zip(&mut watched) {
            files.poll(|is_current| {
                let batch = args.batch(args.settings()?, 1);
                pool.install(|| batch.cook(job, &batch.options, is_current))
            });
        }
        std::thread::sleep(watch::POLL);
    }
}

/// What the levels of one call share.
struct Batch<'a> {
    import: ImportOptions,
    options: Options,
    cells: Option<CellSize>,
    config: Option<&'a Path>,
    depfile: Option<Depfile<'a>>,
    progress: Progress,
    is_watching: bool,
    quiet: bool,
    force: Force,
}

impl Batch<'_> {
    /// Writes nothing unless what it read `is_current`, both before the work and after it.
    fn cook(&self, job: &Job, options: &Options, is_current: &mut dyn FnMut(&Inputs) -> bool) -> bvhcook::Result<()> {
        let (started, share) = (Instant::now(), self.progress.share());
        let (level, mut inputs) = Imported::read(&job.input, &self.import, options)?;
        inputs.read.extend(self.config.map(Path::to_owned));
        let kind = if self.cells.is_some() { OutputKind::CellList } else { OutputKind::Level };
        let mut outputs = vec![self.force.output(&job.output, kind)];
        outputs.extend(self.depfile.as_ref().map(|depfile| depfile.output));
        outputs.iter().try_for_each(|output| inputs.check_output(output.path).and_then(|()| output.check()))?;
        if !is_current(&inputs) {
            return Ok(());
        }
        // First, so that a kill in between leaves a build system with too many dependencies and not too few.
        let add_rule = || self.depfile.as_ref().map_or(Ok(()), |depfile| depfile.add(&job.output, &inputs));
        let written = match self.cells {
            None => {
                let cooked = level.cook(&|done| share.advance_to(done))?;
                if !is_current(&inputs) {
                    return Ok(());
                }
                self.check_filled(job, cooked.summary())?;
                add_rule().and_then(|()| outputs[0].write(cooked.parts()))?;
                Written::level(&cooked)
            }
            Some(size) => {
                CookedCells::stem(outputs[0])?;
                let cooked = level.cook_cells(size, &|done| share.advance_to(done))?;
                if !is_current(&inputs) {
                    return Ok(());
                }
                self.check_filled(job, cooked.summary())?;
                Written::cells(&cooked, add_rule().and_then(|()| cooked.write_to(outputs[0], &inputs))?)
            }
        };
        self.progress.above(|| {
            written.warn(&job.input);
            if !self.quiet {
                written.print(output::beside(&outputs), &job.output, started.elapsed());
            }
        });
        Ok(())
    }

    /// A copy that sets a file's length first leaves a buffer of zeros for a while, which is valid glTF.
    fn check_filled(&self, job: &Job, summary: &Summary) -> bvhcook::Result<()> {
        if self.is_watching && summary.triangles == 0 && summary.degenerate_triangles > 0 {
            let cause = "no triangle has any area, as when a buffer is still all zeros";
            return Err(Error::Input(format!("{:?}: {cause}", job.input)));
        }
        Ok(())
    }

    /// Levels are handed out by threads of their own: as tasks of the pool, any number could be in memory at once.
    fn cook_all(&self, jobs: &[Job], pool: &rayon::ThreadPool) -> Result<()> {
        let [next, failures, io_failures] = [0; 3].map(AtomicUsize::new);
        let report = |error: Error| {
            failures.fetch_add(1, Ordering::Relaxed);
            io_failures.fetch_add(matches!(error, Error::Io { .. }).into(), Ordering::Relaxed);
            self.progress.above(|| Failure::from(error).report());
        };
        // Levels that cook together share the memory. One that needs more than its share waits, and cooks alone.
        let at_once = pool.current_num_threads().min(MOST_LEVELS_AT_ONCE).min(jobs.len());
        let memory = self.options.max_memory.unwrap_or_else(bvhcook::available_memory);
        let (shared, large) =
            (Options { max_memory: Some(memory / at_once as u64), ..self.options.clone() }, Mutex::new(Vec::new()));
        let take_turns = || {
            while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                match pool.install(|| self.cook(job, &shared, &mut |_| true)) {
                    Ok(()) => {}
                    Err(Error::Memory(_)) => large.lock().expect("nothing panics under this lock").push(job),
                    Err(error) => report(error),
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..at_once {
                scope.spawn(take_turns);
            }
        });
        for job in large.into_inner().expect("nothing panics under this lock") {
            pool.install(|| self.cook(job, &self.options, &mut |_| true)).unwrap_or_else(report);
        }
        let message = |failures| format!("{failures} of {} levels failed", jobs.len());
        match (failures.into_inner(), io_failures.into_inner()) {
            (0, _) => Ok(()),
            (failures, 0) => Err(Failure::Input(message(failures))),
            (failures, _) => Err(Failure::Io(message(failures))),
        }
    }
}
