//! Answers an array of queries. One that gives a list counts each query's records, and returns them end to end.

use bvhcook_loader::{Mover, Ray, Scratch, Sweep};
use bytemuck::Pod;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::arrays::{Answers, Rows, joined};
use crate::records::{Found, Manifold, Moved, Place};
use crate::shapes::Shapes;
use crate::threads::in_chunks;
use crate::view::View;

/// The rays or points in a batch. With their answers they fit the second-level cache.
const BATCH: usize = 4096;
/// The queries that a thread takes at once, of those that go one at a time.
const RUN: usize = 128;

type List<'py> = PyResult<Bound<'py, PyByteArray>>;

/// Origins, directions, and the lowest and highest `t`.
#[derive(FromPyObject)]
pub struct Rays(Rows, Rows, Rows, Rows);

impl Rays {
    fn batch(&self, first: usize, count: usize) -> Vec<Ray> {
        let mut rays = if count == 0 { Vec::new() } else { vec![self.one(first); count] };
        self.0.update(first, &mut rays, |ray, origin| ray.origin = origin);
        self.1.update(first, &mut rays, |ray, direction| ray.direction = direction);
        self.2.update(first, &mut rays, |ray, [min]| ray.min = min);
        self.3.update(first, &mut rays, |ray, [max]| ray.max = max);
        rays
    }

    fn one(&self, row: usize) -> Ray {
        Ray::new(self.0.floats(row), self.1.floats(row)).range(self.2.float(row), self.3.float(row))
    }
}

/// `answer` gives a row's own record, and may add to the list.
fn each_listing<'py, T: Pod + Send, Listed: Pod + Send>(
    py: Python<'py>,
    mut answers: Answers<T>,
    answer: impl Fn(usize, &mut Scratch, &mut Vec<Listed>) -> T + Sync,
) -> List<'py> {
    let lists = in_chunks(py, answers.as_mut_slice(), RUN, &|first, answers| {
        let (mut scratch, mut list) = (Scratch::new(), Vec::new());
        answers.iter_mut().zip(first..).for_each(|(record, row)| *record = answer(row, &mut scratch, &mut list));
        list
    })?;
    joined(py, &lists)
}

fn each<T: Pod + Send>(
    py: Python,
    answers: Answers<T>,
    answer: impl Fn(usize, &mut Scratch) -> T + Sync,
) -> PyResult<()> {
    each_listing::<T, u8>(py, answers, |row, scratch, _| answer(row, scratch)).map(drop)
}

/// Returns how many it added.
fn add<T: From<Found>, Found: Copy>(list: &mut Vec<T>, found: &[Found]) -> u32 {
    list.extend(found.iter().copied().map(T::from));
    found.len() as u32
}

#[pyfunction]
pub fn raycast(py: Python, view: &View, rays: Rays, mut answers: Answers<Found>) -> PyResult<()> {
    let view = view.get();
    in_chunks(py, answers.as_mut_slice(), BATCH, &|first, answers| {
        let mut hits = vec![None; answers.len()];
        view.raycast_batch(&rays.batch(first, hits.len()), &mut hits);
        answers.iter_mut().zip(hits).for_each(|(answer, hit)| *answer = hit.map_or(Found::MISS, Found::from));
    })
    .map(drop)
}

#[pyfunction]
pub fn occluded(py: Python, view: &View, rays: Rays, mut answers: Answers<u8>) -> PyResult<()> {
    let view = view.get();
    in_chunks(py, answers.as_mut_slice(), BATCH, &|first, answers| {
        let mut flags = vec![false; answers.len()];
        view.occluded_batch(&rays.batch(first, flags.len()), &mut flags);
        answers.copy_from_slice(bytemuck::cast_slice(&flags));
    })
    .map(drop)
}

#[pyfunction]
pub fn all_hits<'py>(py: Python<'py>, view: &View, rays: Rays, counts: Answers<u32>) -> List<'py> {
    let view = view.get();
    each_listing(py, counts, |row, scratch, list| add::<Found, _>(list, view.all_hits(rays.one(row), scratch)))
}

