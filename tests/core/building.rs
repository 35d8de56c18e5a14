//! The builder keeps its promises on any distribution of triangles.

use bvhcook::{Instances, Options, Quality, Scene};
use bvhcook_format::layouts::{gpu, q16};
use bvhcook_format::{MAX_DEPTH, Piece, Placement};
use bvhcook_loader::Ray;
use bvhcook_tests::oracle::{self, Oracle};
use bvhcook_tests::tamper::records;
use bvhcook_tests::{QUALITIES, TARGETS, agree, cook, levels, mode, rays, scenes};
use fastrand::Rng;
use glam::{DMat4, DVec3, dvec3};

#[test]
fn the_same_bytes_on_any_number_of_threads() {
    let (mut village, rng) = (scenes::village(1, 4), &mut Rng::with_seed(1));
    village.meshes[0].primitives[0] = scenes::soup(rng, 18_000, 6.0, 0.4);
    // Large enough to be binned in parallel.
    let large = scenes::of([scenes::rock(rng, 76)]);
    let fast = Options { quality: Quality::Fast, targets: vec!["soa".into()], ..Options::default() };
    for (scene, options) in [(&village, mode(Instances::Keep)), (&large, fast)] {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| cook(scene, &options))
        });
        assert!(one == two && one == seven);
    }
}

#[test]
fn the_order_and_repeats_of_targets_change_no_byte() {
    let with = |targets: &[&str]| {
        let targets = targets.iter().map(|&target| target.into()).collect();
        cook(&scenes::village(2, 1), &Options { targets, ..Options::default() })
    };
    assert!(with(&["gpu", "soa"]) == with(&["soa", "gpu", "soa"]));
}

/// The depth of a `gpu` tree, and its largest leaf.
fn measure(nodes: &[gpu::Node], at: usize) -> (u32, u32) {
    let gpu::Node { first, count, .. } = nodes[at];
    if count > 0.0 {
        return (1, count as u32);
    }
    let [left, right] = [first, first + 1].map(|child| measure(nodes, child as usize));
    (1 + left.0.max(right.0), left.1.max(right.1))
}

fn assert_within_caps(bytes: &[u8], max_leaf: u32) {
    for piece in records::<Piece>(bytes, "gpu", "pieces") {
        let (depth, leaf) = measure(&records(bytes, "gpu", "nodes")[piece.ranges[0][0] as usize..], 0);
        assert!(depth == piece.depth && leaf <= max_leaf, "a depth of {depth} and a leaf of {leaf} in {piece:?}");
    }
    assert!(records::<q16::Node>(bytes, "q16", "nodes").iter().all(|node| node.link & 15 <= max_leaf));
    let mut pieces = TARGETS.into_iter().flat_map(|target| records::<Piece>(bytes, target, "pieces"));
    assert!(pieces.all(|piece| piece.depth as usize <= MAX_DEPTH));
}

#[test]
fn depth_and_leaves_stay_within_their_caps() {
    let rng = &mut Rng::with_seed(3);
    let unit = [DVec3::X, DVec3::Y, DVec3::Z];
    // Each of these is best split off alone. The bulk of large triangles keeps them all in one piece.
    let shrinking = (0..190).map(|index| unit.map(|corner| (corner + 1.0) * 1e25 * 0.5f64.powi(index)));
    let chain = scenes::of([scenes::loose(shrinking), scenes::soup(rng, 700, 1e24, 1e24)]);
    let coincident = scenes::of([scenes::loose([unit; 500])]);
    let concentric =
        (1..300).map(|size| [dvec3(-1.0, -1.0, -1.0), dvec3(1.0, -1.0, 1.0), DVec3::Y].map(|at| at * f64::from(size)));
    let rim = |index: i32| dvec3(f64::from(index).cos(), 0.3, f64::from(index).sin());
    let fan = (0..300).map(|index| [DVec3::ZERO, rim(index), rim(index) + DVec3::Y]);
    for scene in [chain, coincident, scenes::of([scenes::loose(concentric)]), scenes::of([scenes::loose(fan)])] {
        let placed = oracle::place(&scene);
        let at_own_scale = |triangle: &oracle::Placed| {
            let (to, size) = (rays::inside(rng, triangle.corners), triangle.area().sqrt());
            rays::toward(to + triangle.normal * size * 0.1, to)
        };
        let oracle = Oracle::new(&placed, placed.iter().step_by(placed.len() / 30).map(at_own_scale).collect());
        for (quality, max_leaf) in QUALITIES.into_iter().zip([32, 1, 4]) {
            let bytes = cook(&scene, &Options { quality, max_leaf, ..Options::default() });
            assert_within_caps(&bytes, max_leaf);
            levels(&bytes).iter().for_each(|level| oracle.check(level));
        }
    }
}

