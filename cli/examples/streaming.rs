//! Streams cells around a character who walks among moving crates, 100 km from the centre of the world.
//!
//! `cargo run --release --example streaming`

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use bvhcook::{CellSize, Options, Scene};
use bvhcook_loader::{Level, LevelId, ListedLevel, Mover, OpenOptions, Scratch, Shape, View, World, WorldList};
use glam::{DMat4, DVec3, Vec3, dvec3};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Where the land lies in the world.
const LAND: DVec3 = dvec3(100_000.0, 0.0, 0.0);
const SIDE: u32 = 256;
const CELL: f64 = 32.0;
/// A cell is loaded within the first distance and kept within the second, so that none flickers at the edge.
const LOAD: f64 = 20.0;
const KEEP: f64 = 30.0;
/// How far the character may get from the world's origin before that is moved.
const RECENTRE: f32 = 100.0;
const FRAME: f32 = 1.0 / 60.0;
const FRAMES: u32 = 4_000;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    bvhcook::cook_cells(&hills(), &Options::default(), CellSize::try_from(CELL)?, &|_| {})?
        .write(folder.path().join("world.json"))?;
    let list = WorldList::parse(&std::fs::read(folder.path().join("world.json"))?)?;
    let mut cells = Cells { folder: folder.path(), listed: &list.levels, loaded: BTreeMap::new() };

    let mut world = World::new();
    world.set_origin(LAND.into())?;
    let model = OpenOptions::new().own(bvhcook::cook(&cube(), &Options::default())?.to_bytes())?;
    let crates = (0..200)
        .map(|number| world.add(&model, crate_pose(number, 0.0)))
        .collect::<std::result::Result<Vec<_>, _>>()?;
    for &id in &crates {
        world.set_user_data(id, 1)?;
    }

    let mut walker = Walker { feet: Vec3::new(8.0, height(8.0, 8.0) + 0.5, 8.0), ..Walker::default() };
    cells.stream(&mut world, LAND + walker.feet.as_dvec3())?;
    for frame in 0..FRAMES {
        // This frame's queries read a snapshot on another thread, while this one prepares the next frame's world.
        let (snapshot, position) = (world.snapshot(), DVec3::from(world.origin()) + walker.feet.as_dvec3());
        std::thread::scope(|threads| -> Result<()> {
            threads.spawn(|| walker.walk(&snapshot));
            for (number, &id) in crates.iter().enumerate() {
                world.set_pose(id, crate_pose(number, f64::from(frame) * f64::from(FRAME)))?;
            }
            cells.stream(&mut world, position)
        })?;
        if walker.feet.length() > RECENTRE {
            world.set_origin((DVec3::from(world.origin()) + walker.feet.as_dvec3()).into())?;
            walker.feet = Vec3::ZERO;
        }
        let on_land = (position - LAND).as_vec3();
        assert!(on_land.y > height(on_land.x, on_land.z) - 0.1, "the character has fallen through at {on_land}");
        if frame % 500 == 0 {
            println!(
                "{:3.0} s: at {position:.2}, with {} of {} cells",
                frame as f32 * FRAME,
                cells.loaded.len(),
                list.levels.len()
            );
        }
    }
    println!("It touched a crate in {} frames.", walker.bumps);
    Ok(())
}

/// The cells of a list, and those of them that are in the world.
struct Cells<'a> {
    folder: &'a Path,
    listed: &'a [ListedLevel],
    loaded: BTreeMap<usize, LevelId>,
}

impl Cells<'_> {
    /// A game would open the files on a loading thread, and add each when it is ready.
    fn stream(&mut self, world: &mut World<'static>, position: DVec3) -> Result<()> {
        for (index, cell) in self.listed.iter().enumerate() {
            let (bounds, local) = (cell.bounds.ok_or("a cell has bounds")?, (position - LAND).as_vec3());
            let distance = f64::from(local.distance(local.clamp(bounds.min.into(), bounds.max.into())));
            if distance < LOAD && !self.loaded.contains_key(&index) {
                let level = Level::open(self.folder.join(&cell.file))?;
                self.loaded.insert(index, world.add(&level, World::translation(LAND.into()))?);
            } else if distance > KEEP
                && let Some(id) = self.loaded.remove(&index)
            {
                world.remove(id)?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Walker {
    /// Relative to the world's origin.
    feet: Vec3,
    fall_speed: f32,
    bumps: u32,
    scratch: Scratch,
}

impl Walker {
    fn walk(&mut self, world: &View) {
        let body = Shape::capsule([0.0, 0.3, 0.0], [0.0, 1.5, 0.0], 0.3);
        let mover = Mover { step: 0.25, snap: 0.25, ..Mover::new(Vec3::Y) };
        let by = Vec3::new(3.0, -self.fall_speed, 3.0) * FRAME;
        let moved = world.move_shape(body, self.feet, by, &mover, &mut self.scratch);
        self.fall_speed = if moved.is_grounded() { 0.0 } else { self.fall_speed + 9.8 * FRAME };
        self.bumps += u32::from(moved.hits.iter().any(|hit| world.user_data_of(hit) == 1));
        self.feet = moved.position.into();
    }
}

fn height(x: f32, z: f32) -> f32 {
    2.0 * (x / 9.0).sin() * (z / 13.0).cos() + 4.0
}

fn hills() -> Scene {
    let corner = |index: u32| [index % (SIDE + 1), index / (SIDE + 1)].map(|it| it as f32);
    let positions = (0..(SIDE + 1).pow(2)).map(corner).map(|[x, z]| [x, height(x, z), z]);
    let squares = (0..SIDE * SIDE).map(|square| square + square / SIDE);
    let triangles = squares.flat_map(|a| [[a, a + SIDE + 1, a + 1], [a + 1, a + SIDE + 1, a + SIDE + 2]]);
    Scene::from_triangles(positions.collect(), triangles.collect())
}

fn cube() -> Scene {
    let corners = (0..8).map(|corner| [0, 1, 2].map(|axis| (corner >> axis & 1) as f32 - 0.5));
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    Scene::from_triangles(corners.collect(), faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect())
}

/// Each crate turns, and slides back and forth across the character's way.
fn crate_pose(number: usize, seconds: f64) -> [[f64; 4]; 4] {
    let (along, across) = (12.0 + 1.2 * number as f64, 6.0 * (seconds / 4.0 + number as f64).sin());
    let (x, z) = (along + across, along - across);
    let position = LAND + dvec3(x, f64::from(height(x as f32, z as f32)) + 0.5, z);
    (DMat4::from_translation(position) * DMat4::from_rotation_y(seconds)).to_cols_array_2d()
}

#[test]
fn the_character_stays_on_the_land() {
    main().unwrap();
}
