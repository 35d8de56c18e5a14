//! A box against a triangle, on the 13 axes that could separate them (Akenine-Möller 2001), in the box's own space.

use bvhcook_format::three;

use super::penetration::erosion_of_sides;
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
    for (opposite, (from, to)) in triangle.corners.into_iter().zip(triangle.edges()) {
        let Vector([x, y, z]) = to - from;
        let mut across = |axis: Vector, j: usize, k: usize| {
            let product = |point: Vector| axis.0[j] * point.0[j] + axis.0[k] * point.0[k];
            test(axis, ordered(product(from), product(opposite)), axis.0[j].abs() * half[j] + axis.0[k].abs() * half[k])
        };
        across(Vector([0.0, -z, y]), 1, 2)?;
        across(Vector([z, 0.0, -x]), 2, 0)?;
        across(Vector([-y, x, 0.0]), 0, 1)?;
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
    let mut best = (f64::INFINITY, Vector::ZERO);
    each_axis(half, triangle, |axis, (low, high), _| {
        let (gap, sign) = if low > -high { (low, -1.0) } else { (-high, 1.0) };
        let erosion = if gap > 0.0 { erosion_of_sides(half, axis.abs(), gap) } else { f64::INFINITY };
        if erosion < best.0 {
            best = (erosion, axis * sign);
        }
        (erosion >= least).then_some(())
    })?;
    Some(best)
}

/// How far the box moves along `heading` to touch the triangle, if within `limit`, and a normal of any length.
pub fn cast(half: [f64; 3], triangle: &Triangle, heading: Vector, limit: f64) -> Option<(f64, Vector)> {
    let (mut enter, mut leave, mut normal) = (f64::NEG_INFINITY, limit, -heading);
    each_axis(half, triangle, |axis, (low, high), reach| {
        let (low, high, speed) = (low - reach, high + reach, axis.dot(heading));
        if speed == 0.0 {
            return (low <= 0.0 && high >= 0.0).then_some(());
        }
        let (one, other) = (low / speed, high / speed);
        let (first, last) = if one < other { (one, other) } else { (other, one) };
        if first > enter {
            (enter, normal) = (first, axis * -speed.signum());
        }
        leave = if last < leave { last } else { leave };
        ((enter <= leave) & (leave >= 0.0)).then_some(())
    })?;
    Some((enter.max(0.0), normal))
}
