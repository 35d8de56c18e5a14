//! The targets: the shape of tree that each wants, and the sections that it gives.

use std::sync::Arc;

use bvhcook_format::layouts::decode::Decode;
use bvhcook_format::layouts::encode::{self, Encode};
use bvhcook_format::layouts::{gpu, gpu8, q16, soa};
use bvhcook_format::tree::{Geometry, Packed, Tree};
use bvhcook_format::writer::Draft;
use bvhcook_format::{Array, Piece};
use bvhcook_layout::{BUILT_IN, built_in};
use bvhcook_loader::CustomLayout;
use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::build::{Bvh, CostModel, order_for_occlusion};
use crate::layouts::{self, Interpreter};
use crate::{Error, Options, Quality, Result};

/// What testing a `soa` leaf costs, where opening a node costs 1.
const SOA_LEAF_COST: f32 = 1.2;
/// What each triangle of a binary leaf costs, likewise.
const BINARY_TRIANGLE_COST: f32 = 0.4;
/// What a leaf of `gpu8` costs, likewise.
const QUAD_COST: f32 = 0.4;

#[derive(Clone)]
pub enum Target {
    Native(Native),
    Described(Arc<Interpreter>),
}

/// A target that the loader has built in.
#[derive(Clone, Copy)]
pub struct Native {
    name: &'static str,
    arrays: &'static [Array],
    leaves: Leaves,
    pack: fn(&Tree, &Geometry) -> Packed,
}

/// What a built-in target's leaves hold, which also says how wide its nodes are.
#[derive(Clone, Copy)]
enum Leaves {
    /// At most this many triangles, in a binary tree.
    Runs(u32),
    /// Eight triangles over eight vertices.
    Soa,
    Quads,
}

const NATIVE: [Native; 5] = [
    Native { name: "gpu", arrays: gpu::ARRAYS, leaves: Leaves::Runs(gpu::MAX_LEAF), pack: pack::<gpu::GpuLayout> },
    Native { name: "q16", arrays: q16::ARRAYS, leaves: Leaves::Runs(q16::MAX_LEAF), pack: pack::<q16::Q16Layout> },
    Native { name: "soa", arrays: soa::ARRAYS, leaves: Leaves::Soa, pack: soa::pack },
    Native { name: "gpu-bake", arrays: gpu::ARRAYS, leaves: Leaves::Runs(gpu::MAX_LEAF), pack: pack::<gpu::GpuLayout> },
    Native { name: "gpu8", arrays: gpu8::ARRAYS, leaves: Leaves::Quads, pack: gpu8::pack },
];

fn pack<L: Encode + Default>(tree: &Tree, geometry: &Geometry) -> Packed {
    encode::pack(&L::default(), tree, geometry).expect("a built-in target's fields hold any piece")
}

/// A piece's record, whose ranges are not yet set, and its part of each array.
pub struct PackedPiece {
    record: Piece,
    arrays: Vec<Vec<u8>>,
}

impl Target {
    /// `gpu-bake` as it is packed, before [`bake`](super::bake) widens its triangles.
    pub const BAKE: Self = Self::Native(NATIVE[3]);

    /// The targets that the options name, each once, in a fixed order.
    pub fn all_of(options: &Options) -> Result<Vec<Self>> {
        let mut targets = options.targets.iter().map(|word| Self::named(word)).collect::<Result<Vec<_>>>()?;
        let rank =
            |target: &Self| NATIVE.iter().position(|native| native.name == target.name()).unwrap_or(NATIVE.len());
        targets.sort_by_cached_key(|target| (rank(target), target.name().to_owned()));
        targets.dedup_by(|a, b| a.name() == b.name() && a.description() == b.description());
        match targets.windows(2).find(|pair| pair[0].name() == pair[1].name()) {
            Some(pair) => Err(Error::Usage(format!("two layouts in --targets are named {}", pair[0].name()))),
            None if targets.is_empty() => Err(no_such_target("no target is named")),
            None => Ok(targets),
        }
    }

