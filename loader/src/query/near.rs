//! Finds the triangles that may touch a region: the one traversal behind overlaps and contacts.

use core::ops::ControlFlow;

use bvhcook_format::{Points, Triangles, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

use crate::geometry::convex::{ConvexShape, Slabs};
use crate::geometry::probe::Volume;
use crate::geometry::wide::{Found, Leaf, PAD, dot, splat};
use crate::geometry::{Boxes, Costs, Space, Vector};
use crate::traverse::{Kernel, Scope, Tuned};
use crate::traverse::{Query, Verdict, single};
use crate::{TriangleRef, View};

/// Is given each triangle at least once, in no fixed order.
pub type Visit<'v> = &'v mut dyn FnMut(&Found) -> ControlFlow<()>;

enum Sieve<'p> {
    Shape(Volume<'p>, &'p ConvexShape<'p>),
    Planes(&'p [[f32; 4]]),
}

impl View<'_> {
    pub(super) fn near_shape(&self, shape: &ConvexShape, visit: Visit) {
        self.near(&Sieve::Shape(Volume::new(shape), shape), visit);
    }

    pub(super) fn near_frustum(&self, planes: &[[f32; 4]], visit: Visit) {
        self.near(&Sieve::Planes(planes), visit);
    }

    #[inline(never)]
    fn near(&self, sieve: &Sieve, visit: Visit) {
        self.run(Near { sieve, visit });
    }
}

struct Near<'n, 'v> {
    sieve: &'n Sieve<'n>,
    visit: Visit<'v>,
}

impl Kernel for Near<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(self, simd: S, scope: &Scope<'a>) {
        single::run::<S, L, _>(
            simd,
            scope,
            &mut NearQuery { near: self, leaf: Leaf::blank(simd), slabs: Slabs::default() },
        );
    }
}

struct NearQuery<'n, 'v, S: Simd> {
    near: Near<'n, 'v>,
    leaf: Leaf<S>,
    slabs: Slabs,
}

/// The points that are surely outside a plane. Where a product overflows, so does the pad, and none is.
#[inline(always)]
fn outside<S: Simd>(simd: S, &[a, b, c, d]: &[f32; 4], points: Points<S>) -> mask32x8<S> {
    let size = dot(three!(|axis| points[axis].abs()), splat(simd, [a.abs(), b.abs(), c.abs()])) + d.abs();
    (dot(points, splat(simd, [a, b, c])) + d).simd_lt(size.mul_sub(-PAD / 16.0, f32::MIN_POSITIVE))
}

impl<S: Simd> Query<S> for NearQuery<'_, '_, S> {
    const CHEAPEST_FIRST: bool = false;

    #[inline(always)]
    fn limit(&self) -> f32 {
        0.0
    }

    #[inline(always)]
    fn boxes(&self, simd: S, boxes: &Boxes<S>) -> Costs<S> {
        let wanted = match self.near.sieve {
            Sieve::Shape(volume, _) => volume.boxes(simd, boxes),
            Sieve::Planes(planes) => {
                let mut wanted = mask32x8::splat(simd, true);
                for plane in *planes {
                    let deepest = three!(|axis| if plane[axis] < 0.0 { boxes.min[axis] } else { boxes.max[axis] });
                    wanted &= !outside(simd, plane, deepest);
                }
                wanted
            }
        };
        self.slabs.narrow(simd, boxes, [0.0; 2], Costs { wanted, least: f32x8::splat(simd, 0.0) })
    }

    #[inline(always)]
    fn read_triangles(&mut self, leaf: &impl Triangles<S>, space: &Space) {
        self.leaf = Leaf::read(leaf, space);
    }

    #[inline(always)]
    fn cull_triangles(&mut self, simd: S, lanes: u32) -> u32 {
        match self.near.sieve {
            Sieve::Shape(volume, shape) => {
                self.slabs.count_leaf([shape; 2], &Vector::ZERO);
                volume.triangles(simd, &self.leaf, lanes)
            }
            Sieve::Planes(planes) => {
                let mut lanes = u32::MAX;
                for plane in *planes {
                    let [a, b, c] = three!(|corner| outside(simd, plane, self.leaf.0[corner]));
                    lanes &= !((a & b & c).to_bitmask() as u32);
                }
                lanes
            }
        }
    }

    #[inline(always)]
    fn test_exactly(&mut self, _: S, _: &Scope, lane: usize, triangle: TriangleRef) -> Verdict {
        match (self.near.visit)(&self.leaf.found(lane, triangle)) {
            ControlFlow::Continue(()) => Verdict::Unchanged,
            ControlFlow::Break(()) => Verdict::Finished,
        }
    }
}
