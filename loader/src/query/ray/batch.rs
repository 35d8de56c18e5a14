//! Answers a batch of rays: as packets where neighbours are alike, and interleaved where they are not.

use fearless_simd::Simd;

use super::packet_rays::RAYS;
use super::packet_stream::IN_FLIGHT;
use super::query::{Collect, RayQuery};
use crate::geometry::{Hit, Ray};
use crate::query::View;
use crate::traverse::stream::{self, SMALLEST_BATCH, Stream};
use crate::traverse::{Accepts, Kernel, Scope, Tuned};
use crate::traverse::{prefetch, prefetch_all};

/// Rays are sorted into the two kinds this many packets' worth at a time, which the cache can hold.
const WINDOW: usize = 1024;

impl View<'_> {
    /// `from_nearest` makes the answer for a ray that a packet traced.
    pub(super) fn answer_rays<C: Collect + Copy + Default, T: From<C::Answer>>(
        &self,
        rays: &[Ray],
        answers: &mut [T],
        accepts: Option<Accepts>,
        alone: impl Fn(Ray, Option<Accepts>) -> C::Answer,
        from_nearest: impl Fn(Option<Hit>) -> C::Answer,
    ) {
        assert_eq!(rays.len(), answers.len(), "a batch needs one answer for each ray");
        let alone = |number: usize| alone(rays[number], counted_from(number, accepts).as_ref().map(|it| it as Accepts));
        if rays.len() < SMALLEST_BATCH {
            return answers.iter_mut().enumerate().for_each(|(number, answer)| *answer = alone(number).into());
        }
        for (window, (rays, answers)) in rays.chunks(WINDOW * RAYS).zip(answers.chunks_mut(WINDOW * RAYS)).enumerate() {
            let accepts = counted_from(window * WINDOW * RAYS, accepts);
            let accepts = accepts.as_ref().map(|it| it as Accepts);
            let (mut runs, mut count, mut traced) = ([0; WINDOW], 0, [false; WINDOW]);
            let whole_runs = rays.as_chunks::<RAYS>().0;
            for (run, rays) in whole_runs.iter().enumerate() {
                runs[count] = run as u16;
                count += usize::from(rays[0].origin == rays[1].origin);
            }
            if count > 0 {
                self.trace_packets(accepts, whole_runs, &runs[..count], &mut traced, &mut |run, hits| {
                    // A packet to come will write here, which would otherwise wait for memory.
                    prefetch_all(answers.as_ptr().wrapping_add((run + IN_FLIGHT) * RAYS), RAYS);
                    for (ray, answer) in answers[run * RAYS..][..RAYS].iter_mut().enumerate() {
                        *answer = from_nearest(hits.get(ray)).into();
                    }
                });
            }
            let (mut count, mut len) = (0, 0);
            for (run, rays) in rays.chunks(RAYS).enumerate().filter(|&(run, _)| !traced[run]) {
                runs[count] = run as u16;
                (count, len) = (count + 1, len + rays.len());
            }
            let alone = &|number| alone(window * WINDOW * RAYS + number);
            self.run_filtered(
                accepts,
                Interleaved::<C, T> { rays, answers, runs: &runs, len, is_filtered: false, alone },
            );
        }
    }
}

/// The same filter, for rays that are numbered from `first`.
fn counted_from(first: usize, accepts: Option<Accepts>) -> Option<impl Fn(usize, &Hit) -> bool> {
    accepts.map(|accepts| move |number, hit: &Hit| accepts(first + number, hit))
}

/// The `len` rays of these runs, each a packet's worth but for the last.
struct Interleaved<'r, C: Collect, T> {
    rays: &'r [Ray],
    answers: &'r mut [T],
    runs: &'r [u16; WINDOW],
    len: usize,
    is_filtered: bool,
    /// A lone ray has a kernel already, which saves a copy of the traversal here.
    alone: &'r dyn Fn(usize) -> C::Answer,
}

impl<C: Collect + Copy + Default, T: From<C::Answer>> Kernel for Interleaved<'_, C, T> {
    type Output = ();

    const USES_AVX512: bool = true;

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(mut self, simd: S, scope: &Scope<'a>) {
        self.is_filtered = scope.filters_hits();
        stream::run::<S, L, _, { stream::SLOTS }>(simd, scope, &mut self);
    }
}

impl<S: Simd, C: Collect + Copy + Default, T: From<C::Answer>> Stream<S> for Interleaved<'_, C, T> {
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
        RayQuery::new(simd, C::default(), self.is_filtered)
    }

    #[inline(always)]
    fn start(&mut self, simd: S, number: usize, query: &mut Self::Query) -> bool {
        prefetch(self.rays.as_ptr().wrapping_add(number + RAYS).cast());
        prefetch(self.answers.as_ptr().wrapping_add(number).cast());
        query.collector.clear();
        query.number = number as u16;
        query.aim(simd, &self.rays[number])
    }

    #[inline(always)]
    fn finish(&mut self, number: usize, query: &Self::Query) {
        self.answers[number] = query.collector.answer().into();
    }

    #[inline(always)]
    fn run_alone<'a, L: Tuned<'a>>(&mut self, _: S, _: &Scope<'a>, number: usize) {
        self.answers[number] = (self.alone)(number).into();
    }
}
