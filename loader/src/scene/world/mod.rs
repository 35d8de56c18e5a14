//! Many levels, each under its own transform, that answer as one.

mod build;
mod double_buffer;
mod edit;
mod error;
#[cfg(feature = "world-list")]
mod list;
mod member;
mod tree;

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;
use core::mem::swap;
use core::ops::Deref;
use core::sync::atomic::{AtomicU32, Ordering};

use bvhcook_format::{Bounds, Summary, Transform, dispatch};
use bytemuck::Zeroable;
use double_buffer::DoubleBuffer;
use edit::Edit;
pub use error::WorldError;
#[cfg(feature = "world-list")]
pub use list::{ListedLevel, WorldList};
use member::{Instance, Member, is_in_range};
use tree::{Links, Tree, node_bounds};

use super::Level;
use crate::file::PartId;
use crate::query::{OwnedView, View};
use crate::traverse::{LevelId, Owner, WorldTables};

/// A shader's references to top nodes have 24 bits.
const MOST_INSTANCES: usize = 1 << 24;

/// A column-major matrix.
type Matrix = [[f64; 4]; 4];

/// Levels that are added, moved and removed while a game runs. It dereferences to a [`View`] of them all.
///
/// ```
/// # std::env::set_current_dir("../tests/frozen/v1").unwrap();
/// use bvhcook_loader::{Level, Ray, World};
///
/// let (level, mut world) = (Level::open("level.bvh")?, World::new());
/// let east = world.add(&level, World::translation([100_000.0, 0.0, 0.0]))?;
/// world.set_origin([100_000.0, 0.0, 0.0])?;
/// let hit = world.raycast(Ray::new([0.0, 1.7, 0.0], [0.0, -1.0, 0.0])).unwrap();
/// assert_eq!(world.level_of(&hit), Some(east));
/// # Ok::<(), bvhcook_loader::WorldError>(())
/// ```
///
/// Queries and their answers are relative to the [origin](World::set_origin). Poses are not. What a hit leads to, such
/// as its normal, can be asked until the next edit, or for as long as one likes of a [`Snapshot`].
#[derive(Clone)]
pub struct World<'a> {
    view: OwnedView<'a>,
    members: Vec<Option<Member>>,
    free_members: Vec<u32>,
    free_instances: Vec<u32>,
    /// Each file of the tables, as a level, and how many members it has.
    files: Vec<Option<(Level<'a>, u32)>>,
    /// Each file's index, by its address.
    file_indices: BTreeMap<usize, u32>,
    free_files: Vec<u32>,
    links: Links,
    buffer: DoubleBuffer,
    origin: [f64; 3],
}

/// A world as it was at one moment, for other threads to query while the world is edited.
#[derive(Clone)]
pub struct Snapshot<'a>(OwnedView<'a>);

impl<'a> World<'a> {
    /// The pose that leaves a level as it was cooked.
    pub const IDENTITY: Matrix = Self::translation([0.0; 3]);

    /// The pose that only moves a level.
    pub const fn translation([x, y, z]: [f64; 3]) -> Matrix {
        [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [x, y, z, 1.0]]
    }

    /// A world without levels.
    pub fn new() -> Self {
        let from_gltf = Transform::IDENTITY.0.map(|[x, y, z, _]| [x, y, z]);
        let mut tables = WorldTables {
            records: Arc::default(),
            files: Vec::new(),
            layout: None,
            most_array_bytes: 0,
            has_cutouts: false,
            layer_names: ["default".into()].into(),
            summary: Summary { from_gltf, ..Summary::zeroed() },
        };
        let (mut links, mut buffer) = (Links::default(), DoubleBuffer::new());
        Tree { top: &mut buffer.edit(&mut tables.records).top, links: &mut links }.reset(Vec::new());
        let (members, free_members, free_instances, files, file_indices, free_files) = Default::default();
        Self {
            view: OwnedView::of_world(tables),
            members,
            free_members,
            free_instances,
            files,
            file_indices,
            free_files,
            links,
            buffer,
            origin: [0.0; 3],
        }
    }

