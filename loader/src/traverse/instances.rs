//! A source of instances: placed pieces under a top tree (a TLAS). A level, a posed part and a world are each one.

use core::hint::select_unpredictable;

use bvhcook_format::lanes::numbers;
use bvhcook_format::layouts::LayoutKind;
use bvhcook_format::layouts::support::{bytes_to_float, widen};
use bvhcook_format::{Kind, Piece, Placement, Ref, ShortPlacement, ShortTopNode, TopNode, Transform, three};
use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::prefetch::prefetch_pair;
use super::world_tables::{Owner, WorldTables};
use crate::file::{PartId, Tables};
use crate::geometry::{Boxes, TriangleRef};

/// From this many full placements on, as in a large world, they and their top nodes are prefetched.
const MANY_PLACEMENTS: usize = 1024;

pub struct Instances<'a> {
    top: &'a [TopNode],
    short_top: &'a [ShortTopNode],
    placements: &'a [Placement],
    short_placements: &'a [ShortPlacement],
    files: Files<'a>,
    posed: Option<&'a Posed>,
    /// A top node, or the only instance.
    pub root: Ref,
    /// A hint: an instance that stands as it is stored, and that nearly every query would enter.
    pub dominant: Option<u32>,
}

/// Where the pieces are.
#[derive(Clone, Copy)]
pub enum Files<'a> {
    One(&'a Tables<'a>),
    Many(&'a WorldTables<'a>),
}

impl Files<'_> {
    /// The layout of all the pieces, if they share one.
    #[inline(always)]
    pub fn layout(self) -> Option<LayoutKind> {
        match self {
            Self::One(tables) => Some(tables.arrays.layout),
            Self::Many(world) => world.layout,
        }
    }
}

/// A piece, and where it stands.
#[derive(Clone, Copy)]
pub struct Instance<'p, 'a> {
    /// What its triangles' references hold.
    pub number: u32,
    pub placement: &'p Placement,
    pub piece: &'a Piece,
    pub tables: &'a Tables<'a>,
}

/// The children of a top node.
pub struct TopChildren<S: Simd> {
    /// `None` if they could be anywhere.
    pub boxes: Option<Boxes<S>>,
    pub refs: u32x8<S>,
    /// 0 marks an unused lane.
    pub layers: u32x8<S>,
}

/// The placements of one part, somewhere else than they were cooked.
#[derive(Clone, Copy)]
pub struct Posed {
    first_placement: u32,
    placements: u32,
    /// From where the part was cooked to where it is now.
    motion: Transform,
}

impl<'a> Instances<'a> {
    #[inline(always)]
    pub fn new(files: Files<'a>, posed: Option<&'a Posed>) -> Self {
        let (top, placements, dominant) = match files {
            Files::One(it) => (it.top.full, it.placements.full, it.dominant),
            Files::Many(it) => (&it.top[..], &it.placements[..], None),
        };
        let (short_top, short_placements, is_lone) = match files {
            Files::One(it) => (it.top.short, it.placements.short, it.placements.len() == 1 && posed.is_none()),
            Files::Many(_) => Default::default(),
        };
        let root = Ref::new(if is_lone { Kind::Placement } else { Kind::Top }, 0);
        let dominant = dominant.filter(|_| posed.is_none());
        Self { top, short_top, placements, short_placements, files, posed, root, dominant }
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        (self.placements.len() + self.short_placements.len()) as u32
    }

    /// Whether the dominant instance is the only one.
    #[inline(always)]
    pub fn is_flat(&self) -> bool {
        self.dominant.is_some() && self.root.kind() == Kind::Placement
    }

    #[inline(always)]
    pub fn have_cutouts(&self) -> bool {
        match self.files {
            Files::One(tables) => !tables.surfaces.cutouts.is_empty(),
            Files::Many(world) => world.has_cutouts,
        }
    }

    /// The tables of the file that an instance is from.
    #[inline(always)]
    pub fn tables(&self, index: u32) -> Option<&'a Tables<'a>> {
        match self.files {
            Files::One(tables) => Some(tables),
            Files::Many(world) => world.tables_of(self.placements.get(index as usize)?),
        }
    }

