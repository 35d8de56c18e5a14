//! Cuts a triangle down to what lies inside some planes.

use core::ops::ControlFlow;

use bvhcook_format::three;

use super::Vector;

const CORNERS: [Vector; 3] = Vector::AXES;

/// Gives the ends of each side of what is left, as weights of the corners. It needs no room for any number of planes.
///
/// `heights` gives a plane's value at the three corners. The inside is not below zero.
fn outline(
    planes: usize,
    heights: impl Fn(usize) -> Vector,
    mut side: impl FnMut(Vector, Vector) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let mut cut_down = |mut from: Vector, mut to: Vector, own: usize| {
        for heights in (0..planes).filter(|&plane| plane != own).map(&heights) {
            match (heights.dot(from) < 0.0, heights.dot(to) < 0.0) {
                (true, true) => return ControlFlow::Continue(()),
                (true, false) => from = crossing(heights, to, from),
                (false, true) => to = crossing(heights, from, to),
                (false, false) => {}
            }
        }
        side(from, to)
    };
    (0..3).try_for_each(|corner| cut_down(CORNERS[corner], CORNERS[(corner + 1) % 3], planes))?;
    for plane in 0..planes {
        let heights = heights(plane);
        let is_out = heights.0.map(|height| height < 0.0);
        if let Some(lone) = (0..3).find(|&at| is_out[at] != is_out[(at + 1) % 3] && is_out[at] != is_out[(at + 2) % 3])
        {
            let [from, to] = [1, 2].map(|step| crossing(heights, CORNERS[lone], CORNERS[(lone + step) % 3]));
            cut_down(from, to, plane)?;
        }
    }
    ControlFlow::Continue(())
}

fn crossing(heights: Vector, from: Vector, to: Vector) -> Vector {
    let (first, last) = (heights.dot(from), heights.dot(to));
    from + (to - from) * (first / (first - last))
}

/// Whether any point of a triangle in world space is inside all the planes.
pub fn touches_frustum(planes: &[[f32; 4]], corners: &[Vector; 3]) -> bool {
    let heights = |plane: usize| {
        let [a, b, c, d] = planes[plane];
        Vector(three!(|corner| Vector::from([a, b, c]).dot(corners[corner]) + f64::from(d)))
    };
    outline(planes.len(), heights, |_, _| ControlFlow::Break(())).is_break()
}
