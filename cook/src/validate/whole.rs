//! The checks of a level or a world as a whole: its sizes and its gaps.

use super::{Checks, Code, Finding, Levels, find_gaps};

/// Adds to the `findings` of the files.
pub fn check(levels: Levels, checks: &Checks, findings: &mut Vec<Finding>) {
    let (triangles, files) = (levels.view().summary().triangles, levels.files());
    let containers = Vec::from_iter(files.iter().map(|file| file.level.container()));
    findings.extend(checks.budget.check_sizes(&containers, triangles));
    findings.extend((triangles == 0).then(|| Finding::new(Code::EmptyLevel, "it has no triangles")));
    if checks.gaps && !findings.iter().any(|found| found.code.is_damage()) {
        findings.extend(find_gaps(levels).unwrap_or_else(|found| vec![found]));
    }
}
