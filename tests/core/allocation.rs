//! Queries allocate nothing.

use std::hint::black_box;

use bvhcook::Instances;
use bvhcook_loader::{Cull, PartId};
use bvhcook_tests::{allocations, cook, levels, mode, oracle, rays, scenes};

#[test]
fn rays_and_their_accessors_allocate_nothing() {
    assert_eq!(allocations(|| drop(black_box(Box::new(1u8)))), 1);
    let scene = scenes::village(1, 2);
    let rng = &mut fastrand::Rng::with_seed(1);
    let lone = rays::through(rng, &oracle::place(&scene), 8.0, 68);
    let rays = rays::with_fans(rng, lone, 34);
    let (mut hits, mut occluded) = ([None; 100], [false; 100]);
    for level in levels(&cook(&scene, &mode(Instances::Keep))) {
        let queries = || {
            let posed = level.view().posed(PartId(1), level.part_named("Train").unwrap().pose());
            for view in [posed, level.view().cull(Cull::Back).layers(3).skipping(&[PartId(0)])] {
                view.raycast_batch(&rays, &mut hits);
                view.occluded_batch(&rays, &mut occluded);
                for hit in rays.iter().filter(|&&ray| view.occluded(ray)).map(|&ray| view.raycast(ray).unwrap()) {
                    black_box((view.corners(&hit), view.normal(&hit), view.source(&hit).node_name()));
                }
            }
        };
        assert_eq!(allocations(queries), 0);
        assert!(occluded.contains(&true));
    }
}
