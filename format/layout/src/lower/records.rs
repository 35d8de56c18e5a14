//! Gives each field its bits, and each group its tables.

use std::ops::Range;

use super::expression::MAX_ELEMENTS;
use crate::diagnostic::{Result, fault, misplaced, repeated, unknown};
use crate::ir::{Code, Graph, Input, Type, Value};
use crate::syntax::{self, Arm, Half, Item, ItemKind, Storage};
use crate::{MAX_GLOBALS, Table, Variant};

const MAX_FIELDS: usize = 64;

/// A stored scalar or array.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub name: String,
    pub is_float: bool,
    /// The size of an element. Of 64 bits only the low 32 are used.
    pub bits: u32,
    /// The lengths of its arrays, innermost first, and whether each has an element for each child.
    pub lengths: Vec<(u32, bool)>,
    /// Its first bit in a record.
    pub offset: u32,
    /// The bits of a record that a tile repeats as one: its own, or those of the union that it is in.
    pub span: Range<u32>,
    /// The arm of the split that it is in.
    pub only: Option<Variant>,
    pub ranges: Vec<(String, Range<u32>)>,
}

/// Where a field is declared, and where it is stored.
pub struct Placed<'s> {
    pub name: &'s str,
    pub ranges: &'s [(&'s str, Range<u32>)],
    pub group: &'s str,
    pub table: usize,
    pub field: Field,
}

#[derive(Default)]
pub struct Records<'s> {
    pub width: u32,
    pub tables: Vec<Table>,
    pub fields: Vec<Placed<'s>>,
    /// The grid's two vectors and the globals, each at the [`Input::Global`] that its offset counts.
    pub globals: Vec<(&'s str, Field)>,
    pub global_words: usize,
    pub reference: Option<Placed<'s>>,
}

/// The words of [`Input::Global`] that are the grid's.
pub const GRID_WORDS: usize = 6;

impl Field {
    fn new(name: &str, declared: &syntax::Type, width: u32) -> Result<Self> {
        let (scalar, length) = declared.base.split_once('x').map_or((declared.base, None), |(a, b)| (a, Some(b)));
        let is_float = scalar == "f32";
        let bits = if is_float { Some(32) } else { scalar.strip_prefix('u').and_then(|bits| bits.parse().ok()) };
        let (Some(bits @ (1..=32 | 64)), Ok(length)) = (bits, length.map(str::parse).transpose()) else {
            let hint = "there are `u1` to `u32`, `u64` and `f32`, and vectors such as `f32x3`";
            return Err(fault(declared.base, format!("unknown type `{}`", declared.base), hint));
        };
        let lengths = length.map(Some).into_iter().chain(declared.lengths.iter().copied());
        let lengths: Vec<_> = lengths.map(|length| (length.unwrap_or(width), length.is_none())).collect();
        let is_sound = matches!(lengths[..], [] | [_] | [(_, true), (_, false)] | [(_, false), (_, true)]);
        if !is_sound || lengths.iter().any(|&(length, _)| !(1..=MAX_ELEMENTS).contains(&(length as usize))) {
            let hint = "a field has at most one array of 1 to 8 and one of `width`";
            return Err(fault(name, format!("`{name}` has too many elements, or none"), hint));
        }
        let ranges = declared.ranges.iter().map(|(name, range)| (name.to_string(), range.clone())).collect();
        let field = Self { name: name.into(), is_float, bits, lengths, ranges, ..Self::default() };
        field.check_ranges(name, &declared.ranges).map(|()| field)
    }

    fn check_ranges(&self, name: &str, ranges: &[(&str, Range<u32>)]) -> Result<()> {
        let bits = if self.is_float { 0 } else { self.bits.min(32) };
        for (index, (part, range)) in ranges.iter().enumerate() {
            if range.end > bits {
                return Err(fault(
                    part,
                    format!("`{part}` is outside `{name}`"),
                    format!("it has {bits} integer bits"),
                ));
            }
            let overlaps = |(_, other): &&(&str, Range<u32>)| other.start < range.end && range.start < other.end;
            if let Some((other, taken)) = ranges[..index].iter().find(overlaps) {
                let hint = format!("`{other}` has bits {taken:?}, and a range leaves out its end");
                return Err(fault(part, format!("`{part}` overlaps `{other}`"), hint));
            }
        }
        match (0..bits).find(|bit| !ranges.is_empty() && !ranges.iter().any(|(_, range)| range.contains(bit))) {
            Some(bit) => Err(fault(name, format!("bit {bit} of `{name}` is in no range"), "name spare bits `_`")),
            None => Ok(()),
        }
    }

    pub(crate) fn scalar(&self) -> Type {
        if self.is_float { Type::Float } else { Type::Integer }
    }

