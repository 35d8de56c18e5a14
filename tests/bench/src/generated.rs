//! Two seeded levels, of kinds that games have and that real files seldom are: low-poly, and made of instances.

use std::f32::consts::{FRAC_PI_2, SQRT_2, TAU};

use bvhcook::Scene;
use bvhcook::scene::{self, Node, Primitive};
use fastrand::Rng;
use glam::{Mat4, Quat, Vec3};

use crate::geometry::Mesh;
use crate::shapes::{direction, prism};

type Generate = fn() -> Scene;

pub const LEVELS: [(&str, Generate); 2] = [("arena", arena), ("town", town)];

/// A blocked-out level, 48 m across: a walled yard with huts, stairs, pillars and crates.
fn arena() -> Scene {
    let (rng, mut level) = (&mut Rng::with_seed(20), ground(48.0, 8));
    for turn in 0..4 {
        let wall = block(Vec3::new(0.0, 2.0, 24.0), Vec3::new(24.0, 4.0, 0.5));
        join(&mut level, &wall, Mat4::from_rotation_y(turn as f32 * FRAC_PI_2));
    }
    let kinds = [(house(rng, 1), 4), (stairs(), 4), (post(8, 0.5, 5.0), 12), (post(4, 0.8, 1.2), 24)];
    for (mesh, count) in kinds {
        (0..count).for_each(|_| join(&mut level, &mesh, anywhere(rng, 40.0)));
    }
    Scene::from_triangles(level.positions, level.triangles)
}

/// 320 m of rolling ground, with houses on a grid of lots, and trees, rocks and barrels anywhere.
fn town() -> Scene {
    const LOTS: u32 = 20;
    let rng = &mut Rng::with_seed(21);
    let mut kinds = vec![(ground(320.0, 96), vec![Mat4::IDENTITY])];
    kinds.extend((2..6).map(|floors| (house(rng, floors), Vec::new())));
    for lot in 0..LOTS * LOTS {
        let [x, z] = [lot % LOTS, lot / LOTS].map(|index| 16.0 * index as f32 - 152.0);
        let turn = Quat::from_rotation_y(rng.u8(..4) as f32 * FRAC_PI_2 + 0.2 * rng.f32());
        kinds[rng.usize(1..5)].1.push(Mat4::from_rotation_translation(turn, on_ground(x, z)));
    }
    for (mesh, count) in [(tree(rng), 600), (tree(rng), 600), (lump(rng, 0.7), 1000), (post(16, 0.35, 1.0), 1000)] {
        let scaled = |_| anywhere(rng, 316.0) * Mat4::from_scale(Vec3::splat(0.75 + 0.5 * rng.f32()));
        kinds.push((mesh, (0..count).map(scaled).collect()));
    }
    let mut scene = Scene::default();
    for (Mesh { positions, triangles }, matrices) in kinds {
        let mesh = Some(scene.meshes.len() as u32);
        let node = |matrix: &Mat4| Node { mesh, transform: matrix.as_dmat4().to_cols_array(), ..Node::default() };
        scene.nodes.extend(matrices.iter().map(node));
        let primitives = vec![Primitive { positions, triangles, ..Primitive::default() }];
        scene.meshes.push(scene::Mesh { name: None, primitives });
    }
    scene
}

fn on_ground(x: f32, z: f32) -> Vec3 {
    Vec3::new(x, 3.0 * (x / 45.0).sin() * (z / 35.0).sin() + 0.3 * (x / 7.0 + z / 9.0).sin(), z)
}

fn anywhere(rng: &mut Rng, side: f32) -> Mat4 {
    let place = on_ground((rng.f32() - 0.5) * side, (rng.f32() - 0.5) * side);
    Mat4::from_rotation_translation(Quat::from_rotation_y(TAU * rng.f32()), place)
}

