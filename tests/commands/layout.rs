//! `bvhcook layout`, and the other commands on a target that a `.layout` file describes.

use std::fs;

use bvhcook_tests::folder::{Folder, SAMPLE};

const RAY: &str = r#"{"ray": {"origin": [0.5, 1.7, 0.5], "direction": [0, -1, 0]}}"#;

/// With `pbrt`, renamed and changed, as `mine.layout`.
fn with_layout(right: &str, wrong: &str) -> Folder {
    let folder = Folder::new();
    let pbrt = folder.run(&["layout", "emit", "pbrt", "--lang", "layout"], 0).stdout;
    fs::write(folder.path("mine.layout"), pbrt.replace("layout pbrt", "layout mine").replace(right, wrong)).unwrap();
    folder
}

#[test]
fn the_tools_need_only_the_cooked_file() {
    let folder = with_layout("order = pre", "order = pre");
    folder.run(&[SAMPLE, "-o", "level.bvh", "--targets", "mine.layout,bvh8,q16"], 0);
    fs::remove_file(folder.path("mine.layout")).unwrap();

    assert!(folder.run(&["inspect", "level.bvh"], 0).stdout.contains("mine/description"));
    folder.run(&["validate", "level.bvh"], 0);
    let ask = |target| folder.run_with_input(&["query", "level.bvh", "--target", target], RAY, 0).stdout;
    assert!(ask("mine").contains("\"t\"") && ask("mine") == ask("q16"));
    let draw = |target| {
        folder.run(&["render", "level.bvh", "--target", target, "--size", "48x32", "-o", "view.png"], 0);
        fs::read(folder.path("view.png")).unwrap()
    };
    assert!(draw("mine") == draw("q16"));

    let bench = ["bench", "level.bvh", "--rays", "128", "--seconds", "0", "--json"];
    let report = &folder.run(&bench, 0).json_lines()[0];
    let code = |index: usize| ["target", "code"].map(|key| report["targets"][index][key].as_str().unwrap());
    assert_eq!([0, 1, 2].map(code), [["q16", "compiled"], ["bvh8", "compiled"], ["mine", "interpreted"]]);
    let text = folder.run(&bench[..6], 0).stdout;
    assert!(text.lines().any(|line| line.starts_with("mine") && line.ends_with("interpreted")), "{text}");
}

#[test]
fn a_target_that_every_loader_reads_serves_before_a_described_one() {
    let folder = Folder::new();
    let cooked = folder.run(&[SAMPLE, "-o", "level.bvh", "--targets", "pbrt,gpu-bake"], 0).stdout;
    assert!(cooked.lines().any(|line| line.contains("gpu-bake") && line.ends_with("serves CPU queries")), "{cooked}");
    assert_eq!(folder.run(&["inspect", "level.bvh", "--json"], 0).json_lines()[0]["cpu_target"], "gpu-bake");
    folder.run(&["validate", "level.bvh", "--strict"], 0);
}

#[test]
fn check_gives_sizes_or_the_mistake() {
    let check = ["layout", "check", "mine.layout"];
    assert!(with_layout("axis", "axis").run(&check, 0).stdout.contains("32 bytes an interior node"));
    let misspelt = with_layout("this + offset]; }", "this + ofset]; } // \u{1b}[2J").run(&check, 1);
    misspelt.mentions(&["mine.layout:", "unknown name `ofset`", "did you mean `offset`?"]);
    with_layout("max = node.max", "max = node.min").run(&check, 1).mentions(&["`max[0]`", "node 0", "shrinks"]);
    Folder::new().run(&check, 3).mentions(&["mine.layout"]);
    Folder::new().run(&["layout", "check", "bvh9"], 2).mentions(&["bvh9", "bvh8-q8"]);
}

#[test]
fn a_refused_layout_leaves_the_output_as_it_was() {
    let folder = with_layout("count = node.count", "count = 1");
    fs::write(folder.path("level.bvh"), b"\x89BVH of an earlier cook").unwrap();
    folder.run(&[SAMPLE, "-o", "level.bvh", "--targets", "mine.layout"], 1).mentions(&["layout mine", "`count`"]);
    assert_eq!(fs::read(folder.path("level.bvh")).unwrap(), b"\x89BVH of an earlier cook");
}

#[test]
fn no_output_replaces_the_description() {
    let folder = with_layout("axis", "axis");
    folder.run(&["layout", "emit", "mine.layout", "--lang", "c", "-o", "./mine.layout"], 2);
    folder.run(&[SAMPLE, "-o", "mine.layout", "--targets", "mine.layout"], 2);
    for (lang, word) in [("rust", "pub struct MineLayout"), ("c", "mine_child("), ("wgsl", "fn bvh_view_child")] {
        folder.run(&["layout", "emit", "mine.layout", "--lang", lang, "-o", "out"], 0);
        assert!(fs::read_to_string(folder.path("out")).unwrap().contains(word));
    }
}

#[test]
fn a_config_file_finds_the_layout_beside_it() {
    let folder = with_layout("axis", "axis");
    fs::create_dir(folder.path("settings")).unwrap();
    fs::rename(folder.path("mine.layout"), folder.path("settings/mine.layout")).unwrap();
    fs::write(folder.path("settings/cook.toml"), "targets = \"q16, mine.layout\"").unwrap();
    let cooked = folder.run(&[SAMPLE, "-o", "level.bvh", "--config", "settings/cook.toml"], 0);
    assert!(cooked.stdout.contains("mine") || cooked.stderr.contains("mine"));
}

#[test]
fn a_changed_layout_is_a_stale_rule_and_a_new_comment_is_not() {
    let folder = with_layout("axis", "axis");
    fs::write(folder.path("rules.toml"), "targets = 'mine.layout'").unwrap();
    folder.run(&[SAMPLE, "-o", "level.bvh", "--config", "rules.toml"], 0);
    let cooked = fs::read_to_string(folder.path("mine.layout")).unwrap();
    for (text, status) in [(format!("// Mine.\n{cooked}"), 0), (cooked.replace("offset", "skip"), 1)] {
        fs::write(folder.path("mine.layout"), text).unwrap();
        let report = folder.run(&["validate", "level.bvh", "--config", "rules.toml"], status).stdout;
        assert_eq!(report.contains("stale-rules"), status == 1);
    }
}
