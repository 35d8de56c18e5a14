//! Checks that every way to ask gives the same bits.

use bvhcook::{Options, Scene};
use bvhcook_loader::{Hit, Instructions, Ray, View};

use crate::{MODES, QUALITIES, cook, levels};

/// A hit's id, `t`, barycentrics and side.
pub fn bits(hit: &Hit) -> [u32; 5] {
    let [u, v] = hit.barycentric.map(f32::to_bits);
    [hit.triangle.id(), hit.t.to_bits(), u, v, hit.front_face.into()]
}

/// The nearest hits. Checks that batches, occlusion rays and each set of instructions say the same.
pub fn trace(view: &View, rays: &[Ray]) -> Vec<Option<Hit>> {
    let expected = Vec::from_iter(rays.iter().map(|&ray| view.raycast(ray)));
    for instructions in [Instructions::Baseline, Instructions::Avx2, Instructions::Best] {
        let view = view.view().instructions(instructions);
        // Wrong answers, which a batch must overwrite.
        let mut hits = vec![Some(Hit::default()); rays.len()];
        let mut occluded = Vec::from_iter(expected.iter().map(Option::is_none));
        view.raycast_batch(rays, &mut hits);
        view.occluded_batch(rays, &mut occluded);
        for (index, (&ray, expected)) in rays.iter().zip(&expected).enumerate() {
            assert_eq!(hits[index].map(|hit| hit.triangle), expected.map(|hit| hit.triangle), "{ray:?}");
            let nearest = [view.raycast(ray), hits[index]].map(|hit| hit.as_ref().map(bits));
            assert_eq!(
                (nearest, [view.occluded(ray), occluded[index]]),
                ([expected.as_ref().map(bits); 2], [expected.is_some(); 2]),
                "{} under {instructions:?}, alone and in a batch: {ray:?}",
                view.target()
            );
        }
    }
    expected
}

/// [`trace`] on each target of each cook. Checks that all give the same hits, corners and normals.
pub fn trace_cooks(scene: &Scene, cooks: &[Options], rays: &[Ray]) -> Vec<Option<Hit>> {
    let mut first = None;
    for options in cooks {
        for level in levels(&cook(scene, options)) {
            let hits = trace(&level, rays);
            let whole = |hit: &Hit| (bits(hit), level.corners(hit), level.normal(hit));
            let answers = Vec::from_iter(hits.iter().map(|hit| hit.as_ref().map(whole)));
            let (_, expected) = first.get_or_insert_with(|| (hits, answers.clone()));
            for ((ray, answer), expected) in rays.iter().zip(&answers).zip(&*expected) {
                assert_eq!(answer, expected, "{} of {options:?} differs on {ray:?}", level.target());
            }
        }
    }
    first.expect("a cook").0
}

/// Three cooks that between them have each mode of instancing, each quality, and small and large leaves.
pub fn varied_cooks() -> [Options; 3] {
    [0, 1, 2].map(|index| Options {
        instances: MODES[index],
        quality: QUALITIES[(index + 1) % 3],
        max_leaf: [4, 1, 32][index],
        ..Options::default()
    })
}
