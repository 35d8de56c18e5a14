//! Keeps what flattening would lose: the matrix that turns each copy's normals.

use bvhcook_format::surfaces::SpanList;
use bvhcook_format::writer::Draft;

use crate::flatten::plan::{Plan, PrimitiveCopy};

type Frame = [[f32; 4]; 3];

const UNTURNED: Frame = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

/// The sections belong to `owner`, as the plan's placements do.
pub fn sections(plan: &Plan, owner: &str) -> impl Iterator<Item = Draft> {
    let has_normals =
        |it: &&PrimitiveCopy| !it.primitive.surface.normals.is_empty() && !it.primitive.triangles.is_empty();
    let mut copies = Vec::from_iter(plan.groups.iter().flat_map(|group| &group.copies).filter(has_normals));
    copies.sort_by_key(|copy| copy.first_id);
    let (mut spans, mut frames) = (SpanList::default(), Vec::new());
    for &PrimitiveCopy { primitive, transform, first_id, .. } in copies {
        // The inverse transpose, but for its length.
        let cofactors = transform.cofactors();
        let largest = cofactors.as_flattened().iter().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
        let scale = if transform.determinant() < 0.0 { -largest } else { largest };
        let frame = cofactors.map(|[x, y, z]| [x, y, z, 0.0].map(|value| (value / scale) as f32 + 0.0));
        if frame != UNTURNED {
            frames.extend((frames.last() != Some(&frame)).then_some(frame));
            spans.push(first_id..first_id + primitive.triangles.len() as u32, 1, 1, frames.len() as u32 - 1);
        }
    }
    [Draft::optional(owner, "frame-spans", &spans.table()), Draft::optional(owner, "frames", &frames)]
        .into_iter()
        .flatten()
}
