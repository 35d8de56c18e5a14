//! What queries read of a world: instances from many files, under one top tree.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Deref;

use bvhcook_format::layouts::LayoutKind;
use bvhcook_format::{Placement, Summary, TopNode};

use super::stamped::Stamped;
use crate::file::{File, PartId, Tables};

/// Names a level in a [`World`](crate::World). Once that level is removed, it names nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C)]
pub struct LevelId {
    pub(crate) index: u32,
    /// No two additions to any world have the same.
    pub(crate) serial: u32,
}

impl LevelId {
    /// A small number, for an array of your own. Levels count up from 0, and a removed one's number is used again.
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The id as one number, which is never 0.
    pub fn to_bits(self) -> u64 {
        u64::from(self.serial) << 32 | u64::from(self.index)
    }

    /// The id that [`LevelId::to_bits`] gave this number for.
    pub fn from_bits(bits: u64) -> Self {
        Self { index: bits as u32, serial: (bits >> 32) as u32 }
    }
}

/// A level of a world, or one of its parts, that a view [ignores](crate::View::ignoring).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ignored {
    /// The level.
    pub level: LevelId,
    /// `None` for all of it.
    pub part: Option<PartId>,
}

impl From<LevelId> for Ignored {
    fn from(level: LevelId) -> Self {
        Self { level, part: None }
    }
}

/// Whose an instance is.
#[derive(Clone, Copy)]
pub struct Owner {
    pub level: LevelId,
    /// In that level's file.
    pub part: PartId,
    pub user_data: u64,
}

/// The tables that grow with the instances.
#[derive(Clone, Default)]
pub struct Records {
    /// The root is node 0.
    pub top: Stamped<TopNode>,
    /// In no part, and in the world's layers. The reserved words hold the indices of the file and of the level.
    pub placements: Stamped<Placement>,
    /// One for each placement.
    pub owners: Stamped<Owner>,
}

#[derive(Clone)]
pub struct WorldTables<'a> {
    pub records: Arc<Records>,
    pub files: Vec<Option<Arc<File<'a>>>>,
    /// The layout of all the files, if they share one.
    pub layout: Option<LayoutKind>,
    /// No file has more.
    pub most_array_bytes: usize,
    /// Whether any file has cut-outs.
    pub has_cutouts: bool,
    pub layer_names: Vec<String>,
    pub summary: Summary,
}

impl Deref for WorldTables<'_> {
    type Target = Records;

    #[inline(always)]
    fn deref(&self) -> &Records {
        &self.records
    }
}

impl WorldTables<'_> {
    #[inline(always)]
    pub fn tables_of(&self, placement: &Placement) -> Option<&Tables<'_>> {
        Some(self.files.get(placement.reserved[0] as usize)?.as_ref()?.tables())
    }

    pub fn tables(&self) -> impl Iterator<Item = &Tables<'_>> {
        self.files.iter().flatten().map(|file| file.tables())
    }

    /// The target of all the files, if they share one.
    pub fn target(&self) -> Option<&str> {
        let first = self.tables().next()?.target;
        self.tables().all(|tables| tables.target == first).then_some(first)
    }
}
