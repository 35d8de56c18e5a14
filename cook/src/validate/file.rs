//! Checks one file by itself: its bytes, its records and its targets.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use bvhcook_format::{Bounds, Container};
use bvhcook_loader::{CPU_TARGETS, Level, OpenOptions, default_max_decoded_bytes};
use rayon::prelude::*;

use super::stored::Stored;
use super::targets::{self, Duties, Examined};
use super::{Budget, Checks, Code, Finding, rays, source};

pub fn map(path: &Path) -> Result<memmap2::Mmap, Finding> {
    map_regular(path).map_err(|cause| Finding::new(Code::Unreadable, cause))
}

fn map_regular(path: &Path) -> io::Result<memmap2::Mmap> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // SAFETY: a map is sound while no one changes the file in place, and a cook renames a new file over the old one.
    unsafe { memmap2::Mmap::map(&File::open(path)?) }
}

/// The findings, and the level if it opens. `cell_of` has the bounds of the whole, if the file is only a cell.
pub fn check<'a>(bytes: &'a [u8], checks: &Checks, cell_of: Option<Bounds>) -> (Vec<Finding>, Option<Level<'a>>) {
    let container = match Container::parse(bytes) {
        Ok(container) => container,
        Err(error) => return (vec![error.into()], None),
    };
    let damage = container.sections().par_iter().filter_map(|section| container.verify(section).err());
    let mut findings: Vec<Finding> = damage.map(Finding::from).collect();
    if !findings.is_empty() {
        return (findings, None);
    }
    let mut faults = Vec::new();
    let mut groups = target_groups(&container).into_iter().map(|names| open_targets(&container, names, &mut faults));
    let level = groups.find(|levels| !levels.is_empty()).map(|levels| {
        let (of_record, of_targets) = rayon::join(
            || check_record(&levels[0], checks),
            || check_targets(&container, &levels, groups, &checks.budget, cell_of),
        );
        findings.extend(of_record.into_iter().chain(of_targets));
        levels[0].clone()
    });
    findings.extend(faults);
    if container.targets().next().is_none() {
        findings.push(Finding::new(Code::BadSection, "it has no target"));
    }
    (findings, level)
}

fn check_record(level: &Level, checks: &Checks) -> Vec<Finding> {
    let record = match source::Record::parse(level.record()) {
        Ok(record) => record,
        Err(found) => return vec![found],
    };
    let of_source = checks.source.iter().flat_map(|source| record.compare(source));
    of_source.chain(checks.rules.iter().flat_map(|rules| rules.compare(level))).collect()
}

/// The targets, in groups that together decode to no more than one may. The quickest comes first.
fn target_groups<'a>(container: &Container<'a>) -> Vec<Vec<&'a str>> {
    let mut names = Vec::from_iter(container.targets());
    names.sort_by_key(|name| CPU_TARGETS.iter().position(|known| known == name).unwrap_or(usize::MAX));
    let limit = default_max_decoded_bytes(container.bytes().len() as u64);
    let (mut groups, mut decoded) = (Vec::<Vec<_>>::new(), 0u64);
    for name in names {
        let compressed =
            container.sections().iter().filter(|it| it.codec != 0 && ["", name].contains(&it.target.as_str()));
        let own = compressed.map(|section| section.bytes).fold(0, u64::saturating_add);
        decoded = decoded.saturating_add(own);
        match groups.last_mut() {
            Some(group) if decoded <= limit => group.push(name),
            _ => {
                groups.push(vec![name]);
                decoded = own;
            }
        }
    }
    groups
}

fn open_targets<'a>(container: &Container<'a>, names: Vec<&str>, findings: &mut Vec<Finding>) -> Vec<Level<'a>> {
    let open =
        |name| OpenOptions::new().layouts(crate::layouts::views()).target(name).lazy(true).borrow(container.bytes());
    let opened: Vec<_> =
        names.par_iter().map(|name| open(name).map_err(|it| Finding::from(it).in_target(name))).collect();
    opened.into_iter().filter_map(|level| level.map_err(|found| findings.push(found)).ok()).collect()
}

/// Compares every target with the first of `levels`. Each of the `later` groups is opened when the last is closed.
fn check_targets<'a>(
    container: &Container,
    levels: &[Level],
    later: impl Iterator<Item = Vec<Level<'a>>>,
    budget: &Budget,
    cell_of: Option<Bounds>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    // Without a cost to measure, a level that stores little needs few rays.
    let stored: u64 = levels[0].tables().pieces.iter().map(|piece| u64::from(piece.triangles)).sum();
    let few = (stored / 128).clamp(64, rays::COST_RAYS as u64) as usize;
    let spots = if budget.costs().next().is_some() { rays::COST_RAYS } else { few };
    let is_apart = |level: &Level| {
        let differs = |name| {
            let [own, first] = [level, &levels[0]].map(|level| container.find(level.target(), name).map(|it| it.id()));
            own != first
        };
        ["placements", "top"].into_iter().any(differs)
    };
    let duties = |level: &Level| {
        let is_first = level.target() == levels[0].target();
        Duties { placements: is_first || is_apart(level), spots: is_first.then_some(spots), cell_of }
    };
    let examined = examine_all(levels, duties, &mut findings);
    let Some(reference) = &examined[0] else { return findings };

    let (rays, mut reference_hits) = (rays::mixed(&reference.spots), None);
    let mut compare_all = |group: &[Level], examined: &[Option<Examined>], findings: &mut Vec<Finding>| {
        let traced: Vec<_> = group.par_iter().map(|level| rays::trace(level, &rays)).collect();
        let expected = reference_hits.get_or_insert_with(|| traced[0].hits.clone());
        for ((level, target), traced) in group.iter().zip(examined).zip(&traced) {
            let Some(target) = target else { continue };
            findings.extend(budget.check_target(level.target(), target.depth, traced.cost));
            let compare = if is_apart(level) { targets::compare_placed } else { targets::compare_pieces };
            findings.extend(compare(reference, target).err());
            let hits = targets::compare_hits(&rays, (levels[0].target(), expected), &traced.hits);
            findings.extend(hits.err().map(|found| found.in_target(level.target())));
        }
    };
    compare_all(levels, &examined, &mut findings);
    for group in later {
        compare_all(&group, &examine_all(&group, duties, &mut findings), &mut findings);
    }
    findings
}

/// `None` for a target that is not sound enough to compare.
fn examine_all<'a>(
    levels: &'a [Level<'a>],
    duties: impl Fn(&Level) -> Duties + Sync,
    findings: &mut Vec<Finding>,
) -> Vec<Option<Examined<'a>>> {
    let examined: Vec<_> =
        levels.par_iter().map(|level| targets::examine(Stored::new(level)?, duties(level))).collect();
    let take_findings = |target: Result<Examined<'a>, Finding>| {
        let mut target = target.map_err(|found| findings.push(found)).ok()?;
        findings.append(&mut target.findings);
        Some(target)
    };
    examined.into_iter().map(take_findings).collect()
}
