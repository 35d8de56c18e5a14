//! Schedules one query. It waits on each step, so the common cases take short paths.

use core::hint::select_unpredictable;
use core::mem::MaybeUninit;

use bvhcook_format::{Kind, Layout, MAX_DEPTH, Ref};
use fearless_simd::prelude::*;

use super::order::{Key, dearest_first, highest_key, keys};
use super::{END, Query, Tested, Verdict, Walk};
use crate::View;

/// Each level of the top tree and of a piece leaves at most seven children behind.
const CAPACITY: usize = 2 * MAX_DEPTH * 7 + 8;

/// Runs `query` to its end.
#[inline(always)]
pub fn run<'a, S: Simd, L: Layout<'a>, Q: Query<S>>(simd: S, view: &View<'a>, query: &mut Q) {
    let mut walk = Walk::<L>::default();
    let start = walk.start(view);
    steps::<S, L, Q, false>(simd, view, query, (walk, start), &mut Entries::new());
}

/// As [`run`], with a copy of the walk for the [main](View::main) placement, which fits the registers.
///
/// `FLAT` may be set for a view that [is flat](View::is_flat), and leaves out the rest.
#[inline(always)]
pub fn run_main_first<'a, S: Simd, L: Layout<'a>, Q: Query<S>, const FLAT: bool>(
    simd: S,
    view: &View<'a>,
    query: &mut Q,
) -> Option<()> {
    let mut entries = Entries::new();
    if let Some(main) = if FLAT { Some(0) } else { view.main() } {
        let mut walk = Walk::<L>::default();
        if walk.enter_main(simd, view, query, main)? {
            steps::<S, L, Q, true>(simd, view, query, (walk, Ref::ROOT), &mut entries)?;
        }
    }
    let mut walk = Walk::<L>::default();
    let start = match view.main() {
        _ if FLAT => return Some(()),
        Some(main) => walk.start_beside(view, main),
        None => walk.start(view),
    };
    steps::<S, L, Q, false>(simd, view, query, (walk, start), &mut entries)
}

/// `None` if the query wants nothing more, or the bytes are forged.
#[inline(always)]
fn steps<'a, S: Simd, L: Layout<'a>, Q: Query<S>, const ONE_PIECE: bool>(
    simd: S,
    view: &View<'a>,
    query: &mut Q,
    (mut walk, mut at): (Walk<L>, Ref),
    entries: &mut Entries,
) -> Option<()> {
    let mut stack = Stack { entries, len: 0 };
    loop {
        while at.kind() == Kind::Node {
            at = stack.descend(walk.node(simd, query, at)?, query, &walk)?;
        }
        at = match at.kind() {
            Kind::Leaf => {
                let mut lanes = walk.screen(simd, query, walk.piece.leaf(simd, at));
                if query.is_finished() {
                    return None;
                }
                while lanes != 0 {
                    if walk.confirm(simd, view, query, at, &mut lanes) == Verdict::Finished {
                        return None;
                    }
                }
                query.settle();
                stack.pop(query)
            }
            _ if ONE_PIECE => return Some(()),
            Kind::Top => stack.descend(walk.top(simd, view, query, at)?, query, &walk)?,
            _ if at == END => return Some(()),
            _ if walk.enter(simd, view, query, at)? => Ref::ROOT,
            _ => stack.pop(query),
        };
    }
}

/// Left uninitialised: zeroing it would take a tenth of a ray's time.
struct Entries {
    refs: [MaybeUninit<u32>; CAPACITY],
    keys: [MaybeUninit<Key>; CAPACITY],
}

impl Entries {
    #[inline(always)]
    fn new() -> Self {
        Self { refs: [MaybeUninit::uninit(); _], keys: [MaybeUninit::uninit(); _] }
    }
}

/// The first `len` refs and keys are initialised.
struct Stack<'e> {
    entries: &'e mut Entries,
    len: usize,
}

impl Stack<'_> {
    /// Pushes the first `count` of these; `None` if a forged tree is too deep.
    #[inline(always)]
    fn push<const N: usize>(&mut self, refs: [u32; N], keys: [Key; N], count: usize) -> Option<()> {
        *self.entries.refs.get_mut(self.len..)?.first_chunk_mut()? = refs.map(MaybeUninit::new);
        *self.entries.keys.get_mut(self.len..)?.first_chunk_mut()? = keys.map(MaybeUninit::new);
        self.len += count.min(N);
        Some(())
    }

    #[inline(always)]
    fn pop<S: Simd, Q: Query<S>>(&mut self, query: &Q) -> Ref {
        while self.len > 0 {
            self.len -= 1;
            // SAFETY: this entry was below `len`, which only `push` raises, and only over entries that it wrote.
            let (at, key) =
                unsafe { (self.entries.refs[self.len].assume_init(), self.entries.keys[self.len].assume_init()) };
            if !Q::CHEAPEST_FIRST || key <= highest_key(query.limit()) {
                return Ref(at);
            }
        }
        END
    }

    /// Returns what to visit next, and keeps the other wanted children for later.
    #[inline(always)]
    fn descend<'a, S: Simd, L: Layout<'a>, Q: Query<S>>(
        &mut self,
        tested: Tested<S>,
        query: &Q,
        walk: &Walk<L>,
    ) -> Option<Ref> {
        let (wanted, refs) = (tested.costs.wanted.to_bitmask() as u8, *tested.refs);
        if L::IS_ADDRESSED {
            // All of them, since these fetches need not wait for the boxes' test.
            refs.into_iter().for_each(|child| walk.fetch(Ref(child)));
        }
        if wanted == 0 {
            return Some(self.pop(query));
        }
        let (first, last) = (wanted.trailing_zeros() as usize % 8, wanted.ilog2() as usize);
        if !L::IS_ADDRESSED {
            walk.fetch(Ref(refs[last]));
            walk.fetch(Ref(refs[first]));
        }
        let later = wanted.count_ones() as usize - 1;
        if !Q::CHEAPEST_FIRST {
            self.push(*tested.refs.compress(tested.costs.wanted), [0; 8], later)?;
            return Some(Ref(refs[last]));
        }
        // One child and two take the same path: a branch between them would be a coin's toss.
        if later <= 1 {
            let keys = *keys(&tested.costs);
            let (is_first, pair) = (keys[first] < keys[last], [Ref(refs[first]), Ref(refs[last])]);
            self.push([select_unpredictable(is_first, pair[1], pair[0]).0], [keys[first].max(keys[last])], later)?;
            return Some(select_unpredictable(is_first, pair[0], pair[1]));
        }
        let (refs, keys) = dearest_first::<S, Q>(&tested);
        self.push(*refs, *keys, later)?;
        Some(Ref(refs[later % 8]))
    }
}
