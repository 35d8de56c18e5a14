//! Lowers expressions. Vectors become scalars and calls are inlined, within a bound on the work.

use crate::diagnostic::{Diagnostic, Result, fault, repeated, unknown};
use crate::ir::{Code, Function, Graph, Type, Value, slice};
use crate::syntax::{self, Expression, ExpressionKind};
use crate::{MAX_NESTING, MAX_OPERATIONS};

/// The most expressions that a description may expand to.
const FUEL: usize = 10_000;
/// The most elements of a vector.
pub const MAX_ELEMENTS: usize = 8;
const PRIMITIVES: [(&str, usize); 8] =
    [("down", 1), ("up", 1), ("floor", 1), ("u32", 1), ("f32", 1), ("to_bits", 1), ("from_bits", 1), ("select", 3)];

/// A scalar is a vector of one.
pub type Vector = Vec<Value>;

#[derive(Clone, Default)]
pub struct Scope(Vec<(String, Vector)>);

impl Scope {
    pub fn get(&self, name: &str) -> Option<&Vector> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    /// Adds a name that the language gives.
    pub fn provide(&mut self, name: &str, value: Vector) {
        self.0.push((name.into(), value));
    }

    /// Adds a name that the description gives.
    pub fn define(&mut self, graph: &mut Graph, name: &str, value: Vector) -> Result<()> {
        if self.get(name).is_some() {
            return Err(repeated(name));
        }
        value.iter().for_each(|&element| graph.name(element, name));
        self.provide(name, value);
        Ok(())
    }
}

pub struct Lowering<'a> {
    pub graph: Graph,
    prelude: &'a [syntax::Function<'a>],
    functions: &'a [syntax::Function<'a>],
    fuel: usize,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    Nearest,
    Down,
    Up,
}

impl<'a> Lowering<'a> {
    pub fn new(prelude: &'a [syntax::Function], functions: &'a [syntax::Function]) -> Result<Self> {
        for (index, function) in functions.iter().enumerate() {
            let earlier = prelude.iter().chain(&functions[..index]).map(|earlier| earlier.name);
            if earlier.chain(PRIMITIVES.map(|(name, _)| name)).any(|name| name == function.name) {
                return Err(repeated(function.name));
            }
        }
        Ok(Self { graph: Graph::default(), prelude, functions, fuel: FUEL, depth: 0 })
    }

    /// Cuts a function out of the graph, and blames `text` if it is too long.
    pub fn function(&self, text: &str, outputs: &[Value]) -> Result<Function> {
        let function = slice(&self.graph.operations, outputs);
        let cause = || format!("a node takes {} operations", function.operations.len());
        match function.operations.len() {
            ..=MAX_OPERATIONS => Ok(function),
            _ => Err(fault(text, cause(), format!("the limit is {MAX_OPERATIONS}"))),
        }
    }

    /// Integers or floats.
    pub fn numbers(&mut self, scope: &Scope, expression: &Expression) -> Result<Vector> {
        let vector = self.value(scope, expression, Rounding::Nearest)?;
        match self.graph[vector[0]].result {
            Type::Bool => Err(fault(expression.text, "a comparison is not a number", "write `select(a < b, 1, 0)`")),
            _ => Ok(vector),
        }
    }

    /// Checks that `vector` has `length` elements, or one to repeat, and converts integers where floats are wanted.
    pub fn coerce(&mut self, text: &str, vector: &[Value], to: Type, length: usize) -> Result<Vector> {
        if ![1, length].contains(&vector.len()) {
            let cause = format!("this has {} elements, where {length} would fit", vector.len());
            return Err(fault(text, cause, "pick one element with `[0]`, or list several as `[a, b, c]`"));
        }
        if to == Type::Integer && self.graph[vector[0]].result != to {
            return Err(fault(text, "this is not an integer", "round it, as in `u32(floor(x))`"));
        }
        Ok((0..length).map(|index| self.graph.convert(vector[index % vector.len()], to)).collect())
    }

    fn value(&mut self, scope: &Scope, expression: &Expression, rounding: Rounding) -> Result<Vector> {
        if self.fuel == 0 || self.depth == 2 * MAX_NESTING {
            return Err(fault(expression.text, "this expands too far", "a function cannot call itself"));
        }
        (self.fuel, self.depth) = (self.fuel - 1, self.depth + 1);
        let vector = self.expand(scope, expression, rounding)?;
        self.depth -= 1;
        let is_wild = |&value: &Value| {
            let constant = self.graph[value].constant().filter(|_| self.graph[value].result == Type::Float);
            constant.is_some_and(|bits| !f32::from_bits(bits).is_finite())
        };
        match vector.iter().any(is_wild) {
            true => Err(fault(expression.text, "this is not finite", "shaders have no infinity: use `3.4e38`")),
            false => Ok(vector),
        }
    }

