//! Plants faults in glTF levels, and counts how many of them `validate --gaps` finds.

use bvhcook::validate::{Code, find_gaps};
use bvhcook::{ImportOptions, Options};
use bvhcook_loader::{Cull, Level};
use bvhcook_tests::faults::{Fault, Patch};
use bvhcook_tests::{oracle, rays, scenes};
use fastrand::Rng;
use glam::DVec3;

/// Each fault's name, half its sides in metres, and the finding that it calls for.
const FAULTS: [(&str, [f64; 2], Code); 4] = [
    ("0.5 m hole", [0.25, 0.25], Code::Hole),
    ("2 cm crack", [0.01, 0.3], Code::Crack),
    ("2 mm crack", [0.001, 0.3], Code::Crack),
    ("0.5 m flipped", [0.25, 0.25], Code::FlippedFaces),
];
const MOST_OF_A_KIND: usize = 25;

fn cook(triangles: &[[DVec3; 3]]) -> Vec<u8> {
    let options = Options { targets: vec!["soa".into()], quality: bvhcook::Quality::Fast, ..Options::default() };
    bvhcook::cook(&scenes::of([scenes::loose(triangles.iter().copied())]), &options).unwrap().to_bytes()
}

/// Whether a player sees a flat metre of surface here, with nothing close behind it.
fn is_exposed(level: &Level, Patch { centre, axes: [u, v], .. }: Patch) -> bool {
    let (normal, cast) = (u.cross(v), |from, along| level.raycast(rays::ray(from, along)));
    let is_clear = |at: DVec3| {
        cast(at + normal, -normal).is_some_and(|hit| hit.front_face && (hit.t - 1.0).abs() < 0.01)
            && cast(at + normal * 0.02, normal).is_none_or(|hit| hit.front_face && hit.t > 1.0)
            && !level.view().cull(Cull::Back).occluded(rays::ray(at - normal * 0.02, -normal).range(0.0, 1.0))
    };
    (0..9).all(|at| is_clear(centre + u * f64::from(at % 3 - 1) / 2.0 + v * f64::from(at / 3 - 1) / 2.0))
        && cast(centre + normal / 2.0, DVec3::NEG_Y).is_some_and(|hit| hit.front_face && hit.t < 3.0)
}

/// Places in floors or in walls that are well apart, chosen by area.
fn sites(level: &Level, triangles: &[[DVec3; 3]], in_floors: bool, rng: &mut Rng) -> Vec<Patch> {
    let area = |&[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a);
    let is_wanted = |normal: DVec3| if in_floors { normal.y > 0.8 } else { normal.y.abs() < 0.2 };
    let wanted = Vec::from_iter(triangles.iter().filter(|it| is_wanted(area(it).normalize())));
    let sums =
        Vec::from_iter(wanted.iter().scan(0.0, |sum, it| Some(*sum + area(it).length()).inspect(|it| *sum = *it)));
    let mut sites = Vec::<Patch>::new();
    for _ in (0..20_000).filter(|_| !wanted.is_empty()) {
        let share = rng.f64() * sums[sums.len() - 1];
        let triangle = wanted[sums.partition_point(|&sum| sum < share)];
        let (centre, normal) = (rays::inside(rng, *triangle), area(triangle).normalize());
        let u = normal.cross(scenes::point(rng)).normalize();
        let patch = Patch { centre, axes: [u, normal.cross(u)], half: [0.0; 2] };
        if sites.len() < MOST_OF_A_KIND
            && sites.iter().all(|it| it.centre.distance(centre) > 1.5)
            && is_exposed(level, patch)
        {
            sites.push(patch);
        }
    }
    sites
}

fn main() {
    for path in std::env::args().skip(1) {
        let scene = bvhcook::import(&path, &ImportOptions::default()).unwrap();
        let facing_front = |it: oracle::Placed| {
            let [a, b, c] = it.corners;
            if (b - a).cross(c - a).dot(it.normal) > 0.0 { [a, b, c] } else { [a, c, b] }
        };
        let triangles = Vec::from_iter(oracle::place(&scene).into_iter().map(facing_front));
        let (bytes, rng) = (cook(&triangles), &mut Rng::with_seed(2));
        let level = Level::from_bytes(&bytes).unwrap();
        let sites = [true, false].map(|in_floors| sites(&level, &triangles, in_floors, rng));
        println!("{path}");
        for (name, half, code) in FAULTS {
            let fault = if code == Code::FlippedFaces { Fault::Flipped } else { Fault::Missing };
            let plant = |all, &site: &Patch| Patch { half, ..site }.plant(fault, all);
            let planted = cook(&sites.iter().flatten().fold(triangles.clone(), plant));
            let planted = Level::from_bytes(&planted).unwrap();
            let findings = find_gaps(&planted).unwrap();
            let is_found = |site: &&Patch| {
                let mut positions = findings.iter().filter(|it| it.code == code).filter_map(|it| it.place.position);
                positions.any(|position| site.centre.distance(position.map(f64::from).into()) < 0.4)
            };
            let [floors, walls] =
                sites.each_ref().map(|all| format!("{} of {}", all.iter().filter(is_found).count(), all.len()));
            println!("  {name}: {floors} in floors, {walls} in walls");
            for site in sites.iter().flatten().filter(|site| !is_found(site)) {
                println!("    missed at {:.2}", site.centre);
            }
        }
    }
}
