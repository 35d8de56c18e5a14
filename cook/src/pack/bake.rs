//! Cooks `gpu-bake`: the `gpu` target of the flattened level, with each triangle widened by its surface.

use bvhcook_format::layouts::gpu;
use bvhcook_format::layouts::gpu_bake::Triangle;
use bvhcook_format::writer::Draft;
use bvhcook_format::{NONE, Run, Summary};
use bytemuck::Zeroable;
use glam::{DMat3, DVec3, Vec3, Vec4};
use rayon::prelude::*;

use super::Target;
use crate::flatten::plan::{Plan, PrimitiveCopy};
use crate::scene::Material;
use crate::{Error, Instances, Options, Result, Scene};

/// A record is as large as this many of `gpu`'s, and counts so against `--max-triangles`.
const WEIGHT: u64 = (size_of::<Triangle>() / size_of::<gpu::Triangle>()) as u64;

/// Refuses a level of too many `placed` triangles.
pub fn check_size(placed: u64, options: &Options) -> Result<()> {
    let limit = options.max_triangles / WEIGHT;
    if placed > limit {
        return Err(Error::Input(format!(
            "gpu-bake would store all its {placed} placed triangles, past the limit of {limit}: leave some out with \
             --exclude, or raise --max-triangles to {}",
            placed * WEIGHT
        )));
    }
    Ok(())
}

/// The options that plan `gpu-bake`.
pub fn flattening(options: &Options) -> Options {
    Options { instances: Instances::Flatten, ..options.clone() }
}

/// As [`super::trees::trees`], for `gpu-bake`.
pub fn trees(
    scene: &Scene,
    options: &Options,
    plan: &Plan,
    owner: &str,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<(Summary, Vec<Draft>)> {
    let (summary, mut drafts) = super::trees::trees(scene, options, plan, owner, &[Target::BAKE], progress)?;
    let mut copies = Vec::from_iter(plan.groups.iter().flat_map(|group| &group.copies));
    copies.retain(|copy| !copy.primitive.triangles.is_empty());
    copies.sort_by_key(|copy| copy.first_id);
    let sources = Sources { scene, runs: plan.runs, copies };
    for draft in drafts.iter_mut().filter(|draft| draft.entry.name.as_str() == "triangles") {
        let chunks = draft.chunks.par_iter().map(|piece| sources.widen_piece(piece)).collect();
        *draft = Draft::new(Target::BAKE.name(), "triangles", size_of::<Triangle>() as u32, chunks);
    }
    Ok((summary, drafts))
}

struct Sources<'a> {
    scene: &'a Scene,
    runs: &'a [Run],
    /// In order of id.
    copies: Vec<&'a PrimitiveCopy<'a>>,
}

impl Sources<'_> {
    fn widen_piece(&self, narrow: &[u8]) -> Vec<u8> {
        let (mut wide, mut seen) =
            (Vec::with_capacity(narrow.len() * WEIGHT as usize), std::collections::HashSet::new());
        for shape in narrow.chunks(size_of::<gpu::Triangle>()).map(bytemuck::pod_read_unaligned::<gpu::Triangle>) {
            let mut triangle = self.widen(shape).unwrap_or_else(Triangle::zeroed);
            triangle.flags |= if seen.insert(shape.id) { 0 } else { Triangle::REPEAT };
            wide.extend_from_slice(bytemuck::bytes_of(&triangle));
        }
        wide
    }

    /// `None` for the padding of an empty level.
    fn widen(&self, shape: gpu::Triangle) -> Option<Triangle> {
        let copy = self.copies[..self.copies.partition_point(|copy| copy.first_id <= shape.id)].last()?;
        let run = self.runs[..self.runs.partition_point(|run| run.first_id <= shape.id)].last()?;
        let (primitive, number) = (copy.primitive, shape.id - copy.first_id);
        let corners = primitive.triangles[number as usize].map(|vertex| vertex as usize);

        // Normals move by the inverse transpose, which is this but for its length.
        let mirror = if shape.flipped == 0 { 1.0 } else { -1.0 };
        let to_world = DMat3::from_cols_array_2d(&copy.transform.cofactors()).transpose() * mirror;
        let [a, b, c] = corners.map(|vertex| Vec3::from(primitive.positions[vertex]).as_dvec3());
        let face_normal = unit(to_world * (b - a).cross(c - a))?;
        let [normal_a, normal_b, normal_c] = corners.map(|vertex| {
            let given = primitive.surface.normals.get(vertex);
            given.and_then(|&normal| unit(to_world * Vec3::from(normal).as_dvec3())).unwrap_or(face_normal)
        });

        let (default, surface) = (Material::default(), &primitive.surface);
        let material = primitive.material.map_or(&default, |index| &self.scene.materials[index as usize]);
        let flags = [
            (material.double_sided, Triangle::DOUBLE_SIDED),
            (!surface.normals.is_empty(), Triangle::HAS_NORMALS),
            (!surface.uvs[0].is_empty(), Triangle::HAS_UV0),
            (!surface.uvs[1].is_empty(), Triangle::HAS_UV1),
            (self.scene.nodes[copy.node as usize].is_hidden, Triangle::HIDDEN),
        ];
        Some(Triangle {
            shape: gpu::Triangle { reserved: primitive.material.unwrap_or(NONE), ..shape },
            normal_a,
            node: copy.node,
            normal_b,
            instance: (shape.id - run.first_id) / run.ids_per_instance,
            normal_c,
            flags: flags.into_iter().filter(|&(set, _)| set).map(|(_, flag)| flag).sum(),
            uvs: corners.map(|vertex| {
                let first = surface.uvs[0].get(vertex).copied().unwrap_or_default();
                [first, surface.uvs[1].get(vertex).copied().unwrap_or(first)]
            }),
            colors: corners.map(|vertex| {
                (Vec4::from(material.base_color) * surface.colors.get(vertex).map_or(Vec4::ONE, |&color| color.into()))
                    .into()
            }),
            emission: material.emission,
            primitive: primitive.index,
            face_normal,
            triangle: number,
            reserved: [0; 16],
        })
    }
}

/// `None` for a vector that is zero or not finite.
fn unit(vector: DVec3) -> Option<[f32; 3]> {
    (vector / vector.abs().max_element()).try_normalize().map(|unit| (unit.as_vec3() + 0.0).into())
}
