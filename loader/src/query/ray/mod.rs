//! Ray queries.

mod all;
mod cost;
mod crossing;
mod many;
mod packet;
mod query;
mod slabs;
mod together;

use core::marker::PhantomData;

use bvhcook_format::Layout;
pub use cost::RayCost;
use fearless_simd::Simd;
use query::{Any, Collect, Nearest, RayQuery};
pub(crate) use slabs::Slabs;

use crate::view::Job;
use crate::walk::single;
use crate::{TriangleRef, View};

/// The points `origin + t × direction`, for `min ≤ t ≤ max`.
///
/// A ray misses if it has a NaN, a zero or infinite direction, or an origin beyond 2¹⁰¹.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Ray {
    /// Where `t` is 0.
    pub origin: [f32; 3],
    /// The lowest `t` that counts.
    pub min: f32,
    /// Of any length: `t` is in lengths of it.
    pub direction: [f32; 3],
    /// The highest `t` that counts.
    pub max: f32,
}

impl Ray {
    /// From `origin` on, without end.
    pub fn new(origin: impl Into<[f32; 3]>, direction: impl Into<[f32; 3]>) -> Self {
        Self { origin: origin.into(), min: 0.0, direction: direction.into(), max: f32::INFINITY }
    }

    /// The segment between two points, with `t` from 0 to 1.
    pub fn between(from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>) -> Self {
        let (from, to) = (from.into(), to.into());
        Self::new(from, core::array::from_fn(|axis| to[axis] - from[axis])).range(0.0, 1.0)
    }

    /// The same line, for `min ≤ t ≤ max`.
    #[must_use]
    pub fn range(self, min: f32, max: f32) -> Self {
        Self { min, max, ..self }
    }

    /// The point at `t`.
    pub fn at(&self, t: f32) -> [f32; 3] {
        core::array::from_fn(|axis| self.origin[axis] + t * self.direction[axis])
    }
}

/// Where a ray meets a triangle. [`View::normal`], [`View::corners`] and [`View::source`] tell more.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Hit {
    /// How far along the ray, in lengths of its direction.
    pub t: f32,
    /// The weights of the triangle's second and third corners, in glTF's order.
    pub barycentric: [f32; 2],
    /// Whether the ray meets the triangle's front.
    pub front_face: bool,
    /// The triangle.
    pub triangle: TriangleRef,
}

impl Hit {
    /// `None` for a hit on no triangle. Only the tag is chosen, so this is a copy and one conditional move.
    #[inline(always)]
    fn if_real(self) -> Option<Self> {
        let mut hit = Some(self);
        if self.triangle == TriangleRef::NONE {
            hit = None;
        }
        hit
    }
}

impl From<&Hit> for TriangleRef {
    fn from(hit: &Hit) -> Self {
        hit.triangle
    }
}

impl View<'_> {
    /// The nearest hit. Of several at one `t`, the triangle with the lowest id.
    pub fn raycast(&self, ray: Ray) -> Option<Hit> {
        self.trace_alone::<Nearest>(&ray)
    }

    /// Whether the ray hits anything. Quicker than [`View::raycast`].
    pub fn occluded(&self, ray: Ray) -> bool {
        self.trace_alone::<Any>(&ray)
    }

    /// [`View::raycast`] for each ray: the same answers, sooner.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn raycast_batch(&self, rays: &[Ray], hits: &mut [Option<Hit>]) {
        self.raycast_batch_into(rays, hits);
    }

    /// [`View::raycast_batch`], straight into records of the caller's own type. Each type compiles the walk again.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn raycast_batch_into<T: From<Option<Hit>>>(&self, rays: &[Ray], hits: &mut [T]) {
        self.answer_rays::<Nearest, T>(rays, hits, |ray| self.raycast(ray), |hit| hit);
    }

    /// [`View::occluded`] for each ray: the same answers, sooner.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn occluded_batch(&self, rays: &[Ray], occluded: &mut [bool]) {
        self.answer_rays::<Any, bool>(rays, occluded, |ray| self.occluded(ray), |hit| hit.is_some());
    }

    #[inline(always)]
    fn trace_alone<C: Collect + Default>(&self, ray: &Ray) -> C::Answer {
        match self.is_flat() {
            true => self.run_widest(One::<C, true>(ray, PhantomData)),
            false => self.run_widest(One::<C, false>(ray, PhantomData)),
        }
    }
}

struct One<'r, C, const FLAT: bool>(&'r Ray, PhantomData<C>);

impl<C: Collect + Default, const FLAT: bool> Job for One<'_, C, FLAT> {
    type Output = C::Answer;

    #[inline(always)]
    fn run<'a, S: Simd, L: Layout<'a>>(self, simd: S, view: &View<'a>) -> C::Answer {
        let mut query = RayQuery::<_, _, false>::new(simd, C::default(), view.filter.cull);
        if query.aim(simd, self.0) {
            single::run_main_first::<S, L, _, FLAT>(simd, view, &mut query);
        }
        query.collector.answer()
    }
}
