//! Lists a view's triangles as an indexed mesh.

use alloc::vec::Vec;
use core::ops::ControlFlow::Continue;

use super::View;
use crate::geometry::TriangleRef;

/// Triangles over shared vertices, for a navigation mesh or a GPU's own acceleration structure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Each position once, in the order of their first use.
    pub vertices: Vec<[f32; 3]>,
    /// Each triangle's vertices, counter-clockwise as seen from its front.
    pub indices: Vec<[u32; 3]>,
    /// Which triangle each is, for [`View::source`] and its like.
    pub triangles: Vec<TriangleRef>,
}

impl View<'_> {
    /// Every triangle that this view sees, in world space and in the order of their ids.
    ///
    /// # Panics
    /// If they have more than 2³² corners.
    pub fn mesh(&self) -> Mesh {
        let mut found = Vec::new();
        self.near_frustum(&[], &mut |triangle| {
            found.push(*triangle);
            Continue(())
        });
        found.sort_unstable_by_key(|it| it.triangle.key());
        found.dedup_by_key(|it| it.triangle.key());
        found.iter_mut().filter(|it| it.triangle.flipped).for_each(|it| it.corners.swap(1, 2));
        // Adding zero turns a negative zero into the positive one.
        let position = |corner: u32| found[corner as usize / 3].corners[corner as usize % 3].map(|it| it + 0.0);
        let corners = u32::try_from(3 * found.len()).expect("a mesh has fewer than 2³² corners");

        // An open-addressed table of vertices, of which at least a third stays free.
        let mut slots = alloc::vec![u32::MAX; (3 * corners as usize / 2 + 1).next_power_of_two()];
        let mut vertices: Vec<[f32; 3]> = Vec::new();
        let mut vertex_of = |corner: u32| {
            let position = position(corner);
            let mut slot = bvhcook_format::checksum(bytemuck::bytes_of(&position)) as usize;
            loop {
                slot = slot.wrapping_add(1) & (slots.len() - 1);
                if slots[slot] == u32::MAX {
                    slots[slot] = vertices.len() as u32;
                    vertices.push(position);
                }
                if vertices[slots[slot] as usize].map(f32::to_bits) == position.map(f32::to_bits) {
                    return slots[slot];
                }
            }
        };
        let indices = (0..corners).step_by(3).map(|first| [first, first + 1, first + 2].map(&mut vertex_of)).collect();
        Mesh { vertices, indices, triangles: found.iter().map(|it| it.triangle).collect() }
    }
}
