//! A character's limits.

/// How a character moves. Lengths are in the level's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mover {
    /// The direction against gravity, of any length.
    pub up: [f32; 3],
    /// The gap that it keeps. It passes lower ledges.
    ///
    /// `None` is 1% of the shape's least half-width. Either is raised where the rounding of the position needs it.
    pub skin: Option<f32>,
    /// The steepest ground, in degrees. It stands on ground, and climbs nothing steeper.
    pub max_slope: f32,
    /// The highest step that it climbs.
    pub step: f32,
    /// The furthest that it follows the ground down, if it starts on the ground and is not moved upward.
    pub snap: f32,
}

impl Mover {
    /// With the default skin, ground of up to 45°, and no stepping or snapping. [`View::up`](crate::View::up) gives a level's own `up`.
    pub fn new(up: impl Into<[f32; 3]>) -> Self {
        Self { up: up.into(), skin: None, max_slope: 45.0, step: 0.0, snap: 0.0 }
    }
}
