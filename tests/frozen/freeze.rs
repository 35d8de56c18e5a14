//! Writes frozen files for what this version of the format adds, and the hex of the spec's example.

use std::path::Path;
use std::{fs, io};

use bvhcook::scene::Primitive;
use bvhcook::{Instances, Options, Scene};
use bvhcook_format::{MAJOR_VERSION, MINOR_VERSION, NONE};
use bvhcook_loader::Level;
use bvhcook_tests::foliage::{self, Sampler};
use bvhcook_tests::oracle::{self, Oracle};
use bvhcook_tests::{cook, example, frozen, mode, rays, scenes};
use fastrand::Rng;

fn main() -> io::Result<()> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = tests.join(format!("frozen/v{MAJOR_VERSION}.{MINOR_VERSION}"));
    fs::create_dir_all(&folder)?;

    // The rock is enough for a third level of nodes.
    let mut scene = scenes::village(1, 1);
    scene.meshes[0].primitives.push(Primitive { index: 1, ..scenes::rock(&mut Rng::with_seed(1), 5) });
    let level = |target: &str| cook(&scene, &Options { targets: vec![target.into()], ..mode(Instances::Keep) });
    fs::write(folder.join("gpu8.txt"), answers(&scene, &level("gpu8"), 32))?;
    fs::write(folder.join("gpu8.bvh"), level("gpu8"))?;
    fs::write(folder.join("packed.bvh"), level("packed"))?;

    let scene = scenes::thicket(1, 320);
    let crowd = cook(&scene, &Options { targets: vec!["packed".into()], ..mode(Instances::Keep) });
    fs::write(folder.join("short.txt"), answers(&scene, &crowd, 8))?;
    fs::write(folder.join("short.bvh"), crowd)?;

    let scene = foliage::scene(1, 2);
    let bytes =
        cook(&scene, &Options { targets: vec!["packed".into()], instances: Instances::Keep, ..foliage::options() });
    fs::write(folder.join("surfaces.txt"), sampled_answers(&scene, &bytes))?;
    fs::write(folder.join("surfaces.bvh"), bytes)?;

    let path = tests.join("../spec/example.md");
    let page = fs::read_to_string(&path)?;
    let (prose, _) = page.split_once(example::FENCE).expect("the page ends in a block of hex");
    let hex = example::dump(&bvhcook::cook(&example::scene(), &Options::default()).unwrap().to_bytes());
    fs::write(path, format!("{prose}{}{hex}```\n", example::FENCE))
}

/// Under each of five filters, `count` plain rays, which brute force checks, and as many awkward ones.
fn answers(scene: &Scene, bytes: &[u8], count: usize) -> String {
    let (level, placed, rng) = (Level::from_bytes(bytes).unwrap(), oracle::place(scene), &mut Rng::with_seed(2));
    let (mut questions, mut checked) = (Vec::new(), Vec::new());
    for filter in [[NONE, 0, NONE], [NONE, 1, NONE], [NONE, 2, 0], [0b110, 0, NONE], [0b001, 0, 1]] {
        let (plain, awkward) = (rays::through(rng, &placed, 8.0, count), rays::awkward(rng, &placed, 8.0, count));
        questions.extend(plain.iter().chain(&awkward).map(|&ray| frozen::question(ray, filter)));
        checked.extend(plain);
    }
    Oracle::new(&placed, checked).check(&level);
    frozen::answer(&level, &questions)
}

/// Rays through cut-outs, which a sampler checks.
fn sampled_answers(scene: &Scene, bytes: &[u8]) -> String {
    let (level, sampler) = (Level::from_bytes(bytes).unwrap(), Sampler::new(scene));
    let rays = Vec::from_iter(sampler.rays(&mut Rng::with_seed(2), 320).into_iter().rev().take(160));
    let (crossings, hits): (Vec<_>, Vec<_>) =
        rays.iter().map(|&ray| (sampler.crossings(&ray), level.raycast(ray))).unzip();
    Sampler::check(&crossings, &hits, |_, sample| sample.is_solid);
    frozen::answer(&level, &Vec::from_iter(rays.into_iter().map(|ray| frozen::question(ray, [NONE, 0, NONE]))))
}
