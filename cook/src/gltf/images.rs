//! Reads the images that a scene's materials need, within the limits.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::buffers::Buffers;
use super::fault::{Context, in_order, label, quote};
use super::image::Encoded;
use super::json::Gltf;
use super::mesh_list::Quota;
use super::options::ImportOptions;
use crate::scene::{Image, Material};
use crate::{Error, Result};

/// The most that a decoder holds for each pixel.
const DECODING_BYTES: u64 = 10;

/// By index in the glTF. `held_bytes` are decoded already, and `require_memory` refuses a total that does not fit.
pub fn read(
    gltf: &Gltf,
    buffers: &mut Buffers,
    materials: &[Material],
    options: &ImportOptions,
    held_bytes: u64,
    require_memory: impl Fn(u64) -> Result<()>,
) -> Result<Vec<Image>> {
    let (listed, mut cut_holes) = (gltf.images.0.as_deref().unwrap_or_default(), BTreeMap::<usize, bool>::new());
    for (texture, cutoff) in materials.iter().filter_map(|it| Some((it.texture?, it.alpha_cutoff))) {
        *cut_holes.entry(texture.image as usize).or_default() |= cutoff.is_some();
    }
    let place = |index: usize| match listed[index].uri.as_deref().filter(|uri| !uri.starts_with("data:")) {
        Some(uri) => format!("{} at {}", label(listed, index), quote(uri)),
        None => label(listed, index),
    };
    let loaded = cut_holes.keys().map(|&index| buffers.load_image(gltf, &listed[index], label(listed, index)));
    let loaded = loaded.collect::<Result<Vec<_>>>()?;

    let (mut quota, mut encoded, mut sizes) = (Quota::new(&options.limits), Vec::new(), Vec::new());
    quota.bytes.used = held_bytes.into();
    for (&index, stored) in cut_holes.keys().zip(&loaded) {
        let image = Encoded::new(buffers.bytes(stored));
        let image = image.and_then(|image| quota.bytes.charge(image.pixels(), 4).map(|()| image));
        let image = image.within(|| place(index)).map_err(Error::Input)?;
        sizes.push(image.pixels() as u64);
        encoded.push((index, image));
    }
    sizes.sort_unstable();
    let at_once: u64 = sizes.iter().rev().take(rayon::current_num_threads()).sum();
    let kept: u64 = encoded.iter().filter(|(index, _)| cut_holes[index]).map(|(_, it)| it.pixels() as u64).sum();
    require_memory(held_bytes + kept + at_once * DECODING_BYTES)?;

    let decoded = in_order(encoded.into_par_iter().map(|(index, image)| {
        let (decoded, has_holes) = (image.decode().within(|| place(index))?, cut_holes[&index]);
        let color = options.base_colors.then(|| decoded.small_colors(has_holes));
        Ok((index, Image { alpha: has_holes.then(|| decoded.alpha()).flatten(), color }))
    }));
    let mut images = vec![Image::default(); cut_holes.keys().last().map_or(0, |last| last + 1)];
    decoded.map_err(Error::Input)?.into_iter().for_each(|(index, image)| images[index] = image);
    Ok(images)
}
