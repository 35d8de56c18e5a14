//! Reads the buffers that hold geometry, and records the files that they came from.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::container::refuse_lfs_pointer;
use super::fault::{Context, Fallible, find, in_file, label, quote};
use super::json::{Gltf, Int};
use super::uri::{self, Folders, Resolved};
use crate::scene::SourceFile;
use crate::{Error, Inputs, Result};

pub struct Buffers {
    /// The level's own file, then each other file and data URI, once.
    contents: Vec<Vec<u8>>,
    /// By buffer: which of the contents holds it, and where. Empty for one that holds no geometry.
    ranges: Vec<(usize, Range<usize>)>,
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
        let folders = Folders::new(level, asset_root)?;
        let mut sources = vec![source_file(level.into(), None, &file)];
        let mut contents = vec![if binary_chunk.is_some() { file } else { Vec::new() }];
        let mut ranges = vec![(0, 0..0); gltf.buffers.len()];
        let mut read = vec![level.to_owned()];
        let mut content_of_file = HashMap::new();

        for index in geometry_buffers(gltf) {
            let place = label(&gltf.buffers, index);
            let fault = |cause: String| in_file(level)(format!("{place}: {cause}"));
            let uri = gltf.buffers[index].uri.take().filter(|uri| !uri.is_empty());
            let (content, holder) = match &uri {
                None if index == 0 && binary_chunk.is_some() => (0, "the GLB's binary chunk".into()),
                None => return Err(fault("it has no `uri`, and no GLB binary chunk holds it".into())),
                Some(uri) if let Some(bytes) = uri::embedded(uri) => {
                    contents.push(bytes.map_err(fault)?);
                    (contents.len() - 1, "its data URI".into())
                }
                Some(uri) => {
                    let action = format!("{level:?}: {place}: cannot read");
                    let found = folders.resolve(uri).map_err(fault)?;
                    let Resolved { real: path, named } =
                        found.map_err(|missing| Error::io(&action, missing.path)(missing.cause))?;
                    read.push(named);
                    let content = *content_of_file.entry(path.clone()).or_insert(contents.len());
                    if content == contents.len() {
                        let bytes = std::fs::read(&path).map_err(Error::io(action, &path))?;
                        refuse_lfs_pointer(&bytes).within(|| quote(uri)).map_err(fault)?;
                        sources.push(source_file(path, Some(uri.clone()), &bytes));
                        contents.push(bytes);
                    }
                    (content, quote(uri))
                }
            };
            let held = binary_chunk.clone().filter(|_| content == 0).unwrap_or(0..contents[content].len());
            let Int(length) = gltf.buffers[index].byte_length;
            if held.len() < length {
                return Err(fault(format!("it should have {length} bytes, but {holder} has only {}", held.len())));
            }
            ranges[index] = (content, held.start..held.start + length);
        }
        let unread = gltf.buffers.iter().filter_map(|buffer| folders.resolve(buffer.uri.as_ref()?).ok()?.ok());
        Ok(Self {
            contents,
            ranges,
            sources,
            inputs: Inputs { read, unread: unread.map(|found| found.real).collect() },
        })
    }

    /// A range of a buffer.
    pub fn slice(&self, gltf: &Gltf, buffer: Int, Int(offset): Int, Int(length): Int) -> Fallible<&[u8]> {
        find(&gltf.buffers, buffer)?;
        let (content, range) = &self.ranges[buffer.0];
        let bytes = &self.contents[*content][range.clone()];
        bytes.get(offset..offset.saturating_add(length)).ok_or_else(|| {
            let buffer = label(&gltf.buffers, buffer.0);
            format!("its {length} bytes from byte {offset} run past {buffer}, which has {}", bytes.len())
        })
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
