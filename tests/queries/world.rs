//! Seeded levels, at awkward scales and places, each cooked in every way.

use std::fmt::Debug;
use std::sync::LazyLock;

use bvhcook::scene::Node;
use bvhcook::{Instances, Options, Scene};
use bvhcook_loader::{Instructions, Level, OpenOptions, Shape, View};
use fastrand::Rng;
use glam::{DMat4, DQuat, DVec3, DVec4};

use crate::oracle::{Triangle, wide};

pub struct World {
    /// By id.
    pub triangles: Vec<Triangle>,
    pub levels: Vec<Level<'static>>,
    /// The level is about 20 of these across.
    pub unit: f64,
    /// More than rounding to `f32` moves anything.
    pub tolerance: f64,
}

pub static WORLDS: LazyLock<[World; 5]> = LazyLock::new(|| {
    [(1.0, 0.0), (1e-20, 0.0), (1e20, 0.0), (1e12, 0.0), (1.0, 900.0)].map(|(unit, offset)| {
        let scene = scene(unit, offset);
        World {
            triangles: placed(&scene),
            levels: every_cook(&scene),
            unit,
            tolerance: unit * (20.0 + offset) * 1.5e-6,
        }
    })
});

pub fn point(rng: &mut Rng) -> DVec3 {
    DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

pub fn rotation(rng: &mut Rng) -> DQuat {
    DQuat::from_vec4(DVec4::from((point(rng), rng.f64() - 0.5))).normalize()
}

/// A soup of triangles of every quality, placed plain, turned, mirrored and sheared. Each node is a part.
pub fn scene(unit: f64, offset: f64) -> Scene {
    let rng = &mut Rng::with_seed(7);
    // Once placed, rounding collapses these to a point and to a segment.
    let mut corners =
        vec![[DVec3::ZERO, DVec3::X * 1e-10, DVec3::Y * 1e-10], [DVec3::ZERO, DVec3::X * 1e-10, DVec3::Z]];
    for number in 0..90 {
        let (a, b, c) = (point(rng) * 4.0, point(rng), point(rng));
        corners.push(match number % 6 {
            // Long and thin, to be split between leaves.
            0 => [a, -a + b, c * 0.1 + a * 0.3],
            1 => [a, a + b * 3.0, a + b + c * 1e-6],
            2 => [a, a + b * 0.01, a + c * 0.01],
            3 => [a.round(), a.round() + DVec3::X, a.round() + DVec3::Z],
            _ => [a, a + b, a + c],
        });
    }
    let positions = corners.as_flattened().iter().map(|&corner| (corner * unit).as_vec3().to_array()).collect();
    let mut scene =
        Scene::from_triangles(positions, (0..corners.len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect());
    let sheared =
        DMat4::from_cols(DVec4::X * 1.5, DVec4::new(0.8, 0.4, 0.0, 0.0), DVec4::new(0.0, -0.5, 1.0, 0.0), DVec4::W);
    let shapes =
        [DMat4::IDENTITY, DMat4::from_quat(rotation(rng)), DMat4::from_scale(DVec3::new(-1.0, 2.0, 0.5)), sheared];
    let node = |(shape, index): (DMat4, u32)| Node {
        mesh: Some(0),
        transform: (DMat4::from_translation((point(rng) * 5.0 + offset) * unit) * shape).to_cols_array(),
        layers: 1 << (index % 2),
        part: (index >= 2).then_some(index),
        ..Node::default()
    };
    scene.nodes = shapes.into_iter().zip(0..).map(node).collect();
    scene.layers = vec!["odd".into()];
    scene
}

/// Every placed triangle, in the order of the ids.
pub fn placed(scene: &Scene) -> Vec<Triangle> {
    bvhcook_tests::oracle::world_triangles(scene).into_iter().map(|corners| corners.map(wide)).collect()
}

pub const TARGETS: [&str; 5] = ["soa", "q16", "gpu", "gpu8", "packed"];

pub fn cook(scene: &Scene, instances: Instances) -> Vec<u8> {
    let targets = TARGETS.map(String::from).into();
    bvhcook::cook(scene, &Options { targets, instances, ..Options::default() }).unwrap().to_bytes()
}

pub fn level(scene: &Scene) -> Level<'static> {
    OpenOptions::new().own(cook(scene, Instances::Keep)).unwrap()
}

pub fn level_of(triangles: &[[[f32; 3]; 3]]) -> Level<'static> {
    let indices = (0..triangles.len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect();
    level(&Scene::from_triangles(triangles.as_flattened().to_vec(), indices))
}

fn every_cook(scene: &Scene) -> Vec<Level<'static>> {
    let open = |bytes: Vec<u8>| TARGETS.map(|target| OpenOptions::new().target(target).own(bytes.clone()).unwrap());
    [Instances::Keep, Instances::Flatten].into_iter().flat_map(|mode| open(cook(scene, mode))).collect()
}

