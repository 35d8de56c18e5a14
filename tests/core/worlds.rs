//! A world answers as brute force does, and as one file with the same triangles does, however it is edited.

use std::sync::Arc;

use bvhcook::scene::Primitive;
use bvhcook::{Instances, Options, Scene};
use bvhcook_loader::{
    Cull, Ignored, Level, LevelId, Mover, OpenOptions, PartId, Ray, Scratch, Shape, Sweep, View, World, WorldError,
    WorldList,
};
use bvhcook_tests::agree::{bits, trace};
use bvhcook_tests::oracle::{self, Oracle};
use bvhcook_tests::{TARGETS, allocations, cook, mode, rays, scenes};
use fastrand::Rng;
use glam::{DMat4, DVec3, dvec3};

fn open(scene: &Scene, target: &str) -> Level<'static> {
    let options = Options { targets: vec![target.into()], ..mode(Instances::Keep) };
    OpenOptions::new().own(cook(scene, &options)).unwrap()
}

fn at(position: DVec3) -> [[f64; 4]; 4] {
    World::translation(position.into())
}

fn scattered(rng: &mut Rng, reach: f64, kind: usize) -> DMat4 {
    DMat4::from_translation(scenes::point(rng) * reach) * scenes::distortion(rng, kind)
}

fn random_rays(rng: &mut Rng, reach: f64, count: usize) -> Vec<Ray> {
    (0..count).map(|_| rays::toward(scenes::point(rng) * reach, scenes::point(rng) * reach)).collect()
}

fn down_from(x: f32, z: f32) -> Ray {
    Ray::new([x, 50.0, z], [0.0, -1.0, 0.0])
}

/// A square from 0 to 1 on x and z, in `cells`² quads.
fn tile(cells: u32) -> Primitive {
    let corner = |x: u32, z: u32| dvec3(x.into(), 0.0, z.into()) / f64::from(cells);
    let quad = |(x, z)| {
        [[corner(x, z), corner(x, z + 1), corner(x + 1, z)], [corner(x + 1, z), corner(x, z + 1), corner(x + 1, z + 1)]]
    };
    scenes::loose((0..cells * cells).map(|cell| (cell % cells, cell / cells)).flat_map(quad))
}

#[test]
fn levels_of_one_target_or_of_several_answer_as_brute_force() {
    let (mut scene, rng) = (scenes::village(3, 1), &mut Rng::with_seed(1));
    // Under a mirror, the oracle cannot tell the front of a node that is squashed flat.
    scene.nodes.retain(|node| node.name.as_deref() != Some("Puddle"));
    for targets in [&["soa"][..], &["q16"], &TARGETS] {
        let (mut world, mut triangles) = (World::new(), Vec::new());
        let levels = Vec::from_iter(targets.iter().map(|target| open(&scene, target)));
        for (kind, level) in levels.iter().cycle().take(6).enumerate() {
            let pose = if kind == 0 { DMat4::IDENTITY } else { scattered(rng, 20.0, kind) };
            world.add(level, pose.to_cols_array_2d()).unwrap();
            triangles.extend(oracle::place_under(&scene, pose));
        }
        let lone = rays::through(rng, &triangles, 30.0, 500);
        let oracle = Oracle::new(&triangles, rays::with_fans(rng, lone, 50));
        oracle.check(&world);
        let glass = world.layer("glass").unwrap();
        assert!(oracle.check_filtered(&world.view().layers(glass), Cull::None, |it| it.layers & glass != 0) > 10);
        assert!(oracle.check_filtered(&world, Cull::Material, |_| true) > 100);
        assert_eq!(world.summary().triangles, 6 * levels[0].summary().triangles);
    }
}

