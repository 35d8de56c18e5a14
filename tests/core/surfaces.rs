//! Cut-outs and attributes agree with a plain sampler, however a level is cooked and asked.

use bvhcook::inspect::{Change, diff};
use bvhcook::scene::{Node, Primitive};
use bvhcook::validate::{Checks, validate};
use bvhcook::{Attribute, Axes, Instances, Options, Origin, Scene};
use bvhcook_format::Container;
use bvhcook_format::surfaces::{Cutout, Texture};
use bvhcook_loader::{Hit, Level, OpenOptions, Ray, Scratch, Shape, Sweep, View, World};
use bvhcook_tests::agree::trace;
use bvhcook_tests::foliage::{self, Sample, Sampler};
use bvhcook_tests::tamper::{records, with_records};
use bvhcook_tests::{MODES, cook, levels, scenes};
use fastrand::Rng;
use glam::{DMat4, DVec3, Mat4};

type Crossings = Vec<Option<Vec<Sample>>>;

fn sampled(scene: &Scene, seed: u64) -> (Vec<Ray>, Crossings) {
    let sampler = Sampler::new(scene);
    let rays = sampler.rays(&mut Rng::with_seed(seed), 1024);
    let crossings = rays.iter().map(|ray| sampler.crossings(ray)).collect();
    (rays, crossings)
}

fn open(scene: &Scene, options: &Options) -> Level<'static> {
    OpenOptions::new().own(bvhcook::cook(scene, options).unwrap().to_bytes()).unwrap()
}

fn assert_agrees(view: &View, rays: &[Ray], crossings: &Crossings) {
    Sampler::check(crossings, &trace(view, rays), |_, sample| sample.is_solid);
    let (solid, scratch) = (view.view().alpha(false), &mut Scratch::new());
    Sampler::check(crossings, &trace(&solid, rays), |_, _| true);
    for (&ray, samples) in rays.iter().zip(crossings).filter_map(|(ray, samples)| Some((ray, samples.as_ref()?))) {
        let expected = samples.iter().filter(|sample| sample.is_solid).map(|sample| sample.id);
        assert!(view.all_hits(ray, scratch).iter().map(|hit| hit.triangle.id()).eq(expected));
        for (hit, sample) in solid.all_hits(ray, scratch).iter().zip(samples) {
            sample.assert_has(&view.attributes(hit, hit.barycentric));
        }
    }
}

#[test]
fn every_ray_query_on_every_target_agrees_with_a_sampler() {
    for (instances, seed) in MODES.into_iter().zip(1..) {
        let scene = foliage::scene(seed, 9);
        let (rays, crossings) = sampled(&scene, seed);
        let bytes = cook(&scene, &Options { instances, compress: seed == 3, ..foliage::options() });
        levels(&bytes).iter().for_each(|level| assert_agrees(level, &rays, &crossings));
        assert_eq!(validate(&bytes, &Checks::default()).errors, 0);
    }
}

#[test]
fn gpu_bake_and_stripped_files_keep_their_surfaces() {
    let scene = foliage::scene(4, 4);
    let (rays, crossings) = sampled(&scene, 4);
    let targets = vec!["gpu-bake".into(), "packed".into()];
    let bytes = cook(&scene, &Options { targets, instances: Instances::Keep, ..foliage::options() });
    for target in ["gpu-bake", "packed"] {
        let stripped = bvhcook::strip(&bytes, &[target]).unwrap().to_bytes();
        assert_agrees(&Level::from_bytes(&stripped).unwrap(), &rays, &crossings);
        assert_eq!(validate(&stripped, &Checks::default()).errors, 0);
    }
}

fn cells(scene: &Scene, options: &Options) -> Vec<Level<'static>> {
    let cooked = bvhcook::cook_cells(scene, options, 4.0.try_into().unwrap(), &|_| {}).unwrap();
    cooked.cells().iter().map(|(_, cell)| OpenOptions::new().own(cell.to_bytes()).unwrap()).collect()
}

#[test]
fn a_moved_world_of_cells_agrees_with_a_sampler() {
    for instances in [Instances::Flatten, Instances::Keep] {
        let (mut scene, mut world) = (foliage::scene(5, 9), World::new());
        let pose = DMat4::from_rotation_y(0.7) * DMat4::from_scale(DVec3::new(-1.0, 0.8, 1.1));
        let cells = cells(&scene, &Options { instances, ..foliage::options() });
        cells.iter().for_each(|cell| _ = world.add(cell, pose.to_cols_array_2d()).unwrap());
        scene
            .nodes
            .iter_mut()
            .for_each(|it| it.transform = (pose * DMat4::from_cols_array(&it.transform)).to_cols_array());
        let (rays, crossings) = sampled(&scene, 5);
        assert_agrees(&world, &rays, &crossings);
        let stored: usize = cells.iter().map(|cell| cell.tables().surfaces.cutouts.len()).sum();
        assert!(cells.len() > 10 && stored as u64 <= world.summary().triangles, "{stored} cut-outs");
    }
}

