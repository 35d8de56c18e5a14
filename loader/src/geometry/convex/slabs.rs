//! Culls eight boxes against slabs that fit a shape more closely than its bounds do (Klosowski et al. 1998).
//!
//! Beside fine detail, the corners of those bounds hold thousands of triangles that the shape never touches. Elsewhere
//! the slabs would cost more than they save, so they are made only once a traversal has been to many leaves.

use bvhcook_format::three;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::{ConvexShape, Inner};
use crate::geometry::wide::{self, PAD, dot, minus, splat};
use crate::geometry::{Boxes, Costs, Vector};

const MANY_LEAVES: u32 = 48;
const MOST_SLABS: usize = 28;

/// In the shape's own space: through the faces of a cube, its edges and its corners.
const DIRECTIONS: [[i8; 3]; 13] = [
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
    [0, 1, 1],
    [0, 1, -1],
    [1, 0, 1],
    [1, 0, -1],
    [1, 1, 0],
    [1, -1, 0],
    [1, 1, 1],
    [1, 1, -1],
    [1, -1, 1],
    [1, -1, -1],
];

/// The points whose product with `axis` is within a half width of a middle.
#[derive(Clone, Copy, Default)]
struct Slab {
    axis: [f32; 3],
    /// The middle and the half width: for the whole shape, and for the thin one.
    spans: [(f32, f32); 2],
    /// How far the shape moves for each unit along `axis`.
    pace: f32,
}

struct Fitted {
    center: [f32; 3],
    size: f32,
    slabs: [Slab; MOST_SLABS],
    len: usize,
}

/// For one traversal.
#[derive(Default)]
pub struct Slabs {
    leaves: u32,
    fitted: Option<Fitted>,
}

impl Slabs {
    /// A triangle matters only if both the shape and a thin one with the same centre meet it.
    ///
    /// `heading` is of unit length, or zero.
    #[inline(always)]
    pub fn count_leaf(&mut self, shapes: [&ConvexShape; 2], heading: &Vector) {
        self.leaves = self.leaves.wrapping_add(1);
        if self.leaves == MANY_LEAVES {
            self.fit(shapes, *heading);
        }
    }

    #[inline(never)]
    fn fit(&mut self, shapes @ [shape, _]: [&ConvexShape; 2], heading: Vector) {
        let (count, faces) = match shape.inner {
            Inner::Box => (3, &[][..]),
            Inner::Cylinder => (5, &[][..]),
            Inner::Hull(hull, _) if !hull.faces.is_empty() => (0, &hull.faces[..]),
            _ => (DIRECTIONS.len(), &[][..]),
        };
        let own = DIRECTIONS[..count].iter().filter_map(|direction| Vector(direction.map(f64::from)).unit());
        let sides = faces.iter().step_by(faces.len().div_ceil(MOST_SLABS).max(1)).map(|face| face.normal);
        let center = shape.center.rounded();
        let lost = shape.center - center.into();
        let size = (shape.size() + lost.largest()) as f32;
        let fitted = self.fitted.insert(Fitted { center, size, slabs: [Slab::default(); MOST_SLABS], len: 0 });
        for (slab, direction) in fitted.slabs.iter_mut().zip(own.chain(sides)) {
            let axis = shape.to_world(direction);
            let spans = shapes.map(|shape| {
                let (low, high) = (shape.support(-axis).dot(axis), shape.support(axis).dot(axis));
                ((low.midpoint(high) + lost.dot(axis)) as f32, ((high - low) / 2.0 + shape.radius) as f32)
            });
            // A speed that is raised to this moves the shape by less than the pad.
            let speed = axis.dot(heading) as f32;
            *slab = Slab { axis: axis.rounded(), spans, pace: speed.abs().max(PAD / 16.0).copysign(speed).recip() };
            fitted.len += 1;
        }
    }

    /// Drops the boxes that either shape does not meet within its limit.
    ///
    /// A cost is how far the thin shape surely gets, up to the first limit. So that may fall only to the second.
    #[inline(always)]
    pub fn narrow<S: Simd>(&self, simd: S, boxes: &Boxes<S>, limits: [f32; 2], costs: Costs<S>) -> Costs<S> {
        let Some(fitted) = &self.fitted else { return costs };
        let Costs { wanted, least } = fitted.costs(simd, *boxes, limits);
        Costs { wanted: costs.wanted & wanted, least: costs.least.max(least) }
    }
}

impl Fitted {
    #[inline(never)]
    fn costs<S: Simd>(&self, simd: S, Boxes { min, max }: Boxes<S>, limits: [f32; 2]) -> Costs<S> {
        simd.vectorize(
            #[inline(always)]
            || {
                let (low, high) = (minus(min, splat(simd, self.center)), minus(max, splat(simd, self.center)));
                let (middle, half) = (three!(|at| (low[at] + high[at]) * 0.5), three!(|at| (high[at] - low[at]) * 0.5));
                let pad = (wide::largest(low).max(wide::largest(high)) + self.size).mul_add(PAD, f32::MIN_POSITIVE);
                let mut enter = [f32x8::splat(simd, 0.0); 2];
                let mut leave = [f32x8::splat(simd, limits[0]), f32x8::splat(simd, limits[1])];
                for Slab { axis, spans, pace } in &self.slabs[..self.len] {
                    let along = dot(middle, splat(simd, *axis));
                    let reach = dot(half, splat(simd, three!(|at| axis[at].abs()))) + pad;
                    for (which, &(middle, half)) in spans.iter().enumerate() {
                        let (nearest, reach) = ((along - middle) * *pace, reach + half);
                        enter[which] = enter[which].max(reach.mul_add(-pace.abs(), nearest));
                        leave[which] = leave[which].min(reach.mul_add(pace.abs(), nearest));
                    }
                }
                Costs {
                    wanted: enter[0].simd_le(leave[0]) & enter[1].simd_le(leave[1]),
                    least: enter[1].min(limits[0]),
                }
            },
        )
    }
}
