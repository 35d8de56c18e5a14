//! Packs the normals, UVs and colours of some triangles.

use bvhcook_format::surfaces::{self, BLOCK_TRIANGLES, to_octahedral};
use bvhcook_format::writer::Draft;
use rayon::prelude::*;

use super::records::{Records, corners};
use super::textures::{Kind, Texels, Textures, in_texels};
use crate::scene::{Material, Primitive};
use crate::{Attribute, Error, Result, Scene};

/// The bits after the binary point. A normal is within 0.06 degrees.
const NORMAL_BITS: u32 = 11;
/// An eighth of a texel in 4,096.
const UV_BITS: u32 = 14;
const COLOR_BITS: u32 = 12;
const TEXEL_BITS: u32 = 3;

pub fn has_any(Primitive { surface, .. }: &Primitive, attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match attribute {
        Attribute::Normal => !surface.normals.is_empty(),
        Attribute::Uv0 => !surface.uvs[0].is_empty(),
        Attribute::Uv1 => !surface.uvs[1].is_empty(),
        Attribute::Color => !surface.colors.is_empty(),
        Attribute::BaseColor => true,
    })
}

pub fn sections(scene: &Scene, records: &Records, wanted: &[Attribute], textures: &mut Textures) -> Result<Vec<Draft>> {
    let triangles = &records.triangles;
    let mut drafts = Vec::from_iter(Draft::optional("", "attribute-spans", &records.spans.table()));
    if wanted.contains(&Attribute::Normal) {
        let normals = |it: &(&Primitive, u32)| Some(corners(it, &it.0.surface.normals)?.map(to_octahedral));
        drafts.extend(section("normals", triangles, NORMAL_BITS, normals)?);
    }
    for (set, (attribute, name)) in [(Attribute::Uv0, "uv0"), (Attribute::Uv1, "uv1")].into_iter().enumerate() {
        if wanted.contains(&attribute) {
            drafts.extend(section(name, triangles, UV_BITS, |it| corners(it, &it.0.surface.uvs[set]))?);
        }
    }
    if wanted.contains(&Attribute::Color) || wanted.contains(&Attribute::BaseColor) {
        drafts.extend(section("colors", triangles, COLOR_BITS, |it| corners(it, &it.0.surface.colors))?);
    }
    if wanted.contains(&Attribute::BaseColor) {
        let (plain, mut places) = (Material::default(), Vec::with_capacity(triangles.len()));
        for alike in triangles.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
            let Primitive { material, surface, .. } = alike[0].0;
            let material = material.map_or(&plain, |index| &scene.materials[index as usize]);
            let texture = material.texture.filter(|_| !surface.texture_uvs.is_empty());
            let kind = Kind::Color([0, 1, 2].map(|channel| material.base_color[channel].to_bits()));
            let (texels, wrap) = (Texels { image: texture.map(|it| it.image), kind }, texture.unwrap_or_default().wrap);
            let (index, size) = (textures.index(texels, wrap) as f32, texels.size(scene));
            let uvs = alike.iter().map(|triangle| corners(triangle, &surface.texture_uvs).unwrap_or_default());
            places.extend(uvs.map(|uvs| in_texels(uvs, size, wrap).map(|at| [at.x as f32, at.y as f32, index])));
        }
        drafts.extend(section("base-colors", &places, TEXEL_BITS, |&corners| Some(corners))?);
    }
    Ok(drafts)
}

fn section<T: Sync, const N: usize>(
    name: &str,
    triangles: &[T],
    fraction_bits: u32,
    values: impl Fn(&T) -> Option<[[f32; N]; 3]> + Sync,
) -> Result<Option<Draft>> {
    let block = |some: &[T]| surfaces::Attribute::block(some.iter().map(&values), fraction_bits);
    let words =
        surfaces::Attribute::<N>::section(&triangles.par_chunks(BLOCK_TRIANGLES).map(block).collect::<Vec<_>>());
    let too_large = || Error::Input(format!("its {name} are past the limit of 2 GiB: use --cells or --exclude"));
    Ok(Draft::optional("", name, &words.ok_or_else(too_large)?))
}
