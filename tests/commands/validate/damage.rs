//! Sound files pass, damaged ones fail, and malformed ones harm no tool.

use std::time::Duration;

use bvhcook::check::Code;
use bvhcook::see::{self, Mode, RenderOptions};
use bvhcook::{Instances, Options, Quality, Scene};
use bvhcook_format::layouts::gpu;
use bvhcook_loader::{Level, OpenOptions, Ray};
use bvhcook_tests::folder::SAMPLE;
use bvhcook_tests::tamper::Sections;
use fastrand::Rng;
use glam::{DMat4, Vec3};

use crate::levels::*;

const ALL: &str = "gpu,gpu-bake,q16,soa";

#[test]
fn every_flipped_bit_and_every_truncation_fails() {
    flip_and_cut(cook(&yard(2), "gpu,q16,soa"));
}

#[test]
fn so_does_every_one_of_a_compressed_file() {
    let bytes = cook_with(&yard(8), "q16", Options { compress: true, ..Options::default() });
    assert!(bvhcook_format::Container::parse(&bytes).unwrap().sections().iter().any(|section| section.codec != 0));
    flip_and_cut(bytes);
}

fn flip_and_cut(mut bytes: Vec<u8>) {
    assert!(check(&bytes).passes(true));
    for at in 0..bytes.len() {
        assert!(!check(&bytes[..at]).passes(false), "cut at {at}");
        for bit in 0..8 {
            bytes[at] ^= 1 << bit;
            assert!(!check(&bytes).passes(false), "bit {bit} of byte {at}");
            bytes[at] ^= 1 << bit;
        }
    }
}

/// Long triangles at all angles, which the builder cuts up.
fn straws(seed: u64, transform: DMat4) -> Scene {
    let mut random = Rng::with_seed(seed);
    let mut point = |size: f32| Vec3::new(random.f32(), random.f32(), random.f32()) * size;
    let straws = (0..300).map(|index| {
        let (start, length) = (point(10.0), if index % 4 == 0 { 10.0 } else { 0.3 });
        [start, start + point(length) - length / 2.0, start + point(0.3)].map(Vec3::into)
    });
    Scene { nodes: vec![node("Straws", 0, transform)], meshes: vec![mesh(straws)], ..Scene::default() }
}

#[test]
fn cooks_with_split_triangles_are_sound_at_any_scale_and_place() {
    let scale = |by: f64| DMat4::from_scale([by; 3].into());
    let flattened = DMat4::from_scale([1.0, 0.0, 1.0].into());
    for (seed, transform) in (0..).zip([DMat4::IDENTITY, scale(1e-12), scale(1e12), at(1e6, 0.0, -3e4), flattened]) {
        for (quality, max_leaf) in [(Quality::Fast, 32), (Quality::Default, 4), (Quality::Best, 1)] {
            let report =
                check(&cook_with(&straws(seed, transform), ALL, Options { quality, max_leaf, ..Options::default() }));
            assert!(report.errors == 0 && report.findings.iter().all(|it| it.code != Code::Unproven), "{report:#?}");
        }
    }
}

#[test]
fn the_sample_is_clean_however_it_is_cooked() {
    let import = bvhcook::ImportOptions {
        separate: vec!["Door".into()],
        layers: vec!["fences=Fence*".parse().unwrap()],
        ..Default::default()
    };
    let scene = bvhcook::import(SAMPLE, &import).unwrap();
    for instances in [Instances::Auto, Instances::Flatten, Instances::Keep] {
        let report =
            check(&cook_with(&scene, ALL, Options { instances, axes: bvhcook::Axes::Unreal, ..Options::default() }));
        assert!(report.passes(true), "{report:#?}");
    }
}

