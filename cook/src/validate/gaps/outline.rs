//! Joins the stretches of edge that lie along one gap.

use std::collections::BTreeMap;

use foldhash::HashMap;
use glam::DVec3;

use super::probe::{Gap, Kind};

/// Gaps whose edges meet within about this many metres are one.
const NEAR: f64 = 0.25;
/// The least that the edges of a gap add up to, in metres and in its widths. A space among things that merely overlap
/// has edges along little of it.
const LEAST_OUTLINE: [f64; 2] = [0.2, 1.5];

/// A stretch of an edge with a gap beside it.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub gap: Gap,
    pub ends: [DVec3; 2],
    pub normal: DVec3,
    /// Of the edge's triangle.
    pub level: usize,
    pub id: u32,
}

/// The stretches along one gap, the worst first.
pub struct Outline(Vec<Stretch>);

/// Stretches of one kind belong together if they share an end or the middle of their gap.
pub fn join(stretches: Vec<Stretch>) -> Vec<Outline> {
    let (mut sets, mut cells) = (Sets((0..stretches.len()).collect()), HashMap::default());
    for (index, Stretch { gap, ends, .. }) in stretches.iter().enumerate() {
        // Two grids, so that points on either side of a cell's wall share a cell in the other.
        for (point, grid) in [ends[0], ends[1], gap.middle].into_iter().flat_map(|point| [(point, 0u8), (point, 1)]) {
            let cell = (point / NEAR + 0.25 + 0.5 * f64::from(grid)).floor().as_i64vec3();
            sets.join(index, *cells.entry((gap.kind, grid, cell)).or_insert(index));
        }
    }
    let mut groups = BTreeMap::<usize, Vec<Stretch>>::new();
    stretches.into_iter().enumerate().for_each(|(index, it)| groups.entry(sets.find(index)).or_default().push(it));
    groups.into_values().map(Outline::new).filter(Outline::is_long_enough).collect()
}

impl Outline {
    /// The worst stretch is the widest and, of those that are about as wide, the most central.
    fn new(mut stretches: Vec<Stretch>) -> Self {
        let centre = stretches.iter().map(|it| it.gap.middle).sum::<DVec3>() / stretches.len() as f64;
        let widest = stretches.iter().map(|it| it.gap.width).fold(0.0, f64::max);
        let distance =
            |it: &Stretch| if it.gap.width >= 0.97 * widest { it.gap.middle.distance(centre) } else { f64::MAX };
        stretches.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        Self(stretches)
    }

    pub fn worst(&self) -> &Stretch {
        &self.0[0]
    }

    pub fn ends(&self) -> impl Iterator<Item = [DVec3; 2]> {
        self.0.iter().map(|stretch| stretch.ends)
    }

    /// The diagonal of the box around it.
    pub fn length(&self) -> f64 {
        let ends = || self.ends().flatten();
        ends().fold(DVec3::MIN, DVec3::max).distance(ends().fold(DVec3::MAX, DVec3::min))
    }

    /// Falling is worse than being shot through a wall.
    pub fn harm(&self) -> (bool, f64) {
        (self.worst().gap.is_in_ground, self.worst().gap.width)
    }

    fn is_long_enough(&self) -> bool {
        let (Gap { kind, width, .. }, length) =
            (self.worst().gap, self.ends().map(|[a, b]| a.distance(b)).sum::<f64>());
        length >= LEAST_OUTLINE[0] && (kind == Kind::Flipped || length >= LEAST_OUTLINE[1] * width)
    }
}

/// Disjoint sets of numbers, each known by its least.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}
