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
use bvhcook_format::{Found, Layout, Piece, Placement, Ref};
use fearless_simd::prelude::*;
use kinds::{Kinds, each};
use stack::Stack;

use super::crown::Crown;
use super::order::highest_key;
use super::{END, Query, Verdict, Walk, budget_of, single};
use crate::View;

/// The most queries in flight.
pub const SLOTS: usize = 64;
/// The entries of a slot's stack, for a ray. The rare query that needs more is run alone.
const RAY_DEPTH: usize = 32;
/// The same for a query with a volume, which may want every child until it finds a first answer.
const VOLUME_DEPTH: usize = 64;
/// With fewer queries, setting the slots up costs more than it saves.
pub const SMALLEST_BATCH: usize = 16;

/// Numbered queries, and a place for their answers. Every method must be `#[inline(always)]`.
pub trait Batch<S: Simd> {
    type Query: Query<S>;

    fn len(&self) -> usize;

    /// The number of the query that comes after so many others.
    #[inline(always)]
    fn number(&self, before: usize) -> usize {
        before
    }

    /// A query that will never be run, to fill a slot with.
    fn blank(&self, simd: S) -> Self::Query;

    /// Makes `query` the one with this number. Returns false if there is nothing to walk the level for.
    fn start(&mut self, simd: S, number: usize, query: &mut Self::Query) -> bool;

    /// Takes the answer, also of a query for which `start` returned false.
    fn finish(&mut self, number: usize, query: &Self::Query);
}

#[repr(C, align(64))]
struct Slot<L, Q, const ROOM: usize> {
    query: Q,
    stack: Stack<ROOM>,
    /// The leaf that was screened last, and its lanes that are yet to be confirmed.
    leaf: Ref,
    lanes: u32,
    number: usize,
    walk: Walk<L>,
    /// What the first half of this round's step has found.
    found: Found,
}

/// Answers every query of `batch`, with up to `IN_FLIGHT` at a time.
#[inline(always)]
pub fn run<'a, S: Simd, L: Layout<'a>, B: Batch<S>, const IN_FLIGHT: usize>(simd: S, view: &View<'a>, batch: &mut B) {
    run_with_room::<S, L, B, IN_FLIGHT, { RAY_DEPTH + 8 }>(simd, view, batch);
}