/// The answers of every other query about a ray, without what names a triangle.
fn geometry_near(view: &View, ray: Ray, probe: &Level, scratch: &mut Scratch) -> String {
    let capsule = Shape::capsule(ray.origin, [ray.origin[0], ray.origin[1] + 1.0, ray.origin[2]], 0.6);
    let closest = view.closest(ray.origin, 9.0).map(|it| (it.distance, it.point));
    let sweep = view.sweep(Sweep::new(Shape::sphere(ray.origin, 0.3), ray.direction, 1.0)).map(|it| it.t);
    let crossings = Vec::from_iter(view.all_hits(ray, scratch).iter().map(|hit| hit.t));
    let mut touched =
        Vec::from_iter(view.overlap(capsule, scratch).iter().map(|&it| format!("{:?}", view.corners(it))));
    touched.sort();
    let deepest = view.contacts(capsule, scratch).first().map(|it| it.depth);
    let pose = glam::Mat4::from_translation(ray.origin.into()).to_cols_array_2d();
    let (pairs, nodes) = (view.mesh_pairs(probe, pose, scratch).len(), view.overlap_per_node(capsule, scratch).len());
    let inside = view.inside(ray.at(0.5), scratch).map(|triangle| view.corners(triangle));
    let moved =
        view.move_shape(Shape::sphere([0.0; 3], 0.3), ray.origin, ray.direction, &Mover::new(view.up()), scratch);
    format!(
        "{closest:?} {sweep:?} {crossings:?} {touched:?} {deepest:?} {pairs} {nodes} {inside:?} {:?}",
        moved.position
    )
}

#[test]
fn every_query_gives_the_bits_of_one_file() {
    let rng = &mut Rng::with_seed(2);
    let meshes = [scenes::rock(rng, 3), scenes::soup(rng, 40, 1.0, 0.7)];
    let poses = Vec::from_iter((0..60).map(|kind| scattered(rng, 6.0, kind)));
    let mut whole = scenes::of(meshes.clone());
    whole.nodes =
        poses.iter().zip([0, 1].iter().cycle()).map(|(pose, &mesh)| scenes::node("prop", mesh, *pose)).collect();
    let (whole, probe, scratch) =
        (open(&whole, "soa"), open(&scenes::of([scenes::cube(1)]), "soa"), &mut Scratch::new());
    for targets in [["soa", "soa"], ["q16", "gpu8"]] {
        let (levels, mut world) = ([0, 1].map(|it| open(&scenes::of([meshes[it].clone()]), targets[it])), World::new());
        for (pose, level) in poses.iter().zip(levels.iter().cycle()) {
            world.add(level, pose.to_cols_array_2d()).unwrap();
        }
        let rays = random_rays(rng, 7.0, 300);
        let hits = trace(&world, &rays);
        assert!(hits.iter().flatten().count() > 80);
        for ((&ray, hit), expected) in rays.iter().zip(hits).zip(trace(&whole, &rays)) {
            let found =
                hit.map(|hit| (bits(&hit)[1..].to_vec(), world.normal(&hit), world.level_of(&hit).unwrap().index()));
            let source = |hit| whole.source(hit).node_index() as usize;
            assert_eq!(found, expected.map(|hit| (bits(&hit)[1..].to_vec(), whole.normal(&hit), source(hit.triangle))));
            assert_eq!(geometry_near(&world, ray, &probe, scratch), geometry_near(&whole, ray, &probe, scratch));
        }
    }
}

#[test]
fn no_ray_passes_a_border_and_no_shape_stops_at_one() {
    let (level, rng, mut world) = (open(&scenes::of([tile(4)]), "soa"), &mut Rng::with_seed(3), World::new());
    let tilt = DMat4::from_translation(dvec3(300.0, 7.0, -90.0))
        * DMat4::from_rotation_z(0.3)
        * DMat4::from_scale(DVec3::splat(8.0));
    for cell in 0..36 {
        let shift = DMat4::from_translation(dvec3((cell % 6).into(), 0.0, (cell / 6).into()));
        world.add(&level, (tilt * shift).to_cols_array_2d()).unwrap();
    }
    for _ in 0..3000 {
        let (across, along) = (f64::from(rng.u8(1..6)), 0.5 + 5.0 * rng.f64());
        let border =
            tilt.transform_point3(if rng.bool() { dvec3(across, 0.0, along) } else { dvec3(along, 0.0, across) });
        let ray = rays::toward(border + scenes::point(rng) + DVec3::Y * 4.0, border);
        assert_eq!(world.all_hits(ray, &mut Scratch::new()).len(), 1, "{ray:?}");
    }

    let mut floor = World::new();
    for cell in 0..20 {
        floor.add(&level, at(dvec3(cell.into(), 0.0, 0.0))).unwrap();
    }
    let resting = [Shape::aligned_box([0.5, 0.25, 0.5], [0.25; 3]), Shape::sphere([0.5, 0.25, 0.5], 0.25)];
    for shape in resting {
        assert_eq!(floor.sweep(Sweep::new(shape, [1.0, 0.0, 0.0], 19.0)), None);
        assert_eq!(floor.sweep(Sweep::new(shape, [0.0, -1.0, 0.0], 1.0)).map(|hit| hit.t), Some(0.0));
    }
}