    /// Lowers expressions that must agree in type, and in length if `same_length`.
    fn alike(&mut self, scope: &Scope, expressions: &[Expression], same_length: bool) -> Result<Vec<Vector>> {
        let vectors = expressions.iter().map(|each| self.numbers(scope, each)).collect::<Result<Vec<_>>>()?;
        let any_float = vectors.iter().any(|vector| self.graph[vector[0]].result == Type::Float);
        let to = if any_float { Type::Float } else { Type::Integer };
        let length = vectors.iter().map(Vec::len).max().filter(|_| same_length).unwrap_or(1);
        expressions.iter().zip(vectors).map(|(each, vector)| self.coerce(each.text, &vector, to, length)).collect()
    }

    fn expand(&mut self, scope: &Scope, expression: &Expression, rounding: Rounding) -> Result<Vector> {
        let Expression { text, operands, .. } = expression;
        Ok(match expression.kind {
            ExpressionKind::Integer(value) => vec![self.graph.integer(value)],
            ExpressionKind::Float(value) => vec![self.graph.float(value)],
            ExpressionKind::Name(name) => {
                let known = scope.0.iter().map(|(known, _)| known.as_str());
                scope.get(name).ok_or_else(|| unknown("name", name, known))?.clone()
            }
            ExpressionKind::List if (1..=MAX_ELEMENTS).contains(&operands.len()) => {
                self.alike(scope, operands, false)?.concat()
            }
            ExpressionKind::List => return Err(fault(text, "a list cannot be this long", "give it 1 to 8 elements")),
            ExpressionKind::Negate => {
                self.each(scope, &operands[0], Type::Float, |graph, x| graph.add(Code::Negate, &[x]))?
            }
            ExpressionKind::Element(index) => {
                let vector = self.numbers(scope, &operands[0])?;
                let missing = || fault(text, format!("there are only {} elements", vector.len()), "they count from 0");
                vec![*vector.get(index as usize).ok_or_else(missing)?]
            }
            ExpressionKind::Bits(ref range) if range.end <= 32 => {
                self.each(scope, &operands[0], Type::Integer, |graph, x| {
                    graph.bits(x, range.start, range.end - range.start)
                })?
            }
            ExpressionKind::Bits(_) => return Err(fault(text, "a value has 32 bits", "end the range at 32")),
            ExpressionKind::Operator(operator) => {
                let sides = self.alike(scope, operands, true)?;
                let pairs = sides[0].iter().zip(&sides[1]);
                pairs.map(|(&a, &b)| operate(&mut self.graph, operator, rounding, a, b)).collect::<Result<_>>()?
            }
            ExpressionKind::Call(name) => self.call(scope, name, operands)?,
        })
    }

    fn each(
        &mut self,
        scope: &Scope,
        operand: &Expression,
        of: Type,
        map: impl Fn(&mut Graph, Value) -> Value,
    ) -> Result<Vector> {
        let vector = self.numbers(scope, operand)?;
        let vector = self.coerce(operand.text, &vector, of, vector.len())?;
        Ok(vector.into_iter().map(|element| map(&mut self.graph, element)).collect())
    }

    fn call(&mut self, scope: &Scope, name: &str, arguments: &[Expression]) -> Result<Vector> {
        let defined = || self.prelude.iter().chain(self.functions);
        let known = || defined().map(|function| (function.name, function.parameters.len())).chain(PRIMITIVES);
        let (_, count) = known()
            .find(|(known, _)| *known == name)
            .ok_or_else(|| unknown("function", name, known().map(|(known, _)| known)))?;
        if arguments.len() != count {
            return Err(fault(
                name,
                format!("`{name}` is given {} values", arguments.len()),
                format!("it takes {count}"),
            ));
        }
        if let Some(function) = defined().find(|function| function.name == name) {
            return self.inline(scope, name, function, arguments);
        }
        let first = &arguments[0];
        match name {
            "down" | "up" if matches!(first.kind, ExpressionKind::Operator("+" | "-" | "*" | "/")) => {
                self.value(scope, first, if name == "up" { Rounding::Up } else { Rounding::Down })
            }
            "down" | "up" => Err(fault(first.text, "there is nothing to round", "it rounds one `+`, `-`, `*` or `/`")),
            "floor" => self.each(scope, first, Type::Float, |graph, x| graph.add(Code::Floor, &[x])),
            "f32" => self.each(scope, first, Type::Float, |_, x| x),
            "u32" => Ok(self.numbers(scope, first)?.iter().map(|&x| self.graph.convert(x, Type::Integer)).collect()),
            "to_bits" => self.each(scope, first, Type::Float, |graph, x| graph.add(Code::ToBits, &[x])),
            "from_bits" => self.each(scope, first, Type::Integer, |graph, x| graph.add(Code::FromBits, &[x])),
            _ => self.select(scope, arguments),
        }
    }

