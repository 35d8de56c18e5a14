//! Proves that a floor of many triangles has no hole under a shape, and measures how far it sags there.
//!
//! The triangle under the middle of a region is cut out of it. That leaves up to three convex regions, none with more
//! than 5/9 of the area (Grünbaum 1960), and each is treated alike with the triangles that reach into it. So it takes as
//! long as a sort, and T-junctions and overlaps need no care.

use alloc::vec::Vec;
use core::f64::consts::SQRT_2;
use core::ops::ControlFlow::Continue;

use bvhcook_format::three;

use super::plane::{CLEAR_ANGLE, Plane};
use crate::geometry::convex::{ConvexShape, Inner};
use crate::geometry::{Triangle, Vector};
use crate::query::View;

/// Around a circle of radius 1.
const OCTAGON: [[f64; 2]; 8] = {
    let side = SQRT_2 - 1.0;
    [[1.0, side], [side, 1.0], [-side, 1.0], [-1.0, side], [-1.0, -side], [-side, -1.0], [side, -1.0], [1.0, -side]]
};

/// The points of the plane whose product with the unit vector `inward` is at least `offset`.
#[derive(Clone, Copy, Debug)]
struct Side {
    inward: Vector,
    offset: f64,
}

impl Side {
    fn room(&self, point: Vector) -> f64 {
        self.inward.dot(point) - self.offset
    }

    fn opposite(&self) -> Self {
        Self { inward: -self.inward, offset: -self.offset }
    }
}

/// A triangle whose coordinates are the height above the plane, and two across it.
#[derive(Clone, Copy, Debug)]
struct Tile {
    triangle: Triangle,
    /// Each is moved out by the slop, which closes the cracks that rounding makes.
    sides: [Side; 3],
    key: u64,
}

impl Tile {
    /// `None` if it is seen edge on.
    fn new(triangle: Triangle, key: u64, slop: f64) -> Option<Self> {
        let (up, edges) = (Vector::AXES[0] * triangle.area.0[0].signum(), triangle.edges());
        let sides = three!(|edge| {
            let (from, to) = edges[edge];
            let inward = up.cross(to - from).unit()?;
            Some(Side { inward, offset: inward.dot(from) - slop })
        });
        (triangle.area.0[0] != 0.0).then_some(Self { triangle, sides: [sides[0]?, sides[1]?, sides[2]?], key })
    }

    /// How far it is below a point of the plane.
    fn sag(&self, point: Vector) -> f64 {
        let Triangle { corners, area, .. } = self.triangle;
        (area.dot(point - corners[0]) / area.0[0]).min(-self.triangle.span(Vector::AXES[0]).0)
    }
}

/// Room to look at a floor in.
#[derive(Clone, Debug, Default)]
pub struct Floor {
    tiles: Vec<Tile>,
    /// Two stacks: the corners of each region that is not done, and the tiles that may reach into it.
    corners: Vec<Vector>,
    reaching: Vec<usize>,
}

impl Floor {
    /// How far the triangles that lie about in the plane are below its [disc](Plane::disc), if they cover that.
    ///
    /// No move that is shorter than `depth`, less that, frees the shape.
    pub fn sag(&mut self, view: &View, shape: &ConvexShape, depth: f64, plane: &Plane) -> Option<f64> {
        let (middle, radius) = plane.disc(shape, depth)?;
        let (axes, thickness) = (plane.normal.basis(), 4.0 * CLEAR_ANGLE * (radius + shape.size()));
        let plate = |middle: Vector, radius: f64| {
            let half = [thickness, radius, radius].map(|half| half + 2.0 * plane.slop);
            ConvexShape { inner: Inner::Box, center: middle, axes, half, radius: 0.0 }
        };
        // A wide disc may cross much detail, and most fail at their rim.
        if radius > shape.size() / 8.0 {
            for way in [axes[1], -axes[1], axes[2], -axes[2]] {
                self.gather(view, shape.center, plane, &plate(middle + way * radius, 0.0))?;
            }
        }
        self.gather(view, shape.center, plane, &plate(middle, radius))?;
        self.corners.clear();
        self.corners.extend(OCTAGON.map(|[x, y]| Vector([0.0, x, y]) * radius));
        self.reaching.clear();
        self.reaching.extend(0..self.tiles.len());
        self.cover(0, 0, plane.slop)
    }

