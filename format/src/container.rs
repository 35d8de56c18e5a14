//! The header and the checks of a file's table and bytes.

use bytemuck::{Pod, Zeroable};

use crate::{Block, Section, SectionId, Table, checksum};

/// The first bytes of a file. As in PNG, a transfer in text mode changes them.
pub const MAGIC: [u8; 8] = *b"\x89BVH\r\n\x1a\n";
/// A reader refuses any other major version.
pub const MAJOR_VERSION: u16 = 1;
/// A newer minor version only adds what an older reader can skip.
pub const MINOR_VERSION: u16 = 1;
/// Sections start on a multiple of this, which is WebGPU's binding alignment.
pub const SECTION_ALIGN: u64 = 256;
/// The bytes of a level in memory must start on a multiple of this.
pub const MEMORY_ALIGN: usize = 8;
/// A section is checked, and compressed, in blocks of this many decoded bytes.
pub const BLOCK_BYTES: u64 = 1 << 20;
/// The most sections in a file.
pub const MAX_SECTIONS: u32 = 4096;

/// The start of a file.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// [`MAGIC`].
    pub magic: [u8; 8],
    /// See [`MAJOR_VERSION`].
    pub major: u16,
    /// See [`MINOR_VERSION`].
    pub minor: u16,
    /// The entries in the table that follows.
    pub sections: u32,
    /// The size of the whole file.
    pub file_bytes: u64,
}

const _: () = assert!(size_of::<Header>() == 24);

