//! The levels and rays that the tests share.

use bvhcook::scene::{Mesh, Node, Primitive};
use bvhcook::{ImportOptions, Instances, Options, Scene};
use bvhcook_loader::gpu::TARGETS;
use bvhcook_loader::{Level, OpenOptions, Ray, View};
use fastrand::Rng;
use glam::{DMat4, DVec3, Vec3};

pub fn sample(options: ImportOptions) -> Scene {
    bvhcook::import(bvhcook_tests::folder::SAMPLE, &ImportOptions { surfaces: true, ..options }).unwrap()
}

/// Every target that has a shader, with instances kept.
pub fn options() -> Options {
    Options { targets: TARGETS.map(String::from).into(), instances: Instances::Keep, ..Options::default() }
}

pub fn open(bytes: &[u8], target: &str) -> Level<'static> {
    OpenOptions::new().target(target).own(bytes.to_vec()).unwrap()
}

pub fn levels(scene: &Scene, options: &Options) -> [Level<'static>; 4] {
    let bytes = bvhcook::cook(scene, options).unwrap().to_bytes();
    TARGETS.map(|target| open(&bytes, target))
}

/// A square from −1 to 1 in x and z that faces up, in cells of two triangles.
pub fn square(cells: u32) -> Primitive {
    let along = |index: u32| (2 * index as i32 - cells as i32) as f32 / cells as f32;
    let positions = (0..=cells).flat_map(|z| (0..=cells).map(move |x| [along(x), 0.0, along(z)])).collect();
    let firsts = (0..cells).flat_map(|z| (0..cells).map(move |x| z * (cells + 1) + x));
    let triangles = firsts.flat_map(|a| [[a, a + cells + 1, a + 1], [a + 1, a + cells + 1, a + cells + 2]]).collect();
    Primitive { positions, triangles, ..Primitive::default() }
}

/// One mesh, placed by a node at each matrix.
pub fn placed(primitive: Primitive, matrices: impl IntoIterator<Item = DMat4>) -> Scene {
    let node = |matrix: DMat4| Node { mesh: Some(0), transform: matrix.to_cols_array(), ..Node::default() };
    let meshes = vec![Mesh { name: None, primitives: vec![primitive] }];
    Scene { nodes: matrices.into_iter().map(node).collect(), meshes, ..Scene::default() }
}

/// Where six squares go to close a cube from −1 to 1, facing in. Half are mirrored.
pub fn cube_faces() -> impl Iterator<Item = DMat4> {
    (0..3).flat_map(|axis| {
        [1.0, -1.0].map(|sign| {
            let [x, y, z] = [2, 0, 1].map(|step| DVec3::AXES[(axis + step) % 3].extend(0.0));
            DMat4::from_cols(x, y * sign, z, glam::DVec4::W - y * sign)
        })
    })
}

/// A point from −1 to 1 on each axis.
pub fn random_point(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// Rays from within a level's bounds. Some are along an axis, some short, and some start behind their origin.
pub fn random_rays(level: &View, count: usize) -> Vec<Ray> {
    let (mut rng, bounds) = (Rng::with_seed(7), level.summary().bounds);
    let (min, max) = (Vec3::from(bounds.min), Vec3::from(bounds.max));
    let ray = |index: usize| {
        let origin = (min + max + random_point(&mut rng) * (max - min)) / 2.0;
        let direction = random_point(&mut rng) * (max - min).max_element();
        match index % 8 {
            0 => Ray::new(origin, direction * Vec3::AXES[index % 3]),
            1 => Ray::new(origin, direction).range(0.02, 0.1),
            2 => Ray::new(origin, direction).range(-0.1, 0.1),
            _ => Ray::new(origin, direction),
        }
    };
    (0..count).map(ray).collect()
}

/// Enough to use up the 65,535 turns that some versions of lavapipe give a thread's loops.
pub const SLATS: u32 = 90_000;

/// A row of triangles along z, whose boxes the line x = y = 0.9 meets though it passes them by, and then a wall.
pub fn slats() -> Scene {
    let triangle = |index: u32| {
        let (size, z) = (if index == SLATS { 3.0 } else { 1.0 }, index as f32 / 64.0);
        [[0.0, 0.0, z], [size, 0.0, z], [0.0, size, z]]
    };
    let triangles = (0..=SLATS).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect();
    Scene::from_triangles((0..=SLATS).flat_map(triangle).collect(), triangles)
}
