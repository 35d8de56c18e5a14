//! Limits on a level's size and speed.

use std::collections::BTreeMap;
use std::path::Path;

use bvhcook_format::Container;
use serde::Deserialize;

use super::{Code, Finding};
use crate::{Error, Result};

/// Limits on a level. A limit that is not set always holds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// The size of the whole file, or of all a world's files.
    pub bytes: Option<u64>,
    /// The placed triangles.
    pub triangles: Option<u64>,
    /// [`TargetBudget::depth`], for each target that does not set its own.
    pub depth: Option<u32>,
    /// [`TargetBudget::cost`], for each target that does not set its own.
    pub cost: Option<f64>,
    /// Limits on targets, by name.
    #[serde(default)]
    pub targets: BTreeMap<String, TargetBudget>,
}

/// Limits on one target.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetBudget {
    /// The stored bytes that it needs to answer a query.
    pub bytes: Option<u64>,
    /// The most nodes on a path down a piece's tree.
    pub depth: Option<u32>,
    /// The mean steps of a seeded ray.
    pub cost: Option<f64>,
}

impl Budget {
    /// Reads a TOML file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(Error::io("cannot read", path))?;
        let budget: Self = toml::from_slice(&bytes).map_err(|fault| {
            let before = fault.span().and_then(|span| bytes.get(..span.start)).unwrap_or_default();
            let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
            Error::Usage(format!("{path:?}, line {line}: {}", fault.message().escape_debug()))
        })?;
        let unsound = budget.costs().find(|cost| !(0.0..).contains(cost));
        match unsound {
            Some(cost) => Err(Error::Usage(format!("{path:?}: cost is {cost}, but must be 0 or more"))),
            None => Ok(budget),
        }
    }

    pub(super) fn costs(&self) -> impl Iterator<Item = f64> {
        self.targets.values().filter_map(|target| target.cost).chain(self.cost)
    }

    /// Of all the files together.
    pub(super) fn check_sizes(&self, files: &[Container], triangles: u64) -> Vec<Finding> {
        let of_targets = self.targets.iter().filter_map(|(name, own)| {
            let having = files.iter().filter(|file| file.targets().any(|target| target == name));
            match having.map(|file| file.target_bytes(name)).reduce(u64::saturating_add) {
                Some(bytes) => over(Code::OverBytes, "bytes", bytes, own.bytes).map(|found| found.in_target(name)),
                None => Some(Finding::new(Code::UnusedBudget, format!("it has no target {name:?}"))),
            }
        });
        let over = [
            over(Code::OverBytes, "bytes", files.iter().map(|file| file.header().file_bytes).sum(), self.bytes),
            over(Code::OverTriangles, "triangles", triangles, self.triangles),
        ];
        over.into_iter().flatten().chain(of_targets).collect()
    }

    pub(super) fn check_target(&self, name: &str, depth: u32, cost: f64) -> Vec<Finding> {
        let own = self.targets.get(name).copied().unwrap_or_default();
        let over = [
            over(Code::OverDepth, "levels", depth, own.depth.or(self.depth)),
            over(Code::OverCost, "steps a ray", cost, own.cost.or(self.cost)),
        ];
        over.into_iter().flatten().map(|found| found.in_target(name)).collect()
    }
}

fn over<T: PartialOrd + std::fmt::Display>(code: Code, unit: &str, actual: T, limit: Option<T>) -> Option<Finding> {
    let limit = limit.filter(|limit| actual > *limit)?;
    Some(Finding::new(code, format!("{actual:.2} {unit}, where the budget is {limit}")))
}
