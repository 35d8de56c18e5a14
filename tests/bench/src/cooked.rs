//! Our side of a scene: a cooked file on disk.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bvhcook::{Options, Scene};
use bvhcook_loader::{Level, OpenOptions};
use tempfile::TempDir;

const NAME: &str = "level.bvh";

pub struct CookedFile {
    folder: TempDir,
    /// Open on each target.
    pub levels: BTreeMap<String, Level<'static>>,
    /// Whether the cook stored some piece once and placed it more often.
    pub has_instances: bool,
}

impl CookedFile {
    /// Cooks with the default options, for the targets that the chosen workloads need.
    pub fn new(scene: &Scene, targets: &[&str]) -> Result<Self> {
        let distinct: BTreeSet<_> = targets.iter().map(|&target| target.to_owned()).collect();
        let options = Options { targets: distinct.into_iter().collect(), ..Options::default() };
        let folder = TempDir::new()?;
        bvhcook::cook(scene, &options)?.write(folder.path().join(NAME))?;
        let level = Level::open(folder.path().join(NAME))?;
        let has_instances = level.tables().placements.len() > level.tables().pieces.len();
        let mut file = Self { folder, levels: BTreeMap::new(), has_instances };
        for target in level.container().targets() {
            file.levels.insert(target.into(), file.open(target)?);
        }
        Ok(file)
    }

    /// Maps the file, with its checksums checked.
    pub fn open(&self, target: &str) -> Result<Level<'static>> {
        Ok(OpenOptions::new().target(target).open(self.folder.path().join(NAME))?)
    }
}
