//! Closed rooms whose faces meet at T-junctions, and rays that are aimed at the joints.

use bvhcook::scene::Primitive;
use bvhcook::{Instances, Options, Scene};
use bvhcook_loader::{OpenOptions, Ray, World};
use fastrand::Rng;
use glam::{DMat4, DVec3};

use crate::rays::toward;
use crate::{cook, mode, scenes};

/// The square from 0 to 1 on x and y.
pub fn square() -> Primitive {
    scenes::loose(halves(DMat4::IDENTITY))
}

fn halves(panel: DMat4) -> [[DVec3; 3]; 2] {
    let [a, b, c, d] = [DVec3::ZERO, DVec3::X, DVec3::X + DVec3::Y, DVec3::Y].map(|at| panel.transform_point3(at));
    [[a, b, c], [a, c, d]]
}

/// The cube from -1 to 1, cut at random into panels that face in, and then moved.
pub struct Room {
    /// Each takes [`square`] to its place in the cube.
    pub panels: Vec<DMat4>,
    pub matrix: DMat4,
}

impl Room {
    /// Under any turn, of any size, and up to ten thousand times that from the origin.
    pub fn random(rng: &mut Rng) -> Self {
        let mut panels = Vec::from_iter((0..6).map(|face| {
            let [out, x, y] = [0, 1, 2].map(|turn| DVec3::AXES[(face + turn) % 3]);
            let (out, x, y) = if face < 3 { (out, y, x) } else { (-out, x, y) };
            DMat4::from_cols((x * 2.0).extend(0.0), (y * 2.0).extend(0.0), -out.extend(0.0), (out - x - y).extend(1.0))
        }));
        for axis in [DVec3::X, DVec3::Y, DVec3::X] {
            let part = |start: f64, share: f64| {
                DMat4::from_translation(axis * start) * DMat4::from_scale(DVec3::ONE + axis * (share - 1.0))
            };
            let cuts = panels.into_iter().map(|panel| (panel, 0.2 + 0.6 * rng.f64()));
            panels = cuts.flat_map(|(panel, cut)| [panel * part(0.0, cut), panel * part(cut, 1.0 - cut)]).collect();
        }
        let scale = DMat4::from_scale(DVec3::splat(10f64.powi([0, 0, 2, -3, 12, -12][rng.usize(..6)])));
        let offset = DMat4::from_translation(scenes::point(rng) * [0.0, 1.0, 30.0, 1e4][rng.usize(..4)]);
        let kind = rng.usize(..4);
        let turn = if kind == 3 { DMat4::IDENTITY } else { scenes::distortion(rng, kind) };
        Self { panels, matrix: scale * offset * turn }
    }

    fn placed(&self) -> impl Iterator<Item = DMat4> {
        self.panels.iter().map(|&panel| self.matrix * panel)
    }

    /// As a glTF holds them.
    fn rounded(&self) -> impl Iterator<Item = DMat4> {
        self.placed().map(|matrix| matrix.as_mat4().as_dmat4())
    }

    /// As one mesh in the world, and as an instance of a square for each panel.
    pub fn scenes(&self) -> [Scene; 2] {
        let facing_in = |[a, b, c]: [DVec3; 3]| if self.matrix.determinant() < 0.0 { [a, c, b] } else { [a, b, c] };
        [
            scenes::of([scenes::loose(self.placed().flat_map(halves).map(facing_in))]),
            scenes::instanced(square(), self.rounded()),
        ]
    }

    /// As cells, of which some hold a mesh and some instances; and as one small file that is posed for each panel.
    pub fn worlds(&self, target: &str) -> [World<'static>; 2] {
        let options = Options { targets: vec![target.into()], ..mode(Instances::Keep) };
        let open = |scene: Scene| OpenOptions::new().own(cook(&scene, &options)).unwrap();
        let (mut cells, mut kit, tile) = (World::new(), World::new(), open(scenes::of([square()])));
        for cell in 0..4 {
            let panels = self.panels.iter().copied().skip(cell).step_by(4).collect();
            let scene = Self { panels, ..*self }.scenes()[cell / 2].clone();
            cells.add(&open(scene), World::IDENTITY).unwrap();
        }
        self.placed().for_each(|pose| _ = kit.add(&tile, pose.to_cols_array_2d()).unwrap());
        [cells, kit]
    }

    pub fn middle(&self) -> DVec3 {
        self.matrix.w_axis.truncate()
    }

    /// Relative to another origin.
    pub fn seen_from(&self, origin: DVec3) -> Self {
        Self { panels: self.panels.clone(), matrix: DMat4::from_translation(-origin) * self.matrix }
    }

    /// From inside to the sides and corners of the panels, which they reach at a `t` of 1. Some graze their panel.
    pub fn rays(&self, rng: &mut Rng, count: usize) -> Vec<Ray> {
        let one = |index: usize| {
            let panel = self.panels[rng.usize(..self.panels.len())];
            let (along, side) = (if index.is_multiple_of(5) { 0.0 } else { rng.f64() }, f64::from(rng.bool()));
            let joint = if rng.bool() { DVec3::new(along, side, 0.0) } else { DVec3::new(side, along, 0.0) };
            let (mut eye, inward) = (scenes::point(rng) * 0.9, panel.z_axis.truncate());
            if index.is_multiple_of(3) {
                eye -= inward * (eye.dot(inward) + 0.97);
            }
            toward(self.matrix.transform_point3(eye), (self.matrix * panel).transform_point3(joint))
        };
        (0..count).map(one).collect()
    }
}
