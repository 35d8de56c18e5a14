//! Culls eight boxes or triangles against a convex shape, at rest or on the move.
//!
//! A triangle is dropped only for a gap along some axis. Any axis is proof, so the search for a good one may be as
//! rough as it likes, and slivers need no care.

use bvhcook_format::{Points, three};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

use super::convex::{ConvexShape, Inner};
use super::wide::{self, Leaf, PAD, advance, cross, dot, minus, splat};
use super::{Boxes, Costs, Hull, Vector};

/// Covers 12 roundings of each term of a product with an axis.
const TIGHT_PAD: f32 = 0.75 / (1 << 20) as f32;
/// More than [`wide::length`] adds to a length.
const UNDERFLOW: f32 = 1.0 / (1u64 << 62) as f32;

/// A shape in `f32`, grown by what the rounding of its centre lost.
#[derive(Clone, Copy)]
pub struct Probe<'h> {
    inner: Inner<'h>,
    center: [f32; 3],
    axes: [[f32; 3]; 3],
    half: [f32; 3],
    radius: f32,
    size: f32,
    /// See [`ConvexShape::spine`].
    spine: ([f32; 3], f32),
    /// Half of a box around the one that `axes` and `half` make, and the radius.
    spread: [f32; 3],
    /// The least and the greatest coordinates of the shape.
    bounds: [Vector; 2],
}

/// Rounds down for a `sign` of -1, and up for 1.
#[inline]
fn rounded_outward(bound: f64, sign: f64) -> f32 {
    (bound + sign * (bound.abs() * (1.01 / f64::from(1 << 24)) + f64::from(f32::MIN_POSITIVE))) as f32
}

impl<'h> Probe<'h> {
    #[inline(always)]
    pub fn new(shape: &ConvexShape<'h>) -> Self {
        let (center, noise) = (shape.center.rounded(), shape.size() / f64::from(1 << 30));
        let radius = shape.radius + noise + (shape.center - center.into()).abs().dot(Vector([1.0; 3]));
        let ([x, y, z], [low, high]) = (three!(|own| shape.axes[own].abs() * shape.half[own]), shape.bounds());
        let spine = shape.spine();
        Self {
            spine: (spine.0.rounded(), spine.1 as f32),
            inner: shape.inner,
            center,
            axes: three!(|own| shape.axes[own].rounded()),
            half: Vector(shape.half).rounded(),
            radius: radius as f32,
            size: (shape.size() + radius - shape.radius) as f32,
            spread: (x + y + z + Vector([radius; 3])).rounded(),
            bounds: [shape.center + low - Vector([noise; 3]), shape.center + high + Vector([noise; 3])],
        }
    }
}

/// A shape at rest.
pub struct Volume<'h> {
    probe: Probe<'h>,
    bounds: [[f32; 3]; 2],
    /// It fills little of those bounds.
    is_oblique: bool,
}

impl<'h> Volume<'h> {
    #[inline]
    pub fn new(shape: &ConvexShape<'h>) -> Self {
        let probe @ Probe { bounds: [low, high], half, radius, spread, .. } = Probe::new(shape);
        let product = |[x, y, z]: [f32; 3]| x * y * z;
        let bounds =
            [three!(|axis| rounded_outward(low.0[axis], -1.0)), three!(|axis| rounded_outward(high.0[axis], 1.0))];
        Self { probe, bounds, is_oblique: product(spread) > 4.0 * product(three!(|own| half[own] + radius)) }
    }

    /// The boxes that it may touch.
    #[inline(always)]
    pub fn boxes<S: Simd>(&self, simd: S, Boxes { min, max }: &Boxes<S>) -> mask32x8<S> {
        let [x, y, z] =
            three!(|axis| max[axis].simd_ge(self.bounds[0][axis]) & min[axis].simd_le(self.bounds[1][axis]));
        if !self.is_oblique {
            return x & y & z;
        }
        let Probe { center, axes, half: own_half, radius, size, .. } = &self.probe;
        let (low, high) = (minus(*min, splat(simd, *center)), minus(*max, splat(simd, *center)));
        let (middle, half) =
            (three!(|axis| (low[axis] + high[axis]) * 0.5), three!(|axis| (high[axis] - low[axis]) * 0.5));
        let pad = (wide::largest(low).max(wide::largest(high)) + *size).mul_add(PAD, f32::MIN_POSITIVE);
        let [u, v, w] = three!(|own| {
            let reach = dot(half, splat(simd, three!(|axis| axes[own][axis].abs()))) + pad;
            dot(middle, splat(simd, axes[own])).abs().simd_le(reach + (own_half[own] + radius))
        });
        x & y & z & u & v & w
    }

