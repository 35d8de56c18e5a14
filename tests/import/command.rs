//! The cook as a command: outputs, exit statuses and the config file.

use serde_json::{Value, json};

use crate::level::*;

/// Holds `level.gltf`, with the nodes "Wall", "Door" and "Sky" a metre apart in z, and its `level.bin`.
fn three_nodes() -> Folder {
    let nodes = ["Wall", "Door", "Sky"].into_iter().zip(0..);
    let level =
        Level::with_nodes(nodes.map(|(name, z)| json!({"name": name, "mesh": 0, "translation": [0, 0, z]})).collect());
    let folder = Folder::new();
    folder.write("level.gltf", level.gltf_at("level.bin")).write("level.bin", level.buffer);
    folder
}

/// The corner of the cooked level's bounds that is furthest up each axis.
fn cooked_corner(folder: &Folder, line: &str) -> Value {
    folder.run(&format!("{line} -o out.bvh"), 0);
    let report = folder.json("inspect out.bvh", 0);
    report["bounds"]["max"].as_array().unwrap().iter().map(|it| it.as_f64().unwrap() as i64).collect()
}

#[test]
fn a_bare_cook_writes_beside_the_level_and_says_which_target_serves_the_cpu() {
    let folder = three_nodes();
    for (line, target) in [("level.gltf", "soa"), ("level.gltf --targets gpu,q16", "q16")] {
        let output = folder.run(line, 0);
        let summary = output.stdout;
        assert!(summary.contains("level.bvh") && summary.contains("3 triangles"), "{summary}");
        assert!(summary.lines().any(|line| line.contains(target) && line.contains("CPU")), "{summary}");
        assert_eq!(output.stderr, "", "there is no progress bar off a terminal");
    }
    assert_eq!(folder.run("level.gltf --quiet", 0).stdout, "");
    folder.run("inspect level.bvh", 0);
}

#[test]
fn the_bytes_depend_on_no_path_and_no_thread_count() {
    let (here, there) = (three_nodes(), three_nodes());
    here.run("level.gltf --threads 1", 0);
    there.write("maps/other.gltf", there.read("level.gltf"));
    there.write("maps/level.bin", there.read("level.bin"));
    there.run("maps/other.gltf --threads 3 --asset-root .", 0);
    assert_eq!(here.read("level.bvh"), there.read("maps/other.bvh"));
}

#[test]
fn each_kind_of_failure_has_its_status_and_leaves_the_old_output() {
    let folder = three_nodes();
    folder.write("level.bvh", b"\x89BVH of an earlier cook");
    folder.run("level.gltf --include Roof", 1).mentions(&["level.gltf", "Roof", "Wall"]);
    folder.run("level.gltf --max-placed-triangles 2", 1).mentions(&["level.gltf", "limit"]);
    folder.run("level.gltf --max-decoded-bytes 2", 1).mentions(&["level.gltf", "limit"]);
    folder.run("level.gltf --max-triangles 2 --instances flatten", 1).mentions(&["level.gltf", "limit"]);
    folder.run("level.gltf --targets gpu,q17", 2).mentions(&["q17", "q16"]);
    folder.run("level.gltf --max-leaf 33", 2).mentions(&["32"]);
    folder.run("level.gltf --scale -1", 2).mentions(&["scale"]);
    folder.run("level.gltf --layer walls", 2).mentions(&["NAME=GLOB"]);
    folder.run("absent.gltf -o level.bvh", 3).mentions(&["absent.gltf"]);
    folder.run("level.gltf --config absent.toml", 3).mentions(&["absent.toml"]);
    folder.run("level.gltf -o level.bin/out.bvh", 3).mentions(&["out.bvh"]);
    assert_eq!(folder.read("level.bvh"), b"\x89BVH of an earlier cook");
}

#[test]
fn the_output_never_replaces_the_level_or_a_buffer() {
    let folder = three_nodes();
    let mut level = Level::triangle();
    level.push("buffers", json!({"uri": "walk.bin", "byteLength": 4}));
    folder.write("level.gltf", level.gltf_at("level.bin"));
    folder.write("walk.bin", "keys");
    for name in ["level.gltf", "./level.bin", "walk.bin"] {
        let before = folder.read(name);
        folder.run(&format!("level.gltf -o {name}"), 2).mentions(&[name]);
        assert_eq!(folder.read(name), before);
    }
}

#[test]
fn flags_override_the_config_file() {
    let folder = three_nodes();
    folder.write(
        "rules.toml",
        "\u{feff}scale = 10\r\nscene = 0\r\nexclude = [\"Sky\", \"Door\"]\r\ntargets = \"gpu, soa\"\r\n",
    );
    assert_eq!(cooked_corner(&folder, "level.gltf --config rules.toml"), json!([10, 10, 0]));
    assert_eq!(cooked_corner(&folder, "level.gltf --config rules.toml --scale 2 --exclude Sky"), json!([2, 2, 2]));
}

#[test]
fn a_config_file_and_the_same_flags_cook_the_same_bytes() {
    let folder = three_nodes();
    folder.write(
        "rules.toml",
        "quality = 'fast'\nmax-leaf = 2\ninstances = 'keep'\naxes = 'unreal'\nlayer = ['doors=Door']\n\
         separate = 'Door'\ninclude = ['*o*', 'Wall', 'Lift']\nallow-unmatched = true\n",
    );
    folder.run("level.gltf -o config.bvh --config rules.toml", 0);
    let flags = "--quality fast --max-leaf 2 --instances keep --axes unreal --layer doors=Door --separate Door";
    folder.run(&format!("--allow-unmatched level.gltf {flags} --include *o* --include Wall --include Lift"), 0);
    assert_eq!(folder.read("config.bvh"), folder.read("level.bvh"));
    folder.run("level.gltf --config rules.toml --allow-unmatched=false", 1).mentions(&["Lift"]);
}

#[test]
fn a_config_files_asset_root_is_relative_to_it() {
    let folder = three_nodes();
    folder.write("maps/level.gltf", Level::triangle().gltf_at("../level.bin"));
    folder.write("team/rules.toml", "asset-root = '..'");
    folder.run("maps/level.gltf", 1).mentions(&["--asset-root"]);
    assert_eq!(cooked_corner(&folder, "maps/level.gltf --config team/rules.toml"), json!([1, 1, 0]));
    folder.write("team/rules.toml", "asset-root = '.'");
    folder.run("maps/level.gltf --config team/rules.toml", 1).mentions(&["--asset-root"]);
}

#[test]
fn a_wrong_config_file_names_its_line() {
    let folder = three_nodes();
    for (line, mention) in [("exlude = []", "exclude"), ("axes = 'maya'", "unreal"), ("layer = ['a']", "NAME=GLOB")] {
        folder.write("rules.toml", format!("scale = 1\n{line}"));
        folder.run("level.gltf --config rules.toml", 2).mentions(&["rules.toml", "line 2", mention]);
    }
}
