//! Lays sections out as a file.

use alloc::vec::Vec;

use bytemuck::{Pod, Zeroable};

use crate::container::{head_bytes, table_end};
use crate::{BLOCK_BYTES, Block, Header, MAGIC, MAJOR_VERSION, MINOR_VERSION, Name, SECTION_ALIGN, Section, checksum};

/// A section that has no place in a file yet.
pub struct Draft {
    /// Its entry, less the offset and the checksum.
    pub entry: Section,
    /// Its stored bytes are these, end to end. They stay apart so that a large level is never held twice.
    pub chunks: Vec<Vec<u8>>,
    /// Its blocks.
    pub blocks: Vec<Block>,
}

impl Draft {
    /// An uncompressed section. `target` is empty for a shared one.
    ///
    /// # Panics
    /// If a name is not a [`Name`].
    pub fn new(target: &str, name: &str, stride: u32, chunks: Vec<Vec<u8>>) -> Self {
        let bytes = chunks.iter().map(|chunk| chunk.len() as u64).sum();
        let entry = Section {
            target: Name::new(target).expect("a valid target name"),
            name: Name::new(name).expect("a valid section name"),
            stored_bytes: bytes,
            bytes,
            stride,
            flags: Section::REQUIRED,
            ..Section::zeroed()
        };
        Self { entry, blocks: plain_blocks(&chunks), chunks }
    }

    /// An uncompressed section of these records.
    pub fn of<T: Pod>(target: &str, name: &str, records: &[T]) -> Self {
        Self::new(target, name, size_of::<T>() as u32, [bytemuck::cast_slice(records).to_vec()].into())
    }

    /// As [`Draft::of`], for a section that a reader may skip and that a file has only if it has records.
    pub fn optional<T: Pod>(target: &str, name: &str, records: &[T]) -> Option<Self> {
        let mut draft = Self::of(target, name, Some(records).filter(|records| !records.is_empty())?);
        draft.entry.flags = 0;
        Some(draft)
    }
}

impl Block {
    /// Describes these stored bytes.
    pub fn of(stored: &[u8]) -> Self {
        Self { checksum: checksum(stored), stored_bytes: stored.len() as u64 }
    }
}

fn plain_blocks(chunks: &[Vec<u8>]) -> Vec<Block> {
    const SIZE: usize = BLOCK_BYTES as usize;
    let (mut blocks, mut straddler) = (Vec::new(), Vec::new());
    for (index, chunk) in chunks.iter().enumerate() {
        let last = index + 1 == chunks.len();
        let (head, rest) = chunk.split_at(((SIZE - straddler.len()) % SIZE).min(chunk.len()));
        straddler.extend_from_slice(head);
        if straddler.len() == SIZE || (last && !straddler.is_empty()) {
            blocks.push(Block::of(&straddler));
            straddler.clear();
        }
        for block in rest.chunks(SIZE) {
            if last || block.len() == SIZE { blocks.push(Block::of(block)) } else { straddler.extend_from_slice(block) }
        }
    }
    blocks
}

/// A whole file, held as its parts.
pub struct Image {
    head: Vec<u8>,
    drafts: Vec<Draft>,
}

impl Image {
    /// Places the sections in this order.
    pub fn new(drafts: Vec<Draft>) -> Self {
        Self::of_version(MINOR_VERSION, drafts)
    }

    /// As [`Image::new`], for sections that are copied from a file of this minor version.
    pub fn of_version(minor: u16, mut drafts: Vec<Draft>) -> Self {
        let mut file_bytes = head_bytes(drafts.len());
        for draft in &mut drafts {
            draft.entry.offset = file_bytes;
            draft.entry.checksum = checksum(bytemuck::cast_slice(&draft.blocks));
            file_bytes += draft.entry.footprint().expect("a section in memory has a size that fits");
        }
        let sections = drafts.len() as u32;
        let header = Header { magic: MAGIC, major: MAJOR_VERSION, minor, sections, file_bytes };
        let mut head = bytemuck::bytes_of(&header).to_vec();
        for draft in &drafts {
            head.extend_from_slice(bytemuck::bytes_of(&draft.entry));
        }
        head.extend_from_slice(&checksum(&head[..table_end(drafts.len())]).to_le_bytes());
        head.resize(head_bytes(drafts.len()) as usize, 0);
        Self { head, drafts }
    }

    /// The sections, as placed.
    pub fn drafts(&self) -> &[Draft] {
        &self.drafts
    }

    /// The bytes of the file, in order.
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        static ZEROS: [u8; SECTION_ALIGN as usize] = [0; _];
        let padding = |after: u64, align: u64| &ZEROS[..(after.next_multiple_of(align) - after) as usize];
        let sections = self.drafts.iter().flat_map(move |Draft { entry, chunks, blocks }| {
            let blocks: &[u8] = bytemuck::cast_slice(blocks);
            let end = entry.stored_bytes.next_multiple_of(8) + blocks.len() as u64;
            let tail = [padding(entry.stored_bytes, 8), blocks, padding(end, SECTION_ALIGN)];
            chunks.iter().map(Vec::as_slice).chain(tail)
        });
        [self.head.as_slice()].into_iter().chain(sections)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_do_not_depend_on_how_the_bytes_are_chunked() {
        const SIZE: usize = BLOCK_BYTES as usize;
        let bytes: Vec<u8> = (0..3 * SIZE + 5).map(|index| (index % 251) as u8).collect();
        let checksums = |blocks: Vec<Block>| blocks.iter().map(|block| block.checksum).collect::<Vec<_>>();
        let expected = checksums(bytes.chunks(SIZE).map(Block::of).collect());
        for cuts in [[0, 0], [1, 2], [SIZE, 2 * SIZE], [SIZE - 1, 3 * SIZE + 1], [7, bytes.len()]] {
            let chunks = [&bytes[..cuts[0]], &bytes[cuts[0]..cuts[1]], &bytes[cuts[1]..]].map(<[u8]>::to_vec);
            assert_eq!(checksums(plain_blocks(&chunks)), expected, "cut at {cuts:?}");
        }
    }
}
