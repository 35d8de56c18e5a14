//! Lists the masks and small textures that a file needs, each once, and packs their texels.

use std::collections::BTreeMap;

use bvhcook_format::surfaces::{Texture, Wrap};
use bvhcook_format::writer::Draft;
use glam::{DVec2, UVec2, Vec2};
use rayon::prelude::*;

use crate::scene::Pixels;
use crate::{Error, Result, Scene};

/// One image can be cut at 255 alphas.
const MOST_BYTES: u64 = 1 << 30;

/// What is stored of an image, or of a white one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Texels {
    pub image: Option<u32>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A bit for whether alpha is at least this.
    Mask(u8),
    Alpha,
    /// The colours, times a factor with these bits.
    Color([u32; 3]),
}

pub struct Textures<'a> {
    scene: &'a Scene,
    records: Vec<Texture>,
    indices: BTreeMap<(Texels, [Wrap; 2]), u32>,
    /// In the order of their words.
    stored: Vec<Texels>,
    first_words: BTreeMap<Texels, u64>,
    words: u64,
}

impl Texels {
    fn alpha(self, scene: &Scene) -> Option<&Pixels<u8>> {
        scene.images[self.image? as usize].alpha.as_ref()
    }

    fn color(self, scene: &Scene) -> Option<&Pixels<[f32; 3]>> {
        scene.images[self.image? as usize].color.as_ref()
    }

    pub fn size(self, scene: &Scene) -> [u32; 2] {
        match self.kind {
            Kind::Color(_) => self.color(scene).map_or([1; 2], |pixels| pixels.size),
            Kind::Mask(_) | Kind::Alpha => self.alpha(scene).map_or([1; 2], |pixels| pixels.size),
        }
    }

    fn words(self, scene: &Scene) -> Vec<u32> {
        let alpha = self.alpha(scene).map_or(&[u8::MAX][..], |pixels| &pixels.values);
        let word = |some: &[u8], bits: u32, texel: &dyn Fn(u8) -> u32| {
            some.iter().rev().fold(0, |word, &alpha| word << bits | texel(alpha))
        };
        match self.kind {
            Kind::Mask(least) => alpha.chunks(32).map(|some| word(some, 1, &|alpha| (alpha >= least).into())).collect(),
            Kind::Alpha => alpha.chunks(4).map(|some| word(some, 8, &u32::from)).collect(),
            Kind::Color(factor) => {
                // Square roots, so that dark colours keep their precision.
                let texel = |color: &[f32; 3]| {
                    let root = |at: usize| ((color[at] * f32::from_bits(factor[at])).sqrt() * 255.0).round() as u8;
                    u32::from_le_bytes([root(0), root(1), root(2), 0])
                };
                self.color(scene).map_or(&[[1.0; 3]][..], |pixels| &pixels.values).iter().map(texel).collect()
            }
        }
    }
}

/// A triangle's corners in texels, moved near the origin by whole repeats, where `f32` is precise. A UV that is not
/// finite counts as 0.
pub fn in_texels(uvs: [[f32; 2]; 3], size: [u32; 2], wrap: [Wrap; 2]) -> [DVec2; 3] {
    let finite = |value: f32| if value.is_finite() { value.clamp(-1e9, 1e9) } else { 0.0 };
    let uvs @ [a, b, c] = uvs.map(|uv| Vec2::from(uv.map(finite)).as_dvec2());
    let middle = (a.min(b).min(c) + a.max(b).max(c)) / 2.0;
    let repeats = DVec2::from([0, 1].map(|axis| match wrap[axis] {
        Wrap::Repeat => middle[axis].floor(),
        Wrap::Mirror => (middle[axis] / 2.0).floor() * 2.0,
        Wrap::Clamp => 0.0,
    }));
    uvs.map(|uv| (uv - repeats) * UVec2::from(size).as_dvec2())
}

impl<'a> Textures<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let (records, indices, stored, first_words) = Default::default();
        Self { scene, records, indices, stored, first_words, words: 0 }
    }

    pub fn index(&mut self, texels: Texels, wrap: [Wrap; 2]) -> u32 {
        *self.indices.entry((texels, wrap)).or_insert_with(|| {
            let bits = match texels.kind {
                Kind::Mask(_) => 1,
                Kind::Alpha => 8,
                Kind::Color(_) => 32,
            };
            let first_word = *self.first_words.entry(texels).or_insert(self.words);
            let (size, wrap) = (texels.size(self.scene), wrap.map(|wrap| wrap as u8));
            let record = Texture { size, first_word: first_word as u32, wrap, bits };
            if first_word == self.words {
                self.stored.push(texels);
                self.words += record.words();
            }
            self.records.push(record);
            self.records.len() as u32 - 1
        })
    }

    pub fn bytes(&self) -> u64 {
        4 * self.words
    }

    pub fn check_size(&self) -> Result<()> {
        let remedy = "use smaller images, or fewer cutoffs for each";
        let cause = || format!("its masks would take {} bytes, past the limit of {MOST_BYTES}: {remedy}", self.bytes());
        if self.bytes() <= MOST_BYTES { Ok(()) } else { Err(Error::Input(cause())) }
    }

    pub fn sections(&self) -> impl Iterator<Item = Draft> + use<> {
        let words: Vec<u32> = self.stored.par_iter().flat_map_iter(|texels| texels.words(self.scene)).collect();
        [Draft::optional("", "textures", &self.records), Draft::optional("", "texels", &words)].into_iter().flatten()
    }
}
