//! Checks a world: its list, each of its files, and the whole.

use std::collections::HashMap;
use std::path::Path;

use bvhcook_format::Bounds;
use bvhcook_loader::{ListedLevel, OpenOptions, WorldList};
use glam::{DMat4, DVec3, Vec3};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::source::Record;
use super::stored::{Object, Stored};
use super::strays::{Extent, strays};
use super::{Checks, Code, Finding, Levels, file, whole};
use crate::build::Aabb;
use crate::output::cell_list::file_checksum;

/// What a world's JSON holds.
#[derive(Clone, Debug)]
pub struct ListFile {
    /// The levels.
    pub list: WorldList,
    /// The cook's record, if they are the cells of one level.
    pub cook: Option<Value>,
}

impl ListFile {
    /// Reads the file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Finding> {
        Self::parse(&file::map(path.as_ref())?)
    }

    fn parse(bytes: &[u8]) -> Result<Self, Finding> {
        #[derive(Deserialize)]
        struct Rest {
            cook: Option<Value>,
        }
        let list = WorldList::parse(bytes).map_err(bad_list)?;
        let rest = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        rest.map(|Rest { cook }| Self { list, cook }).map_err(bad_list)
    }
}

/// The cause may quote the list.
fn bad_list(cause: impl ToString) -> Finding {
    Finding::new(Code::BadList, cause.to_string().replace(char::is_control, "?"))
}

/// `bytes` are those of the list at `path`.
pub fn check(path: &Path, bytes: &[u8], checks: &Checks) -> Vec<Finding> {
    let contents = match ListFile::parse(bytes) {
        Ok(contents) => contents,
        Err(found) => return vec![found],
    };
    let mut findings = check_files(path.parent().unwrap_or(path), &contents, checks);
    let (cooked, listed) =
        (contents.cook.as_ref().and_then(|it| it["cell_count"].as_u64()), contents.list.levels.len());
    if let Some(cooked) = cooked.filter(|&cooked| cooked > listed as u64) {
        findings
            .push(Finding::new(Code::StaleList, format!("it lists {listed} of the {cooked} cells that were cooked")));
    }
    if let Some((record, source)) = contents.cook.as_ref().zip(checks.source.as_ref()) {
        findings.extend(Record::parse(&record.to_string()).map_or_else(|found| vec![found], |it| it.compare(source)));
    }
    if !findings.iter().any(|found| found.code.is_damage()) {
        match OpenOptions::new().layouts(crate::layouts::views()).lazy(true).open_world(path) {
            Ok(world) => {
                whole::check((&world).into(), checks, &mut findings);
                findings.extend(contents.cook.iter().flat_map(|_| stray_cells((&world).into())));
            }
            Err(cause) => findings.push(bad_list(cause)),
        }
    }
    for place in findings.iter_mut().map(|found| &mut found.place) {
        place.file = place.level.and_then(|index| contents.list.levels.get(index)).map(|listed| listed.file.clone());
    }
    findings
}

/// A file that is listed many times is checked once, and its findings are placed at its first use.
fn check_files(folder: &Path, ListFile { list, cook }: &ListFile, checks: &Checks) -> Vec<Finding> {
    let mut uses = HashMap::<&str, Vec<usize>>::new();
    list.levels.iter().enumerate().for_each(|(index, listed)| uses.entry(&listed.file).or_default().push(index));
    let mut uses = Vec::from_iter(uses.into_values());
    uses.sort_unstable();
    let cells = list.levels.iter().filter_map(|listed| listed.bounds).map(Aabb::from);
    let cell_of = cook.as_ref().and_then(|_| cells.reduce(Aabb::union)).map(Bounds::from);

    let check_file = |uses: &Vec<usize>| {
        let (first, mut checks) = (&list.levels[uses[0]], checks.clone());
        if cook.is_some() {
            // The list has the cells' source, and the first of them stands for all in its options.
            (checks.source, checks.rules) = (None, checks.rules.filter(|_| uses[0] == 0));
        }
        let bytes = match file::map(&folder.join(&first.file)) {
            Ok(bytes) => bytes,
            Err(found) => return vec![found.in_level(uses[0])],
        };
        let (findings, level) = file::check(&bytes, &checks, cell_of);
        let to_world = DMat4::from_translation(-DVec3::from(list.origin)) * DMat4::from_cols_array_2d(&first.pose);
        let placed = findings.into_iter().map(|mut found| {
            let moved = |point| to_world.transform_point3(Vec3::from(point).as_dvec3()).as_vec3().into();
            found.place.position = found.place.position.map(moved);
            found.in_level(uses[0])
        });
        let stale = level.and_then(|level| {
            let (checksum, bounds) = (file_checksum(&bytes), level.summary().bounds);
            uses.iter().find_map(|&index| Some(compare(&list.levels[index], &checksum, bounds)?.in_level(index)))
        });
        placed.chain(stale).collect()
    };
    uses.par_iter().flat_map_iter(check_file).collect()
}

fn compare(listed: &ListedLevel, checksum: &str, bounds: Bounds) -> Option<Finding> {
    let holds = |outer: Bounds| (0..3).all(|at| outer.min[at] <= bounds.min[at] && bounds.max[at] <= outer.max[at]);
    if listed.xxh3.as_ref().is_some_and(|listed| !listed.eq_ignore_ascii_case(checksum)) {
        Some(Finding::new(Code::StaleList, "it is not the file whose checksum is listed"))
    } else {
        let message = "it reaches beyond the bounds that are listed";
        listed.bounds.filter(|&outer| !holds(outer)).map(|_| Finding::new(Code::StaleList, message))
    }
}

/// A stray object has a cell of its own.
fn stray_cells(levels: Levels) -> Vec<Finding> {
    let files = levels.files();
    let cells = files.iter().enumerate().map(|(run, file)| {
        let summary = file.level.summary();
        (Object { run, first_id: 0 }, Extent { bounds: summary.bounds.into(), triangles: summary.triangles })
    });
    let found = strays(cells.filter(|(_, extent)| extent.triangles > 0).collect()).into_iter();
    let in_cell = found.filter_map(|(index, stray)| {
        Some(stray.finding().at_node(Stored::new(files[index].level).ok()?.node(0)).in_level(files[index].poses[0].0))
    });
    in_cell.collect()
}
