//! Draws a level with its own ray queries.

mod camera;
mod picture;
mod shade;

use std::collections::{BTreeMap, BTreeSet};

use bvhcook_loader::{Cull, Hit, Level};
pub use camera::Camera;
pub(super) use camera::Lens;
use glam::{DVec2, Vec3};
pub use picture::Picture;
use rayon::prelude::*;
use shade::Shader;

use crate::validate::Finding;

/// The spots that a camera is chosen by.
const SPOTS: usize = 2048;
/// A heat map stops a ray here, far beyond the top of any useful scale.
const MOST_STEPS: u32 = 1 << 16;
/// A key names this many colours, those that cover most of the picture, in this many letters.
const KEY: [usize; 2] = [10, 32];

/// Steps of this, round a circle of 1, keep neighbouring numbers far apart.
const GOLDEN: f64 = 0.618_033_988_749_895;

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
        }
    }
}

/// Draws a level, on the current `rayon` pool.
pub fn render(level: &Level, options: &RenderOptions) -> Result<Picture, Finding> {
    let view = &level.view().cull(options.cull);
    let (spots, size) = (super::spots(level, SPOTS)?, options.size);
    let [min, max] = camera::subject(view, &spots);
    let camera = match options.eye {
        Some(eye) => Camera { eye, look_at: min.midpoint(max).into(), fov: options.fov.unwrap_or(50.0) },
        None => camera::choose(view, &spots, size, options.fov),
    };
    let camera = Camera { look_at: options.look_at.unwrap_or(camera.look_at), ..camera };
    let (lens, mut picture) = (Lens::new(view, &camera, size), Picture { size, pixels: Vec::new(), camera });
    let shader = Shader { view, lens, samples: options.samples, reach: min.distance(max) as f32 / 16.0 };
    match options.mode {
        Mode::Heat => heat(&mut picture, &shader, level.target(), options.max_steps),
        Mode::Shaded => {
            let material = |hit: &Hit| view.source(hit).material().map_or(0, |material| material.index + 1);
            paint(&mut picture, &shader, material, clay);
        }
        Mode::Node => {
            let covered = paint(&mut picture, &shader, |hit| view.source(hit).node_index(), hue);
            let name =
                |index| level.node(index).and_then(|node| node.name()).map_or(format!("node {index}"), String::from);
            picture.draw_key(&key(covered, name));
        }
        Mode::Layer => {
            let masks = Vec::from_iter(BTreeSet::from_iter(level.tables().placements.iter().map(|it| it.layers)));
            let number = |hit: &Hit| masks.binary_search(&view.layers_of(hit)).unwrap_or_default() as u32;
            let covered = paint(&mut picture, &shader, number, hue);
            picture.draw_key(&key(covered, |number| {
                let names = view.layer_names().enumerate().filter(|(bit, _)| masks[number as usize] >> bit & 1 != 0);
                Vec::from_iter(names.map(|(_, name)| name)).join(" + ")
            }));
        }
    }
    Ok(picture)
}

/// Shades each hit in the colour of its class. Returns how many samples each class has.
fn paint(
    picture: &mut Picture,
    shader: &Shader,
    class: impl Fn(&Hit) -> u32 + Sync,
    colour: impl Fn(u32) -> Vec3 + Sync,
) -> BTreeMap<u32, u64> {
    let [width, height] = picture.size;
    let rows = (0..height).into_par_iter().map(|y| {
        let mut classes = BTreeMap::new();
        let row = shader.row(y, width, |hit| {
            let (colour, samples) = classes.entry(class(hit)).or_insert_with_key(|&class| (colour(class), 0));
            *samples += 1;
            *colour
        });
        (row, classes)
    });
    let (mut covered, mut light) = (BTreeMap::new(), Vec::with_capacity(width * height));
    for (row, classes) in rows.collect::<Vec<_>>() {
        light.extend(row);
        classes.into_iter().for_each(|(class, (_, samples))| *covered.entry(class).or_default() += samples);
    }
    // A room without sun gets a longer exposure.
    let exposure = (0.7 / nearly_highest(light.iter().map(|light| light.max_element()).collect())).clamp(1.0, 2.0);
    picture.pixels = light.into_par_iter().map(|light| to_srgb(light * exposure)).collect();
    covered
}

/// So that a few odd pixels do not darken all the rest.
fn nearly_highest(mut values: Vec<f32>) -> f32 {
    let rank = values.len() - values.len() / 1000 - 1;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

fn key(covered: BTreeMap<u32, u64>, name: impl Fn(u32) -> String) -> Vec<([u8; 3], String)> {
    let mut covered = Vec::from_iter(covered);
    covered.sort_by_key(|&(_, samples)| std::cmp::Reverse(samples));
    let shown = |class| name(class).chars().take(KEY[1]).map(|c| if c.is_control() { '?' } else { c }).collect();
    covered.into_iter().take(KEY[0]).map(|(class, _)| (to_srgb(hue(class)), shown(class))).collect()
}

fn heat(picture: &mut Picture, &Shader { view, lens, samples, .. }: &Shader, target: &str, max_steps: Option<u32>) {
    let [width, height] = picture.size;
    let mean_steps = |pixel: usize| {
        let corner = DVec2::new((pixel % width) as f64, (pixel / width) as f64);
        let rays = (0..samples).map(|sample| lens.ray((corner + shade::scatter(sample, DVec2::splat(0.5))).into()));
        rays.map(|ray| view.ray_cost(ray, MOST_STEPS).steps as f32).sum::<f32>() / samples as f32
    };
    let steps: Vec<f32> = (0..width * height).into_par_iter().map(mean_steps).collect();
    let most = max_steps.unwrap_or_else(|| (nearly_highest(steps.clone()).ceil() as u32).max(1).next_multiple_of(4));
    let colour = |share: f64| colorous::INFERNO.eval_continuous(share.min(1.0)).into_array();
    picture.pixels = steps.iter().map(|&steps| colour(f64::from(steps) / f64::from(most))).collect();
    picture.draw_scale(&format!("steps a ray, in {target}"), most, colour);
}

fn hue(number: u32) -> Vec3 {
    let colour = colorous::SINEBOW.eval_continuous((0.08 + f64::from(number) * GOLDEN).fract());
    Vec3::from(colour.into_array().map(|channel| f32::from(channel) / 255.0)).powf(2.2) * 0.66 + 0.1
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
