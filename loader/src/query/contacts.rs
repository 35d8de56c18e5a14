//! The pushes that free a shape from the level.

use core::ops::ControlFlow::Continue;

use super::seam::{CLEAR_ANGLE, Site, lies_behind};
use crate::geometry::wide::Found;
use crate::geometry::{Solid, Touch, Triangle, Vector};
use crate::{Scratch, Shape, TriangleRef, View};

/// How many of the deepest planes may hide what is buried under them. It keeps the work linear.
const COVERS: usize = 8;

/// A place where a shape touches the level, or is in it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Contact {
    /// How far to move the shape along `normal` to free it from here.
    pub depth: f32,
    /// A point of the triangle.
    pub point: [f32; 3],
    /// The unit direction that pushes the shape out.
    pub normal: [f32; 3],
    /// The weights of the triangle's second and third corners at `point`, in glTF's order.
    pub barycentric: [f32; 2],
    /// Whether the shape's centre is before the triangle's front, or in its plane.
    pub front_face: bool,
    /// The triangle.
    pub triangle: TriangleRef,
}

impl From<&Contact> for TriangleRef {
    fn from(contact: &Contact) -> Self {
        contact.triangle
    }
}

impl View<'_> {
    /// Where the shape touches the level, deepest first. A seam between triangles gives no contact of its own.
    pub fn contacts<'s>(&self, shape: Shape, scratch: &'s mut Scratch) -> &'s [Contact] {
        let Scratch { contacts, seen, .. } = scratch;
        contacts.clear();
        seen.clear();
        let Some(solid) = Solid::new(&shape) else { return contacts };
        self.near_solid(&solid, &mut |found| {
            if seen.insert(found.triangle.id.into()) {
                contacts.extend(self.contact(&solid, found));
            }
            Continue(())
        });
        contacts.sort_unstable_by(|a, b| b.depth.total_cmp(&a.depth).then(a.triangle.id.cmp(&b.triangle.id)));

        // A core that is in a floor of blocks is also between their sides, which the floor's own push clears.
        let (mut covers, mut count) = ([Contact::default(); COVERS], 0);
        contacts.retain(|contact| {
            let is_alike = |cover: &Contact| are_alike(cover.normal.into(), contact.normal.into());
            if covers[..count].iter().any(is_alike) {
                return true;
            }
            let is_buried = covers[..count].iter().any(|cover| self.is_buried(&solid, contact.triangle, cover));
            if !is_buried && count < COVERS && f64::from(contact.depth) > solid.radius {
                (covers[count], count) = (*contact, count + 1);
            }
            !is_buried
        });
        contacts
    }

    fn is_buried(&self, solid: &Solid, triangle: TriangleRef, cover: &Contact) -> bool {
        let triangle = Found { triangle, corners: self.corners(triangle) }.seen_from(solid.center);
        lies_behind(&triangle, Vector::from(cover.point) - solid.center, cover.normal.into(), solid.slop(&triangle))
    }

    /// `None` also where a neighbour speaks for the triangle. The deepest has no such neighbour.
    fn contact(&self, solid: &Solid, found: &Found) -> Option<Contact> {
        let triangle = found.seen_from(solid.center);
        if self.culls(found.triangle, triangle.shows_front()) {
            return None;
        }
        let site = Site::new(solid, found, solid.touch(&triangle)?);
        // Rounding can leave an edge a little proud of the face beside it.
        let rank = |triangle: &Triangle, touch: &Touch, id: u32| {
            (touch.depth + if touch.is_face { solid.slop(triangle) } else { 0.0 }, !id)
        };
        let (own, mut is_repeat, mut may_be_seam) = (rank(&triangle, &site.touch, site.id), false, false);
        // Only a core that is in the surface needs every neighbour, which at the tip of a fan would be all for each.
        let is_plain = site.touch.is_face || site.touch.depth < solid.radius;
        let is_passed_on = site.any_neighbour(
            self,
            0.0,
            |_| true,
            |id, other| {
                let is_through = site.touch.depth > solid.radius;
                let overtakes = !site.touch.is_face
                    && if is_through { site.is_clearly_overtaken_by(other) } else { site.is_overtaken_by(other) };
                let deeper = solid.touch(other).filter(|touch| rank(other, touch, id) > own);
                may_be_seam |= overtakes;
                is_repeat |= deeper.is_some_and(|touch| are_alike(touch.normal, site.touch.normal));
                (overtakes && deeper.is_some()) || (is_repeat && is_plain)
            },
        );
        if is_passed_on {
            return None;
        }
        // The sides of blocks meet at a seam too, but the floor rises before their planes.
        let is_open = |normal| !site.is_overlooked(self, normal);
        let surface =
            may_be_seam.then(|| site.surface(self, is_open).or_else(|| site.surface(self, |_| true))).flatten();
        let touch = surface.or((!is_repeat).then_some(site.touch))?;
        Some(Contact {
            depth: touch.depth as f32,
            point: (site.point + solid.center).rounded(),
            normal: touch.normal.rounded(),
            barycentric: triangle.barycentric(site.point),
            front_face: triangle.shows_front(),
            triangle: found.triangle,
        })
    }
}

fn are_alike(normal: Vector, other: Vector) -> bool {
    (normal - other).largest() <= CLEAR_ANGLE
}
