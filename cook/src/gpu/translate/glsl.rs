//! GLSL, which `naga` writes only as a whole shader with one `main`.

use naga::back::glsl;
use naga::valid::ModuleInfo;
use naga::{EntryPoint, Module};

use super::shared::{BOUNDS_CHECKS, Result, buffers, edit_lines, parse};

const BINDING_MACRO: &str = "
// Define this first to put a buffer elsewhere, as in: #define BVH_BINDING(number) set = 2, binding = number
#ifndef BVH_BINDING
#define BVH_BINDING(number) binding = number
#endif
";

pub fn write(wgsl: &str) -> Result<String> {
    let (module, info) = parse(&format!("{wgsl}\n@compute @workgroup_size(1) fn bvh_nothing() {{}}"))?;
    let shaders = module.entry_points.iter().map(|entry| Parts::of(&module, &info, entry));
    Ok(match &shaders.collect::<Result<Vec<_>>>()?[..] {
        [Parts { head, body, main }, occluded, _] => {
            let occluded = &occluded.main;
            format!("{head}{BINDING_MACRO}{body}#ifdef BVH_OCCLUDED_BATCH\n{occluded}#else\n{main}#endif\n")
        }
        [nothing] => format!("{BINDING_MACRO}{}", nothing.body),
        _ => return Err("it has entry points other than those of a batch".into()),
    })
}

struct Parts {
    /// The version, and the size of a workgroup.
    head: String,
    body: String,
    main: String,
}

impl Parts {
    fn of(module: &Module, info: &ModuleInfo, entry: &EntryPoint) -> Result<Self> {
        let options = glsl::Options {
            version: glsl::Version::Desktop(450),
            writer_flags: glsl::WriterFlags::INCLUDE_UNUSED_ITEMS,
            binding_map: buffers(module).map(|((binding, _), number)| (binding, number)).collect(),
            ..Default::default()
        };
        let pipeline =
            glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
        let mut text = String::new();
        glsl::Writer::new(&mut text, module, info, &options, &pipeline, BOUNDS_CHECKS)?.write()?;
        let (start, end) = text.find("\nstruct ").zip(text.rfind("void main() {")).ok_or("it has no `main`")?;
        let movable = |line: &str| {
            let (before, after) = line.split_once(", binding = ")?;
            Some(format!("{before}, BVH_BINDING({}", after.replacen(')', "))", 1)))
        };
        Ok(Self { head: text[..start].into(), body: edit_lines(&text[start..end], movable), main: text[end..].into() })
    }
}
