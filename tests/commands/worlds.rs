//! `--cells`, and `query` on a world's list.

use std::collections::BTreeMap;

use bvhcook::{CellChanges, CellSize, Options, Scene};
use bvhcook_tests::folder::Folder;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::levels::*;

fn ask(folder: &Folder, arguments: &str, lines: &[Value]) -> Vec<Value> {
    let input = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
    folder.run_with_input(&format!("query {arguments}"), input, 0).json_lines()
}

fn forget_levels(answer: &mut Value) {
    match answer {
        Value::Object(fields) => {
            fields.remove("level");
            fields.values_mut().for_each(forget_levels);
        }
        Value::Array(items) => items.iter_mut().for_each(forget_levels),
        _ => {}
    }
}

#[test]
fn cells_answer_every_query_as_one_file() {
    let rules = "--separate Door --layer fence=Fence";
    let (folder, rng) = (Folder::with_sample(rules), &mut Rng::with_seed(1));
    folder.run(&format!("level.gltf {rules} --cells 4 -o cells/world.json"), 0);
    assert!(folder.list("cells").len() > 20);
    let lines = Vec::from_iter((0..1600).map(|line| {
        let mut point =
            |reach: f32| [reach * (2.0 * rng.f32() - 1.0), 2.0 * rng.f32() - 0.3, reach * (2.0 * rng.f32() - 1.0)];
        let (at, way) = (point(12.0), point(1.0));
        let (ray, ball) = (json!({"origin": at, "direction": way}), json!({"sphere": {"center": at, "radius": 0.4}}));
        match line % 8 {
            0 => json!({"ray": ray, "skip": ["Door"], "layers": ["default"]}),
            1 => json!({"all_hits": ray}),
            2 => json!({"closest": {"point": at}}),
            3 => json!({"overlap": ball}),
            4 => json!({"sweep": {"shape": ball, "direction": way, "max": 5}}),
            5 => json!({"contacts": ball}),
            6 => json!({"inside": {"point": at}}),
            _ => {
                json!({"move": {"shape": {"sphere": {"center": [0, 0, 0], "radius": 0.4}}, "position": at, "by": way}})
            }
        }
    }));
    for ((line, mut found), expected) in
        lines.iter().zip(ask(&folder, "cells/world.json", &lines)).zip(ask(&folder, "level.bvh", &lines))
    {
        assert_eq!(found.get("level").is_some(), found.get("node").is_some(), "{found}");
        forget_levels(&mut found);
        assert_eq!(found, expected, "{line}");
    }
}

#[test]
fn a_closed_mesh_has_an_inside_across_cells_and_beside_an_open_one() {
    let (folder, size) = (Folder::new(), CellSize::try_from(0.3).unwrap());
    let water = bvhcook_tests::scenes::of([bvhcook_tests::scenes::cube(8)]);
    bvhcook::cook_cells(&water, &Options::default(), size, &|_| {}).unwrap().write(folder.path("water.json")).unwrap();
    folder.write(
        "bed.bvh",
        cook(
            &Scene {
                nodes: vec![node("Bed", 0, at(-4.0, -0.2, -4.0))],
                meshes: vec![terrain(8, |_, _| 0.0)],
                ..Scene::default()
            },
            "soa",
        ),
    );
    let mut list: Value = serde_json::from_slice(&folder.read("water.json")).unwrap();
    list["levels"].as_array_mut().unwrap().push(json!({"file": "bed.bvh"}));
    folder.write("world.json", list.to_string());
    let answers = ask(&folder, "world.json", &[0.1, 3.0].map(|y| json!({"inside": {"point": [0.1, y, 0.1]}})));
    assert_eq!([&answers[0]["inside"], &answers[1]["inside"]], [true, false]);
}

#[test]
fn moving_a_crate_writes_only_its_cells() {
    let (folder, size) = (Folder::new(), CellSize::try_from(16.0).unwrap());
    let cook_with_crate_at = |x: f64, y: f64| {
        let nodes = vec![node("Crate", 1, at(x, y, 5.0)), node("Ground", 0, at(0.0, 0.0, 0.0))];
        let scene = Scene { nodes, meshes: vec![hills(128), hills(2)], ..Scene::default() };
        let changes =
            bvhcook::cook_cells(&scene, &Options::default(), size, &|_| {}).unwrap().write(folder.path("w.json"));
        (
            changes.unwrap(),
            BTreeMap::from_iter(folder.list("").into_iter().map(|name| (name.clone(), folder.read(&name)))),
        )
    };
    let (changes, before) = cook_with_crate_at(5.0, 3.0);
    assert_eq!(changes, CellChanges { written: 64, unchanged: 0, removed: 0 });
    let (changes, after) = cook_with_crate_at(20.0, 3.0);
    assert_eq!(changes, CellChanges { written: 2, unchanged: 62, removed: 0 });
    let changed: usize =
        after.iter().filter(|&(name, bytes)| before[name] != *bytes).map(|(_, bytes)| bytes.len()).sum();
    assert!(20 * changed < after.values().map(Vec::len).sum(), "{changed} bytes");

    assert_eq!(cook_with_crate_at(20.0, 40.0).1.len(), 66);
    assert_eq!(cook_with_crate_at(20.0, 3.0), (CellChanges { written: 1, unchanged: 63, removed: 1 }, after));
}

