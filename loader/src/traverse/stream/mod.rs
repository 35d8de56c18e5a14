//! Schedules many queries at once.
//!
//! One query at a time is bound by mispredicted branches and cache misses. Here many are in flight. Each round takes
//! one step of each, grouped by the kind of step, so no step branches on what the last one found, and each prefetches
//! what its query needs a round later.

mod kinds;
mod stack;

use core::hint::select_unpredictable;
use core::mem::MaybeUninit;

use bvhcook_format::lanes::apart;
use bvhcook_format::{Locations, Ref};
use fearless_simd::prelude::*;
use kinds::Kinds;
pub use kinds::SLOTS;
use stack::Stack;

use super::order::highest_key;
use super::{END, Instance, Query, Scope, Traversal, Tuned, Verdict, budget_of, single};
use crate::file::Kept;
use crate::geometry::lanes::each;

/// The entries of a slot's stack, for a ray. The rare query that needs more is run alone.
const RAY_DEPTH: usize = 32;
/// The same for a query with a volume, which may want every child until it finds a first answer.
const VOLUME_DEPTH: usize = 64;
/// With fewer queries, setting the slots up costs more than it saves.
pub const SMALLEST_BATCH: usize = 16;
/// A level that was opened lazily keeps no nodes opened, so a batch keeps one for each so many of its queries.
const QUERIES_A_NODE: usize = 16;
const MOST_KEPT_NODES: usize = 128;

/// Numbered queries, and a place for their answers. Every method must be `#[inline(always)]`.
pub trait Stream<S: Simd>: Sized {
    type Query: Query<S> + Copy;

    fn len(&self) -> usize;

    /// The number of the query that comes after so many others.
    #[inline(always)]
    fn number(&self, before: usize) -> usize {
        before
    }

    /// A query that will never be run, to fill a slot with.
    fn blank(&self, simd: S) -> Self::Query;

    /// Makes `query` the one with this number. Returns false if there is nothing to look for.
    fn start(&mut self, simd: S, number: usize, query: &mut Self::Query) -> bool;

    /// Takes the answer, also of a query for which `start` returned false.
    fn finish(&mut self, number: usize, query: &Self::Query);

    /// Answers one query by itself.
    #[inline(always)]
    fn run_alone<'a, L: Tuned<'a>>(&mut self, simd: S, scope: &Scope<'a>, number: usize) {
        apart(
            simd,
            #[inline(always)]
            move || {
                let mut query = self.blank(simd);
                if self.start(simd, number, &mut query) {
                    single::run::<S, L, _>(simd, scope, &mut query);
                }
                self.finish(number, &query);
            },
        );
    }
}

#[repr(C, align(64))]
struct Slot<L, Q, const ROOM: usize> {
    query: Q,
    stack: Stack<ROOM>,
    /// The leaf that was culled last, and its lanes that are yet to be decided.
    leaf: Ref,
    lanes: u32,
    number: usize,
    traversal: Traversal<L>,
    /// What the first half of this round's step has found.
    locations: Locations,
}

/// Answers every query of `stream`, with up to `IN_FLIGHT` at a time.
#[inline(always)]
pub fn run<'a, S: Simd, L: Tuned<'a>, B: Stream<S>, const IN_FLIGHT: usize>(
    simd: S,
    scope: &Scope<'a>,
    stream: &mut B,
) {
    run_with_room::<S, L, B, IN_FLIGHT, { RAY_DEPTH + 8 }>(simd, scope, stream);
}

#[inline(always)]
fn run_with_room<'a, S: Simd, L: Tuned<'a>, B: Stream<S>, const IN_FLIGHT: usize, const ROOM: usize>(
    simd: S,
    scope: &Scope<'a>,
    stream: &mut B,
) {
    // Fewer of a large view, so that a call takes much the same stack on every layout.
    if const { size_of::<L>() > 1024 && IN_FLIGHT > 32 } {
        interleave::<S, L, B, 32, ROOM>(simd, scope, stream);
    } else {
        interleave::<S, L, B, IN_FLIGHT, ROOM>(simd, scope, stream);
    }
}

