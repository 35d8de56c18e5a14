//! Draws a tile of the trellis: crossed laths with leaves on them, and holes between.

use glam::{Vec2, vec2};

use crate::shapes::circle;

const SIDE: u32 = 128;
const LEAVES: u32 = 16;
/// In sRGB: the holes, the laths, and three greens.
const COLORS: [[u8; 3]; 5] = [[0; 3], [176, 140, 96], [58, 112, 40], [88, 142, 48], [124, 164, 58]];

/// An index into [`COLORS`]. The picture tiles.
fn color_at(at: Vec2) -> u8 {
    let covers = |&leaf: &u32| {
        // Multiples of irrational numbers scatter evenly.
        let offset = at - vec2(0.754_877_7, 0.569_840_3) * leaf as f32;
        let Vec2 { x, y } = circle(2.4 * leaf as f32).rotate(offset - offset.round()) / vec2(0.13, 0.07);
        y.abs() < (1.0 - x * x) * (1.0 - 0.35 * x) && x.abs() < 1.0
    };
    let is_on_lath = [at.x + at.y, at.x - at.y].iter().any(|across| (2.0 * across).rem_euclid(1.0) < 0.12);
    (0..LEAVES).find(covers).map_or(is_on_lath.into(), |leaf| 2 + leaf as u8 % 3)
}

pub fn png() -> Vec<u8> {
    let at = |pixel: u32| (vec2((pixel % SIDE) as f32, (pixel / SIDE) as f32) + 0.5) / SIDE as f32;
    let pixels = Vec::from_iter((0..SIDE * SIDE).map(|pixel| color_at(at(pixel))));
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, SIDE, SIDE);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(COLORS.as_flattened());
    encoder.set_trns(&[0][..]);
    // The same bytes from any version of the compressor.
    encoder.set_compression(png::Compression::NoCompression);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)).expect("the image is whole");
    bytes
}
