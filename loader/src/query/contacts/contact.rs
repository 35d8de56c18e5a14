//! One push.

use crate::geometry::TriangleRef;
use crate::query::View;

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

impl Contact {
    /// The triangle's own unit normal, on the side of `normal`. The two differ at an edge or a corner.
    pub fn face_normal(&self, view: &View) -> [f32; 3] {
        view.face_normal(self, self.normal)
    }
}

impl From<&Contact> for TriangleRef {
    fn from(contact: &Contact) -> Self {
        contact.triangle
    }
}
