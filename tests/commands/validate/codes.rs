//! Provokes every kind of finding, and checks that the manual lists each.

use std::collections::BTreeSet;

use bvhcook::check::{Budget, Checks, Code, Report, Rules, Severity, Source, TargetBudget, validate, validate_file};
use bvhcook::scene::Node;
use bvhcook::{Options, Scene};
use bvhcook_format::layouts::{gpu, q16};
use bvhcook_format::{Name, Piece, Placement, Run, SourceNode, SourcePrimitive, Summary, TopNode};
use bvhcook_tests::faults::{Fault, Patch};
use bvhcook_tests::folder::{Folder, SAMPLE};
use bvhcook_tests::scenes;
use bvhcook_tests::tamper::Sections;
use glam::{DMat4, DVec3, dvec3};

use crate::levels::*;

type Cases = Vec<(Code, Report)>;

fn damaged() -> Cases {
    let bytes = cook(&yard(4), "gpu");
    let with = |at: usize, byte: u8| check(&[&bytes[..at], &[byte], &bytes[at + 1..]].concat());
    let first_section = Sections::new(&bytes).0[0].0.offset as usize;
    vec![
        (Code::Unreadable, validate_file(Folder::new().path("absent.bvh"), &Checks::default())),
        (Code::NotALevel, check(b"version https://git-lfs.github.com/spec/v1\n")),
        (Code::TextMode, check(&[&bytes[..4], &bytes[5..]].concat())),
        (Code::NewerFormat, with(8, 2)),
        (Code::WrongLength, check(&bytes[..bytes.len() - 1])),
        (Code::WrongLength, check(&[&bytes[..], &[0]].concat())),
        (Code::BadTable, with(30, b'x')),
        (Code::BadChecksum, with(first_section, 0xaa)),
        (Code::BadPadding, with(bytes.len() - 1, 1)),
    ]
}

fn malformed_records() -> Vec<(Code, Sections)> {
    let file = Sections::new(&cook(&yard(4), "gpu"));
    let placement = |change: fn(&mut Placement)| file.edit("placements", |all| change(&mut all[2]));
    let top = |change: fn(&mut TopNode)| file.edit("top", |all| change(&mut all[0]));
    let summary = |change: fn(&mut Summary)| file.edit("summary", |all| change(&mut all[0]));
    let (mut without_runs, mut renamed) = (file.clone(), file.clone());
    without_runs.0.retain(|(section, _)| section.name.as_str() != "runs");
    let own = renamed.0.iter_mut().filter(|(section, _)| section.target.as_str() == "gpu");
    own.for_each(|(section, _)| section.target = Name::new("future").unwrap());
    vec![
        (Code::NewerFormat, renamed),
        (Code::BadSection, without_runs),
        (Code::BadRecord, file.edit::<u8>("record", |text| text.truncate(10))),
        (Code::BadRecord, file.edit::<u8>("strings", |text| text[9] = 0xff)),
        (Code::BadRecord, file.edit::<SourceNode>("source-nodes", |all| (all[0].parent, all[1].parent) = (1, 0))),
        (Code::BadRecord, file.edit::<Run>("runs", |all| all[1].first_id += 1)),
        (Code::BadRecord, file.edit::<SourcePrimitive>("primitives", |all| all[0].material = 0)),
        (Code::BadPlacement, placement(|it| it.piece = 9)),
        (Code::BadPlacement, placement(|it| it.layers = 0)),
        (Code::BadPlacement, placement(|it| it.part = 0)),
        (Code::BadPlacement, placement(|it| it.flags ^= Placement::MIRRORED)),
        (Code::BadPlacement, placement(|it| it.to_piece[0][0] *= 1.001)),
        (Code::BadPlacement, placement(|it| it.first_id += 1)),
        (Code::BadTriangle, file.edit::<Placement>("placements", |all| all[2].first_id = all[1].first_id)),
        (Code::BadTree, top(|node| node.children[1] = node.children[0])),
        (Code::Unreachable, top(|node| node.layers[1] = 0)),
        (Code::WrongTotals, summary(|it| it.triangles += 1)),
        (Code::WrongTotals, summary(|it| it.bounds.max[1] += 1.0)),
    ]
}

