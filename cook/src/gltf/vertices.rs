//! Reads a primitive's attributes, compressed or not.

use super::accessor::Accessor;
use super::draco;
use super::fault::{Context, Fallible, find, label};
use super::json::{self, Int};
use super::storage::{AccessorType, Storage};

pub struct Vertices<'a> {
    pub storage: &'a Storage<'a>,
    pub source: &'a json::Primitive,
    pub draco: Option<draco::Decoded>,
    /// The vertices that its triangles use, ascending. Every accessor handed out has them all.
    pub used: Vec<u32>,
}

impl Vertices<'_> {
    pub fn attribute(&self, name: &str, types: &[AccessorType]) -> Fallible<Option<Accessor<'_>>> {
        let Some(&index) = self.source.attributes.get(name) else { return Ok(None) };
        let id = self.source.extensions.draco.as_ref().and_then(|extension| extension.attributes.get(name));
        let accessor = match self.draco.as_ref().zip(id) {
            Some((draco, &id)) => {
                find(&self.storage.gltf.accessors, index).and_then(|it| draco.attribute(id, types, it.normalized))
            }
            None => self.storage.accessor(index, types),
        };
        self.covering(index, accessor).within(|| name)
    }

    /// A morph target's displacements of an attribute.
    pub fn displacements(&self, target: usize, name: &str, types: &[AccessorType]) -> Fallible<Option<Accessor<'_>>> {
        let Some(&index) = self.source.targets.get(target).and_then(|target| target.get(name)) else { return Ok(None) };
        self.covering(index, self.storage.accessor(index, types)).within(|| format!("morph target {target}: {name}"))
    }

    fn covering<'a>(&self, Int(index): Int, accessor: Fallible<Accessor<'a>>) -> Fallible<Option<Accessor<'a>>> {
        let accessor = accessor?;
        if let Some(vertex) = self.used.last().filter(|&&vertex| vertex as usize >= accessor.count) {
            let place = label(&self.storage.gltf.accessors, index);
            return Err(format!("{place} has {} elements, but vertex {vertex} is used", accessor.count));
        }
        Ok(Some(accessor))
    }
}
