//! The one form that the interpreter and every emitter read: straight-line code over 32-bit scalars.

use std::collections::HashMap;

use crate::arithmetic::{add_down, divide_down, floor, multiply_down};

/// The index of the operation that computes a value.
pub(crate) type Value = usize;

/// What a function is given. In a box, 0 to 2 are the lowest corner and 3 to 5 the highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// To a view, the node's reference. To a packer, its place in the order.
    This,
    /// Which child.
    Lane,
    /// A word that the traversal carries down.
    Carried(usize),
    /// A word of the grid, which has six, or of the header after it.
    Global(usize),
    /// 1 for a leaf, else 0.
    IsLeaf,
    /// The node's place among the interior nodes, or among the leaves.
    Rank,
    /// A leaf's first triangle.
    First,
    /// The node's triangles or children.
    Count,
    /// A plane of the node's box.
    NodeBox(usize),
    /// A plane of the box of the child in this lane.
    ChildBox(usize),
    /// A plane of the root's box.
    RootBox(usize),
    /// The reference of the child in this lane.
    ChildReference,
    /// The reference of one child.
    Child(usize),
    /// The root's reference.
    RootReference,
}

/// Kinds of input, a bit each, to say what a value depends on.
pub(crate) mod uses {
    pub const THIS: u8 = 1;
    pub const LANE: u8 = 2;
    pub const CARRIED: u8 = 4;
    pub const GLOBAL: u8 = 8;
    pub const NODE: u8 = 16;
    pub const CHILDREN: u8 = 32;
    pub const ROOT: u8 = 64;
}

impl Input {
    fn uses(self) -> u8 {
        match self {
            Self::This => uses::THIS,
            Self::Lane => uses::LANE,
            Self::Carried(_) => uses::CARRIED,
            Self::Global(_) => uses::GLOBAL,
            Self::IsLeaf | Self::Rank | Self::First | Self::Count | Self::NodeBox(_) => uses::NODE,
            Self::ChildBox(_) | Self::ChildReference => uses::CHILDREN | uses::LANE,
            Self::Child(_) => uses::CHILDREN,
            Self::RootBox(_) | Self::RootReference => uses::ROOT,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Integer,
    Float,
    Bool,
    Row,
}

/// Integers wrap, and shift by the low five bits of the amount. They convert to and from floats as signed ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Code {
    Constant(u32),
    Input(Input),
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    Less,
    Select,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    AddDown,
    MultiplyDown,
    DivideDown,
    Negate,
    Floor,
    FloatLess,
    ToFloat,
    ToInteger,
    ToBits,
    FromBits,
    /// Of a table's first word and an index: a row of this many words. Fails past the end.
    Row(u32),
    /// Of a row and an index within it.
    Word,
    /// Its operand, which must fit in this many bits of the field that the operation is named after. The number
    /// keeps the checks of two fields apart.
    Fit(u32, usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub code: Code,
    pub operands: Vec<Value>,
    pub result: Type,
    pub uses: u8,
    /// What the description calls the value, if anything.
    pub name: Option<String>,
}

impl Operation {
    pub fn constant(&self) -> Option<u32> {
        if let Code::Constant(bits) = self.code { Some(bits) } else { None }
    }
}

/// Operations in an order in which they can run, and the ones whose values are returned.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) operations: Vec<Operation>,
    pub(crate) outputs: Vec<Value>,
}

/// Every value of a description. Each is there once, which is what hoists shared loads.
#[derive(Default)]
pub(crate) struct Graph {
    pub operations: Vec<Operation>,
    known: HashMap<(Code, Type, Vec<Value>), Value>,
}

impl std::ops::Index<Value> for Graph {
    type Output = Operation;

    fn index(&self, value: Value) -> &Operation {
        &self.operations[value]
    }
}

impl Graph {
    pub fn intern(&mut self, code: Code, result: Type, operands: &[Value]) -> Value {
        let own = if let Code::Input(input) = code { input.uses() } else { 0 };
        let uses = operands.iter().fold(own, |uses, &operand| uses | self[operand].uses);
        *self.known.entry((code, result, operands.into())).or_insert_with(|| {
            self.operations.push(Operation { code, operands: operands.into(), result, uses, name: None });
            self.operations.len() - 1
        })
    }

    pub fn integer(&mut self, value: u32) -> Value {
        self.intern(Code::Constant(value), Type::Integer, &[])
    }

    pub fn float(&mut self, value: f32) -> Value {
        self.intern(Code::Constant(value.to_bits()), Type::Float, &[])
    }

    pub fn input(&mut self, input: Input, result: Type) -> Value {
        self.intern(Code::Input(input), result, &[])
    }

    /// The first name stays.
    pub fn name(&mut self, value: Value, name: &str) {
        self.operations[value].name.get_or_insert_with(|| name.into());
    }

