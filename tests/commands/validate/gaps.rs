//! `validate --gaps` finds where something gets through, and leaves harmless edges alone.

use bvhcook::check::{Checks, Code, Finding, validate};
use bvhcook::{Axes, Instances, Options, Scene};
use bvhcook_tests::faults::{Fault, Patch};
use bvhcook_tests::folder::Folder;
use bvhcook_tests::{joints, mode, scenes};
use fastrand::Rng;
use glam::{DMat4, DVec3, Vec3, dvec3};

use crate::levels::*;

type Triangles = Vec<[DVec3; 3]>;

/// Its front is towards `u × v`.
fn quad(corner: [f64; 3], u: DVec3, v: DVec3) -> Triangles {
    let a = DVec3::from(corner);
    vec![[a, a + u, a + u + v], [a, a + u + v, a + v]]
}

fn ground(corner: [f64; 3], x: f64, z: f64) -> Triangles {
    quad(corner, DVec3::Z * z, DVec3::X * x)
}

/// A floor of 8 by 8 from the origin, and a wall that stands on it at a z of 1.
fn room() -> Triangles {
    [ground([0.0; 3], 8.0, 8.0), quad([1.0, 0.0, 1.0], DVec3::X * 6.0, DVec3::Y * 3.0)].concat()
}

fn gaps_of(scene: &Scene, options: Options) -> Vec<Finding> {
    let report = validate(&cook_with(scene, "soa", options), &Checks { gaps: true, ..Checks::default() });
    let is_gap = |found: &Finding| [Code::Hole, Code::Crack, Code::FlippedFaces].contains(&found.code);
    report.findings.into_iter().filter(is_gap).collect()
}

fn gaps(triangles: Triangles) -> Vec<Finding> {
    gaps_of(&scenes::of([scenes::loose(triangles)]), Options::default())
}

#[track_caller]
fn assert_one(findings: &[Finding], code: Code, near: DVec3, within: f64, width: f64) {
    let [found] = findings else { panic!("{findings:#?}") };
    let (position, measured) = (Vec3::from(found.place.position.unwrap()).as_dvec3(), found.place.width.unwrap());
    assert!(found.code == code && position.distance(near) <= within, "{found:#?}");
    assert!((f64::from(measured) / width - 1.0).abs() < 0.05, "{found:#?}");
}

#[test]
fn each_fault_is_found_once_in_a_floor_or_a_wall_with_its_place_and_width() {
    let rng = &mut Rng::with_seed(1);
    for (fault, half, code) in [
        (Fault::Missing, [0.4, 0.5], Code::Hole),
        (Fault::Missing, [0.01, 0.5], Code::Crack),
        (Fault::Missing, [0.001, 0.5], Code::Crack),
        (Fault::Flipped, [0.5, 0.5], Code::FlippedFaces),
    ] {
        for (centre, normal) in [(dvec3(4.0, 0.0, 5.0), DVec3::Y), (dvec3(3.0, 1.5, 1.0), DVec3::Z)].repeat(4) {
            let u = normal.cross(scenes::point(rng)).normalize();
            let planted = Patch { centre, axes: [u, normal.cross(u)], half }.plant(fault, room());
            assert_one(&gaps(planted), code, centre, 0.5, 2.0 * half[0]);
        }
    }
}

/// Tiles of 2 by 2 in a square of five, with the middle one moved, or left out.
fn tiles(tile: bvhcook::scene::Primitive, middle: Option<DMat4>) -> Scene {
    let place = |index: u8| at(f64::from(index % 5) * 2.0, 0.0, f64::from(index / 5) * 2.0);
    let moved =
        (0..25).filter_map(|index| if index == 12 { middle.map(|it| place(12) * it) } else { Some(place(index)) });
    scenes::instanced(tile, moved)
}

