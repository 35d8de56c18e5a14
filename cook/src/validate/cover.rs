//! Decides whether boxes together cover a triangle.

use glam::{DVec3, Vec3};

use crate::build::Aabb;

/// Boxes grow by this much of a triangle's coordinates: far above the roundings of `f64` here, and far below one of
/// `f32`, so boxes that meet leave no crack and boxes that do not meet leave a gap.
const TOLERANCE: f64 = 1.0 / (1u64 << 40) as f64;
/// The proof may look at each box this many times. A cook's boxes take a few dozen.
const PATIENCE: usize = 2048;

#[derive(Clone, Copy)]
struct Cell {
    min: DVec3,
    max: DVec3,
}

/// Scratch memory, kept from one triangle to the next.
#[derive(Default)]
pub struct Cover {
    cells: Vec<Cell>,
    /// The convex parts that are not yet covered: where each starts in `vertices`, and how many cells may touch it.
    pending: Vec<(usize, usize)>,
    vertices: Vec<DVec3>,
    part: Vec<DVec3>,
    inside: Vec<DVec3>,
}

impl Cover {
    /// Takes the box around the middle of a part away from it, until nothing is left. `None` if patience runs out.
    pub fn covers(&mut self, corners: [[f32; 3]; 3], boxes: impl Iterator<Item = Aabb>) -> Option<bool> {
        let corners = corners.map(|corner| Vec3::from(corner).as_dvec3());
        let slack = corners[0].abs().max(corners[1].abs()).max(corners[2].abs()) * TOLERANCE;
        self.cells.clear();
        self.cells.extend(boxes.map(|Aabb { min, max }| Cell {
            min: min.truncate().as_dvec3() - slack,
            max: max.truncate().as_dvec3() + slack,
        }));
        self.vertices.clear();
        self.vertices.extend(corners);
        self.pending.clear();
        self.pending.push((0, self.cells.len()));
        let mut patience = PATIENCE * (self.cells.len() + 1);
        while let Some((start, near)) = self.pending.pop() {
            // Clipping a part costs about as much as looking at this many boxes.
            patience = patience.checked_sub(near + 16)?;
            self.part.clear();
            self.part.extend(self.vertices.drain(start..));
            let bounds = self.part.iter().fold(Cell { min: DVec3::MAX, max: DVec3::MIN }, |bounds, &vertex| Cell {
                min: bounds.min.min(vertex),
                max: bounds.max.max(vertex),
            });
            let middle = self.part.iter().sum::<DVec3>() / self.part.len() as f64;
            let near = keep_touching(&mut self.cells[..near], &bounds);
            let holds_middle = |cell: &Cell| (cell.min.cmple(middle) & middle.cmple(cell.max)).all();
            let Some(chosen) = self.cells[..near].iter().position(holds_middle) else { return Some(false) };
            self.cells.swap(chosen, near - 1);
            let cell = self.cells[near - 1];
            for axis in 0..3 {
                if bounds.min[axis] < cell.min[axis] {
                    self.cut_off(axis, cell.min[axis], -1.0, near - 1);
                }
                if bounds.max[axis] > cell.max[axis] {
                    self.cut_off(axis, cell.max[axis], 1.0, near - 1);
                }
            }
        }
        Some(true)
    }

    /// Moves what lies strictly beyond a plane from `part` to `pending` (Sutherland and Hodgman 1974).
    fn cut_off(&mut self, axis: usize, plane: f64, outward: f64, near: usize) {
        let beyond = |vertex: DVec3| (vertex[axis] - plane) * outward > 0.0;
        let (start, Some(&(mut last))) = (self.vertices.len(), self.part.last()) else { return };
        self.inside.clear();
        for &vertex in &self.part {
            if beyond(vertex) != beyond(last) {
                let mut crossing = last + (vertex - last) * ((plane - last[axis]) / (vertex[axis] - last[axis]));
                crossing[axis] = plane;
                self.vertices.push(crossing);
                self.inside.push(crossing);
            }
            if beyond(vertex) { &mut self.vertices } else { &mut self.inside }.push(vertex);
            last = vertex;
        }
        std::mem::swap(&mut self.part, &mut self.inside);
        if self.vertices.len() > start {
            self.pending.push((start, near));
        }
    }
}

/// Moves the cells that touch `bounds` to the front, and counts them. The parts that wait lower in the stack own
/// longer prefixes, so this does not change which cells they have.
fn keep_touching(cells: &mut [Cell], bounds: &Cell) -> usize {
    let mut kept = 0;
    for index in 0..cells.len() {
        if (cells[index].min.cmple(bounds.max) & bounds.min.cmple(cells[index].max)).all() {
            cells.swap(index, kept);
            kept += 1;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn aabb([min, max]: [[f32; 3]; 2]) -> Aabb {
        bvhcook_format::Bounds { min, max }.into()
    }

    /// A grid of boxes with some missing covers a triangle unless a missing one holds a point of it.
    #[test]
    fn agrees_with_point_samples_on_grids_with_holes() {
        let (mut random, mut outcomes) = (fastrand::Rng::with_seed(1), [0; 2]);
        for _ in 0..400 {
            // No corner is near a plane, and few edges only graze a cell.
            let corners = [(); 3].map(|()| [(); 3].map(|()| f32::from(random.u8(0..4)) + 0.3 + 0.4 * random.f32()));
            let holes = [(); 3].map(|()| [(); 3].map(|()| f32::from(random.u8(0..4))));
            let cells = (0..64u8).map(|index| [index & 3, index >> 2 & 3, index >> 4].map(f32::from));
            let boxes = cells.filter(|cell| !holes.contains(cell));
            let covered = Cover::default().covers(corners, boxes.map(|at| aabb([at, at.map(|v| v + 1.0)])));

            let [a, b, c] = corners.map(Vec3::from);
            let points = (0..=100).flat_map(|u| (0..=100 - u).map(move |v| (u as f32 / 100.0, v as f32 / 100.0)));
            let points = points.map(|(u, v)| a + (b - a) * u + (c - a) * v);
            let distance = |point: Vec3, hole: [f32; 3]| (point - Vec3::from(hole) - 0.5).abs().max_element();
            let nearest = points.flat_map(|point| holes.map(|hole| distance(point, hole))).fold(f32::MAX, f32::min);
            if !(0.5..0.55).contains(&nearest) {
                assert_eq!(covered, Some(nearest > 0.5), "{corners:?} with holes at {holes:?}");
                outcomes[usize::from(nearest > 0.5)] += 1;
            }
        }
        assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
    }

    #[test]
    fn a_gap_of_one_rounding_is_found() {
        let triangle = [[0.0, 0.0, 5.0], [100.0, 0.0, 5.0], [0.0, 100.0, 5.0]];
        for (start, covered) in [(30.0, true), (30f32.next_up(), false)] {
            let halves = [[[0.0, 0.0, 5.0], [30.0, 100.0, 5.0]], [[start, 0.0, 5.0], [100.0, 70.0, 5.0]]];
            assert_eq!(Cover::default().covers(triangle, halves.into_iter().map(aabb)), Some(covered));
        }
    }
}