#[test]
fn a_posed_part_takes_its_holes_and_normals_with_it() {
    let mut scene = foliage::scene(11, 9);
    let level = open(&scene, &foliage::options());
    let (door, motion) = (level.part_named("Door").unwrap(), DMat4::from_rotation_z(1.0));
    let pose = motion.as_mat4() * Mat4::from_cols_array_2d(&door.pose());
    for node in &mut scene.nodes {
        node.transform = (motion * DMat4::from_cols_array(&node.transform)).to_cols_array();
    }
    let (rays, mut crossings) = sampled(&scene, 11);
    let is_door = |sample: &Sample| [4, 5].contains(&level.source_of_id(sample.id).unwrap().node_index());
    crossings.iter_mut().flatten().for_each(|samples| samples.retain(is_door));
    let (view, scratch, mut seen) = (level.view().posed(door.id(), pose.to_cols_array_2d()), &mut Scratch::new(), 0);
    for (&ray, samples) in rays.iter().zip(&crossings).filter_map(|(ray, samples)| Some((ray, samples.as_ref()?))) {
        let (hits, solid) = (view.all_hits(ray, scratch), samples.iter().filter(|sample| sample.is_solid));
        assert_eq!(hits.len(), solid.clone().count());
        hits.iter().zip(solid).for_each(|(hit, sample)| sample.assert_has(&view.attributes(hit, hit.barycentric)));
        seen += hits.len();
    }
    assert!(seen > 50, "{seen}");
}

#[test]
fn a_callers_filter_knows_its_ray_and_sees_no_hole() {
    let scene = foliage::scene(6, 9);
    let (level, (rays, mut crossings)) = (open(&scene, &Options::default()), sampled(&scene, 6));
    // Past one window of a batch, and less than the smallest.
    let repeats = 20_000 / rays.len() + 1;
    let sampler = Sampler::new(&scene);
    crossings.extend((1..repeats).flat_map(|_| 0..rays.len()).map(|_| None));
    let rays = rays.repeat(repeats);
    crossings[17_000..].iter_mut().zip(&rays[17_000..]).for_each(|(it, ray)| *it = sampler.crossings(ray));
    let keeps = |ray: usize, id: u32| !(ray + id as usize).is_multiple_of(3);
    for count in [rays.len(), 9] {
        let (rays, mut hits, mut occluded) = (&rays[..count], vec![None; count], vec![false; count]);
        let accepts = |ray: usize, hit: &Hit| {
            let sample = crossings[ray].iter().flatten().find(|sample| sample.id == hit.triangle.id());
            assert!(sample.map_or(crossings[ray].is_none(), |sample| sample.is_solid));
            keeps(ray, hit.triangle.id())
        };
        level.raycast_batch_filtered(rays, &mut hits, accepts);
        level.occluded_batch_filtered(rays, &mut occluded, accepts);
        for (index, &ray) in rays.iter().enumerate() {
            let alone = level.raycast_filtered(ray, |hit| accepts(index, hit));
            let is_blocked = level.occluded_filtered(ray, |hit| accepts(index, hit));
            assert_eq!((hits[index], [occluded[index], is_blocked]), (alone, [alone.is_some(); 2]));
            if let Some(samples) = &crossings[index] {
                let expected = samples.iter().find(|sample| sample.is_solid && keeps(index, sample.id));
                assert_eq!(alone.map(|hit| hit.triangle.id()), expected.map(|sample| sample.id));
            }
        }
    }
}

#[test]
fn shapes_and_inside_take_no_notice_of_holes() {
    let mut scene = scenes::of([Primitive { material: Some(0), ..scenes::cube(2) }]);
    scene.materials = foliage::scene(1, 1).materials.split_off(7);
    scene.materials[0].base_color[3] = 0.0;
    let (level, scratch) = (open(&scene, &Options::default()), &mut Scratch::new());
    assert!(level.tables().surfaces.cutouts.iter().all(|cutout| cutout.texture == Cutout::OPEN));
    assert!(!level.occluded(Ray::new([0.1; 3], [0.0, 0.0, 1.0])) && level.inside([0.1; 3], scratch).is_some());
    assert_eq!(level.closest([0.0, 0.1, 0.5], 9.0).unwrap().distance, 0.5);
    let swept = level.sweep(Sweep::new(Shape::sphere([0.0; 3], 0.25), [0.0, 0.0, 1.0], 9.0)).unwrap();
    assert!((swept.t - 0.75).abs() < 1e-4);
}

