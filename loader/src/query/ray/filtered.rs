//! Rays with a filter of the caller's own. They run the same kernels as those without.

use core::cell::RefCell;

use super::query::{Any, Nearest};
use crate::geometry::{Hit, Ray};
use crate::query::View;
use crate::traverse::Accepts;

/// Kernels share their scope, so they cannot call a closure that changes.
fn shared(accepts: impl FnMut(usize, &Hit) -> bool) -> impl Fn(usize, &Hit) -> bool {
    let accepts = RefCell::new(accepts);
    move |number, hit| accepts.borrow_mut()(number, hit)
}

impl View<'_> {
    /// The nearest hit that `accepts` is true of. It may be asked about hits in any order, and about one twice, but
    /// never about one that the view itself drops.
    pub fn raycast_filtered(&self, ray: Ray, mut accepts: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        self.nearest_accepted(ray, Some(&shared(|_, hit| accepts(hit))))
    }

    /// Whether the ray has a hit that `accepts` is true of. See [`View::raycast_filtered`].
    pub fn occluded_filtered(&self, ray: Ray, mut accepts: impl FnMut(&Hit) -> bool) -> bool {
        self.any_accepted(ray, Some(&shared(|_, hit| accepts(hit))))
    }

    /// [`View::raycast_filtered`] for each ray. `accepts` is also given the ray's index.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn raycast_batch_filtered(
        &self,
        rays: &[Ray],
        hits: &mut [Option<Hit>],
        accepts: impl FnMut(usize, &Hit) -> bool,
    ) {
        self.each_nearest_accepted(rays, hits, &shared(accepts));
    }

    /// [`View::occluded_filtered`] for each ray. `accepts` is also given the ray's index.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn occluded_batch_filtered(
        &self,
        rays: &[Ray],
        occluded: &mut [bool],
        accepts: impl FnMut(usize, &Hit) -> bool,
    ) {
        self.each_any_accepted(rays, occluded, &shared(accepts));
    }

    // These are not generic, so that no kernel is compiled again in a caller.

    fn nearest_accepted(&self, ray: Ray, accepts: Option<Accepts>) -> Option<Hit> {
        self.trace_alone::<Nearest>(&ray, accepts)
    }

    fn any_accepted(&self, ray: Ray, accepts: Option<Accepts>) -> bool {
        self.trace_alone::<Any>(&ray, accepts)
    }

    fn each_nearest_accepted(&self, rays: &[Ray], hits: &mut [Option<Hit>], accepts: Accepts) {
        let alone = |ray, accepts: Option<Accepts>| self.nearest_accepted(ray, accepts);
        self.answer_rays::<Nearest, _>(rays, hits, Some(accepts), alone, |hit| hit);
    }

    fn each_any_accepted(&self, rays: &[Ray], occluded: &mut [bool], accepts: Accepts) {
        let alone = |ray, accepts: Option<Accepts>| self.any_accepted(ray, accepts);
        self.answer_rays::<Any, _>(rays, occluded, Some(accepts), alone, |hit| hit.is_some());
    }
}
