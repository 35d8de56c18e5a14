//! Turns a line's `cull`, `layers` and `skip` into a view of the level.

use std::collections::BTreeMap;

use bvhcook_loader::{Cull, Level, PartId, View};
use serde::Deserialize;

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
    pub layers: u32,
    pub skip: Vec<PartId>,
}

impl Filter {
    pub fn apply<'a>(&'a self, level: &'a Level) -> View<'a> {
        level.view().cull(self.cull.into()).layers(self.layers).skipping(&self.skip)
    }
}

/// The names that a line may use.
pub struct Names<'a> {
    level: &'a Level<'a>,
    /// Names need not be unique, and each instance of a node is a part.
    parts: BTreeMap<&'a str, Vec<PartId>>,
}

impl<'a> Names<'a> {
    pub fn of(level: &'a Level) -> Self {
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for (name, id) in level.parts().filter_map(|part| Some((part.name()?, part.id()))) {
            parts.entry(name).or_default().push(id);
        }
        Self { level, parts }
    }

    pub fn filter(
        &self,
        cull: Option<Faces>,
        layers: Option<Vec<String>>,
        skip: Option<Vec<String>>,
    ) -> Result<Filter, String> {
        let layers = match layers {
            Some(names) => names.iter().try_fold(0, |mask, name| self.layer(name).map(|layer| mask | layer))?,
            None => u32::MAX,
        };
        let mut filter = Filter { cull: cull.unwrap_or(Faces::None), layers, skip: Vec::new() };
        for name in skip.iter().flatten() {
            filter.skip.extend(self.parts(name)?);
        }
        Ok(filter)
    }

    fn layer(&self, name: &str) -> Result<u32, String> {
        let known = || self.level.layer_names().collect::<Vec<_>>();
        self.level.layer(name).ok_or_else(|| format!("there is no layer {name:?}; the level has {:?}", known()))
    }

    fn parts(&self, name: &str) -> Result<&[PartId], String> {
        self.parts.get(name).map(Vec::as_slice).ok_or_else(|| {
            format!("there is no part {name:?}; `bvhcook inspect` lists them, and cooking with `--separate` makes one")
        })
    }
}
