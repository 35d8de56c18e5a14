//! The lines of `bvhcook query` that are not plain rays.

use bvhcook_tests::folder::Folder;
use serde_json::{Value, json};

use crate::levels::three_panes;

fn answers(lines: &[Value], status: i32) -> Vec<Value> {
    let input: Vec<_> = lines.iter().map(Value::to_string).collect();
    Folder::with_level(&three_panes()).run_with_input(&["query", "level.bvh"], input.join("\n"), status).json_lines()
}

/// A hit on the first pane, from the front.
fn on_the_door(measure: &str, value: f64) -> Value {
    json!({
        "hit": true, measure: value, "point": [0.25, 0.5, 0.0], "normal": [0.0, 0.0, 1.0], "front_face": true,
        "node": "Door", "node_index": 0, "instance": 0, "material": "Stone", "primitive": 0, "triangle": 1,
        "barycentric": [0.25, 0.5],
    })
}

#[test]
fn each_query_gives_every_field() {
    let (ball, down) = (json!({"sphere": {"center": [0.25, 0.5, 1], "radius": 0.25}}), json!([0, 0, -2]));
    let cases = [
        (json!({"closest": {"point": [0.25, 0.5, 2]}}), on_the_door("distance", 2.0)),
        (json!({"closest": {"point": [0.25, 0.5, 2], "max": 1.5}}), json!({"hit": false})),
        (json!({"sweep": {"shape": ball, "direction": down}}), on_the_door("t", 0.375)),
        (json!({"sweep": {"shape": ball, "direction": down, "max": 0.25}}), json!({"hit": false})),
        (json!({"sweep": {"shape": ball, "direction": [0, 0, 0]}}), json!({"hit": false})),
        (json!({"sweep": {"shape": ball, "direction": down}, "cull": "front"}), json!({"hit": false})),
        (
            json!({"all_hits": {"origin": [0.25, 0.5, 1], "direction": down, "max": 0.75}}),
            json!({"hits": [on_the_door("t", 0.5)]}),
        ),
        (
            json!({"contacts": {"capsule": {"a": [0.25, 0.5, 0.25], "b": [0, 0, 3], "radius": 0.5}}}),
            json!({"hits": [on_the_door("depth", 0.25)]}),
        ),
        (json!({"contacts": ball}), json!({"hits": []})),
    ];
    let (lines, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(answers(&lines, 0), expected);
}

#[test]
fn overlaps_name_their_triangles() {
    let rod = |rotation: Value| json!({"box": {"center": [0.25, 0.25, -1], "half_extents": [0.1, 2, 0.1], "rotation": rotation}});
    let lines = [
        json!({"overlap": rod(Value::Null)}),
        json!({"overlap": rod(json!([0.5, 0, 0, 0.5]))}),
        json!({"overlap": rod(json!([0.5, 0, 0, 0.5])), "layers": ["default"], "skip": ["Door"]}),
        json!({"overlap": {"frustum": {"planes": [[0, 0, 1, 1.5]]}}}),
    ];
    let nodes = |answer: &Value| -> Value {
        answer["hits"].as_array().unwrap().iter().map(|hit| hit["node_index"].clone()).collect()
    };
    assert_eq!(answers(&lines, 0).iter().map(nodes).collect::<Value>(), json!([[1], [0, 1, 2], [2], [0, 1]]));
}

#[test]
fn a_bad_shape_gets_an_error_that_names_the_cause() {
    let cases = [
        (json!({"overlap": {"sphere": {"center": [0, 0, 0], "radius": -1}}}), "`radius` has a negative size"),
        (
            json!({"contacts": {"box": {"center": [0, 0, 0], "half_extents": [1, -1, 1]}}}),
            "`half_extents` has a negative size",
        ),
        (
            json!({"contacts": {"box": {"center": [0, 0, 0], "half_extents": [1, 1, 1], "rotation": [0, 0, 0, 0]}}}),
            "`rotation`",
        ),
        (
            json!({"sweep": {"shape": {"frustum": {"planes": []}}, "direction": [1, 0, 0]}}),
            "only `overlap` takes a frustum",
        ),
        (json!({"overlap": {"cone": {}}}), "cone"),
        (json!({"closest": {"point": [0, 0, 0], "maximum": 1}}), "maximum"),
    ];
    let (lines, causes): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let answers = answers(&lines, 1);
    assert_eq!(answers.len(), causes.len());
    for (answer, cause) in answers.iter().zip(causes) {
        assert!(answer["error"].as_str().unwrap().contains(cause), "{answer}");
    }
}
