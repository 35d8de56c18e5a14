//! The furthest point of a hull along a direction, whole or eroded, and its nearest side to a point.
//!
//! Points are searched four at a time. Nothing is fused, so every CPU finds the same one.

use alloc::vec::Vec;
use core::array::from_fn;

use bvhcook_format::{dispatch, three};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x4, u64x4};

use super::Vector;

const LANES: usize = 4;
type Row = [f64; LANES];

/// A corner of the eroded hull, between two erosions: an arc of the straight skeleton (Aichholzer et al. 1995).
#[derive(Clone, Copy, Debug)]
pub struct Track {
    pub from: f64,
    pub to: f64,
    pub start: Vector,
    velocity: Vector,
}

impl Track {
    pub fn between((start, from): (Vector, f64), (end, to): (Vector, f64)) -> Self {
        Self { from, to, start, velocity: (end - start) * (to - from).recip() }
    }

    #[inline]
    pub fn at(&self, erosion: f64) -> Vector {
        self.start + self.velocity * (erosion - self.from)
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Points([Row; 3]);

impl Points {
    fn new(point: impl Fn(usize) -> Vector) -> Self {
        Self(from_fn(|axis| from_fn(|lane| point(lane).0[axis])))
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> Vector {
        Vector(three!(|axis| self.0[axis][lane]))
    }

    #[inline(always)]
    fn dot<S: Simd>(&self, simd: S, Vector([x, y, z]): Vector) -> f64x4<S> {
        let rows = three!(|axis| f64x4::simd_from(simd, self.0[axis]));
        rows[0] * x + rows[1] * y + rows[2] * z
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Tracks {
    from: Row,
    to: Row,
    start: Points,
    velocity: Points,
}

impl Tracks {
    #[inline(always)]
    fn get(&self, lane: usize) -> Track {
        Track {
            from: self.from[lane],
            to: self.to[lane],
            start: self.start.get(lane),
            velocity: self.velocity.get(lane),
        }
    }
}

/// The last block of each list is filled up with repeats. The hull holds the origin at every erosion.
#[derive(Clone, Debug)]
pub struct Support {
    simd: Level,
    corners: Vec<Points>,
    /// In the order in which they start.
    tracks: Vec<Tracks>,
    /// The unit normal of each, and its distance from the origin. A flat hull has none.
    sides: Vec<(Points, Row)>,
}

impl Support {
    pub fn new(corners: &[Vector], mut tracks: Vec<Track>, normals: &[Vector]) -> Self {
        tracks.sort_by(|a, b| a.from.total_cmp(&b.from));
        let block = |some: &[Track]| {
            let track = |lane: usize| some[lane % some.len()];
            Tracks {
                from: from_fn(|lane| track(lane).from),
                to: from_fn(|lane| track(lane).to),
                start: Points::new(|lane| track(lane).start),
                velocity: Points::new(|lane| track(lane).velocity),
            }
        };
        let reach = |normal: Vector| corners.iter().fold(0.0, |most, corner| corner.dot(normal).max(most));
        let sides = |some: &[Vector]| {
            (Points::new(|lane| some[lane % some.len()]), from_fn(|lane| reach(some[lane % some.len()])))
        };
        Self {
            sides: normals.chunks(LANES).map(sides).collect(),
            simd: Level::try_detect().unwrap_or(Level::baseline()),
            corners: corners.chunks(LANES).map(|some| Points::new(|lane| some[lane % some.len()])).collect(),
            tracks: tracks.chunks(LANES).map(block).collect(),
        }
    }

    /// The furthest point along `direction` of what an erosion leaves.
    #[inline(never)]
    pub fn point(&self, direction: Vector, erosion: f64) -> Vector {
        if erosion == 0.0 {
            let (block, lane) = dispatch!(self.simd, simd => self.furthest_corner(simd, direction));
            return self.corners[block].get(lane);
        }
        let (block, lane) = dispatch!(self.simd, simd => self.furthest_track(simd, direction, erosion));
        let track = self.tracks[block].get(lane);
        if (track.from..=track.to).contains(&erosion) { track.at(erosion) } else { Vector::ZERO }
    }

    /// The erosion after which no point has a greater product with `direction` than `limit`.
    #[inline(never)]
    pub fn erosion_to(&self, direction: Vector, limit: f64) -> f64 {
        dispatch!(self.simd, simd => self.last_crossing(simd, direction, limit))
    }

    /// The unit normal and the offset of the side that `point` is least far behind, or furthest before.
    #[inline(never)]
    pub fn nearest_side(&self, point: Vector) -> Option<(Vector, f64)> {
        self.sides.first()?;
        let (block, lane) = dispatch!(self.simd, simd => self.highest_side(simd, point));
        self.sides.get(block).map(|(normals, offsets)| (normals.get(lane), offsets[lane]))
    }

    #[inline(always)]
    fn highest_side<S: Simd>(&self, simd: S, point: Vector) -> (usize, usize) {
        let mut highest = Highest::new(simd, self.sides.len());
        for (normals, offsets) in &self.sides {
            highest.add(normals.dot(simd, point) - f64x4::simd_from(simd, *offsets));
        }
        highest.place()
    }

    #[inline(always)]
    fn furthest_corner<S: Simd>(&self, simd: S, direction: Vector) -> (usize, usize) {
        let mut highest = Highest::new(simd, self.corners.len());
        for block in &self.corners {
            highest.add(block.dot(simd, direction));
        }
        highest.place()
    }

    /// One that is not there at that erosion counts as the origin.
    #[inline(always)]
    fn furthest_track<S: Simd>(&self, simd: S, direction: Vector, erosion: f64) -> (usize, usize) {
        let (mut highest, zero) = (Highest::new(simd, self.tracks.len()), f64x4::splat(simd, 0.0));
        for Tracks { from, to, start, velocity } in &self.tracks {
            if from[0] > erosion {
                break;
            }
            let wait = f64x4::simd_from(simd, *from) - erosion;
            let is_there = wait.simd_le(zero) & f64x4::simd_from(simd, *to).simd_ge(erosion);
            highest.add(is_there.select(start.dot(simd, direction) - velocity.dot(simd, direction) * wait, zero));
        }
        highest.place()
    }

    #[inline(always)]
    fn last_crossing<S: Simd>(&self, simd: S, direction: Vector, limit: f64) -> f64 {
        let (mut most, zero) = (0.0, f64x4::splat(simd, 0.0));
        for Tracks { from, to, start, velocity } in &self.tracks {
            // What is left by then is within the limit already.
            if from[0] > most {
                break;
            }
            let (from, to) = (f64x4::simd_from(simd, *from), f64x4::simd_from(simd, *to));
            let (excess, rate) = (start.dot(simd, direction) - limit, -velocity.dot(simd, direction));
            let crossing = excess.simd_ge(rate * (to - from)).select(to, from + excess / rate);
            most = excess.simd_gt(zero).select(crossing, zero).reduce_max().max(most);
        }
        most
    }
}

impl PartialEq for Support {
    fn eq(&self, other: &Self) -> bool {
        self.corners == other.corners && self.tracks == other.tracks
    }
}

/// Finds the highest of some numbers. Each carries its index in its last few bits, so one maximum keeps both.
struct Highest<S: Simd> {
    most: f64x4<S>,
    indices: u64x4<S>,
    mask: u64,
}

impl<S: Simd> Highest<S> {
    #[inline(always)]
    fn new(simd: S, blocks: usize) -> Self {
        let mask = (blocks * LANES).next_power_of_two() as u64 - 1;
        Self { most: f64x4::splat(simd, f64::NEG_INFINITY), indices: u64x4::simd_from(simd, [0, 1, 2, 3]), mask }
    }

    #[inline(always)]
    fn add(&mut self, numbers: f64x4<S>) {
        self.most = self.most.max((numbers.bitcast::<u64x4<S>>() & !self.mask | self.indices).bitcast::<f64x4<S>>());
        self.indices += LANES as u64;
    }

    /// Its block and its lane.
    #[inline(always)]
    fn place(&self) -> (usize, usize) {
        let index = (self.most.reduce_max().to_bits() & self.mask) as usize;
        (index / LANES, index % LANES)
    }
}
