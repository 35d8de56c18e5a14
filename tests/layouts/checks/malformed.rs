//! No embedded description and no words make a query crash or hang.

use bvhcook::Options;
use bvhcook_loader::{Error, Level, OpenOptions, Ray};
use bvhcook_tests::scenes;
use bvhcook_tests::tamper::with_records;

use crate::{cook_all, names, open, rays_through};

/// Returns how many rays hit.
fn exercise(view: &Level, rays: &[Ray]) -> usize {
    let mut hits = vec![None; rays.len()];
    view.raycast_batch(rays, &mut hits);
    let _ = view.piece_tree(0);
    rays.iter().filter_map(|&ray| view.raycast(ray)).filter(|hit| view.normal(hit) != [0.0; 3]).count()
}

#[test]
fn malformed_words_end_a_query() {
    let _limit = bvhcook_tests::time_limit();
    let (scene, rng) = (scenes::village(1, 1), &mut fastrand::Rng::with_seed(1));
    let (bytes, rays) = (cook_all(&scene, Options::default()), rays_through(&scene, 20));
    for name in names() {
        let sound = exercise(&open(&bytes, name, true), &rays);
        let mut changed = 0;
        for round in 0..30 {
            let malformed = with_records(&bytes, name, "nodes", |words: &mut Vec<u32>| {
                for _ in 0..1 + words.len() / 20 {
                    let at = rng.usize(..words.len());
                    words[at] = [0, 1, u32::MAX, rng.u32(..), rng.u32(..64)][round % 5];
                }
            });
            changed += usize::from(exercise(&open(&malformed, name, round % 2 == 0), &rays) != sound);
        }
        assert!(changed > 0, "no fault in {name} was met");
    }
}

#[test]
fn any_description_may_lie_over_any_words() {
    let _limit = bvhcook_tests::time_limit();
    let scene = scenes::village(2, 1);
    let (bytes, rays) = (cook_all(&scene, Options::default()), rays_through(&scene, 20));
    let described = || names().filter(|name| !["gpu", "q16"].contains(name));
    let mut opened = 0;
    for (name, other) in described().flat_map(|name| described().map(move |other| (name, other))) {
        let text = open(&bytes, other, true).description().unwrap().as_bytes().to_vec();
        let malformed = with_records(&bytes, name, "description", |own: &mut Vec<u8>| *own = text);
        if let Ok(level) = OpenOptions::new().target(name).borrow(&malformed) {
            exercise(&level, &rays);
            opened += usize::from(name != other);
        }
    }
    assert!(opened > 20);
}

#[test]
fn a_description_that_does_not_compile_is_an_error() {
    let bytes = cook_all(&scenes::village(3, 1), Options::default());
    for text in [&b"\xff"[..], b"", b"layout \x1b[2J {", &[b' '; 20_000]] {
        let malformed = with_records(&bytes, "pbrt", "description", |own: &mut Vec<u8>| *own = text.into());
        let error = OpenOptions::new().target("pbrt").borrow(&malformed).unwrap_err();
        assert!(matches!(error, Error::Description { .. }) && !error.to_string().contains('\x1b'), "{error}");
    }
}
