//! Compares the options that a cook recorded with those that it should have had.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bvhcook_loader::{CustomLayout, Level, OpenOptions};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::finding::LISTED;
use super::{Code, Finding};
use crate::{CellSize, ImportOptions, Options, Result, layouts};

/// A value is cut after this many characters in a message.
const SHOWN_CHARS: usize = 200;

/// The options that a file should have been cooked with. Those that change no byte, such as limits, do not count.
#[derive(Clone, Debug)]
pub struct Rules {
    options: Map<String, Value>,
    /// Those of `.layout` files, which can change under one name.
    layouts: Vec<Arc<dyn CustomLayout>>,
}

/// Left as text, since a malformed record could parse to many times its size.
#[derive(Deserialize)]
struct Recorded<'a> {
    #[serde(borrow, default)]
    options: BTreeMap<&'a str, &'a RawValue>,
    #[serde(borrow, default)]
    import: BTreeMap<&'a str, &'a RawValue>,
}

impl Rules {
    /// Fails where a cook with these options would.
    pub fn new(import: &ImportOptions, options: &Options) -> Result<Self> {
        options.check().and_then(|()| import.check())?;
        let load = |file: &String| layouts::load(file).map(|layout| Arc::new(layout) as _);
        let layouts =
            options.targets.iter().filter(|target| layouts::is_path(target)).map(load).collect::<Result<_>>()?;
        Ok(Self { options: options.record()?.into_iter().chain(import.record()).collect(), layouts })
    }

    /// For a world that should have been cooked as cells of this size.
    pub fn with_cells(mut self, size: Option<CellSize>) -> Self {
        self.options.extend(size.map(|size| ("cells".into(), size.get().into())));
        self
    }

    pub(super) fn compare(&self, level: &Level) -> Vec<Finding> {
        let changed = self.layouts.iter().filter_map(|layout| {
            let (container, (name, _)) = (level.container(), layout.origin());
            let cooked = OpenOptions::new().section(container, container.find(name, "description")?).ok()?;
            let found = || Finding::new(Code::StaleRules, "its .layout file has changed").in_target(name);
            (!layout.reads(str::from_utf8(&cooked).ok()?)).then(found)
        });
        self.compare_options(level.record()).into_iter().chain(changed).collect()
    }

    fn compare_options(&self, record: &str) -> Vec<Finding> {
        let Ok(Recorded { options: mut cooked, mut import }) = serde_json::from_str(record) else {
            return vec![Finding::new(Code::StaleRules, "its record does not say how it was cooked")];
        };
        cooked.append(&mut import);
        let keys: BTreeSet<&str> = self.options.keys().map(String::as_str).chain(cooked.keys().copied()).collect();
        let stale = keys.into_iter().filter_map(|key| {
            let wanted = self.options.get(key).cloned().map(|mut value| {
                value.sort_all_objects();
                value.to_string()
            });
            let (cooked, wanted) = (cooked.get(key).map(|value| value.get()), wanted.as_deref());
            let message =
                || format!("{} was {} in the cook, and is now {}", show(Some(key)), show(cooked), show(wanted));
            (!mean_the_same(key, cooked, wanted)).then(|| Finding::new(Code::StaleRules, message()))
        });
        stale.take(LISTED).collect()
    }
}

/// The order of layers gives their bits. That of other globs means nothing.
fn mean_the_same(key: &str, cooked: Option<&str>, wanted: Option<&str>) -> bool {
    let globs = |json: Option<&str>| serde_json::from_str::<BTreeSet<String>>(json?).ok();
    cooked == wanted
        || (["include", "exclude", "separate", "alpha_blend"].contains(&key)
            && globs(wanted).is_some_and(|it| Some(it) == globs(cooked)))
}

fn show(json: Option<&str>) -> String {
    let Some(json) = json else { return "not set".into() };
    let shown = json.chars().take(SHOWN_CHARS).chain(json.chars().nth(SHOWN_CHARS).map(|_| '…'));
    String::from_iter(shown).replace(char::is_control, "?")
}
