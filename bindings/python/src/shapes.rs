//! Reads a shape for each query from the columns of its fields.

use bvhcook_loader::{Convex, Region, Shape};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Rows;

#[pyclass(frozen, module = "bvhcook._native")]
pub struct Hull(bvhcook_loader::Hull);

#[pymethods]
impl Hull {
    #[new]
    fn new(py: Python, points: Rows, radius: f32) -> PyResult<Self> {
        let points = Vec::from_iter((0..points.len()).map(|row| points.floats(row)));
        let hull = py.detach(|| bvhcook_loader::Hull::new(&points, radius));
        hull.map(Self).map_err(|error| PyValueError::new_err(error.to_string()))
    }
}

#[derive(FromPyObject)]
pub enum Kind {
    Named(String),
    Hull(Py<Hull>),
}

/// A kind of shape, and its fields in the order of its constructor.
#[derive(FromPyObject)]
pub struct Shapes(Kind, Vec<Rows>);

impl Shapes {
    pub fn convex(&self, row: usize) -> Convex<'_> {
        let name = match &self.0 {
            Kind::Named(name) => name.as_str(),
            Kind::Hull(hull) => return hull.get().0.posed(self.1[0].floats(row), self.1[1].floats(row)).into(),
        };
        Convex::Shape(match (name, &self.1[..]) {
            ("sphere", [center, radius]) => Shape::sphere(center.floats(row), radius.float(row)),
            ("capsule", [a, b, radius]) => Shape::capsule(a.floats(row), b.floats(row), radius.float(row)),
            ("cylinder", [a, b, radius]) => Shape::cylinder(a.floats(row), b.floats(row), radius.float(row)),
            ("box", [center, half_extents, rotation]) => {
                Shape::oriented_box(center.floats(row), half_extents.floats(row), rotation.floats(row))
            }
            _ => unreachable!("the package has no convex shape {name:?}"),
        })
    }

    pub fn with_region<R>(&self, row: usize, ask: impl FnOnce(Region) -> R) -> R {
        match &self.0 {
            Kind::Named(name) if name == "frustum" => ask(Region::Frustum(&self.1[0].planes(row))),
            _ => ask(self.convex(row).into()),
        }
    }
}
