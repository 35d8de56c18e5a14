//! Turns a scene's placed meshes into pieces (BLASes) and their placements (instances).

pub mod cells;
pub mod check;
pub mod divide;
pub mod geometry;
pub mod numbering;
pub mod origin;
pub mod plan;
pub mod weld;
