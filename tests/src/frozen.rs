//! The lines of a frozen level's answers. `tests/frozen/README.md` names their columns.

use bvhcook_format::NONE;
use bvhcook_loader::{Attributes, Cull, PartId, Ray, View};

use crate::agree;

/// A ray, then the mask of layers, the side to cull and the part to skip.
pub type Question = [u32; 11];

pub fn question(ray: Ray, [layers, cull, skipped]: [u32; 3]) -> Question {
    let Ray { origin: [x, y, z], min, direction: [dx, dy, dz], max } = ray;
    let [x, y, z, min, dx, dy, dz, max] = [x, y, z, min, dx, dy, dz, max].map(f32::to_bits);
    [x, y, z, min, dx, dy, dz, max, layers, cull, skipped]
}

pub fn parse(line: &str) -> Question {
    let words = Vec::from_iter(line.split_whitespace().map(|word| u32::from_str_radix(word, 16).unwrap()));
    *words.first_chunk().unwrap()
}

/// The text of the questions with the answers that `view` gives.
pub fn answer(view: &View, questions: &[Question]) -> String {
    let mut text = String::new();
    for alike in questions.chunk_by(|a, b| a[8..] == b[8..]) {
        let [.., layers, cull, skipped] = alike[0];
        let skipped = Vec::from_iter((skipped != NONE).then_some(PartId(skipped)));
        let view = view.view().layers(layers).cull([Cull::None, Cull::Back, Cull::Front][cull as usize]);
        let view = view.skipping(&skipped);
        let rays = Vec::from_iter(alike.iter().map(|question| {
            let [x, y, z, min, dx, dy, dz, max, ..] = question.map(f32::from_bits);
            Ray::new([x, y, z], [dx, dy, dz]).range(min, max)
        }));
        for (question, hit) in alike.iter().zip(agree::trace(&view, &rays)) {
            let mut words = question.to_vec();
            if let Some(hit) = hit {
                let source = view.source(&hit);
                let material = source.material().map_or(NONE, |material| material.index);
                words.extend(agree::bits(&hit));
                words.extend([source.node_index(), source.instance(), source.primitive(), source.triangle(), material]);
                words.extend(attribute_words(view.attributes(&hit, hit.barycentric)));
            }
            text += &(Vec::from_iter(words.iter().map(|word| format!("{word:x}"))).join(" ") + "\n");
        }
    }
    text
}

/// None for a level without attributes.
fn attribute_words(Attributes { shading_normal, uv0, uv1, color, base_color }: Attributes) -> Vec<u32> {
    let (Some(normal), Some(color), Some(base_color)) = (shading_normal, color, base_color) else { return Vec::new() };
    let [uv0, uv1] = [uv0, uv1].map(Option::unwrap_or_default);
    [&normal[..], &uv0, &uv1, &color, &base_color].concat().into_iter().map(f32::to_bits).collect()
}
