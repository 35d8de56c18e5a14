//! Chooses the triangles that get a record, and numbers them. A mesh has its records once, however it is placed.

use std::collections::BTreeMap;
use std::ops::Range;

use bvhcook_format::surfaces::SpanList;
use rayon::prelude::*;

use crate::Scene;
use crate::flatten::numbering::MeshCopy;
use crate::scene::Primitive;

/// The triangles of the primitives that need records.
pub struct Wanted(BTreeMap<u32, WantedMesh>);

struct WantedMesh {
    /// The first triangle of each of its primitives.
    starts: Vec<u32>,
    /// Ascending, and with gaps between.
    ranges: Vec<Range<u32>>,
}

/// Triangles in the order of their records, and the way from an id to each.
#[derive(Default)]
pub struct Records<'a> {
    pub spans: SpanList,
    /// Each with its number in its primitive.
    pub triangles: Vec<(&'a Primitive, u32)>,
}

impl Wanted {
    pub fn new(scene: &Scene, is_wanted: impl Fn(&Primitive) -> bool + Sync) -> Self {
        let meshes = scene.meshes.par_iter().enumerate().filter_map(|(index, mesh)| {
            let (mut starts, mut ranges, mut end) = (Vec::new(), Vec::<Range<u32>>::new(), 0);
            for primitive in &mesh.primitives {
                let start = end;
                end += primitive.triangles.len() as u32;
                starts.push(start);
                if start < end && is_wanted(primitive) {
                    let joined = ranges.pop_if(|last| last.end == start);
                    ranges.push(joined.map_or(start, |last| last.start)..end);
                }
            }
            (!ranges.is_empty()).then_some((index as u32, WantedMesh { starts, ranges }))
        });
        Self(meshes.collect())
    }

    pub fn records<'a, 'c>(&self, scene: &'a Scene, copies: impl Iterator<Item = MeshCopy<'c>> + Clone) -> Records<'a> {
        let mut records = Records::default();
        if self.0.is_empty() {
            return records;
        }
        let (mut whole_copies, mut shared) = (BTreeMap::<u32, u64>::new(), BTreeMap::new());
        copies.clone().filter(|it| it.subset.is_none()).for_each(|it| *whole_copies.entry(it.mesh).or_default() += 1);
        for (copy, WantedMesh { starts, ranges }) in copies.filter_map(|copy| Some((copy, self.0.get(&copy.mesh)?))) {
            let (first_id, period) = (copy.first_id(), copy.run.ids_per_instance);
            let mut add = |range: &Range<u32>| {
                let first_record = records.triangles.len() as u32;
                records.triangles.extend(range.clone().map(|triangle| {
                    let at = starts.partition_point(|&start| start <= triangle) - 1;
                    (&scene.meshes[copy.mesh as usize].primitives[at], triangle - starts[at])
                }));
                first_record
            };
            let mut span = |Range { start, end }, record| {
                records.spans.push(first_id + start..first_id + end, period, end - start, record);
            };
            match copy.subset {
                // One span for each copy, whatever lies between its primitives, keeps a forest's table small.
                None if whole_copies[&copy.mesh] > 1 => {
                    let all = ranges[0].start..ranges[ranges.len() - 1].end;
                    span(all.clone(), *shared.entry(copy.mesh).or_insert_with(|| add(&all)));
                }
                None => ranges.iter().for_each(|range| span(range.clone(), add(range))),
                Some(ids) => {
                    let is_wanted = |at: &u32| {
                        ranges.get(ranges.partition_point(|it| it.end <= *at)).is_some_and(|it| it.contains(at))
                    };
                    let triangles = Vec::from_iter(ids.iter().map(|id| id - first_id).filter(is_wanted));
                    for range in triangles.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len() as u32) {
                        span(range.clone(), add(&range));
                    }
                }
            }
        }
        records
    }
}

/// A triangle's values of a per-vertex attribute, or `None` if its primitive lacks it.
pub fn corners<T: Copy>(&(primitive, triangle): &(&Primitive, u32), values: &[T]) -> Option<[T; 3]> {
    (!values.is_empty()).then(|| primitive.triangles[triangle as usize].map(|vertex| values[vertex as usize]))
}
