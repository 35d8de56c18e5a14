//! Changes a world's levels, and brings their placements and the top tree up to date.

use alloc::vec::Vec;
use core::ops::Range;

use super::error::WorldError;
use super::member::Member;
use super::tree::{Links, Tree};
use crate::file::Tables;
use crate::scene::Level;
use crate::traverse::{LevelId, Records};

/// A world, once no snapshot shares its records.
pub struct Edit<'e, 'a> {
    pub members: &'e mut [Option<Member>],
    pub files: &'e [Option<(Level<'a>, u32)>],
    pub records: &'e mut Records,
    pub links: &'e mut Links,
    pub origin: [f64; 3],
}

#[inline(always)]
pub fn file_of<'f, 'a>(files: &'f [Option<(Level<'a>, u32)>], member: &Member) -> &'f Level<'a> {
    &files[member.file as usize].as_ref().expect("a member keeps its file").0
}

#[inline(always)]
fn find(members: &mut [Option<Member>], id: LevelId) -> Result<&mut Member, WorldError> {
    match members.get_mut(id.index()) {
        Some(Some(member)) if member.serial == id.serial => Ok(member),
        _ => Err(WorldError::NoSuchLevel),
    }
}

impl<'e> Edit<'e, '_> {
    #[inline(always)]
    pub fn member(&mut self, id: LevelId) -> Result<(&mut Member, &'e Tables<'e>), WorldError> {
        let member = find(self.members, id)?;
        let tables = file_of(self.files, member).tables();
        Ok((member, tables))
    }

    /// Makes a change that affects these of a level's placements. If it can make one of them unfit for queries, making
    /// it a second time must undo it, as a swap does.
    #[inline(always)]
    pub fn change(
        &mut self,
        id: LevelId,
        placements: Range<usize>,
        mut change: impl FnMut(&mut Member),
    ) -> Result<(), WorldError> {
        let member = find(self.members, id)?;
        let tables = file_of(self.files, member).tables();
        change(member);
        for placement in placements.clone() {
            let placed = self.records.placements.edit(member.instances[placement].index as usize);
            let Some(item) = member.place(tables, placement, id.index, &self.origin, placed) else {
                change(member);
                return self
                    .change_apart(id, placements.start..placement, &mut |_| {})
                    .and(Err(WorldError::BadTransform));
            };
            Tree { top: &mut self.records.top, links: self.links }.update(item);
        }
        Ok(())
    }

    /// [`Edit::change`], compiled once for the edits that are not hot.
    #[inline(never)]
    pub fn change_apart(
        &mut self,
        id: LevelId,
        placements: Range<usize>,
        change: &mut dyn FnMut(&mut Member),
    ) -> Result<(), WorldError> {
        self.change(id, placements, change)
    }

    pub fn set_user_data(&mut self, id: LevelId, user_data: u64) -> Result<(), WorldError> {
        for instance in &find(self.members, id)?.instances {
            self.records.owners.edit(instance.index as usize).user_data = user_data;
        }
        Ok(())
    }

    /// Builds the top tree afresh.
    pub fn place_everything(&mut self) -> Result<(), WorldError> {
        let mut items = Vec::new();
        for (member, level) in self.members.iter().zip(0..).filter_map(|(member, at)| Some((member.as_ref()?, at))) {
            for placement in 0..member.instances.len() {
                // Whether a placement is fit does not depend on the origin.
                let (placed, item) =
                    member.place_apart(file_of(self.files, member).tables(), placement, level, &self.origin)?;
                *self.records.placements.edit(item.child.index()) = placed;
                items.push(item);
            }
        }
        Tree { top: &mut self.records.top, links: self.links }.reset(items);
        Ok(())
    }
}
