//! What a triangle's surface is like, besides its shape: its holes, its normals, its UVs and its colours.
//!
//! All of it is found by a triangle's id, so every target shares it.

mod attribute;
mod cutout;
mod span;
mod texture;

pub use attribute::{Attribute, BLOCK_TRIANGLES};
pub use cutout::Cutout;
#[cfg(feature = "pack")]
pub use span::SpanList;
pub use span::{Row, SpanTable};
pub use texture::{Texture, Wrap};

/// Declares [`Surfaces`] and the list of its sections together.
macro_rules! surfaces {
    ($($(#[$doc:meta])* $field:ident $name:literal: $record:ty,)*) => {
        /// The sections of `spec/surfaces.md`. One that a file lacks is empty.
        #[derive(Clone, Copy, Default)]
        pub struct Surfaces<'a> {
            $($(#[$doc])* pub $field: &'a [$record],)*
        }

        impl<'a> Surfaces<'a> {
            /// `section` is given a name and a stride, and returns whole records on a multiple of 4.
            pub fn read<E>(mut section: impl FnMut(&'static str, u32) -> Result<&'a [u8], E>) -> Result<Self, E> {
                Ok(Self {$(
                    $field: bytemuck::try_cast_slice(section($name, size_of::<$record>() as u32)?).unwrap_or_default(),
                )*})
            }

            /// Each section's name, stride and bytes, in the order that shaders know.
            pub fn sections(&self) -> [(&'static str, u32, &'a [u8]); [$($name),*].len()] {
                [$(($name, size_of::<$record>() as u32, bytemuck::cast_slice(self.$field)),)*]
            }
        }
    };
}

surfaces! {
    /// A [`SpanTable`] that leads to `cutouts`.
    cutout_spans "cutout-spans": Row,
    /// A record for each triangle that may have holes.
    cutouts "cutouts": Cutout,
    /// See [`Cutout::fade`].
    fades "cutout-fades": [f32; 4],
    /// Masks, and small copies of base colour textures.
    textures "textures": Texture,
    /// Their texels.
    texels "texels": u32,
    /// A [`SpanTable`] that leads to a triangle's number in each [`Attribute`].
    attribute_spans "attribute-spans": Row,
    /// An [`Attribute`]: the octahedral coordinates of normals, in their mesh's space.
    normals "normals": u32,
    /// An [`Attribute`]: `TEXCOORD_0`.
    uv0 "uv0": u32,
    /// An [`Attribute`]: `TEXCOORD_1`.
    uv1 "uv1": u32,
    /// An [`Attribute`]: `COLOR_0`.
    colors "colors": u32,
    /// An [`Attribute`]: a place in a base colour texture, in texels, and that texture's index.
    base_colors "base-colors": u32,
    /// A [`SpanTable`] that leads to `frames`.
    frame_spans "frame-spans": Row,
    /// The rows of the matrices that take the normals of flattened meshes to their pieces' space.
    frames "frames": [[f32; 4]; 3],
}

impl Surfaces<'_> {
    /// The record of a triangle that may have holes.
    #[inline(always)]
    pub fn cutout(&self, id: u32) -> Option<&Cutout> {
        self.cutouts.get(SpanTable(self.cutout_spans).record(id)? as usize)
    }

    /// Whether there is a hole at these weights of a triangle's second and third corners.
    #[inline(always)]
    pub fn is_hole(&self, cutout: &Cutout, [second, third]: [f32; 2]) -> bool {
        let Some(texture) = self.textures.get(cutout.texture as usize) else { return cutout.texture == Cutout::OPEN };
        let at = |first: f32, to_second: f32, to_third: f32| first + second * to_second + third * to_third;
        let Cutout { x, y, .. } = cutout;
        let texel = texture.texel(self.texels, [at(x[0], x[1], x[2]), at(y[0], y[1], y[2])]);
        match self.fades.get(cutout.fade as usize) {
            None => texel == 0,
            Some(gain) => texel as f32 * at(gain[0], gain[1], gain[2]) < 255.0,
        }
    }
}

/// The direction that octahedral coordinates stand for (Cigolle and others 2014). It is not of unit length.
pub fn from_octahedral([x, y]: [f32; 2]) -> [f32; 3] {
    let z = 1.0 - x.abs() - y.abs();
    let fold = z.min(0.0);
    [x - fold.copysign(x), y - fold.copysign(y), z]
}

/// The octahedral coordinates of a direction. They are not finite for one that is zero or not finite.
pub fn to_octahedral(direction: [f32; 3]) -> [f32; 2] {
    let size: f64 = direction.iter().map(|&part| f64::from(part.abs())).sum();
    let [x, y, z] = direction.map(|part| (f64::from(part) / size) as f32 + 0.0);
    if z < 0.0 { [(1.0 - y.abs()).copysign(x), (1.0 - x.abs()).copysign(y)] } else { [x, y] }
}
