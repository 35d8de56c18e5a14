//! Turns levels into the page's meshes and instances. `page/level.mjs` says what the arrays hold.

use std::hash::Hash;

use bvhcook_format::NONE;
use bvhcook_loader::View;
use foldhash::HashMap;
use glam::{DAffine3, DMat4, Vec3};
use rayon::prelude::*;
use serde::Serialize;

use crate::inspect::palette;
use crate::validate::rays;
use crate::validate::stored::{OpenPiece, Stored, matrix_of};
use crate::validate::{Code, Finding, PlacedFile};

/// A triangle's last word has its cost in a byte, and its surface in the rest.
const MOST_STEPS: u32 = 255;
const MOST_SURFACES: usize = 1 << 24;

#[derive(Serialize)]
pub struct Mesh {
    first_triangle: usize,
    triangles: usize,
    first_instance: usize,
    instances: usize,
}

#[derive(Serialize)]
pub struct Swatch {
    pub name: String,
    pub colour: [u8; 3],
    pub area: f32,
}

/// Numbers things in the order in which they first come.
#[derive(Default)]
pub struct Numbering<K> {
    numbers: HashMap<K, u32>,
    pub keys: Vec<K>,
}

impl<K: Clone + Eq + Hash> Numbering<K> {
    fn number(&mut self, key: K) -> u32 {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.keys.len() as u32 - 1
        })
    }
}

/// Nodes, materials or sets of layers, with the area that each covers.
#[derive(Default)]
pub struct Classes<K> {
    pub numbering: Numbering<K>,
    swatches: Vec<Swatch>,
}

impl<K: Clone + Eq + Hash> Classes<K> {
    fn add(&mut self, key: K, area: f64, name: impl FnOnce() -> String) -> u32 {
        let number = self.numbering.number(key) as usize;
        if number == self.swatches.len() {
            self.swatches.push(Swatch { name: name(), colour: [0; 3], area: 0.0 });
        }
        self.swatches[number].area = (self.swatches[number].area + area as f32).min(f32::MAX);
        number as u32
    }

    pub fn coloured(mut self) -> Vec<Swatch> {
        let mut ranked = Vec::from_iter(&mut self.swatches);
        ranked.sort_by(|a, b| b.area.total_cmp(&a.area));
        ranked.into_iter().enumerate().for_each(|(rank, swatch)| swatch.colour = palette::by_rank(rank));
        self.swatches
    }
}

/// An index and a name.
type Named<'a> = (u32, Option<&'a str>);

/// By [`PlacedFile::cook`] and index.
impl Classes<[u32; 2]> {
    fn add_named(&mut self, noun: &str, cook: u32, named: Named, area: f64) -> u32 {
        self.add([if named.0 == NONE { 0 } else { cook }, named.0], area, || label(noun, named))
    }
}

fn label(noun: &str, named: Named) -> String {
    match named {
        (_, Some(name)) => name.into(),
        (NONE, None) => format!("no {noun}"),
        (index, None) => format!("{noun} {index}"),
    }
}

/// One piece as an indexed mesh, in its own space.
struct Piece {
    vertices: Vec<[u32; 3]>,
    /// Three vertices, a surface and the steps.
    triangles: Vec<[u32; 5]>,
    /// A node and a material, and their area.
    surfaces: Vec<((u32, u32), f64)>,
    /// The matrix, layers and part, and the node if that is not the surfaces'.
    placements: Vec<(DAffine3, u32, u32, Option<u32>)>,
}

impl Piece {
    /// `view` sees the piece's level at `pose`.
    fn of(piece: &OpenPiece, view: &View, pose: DAffine3) -> Self {
        let (stored, first) = (piece.stored, piece.first_placement());
        let (mut vertices, mut surfaces, mut areas) = (Numbering::default(), Numbering::default(), Vec::new());
        let triangles = piece.placed(first).zip(piece.indexed.triangles()).map(|((object, placed), own)| {
            let surface = surfaces.number((stored.records.runs[object.run].node, stored.material(object, placed.id)));
            let [a, b, c] = own.corners.map(|corner| Vec3::from(corner).as_dvec3());
            areas.resize(surfaces.keys.len(), 0.0);
            areas[surface as usize] += (b - a).cross(c - a).length() / 2.0;
            let [a, b, c] = own.corners.map(|corner| vertices.number(corner.map(f32::to_bits)));
            if own.flipped { [a, c, b, surface, 0] } else { [a, b, c, surface, 0] }
        });
        let mut triangles = Vec::from_iter(triangles);

        let to_world = pose * matrix_of(first);
        triangles.par_iter_mut().for_each(|triangle| {
            let corner = |at: usize| Vec3::from(vertices.keys[triangle[at] as usize].map(f32::from_bits)).as_dvec3();
            let [a, b, c] = [0, 1, 2].map(|at| to_world.transform_point3(corner(at)));
            let front = (b - a).cross(c - a).normalize_or_zero() * to_world.matrix3.determinant().signum();
            let middle = (a + b + c) / 3.0;
            let lift = 1e-4 * a.distance(b) + 4e-6 * middle.abs().max_element();
            triangle[4] = view.ray_cost(rays::ray(middle + front * lift, front), MOST_STEPS).steps.min(MOST_STEPS);
        });
        let placements = piece.placements().map(|placement| {
            let node = piece.is_shared().then(|| stored.records.runs[stored.object(placement.first_id).run].node);
            (matrix_of(placement), placement.layers, placement.part, node)
        });
        let surfaces = surfaces.keys.into_iter().zip(areas).collect();
        Self { vertices: vertices.keys, triangles, surfaces, placements: placements.collect() }
    }
}

