//! Every layout gives the answers of brute force and the bits of `soa`, whether it is compiled or interpreted.

use std::collections::BTreeSet;

use bvhcook::check::{Checks, validate};
use bvhcook::{Instances, Options, Scene};
use bvhcook_layout::{Layout, built_in};
use bvhcook_loader::{OpenOptions, Ray, Scratch, Shape, View};
use bvhcook_tests::agree::{bits, trace};
use bvhcook_tests::oracle::{Oracle, place};
use bvhcook_tests::{mode, scenes, tamper};
use glam::{DMat4, DVec3, dvec3};

use crate::{cook_all, cook_text, names, open, rays_through};

/// A hit, and its corners.
type Answer = ([u32; 5], [[f32; 3]; 3]);

fn answers(view: &View, rays: &[Ray]) -> Vec<Option<Answer>> {
    trace(view, rays).iter().map(|hit| hit.as_ref().map(|hit| (bits(hit), view.corners(hit)))).collect()
}

/// Among much else, that every box holds its triangles.
fn validates(bytes: &[u8]) {
    let report = validate(bytes, &Checks::default());
    assert!(report.passes(false), "{report:?}");
}

/// Returns how many rays hit.
fn agree(bytes: &[u8], rays: &[Ray]) -> usize {
    validates(bytes);
    let expected = answers(&open(bytes, "soa", false), rays);
    for (name, compiled) in names().flat_map(|name| [(name, true), (name, false)]) {
        let level = open(bytes, name, compiled);
        assert_eq!(level.is_interpreted(), !compiled && !["gpu", "q16"].contains(&name), "{name}");
        assert!(answers(&level, rays) == expected, "{name} differs from soa; compiled: {compiled}");
    }
    expected.iter().flatten().count()
}

#[test]
fn every_layout_meets_what_brute_force_does() {
    let scene = scenes::village(1, 3);
    let (bytes, rays) = (cook_all(&scene, mode(Instances::Flatten)), rays_through(&scene, 200));
    let oracle = Oracle::new(&place(&scene), rays);
    names().for_each(|name| oracle.check(&open(&bytes, name, true)));
}

#[test]
fn compiled_and_interpreted_views_give_the_same_bits() {
    let scene = scenes::village(2, 2);
    for (instances, max_leaf) in [(Instances::Keep, 1), (Instances::Flatten, 32)] {
        let bytes = cook_all(&scene, Options { max_leaf, ..mode(instances) });
        assert!(agree(&bytes, &rays_through(&scene, 120)) > 50);
    }
}

#[test]
fn collision_queries_run_on_every_layout() {
    let bytes = cook_all(&scenes::village(6, 2), mode(Instances::Keep));
    let pose = DMat4::from_rotation_y(0.3).as_mat4().to_cols_array_2d();
    let ask = |name: &str| {
        let (level, scratch) = (open(&bytes, name, true), &mut Scratch::new());
        let closest = [[0.0; 3], [5.0, -3.0, 1.0]].map(|point| level.closest(point, 50.0).unwrap().triangle.id());
        let touched =
            BTreeSet::from_iter(level.overlap(Shape::sphere([1.0; 3], 4.0), scratch).iter().map(|found| found.id()));
        let pairs = BTreeSet::from_iter(
            level.mesh_pairs(&level, pose, scratch).iter().map(|pair| (pair.own.id(), pair.other.id())),
        );
        (closest, touched, pairs)
    };
    let expected = ask("soa");
    assert!(expected.1.len() > 10 && expected.2.len() > 10);
    names().for_each(|name| assert!(ask(name) == expected, "{name}"));
}

#[test]
fn no_layout_shrinks_a_box_at_any_scale_or_distance() {
    let rng = &mut fastrand::Rng::with_seed(3);
    let frames = [
        DMat4::from_scale(DVec3::splat(1e-30)),
        DMat4::from_scale(DVec3::splat(1e28)),
        DMat4::from_scale(dvec3(1e6, 0.0, 1e-3)),
        DMat4::from_translation(dvec3(1e6, -3e5, 0.1)),
    ];
    for frame in frames {
        let bytes = cook_all(&scenes::of([scenes::moved(scenes::soup(rng, 150, 5.0, 2.0), frame)]), Options::default());
        validates(&bytes);
    }
}

#[test]
fn an_empty_level_and_a_lone_triangle_work() {
    let ray = [Ray::new([0.2, 0.2, 1.0], [0.0, 0.0, -1.0])];
    let corners = vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    for (triangles, hits) in [(vec![], 0), (vec![[0, 1, 2]], 1)] {
        assert_eq!(
            agree(&cook_all(&Scene::from_triangles(corners.clone(), triangles), Options::default()), &ray),
            hits
        );
    }
}

#[test]
fn the_interpreter_packs_gpu_and_q16_as_the_cook_does() {
    let scene = scenes::village(4, 3);
    let native = bvhcook_tests::cook(&scene, &Options::default());
    for name in ["gpu", "q16"] {
        let renamed = built_in(name).unwrap().replace(&format!("layout {name}"), "layout copy");
        let described = cook_text(&scene, &renamed).unwrap();
        for section in ["pieces", "nodes", "triangles"] {
            let [ours, theirs] = [(&native, name), (&described, "copy")]
                .map(|(bytes, target)| tamper::records::<u8>(bytes, target, section));
            assert!(ours == theirs, "{name}/{section}");
        }
    }
}

#[test]
fn a_view_of_another_description_is_not_used() {
    let scene = scenes::village(5, 1);
    let pbrt = built_in("pbrt").unwrap();
    let swapped = pbrt.replace("min: f32x3;\n        max: f32x3;", "max: f32x3;\n        min: f32x3;");
    let respaced = format!("// Ours.\r\n{}", pbrt.replace('\n', " // So.\r\n"));
    assert_eq!(Layout::parse(&swapped).unwrap().name, "pbrt");
    for (description, is_interpreted) in [(swapped, true), (respaced, false)] {
        let bytes = cook_text(&scene, &description).unwrap();
        let level = OpenOptions::new().layouts(bvhcook::layouts::views()).borrow(&bytes).unwrap();
        assert_eq!((level.is_interpreted(), level.description()), (is_interpreted, Some(&*description)));
    }
}
