//! Checks the records around the pieces: names, the way back to the source, ranges, placements, parts and the top tree.
//!
//! Each check takes time in proportion to its section. What passes can be indexed without fear.

use std::array::from_fn;

use bvhcook_format::{
    Bounds, Kind, MAX_ARRAYS, MAX_DEPTH, NONE, Placement, Ref, ShortPlacement, ShortTopNode, Text, Transform, node_pose,
};
use bvhcook_loader::Tables;

use super::finding::require;
use super::{Finding, surfaces};
use crate::build::Aabb;

type Check = fn(&Tables) -> Result<(), Finding>;

pub fn check(records: &Tables) -> Result<(), Finding> {
    let checks: [(&str, Check); 9] = [
        ("strings", strings),
        ("source-nodes", nodes),
        ("materials", materials),
        ("runs", runs),
        ("pieces", pieces),
        ("placements", placements),
        ("parts", parts),
        ("extras", extras),
        ("node-poses", node_poses),
    ];
    checks.into_iter().try_for_each(|(section, check)| check(records).map_err(|found| found.in_section(section)))?;
    surfaces::check(&records.surfaces)
}

fn is_index(index: u32, count: usize) -> bool {
    index == NONE || (index as usize) < count
}

fn strings(records: &Tables) -> Result<(), Finding> {
    let layers = records.layers.len();
    require!((1..=32).contains(&layers), BadRecord, "it names {layers} layers, where 1 to 32 are allowed");
    let of_nodes = records.nodes.iter().flat_map(|node| [node.name, node.extras]);
    let texts = of_nodes.chain(records.materials.iter().map(|material| material.name));
    let texts = texts.chain(records.extras.iter().map(|extras| extras.json));
    let mut total = 0;
    for text @ Text { start, bytes } in texts.filter(|text| text.start != NONE).chain(records.layers.iter().copied()) {
        total += u64::from(bytes);
        require!(total <= records.strings.len() as u64, BadRecord, "its texts are longer than the section");
        require!(text.read(records.strings).is_some(), BadRecord, "the text at {start} is out of range or not UTF-8");
    }
    Ok(())
}

fn nodes(Tables { nodes, .. }: &Tables) -> Result<(), Finding> {
    // The node from which each one was first reached.
    let mut reached_from = vec![usize::MAX; nodes.len()];
    for start in 0..nodes.len() {
        let mut at = start;
        while reached_from[at] == usize::MAX {
            reached_from[at] = start;
            let parent = nodes[at].parent;
            require!(is_index(parent, nodes.len()), BadRecord, "the parent of node {at} does not exist");
            if parent != NONE {
                at = parent as usize;
                require!(reached_from[at] != start, BadRecord, "node {at} is its own ancestor");
            }
        }
    }
    Ok(())
}

fn materials(records: &Tables) -> Result<(), Finding> {
    for (index, material) in records.materials.iter().enumerate() {
        let known = material.double_sided <= 1 && material.alpha_mode <= 2;
        require!(known, BadRecord, "material {index} has an unknown mode");
    }
    for (index, primitive) in records.primitives.iter().enumerate() {
        let exists = is_index(primitive.material, records.materials.len());
        require!(exists, BadRecord, "the material of primitive {index} does not exist");
    }
    Ok(())
}

fn extras(Tables { extras, materials, primitives, .. }: &Tables) -> Result<(), Finding> {
    require!(extras.is_sorted_by(|a, b| (a.kind, a.index) < (b.kind, b.index)), BadRecord, "they are out of order");
    for (index, record) in extras.iter().enumerate() {
        let owners = [materials.len(), primitives.len()].get(record.kind as usize).copied().unwrap_or(0);
        require!((record.index as usize) < owners, BadRecord, "the owner of record {index} does not exist");
    }
    Ok(())
}

