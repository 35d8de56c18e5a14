//! What all commands share: the choice of one, exit statuses and closed pipes.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use bvhcook_tests::folder::{Folder, SAMPLE};

use crate::levels::three_panes;

#[test]
fn the_version_gives_the_formats() {
    let expected = format!("bvhcook {} (format 1.1)\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(Folder::new().run(&["--version"], 0).stdout, expected);
}

#[test]
fn cooking_is_the_default_command() {
    let folder = Folder::new();
    folder.run(&[SAMPLE, "-o", "bare.bvh", "--targets", "q16"], 0);
    folder.run(&["cook", SAMPLE, "-o", "named.bvh", "--targets", "q16"], 0);
    assert!(fs::read(folder.path("bare.bvh")).unwrap() == fs::read(folder.path("named.bvh")).unwrap());
    folder.run(&["query", "bare.bvh", "--target", "soa"], 1).mentions(&["bare.bvh", "q16", "--targets"]);
}

#[test]
fn wrong_usage_is_status_2() {
    for args in [&[][..], &["inspect"], &["query", "level.bvh", "--fast"], &[SAMPLE, "--quality", "finest"]] {
        let outcome = Folder::new().run(args, 2);
        assert!(outcome.stdout.is_empty() && !outcome.stderr.is_empty());
    }
}

#[test]
fn a_mistyped_command_is_not_taken_for_a_level() {
    let folder = Folder::with_level(&three_panes());
    folder.run(&["inspct", "level.bvh"], 2).mentions(&["inspct", "inspect"]);
    folder.run(&["validat", "level.bvh", "--strict"], 2).mentions(&["validate"]);
    fs::write(folder.path("town"), r#"{"asset": {"version": "2.0"}}"#).unwrap();
    folder.run(&["town"], 0);
    assert!(folder.path("town.bvh").is_file());
}

#[test]
fn a_missing_file_is_status_3() {
    for args in [&["gone.gltf"][..], &["inspect", "gone.bvh"], &["query", "gone.bvh"]] {
        Folder::new().run(args, 3).mentions(&["gone."]);
    }
}

#[test]
fn a_file_that_is_no_whole_level_is_status_1() {
    let folder = Folder::with_level(&three_panes());
    let bytes = fs::read(folder.path("level.bvh")).unwrap();
    fs::write(folder.path("short.bvh"), &bytes[..bytes.len() - 1]).unwrap();
    fs::write(folder.path("empty.bvh"), "").unwrap();
    for command in ["inspect", "query"] {
        folder.run(&[command, "short.bvh"], 1).mentions(&["short.bvh", "cut short"]);
        folder.run(&[command, "empty.bvh"], 1).mentions(&["empty.bvh"]);
        folder.run(&[command, SAMPLE], 1).mentions(&["level.gltf", "not a cooked level"]);
    }
    folder.run(&["render", SAMPLE, "-o", "view.png"], 1).mentions(&["level.gltf", "cook it first"]);
}

#[test]
fn a_closed_output_ends_quietly() {
    let folder = Folder::with_level(&three_panes());
    for command in ["inspect", "query"] {
        let (input, mut feed) = std::io::pipe().unwrap();
        writeln!(feed, r#"{{"occluded": {{"origin": [0, 0, 1], "direction": [0, 0, -1]}}}}"#).unwrap();
        drop(feed);
        let (_, closed) = std::io::pipe().unwrap();
        let output =
            folder.command(&[command, "level.bvh"]).stdin(input).stdout(closed).stderr(Stdio::piped()).output();
        let output = output.unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(0), ""));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_output_is_status_3() {
    let folder = Folder::with_level(&three_panes());
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = folder.command(&["inspect", "level.bvh"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("standard output"));
}
