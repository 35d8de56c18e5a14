//! The tree over placements, which all targets share.

use bytemuck::{Pod, Zeroable};

use crate::three;

/// A record of `top`: eight children, with `f32` boxes so that a distant placement coarsens no other.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct TopNode {
    /// For each axis, the children's lower planes and then their upper planes, in world space.
    pub planes: [[[f32; 8]; 2]; 3],
    /// Each child, as the bits of a [`Ref`](crate::Ref) to a top node or a placement.
    pub children: [u32; 8],
    /// The layers of all that lies below each child. 0 marks an unused lane.
    pub layers: [u32; 8],
}

/// A record of `short-top`: a [`TopNode`] with 8-bit boxes, on a grid of its own.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ShortTopNode {
    /// As [`TopNode::planes`]. Plane `p` lies at `origin + p × step`.
    pub planes: [[[u8; 8]; 2]; 3],
    /// See [`TopNode::children`].
    pub children: [u32; 8],
    /// See [`TopNode::layers`].
    pub layers: [u16; 8],
    /// Where plane 0 is on each axis.
    pub origin: [f32; 3],
    /// It has at most 16 binary digits, so that a plane is rounded once, whether or not its arithmetic is fused.
    pub step: [f32; 3],
}

const _: () = assert!(size_of::<TopNode>() == 256 && size_of::<ShortTopNode>() == 120);

impl ShortTopNode {
    /// Where a plane lies on an axis.
    #[inline]
    pub fn plane(&self, axis: usize, plane: u8) -> f32 {
        f32::from(plane) * self.step[axis] + self.origin[axis]
    }
}

impl From<ShortTopNode> for TopNode {
    fn from(short: ShortTopNode) -> Self {
        let planes = three!(|axis| short.planes[axis].map(|side| side.map(|plane| short.plane(axis, plane))));
        Self { planes, children: short.children, layers: short.layers.map(u32::from) }
    }
}

#[cfg(feature = "pack")]
impl TopNode {
    /// Packs a tree, at most 8 wide, whose leaves hold one placement each.
    pub fn pack(tree: &crate::tree::Tree, placements: &[crate::Placement]) -> alloc::vec::Vec<Self> {
        let mut packed = alloc::vec::Vec::new();
        Self::pack_below(tree, placements, tree.root(), &mut packed);
        packed
    }

    /// Returns the layers below `parent`.
    fn pack_below(
        tree: &crate::tree::Tree,
        placements: &[crate::Placement],
        parent: &crate::tree::Node,
        packed: &mut alloc::vec::Vec<Self>,
    ) -> u32 {
        use crate::{Kind, Ref};

        let (index, mut node) = (packed.len(), Self::zeroed());
        packed.push(node);
        for (lane, child) in tree.lanes(parent).iter().enumerate() {
            let (reference, layers) = match tree.items(child) {
                Some(&[placement, ..]) => (Ref::new(Kind::Placement, placement), placements[placement as usize].layers),
                Some([]) => continue,
                None => (Ref::new(Kind::Top, packed.len() as u32), Self::pack_below(tree, placements, child, packed)),
            };
            (node.children[lane], node.layers[lane]) = (reference.0, layers);
            for (axis, [lower, upper]) in node.planes.iter_mut().enumerate() {
                (lower[lane], upper[lane]) = (child.bounds.min[axis], child.bounds.max[axis]);
            }
        }
        packed[index] = node;
        node.layers.iter().fold(0, |all, layers| all | layers)
    }
}
