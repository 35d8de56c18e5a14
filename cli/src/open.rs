//! Opens a file that may be a cooked level, or a world's list of them.

use std::ops::Deref;
use std::path::Path;

use bvhcook::validate::{Levels, ListFile};
use bvhcook_loader::{Level, OpenOptions, View, World};

use crate::failure::Result;
use crate::output;

#[expect(clippy::large_enum_variant, reason = "a command has one")]
pub enum Opened {
    Level(Level<'static>),
    World(World<'static>),
}

impl Opened {
    /// A level opens under any name, and a `.json` that is not one is a world.
    pub fn new(path: &Path, options: OpenOptions) -> Result<Self> {
        match options.open(path) {
            Err(_) if bvhcook::is_world_list(path) => Ok(Self::World(options.open_world(path)?)),
            level => Ok(Self::Level(level?)),
        }
    }

    pub fn levels(&self) -> Levels<'_> {
        match self {
            Self::Level(level) => level.into(),
            Self::World(world) => world.into(),
        }
    }

    /// The list at `path`, if this is its world.
    pub fn list(&self, path: &Path) -> Result<Option<ListFile>> {
        matches!(self, Self::World(_)).then(|| ListFile::read(path)).transpose().map_err(output::unsound(path))
    }
}

impl Deref for Opened {
    type Target = View<'static>;

    fn deref(&self) -> &View<'static> {
        match self {
            Self::Level(level) => level,
            Self::World(world) => world,
        }
    }
}