#[inline(always)]
fn interleave<'a, S: Simd, L: Tuned<'a>, B: Stream<S>, const IN_FLIGHT: usize, const ROOM: usize>(
    simd: S,
    scope: &Scope<'a>,
    stream: &mut B,
) {
    if stream.len() < SMALLEST_BATCH {
        return (0..stream.len()).for_each(|before| stream.run_alone::<L>(simd, scope, stream.number(before)));
    }
    let mut blank = Slot::<L, B::Query, ROOM> {
        query: stream.blank(simd),
        stack: Stack::new(),
        leaf: END,
        lanes: 0,
        number: 0,
        traversal: Traversal::default(),
        locations: Locations::default(),
    };
    // A slot is in the dominant instance from the start, and enters it again only after a query has left it.
    let dominant = scope.instances.dominant.and_then(|index| scope.instances.get_dominant(index));
    let root = match dominant {
        Some(dominant) => blank.traversal.enter_dominant(simd, scope, &mut blank.query, dominant).flatten(),
        None => None,
    };
    let dominant = dominant.filter(|_| root.is_some());
    // A small stream sets up fewer slots, and uses each a few times.
    let mut room = [const { MaybeUninit::uninit() }; IN_FLIGHT];
    let slots = &mut room[..(8 + stream.len() / 4).min(IN_FLIGHT)];
    for slot in &mut *slots {
        slot.write(Slot { traversal: blank.traversal.clone(), ..blank });
    }
    // SAFETY: the loop above wrote each of them.
    let slots = unsafe { slots.assume_init_mut() };
    let mut kept_room = [const { MaybeUninit::uninit() }; MOST_KEPT_NODES];
    let own_kept = match dominant {
        Some(Instance { piece, tables, .. }) if L::TUNING.is_gathered && tables.kept_nodes.all().is_none() => {
            let room = &mut kept_room[..(stream.len() / QUERIES_A_NODE).min(MOST_KEPT_NODES)];
            Kept::of(simd, &blank.traversal.piece, piece, 0, room)
        }
        _ => None,
    };
    let root = if own_kept.is_some() { Kept::ROOT } else { root.unwrap_or(END) };
    let is_flat = scope.instances.is_flat();
    let in_use = u64::MAX >> (64 - slots.len());
    // What each slot visits next: the top of its stack.
    let mut next = [END.0; SLOTS];
    let (mut started, mut busy, mut undecided) = (0, 0u64, 0u64);
    loop {
        let mut kinds = Kinds::of(simd, &next, in_use & !undecided);

        if L::TUNING.is_gathered {
            for index in each::<SLOTS>(kinds.leaves) {
                let slot = &mut slots[index];
                slot.traversal.piece.locate_leaf(simd, Ref(next[index]), &mut slot.locations);
            }
            for index in each::<SLOTS>(kinds.nodes) {
                let slot = &mut slots[index];
                slot.traversal.piece.locate_node(simd, Ref(next[index]), &mut slot.locations);
            }
        }
        let decided = core::mem::take(&mut undecided);
        for index in each::<SLOTS>(decided) {
            let slot = &mut slots[index];
            let verdict = slot.traversal.test_exactly(simd, scope, &mut slot.query, slot.leaf, &mut slot.lanes);
            let is_finished = verdict == Verdict::Finished;
            slot.stack.top = select_unpredictable(is_finished, 0, slot.stack.top);
            slot.lanes = select_unpredictable(is_finished, 0, slot.lanes);
            undecided |= u64::from(slot.lanes != 0) << index;
        }
        for index in each::<SLOTS>(decided & !undecided) {
            let slot = &mut slots[index];
            if B::Query::CHEAPEST_FIRST {
                slot.query.settle();
                slot.stack.drop_above(simd, highest_key(slot.query.limit()));
            }
            next[index] = slot.look_ahead();
        }
        // A leaf takes two loops: as one chain of arithmetic it is too long for the CPU to overlap with the next.
        for index in each::<SLOTS>(kinds.leaves) {
            let slot = &mut slots[index];
            slot.leaf = Ref(next[index]);
            let leaf = slot.traversal.piece.located_leaf(simd, slot.leaf, &slot.locations);
            slot.lanes = slot.traversal.read_triangles(&mut slot.query, leaf).unwrap_or(0);
        }
        for index in each::<SLOTS>(kinds.leaves) {
            let slot = &mut slots[index];
            slot.lanes &= slot.query.cull_triangles(simd, slot.lanes);
            undecided |= u64::from(slot.lanes != 0) << index;
            slot.stack.pop();
            slot.stack.top = select_unpredictable(slot.query.is_finished(), 0, slot.stack.top);
            next[index] = slot.look_ahead();
        }
        for index in each::<SLOTS>(kinds.nodes) {
            let slot = &mut slots[index];
            let tested = slot.traversal.located_node(simd, &slot.query, Ref(next[index]), &slot.locations);
            slot.stack.replace_top::<S, B::Query>(tested);
            next[index] = slot.look_ahead();
        }
        if L::TUNING.is_gathered {
            let kept = kinds.tops & kinds.negative;
            kinds.tops &= !kept;
            for index in each::<SLOTS>(kept) {
                let slot = &mut slots[index];
                let nodes = own_kept.or(slot.traversal.kept(scope));
                let tested = nodes.and_then(
                    #[inline(always)]
                    |nodes| Some(slot.traversal.test(simd, &slot.query, &nodes.node(simd, Ref(next[index]))?)),
                );
                slot.stack.replace_top::<S, B::Query>(tested);
                next[index] = slot.look_ahead();
            }
        }
        for index in each::<SLOTS>(kinds.tops) {
            let slot = &mut slots[index];
            let tested = slot.traversal.top(simd, scope, &slot.query, Ref(next[index]));
            slot.stack.replace_top::<S, B::Query>(tested);
            next[index] = slot.stack.top().0;
            scope.instances.fetch(Ref(next[index]));
        }
        for index in each::<SLOTS>(kinds.placements) {
            let slot = &mut slots[index];
            slot.enter(simd, scope, Ref(next[index]));
            next[index] = slot.look_ahead();
        }

        for index in each::<SLOTS>(kinds.ended) {
            let slot = &mut slots[index];
            if busy & 1 << index != 0 {
                match slot.stack.gave_up {
                    false => stream.finish(slot.number, &slot.query),
                    true => stream.run_alone::<L>(simd, scope, slot.number),
                }
                busy &= !(1 << index);
            }
            if started < stream.len() {
                (slot.number, started, busy) = (stream.number(started), started + 1, busy | 1 << index);
                slot.stack.gave_up = false;
                if stream.start(simd, slot.number, &mut slot.query) {
                    let starts = match dominant {
                        Some(dominant) => [slot.start_in(simd, scope, dominant, is_flat), root],
                        None => [END, slot.traversal.start(&scope.instances)],
                    };
                    slot.stack.restart(starts);
                    next[index] = starts[1].0;
                }
            }
        }
        if busy == 0 {
            return;
        }
    }
}

