//! `validate` as a command: many files, sources, budgets, exit statuses and the three outputs.

use std::process::Stdio;

use bvhcook_tests::folder::Folder;
use serde_json::{Value, json};

use crate::levels::*;

fn codes(file: &Value) -> Vec<&str> {
    file["findings"].as_array().unwrap().iter().map(|found| found["code"].as_str().unwrap()).collect()
}

/// `good.bvh`, `bad.bvh` with a damaged section, and `warned.bvh` with a stray of an awkward name.
fn three_files() -> Folder {
    let (folder, mut scene) = (Folder::new(), yard(4));
    let mut bytes = cook(&scene, "q16");
    folder.write("good.bvh", &bytes);
    let nodes = bvhcook_format::Container::parse(&bytes).unwrap().find("q16", "nodes").unwrap().offset;
    bytes[nodes as usize + 5] ^= 4;
    scene.nodes.push(node(AWKWARD, 1, at(9000.0, 0.0, 0.0)));
    folder.write("bad.bvh", bytes).write("warned.bvh", cook(&scene, "q16"));
    folder
}

#[test]
fn every_file_is_checked_and_the_worst_sets_the_status() {
    let folder = three_files();
    assert_eq!(folder.run("validate good.bvh --strict", 0).stdout, "\"good.bvh\": ok\n");
    assert!(folder.run("validate good.bvh warned.bvh", 0).stdout.contains("warning[stray-object] node 4 \"a\\\"b"));
    folder.run("validate good.bvh warned.bvh --strict", 1);
    assert!(
        folder.run("validate bad.bvh good.bvh", 1).stdout.contains("error[bad-checksum] section q16/nodes is damaged")
    );

    let report = folder.json("validate absent.bvh bad.bvh . warned.bvh good.bvh", 3);
    let files = report["files"].as_array().unwrap();
    let expected = [&["unreadable"][..], &["bad-checksum"], &["unreadable"], &["stray-object"], &[]];
    assert_eq!(Vec::from_iter(files.iter().map(codes)), expected);
    assert_eq!(Vec::from_iter(files.iter().map(|file| file["passed"] == true)), [false, false, false, true, true]);
    assert_eq!(files[1]["findings"][0]["place"]["section"], "q16/nodes");
    assert_eq!(
        files[3]["findings"][0]["place"],
        json!({"node": AWKWARD, "node_index": 4, "position": [9001.0, 0.5, 1.0]})
    );
}

#[test]
fn a_closed_pipe_does_not_hide_a_failure() {
    let (folder, (reader, writer)) = (three_files(), std::io::pipe().unwrap());
    drop(reader);
    assert_eq!(
        folder.command("validate bad.bvh").stdout(writer).stderr(Stdio::null()).status().unwrap().code(),
        Some(1)
    );
}

#[test]
fn junit_is_well_formed_whatever_the_names() {
    let folder = three_files();
    for (strict, failures) in [("", "2"), (" --strict", "3")] {
        let text =
            folder.run(&format!("validate good.bvh bad.bvh warned.bvh <\"&\u{1b}>.bvh --junit{strict}"), 3).stdout;
        let xml = roxmltree::Document::parse(&text).unwrap();
        let suite = xml.descendants().find(|node| node.has_tag_name("testsuite")).unwrap();
        assert_eq!([suite.attribute("tests"), suite.attribute("failures")], [Some("4"), Some(failures)]);
        let cases = Vec::from_iter(suite.children().filter(|node| node.has_tag_name("testcase")));
        assert!(cases[0].first_element_child().is_none());
        assert_eq!(cases[1].first_element_child().unwrap().attribute("type"), Some("bad-checksum"));
        let warning = cases[2].first_element_child().unwrap();
        assert_eq!(warning.tag_name().name(), if strict.is_empty() { "system-out" } else { "failure" });
        assert!(warning.text().unwrap().contains(&format!("{AWKWARD:?}")));
        assert_eq!(cases[3].attribute("name"), Some("<\"&\\u{1b}>.bvh"));
    }
}

#[test]
fn a_change_to_the_level_or_a_buffer_makes_the_cook_stale() {
    let (folder, line) = (Folder::with_sample(""), "validate level.bvh --source level.gltf --strict");
    folder.run(line, 0);
    for name in ["level.bin", "level.gltf"] {
        let (original, mut changed) = (folder.read(name), folder.read(name));
        let at = changed.iter().position(|&byte| byte == b'\n').unwrap();
        changed[at] = b' ';
        let text = folder.write(name, changed).run(line, 1).stdout;
        assert!(text.contains("error[stale-source]") && text.contains(&format!("{name}\" is not the file")), "{text}");
        folder.write(name, original);
    }
    std::fs::remove_file(folder.path("level.bin")).unwrap();
    assert!(folder.run(line, 3).stdout.contains("level.bin"));
}

