//! Checks the committed files, and what examples rely on in the level.

use std::collections::BTreeMap;
use std::path::Path;

use glam::Vec2;

use crate::{FOLDER, architecture, atlas, blocks, files};

#[test]
fn committed_files_are_fresh() {
    for (name, bytes) in files() {
        let committed = std::fs::read(Path::new(FOLDER).join(name)).unwrap();
        assert!(committed == bytes, "{name} is stale: run `cargo run -p sample-generator`");
    }
}

#[test]
fn the_building_is_a_closed_surface() {
    let mut balance = BTreeMap::<_, i32>::new();
    for (_, patch) in blocks::skin(&architecture::FloorPlan::draw().edits) {
        for triangle in &patch.triangles {
            let [a, b, c] = triangle.map(|index| patch.vertices[index].position.to_array().map(f32::to_bits));
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *balance.entry((from.min(to), from.max(to))).or_default() += if from < to { 1 } else { -1 };
            }
        }
    }
    assert!(balance.len() > 1000);
    assert_eq!(balance.values().filter(|&&count| count != 0).count(), 0, "edges without an opposite");
}

#[test]
fn lightmap_charts_keep_their_gutters_and_do_not_fold() {
    let mut boxes = Vec::<(Vec2, Vec2)>::new();
    for patch in architecture::lightmapped().into_values().flatten() {
        let texels: Vec<_> = patch.lightmap.iter().map(|uv| uv * atlas::SIZE as f32).collect();
        let area = |&[a, b, c]: &[usize; 3]| (texels[b] - texels[a]).perp_dot(texels[c] - texels[a]);
        assert!(patch.triangles.iter().all(|triangle| area(triangle) * area(&patch.triangles[0]) > 0.0));

        let min = texels.iter().copied().fold(Vec2::INFINITY, Vec2::min) - atlas::GUTTER as f32;
        let max = texels.iter().copied().fold(Vec2::NEG_INFINITY, Vec2::max) + atlas::GUTTER as f32;
        assert!(min.min_element() >= 0.0 && max.max_element() <= atlas::SIZE as f32);
        assert!(boxes.iter().all(|&(other_min, other_max)| min.cmpge(other_max).any() || max.cmple(other_min).any()));
        boxes.push((min, max));
    }
    assert!(boxes.len() > 100);
}