fn malformed_trees() -> Vec<(Code, Sections)> {
    let ground = Scene { nodes: vec![node("Ground", 0, DMat4::IDENTITY)], ..yard(8) };
    let file = Sections::new(&cook(&ground, "gpu,q16,soa"));
    let nodes = |change: fn(&mut Vec<gpu::Node>)| file.edit("gpu/nodes", change);
    let triangles = |change: fn(&mut Vec<gpu::Triangle>)| file.edit("gpu/triangles", change);
    fn leaf(nodes: &mut [gpu::Node]) -> &mut gpu::Node {
        nodes.iter_mut().find(|node| node.count > 1.0).unwrap()
    }
    let renumbered = triangles(|all| all.iter_mut().for_each(|triangle| triangle.id ^= 1));
    vec![
        (Code::BadTree, nodes(|all| all[1].first = 1 << 20)),
        (Code::BadTree, nodes(|all| all[1].min[0] = f32::NAN)),
        (Code::BadTree, file.edit::<Piece>("soa/pieces", |all| all[0].nodes -= 1)),
        (Code::TooDeep, nodes(|all| all[1].first = 1)),
        (Code::TooDeep, file.edit::<Piece>("q16/pieces", |all| all[0].depth -= 1)),
        (Code::BadLeaf, nodes(|all| leaf(all).count = 33.0)),
        (Code::BadTriangle, triangles(|all| all[3].b[1] = f32::INFINITY)),
        (Code::BadTriangle, triangles(|all| all[3].id = 128)),
        (Code::Unreachable, nodes(|all| leaf(all).count -= 1.0)),
        (Code::BoxTooSmall, nodes(|all| leaf(all).max[0] = leaf(all).max[0].next_down())),
        // The CPU's walk skips the root's box and those of its children, and a shader does not.
        (Code::BoxTooSmall, nodes(|all| all[0].max[1] -= 0.1)),
        (Code::BoxTooSmall, file.edit::<q16::Node>("q16/nodes", |all| all[1].lower[2] += 1)),
        (Code::BoxTooSmall, file.edit::<u16>("soa/tree", |planes| planes[8] -= 1)),
        (Code::TargetsDiffer, triangles(|all| all[3].flipped = 1)),
        (Code::TargetsDiffer, renumbered.clone()),
        (Code::RaysDiffer, renumbered),
    ]
}

fn malformed_placements() -> Vec<(Code, Sections)> {
    let file = Sections::new(&cook(&yard(4), "gpu-bake,soa"));
    let thinner = |lane: usize| {
        file.edit::<TopNode>("top", |all| all[0].planes[2][1][lane] = all[0].planes[2][1][lane].next_down())
    };
    let turned_over = file.edit::<u32>("gpu-bake/triangles", |words| words.chunks_mut(72).for_each(|it| it[7] ^= 1));
    (0..4).map(|lane| (Code::BoxTooSmall, thinner(lane))).chain([(Code::TargetsDiffer, turned_over)]).collect()
}

