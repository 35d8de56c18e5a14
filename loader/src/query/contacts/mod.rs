//! The pushes that free a shape from the level.

mod contact;
mod floor;
mod manifold;
mod plane;
mod surface;

use alloc::vec::Vec;

pub use contact::Contact;
pub(super) use manifold::ManifoldRoom;
pub use manifold::{Manifold, ManifoldPoint};
pub(super) use surface::{Nearby, Surfaces};

use super::View;
use crate::geometry::Convex;
use crate::geometry::convex::ConvexShape;

#[derive(Clone, Debug, Default)]
pub struct ContactRoom {
    contacts: Vec<Contact>,
    surfaces: Surfaces,
}

impl View<'_> {
    pub(super) fn find_contacts<'s>(
        &self,
        shape: &Convex,
        ContactRoom { contacts, surfaces }: &'s mut ContactRoom,
    ) -> &'s [Contact] {
        contacts.clear();
        let Some(shape) = &ConvexShape::new(shape) else { return contacts };
        surfaces.each(self, shape, 0.0, &mut |surface, _| contacts.push(surface.contact(shape)));
        contacts.sort_unstable_by(|a, b| b.depth.total_cmp(&a.depth).then(a.triangle.key().cmp(&b.triangle.key())));
        contacts
    }
}
