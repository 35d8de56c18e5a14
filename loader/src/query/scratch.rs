//! Room for the queries that give a set.

use alloc::vec::Vec;

use super::contacts::{ContactRoom, ManifoldRoom};
use super::mover::MoverRoom;
use crate::geometry::{Hit, TrianglePair, TriangleRef};

/// Holds a query's set of results until the next query. Keep one for each thread: once it has grown, no query allocates.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub(crate) hits: Vec<Hit>,
    pub(crate) triangles: Vec<TriangleRef>,
    pub(crate) nodes: Vec<u32>,
    pub(super) contacts: ContactRoom,
    pub(super) manifolds: ManifoldRoom,
    pub(super) mover: MoverRoom,
    pub(super) crossings: [Vec<Crossing>; 2],
    pub(crate) pairs: Vec<TrianglePair>,
    pub(crate) seen: Seen<u64>,
    pub(crate) seen_pairs: Seen<u128>,
}

impl Scratch {
    /// Allocates nothing.
    pub fn new() -> Self {
        Self::default()
    }
}

/// A mesh as one node places it: the node's index, the instance, and what tells it from another level's.
pub type PlacedMesh = (u32, u32, u64);

/// Where a ray crosses a mesh.
#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    pub mesh: PlacedMesh,
    /// Its place among the ray's hits.
    pub order: usize,
    /// 1 through a back, and -1 through a front.
    pub winding: i32,
    pub triangle: TriangleRef,
}

/// A hash set that is cleared at no cost, however large it once grew.
#[derive(Clone, Debug, Default)]
pub(crate) struct Seen<K> {
    /// A power of two of keys, each with the round in which it was put there.
    slots: Vec<(K, u64)>,
    round: u64,
    len: usize,
}

impl<K: Copy + Default + Eq + Into<u128>> Seen<K> {
    /// Must be called before the first insertion too.
    pub fn clear(&mut self) {
        (self.round, self.len) = (self.round + 1, 0);
    }

    pub fn contains(&self, key: K) -> bool {
        self.len > 0 && self.slots[self.slot(key)].1 == self.round
    }

    /// Returns whether the key is new.
    pub fn insert(&mut self, key: K) -> bool {
        if 2 * self.len >= self.slots.len() {
            self.grow();
        }
        let slot = self.slot(key);
        let is_new = core::mem::replace(&mut self.slots[slot], (key, self.round)).1 != self.round;
        self.len += usize::from(is_new);
        is_new
    }

    /// Where the key is, or belongs.
    fn slot(&self, key: K) -> usize {
        let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot =
            (mix(mix((key.into() >> 64) as u64) ^ key.into() as u64) >> (64 - self.slots.len().ilog2())) as usize;
        while self.slots[slot].1 == self.round && self.slots[slot].0 != key {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }

    #[cold]
    fn grow(&mut self) {
        let larger = alloc::vec![(K::default(), 0); (2 * self.slots.len()).max(64)];
        for (key, round) in core::mem::replace(&mut self.slots, larger) {
            if round == self.round {
                let slot = self.slot(key);
                self.slots[slot] = (key, round);
            }
        }
    }
}
