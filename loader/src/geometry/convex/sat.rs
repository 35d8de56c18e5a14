//! A box against a triangle, on the 13 axes that could separate them (Akenine-Möller 2001), in the box's own space.

use core::hint::select_unpredictable;

use bvhcook_format::three;

use crate::geometry::{Triangle, Vector};

/// Calls `test` with each axis, the triangle's least and greatest product with it, and the box's greatest.
#[inline(always)]
fn each_axis(
    half: [f64; 3],
    triangle: &Triangle,
    mut test: impl FnMut(Vector, (f64, f64), f64) -> Option<()>,
) -> Option<()> {
    let ordered = |a: f64, b: f64| if a < b { (a, b) } else { (b, a) };
    test(triangle.area, triangle.span(triangle.area), triangle.area.abs().dot(Vector(half)))?;
    for (own, half) in half.into_iter().enumerate() {
        let [a, b, c] = three!(|corner| triangle.corners[corner].0[own]);
        let (low, high) = ordered(a, b);
        test(Vector::AXES[own], (ordered(low, c).0, ordered(high, c).1), half)?;
    }
    for (&opposite, &(from, to)) in triangle.corners.iter().zip(&triangle.edges()) {
        let Vector([x, y, z]) = to - from;
        macro_rules! across {
            ($axis:expr, $j:literal, $k:literal) => {{
                let product = |point: Vector| $axis[$j] * point.0[$j] + $axis[$k] * point.0[$k];
                let reach = $axis[$j].abs() * half[$j] + $axis[$k].abs() * half[$k];
                test(Vector($axis), ordered(product(from), product(opposite)), reach)?
            }};
        }
        across!([0.0, -z, y], 1, 2);
        across!([z, 0.0, -x], 2, 0);
        across!([-y, x, 0.0], 0, 1);
    }
    Some(())
}

pub fn touches(half: [f64; 3], triangle: &Triangle) -> bool {
    each_axis(half, triangle, |_, (low, high), reach| ((low <= reach) & (-high <= reach)).then_some(())).is_some()
}

/// The erosion that parts them, unless it is below `least`, and a normal of any length.
///
/// The erosion is infinite if the centre is on the triangle.
pub fn erosion(half: [f64; 3], triangle: &Triangle, least: f64) -> Option<(f64, Vector)> {
    let (mut best, mut thin) = ((f64::INFINITY, Vector::ZERO), Vector::ZERO);
    each_axis(
        half,
        triangle,
        #[inline(always)]
        |axis, (low, high), _| {
            // Only an axis that parts them at the least erosion so far can lower it.
            let gap = if low > -high { low } else { -high };
            if gap > axis.abs().dot(thin) {
                let erosion = erosion_of_sides(half, axis.abs(), gap);
                (erosion >= least).then_some(())?;
                best = (erosion, axis * -low.signum());
                thin = Vector(three!(|own| half[own] - erosion)).max(Vector::ZERO);
            }
            Some(())
        },
    )?;
    Some(best)
}

/// The erosion of a box after which its greatest product with `weights` is `limit`. Neither is negative.
#[inline]
pub fn erosion_of_sides(half: [f64; 3], mut weights: Vector, limit: f64) -> f64 {
    let solve = |weights @ Vector([x, y, z]): Vector| (weights.dot(Vector(half)) - limit) / (x + y + z);
    let mut erosion = solve(weights);
    if (erosion > half[0]) | (erosion > half[1]) | (erosion > half[2]) {
        // A side that has run out yields no more.
        for _ in 0..2 {
            weights = Vector(three!(|own| if erosion > half[own] { 0.0 } else { weights.0[own] }));
            erosion = erosion.max(solve(weights));
        }
    }
    erosion
}

/// How far the box moves along `heading` to touch the triangle, if within `limit`, and a normal of any length.
pub fn cast(half: [f64; 3], triangle: &Triangle, heading: Vector, limit: f64) -> Option<(f64, Vector)> {
    let (mut enter, mut leave) = (f64::NEG_INFINITY, limit);
    let (mut normals, mut count, mut last_entered) = ([-heading; 14], 0, 0);
    each_axis(
        half,
        triangle,
        #[inline(always)]
        |axis, (low, high), reach| {
            let (low, high, speed) = (low - reach, high + reach, axis.dot(heading));
            count += 1;
            if speed == 0.0 {
                return (low <= 0.0 && high >= 0.0).then_some(());
            }
            let (one, other) = (low / speed, high / speed);
            let (first, last) = (if one < other { one } else { other }, if one > other { one } else { other });
            normals[count] = axis * -1.0_f64.copysign(speed);
            last_entered = select_unpredictable(first > enter, count, last_entered);
            (enter, leave) = (if first > enter { first } else { enter }, if last < leave { last } else { leave });
            Some(())
        },
    )?;
    (enter <= leave && leave >= 0.0).then(|| (enter.max(0.0), normals[last_entered]))
}
