//! Changes a file's sections and gives it the right checksums, as a faulty writer would.

use bvhcook_format::writer::{Draft, Image};
use bvhcook_format::{Container, Section};
use bytemuck::Pod;

#[derive(Clone)]
pub struct Forge(pub Vec<(Section, Vec<u8>)>);

impl Forge {
    pub fn new(bytes: &[u8]) -> Self {
        let container = Container::parse(bytes).unwrap();
        Self(container.sections().iter().map(|section| (*section, container.stored(section).to_vec())).collect())
    }

    pub fn edit<T: Pod>(&self, name: &str, change: impl FnOnce(&mut Vec<T>)) -> Self {
        let mut forged = self.clone();
        let (_, bytes) = forged.0.iter_mut().find(|(section, _)| section.id().to_string() == name).unwrap();
        let mut records = bytemuck::pod_collect_to_vec(bytes);
        change(&mut records);
        *bytes = bytemuck::cast_slice(&records).to_vec();
        forged
    }

    pub fn bytes(&self) -> Vec<u8> {
        let draft = |(section, bytes): &(Section, Vec<u8>)| {
            Draft::new(section.target.as_str(), section.name.as_str(), section.stride, vec![bytes.clone()])
        };
        Vec::from_iter(Image::new(self.0.iter().map(draft).collect()).parts()).concat()
    }
}