fn node_poses(Tables { node_poses: words, nodes, placements, .. }: &Tables) -> Result<(), Finding> {
    require!(words.is_empty() || words.len() >= nodes.len(), BadRecord, "it has fewer words than there are nodes");
    for (node, &entry) in words.iter().take(nodes.len()).enumerate() {
        let index = entry as usize >> 2;
        let are_finite = |count| {
            words.get(index..index + count).is_some_and(|some| some.iter().all(|&it| f32::from_bits(it).is_finite()))
        };
        let is_sound = match entry & 3 {
            node_pose::TRANSLATION => are_finite(3),
            node_pose::MATRIX => are_finite(12),
            node_pose::PLACEMENT => index < placements.len(),
            _ => entry == NONE,
        };
        require!(is_sound, BadRecord, "the pose of node {node} is out of range or not finite");
    }
    Ok(())
}

fn runs(Tables { runs, primitives, nodes, .. }: &Tables) -> Result<(), Finding> {
    let falls = (1..primitives.len()).filter(|&at| primitives[at].first_triangle < primitives[at - 1].first_triangle);
    let (falls, mut next_id, mut next_node) = (Vec::from_iter(falls), 0u64, 0);
    for (index, run) in runs.iter().enumerate() {
        let ids = u64::from(run.ids_per_instance) * u64::from(run.instances);
        require!(u64::from(run.first_id) >= next_id && ids > 0, BadRecord, "run {index} does not follow the last");
        next_id = u64::from(run.first_id) + ids;
        require!(next_id <= u32::MAX.into(), BadRecord, "run {index} ends past the last id");
        let node = run.node as usize;
        require!((next_node..nodes.len()).contains(&node), BadRecord, "the node of run {index} is out of order");
        next_node = node + 1;

        let first = run.first_primitive as usize;
        let own = primitives.get(first..).and_then(|rest| rest.get(..run.primitives as usize)).unwrap_or_default();
        let tile = own.first().is_some_and(|primitive| primitive.first_triangle == 0)
            && own.last().is_some_and(|primitive| primitive.first_triangle <= run.ids_per_instance)
            && falls.get(falls.partition_point(|&at| at <= first)).is_none_or(|&at| at >= first + own.len());
        require!(tile, BadRecord, "the primitives of run {index} do not share out its triangles");
    }
    Ok(())
}

fn pieces(Tables { pieces, .. }: &Tables) -> Result<(), Finding> {
    let mut ends = [0u64; MAX_ARRAYS];
    for (index, piece) in pieces.iter().enumerate() {
        for (end, [first, count]) in ends.iter_mut().zip(piece.ranges).filter(|(_, [_, count])| *count > 0) {
            require!(u64::from(first) >= *end, BadTree, "piece {index} shares its records with an earlier one");
            *end = u64::from(first) + u64::from(count);
        }
    }
    Ok(())
}

fn placements(records: &Tables) -> Result<(), Finding> {
    require!(!records.placements.is_empty(), BadPlacement, "there is no placement");
    for (index, placement) in records.placements.all().iter().enumerate() {
        let piece = records.pieces.get(placement.piece as usize);
        require!(piece.is_some(), BadPlacement, "the piece of placement {index} does not exist");
        let seen = placement.layers != 0 || piece.is_some_and(|piece| piece.triangles == 0);
        let named = u64::from(placement.layers) >> records.layers.len() == 0;
        require!(seen && named, BadPlacement, "placement {index} is in no layer, or in one without a name");
        let in_part = placement.part == NONE
            || records.parts.get(placement.part as usize).is_some_and(|part| {
                (index as u32).checked_sub(part.first_placement).is_some_and(|offset| offset < part.placements)
            });
        require!(in_part, BadPlacement, "placement {index} is not among those of its part");
        require!(matrices_agree(placement), BadPlacement, "the matrices and flags of placement {index} do not agree");
        let is_short = index >= records.placements.full.len();
        require!(
            !is_short || ShortPlacement::new(placement).is_some(),
            BadPlacement,
            "the matrix of placement {index} is not one that a short record may have"
        );
    }
    Ok(())
}