    /// Adds an operation, unless its result is known already.
    pub fn add(&mut self, code: Code, operands: &[Value]) -> Value {
        use Code::*;
        let result = match code {
            Equal | Less | FloatLess => Type::Bool,
            ToFloat | FromBits => Type::Float,
            ToInteger | ToBits | Word => Type::Integer,
            Row(_) => Type::Row,
            _ => self[operands[operands.len() - 1]].result,
        };
        let constants: Vec<_> = operands.iter().map(|&operand| self[operand].constant()).collect();
        let inner = &self[operands[0]];
        match (code, &constants[..]) {
            (Select, &[Some(condition), ..]) => operands[if condition != 0 { 1 } else { 2 }],
            (Select, _) if operands[1] == operands[2] => operands[1],
            (Add | Or | ShiftLeft | ShiftRight, [_, Some(0)]) | (Multiply, [_, Some(1)]) => operands[0],
            (And, [_, Some(u32::MAX)]) | (Fit(32, _), _) => operands[0],
            (Add | Or, [Some(0), _]) | (Multiply | And, [_, Some(0)]) => operands[1],
            (Fit(bits, _), &[Some(value)]) if value >> bits == 0 => operands[0],
            _ if matches!((code, inner.code), (ToBits, FromBits) | (FromBits, ToBits) | (Negate, Negate)) => {
                inner.operands[0]
            }
            _ if matches!(code, Row(_) | Fit(..)) || constants.contains(&None) => self.intern(code, result, operands),
            _ => {
                let [mut folded, a, b] = [0, 0, 1].map(|at| [constants.get(at).copied().flatten().unwrap_or(0)]);
                apply(code, &mut folded, &a, &b);
                self.intern(Constant(folded[0]), result, &[])
            }
        }
    }

    /// An operation whose second operand is a constant.
    pub fn with(&mut self, code: Code, value: Value, constant: u32) -> Value {
        let constant = self.integer(constant);
        self.add(code, &[value, constant])
    }

    /// `count` bits of `value`, from bit `first`.
    pub fn bits(&mut self, value: Value, first: u32, count: u32) -> Value {
        let shifted = self.with(Code::ShiftRight, value, first);
        if first + count == 32 { shifted } else { self.with(Code::And, shifted, u32::MAX >> (32 - count)) }
    }

    /// Converts between integers and floats by value.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        let code = if to == Type::Float { Code::ToFloat } else { Code::ToInteger };
        if self[value].result == to { value } else { self.add(code, &[value]) }
    }

    /// Converts between integers and floats by bits.
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        let code = if to == Type::Float { Code::FromBits } else { Code::ToBits };
        if self[value].result == to { value } else { self.add(code, &[value]) }
    }
}

/// The operations that `outputs` need, and no others.
pub(crate) fn slice(operations: &[Operation], outputs: &[Value]) -> Function {
    let mut needed = vec![false; operations.len()];
    outputs.iter().for_each(|&output| needed[output] = true);
    for (value, operation) in operations.iter().enumerate().rev() {
        if needed[value] {
            operation.operands.iter().for_each(|&operand| needed[operand] = true);
        }
    }
    let kept: Vec<Value> = (0..needed.len()).filter(|&value| needed[value]).collect();
    let renumber = |values: &[Value]| values.iter().map(|value| kept.partition_point(|kept| kept < value)).collect();
    let copy =
        |&value: &Value| Operation { operands: renumber(&operations[value].operands), ..operations[value].clone() };
    Function { operations: kept.iter().map(copy).collect(), outputs: renumber(outputs) }
}

/// The meaning of every operation that needs only one or two operands.
#[inline(always)]
pub(crate) fn apply<const N: usize>(code: Code, out: &mut [u32; N], a: &[u32; N], b: &[u32; N]) {
    macro_rules! integers {
        ($operation:expr) => {
            for lane in 0..N {
                out[lane] = $operation(a[lane], b[lane]);
            }
        };
    }
    macro_rules! floats {
        ($operation:expr) => {
            integers!(|a, b| f32::to_bits($operation(f32::from_bits(a), f32::from_bits(b))))
        };
    }
    match code {
        Code::Add => integers!(u32::wrapping_add),
        Code::Subtract => integers!(u32::wrapping_sub),
        Code::Multiply => integers!(u32::wrapping_mul),
        Code::And => integers!(|a, b| a & b),
        Code::Or => integers!(|a, b| a | b),
        Code::Xor => integers!(|a, b| a ^ b),
        Code::ShiftLeft => integers!(u32::wrapping_shl),
        Code::ShiftRight => integers!(u32::wrapping_shr),
        Code::Equal => integers!(|a, b| u32::from(a == b)),
        Code::Less => integers!(|a, b| u32::from(a < b)),
        Code::FloatAdd => floats!(|a, b| a + b),
        Code::FloatSubtract => floats!(|a, b| a - b),
        Code::FloatMultiply => floats!(|a, b| a * b),
        Code::FloatDivide => floats!(|a, b| a / b),
        Code::AddDown => floats!(add_down),
        Code::MultiplyDown => floats!(multiply_down),
        Code::DivideDown => floats!(divide_down),
        Code::Negate => floats!(|a: f32, _| -a),
        Code::Floor => floats!(|a, _| floor(a)),
        Code::FloatLess => integers!(|a, b| u32::from(f32::from_bits(a) < f32::from_bits(b))),
        Code::ToFloat => integers!(|a, _| (a as i32 as f32).to_bits()),
        Code::ToInteger => integers!(|a, _| f32::from_bits(a) as i32 as u32),
        _ => *out = *a,
    }
}
