//! What the writers of all languages share.

use std::error::Error;

use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{GlobalVariable, Module, ResourceBinding};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The traversal bounds its own loops and stack, but takes addresses from the level.
pub const BOUNDS_CHECKS: BoundsCheckPolicies = BoundsCheckPolicies {
    buffer: BoundsCheckPolicy::Restrict,
    index: BoundsCheckPolicy::Unchecked,
    image_load: BoundsCheckPolicy::Unchecked,
    binding_array: BoundsCheckPolicy::Unchecked,
};

pub fn parse(wgsl: &str) -> Result<(Module, ModuleInfo)> {
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .map_err(|error| error.emit_to_string(wgsl))?;
    Ok((module, info))
}

/// Each buffer, with its number in a language that has no groups.
pub fn buffers(module: &Module) -> impl Iterator<Item = ((ResourceBinding, &GlobalVariable), u8)> {
    module.global_variables.iter().filter_map(|(_, global)| Some((global.binding?, global))).zip(0..)
}

/// The text with each line replaced.
pub fn edit_lines(text: &str, edit: impl Fn(&str) -> Option<String>) -> String {
    text.lines().map(|line| edit(line).unwrap_or_else(|| line.into()) + "\n").collect()
}