#[test]
fn a_speck_of_a_level_is_split_as_evenly_as_the_rest() {
    let rng = &mut Rng::with_seed(8);
    let scene = scenes::of([scenes::soup(rng, 8000, 1.0, 0.05), scenes::soup(rng, 1500, 1e-30, 1e-31)]);
    for quality in QUALITIES {
        let bytes = cook(&scene, &Options { quality, targets: vec!["gpu".into()], ..Options::default() });
        let [piece] = records::<Piece>(&bytes, "gpu", "pieces") else { panic!("one piece") };
        assert!(piece.depth < 36, "a depth of {} at {quality:?}", piece.depth);
    }
}

/// Cooks, checks the answers near every triangle, and returns the pieces.
fn pieces_of(scene: &Scene) -> Vec<Piece> {
    let (bytes, placed) = (cook(scene, &Options::default()), oracle::place(scene));
    let rng = &mut Rng::with_seed(4);
    let mut rays = rays::through(rng, &placed, 1.0, 100);
    rays.extend(rays::through(rng, &placed[placed.len() - 1..], 1.0, 20));
    let oracle = Oracle::new(&placed, rays);
    levels(&bytes).iter().for_each(|level| oracle.check(level));
    let pieces = records::<Piece>(&bytes, "q16", "pieces").to_vec();
    assert_eq!(pieces.iter().map(|piece| piece.triangles as usize).sum::<usize>(), placed.len());
    pieces
}

#[test]
fn an_outlier_or_a_skybox_coarsens_nothing_else() {
    let rng = &mut Rng::with_seed(5);
    let level = scenes::soup(rng, 2000, 10.0, 0.3);
    let [alone] = pieces_of(&scenes::of([level.clone()]))[..] else { panic!("a small level is one piece") };
    let outlier = scenes::moved(scenes::soup(rng, 1, 0.0, 100.0), DMat4::from_translation(DVec3::X * 1e6));
    let skybox = scenes::moved(scenes::cube(2), DMat4::from_scale(DVec3::splat(1e5)));
    for backdrop in [outlier, skybox] {
        let pieces = pieces_of(&scenes::of([level.clone(), backdrop]));
        assert_eq!(pieces.len(), 2);
        assert!(pieces.iter().any(|piece| piece.triangles == 2000 && piece.step == alone.step), "{pieces:?}");
    }
}

#[test]
fn a_sparse_world_gets_fine_grids_in_few_pieces() {
    let rng = &mut Rng::with_seed(6);
    let hamlet = |_| {
        let at = DMat4::from_translation(scenes::point(rng) * dvec3(2e4, 10.0, 2e4));
        scenes::moved(scenes::soup(rng, 150, 3.0, 0.3), at)
    };
    let (bytes, hamlets) = (cook(&scenes::of((0..24).map(hamlet)), &Options::default()), 24);
    let pieces = records::<Piece>(&bytes, "q16", "pieces");
    assert!((2..=2 * hamlets).contains(&pieces.len()), "{} pieces", pieces.len());
    let fine = pieces.iter().filter(|piece| piece.step.iter().all(|&step| step <= 0.25));
    assert!(fine.map(|piece| piece.triangles as usize).sum::<usize>() > 140 * hamlets, "{pieces:?}");
}

