//! A world of cells, and how it takes the place of an earlier one.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use bvhcook_format::{Bounds, Summary};
use rayon::prelude::*;
use serde_json::Value;

use crate::flatten::cells::Cube;
use crate::output::cell_list::{CellList, Corners, ListedCell, file_checksum};
use crate::scene::Notes;
use crate::{Cooked, Error, Inputs, Output, OutputKind, Result};

/// The files of a world of cells, in memory.
#[derive(Debug)]
pub struct CookedCells {
    pub(crate) cells: Vec<(Cube, Cooked)>,
    pub(crate) record: Value,
    pub(crate) summary: Summary,
    pub(crate) notes: Notes,
}

/// What became of the cells' files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellChanges {
    /// Those that are new or have new bytes.
    pub written: usize,
    /// Those that were left as they are.
    pub unchanged: usize,
    /// Those of the earlier cook whose cubes are now empty.
    pub removed: usize,
}

impl CookedCells {
    /// The totals of the whole level.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// What the rules kept, and the warnings to show to whoever cooked the level.
    pub fn notes(&self) -> &Notes {
        &self.notes
    }

    /// Each cell, with its cube's lowest corner in cubes from the origin. There is at least one.
    pub fn cells(&self) -> &[([i64; 3], Cooked)] {
        &self.cells
    }

    /// Writes the list as `path`, and the cells that differ beside it. It makes the folder if that is missing.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<CellChanges> {
        self.write_to(Output { path: path.as_ref(), kind: OutputKind::CellList, force: false }, &Inputs::default())
    }

    /// As [`CookedCells::write`]. Nothing is written unless every file may be, and none is one of `inputs`.
    pub fn write_to(&self, list: Output, inputs: &Inputs) -> Result<CellChanges> {
        let (stem, folder) = (Self::stem(list)?, list.path.parent().unwrap_or(Path::new("")));
        let names = Vec::from_iter(self.cells.iter().map(|([x, y, z], _)| format!("{stem}_{x}_{y}_{z}.bvh")));
        let paths = Vec::from_iter(names.iter().map(|name| folder.join(name)));
        let outputs = Vec::from_iter(paths.iter().map(|path| Output { path, kind: OutputKind::Level, ..list }));
        outputs.iter().chain([&list]).try_for_each(|it| inputs.check_output(it.path).and_then(|()| it.check()))?;
        let earlier = read(list.path).and_then(|bytes| CellList::parse(&bytes)).map_or(Vec::new(), |list| list.levels);

        fs::create_dir_all(folder).map_err(Error::io("cannot make the folder", folder))?;
        let written = self.cells.par_iter().zip(&outputs).zip(names).map(|(((_, cell), output), file)| {
            let (bytes, Bounds { min, max }) = (cell.to_bytes(), cell.summary.bounds);
            let differs = read(output.path).is_none_or(|old| old != bytes);
            if differs {
                output.write([bytes.as_slice()])?;
            }
            let bounds = Corners { min: min.map(f64::from), max: max.map(f64::from) };
            Ok((ListedCell { file, bounds, xxh3: file_checksum(&bytes) }, differs))
        });
        let (levels, differed): (Vec<_>, Vec<_>) = written.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        // After the cells and before any is removed, so that a list never names a file that is not there.
        let new = CellList { cook: self.record.clone(), levels };
        list.write([new.to_text().as_bytes()])?;

        let (listed, mut removed) = (BTreeSet::from_iter(new.levels.iter().map(|cell| &cell.file)), 0);
        for ListedCell { file, xxh3, .. } in earlier.iter().filter(|cell| !listed.contains(&cell.file)) {
            // A list that was copied or edited may name another world's cell, or any file at all.
            let path = folder.join(file);
            if is_cell_name(file, stem) && read(&path).is_some_and(|bytes| file_checksum(&bytes) == *xxh3) {
                fs::remove_file(&path).map_err(Error::io("cannot remove", &path))?;
                removed += 1;
            }
        }
        let written = differed.into_iter().filter(|&differed| differed).count();
        Ok(CellChanges { written, unchanged: self.cells.len() - written, removed })
    }

    /// What the cells' names start with. Fails for an output that cannot be a world's list.
    pub fn stem(list: Output<'_>) -> Result<&str> {
        let stem = list
            .path
            .file_stem()
            .and_then(|stem| stem.to_str())
            .filter(|_| is_world_list(list.path) && !list.is_stream());
        let path = list.path;
        stem.ok_or_else(|| {
            Error::Usage(format!("--cells needs a .json file with a UTF-8 name for its list, not {path:?}"))
        })
    }
}

/// Reading a pipe would wait for ever.
fn read(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok()).flatten()
}

fn is_cell_name(name: &str, stem: &str) -> bool {
    let cube = name.strip_prefix(stem).and_then(|rest| rest.strip_prefix('_')?.strip_suffix(".bvh"));
    cube.is_some_and(|cube| cube.split('_').map(|number| number.parse::<i64>().is_ok()).eq([true; 3]))
}

/// Whether a file has the name of a world's list, which ends in `.json`.
pub fn is_world_list(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}
