//! Says which nodes differ between two cooks, and what that did to each target.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bvhcook_loader::{Level, Ray};
use serde::Serialize;

pub use self::fingerprint::Change;
use self::fingerprint::{Fingerprint, Fingerprints};
use crate::validate::stored::Stored;
use crate::validate::{Finding, NodeName, rays};

mod fingerprint;
mod surface_digest;

/// How two cooks differ. Each pair is the old value and then the new one.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    /// The sizes of the files.
    pub bytes: [u64; 2],
    /// Their placed triangles.
    pub triangles: [u64; 2],
    /// By name.
    pub targets: BTreeMap<String, TargetChange>,
    /// Nodes with triangles that only the new cook has.
    pub added: Vec<NodeChange>,
    /// Those that only the old one has, with their old indices.
    pub removed: Vec<NodeChange>,
    /// Those that differ.
    pub changed: Vec<NodeChange>,
    /// How many are the same.
    pub unchanged: usize,
}

/// One target in both cooks: `None` where a cook lacks it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TargetChange {
    /// The stored bytes that it needs to answer a query.
    pub bytes: [Option<u64>; 2],
    /// The mean steps of a ray, over the same rays in both.
    pub cost: [Option<f64>; 2],
}

/// One node in both cooks.
#[derive(Clone, Debug, Serialize)]
pub struct NodeChange {
    /// Which it is.
    #[serde(flatten)]
    pub node: NodeName,
    /// Its placed triangles.
    pub triangles: [u64; 2],
    /// What differs, if both have it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
}

/// Compares two cooks. Nodes are matched by name, so one that only has a new index is the same.
///
/// A finding comes with the index of the level that it is about.
pub fn diff(levels: [&Level; 2]) -> Result<Diff, (usize, Finding)> {
    let blame = |side: usize| move |found| (side, found);
    let stored = [Stored::new(levels[0]).map_err(blame(0))?, Stored::new(levels[1]).map_err(blame(1))?];
    let (old, new) = rayon::join(|| Fingerprints::of(&stored[0]), || Fingerprints::of(&stored[1]));
    let mut prints = [old.map_err(blame(0))?, new.map_err(blame(1))?];
    for side in 0..2 {
        let flat_names = prints[1 - side].flat_sizes(&stored[1 - side]);
        prints[side].flatten(&stored[side], flat_names).map_err(blame(side))?;
    }
    let mut diff = Diff {
        bytes: levels.map(|level| level.container().header().file_bytes),
        triangles: levels.map(|level| level.summary().triangles),
        targets: BTreeMap::new(),
        added: Vec::new(),
        removed: Vec::new(),
        changed: Vec::new(),
        unchanged: 0,
    };
    diff.match_nodes(&stored, &prints);

    let rays: Vec<Ray> = prints.iter().flat_map(|prints| rays::mixed(&prints.spots)).collect();
    for (side, level) in levels.into_iter().enumerate() {
        for level in super::targets(level) {
            let level = level.map_err(blame(side))?;
            let change = diff.targets.entry(level.target().into()).or_default();
            change.bytes[side] = Some(level.container().target_bytes(level.target()));
            change.cost[side] = Some(rays::trace(&level, &rays).cost);
        }
    }
    Ok(diff)
}

impl Diff {
    /// Of several nodes with one name, those with the same geometry are paired first, and the rest in order.
    fn match_nodes(&mut self, stored: &[Stored; 2], prints: &[Fingerprints; 2]) {
        let mut left = prints.each_ref().map(|prints| BTreeSet::from_iter(prints.runs().map(|(run, _)| run)));
        let keys: [fn(&Fingerprint) -> Option<u64>; 3] =
            [|print| print.flattened, |print| Some(print.stored), |_| Some(0)];
        let mut pairs = Vec::new();
        for key in keys {
            let key = |side: usize, run: usize| Some((stored[side].name(run), key(&prints[side].all[run])?));
            let mut waiting = BTreeMap::<_, VecDeque<usize>>::new();
            for (key, run) in left[0].iter().filter_map(|&run| Some((key(0, run)?, run))) {
                waiting.entry(key).or_default().push_back(run);
            }
            let [old_left, new_left] = &mut left;
            new_left.retain(|&new| {
                let old = key(1, new).and_then(|key| waiting.get_mut(&key)?.pop_front());
                pairs.extend(old.map(|old| (new, old)));
                !old.is_some_and(|old| old_left.remove(&old))
            });
        }
        pairs.sort_unstable();
        for (new, old) in pairs {
            let [before, after] = [&prints[0].all[old], &prints[1].all[new]];
            let changes = before.changes(after);
            if changes.is_empty() {
                self.unchanged += 1;
            } else {
                let triangles = [before.triangles, after.triangles];
                self.changed.push(NodeChange { node: stored[1].node(new), triangles, changes });
            }
        }
        [self.removed, self.added] = [0, 1].map(|side| {
            let alone = |&run: &usize| {
                let mut triangles = [0; 2];
                triangles[side] = prints[side].all[run].triangles;
                NodeChange { node: stored[side].node(run), triangles, changes: Vec::new() }
            };
            left[side].iter().map(alone).collect()
        });
    }
}
