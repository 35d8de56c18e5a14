//! Builds one piece's tree, packs it for each target, and bounds its placements.

use bvhcook_format::tree::Geometry;
use bvhcook_format::{Bounds, Transform, three};
use rayon::prelude::*;

use super::corners::have_few_vertices;
use super::target::{PackedPiece, Target};
use crate::Options;
use crate::build::{self, Aabb, Bvh, Reference};
use crate::flatten::plan::Use;

/// The binary tree goes down to this many triangles, whatever the targets. Those with larger leaves join some again.
const LEAF_TRIANGLES: u32 = 4;
/// And to this many vertices, so that a leaf's triangles are neighbours, and any target's leaf can share them.
const LEAF_VERTICES: usize = 8;

pub struct BuiltPiece<'a> {
    /// One for each target.
    pub packed: Vec<crate::Result<PackedPiece>>,
    pub placed: Vec<Placed<'a>>,
}

pub struct Placed<'a> {
    pub used: &'a Use,
    /// In world space, and tight.
    pub bounds: Bounds,
}

impl<'a> BuiltPiece<'a> {
    pub fn new(
        geometry: &Geometry,
        uses: &'a [Use],
        targets: &[Target],
        options: &Options,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Self {
        let most = targets.iter().map(Target::leaf_limit).fold(options.max_leaf.min(LEAF_TRIANGLES), u32::min) as usize;
        let is_leaf = |some: &[Reference]| {
            some.len() <= most && have_few_vertices(some.iter().map(Reference::item), geometry, LEAF_VERTICES)
        };
        let input = build::Input { quality: options.quality, geometry: Some(geometry), is_leaf: &is_leaf, progress };
        let references = geometry.triangles.par_iter().enumerate();
        let bvh = build::build(
            references.map(|(item, triangle)| Reference::new(item as u32, Aabb::of_points(geometry.corners(triangle)))),
            &input,
        );
        Self {
            packed: targets.par_iter().map(|target| target.pack(&bvh, geometry, options)).collect(),
            placed: uses
                .par_iter()
                .map(|used| Placed { used, bounds: placed_bounds(&bvh, geometry, &used.transform) })
                .collect(),
        }
    }
}

fn placed_bounds(bvh: &Bvh, geometry: &Geometry, transform: &Transform) -> Bounds {
    if *transform == Transform::IDENTITY {
        return bvh.nodes[0].bounds;
    }
    let reversed = Transform(transform.0.map(|row| row.map(|value| -value)));
    let furthest = |transform: &Transform, axis: usize| {
        let mut best = f32::NEG_INFINITY;
        Furthest { bvh, geometry, transform, axis }.search(0, 0, &mut best);
        best
    };
    Bounds {
        min: [0, 1, 2].map(|axis| 0.0 - furthest(&reversed, axis)),
        max: [0, 1, 2].map(|axis| furthest(transform, axis) + 0.0),
    }
}

/// Finds the highest coordinate of any placed vertex through the tree, so that a forest does not cost its vertices.
struct Furthest<'a> {
    bvh: &'a Bvh,
    geometry: &'a Geometry,
    transform: &'a Transform,
    axis: usize,
}

impl Furthest<'_> {
    /// Rounding is monotonic, so no vertex in the node's box is placed higher than this corner.
    #[inline]
    fn ceiling(&self, node: usize) -> f32 {
        let (Bounds { min, max }, row) = (self.bvh.nodes[node].bounds, &self.transform.0[self.axis]);
        self.transform.coordinate(self.axis, three!(|axis| if row[axis] < 0.0 { min[axis] } else { max[axis] }))
    }

    fn search(&self, index: usize, first_item: usize, best: &mut f32) {
        let node = &self.bvh.nodes[index];
        if node.right == 0 {
            for &item in &self.bvh.items[first_item..][..node.items as usize] {
                for corner in self.geometry.corners(&self.geometry.triangles[item as usize]) {
                    *best = best.max(self.transform.coordinate(self.axis, corner));
                }
            }
            return;
        }
        let right = (index + node.right as usize, first_item + self.bvh.nodes[index + 1].items as usize);
        let (left, right) = ((self.ceiling(index + 1), (index + 1, first_item)), (self.ceiling(right.0), right));
        for (ceiling, (index, first_item)) in if left.0 < right.0 { [right, left] } else { [left, right] } {
            if ceiling > *best {
                self.search(index, first_item, best);
            }
        }
    }
}
