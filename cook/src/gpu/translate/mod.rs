//! Translates WGSL with `naga`, and makes what it writes fit for an engine's own shaders and compilers.

mod glsl;
mod hlsl;
mod metal;
mod shared;

use naga::back::spv;
use shared::{BOUNDS_CHECKS, Result, parse};

/// A shading language besides WGSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// GLSL 4.50. Bindings are numbered from 0, in the order of the source, and the macro `BVH_BINDING` can move them.
    Glsl,
    /// HLSL for shader model 5.1 or later. A group is a register space.
    Hlsl,
    /// Metal. Buffers are numbered as in GLSL, and one more holds their sizes.
    Msl,
    /// SPIR-V for Vulkan. A group is a descriptor set.
    Spirv,
}

/// What `naga` names its own types and helpers, and a name that cannot clash with the includer's.
const RENAMED: [(&str, &str); 6] = [
    ("naga_", "bvh_naga_"),
    ("type_", "bvh_type_"),
    ("_group_", "bvh_group_"),
    ("Construct", "BvhConstruct"),
    ("ZeroValue", "BvhZeroValue"),
    ("_mslBufferSizes", "BvhBufferSizes"),
];

/// Translates a [`Shader`](bvhcook_loader::gpu::Shader)'s WGSL. Reads stay within their buffers, as they do in WGSL.
///
/// Without entry points, the result is a file to include. SPIR-V needs them.
pub fn translate(wgsl: &str, language: Language) -> crate::Result<Vec<u8>> {
    let named = |text: String| RENAMED.iter().fold(text, |text, (from, to)| text.replace(from, to)).into_bytes();
    let written = match language {
        Language::Glsl => glsl::write(wgsl).map(named),
        Language::Hlsl => hlsl::write(wgsl).map(named),
        Language::Msl => metal::write(wgsl).map(named),
        Language::Spirv => write_spirv(wgsl),
    };
    written.map_err(|cause| crate::Error::Input(format!("the shader does not translate: {cause}")))
}

fn write_spirv(wgsl: &str) -> Result<Vec<u8>> {
    let (module, info) = parse(wgsl)?;
    let options = spv::Options {
        flags: spv::WriterFlags::DEBUG,
        bounds_check_policies: BOUNDS_CHECKS,
        force_loop_bounding: false,
        ..Default::default()
    };
    Ok(spv::write_vec(&module, &info, &options, None)?.into_iter().flat_map(u32::to_le_bytes).collect())
}
