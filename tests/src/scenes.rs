//! Seeded meshes, matrices and scenes.

use std::collections::BTreeMap;

use bvhcook::Scene;
use bvhcook::scene::{AlphaMode, Material, Mesh, Node, Primitive};
use fastrand::Rng;
use glam::{DMat4, DQuat, DVec3, IVec3, dvec3};

/// A point of the cube from -1 to 1.
pub fn point(rng: &mut Rng) -> DVec3 {
    dvec3(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

pub fn rotation(rng: &mut Rng) -> DMat4 {
    DMat4::from_quat(DQuat::from_vec4(point(rng).extend(rng.f64() + 0.01).normalize()))
}

/// Triangles that share no vertex.
pub fn loose(triangles: impl IntoIterator<Item = [DVec3; 3]>) -> Primitive {
    let positions = Vec::from_iter(triangles.into_iter().flatten().map(|corner| corner.as_vec3().to_array()));
    let triangles = (0..positions.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect();
    Primitive { positions, triangles, ..Primitive::default() }
}

/// Triangles of about `size`, within `reach` of the origin.
pub fn soup(rng: &mut Rng, count: usize, reach: f64, size: f64) -> Primitive {
    loose((0..count).map(|_| {
        let centre = point(rng) * reach;
        [(); 3].map(|()| centre + point(rng) * size)
    }))
}

/// The closed cube from -1 to 1 with its fronts outward, in `cells`² squares a face, and each vertex moved by `shape`.
pub fn closed(cells: i32, mut shape: impl FnMut(DVec3) -> DVec3) -> Primitive {
    let (mut mesh, mut known) = (Primitive::default(), BTreeMap::new());
    for (axis, sign) in [(0, 1), (0, -1), (1, 1), (1, -1), (2, 1), (2, -1)] {
        let [out, along, across] = [0, 1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3]);
        for cell in 0..cells * cells {
            let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(right, up)| {
                let (x, y) = (2 * (cell % cells + right) - cells, 2 * (cell / cells + up) - cells);
                let at = (out * cells + along * x) * sign + across * y;
                *known.entry(at.to_array()).or_insert_with(|| {
                    mesh.positions.push(shape(at.as_dvec3() / f64::from(cells)).as_vec3().into());
                    mesh.positions.len() as u32 - 1
                })
            });
            mesh.triangles.extend([[a, b, c], [a, c, d]]);
        }
    }
    mesh
}

pub fn cube(cells: i32) -> Primitive {
    closed(cells, |vertex| vertex)
}

/// A closed, bumpy ball of radius about 1.
pub fn rock(rng: &mut Rng, cells: i32) -> Primitive {
    closed(cells, |vertex| vertex.normalize() * (0.9 + 0.1 * rng.f64()))
}

/// The mesh with `matrix` baked into its vertices.
pub fn moved(mut mesh: Primitive, matrix: DMat4) -> Primitive {
    for position in &mut mesh.positions {
        *position = matrix.transform_point3(position.map(f64::from).into()).as_vec3().into();
    }
    mesh
}

/// A node that places a mesh.
pub fn node(name: &str, mesh: u32, matrix: DMat4) -> Node {
    Node { name: Some(name.into()), mesh: Some(mesh), transform: matrix.to_cols_array(), ..Node::default() }
}

fn mesh(primitives: impl IntoIterator<Item = Primitive>) -> Mesh {
    Mesh { name: None, primitives: primitives.into_iter().collect() }
}

/// Each primitive as a mesh, placed once where it is.
pub fn of(primitives: impl IntoIterator<Item = Primitive>) -> Scene {
    let meshes = Vec::from_iter(primitives.into_iter().map(|primitive| mesh([primitive])));
    let nodes = (0..meshes.len() as u32).map(|index| node(&format!("mesh {index}"), index, DMat4::IDENTITY)).collect();
    Scene { nodes, meshes, ..Scene::default() }
}

/// One node with an instance of the primitive for each matrix.
pub fn instanced(primitive: Primitive, matrices: impl IntoIterator<Item = DMat4>) -> Scene {
    let mut scene = of([primitive]);
    scene.nodes[0].instances = Some(matrices.into_iter().map(|matrix| matrix.to_cols_array()).collect());
    scene
}

/// By `kind`: rigid, mirrored, stretched, sheared, or all of those.
pub fn distortion(rng: &mut Rng, kind: usize) -> DMat4 {
    let mirror = DMat4::from_scale(dvec3(-1.0, 1.0, 1.0));
    let stretch = DMat4::from_scale(dvec3(0.3, 1.0 + rng.f64(), 0.7));
    let shear = DMat4 { y_axis: glam::dvec4(0.9, 1.0, -0.4, 0.0), ..DMat4::IDENTITY };
    rotation(rng) * [DMat4::IDENTITY, mirror, stretch, shear, shear * mirror * stretch][kind % 5]
}

/// A level within 12 of the origin that uses all that a scene has. `detail` sets its size: 1 gives 300 triangles.
///
/// Its layers are `fence` and `glass`. Its parts are `Door`, with a child; `Train`, of 20 placements; and each of the
/// two instances of `Crates`.
pub fn village(seed: u64, detail: usize) -> Scene {
    let rng = &mut Rng::with_seed(seed);
    let mut ground = soup(rng, 20 * detail * detail, 6.0, 4.0 / detail as f64);
    // Dropped triangles keep their numbers.
    ground.triangles.insert(3, [0, 0, 1]);
    let prop = [
        Primitive { material: Some(0), ..rock(rng, detail as i32) },
        Primitive { index: 2, material: Some(1), ..soup(rng, 2, 1.0, 1.5) },
    ];
    let meshes = vec![mesh([ground]), mesh(prop), mesh([soup(rng, 3, 0.5, 1.5)]), mesh([cube(1)])];

    let mut place = |kind| DMat4::from_translation(point(rng) * 6.0) * distortion(rng, kind);
    let mut copies = |count| Some((0..count).map(|kind| place(kind).to_cols_array()).collect());
    let (props, train, crates) = (copies(5 * detail), copies(20), copies(2));
    let flat = DMat4::from_scale(dvec3(2.0, 0.0, 2.0));
    let nodes = vec![
        Node { name: Some("Root".into()), extras: Some(r#"{"biome":"fen"}"#.into()), ..Node::default() },
        Node { parent: Some(0), ..node("Ground", 0, DMat4::IDENTITY) },
        Node { instances: props, ..node("Props", 1, DMat4::from_translation(DVec3::Y)) },
        Node { layers: 0b010, ..node("Fence", 1, place(1)) },
        Node { part: Some(4), ..node("Door", 3, place(2)) },
        Node { parent: Some(4), part: Some(4), layers: 0b011, name: None, ..node("", 1, place(4)) },
        Node { name: Some("Train".into()), part: Some(6), transform: place(0).to_cols_array(), ..Node::default() },
        Node { parent: Some(6), part: Some(6), instances: train, ..node("Wagons", 2, DMat4::IDENTITY) },
        Node { part: Some(8), instances: crates, ..node("Crates", 3, DMat4::IDENTITY) },
        node("Puddle", 2, place(0) * flat),
    ];
    let material = |name: &str| Material { name: Some(name.into()), ..Material::default() };
    let glass = Material { layers: 0b100, double_sided: true, alpha_mode: AlphaMode::Blend, ..material("Glass") };
    let layers = vec!["fence".into(), "glass".into()];
    Scene { nodes, meshes, materials: vec![material("Stone"), glass], layers, ..Scene::default() }
}

/// A small [`village`] whose ground is nearly all of its triangles, so that queries start there.
pub fn ground_with_village(seed: u64) -> Scene {
    let mut scene = village(seed, 1);
    scene.meshes[0] = mesh([soup(&mut Rng::with_seed(seed), 2500, 6.0, 0.3)]);
    scene
}

/// A [`village`] among so many small props that most placements and top nodes are short. Every ninth prop is sheared,
/// and so is not.
pub fn thicket(seed: u64, props: usize) -> Scene {
    let (rng, mut scene) = (&mut Rng::with_seed(seed), village(seed, 1));
    scene.meshes.push(mesh([soup(rng, 3, 0.3, 0.7)]));
    for (name, layers) in [("Shrubs", 0), ("Posts", 0b010)] {
        let kinds = (0..props / 2).map(|index| if index % 9 == 8 { 3 } else { index % 3 });
        let matrices = kinds.map(|kind| DMat4::from_translation(point(rng) * 7.0) * distortion(rng, kind));
        let instances = Some(matrices.map(|matrix| matrix.to_cols_array()).collect());
        scene.nodes.push(Node { instances, layers, ..node(name, 4, DMat4::IDENTITY) });
    }
    scene
}
