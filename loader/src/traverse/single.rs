//! Schedules one query. It waits on each step, so the common cases take short paths.

use core::hint::select_unpredictable;
use core::mem::MaybeUninit;

use bvhcook_format::{Kind, MAX_DEPTH, Ref};
use fearless_simd::prelude::*;

use super::layouts::Fetch;
use super::order::{Key, costliest_first, highest_key, keys};
use super::{END, Query, Scope, Tested, Traversal, Tuned, Verdict, prefetch};
use crate::geometry::lanes::compress;

/// Each level of the top tree and of a piece leaves at most seven children behind.
const CAPACITY: usize = 2 * MAX_DEPTH * 7 + 9;

/// Runs `query` to its end: through the dominant instance, if there is one, and then through the rest.
#[inline(always)]
pub fn run<'a, S: Simd, L: Tuned<'a>, Q: Query<S>>(simd: S, scope: &Scope<'a>, query: &mut Q) -> Option<()> {
    let (mut traversal, mut entries) = (Traversal::<L>::default(), Entries::new());
    let (mut stack, mut at) = (Stack { entries: &mut entries, len: 0 }, traversal.start(&scope.instances));
    if let Some(dominant) = scope.instances.dominant {
        stack.push([at.0], [0], 1)?;
        at = Ref::new(Kind::Placement, dominant);
    }
    steps::<S, L, Q, false>(simd, scope, query, (&mut traversal, at), stack)
}

/// The same steps as [`run`], with a copy of the loop for the dominant instance, whose state fits the registers.
///
/// `FLAT` may be set for instances that [are flat](super::Instances::is_flat), and leaves out the rest.
#[inline(always)]
pub fn run_unrolled<'a, S: Simd, L: Tuned<'a>, Q: Query<S>, const FLAT: bool>(
    simd: S,
    scope: &Scope<'a>,
    query: &mut Q,
) -> Option<()> {
    let entries = &mut Entries::new();
    if let Some(dominant) = if FLAT { Some(0) } else { scope.instances.dominant } {
        let mut traversal = Traversal::<L>::default();
        if let Some(root) = traversal.enter_dominant(simd, scope, query, scope.instances.get_dominant(dominant)?)? {
            steps::<S, L, Q, true>(simd, scope, query, (&mut traversal, root), Stack { entries, len: 0 })?;
        }
    }
    if FLAT {
        return Some(());
    }
    let mut traversal = Traversal::<L>::default();
    let rest = traversal.start(&scope.instances);
    steps::<S, L, Q, false>(simd, scope, query, (&mut traversal, rest), Stack { entries, len: 0 })
}

/// `None` if the query wants nothing more, or the bytes are malformed.
#[inline(always)]
fn steps<'a, S: Simd, L: Tuned<'a>, Q: Query<S>, const ONE_PIECE: bool>(
    simd: S,
    scope: &Scope<'a>,
    query: &mut Q,
    (traversal, mut at): (&mut Traversal<L>, Ref),
    mut stack: Stack,
) -> Option<()> {
    loop {
        while at.kind() == Kind::Node {
            let tested = traversal.node(simd, query, at)?;
            if let Fetch::Lines(lines) = L::TUNING.fetches {
                let first = traversal.piece.children_address(at);
                (0..lines).for_each(|line| prefetch(first.wrapping_add(64 * line)));
            }
            at = stack.descend(
                tested,
                query,
                L::TUNING.fetches,
                #[inline(always)]
                |at| traversal.fetch(at),
            )?;
        }
        at = match kind_past_nodes(at) {
            Kind::Leaf => {
                let mut lanes = match traversal.read_triangles(query, traversal.piece.leaf(simd, at)) {
                    Some(lanes) => query.cull_triangles(simd, lanes) & lanes,
                    None => 0,
                };
                if query.is_finished() {
                    return None;
                }
                while lanes != 0 {
                    if traversal.test_exactly(simd, scope, query, at, &mut lanes) == Verdict::Finished {
                        return None;
                    }
                }
                query.settle();
                stack.pop(query)
            }
            Kind::Top if L::TUNING.is_gathered && at.0.cast_signed() < 0 => stack.descend(
                traversal.test(simd, query, &traversal.kept(scope)?.node(simd, at)?),
                query,
                Fetch::Wanted,
                #[inline(always)]
                |at| traversal.fetch(at),
            )?,
            _ if ONE_PIECE => return Some(()),
            Kind::Top => {
                let tested = traversal.top(simd, scope, query, at)?;
                stack.descend(
                    tested,
                    query,
                    Fetch::Wanted,
                    #[inline(always)]
                    |at| scope.instances.fetch(at),
                )?
            }
            _ if at == END => return Some(()),
            _ => match traversal.enter(simd, scope, query, at)? {
                Some(root) => root,
                None => stack.pop(query),
            },
        };
    }
}

/// The kind of anything but a node, bit by bit: on both bits at once, the `match` becomes a slower jump table.
#[inline(always)]
fn kind_past_nodes(at: Ref) -> Kind {
    if at.0 & Kind::Top as u32 == 0 {
        Kind::Leaf
    } else if at.0 & Kind::Leaf as u32 == 0 {
        Kind::Top
    } else {
        Kind::Placement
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
    /// Pushes the first `count` of these; `None` if a malformed tree is too deep.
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
    fn descend<S: Simd, Q: Query<S>>(
        &mut self,
        tested: Tested<S>,
        query: &Q,
        fetches: Fetch,
        fetch: impl Fn(Ref),
    ) -> Option<Ref> {
        let (wanted, refs) = (tested.costs.wanted.to_bitmask() as u8, *tested.refs);
        if fetches == Fetch::Each {
            refs.into_iter().for_each(|child| fetch(Ref(child)));
        }
        if wanted == 0 {
            return Some(self.pop(query));
        }
        let (first, last) = (wanted.trailing_zeros() as usize % 8, wanted.ilog2() as usize);
        if fetches == Fetch::Wanted {
            fetch(Ref(refs[last]));
            fetch(Ref(refs[first]));
        }
        let later = wanted.count_ones() as usize - 1;
        if !Q::CHEAPEST_FIRST {
            self.push(*compress(tested.refs, tested.costs.wanted), [0; 8], later)?;
            return Some(Ref(refs[last]));
        }
        // One child and two take the same path: a branch between them would be a coin's toss.
        if later <= 1 {
            let keys = *keys(&tested.costs);
            let (is_first, pair) = (keys[first] < keys[last], [Ref(refs[first]), Ref(refs[last])]);
            self.push([select_unpredictable(is_first, pair[1], pair[0]).0], [keys[first].max(keys[last])], later)?;
            return Some(select_unpredictable(is_first, pair[0], pair[1]));
        }
        let (refs, keys) = costliest_first::<S, Q>(&tested);
        self.push(*refs, *keys, later)?;
        Some(Ref(refs[later % 8]))
    }
}
