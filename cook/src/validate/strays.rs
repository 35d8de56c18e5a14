//! Finds the objects that lie far from the rest of a level.

use std::collections::BTreeMap;

use glam::DVec3;

use super::stored::Object;
use super::{Code, Finding};
use crate::build::Aabb;

/// A stray is further from the level than this many times the level's size, and its own.
const STRAY_RATIO: f64 = 10.0;

#[derive(Clone, Copy)]
pub struct Extent {
    pub bounds: Aabb,
    pub triangles: u64,
}

impl Extent {
    pub fn add(&mut self, other: Self) {
        *self = Self { bounds: self.bounds.union(other.bounds), triangles: self.triangles + other.triangles };
    }
}

pub struct Stray {
    position: [f32; 3],
    gap: f32,
    /// Of the rest of the level.
    size: f32,
}

impl Stray {
    pub fn finding(self) -> Finding {
        let message = format!("it lies {} from the rest of the level, which is {} across", self.gap, self.size);
        Finding::new(Code::StrayObject, message).at_position(self.position)
    }
}

/// Gathers objects from the middle of the level outward. Once most are in, one beyond a wide gap is a stray.
/// Returns the nearest stray of each run.
pub fn strays(mut parts: Vec<(Object, Extent)>) -> BTreeMap<usize, Stray> {
    parts.sort_by_key(|&(object, _)| object);
    parts.dedup_by(|(object, extent), (kept, whole)| (object == kept).then(|| whole.add(*extent)).is_some());
    let triangles: u64 = parts.iter().map(|(_, extent)| extent.triangles).sum();
    // Each object has a vote, and triangles break ties.
    let objects = parts.iter().map(|&(Object { run, .. }, Extent { bounds, triangles: own })| {
        let corners = [bounds.min, bounds.max].map(|corner| corner.truncate().as_dvec3());
        (run, corners, 1.0 + own as f64 / triangles as f64)
    });
    let (mut objects, half) = (Vec::from_iter(objects), (parts.len() + 1) as f64 / 2.0);
    let middle = DVec3::from([0, 1, 2].map(|axis| {
        let centres = objects.iter().map(|(_, [min, max], votes)| ((min[axis] + max[axis]) / 2.0, *votes));
        let (mut centres, mut passed) = (Vec::from_iter(centres), 0.0);
        centres.sort_by(|a, b| a.0.total_cmp(&b.0));
        centres.into_iter().find(|(_, votes)| (passed += votes, passed >= half).1).map_or(0.0, |median| median.0)
    }));
    let gap = |a: [DVec3; 2], b: [DVec3; 2]| (a[0] - b[1]).max(b[0] - a[1]).max(DVec3::ZERO).length();
    objects.sort_by(|a, b| gap(a.1, [middle; 2]).total_cmp(&gap(b.1, [middle; 2])));

    let (mut level, mut gathered, mut strays) = ([middle; 2], 0.0, BTreeMap::new());
    for (run, [min, max], votes) in objects {
        let (gap, size) = (gap([min, max], level), level[0].distance(level[1]));
        if gathered > half && gap > STRAY_RATIO * size.max(min.distance(max)) {
            strays.entry(run).or_insert(Stray {
                position: min.midpoint(max).as_vec3().into(),
                gap: gap as f32,
                size: size as f32,
            });
        } else {
            (level, gathered) = ([level[0].min(min), level[1].max(max)], gathered + votes);
        }
    }
    strays
}
