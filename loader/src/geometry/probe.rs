//! Screens eight triangles against a solid, at rest or on the move.
//!
//! A triangle is dropped only for a gap along some axis. Any axis is proof, so the search for a good one may be as
//! rough as it likes, and slivers need no care.

use bvhcook_format::{Points, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

use super::wide::{self, Leaf, PAD, advance, cross, dot, minus, splat};
use super::{Boxes, Core, Solid, Vector};

/// A solid in `f32`, grown by what the rounding of its centre lost.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    core: Core,
    pub center: [f32; 3],
    axes: [[f32; 3]; 3],
    half: [f32; 3],
    radius: f32,
    size: f32,
    /// Half of a box around it, with room for the rounding of a sum with any coordinate nearby.
    pub extent: [f32; 3],
    /// It fills little of that box.
    is_oblique: bool,
}

impl Probe {
    pub fn new(solid: &Solid) -> Self {
        let center = solid.center.rounded();
        let radius = solid.radius + 2.0 * (solid.center - center.into()).largest();
        let reach = Vector::AXES.map(|axis| solid.core_reach(axis) + radius);
        let extent = three!(|axis| {
            let rounding = (reach[axis] + solid.center.0[axis].abs()) / f64::from(1 << 22);
            (reach[axis] + rounding) as f32 + f32::MIN_POSITIVE
        });
        Self {
            core: solid.core,
            center,
            axes: solid.axes.map(Vector::rounded),
            half: solid.half.map(|half| half as f32),
            radius: radius as f32,
            size: (solid.size() + radius - solid.radius) as f32,
            extent,
            is_oblique: reach.iter().product::<f64>()
                > 4.0 * solid.half.iter().map(|half| half + radius).product::<f64>(),
        }
    }

    /// The same, with up to `loss` less radius.
    pub fn thinner(&self, loss: f64) -> Self {
        let loss = (loss as f32).min(self.radius) * (1.0 - PAD);
        Self { radius: self.radius - loss, extent: self.extent.map(|extent| extent - loss), ..*self }
    }

    /// The boxes that it may touch.
    #[inline(always)]
    pub fn boxes<S: Simd>(&self, simd: S, Boxes { min, max }: &Boxes<S>) -> mask32x8<S> {
        let (low, high) = (minus(*min, splat(simd, self.center)), minus(*max, splat(simd, self.center)));
        let [x, y, z] = three!(|axis| low[axis].max(-high[axis]).simd_le(self.extent[axis]));
        if !self.is_oblique {
            return x & y & z;
        }
        let (middle, half) =
            (three!(|axis| (low[axis] + high[axis]) * 0.5), three!(|axis| (high[axis] - low[axis]) * 0.5));
        let pad = (wide::largest(low).max(wide::largest(high)) + self.size).mul_add(PAD, f32::MIN_POSITIVE);
        let [u, v, w] = three!(|own| {
            let reach = dot(half, splat(simd, three!(|axis| self.axes[own][axis].abs()))) + pad;
            dot(middle, splat(simd, self.axes[own])).abs().simd_le(reach + (self.half[own] + self.radius))
        });
        x & y & z & u & v & w
    }

    /// A bit for each triangle that it may touch.
    #[inline(never)]
    pub fn touches<S: Simd>(&self, simd: S, leaf: &Leaf<S>) -> u32 {
        simd.vectorize(
            #[inline(always)]
            || {
                let scaled = Scaled::new(self, leaf);
                let mut near = scaled.meets_along(cross(scaled.edges[0], scaled.edges[1]));
                if self.core == Core::Box {
                    for axis in self.axes {
                        near &= scaled.meets_along(splat(simd, axis));
                    }
                } else {
                    near &= scaled.meets_along(scaled.way_from(splat(simd, [0.0; 3])));
                }
                near.to_bitmask() as u32
            },
        )
    }