#[test]
fn a_list_places_its_files_and_names_them_in_answers() {
    let folder = Folder::new();
    folder.write("props/panes.bvh", cook(&three_panes(), "soa")).write("ground.bvh", cook(&yard(4), "q16"));
    let turned = json!({"file": "props/panes.bvh", "translation": [1e7 + 0.5, 0, 0], "rotation": [0, 1, 0, 0]});
    folder.write("world.json", json!({"origin": [1e7, 0, 0], "levels": [{"file": "ground.bvh"}, turned]}).to_string());
    let ray = json!({"origin": [0.25, 0.25, -1], "direction": [0, 0, 1]});
    let lines = [json!({"ray": ray}), json!({"ray": ray, "skip": ["Door"]}), json!({"ray": ray, "layers": ["glass"]})];
    let hits = Vec::from_iter(ask(&folder, "world.json", &lines).iter().map(|hit| json!([hit["level"], hit["t"]])));
    assert_eq!(json!(hits), json!([[1, 1.0], [1, 2.0], [1, 2.0]]));
}

#[test]
fn a_bad_list_or_size_is_refused_with_its_place() {
    let folder = Folder::with_sample("");
    for (list, status, words) in [
        (r#"{"levels": [{"file": "level.bvh"}, {"file": "gone.bvh"}]}"#, 3, ["levels[1]", "gone.bvh"]),
        (r#"{"levels": [{"file": "level.gltf"}]}"#, 1, ["levels[0]", "level.gltf"]),
        (r#"{"levels": [{"file": "level.bvh", "scale": [1, 0, 1]}]}"#, 1, ["levels[0]", "flat"]),
        (r#"{"levels": [{"file": "level.bvh",}]}"#, 1, ["world.json", "line 1 column"]),
    ] {
        folder.write("world.json", list).run("query world.json", status).mentions(&words);
    }
    // That list was written by hand, so no cook replaces it.
    folder.run("level.gltf --cells 8 -o world.json", 2).mentions(&["world.json", "--force"]);
    for wrong in ["0", "-1", "nan", "8 -o cells.bvh", "8 -o -"] {
        folder.run(&format!("level.gltf --cells {wrong}"), 2);
    }
    folder.run("level.gltf --cells 1e-30 -o tiny.json", 1).mentions(&["raise --cells"]);
    assert_eq!(folder.list(""), ["level.bin", "level.bvh", "level.gltf", "world.json"]);
}

#[test]
fn a_list_that_has_lost_a_cell_fails_validation() {
    let folder = Folder::with_sample("--cells 16 -o world.json");
    let mut list: Value = serde_json::from_slice(&folder.read("world.json")).unwrap();
    list["levels"].as_array_mut().unwrap().pop();
    assert!(
        folder
            .write("world.json", list.to_string())
            .run("validate world.json", 1)
            .stdout
            .contains("cells that were cooked")
    );
}

#[test]
fn inside_tells_apart_two_files_whose_nodes_are_alike() {
    let folder = Folder::new();
    for (name, x) in [("a", 0.0), ("b", 0.6)] {
        let mut scene = bvhcook_tests::scenes::of([bvhcook_tests::scenes::cube(1)]);
        scene.nodes[0].transform = at(x, 0.0, 0.0).to_cols_array();
        folder.write(&format!("{name}.bvh"), cook_with(&scene, "soa", Options::default()));
    }
    folder.write("world.json", json!({"levels": [{"file": "a.bvh"}, {"file": "b.bvh"}]}).to_string());
    let [low, high] =
        ["min", "max"].map(|end| folder.json("inspect world.json", 0)["bounds"][end][0].as_f64().unwrap());
    let lines = Vec::from_iter((0..20).flat_map(|y| {
        [low + 0.3, high - 0.3].map(|x| json!({"inside": {"point": [x, 0.02 * f64::from(y) - 0.2, 0.0]}}))
    }));
    assert!(ask(&folder, "world.json", &lines).iter().enumerate().all(|(line, answer)| answer["level"] == line % 2));
}

#[test]
fn a_spawn_point_is_kept_where_no_triangle_has_an_area() {
    let spawn = bvhcook::scene::Node { mesh: None, ..node("Spawn", 0, at(51.0, 0.0, 0.0)) };
    let shrunk = node("Shrunk", 1, at(50.0, 0.0, 0.0) * glam::DMat4::from_scale(glam::DVec3::ZERO));
    let nodes = vec![node("Ground", 0, at(0.0, 0.0, 0.0)), shrunk, spawn];
    let scene = Scene { nodes, meshes: vec![hills(4), hills(1)], ..Scene::default() };
    let folder = Folder::new();
    let cells = bvhcook::cook_cells(&scene, &Options::default(), CellSize::try_from(10.0).unwrap(), &|_| {}).unwrap();
    cells.write(folder.path("world.json")).unwrap();
    let world = bvhcook_loader::World::open(folder.path("world.json")).unwrap();
    let named = world.levels().flat_map(|(_, level, _)| level.nodes()).filter(|node| node.name() == Some("Spawn"));
    assert_eq!(Vec::from_iter(named.map(|node| node.pose().unwrap()[3][0])), [51.0]);
    folder.run("validate world.json", 0);
}