#[test]
fn a_kit_of_sheets_or_of_blocks_in_any_axes_instanced_or_not() {
    let (sheet, middle) = (scenes::loose(ground([-1.0, 1.0, -1.0], 2.0, 2.0)), dvec3(4.0, 1.0, 4.0));
    for (tile, is_sheet) in [(sheet, true), (scenes::cube(1), false)] {
        for (instances, axes, scale) in [(Instances::Keep, Axes::Gltf, 1.0), (Instances::Flatten, Axes::Unreal, 100.0)]
        {
            let find = |moved| gaps_of(&tiles(tile.clone(), moved), Options { axes, scale, ..mode(instances) });
            let middle = if axes == Axes::Gltf { middle } else { dvec3(4.0, 4.0, 1.0) * scale };
            assert!(find(Some(DMat4::IDENTITY)).is_empty());
            assert!(find(Some(DMat4::from_scale(dvec3(-1.0, 1.0, 1.0)))).is_empty(), "a mirror keeps the front");
            assert_one(&find(None), Code::Hole, middle, 0.6 * scale, 2.0 * scale);
            assert_one(&find(Some(at(0.02, 0.0, 0.0))), Code::Crack, middle, 1.3 * scale, 0.02 * scale);
            let raised = find(Some(at(0.0, 0.03, 0.0)));
            if is_sheet {
                assert_one(&raised, Code::Crack, middle, 1.5 * scale, 0.03 * scale);
                let over = at(0.0, 2.0, 0.0) * DMat4::from_rotation_x(std::f64::consts::PI);
                assert_one(&find(Some(over)), Code::FlippedFaces, middle, 0.6 * scale, 2.0 * scale);
            } else {
                assert!(raised.is_empty(), "{raised:#?}");
            }
        }
    }
}

/// A closed box, whose faces are −x, +x, −y, +y, −z and +z, of two triangles each.
fn block(corner: [f64; 3], size: [f64; 3]) -> Triangles {
    let face = |axis: usize| {
        let [out, u, v] = [0, 1, 2].map(|turn| DVec3::AXES[(axis + turn) % 3] * DVec3::from(size));
        [quad(corner, v, u), quad((DVec3::from(corner) + out).into(), u, v)].concat()
    };
    (0..3).flat_map(face).collect()
}

fn flipped(triangles: &[[DVec3; 3]]) -> Triangles {
    triangles.iter().map(|&[a, b, c]| [a, c, b]).collect()
}

fn sky() -> Triangles {
    flipped(&block([-200.0; 3], [400.0; 3]))
}

#[test]
fn each_fault_is_found_among_slabs_whatever_the_backdrop() {
    let slab = |x, z| block([x, -0.2, z], [2.0, 0.2, 2.0]);
    let others = (0..25u8).filter(|&at| at != 12).map(|at| slab(f64::from(at % 5) * 2.0, f64::from(at / 5) * 2.0));
    let (others, whole) = (Vec::from_iter(others), slab(4.0, 4.0));
    let (top, rest) = (&whole[6..8], [&whole[..6], &whole[8..]].concat());
    for backdrop in [vec![], sky(), flipped(&sky()), ground([-99.0, -30.0, -99.0], 200.0, 200.0)] {
        for instances in [Instances::Keep, Instances::Flatten] {
            let find = |middle: Triangles| {
                let meshes = others.iter().cloned().chain([middle, backdrop.clone()]).filter(|it| !it.is_empty());
                gaps_of(&scenes::of(meshes.map(scenes::loose)), mode(instances))
            };
            let middle = dvec3(5.0, 0.0, 5.0);
            assert!(find(whole.clone()).is_empty());
            assert_one(&find(vec![]), Code::Hole, middle, 0.6, 2.0);
            assert_one(&find(rest.clone()), Code::Hole, middle, 0.6, 2.0);
            assert_one(&find([rest.clone(), flipped(top)].concat()), Code::FlippedFaces, middle, 0.6, 2.0);
            let inside_out = flipped(&block([4.0, -0.5, 4.0], [2.0, 0.5, 2.0]));
            assert_one(&find(inside_out), Code::FlippedFaces, middle, 0.6, 2.0);
            assert_eq!(Vec::from_iter(find(flipped(&whole)).iter().map(|found| found.code)), [Code::FlippedFaces]);
            assert_one(&find(slab(4.02, 4.0)), Code::Crack, middle, 1.3, 0.02);
        }
    }
    let stairwell = [others.concat(), block([0.0, -4.2, 0.0], [10.0, 0.2, 10.0])].concat();
    assert!(gaps(stairwell).is_empty());
    let skylight = [others.concat(), flipped(&block([-1.0, -15.0, -1.0], [12.0, 20.0, 12.0]))].concat();
    assert!(gaps(skylight).is_empty(), "a floor among walls is no backdrop");
}

