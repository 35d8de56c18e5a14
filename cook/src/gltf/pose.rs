//! Puts vertices in their default pose: morph targets first, then the skin.

use glam::{DMat3, DMat4, DVec3, Vec3};

use super::accessor::Accessor;
use super::fault::{Context, Fallible, find, label};
use super::hierarchy::Hierarchy;
use super::storage::{AccessorType, MAT4, Storage, VEC4};
use super::transform;
use super::vertices::Vertices;
use crate::scene::Primitive;

pub struct Pose<'a> {
    /// The morph targets that count, and their weights.
    pub weights: &'a [(usize, f64)],
    pub skin: Option<Skin<'a>>,
}

pub struct Skin<'a> {
    /// From [`joint_matrices`].
    pub joints: &'a [DMat4],
    /// The world transform of the node that places the mesh.
    pub node: DMat4,
}

/// By joint: from the mesh's space to the world.
pub fn joint_matrices(storage: &Storage, hierarchy: &Hierarchy, index: usize) -> Fallible<Vec<DMat4>> {
    let (gltf, skin) = (storage.gltf, &storage.gltf.skins[index]);
    let place = || label(&gltf.skins, index);
    let inverse_binds = skin.inverse_bind_matrices.map(|it| storage.accessor(it, &[MAT4])).transpose().within(place)?;
    let matrices = skin.joints.iter().enumerate().map(|(joint, &node)| {
        let inverse_bind = match &inverse_binds {
            None => Ok(DMat4::IDENTITY),
            Some(matrices) if joint < matrices.count => transform::affine(DMat4::from_cols_array(&matrices.get(joint))),
            Some(matrices) => Err(format!("there are only {} inverse bind matrices", matrices.count)),
        };
        find(&gltf.nodes, node)
            .and_then(|_| Ok(hierarchy.sound_world(gltf, node.0)? * inverse_bind?))
            .within(|| format!("joint {joint}"))
    });
    matrices.collect::<Fallible<_>>().within(place)
}

impl Pose<'_> {
    /// An attribute of the used vertices, or nothing if the primitive lacks it.
    pub fn morphed<const N: usize>(
        &self,
        vertices: &Vertices,
        name: &str,
        types: &[AccessorType],
    ) -> Fallible<Vec<[f32; N]>> {
        let Some(base) = vertices.attribute(name, types)? else { return Ok(Vec::new()) };
        let mut targets = Vec::new();
        for &(target, weight) in self.weights {
            targets.extend(vertices.displacements(target, name, types)?.map(|accessor| (accessor, weight)));
        }
        if targets.is_empty() {
            return Ok(base.gather(&vertices.used));
        }
        let morph = |&vertex: &u32| {
            let mut value = base.get::<N>(vertex as usize);
            for (target, weight) in &targets {
                let displacement = target.get::<N>(vertex as usize);
                (0..target.width).for_each(|at| value[at] += weight * displacement[at]);
            }
            value.map(|component| component as f32)
        };
        Ok(vertices.used.iter().map(morph).collect())
    }

    /// Moves positions and normals into the skin's [frame](Skin::frame).
    pub fn skin(&self, vertices: &Vertices, primitive: &mut Primitive) -> Fallible<()> {
        let Some(skin) = &self.skin else { return Ok(()) };
        let mut sets = Vec::new();
        while let Some(joints) = vertices.attribute(&format!("JOINTS_{}", sets.len()), &[VEC4])? {
            let name = format!("WEIGHTS_{}", sets.len());
            let weights = vertices.attribute(&name, &[VEC4])?.ok_or_else(|| format!("it has joints but no {name}"))?;
            sets.push((Accessor { normalized: false, ..joints }, weights));
        }
        let frame = skin.frame().inverse();
        for (at, &vertex) in vertices.used.iter().enumerate() {
            let matrix = frame * skin.blend(&sets, vertex as usize).within(|| format!("vertex {vertex}"))?;
            let position = &mut primitive.positions[at];
            *position = matrix.transform_point3(Vec3::from(*position).as_dvec3()).as_vec3().into();
            if let Some(normal) = primitive.surface.normals.get_mut(at) {
                *normal = transform_normal(DMat3::from_mat4(matrix), Vec3::from(*normal).as_dvec3()).as_vec3().into();
            }
        }
        Ok(())
    }
}

impl Skin<'_> {
    /// The transform of the skinned mesh in the scene. Its inverse is exact.
    ///
    /// Joints put the vertices in the world, yet glTF still takes the winding from the node's transform. So under a
    /// mirrored node the mesh is stored reflected and placed by a reflection, which keeps the corners' order. A mesh
    /// far out is stored near its first joint, or `f32` would round it before `--origin` could help.
    pub fn frame(&self) -> DMat4 {
        const FAR: f64 = 4096.0;
        let joint = self.joints.first().map(|joint| joint.w_axis.truncate().round());
        let anchor = joint.filter(|joint| joint.abs().max_element() > FAR).unwrap_or_default();
        let mirror = DVec3::new(if self.node.determinant() < 0.0 { -1.0 } else { 1.0 }, 1.0, 1.0);
        DMat4 { w_axis: anchor.extend(1.0), ..DMat4::from_scale(mirror) }
    }

    /// The weighted mean of a vertex's joints, so that weights which rounding kept from summing to 1 do not drag it
    /// towards the origin.
    fn blend(&self, sets: &[(Accessor, Accessor)], vertex: usize) -> Fallible<DMat4> {
        let matrix = |joint: f64| {
            let found = self.joints.get(joint as usize).filter(|_| joint >= 0.0);
            found.copied().ok_or_else(|| format!("it uses joint {joint}, but the skin has {}", self.joints.len()))
        };
        // A primitive without joints stays with its node.
        let Some((first_joints, _)) = sets.first() else { return Ok(self.node) };
        let (mut sum, mut total) = (DMat4::ZERO, 0.0);
        for (joints, weights) in sets {
            for (joint, weight) in joints.get::<4>(vertex).into_iter().zip(weights.get::<4>(vertex)) {
                if weight != 0.0 {
                    sum += matrix(joint)? * weight;
                    total += weight;
                }
            }
        }
        if total == 0.0 {
            return matrix(first_joints.get::<1>(vertex)[0]);
        }
        let mut mean = sum / total;
        mean.w_axis.w = 1.0;
        Ok(mean)
    }
}

/// The inverse transpose, by cofactors, which a flattened joint also has.
fn transform_normal(matrix: DMat3, normal: DVec3) -> DVec3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix;
    (DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * normal * matrix.determinant().signum()).normalize_or_zero()
}
