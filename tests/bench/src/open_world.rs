//! An open world, as a list of placed meshes: a level laid out as 8 by 8 cells, with props and doors on its floors.

use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use fastrand::Rng;
use glam::{Quat, Vec3};

use crate::bodies::{Pose, floors};
use crate::geometry::{Geometry, Mesh};
use crate::shapes::{self, prism};

const CELLS_A_SIDE: usize = 8;
pub const CELLS: usize = CELLS_A_SIDE * CELLS_A_SIDE;
pub const PROPS: usize = 2_000;
pub const DOORS: usize = 50;

/// The meshes' indices. The props' follow.
pub const CELL: usize = 0;
pub const DOOR: usize = 1;
const KINDS_OF_PROP: usize = 3;

pub struct OpenWorld {
    pub meshes: [Mesh; 2 + KINDS_OF_PROP],
    /// The cells, the doors and then the props, each with its mesh's index.
    pub placed: Vec<(usize, Pose)>,
}

impl OpenWorld {
    pub fn new(geometry: &Geometry, props: usize) -> Result<Self> {
        let size = 0.01 * geometry.diagonal();
        let meshes = [
            geometry.world.welded(),
            prism(4, Vec3::new(2.0, 3.0, 0.1) * size),
            prism(4, Vec3::splat(size)),
            prism(16, Vec3::new(0.7, 1.0, 0.7) * size),
            shapes::prop(geometry),
        ];
        let cells = (0..CELLS).map(|cell| (CELL, Pose::ORIGIN.moved(cell_offset(geometry, cell))));
        let rng = &mut Rng::with_seed(11);
        let kinds = std::iter::repeat_n(DOOR, DOORS).chain((0..props).map(|prop| DOOR + 1 + prop % KINDS_OF_PROP));
        let furniture = kinds.zip(floors(geometry)).map(|(mesh, floor)| {
            let foot = meshes[mesh].positions.iter().map(|position| position[1]).fold(0.0, f32::min);
            let position = floor.position + any_cell(geometry, rng) - Vec3::Y * foot;
            (mesh, Pose { position, rotation: Quat::from_rotation_y(TAU * rng.f32()).into() })
        });
        let placed: Vec<_> = cells.chain(furniture).collect();
        ensure!(placed.len() == CELLS + DOORS + props, "the level has too few floors");
        Ok(Self { meshes, placed })
    }
}

fn cell_offset(geometry: &Geometry, cell: usize) -> Vec3 {
    let [x, z] = [cell % CELLS_A_SIDE, cell / CELLS_A_SIDE].map(|index| index as f32 - (CELLS_A_SIDE / 2) as f32);
    (geometry.max - geometry.min) * Vec3::new(x, 0.0, z)
}

/// From the level to one of its copies.
pub fn any_cell(geometry: &Geometry, rng: &mut Rng) -> Vec3 {
    cell_offset(geometry, rng.usize(..CELLS))
}
