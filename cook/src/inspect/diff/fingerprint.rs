//! Fingerprints each node of a level. They are sums, so they do not depend on how the cook made its pieces.

use std::collections::BTreeMap;
use std::num::Wrapping;

use bvhcook_format::{Placement, checksum};
use bvhcook_loader::decoded::StoredTriangle;
use serde::Serialize;

use super::surface_digest::SurfaceDigests;
use crate::validate::Finding;
use crate::validate::rays::{self, Spot};
use crate::validate::stored::{OpenPiece, Stored};
use crate::validate::tree::digest;

/// Something about a node that can differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Its triangles, or where they are.
    Geometry,
    /// The names of their materials, their `extras`, or how those are seen through.
    Materials,
    /// The names of their layers.
    Layers,
    /// Its `extras`, or those of its mesh.
    Extras,
    /// Its holes, or its attributes.
    Surfaces,
}

/// The fingerprint of one run.
#[derive(Clone, Copy, Default)]
pub struct Fingerprint {
    pub triangles: u64,
    /// Of its triangles as they are stored: flattened ones in the world, and shared ones with their matrices.
    pub stored: u64,
    /// Of its triangles in the world. That is known for a flattened node, and for a shared one where it is needed.
    pub flattened: Option<u64>,
    layers: u64,
    materials: u64,
    extras: u64,
    surfaces: u64,
}

impl Fingerprint {
    pub fn changes(&self, other: &Self) -> Vec<Change> {
        let same_geometry =
            self.stored == other.stored || self.flattened.is_some_and(|own| other.flattened == Some(own));
        // Each triangle adds its layers, so this compares their mean.
        let same_layers = self.layers.wrapping_mul(other.triangles) == other.layers.wrapping_mul(self.triangles);
        let same = [
            (Change::Geometry, same_geometry),
            (Change::Materials, self.materials == other.materials),
            (Change::Layers, same_layers),
            (Change::Extras, self.extras == other.extras),
            (
                Change::Surfaces,
                self.surfaces.wrapping_mul(other.triangles) == other.surfaces.wrapping_mul(self.triangles),
            ),
        ];
        same.into_iter().filter(|(_, same)| !same).map(|(change, _)| change).collect()
    }
}

pub struct Fingerprints {
    /// By run.
    pub all: Vec<Fingerprint>,
    pub spots: Vec<Spot>,
}

/// Some of a run's triangles.
struct Portion {
    run: usize,
    triangles: u64,
    digest: u64,
    layers: u32,
    shared: bool,
}

/// How many flattened nodes have each name and size.
type FlatSizes<'a> = BTreeMap<(Option<&'a str>, u64), usize>;

fn hash(text: Option<&str>) -> u64 {
    text.map_or(0, |text| checksum(text.as_bytes()))
}

impl Fingerprints {
    pub fn of(stored: &Stored) -> Result<Self, Finding> {
        let placed = stored.placed_triangles();
        let pieces = stored.each_piece(|piece| (portions(piece), rays::spots(piece, rays::COST_RAYS, placed)))?;
        let digests = SurfaceDigests::new(&stored.records.surfaces);
        let has_surfaces = stored.records.surfaces.sections().iter().any(|(.., bytes)| !bytes.is_empty());
        let surfaces = if has_surfaces { stored.each_piece(|piece| surfaces(piece, &digests))? } else { Vec::new() };
        let (portions, spots): (Vec<_>, Vec<_>) = pieces.into_iter().unzip();
        let layers = Vec::from_iter(stored.level.layer_names().map(|name| hash(Some(name))));
        let mut all = labels(stored);
        for Portion { run, triangles, digest, layers: mask, shared } in portions.into_iter().flatten() {
            let names = layers.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 != 0).fold(0, |all, it| all ^ it.1);
            let print = &mut all[run];
            print.triangles += triangles;
            print.stored = print.stored.wrapping_add(digest);
            print.flattened = print.flattened.filter(|_| !shared).map(|_| print.stored);
            print.layers = print.layers.wrapping_add(names.wrapping_mul(triangles));
        }
        for (run, digest) in surfaces.into_iter().flatten() {
            all[run].surfaces = all[run].surfaces.wrapping_add(digest);
        }
        Ok(Self { all, spots: spots.concat() })
    }

    /// The runs that have triangles.
    pub fn runs(&self) -> impl Iterator<Item = (usize, &Fingerprint)> {
        self.all.iter().enumerate().filter(|(_, print)| print.triangles > 0)
    }

    pub fn flat_sizes<'a>(&self, stored: &Stored<'a>) -> FlatSizes<'a> {
        let mut sizes = FlatSizes::new();
        for (run, print) in self.runs().filter(|(_, print)| print.flattened == Some(print.stored)) {
            *sizes.entry((stored.name(run), print.triangles)).or_default() += 1;
        }
        sizes
    }

    /// One more copy can make a cook share a mesh that it flattened before, and that changes no other copy. So this
    /// places the shared nodes that the other cook may hold flattened, which costs what that cook stores.
    pub fn flatten<'a>(&mut self, stored: &Stored<'a>, mut others: FlatSizes<'a>) -> Result<(), Finding> {
        /// Namesakes are tried too, up to this many for each flattened node.
        const NAMESAKES: usize = 8;
        others.values_mut().for_each(|count| *count *= NAMESAKES);
        let wanted = Vec::from_iter(self.all.iter().enumerate().map(|(run, print)| {
            let left = others.get_mut(&(stored.name(run), print.triangles)).filter(|left| **left > 0);
            left.filter(|_| print.flattened.is_none()).map(|left| *left -= 1).is_some()
        }));
        if !wanted.contains(&true) {
            return Ok(());
        }
        let pieces = stored.each_piece(|piece| {
            let is_wanted = |at: &&Placement| !piece.is_shared() || wanted[stored.object(at.first_id).run];
            Vec::from_iter(piece.placements().filter(is_wanted).flat_map(|placement| in_world(piece, placement)))
        })?;
        for Portion { run, digest, .. } in pieces.into_iter().flatten().filter(|portion| wanted[portion.run]) {
            self.all[run].flattened = Some(self.all[run].flattened.unwrap_or(0).wrapping_add(digest));
        }
        Ok(())
    }
}

