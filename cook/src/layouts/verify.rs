//! Packs a tree in a described layout, then decodes it, and refuses a layout whose two halves disagree.

use std::array::from_fn;

use bvhcook_format::layouts::decode::Decode;
use bvhcook_format::layouts::encode;
use bvhcook_format::tree::{Geometry, Node, Packed, Tree};
use bvhcook_format::{Grid, MAX_COORDINATE};

use super::Interpreter;
use crate::{Error, Result};

/// A shader's link has this many bits for an interior node.
const LINK_BITS: u32 = 26;

/// The index of a node in the tree, and what is wrong with it.
type Fault = (usize, String);

pub fn pack(layout: &Interpreter, tree: &Tree, geometry: &Geometry) -> Result<Packed> {
    let tree = &*tree.as_stored(&layout.shape());
    let packed = encode::pack(layout, tree, geometry).map_err(|(index, overflow)| (index, overflow.to_string()));
    packed.and_then(|packed| verify(layout, tree, &packed).map(|()| packed)).map_err(|(index, cause)| {
        let Node { bounds, count, leaf, .. } = tree.nodes[index];
        let kind = if leaf { format!("a leaf of {count}") } else { "an interior node".into() };
        let place = format!("node {index} of {}, {kind} from {:?} to {:?}", tree.nodes.len(), bounds.min, bounds.max);
        Error::Input(format!("layout {} is refused at {place}: {cause}", layout.name()))
    })
}

fn verify(layout: &Interpreter, tree: &Tree, packed: &Packed) -> Result<(), Fault> {
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(&packed.arrays[0]);
    let (shape, grid) = (layout.shape(), packed.grid);
    let outside = |index: usize| (index, "a field leads outside the piece's records".into());
    if !grid.step.iter().all(|&step| step > 0.0 && step.is_normal()) {
        return Err((0, format!("the grid's `step` is {:?}, but must be above 0", grid.step)));
    }
    let root = layout.root(&words).ok_or_else(|| outside(0))?;
    let mut pending = vec![(0, root)];
    while let Some((index, state)) = pending.pop() {
        let node = &tree.nodes[index];
        let ([count, first], planes) = layout.describe_once(&words, &state).ok_or_else(|| outside(index))?;
        check_kind(node, count, first).map_err(|cause| (index, cause))?;
        if !shape.child_boxes {
            check_box(node, &planes, &grid).map_err(|cause| (index, cause))?;
        }
        if node.leaf {
            continue;
        }
        if (state.this ^ root.this) >> LINK_BITS != 0 && shape.carried == 0 {
            let cause = format!("its `reference`, {:#x}, differs from the root's above bit {LINK_BITS}", state.this);
            return Err((index, cause));
        }
        for lane in 0..shape.width {
            let (child, planes) = layout.descend_once(&words, &state, lane).ok_or_else(|| outside(index))?;
            let wrong = |is: &str| Err((index, format!("lane {lane} of `children` {is}")));
            match (node.children().nth(lane as usize), Some(child.this) == shape.unused) {
                (None, true) => {}
                (None, false) => return wrong("is not `unused`, though it has no child"),
                (Some(_), true) => return wrong("is `unused`, which loses the triangles below it"),
                (Some(_), false) if child.this == state.this => return wrong("is the node itself"),
                (Some(below), false) => {
                    if shape.child_boxes {
                        check_box(&tree.nodes[below], &planes, &grid).map_err(|cause| (below, cause))?;
                    }
                    pending.push((below, child));
                }
            }
        }
    }
    Ok(())
}

fn check_kind(node: &Node, count: u32, first: u32) -> Result<(), String> {
    let written = u32::from(node.count.max(1));
    match node.leaf {
        false if count != 0 => {
            Err("it reads back as a leaf: the split's tag or its parent's `children` is wrong".into())
        }
        true if count != written => Err(format!("its `count` reads back as {count}, which loses or adds triangles")),
        true if first != node.first => {
            Err(format!("its `first` reads back as {first} and not {}, which loses triangles", node.first))
        }
        _ => Ok(()),
    }
}

fn check_box(node: &Node, planes: &[f32; 6], grid: &Grid) -> Result<(), String> {
    // A query may or may not fuse the multiplication and the addition, so both must hold the box.
    let apart: [f32; 6] = from_fn(|at| grid.origin[at % 3] + planes[at] * grid.step[at % 3]);
    let fused: [f32; 6] = from_fn(|at| planes[at].mul_add(grid.step[at % 3], grid.origin[at % 3]));
    for (at, plane) in apart.into_iter().enumerate().chain(fused.into_iter().enumerate()) {
        let (axis, is_upper) = (at % 3, at >= 3);
        let (field, holds) =
            if is_upper { ("max", plane >= node.bounds.max[axis]) } else { ("min", plane <= node.bounds.min[axis]) };
        if !holds || plane.abs() > 4.0 * MAX_COORDINATE {
            let harm = if holds { "is too far out" } else { "shrinks its box: round outward" };
            return Err(format!("`{field}[{axis}]` reads back as {plane:?}, which {harm}"));
        }
    }
    Ok(())
}
