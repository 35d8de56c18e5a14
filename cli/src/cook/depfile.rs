//! Writes the rules that tell Make or Ninja which files each cook read.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bvhcook::{Error, Inputs, Output, Result};

/// Ninja reads Make's syntax, but knows only some of its escapes.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    Make,
    Ninja,
}

pub struct Depfile<'a> {
    pub output: Output<'a>,
    style: Style,
    levels: usize,
    /// Sorted, since levels finish in any order.
    rules: Mutex<BTreeSet<Vec<u8>>>,
}

impl<'a> Depfile<'a> {
    pub fn new(output: Output<'a>, style: Style, levels: usize) -> Self {
        Self { output, style, levels, rules: Mutex::default() }
    }

    /// Writes the file once every level has its rule. Without one, a failed level's old output would look up to date.
    pub fn add(&self, output: &Path, inputs: &Inputs) -> Result<()> {
        let rule = rule(output, &inputs.read, self.style)?;
        let mut rules = self.rules.lock().expect("nothing panics under this lock");
        rules.insert(rule);
        if rules.len() == self.levels { self.output.write(rules.iter().map(Vec::as_slice)) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Target,
    Prerequisite,
}

fn rule(output: &Path, inputs: &[PathBuf], style: Style) -> Result<Vec<u8>> {
    let mut seen = HashSet::new();
    let inputs = Vec::from_iter(inputs.iter().filter(|&input| seen.insert(input)));
    let mut rule = escaped(output, style, Side::Target)?;
    rule.push(b':');
    for input in &inputs {
        rule.extend(b" \\\n  ");
        rule.extend(escaped(input, style, Side::Prerequisite)?);
    }
    rule.push(b'\n');
    // As `gcc -MP` does: with an empty rule, a buffer that is gone cooks the level again instead of stopping Make.
    for input in inputs.iter().skip(1).filter(|input| style == Style::Make && !may_be_special_target(input)) {
        rule.extend(escaped(input, style, Side::Target)?);
        rule.extend(b":\n");
    }
    Ok(rule)
}

/// A rule for a buffer named `.IGNORE` would change how Make runs.
fn may_be_special_target(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn escaped(path: &Path, style: Style, side: Side) -> Result<Vec<u8>> {
    let (name, make) = (path.as_os_str().as_encoded_bytes(), style == Style::Make);
    let refuse = |cause: String| Err(Error::Input(format!("a depfile cannot name {path:?}, which {cause}: rename it")));
    // To Make, `a(b)` is a member of an archive, and what follows `;` is a command to run.
    if make && name.ends_with(b")") {
        return refuse("ends in ')'".into());
    }
    let mut text = Vec::new();
    for &byte in name {
        match byte {
            b'\\' if cfg!(windows) => text.push(b'/'),
            ..b' ' | b';' | b'\\' => return refuse(format!("has a {:?}", char::from(byte))),
            b'$' => text.extend(b"$$"),
            b' ' | b'#' | b':' => text.extend([b'\\', byte]),
            b'*' | b'?' | b'[' if make => text.extend([b'\\', byte]),
            b'%' if make && side == Side::Target => text.extend(b"\\%"),
            b'|' if make && side == Side::Prerequisite => text.extend(b"\\|"),
            // No backslash keeps Make from seeing an assignment, but it looks for one before it expands a line.
            b'=' if make => text.extend(b"$(strip =)"),
            _ => text.push(byte),
        }
    }
    Ok(text)
}
