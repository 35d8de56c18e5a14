//! Gives the bytes of a section as they were before any compression.

use alloc::vec::Vec;

use bvhcook_format::{self as format, Container, Section};
use bytemuck::{Pod, Zeroable};

use super::error::Error;

/// A section's records: borrowed from the file where it is plain, and on a multiple of 64 where it had to be decoded.
pub struct SectionBytes<'a>(Storage<'a>);

enum Storage<'a> {
    Plain(&'a [u8]),
    Decoded { lines: Vec<CacheLine>, bytes: usize },
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

impl AsRef<[u8]> for SectionBytes<'_> {
    fn as_ref(&self) -> &[u8] {
        match &self.0 {
            Storage::Plain(bytes) => bytes,
            Storage::Decoded { lines, bytes } => &bytemuck::cast_slice(lines)[..*bytes],
        }
    }
}

impl core::ops::Deref for SectionBytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.as_ref()
    }
}

/// What a file of this size may decode to, unless [`max_decoded_bytes`](crate::OpenOptions::max_decoded_bytes) is set.
///
/// Levels shrink some 2 to 10 times and a malformed block 20,000 times. A cook keeps every file within this.
pub fn default_max_decoded_bytes(file_bytes: u64) -> u64 {
    file_bytes.saturating_mul(256).max(256 << 20)
}

/// Decodes the sections of one file, up to a limit on their total size.
pub(crate) struct Decoder<'a> {
    container: Container<'a>,
    limit: u64,
    used: u64,
}

impl<'a> Decoder<'a> {
    pub fn new(container: Container<'a>, limit: Option<u64>) -> Self {
        Self { container, limit: limit.unwrap_or(default_max_decoded_bytes(container.bytes().len() as u64)), used: 0 }
    }

    pub fn decode(&mut self, section: &Section) -> Result<SectionBytes<'a>, Error> {
        match section.codec {
            0 => Ok(SectionBytes(Storage::Plain(self.container.stored(section)))),
            _ => self.decompress(section),
        }
    }

    pub fn decompress(&mut self, section: &Section) -> Result<SectionBytes<'static>, Error> {
        if !matches!((section.codec, section.filter), (Section::ZSTD, 0 | Section::PLANES)) {
            return Err(format::Error::Unsupported(section.id()).into());
        }
        self.used = self.used.saturating_add(section.bytes);
        if self.used > self.limit {
            return Err(Error::DecodeLimit { section: section.id(), needed: self.used, limit: self.limit });
        }
        let lines = decompress(self.container, section)?;
        Ok(SectionBytes(Storage::Decoded { lines, bytes: section.bytes as usize }))
    }
}

#[cfg(not(feature = "zstd"))]
fn decompress(_: Container, section: &Section) -> Result<Vec<CacheLine>, Error> {
    Err(Error::NeedsZstd(section.id()))
}

#[cfg(feature = "zstd")]
fn decompress(container: Container, section: &Section) -> Result<Vec<CacheLine>, Error> {
    const BLOCK: usize = format::BLOCK_BYTES as usize;
    const LINE: usize = size_of::<CacheLine>();
    /// The table's word is taken up to this many times the stored size. Beyond it, memory follows the decoded blocks.
    const LIKELY_RATIO: usize = 16;

    let malformed = |cause| Error::Format(format::Error::Malformed { section: section.id(), cause });
    let no_memory = || Error::OutOfMemory(section.id());
    let total = usize::try_from(section.bytes).map_err(|_| no_memory())?;
    let mut stored = container.stored(section);
    let likely = stored.len().saturating_mul(LIKELY_RATIO);
    let mut context = zstd_safe::DCtx::try_create().ok_or_else(no_memory)?;
    let (mut lines, mut planes, mut done) = (Vec::new(), Vec::new(), 0);
    for block in container.blocks(section) {
        let frame = usize::try_from(block.stored_bytes).ok().and_then(|bytes| stored.split_off(..bytes));
        let frame = frame.ok_or_else(|| malformed("its blocks do not add up to its size"))?;
        let end = done + BLOCK.min(total - done);
        if end.div_ceil(LINE) > lines.capacity() {
            let room = likely.max(done.saturating_mul(2)).clamp(end, total).div_ceil(LINE);
            lines.try_reserve_exact(room - lines.len()).map_err(|_| no_memory())?;
        }
        lines.resize(end.div_ceil(LINE), CacheLine::zeroed());
        let decoded: &mut [u8] = &mut bytemuck::cast_slice_mut(&mut lines)[done..end];
        let size = if section.filter == Section::PLANES {
            planes.resize(decoded.len(), 0);
            let size = context.decompress(planes.as_mut_slice(), frame);
            format::from_planes(&planes, section.stride as usize, decoded);
            size
        } else {
            context.decompress(decoded, frame)
        };
        if size != Ok(end - done) {
            return Err(malformed("a block does not decompress to its size"));
        }
        done = end;
    }
    Ok(lines)
}

#[cfg(all(test, not(feature = "zstd")))]
mod tests {
    use alloc::string::ToString;

    #[test]
    fn without_a_decoder_the_error_names_the_feature() {
        let file = crate::include_level!("../../../tests/frozen/v1/level-compressed.bvh");
        let message = crate::Level::from_bytes(file).unwrap_err().to_string();
        assert!(message.contains("`zstd` feature"), "{message}");
    }
}