    fn named(word: &str) -> Result<Self> {
        let native = |name: &str| NATIVE.into_iter().find(|native| native.name == name).map(Self::Native);
        if let Some(native) = native(word) {
            return Ok(native);
        }
        if built_in(word).is_none() && !layouts::is_path(word) {
            return Err(no_such_target(&format!("there is no target {word:?}")));
        }
        let layout = layouts::load(word)?;
        // A loader knows these targets by name alone.
        match native(layout.name()) {
            None => Ok(Self::Described(layout.into())),
            Some(native) if built_in(layout.name()).is_some_and(|ours| <dyn CustomLayout>::reads(&layout, ours)) => {
                Ok(native)
            }
            Some(_) => {
                Err(Error::Input(format!("{word:?}: a built-in target is named {}: rename the layout", layout.name())))
            }
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Native(native) => native.name,
            Self::Described(layout) => layout.name(),
        }
    }

    fn description(&self) -> Option<&str> {
        if let Self::Described(layout) = self { Some(layout.description()) } else { None }
    }

    fn tree(&self, bvh: &Bvh, geometry: &Geometry, options: &Options) -> Tree {
        let (width, cap) = match self {
            Self::Native(Native { leaves: Leaves::Runs(cap), .. }) => (2, *cap),
            Self::Described(layout) => {
                // A walk takes a larger leaf in runs of eight, for which only a plain binary layout has references.
                let runs = if layout.shape().plain_binary { gpu::MAX_LEAF } else { 8 };
                (layout.shape().width as usize, layout.layout().max_leaf.min(runs))
            }
            Self::Native(Native { leaves: Leaves::Quads, .. }) => {
                let is_quad = |items: &[u32]| gpu8::fits_leaf(items, geometry);
                let leaf_cost = |items: &[u32]| is_quad(items).then_some(QUAD_COST);
                let shape = CostModel { width: 8, max_leaf: 2, expect: &|_| {}, leaf_cost: &leaf_cost };
                return bvh.refined(geometry, &is_quad).collapse(&shape);
            }
            Self::Native(Native { leaves: Leaves::Soa, .. }) => {
                let leaf_cost =
                    |items: &[u32]| soa::fits_leaf(items.iter().copied(), geometry).then_some(SOA_LEAF_COST);
                let mut tree = bvh.collapse(&CostModel {
                    width: 8,
                    max_leaf: soa::MAX_LEAF,
                    expect: &|items| geometry.warm(items.iter().copied()),
                    leaf_cost: &leaf_cost,
                });
                if options.quality != Quality::Fast {
                    order_for_occlusion(&mut tree, geometry);
                }
                return tree;
            }
        };
        let leaf_cost = |items: &[u32]| Some(items.len() as f32 * BINARY_TRIANGLE_COST);
        bvh.collapse(&CostModel {
            width,
            max_leaf: options.max_leaf.min(cap) as usize,
            expect: &|_| {},
            leaf_cost: &leaf_cost,
        })
    }

    /// The most triangles that this target lets a leaf of the builder's tree have.
    pub fn leaf_limit(&self) -> u32 {
        if let Self::Described(layout) = self { layout.layout().max_leaf } else { u32::MAX }
    }

    pub fn pack(&self, bvh: &Bvh, geometry: &Geometry, options: &Options) -> Result<PackedPiece> {
        let tree = self.tree(bvh, geometry, options);
        let Packed { arrays, grid, nodes } = match self {
            Self::Native(native) => (native.pack)(&tree, geometry),
            Self::Described(layout) => layouts::pack(layout, &tree, geometry)?,
        };
        let bounds = tree.root().bounds;
        let record = Piece {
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
            Self::Native(native) => native.arrays.to_vec(),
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
        let mut drafts = vec![Draft::of(self.name(), "pieces", &records)];
        drafts.extend(self.description().map(|text| Draft::of(self.name(), "description", text.as_bytes())));
        let arrays = kinds.par_iter().zip(arrays);
        drafts.par_extend(arrays.map(|(array, (_, chunks))| Draft::new(self.name(), array.name, array.stride, chunks)));
        drafts
    }
}

fn no_such_target(fault: &str) -> Error {
    let described =
        BUILT_IN.iter().map(|(name, _)| *name).filter(|name| NATIVE.iter().all(|native| native.name != *name));
    let known: Vec<_> = NATIVE.iter().map(|native| native.name).chain(described).collect();
    Error::Usage(format!("{fault}: --targets takes {}, or a .layout file", known.join(", ")))
}
