//! Checks that a cooked file is whole, sound, fresh and within its budget.
//!
//! No file, however malformed, makes a check panic or take time or memory out of proportion to its bytes.

mod budget;
mod code;
mod cover;
mod file;
mod finding;
mod gaps;
mod levels;
mod mesh_lint;
pub(crate) mod rays;
mod records;
mod rules;
mod source;
pub(crate) mod stored;
mod strays;
mod surfaces;
mod targets;
mod top;
mod totals;
pub(crate) mod tree;
mod whole;
mod world;

use std::path::Path;

pub use budget::{Budget, TargetBudget};
use bvhcook_format::Container;
pub use code::{Code, Severity};
use finding::LISTED;
pub use finding::{Finding, NodeName, Place};
pub use gaps::find_gaps;
pub use levels::{Levels, PlacedFile};
pub use rules::Rules;
use serde::Serialize;
pub use source::Source;
pub use tree::IndexedTree;
pub use world::ListFile;

/// What to check besides the file itself.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    /// What it should be the cook of.
    pub source: Option<Source>,
    /// The options that it should have been cooked with.
    pub rules: Option<Rules>,
    /// The limits that it should keep.
    pub budget: Budget,
    /// Whether to look for cracks, holes and flipped faces, as [`find_gaps`] does.
    pub gaps: bool,
    /// The warnings to leave out. An error is reported even if it is here.
    pub allowed: Vec<Code>,
}

/// What is wrong with one file.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// How many findings are errors, listed or not.
    pub errors: usize,
    /// How many are warnings.
    pub warnings: usize,
    /// The first twenty of each kind, errors first.
    pub findings: Vec<Finding>,
}

impl Report {
    fn new(mut all: Vec<Finding>, checks: &Checks) -> Self {
        all.retain(|found| found.severity == Severity::Error || !checks.allowed.contains(&found.code));
        all.sort_by_key(|found| (found.severity, found.code));
        let errors = all.partition_point(|found| found.severity == Severity::Error);
        let findings = all.chunk_by(|a, b| a.code == b.code).flat_map(|alike| alike.iter().take(LISTED));
        Self { errors, warnings: all.len() - errors, findings: findings.cloned().collect() }
    }

    /// Whether the file may ship. With `strict`, a warning stops it too.
    pub fn passes(&self, strict: bool) -> bool {
        self.errors == 0 && !(strict && self.warnings > 0)
    }
}

/// Checks a level, or a world's list and all its levels, on the current `rayon` pool. A list's name ends in `.json`.
pub fn validate_file(path: impl AsRef<Path>, checks: &Checks) -> Report {
    match file::map(path.as_ref()) {
        Ok(bytes) if crate::is_world_list(path.as_ref()) && Container::parse(&bytes).is_err() => {
            Report::new(world::check(path.as_ref(), &bytes, checks), checks)
        }
        Ok(bytes) => validate(&bytes, checks),
        Err(found) => Report::new(vec![found], checks),
    }
}

/// Checks the bytes of a file, which must start on a multiple of 8.
///
/// ```
/// use bvhcook_cook::validate::{Checks, validate};
///
/// let scene = bvhcook_cook::Scene::from_triangles(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], vec![[0, 1, 2]]);
/// let mut bytes = bvhcook_cook::cook(&scene, &Default::default())?.to_bytes();
/// assert!(validate(&bytes, &Checks::default()).passes(true));
/// bytes[4000] ^= 1;
/// assert!(!validate(&bytes, &Checks::default()).passes(false));
/// # Ok::<(), bvhcook_cook::Error>(())
/// ```
pub fn validate(bytes: &[u8], checks: &Checks) -> Report {
    let (mut findings, level) = file::check(bytes, checks, None);
    if let Some(level) = &level {
        whole::check(level.into(), checks, &mut findings);
    }
    Report::new(findings, checks)
}
