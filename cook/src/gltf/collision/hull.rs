//! The convex hull of points: Quickhull (Barber, Dobkin and Huhdanpaa 1996), on exact predicates (Shewchuk 1997).

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use robust::{Coord3D, orient3d};

use crate::flatten::weld::compact;

struct Face {
    /// Counter-clockwise from outside.
    corners: [u32; 3],
    /// The points above it that no other face has taken.
    outside: Vec<u32>,
    is_buried: bool,
}

struct Quickhull {
    points: Vec<DVec3>,
    faces: Vec<Face>,
    /// The face to the left of each edge.
    owners: HashMap<[u32; 2], usize>,
}

/// The hull's vertices, and its triangles facing out. Points in one plane give a sheet with both sides; in a line, none.
pub fn convex_hull(mut points: Vec<[f32; 3]>) -> (Vec<[f32; 3]>, Vec<[u32; 3]>) {
    points.retain(|point| Vec3::from(*point).is_finite());
    let given = points.len() as u32;
    let widened = points.iter().map(|&point| Vec3::from(point).as_dvec3()).collect();
    let mut hull = Quickhull { points: widened, faces: Vec::new(), owners: HashMap::new() };
    let Some([a, b, c, d]) = hull.tetrahedron() else { return Default::default() };
    hull.add_faces([[a, c, b], [a, b, d], [b, c, d], [c, a, d]], 0..given);
    let mut next = 0;
    while next < hull.faces.len() {
        hull.grow_from(next);
        next += 1;
    }

    let faces = hull.faces.iter().filter(|face| !face.is_buried).map(|face| face.corners);
    let mut triangles = Vec::from_iter(faces.filter(|corners| !corners.contains(&given)));
    if d == given {
        triangles.extend(triangles.clone().into_iter().map(|[a, b, c]| [a, c, b]));
    }
    (compact(&mut triangles).into_iter().map(|vertex| points[vertex as usize]).collect(), triangles)
}

fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

impl Quickhull {
    /// In proportion to how far a point is above a triangle. Its sign is exact.
    fn height(&self, [a, b, c]: [u32; 3], point: u32) -> f64 {
        let [a, b, c, point] = [a, b, c, point].map(|index| {
            let DVec3 { x, y, z } = self.points[index as usize];
            Coord3D { x, y, z }
        });
        -orient3d(a, b, c, point)
    }

    /// Its last corner is above the first three. For points in one plane that is a new one, which makes them a pyramid.
    fn tetrahedron(&mut self) -> Option<[u32; 4]> {
        let count = self.points.len() as u32;
        let furthest = |distance: &dyn Fn(u32) -> f64| (0..count).max_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        let at = |index: u32| self.points[index as usize];
        let a = furthest(&|point| at(point).x)?;
        let b = furthest(&|point| at(point).distance_squared(at(a)))?;
        let normal = |point: u32| (at(b) - at(a)).cross(at(point) - at(a));
        let c = furthest(&|point| normal(point).length_squared())?;
        let mut d = furthest(&|point| self.height([a, b, c], point).abs())?;
        if self.height([a, b, c], d) == 0.0 {
            let apex = at(a) + normal(c).try_normalize()? * (at(a).length() + at(b).length());
            self.points.push(apex);
            d = count;
        }
        let height = self.height([a, b, c], d);
        (height != 0.0).then_some(if height > 0.0 { [a, b, c, d] } else { [a, c, b, d] })
    }

    /// Gives each of `points` to the first of the new faces that it is above. The others are inside.
    fn add_faces(&mut self, triangles: impl IntoIterator<Item = [u32; 3]>, points: impl IntoIterator<Item = u32>) {
        let first = self.faces.len();
        for corners in triangles {
            self.owners.extend(edges(corners).map(|edge| (edge, self.faces.len())));
            self.faces.push(Face { corners, outside: Vec::new(), is_buried: false });
        }
        for point in points {
            if let Some(face) =
                (first..self.faces.len()).find(|&face| self.height(self.faces[face].corners, point) > 0.0)
            {
                self.faces[face].outside.push(point);
            }
        }
    }

    /// Replaces the faces that see this one's furthest point with a cone from their horizon to that point.
    fn grow_from(&mut self, start: usize) {
        let Face { corners, outside, .. } = &self.faces[start];
        let heights = outside.iter().map(|&point| (self.height(*corners, point), point));
        let Some((_, eye)) = heights.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        let (mut pending, mut cone, mut orphans) = (vec![start], Vec::new(), Vec::new());
        self.faces[start].is_buried = true;
        while let Some(face) = pending.pop() {
            orphans.extend(std::mem::take(&mut self.faces[face].outside));
            for [a, b] in edges(self.faces[face].corners) {
                let neighbour = self.owners[&[b, a]];
                if self.faces[neighbour].is_buried {
                    continue;
                }
                if self.height(self.faces[neighbour].corners, eye) > 0.0 {
                    self.faces[neighbour].is_buried = true;
                    pending.push(neighbour);
                } else {
                    cone.push([a, b, eye]);
                }
            }
        }
        self.add_faces(cone, orphans);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn is_closed_and_holds_every_point_however_many_share_a_plane_or_a_line() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..400 {
            let steps = [3, 5, 1000][round % 3];
            let points = Vec::from_iter((0..12 + round).map(|_| [0; 3].map(|_| rng.i32(0..steps) as f32)));
            let (vertices, triangles) = convex_hull(points.clone());
            let all_edges: HashSet<_> = triangles.iter().flat_map(|&corners| edges(corners)).collect();
            assert_eq!((all_edges.len(), triangles.len()), (3 * triangles.len(), 2 * vertices.len() - 4));
            assert!(all_edges.iter().all(|&[a, b]| all_edges.contains(&[b, a])));
            for corners in triangles {
                let [a, b, c] = corners.map(|corner| Vec3::from(vertices[corner as usize]).as_dvec3());
                let normal = (b - a).cross(c - a);
                assert_ne!(normal, DVec3::ZERO);
                assert!(points.iter().all(|&point| normal.dot(Vec3::from(point).as_dvec3() - a) <= 0.0));
            }
        }
    }

    #[test]
    fn flat_points_give_both_sides_of_their_outline_and_a_line_gives_nothing() {
        let square = [[1.0, 5.0, 1.0], [0.0, 5.0, 0.0], [2.0, 5.0, 0.0], [2.0, 5.0, 2.0], [0.0, 5.0, 2.0]];
        let (vertices, triangles) = convex_hull(square.into());
        assert_eq!((&vertices[..], triangles.len()), (&square[1..], 4));
        for count in 0..4 {
            assert!(convex_hull((0..count).map(|step| [step as f32; 3]).collect()).1.is_empty());
        }
    }
}