#[test]
fn a_mask_is_stored_once_and_only_where_it_matters() {
    let mut scene = foliage::scene(7, 16);
    let bytes = cook(&scene, &Options::default());
    let cutouts: &[Cutout] = records(&bytes, "", "cutouts");
    let count = |texture| cutouts.iter().filter(|cutout| cutout.texture == texture).count();
    assert!(count(Cutout::SOLID) > 16 && count(Cutout::OPEN) > 0);
    // Materials 0 and 6 cut one image alike, and 3 with another factor.
    scene.materials[6].texture.as_mut().unwrap().wrap.fill(bvhcook::scene::Wrap::Mirror);
    let bytes = cook(&scene, &Options::default());
    let textures: &[Texture] = records(&bytes, "", "textures");
    let masks =
        Vec::from_iter(textures.iter().filter(|it| (it.size, it.bits) == ([61, 43], 1)).map(|it| it.first_word));
    assert!(masks.len() == 3 && masks[0] == masks[2] && masks[0] != masks[1], "{masks:?}");

    scene.images.iter_mut().flat_map(|image| &mut image.alpha).for_each(|alpha| alpha.values.fill(255));
    scene.materials.iter_mut().for_each(|material| material.alpha_cutoff = Some(0.1));
    let bytes = cook(&scene, &Options::default());
    let names = Vec::from_iter(Container::parse(&bytes).unwrap().sections().iter().map(|it| it.id().to_string()));
    assert!(!names.iter().any(|name| name.contains("cutout") || name.contains("tex")), "{names:?}");
}

#[test]
fn every_node_has_its_pose_in_the_levels_axes() {
    let mut scene = scenes::village(8, 1);
    let spawn = DMat4::from_translation(DVec3::new(3.0, 1.0, -2.0));
    scene.nodes.push(Node { mesh: None, ..scenes::node("Spawn", 0, spawn) });
    scene.nodes.push(Node { mesh: None, ..scenes::node("Broken", 0, DMat4::NAN) });
    let axes = DMat4::from_rotation_x(std::f64::consts::FRAC_PI_2) * DMat4::from_scale(DVec3::splat(2.0));
    for instances in MODES {
        let origin = Some(Origin::At([1.0, 0.0, 0.0]));
        let options = Options { instances, axes: Axes::Blender, scale: 2.0, origin, ..Options::default() };
        let (level, cells) = (open(&scene, &options), cells(&scene, &options));
        for (node, given) in level.nodes().zip(&scene.nodes) {
            let expected = axes
                * DMat4::from_translation(DVec3::NEG_X)
                * DMat4::from_cols_array(&given.transform)
                * axes.inverse();
            let is_right = |pose: [[f32; 4]; 4]| Mat4::from_cols_array_2d(&pose).abs_diff_eq(expected.as_mat4(), 1e-5);
            assert_eq!(node.pose().map(is_right), expected.is_finite().then_some(true), "{:?}", node.name());
            let in_cells = Vec::from_iter(cells.iter().filter_map(|cell| cell.node(node.index())?.pose()));
            assert!(in_cells.is_empty() != expected.is_finite() && in_cells.into_iter().all(is_right));
        }
    }
}

#[test]
fn diff_tells_a_changed_surface_from_another_way_to_cook() {
    let mut scene = foliage::scene(9, 4);
    let before = open(&scene, &Options { instances: Instances::Flatten, ..foliage::options() });
    let changes = |scene: &Scene, attributes: &[Attribute]| {
        let after =
            open(scene, &Options { instances: Instances::Keep, attributes: attributes.into(), ..Options::default() });
        Vec::from_iter(diff([&before, &after]).unwrap().changed.into_iter().map(|node| node.changes))
    };
    let all = foliage::options().attributes;
    assert_eq!(changes(&scene, &all), [[]; 0].map(Vec::<Change>::from));
    assert_eq!(changes(&scene, &all[..1]).len(), 7);
    scene.materials[6].alpha_cutoff = Some(0.0);
    assert_eq!(changes(&scene, &all), [[Change::Surfaces]]);
    scene.mesh_extras.insert(0, "1".into());
    scene.materials[4].extras = Some("2".into());
    assert_eq!(changes(&scene, &all), [[Change::Materials, Change::Extras, Change::Surfaces]]);
}

#[test]
fn validate_names_the_section_that_leads_nowhere() {
    let mut scene = foliage::scene(10, 4);
    scene.mesh_extras.insert(0, "1".into());
    let bytes = cook(&scene, &Options { instances: Instances::Flatten, ..foliage::options() });
    let faults = [("cutout-spans", 2), ("cutouts", 3), ("textures", 2), ("attribute-spans", 0), ("normals", 0)];
    for (section, word) in faults.into_iter().chain([("frame-spans", 1), ("extras", 1), ("node-poses", 0)]) {
        let damaged = with_records(&bytes, "", section, |words: &mut Vec<u32>| words[word] = 0x7000_0000);
        let report = validate(&damaged, &Checks::default());
        assert!(report.errors > 0 && format!("{report:?}").contains(&format!("{section:?}")), "{section}: {report:?}");
    }
}
