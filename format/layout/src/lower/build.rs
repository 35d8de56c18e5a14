//! Lowers the build half: from a logical node to its reference and its words.

use super::expression::Vector;
use super::records::{GRID_WORDS, Placed};
use super::stores::{Assignments, Place, merge};
use super::view::Meaning;
use super::{Lowering, Records, Scope};
use crate::diagnostic::{Result, fault, misplaced, unknown};
use crate::ir::{Code, Graph, Input, Type, Value, slice, uses};
use crate::syntax::{Expression, Half, Item, ItemKind};
use crate::{Packer, Variant};

/// What the build half does for one kind of node.
struct Writer<'a, 'l, 's> {
    lowering: &'l mut Lowering<'s>,
    records: &'a Records<'a>,
    variant: Variant,
    scope: Scope,
    places: Vec<Place<'a>>,
    written: Assignments<'a>,
    globals: Vec<Option<Value>>,
}

pub fn lower(lowering: &mut Lowering, records: &Records, build: &Half, meaning: &Meaning) -> Result<Packer> {
    let mut case = |variant: Variant| {
        let mut writer = Writer::new(lowering, records, variant, meaning);
        let mut blamed = build.title;
        for item in &build.items {
            match &item.kind {
                ItemKind::Define(_) if item.name == "order" => {}
                ItemKind::Case(only, items) if *only == variant => {
                    blamed = item.name;
                    items.iter().try_for_each(|item| writer.item(item, false))?;
                }
                ItemKind::Case(..) => {}
                _ => writer.item(item, true)?,
            }
        }
        let globals = writer.globals(build.title)?;
        writer.check_written(blamed).map(|()| (globals, writer.written))
    };
    let ((globals, interior), (_, leaf)) = (case(Variant::Interior)?, case(Variant::Leaf)?);
    let (reference, stores) = merge(&mut lowering.graph, records, [&interior, &leaf]);
    let lanes =
        [interior, leaf].map(|set| set.iter().map(|(place, _)| place.placed.field.array(true).0).fold(1, u32::max));
    let function = |outputs: &[Value]| lowering.function(build.title, outputs);
    Ok(Packer {
        globals: function(&globals)?,
        reference: function(&[reference])?,
        write: function(&stores.concat())?,
        lanes,
    })
}

/// The logical node, as the build half sees it.
fn given(graph: &mut Graph, variant: Variant, width: usize) -> Scope {
    let mut scope = Scope::default();
    let mut integers = vec![
        ("this", Input::This),
        ("lane", Input::Lane),
        ("node.rank", Input::Rank),
        ("node.count", Input::Count),
        ("root.reference", Input::RootReference),
    ];
    let mut boxes = vec![("node", Input::NodeBox as fn(usize) -> Input), ("root", Input::RootBox)];
    if variant == Variant::Leaf {
        integers.push(("node.first", Input::First));
    } else {
        integers.push(("child.reference", Input::ChildReference));
        boxes.push(("child", Input::ChildBox));
        scope.provide("node.children", (0..width).map(|lane| graph.input(Input::Child(lane), Type::Integer)).collect());
    }
    for (name, input) in integers {
        scope.provide(name, vec![graph.input(input, Type::Integer)]);
    }
    for (whose, plane) in boxes {
        for (corner, planes) in [("min", 0..3), ("max", 3..6)] {
            scope.provide(&format!("{whose}.{corner}"), planes.map(|at| graph.input(plane(at), Type::Float)).collect());
        }
    }
    scope
}

impl<'a, 'l, 's> Writer<'a, 'l, 's> {
    fn new(lowering: &'l mut Lowering<'s>, records: &'a Records<'a>, variant: Variant, meaning: &Meaning) -> Self {
        let mut scope = given(&mut lowering.graph, variant, records.width as usize);
        meaning.parent.iter().for_each(|(name, value)| scope.provide(name, value.clone()));
        let is_stored = |placed: &&Placed| {
            placed.field.only.or(records.tables[placed.table].holds).is_none_or(|only| only == variant)
        };
        let mut places = Vec::new();
        for placed in records.fields.iter().filter(is_stored).chain(&records.reference) {
            places.push(Place { name: placed.name, placed, bits: 0..placed.field.bits.min(32) });
            places.extend(placed.ranges.iter().map(|(name, bits)| Place { name, placed, bits: bits.clone() }));
        }
        places.retain(|place| place.name != "_");
        let globals = vec![None; GRID_WORDS + records.global_words];
        Self { lowering, records, variant, scope, places, written: Vec::new(), globals }
    }

    fn item(&mut self, item: &Item, at_top: bool) -> Result<()> {
        let value = match &item.kind {
            ItemKind::Let(value) => self.lowering.numbers(&self.scope, value)?,
            ItemKind::Define(value) => match self.records.globals.iter().position(|(name, _)| *name == item.name) {
                Some(index) if at_top => self.set_global(index, value)?,
                Some(_) => return Err(misplaced(item.name, "a global is set once, outside `Interior` and `Leaf`")),
                None => self.set_field(item.name, value)?,
            },
            _ => return Err(misplaced(item.name, "write `field = value;`, or `let name = value;`")),
        };
        self.scope.define(&mut self.lowering.graph, item.name, value)
    }

