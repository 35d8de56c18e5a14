//! Matches globs against the names of nodes or materials.

use std::cell::OnceCell;

use wildmatch::WildMatch;

use super::fault::{Fallible, Object, quote, some_names};
use super::hierarchy::Hierarchy;
use super::json::Gltf;
use super::options::ImportOptions;

/// The names that globs are tried on.
pub struct Names<'a> {
    kind: &'static str,
    /// By object: its name, empty if it has none, or `None` if it is out of reach.
    names: Vec<Option<&'a str>>,
    /// The objects in reach, in the order of their names.
    sorted: OnceCell<Vec<(&'a str, usize)>>,
    allow_unmatched: bool,
}

impl<'a> Names<'a> {
    pub fn of_nodes(gltf: &'a Gltf, hierarchy: &Hierarchy, options: &ImportOptions) -> Self {
        Self::new(&gltf.nodes, |node| hierarchy.in_scene[node], options)
    }

    pub fn new<T: Object>(objects: &'a [T], in_reach: impl Fn(usize) -> bool, options: &ImportOptions) -> Self {
        let names = objects.iter().enumerate().map(|(index, it)| in_reach(index).then(|| it.name().unwrap_or("")));
        Self {
            kind: T::KIND,
            names: names.collect(),
            sorted: OnceCell::new(),
            allow_unmatched: options.allow_unmatched,
        }
    }

    /// The objects that a glob matches, which must be some. It is tried only on the names that start as it does.
    pub fn matches(&self, flag: &str, glob: &str) -> Fallible<Vec<usize>> {
        let sorted = self.sorted.get_or_init(|| {
            let mut sorted = Vec::from_iter(self.names.iter().zip(0..).filter_map(|(name, at)| Some(((*name)?, at))));
            sorted.sort_unstable();
            sorted
        });
        let (start, pattern) = (glob.split(['*', '?']).next().unwrap_or_default(), WildMatch::new(glob));
        let alike = sorted[sorted.partition_point(|&(name, _)| name < start)..].iter();
        let alike = alike.take_while(|&&(name, _)| if start == glob { name == glob } else { name.starts_with(start) });
        let found = Vec::from_iter(alike.filter(|(name, _)| pattern.matches(name)).map(|&(_, object)| object));
        self.require(!found.is_empty(), &format!("{flag} {}", quote(glob)))?;
        Ok(found)
    }

    /// By object: the index of the first of `globs` that matches it.
    pub fn first_match(&self, flag: &str, globs: &[String]) -> Fallible<Vec<Option<usize>>> {
        let mut first = vec![None; self.names.len()];
        for (index, glob) in globs.iter().enumerate() {
            for object in self.matches(flag, glob)? {
                first[object].get_or_insert(index);
            }
        }
        Ok(first)
    }

    pub fn require(&self, found: bool, filter: &str) -> Fallible<()> {
        if found || self.allow_unmatched {
            return Ok(());
        }
        Err(format!("{filter} matches no {}; {}", self.kind, self.examples()))
    }

    pub fn examples(&self) -> String {
        some_names(self.names.iter().flatten().copied().filter(|name| !name.is_empty()))
    }
}
