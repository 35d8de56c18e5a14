//! `--depfile`, as text and as GNU Make reads it. `docs/ninja/check` does the same with Ninja.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use bvhcook_tests::folder::{Folder, exits};

use super::levels::{Levels, gltf, triangle};

fn depfile(folder: &Folder) -> String {
    String::from_utf8(folder.read("out.d")).unwrap()
}

/// Dates are set, never waited for.
fn date(folder: &Folder, name: &str, days: u64) {
    File::open(folder.path(name))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH + Duration::from_hours(24 * days))
        .unwrap();
}

#[test]
fn it_lists_the_level_its_buffers_and_the_config_as_they_were_named() {
    let folder = Folder::new();
    folder.write("maps/a.gltf", gltf("current.bin"));
    folder.write("maps/v2.bin", triangle(0.0));
    std::os::unix::fs::symlink("v2.bin", folder.path("maps/current.bin")).unwrap();
    folder.write("rules.toml", "");
    folder.run("maps/a.gltf -o a.bvh --config rules.toml --depfile out.d", 0);
    let rule = "a.bvh: \\\n  maps/a.gltf \\\n  maps/current.bin \\\n  rules.toml\n";
    assert_eq!(depfile(&folder), format!("{rule}maps/current.bin:\nrules.toml:\n"));
    folder.run("maps/a.gltf -o a.bvh --config rules.toml --depfile out.d --depfile-style ninja", 0);
    assert_eq!(depfile(&folder), rule);
}

#[test]
fn make_sees_each_change_through_awkward_names() {
    if Folder::new().program("make", &["--version"]).output().is_err() {
        return bvhcook_tests::skip("GNU Make is not installed");
    }
    for stem in ["a b", "#1", "$(x) $y", "c:d", "50%", "x=1", "[a]", "a*", "a?", "a|b", "it's \"a\" & (b)", "地図"] {
        let (folder, [level, buffer, output]) =
            (Folder::new(), ["gltf", "bin", "bvh"].map(|it| format!("{stem}.{it}")));
        folder.level(&level, 0.0);
        folder.run(&[&level, "--depfile", "out.d"], 0);
        let goal = depfile(&folder).split_once(": \\\n").unwrap().0.replace("\\%", "%").replace('|', "\\|");
        folder.write("Makefile", format!("all: {goal}\n%.bvh:\n\t@false\ninclude out.d\n"));
        // What a wildcard in a name would match, were it left as one.
        ["a.bin", "ax.bin"].into_iter().for_each(|decoy| _ = folder.write(decoy, ""));
        let is_stale = |stale: bool| exits(folder.program("make", &["--question"]), stale.into());
        [(&level, 1), (&buffer, 1), (&output, 2)].into_iter().for_each(|(name, days)| date(&folder, name, days));
        is_stale(false);
        for input in [&level, &buffer] {
            date(&folder, input, 3);
            is_stale(true);
            date(&folder, input, 1);
        }
        fs::remove_file(folder.path(&buffer)).unwrap();
        is_stale(true);
    }
}

#[test]
fn a_name_that_no_escape_makes_safe_is_refused() {
    for buffer in ["a;b.bin", "a\nb.bin", "a\tb.bin", "a(b)"] {
        let folder = Folder::new();
        folder.write("a.gltf", gltf(buffer));
        folder.write(buffer, triangle(0.0));
        folder.run("a.gltf --depfile out.d", 1).mentions(&[&format!("{buffer:?}"), "rename"]);
        assert!(!folder.path("out.d").exists() && !folder.path("a.bvh").exists());
    }
}

#[test]
fn a_buffer_cannot_become_a_special_target() {
    let folder = Folder::new();
    folder.write("a.gltf", gltf(".IGNORE"));
    folder.write(".IGNORE", triangle(0.0));
    folder.run("a.gltf --depfile out.d", 0);
    assert_eq!(depfile(&folder), "a.bvh: \\\n  a.gltf \\\n  .IGNORE\n");
}

#[test]
fn many_levels_get_a_rule_each_and_only_if_all_cook() {
    let folder = Folder::new();
    folder.level("a.gltf", 0.0);
    folder.level("b.gltf", 0.0);
    let expected = "out/a.bvh: \\\n  a.gltf \\\n  a.bin\na.bin:\nout/b.bvh: \\\n  b.gltf \\\n  b.bin\nb.bin:\n";
    folder.run("b.gltf a.gltf --out-dir out --depfile out.d", 0);
    assert_eq!(depfile(&folder), expected);
    folder.level("b.gltf", f32::NAN);
    folder.run("b.gltf a.gltf --out-dir out --depfile out.d", 1);
    assert_eq!(depfile(&folder), expected);
}

#[test]
fn it_replaces_no_input_and_no_output() {
    let folder = Folder::new();
    folder.level("a.gltf", 0.0);
    folder.write("rules.toml", "scale = 1");
    folder.write("a.bvh", b"\x89BVH of an earlier cook");
    let names = ["a.gltf", "a.bin", "rules.toml", "a.bvh"];
    let before = names.map(|name| folder.read(name));
    for name in names {
        folder.run(&format!("a.gltf --config rules.toml --depfile ./{name}"), 2).mentions(&[name]);
    }
    folder.run("a.gltf --depfile gone/out.d", 3).mentions(&["out.d"]);
    assert!(names.map(|name| folder.read(name)) == before);
}
