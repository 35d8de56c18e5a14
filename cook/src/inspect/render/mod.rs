//! Draws a level with its own ray queries.

mod camera;
mod picture;
mod shade;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use bvhcook_loader::{Cull, Hit};
pub use camera::Camera;
pub(super) use camera::{Lens, choose, subject};
use glam::{DVec2, DVec3, Vec3};
pub use picture::Picture;
use rayon::prelude::*;
use shade::Shader;

use super::palette::{self, BACK_FACE, GOLDEN, SLOPES};
use crate::validate::{Finding, Levels};

/// The spots that a camera is chosen by.
pub(super) const SPOTS: usize = 2048;
/// A heat map stops a ray here, far beyond the top of any useful scale.
const MOST_STEPS: u32 = 1 << 16;
/// A key names this many colours, those that cover most of the picture, in this many letters.
const KEY: [usize; 2] = [10, 32];
/// The rows that a thread draws at a time.
const BAND: usize = 48;
/// The pixels on each side of the grid that tells which classes cover most of a picture.
const SURVEYED: usize = 256;

/// What a picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Mode {
    /// The surfaces, under a sun and a sky.
    #[default]
    Shaded,
    /// The steps that each pixel's ray takes.
    Heat,
    /// One colour for each node.
    Node,
    /// One colour for each set of layers.
    Layer,
    /// The backs of triangles, in pink.
    #[cfg_attr(feature = "clap", value(alias = "backface"))]
    BackFace,
    /// How steep each face is.
    Slope,
}

/// How to draw a level. What is `None` is chosen to suit it.
#[derive(Clone, Debug)]
pub struct RenderOptions {
    /// What to show.
    pub mode: Mode,
    /// The width and the height, each at least 1.
    pub size: [usize; 2],
    /// The rays from the camera for each pixel, at least 1.
    pub samples: usize,
    /// See [`Camera::eye`].
    pub eye: Option<[f64; 3]>,
    /// See [`Camera::look_at`].
    pub look_at: Option<[f64; 3]>,
    /// See [`Camera::fov`].
    pub fov: Option<f64>,
    /// The top of a heat map's scale.
    pub max_steps: Option<u32>,
    /// The faces to see through.
    pub cull: Cull,
    /// The height above which nothing is drawn. It is chosen only if backs are culled and there is no `eye`.
    pub cut: Option<f64>,
}

impl Default for RenderOptions {
    fn default() -> Self {
        Self {
            mode: Mode::Shaded,
            size: [1280, 720],
            samples: 4,
            eye: None,
            look_at: None,
            fov: None,
            max_steps: None,
            cull: Cull::None,
            cut: None,
        }
    }
}

/// Draws a level or a world, on the current `rayon` pool.
pub fn render<'a>(levels: impl Into<Levels<'a>>, options: &RenderOptions) -> Result<Picture, Finding> {
    render_with_progress(levels.into(), options, &|_| {})
}

/// As [`render`], telling `progress` what fraction is done.
pub fn render_with_progress(
    levels: Levels,
    options: &RenderOptions,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Picture, Finding> {
    let (view, files) = (&levels.view().view().cull(options.cull), levels.files());
    let (spots, size) = (super::placed_spots(&files, SPOTS)?, options.size);
    let [min, max] = camera::subject(view, &spots);
    let is_cutaway = options.cut.is_some() || options.cull == Cull::Back;
    let (camera, cut) = match options.eye {
        Some(eye) => (Camera { eye, look_at: min.midpoint(max).into(), fov: options.fov.unwrap_or(50.0) }, None),
        None if is_cutaway => camera::cutaway(view, &spots, size, options.fov),
        None => (camera::choose(view, &spots, size, options.fov), None),
    };
    let cut = options.cut.or(cut);
    let camera = Camera { look_at: options.look_at.unwrap_or(camera.look_at), ..camera };
    let (lens, reach) = (Lens::new(view, &camera, size).cut_at(cut), min.distance(max) as f32 / 12.0);
    let shader = Shader { view, cull: options.cull, lens, size, samples: options.samples, reach };
    let mut painter = Painter { picture: Picture { size, pixels: Vec::new(), camera, cut }, shader, progress };
    match options.mode {
        Mode::Heat => painter.heat(view.target(), options.max_steps),
        Mode::Shaded => painter.shade(&|hit| clay(view.source(hit).material().map_or(0, |it| it.index + 1))),
        Mode::Node => {
            let cooks =
                BTreeMap::from_iter(files.iter().flat_map(|file| file.poses.iter().map(|it| (it.0, file.cook))));
            let cook = |hit: &Hit| view.level_of(hit).map_or(0, |level| u64::from(cooks[&level.index()]));
            painter.classes(&|hit| cook(hit) << 32 | u64::from(view.source(hit).node_index()), |hit| {
                let source = view.source(hit);
                source.node_name().map_or(format!("node {}", source.node_index()), String::from)
            });
        }
        Mode::Layer => painter.classes(&|hit| view.layers_of(hit).into(), |hit| {
            let names = view.layer_names().enumerate().filter(|(bit, _)| view.layers_of(hit) >> bit & 1 != 0);
            Vec::from_iter(names.map(|(_, name)| name)).join(" + ")
        }),
        Mode::BackFace => {
            let sides = [(to_srgb(clay(0)), "front"), (BACK_FACE, "back")];
            painter.bands(&sides, &|hit| usize::from(!hit.front_face));
        }
        Mode::Slope => {
            let up = camera::in_level(view, DVec3::Y).as_vec3();
            painter.bands(&SLOPES.map(|(_, name, colour)| (colour, name)), &|hit| {
                let degrees = up.dot(view.normal(hit).into()).clamp(-1.0, 1.0).acos().to_degrees().round();
                SLOPES.iter().position(|&(steepest, ..)| degrees <= steepest).unwrap_or(0)
            });
        }
    }
    Ok(painter.picture)
}

type OfHit<'a, T> = &'a (dyn Fn(&Hit) -> T + Sync);

struct Painter<'a> {
    picture: Picture,
    shader: Shader<'a>,
    progress: &'a (dyn Fn(f32) + Sync),
}

