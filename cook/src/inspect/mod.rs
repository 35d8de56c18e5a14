//! Inspects a cooked level: measures, draws, compares, times and exports it.
//!
//! Each costs the level's stored size, however often its meshes are placed. Each fails with a [`Finding`] where the
//! level's records or trees are not sound.

mod bench;
mod diff;
mod export;
mod palette;
mod render;
mod survey;
mod viewer;

pub use bench::{Bench, Reach, Speed, Timing, bench};
use bvhcook_loader::{Error, Level, OpenOptions};
pub use diff::{Change, Diff, NodeChange, TargetChange, diff};
pub use export::export_glb;
pub use render::{Camera, Mode, Picture, RenderOptions, render, render_with_progress};
pub use survey::{NodeCost, Survey, TreeQuality, survey};
pub use viewer::viewer_page;

use crate::validate::Finding;
pub use crate::validate::PlacedLevel;
use crate::validate::rays::{self, Spot};
use crate::validate::stored::Stored;

/// Every target of a level's file that this program can read, in the file's order. Each is opened as it is reached.
fn targets<'a>(level: &'a Level) -> impl Iterator<Item = Result<Level<'a>, Finding>> + Send {
    let container = level.container();
    let open = move |name| OpenOptions::new().layouts(crate::layouts::views()).target(name).borrow(container.bytes());
    let opened = Vec::from_iter(container.targets()).into_iter().map(open);
    opened.filter(|level| !matches!(level, Err(Error::UnknownTarget(_)))).map(|level| Ok(level?))
}

/// About `count` points on a level's triangles.
fn spots(level: &Level, count: usize) -> Result<Vec<Spot>, Finding> {
    let stored = Stored::new(level)?;
    let placed = stored.placed_triangles();
    Ok(stored.each_piece(|piece| rays::spots(piece, count, placed))?.concat())
}

/// About `count` points on the triangles of some levels, where they stand.
fn placed_spots(levels: &[PlacedLevel], count: usize) -> Result<Vec<Spot>, Finding> {
    let total = levels.iter().map(|it| it.level.summary().triangles as f64).sum::<f64>().max(1.0);
    let mut all = Vec::new();
    for (level, poses) in PlacedLevel::by_level(levels) {
        let share = count as f64 * level.summary().triangles as f64 * poses.len() as f64 / total;
        let placed = spots(level, share.ceil() as usize)?.into_iter().zip(poses.iter().cycle());
        all.extend(placed.map(|(Spot { position, normal }, (_, pose))| Spot {
            position: pose.transform_point3(position),
            normal: (pose.matrix3.inverse().transpose() * normal).normalize_or(normal),
        }));
    }
    Ok(all)
}

/// The point of the source, in glTF's axes and metres, that `--origin` made this level's origin.
pub fn origin(level: &Level) -> Option<[f64; 3]> {
    #[derive(serde::Deserialize)]
    struct Record {
        origin: [f64; 3],
    }
    serde_json::from_str(level.record()).ok().map(|record: Record| record.origin)
}
