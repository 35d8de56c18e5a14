//! Reads the buffers that hold geometry, and any image that is asked for, and records the files that they came from.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::container::refuse_lfs_pointer;
use super::fault::{Context, Fallible, find, label, quote};
use super::json::{self, Gltf, Int};
use super::uri::{self, Folders, Resolved};
use crate::scene::SourceFile;
use crate::{Error, Inputs, Result};

/// Which of the contents holds some bytes, and where.
pub type Stored = (usize, Range<usize>);

/// Its errors of input do not name the level.
pub struct Buffers {
    level: PathBuf,
    folders: Folders,
    binary_chunk: Option<Range<usize>>,
    /// The level's own file, then each other file and data URI, once.
    contents: Vec<Vec<u8>>,
    content_of_file: HashMap<PathBuf, usize>,
    /// By buffer. `None` for one that nothing has needed.
    stored: Vec<Option<Stored>>,
    pub sources: Vec<SourceFile>,
    pub inputs: Inputs,
}

impl Buffers {
    /// Takes the URIs out of `gltf`, since embedded ones are most of its size.
    pub fn load(
        gltf: &mut Gltf,
        level: &Path,
        file: Vec<u8>,
        binary_chunk: Option<Range<usize>>,
        asset_root: Option<&Path>,
    ) -> Result<Self> {
        let mut buffers = Self {
            level: level.into(),
            folders: Folders::new(level, asset_root)?,
            sources: vec![source_file(level.into(), None, &file)],
            contents: vec![if binary_chunk.is_some() { file } else { Vec::new() }],
            binary_chunk,
            content_of_file: HashMap::new(),
            stored: vec![None; gltf.buffers.len()],
            inputs: Inputs::of(level),
        };
        for index in geometry_buffers(gltf) {
            buffers.load_buffer(gltf, index)?;
            gltf.buffers[index].uri = None;
        }
        let unread = gltf.buffers.iter().filter_map(|it| buffers.folders.resolve(it.uri.as_ref()?).ok()?.ok());
        buffers.inputs.unread = unread.map(|found| found.real).collect();
        Ok(buffers)
    }

    fn load_buffer(&mut self, gltf: &Gltf, index: usize) -> Result<()> {
        let (place, buffer) = (label(&gltf.buffers, index), &gltf.buffers[index]);
        let fault = |cause: String| Error::Input(format!("{place}: {cause}"));
        let ((content, held), holder) = match (buffer.uri.as_deref().filter(|uri| !uri.is_empty()), &self.binary_chunk)
        {
            (None, Some(chunk)) if index == 0 => ((0, chunk.clone()), "the GLB's binary chunk".into()),
            (None, _) => return Err(fault("it has no `uri`, and no GLB binary chunk holds it".into())),
            (Some(uri), _) => self.fetch(uri, &place)?,
        };
        let Int(length) = buffer.byte_length;
        if held.len() < length {
            return Err(fault(format!("it should have {length} bytes, but {holder} has only {}", held.len())));
        }
        self.stored[index] = Some((content, held.start..held.start + length));
        Ok(())
    }

    /// The bytes that a URI stands for, and what to call their holder.
    pub fn fetch(&mut self, uri: &str, place: &str) -> Result<(Stored, String)> {
        let fault = |cause: String| Error::Input(format!("{place}: {cause}"));
        let (content, holder) = if let Some(bytes) = uri::embedded(uri) {
            self.contents.push(bytes.map_err(fault)?);
            (self.contents.len() - 1, "its data URI".into())
        } else {
            let action = format!("{:?}: {place}: cannot read", self.level);
            let found = self.folders.resolve(uri).map_err(fault)?;
            let Resolved { real: path, named } =
                found.map_err(|missing| Error::io(&action, missing.path)(missing.cause))?;
            self.inputs.read.push(named);
            let content = *self.content_of_file.entry(path.clone()).or_insert(self.contents.len());
            if content == self.contents.len() {
                let bytes = std::fs::read(&path).map_err(Error::io(action, &path))?;
                refuse_lfs_pointer(&bytes).within(|| quote(uri)).map_err(fault)?;
                self.sources.push(source_file(path, Some(uri.into()), &bytes));
                self.contents.push(bytes);
            }
            (content, quote(uri))
        };
        Ok(((content, 0..self.contents[content].len()), holder))
    }

