//! Traces the runs of a batch that make packets, several packets at a time.

use bvhcook_format::Layout;
use fearless_simd::Simd;

use super::packet::{Packet, RAYS};
use super::{Hit, Ray};
use crate::view::Job;
use crate::walk::batch::{self, Batch};
use crate::walk::prefetch_all;
use crate::{Cull, View};

/// The packets in flight. Neighbours share their nodes, so few are enough to hide the waits.
pub const IN_FLIGHT: usize = 16;
/// A packet that takes more steps has rays that part ways, and would have been quicker interleaved.
const MOST_STEPS: u32 = 72;
/// How many runs are then passed over.
const PAUSE: u32 = 3;

/// Takes the number of a run, and its hits.
pub type Take<'t> = &'t mut dyn FnMut(usize, &[Option<Hit>; RAYS]);

impl View<'_> {
    /// Tries the `chosen` among `runs`, and marks those that it has traced.
    #[inline(never)]
    pub(super) fn trace_packets(&self, runs: &[[Ray; RAYS]], chosen: &[u16], traced: &mut [bool], take: Take) {
        self.run_widest(Together { runs, chosen, traced, take, cull: self.filter.cull, paused: 0 });
    }
}

struct Together<'r> {
    runs: &'r [[Ray; RAYS]],
    chosen: &'r [u16],
    traced: &'r mut [bool],
    take: Take<'r>,
    cull: Cull,
    paused: u32,
}

impl Job for Together<'_> {
    type Output = ();

    #[inline(always)]
    fn run<'a, S: Simd, L: Layout<'a>>(mut self, simd: S, view: &View<'a>) {
        batch::run::<S, L, _, IN_FLIGHT>(simd, view, &mut self);
    }
}

impl<S: Simd> Batch<S> for Together<'_> {
    type Query = Packet<S>;

    #[inline(always)]
    fn len(&self) -> usize {
        self.chosen.len()
    }

    #[inline(always)]
    fn number(&self, before: usize) -> usize {
        self.chosen[before].into()
    }

    #[inline(always)]
    fn blank(&self, simd: S) -> Packet<S> {
        Packet::new(simd, self.cull)
    }

    #[inline(always)]
    fn start(&mut self, simd: S, run: usize, packet: &mut Packet<S>) -> bool {
        prefetch_all(self.runs.as_ptr().wrapping_add(run + 3), 1);
        self.traced[run] = self.paused == 0 && packet.aim(simd, &self.runs[run]);
        self.paused = self.paused.saturating_sub(1);
        self.traced[run]
    }

    #[inline(always)]
    fn finish(&mut self, run: usize, packet: &Packet<S>) {
        if self.traced[run] {
            let mut hits = [None; RAYS];
            for (ray, hit) in hits.iter_mut().enumerate() {
                *hit = packet.hit(ray);
            }
            (self.take)(run, &hits);
            self.paused += if packet.steps() > MOST_STEPS { PAUSE } else { 0 };
        }
    }
}
