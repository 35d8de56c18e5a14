//! Bakes ambient occlusion and one bounce of light into a lightmap and a grid of probes. See `docs/baking.md`.

mod baker;
mod lightmap;
mod probes;

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use baker::{Baker, Light, Lighting};
use bvhcook_loader::format::layouts::gpu_bake::Triangle;
use bvhcook_loader::{OpenOptions, Ray, View};
use clap::{Parser, value_parser};
use glam::{Mat3, Vec2, Vec3};
use lightmap::Lightmap;
use probes::Probes;

const PREVIEW: [u32; 2] = [960, 540];
/// The light that is white in `lightmap.png`.
const WHITE: f32 = 2.0;

/// Bakes a level into lightmap.png, occlusion.png and probes.json, and shows it lit in preview.png.
#[derive(Parser)]
struct Args {
    /// A level that was cooked with `--targets gpu-bake --alpha --attributes base-color`
    level: PathBuf,
    /// The folder to write to
    out: PathBuf,
    /// The lightmap's side, in texels
    #[arg(long, default_value_t = 1024, value_parser = value_parser!(u32).range(1..=8192))]
    size: u32,
    /// The paths from each texel
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    samples: u32,
    /// The probes along the level's longest side
    #[arg(long, default_value_t = 32, value_parser = value_parser!(u32).range(1..=128))]
    probes: u32,
}

fn main() -> Result<(), String> {
    bake(&Args::parse()).map_err(|error| error.to_string())
}

fn bake(args: &Args) -> Result<(), Box<dyn Error>> {
    let level = OpenOptions::new().target("gpu-bake").open(&args.level)?;
    let adapter = bvhcook::gpu::adapter()?;
    let (device, queue) = bvhcook::gpu::device(&adapter, adapter.limits())?;
    let baker = Baker::new(&device, &queue, &level)?;
    let lighting = Lighting {
        sky: Vec3::new(0.35, 0.5, 0.8),
        sunlight: Vec3::new(1.15, 1.0, 0.75),
        to_sun: Vec3::new(0.42, 0.85, -0.25),
        reach: 1.0,
        samples: args.samples,
    };
    fs::create_dir_all(&args.out)?;
    let map = Lightmap::bake(&level, &baker, &lighting, args.size)?;
    let texels = || map.texels.iter().map(|texel| texel.unwrap_or_default());
    write_png(&args.out.join("lightmap.png"), [map.size; 2], texels().map(|light| light.color / WHITE))?;
    write_png(&args.out.join("occlusion.png"), [map.size; 2], texels().map(|light| Vec3::splat(light.open)))?;

    let probes = Probes::bake(level.summary().bounds, &baker, &lighting, args.probes)?;
    let face = |light: Light| light.color.extend(light.open).to_array();
    let grid = serde_json::json!({
        "origin": probes.origin.to_array(),
        "spacing": probes.spacing,
        "counts": probes.counts.to_array(),
        "cubes": Vec::from_iter(probes.cubes.iter().map(|cube| cube.map(|cube| cube.map(face)))),
    });
    fs::write(args.out.join("probes.json"), grid.to_string())?;
    write_png(&args.out.join("preview.png"), PREVIEW, preview(&level, &map, &probes, lighting.sky))
}

/// The sample level's courtyard as a game would draw it: base colour times baked light.
fn preview(level: &View, map: &Lightmap, probes: &Probes, sky: Vec3) -> impl Iterator<Item = Vec3> {
    let (eye, forward) = (Vec3::new(1.3, 1.7, 7.6), Vec3::new(-0.45, 0.03, -1.0).normalize());
    let right = forward.cross(Vec3::Y).normalize();
    let (camera, [width, height]) = (Mat3::from_cols(right, forward.cross(right), forward), PREVIEW);
    let triangles =
        HashMap::<_, _>::from_iter(baker::triangles(level).map(|(triangle, _)| (triangle.shape.id, triangle)));
    let shade = move |pixel: Vec2| {
        let ray =
            Ray::new(eye, camera * (pixel - Vec2::new(width as f32, height as f32) / 2.0).extend(0.75 * height as f32));
        let Some(hit) = level.raycast_filtered(ray, |hit| triangles.contains_key(&hit.triangle.id())) else {
            return sky;
        };
        let (triangle, [v, w]) = (triangles[&hit.triangle.id()], hit.barycentric);
        let mix = |corners| Mat3::from_cols_array_2d(&corners) * Vec3::new(1.0 - v - w, v, w);
        let light = match triangle.flags & Triangle::HAS_UV1 {
            0 => probes.sample(ray.at(hit.t).into(), mix([triangle.normal_a, triangle.normal_b, triangle.normal_c])),
            _ => map.sample(mix(triangle.uvs.map(|[_, [u, v]]| [u, v, 0.0])).truncate()),
        };
        let textured = level.attributes(&hit, hit.barycentric).base_color;
        textured.map_or_else(|| mix(triangle.colors.map(|[r, g, b, _]| [r, g, b])), Vec3::from)
            * light.unwrap_or_default().color
            + Vec3::from(triangle.emission)
    };
    (0..width * height).map(move |index| {
        let corner = Vec2::new((index % width) as f32, (index / width) as f32);
        let within = [[0.375, 0.125], [0.875, 0.375], [0.625, 0.875], [0.125, 0.625]];
        within.map(|offset| shade(corner + Vec2::from(offset)).min(Vec3::ONE)).iter().sum::<Vec3>() / 4.0
    })
}

/// Writes linear colours as sRGB.
fn write_png(path: &Path, [width, height]: [u32; 2], colors: impl Iterator<Item = Vec3>) -> Result<(), Box<dyn Error>> {
    let encode = |linear: f32| if linear < 0.0031308 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    let bytes =
        Vec::from_iter(colors.flat_map(|color| color.to_array()).map(|linear| (encode(linear) * 255.0).round() as u8));
    let mut encoder = png::Encoder::new(fs::File::create(path)?, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}
