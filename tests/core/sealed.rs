//! No ray passes a joint that is closed to within rounding, and the seal changes little else.

use bvhcook::{Instances, Options};
use bvhcook_format::Piece;
use bvhcook_loader::{Hit, Level, Ray, Scratch, World};
use bvhcook_tests::joints::Room;
use bvhcook_tests::{agree, cook, mode, oracle, rays, scenes, tamper};
use fastrand::Rng;
use glam::{DMat4, DVec3, dvec3};

/// As format 1.0 had it.
pub fn unsealed(bytes: &[u8]) -> Vec<u8> {
    tamper::with_records::<Piece>(bytes, "soa", "pieces", |pieces| pieces.iter_mut().for_each(|it| it.flags = 0))
}

/// A run of like rays is traced as a packet.
fn with_packets(rays: &[Ray]) -> Vec<Ray> {
    rays.iter().step_by(19).flat_map(|&ray| [ray; 16]).chain(rays.iter().copied()).collect()
}

#[test]
fn no_ray_passes_a_t_junction_and_each_crosses_once() {
    let (rng, scratch, mut leaks_without) = (&mut Rng::with_seed(1), &mut Scratch::new(), 0);
    for _ in 0..40 {
        let room = Room::random(rng);
        let aimed = room.rays(rng, 300);
        let rays = with_packets(&aimed);
        for scene in room.scenes() {
            let hits = agree::trace_cooks(&scene, &[mode(Instances::Flatten), mode(Instances::Keep)], &rays);
            let bytes = cook(&scene, &Options::default());
            let level = Level::from_bytes(&bytes).unwrap();
            for (&ray, hit) in rays.iter().zip(hits) {
                assert!(hit.is_some_and(|hit| (hit.t - 1.0).abs() < 0.5), "{ray:?} leaks to {hit:?}");
                let hit = level.raycast(ray).unwrap();
                assert_eq!(level.all_hits(ray, scratch), [hit], "{ray:?}");
                let ended = [hit.t, hit.t.next_down()].map(|max| level.raycast(ray.range(0.0, max)));
                assert_eq!(ended, [Some(hit), None], "{ray:?}");
            }
            let bytes = unsealed(&bytes);
            let level = Level::from_bytes(&bytes).unwrap();
            leaks_without += aimed.iter().filter(|&&ray| !level.occluded(ray)).count();
        }
    }
    assert!(leaks_without > 1000, "only {leaks_without} rays put the seal to the test");
}

#[test]
fn no_ray_passes_between_the_files_of_a_world_wherever_its_origin_is() {
    let (rng, scratch) = (&mut Rng::with_seed(4), &mut Scratch::new());
    for round in 0..30 {
        let room = Room::random(rng);
        for mut world in room.worlds(["soa", "q16"][round % 2]) {
            for origin in [DVec3::ZERO, room.middle()] {
                world.set_origin(origin.into()).unwrap();
                let rays = with_packets(&room.seen_from(origin).rays(rng, 150));
                for (&ray, hit) in rays.iter().zip(agree::trace(&world, &rays)) {
                    assert!(hit.is_some_and(|hit| (hit.t - 1.0).abs() < 0.5), "{ray:?} from {origin} leaks to {hit:?}");
                    assert_eq!(world.all_hits(ray, scratch), [hit.unwrap()], "{ray:?} from {origin}");
                }
            }
        }
    }
}

#[test]
fn answers_away_from_edges_keep_their_bits() {
    let (scene, rng) = (scenes::village(2, 2), &mut Rng::with_seed(2));
    let (bytes, rays) = (cook(&scene, &Options::default()), rays::through(rng, &oracle::place(&scene), 8.0, 4000));
    let plain = unsealed(&bytes);
    let [sealed, plain] = [&bytes, &plain].map(|bytes| Level::from_bytes(bytes).unwrap());
    let is_on_edge = |hit: Hit| hit.barycentric.contains(&0.0) || hit.barycentric.iter().sum::<f32>() > 0.999_999;
    let differing = rays.iter().filter(|&&ray| sealed.raycast(ray) != plain.raycast(ray));
    let differing = Vec::from_iter(differing.map(|&ray| sealed.raycast(ray)));
    assert!(differing.len() < 8 && differing.iter().all(|hit| hit.is_some_and(is_on_edge)), "{differing:?}");
}

/// Two halves of a floor, at a height of 1 and this far apart.
fn floor(gap: f64) -> Vec<u8> {
    let half = |x: f64| DMat4::from_translation(dvec3(x, 1.0, 0.0)) * DMat4::from_rotation_x(-90f64.to_radians());
    let scene = scenes::instanced(bvhcook_tests::joints::square(), [half(-1.0 - gap / 2.0), half(gap / 2.0)]);
    cook(&scene, &Options::default())
}

#[test]
fn a_real_crack_stays_open() {
    let down = Ray::new([0.0, 2.0, -0.5], [0.0, -1.0, 0.0]);
    let [closed, open] = [1e-6, 1e-5].map(|gap| Level::from_bytes(&floor(gap)).unwrap().raycast(down).map(|hit| hit.t));
    assert!(closed.is_some_and(|t| (t - 1.0).abs() < 1e-6) && open.is_none(), "{closed:?}, {open:?}");
}

#[test]
fn a_level_that_is_placed_far_out_is_sealed_no_wider_than_at_the_centre() {
    let (bytes, mut world) = (floor(1e-5), World::new());
    world.add(&Level::from_bytes(&bytes).unwrap(), World::translation([1e5, 0.0, 0.0])).unwrap();
    world.set_origin([1e5, 0.0, 0.0]).unwrap();
    let hits = [0.0, 1e-4].map(|x| world.occluded(Ray::new([x, 2.0, -0.5], [0.0, -1.0, 0.0])));
    assert_eq!(hits, [false, true]);
}

#[test]
fn a_ray_that_leaves_a_floor_or_runs_along_it_passes_its_joints() {
    let (bytes, rng) = (floor(0.0), &mut Rng::with_seed(3));
    let level = Level::from_bytes(&bytes).unwrap();
    for rise in [0.0, 1e-7, 1e-4, 0.01, 1.0] {
        for _ in 0..200 {
            let origin = dvec3(-0.1f64.powi(rng.i32(1..8)), 1f32.next_up().into(), -rng.f64());
            let ray = rays::ray(origin, DVec3::new(1.0, rise, rng.f64() - 0.5));
            assert_eq!(level.raycast(ray), None, "{ray:?}");
        }
    }
}
