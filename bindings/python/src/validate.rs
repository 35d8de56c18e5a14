//! Checks a cooked file.

use std::path::PathBuf;

use bvhcook::command::Settings;
use bvhcook::validate::{Budget, Checks, Code, Rules, Severity, Source, validate_file};
use bvhcook::{Error, Result};
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::threads::on_pool;

#[derive(FromPyObject)]
pub struct Asked {
    source: Option<PathBuf>,
    asset_root: Option<PathBuf>,
    config: Option<PathBuf>,
    budget: Option<PathBuf>,
    gaps: bool,
    allow: Vec<String>,
}

/// Returns whether it passes, and the report as JSON.
#[pyfunction]
pub fn validate(py: Python, file: PathBuf, asked: Asked, strict: bool) -> PyResult<(bool, String)> {
    let checks = asked.checks().map_err(Raise::raise)?;
    let report = on_pool(py, None, || validate_file(file, &checks))?;
    Ok((report.passes(strict), serde_json::json!(report).to_string()))
}

impl Asked {
    fn checks(self) -> Result<Checks> {
        let (mut rules, mut asset_root) = (None, self.asset_root);
        if let Some(config) = &self.config {
            let settings = Settings::read(config)?;
            let (cells, (import, options)) = (settings.cells, settings.into_options());
            rules = Some(Rules::new(&import, &options)?.with_cells(cells));
            asset_root = asset_root.or(import.asset_root);
        }
        let warning = |name: &String| {
            let code = Code::ALL.iter().find(|code| code.severity() == Severity::Warning && code.name() == name);
            code.copied().ok_or_else(|| Error::Usage(format!("allow: {name:?} is not the code of a warning")))
        };
        Ok(Checks {
            source: self.source.map(|path| Source { path, asset_root }),
            rules,
            budget: self.budget.map(Budget::read).transpose()?.unwrap_or_default(),
            gaps: self.gaps,
            allowed: self.allow.iter().map(warning).collect::<Result<_>>()?,
        })
    }
}
