//! Opens a node of any described layout as up to eight children, each lane following its own way down.
//!
//! A leaf's [`Ref`] is as in [`Widened`](super::binary::Widened). A node's holds its reference XOR the root's, so that
//! the root is [`Ref::ROOT`]. That leaves no room for carried values. Where a layout has some, a node's `Ref` holds its
//! depth and its lane, and its state is decoded again from its parent's, which a depth-first traversal has on its [`Path`].

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

use super::binary::{Opened, leaf_refs};
use super::decode::{Decode, State, Step};
use crate::lanes::numbers;
use crate::{Kind, MAX_DEPTH, Ref, three};

/// The node that a traversal last opened at each depth. Made when a layout that carries values first needs it.
pub type Path = Option<[State; MAX_DEPTH]>;

/// The descendants of a node that are `levels` down, or the leaves above them, and the lanes that have none.
#[inline(always)]
fn below<S: Simd>(
    simd: S,
    layout: &impl Decode,
    words: &[u32],
    node: State,
    levels: u32,
) -> Option<(Step<S>, mask32x8<S>)> {
    let shape = layout.shape();
    let mut reached = Step::new(u32x8::splat(simd, node.this), &[], &[]);
    for word in 0..shape.carried {
        reached.carried[word] = u32x8::splat(simd, node.carried[word]);
    }
    let mut unused = numbers(simd).simd_ge(shape.width.pow(levels));
    for level in (0..levels).rev() {
        let lane = (numbers(simd) >> level) & (shape.width - 1);
        let step = layout.descend(words, reached.children, lane, &reached.carried)?;
        let mut stays = step.children.simd_eq(reached.children);
        unused |= stays & lane.simd_ne(0);
        if let Some(reference) = shape.unused {
            let is_missing = step.children.simd_eq(reference);
            (unused, stays) = (unused | is_missing, stays | is_missing);
        }
        reached.children = stays.select(reached.children, step.children);
        for word in 0..shape.carried {
            reached.carried[word] = stays.select(reached.carried[word], step.carried[word]);
        }
        reached.planes = three!(|axis| {
            let ([lower, upper], [new_lower, new_upper]) = (reached.planes[axis], step.planes[axis]);
            [stays.select(lower, new_lower), stays.select(upper, new_upper)]
        });
    }
    Some((reached, unused))
}

/// With `widen`, a binary layout opens three levels at a time.
#[inline(always)]
pub(super) fn open<S: Simd>(
    simd: S,
    layout: &impl Decode,
    words: &[u32],
    at: Ref,
    widen: bool,
    path: &mut Path,
) -> Option<Opened<S>> {
    let (shape, root) = (layout.shape(), layout.root(words)?);
    let levels = if widen && shape.width == 2 { 3 } else { 1 };
    let (mut node, depth, lane) = (root, at.index() >> 3, at.index() & 7);
    if shape.carried == 0 {
        node.this ^= at.index() as u32;
    } else {
        let path = path.get_or_insert_with(|| [State::default(); MAX_DEPTH]);
        if let Some(parent) = depth.checked_sub(1) {
            let (siblings, _) = below(simd, layout, words, *path.get(parent)?, levels)?;
            node = State { this: siblings.children[lane], carried: siblings.carried.map(|word| word[lane]) };
        }
        *path.get_mut(depth)? = node;
    }
    let (reached, unused) = below(simd, layout, words, node, levels)?;
    let nodes = layout.describe(words, reached.children, &reached.carried)?;
    if (nodes.counts.simd_gt(8) & !unused).any_true() {
        return None;
    }
    let indices =
        if shape.carried == 0 { reached.children ^ root.this } else { numbers(simd) + (depth as u32 + 1) * 8 };
    let refs = nodes.counts.simd_eq(0).select(indices << 2 | Kind::Node as u32, leaf_refs(nodes.firsts, nodes.counts));
    Some(Opened::new(if shape.child_boxes { reached.planes } else { nodes.planes }, refs, unused))
}