/// Why bytes are not a usable level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(
        "not a cooked level: it does not start as a .bvh file does; if it is glTF, cook it first with `bvhcook FILE`, \
         and if it is a world's list, name one of its files"
    )]
    NotALevel,
    #[error("damaged by a transfer in text mode: store and copy .bvh files as binary")]
    TextMode,
    #[error("written in format {major}.{minor}, but this reader knows format {MAJOR_VERSION}: update bvhcook")]
    Version { major: u16, minor: u16 },
    #[error("cut short: it has {actual} bytes and needs {expected}")]
    Truncated { expected: u64, actual: u64 },
    #[error("too long: it has {actual} bytes where its header says {expected}")]
    TooLong { expected: u64, actual: u64 },
    #[error("its bytes do not start on a multiple of {MEMORY_ALIGN}: align the buffer, or use `include_level!`")]
    Misaligned,
    #[error("its section table is damaged: {0}")]
    Table(&'static str),
    #[error("section {section} is damaged: the checksum of the bytes from offset {offset} is wrong")]
    Checksum { section: SectionId, offset: u64 },
    #[error("the padding at offset {offset} is not zero")]
    Padding { offset: u64 },
    #[error("section {0} is missing")]
    MissingSection(&'static str),
    #[error("section {section} is malformed: {cause}")]
    Malformed { section: SectionId, cause: &'static str },
    #[error("section {0} needs a newer reader: update bvhcook")]
    Unsupported(SectionId),
}

/// A file whose table is sound. Its sections are not yet checked.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    bytes: &'a [u8],
    header: &'a Header,
    sections: &'a [Section],
}

/// Where the table's checksum lies.
pub(crate) fn table_end(sections: usize) -> usize {
    size_of::<Header>() + sections * size_of::<Section>()
}

/// Where the first section starts.
pub(crate) fn head_bytes(sections: usize) -> u64 {
    (table_end(sections) as u64 + 8).next_multiple_of(SECTION_ALIGN)
}

impl<'a> Container<'a> {
    /// Reads and checks the header and the table, and touches nothing else.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let actual = bytes.len() as u64;
        let header = read_header(bytes)?;
        if header.sections > MAX_SECTIONS {
            return Err(Error::Table("it has too many entries"));
        }
        let (table_end, head_bytes) = (table_end(header.sections as usize), head_bytes(header.sections as usize));
        if actual < head_bytes {
            return Err(Error::Truncated { expected: head_bytes.max(header.file_bytes), actual });
        }
        if checksum(&bytes[..table_end]).to_le_bytes() != bytes[table_end..][..8] {
            return Err(Error::Table("its checksum is wrong"));
        }
        match header.file_bytes {
            expected if actual < expected => return Err(Error::Truncated { expected, actual }),
            expected if actual > expected => return Err(Error::TooLong { expected, actual }),
            _ => {}
        }
        let container = Self { bytes, header, sections: bytemuck::cast_slice(&bytes[size_of::<Header>()..table_end]) };
        container.check_padding(table_end as u64 + 8, head_bytes)?;
        container.check_entries(head_bytes).map_err(Error::Table)?;
        Ok(container)
    }

    fn check_entries(&self, mut next: u64) -> Result<(), &'static str> {
        for (index, section) in self.sections.iter().enumerate() {
            if !section.target.is_valid() || !section.name.is_valid() {
                return Err("a name has a character that is not allowed");
            }
            if self.sections[..index].iter().any(|earlier| earlier.id() == section.id()) {
                return Err("two sections have one name");
            }
            if section.stride == 0 || section.bytes % u64::from(section.stride) != 0 {
                return Err("a section is not a whole number of records");
            }
            if section.codec == 0 && (section.stored_bytes != section.bytes || section.filter != 0) {
                return Err("a plain section is not stored as it is");
            }
            if section.offset != next {
                return Err("a section does not start where the last one ends");
            }
            next = section.footprint().and_then(|bytes| next.checked_add(bytes)).ok_or("a section is too large")?;
        }
        if next == self.header.file_bytes { Ok(()) } else { Err("the sections do not end where the file does") }
    }

    /// The whole file.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The header.
    pub fn header(&self) -> &'a Header {
        self.header
    }

    /// The table.
    pub fn sections(&self) -> &'a [Section] {
        self.sections
    }

    /// See [`Table::find`].
    pub fn find(&self, target: &str, name: &str) -> Option<&'a Section> {
        Table(self.sections).find(target, name)
    }

    /// See [`Table::targets`].
    pub fn targets(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        Table(self.sections).targets()
    }

    /// See [`Table::target_bytes`].
    pub fn target_bytes(&self, target: &str) -> u64 {
        Table(self.sections).target_bytes(target)
    }

    /// The stored bytes of one of this file's sections.
    pub fn stored(&self, section: &Section) -> &'a [u8] {
        &self.bytes[section.offset as usize..][..section.stored_bytes as usize]
    }

    /// The blocks of one of this file's sections.
    pub fn blocks(&self, section: &Section) -> &'a [Block] {
        let start = (section.offset + section.stored_bytes).next_multiple_of(8) as usize;
        let count = section.bytes.div_ceil(BLOCK_BYTES) as usize;
        bytemuck::cast_slice(&self.bytes[start..][..count * size_of::<Block>()])
    }

    /// Checks every byte of one of this file's sections, up to the start of the next.
    pub fn verify(&self, section: &Section) -> Result<(), Error> {
        let (mut rest, blocks) = (self.stored(section), self.blocks(section));
        let stored_end = section.offset + section.stored_bytes;
        let blocks_start = stored_end.next_multiple_of(8);
        let blocks_end = blocks_start + size_of_val(blocks) as u64;
        if checksum(bytemuck::cast_slice(blocks)) != section.checksum {
            return Err(Error::Checksum { section: section.id(), offset: blocks_start });
        }
        let untiled = Error::Malformed { section: section.id(), cause: "its blocks do not add up to its size" };
        for block in blocks {
            let offset = stored_end - rest.len() as u64;
            let stored = usize::try_from(block.stored_bytes).ok().and_then(|bytes| rest.split_off(..bytes));
            if checksum(stored.ok_or(untiled)?) != block.checksum {
                return Err(Error::Checksum { section: section.id(), offset });
            }
        }
        if !rest.is_empty() {
            return Err(untiled);
        }
        self.check_padding(stored_end, blocks_start)?;
        self.check_padding(blocks_end, blocks_end.next_multiple_of(SECTION_ALIGN))
    }

    fn check_padding(&self, start: u64, end: u64) -> Result<(), Error> {
        let padding = &self.bytes[start as usize..end as usize];
        match padding.iter().fold(0, |bits, byte| bits | byte) {
            0 => Ok(()),
            _ => Err(Error::Padding { offset: start }),
        }
    }
}

fn read_header(bytes: &[u8]) -> Result<&Header, Error> {
    if bytes.iter().zip(MAGIC).any(|(&byte, magic)| byte != magic) {
        return Err(if bytes.get(1..4) == Some(b"BVH") { Error::TextMode } else { Error::NotALevel });
    }
    let header = bytes.get(..size_of::<Header>());
    let header = header.ok_or(Error::Truncated { expected: SECTION_ALIGN, actual: bytes.len() as u64 })?;
    if !bytes.as_ptr().addr().is_multiple_of(MEMORY_ALIGN) {
        return Err(Error::Misaligned);
    }
    match bytemuck::from_bytes(header) {
        header @ Header { major: MAJOR_VERSION, .. } => Ok(header),
        &Header { major, minor, .. } => Err(Error::Version { major, minor }),
    }
}