#[test]
fn a_forest_of_a_hundred_thousand_trees_stores_one() {
    let rng = &mut Rng::with_seed(7);
    let (tree, spot) =
        (scenes::rock(rng, 4), |index: u32| dvec3(f64::from(index % 400), 0.0, f64::from(index / 400)) * 3.0);
    let matrices = (0..100_000).map(|index| DMat4::from_translation(spot(index)) * scenes::rotation(rng));
    let bytes = cook(&scenes::instanced(tree, matrices), &Options::default());
    assert!(bytes.len() < 250 * 100_000, "{} bytes", bytes.len());
    let planted = Vec::from_iter((0..100_000).step_by(997));
    let rays = Vec::from_iter(planted.iter().map(|&index| rays::ray(spot(index) + DVec3::Y * 9.0, -DVec3::Y)));
    for level in levels(&bytes) {
        assert_eq!(level.summary().triangles, 192 * 100_000);
        let found = agree::trace(&level, &rays).into_iter().map(|hit| level.source(&hit.unwrap()).instance());
        assert_eq!(Vec::from_iter(found), planted);
    }
}

#[test]
fn each_mode_stores_what_it_says() {
    let row = |count| (0..count).map(|index| DMat4::from_translation(DVec3::X * 3.0 * f64::from(index)));
    for (instances, copies, stored, placements) in [
        (Instances::Flatten, 100, 19_200, 1),
        (Instances::Keep, 2, 192, 2),
        (Instances::Auto, 2, 384, 1),
        (Instances::Auto, 171, 32_832, 1),
        (Instances::Auto, 172, 192, 172),
    ] {
        let bytes = cook(&scenes::instanced(scenes::cube(4), row(copies)), &mode(instances));
        let triangles: u32 = records::<Piece>(&bytes, "soa", "pieces").iter().map(|piece| piece.triangles).sum();
        assert_eq!((triangles, records::<Placement>(&bytes, "", "placements").len()), (stored, placements));
    }
}

#[test]
fn an_empty_level_is_a_valid_file() {
    let collinear = scenes::of([scenes::loose([[DVec3::ZERO, DVec3::ONE, DVec3::ONE * 2.0]])]);
    let collapsed = scenes::instanced(scenes::cube(1), [DMat4::from_scale(DVec3::ZERO); 2]);
    let (unplaced, hollow) = (scenes::instanced(scenes::cube(1), []), scenes::of([scenes::loose([])]));
    for (scene, dropped) in [(Scene::default(), 0), (hollow, 0), (unplaced, 0), (collinear, 1), (collapsed, 24)] {
        let bytes = cook(&scene, &mode(Instances::Keep));
        for level in levels(&bytes) {
            let summary = level.summary();
            assert_eq!((summary.triangles, summary.degenerate_triangles, summary.surface_area), (0, dropped, 0.0));
            assert_eq!(summary.bounds, Default::default());
            assert_eq!(agree::trace(&level, &[Ray::new([-1.0; 3], [1.0; 3]); 40]), [None; 40]);
        }
        let [root] = records::<gpu::Node>(&bytes, "gpu", "nodes") else { panic!("one node") };
        assert_eq!((root.count, records::<u8>(&bytes, "gpu", "triangles")), (1.0, &[0; 48][..]));
    }
}

#[test]
fn collinear_corners_have_no_area_however_they_are_turned_or_stored() {
    let turn = DMat4::from_rotation_x(0.3) * DMat4::from_rotation_y(1.1);
    let lines = (1..=50).map(|step| [1.0, 2.0, 5.0].map(|along| DVec3::new(along, step.into(), 3.0 * along)));
    for (copies, instances) in [(1, Instances::Keep), (2, Instances::Keep), (2, Instances::Flatten)] {
        let scene = scenes::instanced(scenes::loose(lines.clone()), vec![turn; copies]);
        let summary = *levels(&cook(&scene, &mode(instances)))[0].summary();
        assert_eq!((summary.triangles, summary.degenerate_triangles), (0, 50 * copies as u64));
    }
}
