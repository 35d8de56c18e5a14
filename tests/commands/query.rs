//! `bvhcook query`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use bvhcook_tests::folder::{Folder, SAMPLE};
use serde_json::{Value, json};

use crate::levels::{AWKWARD_NAME, three_panes};

const QUERY: &[&str] = &["query", "level.bvh"];
const DOWN: &str = r#"{"origin": [0.25, 0.5, 1], "direction": [0, 0, -1]}"#;

/// A ray through all three panes, with more fields beside it.
fn ray_line(beside: &str) -> String {
    format!(r#"{{"ray": {DOWN}{beside}}}"#)
}

#[test]
fn a_hit_has_every_field_on_every_target() {
    let folder = Folder::with_level(&three_panes());
    let expected = json!({
        "hit": true, "t": 1.0, "point": [0.25, 0.5, 0.0], "normal": [0.0, 0.0, 1.0], "front_face": true, "node": "Door",
        "node_index": 0, "instance": 0, "material": "Stone", "primitive": 0, "triangle": 1, "barycentric": [0.25, 0.5],
    });
    for target in ["gpu", "q16", "soa"] {
        let outcome = folder.run_with_input(&["query", "level.bvh", "--target", target], ray_line(""), 0);
        assert_eq!(outcome.json_lines(), std::slice::from_ref(&expected), "{target}");
    }
}

#[test]
fn each_line_has_its_own_filter() {
    let cases = [
        ("", Some(1.0)),
        (r#", "cull": "back""#, Some(1.0)),
        (r#", "cull": "front""#, None),
        (r#", "layers": ["glass"]"#, Some(2.0)),
        (r#", "layers": ["glass", "default"]"#, Some(1.0)),
        (r#", "layers": []"#, None),
        (r#", "skip": ["Door"]"#, Some(2.0)),
        (r#", "skip": ["Door"], "layers": ["default"]"#, Some(3.0)),
        ("", Some(1.0)),
    ];
    let rays = cases.map(|(beside, _)| ray_line(beside)).join("\n");
    let input = format!("{rays}\n{}", rays.replace("\"ray\"", "\"occluded\""));
    let outcome = Folder::with_level(&three_panes()).run_with_input(QUERY, input, 0);
    let answers = outcome.json_lines();
    let (nearest, occluded) = answers.split_at(cases.len());
    assert_eq!(nearest.iter().map(|answer| answer["t"].as_f64()).collect::<Vec<_>>(), cases.map(|(_, t)| t));
    assert_eq!(occluded, cases.map(|(_, t)| json!({"hit": t.is_some()})));
    assert_eq!(nearest[2], json!({"hit": false}));
    assert_eq!(nearest[3].get("node"), Some(&Value::Null));
    assert_eq!(nearest[7]["node"], AWKWARD_NAME);
}

#[test]
fn ranges_include_their_ends() {
    let line = |fields: &str| format!("{{\"ray\": {{\"origin\": [0.25, 0.5, 1], {fields}}}}}\r\n");
    let lines = [
        r#""direction": [0, 0, -1], "min": 2, "max": 2"#,
        r#""direction": [0, 0, -1], "max": 0.5"#,
        r#""direction": [0, 0, -4], "max": 1e300"#,
        r#""direction": [0, 0, 0]"#,
    ];
    let input = format!("\u{feff}{}", lines.map(line).concat());
    let answers = Folder::with_level(&three_panes()).run_with_input(QUERY, input, 0).json_lines();
    assert_eq!(
        answers.iter().map(|answer| answer["t"].as_f64()).collect::<Vec<_>>(),
        [Some(2.0), None, Some(0.25), None]
    );
}

#[test]
fn a_bad_line_gets_an_error_and_the_rest_are_answered() {
    let cases: [(Vec<u8>, &str); 11] = [
        ("ray".into(), "JSON object"),
        (format!("[{DOWN}, null, null, null, null]").into(), "JSON object"),
        ("{}".into(), "no query"),
        (r#"{"ray": "#.into(), "column 7"),
        (r#"{"ray": {"origin": [0, 0, 0]}}"#.into(), "`direction`"),
        (b"{\"layers\": [\"\xff\"]}".into(), "unicode"),
        (ray_line(&format!(r#", "occluded": {DOWN}"#)).into(), "more than one"),
        (ray_line(r#", "layer": ["glass"]"#).into(), "`layer`"),
        (ray_line(r#", "layers": ["grass"]"#).into(), "\"glass\""),
        (ray_line(r#", "skip": ["Gate"]"#).into(), "--separate"),
        (ray_line(r#", "cull": "both""#).into(), "`back`"),
    ];
    let input: Vec<_> =
        cases.iter().flat_map(|(bad, _)| [bad, &b"\n"[..], ray_line("").as_bytes(), b"\n"].concat()).collect();
    let outcome = Folder::with_level(&three_panes()).run_with_input(QUERY, input, 1);
    outcome.mentions(&["11 of 22"]);
    let answers = outcome.json_lines();
    assert_eq!(answers.len(), 22);
    for (index, (pair, (_, cause))) in answers.chunks(2).zip(cases).enumerate() {
        let error = pair[0]["error"].as_str().unwrap();
        assert!(error.starts_with(&format!("line {}: ", 2 * index + 1)) && error.contains(cause), "{error}");
        assert_eq!(pair[1]["t"], 1.0);
    }
}

#[test]
fn answers_keep_their_order_across_many_reads() {
    let line = |z| format!("{{\"ray\": {{\"origin\": [0.25, 0.5, {z}], \"direction\": [0, 0, -1]}}}}\n");
    let input: String = (1..=40_000).map(line).collect();
    let answers = Folder::with_level(&three_panes()).run_with_input(QUERY, input, 0).json_lines();
    assert!(answers.iter().map(|answer| answer["t"].as_f64().unwrap().round() as u32).eq(1..=40_000));
}

#[test]
fn a_line_is_answered_while_input_stays_open() {
    let folder = Folder::with_level(&three_panes());
    let mut child = folder.command(QUERY).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let mut answers = BufReader::new(output).lines();
    // The start of the second line must not hold back the answer to the first.
    input.write_all(format!("{}\n{{\"occluded\": ", ray_line("")).as_bytes()).unwrap();
    assert!(answers.next().unwrap().unwrap().contains("Door"));
    writeln!(input, "{DOWN}}}").unwrap();
    assert_eq!(answers.next().unwrap().unwrap(), r#"{"hit":true}"#);
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_sample_level_cooks_and_names_what_is_hit() {
    let folder = Folder::new();
    folder.run(&[SAMPLE, "-o", "level.bvh"], 0);
    let cases = [
        ([0.5, 1.0, 4.0], [0, -1, 0], "Floor", 1.0),
        ([8.0, 1.5, 6.0], [1, 0, 0], "Door", 1.22),
        ([-14.5, 2.0, 3.5], [0, -1, 0], "Stairs", 2.0 - 2.0 * 0.17),
        ([-1.0, 1.0, -8.7], [0, -1, 0], "Bench.Mirrored.North", 0.54),
    ];
    let input =
        cases.map(|(origin, direction, ..)| json!({"ray": {"origin": origin, "direction": direction}}).to_string());
    let answers = folder.run_with_input(QUERY, input.join("\n"), 0).json_lines();
    for (index, (_, _, node, t)) in cases.into_iter().enumerate() {
        assert_eq!((&answers[index]["node"], &answers[index]["front_face"]), (&json!(node), &json!(true)));
        assert!((answers[index]["t"].as_f64().unwrap() - t).abs() < 1e-5, "{}", answers[index]);
    }
}

#[test]
fn a_blank_line_gets_no_answer_and_keeps_its_number() {
    let ray = r#"{"occluded": {"origin": [0.2, 0.2, 1], "direction": [0, 0, -1]}}"#;
    let folder = Folder::with_level(&three_panes());
    let ask = |input: String, status| folder.run_with_input(QUERY, input, status);
    assert_eq!(ask(format!("\n{ray}\n \t\r\n{ray}\n\n"), 0).stdout, "{\"hit\":true}\n".repeat(2));
    assert!(ask("\n\nnonsense".into(), 1).stdout.starts_with(r#"{"error":"line 3"#));
}

#[test]
fn culling_by_material_spares_the_backs_of_two_sided_ones_in_every_query() {
    let ray = r#"{"origin": [0.2, 0.2, -2.5], "direction": [0, 0, 1]}"#;
    let ball = |radius| format!(r#"{{"sphere": {{"center": [0.2, 0.2, -2.5], "radius": {radius}}}}}"#);
    let queries = [
        format!(r#""ray": {ray}"#),
        format!(r#""occluded": {ray}"#),
        format!(r#""all_hits": {ray}"#),
        r#""closest": {"point": [0.2, 0.2, -2.5]}"#.into(),
        format!(r#""sweep": {{"shape": {}, "direction": [0, 0, 1]}}"#, ball(0.1)),
        format!(r#""overlap": {}"#, ball(0.6)),
        format!(r#""contacts": {}"#, ball(0.6)),
    ];
    for double_sided in [false, true] {
        let mut scene = three_panes();
        scene.materials[0].double_sided = double_sided;
        let folder = Folder::with_level(&scene);
        let [none, back, material] = ["none", "back", "material"].map(|cull| {
            let lines = queries.iter().map(|query| format!("{{{query}, \"cull\": \"{cull}\"}}\n"));
            folder.run_with_input(&["query", "level.bvh"], lines.collect::<String>(), 0).json_lines()
        });
        assert!(none.iter().zip(&back).all(|(none, back)| none != back));
        assert_eq!(material, if double_sided { none } else { back });
    }
}
