//! Finds what an artist can mend: slivers, duplicate faces and stray objects. A mesh is judged once, not for each copy.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bvhcook_format::{Bounds, checksum};
use bvhcook_loader::decoded::StoredTriangle;
use glam::Vec3;

use super::stored::{Object, OpenPiece, Placer, Stored};
use super::strays::{Extent, strays};
use super::{Code, Finding};
use crate::build::Aabb;

/// A sliver's longest side is more than this many times its height.
const SLIVER_RATIO: f64 = 10_000.0;
/// A level is far out when its distance from the origin is this many times its size.
const FAR_RATIO: f32 = 16.0;
/// There, rounding shapes a triangle that is shorter than this many steps of `f32`.
const FEW_STEPS: f32 = 256.0;

/// What one piece shows.
#[derive(Default)]
pub struct Defects {
    slivers: Tally<Object>,
    /// Faces that repeat others of the same object.
    doubled: Tally<Object>,
    /// By run: faces that repeat those of another object.
    overlaid: Tally<usize>,
    /// The slivers and repeats that are no fault of the artist's.
    rounded: Tally<()>,
    objects: Vec<(Object, Extent)>,
}

/// Some triangles that are at fault.
#[derive(Clone, Copy)]
struct Faults {
    count: u64,
    /// The id of the first, and that of the triangle which it repeats.
    ids: [u32; 2],
    /// The middle of the first.
    position: [f32; 3],
}

impl Faults {
    fn new(count: u64, triangle: &StoredTriangle, original: u32) -> Self {
        let [a, b, c] = triangle.corners.map(|corner| Vec3::from(corner).as_dvec3());
        Self { count, ids: [triangle.id, original], position: ((a + b + c) / 3.0).as_vec3().into() }
    }
}

struct Tally<K>(BTreeMap<K, Faults>);

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord> Tally<K> {
    fn add(&mut self, key: K, more: Faults) {
        let all = self.0.entry(key).or_insert(Faults { count: 0, ..more });
        *all = Faults { count: all.count + more.count, ..if more.ids < all.ids { more } else { *all } };
    }

    fn extend(&mut self, more: impl IntoIterator<Item = (K, Faults)>) {
        more.into_iter().for_each(|(key, faults)| self.add(key, faults));
    }

    /// The worst first.
    fn ranked(self) -> Vec<(K, Faults)> {
        let mut all = Vec::from_iter(self.0);
        all.sort_by_key(|(_, faults)| Reverse(faults.count));
        all
    }
}

impl Tally<Object> {
    /// The worst copy of each mesh, by its run.
    fn once_a_mesh(self, stored: &Stored) -> Tally<usize> {
        let mut worst = BTreeMap::new();
        for (Object { run, .. }, faults) in self.ranked() {
            worst.entry(stored.records.runs[run].first_primitive).or_insert((run, faults));
        }
        Tally(worst.into_values().collect())
    }
}

impl Defects {
    /// `cell_of` has the bounds of the whole, if the file is only a cell.
    pub fn of(piece: &OpenPiece, cell_of: Option<Bounds>) -> Self {
        let (mut found, stored, first) = (Self::default(), piece.stored, piece.first_placement());
        let rounded_below =
            f64::from(FEW_STEPS * coarse_step(cell_of.unwrap_or(stored.level.summary().bounds)).unwrap_or(0.0));
        let is_rounded = |triangle: &StoredTriangle| longest_side_squared(triangle) < rounded_below * rounded_below;

        let mut faces = Vec::with_capacity(piece.indexed.triangles().len());
        for ((object, triangle), number) in piece.placed(first).zip(0..) {
            match is_sliver(&triangle) {
                true if is_rounded(&triangle) => found.rounded.add((), Faults::new(1, &triangle, triangle.id)),
                true => found.slivers.add(object, Faults::new(1, &triangle, triangle.id)),
                false => {}
            }
            faces.push((face_digest(triangle.corners, triangle.flipped), number));
            let bounds = Aabb::of_points(triangle.corners);
            match found.objects.last_mut() {
                Some((last, extent)) if *last == object => extent.add(Extent { bounds, triangles: 1 }),
                _ => found.objects.push((object, Extent { bounds, triangles: 1 })),
            }
        }
        let placer = Placer::new(first);
        each_repeat(faces, |numbers| {
            let [original, last, repeat] = numbers.map(|number| placer.place(piece.indexed.triangle(number as usize)));
            let object = stored.object(repeat.id);
            if is_rounded(&repeat) {
                return found.rounded.add((), Faults::new((!is_sliver(&repeat)).into(), &repeat, original.id));
            }
            if stored.object(last.id) == object {
                found.doubled.add(object, Faults::new(1, &repeat, last.id));
            }
            if stored.object(original.id) != object {
                found.overlaid.add(object.run, Faults::new(1, &repeat, original.id));
            }
        });
        if piece.is_shared() {
            found.add_other_placements(piece);
        }
        found
    }

