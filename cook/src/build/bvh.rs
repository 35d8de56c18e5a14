//! The binary tree that the builder makes, and the sizes of its parallel tasks.

/// A subtree of no more references is one thread's work, and stays in its cache.
pub const TASK: usize = 1024;
/// The references that one thread takes at a time, in a pass over many.
pub const RUN: usize = 4096;

/// A binary tree in pre-order. The items of any subtree lie side by side.
#[derive(Default)]
pub struct Bvh {
    pub nodes: Vec<Node>,
    pub items: Vec<u32>,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Node {
    pub bounds: bvhcook_format::Bounds,
    /// How far on the right child is; 0 for a leaf. The left child is the next node.
    pub right: u32,
    /// The items below it.
    pub items: u32,
}