fn against_others() -> Cases {
    let bytes = cook(&yard(8), "q16");
    let rules = Rules::new(&Default::default(), &Options::default()).ok();
    let within = |budget| validate(&bytes, &Checks { budget, ..Checks::default() });
    let of_target =
        |name: &str, limits| within(Budget { targets: [(name.into(), limits)].into(), ..Budget::default() });
    let source = Some(Source { path: SAMPLE.into(), asset_root: None });
    let listed = |list: &str| {
        let folder = Folder::new();
        validate_file(folder.write("a.bvh", &bytes).write("a.json", list).path("a.json"), &Checks::default())
    };
    vec![
        (Code::BadList, listed(r#"{"levels": 1}"#)),
        (Code::StaleList, listed(r#"{"levels": [{"file": "a.bvh", "bounds": {"min": [0, 0, 0], "max": [1, 1, 1]}}]}"#)),
        (Code::StaleSource, validate(&bytes, &Checks { source, ..Checks::default() })),
        (Code::StaleRules, validate(&bytes, &Checks { rules, ..Checks::default() })),
        (Code::FarFromOrigin, check(&cook(&earth_centred(), "gpu"))),
        (Code::OverBytes, within(Budget { bytes: Some(bytes.len() as u64 - 1), ..Budget::default() })),
        (Code::OverBytes, of_target("q16", TargetBudget { bytes: Some(100), ..TargetBudget::default() })),
        (Code::OverTriangles, within(Budget { triangles: Some(128 + 3 * 8 - 1), ..Budget::default() })),
        (Code::OverDepth, within(Budget { depth: Some(3), ..Budget::default() })),
        (Code::OverCost, within(Budget { cost: Some(1.0), ..Budget::default() })),
        (Code::UnusedBudget, of_target("q61", TargetBudget::default())),
    ]
}

fn warnings() -> Cases {
    let with = |extra: Node| {
        let mut scene = yard(4);
        scene.meshes.push(mesh([[[0.0; 3], [1.0, 0.0, 0.0], [0.5, 1e-5, 0.0]]]));
        scene.nodes.push(extra);
        check(&cook(&scene, "soa"))
    };
    // Every box of a slope sticks out once the slope is laid flat.
    let flat = (0..600).map(|y| (at(0.0, y.into(), 0.0) * DMat4::from_rotation_z(-45f64.to_radians())).to_cols_array());
    let nodes = vec![Node { instances: Some(flat.collect()), ..node("Slopes", 0, DMat4::IDENTITY) }];
    let slopes = Scene { nodes, meshes: vec![terrain(64, |x, _| x)], ..Scene::default() };
    let planted = |fault, half| {
        let floor = [dvec3(-9.0, 0.0, -9.0), dvec3(0.0, 0.0, 9.0), dvec3(9.0, 0.0, -9.0)];
        let planted = Patch { centre: DVec3::ZERO, axes: [DVec3::Z, DVec3::X], half }.plant(fault, vec![floor]);
        validate(&cook(&scenes::of([scenes::loose(planted)]), "soa"), &Checks { gaps: true, ..Checks::default() })
    };
    vec![
        (Code::Hole, planted(Fault::Missing, [0.5, 0.5])),
        (Code::Crack, planted(Fault::Missing, [0.5, 0.01])),
        (Code::FlippedFaces, planted(Fault::Flipped, [0.5, 0.5])),
        (Code::Unproven, check(&cook_with(&slopes, "gpu", Options { max_leaf: 1, ..Options::default() }))),
        (Code::EmptyLevel, check(&cook(&Scene::default(), "gpu,gpu-bake,q16,soa"))),
        (Code::Slivers, with(node("Needle", 2, DMat4::IDENTITY))),
        (Code::DuplicateFaces, with(node("Rock again", 1, at(1.0, 2.0, 1.0)))),
        (Code::StrayObject, with(node("Lost", 1, at(0.0, -5000.0, 0.0)))),
    ]
}

#[test]
fn every_code_is_provoked() {
    let malformed = [malformed_records(), malformed_trees(), malformed_placements()].into_iter().flatten();
    let malformed = malformed.map(|(code, file)| (code, check(&file.bytes())));
    let cases = Vec::from_iter([damaged(), against_others(), warnings()].into_iter().flatten().chain(malformed));
    for (number, (code, report)) in cases.iter().enumerate() {
        assert!(report.findings.iter().any(|found| found.code == *code), "case {number}: no {code:?} in {report:#?}");
        assert_eq!(report.passes(false), code.severity() == Severity::Warning, "case {number}: {report:#?}");
        assert!(!report.passes(true));
    }
    assert_eq!(BTreeSet::from_iter(cases.iter().map(|(code, _)| code)), BTreeSet::from_iter(Code::ALL));
}

#[test]
fn the_files_that_are_tampered_with_start_out_clean() {
    for cells in [4, 8] {
        let report = check(&Sections::new(&cook(&yard(cells), "gpu,gpu-bake,q16,soa")).bytes());
        assert!(report.passes(true), "{report:#?}");
    }
}

#[test]
fn the_manual_lists_every_code_with_its_severity() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/validating.md")).unwrap();
    let rows = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | "));
    let listed = rows.filter_map(|(name, rest)| Some((name, rest.split_once(" | ")?.0)));
    let listed = Vec::from_iter(listed.filter(|(_, severity)| ["error", "warning"].contains(severity)));
    let severity = |code: Code| if code.severity() == Severity::Error { "error" } else { "warning" };
    assert_eq!(listed, Vec::from_iter(Code::ALL.iter().map(|&code| (code.name(), severity(code)))));
}
