//! Reads and writes NumPy's arrays in place, through the buffer protocol.

use std::marker::PhantomData;

use bytemuck::Pod;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// A matrix with any strides and a row for each query. Its numbers are floats of 4 or 8 bytes, or words.
pub struct Rows {
    buffer: PyUntypedBuffer,
    shape: [usize; 2],
    strides: [isize; 2],
}

impl FromPyObject<'_, '_> for Rows {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(&object)?;
        match (buffer.shape().try_into(), buffer.strides().try_into(), buffer.item_size(), buffer.suboffsets()) {
            (Ok(shape), Ok(strides), 4 | 8, None) => Ok(Self { buffer, shape, strides }),
            _ => Err(PyTypeError::new_err("expected a matrix of numbers of 4 or 8 bytes")),
        }
    }
}

impl Rows {
    pub fn len(&self) -> usize {
        self.shape[0]
    }

    /// Gives `put` each of `items` with its row, from the row `first` on.
    #[inline]
    pub fn read_into<const N: usize, T>(&self, first: usize, items: &mut [T], put: impl Fn(&mut T, [f32; N])) {
        let count = items.len();
        if self.buffer.item_size() == 4 {
            items.iter_mut().zip(self.read::<f32, N>(first, count, 0)).for_each(|(item, row)| put(item, row));
        } else {
            let rows = self.read::<f64, N>(first, count, 0).map(|row| row.map(|number| number as f32));
            items.iter_mut().zip(rows).for_each(|(item, row)| put(item, row));
        }
    }

    /// As [`Rows::read_into`], for items that have one of the rows already. Often that is the only one, broadcast.
    #[inline]
    pub fn update<const N: usize, T>(&self, first: usize, items: &mut [T], put: impl Fn(&mut T, [f32; N])) {
        if self.strides[0] != 0 {
            self.read_into(first, items, put);
        }
    }

    pub fn floats<const N: usize>(&self, row: usize) -> [f32; N] {
        let mut floats = [[0.0; N]];
        self.read_into(row, &mut floats, |floats, row| *floats = row);
        floats[0]
    }

    /// `None` if its floats have 4 bytes.
    pub fn doubles(&self, row: usize) -> Option<[f64; 3]> {
        (self.buffer.item_size() == 8).then(|| self.read(row, 1, 0).next()).flatten()
    }

    pub fn float(&self, row: usize) -> f32 {
        self.floats::<1>(row)[0]
    }

    /// The planes that lie end to end in a row of `f32`s.
    pub fn planes(&self, row: usize) -> Vec<[f32; 4]> {
        (0..self.shape[1]).step_by(4).flat_map(|column| self.read(row, 1, column)).collect()
    }

    pub fn words<const N: usize>(&self, row: usize) -> [u32; N] {
        self.read(row, 1, 0).next().expect("one row was asked for")
    }

    #[inline]
    fn read<T: Pod, const N: usize>(&self, first: usize, count: usize, column: usize) -> impl Iterator<Item = [T; N]> {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        assert!(first + count <= rows && column + N <= columns && size_of::<T>() == self.buffer.item_size());
        let start = self.buffer.buf_ptr().cast_const().wrapping_byte_offset(column as isize * across);
        (first..first + count).map(move |row| {
            let row = start.wrapping_byte_offset(row as isize * down);
            // SAFETY: the indices are within the buffer, which lives as long as `self`, and any bits are a `T`.
            std::array::from_fn(|at| unsafe { row.byte_offset(at as isize * across).cast::<T>().read_unaligned() })
        })
    }
}

/// The bytes of an array that the package has just made for a query's answers.
pub struct Answers<T>(PyUntypedBuffer, PhantomData<T>);

impl<T: Pod> FromPyObject<'_, '_> for Answers<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(&object)?;
        match !buffer.readonly() && buffer.is_c_contiguous() && buffer.item_size() == size_of::<T>() {
            true => Ok(Self(buffer, PhantomData)),
            false => Err(PyTypeError::new_err(format!("expected room for records of {} bytes", size_of::<T>()))),
        }
    }
}

impl<T: Pod> Answers<T> {
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        if self.0.len_bytes() == 0 {
            return &mut [];
        }
        // SAFETY: the buffer is writable and contiguous, and nothing else has seen the new array.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.0.buf_ptr().cast::<u8>(), self.0.len_bytes()) };
        bytemuck::cast_slice_mut(bytes)
    }
}

/// Lists of records, end to end.
pub fn joined<'py, T: Pod>(py: Python<'py>, lists: &[Vec<T>]) -> PyResult<Bound<'py, PyByteArray>> {
    let lists = lists.iter().map(|list| bytemuck::cast_slice(list));
    PyByteArray::new_with(py, lists.clone().map(<[u8]>::len).sum(), |mut bytes| {
        lists.into_iter().try_for_each(|list| Ok(std::io::Write::write_all(&mut bytes, list)?))
    })
}
