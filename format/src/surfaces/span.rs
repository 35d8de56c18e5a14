//! Leads from a triangle's id to the number of a record. The copies of a mesh share their records.

#[cfg(feature = "pack")]
use {alloc::vec::Vec, core::ops::Range};

/// Four words, as a shader reads them.
pub type Row = [u32; 4];

/// Spans of ids in order, after an index that says which of them to search.
///
/// The words of the index are a shift, the number of buckets, and then for each bucket, and for one more, the row of the
/// span that holds its first id. A span's row is its first id, the period with which its records repeat, how many ids
/// of each period have a record, and the first of those records.
#[derive(Clone, Copy)]
pub struct SpanTable<'a>(pub &'a [Row]);

impl SpanTable<'_> {
    /// `None` for an id without a record.
    #[inline(always)]
    pub fn record(self, id: u32) -> Option<u32> {
        let &[shift, buckets, ..] = self.0.first()?;
        let bucket = id.wrapping_shr(shift).min(buckets.wrapping_sub(1)) as usize;
        let &[first, last] = self.0.as_flattened()[2..].get(bucket..)?.first_chunk()?;
        let spans = self.0.get(first as usize..=last as usize)?;
        let &[first_id, period, count, record] = match spans {
            [only] => only,
            [first, second] => {
                if second[0] <= id {
                    second
                } else {
                    first
                }
            }
            _ => &spans[spans.get(1..)?.partition_point(|span| span[0] <= id)],
        };
        let offset = id.wrapping_sub(first_id);
        let offset = if offset < period { offset } else { offset.checked_rem(period)? };
        (offset < count).then(|| record.wrapping_add(offset))
    }

    /// The rows after the index, or `None` if the index is not the one that they should have.
    #[cfg(feature = "pack")]
    pub fn spans(&self) -> Option<&[Row]> {
        let Some(&[_, _, first, _]) = self.0.first() else { return Some(&[]) };
        let spans = self.0.get(first as usize..)?;
        (spans.first()?[0] == 0 && spans.is_sorted_by(|a, b| a[0] < b[0]) && indexed(spans) == self.0).then_some(spans)
    }
}

/// Makes a [`SpanTable`].
#[cfg(feature = "pack")]
#[derive(Default)]
pub struct SpanList(Vec<(Range<u32>, [u32; 3])>);

#[cfg(feature = "pack")]
impl SpanList {
    /// Gives the first `count` of every `period` of these ids the records from `record` on. They come after all others.
    pub fn push(&mut self, ids: Range<u32>, period: u32, count: u32, record: u32) {
        match self.0.last_mut() {
            Some((last, rule)) if *rule == [period, count, record] && ids.start - (last.end - count) == period => {
                last.end = ids.end;
            }
            _ => self.0.push((ids, [period, count, record])),
        }
    }

    /// The rows of the table: none if there is no span.
    pub fn table(&self) -> Vec<Row> {
        let gap = |first_id| [first_id, u32::MAX, 0, 0];
        let mut spans = Vec::from([gap(0)]);
        for (ids, [period, count, record]) in self.0.iter().cloned() {
            spans.pop_if(|last| last[0] == ids.start);
            let repeats = ids.end - ids.start > count;
            spans.push([ids.start, if repeats { period } else { u32::MAX }, count, record]);
            spans.extend(repeats.then(|| gap(ids.end)));
        }
        if self.0.is_empty() { Vec::new() } else { indexed(&spans) }
    }
}

/// With no more buckets than spans.
#[cfg(feature = "pack")]
fn indexed(spans: &[Row]) -> Vec<Row> {
    let last_id = spans[spans.len() - 1][0];
    let shift = u32::BITS - (last_id / spans.len() as u32).leading_zeros();
    let buckets = (last_id >> shift) + 1;
    let rows = (buckets + 3).div_ceil(4);
    let row_of =
        |bucket: u32| rows + spans.partition_point(|it| u64::from(it[0]) <= u64::from(bucket) << shift) as u32 - 1;
    let mut words = Vec::from_iter([shift, buckets].into_iter().chain((0..=buckets).map(row_of)));
    words.resize(4 * rows as usize, 0);
    [words.as_chunks().0, spans].concat()
}

#[cfg(all(test, feature = "pack"))]
mod tests {
    use super::*;

    #[test]
    fn copies_share_records_and_other_ids_have_none() {
        let mut list = SpanList::default();
        list.push(3..5, 2, 2, 0);
        [10, 15, 20, 30].into_iter().for_each(|first| list.push(first..first + 2, 5, 2, 2));
        list.push(u32::MAX - 3..u32::MAX, 1, 1, 9);
        let rows = list.table();
        let records = (0..50).chain(u32::MAX - 5..=u32::MAX).filter_map(|id| Some((id, SpanTable(&rows).record(id)?)));
        let copies = [10, 15, 20, 30].into_iter().flat_map(|id| [(id, 2), (id + 1, 3)]);
        let last = (u32::MAX - 3..u32::MAX).map(|id| (id, 9));
        assert!(records.eq([(3, 0), (4, 1)].into_iter().chain(copies).chain(last)));
        assert_eq!(SpanTable(&rows).spans().map(<[Row]>::len), Some(7));
    }
}
