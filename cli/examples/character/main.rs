//! Walks a capsule character through a level in metres: `cargo run --release --example character [LEVEL.gltf]`.

mod wander;

use std::error::Error;
use std::path::PathBuf;

use bvhcook::{ImportOptions, Options};
use bvhcook_loader::Level;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../sample-assets/level.gltf");
const FRAMES: usize = 9_000;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).map_or(SAMPLE.into(), PathBuf::from);
    let bytes = bvhcook::cook(&bvhcook::import(&path, &ImportOptions::default())?, &Options::default())?.to_bytes();
    let level = Level::from_bytes(&bytes)?;

    let (mut wished, mut walked, mut climbed) = (0.0, 0.0, 0.0);
    for (number, frame) in wander::wander(&level, 1).take(FRAMES).enumerate() {
        let moved = frame.after.feet - frame.before.feet;
        wished += frame.velocity.length() * wander::FRAME;
        walked += moved.with_y(0.0).length();
        climbed += moved.y.max(0.0);
        if number % 300 == 299 {
            let footing = if frame.after.is_grounded { "standing" } else { "falling" };
            println!("{:4.0} s: {footing} at {:.2}", number as f32 * wander::FRAME, frame.after.feet);
        }
    }
    println!("Walked {walked:.0} m of the {wished:.0} m that it tried to, and climbed {climbed:.1} m.");
    Ok(())
}