#[test]
fn a_world_100_km_out_has_the_bits_of_one_at_the_centre() {
    let (level, rng) = (open(&scenes::village(4, 1), "soa"), &mut Rng::with_seed(4));
    let (far, shift) = (dvec3(100_000.0, 0.0, -100_000.0), dvec3(0.125, 3.0, 0.5));
    let (mut centre, mut out) = (World::new(), World::new());
    centre.add(&level, at(shift)).unwrap();
    let id = out.add(&level, at(far + shift)).unwrap();
    let rays = random_rays(rng, 7.0, 400);
    assert_eq!(trace(&out, &rays).iter().flatten().count(), 0);
    out.set_origin(far.into()).unwrap();
    assert_eq!((out.origin(), out.pose(id).unwrap()), (far.into(), at(far + shift)));
    let [near, far] = [centre, out].map(|world| trace(&world, &rays));
    assert!(near.iter().flatten().count() > 80);
    for (near, far) in near.iter().zip(far) {
        // A cooked matrix is added to the translation in `f64`, so a corner may round the other way.
        assert_eq!(near.map(|hit| hit.triangle.id()), far.map(|hit| hit.triangle.id()));
        assert!(near.zip(far).is_none_or(|(near, far)| (near.t - far.t).abs() < 1e-5));
    }
}

