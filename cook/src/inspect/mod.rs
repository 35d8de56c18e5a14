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
use bvhcook_format::Container;
use bvhcook_loader::{Error, Level, OpenOptions};
pub use diff::{Change, Diff, NodeChange, TargetChange, diff};
pub use export::export_glb;
pub use render::{Camera, Mode, Picture, RenderOptions, render, render_with_progress};
pub use survey::{NodeCost, Survey, TreeQuality, survey};
pub use viewer::viewer_page;

use crate::validate::Finding;
use crate::validate::rays::{self, Spot};
use crate::validate::stored::Stored;
pub use crate::validate::{Levels, PlacedFile};

/// Every target of a level's file that this program can read, in the file's order. Each is opened as it is reached.
fn targets<'a>(level: &'a Level) -> impl Iterator<Item = Result<Level<'a>, Finding>> + Send {
    let container = level.container();
    Vec::from_iter(container.targets()).into_iter().filter_map(move |name| target(&container, name).transpose())
}

/// `None` if the file lacks it, or this program cannot read it.
fn target<'a>(file: &Container<'a>, name: &str) -> Result<Option<Level<'a>>, Finding> {
    let open = || OpenOptions::new().layouts(crate::layouts::views()).target(name).borrow(file.bytes());
    match file.targets().any(|own| own == name).then(open) {
        None | Some(Err(Error::UnknownTarget(_))) => Ok(None),
        Some(level) => Ok(Some(level?)),
    }
}

/// About `count` points on a level's triangles.
fn spots(level: &Level, count: usize) -> Result<Vec<Spot>, Finding> {
    let stored = Stored::new(level)?;
    let placed = stored.placed_triangles();
    Ok(stored.each_piece(|piece| rays::spots(piece, count, placed))?.concat())
}

/// About `count` points on the triangles of some files, where they stand.
fn placed_spots(files: &[PlacedFile], count: usize) -> Result<Vec<Spot>, Finding> {
    let triangles = |file: &PlacedFile| file.level.summary().triangles as f64 * file.poses.len() as f64;
    let (total, mut all) = (files.iter().map(triangles).sum::<f64>().max(1.0), Vec::new());
    for file in files {
        let own = spots(file.level, (triangles(file) / total * count as f64).ceil() as usize)?;
        let mut random = fastrand::Rng::with_seed(1);
        all.extend(own.into_iter().map(|Spot { position, normal }| {
            let (_, pose) = file.poses[random.u32(..file.poses.len() as u32) as usize];
            let turned = pose.matrix3.inverse().transpose() * normal;
            let normal = if turned == normal { normal } else { turned.normalize_or(normal) };
            Spot { position: pose.transform_point3(position), normal }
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
