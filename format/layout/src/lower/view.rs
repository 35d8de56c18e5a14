//! Lowers the layout half: from a reference and the words to `Interior | Leaf`.

use super::expression::Vector;
use super::records::{GRID_WORDS, Placed};
use super::split::Test;
use super::{Lowering, Records, Scope};
use crate::diagnostic::{Result, fault, misplaced};
use crate::ir::{Code, Graph, Input, Type, Value, uses};
use crate::syntax::{Arm, Expression, Half, Item, ItemKind};
use crate::{MAX_CARRIED, Variant, View};

/// The names in the layout half that must be constants.
const SETTINGS: [&str; 4] = ["width", "triangles", "max_leaf", "unused"];

pub struct Meaning {
    pub view: View,
    pub child_boxes: bool,
    pub carried_words: usize,
    /// Each `parent.x`.
    pub parent: Vec<(String, Vector)>,
}

struct Carry<'s> {
    name: &'s str,
    at_root: Vector,
    given: Vector,
}

struct Split<'s> {
    tag: &'s Expression<'s>,
    arms: &'s [Arm<'s>],
    /// The group that it is in, and the index of the record there.
    within: Option<(&'s str, Value)>,
}

struct Reader<'a, 's> {
    lowering: &'a mut Lowering<'s>,
    records: &'a Records<'s>,
    layout: &'s Half<'s>,
    carries: Vec<Carry<'s>>,
    split: Option<Split<'s>>,
    /// The first row that an interior node reads.
    first_row: Option<Value>,
}

pub fn lower<'s>(
    lowering: &mut Lowering<'s>,
    records: &Records<'s>,
    layout: &'s Half<'s>,
    unused: Option<u32>,
) -> Result<Meaning> {
    let mut reader = Reader { lowering, records, layout, carries: Vec::new(), split: None, first_row: None };
    let mut shared = reader.given(unused)?;
    reader.top(&mut shared)?;
    let hint = "add `split tag { 0 => Interior { ... } _ => Leaf { ... } }`";
    let split = reader.split.take().ok_or_else(|| fault(layout.title, "nothing says which nodes are leaves", hint))?;
    let meaning = reader.cases(&shared, &split)?;
    if unused.is_none() && (meaning.child_boxes || records.width > 2) {
        let hint = "give the reference that marks it, as in `unused = 0xffffffff;`";
        return Err(fault(layout.title, "a node of this layout can have a lane without a child", hint));
    }
    Ok(meaning)
}

fn header_word(graph: &mut Graph, word: usize) -> Value {
    let at = [graph.integer(0), graph.integer(word as u32)];
    let row = graph.add(Code::Row(1), &at);
    graph.with(Code::Word, row, 0)
}

/// Reads `bits` bits of a row, from `position`.
fn load(graph: &mut Graph, row: Value, position: Value, bits: u32) -> Value {
    let index = graph.with(Code::ShiftRight, position, 5);
    let word = graph.add(Code::Word, &[row, index]);
    let shifted = match graph[position].constant().map(|position| position % 32) {
        Some(shift) if shift + bits <= 32 => return graph.bits(word, shift, bits),
        None if bits == 32 => return word,
        None => graph.add(Code::ShiftRight, &[word, position]),
        Some(shift) => {
            let index = graph.with(Code::Add, index, 1);
            let next = graph.add(Code::Word, &[row, index]);
            let halves = [graph.with(Code::ShiftRight, word, shift), graph.with(Code::ShiftLeft, next, 32 - shift)];
            graph.add(Code::Or, &halves)
        }
    };
    graph.bits(shifted, 0, bits)
}

/// Defines a field's name and those of its ranges.
fn bind(graph: &mut Graph, scope: &mut Scope, placed: &Placed, value: Vector) -> Result<()> {
    for (name, range) in placed.ranges.iter().filter(|(name, _)| *name != "_") {
        let part = value.iter().map(|&whole| graph.bits(whole, range.start, range.end - range.start)).collect();
        scope.define(graph, name, part)?;
    }
    scope.define(graph, placed.name, value)
}