#[test]
fn parts_layers_and_numbers_belong_to_their_level() {
    let (scene, rng) = (scenes::village(5, 1), &mut Rng::with_seed(5));
    let (level, mut world) = (open(&scene, "soa"), World::new());
    let windows = world.add_layer("glass").unwrap();
    let [first, second] = [0.0, 1e6].map(|x| world.add(&level, at(DVec3::X * x)).unwrap());
    assert_eq!(Vec::from_iter(world.layer_names()), ["default", "glass", "fence"]);
    world.set_user_data(first, 77).unwrap();
    let rays = random_rays(rng, 7.0, 600);
    let same = |world: &View, level: &View| {
        let [found, expected] =
            [world, level].map(|view| Vec::from_iter(trace(view, &rays).iter().map(|it| it.as_ref().map(bits))));
        assert_eq!(found, expected);
        found
    };
    let all = same(&world, &level);
    assert_ne!(same(&world.view().layers(windows), &level.view().layers(level.layer("glass").unwrap())), all);
    let hit = trace(&world, &rays).into_iter().flatten().next().unwrap();
    assert_eq!((world.level_of(&hit), world.user_data_of(&hit), level.level_of(&hit)), (Some(first), 77, None));

    let train = level.part_named("Train").unwrap();
    let (parts, of_train) = ([train.id()], |level| [Ignored { level, part: Some(train.id()) }]);
    let without = level.view().skipping(&parts);
    assert_ne!(same(&world.view().ignoring(&of_train(first)), &without), all);
    same(&world.view().ignoring(&of_train(second)).skipping(&parts), &level);
    same(&world.view().ignoring(&[first.into()]), &level.view().layers(0));
    world.hide_part(second, train.id(), true).unwrap();
    same(&world, &level);
    world.hide_part(first, train.id(), true).unwrap();
    same(&world, &without);
    world.hide_part(first, train.id(), false).unwrap();

    let pose = (scattered(rng, 2.0, 2) * glam::Mat4::from_cols_array_2d(&train.pose()).as_dmat4()).as_mat4();
    world.pose_part(first, train.id(), Some(pose.as_dmat4().to_cols_array_2d())).unwrap();
    let posed = level.view().posed(train.id(), pose.to_cols_array_2d());
    let nearer =
        |ray| [posed.raycast(ray), without.raycast(ray)].into_iter().flatten().map(|hit| hit.t).reduce(f32::min);
    assert!(rays.iter().all(|&ray| world.raycast(ray).map(|hit| hit.t) == nearer(ray)));
    world.pose_part(first, train.id(), None).unwrap();

    world.set_layers(first, Some(windows)).unwrap();
    same(&world.view().layers(windows), &level);
    same(&world.view().layers(!windows), &level.view().layers(0));
    world.set_layers(first, None).unwrap();
    assert_eq!(same(&world, &level), all);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let (level, mut world) = (open(&scenes::village(6, 1), "soa"), World::new());
    let (gone, foreign) =
        (world.add(&level, World::IDENTITY).unwrap(), World::new().add(&level, World::IDENTITY).unwrap());
    world.remove(gone).unwrap();
    let id = world.add(&level, World::IDENTITY).unwrap();
    assert_eq!((id.index(), LevelId::from_bits(id.to_bits())), (gone.index(), id));
    let before = (world.mesh(), world.layer_names().len());
    for stale in [gone, foreign, LevelId::from_bits(0), LevelId::from_bits(u64::MAX)] {
        let edits = [world.remove(stale), world.set_pose(stale, World::IDENTITY), world.set_user_data(stale, 1)];
        assert!(edits.iter().all(|edit| matches!(edit, Err(WorldError::NoSuchLevel))) && world.level(stale).is_err());
    }
    let flat = DMat4::from_scale(dvec3(1.0, 0.0, 1.0)).to_cols_array_2d();
    for pose in [flat, at(DVec3::NAN), at(DVec3::splat(1e18))] {
        let edits =
            [world.set_pose(id, pose), world.pose_part(id, PartId(0), Some(pose)), world.add(&level, pose).map(drop)];
        assert!(edits.iter().all(|edit| matches!(edit, Err(WorldError::BadTransform))), "{edits:?}");
    }
    assert!(matches!(world.set_origin([f64::INFINITY; 3]), Err(WorldError::BadTransform)));
    assert!(matches!(world.hide_part(id, PartId(9), true), Err(WorldError::NoSuchPart(9))));
    let crowded = Scene { layers: (0..31).map(|layer| format!("layer {layer}")).collect(), ..scenes::of([tile(1)]) };
    let refusal = world.add(&open(&crowded, "soa"), World::IDENTITY).unwrap_err().to_string();
    assert!(refusal.contains("\"layer 29\""), "{refusal}");
    // This places all again, from what the world has kept.
    world.set_origin([0.0; 3]).unwrap();
    assert_eq!((world.mesh(), world.layer_names().len()), before);
}

