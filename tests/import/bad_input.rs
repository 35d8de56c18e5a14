//! Wrong files get an error that says where and why, and none causes a panic.

use bvhcook::{Error, ImportOptions, Limits};
use serde_json::{Value, json};

use crate::level::*;
use crate::{compression, posing};

#[test]
fn other_formats_are_told_what_they_are() {
    for (bytes, what) in [
        (&b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n"[..], "git lfs pull"),
        (b"Kaydara FBX Binary  \0\x1a\0", "FBX"),
        (b"; FBX 7.4.0 project file", "FBX"),
        (b"# Blender 4.2\r\no Cube\r\nv 1 1 1\r\n", "OBJ"),
        (br#"{"asset": {"version": "1.0"}, "meshes": {"cube": {}}}"#, "glTF 1.0"),
        (b"glTF\x01\0\0\0\x14\0\0\0\0\0\0\0\0\0\0\0", "glTF 1.0"),
        (br#"{"asset": {"version": "3.0"}}"#, "3.0"),
        (br#"{"name": "a package"}"#, "not glTF"),
        (b"{\"asset\": {\"version\": \"2.0\", \"generator\": \"caf\xe9\"}}", "UTF-8"),
        (b"\xff\xfe{\0}\0", "UTF-16"),
        (b"PK\x03\x04", "unpack"),
        (b"// Level 1\n{}", "comment"),
        (br#"{"scene": 0,}"#, "top level: trailing comma"),
        (b"", "empty"),
    ] {
        assert_refused(import_bytes(bytes, &ImportOptions::default()), &[what]);
    }
}

#[test]
fn each_fault_names_its_place() {
    let row_major = json!([1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]);
    for (pointer, value, mentions) in [
        ("/asset/minVersion", json!("2.10"), &["minVersion", "2.10"][..]),
        ("/extensionsRequired", json!(["MSFT_lod", "ACME_packing"]), &["ACME_packing"]),
        ("/scene", json!(1), &["scene 1"]),
        ("/scenes/0/nodes/0", json!(7), &["scene 0", "node 7"]),
        ("/nodes/0/children", json!([7]), &["node 0 \"Box\"", "node 7"]),
        ("/nodes/0/mesh", json!(7), &["node 0 \"Box\"", "mesh 7"]),
        ("/nodes/0/mesh", json!(-1), &["nodes[0].mesh", "whole number"]),
        ("/nodes/0/translation", json!([1, 2]), &["nodes[0].translation"]),
        ("/nodes/0/matrix", row_major, &["node 0 \"Box\"", "column"]),
        ("/meshes/0/primitives/0/material", json!(7), &["mesh 0 \"Crate\"", "primitive 0", "material 7"]),
        ("/meshes/0/primitives/0/mode", json!(7), &["mesh 0 \"Crate\"", "mode"]),
        ("/meshes/0/primitives/0/indices", json!(0), &["indices", "accessor 0", "SCALAR"]),
        ("/accessors/0/count", json!(3.5), &["accessors[0].count"]),
        ("/accessors/0/count", json!(6), &["POSITION", "accessor 0", "72 bytes"]),
        ("/accessors/0/byteOffset", json!(u64::MAX), &["accessor 0"]),
        ("/accessors/0/componentType", json!(5130), &["accessor 0", "5130"]),
        ("/bufferViews/0/byteStride", json!(4), &["accessor 0", "stride"]),
        ("/bufferViews/0/byteOffset", json!(4), &["buffer view 0", "buffer 0"]),
        ("/bufferViews/0/buffer", json!(7), &["buffer view 0", "buffer 7"]),
        ("/buffers/0/byteLength", json!(37), &["buffer 0", "binary chunk"]),
        ("/buffers/0/uri", json!("data:;base64,!"), &["buffer 0", "base64"]),
    ] {
        Level::triangle().with(pointer, value).assert_refused(mentions);
    }
    Level::triangle().indexed(&[0, 1, 2, 0, 1, 3]).assert_refused(&["Crate", "triangle 1", "index 3"]);
}

#[test]
fn positions_and_transforms_must_be_finite() {
    for bad in [f32::NAN, f32::INFINITY] {
        let level = Level::of(&[[9.0; 3], TRIANGLE[0], TRIANGLE[1], TRIANGLE[2], [0.0, bad, 0.0]]);
        level.clone().indexed(&[1, 2, 4]).assert_refused(&["mesh 0 \"Crate\"", "primitive 0", "vertex 4"]);
        assert_eq!(level.indexed(&[1, 2, 3]).triangles(), [TRIANGLE]);

        let mut level = Level::triangle();
        let scales = json!(level.accessor(&[[1.0; 3], [bad; 3]], FLOAT, "VEC3"));
        level
            .with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/SCALE", scales)
            .assert_refused(&["instance 1"]);
    }
    let nodes = json!([{"scale": [1e200, 1, 1], "children": [1]}, {"scale": [1e200, 1, 1], "mesh": 0}]);
    Level::with_nodes(nodes).assert_refused(&["node 1", "overflows"]);
}

#[test]
fn names_cannot_drive_the_terminal() {
    let level = Level::named(&["é\n\u{1b}[31m"]).with("/nodes/0/mesh", json!(7));
    level.assert_refused(&[r#""é\n\u{1b}[31m""#]);
    Level::triangle().with("/meshes/0/primitives/0/attributes/\u{1b}", json!("x")).assert_refused(&[r"\u{1b}"]);
}

#[test]
fn every_truncation_is_refused() {
    let level = Level::triangle();
    for file in [level.glb(), level.gltf().into_bytes()] {
        for length in 0..file.len() {
            assert_refused(import_bytes(&file[..length], &ImportOptions::default()), &[]);
        }
    }
}

#[test]
fn the_first_fault_in_the_file_is_the_one_reported() {
    let mut level = Level::triangle().indexed(&[0, 1, 9]);
    let primitives = vec![level.primitive().clone(); 500];
    level.with("/meshes/0/primitives", json!(primitives)).assert_refused(&["primitive 0:"]);
}

fn samples() -> [Level; 4] {
    [
        posing::skinned(posing::ON_FIRST_JOINT),
        compression::draco("draco/edgebreaker"),
        compression::draco("draco/sequential"),
        compression::meshopt("KHR_meshopt_compression", ("exponential", "EXPONENTIAL"), ("triangles-v1", "TRIANGLES")),
    ]
}

/// Whether the level was refused. If not, its scene must keep the promises that the cook relies on.
fn is_refused(level: &Level) -> bool {
    let limits = Limits { triangles: 100_000, ..Limits::default() };
    match level.import(&ImportOptions { limits, ..with_surfaces() }) {
        Ok(scene) => assert!(world_triangles(&scene).as_flattened().as_flattened().iter().all(|it| !it.is_nan())),
        Err(Error::Input(_)) => return true,
        Err(error) => panic!("{error}"),
    }
    false
}

fn numbers(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::Number(_) => found.push(pointer),
        Value::Array(items) => (0..items.len()).for_each(|at| numbers(&items[at], format!("{pointer}/{at}"), found)),
        Value::Object(members) => members.iter().for_each(|(key, it)| numbers(it, format!("{pointer}/{key}"), found)),
        _ => {}
    }
}

#[test]
fn no_number_in_the_json_causes_a_panic() {
    for level in samples() {
        let mut pointers = Vec::new();
        numbers(&level.json, String::new(), &mut pointers);
        let values = [0, 1, 2, 5, u32::MAX.into(), 1 << 62, u64::MAX];
        let changed = pointers.iter().flat_map(|pointer| values.map(|value| level.clone().with(pointer, json!(value))));
        assert!(changed.filter(is_refused).count() > pointers.len());
    }
}

#[test]
fn no_damage_to_a_compressed_stream_causes_a_panic() {
    for level in &samples()[1..] {
        let view = &level.json["bufferViews"][2];
        let start =
            view["byteOffset"].as_u64().or(view["extensions"]["KHR_meshopt_compression"]["byteOffset"].as_u64());
        let damaged = (start.unwrap() as usize..level.buffer.len()).take(200).map(|at| {
            let mut level = level.clone();
            level.buffer[at] ^= (at * 37) as u8 | 1;
            level
        });
        assert!(damaged.filter(is_refused).count() > 0);
    }
}
