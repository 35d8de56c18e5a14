//! The building: a cloister round an open courtyard, a stair hall to its west, a great hall and a store to its east.
//!
//! Lengths are centimetres. x runs east, y up and z south, from the middle of the courtyard's floor.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3, vec3};

use crate::blocks::{self, Block, Edit, Stuff};
use crate::materials::Material::{self, *};
use crate::shapes::{self, Patch};

const STEPS: i32 = 24;
const RISE: i32 = 17;
const TREAD: i32 = 30;
/// The gallery's floor.
pub const GALLERY: i32 = STEPS * RISE;
/// The cloister's ceiling.
pub const CEILING: i32 = GALLERY - 30;
/// The top of the pillars, where the arches start.
pub const SPRING: i32 = 220;
/// The floor of the great hall's dais.
pub const DAIS: i32 = 4 * RISE;
const EAVES: i32 = 720;

const fn stuff(node: &'static str, top: Material, sides: Material) -> Stuff {
    Stuff { node, top, sides }
}

const WALL: Stuff = stuff("Walls", Plaster, Plaster);
const ARCADE: Stuff = stuff("Arcade", Sandstone, Sandstone);
const DECK: Stuff = stuff("Gallery", Terracotta, Plaster);
const RAIL: Stuff = stuff("Balustrade", Marble, Marble);
const TRIM: Stuff = stuff("Trim", Sandstone, Sandstone);

/// One of the courtyard's four sides.
#[derive(Clone, Copy)]
pub struct Side {
    /// The axis that points out of the courtyard.
    axis: usize,
    sign: i32,
}

const WEST: Side = Side { axis: 0, sign: -1 };
const EAST: Side = Side { axis: 0, sign: 1 };
const NORTH: Side = Side { axis: 2, sign: -1 };
const SOUTH: Side = Side { axis: 2, sign: 1 };
pub const SIDES: [Side; 4] = [WEST, EAST, NORTH, SOUTH];
/// The middles of a side's arches.
pub const BAYS: [i32; 4] = [-450, -150, 150, 450];

impl Side {
    /// In metres.
    pub fn point(self, out: i32, y: i32, along: i32) -> Vec3 {
        IVec3::from(self.block([out; 2], [y; 2], [along; 2]).map(|range| range[0])).as_vec3() / 100.0
    }

    fn block(self, out: [i32; 2], y: [i32; 2], along: [i32; 2]) -> Block {
        let out = out.map(|distance| distance * self.sign);
        if self.axis == 0 { [out, y, along] } else { [along, y, out] }
    }
}

#[derive(Default)]
pub struct FloorPlan {
    pub edits: Vec<(Edit, Block)>,
    /// What is not made of boxes.
    shaped: Vec<(&'static str, Patch)>,
}

impl FloorPlan {
    pub fn draw() -> Self {
        let mut plan = Self::default();
        plan.shell();
        plan.openings();
        plan.cloister();
        plan.stair_hall();
        plan.great_hall();
        plan
    }

    fn add(&mut self, stuff: Stuff, block: Block) {
        self.edits.push((Edit::Add(stuff), block));
    }

    fn cut(&mut self, block: Block) {
        self.edits.push((Edit::Cut, block));
    }

    fn paint(&mut self, stuff: Stuff, block: Block) {
        self.edits.push((Edit::Paint(stuff), block));
    }

    fn shape(&mut self, node: &'static str, patches: Vec<Patch>) {
        self.shaped.extend(patches.into_iter().map(|patch| (node, patch)));
    }

    /// A round-headed opening through the 50 cm wall whose inner face is at `out`.
    fn archway(&mut self, stuff: Stuff, side: Side, out: i32, along: i32, radius: i32, [sill, spring]: [i32; 2]) {
        let height = radius + 10;
        self.cut(side.block([out, out + 50], [sill, spring + height], [along - radius, along + radius]));
        let (across, through) = (side.point(0, 0, radius), side.point(25, 0, 0));
        let centre = side.point(out + 25, spring, along);
        self.shape(stuff.node, shapes::arch(stuff.sides, centre, across, through, height as f32 / 100.0));
    }

    fn shell(&mut self) {
        let (x, z) = ([-1600, 1800], [-950, 950]);
        self.add(stuff("Floor", Flagstone, Flagstone), [x, [-50, 0], z]);
        self.add(WALL, [x, [0, EAVES], z]);
        self.add(stuff("Walls", Sandstone, Paint), [x, [0, 100], z]);
        self.add(stuff("Roof", Terracotta, Plaster), [x, [EAVES, EAVES + 30], z]);
        self.cut([[-900, 900], [0, EAVES + 30], [-900, 900]]);
        self.cut([[-1550, -950], [0, EAVES], [-900, 900]]);
        self.cut([[950, 1750], [0, 520], [-900, 300]]);
        self.cut([[950, 1750], [0, CEILING], [350, 900]]);
    }