    /// A bit for each of `lanes` that it may reach within `limit` along the unit vector `heading`, and how far it
    /// surely gets before it touches each.
    #[inline(never)]
    pub fn reaches<S: Simd>(
        &self,
        simd: S,
        leaf: &Leaf<S>,
        lanes: u32,
        heading: [f32; 3],
        limit: f32,
    ) -> (u32, [f32; 8]) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (scaled, heading) = (Scaled::new(self, leaf), splat(simd, heading));
                // In these units, every triangle is passed within 4.
                let (mut enter, mut leave) = (f32x8::splat(simd, 0.0), (scaled.scale * limit).min(4.0));
                let (mut axis, mut lanes) = (cross(scaled.edges[0], scaled.edges[1]), lanes);
                for step in 0..4 {
                    let (low, high, length) = scaled.span(axis);
                    // A speed that is raised to this moves the solid by less than the pad.
                    let speed = dot(axis, heading);
                    let pace = f32x8::splat(simd, 1.0) / speed.abs().max(length * (PAD / 64.0)).copysign(speed);
                    let (first, last) = (low * pace, high * pace);
                    (enter, leave) = (enter.max(first.min(last)), leave.min(first.max(last)));
                    lanes &= enter.simd_le(leave).to_bitmask() as u32;
                    if lanes == 0 || step == 3 {
                        break;
                    }
                    // A round solid looks again from as far as it has surely got (Mirtich 1996).
                    axis = match self.core {
                        Core::Box => splat(simd, self.axes[step]),
                        _ => scaled.way_from(advance(splat(simd, [0.0; 3]), heading, enter.min(4.0))),
                    };
                }
                (lanes, *(enter * scaled.unit))
            },
        )
    }
}

/// A leaf as seen from a probe's centre, in the units of [`Leaf::seen_from`].
struct Scaled<'p, S: Simd> {
    probe: &'p Probe,
    corners: [Points<S>; 3],
    edges: [Points<S>; 3],
    unit: f32x8<S>,
    scale: f32x8<S>,
}

impl<'p, S: Simd> Scaled<'p, S> {
    #[inline(always)]
    fn new(probe: &'p Probe, leaf: &Leaf<S>) -> Self {
        let (corners, unit, scale) = leaf.seen_from(probe.center, probe.size);
        Self { probe, corners, edges: wide::edges(&corners), unit, scale }
    }

    /// The lowest and the highest product with `axis` of a centre that may touch each triangle, and its length.
    #[inline(always)]
    fn span(&self, axis: Points<S>) -> (f32x8<S>, f32x8<S>, f32x8<S>) {
        let (Probe { core, axes, half, radius, .. }, simd) = (self.probe, self.scale.simd);
        let ((low, high), length) = (wide::span(&self.corners, axis), wide::length(axis));
        let mut reach = self.scale.mul_add(*radius, PAD) * length;
        for own in 0..if *core == Core::Box { 3 } else { 1 } {
            reach = dot(axis, splat(simd, axes[own])).abs().mul_add(self.scale * half[own], reach);
        }
        (low - reach, high + reach, length)
    }

    #[inline(always)]
    fn meets_along(&self, axis: Points<S>) -> mask32x8<S> {
        let (low, high, _) = self.span(axis);
        low.max(-high).simd_le(0.0)
    }

    /// About the shortest way to each triangle's edges from the core of a round solid that stands at `place`.
    #[inline(always)]
    fn way_from(&self, place: Points<S>) -> Points<S> {
        let (along, half) = (splat(self.scale.simd, self.probe.axes[0]), self.scale * self.probe.half[0]);
        let [a, b, c] = self.corners;
        let middle = three!(|axis| (a[axis] + b[axis] + c[axis]).mul_sub(1.0 / 3.0, place[axis]));
        let first_guess = dot(middle, along).min(half).max(-half);
        let start = advance(place, along, first_guess);
        let way = wide::nearest_on_edges(&three!(|corner| minus(self.corners[corner], start)), &self.edges).0;
        advance(way, along, first_guess - (dot(way, along) + first_guess).min(half).max(-half))
    }
}
