//! The colours that `render` and the viewer share, in sRGB.

/// No other colour here is near it.
pub const BACK_FACE: [u8; 3] = [255, 40, 200];

/// The steepest slope of each band, in degrees, with its name and colour.
pub const SLOPES: [(f32, &str, [u8; 3]); 6] = [
    (10.0, "level, to 10°", [86, 180, 110]),
    (30.0, "to 30°", [170, 205, 90]),
    (45.0, "to 45°", [240, 205, 70]),
    (80.0, "to 80°", [230, 105, 60]),
    (100.0, "wall", [175, 178, 188]),
    (180.0, "overhang", [95, 130, 205]),
];

/// Steps of this, round a circle of 1, keep neighbouring numbers far apart.
pub const GOLDEN: f64 = 0.618_033_988_749_895;

/// The colour of the class with this rank by size. The ten largest get colours that are easy to tell apart.
pub fn by_rank(rank: usize) -> [u8; 3] {
    let light = |colour: [u8; 3], share: f32| colour.map(|it| (f32::from(it) * (1.0 - share) + 225.0 * share) as u8);
    match colorous::TABLEAU10.get(rank) {
        Some(colour) => light(colour.into_array(), 0.15),
        None => {
            let hue = colorous::SINEBOW.eval_continuous(0.72 * (rank as f64 * GOLDEN).fract());
            light(hue.into_array(), [0.35, 0.5, 0.65][rank % 3])
        }
    }
}
