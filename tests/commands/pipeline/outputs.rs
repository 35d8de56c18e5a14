//! Every output replaces only an empty file or one of its own kind.

use std::fs;
use std::os::unix::fs::symlink;

use bvhcook_tests::folder::{Folder, exits};

use super::levels::{Levels, after};

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
const MOTION_CAPTURE: &str = "HIERARCHY\nROOT Hips\n{\n\tOFFSET 0 0 0\n}\nMOTION\nFrames: 1\n";

/// Each command that writes, with a file that it writes.
const WRITERS: [(&str, &str); 11] = [
    ("walk.gltf", "walk.bvh"),
    ("walk.gltf -o art.blend", "art.blend"),
    ("walk.gltf --out-dir out", "out/walk.bvh"),
    ("walk.gltf -o level.bvh --depfile other.bin", "other.bin"),
    ("strip level.bvh --targets q16 -o small.bvh", "small.bvh"),
    ("render level.bvh --size 8x8 -o view.png", "view.png"),
    ("export level.bvh -o back.glb", "back.glb"),
    ("export level.bvh --target q16 -o out", "out/nodes.bin"),
    ("layout emit q16 --lang rust -o main.rs", "main.rs"),
    ("layout emit q16 --lang layout -o mine.layout", "mine.layout"),
    ("man --out-dir out", "out/bvhcook-query.1"),
];

fn cooked() -> Folder {
    let folder = Folder::new();
    folder.level("walk.gltf", 1.0);
    folder.run("walk.gltf -o level.bvh", 0);
    fs::create_dir(folder.path("out")).unwrap();
    folder
}

#[test]
fn a_file_of_another_kind_is_kept_until_forced() {
    for (line, output) in WRITERS {
        for is_link in [false, true] {
            let folder = cooked();
            let precious = if is_link { "precious" } else { output };
            folder.write(precious, MOTION_CAPTURE);
            if is_link {
                symlink(folder.path(precious), folder.path(output)).unwrap();
            }
            let before = [folder.list(""), folder.list("out")];
            folder.run(line, 2).mentions(&[output, precious, "--force"]);
            assert_eq!(folder.read(precious), MOTION_CAPTURE.as_bytes());
            assert_eq!([folder.list(""), folder.list("out")], before);

            folder.run(&format!("{line} --force"), 0);
            assert_ne!(folder.read(precious), MOTION_CAPTURE.as_bytes());
        }
    }
}

#[test]
fn an_empty_file_a_pointer_and_an_earlier_output_are_replaced() {
    for (line, output) in WRITERS {
        for old in ["", LFS_POINTER] {
            let folder = cooked();
            folder.write(output, old);
            folder.run(line, 0);
            assert_ne!(folder.read(output), old.as_bytes());
            folder.run(line, 0);
        }
    }
}

#[test]
fn a_damaged_cook_is_replaced_and_an_archive_that_holds_one_is_not() {
    let folder = cooked();
    let whole = folder.read("level.bvh");
    for damaged in [whole[..2].to_vec(), [&whole[..4], &whole[5..]].concat(), [&[0; 16], &whole[16..]].concat()] {
        folder.write("walk.bvh", damaged);
        folder.run("walk.gltf", 0);
    }
    folder.write("walk.bvh", [b"PAK\0\0\0\0\0", &whole[..]].concat());
    folder.run("walk.gltf", 2);
}

#[test]
fn a_makefile_is_no_depfile_and_an_edited_layout_is_a_source() {
    let folder = cooked();
    for makefile in [
        "level.bvh: walk.gltf\n\tbvhcook $<\n",
        "all: \\\n  a.bvh\ninclude rules.mk\n",
        "name: town\n",
        "a.bvh: a.gltf ; bvhcook $<\n",
        "a.bvh: a.gltf\nFLAGS := -q\n",
        "build a.bvh: cook a.gltf\n  flags = -q\n",
    ] {
        folder.write("Makefile", makefile);
        folder.run("walk.gltf --depfile Makefile", 2);
    }
    for _ in 0..2 {
        folder.run("walk.gltf -o a:=b --depfile odd.d --depfile-style ninja", 0);
    }
    folder.run("layout emit q16 --lang layout -o mine.layout", 0);
    folder.write("mine.layout", [&folder.read("mine.layout")[..], b"// Mine.\n"].concat());
    folder.run("layout emit q16 --lang layout -o mine.layout", 2);
}

