//! A section, as a GPU is given it.

use bytemuck::{Pod, cast_slice};

/// An array of records, as it lies in the file. Short top nodes and placements are given at full size.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a> {
    /// The section's name, such as `nodes`.
    pub name: &'a str,
    /// The size of a record.
    pub stride: u32,
    /// The records.
    pub bytes: &'a [u8],
}

impl<'a> Buffer<'a> {
    pub(super) fn of<T: Pod>(name: &'a str, records: &'a [T]) -> Self {
        Self { name, stride: size_of::<T>() as u32, bytes: cast_slice(records) }
    }

    /// How many records there are.
    pub fn count(&self) -> usize {
        self.bytes.len() / self.stride as usize
    }
}
