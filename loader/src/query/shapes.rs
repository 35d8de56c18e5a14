//! The calls for contacts, manifolds and the mover. Each lends its query a part of the scratch, and is all of that query
//! that a caller's crate compiles.

use super::{Contact, Manifold, Moved, Mover, Scratch, View};
use crate::geometry::Convex;

impl View<'_> {
    /// One contact for each surface that the shape touches, deepest first.
    pub fn contacts<'h, 's>(&self, shape: impl Into<Convex<'h>>, scratch: &'s mut Scratch) -> &'s [Contact] {
        self.find_contacts(&shape.into(), &mut scratch.contacts)
    }

    /// A manifold for each surface that the shape touches or is within `margin` of, deepest first.
    pub fn manifolds<'h, 's>(
        &self,
        shape: impl Into<Convex<'h>>,
        margin: f32,
        scratch: &'s mut Scratch,
    ) -> &'s [Manifold] {
        self.find_manifolds(&shape.into(), margin.into(), &mut scratch.manifolds)
    }

    /// Moves a shape from `position` as far as it can go of `by`. The shape's coordinates are relative to `position`.
    ///
    /// With a number that a sweep would miss for, or a negative length in `mover`, it stays where it is.
    pub fn move_shape<'h, 's>(
        &self,
        shape: impl Into<Convex<'h>>,
        position: impl Into<[f32; 3]>,
        by: impl Into<[f32; 3]>,
        mover: &Mover,
        scratch: &'s mut Scratch,
    ) -> Moved<'s> {
        self.move_convex(&shape.into(), position.into(), by.into(), mover, &mut scratch.mover)
    }
}
