//! Finds the extreme rays of a convex cone from the half-spaces that bound it: the double description method (Motzkin
//! et al. 1953).
//!
//! In homogeneous coordinates, that gives both the faces around some points and the corners inside some planes. A new
//! ray is always a blend of two old ones, so points that are all but in line, or planes all but parallel, need no care.

use alloc::vec::Vec;
use core::array::from_fn;

use super::Vector;

/// A ray is outside a half-space only by more than this. The numbers of both are about 1.
const TOLERANCE: f64 = 1.0 / (1u64 << 37) as f64;
/// Half-spaces that miss a dimension by less than this do not span it.
const FLAT: f64 = 1.0 / (1 << 24) as f64;

/// The vectors whose product with `normal` is not negative.
pub struct HalfSpace<const N: usize> {
    pub id: u32,
    pub normal: [f64; N],
}

/// An extreme ray, in `N` dimensions. `M` is `N - 1`.
#[derive(Clone, Copy, Debug)]
pub struct Generator<const N: usize, const M: usize> {
    /// Of unit length.
    pub direction: [f64; N],
    /// The ids of the half-spaces on whose boundaries it lies.
    pub tight: [u32; M],
    /// A bit for each of those ids, modulo 64.
    bits: u64,
    /// Its product with the latest half-space.
    height: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Cone<const N: usize, const M: usize> {
    pub rays: Vec<Generator<N, M>>,
    /// The half-spaces so far, less the first `N`.
    pub cuts: usize,
}

pub fn product<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    (0..N).map(|axis| a[axis] * b[axis]).sum()
}

/// `a × x + b × y`, at unit length.
fn blend<const N: usize>(a: &[f64; N], x: f64, b: &[f64; N], y: f64) -> [f64; N] {
    let sum = from_fn(|axis| a[axis] * x + b[axis] * y);
    let scale = libm::sqrt(product(&sum, &sum)).recip();
    sum.map(|part| part * scale)
}

impl<const N: usize, const M: usize> Generator<N, M> {
    fn new(direction: [f64; N], tight: [u32; M]) -> Self {
        Self { direction, tight, bits: tight.iter().fold(0, |bits, id| bits | 1 << (id % 64)), height: 0.0 }
    }

    /// If an edge joins the two: where in `tight` the one half-space is that `other` does not lie on.
    pub fn edge_to(&self, other: &Self) -> Option<usize> {
        let unshared = self.bits & !other.bits;
        if unshared & unshared.wrapping_sub(1) != 0 {
            return None;
        }
        let mut own = (0..M).filter(|&at| !other.tight.contains(&self.tight[at]));
        own.next().filter(|_| own.next().is_none())
    }
}

impl<const N: usize, const M: usize> Cone<N, M> {
    /// Starts afresh with `N` half-spaces. `worst` gives the one that a vector is furthest outside, or least inside.
    ///
    /// The error is a vector on the boundary of them all.
    pub fn start(&mut self, mut worst: impl FnMut(&[f64; N]) -> HalfSpace<N>) -> Result<(), [f64; N]> {
        let (mut basis, mut ids): ([[f64; N]; N], _) = (from_fn(|row| from_fn(|at| f64::from(at == row))), [0; N]);
        for row in 0..N {
            let line = basis[row];
            let [ahead, behind] = [worst(&line), worst(&line.map(|part| -part))];
            let is_ahead = product(&ahead.normal, &line).abs() >= product(&behind.normal, &line).abs();
            let HalfSpace { id, normal } = if is_ahead { ahead } else { behind };
            let height = product(&normal, &line);
            if height.abs() <= FLAT {
                return Err(line);
            }
            basis = from_fn(|other| match other == row {
                true => line.map(|part| part * height.signum()),
                false => blend(&basis[other], 1.0, &line, -product(&normal, &basis[other]) / height),
            });
            ids[row] = id;
        }
        self.rays.clear();
        self.rays.extend((0..N).map(|row| Generator::new(basis[row], from_fn(|at| ids[at + usize::from(at >= row)]))));
        self.cuts = 0;
        Ok(())
    }

    /// Cuts the cone by a half-space, if the ray at `index` is outside it. The rays that stay keep their order.
    pub fn cut(&mut self, index: usize, HalfSpace { id, normal }: &HalfSpace<N>) -> bool {
        if product(normal, &self.rays[index].direction) >= -TOLERANCE {
            return false;
        }
        for ray in &mut self.rays {
            ray.height = product(normal, &ray.direction);
        }
        let (count, is_inside) = (self.rays.len(), |ray: &Generator<N, M>| ray.height >= -TOLERANCE);
        for outside in 0..count {
            let outside = self.rays[outside];
            for inside in 0..if is_inside(&outside) { 0 } else { count } {
                let inside = &self.rays[inside];
                if let Some(left) = outside.edge_to(inside).filter(|_| is_inside(inside)) {
                    let direction =
                        blend(&outside.direction, inside.height.max(0.0), &inside.direction, -outside.height);
                    let tight = from_fn(|at| if at == left { *id } else { outside.tight[at] });
                    self.rays.push(Generator::new(direction, tight));
                }
            }
        }
        self.rays.retain(is_inside);
        self.cuts += 1;
        true
    }

    /// Cuts the cone until no ray is outside any half-space. `None` if that takes more than `most` cuts.
    pub fn finish(&mut self, worst: impl Fn(&[f64; N]) -> HalfSpace<N>, most: usize) -> Option<()> {
        let mut checked = 0;
        while let Some(ray) = self.rays.get(checked) {
            checked += usize::from(!self.cut(checked, &worst(&ray.direction)));
            (self.cuts <= most).then_some(())?;
        }
        Some(())
    }
}

impl HalfSpace<4> {
    /// The planes that have `point` behind them.
    pub fn behind(id: u32, Vector([x, y, z]): Vector) -> Self {
        Self { id, normal: [-x, -y, -z, 1.0] }
    }
}

impl Generator<4, 3> {
    /// As a face: its unit normal, and its distance from the origin.
    pub fn plane(&self) -> Option<(Vector, f64)> {
        let [x, y, z, offset] = self.direction;
        let length = Vector([x, y, z]).length();
        (length > 0.0).then(|| (Vector([x, y, z]) * length.recip(), offset / length))
    }
}