    pub fn size(&self) -> u32 {
        self.lengths.iter().fold(self.bits, |size, (length, _)| size * length)
    }

    /// The length of the array over children, or of the other one, and the bits between its elements.
    pub fn array(&self, per_child: bool) -> (u32, u32) {
        let Some(at) = self.lengths.iter().position(|&(_, each)| each == per_child) else { return (1, 0) };
        (self.lengths[at].0, self.lengths[..at].iter().fold(self.bits, |size, (length, _)| size * length))
    }

    pub fn elements(&self) -> usize {
        self.array(false).0 as usize
    }

    /// Its first bit in a row, for the tile's first record.
    pub fn start(&self, tile: u32) -> u32 {
        self.offset + self.span.start * (tile - 1)
    }

    /// Where an element starts in its row, for the record `index` and the current lane.
    pub(crate) fn position(&self, graph: &mut Graph, tile: u32, index: Value, element: usize) -> Value {
        let (slot, lane) = (graph.with(Code::And, index, tile - 1), graph.input(Input::Lane, Type::Integer));
        let by_slot = graph.with(Code::Multiply, slot, self.span.len() as u32);
        let by_lane = graph.with(Code::Multiply, lane, self.array(true).1);
        let moving = graph.add(Code::Add, &[by_slot, by_lane]);
        graph.with(Code::Add, moving, self.start(tile) + element as u32 * self.array(false).1)
    }

    /// Whether an element that has no fixed place would lie across two words.
    fn straddles(&self, tile: u32) -> bool {
        let starts = (0..tile).map(|slot| self.start(tile) + slot * self.span.len() as u32);
        let mut elements = starts.flat_map(|start| (start..start + self.size()).step_by(self.bits as usize));
        (tile > 1 || self.array(true).0 > 1) && elements.any(|bit| bit % 32 + self.bits.min(32) > 32)
    }
}

impl<'s> Records<'s> {
    pub fn place(layout: &'s Half<'s>, width: u32) -> Result<Self> {
        let mut records = Self { width, ..Self::default() };
        let (arms, mut groups) = (arms(&layout.items), Vec::new());
        for Item { name, kind } in &layout.items {
            match kind {
                ItemKind::Grid(step) => records.grid(name, step)?,
                ItemKind::Global(declared) => records.global(name, Field::new(name, declared, width)?)?,
                ItemKind::Field(declared) if *name == "reference" && records.reference.is_none() => {
                    let field = Field::new(name, declared, width)?;
                    if field.is_float || !field.lengths.is_empty() {
                        return Err(fault(declared.base, "a reference is one integer", "write `reference: u32;`"));
                    }
                    records.reference = Some(Placed { name, ranges: &declared.ranges, group: "", table: 0, field });
                }
                ItemKind::Field(_) => return Err(misplaced(name, "put the field in a `group`, or make it `global`")),
                ItemKind::Group { .. } if groups.contains(name) => return Err(repeated(name)),
                ItemKind::Group { storage, by, items } => {
                    groups.push(name);
                    let mut users = arms.iter().filter(|arm| arm.from.as_ref().is_some_and(|from| from.0 == *name));
                    let holds = match (by, users.next(), users.next()) {
                        (Some(_), None, _) => None,
                        (None, Some(arm), None) => Some(arm.variant),
                        _ => {
                            check_sources(&arms, &layout.items)?;
                            let hint = "give it `by this`, or let one arm of the split be `from` it";
                            return Err(fault(name, format!("`{name}` must be read in exactly one way"), hint));
                        }
                    };
                    records.group(name, *storage, holds, items)?;
                }
                _ => {}
            }
        }
        check_sources(&arms, &layout.items)?;
        if !(1..=MAX_GLOBALS).contains(&records.tables.len()) || records.fields.len() > MAX_FIELDS {
            let hint = format!("a layout has 1 to {MAX_GLOBALS} groups or SoA fields, and up to {MAX_FIELDS} fields");
            return Err(fault(layout.title, "there are too many fields, or none", hint));
        }
        Ok(records)
    }

    fn grid(&mut self, origin: &'s str, step: &'s str) -> Result<()> {
        if self.has_grid() {
            return Err(fault(origin, "this is a second grid", "a piece has one: make these `global`"));
        }
        let vector = Field { is_float: true, bits: 32, lengths: vec![(3, false)], ..Field::default() };
        self.globals.extend([(origin, vector.clone()), (step, Field { offset: 3, ..vector })]);
        Ok(())
    }

    pub fn has_grid(&self) -> bool {
        self.globals.iter().any(|(_, field)| field.offset == 0)
    }

