//! Closed rooms whose faces meet at T-junctions, and rays that are aimed at the joints.

use bvhcook::Scene;
use bvhcook::scene::Primitive;
use bvhcook_loader::Ray;
use fastrand::Rng;
use glam::{DMat4, DVec3};

use crate::rays::toward;
use crate::scenes;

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

    /// As one mesh in the world, and as an instance of a square for each panel, with its matrix rounded as in a glTF.
    pub fn scenes(&self) -> [Scene; 2] {
        let placed = || self.panels.iter().map(|&panel| self.matrix * panel);
        let rounded = placed().map(|matrix| matrix.as_mat4().as_dmat4());
        [scenes::of([scenes::loose(placed().flat_map(halves))]), scenes::instanced(square(), rounded)]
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
