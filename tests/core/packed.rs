//! `packed` gives back every bit of every triangle, in few bytes.

use std::collections::BTreeSet;

use bvhcook::scene::Primitive;
use bvhcook::{Instances, Options, Scene};
use bvhcook_format::layouts::packed::Node;
use bvhcook_format::layouts::packed::block::REACH;
use bvhcook_loader::{Level, OpenOptions, Ray};
use bvhcook_tests::tamper::records;
use bvhcook_tests::{agree, cook, example, oracle, rays, scenes};
use fastrand::Rng;
use glam::{DMat4, DVec3};

fn cook_packed(scene: &Scene, instances: Instances) -> Vec<u8> {
    cook(scene, &Options { targets: vec!["packed".into()], instances, ..Options::default() })
}

/// The id, the mirroring and the corners' bits of each triangle that a piece stores.
fn stored(level: &Level, piece: usize) -> BTreeSet<(u32, bool, [[u32; 3]; 3])> {
    let triangles = level.piece_tree(piece).unwrap().triangles.into_iter();
    triangles.map(|it| (it.id, it.flipped, it.corners.map(|corner| corner.map(f32::to_bits)))).collect()
}

/// Coordinates whose bits differ in some run of places, and are drawn from few values or many.
fn coordinates(rng: &mut Rng, count: usize) -> Vec<f32> {
    let width = rng.u32(0..=32);
    let (varying, common) = (u32::MAX.unbounded_shr(32 - width).unbounded_shl(rng.u32(0..=32 - width)), rng.u32(..));
    // Clearing one bit of the exponent keeps them within the format's reach.
    let value = |_| f32::from_bits((common & !varying | rng.u32(..) & varying) & !(1 << 29)) + 0.0;
    let values = Vec::from_iter((0..60).map(value));
    let choice = [2, 5, 16, 17, 60][rng.usize(..5)];
    Vec::from_iter((0..count).map(|_| values[rng.usize(..choice)]))
}

#[test]
fn every_form_of_column_holds_its_coordinates_exactly() {
    let (rng, mut forms) = (&mut Rng::with_seed(1), BTreeSet::new());
    for _ in 0..1500 {
        let count = rng.usize(3..60);
        let [x, y, z] = [(); 3].map(|()| coordinates(rng, count));
        let triangles = (0..rng.usize(1..70)).map(|_| [(); 3].map(|()| rng.u32(..count as u32))).collect();
        let scene = Scene::from_triangles((0..count).map(|at| [x[at], y[at], z[at]]).collect(), triangles);
        let (bytes, source) = (cook_packed(&scene, Instances::Flatten), &scene.meshes[0].primitives[0]);
        let level = Level::from_bytes(&bytes).unwrap();
        let found = Vec::from_iter((0..level.tables().pieces.len()).flat_map(|piece| stored(&level, piece)));
        assert_eq!(found.len() as u64, level.summary().triangles);
        for (id, flipped, corners) in found {
            let wanted =
                source.triangles[id as usize].map(|vertex| source.positions[vertex as usize].map(f32::to_bits));
            assert_eq!((corners, flipped), (wanted, false));
        }

        let tree = records::<u8>(&bytes, "packed", "tree");
        let Node { first_child, children, .. } = *bytemuck::from_bytes(&tree[..size_of::<Node>()]);
        for child in children.into_iter().filter(|child| child & 3 == 1) {
            let block = &tree[(first_child + u32::from(child)) as usize / 32 * 2..];
            forms.extend([1, 8, 15].map(|at| block[at] >> 2 & 15));
        }
    }
    assert_eq!(Vec::from_iter(forms), Vec::from_iter(0..=12));
}

