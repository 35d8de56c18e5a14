//! Small levels.

use bvhcook::check::{Checks, Report, validate};
use bvhcook::scene::{Material, Mesh, Node, Primitive};
use bvhcook::{Instances, Options, Scene};
pub use bvhcook_tests::scenes::node;
use glam::{DMat4, DVec3};

/// Quotes, markup, a terminal escape, a C1 control and a character that XML cannot hold.
pub const AWKWARD: &str = "a\"b'<c>&]]>\u{1b}[31m\u{9b}\n\u{ffff}é";
pub const AWKWARD_NAME: &str = "Wall \"B\"\n\u{1b}[31m\u{9b}2J\u{7f}地図";

pub fn mesh(triangles: impl IntoIterator<Item = [[f32; 3]; 3]>) -> Mesh {
    let positions = Vec::from_iter(triangles.into_iter().flatten());
    let triangles = (0..positions.len() as u32 / 3).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect();
    Mesh { name: None, primitives: vec![Primitive { positions, triangles, ..Primitive::default() }] }
}

/// `cells` by `cells` squares that face up, at these heights.
pub fn terrain(cells: u16, height: impl Fn(f32, f32) -> f32) -> Mesh {
    let at = |x: u16, z: u16| [x.into(), height(x.into(), z.into()), z.into()];
    let squares = (0..cells).flat_map(|x| (0..cells).map(move |z| (x, z)));
    mesh(
        squares.flat_map(|(x, z)| {
            [[at(x, z), at(x, z + 1), at(x + 1, z)], [at(x + 1, z), at(x, z + 1), at(x + 1, z + 1)]]
        }),
    )
}

pub fn hills(cells: u16) -> Mesh {
    terrain(cells, |x, z| (x * 7.0 + z * z * 3.0) % 5.0 / 4.0)
}

pub fn at(x: f64, y: f64, z: f64) -> DMat4 {
    DMat4::from_translation(DVec3::new(x, y, z))
}

/// "Ground", and three rocks of one mesh: one plain, one turned and mirrored, and one sheared.
pub fn yard(cells: u16) -> Scene {
    let (turn, stretch) = (DMat4::from_rotation_y(0.7), DMat4::from_scale(DVec3::new(-1.0, 2.0, 0.5)));
    let nodes = vec![
        node("Ground", 0, DMat4::IDENTITY),
        node("Rock", 1, at(1.0, 2.0, 1.0)),
        node("Mirrored", 1, at(3.0, 4.0, 1.0) * turn * stretch),
        node("Sheared", 1, at(2.0, 7.0, 2.0) * stretch * turn * stretch),
    ];
    Scene { nodes, meshes: vec![hills(cells), hills(2)], ..Scene::default() }
}

/// Hills of 10 cm cells, where coordinates are half a metre apart.
pub fn earth_centred() -> Scene {
    let nodes = vec![node("Tile", 0, at(4_510_000.0, 4_510_000.0, 0.0) * DMat4::from_scale(DVec3::splat(0.1)))];
    Scene { nodes, meshes: vec![hills(20)], ..Scene::default() }
}

/// 40,000 copies of 20,000 triangles: 800 million, which nothing may visit one by one.
pub fn forest() -> Scene {
    let places = (0..40_000).map(|index| at(f64::from(index % 200) * 101.0, 0.0, f64::from(index / 200) * 101.0));
    let instances = Some(places.map(|matrix| matrix.to_cols_array()).collect());
    let nodes = vec![Node { instances, ..node("Forest", 0, DMat4::IDENTITY) }];
    Scene { nodes, meshes: vec![hills(100)], ..Scene::default() }
}

pub fn cook_with(scene: &Scene, targets: &str, options: Options) -> Vec<u8> {
    let targets = targets.split(',').map(String::from).collect();
    bvhcook::cook(scene, &Options { targets, ..options }).unwrap().to_bytes()
}

/// Keeps instances.
pub fn cook(scene: &Scene, targets: &str) -> Vec<u8> {
    cook_with(scene, targets, Options { instances: Instances::Keep, ..Options::default() })
}

pub fn check(bytes: &[u8]) -> Report {
    validate(bytes, &Checks::default())
}

/// A unit right triangle that faces +z, after one without area, placed three times: a part named `Door` at z = 0,
/// an unnamed node in the layer `glass` at z = -1, and an awkwardly named one at z = -2.
pub fn three_panes() -> Scene {
    let mut scene = Scene::from_triangles(vec![[0., 0., 0.], [1., 0., 0.], [0., 1., 0.]], vec![[0, 0, 1], [0, 1, 2]]);
    scene.meshes[0].primitives[0].material = Some(0);
    scene.materials = vec![Material { name: Some("Stone".into()), ..Material::default() }];
    scene.layers = vec!["glass".into()];
    let pane =
        |z| Node { mesh: Some(0), transform: DMat4::from_translation(DVec3::Z * z).to_cols_array(), ..Node::default() };
    scene.nodes = vec![
        Node { name: Some("Door".into()), part: Some(0), ..pane(0.0) },
        Node { layers: 1 << 1, ..pane(-1.0) },
        Node { name: Some(AWKWARD_NAME.into()), part: Some(2), ..pane(-2.0) },
    ];
    scene
}