    fn openings(&mut self) {
        self.archway(WALL, WEST, 900, 600, 90, [0, SPRING]);
        self.archway(WALL, WEST, 900, -600, 75, [GALLERY, GALLERY + 180]);
        self.archway(WALL, EAST, 900, -150, 90, [0, SPRING]);
        for along in [-150, 150] {
            self.archway(WALL, WEST, 900, along, 60, [100, SPRING]);
            self.archway(WALL, WEST, 900, along, 60, [GALLERY + 100, GALLERY + 180]);
        }
        for along in [-450, 150] {
            self.archway(WALL, EAST, 900, along, 60, [100, SPRING]);
        }
        // The store's doorways: the one from the cloister has the door.
        self.cut([[900, 950], [0, SPRING], [540, 660]]);
        self.cut([[1450, 1600], [0, SPRING], [300, 350]]);
        // Daylight for the halls, far above any floor.
        for z in [-600, -300, 0] {
            self.cut([[1750, 1800], [300, 470], [z - 50, z + 50]]);
        }
        self.cut([[-1350, -1150], [EAVES, EAVES + 30], [0, 600]]);
    }

    fn cloister(&mut self) {
        for side in SIDES {
            self.add(DECK, side.block([625, 900], [CEILING, GALLERY], [-900, 900]));
            self.add(ARCADE, side.block([575, 625], [SPRING, GALLERY], [-625, 625]));
            self.add(TRIM, side.block([560, 575], [CEILING + 10, GALLERY], [-575, 575]));
            self.add(RAIL, side.block([588, 612], [GALLERY + 88, GALLERY + 100], [-600, 600]));
            self.add(stuff("Roof", Terracotta, Terracotta), side.block([840, 900], [EAVES, EAVES + 15], [-900, 900]));
            self.add(TRIM, side.block([875, 900], [EAVES - 20, EAVES], [-900, 900]));
            self.paint(stuff("Floor", Terracotta, Flagstone), side.block([625, 900], [-50, 0], [-900, 900]));
            for along in BAYS {
                self.archway(ARCADE, side, 575, along, 125, [SPRING, SPRING]);
            }
        }
        for side in [NORTH, SOUTH, EAST] {
            for along in [-600, -300, 0, 300, 600] {
                self.add(TRIM, side.block([888, 900], [GALLERY, EAVES], [along - 20, along + 20]));
            }
        }
        for (x, z) in [(1, 1), (1, -1), (-1, 1), (-1, -1)] {
            self.add(stuff("Lawns", Foliage, Sandstone), [[300 * x, 500 * x], [0, 10], [300 * z, 500 * z]]);
        }
    }

    fn stair_hall(&mut self) {
        let (foot, stairs) = (400, stuff("Stairs", Marble, Sandstone));
        let head = foot - STEPS * TREAD;
        for step in 0..STEPS {
            let front = foot - step * TREAD;
            self.add(stairs, [[-1550, -1350], [0, (step + 1) * RISE], [front - TREAD, front]]);
        }
        self.add(DECK, [[-1550, -950], [CEILING, GALLERY], [-900, head]]);
        self.add(RAIL, [[-1350, -950], [GALLERY + 88, GALLERY + 100], [head - 24, head]]);
    }

    fn great_hall(&mut self) {
        self.add(stuff("Dais", Wood, Sandstone), [[950, 1750], [0, DAIS], [-900, -600]]);
        for step in 1..4 {
            let back = -600 + (3 - step) * TREAD;
            self.add(stuff("Dais", Carpet, Carpet), [[1250, 1450], [0, step * RISE], [back, back + TREAD]]);
        }
        self.paint(stuff("Floor", Carpet, Flagstone), [[1250, 1450], [-50, 0], [-510, 210]]);
        self.shape("Ramp", shapes::ramp(Sandstone, vec3(15.8, 0.0, -6.0), vec3(17.5, DAIS as f32 / 100.0, -2.5)));
        for z in [-750, -450, -150, 150] {
            self.add(stuff("Beams", Wood, Wood), [[950, 1750], [490, 520], [z - 15, z + 15]]);
        }
    }
}

/// The building's patches by node, all in one lightmap.
pub fn lightmapped() -> BTreeMap<&'static str, Vec<Patch>> {
    let plan = FloorPlan::draw();
    let mut nodes = BTreeMap::<_, Vec<_>>::new();
    for (node, patch) in blocks::skin(&plan.edits).into_iter().chain(plan.shaped) {
        nodes.entry(node).or_default().push(patch);
    }
    crate::atlas::pack(&mut nodes.values_mut().flatten().collect::<Vec<_>>());
    nodes
}