    /// Puts a level in the world at `pose`, a column-major matrix. The world shares its bytes, and keeps them open.
    pub fn add(&mut self, level: &Level<'a>, pose: Matrix) -> Result<LevelId, WorldError> {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        let cooked = level.tables();
        let mut member = Member {
            serial: SERIAL.fetch_add(1, Ordering::Relaxed) % u32::MAX + 1,
            file: 0,
            pose: Transform::from_matrix(pose),
            layers: None,
            instances: vec![Instance::default(); cooked.placements.len()],
            motions: Vec::new(),
        };
        if self.tables().placements.len() - self.free_instances.len() + cooked.placements.len() > MOST_INSTANCES {
            return Err(WorldError::TooManyInstances);
        }
        (0..cooked.placements.len())
            .try_for_each(|number| member.place_apart(cooked, number, 0, &self.origin).map(drop))?;
        let bits = self.add_layers(level.layer_names())?;
        member.file = self.add_user(level);
        let index = self.free_members.pop().unwrap_or(self.members.len() as u32);
        let (id, tables) = (LevelId { index, serial: member.serial }, self.view.world_mut());
        let records = self.buffer.edit(&mut tables.records);
        let mut items = Vec::with_capacity(cooked.placements.len());
        for (number, placement) in cooked.placements.iter().enumerate() {
            let has_triangles = cooked.pieces.get(placement.piece as usize).is_some_and(|piece| piece.triangles > 0);
            let own = bits.iter().enumerate().filter(|(bit, _)| has_triangles && placement.layers >> bit & 1 != 0);
            let slot = self.free_instances.pop().unwrap_or(records.placements.len() as u32);
            member.instances[number] =
                Instance { index: slot, layers: own.fold(0, |all, it| all | it.1), is_hidden: false };
            let (placed, item) = member.place_apart(cooked, number, index, &self.origin)?;
            records.placements.put(slot as usize, placed);
            records.owners.put(slot as usize, Owner { level: id, part: PartId(placement.part), user_data: 0 });
            items.push(item);
        }
        Tree { top: &mut records.top, links: &mut self.links }.insert_all(&mut items);
        put(&mut self.members, index, Some(member));
        count(tables, level.summary(), true);
        Ok(id)
    }

    /// Takes a level out. Its file is closed once no other level, [`Level`] or [`Snapshot`] has it.
    pub fn remove(&mut self, id: LevelId) -> Result<(), WorldError> {
        self.set_layers(id, Some(0))?;
        let member = self.members[id.index()].take().ok_or(WorldError::NoSuchLevel)?;
        self.free_members.push(id.index);
        self.free_instances.extend(member.instances.iter().rev().map(|instance| instance.index));
        let (tables, file) = (self.view.world_mut(), member.file as usize);
        let (level, users) = self.files[file].as_mut().ok_or(WorldError::NoSuchLevel)?;
        count(tables, level.summary(), false);
        *users -= 1;
        if *users == 0 {
            self.file_indices.remove(&Arc::as_ptr(&level.file).addr());
            self.free_files.push(member.file);
            (tables.files[file], self.files[file]) = (None, None);
            survey_files(tables);
        }
        Ok(())
    }

    /// Moves a level.
    pub fn set_pose(&mut self, id: LevelId, pose: Matrix) -> Result<(), WorldError> {
        self.set_poses(&[id], &[pose])
    }

    /// Moves many levels, which is quicker than one at a time. It stops at the first that it must refuse.
    ///
    /// # Panics
    /// If the slices' lengths differ.
    pub fn set_poses(&mut self, ids: &[LevelId], poses: &[Matrix]) -> Result<(), WorldError> {
        assert_eq!(ids.len(), poses.len(), "each level needs a pose");
        dispatch!(self.simd, _simd => self.edit(#[inline(always)] |mut edit| {
            for (&id, &pose) in ids.iter().zip(poses) {
                let (member, mut pose) = (edit.member(id)?.0, Transform::from_matrix(pose));
                let all = 0..member.instances.len();
                edit.change(id, all, #[inline(always)] |member| swap(&mut member.pose, &mut pose))?;
            }
            Ok(())
        }))
    }

