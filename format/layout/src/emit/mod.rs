//! Prints functions as source code. The languages differ in one table of spellings, and in what they wrap around it.

mod c;
mod rust;
mod wgsl;

use crate::ir::{Code, Function, Operation, Type, Value};
use crate::{Input, Layout};

/// The columns of [`template`].
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Rust,
    Simd,
    C,
    Wgsl,
}

/// How an operation is written, with `$0` to `$2` for its operands.
#[rustfmt::skip]
fn template(code: Code, dialect: Dialect) -> &'static str {
    let spellings = match code {
        Code::Add => ["$0.wrapping_add($1)", "$0 + $1", "$0 + $1", "$0 + $1"],
        Code::Subtract => ["$0.wrapping_sub($1)", "$0 - $1", "$0 - $1", "$0 - $1"],
        Code::Multiply => ["$0.wrapping_mul($1)", "$0 * $1", "$0 * $1", "$0 * $1"],
        Code::And => ["$0 & $1"; 4],
        Code::Or => ["$0 | $1"; 4],
        Code::Xor => ["$0 ^ $1"; 4],
        Code::ShiftLeft => ["$0 << $1"; 4],
        Code::ShiftRight => ["$0 >> $1"; 4],
        Code::Equal => ["$0 == $1", "$0.simd_eq($1)", "$0 == $1", "$0 == $1"],
        Code::Less | Code::FloatLess => ["$0 < $1", "$0.simd_lt($1)", "$0 < $1", "$0 < $1"],
        Code::Select => ["select($0, $1, $2)", "$0.select($1, $2)", "$0 ? $1 : $2", "select($2, $1, $0)"],
        Code::FloatAdd => ["$0 + $1"; 4],
        Code::FloatSubtract => ["$0 - $1"; 4],
        Code::FloatMultiply => ["$0 * $1"; 4],
        Code::FloatDivide => ["$0 / $1"; 4],
        Code::AddDown => ["add_down($0, $1)", "each($0, $1, add_down)", "bvh_add_down($0, $1)", "bvh_below($0 + $1)"],
        Code::MultiplyDown =>
            ["multiply_down($0, $1)", "each($0, $1, multiply_down)", "bvh_multiply_down($0, $1)", "bvh_below($0 * $1)"],
        Code::DivideDown =>
            ["divide_down($0, $1)", "each($0, $1, divide_down)", "bvh_divide_down($0, $1)", "bvh_below($0 / $1)"],
        Code::Negate => ["-$0"; 4],
        Code::Floor => ["floor($0)", "$0.floor()", "floorf($0)", "floor($0)"],
        Code::ToFloat => ["$0 as i32 as f32", "to_float($0)", "(float)(int32_t)$0", "f32(i32($0))"],
        Code::ToInteger => ["$0 as i32 as u32", "to_integer($0)", "(uint32_t)(int32_t)$0", "u32(i32($0))"],
        Code::ToBits => ["$0.to_bits()", "$0.bitcast::<u32x8<S>>()", "bvh_to_bits($0)", "bitcast<u32>($0)"],
        Code::FromBits => ["f32::from_bits($0)", "$0.bitcast::<f32x8<S>>()", "bvh_from_bits($0)", "bitcast<f32>($0)"],
        Code::Word => ["word($0, $1)", "pick($0, $1)", "$0[$1]", "bvh_word($0 + $1 * 4u)"],
        Code::Constant(_) | Code::Input(_) | Code::Row(_) | Code::Fit(..) => unreachable!("each language spells these"),
    };
    spellings[dialect as usize]
}

/// An expression in the output.
#[derive(Clone)]
struct Term {
    text: String,
    /// Its outermost part is an operator, so as an operand it needs brackets.
    is_loose: bool,
}

