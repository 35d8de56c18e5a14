//! Many levels in one call.

use bvhcook_tests::folder::Folder;

use super::levels::Levels;

#[test]
fn each_level_gets_the_bytes_of_a_cook_by_itself() {
    let folder = Folder::new();
    let names = Vec::from_iter((0..20).map(|index| format!("maps/{index}/level.{index}.gltf")));
    names.iter().zip(0u8..).for_each(|(name, index)| folder.level(name, index.into()));
    folder.run(&format!("{} {} --out-dir new/cooked --threads 3", names.join(" "), names[0]), 0);
    assert_eq!(folder.list("new/cooked").len(), 20);
    for index in 0..20u8 {
        assert_eq!(folder.cooked_height(&format!("new/cooked/level.{index}.bvh")), f32::from(index));
    }
    folder.run(&format!("{} -o alone.bvh", names[7]), 0);
    assert!(folder.read("alone.bvh") == folder.read("new/cooked/level.7.bvh"));
}

#[test]
fn without_a_folder_each_is_written_beside_its_level() {
    let folder = Folder::new();
    folder.level("a/scene.gltf", 1.0);
    folder.level("b/scene.gltf", 2.0);
    folder.run("a/scene.gltf b/scene.gltf", 0);
    assert_eq!(["a/scene.bvh", "b/scene.bvh"].map(|name| folder.cooked_height(name)), [1.0, 2.0]);
}

#[test]
fn a_bad_level_does_not_stop_the_rest() {
    for threads in [1, 4] {
        let folder = Folder::new();
        folder.level("a.gltf", 1.0);
        folder.level("nan.gltf", f32::NAN);
        folder.level("z.gltf", 2.0);
        folder.write("out/nan.bvh", b"\x89BVH of an earlier cook");
        let message = folder.run(&format!("nan.gltf a.gltf --out-dir out --threads {threads}"), 1);
        message.mentions(&["nan.gltf", "1 of 2 levels failed"]);
        let message = folder.run(&format!("gone.gltf nan.gltf z.gltf --out-dir out --threads {threads}"), 3);
        message.mentions(&["gone.gltf", "nan.gltf", "2 of 3 levels failed"]);
        assert_eq!(["out/a.bvh", "out/z.bvh"].map(|name| folder.cooked_height(name)), [1.0, 2.0]);
        assert_eq!(folder.read("out/nan.bvh"), b"\x89BVH of an earlier cook");
    }
}

#[test]
fn two_levels_with_one_output_are_refused_before_any_is_cooked() {
    let pairs = [
        ["a/level.gltf", "b/level.gltf"],
        ["level.gltf", "level.glb"],
        ["a/Level.gltf", "b/level.GLTF"],
        ["a/Übung.gltf", "b/übung.gltf"],
        ["a/caf\u{e9}.gltf", "b/cafe\u{301}.gltf"],
    ];
    for [first, second] in pairs {
        let folder = Folder::new();
        ["other.gltf", first, second].into_iter().for_each(|name| folder.level(name, 0.0));
        folder.run(&format!("other.gltf {first} {second} --out-dir out"), 2).mentions(&[first, "both"]);
        assert!(!folder.path("out").exists());
    }
}

#[test]
#[cfg(unix)]
fn two_outputs_that_a_link_makes_one_are_refused() {
    let folder = Folder::new();
    folder.level("a.gltf", 1.0);
    folder.level("b.gltf", 2.0);
    folder.write("out/a.bvh", b"\x89BVH of an earlier cook");
    std::os::unix::fs::symlink("a.bvh", folder.path("out/b.bvh")).unwrap();
    folder.run("a.gltf b.gltf --out-dir out", 2).mentions(&["a.gltf", "b.gltf"]);
}

#[test]
fn wrong_usage_is_said_once_and_writes_nothing() {
    let folder = Folder::new();
    folder.level("a.gltf", 1.0);
    folder.level("b.gltf", 2.0);
    folder.run("a.gltf b.gltf -o out.bvh", 2).mentions(&["--out-dir"]);
    folder.run("a.gltf -o out.bvh --out-dir out", 2).mentions(&["--out-dir"]);
    folder.run("a.gltf out.bvh", 2).mentions(&["out.bvh", "-o"]);
    assert_eq!(folder.run("a.gltf b.gltf --out-dir out --max-leaf 0", 2).stderr.lines().count(), 1);
    assert_eq!(folder.list(""), ["a.bin", "a.gltf", "b.bin", "b.gltf"]);
}

#[test]
#[cfg_attr(not(windows), ignore = "other systems' shells expand wildcards")]
fn the_command_expands_wildcards() {
    let folder = Folder::new();
    ["a.gltf", "b.gltf"].into_iter().for_each(|name| folder.level(name, 1.0));
    folder.run("*.gltf --out-dir out", 0);
    assert_eq!(folder.list("out"), ["a.bvh", "b.bvh"]);
}
