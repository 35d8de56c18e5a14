//! Checks a parsed description, and turns it into functions.

mod build;
mod expression;
mod records;
mod split;
mod stores;
mod view;

use expression::{Lowering, Scope};
pub use records::Field;
use records::Records;

use crate::diagnostic::{Result, fault, repeated, unknown};
use crate::syntax::{self, Expression, ExpressionKind, Half, ItemKind};
use crate::{Layout, Order, Triangles};

const PRELUDE: &str = include_str!("../prelude.layout");

pub fn lower(source: &str) -> Result<Layout> {
    let (file, prelude) = (syntax::parse(source)?, syntax::parse(PRELUDE)?);
    let (Some(layout), Some(build)) = (&file.layout, &file.build) else {
        let hint = "a description is `layout name { ... }` and then `build { ... }`";
        return Err(fault(&source[source.len()..], "a half of the description is missing", hint));
    };
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    if layout.title.len() > 32 || layout.title.starts_with('_') || !layout.title.bytes().all(is_plain) {
        return Err(fault(
            layout.title,
            "this cannot name a target",
            "use a letter, and up to 31 more, digits, `-` or `_`",
        ));
    }
    let width = number(layout, "width", "2, 4 or 8", |width| [2, 4, 8].contains(&width))?.unwrap_or(2);
    let max_leaf = number(layout, "max_leaf", "from 1 to 32", |most| (1..=32).contains(&most))?.unwrap_or(8);
    let unused = number(layout, "unused", "a whole number", |_| true)?;
    let triangles = choice(layout, "triangles", &[("inline", Triangles::Inline), ("indexed", Triangles::Indexed)])?;
    let order = choice(build, "order", &[("pre", Order::Pre), ("post", Order::Post), ("siblings", Order::Siblings)])?;

    let mut lowering = Lowering::new(&prelude.functions, &file.functions)?;
    let records = Records::place(layout, width)?;
    let meaning = view::lower(&mut lowering, &records, layout, unused)?;
    let packer = build::lower(&mut lowering, &records, build, &meaning)?;
    let is_indexed = records.reference.is_none() && records.tables.iter().any(|table| table.holds.is_none());
    Ok(Layout {
        plain_binary: width == 2 && is_indexed && unused.is_none() && meaning.carried_words == 0,
        name: layout.title.into(),
        source: source.into(),
        width,
        max_leaf,
        triangles,
        order,
        child_boxes: meaning.child_boxes,
        unused,
        carried: meaning.carried_words,
        globals: records.global_words,
        tables: records.tables,
        view: meaning.view,
        packer,
    })
}

fn setting<'a, 's>(half: &'a Half<'s>, name: &str) -> Result<Option<&'a Expression<'s>>> {
    let mut found = half.items.iter().filter_map(|item| match &item.kind {
        ItemKind::Define(value) if item.name == name => Some((item.name, value)),
        _ => None,
    });
    let first = found.next().map(|(_, value)| value);
    found.next().map_or(Ok(first), |(again, _)| Err(repeated(again)))
}

fn number(half: &Half, name: &str, allowed: &str, allows: impl Fn(u32) -> bool) -> Result<Option<u32>> {
    let read = |value: &Expression| match value.kind {
        ExpressionKind::Integer(number) if allows(number) => Ok(number),
        _ => Err(fault(value.text, format!("`{name}` cannot be this"), format!("it must be {allowed}"))),
    };
    setting(half, name)?.map(read).transpose()
}

fn choice<T: Copy>(half: &Half, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
    let value = setting(half, name)?;
    let chosen = value.and_then(|value| choices.iter().find(|(word, _)| *word == value.text));
    chosen.map(|(_, chosen)| *chosen).ok_or_else(|| match value.map(|value| &value.kind) {
        Some(ExpressionKind::Name(word)) => unknown(name, word, words),
        _ => fault(half.title, format!("`{name}` is not set"), format!("write `{name} = {};`", words.join("` or `"))),
    })
}
