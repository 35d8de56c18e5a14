//! What the tests share: seeded scenes and rays, a brute-force oracle, a folder to run the command in, and ways to
//! compare and to tamper with levels.

pub mod agree;
mod allocator;
pub mod example;
pub mod faults;
pub mod folder;
pub mod foliage;
pub mod frozen;
mod harness;
pub mod joints;
pub mod oracle;
pub mod rays;
pub mod scenes;
pub mod tamper;

pub use allocator::allocations;
use bvhcook::{Instances, Options, Quality, Scene};
use bvhcook_loader::{Level, OpenOptions};
pub use harness::{skip, skip_gpu, time_limit};

pub const TARGETS: [&str; 5] = ["gpu", "gpu8", "packed", "q16", "soa"];
pub const QUALITIES: [Quality; 3] = [Quality::Fast, Quality::Default, Quality::Best];
pub const MODES: [Instances; 3] = [Instances::Flatten, Instances::Keep, Instances::Auto];

/// With all of [`TARGETS`] in place of the default ones.
pub fn cook(scene: &Scene, options: &Options) -> Vec<u8> {
    let mut options = options.clone();
    if options.targets == Options::default().targets {
        options.targets = TARGETS.map(String::from).into();
    }
    bvhcook::cook(scene, &options).unwrap().to_bytes()
}

/// The default options, in one mode of instancing.
pub fn mode(instances: Instances) -> Options {
    Options { instances, ..Options::default() }
}

/// The level, opened on each target.
pub fn levels(bytes: &[u8]) -> [Level<'_>; TARGETS.len()] {
    TARGETS.map(|target| OpenOptions::new().target(target).borrow(bytes).unwrap())
}