    /// Moves one of a level's parts to `pose`, which is in the level's space, as [`Part::pose`](crate::Part::pose) is.
    /// `None` puts it back as it was cooked.
    pub fn pose_part(&mut self, id: LevelId, part: PartId, pose: Option<Matrix>) -> Result<(), WorldError> {
        self.edit(|mut edit| {
            let (member, cooked) = edit.member(id)?;
            let (placements, index) = (member.placements_of(cooked, part)?, part.0 as usize);
            let mut motion =
                pose.map(|pose| Transform::from_matrix(pose).after(&Transform(cooked.parts[index].pose).inverse()));
            member.motions.resize(cooked.parts.len(), None);
            edit.change_apart(id, placements, &mut |member| swap(&mut member.motions[index], &mut motion))
        })
    }

    /// Hides one of a level's parts from every query, or shows it again.
    pub fn hide_part(&mut self, id: LevelId, part: PartId, is_hidden: bool) -> Result<(), WorldError> {
        self.edit(|mut edit| {
            let (member, cooked) = edit.member(id)?;
            let placements = member.placements_of(cooked, part)?;
            edit.change_apart(id, placements.clone(), &mut |member| {
                member.instances[placements.clone()].iter_mut().for_each(|instance| instance.is_hidden = is_hidden);
            })
        })
    }

    /// Puts all of a level in these of the world's layers, in place of its own. 0 hides it, and `None` gives it its
    /// own again.
    pub fn set_layers(&mut self, id: LevelId, mask: Option<u32>) -> Result<(), WorldError> {
        let all = 0..self.member(id)?.instances.len();
        self.edit(|mut edit| edit.change_apart(id, all, &mut |member| member.layers = mask))
    }

    /// Gives a level a number of your own, such as an entity's, for [`View::user_data_of`]. It starts as 0.
    pub fn set_user_data(&mut self, id: LevelId, user_data: u64) -> Result<(), WorldError> {
        self.edit(|mut edit| edit.set_user_data(id, user_data))
    }

    /// The mask of the layer with this name, which is added if no level has brought it. A layer keeps its bit for ever.
    pub fn add_layer(&mut self, name: &str) -> Result<u32, WorldError> {
        Ok(self.add_layers([name].into_iter())?[0])
    }

    /// Makes this point the one that queries and their answers are relative to. Keep it near the player.
    ///
    /// Every instance is placed again, so call it when the player has gone a kilometre or so, and not in each frame.
    pub fn set_origin(&mut self, origin: [f64; 3]) -> Result<(), WorldError> {
        if !origin.into_iter().all(is_in_range) {
            return Err(WorldError::BadTransform);
        }
        self.origin = origin;
        self.edit(|mut edit| edit.place_everything())
    }

    /// See [`World::set_origin`]. It starts as zeros.
    pub fn origin(&self) -> [f64; 3] {
        self.origin
    }

    /// Each level with its id and its pose, in the order of [`LevelId::index`].
    pub fn levels(&self) -> impl Iterator<Item = (LevelId, &Level<'a>, Matrix)> {
        let members = self.members.iter().zip(0..).filter_map(|(member, index)| Some((member.as_ref()?, index)));
        members.map(|(it, index)| (LevelId { index, serial: it.serial }, self.file_of(it), it.pose.to_matrix()))
    }