#[test]
fn force_never_replaces_an_input() {
    let folder = cooked();
    symlink("level.bvh", folder.path("view.png")).unwrap();
    for line in ["walk.gltf -o walk.bin", "walk.gltf --depfile walk.gltf", "render level.bvh -o view.png"] {
        folder.run(&format!("{line} --force"), 2).mentions(&["input"]);
    }
}

#[test]
fn the_library_keeps_to_the_same_rule() {
    let folder = cooked();
    folder.write("walk.bvh", MOTION_CAPTURE);
    let cook = |output| bvhcook::cook_file(folder.path("walk.gltf"), output, &Default::default(), &Default::default());
    assert!(cook(folder.path("walk.bvh")).is_err());
    assert!(cook(folder.path("level.bvh")).unwrap().write(folder.path("walk.bvh")).is_err());
    assert_eq!(folder.read("walk.bvh"), MOTION_CAPTURE.as_bytes());
}

#[test]
fn a_dangling_link_is_written_through_and_a_loop_is_an_error() {
    let folder = cooked();
    symlink("new.bvh", folder.path("out/hop")).unwrap();
    symlink("out/hop", folder.path("walk.bvh")).unwrap();
    folder.run("walk.gltf", 0);
    assert!(folder.path("walk.bvh").is_symlink() && folder.read("out/new.bvh") == folder.read("level.bvh"));
    symlink("loop", folder.path("loop")).unwrap();
    folder.run("walk.gltf -o loop", 3);
    assert!(folder.path("loop").is_symlink());
}

#[test]
fn a_dash_is_standard_output_and_messages_keep_out_of_it() {
    let folder = cooked();
    for (line, output) in WRITERS.into_iter().filter(|(line, output)| line.ends_with(&format!("-o {output}"))) {
        folder.run(line, 0);
        let piped = folder.command(&line.replace(output, "-")).output().unwrap();
        assert!(piped.status.success() && piped.stdout == folder.read(output), "{line}");
    }
    folder.run("export level.bvh --target q16 -o -", 2);
    assert!(!folder.path("-").exists());
}

#[test]
fn a_redirected_descriptor_is_appended_to() {
    let folder = cooked();
    for (output, redirect) in [("/dev/stdout", ">>"), ("-", ">>"), ("/dev/fd/3", "3>>")] {
        folder.write("archive", "head");
        exits(after(&folder, ":", &format!("walk.gltf -o {output} {redirect} archive")), 0);
        assert!(folder.read("archive") == [b"head", &folder.read("level.bvh")[..]].concat(), "{output}");
    }
}

#[test]
fn an_export_takes_away_what_the_last_one_wrote_and_nothing_else() {
    let folder = cooked();
    folder.write("out/notes.bin", "mine");
    folder.run("export level.bvh --target q16 -o out", 0);
    folder.run("export level.bvh --target soa -o out", 0);
    folder.run("export level.bvh --target soa -o fresh", 0);
    let mut expected = [folder.list("fresh"), vec!["notes.bin".into()]].concat();
    expected.sort();
    assert_eq!(folder.list("out"), expected);

    folder.write("out/vertices.bin", "mine");
    folder.run("export level.bvh --target q16 -o out", 2).mentions(&["vertices.bin"]);
    folder
        .write("out/manifest.json", r#"{"bvhcook_format": [1, 0], "buffers": [{"file": "../walk.bin", "bytes": 36}]}"#);
    folder.run("export level.bvh --target soa -o out --force", 0);
    assert!(folder.path("walk.bin").exists());
}
