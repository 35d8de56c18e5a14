//! A grid of texels, and the nearest one to a point.

use bytemuck::{Pod, Zeroable};

/// What lies beyond a texture's edge: glTF's `wrapS` and `wrapT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat = 0,
    /// The texel at the edge.
    Clamp = 1,
    /// The texture, turned over each time.
    Mirror = 2,
}

/// A record of `textures`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Texture {
    /// Its columns and rows.
    pub size: [u32; 2],
    /// Where its texels start in `texels`. They lie row after row without gaps, from the lowest bit of each word.
    pub first_word: u32,
    /// A [`Wrap`] for each axis.
    pub wrap: [u8; 2],
    /// The size of a texel: 1, 8 or 32.
    pub bits: u16,
}

const _: () = assert!(size_of::<Texture>() == 16);

impl Texture {
    /// The most columns or rows.
    pub const MAX_SIDE: u32 = 1 << 14;

    /// The words that its texels take.
    pub fn words(&self) -> u64 {
        (u64::from(self.size[0]) * u64::from(self.size[1])).saturating_mul(self.bits.into()).div_ceil(32)
    }

    /// The texel that holds a point, which is given in texels.
    #[inline(always)]
    pub fn texel(&self, texels: &[u32], [x, y]: [f32; 2]) -> u32 {
        let number = self.wrapped(1, y).wrapping_mul(self.size[0]).wrapping_add(self.wrapped(0, x));
        let bit = number.wrapping_mul(self.bits.into());
        let word = texels.get(self.first_word.wrapping_add(bit / 32) as usize).copied().unwrap_or(0);
        word >> (bit % 32) & u32::MAX.wrapping_shr(32u32.wrapping_sub(self.bits.into()))
    }

    #[inline(always)]
    fn wrapped(&self, axis: usize, at: f32) -> u32 {
        if at >= 0.0 && (at as u32) < self.size[axis] {
            return at as u32;
        }
        let whole = (at as i32).saturating_sub((at < at as i32 as f32).into());
        let size = self.size[axis].clamp(1, Self::MAX_SIDE) as i32;
        (match self.wrap[axis] {
            0 => whole.rem_euclid(size),
            1 => whole.clamp(0, size - 1),
            _ => whole.rem_euclid(2 * size).min(2 * size - 1 - whole.rem_euclid(2 * size)),
        }) as u32
    }
}
