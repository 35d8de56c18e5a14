//! The warnings name the node at fault, and spare what artists do on purpose.

use bvhcook::check::{Code, Finding};
use bvhcook::scene::Mesh;
use bvhcook::{Instances, Options};
use glam::DMat4;

use crate::levels::*;

/// The findings for the yard with one more node, which must not depend on instancing.
fn with(mesh: Option<Mesh>, transform: DMat4) -> Vec<Finding> {
    let mut scene = yard(4);
    scene.nodes.push(node("Extra", if mesh.is_some() { 2 } else { 1 }, transform));
    scene.meshes.extend(mesh);
    let [kept, flattened] = [Instances::Keep, Instances::Flatten]
        .map(|instances| check(&cook_with(&scene, "q16", Options { instances, ..Options::default() })).findings);
    assert_eq!(format!("{kept:?}"), format!("{flattened:?}"));
    assert!(kept.iter().all(|found| found.place.node.as_ref().unwrap().name.as_deref() == Some("Extra")), "{kept:?}");
    kept
}

fn codes(findings: &[Finding]) -> Vec<Code> {
    findings.iter().map(|found| found.code).collect()
}

#[test]
fn a_sliver_is_judged_by_its_shape_and_not_its_size() {
    let needle = |length: f32, ratio: f32| [[0.0; 3], [length, 0.0, 0.0], [0.0, length / ratio, 0.0]];
    let found = with(Some(mesh([needle(1e-6, 9000.0), needle(3.0, 11_000.0), needle(1e-3, 1e6)])), DMat4::IDENTITY);
    assert_eq!(codes(&found), [Code::Slivers]);
    assert!(found[0].message.ends_with("2, from triangle 1 of primitive 0"), "{}", found[0]);
}

#[test]
fn a_face_is_doubled_whichever_corner_comes_first_but_not_by_its_back() {
    let [a, b, c] = [[0.0, 3.0, 0.0], [1.0, 3.0, 0.0], [0.0, 3.0, 1.0]];
    assert_eq!(codes(&with(Some(mesh([[a, b, c], [c, b, a]])), DMat4::IDENTITY)), []);
    let found = with(Some(mesh([[a, b, c], [b, c, a], [c, a, b]])), DMat4::IDENTITY);
    assert!(found[0].message.starts_with("doubled faces: 2;"), "{}", found[0]);
}

#[test]
fn a_doubled_object_names_its_original() {
    let found = with(None, at(1.0, 2.0, 1.0));
    assert_eq!(codes(&found), [Code::DuplicateFaces]);
    assert!(found[0].message.starts_with("doubled faces: 8;") && found[0].message.ends_with("node 1 \"Rock\""));
}

#[test]
fn a_stray_is_far_for_both_its_own_size_and_the_levels() {
    assert_eq!(codes(&with(None, at(50.0, 0.0, 0.0))), []);
    assert_eq!(codes(&with(None, at(500.0, 0.0, 0.0))), [Code::StrayObject]);
    // It has most of the level's triangles.
    assert_eq!(codes(&with(Some(hills(20)), at(0.0, 0.0, 9000.0))), [Code::StrayObject]);
    let backdrop = mesh([[[-4000.0, 0.0, 5000.0], [4000.0, 0.0, 5000.0], [0.0, 2000.0, 5000.0]]]);
    assert_eq!(codes(&with(Some(backdrop), DMat4::IDENTITY)), []);
}

#[test]
fn a_report_counts_all_findings_and_lists_twenty_of_a_kind() {
    let mut scene = yard(4);
    scene.nodes.extend((0..30).map(|_| node("Copy", 1, at(1.0, 2.0, 1.0))));
    let report = check(&cook(&scene, "soa"));
    assert_eq!((report.errors, report.warnings, report.findings.len()), (0, 30, 20));
}

#[test]
fn a_mesh_is_judged_once_however_often_it_is_placed() {
    let face = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [0.0, 0.0, 3.0]];
    let needle = [[0.0, 1.0, 0.0], [3.0, 1.0, 0.0], [0.0, 1.0, 1e-5]];
    let mut scene = yard(4);
    scene.meshes.push(mesh([face, face, needle]));
    scene.nodes.extend((0..4).map(|copy| node("Crate", 2, at(1.0, f64::from(10 + 2 * copy), 0.0))));
    scene.nodes[5].instances = Some([20.0, 30.0].map(|x| at(x, 0.0, 0.0).to_cols_array()).into());
    scene.nodes[6].part = Some(6);
    for instances in [Instances::Keep, Instances::Flatten] {
        let found = check(&cook_with(&scene, "q16", Options { instances, ..Options::default() })).findings;
        assert_eq!(codes(&found), [Code::Slivers, Code::DuplicateFaces]);
        assert!(found[1].message.starts_with("doubled faces: 1;"), "{}", found[1]);
        assert!(matches!(found[1].place.position, Some([2.0, 10.0 | 14.0, 1.0])), "{}", found[1]);
    }
}

#[test]
fn each_warning_says_where_to_look() {
    let position = |mesh, transform| with(mesh, transform)[0].place.position.unwrap();
    let needle = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [0.0, 0.0, 3.0 / 65536.0]];
    assert_eq!(position(Some(mesh([needle])), at(2.0, 9.0, 0.0)), [3.0, 9.0, 1.0 / 65536.0]);
    let stray = with(Some(terrain(2, |_, _| 0.0)), at(500.0, 7.0, 0.0));
    assert!(stray[0].to_string().starts_with("node 4 \"Extra\", at 501,7,1: "), "{}", stray[0]);
    assert_eq!(position(None, at(1.0, 2.0, 1.0)), [4.0 / 3.0, 2.4166667, 4.0 / 3.0]);
}

#[test]
fn rounding_far_from_the_origin_is_not_blamed_on_the_artist() {
    assert_eq!(codes(&check(&cook(&earth_centred(), "soa")).findings), [Code::FarFromOrigin]);
    let centred = Options { origin: Some(bvhcook::Origin::Auto), ..Options::default() };
    assert_eq!(codes(&check(&cook_with(&earth_centred(), "soa", centred)).findings), []);
}
