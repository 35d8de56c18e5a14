//! `inspect`, `validate`, `render` and `view` take a world wherever they take a level.

use bvhcook_tests::folder::Folder;
use bvhcook_tests::{joints, scenes};
use glam::DMat4;
use serde_json::{Value, json};

use crate::levels::*;

/// The sample, as `level.bvh` and as the cells of `cells/world.json`.
fn sample() -> Folder {
    let folder = Folder::with_sample("");
    folder.run("level.gltf --cells 5 -o cells/world.json", 0);
    folder
}

fn findings(folder: &Folder, line: &str, status: i32) -> Vec<Value> {
    folder.json(&format!("validate {line}"), status)["files"][0]["findings"].as_array().unwrap().clone()
}

fn codes(folder: &Folder, line: &str, status: i32) -> Vec<String> {
    findings(folder, line, status).iter().map(|found| found["code"].as_str().unwrap().into()).collect()
}

#[test]
fn cells_have_the_totals_the_nodes_and_the_picture_of_one_file() {
    let folder = sample();
    let [one, cells] =
        ["level.bvh", "cells/world.json"].map(|file| folder.json(&format!("inspect {file} --top 999"), 0));
    for key in ["triangles", "degenerate_triangles", "skipped_primitives", "bounds", "layers", "cpu_target"] {
        assert_eq!(one[key], cells[key], "{key}");
    }
    let area = |facts: &Value| facts["surface_area"].as_f64().unwrap();
    assert!((area(&one) / area(&cells) - 1.0).abs() < 1e-6);
    let nodes = |facts: &Value| {
        let all = facts["costliest_nodes"].as_array().unwrap().iter();
        std::collections::BTreeSet::from_iter(all.map(|it| (it["node_index"].as_u64(), it["triangles"].as_u64())))
    };
    assert_eq!(nodes(&one), nodes(&cells));
    let files = folder.list("cells").into_iter().filter(|name| name.ends_with(".bvh"));
    let sizes = Vec::from_iter(files.map(|name| folder.read(&format!("cells/{name}")).len()));
    assert!(sizes.len() > 8 && cells["files"].as_array().unwrap().len() == sizes.len());
    assert_eq!(cells["bytes"], sizes.iter().sum::<usize>());
    assert!(cells["targets"]["q16"]["tree"]["cost"].as_f64().unwrap() > 5.0);

    let [one, cells] = ["level.bvh", "cells/world.json"].map(|file| {
        folder.run(&format!("render {file} -o a.png --mode node --size 48x32 --eye -2,2,5 --look-at 1,2,-2"), 0);
        folder.read("a.png")
    });
    assert!(one == cells);
    folder.run("view cells/world.json -o page.html", 0);
}

#[test]
fn cells_are_checked_against_their_list_their_source_their_rules_and_one_budget() {
    let folder = sample();
    folder.write("rules.toml", "cells = 5").write("other.toml", "cells = 6").write("budget.toml", "triangles = 12000");
    folder.run("validate cells/world.json --gaps --strict --source level.gltf --config rules.toml", 0);
    assert_eq!(codes(&folder, "cells/world.json --config other.toml", 1), ["stale-rules"]);
    assert_eq!(codes(&folder, "cells/world.json --budget budget.toml", 1), ["over-triangles"]);
    folder.write("level.gltf", [folder.read("level.gltf"), b" ".into()].concat());
    assert_eq!(codes(&folder, "cells/world.json --source level.gltf", 1), ["stale-source"]);

    let list: Value = serde_json::from_slice(&folder.read("cells/world.json")).unwrap();
    let [first, second] = [0, 1].map(|index| format!("cells/{}", list["levels"][index]["file"].as_str().unwrap()));
    folder.write(&second, folder.read(&first));
    let [found] = &findings(&folder, "cells/world.json", 1)[..] else { panic!() };
    assert_eq!((&found["code"], &found["place"]), (&json!("stale-list"), &json!({"level": 1, "file": second[6..]})));
    folder.write(&second, &folder.read(&first)[..999]);
    assert_eq!(codes(&folder, "cells/world.json --gaps", 1), ["wrong-length"]);
    std::fs::remove_file(folder.path(&second)).unwrap();
    assert_eq!(codes(&folder, "cells/world.json", 3), ["unreadable"]);
    folder.run("inspect cells/world.json", 3).mentions(&[&second[6..]]);
}

#[test]
fn a_stray_is_one_among_all_the_cells() {
    let mut scene = yard(8);
    scene.nodes.push(node("Lost", 1, at(5000.0, 0.0, 0.0)));
    let folder = Folder::new();
    let cells = bvhcook::cook_cells(&scene, &Default::default(), 4.0.try_into().unwrap(), &|_| {}).unwrap();
    cells.write(folder.path("world.json")).unwrap();
    let [found] = &findings(&folder, "world.json", 0)[..] else { panic!() };
    assert!(found["code"] == "stray-object" && found["place"]["node"] == "Lost", "{found}");
}

#[test]
fn gaps_are_found_between_files_far_from_the_centre() {
    let flat = scenes::moved(joints::square(), DMat4::from_rotation_x(-90f64.to_radians()));
    let folder = Folder::with_level(&scenes::of([flat]));
    let tiles = (0..81).filter(|&at| at != 20).map(|at| {
        let (x, z) = (1e5 + f64::from(at % 9) + if at == 60 { 0.02 } else { 0.0 }, f64::from(at / 9));
        json!({"file": "level.bvh", "translation": [x, 0, z]})
    });
    folder.write("world.json", json!({"origin": [1e5, 0, 0], "levels": Vec::from_iter(tiles)}).to_string());
    let [hole, crack] = &findings(&folder, "world.json --gaps", 0)[..] else { panic!() };
    for (found, code, x, z, width) in [(hole, "hole", 2.5, 1.5, 1.0), (crack, "crack", 6.01, 5.5, 0.02)] {
        let (place, number) = (&found["place"], |value: &Value| value.as_f64().unwrap());
        assert!(found["code"] == code && place["file"] == "level.bvh", "{found}");
        assert!((number(&place["position"][0]) - x).hypot(number(&place["position"][2]) - z) < 0.1, "{found}");
        assert!((number(&place["width"]) / width - 1.0).abs() < 0.05, "{found}");
    }
    let facts = folder.json("inspect world.json", 0);
    assert!(
        facts["triangles"] == 160 && facts["files"][0]["uses"] == 80 && facts["bounds"]["max"][0] == 9.0,
        "{facts}"
    );
}

#[test]
fn an_empty_list_is_an_empty_level_and_a_faulty_one_says_why() {
    let folder = Folder::with_level(&yard(2));
    folder.write("world.json", r#"{"levels": []}"#);
    assert_eq!(codes(&folder, "world.json --gaps", 0), ["empty-level"]);
    for line in ["inspect world.json", "render world.json -o a.png --size 8x8", "view world.json -o a.html"] {
        folder.run(line, 0);
    }
    for (entry, word) in [(r#""\u001bturn": 1"#, "turn"), (r#""scale": [1, 0, 1]"#, "flat")] {
        folder.write("world.json", format!(r#"{{"levels": [{{"file": "level.bvh", {entry}}}]}}"#));
        let text = folder.run("validate world.json", 1).stdout;
        assert!(text.contains("error[bad-list]") && text.contains(word), "{text}");
        folder.run("view world.json -o a.html", 1).mentions(&["world.json", word]);
    }
}
