//! Compiles a view of each built-in layout, as a game does for its own.

use std::error::Error;
use std::path::PathBuf;

use bvhcook_layout::{BUILT_IN, Layout};

fn main() -> Result<(), Box<dyn Error>> {
    let (mut code, mut views) = (String::new(), Vec::new());
    for (_, source) in BUILT_IN {
        let layout = Layout::parse(source)?;
        code += &layout.rust();
        views.push(format!("&{}", layout.rust_name()));
    }
    code += &format!("static VIEWS: [&dyn CustomLayout; {}] = [{}];\n", views.len(), views.join(", "));
    std::fs::write(PathBuf::from(std::env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?).join("views.rs"), code)?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