    /// A bit for each of `lanes` that it may touch.
    #[inline(never)]
    pub fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf<S>, lanes: u32) -> u32 {
        simd.vectorize(
            #[inline(always)]
            || {
                let (mut lanes, [low, high]) = (lanes, leaf.bounds());
                let [x, y, z] =
                    three!(|axis| high[axis].simd_ge(self.bounds[0][axis]) & low[axis].simd_le(self.bounds[1][axis]));
                lanes &= (x & y & z).to_bitmask() as u32;
                if lanes == 0 {
                    return 0;
                }
                let scaled = Scaled::new(&self.probe, leaf);
                lanes &= scaled.meets_along(cross(scaled.edges[0], scaled.edges[1]));
                if lanes != 0 && !matches!(self.probe.inner, Inner::Box) {
                    lanes &= scaled.meets_along(scaled.way_from(splat(simd, [0.0; 3]), &mut scaled.middle_on_spine()));
                }
                if lanes != 0
                    && let Inner::Hull(hull, _) = self.probe.inner
                {
                    lanes &= scaled.meets_along(scaled.furthest_side(hull, splat(simd, [0.0; 3])));
                }
                if lanes != 0 && matches!(self.probe.inner, Inner::Box) {
                    for axis in self.probe.axes {
                        lanes &= scaled.meets_along(splat(simd, axis));
                    }
                }
                lanes
            },
        )
    }
}

/// A shape on the move, and a thinner one inside it. A triangle matters only if both meet it.
pub struct Path<'h> {
    probe: Probe<'h>,
    /// Of unit length, or zero.
    heading: [f32; 3],
    inverse: [f32; 3],
    /// What the lower and the upper sides of a box meet: the whole shape's bounds ahead, and the thin one's elsewhere.
    facing: [[f32; 3]; 2],
    /// The thin shape lacks at least this much in every direction.
    inset: f32,
    /// How far the whole shape goes, and how far the thin one.
    pub limits: [f32; 2],
}

/// How far the whole shape and the thin one surely get before they touch each triangle of a leaf.
pub type Clear = [[f32; 8]; 2];

impl<'h> Path<'h> {
    #[inline(always)]
    pub fn new(probe: Probe<'h>, heading: Vector, inset: f64, limit: f64) -> Self {
        let (heading, [low, high]) = (heading.rounded(), probe.bounds);
        let inset_unless = |leads: bool| if leads { 0.0 } else { inset };
        let facing = [
            three!(|axis| rounded_outward(high.0[axis] - inset_unless(heading[axis] > 0.0), 1.0)),
            three!(|axis| rounded_outward(low.0[axis] + inset_unless(heading[axis] < 0.0), -1.0)),
        ];
        let (inverse, inset) = (three!(|axis| heading[axis].recip()), inset as f32 * (1.0 - PAD));
        Self { probe, heading, inverse, facing, inset, limits: [Self::padded(limit), f32::INFINITY] }
    }

    /// The same shape on another path. Without a heading, only what is deeper in it than `inset` matters.
    #[inline(never)]
    pub fn restart(&mut self, heading: Vector, inset: f64, limit: f64) {
        *self = Self::new(self.probe, heading, inset, limit);
    }

    /// Neither shape need go further than this.
    #[inline]
    pub fn end_at(&mut self, distance: f64) {
        self.limits = self.limits.map(|limit| limit.min(Self::padded(distance)));
    }

    #[inline]
    fn padded(distance: f64) -> f32 {
        distance as f32 * (1.0 + PAD) + f32::MIN_POSITIVE
    }

    /// A cost is how far the whole shape gets. A NaN here comes only from a box that is just outside the bounds.
    #[inline(always)]
    pub fn boxes<S: Simd>(&self, simd: S, Boxes { min, max }: &Boxes<S>) -> Costs<S> {
        let [x, y, z] = three!(|axis| {
            let lower = (min[axis] - self.facing[0][axis]) * self.inverse[axis];
            let upper = (max[axis] - self.facing[1][axis]) * self.inverse[axis];
            (lower.min(upper), lower.max(upper))
        });
        let least = x.0.max(y.0).max(z.0.max(f32x8::splat(simd, 0.0))) * (1.0 - PAD);
        Costs { wanted: least.simd_le(x.1.min(y.1).min(z.1.min(self.limits[0]))), least }
    }