    /// The level with this id, for its names and its parts.
    pub fn level(&self, id: LevelId) -> Result<&Level<'a>, WorldError> {
        self.member(id).map(|member| self.file_of(member))
    }

    /// Where a level is.
    pub fn pose(&self, id: LevelId) -> Result<Matrix, WorldError> {
        self.member(id).map(|member| member.pose.to_matrix())
    }

    /// The world as it is now. This copies nothing.
    ///
    /// While it is held, edits go to a second copy of the instances. If the snapshot before it has been dropped, that
    /// copy is brought up to date where it changed; otherwise a whole new one is made.
    pub fn snapshot(&self) -> Snapshot<'a> {
        Snapshot(self.view.clone())
    }

    fn tables(&self) -> &WorldTables<'a> {
        self.view.world()
    }

    fn member(&self, id: LevelId) -> Result<&Member, WorldError> {
        let member = self.members.get(id.index()).and_then(Option::as_ref);
        member.filter(|member| member.serial == id.serial).ok_or(WorldError::NoSuchLevel)
    }

    fn file_of(&self, member: &Member) -> &Level<'a> {
        edit::file_of(&self.files, member)
    }

    #[inline(always)]
    fn edit<R>(&mut self, work: impl FnOnce(Edit<'_, 'a>) -> R) -> R {
        let Self { view, members, files, links, buffer, origin, .. } = self;
        let tables = view.world_mut();
        let outcome = work(Edit { members, files, records: buffer.edit(&mut tables.records), links, origin: *origin });
        find_bounds(tables);
        outcome
    }

    /// Returns the mask of each.
    fn add_layers<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> Result<Vec<u32>, WorldError> {
        let known = &mut self.view.world_mut().layer_names;
        let before = known.len();
        let mask = |name: &str| {
            let bit = known.iter().position(|known| known == name).unwrap_or(known.len());
            known.extend((bit == known.len()).then(|| name.into()));
            1u32.checked_shl(bit as u32).ok_or_else(|| WorldError::TooManyLayers(name.into()))
        };
        names.map(mask).collect::<Result<_, _>>().inspect_err(|_| known.truncate(before))
    }

    /// Returns the index of the level's file.
    fn add_user(&mut self, level: &Level<'a>) -> u32 {
        let tables = self.view.world_mut();
        let (new, is_first) = (level.tables(), self.file_indices.is_empty());
        let index = *self.file_indices.entry(Arc::as_ptr(&level.file).addr()).or_insert_with(|| {
            let index = self.free_files.pop().unwrap_or(self.files.len() as u32);
            put(&mut tables.files, index, Some(level.file.clone()));
            put(&mut self.files, index, Some((level.clone(), 0)));
            if is_first {
                (tables.summary.from_gltf, tables.layout) = (new.summary.from_gltf, Some(new.arrays.layout));
            }
            tables.layout = tables.layout.filter(|&layout| layout == new.arrays.layout);
            tables.most_array_bytes = tables.most_array_bytes.max(new.array_bytes());
            tables.has_cutouts |= !new.surfaces.cutouts.is_empty();
            index
        });
        self.files[index as usize].iter_mut().for_each(|(_, users)| *users += 1);
        index
    }
}

/// Replaces an entry, or appends the next.
fn put<T>(table: &mut Vec<T>, index: u32, value: T) {
    match table.get_mut(index as usize) {
        Some(entry) => *entry = value,
        None => table.push(value),
    }
}

/// Lets queries take their quick paths again, if the file that has gone was all that kept them off those.
fn survey_files(tables: &mut WorldTables) {
    let first = tables.tables().next().map(|first| first.arrays.layout);
    let shared = || first.filter(|&first| tables.tables().all(|other| other.arrays.layout == first));
    let has_cutouts = tables.has_cutouts && tables.tables().any(|file| !file.surfaces.cutouts.is_empty());
    (tables.layout, tables.has_cutouts) = (tables.layout.or_else(shared), has_cutouts);
}

fn find_bounds(tables: &mut WorldTables) {
    let bounds = node_bounds(&tables.top[0]);
    tables.summary.bounds = if bounds.min[0] <= bounds.max[0] { bounds } else { Bounds::default() };
}

/// Adds a level's totals to the world's, or takes them off.
fn count(tables: &mut WorldTables, level: &Summary, adds: bool) {
    let (sum, change) = (&mut tables.summary, if adds { u64::wrapping_add } else { u64::wrapping_sub });
    sum.triangles = change(sum.triangles, level.triangles);
    sum.degenerate_triangles = change(sum.degenerate_triangles, level.degenerate_triangles);
    sum.skipped_primitives = change(sum.skipped_primitives, level.skipped_primitives);
    let area = sum.surface_area + if adds { level.surface_area } else { -level.surface_area };
    sum.surface_area = if sum.triangles == 0 { 0.0 } else { area };
    find_bounds(tables);
}

impl<'a> Snapshot<'a> {
    pub(crate) fn tables(&self) -> &WorldTables<'a> {
        self.0.world()
    }
}

impl Default for World<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Deref for World<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        self.view.view()
    }
}

impl<'a> Deref for Snapshot<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        self.0.view()
    }
}

impl fmt::Debug for World<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("origin", &self.origin).field("summary", self.summary()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Snapshot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.view().fmt(f)
    }
}
