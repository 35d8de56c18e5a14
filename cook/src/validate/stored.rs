//! One target of a level whose records are sound, piece by piece. It costs the level's stored size, not its placed one.

use bvhcook_format::{Placement, Run, Transform};
use bvhcook_loader::Level;
use bvhcook_loader::Tables;
use bvhcook_loader::decoded::StoredTriangle;
use glam::DAffine3;
use rayon::prelude::*;

use super::finding::require;
use super::{Finding, IndexedTree, NodeName, records, source};
use crate::build::Aabb;

pub struct Stored<'a> {
    pub level: &'a Level<'a>,
    pub records: &'a Tables<'a>,
    /// A cell keeps its whole level's ids, and has only some of them.
    pub is_cell: bool,
    /// Each placement's box in the world.
    pub boxes: Vec<Aabb>,
    /// The placements of each piece: at least one.
    uses: Vec<Vec<usize>>,
}

/// A piece whose shape and ids are sound. Its boxes are not yet checked.
pub struct OpenPiece<'a> {
    pub stored: &'a Stored<'a>,
    pub index: usize,
    pub indexed: IndexedTree,
    /// Its placements. If it has several, it is a mesh or a part of one, and each is one instance of a run.
    pub uses: &'a [usize],
}

/// One placing of one node's mesh.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    pub run: usize,
    pub first_id: u32,
}

impl<'a> Stored<'a> {
    pub fn new(level: &'a Level<'a>) -> Result<Self, Finding> {
        let records = level.tables();
        let check = || {
            records::check(records)?;
            let boxes = records::placement_boxes(records).map_err(|found| found.in_section("top"))?;
            let mut uses = vec![Vec::new(); records.pieces.len()];
            for (index, placement) in records.placements.all().iter().enumerate() {
                uses[placement.piece as usize].push(index);
            }
            let unused = uses.iter().position(Vec::is_empty);
            require!(unused.is_none(), Unreachable, "piece {} has no placement", unused.unwrap_or_default());
            Ok(Self { level, records, is_cell: source::is_cell(level.record()), boxes, uses })
        };
        check().map_err(|found| found.in_target(level.target()))
    }

    /// How many ids the runs give out.
    pub fn ids(&self) -> u32 {
        self.records.runs.iter().map(|run| run.ids_per_instance * run.instances).sum()
    }

    /// The end of the run that gives out an id.
    fn end_of_run(&self, id: u32) -> Option<u32> {
        let run = self.records.runs[..self.records.runs.partition_point(|run| run.first_id <= id)].last()?;
        Some(run.first_id + run.ids_per_instance * run.instances).filter(|&end| id < end)
    }

    /// The triangles in the world, as the pieces' records have it.
    pub fn placed_triangles(&self) -> u64 {
        let pieces = self.records.pieces.iter().zip(&self.uses);
        pieces.map(|(piece, uses)| u64::from(piece.triangles) * uses.len() as u64).sum()
    }

    /// Whether no piece is placed twice.
    pub fn is_flat(&self) -> bool {
        self.uses.len() == self.records.placements.len()
    }

    /// The object that an open piece's id belongs to.
    pub fn object(&self, id: u32) -> Object {
        let run = self.records.runs.partition_point(|run| run.first_id <= id) - 1;
        let Run { first_id, ids_per_instance, .. } = self.records.runs[run];
        Object { run, first_id: id - (id - first_id) % ids_per_instance }
    }

    /// The whole name of a run's node.
    pub fn name(&self, run: usize) -> Option<&'a str> {
        self.level.node(self.records.runs[run].node)?.name()
    }

    /// The node of a run.
    pub fn node(&self, run: usize) -> NodeName {
        NodeName::new(self.records.runs[run].node, self.name(run))
    }

    /// The index of the material of a triangle of a run, or [`NONE`](bvhcook_format::NONE).
    pub fn material(&self, object: Object, id: u32) -> u32 {
        let Run { first_primitive, primitives, .. } = self.records.runs[object.run];
        let own = &self.records.primitives[first_primitive as usize..][..primitives as usize];
        own[own.partition_point(|primitive| primitive.first_triangle <= id - object.first_id) - 1].material
    }

    pub fn open(&self, index: usize) -> Result<OpenPiece<'_>, Finding> {
        let open = || {
            let indexed = IndexedTree::new(self.level.piece_tree(index)?, &self.records.pieces[index])?;
            let piece = OpenPiece { stored: self, index, indexed, uses: &self.uses[index] };
            piece.check_ids()?;
            Ok(piece)
        };
        open().map_err(|found| self.locate(index, found))
    }

    /// Visits the pieces in parallel. Fails with the first that is not sound.
    pub fn each_piece<T: Send>(&self, visit: impl Fn(&OpenPiece) -> T + Sync) -> Result<Vec<T>, Finding> {
        let visited = (0..self.uses.len()).into_par_iter().map(|index| self.open(index).map(|piece| visit(&piece)));
        visited.collect::<Vec<_>>().into_iter().collect()
    }

    /// Puts a finding in one of this target's pieces.
    pub fn locate(&self, piece: usize, mut found: Finding) -> Finding {
        found.place.piece = Some(piece);
        found.in_target(self.level.target())
    }
}

