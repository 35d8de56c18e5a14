//! Emits a view for the loader and, for bvhcook's own targets, a packer.

use super::{Dialect, Term, print};
use crate::ir::{Code, Function, Operation, Type, slice, uses};
use crate::{Input, Layout};

impl Layout {
    /// Rust items, for `include!`: a unit struct that is named after the layout, to give to `OpenOptions::layouts`.
    ///
    /// They need the crate `bvhcook_loader`, and no other.
    pub fn rust(&self) -> String {
        self.rust_view("bvhcook_loader::format")
    }

    /// As [`Layout::rust`] with a packer beside the view, for use inside `bvhcook-format`.
    pub fn rust_with_packer(&self) -> String {
        format!("{}\n#[cfg(feature = \"pack\")]\n{}", self.rust_view("crate"), block("crate", self.packer_impl()))
    }

    /// The name of the struct that [`Layout::rust`] defines: `bvh8-q8` gives `Bvh8Q8Layout`.
    pub fn rust_name(&self) -> String {
        let capitalise = |word: &str| word[..1].to_uppercase() + &word[1..];
        self.name.split(['-', '_']).filter(|word| !word.is_empty()).map(capitalise).collect::<String>() + "Layout"
    }

    fn rust_view(&self, format: &str) -> String {
        let (Self { name, width, child_boxes, unused, carried, order, triangles, view, .. }, title) =
            (self, self.rust_name());
        let (notice, stride, plain_binary) = (self.notice(), self.stride(), self.plain_binary);
        let code = self.source.lines().flat_map(|line| line.split("//").next()).flat_map(str::split_whitespace);
        let description = code.collect::<Vec<_>>().join(" ").replace("; ", "; \\\n         ");
        let one = |function| scalar(function, |results| format!("Some({})", results[0]));
        let (child, offset) = (one(&view.child), one(&view.offset));
        let root =
            scalar(&view.root, |results| format!("Some(State::new({}, &[{}]))", results[0], results[1..].join(", ")));
        // A wide node is opened alone, so its lanes read one record.
        let apart = uses::LANE | if *width == 2 { uses::THIS | uses::CARRIED } else { 0 };
        let descend = body(&view.descend, apart, stored, |results| {
            let (passed, planes) = results[1..].split_at(*carried);
            format!("Some(Step::new({}, &[{}], &[{}]))", results[0], passed.join(", "), planes.join(", "))
        });
        let describe = body(&view.describe, u8::MAX, stored, |results| {
            format!("Some(Nodes::new({}, {}, &[{}]))", results[0], results[1], results[2..].join(", "))
        });
        let impls = format!(
            "impl Decode for {title} {{
    fn name(&self) -> &str {{
        {name:?}
    }}

    fn description(&self) -> &str {{
        \"{description}\"
    }}

    #[inline(always)]
    fn shape(&self) -> Shape {{
        Shape {{
            width: {width},
            child_boxes: {child_boxes},
            unused: {unused:?},
            carried: {carried},
            plain_binary: {plain_binary},
            order: Order::{order:?},
            triangles: Encoding::{triangles:?},
            stride: {stride},
        }}
    }}

    #[inline(always)]
    fn root(&self, words: &[u32]) -> Option<State> {{
        {root}
    }}

    #[inline(always)]
    fn child(&self, words: &[u32], this: u32, lane: u32, carried: &Carried) -> Option<u32> {{
        {child}
    }}

    #[inline(always)]
    fn offset(&self, words: &[u32], this: u32) -> Option<u32> {{
        {offset}
    }}

    #[inline(always)]
    fn descend<S: Simd>(&self, words: &[u32], this: u32x8<S>, lane: u32x8<S>, carried: &CarriedLanes<S>) -> Option<Step<S>> {{
        let simd = this.simd;
        {descend}
    }}

    #[inline(always)]
    fn describe<S: Simd>(&self, words: &[u32], this: u32x8<S>, carried: &CarriedLanes<S>) -> Option<Nodes<S>> {{
        let simd = this.simd;
        {describe}
    }}
}}
"
        );
        format!(
            "{notice}

/// The layout `{name}`.
#[derive(Clone, Copy, Debug, Default)]
pub struct {title};

{}",
            block(format, impls)
        )
    }

    fn packer_impl(&self) -> String {
        let packer = &self.packer;
        let table = |table: &crate::Table| {
            let holds = table.holds.map_or("All".into(), |variant| format!("{variant:?}"));
            format!("Table {{ words: {}, tile: {}, holds: Holds::{holds} }}", table.words, table.tile)
        };
        let tables = self.tables.iter().map(table).collect::<Vec<_>>().join(", ");
        let globals = body(&packer.globals, 0, logical, |results| format!("Ok([{}].into())", results.join(", ")));
        let reference = body(&packer.reference, 0, logical, |results| format!("Ok({})", results[0]));
        // Fresh pages that are read before they are written fault twice.
        let is_alone =
            packer.lanes == [1, 1] && self.tables.iter().all(|table| table.tile == 1 && table.holds.is_none());
        let write = body(&packer.write, 0, logical, |results| {
            let assign = if is_alone { "=" } else { "|=" };
            let store = |pair: &[String]| format!("words[({}) as usize] {assign} {};\n        ", pair[0], pair[1]);
            results.chunks(2).map(store).collect::<String>() + "Ok(())"
        });
        let Function { operations, outputs } = &self.view.descend;
        let pass = scalar(&slice(operations, &outputs[1..][..self.carried]), |results| {
            format!("Some(State::new(0, &[{}]).carried)", results.join(", "))
        });
        format!(
            "impl Encode for {} {{
    #[inline(always)]
    fn plan(&self) -> Plan<'_> {{
        Plan {{ lanes: {:?}, tables: &[{tables}] }}
    }}

    fn globals(&self, node: &Logical) -> Result<Vec<u32>, Overflow<'_>> {{
        {globals}
    }}

    #[inline(always)]
    fn reference(&self, node: &Logical) -> Result<u32, Overflow<'_>> {{
        {reference}
    }}

    #[inline(always)]
    fn write(&self, words: &mut [u32], node: &Logical) -> Result<(), Overflow<'_>> {{
        {write}
    }}

    fn pass(&self, words: &[u32], this: u32, lane: u32, carried: &Carried) -> Option<Carried> {{
        {pass}
    }}
}}
",
            self.rust_name(),
            packer.lanes
        )
    }
}

