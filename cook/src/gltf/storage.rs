//! Follows accessors through buffer views to their bytes, checking every range on the way.

use std::sync::OnceLock;

use super::accessor::{Accessor, Component};
use super::buffers::Buffers;
use super::fault::{Context, Fallible, find, label, quote};
use super::json::{self, Gltf, Int};
use super::meshopt;

/// An accessor `type`, and its number of components.
pub type AccessorType = (&'static str, usize);

pub const SCALAR: AccessorType = ("SCALAR", 1);
pub const VEC2: AccessorType = ("VEC2", 2);
pub const VEC3: AccessorType = ("VEC3", 3);
pub const VEC4: AccessorType = ("VEC4", 4);
pub const MAT4: AccessorType = ("MAT4", 16);

/// Made by the first thread that needs it.
type Shared<T> = OnceLock<Fallible<Vec<T>>>;

pub struct Storage<'a> {
    pub gltf: &'a Gltf,
    buffers: &'a Buffers,
    /// By buffer view.
    decompressed: Vec<Shared<u8>>,
    /// By accessor: [`Accessor::replaced`].
    replaced: Vec<Shared<(u32, u32)>>,
}

impl<'a> Storage<'a> {
    pub fn new(gltf: &'a Gltf, buffers: &'a Buffers) -> Self {
        let decompressed = vec![OnceLock::new(); gltf.buffer_views.len()];
        Self { gltf, buffers, decompressed, replaced: vec![OnceLock::new(); gltf.accessors.len()] }
    }

    /// The bytes of a buffer view, decompressed.
    pub fn view(&self, index: Int) -> Fallible<&[u8]> {
        let view = find(&self.gltf.buffer_views, index)?;
        match view.meshopt() {
            None => self.buffers.slice(self.gltf, view.buffer, view.byte_offset, view.byte_length),
            Some(stream) => share(&self.decompressed[index.0], || {
                let bytes = self.buffers.slice(self.gltf, stream.buffer, stream.byte_offset, stream.byte_length)?;
                meshopt::decode(stream, bytes)
            }),
        }
        .within(|| label(&self.gltf.buffer_views, index.0))
    }

    /// Opens an accessor, which must have one of `types`.
    pub fn accessor(&self, index: Int, types: &[AccessorType]) -> Fallible<Accessor<'_>> {
        let accessor = find(&self.gltf.accessors, index)?;
        self.open(index, accessor, types).within(|| label(&self.gltf.accessors, index.0))
    }

    fn open(&self, index: Int, accessor: &json::Accessor, types: &[AccessorType]) -> Fallible<Accessor<'_>> {
        let Some(&(_, width)) = types.iter().find(|(name, _)| *name == accessor.kind) else {
            return Err(format!("its type is {}, where {} is needed", quote(&accessor.kind), types[0].0));
        };
        let component = Component::from_code(accessor.component_type)?;
        let (Int(count), size) = (accessor.count, width * component.size());
        let (bytes, stride) = match accessor.buffer_view {
            None => (&[0; size_of::<[f32; 16]>()][..], 0),
            Some(view) => {
                let stride = match find(&self.gltf.buffer_views, view)?.byte_stride {
                    Int(0) => size,
                    Int(stride) if stride >= size => stride,
                    Int(stride) => return Err(format!("its {size}-byte elements overlap at a stride of {stride}")),
                };
                (self.elements(view, accessor.byte_offset, count, size, stride)?, stride)
            }
        };
        let (mut replaced, mut replacements) = (&[][..], &[][..]);
        if let Some(sparse @ json::Sparse { values, .. }) = &accessor.sparse {
            replaced =
                share(&self.replaced[index.0], || self.sort_sparse(sparse, count)).within(|| "sparse indices")?;
            replacements = self
                .elements(values.buffer_view, values.byte_offset, sparse.count.0, size, size)
                .within(|| "sparse values")?;
        }
        let normalized = accessor.normalized;
        Ok(Accessor { count, width, component, normalized, bytes: bytes.into(), stride, replaced, replacements })
    }

    /// From the first byte of the first element to the last byte of the last.
    fn elements(&self, view: Int, Int(offset): Int, count: usize, size: usize, stride: usize) -> Fallible<&[u8]> {
        let bytes = self.view(view)?;
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        bytes.get(offset..offset.saturating_add(length)).ok_or_else(|| {
            let view = label(&self.gltf.buffer_views, view.0);
            format!("its {count} elements need {length} bytes from byte {offset} of {view}, which has {}", bytes.len())
        })
    }

    /// The spec wants the indices ascending. If they are not, the last value for an element wins, as in viewers.
    fn sort_sparse(&self, sparse: &json::Sparse, elements: usize) -> Fallible<Vec<(u32, u32)>> {
        let component = Component::from_code(sparse.indices.component_type)?;
        let (Int(count), size) = (sparse.count, component.size());
        let bytes = self.elements(sparse.indices.buffer_view, sparse.indices.byte_offset, count, size, size)?;
        let indices = Accessor::packed(bytes.into(), 1, component, false).indices()?;
        if let Some(index) = indices.iter().find(|&&index| index as usize >= elements) {
            return Err(format!("index {index} is past the accessor's {elements} elements"));
        }
        let mut replaced: Vec<_> = indices.into_iter().zip(0..u32::MAX).collect();
        replaced.sort_unstable_by_key(|&(element, value)| (element, std::cmp::Reverse(value)));
        replaced.dedup_by_key(|&mut (element, _)| element);
        Ok(replaced)
    }
}

fn share<T>(cell: &Shared<T>, make: impl FnOnce() -> Fallible<Vec<T>>) -> Fallible<&[T]> {
    cell.get_or_init(make).as_deref().map_err(String::clone)
}
