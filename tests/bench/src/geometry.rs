//! A level's triangles as the peers take them, and seeded points on its surface.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use bvhcook::Scene;
use fastrand::Rng;
use glam::{DMat4, DVec3, Vec3};

/// Indexed triangles.
#[derive(Clone, Default)]
pub struct Mesh {
    pub positions: Vec<[f32; 3]>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Leaves out triangles without area, as the cook does, so that no peer pays for them.
    fn append(&mut self, mesh: &bvhcook::scene::Mesh, transform: DMat4) {
        let mirrored = transform.determinant() < 0.0;
        for primitive in &mesh.primitives {
            let base = self.positions.len() as u32;
            let place = |&position| transform.transform_point3(Vec3::from(position).as_dvec3()).as_vec3().to_array();
            self.positions.extend(primitive.positions.iter().map(place));
            for &[a, b, c] in &primitive.triangles {
                let triangle = if mirrored { [a, c, b] } else { [a, b, c] }.map(|index| base + index);
                let [a, b, c] = self.corners(triangle).map(|corner| corner.as_dvec3());
                if (b - a).cross(c - a).length_squared() > 0.0 {
                    self.triangles.push(triangle);
                }
            }
        }
    }

    /// Embree reads 16 bytes at a vertex, so the last one needs something behind it.
    pub fn padded(mut self) -> Self {
        self.positions.extend(self.positions.last().copied());
        self
    }

    /// With each position once, and none that is unused.
    pub fn welded(&self) -> Self {
        let (mut numbers, mut positions) = (HashMap::new(), Vec::new());
        let mut number = |vertex: u32| {
            let position = self.positions[vertex as usize];
            *numbers.entry(position.map(|coordinate| (coordinate + 0.0).to_bits())).or_insert_with(|| {
                positions.push(position);
                positions.len() as u32 - 1
            })
        };
        let triangles = self.triangles.iter().map(|triangle| triangle.map(&mut number)).collect();
        Self { positions, triangles }
    }

    pub fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|index| self.positions[index as usize].into())
    }
}

/// A level split for a peer's own instancing.
pub struct Instanced {
    /// The meshes that are placed once, in world space.
    pub unique: Mesh,
    /// Each other mesh, with its column-major placements.
    pub repeated: Vec<(Mesh, Vec<[f32; 16]>)>,
}

/// A point on a triangle, with the unit normal of its front.
#[derive(Clone, Copy)]
pub struct SurfacePoint {
    pub position: Vec3,
    pub normal: Vec3,
}

/// One level under test.
pub struct Geometry {
    pub name: String,
    pub scene: Scene,
    /// Every placed triangle, in world space.
    pub world: Mesh,
    /// Present where the level places at least twice the triangles that it stores, and our cook keeps instances.
    pub instanced: Option<Instanced>,
    pub min: Vec3,
    pub max: Vec3,
    /// The running sum of `world`'s areas.
    areas: Vec<f64>,
}

impl Geometry {
    /// Imports a level at the scale that the peers' tolerances and our characters are made for.
    pub fn import(path: &Path) -> Result<Self> {
        let mut geometry = Self::new(path, bvhcook::import(path, &bvhcook::ImportOptions::default())?)?;
        if (4.0..=512.0).contains(&geometry.diagonal()) {
            return Ok(geometry);
        }
        // A power of two rounds nothing.
        let scale = DMat4::from_scale(DVec3::splat((32.0 / f64::from(geometry.diagonal())).log2().round().exp2()));
        for node in &mut geometry.scene.nodes {
            node.transform = (scale * DMat4::from_cols_array(&node.transform)).to_cols_array();
        }
        Self::new(path, geometry.scene)
    }

    pub fn new(path: &Path, scene: Scene) -> Result<Self> {
        let mut placements = vec![Vec::new(); scene.meshes.len()];
        for node in &scene.nodes {
            let Some(mesh) = node.mesh else { continue };
            let instances = node.instances.as_deref().unwrap_or(&[bvhcook::scene::IDENTITY]);
            let place = |instance| DMat4::from_cols_array(&node.transform) * DMat4::from_cols_array(instance);
            placements[mesh as usize].extend(instances.iter().map(place));
        }

        let (mut world, mut unique, mut repeated) = (Mesh::default(), Mesh::default(), Vec::new());
        for (mesh, transforms) in scene.meshes.iter().zip(&placements) {
            transforms.iter().for_each(|&transform| world.append(mesh, transform));
            match transforms[..] {
                [] => {}
                [transform] => unique.append(mesh, transform),
                _ => {
                    let mut local = Mesh::default();
                    local.append(mesh, DMat4::IDENTITY);
                    repeated.push((local.padded(), transforms.iter().map(|m| m.as_mat4().to_cols_array()).collect()));
                }
            }
        }
        ensure!(!world.triangles.is_empty(), "{} has no triangles", path.display());
        let stored = unique.triangles.len() + repeated.iter().map(|(mesh, _)| mesh.triangles.len()).sum::<usize>();
        let instanced = (world.triangles.len() >= 2 * stored).then(|| Instanced { unique: unique.padded(), repeated });

        let (mut min, mut max, mut area) = (Vec3::INFINITY, Vec3::NEG_INFINITY, 0.0);
        let mut areas = Vec::with_capacity(world.triangles.len());
        for &triangle in &world.triangles {
            let [a, b, c] = world.corners(triangle);
            (min, max) = (min.min(a).min(b).min(c), max.max(a).max(b).max(c));
            area += (b - a).as_dvec3().cross((c - a).as_dvec3()).length();
            areas.push(area);
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, scene, world: world.padded(), instanced, min, max, areas })
    }

    pub fn diagonal(&self) -> f32 {
        self.min.distance(self.max)
    }

    /// Uniform by area.
    pub fn surface_point(&self, rng: &mut Rng) -> SurfacePoint {
        let last = self.areas.len() - 1;
        let pick = rng.f64() * self.areas[last];
        let [a, b, c] =
            self.world.corners(self.world.triangles[self.areas[..last].partition_point(|&sum| sum <= pick)]);
        let (u, v) = (rng.f32(), rng.f32());
        let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
        let normal = (b - a).as_dvec3().cross((c - a).as_dvec3()).normalize_or(DVec3::Y).as_vec3();
        SurfacePoint { position: a + u * (b - a) + v * (c - a), normal }
    }
}