/// Fingerprints without geometry.
fn labels(stored: &Stored) -> Vec<Fingerprint> {
    let level = stored.level;
    let materials = (0..stored.records.materials.len() as u32).filter_map(|index| level.material(index));
    let materials = Vec::from_iter(materials.map(|material| {
        checksum(bytemuck::bytes_of(&[
            hash(material.name),
            material.double_sided.into(),
            material.alpha_mode as u64,
            hash(material.extras),
        ]))
    }));
    // Running sums, since many nodes may place one mesh of many primitives.
    let mut sums = vec![Wrapping(0)];
    for primitive in stored.records.primitives {
        let material = materials.get(primitive.material as usize).copied().unwrap_or(0);
        sums.push(sums[sums.len() - 1] + Wrapping(material.wrapping_mul(2 * u64::from(primitive.index) + 1)));
    }
    let print = |run: &bvhcook_format::Run| Fingerprint {
        flattened: Some(0),
        materials: (sums[run.first_primitive as usize + run.primitives as usize] - sums[run.first_primitive as usize])
            .0,
        extras: hash(level.node(run.node).and_then(|node| node.extras()))
            ^ hash(level.source_of_id(run.first_id).and_then(|it| it.mesh_extras())).rotate_left(1),
        ..Fingerprint::default()
    };
    stored.records.runs.iter().map(print).collect()
}

fn portions(piece: &OpenPiece) -> Vec<Portion> {
    if !piece.is_shared() {
        return in_world(piece, piece.first_placement());
    }
    let mesh = piece.indexed.digest();
    let portion = |placement: &Placement| {
        let run = piece.stored.object(placement.first_id).run;
        let matrix = checksum(bytemuck::bytes_of(&placement.transform().0.map(|row| row.map(|value| value + 0.0))));
        let offset = placement.first_id - piece.stored.records.runs[run].first_id;
        let digest = mesh.wrapping_mul(checksum(bytemuck::bytes_of(&[matrix, offset.into()])) | 1);
        Portion {
            run,
            triangles: piece.indexed.triangles().len() as u64,
            digest,
            layers: placement.layers,
            shared: true,
        }
    };
    piece.placements().map(portion).collect()
}

/// Runs, each with the digest of some of its surfaces.
fn surfaces(piece: &OpenPiece, digests: &SurfaceDigests) -> Vec<(usize, u64)> {
    let first = piece
        .placed(piece.first_placement())
        .map(|(object, it)| (object.run, digests.of(it.id, it.id - object.first_id)));
    if !piece.is_shared() {
        return first.collect();
    }
    let mesh = first.fold(0, |sum: u64, (_, digest)| sum.wrapping_add(digest));
    piece.placements().map(|placement| (piece.stored.object(placement.first_id).run, mesh)).collect()
}

fn in_world(piece: &OpenPiece, placement: &Placement) -> Vec<Portion> {
    let mut portions = Vec::<Portion>::new();
    for (object, triangle) in piece.placed(placement) {
        // Ids move when an earlier node changes.
        let id = triangle.id - piece.stored.records.runs[object.run].first_id;
        let digest = digest(&StoredTriangle { id, ..triangle });
        match portions.last_mut().filter(|last| last.run == object.run) {
            Some(last) => (last.triangles, last.digest) = (last.triangles + 1, last.digest.wrapping_add(digest)),
            None => portions.push(Portion {
                run: object.run,
                triangles: 1,
                digest,
                layers: placement.layers,
                shared: false,
            }),
        }
    }
    portions
}
