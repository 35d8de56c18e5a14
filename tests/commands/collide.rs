//! The lines of `bvhcook query` that are not plain rays.

use std::collections::HashSet;

use bvhcook::Scene;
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

/// The same for a shape, which is also told the face's own normal.
fn against_the_door(measure: &str, value: f64) -> Value {
    let mut hit = on_the_door(measure, value);
    hit["face_normal"] = json!([0.0, 0.0, 1.0]);
    hit
}

#[test]
fn each_query_gives_every_field() {
    let (ball, down) = (json!({"sphere": {"center": [0.25, 0.5, 1], "radius": 0.25}}), json!([0, 0, -2]));
    let cases = [
        (json!({"closest": {"point": [0.25, 0.5, 2]}}), on_the_door("distance", 2.0)),
        (json!({"closest": {"point": [0.25, 0.5, 2], "max": 1.5}}), json!({"hit": false})),
        (json!({"sweep": {"shape": ball, "direction": down}}), against_the_door("t", 0.375)),
        (json!({"sweep": {"shape": ball, "direction": down, "max": 0.25}}), json!({"hit": false})),
        (json!({"sweep": {"shape": ball, "direction": [0, 0, 0]}}), json!({"hit": false})),
        (json!({"sweep": {"shape": ball, "direction": down}, "cull": "front"}), json!({"hit": false})),
        (
            json!({"all_hits": {"origin": [0.25, 0.5, 1], "direction": down, "max": 0.75}}),
            json!({"hits": [on_the_door("t", 0.5)]}),
        ),
        (
            json!({"contacts": {"capsule": {"a": [0.25, 0.5, 0.25], "b": [0, 0, 3], "radius": 0.5}}}),
            json!({"hits": [against_the_door("depth", 0.25)]}),
        ),
        (json!({"contacts": ball}), json!({"hits": []})),
    ];
    let (lines, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(answers(&lines, 0), expected);
}

fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-3, "{value} is not {expected}");
}

#[test]
fn cylinders_and_hulls_stop_at_their_own_faces_and_corners() {
    let drop = |shape: Value| json!({"sweep": {"shape": shape, "direction": [0, 0, -1]}});
    let points = json!([[0.25, 0.25, 1], [0, 0, 2], [1, 0, 2], [0, 1, 2]]);
    let answers = answers(
        &[
            drop(json!({"cylinder": {"a": [0.25, 0.25, 1], "b": [0.25, 0.25, 2], "radius": 0.125}})),
            drop(json!({"hull": {"points": points}})),
            drop(json!({"hull": {"points": points, "radius": 0.25}})),
            json!({"overlap": {"hull": {"points": points, "radius": 1.5}}}),
        ],
        0,
    );
    answers.iter().zip([1.0, 1.0, 0.75]).for_each(|(answer, t)| assert_near(&answer["t"], t));
    assert_eq!(answers[3]["hits"].as_array().unwrap().len(), 1);
}

#[test]
fn a_box_within_the_margin_has_a_manifold_of_four_corners() {
    let shape = json!({"box": {"center": [0.25, 0.25, 0.25], "half_extents": [0.125, 0.125, 0.125]}});
    let answers =
        answers(&[json!({"manifolds": {"shape": shape}}), json!({"manifolds": {"shape": shape, "margin": 0.25}})], 0);
    assert_eq!(answers[0], json!({"manifolds": []}));
    let [manifold] = &answers[1]["manifolds"].as_array().unwrap()[..] else { panic!("{}", answers[1]) };
    assert_eq!([&manifold["node"], &manifold["material"]], ["Door", "Stone"]);
    assert_eq!(manifold["normal"], json!([0.0, 0.0, 1.0]));
    let points = manifold["points"].as_array().unwrap();
    points.iter().for_each(|point| assert_near(&point["depth"], -0.125));
    assert_eq!(points.iter().map(|point| point["id"].as_u64().unwrap()).collect::<HashSet<_>>().len(), 4);
}

#[test]
fn a_move_slides_and_stands_on_what_is_below_its_up() {
    let ball = json!({"sphere": {"center": [0, 0, 0], "radius": 0.125}});
    let fall = |up: Value| json!({"move": {"shape": ball, "position": [0.125, 0.25, 0.5], "by": [0.25, 0, -1], "skin": 0.01, "up": up}});
    let answers = answers(&[fall(Value::Null), fall(json!([0, 0, 1]))], 0);
    let (against_a_wall, on_a_floor) = (&answers[0], &answers[1]);
    assert_eq!([&against_a_wall["grounded"], &against_a_wall["ground"]], [&json!(false), &Value::Null]);
    assert_near(&against_a_wall["position"][0], 0.375);
    assert_eq!([&on_a_floor["grounded"], &on_a_floor["ground"]["node"]], [&json!(true), &json!("Door")]);
    for answer in &answers {
        assert_near(&answer["position"][2], 0.135);
        assert_eq!(answer["hits"][0]["node"], "Door");
    }
}

#[test]
fn a_point_is_inside_a_closed_mesh() {
    let corners = vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let mut scene = Scene::from_triangles(corners, vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]);
    scene.nodes[0].name = Some("Pool".into());
    let input = [0.25, 0.5].map(|at| json!({"inside": {"point": [at, at, at]}}).to_string()).join("\n");
    let answers = Folder::with_level(&scene).run_with_input(&["query", "level.bvh"], input, 0).json_lines();
    assert_eq!([&answers[0]["inside"], &answers[0]["node"]], [&json!(true), &json!("Pool")]);
    assert_eq!(answers[1], json!({"inside": false}));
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
    let ball = json!({"sphere": {"center": [0, 0, 0], "radius": 1}});
    let moving = |field: &str, value: Value| json!({"move": {"shape": ball, "position": [0, 0, 0], "by": [1, 0, 0], field: value}});
    let cases = [
        (moving("up", json!([0, 0, 0])), "`up` is all zeros"),
        (moving("max_slope", json!(91)), "`max_slope` is 91"),
        (moving("skin", json!(-1)), "`skin` has a negative size"),
        (moving("step", json!(-1)), "`step` has a negative size"),
        (moving("snap", json!(-1)), "`snap` has a negative size"),
        (moving("slope", json!(30)), "unknown field `slope`"),
        (json!({"manifolds": {"shape": ball, "margin": -1}}), "`margin` has a negative size"),
        (json!({"contacts": {"hull": {"points": []}}}), "point"),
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
