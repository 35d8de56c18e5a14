//! `bvhcook strip`: fewer targets, the same bytes in each.

use bvhcook_format::writer::{Draft, Image};
use bvhcook_format::{Container, Section};
use bvhcook_loader::{Level, OpenOptions, Ray};
use bvhcook_tests::folder::{Folder, SAMPLE};

fn cooked(flags: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.run(&[&[SAMPLE, "-o", "all.bvh"], flags].concat()[..], 0);
    folder
}

#[test]
fn what_is_kept_is_copied_as_it_is_stored() {
    for flags in [&[][..], &["--compress"]] {
        let folder = cooked(flags);
        folder.run("strip all.bvh --targets soa,gpu -o some.bvh", 0);
        let files = ["all.bvh", "some.bvh"].map(|name| folder.read(name));
        let [all, some] = files.each_ref().map(|file| Container::parse(file).unwrap());
        let kept = Vec::from_iter(all.sections().iter().filter(|section| section.target.as_str() != "q16"));
        assert_eq!(kept.len(), some.sections().len());
        for (before, after) in kept.into_iter().zip(some.sections()) {
            some.verify(after).unwrap();
            assert!(before.id() == after.id() && all.stored(before) == some.stored(after));
        }
        folder.run("strip all.bvh --targets gpu,q16,soa -o same.bvh", 0);
        assert!(folder.read("same.bvh") == files[0]);
    }
}

#[test]
fn each_target_alone_answers_as_before_and_is_still_the_cook_of_its_source() {
    let folder = cooked(&["--targets", "gpu,gpu-bake,q16,soa", "--compress"]);
    for target in ["gpu", "gpu-bake", "q16", "soa"] {
        folder.run(&format!("strip all.bvh --targets {target} -o one.bvh"), 0);
        folder.run(&["validate", "one.bvh", "--source", SAMPLE], 0);
        let before = OpenOptions::new().target(target).open(folder.path("all.bvh")).unwrap();
        let after = Level::open(folder.path("one.bvh")).unwrap();
        assert_eq!(Vec::from_iter(after.container().targets()), [target]);
        assert_eq!(after.container().sections().iter().filter(|section| section.name.as_str() == "top").count(), 1);
        let ray = Ray::new([0.5, 1.0, 4.0], [0.0, -1.0, 0.0]);
        assert_eq!(Some(before.raycast(ray).unwrap()), after.raycast(ray));
    }
}

#[test]
fn damage_stops_it_only_in_what_it_copies() {
    let folder = cooked(&[]);
    let mut file = folder.read("all.bvh");
    let offset = Container::parse(&file).unwrap().find("q16", "nodes").unwrap().offset;
    file[offset as usize] ^= 1;
    folder.write("all.bvh", &file);
    folder.run("strip all.bvh --targets q16 -o all.bvh", 1).mentions(&["all.bvh", "q16/nodes", "checksum"]);
    assert!(folder.read("all.bvh") == file);
    folder.run("strip all.bvh --targets soa -o all.bvh", 0);
    assert_eq!(Level::open(folder.path("all.bvh")).unwrap().container().targets().count(), 1);
}

#[test]
fn what_a_newer_minor_version_added_is_kept() {
    let file = cooked(&[]).read("all.bvh");
    let mut drafts = Vec::from(["", "q16", "soa"].map(|target| Draft::of(target, &format!("{target}-news"), &[7u32])));
    drafts.iter_mut().for_each(|draft| draft.entry.flags &= !Section::REQUIRED);
    let container = Container::parse(&file).unwrap();
    drafts.extend(container.sections().iter().map(|section| {
        Draft::new(
            section.target.as_str(),
            section.name.as_str(),
            section.stride,
            vec![container.stored(section).into()],
        )
    }));
    let newer = Vec::from_iter(Image::of_version(9, drafts).parts()).concat();
    let stripped = bvhcook::strip(&newer, &["q16"]).unwrap().to_bytes();
    let stripped = Container::parse(&stripped).unwrap();
    let names = stripped.sections().iter().map(|section| section.name.as_str());
    assert_eq!(Vec::from_iter(names.filter(|name| name.ends_with("news"))), ["-news", "q16-news"]);
    assert_eq!(stripped.header().minor, 9);
}

#[test]
fn each_mistake_has_its_status_and_writes_nothing() {
    let folder = cooked(&["--targets", "gpu,q16"]);
    folder.write("level.gltf", "{}");
    folder.run("strip all.bvh --targets q16,soa -o out.bvh", 1).mentions(&["all.bvh", "\"soa\"", "gpu, q16"]);
    folder.run("strip level.gltf --targets q16 -o out.bvh", 1).mentions(&["level.gltf", "not a cooked level"]);
    folder.run("strip all.bvh -o out.bvh", 2).mentions(&["--targets"]);
    folder.run("strip all.bvh --targets q16", 2).mentions(&["--output"]);
    folder.run("strip all.bvh --targets q16 -o level.gltf", 2).mentions(&["level.gltf", "--force"]);
    folder.run("strip gone.bvh --targets q16 -o out.bvh", 3).mentions(&["gone.bvh"]);
    assert_eq!(folder.list(""), ["all.bvh", "level.gltf"]);
    assert_eq!(folder.read("level.gltf"), b"{}");
}

#[test]
fn it_replaces_a_cooked_level_of_any_name_but_no_buffer() {
    let folder = cooked(&["--targets", "gpu,q16"]);
    folder.write("level.bin", "vertices");
    folder.run("strip all.bvh --targets q16 -o level.bin", 2).mentions(&["level.bin", "not a cooked level"]);
    assert_eq!(folder.read("level.bin"), b"vertices");
    for target in ["gpu", "q16"] {
        folder.run(&format!("strip all.bvh --targets {target} -o server.bin"), 0);
        assert_eq!(Level::open(folder.path("server.bin")).unwrap().target(), target);
    }
}
