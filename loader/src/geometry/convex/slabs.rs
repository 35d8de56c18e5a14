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

/// The points whose product with `axis` is within `half` of `middle`.
#[derive(Clone, Copy, Default)]
struct Slab {
    axis: [f32; 3],
    middle: f32,
    half: f32,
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
    /// `heading` is of unit length, or zero.
    #[inline(always)]
    pub fn count_leaf(&mut self, shape: &ConvexShape, heading: &Vector) {
        self.leaves = self.leaves.wrapping_add(1);
        if self.leaves == MANY_LEAVES {
            self.fit(shape, *heading);
        }
    }

    #[inline(never)]
    fn fit(&mut self, shape: &ConvexShape, heading: Vector) {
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
            let (low, high) = (shape.support(-axis).dot(axis), shape.support(axis).dot(axis));
            // A speed that is raised to this moves the shape by less than the pad.
            let speed = axis.dot(heading) as f32;
            *slab = Slab {
                axis: axis.rounded(),
                middle: (low.midpoint(high) + lost.dot(axis)) as f32,
                half: ((high - low) / 2.0 + shape.radius) as f32,
                pace: speed.abs().max(PAD / 16.0).copysign(speed).recip(),
            };
            fitted.len += 1;
        }
    }

    /// Drops the boxes that the shape does not meet within `limit`. A cost is how far it surely gets.
    #[inline(always)]
    pub fn narrow<S: Simd>(&self, simd: S, boxes: &Boxes<S>, limit: f32, costs: Costs<S>) -> Costs<S> {
        let Some(fitted) = &self.fitted else { return costs };
        let (enter, leave) = fitted.window(simd, *boxes, limit);
        Costs { wanted: costs.wanted & enter.simd_le(leave), least: costs.least.max(enter) }
    }
}

impl Fitted {
    /// The part of the path in which each box may be touched.
    #[inline(never)]
    fn window<S: Simd>(&self, simd: S, Boxes { min, max }: Boxes<S>, limit: f32) -> (f32x8<S>, f32x8<S>) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (low, high) = (minus(min, splat(simd, self.center)), minus(max, splat(simd, self.center)));
                let (middle, half) = (three!(|at| (low[at] + high[at]) * 0.5), three!(|at| (high[at] - low[at]) * 0.5));
                let pad = (wide::largest(low).max(wide::largest(high)) + self.size).mul_add(PAD, f32::MIN_POSITIVE);
                let (mut enter, mut leave) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, limit));
                for slab in &self.slabs[..self.len] {
                    let nearest = (dot(middle, splat(simd, slab.axis)) - slab.middle) * slab.pace;
                    let reach = dot(half, splat(simd, three!(|at| slab.axis[at].abs()))) + (pad + slab.half);
                    enter = enter.max(reach.mul_add(-slab.pace.abs(), nearest));
                    leave = leave.min(reach.mul_add(slab.pace.abs(), nearest));
                }
                (enter, leave)
            },
        )
    }
}
