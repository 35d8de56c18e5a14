//! Puts an export in the place of an earlier one, and touches no other file of its folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bvhcook::{Error, Inputs, Output, OutputKind};
use serde_json::Value;

use crate::failure::Result;
use crate::output::Force;

const MANIFEST: &str = "manifest.json";

/// A file's name, kind and bytes.
pub type File<'a> = (String, OutputKind, &'a [u8]);

/// Writes nothing unless every file may be written. The manifest goes last, once what it lists is there.
pub fn replace(folder: &Path, level: &Path, files: Vec<File>, manifest: &str, force: Force) -> Result<()> {
    let mut earlier = listed(folder);
    let files = files.into_iter().chain([(MANIFEST.into(), OutputKind::Manifest, manifest.as_bytes())]);
    let files = Vec::from_iter(files.map(|(name, kind, bytes)| {
        // Names such as these are common: a `nodes.bin` that no manifest lists may be a glTF's own buffer.
        let is_ours = earlier.remove(&name).is_some() && kind == OutputKind::Buffer;
        (folder.join(name), kind, is_ours, bytes)
    }));
    let outputs = Vec::from_iter(files.iter().map(|(path, kind, is_ours, bytes)| {
        let output = force.output(path, *kind);
        (Output { force: output.force || *is_ours, ..output }, *bytes)
    }));
    let inputs = Inputs::of(level);
    outputs.iter().try_for_each(|(output, _)| inputs.check_output(output.path).and_then(|()| output.check()))?;

    fs::create_dir_all(folder).map_err(Error::io("cannot make the folder", folder))?;
    for (name, bytes) in earlier {
        let path = folder.join(name);
        let is_unchanged = match bytes {
            Some(bytes) => fs::metadata(&path).is_ok_and(|file| file.len() == bytes),
            None => Output { path: &path, kind: OutputKind::Code, force: false }.check().is_ok(),
        };
        if path.is_file() && is_unchanged && inputs.check_output(&path).is_ok() {
            fs::remove_file(&path).map_err(Error::io("cannot remove", &path))?;
        }
    }
    outputs.iter().try_for_each(|(output, bytes)| Ok(output.write([*bytes])?))
}

/// The files that an earlier export's manifest lists, with the sizes of its buffers.
fn listed(folder: &Path) -> BTreeMap<String, Option<u64>> {
    let path = folder.join(MANIFEST);
    let text = path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default();
    let manifest = serde_json::from_slice::<Value>(&text).ok().filter(|it| it["bvhcook_format"].is_array());
    let manifest = manifest.unwrap_or_default();
    let buffers = manifest["buffers"].as_array().into_iter().flatten().map(|it| (&it["file"], it["bytes"].as_u64()));
    let files = buffers.chain([(&manifest["shader"], None)]).filter_map(|(name, bytes)| Some((name.as_str()?, bytes)));
    // A manifest that has been edited must not lead out of its folder.
    let is_in_folder = |name: &str| Path::new(name).file_name().is_some_and(|last| last == name);
    files.filter(|(name, _)| is_in_folder(name)).map(|(name, bytes)| (name.into(), bytes)).collect()
}