#[test]
fn a_sky_box_closes_no_crack_in_a_wall() {
    let wall = |x| quad([x, 0.0, 0.0], DVec3::X * 4.0, DVec3::Y * 3.0);
    let triangles = [wall(0.0), wall(4.02), ground([0.0; 3], 8.0, 8.0), sky()].concat();
    assert_one(&gaps(triangles), Code::Crack, dvec3(4.01, 1.5, 0.0), 1.1, 0.02);
}

#[test]
fn the_least_crack_grows_by_a_millimetre_and_a_half_a_kilometre() {
    for (x, width) in [(1200.0, 0.002), (12_000.0, 0.02)] {
        let find =
            |width| gaps([ground([x - 4.0, 0.0, 0.0], 4.0, 4.0), ground([x + width, 0.0, 0.0], 4.0, 4.0)].concat());
        assert_eq!(Vec::from_iter(find(width).iter().map(|found| found.code)), [Code::Crack], "at {x}");
        assert!(find(width / 4.0).is_empty(), "the seal closes it");
    }
}

#[test]
fn a_floor_that_stops_short_of_its_wall_and_a_wall_that_floats() {
    let wall = |y: f64| quad([0.0, y, 0.0], DVec3::X * 4.0, DVec3::Y * 3.0);
    let short = [wall(-1.0), ground([0.0, 0.0, 0.02], 4.0, 4.0)].concat();
    assert_one(&gaps(short), Code::Crack, dvec3(2.0, 0.0, 0.0), 0.6, 0.02);
    let floating = [wall(0.02), ground([0.0, 0.0, -2.0], 4.0, 6.0)].concat();
    assert_one(&gaps(floating), Code::Crack, dvec3(2.0, 0.0, 0.0), 0.6, 0.02);
}

#[test]
fn harmless_edges_are_no_findings() {
    let hole = |centre| Patch { centre, axes: [DVec3::Z, DVec3::X], half: [0.5; 2] }.plant(Fault::Missing, room());
    for (what, triangles) in [
        ("a wall's foot and the rim", room()),
        ("a wall sunk in the floor", [room(), quad([2.0, -0.5, 4.0], DVec3::X * 3.0, DVec3::Y * 3.0)].concat()),
        ("a carpet", [room(), ground([2.0, 0.01, 3.0], 2.0, 2.0)].concat()),
        ("a gap to jump", [room(), ground([9.5, 0.0, 0.0], 8.0, 8.0)].concat()),
        ("a notch in the rim", hole(dvec3(4.0, 0.0, 7.7))),
        ("a hole with a floor just below", [hole(dvec3(4.0, 0.0, 5.0)), ground([0.0, -0.3, 0.0], 8.0, 8.0)].concat()),
        ("a hole under another floor", [hole(dvec3(4.0, 0.0, 5.0)), ground([0.0, 0.1, 1.0], 8.0, 7.0)].concat()),
    ] {
        let findings = gaps(triangles);
        assert!(findings.is_empty(), "{what}: {findings:#?}");
    }
    let rng = &mut Rng::with_seed(2);
    for scene in (0..12).flat_map(|_| joints::Room::random(rng).scenes()) {
        let findings = gaps_of(&scene, Options::default());
        assert!(findings.is_empty(), "T-junctions: {findings:#?}");
    }
}

#[test]
fn the_command_names_the_node_and_lists_the_worst_first() {
    let cut = |all, (x, half): (f64, f64)| {
        Patch { centre: dvec3(x, 0.0, 5.0), axes: [DVec3::Z, DVec3::X], half: [0.5, half] }.plant(Fault::Missing, all)
    };
    let mut scene = scenes::of([scenes::loose([(2.0, 0.005), (4.0, 0.02), (6.0, 0.01)].into_iter().fold(room(), cut))]);
    scene.nodes[0].name = Some("Floor".into());
    let folder = Folder::with_level(&scene);
    folder.run("validate level.bvh --strict", 0);
    folder.run("validate level.bvh --strict --gaps --allow crack", 0);
    let text = folder.run("validate level.bvh --strict --gaps", 1).stdout;
    assert!(text.contains("warning[crack] node 0 \"Floor\", at ") && text.contains(" mm wide"), "{text}");
    let report = folder.json("validate level.bvh --gaps", 0);
    let places = report["files"][0]["findings"].as_array().unwrap().iter().map(|found| &found["place"]);
    assert_eq!(Vec::from_iter(places.map(|it| (it["width"].as_f64().unwrap() * 100.0).round())), [4.0, 2.0, 1.0]);
    Folder::with_sample("").run("validate level.bvh --gaps --strict", 0);
}