/// Quads between `cells + 1` by `cells + 1` points.
fn sheet(cells: u32, mut point: impl FnMut(u32, u32) -> Vec3) -> Mesh {
    let row = cells + 1;
    let firsts = (0..cells * cells).map(|cell| cell / cells * row + cell % cells);
    Mesh {
        positions: (0..row * row).map(|index| point(index % row, index / row).into()).collect(),
        triangles: firsts.flat_map(|a| [[a, a + row, a + row + 1], [a, a + row + 1, a + 1]]).collect(),
    }
}

fn ground(side: f32, cells: u32) -> Mesh {
    let along = |index: u32| (index as f32 / cells as f32 - 0.5) * side;
    sheet(cells, |x, z| on_ground(along(x), along(z)))
}

fn join(whole: &mut Mesh, part: &Mesh, matrix: Mat4) {
    let base = whole.positions.len() as u32;
    whole.positions.extend(part.positions.iter().map(|&at| matrix.transform_point3(at.into()).to_array()));
    whole.triangles.extend(part.triangles.iter().map(|triangle| triangle.map(|vertex| base + vertex)));
}

fn moved(mut mesh: Mesh, by: Vec3) -> Mesh {
    mesh.positions.iter_mut().for_each(|at| *at = (Vec3::from(*at) + by).into());
    mesh
}

fn block(centre: Vec3, half: Vec3) -> Mesh {
    moved(prism(4, half * Vec3::new(SQRT_2, 1.0, SQRT_2)), centre)
}

fn post(sides: u32, radius: f32, height: f32) -> Mesh {
    moved(prism(sides, Vec3::new(radius, height / 2.0, radius)), Vec3::Y * height / 2.0)
}

fn stairs() -> Mesh {
    let mut stairs = Mesh::default();
    for step in (0..8).map(|step| step as f32) {
        let tread = block(Vec3::new(0.3 * step, 0.1 * step, 0.0), Vec3::new(0.15, 0.1 * step + 0.2, 1.0));
        join(&mut stairs, &tread, Mat4::IDENTITY);
    }
    stairs
}

/// Each floor has a slab above it, and four walls of a sill and some piers.
fn house(rng: &mut Rng, floors: u32) -> Mesh {
    let (mut house, half, piers) = (Mesh::default(), 3.0 + 2.0 * rng.f32(), floors + 1);
    let mut wall = block(Vec3::new(0.0, 0.3, half), Vec3::new(half, 0.6, 0.1));
    for pier in 0..piers {
        let x = (2.0 * pier as f32 / (piers - 1) as f32 - 1.0) * (half - 0.5);
        join(&mut wall, &block(Vec3::new(x, 1.4, half), Vec3::new(0.4, 1.4, 0.15)), Mat4::IDENTITY);
    }
    for floor in (0..floors).map(|floor| Mat4::from_translation(Vec3::Y * 3.0 * floor as f32)) {
        join(&mut house, &block(Vec3::Y * 2.85, Vec3::new(half + 0.3, 0.1, half + 0.3)), floor);
        (0..4).for_each(|turn| join(&mut house, &wall, floor * Mat4::from_rotation_y(turn as f32 * FRAC_PI_2)));
    }
    house
}

/// A closed, uneven ball.
fn lump(rng: &mut Rng, radius: f32) -> Mesh {
    const CELLS: u32 = 10;
    let waves = [(); 3].map(|()| 3.0 * direction(rng));
    sheet(CELLS, |around, down| {
        let across = if down % CELLS == 0 { 0.0 } else { (TAU / 2.0 * down as f32 / CELLS as f32).sin() };
        let (sin, cos) = (TAU * (around % CELLS) as f32 / CELLS as f32).sin_cos();
        let unit = Vec3::new(across * sin, (TAU / 2.0 * down as f32 / CELLS as f32).cos(), across * cos);
        unit * radius * (1.0 + 0.1 * waves.iter().map(|wave| wave.dot(unit).sin()).sum::<f32>())
    })
}

fn tree(rng: &mut Rng) -> Mesh {
    let mut tree = post(8, 0.2, 4.0);
    for _ in 0..5 {
        let place = Mat4::from_translation(Vec3::Y * 4.5 + 1.2 * direction(rng));
        join(&mut tree, &lump(rng, 1.1), place);
    }
    tree
}
