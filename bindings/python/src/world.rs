//! Edits a world. A level's id is a number here, and a matrix is a list of columns.

use std::path::PathBuf;

use bvhcook_loader::{LevelId, PartId};
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::level::{Level, open_options};
use crate::view::{Geometry, View};

type Matrix = [[f64; 4]; 4];

#[pyclass(module = "bvhcook._native")]
pub struct World(bvhcook_loader::World<'static>);

#[pymethods]
impl World {
    #[new]
    fn new() -> Self {
        Self(bvhcook_loader::World::new())
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf, target: Option<&str>, lazy: bool) -> PyResult<Self> {
        py.detach(|| open_options(target, lazy).open_world(path)).map(Self).map_err(Raise::raise)
    }

    fn view(&self) -> View {
        View::of(Geometry::World(self.0.snapshot()))
    }

    fn levels(&self) -> Vec<(u64, Level)> {
        self.0.levels().map(|(id, level, _)| (id.to_bits(), Level(level.clone()))).collect()
    }

    #[staticmethod]
    fn index(id: u64) -> usize {
        LevelId::from_bits(id).index()
    }

    fn add(&mut self, level: &Level, pose: Matrix) -> PyResult<u64> {
        self.0.add(&level.0, pose).map(LevelId::to_bits).map_err(Raise::raise)
    }

    fn remove(&mut self, id: u64) -> PyResult<()> {
        self.0.remove(LevelId::from_bits(id)).map_err(Raise::raise)
    }

    fn pose(&self, id: u64) -> PyResult<Matrix> {
        self.0.pose(LevelId::from_bits(id)).map_err(Raise::raise)
    }

    fn set_pose(&mut self, id: u64, pose: Matrix) -> PyResult<()> {
        self.0.set_pose(LevelId::from_bits(id), pose).map_err(Raise::raise)
    }

    fn pose_part(&mut self, id: u64, part: u32, pose: Option<Matrix>) -> PyResult<()> {
        self.0.pose_part(LevelId::from_bits(id), PartId(part), pose).map_err(Raise::raise)
    }

    fn hide_part(&mut self, id: u64, part: u32, is_hidden: bool) -> PyResult<()> {
        self.0.hide_part(LevelId::from_bits(id), PartId(part), is_hidden).map_err(Raise::raise)
    }

    fn set_layers(&mut self, id: u64, mask: Option<u32>) -> PyResult<()> {
        self.0.set_layers(LevelId::from_bits(id), mask).map_err(Raise::raise)
    }

    fn add_layer(&mut self, name: &str) -> PyResult<u32> {
        self.0.add_layer(name).map_err(Raise::raise)
    }

    fn origin(&self) -> [f64; 3] {
        self.0.origin()
    }

    fn set_origin(&mut self, origin: [f64; 3]) -> PyResult<()> {
        self.0.set_origin(origin).map_err(Raise::raise)
    }
}
