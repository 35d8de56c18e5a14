//! Turns what the build half sets into words. Both kinds of node share one function, so a packer need not branch.

use std::ops::Range;

use super::Records;
use super::expression::Vector;
use super::records::{GRID_WORDS, Placed};
use crate::ir::{Code, Graph, Input, Type, Value};

/// A field, or a named range of one.
#[derive(Clone)]
pub struct Place<'a> {
    pub name: &'a str,
    pub placed: &'a Placed<'a>,
    pub bits: Range<u32>,
}

impl Place<'_> {
    pub fn is_reference(&self) -> bool {
        self.placed.group.is_empty()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        std::ptr::eq(self.placed, other.placed) && self.bits.start < other.bits.end && other.bits.start < self.bits.end
    }
}

/// What one kind of node sets.
pub type Assignments<'a> = Vec<(Place<'a>, Vector)>;

/// The first value for an interior node, and the second for a leaf.
fn by_kind(graph: &mut Graph, [interior, leaf]: [Value; 2]) -> Value {
    let kind = graph.input(Input::IsLeaf, Type::Integer);
    let is_interior = graph.with(Code::Equal, kind, 0);
    graph.add(Code::Select, &[is_interior, interior, leaf])
}

/// A node's reference, and pairs of a word's address and its bits. A kind of node that lacks a place sets no bit of it.
pub fn merge(graph: &mut Graph, records: &Records, cases: [&Assignments; 2]) -> (Value, Vec<[Value; 2]>) {
    let (zero, this) = (graph.integer(0), graph.input(Input::This, Type::Integer));
    let is_same = |a: &Place, b: &Place| a.overlaps(b) && a.bits == b.bits;
    let only_in_leaves = cases[1].iter().filter(|(place, _)| !cases[0].iter().any(|(other, _)| is_same(place, other)));
    let unset = cases.map(|case| if case.iter().any(|(place, _)| place.is_reference()) { zero } else { this });
    let (mut reference, mut stores) = (by_kind(graph, unset), Vec::<[Value; 2]>::new());
    for (number, (place, elements)) in cases[0].iter().chain(only_in_leaves).enumerate() {
        let vectors = cases.map(|case| case.iter().find(|(other, _)| is_same(place, other)));
        for element in 0..elements.len() {
            let values = vectors.map(|set| set.map_or(zero, |set| graph.reinterpret(set.1[element], Type::Integer)));
            let value = by_kind(graph, values);
            let value = graph.add(Code::Fit(place.bits.len() as u32, number), &[value]);
            graph.name(value, place.name);
            if place.is_reference() {
                let moved = graph.with(Code::ShiftLeft, value, place.bits.start);
                reference = graph.add(Code::Or, &[reference, moved]);
                continue;
            }
            for [address, bits] in words(graph, records, place, element, value) {
                match stores.iter_mut().find(|[known, _]| *known == address) {
                    Some([_, others]) => *others = graph.add(Code::Or, &[*others, bits]),
                    None => stores.push([address, bits]),
                }
            }
        }
    }
    (reference, stores)
}

/// The one or two words that hold an element.
fn words(graph: &mut Graph, records: &Records, place: &Place, element: usize, value: Value) -> Vec<[Value; 2]> {
    let table = &records.tables[place.placed.table];
    let index = match table.holds {
        None => graph.input(Input::This, Type::Integer),
        Some(only) => {
            // The other kind sets no bits, in a record that every table has.
            let mut indices = [graph.integer(0); 2];
            indices[only as usize] = graph.input(Input::Rank, Type::Integer);
            by_kind(graph, indices)
        }
    };
    let tile = graph.with(Code::ShiftRight, index, table.tile.ilog2());
    let mut row = graph.with(Code::Multiply, tile, table.words);
    if let Some(word) = records.start_of(place.placed.table) {
        let start = graph.input(Input::Global(GRID_WORDS + word), Type::Integer);
        row = graph.add(Code::Add, &[start, row]);
    }
    let position = place.placed.field.position(graph, table.tile, index, element);
    let position = graph.with(Code::Add, position, place.bits.start);
    let (word, shift) = (graph.with(Code::ShiftRight, position, 5), graph.with(Code::And, position, 31));
    let mut parts = vec![[word, graph.add(Code::ShiftLeft, &[value, shift])]];
    if let Some(shift) = graph[shift].constant().filter(|shift| shift + place.bits.len() as u32 > 32) {
        parts.push([graph.with(Code::Add, word, 1), graph.with(Code::ShiftRight, value, 32 - shift)]);
    }
    parts.into_iter().map(|[word, bits]| [graph.add(Code::Add, &[row, word]), bits]).collect()
}