#[inline(always)]
fn run_with_room<'a, S: Simd, L: Layout<'a>, B: Batch<S>, const IN_FLIGHT: usize, const ROOM: usize>(
    simd: S,
    view: &View<'a>,
    batch: &mut B,
) {
    if batch.len() < SMALLEST_BATCH {
        return (0..batch.len()).for_each(|before| run_alone::<S, L, B>(simd, view, batch, batch.number(before)));
    }
    // A small batch sets up fewer slots, and uses each a few times.
    let mut room = [const { MaybeUninit::<Slot<L, B::Query, ROOM>>::uninit() }; IN_FLIGHT];
    let slots = &mut room[..(8 + batch.len() / 4).min(IN_FLIGHT)];
    for slot in &mut *slots {
        let (query, walk) = (batch.blank(simd), Walk::default());
        slot.write(Slot { query, stack: Stack::new(), leaf: END, lanes: 0, number: 0, walk, found: Found::default() });
    }
    // SAFETY: the loop above wrote each of them.
    let slots = unsafe { slots.assume_init_mut() };
    // A slot enters the main placement once, and again only after a query has left it.
    let mut main = view.main().and_then(|index| {
        let placement = view.tables.placements.get(index as usize)?;
        Some((index, placement, view.tables.pieces.get(placement.piece as usize)?))
    });
    for Slot { walk, query, .. } in &mut *slots {
        main = main.filter(
            #[inline(always)]
            |&(index, ..)| walk.enter_main(simd, view, query, index) == Some(true),
        );
    }
    let mut crown_room = Crown::ROOM;
    let crown = match main {
        Some((.., piece)) if L::IS_GATHERED => {
            Crown::of(simd, &slots[0].walk.piece, piece, batch.len(), &mut crown_room)
        }
        _ => None,
    };
    let root = if crown.is_some() { Crown::ROOT } else { Ref::ROOT };
    let is_flat = view.is_flat();
    let in_use = u64::MAX >> (64 - slots.len());
    // What each slot visits next: the top of its stack.
    let mut next = [END.0; SLOTS];
    let (mut started, mut busy, mut unconfirmed) = (0, 0u64, 0u64);
    loop {
        let mut kinds = Kinds::of(simd, &next, in_use & !unconfirmed);

        if L::IS_GATHERED {
            for index in each(kinds.leaves) {
                let slot = &mut slots[index];
                slot.walk.piece.find_leaf(simd, Ref(next[index]), &mut slot.found);
            }
            for index in each(kinds.nodes) {
                let slot = &mut slots[index];
                slot.walk.piece.find_node(simd, Ref(next[index]), &mut slot.found);
            }
        }
        let confirmed = core::mem::take(&mut unconfirmed);
        for index in each(confirmed) {
            let slot = &mut slots[index];
            let verdict = slot.walk.confirm(simd, view, &mut slot.query, slot.leaf, &mut slot.lanes);
            let is_finished = verdict == Verdict::Finished;
            slot.stack.top = select_unpredictable(is_finished, 0, slot.stack.top);
            slot.lanes = select_unpredictable(is_finished, 0, slot.lanes);
            unconfirmed |= u64::from(slot.lanes != 0) << index;
        }
        for index in each(confirmed & !unconfirmed) {
            let slot = &mut slots[index];
            if B::Query::CHEAPEST_FIRST {
                slot.query.settle();
                slot.stack.drop_above(simd, highest_key(slot.query.limit()));
            }
            next[index] = slot.look_ahead();
        }
        for index in each(kinds.leaves) {
            let slot = &mut slots[index];
            slot.leaf = Ref(next[index]);
            let leaf = slot.walk.piece.found_leaf(simd, slot.leaf, &slot.found);
            slot.lanes = slot.walk.screen(simd, &mut slot.query, leaf);
            unconfirmed |= u64::from(slot.lanes != 0) << index;
            slot.stack.pop();
            slot.stack.top = select_unpredictable(slot.query.is_finished(), 0, slot.stack.top);
            next[index] = slot.look_ahead();
        }
        for index in each(kinds.nodes) {
            let slot = &mut slots[index];
            let tested = slot.walk.found_node(simd, &slot.query, Ref(next[index]), &slot.found);
            slot.stack.replace_top::<S, B::Query>(tested);
            next[index] = slot.look_ahead();
        }
        if let Some(crown) = &crown {
            let kept = kinds.tops & kinds.negative;
            kinds.tops &= !kept;
            for index in each(kept) {
                let slot = &mut slots[index];
                let tested = crown.node(simd, Ref(next[index])).map(
                    #[inline(always)]
                    |node| slot.walk.test(simd, &slot.query, &node),
                );
                slot.stack.replace_top::<S, B::Query>(tested);
                next[index] = slot.look_ahead();
            }
        }
        for index in each(kinds.tops) {
            let slot = &mut slots[index];
            let tested = slot.walk.top(simd, view, &slot.query, Ref(next[index]));
            slot.stack.replace_top::<S, B::Query>(tested);
            next[index] = slot.stack.top().0;
        }
        for index in each(kinds.placements) {
            let slot = &mut slots[index];
            slot.enter(simd, view, Ref(next[index]));
            next[index] = slot.look_ahead();
        }

        for index in each(kinds.ended) {
            let slot = &mut slots[index];
            if busy & 1 << index != 0 {
                match slot.stack.gave_up {
                    false => batch.finish(slot.number, &slot.query),
                    true => run_alone::<S, L, B>(simd, view, batch, slot.number),
                }
                busy &= !(1 << index);
            }
            if started < batch.len() {
                (slot.number, started, busy) = (batch.number(started), started + 1, busy | 1 << index);
                slot.stack.gave_up = false;
                if batch.start(simd, slot.number, &mut slot.query) {
                    let starts = match main {
                        Some(main) => [slot.start_in(simd, view, main, is_flat), root],
                        None => [END, slot.walk.start(view)],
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

/// As [`run`], for a job that serves single queries too: those do not pay for the slots' stack frame.
#[inline(always)]
pub fn run_any_number<'a, S: Simd, L: Layout<'a>, B: Batch<S>>(simd: S, view: &View<'a>, batch: &mut B) {
    match batch.len() {
        1 => run_alone::<S, L, B>(simd, view, batch, batch.number(0)),
        _ => apart(
            simd,
            #[inline(always)]
            || run_with_room::<S, L, B, SLOTS, { VOLUME_DEPTH + 8 }>(simd, view, batch),
        ),
    }
}

#[inline(always)]
fn run_alone<'a, S: Simd, L: Layout<'a>, B: Batch<S>>(simd: S, view: &View<'a>, batch: &mut B, number: usize) {
    apart(
        simd,
        #[inline(always)]
        move || {
            let mut query = batch.blank(simd);
            if batch.start(simd, number, &mut query) {
                single::run::<S, L, _>(simd, view, &mut query);
            }
            batch.finish(number, &query);
        },
    );
}

impl<'a, L: Layout<'a>, Q, const ROOM: usize> Slot<L, Q, ROOM> {
    #[inline(always)]
    fn enter<S: Simd>(&mut self, simd: S, view: &View<'a>, at: Ref)
    where
        Q: Query<S>,
    {
        match self.walk.enter(simd, view, &mut self.query, at) {
            Some(true) => self.stack.set_top(Ref::ROOT),
            Some(false) => self.stack.pop(),
            None => self.stack.top = 0,
        }
    }

    /// Starts afresh in the main placement, which the walk has entered before. Returns where the rest of the level starts.
    #[inline(always)]
    fn start_in<S: Simd>(
        &mut self,
        simd: S,
        view: &View<'a>,
        (main, placement, piece): (u32, &Placement, &Piece),
        is_flat: bool,
    ) -> Ref
    where
        Q: Query<S>,
    {
        let rest = if is_flat { END } else { self.walk.start_beside(view, main) };
        if is_flat || self.walk.space.placement() == main {
            self.walk.piece_budget = budget_of(piece);
            self.query.enter(simd, placement, piece);
        } else {
            self.walk.enter_main(simd, view, &mut self.query, main);
        }
        rest
    }

    /// Returns what the slot visits next, and starts to fetch it.
    #[inline(always)]
    fn look_ahead(&self) -> u32 {
        let next = self.stack.top();
        self.walk.fetch(next);
        next.0
    }
}
