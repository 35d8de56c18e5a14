//! Writes a target's buffers as they lie, a file each, with a manifest and the shader that traverses them.

use std::path::Path;

use bvhcook::OutputKind;
use bvhcook_format::{MAJOR_VERSION, MINOR_VERSION};
use bvhcook_loader::OpenOptions;
use bvhcook_loader::gpu::{Buffer, Limits, Memory, Shader};
use serde_json::json;

use crate::failure::Result;
use crate::output::Force;

const SHADER: &str = "shader.wgsl";

pub fn write(file: &Path, target: &str, folder: &Path, force: Force) -> Result<()> {
    let level = OpenOptions::new().target(target).open(file)?;
    let memory = Memory::new(&level, Limits { binding_bytes: u64::MAX, bindings: 1 });
    // A target without a shader, or too large for one, has buffers but no addresses.
    let traced = Shader::of(&level).ok().zip(memory.ok());
    let buffers: Vec<(Option<u64>, Buffer)> = match &traced {
        Some((_, memory)) => memory.buffers().map(|(address, buffer)| (Some(address), buffer)).collect(),
        None => level.buffers().map(|buffer| (None, buffer)).collect(),
    };
    let file_name = |buffer: &Buffer| format!("{}.bin", buffer.name);
    let describe = |(address, buffer): &(_, Buffer)| {
        let (name, stride, count, bytes) = (buffer.name, buffer.stride, buffer.count(), buffer.bytes.len());
        json!({"name": name, "file": file_name(buffer), "stride": stride, "count": count, "bytes": bytes, "address": address})
    };
    let manifest = json!({
        "bvhcook_format": [MAJOR_VERSION, MINOR_VERSION],
        "target": target,
        "triangles": level.summary().triangles,
        "buffers": Vec::from_iter(buffers.iter().map(describe)),
        "memory_bytes": traced.as_ref().map(|(_, memory)| memory.bytes()),
        "shader": traced.as_ref().map(|_| SHADER),
    });
    let (manifest, shader) = (format!("{manifest:#}\n"), traced.as_ref().map(|(shader, _)| shader.wgsl(0)));

    let mut files = Vec::from_iter(buffers.iter().map(|(_, it)| (file_name(it), OutputKind::Buffer, it.bytes)));
    files.extend(shader.as_ref().map(|shader| (SHADER.into(), OutputKind::Code, shader.as_bytes())));
    super::folder::replace(folder, file, files, &manifest, force)
}
