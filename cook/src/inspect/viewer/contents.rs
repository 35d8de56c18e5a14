//! Turns levels and findings into what `page/level.mjs` reads: glTF's axes and metres, about the level's middle.

use bvhcook_loader::View;
use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3};
use serde::Serialize;

use super::geometry::{Geometry, Mesh, Swatch};
use crate::inspect::palette::{BACK_FACE, SLOPES};
use crate::inspect::{placed_spots, render};
use crate::validate::rays::{self, Spot};
use crate::validate::{Code, Finding, Levels, Report, Severity};

type Point = [f32; 3];

#[derive(Serialize)]
pub struct Contents {
    title: String,
    levels: Vec<String>,
    meshes: Vec<Mesh>,
    words: [usize; 4],
    nodes: Vec<Swatch>,
    materials: Vec<Swatch>,
    layer_sets: Vec<Swatch>,
    layers_in_sets: Vec<Vec<u32>>,
    layers: Vec<String>,
    parts: Vec<String>,
    slopes: Vec<Slope>,
    costs: Vec<Swatch>,
    back: [u8; 3],
    to_level: [f64; 12],
    bounds: [Point; 2],
    camera: Camera,
    findings: Vec<Listed>,
    all_findings: usize,
}

#[derive(Serialize)]
struct Slope {
    name: &'static str,
    colour: [u8; 3],
    up_to: f32,
}

#[derive(Serialize)]
struct Camera {
    eye: Point,
    target: Point,
    fov: f64,
}

#[derive(Serialize)]
struct Listed {
    code: Code,
    severity: Severity,
    message: String,
    place: String,
    remedy: &'static str,
    mark: Option<Mark>,
}

#[derive(Serialize)]
struct Mark {
    position: Point,
    eye: Point,
    outline: Vec<[Point; 2]>,
}

/// The contents, and the arrays of vertices, triangles, surfaces and instances.
pub fn gather(
    levels: Levels,
    title: &str,
    names: &[String],
    report: &Report,
) -> Result<(Contents, [Vec<u32>; 4]), Finding> {
    let (view, files) = (levels.view(), levels.files());
    let spots = placed_spots(&files, render::SPOTS)?;
    let [min, max] = render::subject(view, &spots);
    let from_gltf = DMat3::from_cols_array_2d(&view.summary().from_gltf).transpose();
    let to_level = DAffine3::from_mat3_translation(from_gltf, min.midpoint(max));
    let to_page = to_level.inverse();
    let point = |point: DVec3| to_page.transform_point3(point).as_vec3().to_array();

    let all = Geometry::of(view, &files, to_page)?;
    let camera = render::choose(view, &spots, [4, 3], None);
    let listed = report.findings.iter().map(|found| Listed {
        code: found.code,
        severity: found.severity,
        message: found.message.clone(),
        place: Vec::from_iter(
            found.place.file.clone().into_iter().chain(found.place.node.as_ref().map(ToString::to_string)),
        )
        .join(", "),
        remedy: found.remedy,
        mark: found.place.position.map(|position| {
            let wide = |point: Point| Vec3::from(point).as_dvec3();
            let outline = found.place.outline.iter().map(|ends| ends.map(wide));
            let size = outline.clone().flatten().map(|end| end.distance(wide(position))).fold(0.0, f64::max);
            let (up, front) = (from_gltf.y_axis, found.place.front.map_or(DVec3::ZERO, wide));
            let eye =
                vantage(view, wide(position), front, up, (2.5 * size).clamp(2.0 * up.length(), 12.0 * up.length()));
            Mark {
                position: point(wide(position)),
                eye: point(eye),
                outline: outline.map(|it| it.map(point)).collect(),
            }
        }),
    });
    let rows = DMat4::from(to_level).transpose().to_cols_array();
    let contents = Contents {
        title: title.into(),
        words: [&all.vertices, &all.triangles, &all.surfaces, &all.instances].map(Vec::len),
        layers_in_sets: all.layer_sets.numbering.keys.clone(),
        layers: all.layers.keys.iter().map(|&name| name.into()).collect(),
        nodes: all.nodes.coloured(),
        materials: all.materials.coloured(),
        layer_sets: all.layer_sets.coloured(),
        slopes: SLOPES.map(|(up_to, name, colour)| Slope { name, colour, up_to }).into(),
        costs: cost_scale(&all.triangles),
        back: BACK_FACE,
        to_level: std::array::from_fn(|at| rows[at]),
        bounds: [Vec3::min, Vec3::max].map(|end| end(point(min).into(), point(max).into()).into()),
        camera: Camera { eye: point(camera.eye.into()), target: point(camera.look_at.into()), fov: camera.fov },
        findings: listed.collect(),
        all_findings: report.errors + report.warnings,
        meshes: all.meshes,
        parts: all.parts,
        levels: names.into(),
    };
    Ok((contents, [all.vertices, all.triangles, all.surfaces, all.instances]))
}

/// A place up to `distance` away with a clear view of a point: best from its front, from above, and at a slant.
fn vantage(view: &View, point: DVec3, front: DVec3, up: DVec3, distance: f64) -> DVec3 {
    let (mut random, up) = (fastrand::Rng::with_seed(1), up.normalize_or(DVec3::Y));
    let spot = Spot { position: point, normal: front.normalize_or(up) };
    let places = (0..64).map(|_| {
        let ray = rays::bounce(&spot, &mut random).range(0.02 * distance as f32, distance as f32);
        let (clear, along) =
            (view.raycast(ray).map_or(distance, |hit| hit.t.into()), Vec3::from(ray.direction).as_dvec3());
        let score = clear / distance - (along.dot(spot.normal) - 0.75).abs() + 0.1 * along.dot(up);
        (score, point + along * 0.9 * clear)
    });
    places.fold((f64::MIN, point + up), |best, next| if next.0 > best.0 { next } else { best }).1
}

/// A swatch for each number of steps, up to that which few triangles pass.
fn cost_scale(triangles: &[u32]) -> Vec<Swatch> {
    let mut steps = Vec::from_iter(triangles.chunks(4).map(|triangle| triangle[3] as u8));
    radsort::sort(&mut steps);
    let most = u32::from(steps.get(steps.len() - steps.len().div_ceil(200)).copied().unwrap_or(0));
    let most = most.max(1).next_multiple_of(4);
    let swatch = |steps: u32| Swatch {
        name: format!("{steps}{} steps", if steps == most { "+" } else { "" }),
        // A heat map's own colours are too dark to shade, and too near those of back faces.
        colour: colorous::TURBO.eval_continuous(0.1 + 0.85 * f64::from(steps) / f64::from(most)).into_array(),
        area: 0.0,
    };
    (0..=most).map(swatch).collect()
}