    /// Finds the tiles that touch a plate, which is seen from `origin` as the plane is. `None` if there are none.
    fn gather(&mut self, view: &View, origin: Vector, plane: &Plane, plate: &ConvexShape) -> Option<()> {
        let (underside, upright) =
            (Plane { normal: -plane.normal, ..*plane }, ConvexShape { axes: Vector::AXES, ..*plate });
        self.tiles.clear();
        view.near_shape(&plate.moved(origin), &mut |found| {
            let triangle = found.seen_from(origin);
            let is_in_plane = plane.hides_all(&triangle) && underside.hides_all(&triangle);
            if is_in_plane && !view.culls(found.triangle, triangle.shows_front()) {
                let corners = triangle.seen_from(plate.center).corners;
                let triangle =
                    Triangle::new(three!(|at| Vector(three!(|row| plate.axes[row].dot(corners[at])))), false);
                // Culling lets others through as well, and which ones depends on the tree.
                if upright.touches(&triangle) {
                    self.tiles.extend(Tile::new(triangle, found.triangle.key(), plane.slop));
                }
            }
            Continue(())
        });
        (!self.tiles.is_empty()).then_some(())
    }

    /// The sag of the region at the top of the stacks, which starts at these indices. `None` if it has a hole.
    fn cover(&mut self, mut first_corner: usize, mut first_tile: usize, slop: f64) -> Option<f64> {
        let Some(middle) = centroid(&self.corners[first_corner..], slop) else { return Some(0.0) };
        let tiles = self.reaching[first_tile..].iter().map(|&index| &self.tiles[index]);
        let under = tiles.filter(|tile| tile.sides.iter().all(|side| side.room(middle) >= 0.0));
        let tile = *under.min_by(|a, b| a.sag(middle).total_cmp(&b.sag(middle)).then(a.key.cmp(&b.key)))?;
        let mut sag = 0.0;
        for side in tile.sides {
            if self.corners[first_corner..].iter().any(|&corner| side.room(corner) < 0.0) {
                let (corners, tiles) = self.push_part(first_corner, first_tile, &side.opposite());
                sag = self.cover(corners, tiles, slop)?.max(sag);
                self.corners.truncate(corners);
                self.reaching.truncate(tiles);
                (first_corner, first_tile) = self.push_part(first_corner, first_tile, &side);
            }
        }
        Some(self.corners[first_corner..].iter().fold(sag, |sag, &corner| tile.sag(corner).max(sag)))
    }

    /// Adds the part of the top region that is within `side`, and returns where that starts.
    fn push_part(&mut self, first_corner: usize, first_tile: usize, side: &Side) -> (usize, usize) {
        let (corners, tiles) = (self.corners.len(), self.reaching.len());
        let mut from = self.corners[corners - 1];
        for at in first_corner..corners {
            let to = self.corners[at];
            let (before, after) = (side.room(from), side.room(to));
            if (before < 0.0) != (after < 0.0) {
                self.corners.push(from + (to - from) * (before / (before - after)));
            }
            self.corners.extend((after >= 0.0).then_some(to));
            from = to;
        }
        for at in first_tile..tiles {
            let index = self.reaching[at];
            self.reaching.extend((self.tiles[index].triangle.span(side.inward).1 > side.offset).then_some(index));
        }
        (corners, tiles)
    }
}

/// Of a convex polygon that runs counter-clockwise. `None` if it is no wider than a crack.
fn centroid(corners: &[Vector], slop: f64) -> Option<Vector> {
    let (&first, rest) = corners.split_first()?;
    let (mut area, mut moment, mut length) = (0.0, Vector::ZERO, 0.0);
    for pair in rest.windows(2) {
        let (a, b) = (pair[0] - first, pair[1] - first);
        (area, moment) = (area + a.turn(b), moment + (a + b) * a.turn(b));
        length = a.largest().max(b.largest()).max(length);
    }
    (area > 2.0 * slop * length).then(|| first + moment * (3.0 * area).recip())
}
