//! Packs what all targets share of a level's surfaces: cut-outs and attributes.

mod attributes;
mod cutouts;
pub mod frames;
mod pyramid;
mod records;
mod textures;

use bvhcook_format::writer::Draft;
use cutouts::Cutter;
use records::Wanted;
use textures::Textures;

use crate::flatten::numbering::MeshCopy;
use crate::{Attribute, Options, Result, Scene};

/// What is worked out once for a scene, however many files it becomes.
pub struct Surfaces<'a> {
    scene: &'a Scene,
    attributes: &'a [Attribute],
    cutter: Cutter<'a>,
    with_holes: Wanted,
    with_attributes: Wanted,
}

/// The sections of one file. Texels are left for later, as every cell of a world may need its own copy.
pub struct Packed<'a> {
    drafts: Vec<Draft>,
    textures: Textures<'a>,
}

impl<'a> Surfaces<'a> {
    pub fn new(scene: &'a Scene, options: &'a Options) -> Self {
        let (cutter, attributes) = (Cutter::new(scene), &options.attributes[..]);
        let with_holes = Wanted::new(scene, |primitive| cutter.has_holes(primitive));
        let with_attributes = Wanted::new(scene, |primitive| attributes::has_any(primitive, attributes));
        Self { scene, attributes, cutter, with_holes, with_attributes }
    }

    /// For the file that holds these copies.
    pub fn pack<'c>(&self, copies: impl Iterator<Item = MeshCopy<'c>> + Clone) -> Result<Packed<'a>> {
        let mut textures = Textures::new(self.scene);
        let mut drafts = self.cutter.sections(&self.with_holes.records(self.scene, copies.clone()), &mut textures);
        let records = self.with_attributes.records(self.scene, copies);
        drafts.extend(attributes::sections(self.scene, &records, self.attributes, &mut textures)?);
        textures.check_size()?;
        Ok(Packed { drafts, textures })
    }
}

impl Packed<'_> {
    /// The size that its sections will have.
    pub fn bytes(&self) -> u64 {
        self.drafts.iter().map(|draft| draft.entry.bytes).sum::<u64>() + self.textures.bytes()
    }

    pub fn into_sections(self) -> impl Iterator<Item = Draft> {
        self.drafts.into_iter().chain(self.textures.sections())
    }
}