    /// A bit for each of `lanes` that may matter.
    #[inline(never)]
    pub fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf<S>, lanes: u32, clear: &mut Clear) -> u32 {
        simd.vectorize(
            #[inline(always)]
            || {
                let [min, max] = leaf.bounds();
                let lanes = lanes & self.boxes(simd, &Boxes { min, max }).wanted.to_bitmask() as u32;
                if lanes == 0 {
                    return 0;
                }
                let (scaled, heading) = (Scaled::new(&self.probe, leaf), splat(simd, self.heading));
                let mut window = Window::new(self, &scaled, lanes);
                // A shape that rests on a floor clears it by a few roundings, so this axis has no more pad than it needs.
                let normal = cross(scaled.edges[0], scaled.edges[1]);
                let terms = three!(|axis| {
                    let [a, b, c] = three!(|corner| scaled.corners[corner][axis].abs());
                    scaled.scale.mul_add(self.probe.spread[axis], a.max(b).max(c)) + 2.0 * self.heading[axis].abs()
                });
                window.narrow(normal, dot(three!(|axis| normal[axis].abs()), terms) * TIGHT_PAD, PAD / 1024.0);
                let inner = self.probe.inner;
                // The exact test of one triangle costs less than another axis for all.
                let is_crowded = |window: &Window<S>| window.lanes.count_ones() > 1;
                let mut guess = scaled.middle_on_spine();
                for step in 0..if matches!(inner, Inner::Point | Inner::Segment) { 3 } else { 6 } {
                    if window.lanes == 0 || (step > 0 && !matches!(inner, Inner::Box) && !is_crowded(&window)) {
                        break;
                    }
                    // It looks again from as far as it has surely got (Mirtich 1996).
                    let place = advance(splat(simd, [0.0; 3]), heading, window.enter[0].min(4.0));
                    let axis = match (inner, step) {
                        (Inner::Box, 0..3) => splat(simd, self.probe.axes[step]),
                        (Inner::Box, _) => cross(scaled.edges[step % 3], heading),
                        (Inner::Cylinder, 1) => splat(simd, self.probe.axes[0]),
                        (Inner::Hull(hull, _), 1 | 3 | 4) => scaled.furthest_side(hull, place),
                        _ => scaled.way_from(place, &mut guess),
                    };
                    window.narrow(axis, f32x8::splat(simd, 0.0), PAD);
                }
                *clear = [*(window.enter[0] * scaled.unit), *(window.enter[1] * scaled.unit)];
                window.lanes
            },
        )
    }
}

/// The part of a path in which each triangle may be touched.
struct Window<'w, S: Simd> {
    scaled: &'w Scaled<'w, S>,
    heading: Points<S>,
    inset: f32x8<S>,
    /// For the whole shape, and for the thin one.
    enter: [f32x8<S>; 2],
    leave: [f32x8<S>; 2],
    lanes: u32,
}

impl<'w, S: Simd> Window<'w, S> {
    #[inline(always)]
    fn new(path: &Path, scaled: &'w Scaled<'w, S>, lanes: u32) -> Self {
        let Scaled { scale, .. } = *scaled;
        // In these units, every triangle is passed within 4.
        let leave = [(scale * path.limits[0]).min(4.0), (scale * path.limits[1]).min(4.0)];
        let (heading, enter) = (splat(scale.simd, path.heading), [f32x8::splat(scale.simd, 0.0); 2]);
        Self { scaled, heading, inset: scale * path.inset, enter, leave, lanes }
    }

    /// The rounding along `axis` is at most `pad`, and `relative_pad` of its length.
    #[inline(always)]
    fn narrow(&mut self, axis: Points<S>, pad: f32x8<S>, relative_pad: f32) {
        let (low, high, length) = self.scaled.span(axis, relative_pad);
        // A speed that is raised to this moves the shape by less than the pad.
        let speed = dot(axis, self.heading);
        let pace = f32x8::splat(speed.simd, 1.0) / speed.abs().max(length * (relative_pad / 16.0)).copysign(speed);
        let least_length = (length - UNDERFLOW).max(0.0);
        let (one, other, delay) = ((low - pad) * pace, (high + pad) * pace, self.inset * least_length * pace.abs());
        let (first, last) = (one.min(other), one.max(other));
        self.enter = [self.enter[0].max(first), self.enter[1].max(first + delay)];
        self.leave[1] = self.leave[1].min(last - delay);
        self.lanes &= (self.enter[0].simd_le(self.leave[0]) & self.enter[1].simd_le(self.leave[1])).to_bitmask() as u32;
    }
}

