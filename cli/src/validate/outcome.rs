//! What came of checking some files, and its form as text.

use std::io::{self, Write};

use bvhcook::validate::{Finding, Report, Severity};
use serde::Serialize;

use crate::output;

#[derive(Serialize)]
pub struct Outcome {
    pub passed: bool,
    pub files: Vec<Checked>,
}

#[derive(Serialize)]
pub struct Checked {
    pub file: String,
    pub passed: bool,
    #[serde(flatten)]
    pub report: Report,
}

impl Checked {
    pub fn verdict(&self) -> String {
        let Report { errors, warnings, findings } = &self.report;
        let counts = [(*errors, "error"), (*warnings, "warning")].into_iter().filter(|&(count, _)| count > 0);
        let mut parts = vec![if self.passed { "ok" } else { "FAILED" }.to_string()];
        parts.extend(counts.map(|(count, noun)| output::count(count as u64, noun)));
        parts.extend((errors + warnings > findings.len()).then(|| format!("{} listed", findings.len())));
        parts.join(", ")
    }

    pub fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{:?}: {}", self.file, self.verdict())?;
        self.write_findings(out)
    }

    pub fn write_findings(&self, out: &mut impl Write) -> io::Result<()> {
        for alike in self.report.findings.chunk_by(|a, b| a.code == b.code) {
            let Finding { code, severity, remedy, .. } = &alike[0];
            let severity = if *severity == Severity::Error { "error" } else { "warning" };
            alike.iter().try_for_each(|found| writeln!(out, "  {severity}[{}] {found}", code.name()))?;
            writeln!(out, "    {remedy}")?;
        }
        Ok(())
    }
}