#[test]
fn a_snapshot_keeps_its_moment_and_its_files() {
    struct Watched(Vec<u8>, #[allow(dead_code, reason = "its count is read")] Arc<()>);
    impl AsRef<[u8]> for Watched {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    let (users, mut world) = (Arc::new(()), World::new());
    let bytes = Watched(cook(&scenes::of([tile(2)]), &Options::default()), users.clone());
    let id = world.add(&OpenOptions::new().own(bytes).unwrap(), World::IDENTITY).unwrap();
    let first = world.snapshot();
    for frame in 0..50 {
        let snapshot = world.snapshot();
        std::thread::scope(|threads| {
            let height = || snapshot.raycast(down_from(0.5, 0.5)).map(|hit| 50.0 - hit.t);
            threads.spawn(move || (0..200).for_each(|_| assert_eq!(height(), Some(-frame as f32))));
            world.set_pose(id, at(DVec3::NEG_Y * f64::from(frame + 1))).unwrap();
        });
    }
    world.remove(id).unwrap();
    assert_eq!((world.raycast(down_from(0.5, 0.5)), world.summary().triangles), (None, 0));
    assert_eq!(first.raycast(down_from(0.5, 0.5)).map(|hit| hit.t), Some(50.0));
    assert_eq!(Arc::strong_count(&users), 2);
    drop(first);
    assert_eq!(Arc::strong_count(&users), 1);
}

#[test]
fn a_frame_that_is_edited_beside_a_snapshot_copies_only_what_changed() {
    let (rng, prop) = (&mut Rng::with_seed(9), open(&scenes::of([scenes::cube(1)]), "soa"));
    let (mut world, mut plain) = (World::new(), World::new());
    let mut ids = Vec::from_iter((0..2000).map(|_| {
        let pose = at(scenes::point(rng) * 20.0);
        [&mut world, &mut plain].map(|world| world.add(&prop, pose).unwrap())
    }));
    let (rays, mut held) = (random_rays(rng, 20.0, 50), Vec::new());
    let answers =
        |view: &View| Vec::from_iter(rays.iter().map(|&ray| view.raycast(ray).map(|hit| (hit.t, hit.triangle))));
    for frame in 0..300 {
        // Now and then a slow thread keeps an older frame too.
        held.retain(|_| rng.u8(..4) == 0);
        held.push((world.snapshot(), answers(&plain)));
        for _ in 0..10 {
            let (index, pose) = (rng.usize(..ids.len()), at(scenes::point(rng) * 20.0));
            for (world, id) in [&mut world, &mut plain].into_iter().zip(&mut ids[index]) {
                match index % 3 {
                    0 => *id = world.remove(*id).and_then(|()| world.add(&prop, pose)).unwrap(),
                    _ => world.set_pose(*id, pose).unwrap(),
                }
            }
        }
        if frame % 100 == 50 {
            [&mut world, &mut plain].into_iter().for_each(|world| world.set_origin([0.0; 3]).unwrap());
        }
        assert!(held.iter().all(|(snapshot, expected)| answers(snapshot) == *expected));
    }
    drop(held);
    let snapshot = world.snapshot();
    let (pose, before) = (world.pose(ids[0][0]).unwrap(), answers(&snapshot));
    assert!(allocations(|| world.set_pose(ids[0][0], pose).unwrap()) < 2000);
    assert_eq!(answers(&world), before);
}

#[test]
fn the_tree_stays_right_and_good_through_an_hour_of_edits() {
    let (rng, mut world) = (&mut Rng::with_seed(7), World::new());
    let (prop, cell) = (open(&scenes::of([scenes::cube(1)]), "soa"), open(&scenes::village(7, 1), "soa"));
    let spot = |rng: &mut Rng| scenes::point(rng) * dvec3(150.0, 4.0, 150.0);
    let spawn = |world: &mut World<'static>, rng: &mut Rng| {
        let position = spot(rng);
        (world.add(if rng.u8(..40) == 0 { &cell } else { &prop }, at(position)).unwrap(), position, spot(rng))
    };
    let mut props = Vec::from_iter((0..600).map(|_| spawn(&mut world, rng)));
    let rays = Vec::from_iter((0..400).map(|_| rays::toward(spot(rng), spot(rng))));
    for second in 0..3600 {
        // A third walk, so that they pass those that stand.
        for (id, position, goal) in &mut props[..200] {
            *goal = if position.distance(*goal) < 2.0 { spot(rng) } else { *goal };
            *position = position.move_towards(*goal, 1.5);
            world.set_pose(*id, at(*position)).unwrap();
        }
        let dying = rng.usize(..props.len());
        world.remove(props[dying].0).unwrap();
        props[dying] = spawn(&mut world, rng);
        if second % 600 == 599 {
            let mut fresh = world.clone();
            fresh.set_origin([0.0; 3]).unwrap();
            assert_eq!(trace(&world, &rays), trace(&fresh, &rays));
            let [worn, built] =
                [&world, &fresh].map(|it| rays.iter().map(|&ray| it.ray_cost(ray, u32::MAX).steps).sum::<u32>());
            assert!(
                f64::from(worn) < 1.3 * f64::from(built),
                "{worn} steps after {second} s, and {built} in a new tree"
            );
        }
    }
    let (id, position, _) = props[0];
    world.set_pose(id, at(position)).unwrap();
    assert_eq!(allocations(|| world.set_pose(id, at(position)).unwrap()), 0);
}

#[test]
fn levels_that_nest_or_coincide_are_all_found() {
    let (level, scratch) = (open(&scenes::of([scenes::cube(1)]), "soa"), &mut Scratch::new());
    let (mut dolls, mut pile) = (World::new(), World::new());
    for doll in 0..700 {
        dolls.add(&level, DMat4::from_scale(DVec3::splat(1.1f64.powi(doll - 350))).to_cols_array_2d()).unwrap();
        pile.add(&level, World::IDENTITY).unwrap();
    }
    assert_eq!(dolls.all_hits(Ray::new([0.0; 3], [1.0, 0.2, 0.1]), scratch).len(), 700);
    assert_eq!(pile.overlap(Shape::sphere([0.0; 3], 2.0), scratch).len(), 700 * 12);
    let hits = trace(&pile, &rays::with_fans(&mut Rng::with_seed(8), vec![down_from(0.1, 0.2); 20], 2));
    assert!(hits.iter().flatten().all(|hit| pile.level_of(hit).unwrap().index() == 0) && hits[0].is_some());
}

#[test]
fn a_mesh_has_each_triangle_once_with_its_front_outward_and_a_part_has_bounds() {
    let scene = scenes::village(9, 1);
    let (level, placed) = (open(&scene, "q16"), oracle::place(&scene));
    let mesh = level.mesh();
    assert_eq!(Vec::from_iter(mesh.triangles.iter().map(|it| it.id())), Vec::from_iter(placed.iter().map(|it| it.id)));
    for (indices, expected) in mesh.indices.iter().zip(&placed) {
        let [a, b, c] = indices.map(|vertex| DVec3::from(mesh.vertices[vertex as usize].map(f64::from)));
        assert!((b - a).cross(c - a).normalize().dot(expected.normal) > 0.99 && a.distance(expected.corners[0]) < 1e-5);
    }
    assert_eq!(open(&scenes::of([scenes::cube(3)]), "soa").mesh().vertices.len(), 56);
    for part in level.parts() {
        let (bounds, own) = (part.bounds(), level.view().posed(part.id(), part.pose()).mesh().vertices);
        for axis in 0..3 {
            let (low, high) =
                own.iter().fold((f32::MAX, f32::MIN), |(low, high), it| (low.min(it[axis]), high.max(it[axis])));
            let slack = [low - bounds.min[axis], bounds.max[axis] - high];
            assert!(slack.iter().all(|&slack| (-1e-5..high - low).contains(&slack)), "{bounds:?}: {low} to {high}");
        }
    }
}

#[test]
fn a_list_places_levels_as_gltf_places_nodes() {
    let list = r#"{"levels": [{"file": "props\\cart.bvh", "translation": [4, 0, 100000.25], "rotation": [0, 2, 0, 1], "scale": [1, 2, 3]}]}"#;
    let listed = WorldList::parse(format!("\u{feff}{list}").as_bytes()).unwrap().levels.remove(0);
    let turn = glam::DQuat::from_xyzw(0.0, 2.0, 0.0, 1.0).normalize();
    let expected = DMat4::from_scale_rotation_translation(dvec3(1.0, 2.0, 3.0), turn, dvec3(4.0, 0.0, 100_000.25));
    assert!(DMat4::from_cols_array_2d(&listed.pose).abs_diff_eq(expected, 1e-14) && listed.file == "props/cart.bvh");
    for (entry, words) in [
        (r#""translate": [1, 2, 3]"#, "unknown field `translate`"),
        (r#""translation": [1, 2]"#, "line 1 column"),
        (r#""rotation": [0, 0, 0, 0]"#, "levels[0]: its `rotation`"),
        (r#""matrix": [1,0,0,5, 0,1,0,0, 0,0,1,0, 0,0,0,1]"#, "list it by columns"),
        (r#""scale": [1, 1, 1], "matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]"#, "as well as"),
    ] {
        let refusal =
            WorldList::parse(format!(r#"{{"levels": [{{"file": "a.bvh", {entry}}}]}}"#).as_bytes()).unwrap_err();
        assert!(refusal.to_string().contains(words), "{refusal}");
    }
}
