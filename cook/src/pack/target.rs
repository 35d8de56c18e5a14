//! The targets: the shape of tree that each wants, and the sections that it gives.

use std::sync::Arc;

use bvhcook_format::Piece;
use bvhcook_format::layouts::decode::Decode;
use bvhcook_format::layouts::encode::{self, Encode};
use bvhcook_format::layouts::{LayoutKind, TARGETS, Target as BuiltIn, gpu, q16};
use bvhcook_format::tree::{Geometry, Packed, Tree};
use bvhcook_format::writer::Draft;
use bvhcook_layout::{BUILT_IN, built_in};
use bvhcook_loader::CustomLayout;
use bytemuck::Zeroable;
use rayon::prelude::*;

use super::{gpu8, packed, soa};
use crate::build::{Bvh, CostModel};
use crate::layouts::{self, Interpreter};
use crate::{Error, Options, Result};

/// What testing a triangle of a run costs, where opening a node costs 1.
const TRIANGLE_COST: f32 = 0.4;

#[derive(Clone)]
pub enum Target {
    BuiltIn(BuiltIn),
    Described(Arc<Interpreter>),
}

/// A tree whose leaves are runs of any triangles.
fn tree_of_runs(bvh: &Bvh, width: usize, max_leaf: u32) -> Tree {
    let leaf_cost = |items: &[u32]| Some(items.len() as f32 * TRIANGLE_COST);
    bvh.collapse(&CostModel {
        width,
        max_leaf: max_leaf as usize,
        full_node: 0,
        expect: &|_| {},
        leaf_cost: &leaf_cost,
    })
}

fn encoded<L: Encode + Default>(tree: &Tree, geometry: &Geometry) -> Packed {
    encode::pack(&L::default(), tree, geometry).expect("a built-in target's fields hold any piece")
}

/// A piece's record, whose ranges are not yet set, and its part of each array.
pub struct PackedPiece {
    record: Piece,
    arrays: Vec<Vec<u8>>,
}

impl Target {
    /// `gpu-bake` as it is packed, before [`bake`](super::bake) widens its triangles.
    pub const BAKE: Self = Self::BuiltIn(BuiltIn { name: "gpu-bake", layout: LayoutKind::Gpu, arrays: gpu::ARRAYS });

    /// The targets that the options name, each once, in a fixed order.
    pub fn all_of(options: &Options) -> Result<Vec<Self>> {
        let mut targets = options.targets.iter().map(|word| Self::named(word)).collect::<Result<Vec<_>>>()?;
        let rank =
            |target: &Self| TARGETS.iter().position(|built_in| built_in.name == target.name()).unwrap_or(TARGETS.len());
        targets.sort_by_cached_key(|target| (rank(target), target.name().to_owned()));
        targets.dedup_by(|a, b| a.name() == b.name() && a.description() == b.description());
        match targets.windows(2).find(|pair| pair[0].name() == pair[1].name()) {
            Some(pair) => Err(Error::Usage(format!("two layouts in --targets are named {}", pair[0].name()))),
            None if targets.is_empty() => Err(no_such_target("no target is named")),
            None => Ok(targets),
        }
    }

    fn named(word: &str) -> Result<Self> {
        let target = |name: &str| BuiltIn::named(name).map(Self::BuiltIn);
        if let Some(target) = target(word) {
            return Ok(target);
        }
        if built_in(word).is_none() && !layouts::is_path(word) {
            return Err(no_such_target(&format!("there is no target {word:?}")));
        }
        let layout = layouts::load(word)?;
        // A loader knows these targets by name alone.
        match target(layout.name()) {
            None => Ok(Self::Described(layout.into())),
            Some(target) if built_in(layout.name()).is_some_and(|ours| <dyn CustomLayout>::reads(&layout, ours)) => {
                Ok(target)
            }
            Some(_) => {
                Err(Error::Input(format!("{word:?}: a built-in target is named {}: rename the layout", layout.name())))
            }
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::BuiltIn(target) => target.name,
            Self::Described(layout) => layout.name(),
        }
    }

    fn description(&self) -> Option<&str> {
        if let Self::Described(layout) = self { Some(layout.description()) } else { None }
    }