    fn add_other_placements(&mut self, piece: &OpenPiece) {
        let (triangles, stored) = (piece.indexed.triangles().len() as u64, piece.stored);
        let others = piece.placements().zip(piece.uses).skip(1);
        self.objects.extend(others.map(|(placement, &index)| {
            (stored.object(placement.first_id), Extent { bounds: stored.boxes[index], triangles })
        }));
        let poses = piece.placements().zip(piece.uses).map(|(placement, &index)| {
            let pose = placement.transform().0.map(|row| row.map(|value| value + 0.0));
            (checksum(bytemuck::bytes_of(&pose)) ^ u64::from(placement.layers), (placement.first_id, index))
        });
        each_repeat(poses.collect(), |[(original, _), _, (first_id, index)]| {
            let first = piece.indexed.triangle(0);
            let repeat = Placer::new(&stored.records.placements.all()[index]).place(first);
            self.overlaid.add(stored.object(first_id).run, Faults::new(triangles, &repeat, original + first.id));
        });
    }
}

/// Visits each thing whose digest a lesser one has, as the last of three: the least such, the one before it, itself.
fn each_repeat<T: Copy + Ord>(mut things: Vec<(u64, T)>, mut visit: impl FnMut([T; 3])) {
    // Half of a digest parts nearly all, in half the passes.
    radsort::sort_by_key(&mut things, |&(digest, _)| digest as u32);
    for near in things.chunk_by_mut(|a, b| a.0 as u32 == b.0 as u32).filter(|near| near.len() > 1) {
        near.sort_unstable();
        for alike in near.chunk_by(|a, b| a.0 == b.0) {
            alike.array_windows().for_each(|[last, repeat]| visit([alike[0].1, last.1, repeat.1]));
        }
    }
}

/// The distance between neighbouring values of `f32`, in a level that is far out.
fn coarse_step(Bounds { min, max }: Bounds) -> Option<f32> {
    let (min, max) = (Vec3::from(min), Vec3::from(max));
    let far = min.abs().max(max.abs()).max_element();
    (far > FAR_RATIO * (max - min).max_element()).then(|| far.next_up() - far)
}

#[inline]
fn longest_side_squared(triangle: &StoredTriangle) -> f64 {
    let [a, b, c] = triangle.corners.map(|corner| Vec3::from(corner).as_dvec3());
    a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a))
}

#[inline]
fn is_sliver(triangle: &StoredTriangle) -> bool {
    let ([a, b, c], longest) = (triangle.corners.map(|it| Vec3::from(it).as_dvec3()), longest_side_squared(triangle));
    (b - a).cross(c - a).length_squared() * (SLIVER_RATIO * SLIVER_RATIO) <= longest * longest
}

/// The same whichever corner comes first, and different for a face's back: that is how sheets are made two-sided.
fn face_digest(corners: [[f32; 3]; 3], flipped: bool) -> u64 {
    let [a, b, c] = corners.map(|corner| corner.map(|value| (value + 0.0).to_bits()));
    let [a, b, c] = if flipped { [a, c, b] } else { [a, b, c] };
    let least = a.min(b).min(c);
    let turned = [[a, b, c], [b, c, a], [c, a, b]][usize::from(a != least) << usize::from(b != least)];
    checksum(bytemuck::bytes_of(&turned))
}

pub fn warnings(stored: &Stored, pieces: Vec<Defects>, cell_of: Option<Bounds>) -> Vec<Finding> {
    let mut all = Defects::default();
    for piece in pieces {
        all.slivers.extend(piece.slivers.0);
        all.doubled.extend(piece.doubled.0);
        all.overlaid.extend(piece.overlaid.0);
        all.rounded.extend(piece.rounded.0);
        all.objects.extend(piece.objects);
    }
    all.overlaid.extend(all.doubled.once_a_mesh(stored).0);
    let name = |id| {
        let source = stored.level.source_of_id(id);
        source.map(|at| format!("triangle {} of primitive {}", at.triangle(), at.primitive())).unwrap_or_default()
    };
    let warn = |code, run, position, message: String| {
        Finding::new(code, message).at_node(stored.node(run)).at_position(position)
    };
    let rounded = all.rounded.0.into_values().map(|Faults { count, position, .. }| {
        let step = coarse_step(cell_of.unwrap_or(stored.level.summary().bounds)).unwrap_or_default();
        let message = format!("coordinates here are {step} apart, which has collapsed or merged triangles: {count}");
        Finding::new(Code::FarFromOrigin, message).at_position(position)
    });
    let slivers = all.slivers.once_a_mesh(stored).ranked().into_iter().map(|(run, Faults { count, ids, position })| {
        let message = format!("triangles over {SLIVER_RATIO} times as long as wide: {count}, from {}", name(ids[0]));
        warn(Code::Slivers, run, position, message)
    });
    let duplicates = all.overlaid.ranked().into_iter().map(|(run, Faults { count, ids: [id, original], position })| {
        let other = stored.node(stored.object(original).run);
        let message = format!("doubled faces: {count}; {} repeats {} of {other}", name(id), name(original));
        warn(Code::DuplicateFaces, run, position, message)
    });
    // A cell cannot tell what is a stray.
    let objects = if stored.is_cell { Vec::new() } else { all.objects };
    let strays = strays(objects).into_iter().map(|(run, stray)| stray.finding().at_node(stored.node(run)));
    rounded.chain(strays).chain(slivers).chain(duplicates).collect()
}
