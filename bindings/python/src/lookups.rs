//! Leads from the triangles that queries found to their geometry and their glTF.

use bvhcook_loader::TriangleRef;
use bvhcook_loader::format::NONE;
use bytemuck::Pod;
use pyo3::prelude::*;

use crate::arrays::{Answers, Rows};
use crate::records::{Attributes, Source};
use crate::threads::in_chunks;
use crate::view::View;

fn look_up<T: Pod + Send + Sync>(
    py: Python,
    triangles: &Rows,
    mut answers: Answers<T>,
    miss: T,
    answer: impl Fn(usize, TriangleRef) -> T + Sync,
) -> PyResult<()> {
    in_chunks(py, answers.as_mut_slice(), 8192, &|first, answers| {
        for (record, row) in answers.iter_mut().zip(first..) {
            let triangle = TriangleRef::from_bits(triangles.words(row));
            *record = if triangle.id() == NONE { miss } else { answer(row, triangle) };
        }
    })
    .map(drop)
}

/// Those of the fronts or, with `sides`, of the sides that those directions point to.
#[pyfunction]
pub fn normals(
    py: Python,
    view: &View,
    triangles: Rows,
    sides: Option<Rows>,
    answers: Answers<[f32; 3]>,
) -> PyResult<()> {
    let view = view.get();
    look_up(py, &triangles, answers, [f32::NAN; 3], |row, triangle| match &sides {
        Some(sides) => view.face_normal(triangle, sides.floats(row)),
        None => view.normal(triangle),
    })
}

#[pyfunction]
pub fn corners(py: Python, view: &View, triangles: Rows, answers: Answers<[[f32; 3]; 3]>) -> PyResult<()> {
    let view = view.get();
    look_up(py, &triangles, answers, [[f32::NAN; 3]; 3], |_, triangle| view.corners(triangle))
}

#[pyfunction]
pub fn sources(py: Python, view: &View, triangles: Rows, answers: Answers<Source>) -> PyResult<()> {
    let view = view.get();
    look_up(py, &triangles, answers, Source { layers: 0, ..bytemuck::cast([NONE; 8]) }, |_, triangle| {
        let source = view.source(triangle);
        Source {
            level: view.level_of(triangle).map_or(NONE, |level| level.index() as u32),
            node: source.node_index(),
            instance: source.instance(),
            primitive: source.primitive(),
            triangle: source.triangle(),
            material: source.material().map_or(NONE, |material| material.index),
            part: view.part_of(triangle).map_or(NONE, |part| part.id().0),
            layers: view.layers_of(triangle),
        }
    })
}

#[pyfunction]
pub fn attributes(
    py: Python,
    view: &View,
    triangles: Rows,
    weights: Rows,
    answers: Answers<Attributes>,
) -> PyResult<()> {
    let (view, miss) = (view.get(), bvhcook_loader::Attributes::default().into());
    look_up(py, &triangles, answers, miss, |row, triangle| view.attributes(triangle, weights.floats(row)).into())
}

/// For each triangle, its node's name, its material's name, and its mesh's `extras`.
#[pyfunction]
pub fn texts(view: &View, triangles: Rows) -> Vec<[Option<String>; 3]> {
    let view = view.get();
    let sources = (0..triangles.len()).map(|row| view.source(TriangleRef::from_bits(triangles.words(row))));
    let texts = sources.map(|source| [source.node_name(), source.material_name(), source.mesh_extras()]);
    texts.map(|texts| texts.map(|text| text.map(String::from))).collect()
}
