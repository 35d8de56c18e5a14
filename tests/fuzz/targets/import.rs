//! Imports any bytes as a level. One that imports must cook, or be refused, and its cook must be valid.
#![no_main]

use std::sync::LazyLock;

use bvhcook::check::{Checks, validate};
use bvhcook::{Attribute, Collision, ImportOptions, Imported, Instances, Limits, Options, Quality};
use tempfile::TempDir;

/// Low, so that a level at the limits is still quick.
const LIMITS: Limits = Limits { triangles: 2000, placed_triangles: 5000, decoded_bytes: 1 << 20 };

/// Holds the level alone, so that a buffer's `uri` can lead to no other file.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(
    init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |data: &[u8]| {
        let path = FOLDER.path().join("level.glb");
        std::fs::write(&path, with_true_lengths(data).as_deref().unwrap_or(data)).unwrap();
        let (import, options) = options(data.len() / 4);
        if let Ok(cooked) = Imported::read(&path, &import, &options).and_then(|(level, _)| level.cook(&|_| {})) {
            let report = validate(&cooked.to_bytes(), &Checks::default());
            assert!(report.passes(false), "{report:?}");
        }
    }
);

/// Mends a GLB whose JSON has grown or shrunk, or most changes would stop at the header.
fn with_true_lengths(data: &[u8]) -> Option<Vec<u8>> {
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    if !data.starts_with(b"glTF") || data.get(8..12)? == length(data.len()) {
        return None;
    }
    let marker = data.windows(4).position(|word| word == b"BIN\0")?;
    let (mut json, mut buffer) = (data.get(20..marker - 4)?.to_vec(), data[marker + 4..].to_vec());
    json.resize(json.len().next_multiple_of(4), b' ');
    buffer.resize(buffer.len().next_multiple_of(4), 0);
    let (total, json_bytes, buffer_bytes) = (28 + json.len() + buffer.len(), json.len(), buffer.len());
    Some(
        [&data[..8], &length(total), &length(json_bytes), b"JSON", &json, &length(buffer_bytes), b"BIN\0", &buffer]
            .concat(),
    )
}

/// The input's length picks the options, so that every input is a level that the command can be run on.
fn options(choice: usize) -> (ImportOptions, Options) {
    let import = ImportOptions {
        collision: [None, None, Some(Collision::Gltf), Some(Collision::Unreal), Some(Collision::Godot)][choice % 5],
        separate: Vec::from_iter(choice.is_multiple_of(7).then(|| "*".into())),
        alpha: !choice.is_multiple_of(4),
        alpha_blend: Vec::from_iter((choice % 4 == 1).then(|| "*".into())),
        allow_unmatched: true,
        limits: LIMITS,
        ..ImportOptions::default()
    };
    let options = Options {
        targets: [["gpu", "soa"], ["q16", "gpu-bake"], ["gpu8", "packed"]][choice % 3].map(String::from).into(),
        quality: [Quality::Fast, Quality::Default][choice / 2 % 2],
        instances: [Instances::Auto, Instances::Flatten, Instances::Keep][choice % 3],
        attributes: [Attribute::Normal, Attribute::Uv0, Attribute::BaseColor][..choice / 4 % 4].into(),
        max_triangles: LIMITS.placed_triangles,
        ..Options::default()
    };
    (import, options)
}