#[test]
fn sources_pair_with_files_and_may_use_an_asset_root() {
    let folder = Folder::with_sample("");
    std::fs::create_dir(folder.path("maps")).unwrap();
    folder.write(
        "maps/far.gltf",
        String::from_utf8(folder.read("level.gltf")).unwrap().replace("level.bin", "../level.bin"),
    );
    folder.run("maps/far.gltf -o far.bvh --asset-root . --targets q16 --quality fast", 0);
    folder.run("validate level.bvh far.bvh --source level.gltf --source maps/far.gltf --asset-root .", 0);
    folder.run("validate far.bvh level.bvh --source level.gltf --source maps/far.gltf --asset-root .", 1);
    assert!(folder.run("validate far.bvh --source maps/far.gltf", 1).stdout.contains("--asset-root"));
    folder.run("validate far.bvh --source level.gltf --source level.gltf", 2);
}

#[test]
fn a_budget_holds_at_the_figures_that_inspect_gives_and_not_below() {
    let folder = three_files();
    let facts = folder.json("inspect good.bvh", 0);
    let (q16, line) = (&facts["targets"]["q16"], "validate good.bvh --budget budget.toml --strict");
    let budget = |less: u64| {
        let [bytes, triangles, own, depth] =
            [&facts["bytes"], &facts["triangles"], &q16["bytes"], &q16["tree"]["depth"]]
                .map(|it| it.as_u64().unwrap() - less);
        let cost = q16["tree"]["cost"].as_f64().unwrap() - less as f64 / 100.0;
        format!(
            "bytes = {bytes}\ntriangles = {triangles}\ndepth = {depth}\ncost = 1\n[targets.q16]\nbytes = {own}\ncost = {cost}"
        )
    };
    folder.write("budget.toml", budget(0)).run(line, 0);
    let report = folder.write("budget.toml", budget(1)).json(line, 1);
    assert_eq!(codes(&report["files"][0]), ["over-bytes", "over-bytes", "over-triangles", "over-depth", "over-cost"]);

    for (text, words) in
        [("\nbyts = 3", "line 2: unknown field `byts`"), ("cost = nan", "cost is NaN"), ("\"\\u001b\" = 1", "line 1")]
    {
        let message = folder.write("budget.toml", text).run(line, 2).stderr;
        assert!(message.contains("budget.toml") && message.contains(words), "{message}");
    }
}

#[test]
fn a_config_must_be_the_one_that_was_cooked() {
    const RULES: &str =
        "targets = 'q16'\nexclude = ['Door', 'Fence*']\nlayer = ['a=Walls', 'b=Walls']\norigin = 'auto'";
    let folder = Folder::with_sample("");
    folder.write("rules.toml", RULES).run("level.gltf --config rules.toml", 0);
    let validate = |rules: String, status| {
        folder.write("now.toml", rules).run("validate level.bvh --source level.gltf --config now.toml", status).stdout
    };
    for (old, new) in
        [("", ""), ("'Door', 'Fence*'", "'Fence*', 'Door'"), ("targets", "threads = 1\nscale = 1\ntargets")]
    {
        validate(RULES.replacen(old, new, 1), 0);
    }
    for (old, new, said) in [
        (", 'Fence*'", "", r#"exclude was ["Door","Fence*"] in the cook, and is now ["Door"]"#),
        ("exclude", "include", "include was not set"),
        ("'a=Walls', 'b=Walls'", "'b=Walls', 'a=Walls'", "layers was"),
        ("'q16'", "'soa'", "targets was"),
        ("'auto'", "[1, 2, 3]", "and is now [1.0,2.0,3.0]"),
    ] {
        let report = validate(RULES.replace(old, new), 1);
        assert!(report.contains("error[stale-rules]") && report.contains(said), "{report}");
    }
}

#[test]
fn a_config_error_shows_escapes_and_does_not_send_them() {
    let folder = Folder::with_sample("");
    for rules in ["exclude = 3 \u{1b}[2J", r#""\u001b[2J\u009b" = 1"#, r#"quality = "\u001b[2J""#] {
        folder.write("rules.toml", rules);
        for line in ["level.gltf --config rules.toml", "validate level.bvh --config rules.toml"] {
            assert!(folder.run(line, 2).stderr.contains("\\u{1b}[2J"));
        }
    }
}

#[test]
fn allow_leaves_out_a_warning_and_never_an_error() {
    let mut scene = yard(4);
    scene.nodes.extend([node("Copy", 1, at(1.0, 2.0, 1.0)), node("Stray", 1, at(900.0, 0.0, 0.0))]);
    let folder = Folder::new();
    folder.write("yard.bvh", cook(&scene, "soa"));
    let report = folder.run("validate yard.bvh --strict --allow stray-object", 1).stdout;
    assert!(report.contains("1 warning") && report.contains("duplicate-faces") && !report.contains("stray-object"));
    folder.run("validate yard.bvh --strict --allow stray-object --allow duplicate-faces", 0);
    assert!(folder.run("validate yard.bvh --allow bad-checksum", 2).stderr.contains("slivers"));
}