    /// `None` but in a world.
    pub fn owner(&self, index: u32) -> Option<&'a Owner> {
        if let Files::Many(world) = self.files { world.owners.get(index as usize) } else { None }
    }

    /// No more nodes and leaves than this lie below the root, counting each instance's apart.
    pub fn most_nodes(&self) -> u64 {
        let bytes = match self.files {
            Files::One(tables) => tables.array_bytes(),
            Files::Many(world) => world.most_array_bytes,
        };
        // None is smaller than eight bytes.
        (bytes as u64 / 8 + 2).saturating_mul(self.count().into())
    }

    #[inline(always)]
    pub fn children<S: Simd>(&self, simd: S, at: Ref) -> Option<TopChildren<S>> {
        if let Some(posed) = self.posed {
            return Some(posed.children(simd, at));
        }
        let Some(node) = self.top.get(at.index()) else {
            let node = self.short_top.get(at.index() - self.top.len())?;
            let planes = three!(|axis| {
                let ([lower, upper], step, origin) = (&node.planes[axis], node.step[axis], node.origin[axis]);
                (bytes_to_float(simd, lower).mul_add(step, origin), bytes_to_float(simd, upper).mul_add(step, origin))
            });
            let boxes = Some(Boxes { min: three!(|axis| planes[axis].0), max: three!(|axis| planes[axis].1) });
            return Some(TopChildren {
                boxes,
                refs: node.children.simd_into(simd),
                layers: widen(node.layers.simd_into(simd)),
            });
        };
        let min = three!(|axis| node.planes[axis][0].simd_into(simd));
        let boxes = Some(Boxes { min, max: three!(|axis| node.planes[axis][1].simd_into(simd)) });
        Some(TopChildren { boxes, refs: node.children.simd_into(simd), layers: node.layers.simd_into(simd) })
    }

    /// Starts to fetch a top node or a placement, where there are enough to outgrow the cache. Any other reference is
    /// harmless.
    #[inline(always)]
    pub fn fetch(&self, at: Ref) {
        let either = |node: *const u8, placement| select_unpredictable(at.kind() == Kind::Top, node, placement);
        if !self.short_placements.is_empty() {
            let node = self.short_top.as_ptr().wrapping_add(at.index().wrapping_sub(self.top.len()));
            let placement = self.short_placements.as_ptr().wrapping_add(at.index().wrapping_sub(self.placements.len()));
            prefetch_pair(either(node.cast(), placement.cast()));
        } else if self.placements.len() >= MANY_PLACEMENTS {
            let index = at.0.cast_signed() as isize >> 2;
            let (node, placement) =
                (self.top.as_ptr().wrapping_offset(index), self.placements.as_ptr().wrapping_offset(index));
            let address = either(node.cast(), placement.cast());
            prefetch_pair(address);
            prefetch_pair(address.wrapping_add(128));
        }
    }

    /// The placement of an instance that is short. It is in no part, so it is never posed.
    #[inline(always)]
    pub fn short(&self, index: u32) -> Option<Placement> {
        Some(self.short_placements.get((index as usize).wrapping_sub(self.placements.len()))?.unpack())
    }

    /// The placement of any other. `moved` is room for one that is not as cooked.
    #[inline(always)]
    pub fn full<'p>(&self, index: u32, moved: &'p mut Option<Placement>) -> Option<&'p Placement>
    where
        'a: 'p,
    {
        let cooked = self.placements.get(index as usize)?;
        Some(match self.posed {
            None => cooked,
            Some(posed) => moved.insert(posed.place(cooked)),
        })
    }

    /// `room` is for a placement that is short, or not as cooked.
    #[inline(always)]
    pub fn get<'p>(&self, index: u32, room: &'p mut Option<Placement>) -> Option<Instance<'p, 'a>>
    where
        'a: 'p,
    {
        let placement = match self.short(index) {
            Some(short) => room.insert(short),
            None => self.full(index, room)?,
        };
        self.instance(index, placement)
    }

    /// An instance's placement, before any pose.
    #[inline(always)]
    pub fn placement(&self, index: u32) -> Option<Placement> {
        if let Some(&cooked) = self.placements.get(index as usize) { Some(cooked) } else { self.short(index) }
    }

    /// The instance that [`Instances::dominant`] names, which is never short or posed.
    #[inline(always)]
    pub fn get_dominant(&self, index: u32) -> Option<Instance<'a, 'a>> {
        self.instance(index, self.placements.get(index as usize)?)
    }

    #[inline(always)]
    pub fn instance<'p>(&self, index: u32, placement: &'p Placement) -> Option<Instance<'p, 'a>> {
        let tables = self.tables(index)?;
        let piece = tables.pieces.get(placement.piece as usize)?;
        let number = if let Files::Many(_) = self.files { index | TriangleRef::IN_WORLD } else { index };
        Some(Instance { number, placement, piece, tables })
    }
}

impl Posed {
    /// Has no placements if there is no such part, or if `pose` cannot place one.
    pub fn new(files: Files, part: PartId, pose: &Transform) -> Self {
        let parts = if let Files::One(tables) = files { tables.parts } else { &[] };
        let posed = parts.get(part.0 as usize).map(|part| {
            let motion = pose.after(&Transform(part.pose).inverse());
            Self { first_placement: part.first_placement, placements: part.placements, motion }
        });
        let nothing = Self { first_placement: 0, placements: 0, motion: Transform::IDENTITY };
        posed.filter(|posed| posed.motion.is_well_conditioned()).unwrap_or(nothing)
    }

    #[cold]
    fn place(&self, cooked: &Placement) -> Placement {
        cooked.with_transform(&self.motion.after(&cooked.transform()))
    }

    /// The cooked boxes do not hold a part that has moved, so its tree is an 8-ary heap without boxes.
    #[inline(always)]
    fn children<S: Simd>(&self, simd: S, at: Ref) -> TopChildren<S> {
        let nodes = self.placements.saturating_sub(1).div_ceil(7).max(1);
        let children = numbers(simd) + ((at.index() as u32) << 3 | 1);
        let (is_node, leaves) = (children.simd_lt(nodes), children - nodes);
        let placements = (leaves + self.first_placement) << 2 | Kind::Placement as u32;
        let (all, none) = (u32x8::splat(simd, u32::MAX), u32x8::splat(simd, 0));
        TopChildren {
            boxes: None,
            refs: is_node.select(children << 2 | Kind::Top as u32, placements),
            layers: (is_node | leaves.simd_lt(self.placements)).select(all, none),
        }
    }
}