impl Painter<'_> {
    /// A value for each pixel, from a function of some rows.
    fn in_bands<T: Send>(&self, rows: impl Fn(Range<usize>) -> Vec<T> + Sync) -> Vec<T> {
        let (height, done) = (self.picture.size[1], AtomicUsize::new(0));
        let bands = height.div_ceil(BAND);
        let band = |band: usize| {
            let values = rows(band * BAND..height.min((band + 1) * BAND));
            (self.progress)((done.fetch_add(1, Ordering::Relaxed) + 1) as f32 / bands as f32);
            values
        };
        (0..bands).into_par_iter().with_max_len(1).flat_map_iter(band).collect()
    }

    fn shade(&mut self, albedo: OfHit<Vec3>) {
        let light = self.in_bands(|rows| self.shader.rows(rows, albedo));
        // A room without sun gets a longer exposure.
        let brightest = nearly_highest(light.iter().map(|light| light.max_element()).collect(), 50);
        let exposure = (0.6 / brightest).clamp(1.0, 2.5);
        self.picture.pixels = light.into_par_iter().map(|light| to_srgb(light * exposure)).collect();
    }

    /// Shades each hit in one of a few named colours.
    fn bands(&mut self, key: &[([u8; 3], &str)], band: OfHit<usize>) {
        let albedos = Vec::from_iter(key.iter().map(|&(colour, _)| albedo(colour)));
        self.shade(&|hit| albedos[band(hit)]);
        self.picture.draw_key(&Vec::from_iter(key.iter().map(|&(colour, name)| (colour, name.into()))));
    }

    /// Shades each hit in the colour of its class. Those that cover most of the picture differ most, and are named.
    fn classes(&mut self, class: OfHit<u64>, name: impl Fn(&Hit) -> String) {
        let (&Shader { view, lens, size, .. }, mut covered) = (&self.shader, BTreeMap::new());
        let step = DVec2::from(size.map(|pixels| pixels as f64 / SURVEYED as f64));
        let grid = (0..SURVEYED * SURVEYED).map(|at| DVec2::new((at % SURVEYED) as f64, (at / SURVEYED) as f64));
        for hit in grid.filter_map(|at| view.raycast(lens.ray(((at + 0.5) * step).into()))) {
            covered.entry(class(&hit)).or_insert((0, hit)).0 += 1;
        }
        let mut covered = Vec::from_iter(covered);
        covered.sort_by_key(|&(_, (samples, _))| std::cmp::Reverse(samples));
        let colours = covered.iter().enumerate().map(|(rank, &(class, _))| (class, albedo(palette::by_rank(rank))));
        let (colours, unseen) = (BTreeMap::from_iter(colours), albedo(palette::by_rank(covered.len())));
        self.shade(&|hit| colours.get(&class(hit)).copied().unwrap_or(unseen));

        let shown = |hit| String::from_iter(name(hit).chars().take(KEY[1])).replace(char::is_control, "?");
        let key = covered.iter().take(KEY[0]).enumerate().map(|(rank, (_, it))| (palette::by_rank(rank), shown(&it.1)));
        self.picture.draw_key(&Vec::from_iter(key));
    }

    fn heat(&mut self, target: &str, max_steps: Option<u32>) {
        let Shader { view, lens, size: [width, _], samples, .. } = self.shader;
        let mean_steps = |pixel: usize| {
            let corner = DVec2::new((pixel % width) as f64, (pixel / width) as f64);
            let rays = (0..samples).map(|sample| lens.ray((corner + shade::scatter(sample)).into()));
            rays.map(|ray| view.ray_cost(ray, MOST_STEPS).steps as f32).sum::<f32>() / samples as f32
        };
        let steps = self.in_bands(|rows| (rows.start * width..rows.end * width).map(mean_steps).collect());
        let most =
            max_steps.unwrap_or_else(|| (nearly_highest(steps.clone(), 1000).ceil() as u32).max(1).next_multiple_of(4));
        let colour = |share: f64| colorous::INFERNO.eval_continuous(share.min(1.0)).into_array();
        self.picture.pixels = steps.iter().map(|&steps| colour(f64::from(steps) / f64::from(most))).collect();
        self.picture.draw_scale(&format!("steps a ray, in {target}"), most, colour);
    }
}

/// Passed by one value in `many`, so that a few odd pixels do not darken all the rest.
fn nearly_highest(mut values: Vec<f32>, many: usize) -> f32 {
    let rank = values.len() - values.len() / many - 1;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

fn albedo(colour: [u8; 3]) -> Vec3 {
    Vec3::from(colour.map(|channel| f32::from(channel) / 255.0)).powf(2.2)
}

/// A cooked level has no colours, so materials get shades between pale stone and brick.
fn clay(number: u32) -> Vec3 {
    let share = (f64::from(number) * GOLDEN).fract() as f32;
    Vec3::new(0.74, 0.70, 0.62).lerp(Vec3::new(0.50, 0.30, 0.19), share * share)
}

fn to_srgb(linear: Vec3) -> [u8; 3] {
    let encode = |value: f32| if value <= 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    linear.to_array().map(|value| (encode(value) * 255.0).round() as u8)
}