    fn inline(
        &mut self,
        scope: &Scope,
        call: &str,
        function: &syntax::Function,
        arguments: &[Expression],
    ) -> Result<Vector> {
        let mut inner = Scope::default();
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            inner.provide(parameter, self.numbers(scope, argument)?);
        }
        let is_ours = self.prelude.iter().any(|ours| ours.name == call);
        let at_the_call = |inside: Diagnostic| fault(call, format!("in `{call}`, {}", inside.cause), inside.hint);
        self.numbers(&inner, &function.body).map_err(|inside| if is_ours { at_the_call(inside) } else { inside })
    }

    fn select(&mut self, scope: &Scope, arguments: &[Expression]) -> Result<Vector> {
        let conditions = self.value(scope, &arguments[0], Rounding::Nearest)?;
        if self.graph[conditions[0]].result != Type::Bool {
            return Err(fault(arguments[0].text, "this is not a comparison", "write `select(a < b, yes, no)`"));
        }
        let choices = self.alike(scope, &arguments[1..], true)?;
        let length = conditions.len().max(choices[0].len());
        let mut parts = Vec::new();
        for (argument, vector) in arguments.iter().zip([&conditions, &choices[0], &choices[1]]) {
            parts.push(self.coerce(argument.text, vector, self.graph[vector[0]].result, length)?);
        }
        Ok((0..length).map(|at| self.graph.add(Code::Select, &[parts[0][at], parts[1][at], parts[2][at]])).collect())
    }
}

fn operate(graph: &mut Graph, operator: &str, rounding: Rounding, a: Value, b: Value) -> Result<Value> {
    let floats = graph[a].result == Type::Float || operator == "/";
    let [a, b] = [a, b].map(|side| if floats { graph.convert(side, Type::Float) } else { side });
    let code = match (operator, floats, rounding) {
        (">", ..) => return operate(graph, "<", rounding, b, a),
        ("<=" | ">=", ..) | ("!=", false, _) => {
            let opposite = match operator {
                "<=" => operate(graph, "<", rounding, b, a)?,
                ">=" => operate(graph, "<", rounding, a, b)?,
                _ => graph.add(Code::Equal, &[a, b]),
            };
            let [no, yes] = [0, 1].map(|bit| graph.integer(bit));
            let bit = graph.add(Code::Select, &[opposite, no, yes]);
            return Ok(graph.add(Code::Equal, &[bit, yes]));
        }
        // Rounding up is rounding the negation down.
        (_, true, Rounding::Up) => {
            let b = if matches!(operator, "+" | "-") { graph.add(Code::Negate, &[b]) } else { b };
            let a = graph.add(Code::Negate, &[a]);
            let negated = operate(graph, operator, Rounding::Down, a, b)?;
            return Ok(graph.add(Code::Negate, &[negated]));
        }
        ("-", true, Rounding::Down) => {
            let b = graph.add(Code::Negate, &[b]);
            return Ok(graph.add(Code::AddDown, &[a, b]));
        }
        ("+", true, Rounding::Down) => Code::AddDown,
        ("*", true, Rounding::Down) => Code::MultiplyDown,
        ("/", true, Rounding::Down) => Code::DivideDown,
        ("+", true, _) => Code::FloatAdd,
        ("-", true, _) => Code::FloatSubtract,
        ("*", true, _) => Code::FloatMultiply,
        ("/", true, _) => Code::FloatDivide,
        ("<", true, _) => Code::FloatLess,
        (_, true, _) => return Err(fault(operator, format!("`{operator}` takes integers"), "use `to_bits` or `u32`")),
        ("+", ..) => Code::Add,
        ("-", ..) => Code::Subtract,
        ("*", ..) => Code::Multiply,
        ("&", ..) => Code::And,
        ("|", ..) => Code::Or,
        ("^", ..) => Code::Xor,
        ("<<", ..) => Code::ShiftLeft,
        (">>", ..) => Code::ShiftRight,
        ("<", ..) => Code::Less,
        _ => Code::Equal,
    };
    Ok(graph.add(code, &[a, b]))
}
