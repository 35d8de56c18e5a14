//! One level of a world, and the instances that its placements become.

use alloc::vec::Vec;

use bvhcook_format::{Bounds, MAX_COORDINATE, NONE, Placement, Transform, three};

use super::WorldError;
use crate::file::PartId;
use crate::geometry::seal;
use crate::scene::Level;

#[derive(Clone)]
pub struct Member<'a> {
    pub serial: u32,
    pub level: Level<'a>,
    /// Its index in the world's files.
    pub file: u32,
    pub pose: Transform,
    /// In place of its own.
    pub layers: Option<u32>,
    pub user_data: u64,
    /// One for each of its placements.
    pub instances: Vec<Instance>,
    /// For each of its parts, from where it was cooked to where it is now; empty until one is posed.
    pub motions: Vec<Option<Transform>>,
}

#[derive(Clone, Copy)]
pub struct Instance {
    /// Among the world's placements.
    pub index: u32,
    /// As cooked, in the world's bits. 0 if it has no triangles.
    pub layers: u32,
    pub is_hidden: bool,
}

/// Whether a number may be part of a pose's translation, or of an origin.
pub fn is_in_range(coordinate: f64) -> bool {
    coordinate.abs() < 1e17
}

impl Member<'_> {
    /// The indices of a part's placements.
    pub fn placements_of(&self, part: PartId) -> Result<core::ops::Range<usize>, WorldError> {
        let record = self.level.tables().parts.get(part.0 as usize).ok_or(WorldError::NoSuchPart(part.0))?;
        let first = (record.first_placement as usize).min(self.instances.len());
        Ok(first..first + (record.placements as usize).min(self.instances.len() - first))
    }

    /// From a placement's piece to the world, before the origin is taken off.
    #[inline]
    fn transform_of(&self, cooked: &Placement) -> Transform {
        let moved = self.motions.get(cooked.part as usize).and_then(Option::as_ref);
        let pose = moved.map_or(self.pose, |motion| self.pose.after(motion));
        if cooked.flags & Placement::TRANSFORMED == 0 { pose } else { pose.after(&cooked.transform()) }
    }

    /// Checks that queries can work with these placements where they now stand.
    #[inline]
    pub fn check(&self, placements: core::ops::Range<usize>) -> Result<(), WorldError> {
        let tables = self.level.tables();
        let is_sound = |cooked: &Placement| {
            let (transform, piece) = (self.transform_of(cooked), tables.pieces.get(cooked.piece as usize));
            let reach = piece.map_or(0.0, |piece| piece.min.iter().chain(&piece.max).map(|it| it.abs()).sum());
            let fits = |&[x, y, z, shift]: &[f64; 4]| {
                is_in_range(shift) && (x.abs() + y.abs() + z.abs()) * f64::from(reach) < f64::from(MAX_COORDINATE) / 2.0
            };
            transform.0.iter().all(fits) && transform.is_well_conditioned()
        };
        placements
            .filter_map(|index| tables.placements.get(index))
            .all(|cooked| is_sound(&cooked))
            .then_some(())
            .ok_or(WorldError::BadTransform)
    }

    /// A placement as the world holds it, and its box.
    #[inline]
    pub fn place(&self, placement: usize, level: u32, origin: &[f64; 3]) -> (Placement, Bounds) {
        let (tables, instance) = (self.level.tables(), self.instances[placement]);
        let cooked = &tables.placements.get(placement).expect("each instance has a placement");
        let mut transform = self.transform_of(cooked);
        (0..3).for_each(|axis| transform.0[axis][3] -= origin[axis]);
        let is_seen = instance.layers != 0 && !instance.is_hidden;
        let layers = if is_seen { self.layers.unwrap_or(instance.layers) } else { 0 };
        // A level's joints were rounded about its own origin, and moving the world's must not open them.
        let largest = |point: [f64; 3]| point[0].abs().max(point[1].abs()).max(point[2].abs());
        let shift = largest(*origin).min(largest(three!(|axis| self.pose.0[axis][3] - origin[axis])));
        let moved = cooked.with_transform(&transform).with_origin_shift(shift as f32);
        let placed = Placement { layers, part: NONE, reserved: [self.file, level], ..moved };
        let bounds = tables.pieces.get(cooked.piece as usize).map(|piece| placed.transform().enclose(&piece.bounds()));
        let (Bounds { min, max }, pad) = (bounds.unwrap_or_default(), seal::box_pad(placed.flags));
        (placed, Bounds { min: three!(|axis| min[axis] - pad), max: three!(|axis| max[axis] + pad) })
    }
}
