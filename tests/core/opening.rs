//! The ways to open a level, and what a reader makes of files from other versions.

use bvhcook::Options;
use bvhcook_format::writer::Draft;
use bvhcook_format::{Error as Fault, Section};
use bvhcook_loader::{Error, Level, OpenOptions, Ray, View};
use bvhcook_tests::tamper::{with_sections, with_table};
use bvhcook_tests::{cook, scenes};

const OUTWARD: Ray = Ray { origin: [0.0; 3], min: 0.0, direction: [0.5, 0.1, 0.2], max: 9.0 };

fn cube_for(targets: &[&str]) -> Vec<u8> {
    let targets = targets.iter().map(|&target| target.into()).collect();
    cook(&scenes::of([scenes::cube(2)]), &Options { targets, ..Options::default() })
}

fn assert_is_the_cube(level: Result<Level, Error>) {
    assert_eq!(level.unwrap().raycast(OUTWARD).map(|hit| hit.t), Some(2.0));
}

fn fault(bytes: &[u8]) -> Fault {
    match Level::from_bytes(bytes) {
        Err(Error::Format(fault)) => fault,
        other => panic!("{other:?} is no fault of format"),
    }
}

#[test]
fn mapped_borrowed_and_owned_bytes_answer_alike() {
    let (bytes, folder) = (cube_for(&["soa"]), tempfile::tempdir().unwrap());
    let path = folder.path().join("cube.bvh");
    std::fs::write(&path, &bytes).unwrap();
    for options in [OpenOptions::new(), OpenOptions::new().lazy(true)] {
        assert_is_the_cube(options.open(&path));
        assert_is_the_cube(options.borrow(&bytes));
        assert_is_the_cube(options.own(bytes.clone()));
        assert_is_the_cube(options.own(std::sync::Arc::<[u8]>::from(&bytes[..])));
    }
}

#[test]
fn bytes_in_an_archive_need_only_a_multiple_of_eight() {
    let bytes = cube_for(&bvhcook_tests::TARGETS);
    let mut archive = vec![0; bytes.len() + 128];
    let base = archive.as_ptr().align_offset(64);
    for shift in 0..64 {
        let entry = &mut archive[base + shift..][..bytes.len()];
        entry.copy_from_slice(&bytes);
        match shift % 8 {
            0 => bvhcook_tests::levels(entry).into_iter().map(Ok).for_each(assert_is_the_cube),
            _ => assert_eq!(fault(entry), Fault::Misaligned),
        }
    }
}

#[test]
fn threads_share_a_level() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Level, View, Error)>();
    let level = OpenOptions::new().own(cube_for(&["soa"])).unwrap();
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| assert!(level.occluded(OUTWARD))))));
    std::thread::spawn(move || assert_is_the_cube(Ok(level))).join().unwrap();
}

#[test]
fn the_quickest_target_serves() {
    for (targets, expected) in [
        (&["gpu", "q16", "soa"][..], "soa"),
        (&["q16", "packed"], "packed"),
        (&["packed", "soa"], "soa"),
        (&["gpu", "q16"], "q16"),
        (&["gpu"], "gpu"),
    ] {
        assert_eq!(Level::from_bytes(&cube_for(targets)).unwrap().target(), expected);
    }
}

#[test]
fn a_missing_target_names_those_present_and_the_flag() {
    let message = OpenOptions::new().target("soa").borrow(&cube_for(&["gpu", "q16"])).unwrap_err().to_string();
    assert!(message.contains("only gpu, q16") && message.contains("--targets gpu,q16,soa"), "{message}");
}

#[test]
fn an_error_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    for (name, content, cause) in [
        ("absent.bvh", None, "cannot read"),
        ("empty.bvh", Some(""), "cut short"),
        ("a.gltf", Some("{}"), "not a cooked"),
    ] {
        let path = folder.path().join(name);
        content.into_iter().for_each(|content| std::fs::write(&path, content).unwrap());
        let message = Level::open(&path).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
}

#[test]
fn a_newer_minor_version_opens_and_a_newer_major_one_is_named() {
    let bytes = cube_for(&["soa"]);
    assert_is_the_cube(Level::from_bytes(&with_table(&bytes, |header, _| header.minor = 9)));
    // Nothing after the version need mean what it does today.
    let mut newer = with_table(&bytes, |header, _| (header.major, header.minor) = (2, 3));
    newer[12..].fill(0xff);
    assert!(fault(&newer).to_string().contains("format 2.3"));
}

#[test]
fn an_unknown_section_is_skipped_unless_required() {
    let with = |target: &str, flags| {
        let mut unknown = Draft::of(target, "navmesh", &[1u32, 2, 3]);
        unknown.entry.flags = flags;
        with_sections(&cube_for(&["q16", "soa"]), |drafts| drafts.insert(2, unknown))
    };
    for bytes in [with("", 0), with("soa", 0), with("q16", Section::REQUIRED), with("future", Section::REQUIRED)] {
        assert_is_the_cube(Level::from_bytes(&bytes));
    }
    for (target, name) in [("", "section navmesh"), ("soa", "section soa/navmesh")] {
        let message = fault(&with(target, Section::REQUIRED)).to_string();
        assert!(message.contains(name) && message.contains("newer reader"), "{message}");
    }
}

#[test]
fn an_unknown_codec_is_refused() {
    let bytes = with_table(&cube_for(&["soa"]), |_, table| table.last_mut().unwrap().codec = 99);
    assert!(matches!(fault(&bytes), Fault::Unsupported(_)));
}

#[test]
fn every_required_section_is_needed_and_no_other() {
    let bytes = cube_for(&["q16"]);
    for (index, section) in bvhcook_format::Container::parse(&bytes).unwrap().sections().iter().enumerate() {
        let without = with_sections(&bytes, |drafts| drop(drafts.remove(index)));
        assert_eq!(Level::from_bytes(&without).is_err(), section.flags == Section::REQUIRED, "{index}");
    }
}

/// Version 1.0 had no target of this name, so a user's own layout could.
#[test]
fn a_described_layout_that_is_named_gpu8_is_read_as_described() {
    let bytes = with_sections(&cube_for(&["pbrt"]), |drafts| {
        for draft in drafts.iter_mut().filter(|draft| draft.entry.target.as_str() == "pbrt") {
            *draft = Draft::new("gpu8", draft.entry.name.as_str(), draft.entry.stride, draft.chunks.clone());
        }
    });
    assert_is_the_cube(OpenOptions::new().target("gpu8").borrow(&bytes));
}