    fn global(&mut self, name: &'s str, field: Field) -> Result<()> {
        let offset = (GRID_WORDS + self.global_words) as u32;
        self.global_words += field.elements();
        if field.bits != 32 || field.array(true).0 > 1 || !field.ranges.is_empty() || self.global_words > MAX_GLOBALS {
            let hint = format!("globals are `u32`, `f32` and vectors of them, and {MAX_GLOBALS} words in all");
            return Err(fault(name, format!("`{name}` cannot be a global"), hint));
        }
        self.globals.push((name, Field { offset, ..field }));
        Ok(())
    }

    /// Lays `items` out from bit `offset`, and returns where they end.
    fn lay_out(&mut self, group: &'s str, items: &'s [Item], only: Option<Variant>, mut offset: u32) -> Result<u32> {
        for Item { name, kind } in items {
            if let ItemKind::Field(declared) = kind {
                let field = Field::new(name, declared, self.width)?;
                let field = Field { offset, span: offset..offset + field.size(), only, ..field };
                offset = field.span.end;
                self.fields.push(Placed { name, ranges: &declared.ranges, group, table: self.tables.len(), field });
            } else if let ItemKind::Split(_, arms) = kind {
                let (start, first, mut ends) = (offset, self.fields.len(), Vec::new());
                for arm in arms {
                    ends.push(self.lay_out(group, &arm.items, Some(arm.variant), offset)?);
                }
                offset = ends.iter().copied().max().unwrap_or(offset);
                self.fields[first..].iter_mut().for_each(|placed| placed.field.span = start..offset);
                if let Some((arm, end)) = arms.iter().zip(ends).find(|(_, end)| *end < offset) {
                    let cause = format!("this arm leaves {} bits of the union unwritten", offset - end);
                    return Err(fault(arm.text, cause, "fill them with a field named `_`, which holds zeros"));
                }
            }
        }
        Ok(offset)
    }

    fn group(&mut self, name: &'s str, storage: Storage, holds: Option<Variant>, items: &'s [Item]) -> Result<()> {
        let (first, size) = (self.fields.len(), self.lay_out(name, items, None, 0)?);
        if let Storage::Tiles(tile) = storage {
            if size == 0 || !(size * tile).is_multiple_of(32) {
                let hint = format!("pad it to whole words with `_: u{};`", 32 - size % 32);
                return Err(fault(name, format!("a record of `{name}` has {size} bits"), hint));
            }
            return self.table(name.into(), first..self.fields.len(), tile, size, holds);
        }
        for index in first..self.fields.len() {
            let Placed { name: column, table, field, .. } = &mut self.fields[index];
            (field.offset, field.span, *table) = (0, 0..field.size(), self.tables.len());
            // The fewest records that fill whole words.
            let (title, size) = (format!("{name}_{column}"), field.size());
            self.table(title, index..index + 1, 32 >> size.trailing_zeros().min(5), size, holds)?;
        }
        Ok(())
    }

    fn table(
        &mut self,
        name: String,
        fields: Range<usize>,
        tile: u32,
        size: u32,
        holds: Option<Variant>,
    ) -> Result<()> {
        let fields = &self.fields[fields];
        if let Some(Placed { name, .. }) = fields.iter().find(|placed| placed.field.straddles(tile)) {
            let hint = "in tiles, columns and arrays of `width`, use aligned sizes such as `u8` and `u16`";
            return Err(fault(name, format!("an element of `{name}` would lie across two words"), hint));
        }
        let fields = fields.iter().map(|placed| placed.field.clone()).collect();
        self.tables.push(Table { name, words: size * tile / 32, tile, holds, fields });
        Ok(())
    }

    /// The word of the header that says where a table starts; `None` if there is no header.
    pub fn start_of(&self, table: usize) -> Option<usize> {
        (self.global_words > 0 || self.tables.len() > 1).then_some(self.global_words + table)
    }
}

/// The arms of every split, at the top or in a group.
fn arms<'s>(items: &'s [Item<'s>]) -> Vec<&'s Arm<'s>> {
    let of = |item: &'s Item| match &item.kind {
        ItemKind::Split(_, arms) => arms.iter().collect(),
        ItemKind::Group { items, .. } => arms(items),
        _ => Vec::new(),
    };
    items.iter().flat_map(of).collect()
}

fn check_sources(arms: &[&Arm], items: &[Item]) -> Result<()> {
    let groups = items.iter().filter(|item| matches!(item.kind, ItemKind::Group { .. })).map(|item| item.name);
    let mut sources = arms.iter().filter_map(|arm| Some(arm.from.as_ref()?.0));
    let missing = sources.find(|source| !groups.clone().any(|group| group == *source));
    missing.map_or(Ok(()), |source| Err(unknown("group", source, groups)))
}