/// A leaf as seen from a probe's centre, in the units of [`Leaf::seen_from`].
struct Scaled<'p, S: Simd> {
    probe: &'p Probe<'p>,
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
    fn span(&self, axis: Points<S>, pad: f32) -> (f32x8<S>, f32x8<S>, f32x8<S>) {
        let (Probe { inner, axes, half, radius, .. }, simd) = (self.probe, self.scale.simd);
        let ((low, high), length) = (wide::span(&self.corners, axis), wide::length(axis));
        let (round, along) = (self.scale.mul_add(*radius, pad) * length, dot(axis, splat(simd, axes[0])));
        let mut reach = along.abs().mul_add(self.scale * half[0], round);
        if !matches!(inner, Inner::Point | Inner::Segment) {
            let (y, z) = (dot(axis, splat(simd, axes[1])), dot(axis, splat(simd, axes[2])));
            match inner {
                Inner::Hull(hull, _) => {
                    let local = [along * self.scale, y * self.scale, z * self.scale];
                    let (mut least, mut most) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
                    for &corner in &hull.rounded_corners {
                        let product = dot(local, splat(simd, corner));
                        (least, most) = (least.min(product), most.max(product));
                    }
                    return (low - (most + round), high + (round - least), length);
                }
                Inner::Cylinder => {
                    reach = (y.mul_add(y, z * z) + f32::MIN_POSITIVE).sqrt().mul_add(self.scale * half[1], reach);
                }
                _ => reach = y.abs().mul_add(self.scale * half[1], z.abs().mul_add(self.scale * half[2], reach)),
            }
        }
        (low - reach, high + reach, length)
    }

    #[inline(always)]
    fn meets_along(&self, axis: Points<S>) -> u32 {
        let (low, high, _) = self.span(axis, PAD);
        low.max(-high).simd_le(0.0).to_bitmask() as u32
    }

    /// The normal of the hull's side that each triangle is furthest before, where the hull stands at `place`.
    #[inline(always)]
    fn furthest_side(&self, hull: &Hull, place: Points<S>) -> Points<S> {
        let simd = self.scale.simd;
        let axes = three!(|own| splat(simd, self.probe.axes[own]));
        let [a, b, c] = three!(|corner| three!(|own| dot(minus(self.corners[corner], place), axes[own])));
        let (mut best, mut most) = (splat(simd, [1.0, 0.0, 0.0]), f32x8::splat(simd, f32::MIN));
        for &(normal, offset) in &hull.rounded_sides {
            let normal = splat(simd, normal);
            let gap = self.scale.mul_add(-offset, dot(a, normal).min(dot(b, normal)).min(dot(c, normal)));
            (best, most) = (three!(|own| gap.simd_gt(most).select(normal[own], best[own])), most.max(gap));
        }
        three!(|axis| dot(best, three!(|own| axes[own][axis])))
    }

    /// How far along the shape's spine the middle of each triangle is.
    #[inline(always)]
    fn middle_on_spine(&self) -> f32x8<S> {
        let [a, b, c] = self.corners;
        dot(three!(|axis| a[axis] + b[axis] + c[axis]), splat(self.scale.simd, self.probe.spine.0)) * (1.0 / 3.0)
    }

    /// About the shortest way to each triangle's edges from the shape's spine, where it stands at `place`.
    ///
    /// `guess` is how far along the spine the way starts, and is improved.
    #[inline(always)]
    fn way_from(&self, place: Points<S>, guess: &mut f32x8<S>) -> Points<S> {
        let (along, half) = (splat(self.scale.simd, self.probe.spine.0), self.scale * self.probe.spine.1);
        let first = guess.min(half).max(-half);
        let start = advance(place, along, first);
        let way = wide::nearest_on_edges(&three!(|corner| minus(self.corners[corner], start)), &self.edges).0;
        *guess = (dot(way, along) + first).min(half).max(-half);
        advance(way, along, first - *guess)
    }
}
