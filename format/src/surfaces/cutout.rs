//! Where a triangle lies on the mask that cuts holes in it.

use bytemuck::{Pod, Zeroable};

use crate::NONE;

/// A record of `cutouts`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Cutout {
    /// In texels: the first corner's column, and what the second and third corners add to it.
    pub x: [f32; 3],
    /// The index of its mask in `textures`, or [`Cutout::SOLID`] or [`Cutout::OPEN`].
    pub texture: u32,
    /// As `x`, for the row.
    pub y: [f32; 3],
    /// [`NONE`] for a mask of one bit. Where vertex alpha varies, the mask has the texture's own alpha, and this is the
    /// index in `cutout-fades` of a gain that is given as `x` is. There is a hole where texel × gain < 255.
    pub fade: u32,
}

const _: () = assert!(size_of::<Cutout>() == 32);

impl Cutout {
    /// In place of a texture: the triangle has no hole.
    pub const SOLID: u32 = NONE;
    /// In place of a texture: it is all hole.
    pub const OPEN: u32 = NONE - 1;

    /// A triangle that needs no mask.
    pub const fn uniform(is_solid: bool) -> Self {
        Self { x: [0.0; 3], texture: if is_solid { Self::SOLID } else { Self::OPEN }, y: [0.0; 3], fade: NONE }
    }
}