impl Term {
    fn tight(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_loose: false }
    }

    fn fill(template: &str, operands: &[Term]) -> Self {
        let mut text = template.to_owned();
        for (index, operand) in operands.iter().enumerate() {
            let slot = format!("${index}");
            let Some((before, after)) = template.split_once(&slot) else { continue };
            let is_argument =
                (before.ends_with(['(', '[']) || before.ends_with(", ")) && after.starts_with([')', ']', ',']);
            let bracketed = operand.is_loose && !is_argument;
            text = text.replace(&slot, &if bracketed { format!("({})", operand.text) } else { operand.text.clone() });
        }
        Self { text, is_loose: !template.ends_with([')', ']', '?']) }
    }

    fn constant(bits: u32, of: Type, dialect: Dialect) -> Self {
        let size = if matches!(dialect, Dialect::Rust | Dialect::Simd) { "32" } else { "" };
        let text = match of {
            Type::Float => format!("{:?}f{size}", f32::from_bits(bits)),
            Type::Bool => (bits != 0).to_string(),
            _ if bits > 1023 => format!("{bits:#x}u{size}"),
            _ => format!("{bits}u{size}"),
        };
        Self { is_loose: text.starts_with('-'), text }
    }

    /// Any operation that [`template`] has, or a constant.
    fn of(function: &Function, operation: &Operation, mut operands: Vec<Term>, dialect: Dialect) -> Self {
        if let Code::Constant(bits) = operation.code {
            return Self::constant(bits, operation.result, dialect);
        }
        if matches!(operation.code, Code::ShiftLeft | Code::ShiftRight) {
            let integer = |value| Self::constant(value, Type::Integer, dialect);
            operands[1] = match function.operations[operation.operands[1]].constant() {
                Some(amount) => integer(amount % 32),
                None => Self::fill("$0 & $1", &[operands[1].clone(), integer(31)]),
            };
        }
        Self::fill(template(operation.code, dialect), &operands)
    }
}

/// A function's statements, and then its results. A value gets a variable if it has a name or is used twice.
fn print(
    function: &Function,
    spell: impl Fn(&Operation, Vec<Term>) -> Term,
    declare: impl Fn(Value, &str, &str) -> String,
) -> (Vec<String>, Vec<Term>) {
    let mut uses = vec![0; function.operations.len()];
    let operands = function.operations.iter().flat_map(|operation| &operation.operands);
    operands.chain(&function.outputs).for_each(|&value| uses[value] += 1);
    let (mut statements, mut terms) = (Vec::new(), Vec::<Term>::new());
    for (value, operation) in function.operations.iter().enumerate() {
        let mut term = spell(operation, operation.operands.iter().map(|&operand| terms[operand].clone()).collect());
        let is_worth_a_name = operation.name.is_some() || uses[value] > 1 || operation.result == Type::Row;
        if !operation.operands.is_empty() && (is_worth_a_name || term.text.len() > 60) {
            let stem = operation.name.as_deref().filter(|name| !name.starts_with('_')).unwrap_or("v");
            let name = format!("{}_{value}", stem.trim_end_matches('_').to_lowercase());
            statements.push(declare(value, &name, &term.text));
            term = Term::tight(name);
        }
        terms.push(term);
    }
    (statements, function.outputs.iter().map(|&output| terms[output].clone()).collect())
}

/// C and WGSL hold a node in one struct. A view's functions read the members of `node`, and set those of `next`.
impl Layout {
    fn member(input: Input) -> Term {
        Term::tight(match input {
            Input::Lane => "lane".into(),
            Input::Carried(word) => format!("node.carried[{word}]"),
            _ => "node.reference".into(),
        })
    }

    /// The bodies of `root`, `descend` and `describe`.
    fn bodies(&self, print: impl Fn(&Function) -> (Vec<String>, Vec<Term>)) -> [String; 3] {
        let planes = ["lower", "upper"].into_iter().flat_map(|side| (0..3).map(move |axis| format!("{side}[{axis}]")));
        let state = ["reference".into()].into_iter().chain((0..self.carried).map(|word| format!("carried[{word}]")));
        let moved: Vec<String> = state.chain(planes.clone()).collect();
        let described: Vec<String> = ["count".into(), "first".into()].into_iter().chain(planes).collect();
        let view = &self.view;
        [(&view.root, &moved), (&view.descend, &moved), (&view.describe, &described)].map(|(function, members)| {
            let (mut lines, results) = print(function);
            lines.extend(
                members.iter().zip(results).map(|(member, result)| format!("next.{member} = {};", result.text)),
            );
            lines.join("\n    ")
        })
    }

    fn notice(&self) -> String {
        format!("// Made by bvhcook from the layout `{}`. Edit that, not this.", self.name)
    }
}