    /// Collapses the binary tree to the shape that this target wants, and packs that.
    fn tree_and_bytes(&self, bvh: &Bvh, geometry: &Geometry, options: &Options) -> Result<(Packed, Tree)> {
        let runs = |width: usize, most: u32| tree_of_runs(bvh, width, options.max_leaf.min(most));
        let (tree, pack): (Tree, fn(&Tree, &Geometry) -> Packed) = match self {
            Self::BuiltIn(target) => match target.layout {
                LayoutKind::Soa => (soa::tree(bvh, geometry, options), soa::pack),
                LayoutKind::Packed => (packed::tree(bvh, geometry), packed::pack),
                LayoutKind::Q16 => (runs(2, q16::MAX_LEAF), encoded::<q16::Q16Layout>),
                LayoutKind::Gpu => (runs(2, gpu::MAX_LEAF), encoded::<gpu::GpuLayout>),
                LayoutKind::Gpu8 => (gpu8::tree(bvh, geometry), gpu8::pack),
                LayoutKind::Custom => unreachable!("only a description gives it"),
            },
            Self::Described(layout) => {
                // A traversal takes a larger leaf in runs of eight, for which only a plain binary layout has references.
                let most = if layout.shape().plain_binary { gpu::MAX_LEAF } else { 8 };
                let tree = runs(layout.shape().width as usize, layout.layout().max_leaf.min(most));
                return Ok((layouts::pack(layout, &tree, geometry)?, tree));
            }
        };
        Ok((pack(&tree, geometry), tree))
    }

    /// About what a triangle takes, with its share of the nodes.
    pub fn triangle_bytes(&self) -> f64 {
        match self.name() {
            "packed" => 16.0,
            "q16" | "soa" => 32.0,
            "gpu8" => 60.0,
            // It is packed as `gpu`, and then widened.
            "gpu-bake" => 368.0,
            _ => 80.0,
        }
    }

    /// The most triangles that this target lets a leaf of the builder's tree have.
    pub fn leaf_limit(&self) -> u32 {
        if let Self::Described(layout) = self { layout.layout().max_leaf } else { u32::MAX }
    }

    pub fn pack(&self, bvh: &Bvh, geometry: &Geometry, options: &Options) -> Result<PackedPiece> {
        let (Packed { arrays, grid, nodes }, tree) = self.tree_and_bytes(bvh, geometry, options)?;
        let bounds = tree.root().bounds;
        let record = Piece {
            flags: Piece::SEALED,
            min: bounds.min,
            max: bounds.max,
            origin: grid.origin,
            step: grid.step,
            triangles: geometry.triangles.len() as u32,
            nodes,
            depth: tree.depth,
            ..Piece::zeroed()
        };
        Ok(PackedPiece { record, arrays })
    }

    pub fn sections(&self, pieces: Vec<PackedPiece>) -> Vec<Draft> {
        let kinds = match self {
            Self::BuiltIn(target) => target.arrays.to_vec(),
            Self::Described(layout) => layout.shape().arrays().collect(),
        };
        let (mut records, mut arrays) = (Vec::new(), vec![(0, Vec::new()); kinds.len()]);
        for PackedPiece { mut record, arrays: parts } in pieces {
            for (index, (part, (end, chunks))) in parts.into_iter().zip(&mut arrays).enumerate() {
                let count = (part.len() / kinds[index].stride as usize) as u32;
                record.ranges[index] = [*end, count];
                *end += count;
                chunks.push(part);
            }
            records.push(record);
        }
        if matches!(self, Self::BuiltIn(target) if target.layout == LayoutKind::Packed) {
            arrays[0].1.push(packed::padding());
        }
        let mut drafts = vec![Draft::of(self.name(), "pieces", &records)];
        drafts.extend(self.description().map(|text| Draft::of(self.name(), "description", text.as_bytes())));
        let arrays = kinds.par_iter().zip(arrays);
        drafts.par_extend(arrays.map(|(array, (_, chunks))| Draft::new(self.name(), array.name, array.stride, chunks)));
        drafts
    }
}

fn no_such_target(fault: &str) -> Error {
    let described =
        BUILT_IN.iter().map(|(name, _)| *name).filter(|name| TARGETS.iter().all(|target| target.name != *name));
    let known: Vec<_> = TARGETS.iter().map(|target| target.name).chain(described).collect();
    Error::Usage(format!("{fault}: --targets takes {}, or a .layout file", known.join(", ")))
}
