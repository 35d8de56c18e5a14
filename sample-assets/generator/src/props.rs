//! The props' meshes, in metres. Each stands on its origin unless it says otherwise.

use glam::{Vec3, vec3};

use crate::materials::Material::*;
use crate::shapes::{Patch, cuboid, lathe};

fn join(solids: impl IntoIterator<Item = Vec<Patch>>) -> Vec<Patch> {
    solids.into_iter().flatten().collect()
}

pub fn pillar() -> Vec<Patch> {
    join([
        cuboid(Marble, [-0.28, 0.0, -0.28], [0.28, 0.2, 0.28]),
        lathe(Marble, 12, &[[0.26, 0.2], [0.19, 0.32], [0.155, 1.84], [0.19, 1.88], [0.27, 2.08]]),
        cuboid(Marble, [-0.3, 2.08, -0.3], [0.3, 2.2, 0.3]),
    ])
}

pub fn baluster() -> Vec<Patch> {
    lathe(Marble, 6, &[[0.045, 0.0], [0.1, 0.24], [0.04, 0.66], [0.075, 0.88]])
}

pub fn post() -> Vec<Patch> {
    join([
        cuboid(Sandstone, [-0.18, 0.0, -0.18], [0.18, 1.06, 0.18]),
        lathe(Marble, 4, &[[0.0, 1.06], [0.1, 1.06], [0.16, 1.2], [0.0, 1.42]]),
    ])
}

pub fn fountain() -> Vec<Patch> {
    join([
        lathe(Marble, 16, &[[1.3, 0.0], [1.3, 0.45], [1.38, 0.55], [1.15, 0.55], [1.15, 0.4]]),
        lathe(Water, 16, &[[1.15, 0.4], [0.0, 0.4]]),
        lathe(Marble, 12, &[[0.32, 0.4], [0.13, 0.8], [0.16, 1.3], [0.68, 1.55], [0.68, 1.62], [0.6, 1.62]]),
        lathe(Water, 12, &[[0.6, 1.62], [0.0, 1.62]]),
        lathe(Marble, 8, &[[0.1, 1.62], [0.06, 1.95], [0.16, 2.1], [0.0, 2.35]]),
    ])
}

pub fn cypress() -> Vec<Patch> {
    join([
        lathe(Terracotta, 10, &[[0.3, 0.0], [0.44, 0.55], [0.0, 0.55]]),
        lathe(Foliage, 9, &[[0.1, 0.55], [0.44, 0.95], [0.5, 1.6], [0.33, 2.7], [0.0, 3.7]]),
    ])
}

/// Hangs from its origin.
pub fn lantern() -> Vec<Patch> {
    join([
        lathe(Lamp, 6, &[[0.0, -0.95], [0.11, -0.92], [0.17, -0.6]]),
        lathe(Iron, 6, &[[0.17, -0.6], [0.22, -0.6], [0.015, -0.45], [0.015, 0.0]]),
    ])
}

pub fn barrel() -> Vec<Patch> {
    join([
        lathe(Wood, 10, &[[0.3, 0.0], [0.38, 0.3]]),
        lathe(Iron, 10, &[[0.38, 0.3], [0.385, 0.36]]),
        lathe(Wood, 10, &[[0.385, 0.36], [0.38, 0.62], [0.3, 0.95], [0.0, 0.95]]),
    ])
}

pub fn chest() -> Vec<Patch> {
    join([cuboid(Wood, [-0.45, 0.0, -0.45], [0.45, 0.8, 0.45]), cuboid(Iron, [-0.46, 0.6, -0.46], [0.46, 0.66, 0.46])])
}

/// Its length lies along z.
pub fn table() -> Vec<Patch> {
    let trestle = |z: f32| cuboid(Wood, [-0.35, 0.0, z - 0.06], [0.35, 0.7, z + 0.06]);
    join([cuboid(Wood, [-0.5, 0.7, -1.2], [0.5, 0.78, 1.2]), trestle(-0.9), trestle(0.9)])
}

/// Faces +z, with an arm at its +x end only, so that a mirrored one differs.
pub fn bench() -> Vec<Patch> {
    join([
        cuboid(Wood, [-0.9, 0.38, -0.22], [0.8, 0.46, 0.25]),
        cuboid(Wood, [-0.9, 0.46, -0.25], [0.8, 0.9, -0.19]),
        cuboid(Sandstone, [-0.8, 0.0, -0.2], [-0.65, 0.38, 0.2]),
        cuboid(Sandstone, [0.8, 0.0, -0.25], [0.95, 0.68, 0.27]),
    ])
}

/// Hinged on the y axis, and shut along +z.
pub fn door() -> Vec<Patch> {
    let strap = |y: f32| cuboid(Iron, [-0.04, y, 0.01], [0.04, y + 0.08, 0.8]);
    let handle = cuboid(Iron, [-0.07, 1.0, 1.04], [0.07, 1.16, 1.08]);
    join([cuboid(Wood, [-0.03, 0.0, 0.0], [0.03, 2.2, 1.2]), strap(0.4), strap(1.7), handle])
}

/// Railings along x, 6 m long.
pub fn fence() -> Vec<Patch> {
    let rail = |y: f32| cuboid(Iron, [-3.0, y, -0.015], [3.0, y + 0.05, 0.015]);
    let picket = |index: i32| {
        let mut patches = lathe(Iron, 4, &[[0.028, 0.0], [0.028, 1.7], [0.0, 1.85]]);
        for vertex in patches.iter_mut().flat_map(|patch| &mut patch.vertices) {
            vertex.position.x += index as f32 * 0.2;
        }
        patches
    };
    join([rail(0.2), rail(1.5)].into_iter().chain((-15..=15).map(picket)))
}

/// A vine on laths, as one cut-out card on four posts.
pub fn trellis() -> Vec<Patch> {
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
    let mut roof = Patch::new(Vine);
    roof.flat(Vec3::Y, &corners.map(|(x, z)| vec3(1.5 * x, 2.6, 1.25 * z)));
    let post = |(x, z): (f32, f32)| {
        cuboid(Wood, [1.3 * x - 0.04, 0.0, 1.05 * z - 0.04], [1.3 * x + 0.04, 2.51, 1.05 * z + 0.04])
    };
    let beam = |z: f32| cuboid(Wood, [-1.55, 2.5, z - 0.03], [1.55, 2.59, z + 0.03]);
    corners.into_iter().flat_map(post).chain([-1.05, 1.05].into_iter().flat_map(beam)).chain([roof]).collect()
}
