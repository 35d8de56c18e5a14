//! Leads from a triangle back to its glTF, and from names to layers.

use core::array::from_fn;

use bvhcook_format::{self as format, AlphaMode, Extras, Text, Transform, node_pose};

use super::tables::Tables;

/// Where a triangle came from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    node: Node<'a>,
    instance: u32,
    /// See [`Extras::index`].
    mesh: u32,
    primitive: u32,
    material: u32,
    triangle: u32,
}

/// A node of the glTF, with or without geometry.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    /// `None` for one that nothing has.
    pub(super) tables: Option<&'a Tables<'a>>,
    pub(super) index: u32,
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
    /// Its `extras`, as JSON.
    pub extras: Option<&'a str>,
}

impl Tables<'_> {
    pub(crate) fn source(&self, id: u32) -> Option<Source<'_>> {
        let run = last_from(self.runs, id, |run| run.first_id)?;
        let in_run = id.checked_sub(run.first_id)?;
        let instance = in_run.checked_div(run.ids_per_instance).filter(|&instance| instance < run.instances)?;
        let in_mesh = in_run % run.ids_per_instance;
        let primitives = self.primitives.get(run.first_primitive as usize..)?.get(..run.primitives as usize)?;
        let primitive = last_from(primitives, in_mesh, |primitive| primitive.first_triangle)?;
        Some(Source {
            node: Node { tables: Some(self), index: run.node },
            instance,
            mesh: run.first_primitive,
            primitive: primitive.index,
            material: primitive.material,
            triangle: in_mesh.checked_sub(primitive.first_triangle)?,
        })
    }

    pub(crate) fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        (0..self.nodes.len() as u32).map(|index| Node { tables: Some(self), index })
    }

    pub(crate) fn node(&self, index: u32) -> Option<Node<'_>> {
        ((index as usize) < self.nodes.len()).then_some(Node { tables: Some(self), index })
    }

    pub(crate) fn is_double_sided(&self, material: u32) -> bool {
        self.materials.get(material as usize).is_some_and(|material| material.double_sided != 0)
    }

    pub(crate) fn material(&self, index: u32) -> Option<Material<'_>> {
        let record = self.materials.get(index as usize)?;
        let alpha_mode = match record.alpha_mode {
            1 => AlphaMode::Mask,
            2 => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        let (name, double_sided) = (record.name.read(self.strings), self.is_double_sided(index));
        Some(Material { index, name, double_sided, alpha_mode, extras: self.extras_of(Extras::MATERIAL, index) })
    }

    fn extras_of(&self, kind: u32, index: u32) -> Option<&str> {
        let found = self.extras.binary_search_by_key(&(kind, index), |extras| (extras.kind, extras.index));
        self.extras[found.ok()?].json.read(self.strings)
    }

    fn node_pose(&self, node: u32) -> Option<Transform> {
        let entry = *self.node_poses.get(node as usize)?;
        let words = self.node_poses.get(entry as usize >> 2..).unwrap_or_default();
        let mut rows = Transform::IDENTITY.0;
        match entry & 3 {
            node_pose::TRANSLATION => {
                rows.iter_mut().zip(words.get(..3)?).for_each(|(row, &word)| row[3] = f32::from_bits(word).into());
            }
            node_pose::MATRIX => {
                let words = words.get(..12)?;
                rows = from_fn(|row| from_fn(|column| f32::from_bits(words[4 * row + column]).into()));
            }
            node_pose::PLACEMENT => {
                // A piece is in glTF's axes and metres, and a node's own space is in the level's.
                let from_gltf = Transform(self.summary.from_gltf.map(|[x, y, z]| [x, y, z, 0.0]));
                rows = self.placements.get(entry as usize >> 2)?.transform().after(&from_gltf.inverse()).0;
            }
            _ => return None,
        }
        Some(Transform(rows))
    }

    pub(crate) fn layer_name(&self, bit: usize) -> &str {
        self.layers.get(bit).and_then(|name| name.read(self.strings)).unwrap_or_default()
    }
}

/// The last of the sorted `records` that starts at or before `number`.
fn last_from<T>(records: &[T], number: u32, start: impl Fn(&T) -> u32) -> Option<&T> {
    records[..records.partition_point(|record| start(record) <= number)].last()
}

impl<'a> Source<'a> {
    /// Stands for a triangle that no file has.
    pub(crate) const UNKNOWN: Self = Self {
        node: Node { tables: None, index: format::NONE },
        instance: 0,
        mesh: format::NONE,
        primitive: 0,
        material: format::NONE,
        triangle: 0,
    };

    pub(crate) fn is_double_sided(&self) -> bool {
        self.node.tables.is_some_and(|tables| tables.is_double_sided(self.material))
    }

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

    /// The `extras` of that node's mesh, as JSON.
    pub fn mesh_extras(&self) -> Option<&'a str> {
        self.node.tables?.extras_of(Extras::MESH, self.mesh)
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
        self.node.tables?.material(self.material)
    }

    /// That material's name.
    pub fn material_name(&self) -> Option<&'a str> {
        self.material()?.name
    }
}

impl<'a> Node<'a> {
    fn text(&self, field: impl Fn(&format::SourceNode) -> Text) -> Option<&'a str> {
        field(self.tables?.nodes.get(self.index as usize)?).read(self.tables?.strings)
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

    /// The column-major matrix from its own space to its level's, as [`Part::pose`](crate::Part::pose) is. The last
    /// column is its position. `None` if its transform is not finite, and in a file of format 1.0.
    pub fn pose(&self) -> Option<[[f32; 4]; 4]> {
        Some(self.tables?.node_pose(self.index)?.to_matrix().map(|column| column.map(|value| value as f32 + 0.0)))
    }

    /// The node above it. In a malformed file, parents may form a loop.
    pub fn parent(&self) -> Option<Self> {
        self.tables?.node(self.tables?.nodes.get(self.index as usize)?.parent)
    }
}
