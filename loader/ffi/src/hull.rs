//! Prepares convex hulls.

use std::mem::MaybeUninit;

use bvhcook_loader::Hull;

use crate::boundary::{array, guard};
use crate::status::BvhStatus;
use crate::values::BvhVec3;

/// A convex hull, prepared once and then posed by `bvh_hull` for any query. It never changes, so any number of threads
/// may use it at once.
pub struct BvhHull {
    pub(crate) prepared: Hull,
}

/// Prepares the convex hull of some points, grown by `radius`, which may be zero. The points are not kept.
///
/// No points, a number that is not finite, a negative radius or too many corners is an error, and sets `*hull` to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_hull_new(
    points: *const BvhVec3,
    count: usize,
    radius: f32,
    hull: Option<&mut MaybeUninit<Option<Box<BvhHull>>>>,
) -> BvhStatus {
    guard(|| {
        required!(hull);
        let hull = hull.write(None);
        // SAFETY: the caller gives `count` points.
        let points = bytemuck::cast_slice(unsafe { array("points", points, count) }?);
        let prepared = Hull::new(points, radius).map_err(|error| BvhStatus::ErrorArgument.because(error))?;
        *hull = Some(Box::new(BvhHull { prepared }));
        Ok(BvhStatus::Ok)
    })
}

/// Frees a hull. No shape that points to it may be used afterwards. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_hull_free(hull: Option<Box<BvhHull>>) {
    drop(hull);
}
