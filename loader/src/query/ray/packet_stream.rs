//! Traces the runs of a batch that make packets, several packets at a time.

use fearless_simd::Simd;

use super::packet::Packet;
use super::packet_rays::{Hits, RAYS};
use crate::geometry::Ray;
use crate::geometry::lanes::has_avx2;
use crate::query::View;
use crate::traverse::prefetch_all;
use crate::traverse::stream::{self, Stream};
use crate::traverse::{Accepts, Kernel, Scope, Tuned};

/// The packets in flight. Neighbours share their nodes, so few are enough to hide the waits.
pub const IN_FLIGHT: usize = 16;
/// How many runs are passed over after a packet has given up.
const PAUSE: u32 = 3;

/// Takes the number of a run, and its hits.
pub type Take<'t> = &'t mut dyn FnMut(usize, &Hits);

impl View<'_> {
    /// Tries the `chosen` among `runs`, and marks those that it has traced.
    #[inline(never)]
    pub(super) fn trace_packets(
        &self,
        accepts: Option<Accepts>,
        runs: &[[Ray; RAYS]],
        chosen: &[u16],
        traced: &mut [bool],
        take: Take,
    ) {
        self.run_filtered(accepts, Packets { runs, chosen, traced, take, paused: 0 });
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
        if cfg!(target_arch = "x86_64") && !has_avx2(simd) {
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
        if self.traced[run] && packet.has_given_up() {
            (self.traced[run], self.paused) = (false, self.paused + PAUSE);
        } else if self.traced[run] {
            (self.take)(run, packet.hits());
        }
    }
}
