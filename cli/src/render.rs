//! `bvhcook render`: draws a cooked level as a PNG.

use std::io::Write;
use std::path::PathBuf;

use bvhcook::inspect::{self, Camera, Mode, RenderOptions};
use bvhcook::{Inputs, OutputKind};
use bvhcook_loader::{Cull, OpenOptions};
use clap::value_parser;

use crate::failure::{Failure, Result};
use crate::open::Opened;
use crate::output::{self, Force};
use crate::progress::Progress;

const MOST_PIXELS: usize = 8192;

#[derive(clap::Args)]
pub struct Args {
    /// The cooked level, or a world's list
    file: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "FILE.png")]
    output: PathBuf,
    /// What to show
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,
    /// The size of the picture
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [usize; 2],
    /// Rays from the camera for each pixel
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u16).range(1..=1024))]
    samples: u16,
    /// Where the camera is, in the level's axes [default: above a corner, or inside a closed level]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<[f64; 3]>,
    /// The point in the middle of the picture
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    look_at: Option<[f64; 3]>,
    /// The angle from the bottom of the picture to the top
    #[arg(long, value_name = "DEGREES", value_parser = angle)]
    fov: Option<f64>,
    /// The top of the heat map's scale, to compare two maps [default: to suit the picture]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_steps: Option<u32>,
    /// See through the backs of triangles; without --eye, draw a cutaway from above
    #[arg(long)]
    cull_back: bool,
    /// Leave out all that is above this height [default: with --cull-back and no --eye, to suit the level]
    #[arg(long, value_name = "HEIGHT", value_parser = height, allow_hyphen_values = true)]
    cut: Option<f64>,
    /// The target that is traced [default: the fastest in the file]
    #[arg(long)]
    target: Option<String>,
    #[command(flatten)]
    force: Force,
}

pub fn run(args: Args) -> Result<()> {
    let Args { mode, size, eye, look_at, fov, max_steps, cut, .. } = args;
    let png = args.force.output(&args.output, OutputKind::Picture);
    output::require_extension(png, "png")?;
    Inputs::of(&args.file).check_output(png.path)?;
    png.check()?;
    if eye.is_some() && eye == look_at {
        return Err(Failure::Usage("--eye and --look-at are the same point".into()));
    }
    let any = OpenOptions::new().layouts(bvhcook::layouts::views());
    let open = args.target.as_deref().map_or(any, |target| any.target(target));
    let opened = Opened::new(&args.file, open)?;
    let cull = if args.cull_back { Cull::Back } else { Cull::None };
    let options = RenderOptions { mode, size, samples: args.samples.into(), eye, look_at, fov, max_steps, cull, cut };
    let picture = {
        let progress = Progress::new("rendering", 1, false);
        let share = progress.share();
        inspect::render_with_progress(opened.levels(), &options, &|done| share.advance_to(done))
    };
    let picture = picture.map_err(output::unsound(&args.file))?;
    png.write([picture.to_png().as_slice()])?;

    let Camera { eye, look_at, fov } = picture.camera;
    let [eye, look_at] = [eye, look_at].map(|point| point.map(|value| (value as f32).to_string()).join(","));
    let cut = picture.cut.map(|height| format!(" --cut {}", height as f32)).unwrap_or_default();
    writeln!(output::beside(&[png]), "Wrote {:?}, with --eye {eye} --look-at {look_at} --fov {fov}{cut}", args.output)
        .map_err(Failure::output)
}

fn numbers<T: std::str::FromStr, const N: usize>(text: &str, separator: char) -> Option<[T; N]> {
    text.split(separator).map(|number| number.trim().parse().ok()).collect::<Option<Vec<T>>>()?.try_into().ok()
}

fn size(text: &str) -> Result<[usize; 2], String> {
    let size = numbers(text, 'x').filter(|size| size.iter().all(|pixels| (1..=MOST_PIXELS).contains(pixels)));
    size.ok_or_else(|| format!("write a width and a height from 1 to {MOST_PIXELS}, such as 1280x720"))
}

fn point(text: &str) -> Result<[f64; 3], &'static str> {
    let point = numbers(text, ',').filter(|point: &[f64; 3]| point.iter().all(|&value| (value as f32).is_finite()));
    point.ok_or("write three numbers, such as 0,1.7,-4")
}

fn height(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|height: &f64| height.is_finite()).ok_or("write a number")
}

fn angle(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&degrees| degrees > 0.0 && degrees < 180.0).ok_or("write an angle between 0 and 180")
}
