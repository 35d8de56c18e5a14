//! What a level asks of a shader. One that is made for less has less code, fewer registers and a smaller stack.

use alloc::vec::Vec;

use bvhcook_format::{Kind, MAX_DEPTH, Placement, Ref, TopNode};

use crate::file::Tables;

/// The bits of `BVH_FEATURES`.
const TOP: u32 = 1;
const TRANSFORMS: u32 = 2;
const PARTS: u32 = 4;
const FILES: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Needs {
    pub features: u32,
    /// The levels of the top tree that the stack has room for.
    pub top_depth: u32,
    /// The same for a piece.
    pub piece_depth: u32,
}

impl Needs {
    /// The features of any world.
    pub const WORLD: u32 = TOP | TRANSFORMS | FILES;

    /// The feature of a level or a world that has cut-outs.
    pub const CUTOUTS: u32 = 16;

    /// Enough for any level or world.
    pub const ALL: Self = Self {
        features: Self::WORLD | PARTS | Self::CUTOUTS,
        top_depth: MAX_DEPTH as u32,
        piece_depth: MAX_DEPTH as u32,
    };

    /// Depths are rounded well up, so that a level keeps its shader as artists change it.
    pub fn of(tables: &Tables) -> Self {
        let has_top = tables.placements.len() > 1;
        let has_transforms =
            tables.placements.all().iter().any(|placement| placement.flags & Placement::TRANSFORMED != 0);
        let features = [
            (has_top, TOP),
            (has_transforms, TRANSFORMS),
            (!tables.parts.is_empty(), PARTS),
            (!tables.surfaces.cutouts.is_empty(), Self::CUTOUTS),
        ];
        let deepest = tables.pieces.iter().map(|piece| piece.depth).max().unwrap_or(0);
        Self {
            features: features.into_iter().filter_map(|(has, bit)| has.then_some(bit)).sum(),
            top_depth: if has_top { top_depth(tables.top.all()).next_multiple_of(16) } else { 0 },
            piece_depth: deepest.clamp(1, MAX_DEPTH as u32).next_multiple_of(24),
        }
    }
}

fn top_depth(top: &[TopNode]) -> u32 {
    let (mut level, mut depth) = (Vec::from([0]), 0);
    while !level.is_empty() && depth < MAX_DEPTH as u32 {
        let children = level.iter().filter_map(|&index| top.get(index)).flat_map(|node| node.children.map(Ref));
        // Malformed children may be shared.
        level = children.filter(|child| child.kind() == Kind::Top).map(Ref::index).take(top.len()).collect();
        depth += 1;
    }
    depth
}
