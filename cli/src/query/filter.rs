//! Turns a line's `cull`, `alpha`, `layers` and `skip` into a view of the level.

use std::collections::BTreeMap;

use bvhcook_loader::{Cull, Ignored, Level, LevelId, PartId, View};
use serde::Deserialize;

use crate::open::Opened;

/// The faces that a query passes through.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Faces {
    None,
    Back,
    Front,
    Material,
}

impl From<Faces> for Cull {
    fn from(faces: Faces) -> Self {
        match faces {
            Faces::None => Self::None,
            Faces::Back => Self::Back,
            Faces::Front => Self::Front,
            Faces::Material => Self::Material,
        }
    }
}

/// The geometry that a query sees.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Filter {
    pub cull: Faces,
    pub alpha: bool,
    pub layers: u32,
    /// Of a level.
    pub skip: Vec<PartId>,
    /// Of a world.
    pub ignored: Vec<Ignored>,
}

impl Filter {
    pub fn apply<'a>(&'a self, whole: &'a View) -> View<'a> {
        whole
            .view()
            .cull(self.cull.into())
            .alpha(self.alpha)
            .layers(self.layers)
            .skipping(&self.skip)
            .ignoring(&self.ignored)
    }
}

/// The names that a line may use.
pub struct Names<'a> {
    view: &'a View<'a>,
    /// Names need not be unique, and each instance of a node is a part.
    parts: BTreeMap<&'a str, Vec<(Option<LevelId>, PartId)>>,
}

impl<'a> Names<'a> {
    pub fn of(opened: &'a Opened) -> Self {
        let mut names = Self { view: opened, parts: BTreeMap::new() };
        match opened {
            Opened::Level(level) => names.add(None, level),
            Opened::World(world) => world.levels().for_each(|(id, level, _)| names.add(Some(id), level)),
        }
        names
    }

    fn add(&mut self, id: Option<LevelId>, level: &'a Level) {
        for (name, part) in level.parts().filter_map(|part| Some((part.name()?, part.id()))) {
            self.parts.entry(name).or_default().push((id, part));
        }
    }

    pub fn filter(
        &self,
        cull: Option<Faces>,
        alpha: Option<bool>,
        layers: Option<Vec<String>>,
        skip: Option<Vec<String>>,
    ) -> Result<Filter, String> {
        let layers = match layers {
            Some(names) => names.iter().try_fold(0, |mask, name| self.layer(name).map(|layer| mask | layer))?,
            None => u32::MAX,
        };
        let mut filter = Filter {
            cull: cull.unwrap_or(Faces::None),
            alpha: alpha.unwrap_or(true),
            layers,
            skip: Vec::new(),
            ignored: Vec::new(),
        };
        for name in skip.iter().flatten() {
            for &(level, part) in self.parts(name)? {
                match level {
                    Some(level) => filter.ignored.push(Ignored { level, part: Some(part) }),
                    None => filter.skip.push(part),
                }
            }
        }
        Ok(filter)
    }

    fn layer(&self, name: &str) -> Result<u32, String> {
        let known = || self.view.layer_names().collect::<Vec<_>>();
        self.view.layer(name).ok_or_else(|| format!("there is no layer {name:?}; the level has {:?}", known()))
    }

    fn parts(&self, name: &str) -> Result<&[(Option<LevelId>, PartId)], String> {
        self.parts.get(name).map(Vec::as_slice).ok_or_else(|| {
            format!("there is no part {name:?}; `bvhcook inspect` lists them, and cooking with `--separate` makes one")
        })
    }
}
