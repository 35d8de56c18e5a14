//! Tells the real edges of a surface from the seams between its triangles.
//!
//! Taken alone, a triangle pushes a shape away from its edge. That edge is a seam if another triangle passes through the
//! point of contact and carries on towards the shape. Only positions are compared, so T-junctions, overlapping faces and
//! the joints between placements need no care, and no flag is cooked.

use core::ops::ControlFlow::{Break, Continue};

use crate::View;
use crate::geometry::wide::Found;
use crate::geometry::{Solid, Touch, Triangle, Vector};

/// An angle, in radians, that is more than rounding could make.
pub const CLEAR_ANGLE: f64 = 1.0 / 1024.0;

/// Where a solid touches a triangle. All is as seen from the solid's centre.
pub struct Site<'s> {
    pub solid: &'s Solid,
    pub id: u32,
    pub triangle: Triangle,
    pub touch: Touch,
    pub point: Vector,
    pub slop: f64,
}

impl<'s> Site<'s> {
    pub fn new(solid: &'s Solid, found: &Found, touch: Touch) -> Self {
        let triangle = found.seen_from(solid.center);
        let (point, slop) = (solid.point(&triangle, &touch), solid.slop(&triangle));
        Self { solid, id: found.triangle.id, triangle, touch, point, slop }
    }

    /// Whether `test` is true of any other triangle that comes within `reach` and the slop of the point.
    ///
    /// It is asked only about those that are `wanted`, which should be the cheaper of the two.
    pub fn any_neighbour(
        &self,
        view: &View,
        reach: f64,
        wanted: impl Fn(&Triangle) -> bool,
        mut test: impl FnMut(u32, &Triangle) -> bool,
    ) -> bool {
        let (reach, mut any) = (reach + self.slop, false);
        view.near_solid(&Solid::ball(self.solid.center + self.point, reach), &mut |found| {
            let triangle = found.seen_from(self.solid.center);
            any = found.triangle.id != self.id
                && wanted(&triangle)
                && !view.culls(found.triangle, triangle.shows_front())
                && triangle.seen_from(self.point).nearest().squared() <= reach * reach
                && test(found.triangle.id, &triangle);
            if any { Break(()) } else { Continue(()) }
        });
        any
    }

    /// Whether a neighbour carries on from the point towards the solid, however slightly.
    pub fn is_overtaken_by(&self, neighbour: &Triangle) -> bool {
        neighbour.seen_from(self.point).span(self.touch.normal).1 > self.slop / 16.0
    }

    /// Whether the triangle lies wholly under a neighbour's plane, as the side of a block does under a floor of them.
    pub fn is_buried_by(&self, neighbour: &Triangle) -> bool {
        let top = self.point + neighbour.seen_from(self.point).nearest();
        neighbour.facing().is_some_and(|up| lies_behind(&self.triangle, top, up, self.slop))
    }

    /// The push from the surface around the point, if the site is clearly on a seam: the least that clears the plane of
    /// the triangle or of a neighbour that carries on from it. Only normals that `suits` count.
    pub fn surface(&self, view: &View, suits: impl Fn(Vector) -> bool) -> Option<Touch> {
        let (mut least, mut is_seam) = (Least::default(), false);
        self.any_neighbour(
            view,
            0.0,
            |other| self.is_clearly_overtaken_by(other),
            |id, other| {
                least.offer(id, self.solid.plane_touch(other).filter(|touch| suits(touch.normal)));
                is_seam = true;
                false
            },
        );
        least.offer(self.id, self.solid.plane_touch(&self.triangle).filter(|touch| suits(touch.normal)));
        least.touch().filter(|_| is_seam)
    }

    /// Whether a neighbour rises clearly before the plane through the point that has this normal.
    pub fn is_overlooked(&self, view: &View, normal: Vector) -> bool {
        self.any_neighbour(view, 0.0, |other| !lies_behind(other, self.point, normal, self.slop), |_, _| true)
    }

    /// The least push from a surface within `reach` that buries the triangle. Only normals that `suits` count.
    pub fn cover(&self, view: &View, reach: f64, suits: impl Fn(Vector) -> bool) -> Option<Touch> {
        let mut least = Least::default();
        self.each_cover(view, reach, |id, touch| least.offer(id, suits(touch.normal).then_some(touch)));
        least.touch()
    }

    /// How deep the solid is in the deepest of those surfaces.
    pub fn depth_under_covers(&self, view: &View, reach: f64) -> Option<f64> {
        let mut deepest = None;
        self.each_cover(view, reach, |_, touch| deepest = Some(touch.depth.max(deepest.unwrap_or(0.0))));
        deepest
    }

    fn each_cover(&self, view: &View, reach: f64, mut visit: impl FnMut(u32, Touch)) {
        let overtakes = |other: &Triangle| self.is_clearly_overtaken_by(other);
        self.any_neighbour(view, reach, overtakes, |id, other| {
            if let Some(touch) = self.solid.plane_touch(other).filter(|_| self.is_buried_by(other)) {
                visit(id, touch);
            }
            false
        });
    }

    /// Whether it carries on by more than rounding could make it.
    pub fn is_clearly_overtaken_by(&self, neighbour: &Triangle) -> bool {
        !lies_behind(neighbour, self.point, self.touch.normal, self.slop)
    }
}

/// The shallowest of some triangles' pushes, in whatever order they come.
#[derive(Default)]
struct Least(Option<(Touch, u32)>);

impl Least {
    fn offer(&mut self, id: u32, touch: Option<Touch>) {
        let is_less = |touch: &Touch| self.0.is_none_or(|(least, own)| (touch.depth, id) < (least.depth, own));
        self.0 = touch.filter(is_less).map(|touch| (touch, id)).or(self.0);
    }

    fn touch(&self) -> Option<Touch> {
        self.0.map(|(touch, _)| touch)
    }
}

/// Whether no corner of a triangle is clearly before the plane through `point`.
pub fn lies_behind(triangle: &Triangle, point: Vector, normal: Vector, slop: f64) -> bool {
    triangle.corners.iter().all(|&corner| normal.dot(corner - point) <= slop + CLEAR_ANGLE * (corner - point).largest())
}
