//! `bvhcook inspect`.

use bvhcook::Scene;
use bvhcook_tests::folder::Folder;
use serde_json::{Value, json};

use crate::levels::{AWKWARD_NAME, three_panes};

fn report(folder: &Folder) -> Value {
    folder.run(&["inspect", "level.bvh", "--json"], 0).json_lines().remove(0)
}

#[test]
fn json_counts_placed_triangles() {
    let folder = Folder::with_level(&three_panes());
    let report = report(&folder);
    assert_eq!(report["triangles"], 3);
    assert_eq!(report["degenerate_triangles"], 3);
    assert_eq!(report["surface_area"], 1.5);
    assert_eq!(report["bounds"], json!({"min": [0.0, 0.0, -2.0], "max": [1.0, 1.0, 0.0]}));
    assert_eq!(report["layers"], json!(["default", "glass"]));
    assert_eq!(report["parts"], json!(["Door", AWKWARD_NAME]));
    assert_eq!(report["placements"], 3);
    assert_eq!(report["cpu_target"], "soa");
    assert!(report["record"].to_string().contains(env!("CARGO_PKG_VERSION")));

    let file_bytes = std::fs::metadata(folder.path("level.bvh")).unwrap().len();
    assert_eq!(report["bytes"], file_bytes);
    let sections = report["sections"].as_array().unwrap();
    for target in ["gpu", "q16", "soa"] {
        let own =
            sections.iter().filter(|section| section["name"].as_str().unwrap().starts_with(&format!("{target}/")));
        let own_bytes: u64 = own.map(|section| section["stored_bytes"].as_u64().unwrap()).sum();
        assert!(
            own_bytes > 0 && (own_bytes..file_bytes).contains(&report["targets"][target]["bytes"].as_u64().unwrap())
        );
    }
}

#[test]
fn an_empty_level_has_no_bounds() {
    let folder = Folder::with_level(&Scene::default());
    let report = report(&folder);
    assert_eq!((&report["triangles"], report.get("bounds")), (&json!(0), Some(&Value::Null)));
    let text = folder.run(&["inspect", "level.bvh"], 0).stdout;
    assert!(text.contains("triangles   0") && !text.contains("bounds") && !text.contains("NaN"), "{text}");
}

#[test]
fn names_stay_text() {
    let folder = Folder::with_level(&three_panes());
    for args in [&["inspect", "level.bvh"][..], &["inspect", "level.bvh", "--json"]] {
        let output = folder.run(args, 0).stdout;
        assert!(output.contains("地図"), "{output:?}");
    }
}
