//! Groups the triangles that a shape touches into surfaces.
//!
//! Eroded by its depth in the deepest triangle, the shape touches that one and is in no other. So the plane between the
//! two is a real surface's, and never a seam's. It speaks for every triangle that lies behind it: the rest of a floor,
//! the buried sides of its blocks, the far side of a dome. The deepest of those that are left gives the next plane.

use alloc::vec::Vec;
use core::ops::ControlFlow::Continue;

use super::floor::Floor;
use super::plane::Plane;
use crate::geometry::convex::{ConvexShape, Penetration, Polytope};
use crate::geometry::wide::Found;
use crate::geometry::{Triangle, TriangleRef, Vector};
use crate::query::{Contact, View};

/// Only this many planes are tried, deepest first. It keeps the work linear.
const MOST_PLANES: usize = 32;

/// A triangle as seen from the shape's centre.
#[derive(Clone, Copy, Debug)]
pub struct Nearby {
    pub triangle: Triangle,
    pub source: TriangleRef,
    known: Known,
}

/// What the search for earlier planes found out about a triangle.
#[derive(Clone, Copy, Debug)]
enum Known {
    Nothing,
    /// The shape is less deep in it than this.
    Below(f64),
    Exactly(Penetration),
}

/// All is as seen from the shape's centre.
pub struct Surface {
    /// Its deepest triangle, and a point of that.
    pub nearby: Nearby,
    pub point: Vector,
    pub normal: Vector,
    /// Negative where they are apart.
    pub depth: f64,
    /// How far rounding to `f32` may have moved things.
    pub slop: f64,
}

impl Surface {
    pub fn contact(&self, shape: &ConvexShape) -> Contact {
        Contact {
            depth: self.depth.max(0.0) as f32 + 0.0,
            point: (self.point + shape.center).rounded(),
            normal: self.normal.rounded(),
            barycentric: self.nearby.triangle.barycentric(self.point),
            front_face: self.nearby.triangle.shows_front(),
            triangle: self.nearby.source,
        }
    }
}

/// Room to find surfaces in.
#[derive(Clone, Debug, Default)]
pub struct Surfaces {
    found: Vec<Found>,
    /// The key and the index of each.
    order: Vec<(u64, usize)>,
    nearby: Vec<Nearby>,
    planes: Vec<Plane>,
    polytope: Polytope,
    floor: Floor,
}

