//! Asks a level some queries of one kind, for `tests/ports/count`: workload LEVEL KIND COUNT

use std::array::from_fn;
use std::hint::black_box;

use bvhcook_loader::{OpenOptions, Ray, Shape, Sweep};

/// Multiples of irrational numbers scatter evenly over the unit cube.
fn scatter(index: usize) -> [f32; 3] {
    [0.819_172_5, 0.671_043_6, 0.549_700_5].map(|ratio| (index as f32 * ratio).fract())
}

fn main() {
    let [_, path, kind, count] = &Vec::from_iter(std::env::args())[..] else { panic!("usage: LEVEL KIND COUNT") };
    let level = OpenOptions::new().lazy(true).open(path).expect("the level opens");
    let (bounds, count) = (level.summary().bounds, count.parse().expect("a count"));
    let point = |index| from_fn(|axis| bounds.min[axis] + scatter(index)[axis] * (bounds.max[axis] - bounds.min[axis]));
    let points: Vec<[f32; 3]> = (0..count).map(point).collect();
    let rays: Vec<_> = (0..count).map(|at| Ray::new(points[at], scatter(at * at % 1021).map(|it| it - 0.5))).collect();
    // Tiles of 4 by 4 pixels, each 0.2° across.
    let pixel = |index: usize| {
        let Ray { origin, direction: [x, y, z], .. } = rays[index / 16];
        Ray::new(origin, [x + 0.002 * (index % 4) as f32, y + 0.002 * (index / 4 % 4) as f32, z])
    };
    let pixels: Vec<_> = (0..count).map(pixel).collect();
    let (mut hits, mut occluded, mut closest) = (vec![None; count], vec![false; count], vec![None; count]);
    let sweep = |ray: &Ray| {
        let [x, y, z] = ray.origin;
        Sweep::new(Shape::capsule(ray.origin, [x, y + 1.2, z], 0.3), ray.direction, 4.0)
    };
    match kind.as_str() {
        "single" => rays.iter().for_each(|&ray| _ = black_box(level.raycast(ray))),
        "batch" => level.raycast_batch(&rays, &mut hits),
        "occlusion" => level.occluded_batch(&rays, &mut occluded),
        "camera" => level.raycast_batch(&pixels, &mut hits),
        "closest" => level.closest_batch(&points, f32::INFINITY, &mut closest),
        "sweep" => rays.iter().for_each(|ray| _ = black_box(level.sweep(sweep(ray)))),
        other => assert_eq!(other, "idle"),
    }
    black_box((hits, occluded, closest));
}
