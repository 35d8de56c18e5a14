//! `bvhcook query`: reads a query a line, and writes an answer a line.

mod answer;
mod collide;
mod cpu;
mod filter;
#[cfg(feature = "gpu")]
mod gpu;
mod rays;
mod request;
mod shapes;

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use bvhcook_loader::OpenOptions;

use self::answer::Answers;
use self::filter::Names;
use self::request::Request;
use crate::failure::{Failure, Result};
use crate::open::Opened;

/// The most input that is answered as one batch.
const INPUT_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
#[command(after_help = r#"A line looks like this:
  {"ray": {"origin": [0, 1, 0], "direction": [0, -1, 0], "max": 10}, "cull": "material", "layers": ["default"]}"#)]
pub struct Args {
    /// The cooked level, or a world's .json
    file: PathBuf,
    /// The target that answers [default: the fastest in the file]
    #[arg(long)]
    target: Option<String>,
    /// Where rays are traced; other queries always run on the CPU
    #[arg(long, value_enum, default_value_t = Device::Cpu)]
    device: Device,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Device {
    Cpu,
    Gpu,
}

pub fn run(args: Args) -> Result<()> {
    let options = OpenOptions::new().layouts(bvhcook::layouts::views());
    let options = match &args.target {
        Some(target) => options.target(target),
        None if args.device == Device::Gpu => options.prefer(&bvhcook_loader::gpu::TARGETS),
        None => options,
    };
    let opened = Opened::new(&args.file, options)?;
    #[cfg(feature = "gpu")]
    let mut gpu = (args.device == Device::Gpu).then(|| gpu::Gpu::new(&opened)).transpose()?;
    #[cfg(not(feature = "gpu"))]
    if args.device == Device::Gpu {
        return Err(Failure::without_gpu("--device gpu"));
    }
    let names = Names::of(&opened);
    let mut input = BufReader::with_capacity(INPUT_BYTES, io::stdin().lock());
    let mut answers = Answers::new(&opened, io::BufWriter::with_capacity(INPUT_BYTES, io::stdout().lock()));
    let (mut line, mut pending) = (Vec::new(), Vec::new());
    let [mut lines, mut queries, mut refused] = [0_u64; 3];
    let unreadable = |cause| Failure::Io(format!("cannot read standard input: {cause}"));

    while input.read_until(b'\n', &mut line).map_err(unreadable)? > 0 {
        lines += 1;
        if !line.trim_ascii().is_empty() {
            let request = Request::parse(&line, &names).map_err(|cause| format!("line {lines}: {cause}"));
            (queries, refused) = (queries + 1, refused + u64::from(request.is_err()));
            pending.push(request);
        }
        line.clear();
        // The next read may wait for a writer who is waiting for these answers.
        if !input.buffer().contains(&b'\n') {
            #[cfg(feature = "gpu")]
            if let Some(gpu) = &mut gpu {
                gpu.answer_all(&std::mem::take(&mut pending), &mut answers)?;
            }
            cpu::answer_all(&pending, &mut answers).map_err(Failure::output)?;
            pending.clear();
        }
    }
    match refused {
        0 => Ok(()),
        _ => Err(Failure::Input(format!("{refused} of {queries} lines got an error for an answer"))),
    }
}
