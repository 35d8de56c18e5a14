//! Times each target on the level's own rays, and finds those that no other beats in both speed and size.

use std::time::{Duration, Instant};

use bvhcook_loader::{Level, OpenOptions, Ray};
use fastrand::Rng;
use serde::Serialize;

use super::render::{Camera, Lens};
use crate::validate::rays::{self, Spot};
use crate::validate::{Code, Finding};

const CAMERAS: usize = 8;
const TILE: usize = 4;
/// Rays are timed this many at a time: few enough that most batches run without another process cutting in.
const BATCH: usize = 4096;

/// What a run of [`bench()`] measured.
#[derive(Clone, Debug, Serialize)]
pub struct Bench {
    /// The rays of each kind: primary, then diffuse.
    pub rays: [usize; 2],
    /// The targets, in the file's order.
    pub targets: Vec<Timing>,
}

/// One target's size and speeds.
#[derive(Clone, Debug, Serialize)]
pub struct Timing {
    /// Its name.
    pub target: String,
    /// How queries reach its nodes.
    pub code: Reach,
    /// The bytes that it needs in memory to answer a query.
    pub bytes: u64,
    /// For rays from cameras.
    pub primary: Speed,
    /// For bounces off surfaces, in no order.
    pub diffuse: Speed,
}

/// How queries reach a target's nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// The traversal is compiled for the layout.
    Inlined,
    /// By an indirect call to a compiled view, as in a game that has a layout of its own.
    Compiled,
    /// Through the interpreter, which is several times slower than the layout could be.
    Interpreted,
}

/// One target's speed for one kind of ray.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Speed {
    /// On one thread, with each batch at its quickest.
    pub rays_per_second: f64,
    /// No other target is as fast and as small, and better in one of the two.
    pub pareto: bool,
}

/// Times every target of a level's file on about `count` rays of each kind, for about `time` in all.
pub fn bench(file: &Level, count: usize, time: Duration) -> Result<Bench, Finding> {
    let mut levels = super::targets(file).collect::<Result<Vec<_>, _>>()?;
    let (spots, mut random) = (super::spots(file, count)?, Rng::with_seed(1));
    if levels.iter().any(|level| level.description().is_some()) {
        // `gpu` and `q16` would otherwise win by being built in, and not by their bytes.
        let alike = OpenOptions::new().layouts(crate::layouts::views_on_equal_footing()).lazy(true);
        for level in levels.iter_mut().filter(|level| level.custom_layout().is_none()) {
            let reopened = alike.target(level.target()).borrow(file.container().bytes());
            *level = reopened.expect("a target that has opened once opens again");
        }
    }
    if spots.is_empty() {
        return Err(Finding::new(Code::EmptyLevel, "it has no triangles to time"));
    }
    let mut diffuse = Vec::from_iter(spots.iter().map(|spot| rays::bounce(spot, &mut random)));
    random.shuffle(&mut diffuse);
    let kinds = [primary(file, &spots, count, &mut random), diffuse];

    let untimed = kinds.each_ref().map(|rays| vec![Duration::MAX; rays.len().div_ceil(BATCH)]);
    let (mut quickest, started) = (vec![untimed; levels.len()], Instant::now());
    // Targets take turns, so that a busy moment slows all alike.
    while quickest[0][0][0] == Duration::MAX || started.elapsed() < time {
        for (kind, rays) in kinds.iter().enumerate() {
            let (mut hits, mut expected) = (vec![None; rays.len()], None);
            for (level, quickest) in levels.iter().zip(&mut quickest) {
                for ((rays, hits), quickest) in rays.chunks(BATCH).zip(hits.chunks_mut(BATCH)).zip(&mut quickest[kind])
                {
                    let batch = Instant::now();
                    level.raycast_batch(rays, hits);
                    *quickest = batch.elapsed().min(*quickest);
                }
                if *expected.get_or_insert_with(|| hits.clone()) != hits {
                    let message = format!("its hits are not those of {}", levels[0].target());
                    return Err(Finding::new(Code::RaysDiffer, message).in_target(level.target()));
                }
            }
        }
    }

    let quickest = Vec::from_iter(quickest.into_iter().map(|kinds| kinds.map(|times| times.iter().sum::<Duration>())));
    let sizes = Vec::from_iter(levels.iter().map(|level| decoded_bytes(level)));
    let timing = |index: usize| {
        let [primary, diffuse] = [0, 1].map(|kind| {
            let costs = Vec::from_iter(sizes.iter().zip(&quickest).map(|(&bytes, times)| (bytes, times[kind])));
            let rays_per_second = kinds[kind].len() as f64 / quickest[index][kind].as_secs_f64();
            Speed { rays_per_second, pareto: is_on_front(costs[index], &costs) }
        });
        let code = match levels[index].custom_layout() {
            None => Reach::Inlined,
            Some(layout) if layout.is_interpreted() => Reach::Interpreted,
            Some(_) => Reach::Compiled,
        };
        Timing { target: levels[index].target().into(), code, bytes: sizes[index], primary, diffuse }
    };
    Ok(Bench { rays: kinds.each_ref().map(Vec::len), targets: (0..levels.len()).map(timing).collect() })
}

/// A compressed target is as large as any other once it is open.
fn decoded_bytes(level: &Level) -> u64 {
    let sections = level.container().sections().iter();
    let decoded =
        Vec::from_iter(sections.map(|&section| bvhcook_format::Section { stored_bytes: section.bytes, ..section }));
    bvhcook_format::Table(&decoded).target_bytes(level.target())
}

fn is_on_front(own: (u64, Duration), all: &[(u64, Duration)]) -> bool {
    !all.iter().any(|&other| other.0 <= own.0 && other.1 <= own.1 && other != own)
}

/// Cameras within the level, each aimed at a spot. Pixels go tile by tile.
fn primary(level: &Level, spots: &[Spot], count: usize, random: &mut Rng) -> Vec<Ray> {
    let (bulk, tiles) = (rays::bulk(spots), (count / CAMERAS / (TILE * TILE)).isqrt().max(1));
    let camera = |_| {
        let (eye, target) = (rays::viewpoint(bulk, random), spots[random.usize(..spots.len())].position);
        let lens = Lens::new(level, &Camera { eye: eye.into(), look_at: target.into(), fov: 60.0 }, [tiles * TILE; 2]);
        (0..(tiles * TILE).pow(2)).map(move |index| {
            let (tile, pixel) = (index / (TILE * TILE), index % (TILE * TILE));
            let at = [tile % tiles * TILE + pixel % TILE, tile / tiles * TILE + pixel / TILE];
            lens.ray(at.map(|at| at as f64 + 0.5))
        })
    };
    (0..CAMERAS).flat_map(camera).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_front_keeps_trade_offs_and_ties() {
        let all =
            [(10, 9), (20, 5), (20, 5), (20, 6), (30, 5), (40, 1)].map(|(bytes, s)| (bytes, Duration::from_secs(s)));
        assert_eq!(all.map(|own| is_on_front(own, &all)), [true, true, true, false, false, true]);
    }
}
