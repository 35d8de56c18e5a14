//! Builds one piece's tree, packs it for each target, and bounds its placements.

use std::sync::LazyLock;

use bvhcook_format::tree::Geometry;
use bvhcook_format::{Bounds, Transform};
use rayon::prelude::*;

use super::corners::have_few_vertices;
use super::outline::Outline;
use super::target::{PackedPiece, Target};
use crate::Options;
use crate::build::{self, Aabb, Reference};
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
        let outline = LazyLock::new(|| Outline::new(geometry, &bvh.items));
        let place = |used: &'a Use| match used.transform == Transform::IDENTITY {
            true => Placed { used, bounds: bvh.nodes[0].bounds },
            false => Placed { used, bounds: outline.bounds(&used.transform) },
        };
        Self {
            packed: targets.par_iter().map(|target| target.pack(&bvh, geometry, options)).collect(),
            placed: uses.par_iter().map(place).collect(),
        }
    }
}
