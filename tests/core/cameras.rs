//! Tiles of pixels are traced as packets, and give the same bits as their rays do alone.

use bvhcook::Instances;
use bvhcook_loader::Ray;
use bvhcook_tests::agree::trace_cooks;
use bvhcook_tests::{mode, scenes};
use fastrand::Rng;
use glam::{DMat4, DVec3};

/// 24 by 24 pixels in tiles of 4 by 4. The view's middle is inside a tile, so that tile straddles `forward`.
fn camera(eye: DVec3, forward: DVec3, pixel: f64) -> impl Iterator<Item = Ray> {
    let (right, up) = forward.normalize().any_orthonormal_pair();
    (0..24 * 24).map(move |index: u32| {
        let (tile, within) = (index / 16, index % 16);
        let [x, y] = [tile % 6 * 4 + within % 4, tile / 6 * 4 + within / 4].map(|at| (f64::from(at) - 13.0) * pixel);
        Ray::new(eye.as_vec3(), (forward.normalize() + x * right + y * up).as_vec3())
    })
}

#[test]
fn along_the_axes_of_the_world_and_of_each_instance() {
    let rng = &mut Rng::with_seed(1);
    for shift in [0.0, 3000.0].map(DVec3::splat) {
        let place = |kind| DMat4::from_translation(shift + 4.0 * scenes::point(rng)) * scenes::distortion(rng, kind);
        let matrices = Vec::from_iter((0..6).map(place));
        let mut rays = Vec::new();
        for (matrix, pixel) in matrices.iter().zip([0.02, 1e-4, 1e-7].into_iter().cycle()) {
            let own = DVec3::AXES.map(|axis| matrix.transform_vector3(axis).normalize());
            for forward in own.into_iter().chain(DVec3::AXES).flat_map(|axis| [axis, -axis]) {
                rays.extend(camera(matrix.w_axis.truncate() - 5.0 * forward, forward, pixel));
            }
        }
        let scene = scenes::instanced(scenes::cube(3), matrices);
        let hits = trace_cooks(&scene, &[Instances::Flatten, Instances::Keep].map(mode), &rays);
        assert!(hits.iter().flatten().count() * 2 > rays.len());
    }
}

/// Such a packet gives up part of the way, and its rays start again.
#[test]
fn over_triangles_that_are_much_smaller_than_a_pixel() {
    let rng = &mut Rng::with_seed(2);
    let scene = scenes::of([scenes::soup(rng, 20_000, 1.0, 0.03)]);
    let rays = Vec::from_iter(
        [DVec3::X, DVec3::NEG_Y, DVec3::new(0.3, 0.2, 1.0)].into_iter().flat_map(|way| camera(-4.0 * way, way, 0.03)),
    );
    let hits = trace_cooks(&scene, &[mode(Instances::Auto)], &rays).iter().flatten().count();
    assert!((100..rays.len() - 100).contains(&hits), "{hits} of {}", rays.len());
}
