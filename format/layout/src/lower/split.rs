//! Checks that a split has a case for every tag, and turns it into a test.

use crate::Variant;
use crate::diagnostic::{Result, fault};
use crate::ir::{Code, Graph, Type, Value};
use crate::syntax::Arm;

/// Tells the two kinds of node apart.
#[derive(Clone, Copy)]
pub struct Test {
    condition: Value,
    holds_for: Variant,
}

/// One more than the largest value that `tag` can have.
fn tag_end(graph: &Graph, tag: Value) -> u64 {
    match (graph[tag].code, graph[tag].operands.last().and_then(|&last| graph[last].constant())) {
        (Code::And, Some(mask)) => u64::from(mask) + 1,
        (Code::ShiftRight, Some(shift)) => 1 << (32 - shift % 32),
        _ => 1 << 32,
    }
}

impl Test {
    /// Also returns the arms, in the order of [`Variant`].
    pub fn new<'a>(graph: &mut Graph, text: &str, tag: Value, arms: &'a [Arm<'a>]) -> Result<(Self, [&'a Arm<'a>; 2])> {
        let [interior, leaf] = [Variant::Interior, Variant::Leaf].map(|variant| {
            let mut found = arms.iter().filter(|arm| arm.variant == variant);
            let hint = format!("add `_ => {variant:?} {{ ... }}`");
            match (found.next(), found.next()) {
                (Some(arm), None) => Ok(arm),
                (None, _) => Err(fault(text, format!("this split misses the case `{variant:?}`"), hint)),
                (_, Some(again)) => Err(fault(again.text, "this is a second arm of its kind", "match a range: `1..4`")),
            }
        });
        let ordered = [interior?, leaf?];
        let (first, second, end) = (&arms[0], &arms[1], tag_end(graph, tag));
        let never =
            |arm: &Arm| fault(arm.text, "this arm never matches", format!("the tag is in 0..{end}; put `_` last"));
        let Some(taken) = &first.pattern else { return Err(never(second)) };
        if taken.start >= end {
            return Err(never(first));
        }
        if let Some(other) = &second.pattern {
            if other.start < taken.end && taken.start < other.end {
                return Err(fault(second.text, "this arm overlaps the other", "a range leaves out its end"));
            }
            let is_missed = |tag: &u64| *tag < end && !taken.contains(tag) && !other.contains(tag);
            if let Some(missed) = [0, taken.end, other.end].into_iter().filter(is_missed).min() {
                return Err(fault(text, format!("this split misses the case {missed}"), "make the last pattern `_`"));
            }
        }
        let (lowest, count) = (taken.start as u32, (taken.end - taken.start) as u32);
        let condition = match (graph[tag].result, count) {
            (Type::Float, 1) => {
                let bits = graph.reinterpret(tag, Type::Integer);
                graph.with(Code::Equal, bits, (lowest as f32).to_bits())
            }
            (Type::Float, _) => return Err(fault(first.text, "a float matches no range", "split on `u32(tag)`")),
            (_, 1) => graph.with(Code::Equal, tag, lowest),
            _ => {
                let above = graph.with(Code::Subtract, tag, lowest);
                graph.with(Code::Less, above, count)
            }
        };
        Ok((Self { condition, holds_for: first.variant }, ordered))
    }

    /// The first value for an interior node, and the second for a leaf.
    pub fn pick(self, graph: &mut Graph, values: [Value; 2]) -> Value {
        let taken = self.holds_for as usize;
        graph.add(Code::Select, &[self.condition, values[taken], values[1 - taken]])
    }
}
