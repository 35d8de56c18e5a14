//! A box in `f64`, for geometry that has not yet been rounded.

use glam::{DMat3, DMat4, DVec3, Vec3};

use crate::scene::Mesh;

#[derive(Clone, Copy, PartialEq)]
pub struct Box3 {
    pub min: DVec3,
    pub max: DVec3,
}

impl Box3 {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn of_points(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().map(|point| Self { min: point, max: point }).fold(Self::EMPTY, Self::union)
    }

    pub fn of_mesh(mesh: &Mesh) -> Self {
        let positions = mesh.primitives.iter().flat_map(|primitive| &primitive.positions);
        Self::of_points(positions.map(|&position| Vec3::from(position).as_dvec3()))
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Not finite for an empty box.
    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    pub fn middle(self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// The box around this one under a matrix (Arvo 1990). It is empty if either is not finite.
    pub fn moved(self, matrix: &DMat4) -> Self {
        let (middle, half) =
            (matrix.transform_point3(self.middle()), DMat3::from_mat4(*matrix).abs() * self.size() / 2.0);
        if (middle + half).is_finite() { Self { min: middle - half, max: middle + half } } else { Self::EMPTY }
    }

    /// How far apart two boxes are on each axis.
    pub fn gap(self, other: Self) -> DVec3 {
        (self.min - other.max).max(other.min - self.max).max(DVec3::ZERO)
    }
}
