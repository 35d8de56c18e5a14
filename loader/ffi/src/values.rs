//! The small values that every part of the API uses.

use std::ffi::c_char;

use bytemuck::{Pod, Zeroable};

/// In place of an id or an index: there is none.
pub const BVH_NONE: u32 = u32::MAX;

/// The mask of every layer.
pub const BVH_ALL_LAYERS: u32 = u32::MAX;

/// Names a level in a world, and is never 0. Once that level is removed, it names nothing.
pub type BvhLevelId = u64;

/// A point or a direction.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs, reason = "the axes need none")]
pub struct BvhVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// A rotation, as a quaternion of any length but zero. No rotation is `{0, 0, 0, 1}`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs, reason = "the axes need none")]
pub struct BvhQuat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// UTF-8 that a level lends. No zero ends it: print it with `printf("%.*s", BVH_PRINT(name))`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhString {
    /// Null where the source has no such text, which is not the same as an empty one.
    pub data: *const c_char,
    /// In bytes.
    pub size: usize,
}

impl BvhVec3 {
    pub(crate) const ZERO: Self = Self { x: 0.0, y: 0.0, z: 0.0 };
}

impl From<[f32; 3]> for BvhVec3 {
    fn from(array: [f32; 3]) -> Self {
        bytemuck::cast(array)
    }
}

impl From<BvhVec3> for [f32; 3] {
    fn from(vector: BvhVec3) -> Self {
        bytemuck::cast(vector)
    }
}

impl From<&str> for BvhString {
    fn from(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), size: text.len() }
    }
}

impl From<Option<&str>> for BvhString {
    fn from(text: Option<&str>) -> Self {
        text.map_or(Self { data: std::ptr::null(), size: 0 }, Self::from)
    }
}