/// An `impl` in a scope of its own, with all that it names.
fn block(format: &str, code: String) -> String {
    let allow = "#[allow(unused_variables, unused_parens, clippy::all, reason = \"generated\")]";
    format!("{allow}\nconst _: () = {{\nuse {format}::layouts::support::*;\n\n{}}};\n", with_arithmetic(code))
}

/// Appends the functions of `arithmetic.rs` that `code` calls, and those that they call.
fn with_arithmetic(mut code: String) -> String {
    let source = include_str!("../arithmetic.rs").replace('\r', "");
    for paragraph in source.rsplit("\n\n") {
        let Some((name, _)) = paragraph.split_once("pub fn ").and_then(|(_, rest)| rest.split_once('(')) else {
            continue;
        };
        let is_call = |(at, _): (usize, &str)| {
            code[..at].ends_with([' ', '(', '-', '[']) && code[at + name.len()..].starts_with(['(', ')'])
        };
        if code.match_indices(name).any(is_call) {
            code += &format!("\n{}\n", paragraph.trim_end().replace("pub fn", "fn"));
        }
    }
    code
}

fn stored(input: Input) -> String {
    match input {
        Input::Lane => "lane".into(),
        Input::Carried(word) => format!("carried[{word}]"),
        _ => "this".into(),
    }
}

fn logical(input: Input) -> String {
    let plane = |whose: &str, at: usize| format!("node.{whose}.{}[{}]", ["min", "max"][at / 3], at % 3);
    match input {
        Input::This => "node.this".into(),
        Input::Lane => "node.lane".into(),
        Input::Carried(word) => format!("node.carried[{word}]"),
        Input::Global(word) => format!("node.globals[{word}]"),
        Input::IsLeaf => "u32::from(node.leaf)".into(),
        Input::Rank => "node.rank".into(),
        Input::First => "node.first".into(),
        Input::Count => "node.count".into(),
        Input::NodeBox(at) => plane("bounds", at),
        Input::ChildBox(at) => plane("child_bounds", at),
        Input::RootBox(at) => plane("root_bounds", at),
        Input::ChildReference => "node.children[node.lane as usize]".into(),
        Input::Child(lane) => format!("node.children[{lane}]"),
        Input::RootReference => "node.root_reference".into(),
    }
}

fn scalar(function: &Function, finish: impl Fn(Vec<String>) -> String) -> String {
    body(function, 0, stored, finish)
}

/// What depends on the inputs in `apart` is computed in eight lanes, and the rest once.
fn body(function: &Function, apart: u8, input: fn(Input) -> String, finish: impl Fn(Vec<String>) -> String) -> String {
    let spread = |value: usize, term: Term| match &function.operations[value] {
        Operation { uses, result, .. } if apart != 0 && uses & apart == 0 => {
            let template = match result {
                Type::Integer => "u32x8::splat(simd, $0)",
                Type::Float => "f32x8::splat(simd, $0)",
                Type::Bool => "mask32x8::splat(simd, $0)",
                Type::Row => "[$0; 8]",
            };
            Term::fill(template, &[term])
        }
        _ => term,
    };
    let spell = |operation: &Operation, operands: Vec<Term>| {
        let (in_lanes, values) = (operation.uses & apart != 0, &operation.operands);
        let template = match (operation.code, in_lanes) {
            (Code::Input(which), false) if apart != 0 => input(which) + "[0]",
            (Code::Input(which), _) => return Term::tight(input(which)),
            (Code::Row(words), false) => format!("row::<{words}>(words, $0, $1)?"),
            (Code::Row(words), true) => format!("rows::<_, {words}>(words, $0, $1)?"),
            (Code::Fit(bits, _), _) => format!("fit($0, {bits}, {:?})?", operation.name.as_deref().unwrap_or_default()),
            (Code::Word, true) if function.operations[values[1]].constant().is_some() => "column(simd, $0, $1)".into(),
            (_, false) => return Term::of(function, operation, operands, Dialect::Rust),
            (_, true) => {
                let operands = values.iter().zip(operands).map(|(&value, term)| spread(value, term)).collect();
                return Term::of(function, operation, operands, Dialect::Simd);
            }
        };
        Term::fill(&template, &operands)
    };
    let (mut lines, results) = print(function, spell, |_, name, value| format!("let {name} = {value};"));
    lines.push(finish(function.outputs.iter().zip(results).map(|(&value, term)| spread(value, term).text).collect()));
    lines.join("\n        ")
}