impl OpenPiece<'_> {
    fn check_ids(&self) -> Result<(), Finding> {
        let Some(&StoredTriangle { id, .. }) = self.indexed.triangles().next_back() else { return Ok(()) };
        let (stored, mut mesh) = (self.stored, None);
        for &Placement { first_id, .. } in self.placements() {
            let end_of_run = |id: u32| stored.end_of_run(first_id.checked_add(id)?);
            require!(end_of_run(id).is_some(), BadTriangle, "triangle {id} comes from no node");
            if self.is_shared() {
                require!(end_of_run(0).is_some(), BadPlacement, "the ids from {first_id} are of no node");
                let object = stored.object(first_id);
                let Run { first_primitive, ids_per_instance, .. } = stored.records.runs[object.run];
                let is_instance = object.first_id == first_id && id < ids_per_instance;
                let same_mesh = *mesh.get_or_insert(first_primitive) == first_primitive;
                require!(is_instance && same_mesh, BadPlacement, "the ids from {first_id} are not those of its mesh");
                continue;
            }
            let mut end = Some(0);
            for &StoredTriangle { id, .. } in self.indexed.triangles() {
                end = end.filter(|&end| first_id + id < end).or_else(|| end_of_run(id));
                require!(end.is_some(), BadTriangle, "triangle {id} comes from no node");
            }
        }
        Ok(())
    }

    /// Whether it has triangles, and is placed more than once.
    pub fn is_shared(&self) -> bool {
        self.uses.len() > 1 && self.indexed.triangles().len() > 0
    }

    pub fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.uses.iter().map(|&index| &self.stored.records.placements.all()[index])
    }

    pub fn first_placement(&self) -> &Placement {
        &self.stored.records.placements.all()[self.uses[0]]
    }

    /// Its triangles where a placement puts them, in order of id, each with the object that it belongs to.
    pub fn placed(&self, placement: &Placement) -> impl Iterator<Item = (Object, StoredTriangle)> {
        let (placer, mut object, mut end) = (Placer::new(placement), Object { run: 0, first_id: 0 }, 0);
        self.indexed.triangles().map(move |triangle| {
            let triangle = placer.place(triangle);
            if triangle.id >= end {
                object = self.stored.object(triangle.id);
                end = object.first_id + self.stored.records.runs[object.run].ids_per_instance;
            }
            (object, triangle)
        })
    }
}

/// From a placement's piece to its level.
pub fn matrix_of(placement: &Placement) -> DAffine3 {
    let rows = placement.transform().0;
    DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(|column| rows.map(|row| row[column])))
}

/// Gives a triangle the corners, id and winding that a flattening cook would have stored.
pub struct Placer {
    transform: Option<Transform>,
    first_id: u32,
    mirrored: bool,
}

impl Placer {
    pub fn new(placement: &Placement) -> Self {
        Self {
            transform: (placement.flags & Placement::TRANSFORMED != 0).then(|| placement.transform()),
            first_id: placement.first_id,
            mirrored: placement.flags & Placement::MIRRORED != 0,
        }
    }

    #[inline]
    pub fn place(&self, &StoredTriangle { corners, id, flipped }: &StoredTriangle) -> StoredTriangle {
        StoredTriangle {
            corners: self.transform.as_ref().map_or(corners, |transform| corners.map(|corner| transform.apply(corner))),
            id: id + self.first_id,
            flipped: flipped != self.mirrored,
        }
    }
}