#[derive(Default)]
pub struct Geometry<'a> {
    pub vertices: Vec<u32>,
    pub triangles: Vec<u32>,
    pub surfaces: Vec<u32>,
    pub instances: Vec<u32>,
    pub meshes: Vec<Mesh>,
    pub nodes: Classes<[u32; 2]>,
    pub materials: Classes<[u32; 2]>,
    pub layers: Numbering<&'a str>,
    pub layer_sets: Classes<Vec<u32>>,
    pub parts: Vec<String>,
}

impl<'a> Geometry<'a> {
    pub fn of(view: &View, files: &[PlacedFile<'a>], to_page: DAffine3) -> Result<Self, Finding> {
        let mut all = Self::default();
        for file @ PlacedFile { level, poses, .. } in files {
            let pieces = Stored::new(level)?.each_piece(|piece| Piece::of(piece, view, poses[0].1))?;
            for piece in pieces.into_iter().filter(|piece| !piece.triangles.is_empty()) {
                all.add(file, to_page, piece);
            }
            all.parts.extend(level.parts().map(|part| match label("node", (part.node().index(), part.name())) {
                name if part.instance() == 0 => name,
                name => format!("{name}, instance {}", part.instance()),
            }));
        }
        match all.surfaces.len() / 2 <= MOST_SURFACES {
            true => Ok(all),
            false => Err(Finding::new(Code::OverBytes, "it has more nodes and materials than a page holds")),
        }
    }

    fn add(&mut self, &PlacedFile { level, ref poses, cook }: &PlacedFile<'a>, to_page: DAffine3, piece: Piece) {
        let node = |index| (index, level.node(index).and_then(|node| node.name()));
        let material = |index| (index, level.material(index).and_then(|material| material.name));
        self.meshes.push(Mesh {
            first_triangle: self.triangles.len() / 4,
            triangles: piece.triangles.len(),
            first_instance: self.instances.len() / 16,
            instances: poses.len() * piece.placements.len(),
        });
        let (area, mut growths) = (piece.surfaces.iter().map(|it| it.1).sum::<f64>(), 0.0);
        for (entry, pose) in poses.iter().map(|&(entry, pose)| (entry, to_page * pose)) {
            for &(matrix, layers, part, owner) in &piece.placements {
                let growth = (pose * matrix).matrix3.determinant().abs().cbrt().powi(2);
                growths += growth;
                let owner = owner.map_or(NONE, |index| self.nodes.add_named("node", cook, node(index), area * growth));
                let names = || level.layer_names().enumerate().filter(|(bit, _)| layers >> bit & 1 != 0).map(|it| it.1);
                let set = names().map(|name| self.layers.number(name)).collect();
                let set = self.layer_sets.add(set, area * growth, || Vec::from_iter(names()).join(" + "));
                let rows = DMat4::from(pose * matrix).transpose().as_mat4().to_cols_array();
                self.instances.extend(rows[..12].iter().map(|value| value.to_bits()));
                self.instances.extend([owner, set, part.saturating_add(self.parts.len() as u32), entry as u32]);
            }
        }

        let (first_vertex, first_surface) = (self.vertices.len() as u32 / 3, self.surfaces.len() as u32 / 2);
        let is_shared = piece.placements[0].3.is_some();
        for ((own_node, own_material), area) in piece.surfaces {
            self.surfaces.extend([
                self.nodes.add_named("node", cook, node(own_node), if is_shared { 0.0 } else { area * growths }),
                self.materials.add_named("material", cook, material(own_material), area * growths),
            ]);
        }
        self.vertices.extend(piece.vertices.as_flattened());
        self.triangles.extend(piece.triangles.into_iter().flat_map(|[a, b, c, surface, steps]| {
            [a + first_vertex, b + first_vertex, c + first_vertex, (surface + first_surface) << 8 | steps]
        }));
    }
}
