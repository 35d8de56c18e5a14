//! Answers a batch of rays: as packets where neighbours are alike, and interleaved where they are not.

use core::marker::PhantomData;

use bvhcook_format::Layout;
use fearless_simd::Simd;

use super::packet::{Packet, RAYS};
use super::query::{Collect, RayQuery};
use super::{Hit, Ray};
use crate::view::Job;
use crate::walk::batch::{self, Batch, SMALLEST_BATCH};
use crate::walk::{prefetch, single};
use crate::{Cull, View};

/// Rays are sorted into the two kinds this many packets' worth at a time, which the cache can hold.
const WINDOW: usize = 1024;
/// A packet that takes more steps has rays that part ways, and would have been quicker interleaved.
const MOST_STEPS: u32 = 72;
/// How many packets' worth of rays are then interleaved, before another packet is tried.
const PAUSE: u32 = 3;

impl View<'_> {
    /// `alone` answers one ray, and `from_nearest` makes the answer for a ray that a packet traced.
    pub(super) fn answer_rays<C: Collect + Default, T: From<C::Answer>>(
        &self,
        rays: &[Ray],
        answers: &mut [T],
        alone: impl Fn(Ray) -> C::Answer,
        from_nearest: impl Fn(Option<Hit>) -> C::Answer,
    ) {
        assert_eq!(rays.len(), answers.len(), "a batch needs one answer for each ray");
        if rays.len() < SMALLEST_BATCH {
            return rays.iter().zip(answers).for_each(|(&ray, answer)| *answer = alone(ray).into());
        }
        for (rays, answers) in rays.chunks(WINDOW * RAYS).zip(answers.chunks_mut(WINDOW * RAYS)) {
            let (mut runs, mut count, mut len, mut paused) = ([0; WINDOW], 0, 0, 0);
            let mut hits = [None; RAYS];
            for (run, (rays, answers)) in rays.chunks(RAYS).zip(answers.chunks_mut(RAYS)).enumerate() {
                let fan = rays.first_chunk::<RAYS>().filter(|rays| paused == 0 && rays[0].origin == rays[1].origin);
                if let Some(steps) = fan.and_then(|rays| self.trace_packet(rays, &mut hits)) {
                    // The packets to come will write here, which would otherwise wait for memory.
                    let ahead = answers.as_ptr().wrapping_add(2 * RAYS).cast::<u8>();
                    (0..size_of_val(answers)).step_by(64).for_each(|line| prefetch(ahead.wrapping_add(line)));
                    answers.iter_mut().zip(&hits).for_each(|(answer, &hit)| *answer = from_nearest(hit).into());
                    paused = if steps > MOST_STEPS { PAUSE } else { 0 };
                } else {
                    runs[count] = run as u16;
                    (count, len, paused) = (count + 1, len + rays.len(), paused.saturating_sub(1));
                }
            }
            let (cull, collector) = (self.filter.cull, PhantomData::<C>);
            self.run_widest(Interleaved { rays, answers, runs: &runs, len, cull, collector });
        }
    }

    /// Returns the steps that it took, or `None` if the rays make no packet.
    #[inline(never)]
    fn trace_packet(&self, rays: &[Ray; RAYS], hits: &mut [Option<Hit>; RAYS]) -> Option<u32> {
        self.run_widest(Together { rays, hits })
    }
}

struct Together<'r> {
    rays: &'r [Ray; RAYS],
    hits: &'r mut [Option<Hit>; RAYS],
}

impl Job for Together<'_> {
    type Output = Option<u32>;

    #[inline(always)]
    fn run<'a, S: Simd, L: Layout<'a>>(self, simd: S, view: &View<'a>) -> Option<u32> {
        (0..RAYS / 2).for_each(|line| prefetch(self.rays.as_ptr().wrapping_add(2 * (RAYS + line)).cast()));
        let mut packet = Packet::new(simd, self.rays, view.filter.cull)?;
        single::run::<S, L, _>(simd, view, &mut packet);
        for (ray, hit) in self.hits.iter_mut().enumerate() {
            *hit = packet.hit(ray);
        }
        Some(packet.steps())
    }
}

/// The `len` rays of these runs, each a packet's worth but for the last.
struct Interleaved<'r, C, T> {
    rays: &'r [Ray],
    answers: &'r mut [T],
    runs: &'r [u16; WINDOW],
    len: usize,
    cull: Cull,
    collector: PhantomData<C>,
}

impl<C: Collect + Default, T: From<C::Answer>> Job for Interleaved<'_, C, T> {
    type Output = ();

    #[inline(always)]
    fn run<'a, S: Simd, L: Layout<'a>>(mut self, simd: S, view: &View<'a>) {
        batch::run::<S, L, _>(simd, view, &mut self);
    }
}

impl<S: Simd, C: Collect + Default, T: From<C::Answer>> Batch<S> for Interleaved<'_, C, T> {
    type Query = RayQuery<S, C, true>;

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn number(&self, before: usize) -> usize {
        usize::from(self.runs[before / RAYS % WINDOW]) * RAYS + before % RAYS
    }

    #[inline(always)]
    fn blank(&self, simd: S) -> Self::Query {
        RayQuery::new(simd, C::default(), self.cull)
    }

    #[inline(always)]
    fn start(&self, simd: S, number: usize, query: &mut Self::Query) -> bool {
        prefetch(self.rays.as_ptr().wrapping_add(number + RAYS).cast());
        prefetch(self.answers.as_ptr().wrapping_add(number).cast());
        query.collector.clear();
        query.aim(simd, &self.rays[number])
    }

    #[inline(always)]
    fn finish(&mut self, number: usize, query: &Self::Query) {
        self.answers[number] = query.collector.answer().into();
    }
}
