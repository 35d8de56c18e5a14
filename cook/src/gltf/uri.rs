//! Turns a buffer's or an image's URI into bytes, or into a file inside the allowed folders.

use std::io;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::fault::{Fallible, quote};
use crate::{Error, Result};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The bytes of a `data:` URI (RFC 2397), or `None` for any other.
pub fn embedded(uri: &str) -> Option<Fallible<Vec<u8>>> {
    let Some((media_type, data)) = without_prefix(uri.trim_ascii_start(), "data:")?.split_once(',') else {
        return Some(Err("its data URI has no comma before the data".into()));
    };
    let mut data: Vec<u8> = percent_decode_str(data).collect();
    if !media_type.to_ascii_lowercase().ends_with(";base64") {
        return Some(Ok(data));
    }
    // MIME encoders break their output into lines.
    data.retain(|byte| !byte.is_ascii_whitespace());
    Some(BASE64.decode(data).map_err(|error| format!("its data URI is not base64: {error}")))
}

/// A file whose real place could not be found. It must not be opened: a link that cannot be traced may still lead out.
pub struct Missing {
    pub path: PathBuf,
    pub cause: io::Error,
}

pub struct Resolved {
    /// The canonical path, which is the one that was checked, and so the one to open.
    pub real: PathBuf,
    /// As a build system knows the file: from the level's path as it was given, and through any links.
    pub named: PathBuf,
}

/// Where a level's buffers may lie.
pub struct Folders {
    as_given: PathBuf,
    /// Canonical, as is the asset root.
    level: PathBuf,
    asset_root: Option<PathBuf>,
}

impl Folders {
    pub fn new(level: &Path, asset_root: Option<&Path>) -> Result<Self> {
        let canonical = |folder: &Path| folder.canonicalize().map_err(Error::io("cannot open the folder", folder));
        let as_given = level.parent().unwrap_or(Path::new(""));
        let folder = if as_given.as_os_str().is_empty() { Path::new(".") } else { as_given };
        Ok(Self {
            as_given: as_given.into(),
            level: canonical(folder)?,
            asset_root: asset_root.map(canonical).transpose()?,
        })
    }

    /// The file that `uri` names.
    pub fn resolve(&self, uri: &str) -> Fallible<Result<Resolved, Missing>> {
        const LONGEST: usize = 4096;
        if uri.len() > LONGEST {
            return Err(format!("{} is too long for a file's name, and is no `data:` URI", quote(uri)));
        }
        let slashed = uri.trim_ascii().replace('\\', "/");
        let written = without_prefix(&slashed, "file://").unwrap_or(&slashed);
        // `file:///C:/level.bin` has a slash before the drive.
        let has_drive = cfg!(windows) && written.starts_with('/') && written.get(2..3) == Some(":");
        let written = &written[usize::from(has_drive)..];
        let unescaped = percent_decode_str(written).decode_utf8_lossy().replace('\\', "/");
        if unescaped.contains("://") || unescaped.starts_with("//") {
            return Err(format!("{} is on a network: copy it beside the level, and name the copy", quote(uri)));
        }

        // The spec escapes a name, many exporters write it as it is, and a level saved from the web keeps its query.
        let without_query = unescaped.split_once('?').map_or(&*unescaped, |(name, _)| name);
        let path = self.level.join(&unescaped);
        let mut spellings = [written, without_query].into_iter();
        let find = |name: &str| -> io::Result<Resolved> {
            Ok(Resolved { real: self.level.join(name).canonicalize()?, named: self.as_given.join(name) })
        };
        let found = find(&unescaped).or_else(|cause| spellings.find_map(|name| find(name).ok()).ok_or(cause));
        // A missing file is judged by its nearest folder, so that the answer never tells what exists outside.
        let real = found.as_ref().ok().map(|found| found.real.clone());
        let nearest = real.or_else(|| path.ancestors().find_map(|it| it.canonicalize().ok()));
        if !nearest.is_some_and(|path| self.allow(&path)) {
            let allowed = if self.asset_root.is_some() { " and the asset root" } else { "" };
            return Err(format!(
                "{} leads outside the level's folder{allowed}: if you trust the level, pass that file's folder as --asset-root",
                quote(uri)
            ));
        }
        match found {
            Ok(file) if !file.real.is_file() => Err(format!("{} is not a regular file", quote(uri))),
            found => Ok(found.map_err(|cause| Missing { path, cause })),
        }
    }

    fn allow(&self, path: &Path) -> bool {
        path.starts_with(&self.level) || self.asset_root.as_ref().is_some_and(|root| path.starts_with(root))
    }
}

fn without_prefix<'a>(uri: &'a str, scheme: &str) -> Option<&'a str> {
    uri.split_at_checked(scheme.len()).filter(|(start, _)| start.eq_ignore_ascii_case(scheme)).map(|(_, rest)| rest)
}