    /// Reads an image's file, or the buffer that holds it.
    pub fn load_image(&mut self, gltf: &Gltf, image: &json::Image, place: String) -> Result<Stored> {
        let fault = |cause: String| Error::Input(format!("{place}: {cause}"));
        let view = match (image.buffer_view, image.uri.as_deref().filter(|uri| !uri.is_empty())) {
            (Some(view), _) => find(&gltf.buffer_views, view).map_err(fault)?,
            (None, Some(uri)) => return Ok(self.fetch(uri, &place)?.0),
            (None, None) => return Err(fault("it has neither a `uri` nor a `bufferView`".into())),
        };
        find(&gltf.buffers, view.buffer).map_err(fault)?;
        if self.stored[view.buffer.0].is_none() {
            self.load_buffer(gltf, view.buffer.0)?;
        }
        self.range(gltf, view.buffer, view.byte_offset, view.byte_length).map_err(fault)
    }

    pub fn bytes(&self, (content, range): &Stored) -> &[u8] {
        &self.contents[*content][range.clone()]
    }

    /// A range of a buffer.
    pub fn slice(&self, gltf: &Gltf, buffer: Int, offset: Int, length: Int) -> Fallible<&[u8]> {
        self.range(gltf, buffer, offset, length).map(|stored| self.bytes(&stored))
    }

    fn range(&self, gltf: &Gltf, buffer: Int, Int(offset): Int, Int(length): Int) -> Fallible<Stored> {
        find(&gltf.buffers, buffer)?;
        let (content, whole) = self.stored[buffer.0].clone().unwrap_or_default();
        if offset.saturating_add(length) > whole.len() {
            let buffer = label(&gltf.buffers, buffer.0);
            return Err(format!("its {length} bytes from byte {offset} run past {buffer}, which has {}", whole.len()));
        }
        Ok((content, whole.start + offset..whole.start + offset + length))
    }
}

fn source_file(path: PathBuf, uri: Option<String>, bytes: &[u8]) -> SourceFile {
    SourceFile { path, uri, bytes: bytes.len() as u64, checksum: bvhcook_format::checksum(bytes) }
}

/// The buffers behind any mesh, skin or instance, placed or not: all but those of images, animations and meshopt's
/// fallback. A reference to nothing is left for the code that follows it, which knows the place to name.
fn geometry_buffers(gltf: &Gltf) -> BTreeSet<usize> {
    let primitives = || gltf.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let attributes = primitives()
        .flat_map(|primitive| primitive.targets.iter().chain([&primitive.attributes]))
        .chain(gltf.nodes.iter().map(|node| &node.extensions.instancing.attributes));
    let accessors = attributes
        .flat_map(|attributes| attributes.values().copied())
        .chain(primitives().filter_map(|primitive| primitive.indices))
        .chain(gltf.skins.iter().filter_map(|skin| skin.inverse_bind_matrices))
        .filter_map(|Int(index)| gltf.accessors.get(index));
    let views = accessors
        .flat_map(|accessor| {
            let sparse = accessor.sparse.iter().flat_map(|it| [it.indices.buffer_view, it.values.buffer_view]);
            sparse.chain(accessor.buffer_view)
        })
        .chain(primitives().filter_map(|primitive| Some(primitive.extensions.draco.as_ref()?.buffer_view)))
        .filter_map(|Int(index)| gltf.buffer_views.get(index));
    let buffers = views.map(|view| view.meshopt().map_or(view.buffer, |compressed| compressed.buffer).0);
    buffers.filter(|&index| index < gltf.buffers.len()).collect()
}
