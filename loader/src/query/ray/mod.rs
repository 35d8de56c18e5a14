//! Ray queries.

mod all_hits;
mod batch;
mod cost;
mod filtered;
mod packet;
mod packet_rays;
mod packet_stream;
mod query;

use core::marker::PhantomData;

pub use cost::RayCost;
use fearless_simd::Simd;
use query::{Any, Collect, Nearest, RayQuery};

use super::View;
use crate::geometry::{Hit, Ray};
use crate::traverse::{self, Accepts, Files, Instances, Kernel, Scope, Tuned, single};

impl View<'_> {
    /// The nearest hit. Of several at one `t`, the triangle with the lowest id.
    pub fn raycast(&self, ray: Ray) -> Option<Hit> {
        self.trace_alone::<Nearest>(&ray, None)
    }

    /// Whether the ray hits anything. Quicker than [`View::raycast`].
    pub fn occluded(&self, ray: Ray) -> bool {
        self.trace_alone::<Any>(&ray, None)
    }

    /// [`View::raycast`] for each ray: the same answers, sooner.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn raycast_batch(&self, rays: &[Ray], hits: &mut [Option<Hit>]) {
        self.raycast_batch_into(rays, hits);
    }

    /// [`View::raycast_batch`], straight into records of the caller's own type. Each type compiles the traversal again.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn raycast_batch_into<T: From<Option<Hit>>>(&self, rays: &[Ray], hits: &mut [T]) {
        self.answer_rays::<Nearest, T>(rays, hits, None, |ray, _| self.raycast(ray), |hit| hit);
    }

    /// [`View::occluded`] for each ray: the same answers, sooner.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn occluded_batch(&self, rays: &[Ray], occluded: &mut [bool]) {
        self.answer_rays::<Any, bool>(rays, occluded, None, |ray, _| self.occluded(ray), |hit| hit.is_some());
    }

    #[inline(always)]
    fn trace_alone<C: Collect + Default>(&self, ray: &Ray, accepts: Option<Accepts>) -> C::Answer {
        // On the web, another copy is not worth its download.
        let Some(tables) = self.flat_level().filter(|_| cfg!(not(target_family = "wasm"))) else {
            return self.run_filtered(accepts, One::<C, false>(ray, PhantomData));
        };
        let accepts = accepts.as_ref();
        traverse::run(
            self.simd,
            Some(tables.arrays.layout),
            #[inline(always)]
            move || Scope { instances: Instances::new(Files::One(tables), None), filter: &self.filter, accepts },
            One::<C, true>(ray, PhantomData),
        )
    }
}

struct One<'r, C, const FLAT: bool>(&'r Ray, PhantomData<C>);

impl<C: Collect + Default, const FLAT: bool> Kernel for One<'_, C, FLAT> {
    type Output = C::Answer;

    const USES_AVX512: bool = true;

    #[inline(always)]
    fn run<'a, S: Simd, L: Tuned<'a>>(self, simd: S, scope: &Scope<'a>) -> C::Answer {
        let mut query = RayQuery::<_, _, false>::new(simd, C::default(), scope.filters_hits());
        if query.aim(simd, self.0) {
            single::run_unrolled::<S, L, _, FLAT>(simd, scope, &mut query);
        }
        query.collector.answer()
    }
}
