//! Reads numbers from an accessor's bytes, at random: a primitive may use little of a large one.

use std::borrow::Cow;

use super::fault::Fallible;
use super::json::Int;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    /// Not in the spec, but some exporters write indices so.
    I32,
    U32,
    F32,
}

impl Component {
    pub fn from_code(Int(code): Int) -> Fallible<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5124 => Self::I32,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(format!("{code} is not a `componentType` of glTF 2.0")),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
        }
    }

    /// Component `at` of an element. An `f64` holds any of them exactly.
    #[inline(always)]
    fn read(self, element: &[u8], at: usize) -> f64 {
        match self {
            Self::I8 => (element[at] as i8).into(),
            Self::U8 => element[at].into(),
            Self::I16 => i16::from_le_bytes(element.as_chunks().0[at]).into(),
            Self::U16 => u16::from_le_bytes(element.as_chunks().0[at]).into(),
            Self::I32 => i32::from_le_bytes(element.as_chunks().0[at]).into(),
            Self::U32 => u32::from_le_bytes(element.as_chunks().0[at]).into(),
            Self::F32 => f32::from_le_bytes(element.as_chunks().0[at]).into(),
        }
    }

    /// The value that stands for 1 in a normalised accessor.
    fn one(self) -> Option<f64> {
        match self {
            Self::I8 => Some(i8::MAX.into()),
            Self::U8 => Some(u8::MAX.into()),
            Self::I16 => Some(i16::MAX.into()),
            Self::U16 => Some(u16::MAX.into()),
            Self::I32 => Some(i32::MAX.into()),
            Self::U32 => Some(u32::MAX.into()),
            Self::F32 => None,
        }
    }
}

/// Elements whose bytes are known to be all there.
pub struct Accessor<'a> {
    pub count: usize,
    /// Components in an element.
    pub width: usize,
    pub component: Component,
    pub normalized: bool,
    pub bytes: Cow<'a, [u8]>,
    /// Zero for an accessor without a view, whose `bytes` are one element of zeros.
    pub stride: usize,
    /// Each element that a sparse accessor replaces, ascending, and which of `replacements` it takes.
    pub replaced: &'a [(u32, u32)],
    pub replacements: &'a [u8],
}

impl<'a> Accessor<'a> {
    /// Elements that fill `bytes` without gaps.
    pub fn packed(bytes: Cow<'a, [u8]>, width: usize, component: Component, normalized: bool) -> Self {
        let stride = width * component.size();
        let count = bytes.len() / stride;
        Self { count, width, component, normalized, bytes, stride, replaced: &[], replacements: &[] }
    }

    /// Element `index`, which is below `count`. A missing component reads as 1: the alpha of an RGB colour.
    #[inline(always)]
    pub fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let element = match self.replaced.binary_search_by_key(&index, |&(element, _)| element as usize) {
            Ok(at) => &self.replacements[self.replaced[at].1 as usize * self.width * self.component.size()..],
            Err(_) => &self.bytes[index * self.stride..],
        };
        let one = self.component.one().filter(|_| self.normalized);
        let mut values = [1.0; N];
        for (at, value) in values.iter_mut().enumerate().take(self.width) {
            let raw = self.component.read(element, at);
            *value = one.map_or(raw, |one| (raw / one).max(-1.0));
        }
        values
    }

    /// The elements at `indices`.
    pub fn gather<const N: usize>(&self, indices: &[u32]) -> Vec<[f32; N]> {
        indices.iter().map(|&index| self.get(index as usize).map(|value| value as f32)).collect()
    }

    /// Every element of an accessor of indices. A negative one wraps, and so is out of range.
    pub fn indices(&self) -> Fallible<Vec<u32>> {
        let packed = self.replaced.is_empty() && self.stride == self.component.size();
        Ok(match self.component {
            Component::F32 => return Err("indices must be integers, not floats".into()),
            _ if self.normalized => return Err("indices must not be `normalized`".into()),
            Component::U16 if packed => {
                self.bytes.as_chunks().0.iter().map(|&it| u16::from_le_bytes(it).into()).collect()
            }
            Component::U32 if packed => self.bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect(),
            _ => (0..self.count).map(|index| self.get::<1>(index)[0] as i64 as u32).collect(),
        })
    }
}