/// The reference is the walk itself: a file that passes must stop a ray at every point of every triangle.
#[test]
fn a_shrunken_box_fails_whenever_a_ray_gets_through() {
    let scene = straws(1, DMat4::IDENTITY);
    let (bytes, mut random) =
        (cook_with(&scene, "gpu", Options { quality: Quality::Best, ..Options::default() }), Rng::with_seed(2));
    let tree = Level::from_bytes(&bytes).unwrap().piece_tree(0).unwrap();
    assert!(tree.triangles.len() > 320, "the builder cut too few triangles for this test");
    let rays = scene.meshes[0].primitives[0].positions.as_chunks::<3>().0.iter().flat_map(|corners| {
        let [a, b, c] = corners.map(Vec3::from);
        let lift = (b - a).cross(c - a).normalize() * 1e-4;
        (1..20u8)
            .map(move |step| a.lerp(c, 0.5).lerp(b, f32::from(step) / 20.0))
            .map(move |on| Ray::between(on + lift, on - lift))
    });
    let (rays, mut leaks) = (Vec::from_iter(rays), 0);
    for _ in 0..200 {
        let malformed = Sections::new(&bytes).edit::<gpu::Node>("gpu/nodes", |nodes| {
            let (node, axis) = (random.choice(nodes.iter_mut()).unwrap(), random.usize(..3));
            node.max[axis] -= (node.max[axis] - node.min[axis]) * 0.3;
        });
        let malformed = malformed.bytes();
        let level = Level::from_bytes(&malformed).unwrap();
        if rays.iter().any(|&ray| !level.occluded(ray)) {
            assert_eq!(check(&malformed).findings[0].code, Code::BoxTooSmall);
            leaks += 1;
        }
    }
    assert!((40..200).contains(&leaks), "{leaks}");
}

#[test]
fn no_malformed_file_makes_a_tool_panic() {
    let _limit = bvhcook_tests::time_limit();
    let mut scene = yard(3);
    (scene.nodes[1].part, scene.nodes[2].layers, scene.layers) = (Some(1), 2, vec!["props".into()]);
    let (bytes, mut random) = (cook(&scene, ALL), Rng::with_seed(3));
    let (original, mut passed) = (Level::from_bytes(&bytes).unwrap(), 0);
    let rounds = 1500;
    for round in 0..rounds {
        let mut file = Sections::new(&bytes);
        for _ in 0..random.u8(1..3) {
            let (section, data) = random.choice(file.0.iter_mut()).unwrap();
            let words = data.as_chunks_mut::<4>().0;
            let Some(other) = random.choice(words.iter()).copied().map(u32::from_le_bytes) else { continue };
            let word = random.choice(words).unwrap();
            let (own, odd) =
                (u32::from_le_bytes(*word), [f32::NAN, f32::INFINITY, f32::MAX, -1e30, 1e-42].map(f32::to_bits));
            let values =
                [0, 1, u32::MAX, own.wrapping_add(1), own ^ 1 << random.u8(..32), other, odd[random.usize(..5)]];
            *word = values[random.usize(..7)].to_le_bytes();
            if random.u8(..16) == 0 {
                data.truncate(data.len() - section.stride as usize);
            }
        }
        let malformed = file.bytes();
        passed += usize::from(check(&malformed).passes(false));
        let Ok(level) = OpenOptions::new().target(ALL.split(',').nth(round % 4).unwrap()).borrow(&malformed) else {
            continue;
        };
        let mode = [Mode::Shaded, Mode::Heat, Mode::Node, Mode::Layer][round / 4 % 4];
        match random.u8(..8) {
            0 => drop(see::survey(&level)),
            1 => drop(see::diff([&original, &level])),
            2 => drop(see::bench(&level, 128, Duration::ZERO)),
            3 => drop(see::render(&level, &RenderOptions { mode, size: [8, 8], samples: 1, ..Default::default() })),
            _ => drop(see::export_glb(&level)),
        }
    }
    assert!(0 < passed && passed < rounds / 2, "{passed} malformed files passed");
}

#[test]
fn an_instanced_level_costs_its_stored_size() {
    let _limit = bvhcook_tests::time_limit();
    let bytes = cook(&forest(), "q16,soa");
    let level = Level::from_bytes(&bytes).unwrap();
    assert!(check(&bytes).passes(true));
    assert_eq!(see::survey(&level).unwrap().nodes[0].triangles, 800_000_000);
    assert_eq!(see::diff([&level, &level]).unwrap().unchanged, 1);
    assert!(see::export_glb(&level).unwrap().concat().len() < 2 * bytes.len());
}
