//! Traces the runs of a batch that make packets, several packets at a time.

use fearless_simd::Simd;

use super::packet::{Packet, RAYS};
use crate::geometry::{Hit, Ray};
use crate::query::View;
use crate::traverse::prefetch_all;
use crate::traverse::stream::{self, Stream};
use crate::traverse::{Kernel, Scope, Tuned};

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
    pub(super) fn trace_packets(
        &self,
        scope: &Scope,
        runs: &[[Ray; RAYS]],
        chosen: &[u16],
        traced: &mut [bool],
        take: Take,
    ) {
        scope.run(self.simd, Packets { runs, chosen, traced, take, paused: 0 });
    }
}

struct Packets<'r> {
    runs: &'r [[Ray; RAYS]],
    chosen: &'r [u16],
    traced: &'r mut [bool],
    take: Take<'r>,
    paused: u32,
}

impl Kernel for Packets<'_> {
    type Output = ();

    const USES_AVX512: bool = true;

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(mut self, simd: S, scope: &Scope<'a>) {
        // Few players' CPUs have only SSE2, and packets for them would be a tenth of the code for rays.
        #[cfg(target_arch = "x86_64")]
        if simd.level().as_avx2().is_none() {
            return;
        }
        stream::run::<S, L, _, IN_FLIGHT>(simd, scope, &mut self);
    }
}

impl<S: Simd> Stream<S> for Packets<'_> {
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
        Packet::new(simd)
    }

    #[inline(always)]
    fn start(&mut self, simd: S, run: usize, packet: &mut Packet<S>) -> bool {
        prefetch_all(self.runs.as_ptr().wrapping_add(run + 3), 1);
        packet.first_ray = run * RAYS;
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
