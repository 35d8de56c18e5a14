//! The Rust side of `python.py`: `trace-rays LEVEL.bvh RAYS`. For each line with a count of threads, it traces the
//! file's `Ray`s and prints the seconds.

use std::error::Error;
use std::time::Instant;

use bvhcook_loader::{Level, Ray};
use rayon::prelude::*;

const BATCH: usize = 4096;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let [level, rays] = &arguments[..] else { return Err("usage: trace-rays LEVEL.bvh RAYS".into()) };
    let (level, rays) = (Level::open(level)?, bytemuck::pod_collect_to_vec::<_, Ray>(&std::fs::read(rays)?));
    let mut hits = vec![None; rays.len()];
    for line in std::io::stdin().lines() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(line?.parse()?).build()?;
        let batches = rays.par_chunks(BATCH).zip(hits.par_chunks_mut(BATCH)).with_max_len(1);
        let started = Instant::now();
        pool.install(|| batches.for_each(|(rays, hits)| level.raycast_batch(rays, hits)));
        println!("{}", started.elapsed().as_secs_f64());
    }
    Ok(())
}
