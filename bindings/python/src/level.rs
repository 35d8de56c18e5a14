//! Opens a level, and lists its names.

use std::path::PathBuf;

use bvhcook_loader::{Node, OpenOptions};
use memmap2::MmapMut;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::view::{Geometry, View};

type Matrix = [[f32; 4]; 4];
/// A name, a parent, `extras` and a pose.
type NodeFields<'a> = (Option<&'a str>, Option<u32>, Option<&'a str>, Option<Matrix>);

#[pyclass(frozen, module = "bvhcook._native")]
pub struct Level(pub bvhcook_loader::Level<'static>);

pub fn open_options(target: Option<&str>, lazy: bool) -> OpenOptions<'_> {
    let options = OpenOptions::new().layouts(bvhcook::layouts::views()).lazy(lazy);
    target.map_or(options, |target| options.target(target))
}

#[pymethods]
impl Level {
    #[staticmethod]
    fn open(py: Python, path: PathBuf, target: Option<&str>, lazy: bool) -> PyResult<Self> {
        py.detach(|| open_options(target, lazy).open(path)).map(Self).map_err(Raise::raise)
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: PyBuffer<u8>, target: Option<&str>, lazy: bool) -> PyResult<Self> {
        // A copy is aligned, and nothing can change it.
        let mut copy = MmapMut::map_anon(bytes.len_bytes())?;
        bytes.copy_to_slice(py, &mut copy)?;
        py.detach(|| open_options(target, lazy).own(copy)).map(Self).map_err(Raise::raise)
    }

    fn view(&self) -> View {
        View::of(Geometry::Level(self.0.clone()))
    }

    fn record(&self) -> &str {
        self.0.record()
    }

    fn nodes(&self) -> Vec<NodeFields<'_>> {
        let parent = |node: Node| node.parent().map(|parent| parent.index());
        self.0.nodes().map(|node| (node.name(), parent(node), node.extras(), node.pose())).collect()
    }

    /// Each one's name, whether it is double-sided, and its `extras`.
    fn materials(&self) -> Vec<(Option<&str>, bool, Option<&str>)> {
        self.0.materials().map(|material| (material.name, material.double_sided, material.extras)).collect()
    }

    /// Each one's name, node, instance and pose.
    fn parts(&self) -> Vec<(Option<&str>, u32, u32, Matrix)> {
        self.0.parts().map(|part| (part.name(), part.node().index(), part.instance(), part.pose())).collect()
    }
}
