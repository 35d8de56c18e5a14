//! Pairs each level with its output, and sees that no two files of a call are one.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use bvhcook::{Error, Result};
use unicode_normalization::UnicodeNormalization;

pub struct Job {
    pub input: PathBuf,
    pub output: PathBuf,
}

/// `extension` is that of an output which is not named.
pub fn list(
    mut inputs: Vec<PathBuf>,
    output: Option<PathBuf>,
    out_dir: Option<&Path>,
    extension: &str,
) -> Result<Vec<Job>> {
    // Globs overlap.
    let mut seen = HashSet::new();
    inputs.retain(|input| seen.insert(input.clone()));
    if output.is_some() && inputs.len() > 1 {
        return Err(Error::Usage(format!(
            "--output names one file, but there are {} levels: use --out-dir",
            inputs.len()
        )));
    }
    let job = |input: PathBuf| {
        let beside = input.with_extension(extension);
        let moved = out_dir.map(|folder| folder.join(beside.file_name().unwrap_or_default()));
        Job { output: output.clone().or(moved).unwrap_or(beside), input }
    };
    Ok(inputs.into_iter().map(job).collect())
}

/// Runs before anything is written, so that the outcome never depends on which level finishes last.
pub fn check_apart(jobs: &[Job], depfile: Option<&Path>) -> Result<()> {
    let inputs: HashSet<PathBuf> = jobs.iter().map(|job| real_path(&job.input)).collect();
    let outputs = jobs.iter().map(|job| (job.output.as_path(), format!("the cook of {:?}", job.input)));
    let mut writers = HashMap::new();
    for (output, writer) in outputs.chain(depfile.map(|path| (path, "the depfile".into()))) {
        let real = real_path(output);
        if inputs.contains(&real) {
            return Err(Error::Usage(format!(
                "{writer} would replace the input {output:?}: name another output with -o"
            )));
        }
        if let Some(earlier) = writers.insert(folded(&real), writer.clone()) {
            return Err(Error::Usage(format!(
                "{earlier} and {writer} would both be {output:?}, as case and accents' encoding do not tell files apart \
                 everywhere: rename one, or cook it by itself with -o"
            )));
        }
    }
    Ok(())
}

/// Follows links as far as the path exists.
fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(bvhcook::follow_links(path)).unwrap_or_else(|_| path.into());
    let resolved = |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    path.ancestors().find_map(resolved).map_or_else(|| path.clone(), |real| real.components().collect())
}

/// Equal for paths that Windows or macOS take for one. It holds on Linux too, since the files travel.
fn folded(path: &Path) -> String {
    path.to_string_lossy().to_uppercase().nfd().collect()
}
