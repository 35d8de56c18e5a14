//! Digests a triangle's holes and attributes by their values, wherever the file has put them.

use std::collections::HashMap;

use bvhcook_format::checksum;
use bvhcook_format::surfaces::{Attribute, Cutout, SpanTable, Surfaces, Texture};
use bytemuck::{Pod, bytes_of, cast_slice};

pub struct SurfaceDigests<'a> {
    surfaces: &'a Surfaces<'a>,
    /// By texture.
    textures: Vec<u64>,
}

fn digest(value: Option<impl Pod>) -> u64 {
    value.map_or(0, |value| checksum(bytes_of(&value)))
}

impl<'a> SurfaceDigests<'a> {
    /// The records must be sound.
    pub fn new(surfaces: &'a Surfaces<'a>) -> Self {
        let mut of_texels = HashMap::new();
        let textures = surfaces.textures.iter().map(|texture| {
            let texels = &surfaces.texels[texture.first_word as usize..][..texture.words() as usize];
            let texels = *of_texels.entry(texture.first_word).or_insert_with(|| checksum(cast_slice(texels)));
            texels ^ digest(Some(Texture { first_word: 0, ..*texture }))
        });
        Self { surfaces, textures: textures.collect() }
    }

    /// 0 for a triangle that is solid and has no attribute. `number` is its place in its mesh.
    pub fn of(&self, id: u32, number: u32) -> u64 {
        let (surfaces, texture) = (self.surfaces, |index: usize| self.textures.get(index).copied().unwrap_or(1));
        let cutout = surfaces.cutout(id).filter(|cutout| cutout.texture != Cutout::SOLID);
        let record = SpanTable(surfaces.attribute_spans).record(id);
        let pairs = |words| digest(record.and_then(|at| Attribute::<2>(words).corners(at)));
        let places = record.and_then(|at| Attribute::<3>(surfaces.base_colors).corners(at));
        let parts = [
            cutout.map_or(0, |it| digest(Some([it.x, it.y])) ^ texture(it.texture as usize)),
            digest(cutout.and_then(|it| surfaces.fades.get(it.fade as usize).copied())),
            pairs(surfaces.normals),
            pairs(surfaces.uv0),
            pairs(surfaces.uv1),
            digest(record.and_then(|at| Attribute::<4>(surfaces.colors).corners(at))),
            places.map_or(0, |it| digest(Some(it.map(|[x, y, _]| [x, y]))) ^ texture(it[0][2] as usize)),
        ];
        digest((parts != [0; 7]).then_some(parts)).wrapping_mul(2 * u64::from(number) + 1)
    }
}
