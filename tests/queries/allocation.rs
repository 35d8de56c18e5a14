//! No query allocates once its scratch has grown.

use bvhcook_loader::Scratch;
use bvhcook_tests::allocations;
use fastrand::Rng;

use crate::hostile::ask_everything;
use crate::world::WORLDS;

#[test]
fn a_grown_scratch_is_all_that_queries_need() {
    let (world, scratch) = (&WORLDS[0], &mut Scratch::new());
    let mut queries = || {
        let rng = &mut Rng::with_seed(17);
        for level in world.levels.iter().cycle().take(60) {
            ask_everything(level, world.shape(rng, 0.5), [0.3, -1.0, 0.2], scratch);
        }
    };
    assert!(allocations(&mut queries) > 0);
    assert_eq!(allocations(&mut queries), 0);
}