impl World {
    /// The answer, which every target, cook and set of instructions must give alike.
    #[track_caller]
    pub fn ask<T: PartialEq + Debug>(&self, mut query: impl FnMut(&View) -> T) -> T {
        let answer = query(&self.levels[0].view().instructions(Instructions::Baseline));
        for level in &self.levels {
            assert_eq!(query(level), answer, "{} at a unit of {}", level.target(), self.unit);
        }
        answer
    }

    /// Within `reach` units of a corner, an edge or a face.
    pub fn near_surface(&self, rng: &mut Rng, reach: f64) -> DVec3 {
        let [a, b, c] = self.triangles[rng.usize(..self.triangles.len())];
        let on_triangle = [a, a.lerp(b, rng.f64()), a.lerp(b, rng.f64()).lerp(c, rng.f64())][rng.usize(..3)];
        on_triangle + point(rng) * reach * rng.f64() * self.unit
    }

    /// Some have no radius, length or thickness.
    pub fn shape(&self, rng: &mut Rng, reach: f64) -> Shape {
        let (center, turn) =
            (self.near_surface(rng, reach), if rng.u8(..3) == 0 { DQuat::IDENTITY } else { rotation(rng) });
        let sizes =
            DVec3::from([(); 3].map(|()| [0.0, 0.05, 0.5, 0.5, 0.5, 2.0][rng.usize(..6)] * rng.f64() * self.unit));
        let arm = turn * DVec3::Y * sizes.y;
        match rng.u8(..4) {
            3 if (center - arm).as_vec3() != (center + arm).as_vec3() => {
                Shape::cylinder((center - arm).as_vec3(), (center + arm).as_vec3(), sizes.x as f32)
            }
            0 => Shape::sphere(center.as_vec3(), sizes.x as f32),
            1 => Shape::capsule((center - arm).as_vec3(), (center + arm).as_vec3(), sizes.x as f32),
            _ => Shape::oriented_box(center.as_vec3(), sizes.as_vec3(), turn.as_quat()),
        }
    }

    /// Checks that a point and its weights name one place on a triangle.
    #[track_caller]
    pub fn check_place(&self, id: u32, point: [f32; 3], [v, w]: [f32; 2]) {
        let [a, b, c] = self.triangles[id as usize];
        assert!(v >= 0.0 && w >= 0.0 && v + w <= 1.000_001, "weights {v} and {w}");
        let error = (a + (b - a) * f64::from(v) + (c - a) * f64::from(w)).distance(wide(point));
        assert!(error <= self.tolerance, "triangle {id} is {error} from {point:?}");
    }
}

#[track_caller]
pub fn assert_near(got: [f32; 3], expected: impl Into<[f32; 3]>, tolerance: f64) {
    let expected = expected.into();
    assert!(wide(got).distance(wide(expected)) <= tolerance, "{got:?} is not {expected:?}");
}
