//! Files of earlier versions, and the spec's example, open and answer as they always did.

use bvhcook::Options;
use bvhcook_format::Container;
use bvhcook_loader::{OpenOptions, Ray, include_level};
use bvhcook_tests::{example, frozen};

const DEFAULT_TARGETS: [&str; 3] = ["gpu", "q16", "soa"];

fn assert_answers(bytes: &[u8], targets: &[&str], answers: &str, lines: usize) {
    let questions = Vec::from_iter(answers.lines().map(frozen::parse));
    for target in targets {
        let level = OpenOptions::new().target(target).borrow(bytes).unwrap();
        let now = frozen::answer(&level, &questions);
        assert_eq!(now.lines().count(), lines);
        now.lines().zip(answers.lines()).for_each(|(now, then)| assert_eq!(now, then, "{target}"));
        assert_eq!(Vec::from_iter(level.layer_names()), ["default", "fence", "glass"]);
        assert_eq!(level.parts().next().and_then(|part| part.name()), Some("Door"));
    }
}

#[test]
fn version_1_answers_as_it_did() {
    let (answers, baked) = (include_str!("../frozen/v1/level.txt"), include_str!("../frozen/v1/bake.txt"));
    assert_answers(include_level!("../frozen/v1/level.bvh"), &DEFAULT_TARGETS, answers, 320);
    assert_answers(include_level!("../frozen/v1/level-compressed.bvh"), &DEFAULT_TARGETS, answers, 320);
    assert_answers(include_level!("../frozen/v1/bake.bvh"), &["gpu-bake", "q16"], baked, 80);
}

#[test]
fn version_1_1_answers_as_it_did() {
    let answers = include_str!("../frozen/v1.1/gpu8.txt");
    assert_answers(include_level!("../frozen/v1.1/gpu8.bvh"), &["gpu8"], answers, 320);
    assert_answers(include_level!("../frozen/v1.1/packed.bvh"), &["packed"], answers, 320);
    assert_answers(
        include_level!("../frozen/v1.1/short.bvh"),
        &["packed"],
        include_str!("../frozen/v1.1/short.txt"),
        80,
    );
    let answers = include_str!("../frozen/v1.1/surfaces.txt");
    assert_answers(include_level!("../frozen/v1.1/surfaces.bvh"), &["packed"], answers, 160);
}

#[test]
fn the_example_of_the_spec_is_what_a_cook_writes() {
    let spelled = example::parse(include_str!("../../spec/example.md"));
    let cooked = bvhcook::cook(&example::scene(), &Options::default()).unwrap().to_bytes();
    let sections = |bytes| {
        let container = Container::parse(bytes).unwrap();
        // The record holds the cook's version.
        let lasting = container.sections().iter().filter(|section| section.name.as_str() != "record");
        Vec::from_iter(lasting.map(|section| (section.id(), section.stride, section.flags, container.stored(section))))
    };
    assert_eq!(sections(&spelled), sections(&cooked));
    for target in DEFAULT_TARGETS {
        let level = OpenOptions::new().target(target).borrow(&spelled).unwrap();
        let hit = level.raycast(Ray::new([3.0, 5.0, 0.5], [0.0, -2.0, 0.0])).unwrap();
        assert_eq!((hit.triangle.id(), hit.t, hit.barycentric, hit.front_face), (1, 2.0, [0.25, 0.5], true));
        assert_eq!(level.source(&hit).node_name(), Some("Floor"));
    }
}
