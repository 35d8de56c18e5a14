//! Reads a level's sections, and writes changed ones back with sound checksums.

use bvhcook_format::writer::{Draft, Image};
use bvhcook_format::{Container, Header, Section, checksum};
use bytemuck::Pod;

/// The records of a section. `target` is empty for a shared one.
pub fn records<'a, T: Pod>(bytes: &'a [u8], target: &str, name: &str) -> &'a [T] {
    let container = Container::parse(bytes).unwrap();
    bytemuck::cast_slice(container.stored(container.find(target, name).unwrap()))
}

/// The level with its list of sections changed.
pub fn with_sections(bytes: &[u8], change: impl FnOnce(&mut Vec<Draft>)) -> Vec<u8> {
    let container = Container::parse(bytes).unwrap();
    let draft = |&entry: &Section| Draft {
        entry,
        chunks: vec![container.stored(&entry).to_vec()],
        blocks: container.blocks(&entry).to_vec(),
    };
    let mut drafts = container.sections().iter().map(draft).collect();
    change(&mut drafts);
    Vec::from_iter(Image::new(drafts).parts()).concat()
}

/// The level with the records of one section changed.
pub fn with_records<T: Pod>(bytes: &[u8], target: &str, name: &str, change: impl FnOnce(&mut Vec<T>)) -> Vec<u8> {
    let mut changed = records(bytes, target, name).to_vec();
    change(&mut changed);
    with_sections(bytes, |drafts| {
        let is_it = |entry: &Section| entry.target.as_str() == target && entry.name.as_str() == name;
        let draft = drafts.iter_mut().find(|draft| is_it(&draft.entry)).unwrap();
        *draft = Draft::new(target, name, draft.entry.stride, vec![bytemuck::cast_slice(&changed).to_vec()]);
    })
}

/// The level with its header or table changed in place.
pub fn with_table(bytes: &[u8], change: impl FnOnce(&mut Header, &mut [Section])) -> Vec<u8> {
    let table_bytes = size_of_val(Container::parse(bytes).unwrap().sections());
    let mut bytes = bytes.to_vec();
    let (head, rest) = bytes.split_at_mut(size_of::<Header>() + table_bytes);
    let (header, table) = head.split_at_mut(size_of::<Header>());
    change(bytemuck::from_bytes_mut(header), bytemuck::cast_slice_mut(table));
    rest[..8].copy_from_slice(&checksum(head).to_le_bytes());
    bytes
}

/// A file as its sections, to change as a faulty writer would.
#[derive(Clone)]
pub struct Sections(pub Vec<(Section, Vec<u8>)>);

impl Sections {
    pub fn new(bytes: &[u8]) -> Self {
        let container = Container::parse(bytes).unwrap();
        Self(container.sections().iter().map(|section| (*section, container.stored(section).to_vec())).collect())
    }

    pub fn edit<T: Pod>(&self, name: &str, change: impl FnOnce(&mut Vec<T>)) -> Self {
        let mut edited = self.clone();
        let (_, bytes) = edited.0.iter_mut().find(|(section, _)| section.id().to_string() == name).unwrap();
        let mut records = bytemuck::pod_collect_to_vec(bytes);
        change(&mut records);
        *bytes = bytemuck::cast_slice(&records).to_vec();
        edited
    }

    pub fn bytes(&self) -> Vec<u8> {
        let draft = |(section, bytes): &(Section, Vec<u8>)| {
            Draft::new(section.target.as_str(), section.name.as_str(), section.stride, vec![bytes.clone()])
        };
        Vec::from_iter(Image::new(self.0.iter().map(draft).collect()).parts()).concat()
    }
}
