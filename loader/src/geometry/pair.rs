//! Whether two triangles touch.

use super::{Triangle, Vector};

/// Tries every axis that could separate them.
pub fn triangles_touch(first: &Triangle, second: &Triangle) -> bool {
    let (first, second) = (first.seen_from(first.corners[0]), second.seen_from(first.corners[0]));
    let separates = |axis: Vector| {
        let ((low, high), (other_low, other_high)) = (first.span(axis), second.span(axis));
        low > other_high || other_low > high
    };
    if separates(first.area) || separates(second.area) {
        return false;
    }
    let [own, other] = [&first, &second].map(|triangle| triangle.edges().map(|(from, to)| to - from));
    if own.iter().any(|own| other.iter().any(|&other| separates(own.cross(other)))) {
        return false;
    }
    // Those axes are enough unless the two are all but in one plane.
    if first.area.cross(second.area).squared() > 1e-12 * first.area.squared() * second.area.squared() {
        return true;
    }
    // Where neither has an area, the plane is that of two edges, or of an edge and the way to the other.
    let [along, other_along] = [own, other].map(|edges| if edges[0] == Vector::ZERO { edges[1] } else { edges[0] });
    let (apart, line) = (second.corners[0], if along == Vector::ZERO { other_along } else { along });
    let normals = [first.area, second.area, along.cross(other_along), line.cross(apart)];
    let normal = normals.into_iter().find(|&normal| normal != Vector::ZERO).unwrap_or_default();
    !(own.iter().chain(&other).any(|&edge| separates(normal.cross(edge))) || separates(line) || separates(apart))
}