fn matrices_agree(placement: &Placement) -> bool {
    let transform = placement.transform();
    let expected = placement.with_transform(&transform);
    let is_close = |(stored, expected): (&[f32], &[f32])| {
        let size = expected[..3].iter().fold(0.0, |size: f32, value| size.max(value.abs()));
        stored.iter().zip(expected).all(|(a, b)| (a - b).abs() <= size.max(b.abs()) * f32::EPSILON)
    };
    transform.is_well_conditioned()
        && placement.flags == expected.flags
        && (0..3).all(|row| is_close((&placement.to_piece[row], &expected.to_piece[row])))
        && (0..3).all(|row| is_close((&placement.to_world[row], &expected.to_world[row])))
}

fn parts(records: &Tables) -> Result<(), Finding> {
    // Each placement lies in its part's range, so equal counts mean that no other does.
    let claimed: u64 = records.parts.iter().map(|part| u64::from(part.placements)).sum();
    let owned = records.placements.all().iter().filter(|placement| placement.part != NONE).count();
    require!(claimed == owned as u64, BadRecord, "the parts claim {claimed} placements, and own {owned}");
    for (index, part) in records.parts.iter().enumerate() {
        require!((part.node as usize) < records.nodes.len(), BadRecord, "the node of part {index} does not exist");
        let inverse = Transform(part.pose).inverse();
        let invertible = inverse.0.as_flattened().iter().all(|value| value.is_finite());
        require!(invertible, BadRecord, "the pose of part {index} has no inverse");
    }
    Ok(())
}

/// Traverses the top tree. Returns, for each placement, the space in which a query can reach it.
pub fn placement_boxes(Tables { top, placements, .. }: &Tables) -> Result<Vec<Aabb>, Finding> {
    let has_few_digits = |node: &ShortTopNode| node.step.iter().all(|step| step.to_bits() & 0xff == 0);
    require!(top.short.iter().all(has_few_digits), BadTree, "a short node's step has more than 16 digits");
    let (top, placements) = (top.all(), placements.all());
    let (mut boxes, mut opened) = (vec![None; placements.len()], vec![false; top.len()]);
    let everywhere = Aabb { min: Aabb::EMPTY.max, max: Aabb::EMPTY.min };
    let mut pending = vec![(Ref::new(Kind::Top, 0), everywhere, u32::MAX, 1)];
    while let Some((at, within, layers, depth)) = pending.pop() {
        let index = at.index();
        require!(depth <= MAX_DEPTH, TooDeep, "it is deeper than the limit of {MAX_DEPTH}");
        if at.kind() == Kind::Placement {
            require!(index < placements.len(), BadTree, "placement {index} does not exist");
            require!(boxes[index].replace(within).is_none(), BadTree, "placement {index} is in it twice");
            require!(placements[index].layers & !layers == 0, Unreachable, "it hides a layer of placement {index}");
            continue;
        }
        require!(at.kind() == Kind::Top && index < top.len(), BadTree, "a node that it refers to does not exist");
        require!(!std::mem::replace(&mut opened[index], true), BadTree, "node {index} is in it twice");
        let node = &top[index];
        for lane in (0..8).filter(|&lane| node.layers[lane] != 0) {
            let [min, max] = [0, 1].map(|side| from_fn(|axis| node.planes[axis][side][lane]));
            let is_finite = min.iter().chain(&max).all(|plane| plane.is_finite());
            require!(is_finite, BadTree, "a box of node {index} is not finite");
            let within = within.intersection(Bounds { min, max }.into());
            pending.push((Ref(node.children[lane]), within, layers & node.layers[lane], depth + 1));
        }
    }
    // A query's traversal gives up after this many.
    require!(top.len() <= placements.len() + 1, BadTree, "it has more nodes than placements");
    let reached = |(index, bounds): (usize, Option<Aabb>)| {
        require!(bounds.is_some() || placements[index].layers == 0, Unreachable, "placement {index} is not in it");
        Ok(bounds.unwrap_or(Aabb::EMPTY))
    };
    boxes.into_iter().enumerate().map(reached).collect()
}
