//! One level of a world, and the instances that its placements become.

use alloc::vec::Vec;

use bvhcook_format::{Bounds, MAX_COORDINATE, NONE, Piece, Placement, Transform, three};
use bytemuck::Zeroable;

use super::WorldError;
use super::build::{Item, higher, lower};
use crate::file::{PartId, Tables};
use crate::geometry::seal;

#[derive(Clone)]
pub struct Member {
    pub serial: u32,
    /// Its index in the world's files.
    pub file: u32,
    pub pose: Transform,
    /// In place of its own.
    pub layers: Option<u32>,
    /// One for each of its placements.
    pub instances: Vec<Instance>,
    /// For each of its parts, from where it was cooked to where it is now; empty until one is posed.
    pub motions: Vec<Option<Transform>>,
}

#[derive(Clone, Copy, Default)]
pub struct Instance {
    /// Among the world's placements.
    pub index: u32,
    /// As cooked, in the world's bits. 0 if it has no triangles.
    pub layers: u32,
    pub is_hidden: bool,
}

/// Whether a number may be part of a pose's translation, or of an origin.
#[inline(always)]
pub fn is_in_range(coordinate: f64) -> bool {
    coordinate.abs() < 1e17
}

impl Member {
    /// The indices of a part's placements.
    pub fn placements_of(&self, tables: &Tables, part: PartId) -> Result<core::ops::Range<usize>, WorldError> {
        let record = tables.parts.get(part.0 as usize).ok_or(WorldError::NoSuchPart(part.0))?;
        let first = (record.first_placement as usize).min(self.instances.len());
        Ok(first..first + (record.placements as usize).min(self.instances.len() - first))
    }

    /// Writes one of its placements as the world holds it, and gives that as an item of the top tree. `level` is its own index.
    ///
    /// Writes nothing if queries could not work with it where it now stands.
    #[inline(always)]
    pub fn place(
        &self,
        tables: &Tables,
        placement: usize,
        level: u32,
        origin: &[f64; 3],
        placed: &mut Placement,
    ) -> Option<Item> {
        let (instance, cooked) =
            (self.instances[placement], tables.placements.get(placement).expect("it has an instance"));
        let moved = self.motions.get(cooked.part as usize).and_then(Option::as_ref);
        let (mut transform, of_part, of_piece) = (&self.pose, &mut None, &mut None);
        if let Some(motion) = moved {
            transform = of_part.insert(transform.after(motion));
        }
        if cooked.flags & Placement::TRANSFORMED != 0 {
            transform = of_piece.insert(transform.after(&cooked.transform()));
        }
        let own = tables.pieces.get(cooked.piece as usize).map_or(Bounds::default(), Piece::bounds);
        // A sum, so that a NaN in a malformed file does not fit.
        let [x, y, z] = three!(|axis| own.min[axis].abs() + own.max[axis].abs());
        let reach = f64::from(x + y + z);
        let fits = transform.norm() * reach < f64::from(MAX_COORDINATE) / 2.0;
        if !(fits && transform.0.iter().all(|row| is_in_range(row[3])) && transform.is_well_conditioned()) {
            return None;
        }
        // The whole matrix at once, since a narrow store would stall the wide loads that follow.
        let transform = Transform(three!(|axis| {
            let [x, y, z, shift] = transform.0[axis];
            [x, y, z, shift - origin[axis]]
        }));
        let is_seen = instance.layers != 0 && !instance.is_hidden;
        let layers = if is_seen { self.layers.unwrap_or(instance.layers) } else { 0 };
        // A level's joints were rounded about its own origin, and moving the world's must not open them.
        let shift = lower(largest(*origin), largest(three!(|axis| self.pose.0[axis][3] - origin[axis])));
        let moved = cooked.with_transform(&transform).with_origin_shift(shift as f32);
        *placed = Placement { layers, part: NONE, reserved: [self.file, level], ..moved };
        let (Bounds { min, max }, pad) = (moved.transform().enclose(&own), seal::box_pad(moved.flags));
        let bounds = Bounds { min: three!(|axis| min[axis] - pad), max: three!(|axis| max[axis] + pad) };
        Some(Item::instance(instance.index, bounds, layers))
    }

    /// [`Member::place`], compiled once for the edits that are not hot.
    #[inline(never)]
    pub fn place_apart(
        &self,
        tables: &Tables,
        placement: usize,
        level: u32,
        origin: &[f64; 3],
    ) -> Result<(Placement, Item), WorldError> {
        let mut placed = Placement::zeroed();
        self.place(tables, placement, level, origin, &mut placed)
            .map(|item| (placed, item))
            .ok_or(WorldError::BadTransform)
    }
}

#[inline(always)]
fn largest([x, y, z]: [f64; 3]) -> f64 {
    higher(higher(x.abs(), y.abs()), z.abs())
}
