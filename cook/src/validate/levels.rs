//! A lone level or a world, as the tools that take either see it.

use std::collections::HashMap;

use bvhcook_format::Bounds;
use bvhcook_loader::{Level, View, World};
use glam::{DAffine3, DMat4, DVec3, Vec3};

use crate::bounds::Box3;

/// A lone level, or the levels of a world. `&Level` and `&World` convert into it.
#[derive(Clone, Copy, Debug)]
pub enum Levels<'a> {
    /// One level.
    Lone(&'a Level<'a>),
    /// Positions are relative to its origin. Its parts should stand, and be shown, as they were cooked.
    World(&'a World<'a>),
}

/// One file, and everywhere that it stands.
pub struct PlacedFile<'a> {
    /// The file.
    pub level: &'a Level<'a>,
    /// Each use's index in the world, and its matrix.
    pub poses: Vec<(usize, DAffine3)>,
    /// The same for the cells of one cook, whose nodes and materials are the same.
    pub cook: u32,
}

impl<'a, 'b: 'a> From<&'a Level<'b>> for Levels<'a> {
    fn from(level: &'a Level<'b>) -> Self {
        Self::Lone(level)
    }
}

impl<'a, 'b: 'a> From<&'a World<'b>> for Levels<'a> {
    fn from(world: &'a World<'b>) -> Self {
        Self::World(world)
    }
}

impl<'a> Levels<'a> {
    /// What sees them all.
    pub fn view(self) -> &'a View<'a> {
        match self {
            Self::Lone(level) => level,
            Self::World(world) => world,
        }
    }

    /// Each file once, in the order of its first use.
    pub fn files(self) -> Vec<PlacedFile<'a>> {
        let world = match self {
            Self::Lone(level) => return vec![PlacedFile { level, poses: vec![(0, DAffine3::IDENTITY)], cook: 0 }],
            Self::World(world) => world,
        };
        let (mut files, mut numbers, mut cooks) = (Vec::new(), HashMap::new(), HashMap::new());
        for (id, level, pose) in world.levels() {
            let number = *numbers.entry(level.container().bytes().as_ptr()).or_insert_with(|| {
                let next = cooks.len() as u32;
                files.push(PlacedFile { level, poses: Vec::new(), cook: *cooks.entry(level.record()).or_insert(next) });
                files.len() - 1
            });
            let mut pose = DAffine3::from_mat4(DMat4::from_cols_array_2d(&pose));
            pose.translation -= DVec3::from(world.origin());
            files[number].poses.push((id.index(), pose));
        }
        files
    }

    /// The box around each level's own box, where it stands. `None` without triangles.
    pub fn bounds(self) -> Option<Bounds> {
        let files = self.files();
        let boxes = files.iter().filter(|file| file.level.summary().triangles > 0).flat_map(|file| {
            let Bounds { min, max } = file.level.summary().bounds;
            file.boxes(min.into(), max.into())
        });
        boxes.reduce(Box3::union).map(|it| Bounds { min: it.min.as_vec3().into(), max: it.max.as_vec3().into() })
    }
}

impl PlacedFile<'_> {
    /// A box of the level's, at each of its poses.
    pub(crate) fn boxes(&self, min: Vec3, max: Vec3) -> impl Iterator<Item = Box3> {
        let own = Box3 { min: min.as_dvec3(), max: max.as_dvec3() };
        self.poses.iter().map(move |&(_, pose)| if pose == DAffine3::IDENTITY { own } else { own.moved(&pose.into()) })
    }
}
