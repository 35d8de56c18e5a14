//! Words a fault in a level: the file, then each object on the way to it, then the cause.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use rayon::prelude::*;

use super::json::{self, Int};
use crate::Error;

/// A step that fails with a cause, to which its callers add the place.
pub type Fallible<T> = Result<T, String>;

pub trait Context {
    /// Puts a place before the cause.
    fn within<P: Display>(self, place: impl FnOnce() -> P) -> Self;
}

impl<T> Context for Fallible<T> {
    fn within<P: Display>(self, place: impl FnOnce() -> P) -> Self {
        self.map_err(|cause| format!("{}: {cause}", place()))
    }
}

/// For `map_err`: names the level.
pub fn in_file(path: &Path) -> impl Fn(String) -> Error {
    move |cause| Error::Input(cause).in_file(path)
}

/// An element of one of glTF's top-level arrays.
pub trait Object {
    const KIND: &str;
    fn name(&self) -> Option<&str>;
}

macro_rules! objects {
    ($($type:ident $kind:literal),*) => {$(
        impl Object for json::$type {
            const KIND: &str = $kind;
            fn name(&self) -> Option<&str> {
                self.name.as_deref()
            }
        }
    )*};
}

objects!(
    Accessor "accessor", Buffer "buffer", BufferView "buffer view", Image "image", Material "material",
    Mesh "mesh", Node "node", Sampler "sampler", Scene "scene", Skin "skin", Texture "texture"
);

/// Follows a reference.
pub fn find<T: Object>(objects: &[T], Int(index): Int) -> Fallible<&T> {
    objects.get(index).ok_or_else(|| format!("{} {index} does not exist: the level has {}", T::KIND, objects.len()))
}

/// Such as `mesh 3 "Crate"`.
pub fn label<T: Object>(objects: &[T], index: usize) -> String {
    match objects.get(index).and_then(T::name) {
        Some(name) => format!("{} {index} {}", T::KIND, quote(name)),
        None => format!("{} {index}", T::KIND),
    }
}

/// Such as `node 3 "Crate", node 8 and 2 more`. `None` for no nodes.
pub fn some_nodes(gltf: &json::Gltf, nodes: impl IntoIterator<Item = usize>) -> Option<String> {
    const SHOWN: usize = 5;
    let mut nodes = nodes.into_iter();
    let shown = Vec::from_iter(nodes.by_ref().take(SHOWN).map(|node| label(&gltf.nodes, node))).join(", ");
    match nodes.count() {
        0 => (!shown.is_empty()).then_some(shown),
        more => Some(format!("{shown} and {more} more")),
    }
}

/// A level's text, made short and safe for a terminal.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 200;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Shows what a name could have been.
pub fn some_names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let mut seen = HashSet::new();
    let names: Vec<_> = names.filter(|name| seen.insert(*name)).take(SHOWN + 1).map(quote).collect();
    match names.len() {
        0 => "none has a name".into(),
        1..=SHOWN => format!("the names are {}", names.join(", ")),
        _ => format!("the names include {}", names[..SHOWN].join(", ")),
    }
}

/// Collects results, reporting the first fault in the level's order rather than the first that a thread meets.
pub fn in_order<T: Send>(results: impl IndexedParallelIterator<Item = Fallible<T>>) -> Fallible<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}
