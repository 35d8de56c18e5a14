//! Finds the JSON and the binary chunk of a `.gltf` or `.glb`, and says what any other file is.

use std::ops::Range;

use super::fault::Fallible;
use crate::output::is_lfs_pointer;

pub const GLTF_1: &str = "this is glTF 1.0, and only 2.0 is read: export it again, or convert it with gltf-pipeline";

/// Returns the JSON, and where in `file` the binary chunk lies.
pub fn split(file: &[u8]) -> Fallible<(&str, Option<Range<usize>>)> {
    let (json, binary) = if file.starts_with(b"glTF") { split_glb(file)? } else { (file, None) };
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err(describe_stranger(json));
    }
    let text = str::from_utf8(json)
        .map_err(|error| format!("byte {} of the JSON is not UTF-8: save the level as UTF-8", error.valid_up_to()))?;
    // Some exporters pad the JSON chunk with zeros in place of spaces.
    Ok((text.trim_end_matches(['\0', ' ']), binary))
}

pub fn refuse_lfs_pointer(file: &[u8]) -> Fallible<()> {
    if is_lfs_pointer(file) {
        return Err("this is a Git LFS pointer, not the asset: run `git lfs install` and `git lfs pull`".into());
    }
    Ok(())
}

/// Trusts the chunks' lengths rather than the header's total, which adds nothing and is sometimes wrong.
fn split_glb(file: &[u8]) -> Fallible<(&[u8], Option<Range<usize>>)> {
    let cut_short = || format!("the GLB is cut short at {} bytes: copy or export it again", file.len());
    let word = |at: usize| {
        let bytes = file.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(cut_short)?;
        Fallible::Ok(u32::from_le_bytes(*bytes) as usize)
    };
    let chunk = |at: usize| {
        let data = at + 8..word(at)?.saturating_add(at + 8);
        file.get(data.clone()).map(|_| (&file[at + 4..at + 8], data)).ok_or_else(cut_short)
    };
    match word(4)? {
        1 => return Err(GLTF_1.into()),
        2 => {}
        version => return Err(format!("this is a GLB of version {version}, and only version 2 is read")),
    }
    let (b"JSON", json) = chunk(12)? else {
        return Err("the GLB's first chunk is not JSON".into());
    };
    let mut next = json.end;
    while next < word(8)? && next != file.len() {
        match chunk(next)? {
            (b"BIN\0", binary) => return Ok((&file[json], Some(binary))),
            (_, unknown) => next = unknown.end,
        }
    }
    Ok((&file[json], None))
}

fn describe_stranger(file: &[u8]) -> String {
    const EXPORT: &str = "export it as glTF 2.0 (.glb or .gltf), for instance from Blender";
    const SIGNATURES: [(&[u8], &str); 7] = [
        (b"Kaydara FBX", "an FBX file"),
        (b"; FBX", "an FBX file"),
        (b"BLENDER", "a Blender file"),
        (b"PXR-USDC", "a USD file"),
        (b"#usda", "a USD file"),
        (b"ply", "a PLY file"),
        (b"solid", "an STL file"),
    ];
    let start = &file[..file.len().min(1 << 16)];
    let has_line = |prefix: &[u8]| start.split(|&byte| byte == b'\n').any(|line| line.starts_with(prefix));
    if let Err(advice) = refuse_lfs_pointer(file) {
        advice
    } else if file.trim_ascii().is_empty() {
        "the file is empty".into()
    } else if let Some((_, what)) = SIGNATURES.iter().find(|(signature, _)| file.starts_with(signature)) {
        format!("this is {what}, not glTF: {EXPORT}")
    } else if file.starts_with(b"PK\x03\x04") || file.starts_with(b"\x1f\x8b") {
        "this is a zip or gzip archive: unpack it, and cook the .gltf or .glb inside".into()
    } else if file.starts_with(b"\xff\xfe") || file.starts_with(b"\xfe\xff") {
        "this is UTF-16 text, and glTF is UTF-8: save the level as UTF-8".into()
    } else if has_line(b"{") && !start.contains(&0) {
        "there is text before the JSON's opening `{`, and glTF allows no comment or heading: remove it".into()
    } else if has_line(b"v ") || has_line(b"mtllib ") {
        format!("this is a Wavefront OBJ file, not glTF: {EXPORT}")
    } else {
        format!("this is not glTF, which starts with `{{` or `glTF`: if it is a level, {EXPORT}")
    }
}
