//! Checks that each placement's triangles stay in the box that the top tree gives it.

use std::array::from_fn;

use bvhcook_format::Transform;
use bvhcook_loader::decoded::PieceTree;
use rayon::prelude::*;

use super::stored::OpenPiece;
use super::{Code, Finding};
use crate::build::Aabb;

/// A proof may visit this many nodes for each placement, and the whole tree this many times besides.
const PATIENCE: [usize; 2] = [2048, 256];

/// Checks that a piece, whose own boxes are sound, lies in the box of each of its placements.
pub fn check_placed(piece: &OpenPiece) -> Result<(), Finding> {
    let (stored, tree) = (piece.stored, &piece.indexed.tree);
    let placed = |index: usize| PlacementBox {
        transform: stored.records.placements.all()[index].transform(),
        room: stored.boxes[index],
    };
    let whole = stored.records.pieces[piece.index].bounds().into();
    if tree.triangles.is_empty() || piece.uses.iter().all(|&index| placed(index).holds(whole)) {
        return Ok(());
    }
    let (boxes, patience) =
        (tight_boxes(tree), PATIENCE[0] + PATIENCE[1].saturating_mul(tree.nodes.len()) / piece.uses.len());
    let faults = piece.uses.par_iter().with_min_len(16).filter_map(|&index| {
        let (code, cause) = match placed(index).holds_tree(tree, &boxes, patience) {
            Some(true) => return None,
            Some(false) => (Code::BoxTooSmall, "does not hold"),
            None => (Code::Unproven, "could not be shown to hold"),
        };
        Some(Finding::new(code, format!("the box of placement {index} {cause} its triangles")).in_section("top"))
    });
    faults.min_by_key(|found| found.severity).map_or(Ok(()), Err)
}

/// The nodes' boxes without their rounding to a grid, which would make every box on a flat side stick out.
fn tight_boxes(tree: &PieceTree) -> Vec<Aabb> {
    let mut boxes = vec![Aabb::EMPTY; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let around =
            |child: usize| if node.leaf { Aabb::of_points(tree.triangles[child].corners) } else { boxes[child] };
        boxes[index] = node.range().map(around).fold(Aabb::EMPTY, Aabb::union).intersection(node.bounds.into());
    }
    boxes
}

struct PlacementBox {
    transform: Transform,
    room: Aabb,
}

impl PlacementBox {
    /// Rounding is monotonic, so on each axis no point of a box is placed beyond two of its corners.
    fn holds(&self, bounds: Aabb) -> bool {
        let [min, max] = [bounds.min, bounds.max].map(|corner| corner.truncate().to_array());
        (0..3).all(|axis| {
            let row = &self.transform.0[axis];
            let corner = |low: [f32; 3], high: [f32; 3]| from_fn(|at| if row[at] < 0.0 { high[at] } else { low[at] });
            self.room.min[axis] <= self.transform.coordinate(axis, corner(min, max))
                && self.transform.coordinate(axis, corner(max, min)) <= self.room.max[axis]
        })
    }

    /// Opens only the boxes that stick out, so that a forest does not cost its vertices. `None` if patience runs out.
    fn holds_tree(&self, tree: &PieceTree, boxes: &[Aabb], patience: usize) -> Option<bool> {
        let holds =
            |corners: [[f32; 3]; 3]| self.room.holds(Aabb::of_points(corners.map(|at| self.transform.apply(at))));
        let mut pending = vec![0];
        for _ in 0..patience {
            let Some(index) = pending.pop() else { return Some(true) };
            let node = &tree.nodes[index];
            if self.holds(boxes[index]) {
                continue;
            }
            if !node.leaf {
                pending.extend(node.range());
            } else if !tree.triangles[node.range()].iter().all(|triangle| holds(triangle.corners)) {
                return Some(false);
            }
        }
        None
    }
}
