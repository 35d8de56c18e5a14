//! Leads from a triangle back to its glTF, and from names to layers.

use bvhcook_format::{self as format, AlphaMode, Text};

use crate::tables::Tables;
use crate::{TriangleRef, View};

/// Where a triangle came from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    node: Node<'a>,
    instance: u32,
    primitive: u32,
    material: u32,
    triangle: u32,
}

/// A node of the glTF, with or without geometry.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(crate) tables: &'a Tables<'a>,
    pub(crate) index: u32,
}

/// A material of the glTF.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material<'a> {
    /// Its index in the glTF.
    pub index: u32,
    /// Its name.
    pub name: Option<&'a str>,
    /// glTF's `doubleSided`.
    pub double_sided: bool,
    /// glTF's `alphaMode`.
    pub alpha_mode: AlphaMode,
}

impl View<'_> {
    /// Where a hit's triangle came from.
    pub fn source(&self, triangle: impl Into<TriangleRef>) -> Source<'_> {
        let nowhere = Node { tables: &self.tables, index: format::NONE };
        let unknown = Source { node: nowhere, instance: 0, primitive: 0, material: format::NONE, triangle: 0 };
        self.source_of_id(triangle.into().id()).unwrap_or(unknown)
    }

    /// Where the triangle with this id came from; `None` if there is no such id.
    pub fn source_of_id(&self, id: u32) -> Option<Source<'_>> {
        let tables = &self.tables;
        let run = last_from(tables.runs, id, |run| run.first_id)?;
        let in_run = id.checked_sub(run.first_id)?;
        let instance = in_run.checked_div(run.ids_per_instance).filter(|&instance| instance < run.instances)?;
        let in_mesh = in_run % run.ids_per_instance;
        let primitives = tables.primitives.get(run.first_primitive as usize..)?.get(..run.primitives as usize)?;
        let primitive = last_from(primitives, in_mesh, |primitive| primitive.first_triangle)?;
        Some(Source {
            node: Node { tables, index: run.node },
            instance,
            primitive: primitive.index,
            material: primitive.material,
            triangle: in_mesh.checked_sub(primitive.first_triangle)?,
        })
    }

    /// Out of line, so that the queries which do not cull by material carry none of it.
    #[cold]
    #[inline(never)]
    pub(crate) fn is_double_sided(&self, id: u32) -> bool {
        let material = self.source_of_id(id).and_then(|source| self.tables.materials.get(source.material as usize));
        material.is_some_and(|material| material.double_sided != 0)
    }

    /// Every node of the glTF, in its order.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        (0..self.tables.nodes.len() as u32).map(|index| Node { tables: &self.tables, index })
    }

    /// The node with this index in the glTF.
    pub fn node(&self, index: u32) -> Option<Node<'_>> {
        Node::at(&self.tables, index)
    }

    /// The material with this index in the glTF.
    pub fn material(&self, index: u32) -> Option<Material<'_>> {
        Material::at(&self.tables, index)
    }

    /// The ids that each node's triangles have, in order.
    pub fn runs(&self) -> &[format::Run] {
        self.tables.runs
    }

    /// The names of the layers. The first is `default`, and has bit 0.
    pub fn layer_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.tables.layers.iter().take(32).map(|name| name.read(self.tables.strings).unwrap_or_default())
    }

    /// The mask of the layer with this name.
    pub fn layer(&self, name: &str) -> Option<u32> {
        self.layer_names().position(|layer| layer == name).map(|bit| 1 << bit)
    }

    /// The mask of the layers that a hit's triangle is in.
    pub fn layers_of(&self, triangle: impl Into<TriangleRef>) -> u32 {
        self.tables.placements.get(triangle.into().placement as usize).map_or(0, |placement| placement.layers)
    }
}

/// The last of the sorted `records` that starts at or before `number`.
fn last_from<T>(records: &[T], number: u32, start: impl Fn(&T) -> u32) -> Option<&T> {
    records[..records.partition_point(|record| start(record) <= number)].last()
}

impl<'a> Source<'a> {
    /// The node that placed the triangle.
    pub fn node(&self) -> Node<'a> {
        self.node
    }

    /// That node's name.
    pub fn node_name(&self) -> Option<&'a str> {
        self.node.name()
    }

    /// That node's index in the glTF.
    pub fn node_index(&self) -> u32 {
        self.node.index
    }

    /// Which of the node's GPU instances it is; 0 for a plain node.
    pub fn instance(&self) -> u32 {
        self.instance
    }

    /// The primitive's index in its mesh.
    pub fn primitive(&self) -> u32 {
        self.primitive
    }

    /// The triangle's number in its primitive, counting those that were dropped.
    pub fn triangle(&self) -> u32 {
        self.triangle
    }

    /// The primitive's material.
    pub fn material(&self) -> Option<Material<'a>> {
        Material::at(self.node.tables, self.material)
    }

    /// That material's name.
    pub fn material_name(&self) -> Option<&'a str> {
        self.material()?.name
    }
}

impl<'a> Node<'a> {
    fn at(tables: &'a Tables<'a>, index: u32) -> Option<Self> {
        ((index as usize) < tables.nodes.len()).then_some(Self { tables, index })
    }

    fn text(&self, field: impl Fn(&format::SourceNode) -> Text) -> Option<&'a str> {
        field(self.tables.nodes.get(self.index as usize)?).read(self.tables.strings)
    }

    /// Its index in the glTF.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// Its name.
    pub fn name(&self) -> Option<&'a str> {
        self.text(|node| node.name)
    }

    /// Its `extras`, as JSON.
    pub fn extras(&self) -> Option<&'a str> {
        self.text(|node| node.extras)
    }

    /// The node above it. In a forged file, parents may form a loop.
    pub fn parent(&self) -> Option<Self> {
        Self::at(self.tables, self.tables.nodes.get(self.index as usize)?.parent)
    }
}

impl<'a> Material<'a> {
    fn at(tables: &Tables<'a>, index: u32) -> Option<Self> {
        let record = tables.materials.get(index as usize)?;
        let alpha_mode = match record.alpha_mode {
            1 => AlphaMode::Mask,
            2 => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        Some(Self { index, name: record.name.read(tables.strings), double_sided: record.double_sided != 0, alpha_mode })
    }
}
