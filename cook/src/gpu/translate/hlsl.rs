//! HLSL that DXC, under any language version, and Slang take without a warning.

use naga::back::hlsl;

use super::shared::{Result, edit_lines, parse};

/// `naga` writes `if ((a == b))`.
const QUIET: &str = r#"#ifdef __hlsl_dx_compiler
#pragma dxc diagnostic push
#pragma dxc diagnostic ignored "-Wparentheses-equality"
#endif
"#;
const LOUD: &str = "#ifdef __hlsl_dx_compiler\n#pragma dxc diagnostic pop\n#endif\n";

pub fn write(wgsl: &str) -> Result<String> {
    let ((module, info), mut text) = (parse(wgsl)?, String::new());
    let options = hlsl::Options { force_loop_bounding: false, restrict_indexing: false, ..Default::default() };
    hlsl::Writer::new(&mut text, &options, &Default::default()).write(&module, &info, None)?;
    // Slang makes no constant from a call.
    let braced = |line: &str| {
        let (declaration, call) = line.strip_prefix("static const ")?.split_once(" = Construct")?;
        Some(format!("static const {declaration} = {{{}}};", call.split_once('(')?.1.strip_suffix(");")?))
    };
    Ok(format!("{QUIET}{}{LOUD}", edit_lines(&text, braced)))
}
