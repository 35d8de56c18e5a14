//! Tests a solid's core against a triangle on every axis that could separate them (Gottschalk et al. 1996).

use super::{Core, Solid, Triangle, Vector};

/// Calls `test` with each axis, and the lowest and the highest product with it of a centre that touches the triangle.
#[inline]
fn each_axis(solid: &Solid, triangle: &Triangle, mut test: impl FnMut(Vector, f64, f64) -> Option<()>) -> Option<()> {
    let mut visit = |axis: Vector| {
        let ((low, high), reach) = (triangle.span(axis), solid.core_reach(axis));
        if axis.squared() > 0.0 { test(axis, low - reach, high + reach) } else { Some(()) }
    };
    let (faces, edges) = match solid.core {
        Core::Point => (0, 0),
        Core::Segment => (0, 1),
        Core::Box => (3, 3),
    };
    visit(triangle.area)?;
    solid.axes[..faces].iter().try_for_each(|&axis| visit(axis))?;
    for own in &solid.axes[..edges] {
        triangle.edges().iter().try_for_each(|&(from, to)| visit(own.cross(to - from)))?;
    }
    Some(())
}

/// Whether a box touches the triangle.
pub fn overlap(solid: &Solid, triangle: &Triangle) -> bool {
    each_axis(solid, triangle, |_, low, high| (low <= 0.0 && high >= 0.0).then_some(())).is_some()
}

/// The shortest way out for a core that touches the triangle: its unit direction and its length.
pub fn least_push(solid: &Solid, triangle: &Triangle) -> Option<(Vector, f64)> {
    let mut least: Option<(Vector, f64)> = None;
    each_axis(solid, triangle, |axis, low, high| {
        let scale = axis.length().recip();
        let forward = high < -low || (high == -low && axis.dot(triangle.front()) >= 0.0);
        let (normal, depth) = if forward { (axis * scale, high * scale) } else { (axis * -scale, -low * scale) };
        if least.is_none_or(|least| depth < least.1) {
            least = Some((normal, depth));
        }
        Some(())
    });
    least.map(|(normal, depth)| (normal, depth.max(0.0)))
}

/// How far the core moves along `heading` until it is `depth` deep in the triangle, and a normal of any length.
pub fn cast(solid: &Solid, depth: f64, triangle: &Triangle, heading: Vector) -> Option<(f64, Vector)> {
    let (mut enter, mut leave, mut normal) = (f64::NEG_INFINITY, f64::INFINITY, None);
    each_axis(solid, triangle, |axis, low, high| {
        let (inset, speed) = (if depth > 0.0 { depth * axis.length() } else { 0.0 }, axis.dot(heading));
        let (low, high) = (low + inset, high - inset);
        if speed == 0.0 {
            return (low <= 0.0 && high >= 0.0).then_some(());
        }
        let (first, last, against) = if speed > 0.0 { (low, high, -axis) } else { (high, low, axis) };
        if first / speed > enter {
            (enter, normal) = (first / speed, Some(against));
        }
        leave = leave.min(last / speed);
        (enter.max(0.0) <= leave).then_some(())
    })?;
    Some((enter.max(0.0), normal?))
}
