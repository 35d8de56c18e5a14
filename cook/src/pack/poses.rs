//! Packs where each node stands. One that is an instance has its matrix in its placement already.

use std::collections::HashMap;

use bvhcook_format::writer::Draft;
use bvhcook_format::{NONE, Placement, Transform, node_pose};

use crate::flatten::plan::Plan;
use crate::scene::NodePose;

/// The section belongs to `owner`, as the placements do.
pub fn section(plan: &Plan, placements: &[Placement], owner: &str) -> Option<Draft> {
    let (numbering, mut words) = (plan.numbering, vec![NONE; plan.nodes.last().map_or(0, |&last| last as usize + 1)]);
    for (placement, index) in placements.iter().zip(0..).filter(|(it, _)| it.flags & Placement::TRANSFORMED != 0) {
        let node = plan.runs[plan.runs.partition_point(|run| run.first_id <= placement.first_id) - 1].node as usize;
        if numbering.scene.nodes[node].instances.is_none() && numbering.scene.nodes[node].pose == NodePose::AsPlaced {
            words[node] = index << 2 | node_pose::PLACEMENT;
        }
    }
    let mut known = HashMap::new();
    for &node in plan.nodes {
        if words[node as usize] != NONE {
            continue;
        }
        let Some(pose) = numbering.stated_pose(node) else { continue };
        let rows = pose.0.map(|row| row.map(|value| value as f32 + 0.0));
        if !rows.as_flattened().iter().all(|value| value.is_finite()) {
            continue;
        }
        let (kind, values) = match rows.map(|[x, y, z, _]| [x, y, z, 0.0].map(f64::from)) == Transform::IDENTITY.0 {
            true => (node_pose::TRANSLATION, Vec::from(rows.map(|row| row[3].to_bits()))),
            false => (node_pose::MATRIX, Vec::from_iter(rows.as_flattened().iter().map(|value| value.to_bits()))),
        };
        words[node as usize] = *known.entry(values).or_insert_with_key(|values| {
            words.extend(values);
            ((words.len() - values.len()) as u32) << 2 | kind
        });
    }
    Draft::optional(owner, "node-poses", &words)
}
