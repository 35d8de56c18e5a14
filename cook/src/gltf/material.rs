//! Takes from a glTF material what a game or a baker needs.

use glam::{DAffine2, DMat2, DVec2};
use serde::Deserialize;

use super::fault::{Context, Fallible, find, label};
use super::json::{self, Gltf, Int};
use super::names::Names;
use super::options::ImportOptions;
use crate::scene::{AlphaMode, Material, Texture, Wrap};

const DEFAULT_CUTOFF: f32 = 0.5;

/// What the options ask of each material.
pub struct Materials<'a> {
    gltf: &'a Gltf,
    /// By material: whether it cuts holes.
    cuts: Vec<bool>,
    reads_every_texture: bool,
}

/// A base colour texture, and how a vertex finds its place on it.
pub struct Mapping {
    pub texture: Texture,
    pub uv_set: usize,
    pub transform: DAffine2,
}

impl<'a> Materials<'a> {
    pub fn new(gltf: &'a Gltf, options: &ImportOptions) -> Fallible<Self> {
        let is = |index: usize, mode| alpha_mode(&gltf.materials[index]) == mode;
        if !options.alpha_blend.is_empty()
            && !options.allow_unmatched
            && !(0..gltf.materials.len()).any(|index| is(index, AlphaMode::Blend))
        {
            return Err(
                "--alpha-blend matches nothing, as no material is BLEND: --alpha alone cuts those that are MASK".into(),
            );
        }
        let blended = Names::new(&gltf.materials, |index| is(index, AlphaMode::Blend), options);
        let matched =
            blended.first_match("--alpha-blend", &options.alpha_blend).within(|| "of those that are BLEND")?;
        let cuts = |(index, glob): (_, Option<_>)| glob.is_some() || (options.alpha && is(index, AlphaMode::Mask));
        let cuts = matched.into_iter().enumerate().map(cuts).collect();
        Ok(Self { gltf, cuts, reads_every_texture: options.base_colors })
    }

    pub fn cuts(&self, material: Int) -> bool {
        self.cuts[material.0]
    }

    /// `None` if the material has no texture, or none is needed.
    pub fn mapping(&self, material: Int) -> Fallible<Option<Mapping>> {
        if !(self.cuts(material) || self.reads_every_texture) {
            return Ok(None);
        }
        let info = base_color(&self.gltf.materials[material.0]).base_color_texture.get();
        let mapping = info.and_then(|info| info.as_deref().map_or(Ok(None), |info| mapping(self.gltf, info)));
        mapping.within(|| format!("{}: its base colour texture", label(&self.gltf.materials, material.0)))
    }

    /// The holes and the texture of a material that is not `used` are left out, so that they can be no fault.
    pub fn convert(&self, index: usize, layers: u32, used: bool) -> Fallible<Material> {
        let material = &self.gltf.materials[index];
        let (alpha_mode, strength) = (alpha_mode(material), material.extensions.emission.emissive_strength);
        let cutoff = || match alpha_mode {
            AlphaMode::Mask => material.alpha_cutoff.get().map(|cutoff| cutoff.unwrap_or(DEFAULT_CUTOFF)),
            _ => Ok(DEFAULT_CUTOFF),
        };
        let alpha_cutoff = (used && self.cuts[index]).then(cutoff).transpose();
        Ok(Material {
            name: material.name.clone(),
            double_sided: material.double_sided,
            alpha_mode,
            base_color: padded(&base_color(material).base_color_factor, 1.0),
            texture: if used { self.mapping(Int(index))?.map(|mapping| mapping.texture) } else { None },
            alpha_cutoff: alpha_cutoff.within(|| format!("{}: `alphaCutoff`", label(&self.gltf.materials, index)))?,
            extras: material.extras.as_deref().map(json::compact),
            emission: padded(&material.emissive_factor, 0.0).map(|channel| channel * strength.unwrap_or(1.0)),
            layers,
        })
    }
}

fn alpha_mode(material: &json::Material) -> AlphaMode {
    match material.alpha_mode.to_ascii_uppercase().as_str() {
        "MASK" => AlphaMode::Mask,
        "BLEND" => AlphaMode::Blend,
        _ => AlphaMode::Opaque,
    }
}

fn base_color(material: &json::Material) -> &json::BaseColor {
    material.extensions.specular_glossiness.as_ref().unwrap_or(&material.pbr_metallic_roughness)
}

fn mapping(gltf: &Gltf, info: &json::TextureInfo) -> Fallible<Option<Mapping>> {
    let texture = find(gltf.textures.get().within(|| "`textures`")?, info.index.ok_or("it has no `index`")?)?;
    let source = |extension: &serde_json::Value| Int::deserialize(&extension["source"]).ok();
    // A WebP's fallback may be a JPEG, without alpha. An image of any other extension is refused when it is read.
    let image = texture.extensions.get("EXT_texture_webp").and_then(source).or(texture.source);
    let Some(image) = image.or_else(|| texture.extensions.values().find_map(source)) else { return Ok(None) };
    find(gltf.images.get().within(|| "`images`")?, image)?;
    let sampler = texture.sampler.map(|at| find(gltf.samplers.get().within(|| "`samplers`")?, at)).transpose()?;
    let wrap = |code: Option<Int>| match code.map_or(10497, |code| code.0) {
        10497 => Ok(Wrap::Repeat),
        33071 => Ok(Wrap::Clamp),
        33648 => Ok(Wrap::Mirror),
        code => Err(format!("{code} is not a wrapping mode of glTF 2.0")),
    };
    let wrap = [wrap(sampler.and_then(|it| it.wrap_s))?, wrap(sampler.and_then(|it| it.wrap_t))?];

    let json::TextureTransform { offset, rotation, scale, tex_coord } = info.extensions.transform;
    // The same bits on every platform, as `f64::sin_cos` would not give.
    let (sin, cos) = libm::sincos(rotation);
    let linear =
        DMat2::from_cols_array(&[cos, -sin, sin, cos]) * DMat2::from_diagonal(scale.map_or(DVec2::ONE, DVec2::from));
    Ok(Some(Mapping {
        texture: Texture { image: image.0 as u32, wrap },
        uv_set: tex_coord.unwrap_or(info.tex_coord).0,
        transform: DAffine2::from_mat2_translation(linear, offset.into()),
    }))
}

/// A colour with a channel too many or too few is no reason to refuse a level's geometry.
fn padded<const N: usize>(channels: &[f32], default: f32) -> [f32; N] {
    std::array::from_fn(|channel| channels.get(channel).copied().unwrap_or(default))
}
