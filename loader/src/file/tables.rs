//! Finds the sections that one target needs, as typed slices.

use bvhcook_format::layouts::{gpu, gpu_bake, gpu8, q16, soa};
use bvhcook_format::{self as format, Array, Arrays, Container, Kind, Ref, Section};
use bytemuck::Pod;

use crate::part::PartIndex;
use crate::{CustomLayout, Error};

/// The layouts that this loader has views for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Builtin {
    Gpu,
    Gpu8,
    Q16,
    Soa,
    /// The one that [`Arrays::custom`] names.
    Custom,
}

impl Builtin {
    fn named(target: &str) -> Option<(Self, &'static [Array])> {
        Some(match target {
            "gpu" => (Self::Gpu, gpu::ARRAYS),
            "gpu-bake" => (Self::Gpu, gpu_bake::ARRAYS),
            "gpu8" => (Self::Gpu8, gpu8::ARRAYS),
            "q16" => (Self::Q16, q16::ARRAYS),
            "soa" => (Self::Soa, soa::ARRAYS),
            _ => return None,
        })
    }
}

/// The shared sections, and those of one target.
#[derive(Clone, Copy)]
pub(crate) struct Tables<'a> {
    pub container: Container<'a>,
    pub target: &'a str,
    pub layout: Builtin,
    pub description: Option<&'a [u8]>,
    pub array_kinds: [Option<Array>; format::MAX_ARRAYS],
    pub arrays: Arrays<'a>,
    pub pieces: &'a [format::Piece],
    pub top: &'a [format::TopNode],
    pub placements: &'a [format::Placement],
    /// See [`Tables::find_main`].
    pub main: Option<u32>,
    pub parts: &'a [format::SourcePart],
    pub part_index: &'a PartIndex,
    pub summary: &'a format::Summary,
    pub nodes: &'a [format::SourceNode],
    pub runs: &'a [format::Run],
    pub primitives: &'a [format::SourcePrimitive],
    pub materials: &'a [format::SourceMaterial],
    pub layers: &'a [format::Text],
    pub strings: &'a [u8],
    pub record: &'a [u8],
}

/// Hands out sections, and remembers which were asked for.
struct Reader<'a, F> {
    container: Container<'a>,
    target: &'a str,
    bytes_of: F,
    known: alloc::vec::Vec<format::Name<16>>,
}

impl<'a, F: FnMut(&Section) -> Result<&'a [u8], Error>> Reader<'a, F> {
    fn array(&mut self, Array { name, stride }: Array) -> Result<&'a [u8], Error> {
        let section = self.container.find(self.target, name).ok_or(format::Error::MissingSection(name))?;
        if section.stride != stride {
            return Err(
                format::Error::Malformed { section: section.id(), cause: "its records have the wrong size" }.into()
            );
        }
        self.known.push(section.name);
        (self.bytes_of)(section)
    }

    fn records<T: Pod>(&mut self, name: &'static str) -> Result<&'a [T], Error> {
        self.array(Array { name, stride: size_of::<T>() as u32 }).map(bytemuck::cast_slice)
    }
}

impl<'a> Tables<'a> {
    /// `bytes_of` gives a section's decoded bytes, on a multiple of 8. `custom` gives any view for a description.
    pub fn read(
        container: Container<'a>,
        target: &'a str,
        part_index: &'a PartIndex,
        custom: impl FnOnce(Option<&[u8]>) -> Result<Option<&'a dyn CustomLayout>, Error>,
        bytes_of: impl FnMut(&Section) -> Result<&'a [u8], Error>,
    ) -> Result<Self, Error> {
        let mut reader = Reader { container, target, bytes_of, known: alloc::vec::Vec::with_capacity(16) };
        // A description comes first: it may be older than a built-in target of the same name.
        let (built_in, is_described) = (Builtin::named(target), container.find(target, "description").is_some());
        let description = is_described.then(|| reader.records("description")).transpose()?;
        let mut arrays = Arrays { custom: custom(description)?, ..Arrays::default() };
        let (layout, wanted) = match (arrays.custom, built_in) {
            (Some(custom), _) => (Builtin::Custom, custom.outline().arrays().collect()),
            (None, Some((layout, wanted))) => (layout, wanted.to_vec()),
            (None, None) => return Err(Error::UnknownTarget(target.into())),
        };
        for (bytes, &array) in arrays.iter_mut().zip(&wanted) {
            *bytes = reader.array(array)?;
        }
        let mut tables = Self {
            container,
            target,
            layout,
            description,
            array_kinds: core::array::from_fn(|index| wanted.get(index).copied()),
            arrays: if target == "gpu-bake" { gpu_bake::as_gpu(arrays) } else { arrays },
            pieces: reader.records("pieces")?,
            top: reader.records("top")?,
            placements: reader.records("placements")?,
            main: None,
            parts: reader.records("parts")?,
            part_index,
            summary: reader.records("summary")?.first().ok_or(format::Error::MissingSection("summary"))?,
            nodes: reader.records("source-nodes")?,
            runs: reader.records("runs")?,
            primitives: reader.records("primitives")?,
            materials: reader.records("materials")?,
            layers: reader.records("layers")?,
            strings: reader.records("strings")?,
            record: reader.records("record")?,
        };
        tables.main = tables.find_main();
        let is_needed = |section: &&Section| {
            section.flags & Section::REQUIRED != 0
                && !reader.known.contains(&section.name)
                && ["", target].contains(&section.target.as_str())
        };
        match container.sections().iter().find(is_needed) {
            Some(unknown) => Err(format::Error::Unsupported(unknown.id()).into()),
            None => Ok(tables),
        }
    }

    /// The placement that stands as it is stored and is nearly all of the level: most levels have one, beside a skybox
    /// or some doors. A query would enter it anyway, and saves a wait on the top tree by starting there. Only the root's
    /// children are looked at, so that an open takes no longer for more placements.
    fn find_main(&self) -> Option<u32> {
        let below_root =
            self.top.first()?.children.map(Ref).into_iter().filter(|child| child.kind() == Kind::Placement);
        below_root.map(|child| child.index() as u32).find(|&index| {
            let placement = self.placements.get(index as usize);
            let unmoved = placement.filter(|placement| placement.flags & format::Placement::TRANSFORMED == 0);
            let piece = unmoved.and_then(|placement| self.pieces.get(placement.piece as usize));
            piece.is_some_and(|piece| u64::from(piece.triangles) >= self.summary.triangles / 8 * 7)
        })
    }
}
