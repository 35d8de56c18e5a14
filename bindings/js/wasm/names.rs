//! Tells what is in a level, and where a triangle came from.

use bvhcook_loader::format::NONE;
use bvhcook_loader::{PartId, TriangleRef};

use crate::exchange::Exchange;
use crate::level::Filtered;

/// Puts the counts in `words`, and the bounds and the direction of up in `numbers`.
#[unsafe(no_mangle)]
extern "C" fn bvh_describe(Filtered { level, .. }: &Filtered, exchange: &mut Exchange) {
    let (summary, materials) = (level.summary(), level.materials().count());
    let counts =
        [summary.triangles as usize, level.layer_names().len(), level.nodes().len(), materials, level.parts().len()];
    exchange.words[..5].copy_from_slice(&counts.map(|count| count as u32));
    exchange.numbers[..9].copy_from_slice([summary.bounds.min, summary.bounds.max, level.up()].as_flattened());
}

/// Puts a name or some JSON in `text`, if there is one. The kinds are those of `Text` in `../src/names.ts`.
#[unsafe(no_mangle)]
extern "C" fn bvh_text(Filtered { level, .. }: &Filtered, exchange: &mut Exchange, kind: u32, index: u32) -> bool {
    let text = match kind {
        0 => Some(level.target()),
        1 => level.layer_names().nth(index as usize),
        2 => level.node(index).and_then(|node| node.name()),
        3 => level.node(index).and_then(|node| node.extras()),
        4 => level.material(index).and_then(|material| material.name),
        5 => level.material(index).and_then(|material| material.extras),
        6 => level.source_of_id(index).and_then(|source| source.mesh_extras()),
        _ => level.part(PartId(index)).and_then(|part| part.name()),
    };
    text.map(|text| exchange.say(text)).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn bvh_parent(Filtered { level, .. }: &Filtered, node: u32) -> u32 {
    level.node(node).and_then(|node| node.parent()).map_or(NONE, |parent| parent.index())
}

/// Puts a part's pose in `numbers`, or a node's if it has one.
#[unsafe(no_mangle)]
extern "C" fn bvh_pose(Filtered { level, .. }: &Filtered, exchange: &mut Exchange, index: u32, is_part: bool) -> bool {
    let pose = match is_part {
        true => level.part(PartId(index)).map(|part| part.pose()),
        false => level.node(index).and_then(|node| node.pose()),
    };
    pose.map(|pose| exchange.numbers[..16].copy_from_slice(pose.as_flattened())).is_some()
}

/// One of a triangle's node, instance, primitive, number and material.
#[unsafe(no_mangle)]
extern "C" fn bvh_source(Filtered { level, .. }: &Filtered, id: u32, field: usize) -> u32 {
    level.source_of_id(id).map_or(NONE, |source| {
        let material = source.material().map_or(NONE, |material| material.index);
        [source.node_index(), source.instance(), source.primitive(), source.triangle(), material][field]
    })
}

/// The triangle is in `words`, and `numbers` has a direction. That becomes the normal on its side or, for zeros, the front's.
#[unsafe(no_mangle)]
extern "C" fn bvh_normal(view: &Filtered, exchange: &mut Exchange) {
    let ([a, b, c, d, ..], [x, y, z, ..]) = (exchange.words, exchange.numbers);
    exchange.numbers[..3].copy_from_slice(&view.view().face_normal(TriangleRef::from_bits([a, b, c, d]), [x, y, z]));
}

/// The triangle is in `words`, and its weights in `numbers`. The attributes take their place, with NaN for none.
#[unsafe(no_mangle)]
extern "C" fn bvh_attributes(Filtered { level, .. }: &Filtered, Exchange { words, numbers, .. }: &mut Exchange) {
    let ([a, b, c, d, ..], [u, v, ..]) = (*words, *numbers);
    let at = level.attributes(TriangleRef::from_bits([a, b, c, d]), [u, v]);
    numbers[0..3].copy_from_slice(&at.shading_normal.unwrap_or([f32::NAN; _]));
    numbers[3..5].copy_from_slice(&at.uv0.unwrap_or([f32::NAN; _]));
    numbers[5..7].copy_from_slice(&at.uv1.unwrap_or([f32::NAN; _]));
    numbers[7..11].copy_from_slice(&at.color.unwrap_or([f32::NAN; _]));
    numbers[11..14].copy_from_slice(&at.base_color.unwrap_or([f32::NAN; _]));
}
