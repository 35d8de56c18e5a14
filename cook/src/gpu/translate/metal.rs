//! Metal, which has no global variables, so that `naga` passes each as a parameter.

use naga::back::msl;
use naga::{AddressSpace, Module, StorageAccess};

use super::shared::{BOUNDS_CHECKS, Result, buffers, parse};

/// What an includer calls, with a `BvhLevel` in front of the parameters that WGSL has.
const PUBLIC: [&str; 8] = [
    "bvh_attributes",
    "bvh_material",
    "bvh_level_of",
    "bvh_raycast",
    "bvh_occluded",
    "bvh_corners",
    "bvh_normal",
    "bvh_surface",
];

pub fn write(wgsl: &str) -> Result<String> {
    let (module, info) = parse(wgsl)?;
    let is_written = |space| matches!(space, AddressSpace::Storage { access } if access.contains(StorageAccess::STORE));
    let target = |mutable, number| msl::BindTarget { buffer: Some(number), mutable, ..Default::default() };
    let resources = msl::EntryPointResources {
        resources: buffers(&module)
            .map(|((at, global), number)| (at, target(is_written(global.space), number)))
            .collect(),
        sizes_buffer: Some(buffers(&module).count() as u8),
        ..Default::default()
    };
    let options = msl::Options {
        lang_version: (2, 1),
        per_entry_point_map: module.entry_points.iter().map(|entry| (entry.name.clone(), resources.clone())).collect(),
        fake_missing_bindings: false,
        bounds_check_policies: BOUNDS_CHECKS,
        force_loop_bounding: false,
        ..Default::default()
    };
    let text = msl::write_string(&module, &info, &options, &Default::default())?.0;
    if module.entry_points.is_empty() { include(&module, &text) } else { Ok(text) }
}

fn include(module: &Module, text: &str) -> Result<String> {
    // The sizes then need no buffer of their own.
    let text = text.replace("constant _mslBufferSizes&", "thread const _mslBufferSizes&");
    let count = buffers(module).count();
    let mut wrappers = format!(
        "\n// The level's buffers, and the size of each.\n\
         struct BvhLevel {{\n    device const metal::uint4* memory[{count}];\n    uint bytes[{count}];\n}};\n"
    );
    for (_, function) in module.functions.iter() {
        if let Some(name) = function.name.as_deref().filter(|name| PUBLIC.contains(name)) {
            wrappers += &wrapper(&text, name, function.arguments.len(), count).ok_or("a function has another form")?;
        }
    }
    // Two files of one library may both include it.
    Ok(format!("#include <metal_stdlib>\n#include <simd/simd.h>\n\nnamespace {{\n\n{text}{wrappers}\n}}\n"))
}

/// An overload of a function that has only its `own` parameters, and makes the rest.
fn wrapper(text: &str, name: &str, own: usize, buffers: usize) -> Option<String> {
    let (before, after) = text.split_once(&format!(" {name}(\n"))?;
    let parameters = Vec::from_iter(after.split_once("\n)")?.0.lines().map(|line| line.trim().trim_end_matches(',')));
    let (mut locals, mut arguments, mut buffer) = (String::new(), Vec::new(), 0..);
    for (index, parameter) in parameters.iter().enumerate() {
        let (kind, variable) = parameter.rsplit_once(' ')?;
        let (space, kind) = kind.trim_end_matches('&').split_once(' ').unwrap_or_default();
        if space == "device" {
            arguments.push(format!("*reinterpret_cast<device {kind}*>(level.memory[{}])", buffer.next()?));
            continue;
        }
        if index >= own {
            let sizes = (0..buffers).filter(|_| variable == "_buffer_sizes").map(|at| format!("level.bytes[{at}], "));
            locals += &format!("    {kind} {variable} = {{{}}};\n", String::from_iter(sizes));
        }
        arguments.push(variable.into());
    }
    let (result, own, arguments) = (before.lines().last()?, parameters[..own].join(", "), arguments.join(", "));
    Some(format!("\n{result} {name}(BvhLevel level, {own}) {{\n{locals}    return {name}({arguments});\n}}\n"))
}
