//! Reads a world from a JSON list of files.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use bvhcook_format::Bounds;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Matrix, WorldError};

/// The levels that a world's JSON lists. A game that streams reads this, and opens those that are near.
#[derive(Clone, Debug, PartialEq)]
pub struct WorldList {
    /// The levels, in order.
    pub levels: Vec<ListedLevel>,
    /// For [`World::set_origin`](super::World::set_origin).
    pub origin: [f64; 3],
}

/// An entry of a [`WorldList`].
#[derive(Clone, Debug, PartialEq)]
pub struct ListedLevel {
    /// Its path from the list's folder, with forward slashes.
    pub file: String,
    /// For [`World::add`](super::World::add).
    pub pose: Matrix,
    /// The box around its triangles, before its pose. A cook gives each cell's.
    pub bounds: Option<Bounds>,
    /// The checksum of its file, in hexadecimal. A cook gives each cell's.
    pub xxh3: Option<String>,
}

/// A misspelt field would otherwise leave a level in the wrong place.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `levels`")]
struct Text {
    levels: Vec<Entry>,
    #[serde(default)]
    origin: [f64; 3],
    #[serde(rename = "cook")]
    _cook: Option<IgnoredAny>,
    #[serde(rename = "extras")]
    _extras: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `file`")]
struct Entry {
    file: String,
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
    matrix: Option<[f64; 16]>,
    bounds: Option<Corners>,
    xxh3: Option<String>,
    #[serde(rename = "name")]
    _name: Option<IgnoredAny>,
    #[serde(rename = "extras")]
    _extras: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `min` and `max`")]
struct Corners {
    min: [f32; 3],
    max: [f32; 3],
}

impl WorldList {
    /// Reads a list's bytes, which are UTF-8.
    pub fn parse(bytes: &[u8]) -> Result<Self, WorldError> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let text: Text = serde_json::from_slice(bytes).map_err(|cause| WorldError::List(cause.to_string()))?;
        let level = |(index, entry): (usize, Entry)| {
            let pose = entry.pose().map_err(|cause| WorldError::List(format!("levels[{index}]: {cause}")))?;
            let bounds = entry.bounds.map(|Corners { min, max }| Bounds { min, max });
            Ok(ListedLevel { file: entry.file.replace('\\', "/"), pose, bounds, xxh3: entry.xxh3 })
        };
        let levels = text.levels.into_iter().enumerate().map(level).collect::<Result<_, WorldError>>()?;
        Ok(Self { levels, origin: text.origin })
    }
}

impl Entry {
    fn pose(&self) -> Result<Matrix, &'static str> {
        if let Some(matrix) = self.matrix {
            let columns: Matrix = bytemuck::cast(matrix);
            if self.translation.is_some() || self.rotation.is_some() || self.scale.is_some() {
                return Err("it has a `matrix` as well as a `translation`, `rotation` or `scale`");
            }
            let is_affine = columns.map(|column| column[3]) == [0.0, 0.0, 0.0, 1.0];
            return is_affine
                .then_some(columns)
                .ok_or("the last row of its `matrix` is not 0, 0, 0, 1: list it by columns");
        }
        let [x, y, z, w] = self.rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]);
        let twice = 2.0 / (x * x + y * y + z * z + w * w);
        if !twice.is_normal() {
            return Err("its `rotation` is not a quaternion that can be made of unit length");
        }
        let turn = [
            [1.0 - twice * (y * y + z * z), twice * (x * y + z * w), twice * (x * z - y * w)],
            [twice * (x * y - z * w), 1.0 - twice * (x * x + z * z), twice * (y * z + x * w)],
            [twice * (x * z + y * w), twice * (y * z - x * w), 1.0 - twice * (x * x + y * y)],
        ];
        let (mut pose, scale) = (super::World::translation(self.translation.unwrap_or_default()), self.scale);
        for ((column, turned), scale) in pose.iter_mut().zip(turn).zip(scale.unwrap_or([1.0; 3])) {
            column[..3].copy_from_slice(&turned.map(|value| value * scale));
        }
        Ok(pose)
    }
}

#[cfg(feature = "std")]
mod open {
    use std::collections::HashMap;
    use std::collections::hash_map::Entry;
    use std::path::Path;

    use super::{WorldError, WorldList};
    use crate::file::{Error, OpenOptions};
    use crate::scene::World;

    impl World<'static> {
        /// Opens every level that a JSON file lists. See [`WorldList`].
        pub fn open(path: impl AsRef<Path>) -> Result<Self, WorldError> {
            OpenOptions::new().open_world(path)
        }
    }

    impl OpenOptions<'_> {
        /// As [`World::open`]. A file that is listed many times is opened once.
        pub fn open_world(self, path: impl AsRef<Path>) -> Result<World<'static>, WorldError> {
            let path = path.as_ref();
            let bytes = std::fs::read(path).map_err(|cause| Error::Io { path: path.into(), cause })?;
            let world =
                WorldList::parse(&bytes).and_then(|list| self.open_listed(&list, path.parent().unwrap_or(path)));
            world.map_err(|cause| WorldError::InFile { path: path.into(), cause: cause.into() })
        }

        fn open_listed(self, list: &WorldList, folder: &Path) -> Result<World<'static>, WorldError> {
            let (mut world, mut opened) = (World::new(), HashMap::new());
            world.set_origin(list.origin)?;
            for (index, listed) in list.levels.iter().enumerate() {
                let level = match opened.entry(&listed.file) {
                    Entry::Occupied(level) => Ok(level.into_mut()),
                    Entry::Vacant(room) => self.open(folder.join(&listed.file)).map(|level| room.insert(level)),
                };
                let added = level.map_err(WorldError::from).and_then(|level| world.add(level, listed.pose));
                added.map_err(|cause| WorldError::InLevel { index, cause: cause.into() })?;
            }
            // A tree that is built at once is a little better than one that grew.
            world.set_origin(list.origin).map(|()| world)
        }
    }
}