/// As [`run`], for a kernel that serves single queries too: those do not pay for the slots' stack frame.
#[inline(always)]
pub fn run_any_number<'a, S: Simd, L: Tuned<'a>, B: Stream<S>>(simd: S, scope: &Scope<'a>, stream: &mut B) {
    match stream.len() {
        1 => stream.run_alone::<L>(simd, scope, stream.number(0)),
        _ => apart(
            simd,
            #[inline(always)]
            || run_with_room::<S, L, B, SLOTS, { VOLUME_DEPTH + 8 }>(simd, scope, stream),
        ),
    }
}

impl<'a, L: Tuned<'a>, Q, const ROOM: usize> Slot<L, Q, ROOM> {
    #[inline(always)]
    fn enter<S: Simd>(&mut self, simd: S, scope: &Scope<'a>, at: Ref)
    where
        Q: Query<S>,
    {
        match self.traversal.enter(simd, scope, &mut self.query, at) {
            Some(Some(root)) => self.stack.set_top(root),
            Some(None) => self.stack.pop(),
            None => self.stack.top = 0,
        }
    }

    /// Starts afresh in the dominant instance, which the traversal has entered before. Returns where the rest of the
    /// level starts.
    #[inline(always)]
    fn start_in<S: Simd>(&mut self, simd: S, scope: &Scope<'a>, dominant: Instance<'_, 'a>, is_flat: bool) -> Ref
    where
        Q: Query<S>,
    {
        let rest = if is_flat { END } else { self.traversal.start(&scope.instances) };
        if is_flat || self.traversal.space.placement() == dominant.number {
            self.traversal.piece_budget = budget_of(dominant.piece);
            self.query.enter(simd, dominant.placement, dominant.piece);
        } else {
            self.traversal.enter_dominant(simd, scope, &mut self.query, dominant);
        }
        rest
    }

    /// Returns what the slot visits next, and starts to fetch it.
    #[inline(always)]
    fn look_ahead(&self) -> u32 {
        let next = self.stack.top();
        self.traversal.fetch(next);
        next.0
    }
}
