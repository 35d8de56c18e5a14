//! Copies some of a cooked file's targets into a new one.

use bvhcook_format::writer::{Draft, Image};
use bvhcook_format::{Container, Section, Summary};
use bvhcook_loader::OpenOptions;
use rayon::prelude::*;

use crate::pack::compress::keep_openable;
use crate::scene::Notes;
use crate::{Cooked, Error, Result};

/// Keeps these targets of a cooked file, and what they share. Sections are checked and copied as they are stored, so
/// nothing is built or compressed again. `file` starts on a multiple of 8.
pub fn strip(file: &[u8], targets: &[impl AsRef<str>]) -> Result<Cooked> {
    let container = Container::parse(file).map_err(bad_input)?;
    let targets = Vec::from_iter(targets.iter().map(AsRef::as_ref));
    if targets.is_empty() {
        return Err(Error::Usage("no target is named".into()));
    }
    if let Some(missing) = targets.iter().find(|&&wanted| container.targets().all(|target| target != wanted)) {
        let present = Vec::from_iter(container.targets()).join(", ");
        return Err(Error::Input(format!("it has no target {missing:?}, only {present}")));
    }
    let is_kept = |section: &&Section| {
        let finds =
            |target: &&str| container.find(target, section.name.as_str()).map(Section::id) == Some(section.id());
        targets.iter().any(finds)
    };
    let drafts: Vec<_> = container.sections().par_iter().filter(is_kept).map(|kept| copy(container, kept)).collect();
    let mut drafts = drafts.into_iter().collect::<Result<Vec<_>>>()?;
    keep_openable(&mut drafts)?;
    let image = Image::of_version(container.header().minor, drafts);
    Ok(Cooked { summary: summary(container, targets[0])?, image, notes: Notes::default() })
}

fn copy(container: Container, section: &Section) -> Result<Draft> {
    container.verify(section).map_err(bad_input)?;
    Ok(Draft {
        entry: *section,
        chunks: vec![container.stored(section).into()],
        blocks: container.blocks(section).into(),
    })
}

fn summary(container: Container, target: &str) -> Result<Summary> {
    let missing = || bad_input(bvhcook_format::Error::MissingSection("summary"));
    let section = container.find(target, "summary").ok_or_else(missing)?;
    let bytes = OpenOptions::new().section(container, section).map_err(bad_input)?;
    bytes.get(..size_of::<Summary>()).map(bytemuck::pod_read_unaligned).ok_or_else(missing)
}

fn bad_input(cause: impl ToString) -> Error {
    Error::Input(cause.to_string())
}