impl<'s> Reader<'_, 's> {
    fn given(&mut self, unused: Option<u32>) -> Result<Scope> {
        let (graph, mut scope) = (&mut self.lowering.graph, Scope::default());
        let this = graph.input(Input::This, Type::Integer);
        scope.provide("this", vec![this]);
        scope.provide("lane", vec![graph.input(Input::Lane, Type::Integer)]);
        unused.into_iter().for_each(|unused| scope.provide("unused", vec![graph.integer(unused)]));
        if let Some(reference) = &self.records.reference {
            bind(graph, &mut scope, reference, vec![this])?;
        }
        for (name, field) in &self.records.globals {
            let read = |word: usize| match word.checked_sub(GRID_WORDS) {
                None => graph.input(Input::Global(word), Type::Float),
                Some(word) => {
                    let bits = header_word(graph, word);
                    graph.reinterpret(bits, field.scalar())
                }
            };
            let value = (field.offset as usize..).take(field.elements()).map(read).collect();
            scope.define(graph, name, value)?;
        }
        Ok(scope)
    }

    fn top(&mut self, scope: &mut Scope) -> Result<()> {
        for item in &self.layout.items {
            match &item.kind {
                ItemKind::Define(_) if SETTINGS.contains(&item.name) => {}
                ItemKind::Field(_) | ItemKind::Global(_) | ItemKind::Grid(_) | ItemKind::Group { by: None, .. } => {}
                ItemKind::Group { by: Some(index), items, .. } => {
                    let index = self.index(scope, index)?;
                    self.fields(scope, item.name, None, index)?;
                    items.iter().try_for_each(|inner| self.shared_item(scope, inner, Some((item.name, index))))?;
                }
                ItemKind::Carry(at_root) => self.carry(scope, item.name, at_root)?,
                _ => self.shared_item(scope, item, None)?,
            }
        }
        Ok(())
    }

    fn shared_item(&mut self, scope: &mut Scope, item: &'s Item, within: Option<(&'s str, Value)>) -> Result<()> {
        match &item.kind {
            ItemKind::Split(tag, arms) if self.split.is_none() => self.split = Some(Split { tag, arms, within }),
            _ => self.item(scope, item, within.is_some())?,
        }
        Ok(())
    }

    fn item(&mut self, scope: &mut Scope, item: &Item, in_group: bool) -> Result<()> {
        match &item.kind {
            ItemKind::Define(value) => {
                let value = self.lowering.numbers(scope, value)?;
                scope.define(&mut self.lowering.graph, item.name, value)
            }
            ItemKind::Field(_) if in_group => Ok(()),
            ItemKind::Field(_) => Err(misplaced(item.name, "only a split inside a group has fields in its arms")),
            ItemKind::Split(..) => {
                Err(misplaced(item.name, "a layout has one split, at the top or in a group with `by`"))
            }
            _ => Err(misplaced(item.name, "write a field as `name: type;`, or a derived one as `name = value;`")),
        }
    }

    fn carry(&mut self, scope: &mut Scope, name: &'s str, at_root: &Expression) -> Result<()> {
        let (at_root, first) = (self.lowering.numbers(scope, at_root)?, self.carried().count());
        let (graph, title) = (&mut self.lowering.graph, format!("parent.{name}"));
        let varies = at_root.iter().any(|&value| graph[value].uses != 0);
        if varies || first + at_root.len() > MAX_CARRIED || scope.get(&title).is_some() {
            let hint = format!("start each name once, from constants and globals; {MAX_CARRIED} words can be carried");
            return Err(fault(name, format!("`{name}` cannot be carried like this"), hint));
        }
        let read = |(word, &value): (usize, &Value)| {
            let bits = graph.input(Input::Carried(word), Type::Integer);
            graph.reinterpret(bits, graph[value].result)
        };
        let given: Vector = (first..).zip(&at_root).map(read).collect();
        scope.provide(&title, given.clone());
        self.carries.push(Carry { name, at_root, given });
        Ok(())
    }

    fn carried(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.carries.iter().flat_map(|carry| carry.at_root.iter().zip(&carry.given))
    }

    fn index(&mut self, scope: &Scope, index: &Expression) -> Result<Value> {
        let value = self.lowering.numbers(scope, index)?;
        Ok(self.lowering.coerce(index.text, &value, Type::Integer, 1)?[0])
    }

    /// Loads the fields that record `index` of a group has in one arm, or in both.
    fn fields(&mut self, scope: &mut Scope, group: &str, only: Option<Variant>, index: Value) -> Result<()> {
        let graph = &mut self.lowering.graph;
        let wanted = |placed: &&Placed| placed.group == group && placed.field.only == only && placed.name != "_";
        for placed @ Placed { field, .. } in self.records.fields.iter().filter(wanted) {
            let table = &self.records.tables[placed.table];
            let start = match self.records.start_of(placed.table) {
                Some(word) => header_word(graph, word),
                None => graph.integer(0),
            };
            let tile = graph.with(Code::ShiftRight, index, table.tile.ilog2());
            let row = graph.add(Code::Row(table.words), &[start, tile]);
            graph.name(row, &table.name);
            if table.holds != Some(Variant::Leaf) && graph[row].uses & !uses::THIS == 0 {
                self.first_row.get_or_insert(row);
            }
            let read = |element: usize| {
                let position = field.position(graph, table.tile, index, element);
                let bits = load(graph, row, position, field.bits.min(32));
                graph.reinterpret(bits, field.scalar())
            };
            let value = (0..field.elements()).map(read).collect();
            bind(graph, scope, placed, value)?;
        }
        Ok(())
    }

    fn arm(&mut self, shared: &Scope, split: &Split<'s>, arm: &Arm, test: Test) -> Result<Scope> {
        let mut scope = shared.clone();
        if let Some((group, index)) = split.within {
            self.fields(&mut scope, group, Some(arm.variant), index)?;
        }
        if let Some((group, index)) = &arm.from {
            // Both arms always run. Every table has a row 0, which the one that is not taken reads.
            let mut indices = [self.lowering.graph.integer(0); 2];
            indices[arm.variant as usize] = self.index(&scope, index)?;
            let index = test.pick(&mut self.lowering.graph, indices);
            self.fields(&mut scope, group, None, index)?;
            for item in self.layout.items.iter().filter(|item| item.name == *group) {
                if let ItemKind::Group { items, .. } = &item.kind {
                    items.iter().try_for_each(|item| self.item(&mut scope, item, true))?;
                }
            }
        }
        arm.items.iter().try_for_each(|item| self.item(&mut scope, item, split.within.is_some()))?;
        Ok(scope)
    }

    /// One of the names that give a node its meaning.
    fn required(&mut self, (arm, scope): &(&Arm, Scope), name: &str, to: Type, length: usize) -> Result<Vector> {
        let hint = format!("give it a field of that name, or write `{name} = ...;`");
        let value = scope.get(name).ok_or_else(|| fault(arm.text, format!("this node has no `{name}`"), hint))?;
        let about = |wrong: crate::Diagnostic| fault(arm.text, format!("of its `{name}`, {}", wrong.cause), wrong.hint);
        self.lowering.coerce(arm.text, value, to, length).map_err(about)
    }

    /// The six planes of a case's box. On a grid they count cells, and the traversal applies the grid to the query.
    fn planes(&mut self, case: &(&Arm, Scope)) -> Result<Vector> {
        let planes =
            [self.required(case, "min", Type::Float, 3)?, self.required(case, "max", Type::Float, 3)?].concat();
        let graph = &self.lowering.graph;
        let beside = |value: Value, code: Code, word: usize| {
            let at = graph[value].operands.iter().position(|&x| graph[x].code == Code::Input(Input::Global(word)))?;
            (graph[value].code == code).then(|| graph[value].operands[1 - at])
        };
        let cells = |(index, &plane): (usize, &Value)| {
            beside(beside(plane, Code::FloatAdd, index % 3)?, Code::FloatMultiply, 3 + index % 3)
        };
        let off_grid = || fault(case.0.text, "this node's box is not on the grid", "write `origin + cells * step`");
        match self.records.has_grid() {
            true => planes.iter().enumerate().map(cells).collect::<Option<_>>().ok_or_else(off_grid),
            false => Ok(planes),
        }
    }

    /// The child in the current lane, and [`View::paired`].
    fn child(&mut self, interior: &(&Arm, Scope)) -> Result<(Value, bool)> {
        let children = self.required(interior, "children", Type::Integer, self.records.width as usize)?;
        let graph = &mut self.lowering.graph;
        let lane = graph.input(Input::Lane, Type::Integer);
        let paired = graph.with(Code::Add, children[0], 1) == children[1];
        let child = (1..).zip(&children[1..]).fold(children[0], |earlier, (number, &child)| {
            let is_this = graph.with(Code::Equal, lane, number);
            graph.add(Code::Select, &[is_this, child, earlier])
        });
        Ok((child, paired))
    }

    fn cases(&mut self, shared: &Scope, split: &Split<'s>) -> Result<Meaning> {
        let tag = self.lowering.numbers(shared, split.tag)?;
        let tag = self.lowering.coerce(split.tag.text, &tag, self.lowering.graph[tag[0]].result, 1)?[0];
        let (test, arms) = Test::new(&mut self.lowering.graph, split.tag.text, tag, split.arms)?;
        let interior = (arms[0], self.arm(shared, split, arms[0], test)?);
        let leaf = (arms[1], self.arm(shared, split, arms[1], test)?);

        let ((child, paired), planes) = (self.child(&interior)?, self.planes(&interior)?);
        let child_boxes = planes.iter().any(|&plane| self.lowering.graph[plane].uses & uses::LANE != 0);
        let leaf_planes = if child_boxes { Vec::new() } else { self.planes(&leaf)? };
        let is_float = leaf.1.get("count").is_some_and(|count| self.lowering.graph[count[0]].result == Type::Float);
        let stored_count = self.required(&leaf, "count", if is_float { Type::Float } else { Type::Integer }, 1)?[0];
        let first = self.required(&leaf, "first", Type::Integer, 1)?[0];
        let mut passed = Vec::new();
        for index in 0..self.carries.len() {
            let Carry { name, given, .. } = &self.carries[index];
            passed.extend(self.required(&interior, name, self.lowering.graph[given[0]].result, given.len())?);
        }
        let carried: Vec<_> = self.carried().map(|(&at_root, &given)| (at_root, given)).collect();
        let zero = self.lowering.graph.integer(0);
        let start =
            shared.get("root").map_or(Ok(vec![zero]), |_| self.required(&interior, "root", Type::Integer, 1))?;

        let graph = &mut self.lowering.graph;
        let this = graph.input(Input::This, Type::Integer);
        let count = graph.convert(stored_count, Type::Integer);
        let is_zero_inside = stored_count == tag && arms[0].pattern == Some(0..1);
        let mut describe = vec![if is_zero_inside { count } else { test.pick(graph, [zero, count]) }, first];
        describe.extend(planes.iter().zip(leaf_planes).map(|(&inside, leaf)| test.pick(graph, [inside, leaf])));
        let (mut root, mut descend) = (start, vec![test.pick(graph, [child, this])]);
        for ((at_root, given), passed) in carried.iter().zip(passed) {
            let passed = test.pick(graph, [passed, *given]);
            root.push(graph.reinterpret(*at_root, Type::Integer));
            descend.push(graph.reinterpret(passed, Type::Integer));
        }
        descend.extend(planes.iter().filter(|_| child_boxes));
        let offset = self.first_row.map_or(zero, |row| offset_of(graph, row));

        let title = self.layout.title;
        for (outputs, forbidden, cause, hint) in [
            (&root, u8::MAX, "`root` depends on the node", "make it of constants and globals"),
            (
                &describe,
                uses::LANE,
                "the tag or a leaf differs from child to child",
                "keep `width` arrays for children",
            ),
            (&[&describe[..], &descend].concat(), uses::GLOBAL, "the grid is used outside a box", "use a `global`"),
        ] {
            if outputs.iter().any(|&output| graph[output].uses & forbidden != 0) {
                return Err(fault(title, cause, hint));
            }
        }
        let function = |outputs: &[Value]| self.lowering.function(title, outputs);
        let view = View {
            root: function(&root)?,
            descend: function(&descend)?,
            describe: function(&describe)?,
            child: function(&descend[..1])?,
            offset: function(&[offset])?,
            paired,
        };
        let parent = self.carries.iter().map(|carry| (format!("parent.{}", carry.name), carry.given.clone())).collect();
        Ok(Meaning { view, child_boxes, carried_words: carried.len(), parent })
    }
}

fn offset_of(graph: &mut Graph, row: Value) -> Value {
    let (Code::Row(words), &[start, index]) = (graph[row].code, &graph[row].operands[..]) else { return row };
    let within = graph.with(Code::Multiply, index, words);
    graph.add(Code::Add, &[start, within])
}