    fn set_global(&mut self, index: usize, expression: &Expression) -> Result<Vector> {
        let field = &self.records.globals[index].1;
        let value = self.lowering.numbers(&self.scope, expression)?;
        let value = self.lowering.coerce(expression.text, &value, field.scalar(), field.elements())?;
        let graph = &mut self.lowering.graph;
        if value.iter().any(|&element| graph[element].uses & !(uses::ROOT | uses::GLOBAL) != 0) {
            return Err(fault(
                expression.text,
                "a global cannot differ from node to node",
                "use `root.min` or the like",
            ));
        }
        let mut read_back = Vec::new();
        for (word, element) in (field.offset as usize..).zip(value) {
            let element = with_globals(graph, element, &self.globals);
            self.globals[word] = Some(element);
            let bits = graph.input(Input::Global(word), Type::Integer);
            read_back.push(graph.reinterpret(bits, field.scalar()));
        }
        Ok(read_back)
    }

    fn set_field(&mut self, name: &str, expression: &Expression) -> Result<Vector> {
        let Some(place) = self.places.iter().find(|place| place.name == name) else {
            let globals = self.records.globals.iter().map(|(name, _)| *name);
            let kind = format!("{:?} field", self.variant);
            return Err(unknown(&kind, name, self.places.iter().map(|place| place.name).chain(globals)));
        };
        if let Some(other) = self.overlapping(place) {
            return Err(fault(
                name,
                format!("`{name}` overlaps `{other}`, which is written above"),
                "write each bit once",
            ));
        }
        let (placed, field) = (place.placed, &place.placed.field);
        let value = self.lowering.numbers(&self.scope, expression)?;
        let value = self.lowering.coerce(expression.text, &value, field.scalar(), field.elements())?;
        let uses = value.iter().fold(0, |uses, &element| uses | self.lowering.graph[element].uses);
        if place.is_reference() && uses & !(uses::THIS | uses::NODE) != 0 {
            return Err(fault(
                expression.text,
                "a reference cannot depend on this",
                "use `this`, `node.first` or the like",
            ));
        }
        if uses & uses::LANE != 0 && field.array(true).0 == 1 {
            let hint = format!("declare `{}` as an array of `width`", placed.name);
            return Err(fault(expression.text, "this differs from child to child", hint));
        }
        self.written.push((place.clone(), value.clone()));
        Ok(value)
    }

    /// The name of a written place that shares bits with this one.
    fn overlapping(&self, place: &Place<'a>) -> Option<&'a str> {
        self.written.iter().find(|(other, _)| other.overlaps(place)).map(|(other, _)| other.name)
    }

    /// The bits of the grid and the globals, which must all be set. No grid is the one that changes nothing.
    fn globals(&mut self, blamed: &str) -> Result<Vector> {
        let is_unset = |(_, field): &&(&str, super::Field)| self.globals[field.offset as usize].is_none();
        if let Some((name, _)) = self.records.globals.iter().find(is_unset) {
            return Err(fault(blamed, format!("the global `{name}` is unwritten"), format!("add `{name} = ...;`")));
        }
        let graph = &mut self.lowering.graph;
        let word = |(index, value): (usize, &Option<Value>)| {
            let value = value.unwrap_or_else(|| graph.float(if index < 3 { 0.0 } else { 1.0 }));
            graph.reinterpret(value, Type::Integer)
        };
        Ok(self.globals.iter().enumerate().map(word).collect())
    }

    /// A reference without ranges may be left to be `this`.
    fn check_written(&self, blamed: &str) -> Result<()> {
        let is_plain_reference = |place: &Place| place.is_reference() && place.placed.ranges.is_empty();
        let is_innermost = |place: &Place| place.placed.ranges.is_empty() || place.name != place.placed.name;
        let is_unwritten = |place: &&Place<'a>| is_innermost(place) && self.overlapping(place).is_none();
        if let Some(place) = self.places.iter().filter(is_unwritten).find(|place| !is_plain_reference(place)) {
            let cause = format!("`{}` is unwritten in {:?} nodes", place.name, self.variant);
            return Err(fault(blamed, cause, format!("add `{} = ...;`", place.name)));
        }
        Ok(())
    }
}

/// `value`, with each global that it reads replaced by what that was set to: all are computed in one function.
fn with_globals(graph: &mut Graph, value: Value, globals: &[Option<Value>]) -> Value {
    let (function, mut copies) = (slice(&graph.operations, &[value]), Vec::<Value>::new());
    for operation in &function.operations {
        let operands: Vector = operation.operands.iter().map(|&operand| copies[operand]).collect();
        copies.push(match operation.code {
            Code::Input(Input::Global(word)) => {
                graph.reinterpret(globals[word].expect("a global is in scope only once it is set"), Type::Integer)
            }
            code if operands.is_empty() => graph.intern(code, operation.result, &[]),
            code => graph.add(code, &operands),
        });
    }
    copies[function.outputs[0]]
}
