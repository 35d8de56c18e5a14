//! Holds every layout, interpreted and as Rust, C and WGSL, to brute force and to one another.

mod agreement;
mod c;
mod malformed;
mod refusals;
#[cfg(feature = "gpu")]
mod shaders;
#[path = "../tutorial/main.rs"]
mod tutorial;

use std::sync::LazyLock;

use bvhcook::{Options, Scene};
use bvhcook_layout::BUILT_IN;
use bvhcook_loader::{CustomLayout, Level, OpenOptions, Ray};
use bvhcook_tests::{oracle, rays};

include!(concat!(env!("OUT_DIR"), "/columns.rs"));
include!(concat!(env!("OUT_DIR"), "/inherited.rs"));
include!(concat!(env!("OUT_DIR"), "/pairs.rs"));
include!(concat!(env!("OUT_DIR"), "/tiles.rs"));

const ODD: [&dyn CustomLayout; 4] = [&ColumnsLayout, &InheritedLayout, &PairsLayout, &TilesLayout];

static COMPILED: LazyLock<Vec<&dyn CustomLayout>> =
    LazyLock::new(|| [bvhcook::layouts::views_on_equal_footing(), &ODD].concat());

fn names() -> impl Iterator<Item = &'static str> {
    COMPILED.iter().map(|layout| layout.origin().0)
}

/// The word for `--targets`.
fn target(name: &str) -> String {
    let is_built_in = BUILT_IN.iter().any(|(known, _)| *known == name);
    if is_built_in { name.into() } else { format!("{}/odd/{name}.layout", env!("CARGO_MANIFEST_DIR")) }
}

/// A level with every layout, and `soa`.
fn cook_all(scene: &Scene, options: Options) -> Vec<u8> {
    bvhcook_tests::cook(scene, &Options { targets: names().map(target).chain(["soa".into()]).collect(), ..options })
}

fn open<'a>(bytes: &'a [u8], name: &str, compiled: bool) -> Level<'a> {
    OpenOptions::new().target(name).layouts(if compiled { &COMPILED } else { &[] }).borrow(bytes).unwrap()
}

fn rays_through(scene: &Scene, count: usize) -> Vec<Ray> {
    let (rng, triangles) = (&mut fastrand::Rng::with_seed(9), oracle::place(scene));
    [rays::through(rng, &triangles, 12.0, count), rays::awkward(rng, &triangles, 12.0, count / 4)].concat()
}

/// Cooks a scene with a description that is in no file yet.
fn cook_text(scene: &Scene, description: &str) -> bvhcook::Result<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.layout");
    std::fs::write(&path, description).unwrap();
    let options = Options { targets: vec![path.to_str().unwrap().into()], ..Options::default() };
    Ok(bvhcook::cook(scene, &options)?.to_bytes())
}