#[test]
fn a_block_holds_ids_that_are_billions_apart_and_mirrored_or_not() {
    let rng = &mut Rng::with_seed(2);
    let row = (0..80_000).map(|at| DMat4::from_translation(DVec3::X * f64::from(at)));
    let mut scene = scenes::instanced(scenes::cube(60), row);
    // Too flat to be instances, these are flattened together.
    let flat = |z: f64| DMat4::from_scale(DVec3::new(1.0, 1.0, z));
    let soups: [Primitive; 2] = [(); 2].map(|()| scenes::soup(rng, 30, 1.0, 0.3));
    scene.meshes.extend(soups.map(|soup| scenes::of([soup]).meshes.remove(0)));
    scene.nodes.insert(0, scenes::node("First", 1, flat(1e-9)));
    scene.nodes.push(scenes::node("Last", 2, flat(-1e-9)));
    let bytes = cook(&scene, &Options { targets: vec!["packed".into(), "soa".into()], ..Options::default() });
    let [packed, soa] = ["packed", "soa"].map(|target| OpenOptions::new().target(target).borrow(&bytes).unwrap());
    let (found, wanted) = (stored(&packed, 0), stored(&soa, 0));
    assert_eq!(found, wanted);
    assert!(matches!((found.first(), found.last()), (Some((0, false, _)), Some((3_000_000_000.., true, _)))));
}

#[test]
fn it_takes_less_than_half_the_bytes_of_soa_whatever_else_is_cooked() {
    let rng = &mut Rng::with_seed(3);
    for (mesh, most) in [(scenes::rock(rng, 40), 14.0), (scenes::cube(40), 9.0)] {
        let scene = scenes::of([mesh]);
        let (alone, with_others) = (cook_packed(&scene, Instances::Auto), cook(&scene, &Options::default()));
        let tree = records::<u8>(&alone, "packed", "tree");
        assert!(tree == records::<u8>(&with_others, "packed", "tree"));
        let each = tree.len() as f64 / oracle::place(&scene).len() as f64;
        assert!(each < most && 2 * tree.len() < records::<u8>(&with_others, "soa", "tree").len(), "{each}");
    }
}

#[test]
fn it_is_preferred_after_soa_and_survives_compressing_and_stripping() {
    let (scene, rng) = (scenes::thicket(1, 400), &mut Rng::with_seed(4));
    let rays = rays::through(rng, &oracle::place(&scene), 9.0, 200);
    let answers = |level: &Level| Vec::from_iter(rays.iter().map(|&ray| level.raycast(ray).as_ref().map(agree::bits)));
    let whole = cook(&scene, &Options { compress: true, instances: Instances::Keep, ..Options::default() });
    let soa = Level::from_bytes(&whole).unwrap();
    let stripped = bvhcook::strip(&whole, &["gpu", "q16", "packed"]).unwrap().to_bytes();
    let packed = Level::from_bytes(&stripped).unwrap();
    assert_eq!([soa.target(), packed.target()], ["soa", "packed"]);
    assert!(
        ["tree", "short-placements"].iter().all(|name| packed.container().find("packed", name).unwrap().codec != 0)
    );
    assert_eq!(answers(&packed), answers(&soa));
}

#[test]
fn the_example_of_the_spec_is_what_a_cook_writes() {
    let corners = [4.0, 5.0, 6.0].into_iter().flat_map(|z| [[1.1, 1.0, z], [2.3, 1.0, z]]).collect();
    let bytes =
        cook_packed(&Scene::from_triangles(corners, vec![[0, 2, 1], [1, 2, 3], [2, 4, 3], [3, 4, 5]]), Instances::Auto);
    let (tree, mut spelled) =
        (records::<u8>(&bytes, "packed", "tree"), example::parse(include_str!("../../spec/packed.md")));
    spelled.resize(144 + REACH, 0);
    assert_eq!(tree, spelled);
    let hit = Level::from_bytes(&bytes).unwrap().raycast(Ray::new([2.0, 3.0, 5.9], [0.0, -1.0, 0.0])).unwrap();
    assert_eq!((hit.triangle.id(), hit.t, hit.front_face), (3, 2.0, true));
}
