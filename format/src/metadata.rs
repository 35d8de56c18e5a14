//! The records that all targets share: totals, names, and the way from a triangle back to its source.

use bytemuck::{Pod, Zeroable};

use crate::Bounds;

/// In place of an index: there is none.
pub const NONE: u32 = u32::MAX;

/// The one record of the `summary` section. Totals are of placed triangles, in world space.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Summary {
    /// The triangles that a query can find.
    pub triangles: u64,
    /// The triangles that were dropped for having no area. They keep their ids.
    pub degenerate_triangles: u64,
    /// The primitives of points or lines that were left out.
    pub skipped_primitives: u64,
    /// The area of the triangles.
    pub surface_area: f64,
    /// Their bounds; zeros if there are none.
    pub bounds: Bounds,
    /// The rows of the matrix that took glTF's axes and metres to this level's.
    pub from_gltf: [[f64; 3]; 3],
}

/// UTF-8 in the `strings` section.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Text {
    /// Where it starts, or [`NONE`].
    pub start: u32,
    /// Its size.
    pub bytes: u32,
}

impl Text {
    /// No text, which is not the same as an empty one.
    pub const NONE: Self = Self { start: NONE, bytes: 0 };

    /// `None` if there is no text, or if it is damaged.
    pub fn read(self, strings: &[u8]) -> Option<&str> {
        core::str::from_utf8(strings.get(self.start as usize..)?.get(..self.bytes as usize)?).ok()
    }
}

/// A record of `source-nodes`: a node of the source, at its own index.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SourceNode {
    /// Its name.
    pub name: Text,
    /// Its `extras`, as JSON.
    pub extras: Text,
    /// The node above it, or [`NONE`].
    pub parent: u32,
}

/// A record of `runs`: the ids of the triangles that one node places. Runs are in order of id.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    /// The id of the first triangle of the first instance.
    pub first_id: u32,
    /// The triangles of one instance, dropped ones included.
    pub ids_per_instance: u32,
    /// How often the node places its mesh.
    pub instances: u32,
    /// The index of the node.
    pub node: u32,
    /// Where the mesh's primitives start in `primitives`.
    pub first_primitive: u32,
    /// How many it has.
    pub primitives: u32,
}

/// A record of `primitives`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SourcePrimitive {
    /// The triangles before it in its mesh.
    pub first_triangle: u32,
    /// Its index in the source's mesh.
    pub index: u32,
    /// Its material, or [`NONE`].
    pub material: u32,
}

/// A record of `materials`: a material of the source, at its own index.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SourceMaterial {
    /// Its name.
    pub name: Text,
    /// 1 for glTF's `doubleSided`, else 0.
    pub double_sided: u32,
    /// An [`AlphaMode`].
    pub alpha_mode: u32,
}

/// A record of `extras`. They are in order of kind, and then of index.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Extras {
    /// [`Extras::MATERIAL`] or [`Extras::MESH`].
    pub kind: u32,
    /// A material's index, or a mesh's [`Run::first_primitive`].
    pub index: u32,
    /// Its `extras`, as JSON.
    pub json: Text,
}

impl Extras {
    /// A kind.
    pub const MATERIAL: u32 = 0;
    /// A kind.
    pub const MESH: u32 = 1;
}

/// The kinds of entry in `node-poses`, in the low two bits of each. The other bits are an index.
pub mod node_pose {
    /// Of the first of the three words of a translation.
    pub const TRANSLATION: u32 = 0;
    /// Of the first of the twelve words of a matrix, by rows.
    pub const MATRIX: u32 = 1;
    /// Of a placement of the node's mesh.
    pub const PLACEMENT: u32 = 2;
}

/// glTF's `alphaMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaMode {
    /// Solid.
    Opaque = 0,
    /// Cut out by a texture.
    Mask = 1,
    /// See-through.
    Blend = 2,
}

/// A record of `parts`: a door, a lift or a breakable, which a query can skip or move.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SourcePart {
    /// The index of its node.
    pub node: u32,
    /// Which of the node's instances it is.
    pub instance: u32,
    /// Where its placements start in `placements`.
    pub first_placement: u32,
    /// How many it has.
    pub placements: u32,
    /// The rows of the matrix from the part's own space to the world, as cooked. It can be inverted.
    pub pose: [[f64; 4]; 3],
}

const _: () = {
    assert!(size_of::<Summary>() == 128 && size_of::<SourceNode>() == 20 && size_of::<Run>() == 24);
    assert!(size_of::<SourcePrimitive>() == 12 && size_of::<SourceMaterial>() == 16 && size_of::<SourcePart>() == 112);
};
