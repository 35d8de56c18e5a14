//! Cooks glTF's alpha test: lays each triangle on a mask, unless it is wholly solid or wholly open.

use bvhcook_format::NONE;
use bvhcook_format::surfaces::{Cutout, Wrap};
use bvhcook_format::writer::Draft;
use glam::DVec2;
use rayon::prelude::*;

use super::pyramid::Pyramid;
use super::records::{Records, corners};
use super::textures::{Kind, Texels, Textures, in_texels};
use crate::Scene;
use crate::scene::Primitive;

pub struct Cutter<'a> {
    scene: &'a Scene,
    /// By image.
    pyramids: Vec<Option<Pyramid>>,
}

/// The alpha test of one primitive.
struct AlphaTest<'a> {
    primitive: &'a Primitive,
    texels: Texels,
    wrap: [Wrap; 2],
    /// The material's alpha over its cutoff.
    gain: f32,
}

enum Cut {
    Solid,
    Open,
    /// Its corners in texels and, if vertex alpha varies, the gain at each.
    Partly([DVec2; 3], Option<[f32; 3]>),
}

impl<'a> Cutter<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self { scene, pyramids: scene.images.par_iter().map(|image| image.alpha.as_ref().map(Pyramid::new)).collect() }
    }

    /// `None` for a primitive that is solid whatever its texture.
    fn test<'p>(&self, primitive: &'p Primitive) -> Option<AlphaTest<'p>> {
        let (material, surface) = (&self.scene.materials[primitive.material? as usize], &primitive.surface);
        let (cutoff, factor) = (material.alpha_cutoff.filter(|&cutoff| cutoff > 0.0)?, material.base_color[3]);
        let texture = material.texture.filter(|_| !surface.texture_uvs.is_empty());
        let of_vertices = surface.colors.first().map_or(1.0, |color| color[3]);
        let (mut kind, mut gain) = (Kind::Alpha, factor / cutoff);
        if surface.colors.iter().all(|color| color[3] == of_vertices) {
            // In `f32`, as a renderer has it, which decides a tie.
            let passes = |&alpha: &u8| f32::from(alpha) / 255.0 * factor * of_vertices >= cutoff;
            (kind, gain) = (0..=u8::MAX).find(passes).map_or((Kind::Alpha, 0.0), |least| (Kind::Mask(least), 1.0));
        }
        let texels = Texels { image: texture.map(|texture| texture.image), kind };
        Some(AlphaTest { primitive, texels, wrap: texture.unwrap_or_default().wrap, gain })
    }

    fn cut(&self, &AlphaTest { primitive, texels, wrap, gain }: &AlphaTest, triangle: u32) -> Cut {
        let (triangle, size) = (&(primitive, triangle), texels.size(self.scene));
        let at = in_texels(corners(triangle, &primitive.surface.texture_uvs).unwrap_or_default(), size, wrap);
        let pyramid = texels.image.and_then(|image| self.pyramids[image as usize].as_ref());
        let [least, most] = pyramid.map_or([u8::MAX; 2], |pyramid| {
            let (low, high) = (at[0].min(at[1]).min(at[2]), at[0].max(at[1]).max(at[2]));
            // More than a hit's place can be rounded by.
            let margin = low.abs().max(high.abs()) * 1e-5;
            pyramid.bounds([0, 1].map(|axis| {
                let (low, high, last) = ((low - margin)[axis], (high + margin)[axis], size[axis] - 1);
                let wraps = wrap[axis] != Wrap::Clamp && (low < 0.0 || high >= size[axis].into());
                if wraps { 0..=last } else { (low as u32).min(last)..=(high as u32).min(last) }
            }))
        });
        let (all_pass, any_passes, gains) = match texels.kind {
            Kind::Mask(needed) => (least >= needed, most >= needed, None),
            _ => {
                let colors = corners(triangle, &primitive.surface.colors).unwrap_or([[1.0; 4]; 3]);
                let gains =
                    colors.map(|color| color[3] * gain).map(|gain| if gain > 0.0 { gain.min(1e30) } else { 0.0 });
                let passes = |alpha: u8| gains.map(|gain| f32::from(alpha) * gain >= 255.0);
                (!passes(least).contains(&false), passes(most).contains(&true), Some(gains))
            }
        };
        match (all_pass, any_passes) {
            (true, _) => Cut::Solid,
            (_, false) => Cut::Open,
            _ => Cut::Partly(at, gains),
        }
    }

    pub fn has_holes(&self, primitive: &Primitive) -> bool {
        let has_hole =
            |test| (0..primitive.triangles.len()).any(|at| !matches!(self.cut(&test, at as u32), Cut::Solid));
        self.test(primitive).is_some_and(has_hole)
    }

    pub fn sections(&self, records: &Records, textures: &mut Textures) -> Vec<Draft> {
        let (mut cutouts, mut fades) = (Vec::with_capacity(records.triangles.len()), Vec::new());
        for alike in records.triangles.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
            let Some(test) = self.test(alike[0].0) else {
                cutouts.resize(cutouts.len() + alike.len(), Cutout::uniform(true));
                continue;
            };
            let cuts: Vec<Cut> = alike.par_iter().with_min_len(1024).map(|&(_, at)| self.cut(&test, at)).collect();
            cutouts.extend(cuts.into_iter().map(|cut| {
                let Cut::Partly([a, b, c], gains) = cut else { return Cutout::uniform(matches!(cut, Cut::Solid)) };
                let [x, y] = [0, 1].map(|axis| [a, b - a, c - a].map(|it| it[axis] as f32));
                fades.extend(gains.map(|[a, b, c]| [a, b - a, c - a, 0.0]));
                let fade = gains.map_or(NONE, |_| fades.len() as u32 - 1);
                Cutout { x, texture: textures.index(test.texels, test.wrap), y, fade }
            }));
        }
        // A reader that skipped the cut-outs would give wrong answers, so they are required.
        let cutouts = (!cutouts.is_empty()).then(|| Draft::of("", "cutouts", &cutouts));
        let spans = Draft::optional("", "cutout-spans", &records.spans.table());
        [spans, cutouts, Draft::optional("", "cutout-fades", &fades)].into_iter().flatten().collect()
    }
}
