//! Plants a scene with cut-outs many times over, and gives a peer the same masks.

use std::path::Path;

use anyhow::{Result, ensure};
use bvhcook::scene::{self, Node, Primitive, Wrap};
use bvhcook::{ImportOptions, Scene};
use fastrand::Rng;
use glam::{DMat4, DQuat, DVec3, Vec2, Vec3};

use crate::geometry::Mesh;

const TREES_A_SIDE: u32 = 40;
/// The distance between neighbours, in widths of a tree.
const SPACING: f64 = 0.8;

/// What a filter callback needs to test a point of a primitive.
pub struct Mask {
    size: [i32; 2],
    /// A bit for each texel.
    words: Vec<u32>,
    /// By triangle, in texels: its first corner, and the edges from there.
    triangles: Vec<[Vec2; 3]>,
}

impl Mask {
    /// `None` for a solid primitive.
    pub fn of(scene: &Scene, primitive: &Primitive) -> Result<Option<Self>> {
        let Some(material) = primitive.material.map(|index| &scene.materials[index as usize]) else { return Ok(None) };
        let Some((cutoff, texture)) = material.alpha_cutoff.zip(material.texture) else { return Ok(None) };
        let Some(alpha) = &scene.images[texture.image as usize].alpha else { return Ok(None) };
        let is_plain = texture.wrap == [Wrap::Repeat; 2] && primitive.surface.colors.iter().all(|it| it[3] == 1.0);
        ensure!(is_plain, "the peer's filter knows only textures that repeat, without vertex alpha");
        let passes = |&alpha: &u8| u32::from(f32::from(alpha) / 255.0 * material.base_color[3] >= cutoff);
        let word = |some: &[u8]| some.iter().rev().fold(0, |word, alpha| word << 1 | passes(alpha));
        let size = alpha.size.map(|side| side as i32);
        let place = |vertex: u32| {
            Vec2::from(primitive.surface.texture_uvs[vertex as usize]) * glam::IVec2::from(size).as_vec2()
        };
        let triangles = primitive.triangles.iter().map(|it| it.map(place)).map(|[a, b, c]| [a, b - a, c - a]).collect();
        Ok(Some(Self { size, words: alpha.values.chunks(32).map(word).collect(), triangles }))
    }

    #[inline(always)]
    pub fn is_solid(&self, triangle: u32, second: f32, third: f32) -> bool {
        let [first, to_second, to_third] = self.triangles[triangle as usize];
        let at = first + second * to_second + third * to_third;
        // `floor` would be a call, without SSE4.1.
        let wrapped = |at: f32, size: i32| match at as i32 - i32::from(at < (at as i32) as f32) {
            whole if (0..size).contains(&whole) => whole,
            whole => whole.rem_euclid(size),
        };
        let texel = (wrapped(at.y, self.size[1]) * self.size[0] + wrapped(at.x, self.size[0])) as usize;
        self.words[texel / 32] >> (texel % 32) & 1 != 0
    }
}

/// The one tree that a forest repeats, by primitive, so that only the cut-out ones call a filter.
pub struct Tree(pub Vec<(Mesh, Option<Mask>)>);

/// The scene as one mesh, with the holes of all its `MASK` and `BLEND` materials, in a grid on a flat ground.
pub fn plant(path: &Path) -> Result<(Scene, Tree)> {
    let options =
        ImportOptions { alpha: true, alpha_blend: vec!["*".into()], allow_unmatched: true, ..Default::default() };
    let mut scene = bvhcook::import(path, &options)?;
    let mut primitives = Vec::new();
    for (node, mesh) in scene.nodes.iter().filter_map(|node| Some((node, &scene.meshes[node.mesh? as usize]))) {
        let place = |&at: &[f32; 3]| {
            DMat4::from_cols_array(&node.transform).transform_point3(Vec3::from(at).into()).as_vec3().into()
        };
        let placed = |it: &Primitive| Primitive { positions: it.positions.iter().map(place).collect(), ..it.clone() };
        primitives.extend(mesh.primitives.iter().map(placed));
    }
    let part = |it: &Primitive| {
        Ok((Mesh { positions: it.positions.clone(), triangles: it.triangles.clone() }.padded(), Mask::of(&scene, it)?))
    };
    let tree = Tree(primitives.iter().map(part).collect::<Result<_>>()?);
    ensure!(tree.0.iter().any(|(_, mask)| mask.is_some()), "it has no cut-outs");

    let corners = primitives.iter().flat_map(|it| &it.positions).map(|&at| Vec3::from(at).as_dvec3());
    let (min, max) = corners.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(min, max), at| (min.min(at), max.max(at)));
    let (step, foot) = (SPACING * (max.x - min.x).max(max.z - min.z), min.midpoint(max).with_y(min.y));
    let mut rng = Rng::with_seed(19);
    let planted = (0..TREES_A_SIDE * TREES_A_SIDE).map(|index| {
        let [x, z] = [index % TREES_A_SIDE, index / TREES_A_SIDE].map(|cell| (f64::from(cell) + rng.f64()) * step);
        let (scale, turn) =
            (DVec3::splat(0.8 + 0.4 * rng.f64()), DQuat::from_rotation_y(std::f64::consts::TAU * rng.f64()));
        let matrix =
            DMat4::from_scale_rotation_translation(scale, turn, DVec3::new(x, 0.0, z)) * DMat4::from_translation(-foot);
        Node { mesh: Some(0), transform: matrix.to_cols_array(), ..Node::default() }
    });
    scene.nodes = planted.chain([Node { mesh: Some(1), ..Node::default() }]).collect();
    let side = (step * f64::from(TREES_A_SIDE)) as f32;
    let positions = vec![[0.0; 3], [0.0, 0.0, side], [side, 0.0, side], [side, 0.0, 0.0]];
    let ground = Primitive { positions, triangles: vec![[0, 1, 2], [0, 2, 3]], ..Primitive::default() };
    scene.meshes = [primitives, vec![ground]].map(|primitives| scene::Mesh { name: None, primitives }).into();
    Ok((scene, tree))
}