impl Surfaces {
    /// Gives `visit` each surface within `margin` of the shape, and the triangles that it speaks for.
    ///
    /// Those come in no fixed order, and may include some that are beyond the margin.
    pub fn each(&mut self, view: &View, shape: &ConvexShape, margin: f64, visit: &mut dyn FnMut(&Surface, &[Nearby])) {
        let Self { found, order, nearby, planes, polytope, floor } = self;
        found.clear();
        view.near_shape(&shape.eroded(-margin - shape.size() / f64::from(1 << 18)), &mut |one| {
            found.push(*one);
            Continue(())
        });
        // From here on, nothing depends on the tree.
        order.clear();
        order.extend(found.iter().enumerate().map(|(index, found)| (found.triangle.key(), index)));
        order.sort_unstable_by_key(|&(key, _)| key);
        order.dedup_by_key(|&mut (key, _)| key);
        nearby.clear();
        nearby.extend(order.iter().map(|&(_, index)| &found[index]).map(|found| Nearby {
            triangle: found.seen_from(shape.center),
            source: found.triangle,
            known: Known::Nothing,
        }));
        nearby.retain(|nearby| !view.culls(nearby.source, nearby.triangle.shows_front()));
        planes.clear();
        // No move that frees the shape is shorter than `needed`, so a contact that is no deeper is honest.
        let (mut done, mut needed) = (0, 0.0);
        while planes.len() < MOST_PLANES {
            let left = &mut nearby[done..];
            let Some((index, Penetration { erosion, normal, is_face })) = deepest(shape, left, -margin) else { return };
            let leader @ Nearby { triangle, .. } = left[index];
            let point = shape.eroded(erosion.max(0.0)).contact_point(&triangle, normal);
            let plane = Plane { point, normal, slop: shape.slop(&triangle) };
            // Those that are left keep their order.
            let mut count = left.len();
            for at in (0..left.len()).rev() {
                if at != index && !plane.hides_all(&left[at].triangle) {
                    count -= 1;
                    left.swap(at, count);
                }
            }
            // An edge that lies in a deeper surface, as the foot of a ramp does in a floor, is a seam too.
            if is_face || !planes.iter().any(|deeper| deeper.hides(point)) {
                let depth = if erosion <= shape.radius && shape.is_round() {
                    erosion
                } else {
                    shape.overlap(&triangle, normal)
                };
                let mut surface = Surface { nearby: leader, point, normal, depth, slop: plane.slop };
                needed = erosion.min(shape.half_width()).max(needed);
                if depth > needed + plane.slop
                    && !plane.encloses(shape, depth, &triangle)
                    && let Some((aside, shorter)) = polytope.way_out(shape, &triangle, depth - plane.slop)
                {
                    // There is a shorter way out of this triangle. Among others that may be no real normal, but the
                    // shape is still at least that deep, and a floor without a hole proves more.
                    let moved = aside * (shorter + plane.slop);
                    let blocks = |Nearby { triangle, .. }: &Nearby| {
                        shape.touches(&triangle.seen_from(moved)) && shape.touches(triangle)
                    };
                    let by_floor = floor.sag(view, shape, depth, &plane).map(|sag| depth - (sag - plane.slop).max(0.0));
                    (surface.normal, surface.depth) = match by_floor.filter(|&depth| depth > shorter) {
                        Some(depth) => (normal, needed.max(depth)),
                        None if !planes.is_empty() || nearby.iter().any(blocks) => (normal, needed.max(shorter)),
                        None => (aside, shorter),
                    };
                }
                needed = needed.max(surface.depth - plane.slop);
                visit(&surface, &nearby[done..done + count]);
            }
            planes.push(plane);
            done += count;
        }
    }
}

/// Of those that tie, a face goes before an edge, and then the first.
#[inline]
fn deepest(shape: &ConvexShape, nearby: &mut [Nearby], least: f64) -> Option<(usize, Penetration)> {
    let (mut best, mut bounds, tie) = (None, None, shape.resolution());
    let surely = nearby.iter().fold(least, |surely, nearby| match nearby.known {
        Known::Exactly(it) => surely.max(it.erosion - tie),
        _ => surely,
    });
    for (index, Nearby { triangle, known, .. }) in nearby.iter_mut().enumerate() {
        let (mut deeper, mut wanted) = (least, surely);
        if let Some((_, Penetration { erosion, normal, is_face }, height)) = best {
            // The eroded shape is before the best's plane, so it is no deeper in anything behind that.
            if triangle.span(normal).1 <= height + tie && (is_face || !triangle.has_normal(normal)) {
                continue;
            }
            if erosion > shape.half_width() / 8.0
                && triangle.is_outside(bounds.get_or_insert_with(|| shape.eroded(erosion - 2.0 * tie).bounds()))
            {
                continue;
            }
            deeper = erosion + tie;
            wanted = if is_face { deeper } else { surely.max(erosion - tie) };
        }
        let ask = |least: f64| shape.penetration(triangle, least).map_or(Known::Below(least), Known::Exactly);
        match *known {
            Known::Nothing => *known = ask(wanted),
            // It asks for less than it wants, so that the answer serves the next few planes too.
            Known::Below(most) if most > wanted => *known = ask(wanted - (wanted - least) / 8.0),
            _ => {}
        }
        if let Known::Exactly(it) = *known
            && it.erosion >= if it.is_face { wanted } else { wanted.max(deeper) }
        {
            (best, bounds) = (Some((index, it, triangle.span(it.normal).1)), None);
        }
    }
    best.map(|(index, penetration, _)| (index, penetration))
}
