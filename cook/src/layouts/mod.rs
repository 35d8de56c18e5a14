//! Layouts that a `.layout` file describes: finding them, and the compiled views of those that come with bvhcook.

mod verify;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use bvhcook_format::layouts::interpret::Interpreter;
use bvhcook_layout::{BUILT_IN, MAX_BYTES, built_in};
pub(crate) use verify::pack;

use crate::{Error, Options, Result};

mod compiled {
    use bvhcook_loader::CustomLayout;

    include!(concat!(env!("OUT_DIR"), "/views.rs"));

    /// Compiled views of the built-in layouts that the loader has none of, for `OpenOptions::layouts`.
    pub fn views() -> &'static [&'static dyn CustomLayout] {
        &VIEWS[2..]
    }

    /// As [`views`], and `gpu` and `q16` too: queries then reach all by the same indirect call, as a fair race needs.
    pub fn views_on_equal_footing() -> &'static [&'static dyn CustomLayout] {
        &VIEWS
    }
}

pub use compiled::{views, views_on_equal_footing};

/// Whether a word of `--targets` is a file, and not a built-in name.
pub fn is_path(target: &str) -> bool {
    Path::new(target).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("layout"))
}

/// Compiles a built-in layout, or a `.layout` file.
pub fn load(target: &str) -> Result<Interpreter> {
    let source = match built_in(target) {
        Some(source) => source.into(),
        None if is_path(target) => read(Path::new(target))?,
        None => {
            let known = BUILT_IN.map(|(name, _)| name).join(", ");
            return Err(Error::Usage(format!("there is no layout {target:?}: name a .layout file, or one of {known}")));
        }
    };
    Interpreter::new(&source).map_err(|fault| {
        let rendered = fault.render(&target.replace(char::is_control, "?"), &source);
        Error::Input(rendered.strip_prefix("error: ").unwrap_or(&rendered).into())
    })
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(Error::io("cannot read", path))?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

impl Options {
    /// The `.layout` files that a cook reads.
    pub fn layout_files(&self) -> impl Iterator<Item = &Path> {
        self.targets.iter().filter(|target| is_path(target)).map(Path::new)
    }
}