#[pyfunction]
pub fn closest(py: Python, view: &View, points: Rows, max: f32, mut answers: Answers<Place>) -> PyResult<()> {
    let view = view.get();
    in_chunks(py, answers.as_mut_slice(), BATCH / 4, &|first, answers| {
        let (mut batch, mut found) = (vec![[0.0; 3]; answers.len()], vec![None; answers.len()]);
        points.read_into(first, &mut batch, |point, row| *point = row);
        view.closest_batch(&batch, max, &mut found);
        answers.iter_mut().zip(found).for_each(|(answer, found)| *answer = found.map_or(Place::MISS, Place::from));
    })
    .map(drop)
}

#[pyfunction]
pub fn inside(py: Python, view: &View, points: Rows, answers: Answers<Found>) -> PyResult<()> {
    let view = view.get();
    each(py, answers, |row, scratch| view.inside(points.floats(row), scratch).map_or(Found::MISS, Found::from))
}

#[pyfunction]
pub fn overlaps(py: Python, view: &View, shapes: Shapes, answers: Answers<u8>) -> PyResult<()> {
    let view = view.get();
    each(py, answers, |row, _| shapes.with_region(row, |region| view.overlaps(region).into()))
}

#[pyfunction]
pub fn overlap<'py>(py: Python<'py>, view: &View, shapes: Shapes, per_node: bool, counts: Answers<u32>) -> List<'py> {
    let view = view.get();
    each_listing(py, counts, |row, scratch, list: &mut Vec<Found>| {
        shapes.with_region(row, |region| match per_node {
            true => add(list, view.overlap_per_node(region, scratch)),
            false => add(list, view.overlap(region, scratch)),
        })
    })
}

#[pyfunction]
pub fn sweep(
    py: Python,
    view: &View,
    shapes: Shapes,
    directions: Rows,
    max: Rows,
    answers: Answers<Place>,
) -> PyResult<()> {
    let view = view.get();
    each(py, answers, |row, _| {
        let hit = view.sweep(Sweep::new(shapes.convex(row), directions.floats(row), max.float(row)));
        hit.map_or(Place::MISS, Place::from)
    })
}

#[pyfunction]
pub fn contacts<'py>(py: Python<'py>, view: &View, shapes: Shapes, counts: Answers<u32>) -> List<'py> {
    let view = view.get();
    each_listing(py, counts, |row, scratch, list| add::<Place, _>(list, view.contacts(shapes.convex(row), scratch)))
}

#[pyfunction]
pub fn manifolds<'py>(py: Python<'py>, view: &View, shapes: Shapes, margins: Rows, counts: Answers<u32>) -> List<'py> {
    let view = view.get();
    each_listing(py, counts, |row, scratch, list| {
        add::<Manifold, _>(list, view.manifolds(shapes.convex(row), margins.float(row), scratch))
    })
}

#[pyfunction]
pub fn move_shapes<'py>(
    py: Python<'py>,
    view: &View,
    shapes: Shapes,
    moves: (Rows, Rows),
    mover: ([f32; 3], Option<f32>, f32, f32, f32),
    answers: Answers<Moved>,
) -> List<'py> {
    let (view, (positions, by), (up, skin, max_slope, step, snap)) = (view.get(), moves, mover);
    let mover = Mover { up, skin, max_slope, step, snap };
    each_listing(py, answers, |row, scratch, list: &mut Vec<Place>| {
        let moved = view.move_shape(shapes.convex(row), positions.floats(row), by.floats(row), &mover, scratch);
        let ground = moved.ground.map_or(Place::MISS, Place::from);
        Moved { ground, position: moved.position, count: add(list, moved.hits) }
    })
}

#[pyfunction]
pub fn touches_mesh(py: Python, view: &View, other: &View, poses: Rows, answers: Answers<u8>) -> PyResult<()> {
    let (view, other) = (view.get(), other.get());
    each(py, answers, |row, _| view.touches_mesh(&other, bytemuck::cast(poses.floats::<16>(row))).into())
}

#[pyfunction]
pub fn mesh_pairs<'py>(py: Python<'py>, view: &View, other: &View, poses: Rows, counts: Answers<u32>) -> List<'py> {
    let (view, other) = (view.get(), other.get());
    each_listing(py, counts, |row, scratch, list| {
        let pairs = view.mesh_pairs(&other, bytemuck::cast(poses.floats::<16>(row)), scratch);
        list.extend(pairs.iter().map(|pair| [pair.own, pair.other].map(Found::from)));
        pairs.len() as u32
    })
}
