//! A level or a world's snapshot, with a filter.

use bvhcook_loader::{Cull, Ignored, Level, LevelId, PartId, Snapshot};
use pyo3::prelude::*;

#[derive(Clone)]
pub enum Geometry {
    Level(Level<'static>),
    World(Snapshot<'static>),
}

#[pyclass(frozen, module = "bvhcook._native")]
pub struct View {
    geometry: Geometry,
    layers: u32,
    cull: Cull,
    alpha: bool,
    skipped: Vec<PartId>,
    ignored: Vec<Ignored>,
    posed: Option<(PartId, [[f32; 4]; 4])>,
}

impl View {
    pub fn of(geometry: Geometry) -> Self {
        Self {
            geometry,
            layers: u32::MAX,
            cull: Cull::None,
            alpha: true,
            skipped: Vec::new(),
            ignored: Vec::new(),
            posed: None,
        }
    }

    pub fn get(&self) -> bvhcook_loader::View<'_> {
        let whole = match &self.geometry {
            Geometry::Level(level) => level.view(),
            Geometry::World(world) => world.view(),
        };
        let view =
            whole.layers(self.layers).cull(self.cull).alpha(self.alpha).skipping(&self.skipped).ignoring(&self.ignored);
        match self.posed {
            Some((part, pose)) => view.posed(part, pose),
            None => view,
        }
    }
}

#[pymethods]
impl View {
    /// The same geometry under another filter.
    fn filtered(
        &self,
        layers: u32,
        cull: usize,
        alpha: bool,
        skipped: Vec<u32>,
        ignored: Vec<(u64, Option<u32>)>,
        posed: Option<(u32, [[f32; 4]; 4])>,
    ) -> Self {
        let ignore =
            |(level, part): (u64, Option<u32>)| Ignored { level: LevelId::from_bits(level), part: part.map(PartId) };
        Self {
            geometry: self.geometry.clone(),
            layers,
            cull: [Cull::None, Cull::Back, Cull::Front, Cull::Material][cull],
            alpha,
            skipped: skipped.into_iter().map(PartId).collect(),
            ignored: ignored.into_iter().map(ignore).collect(),
            posed: posed.map(|(part, pose)| (PartId(part), pose)),
        }
    }

    fn target(&self) -> String {
        self.get().target().into()
    }

    fn layer_names(&self) -> Vec<String> {
        self.get().layer_names().map(String::from).collect()
    }

    fn up(&self) -> [f32; 3] {
        self.get().up()
    }

    fn totals(&self) -> (u64, f64, [[f32; 3]; 2]) {
        let summary = *self.get().summary();
        (summary.triangles, summary.surface_area, [summary.bounds.min, summary.bounds.max])
    }
}
