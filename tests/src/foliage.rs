//! A seeded level with every kind of cut-out and attribute, and a plain sampler of it in `f64`.

use bvhcook::scene::{Image, Material, Pixels, Primitive, Surface, Texture, Wrap};
use bvhcook::{Attribute, Options, Scene};
use bvhcook_loader::{Attributes, Hit, Ray};
use fastrand::Rng;
use glam::{DMat3, DMat4, DVec3, DVec4, Vec3, dvec3};

use crate::scenes::{self, point};

/// The default options, with every attribute.
pub fn options() -> Options {
    let attributes = vec![Attribute::Normal, Attribute::Uv0, Attribute::Uv1, Attribute::Color, Attribute::BaseColor];
    Options { attributes, ..Options::default() }
}

/// Blocks of one alpha, so that some triangles are wholly solid or open, and noise in the last rows.
fn image(rng: &mut Rng, size @ [width, height]: [u32; 2]) -> Image {
    let blocks = Vec::from_iter((0..64).map(|_| [0, 255, rng.u8(..)][rng.usize(..3)]));
    let alpha = |at: u32| {
        if at / width + 6 < height { blocks[(at % width / 12 + at / width / 12 * 8) as usize] } else { rng.u8(..) }
    };
    let alpha = Some(Pixels { size, values: (0..width * height).map(alpha).collect() });
    Image { alpha, color: Some(Pixels { size: [3, 2], values: (0..6).map(|_| [(); 3].map(|()| rng.f32())).collect() }) }
}

/// Some attributes are left out, by the number of the material.
fn dressed(rng: &mut Rng, primitive: Primitive, material: u32) -> Primitive {
    let mut values = |is_there: bool, make: &dyn Fn(DVec3, DVec3) -> DVec4| {
        let at = primitive.positions.iter().filter(|_| is_there).map(|&it| Vec3::from(it).as_dvec3());
        Vec::from_iter(at.map(|at| make(at, point(rng)).as_vec4().to_array()))
    };
    let pairs = |values: Vec<[f32; 4]>| Vec::from_iter(values.into_iter().map(|[u, v, ..]| [u, v]));
    let (scale, offset) = [(0.1, 0.5), (1.3, -0.2), (0.4, -37.0), (0.25, 1.0)][material as usize % 4];
    let alpha = |noise: DVec3| if material % 3 == 1 { 0.7 + 0.3 * noise.x } else { 0.8 };
    let normals = values(material != 2, &|at, noise| (at.normalize() + 0.3 * noise).normalize().extend(0.0));
    let surface = Surface {
        normals: normals.into_iter().map(|[x, y, z, _]| [x, y, z]).collect(),
        uvs: [true, material.is_multiple_of(2)]
            .map(|is_there| pairs(values(is_there, &|at, noise| (at * 5.0 + noise).extend(0.0)))),
        colors: values(!material.is_multiple_of(3), &|_, noise| noise.abs().extend(alpha(noise))),
        texture_uvs: pairs(values(true, &|at, _| (dvec3(at.x + at.z, at.y - at.z, 0.0) * scale + offset).extend(0.0))),
    };
    Primitive { material: Some(material), index: material, surface, ..primitive }
}

/// [`scenes::village`] with other meshes. `detail` sets its size.
pub fn scene(seed: u64, detail: usize) -> Scene {
    let (rng, mut scene) = (&mut Rng::with_seed(seed), scenes::village(seed, 1));
    scene.images = vec![image(rng, [61, 43]), image(rng, [32, 64]), Image::default()];
    let material = |index: usize| Material {
        base_color: [rng.f32(), rng.f32(), rng.f32(), [1.0, 0.9][index % 2]],
        texture: (index != 7).then(|| Texture {
            image: [0, 0, 1, 0, 2, 1, 0][index],
            wrap: [index % 3, index / 2 % 3].map(|mode| [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp][mode]),
        }),
        alpha_cutoff: (index != 5).then_some([0.5, 0.31, 0.62][index % 3]),
        double_sided: index.is_multiple_of(2),
        layers: if index == 3 { 0b100 } else { 0 },
        ..Material::default()
    };
    scene.materials = (0..8).map(material).collect();
    for (mesh, materials) in [&[0, 1, 2, 3, 4, 5, 6, 7][..], &[5, 0, 5, 1, 5], &[2, 7], &[3]].into_iter().enumerate() {
        let primitive = |&material: &u32| {
            let shape = match mesh {
                0 => scenes::soup(rng, 3 * detail, 5.0, 2.0),
                3 => scenes::rock(rng, detail.isqrt() as i32),
                _ => scenes::soup(rng, detail, 0.8, 0.9),
            };
            dressed(rng, shape, material)
        };
        scene.meshes[mesh].primitives = materials.iter().map(primitive).collect();
    }
    // A matrix without an inverse moves no normal.
    scene.nodes.pop();
    scene
}

/// What the sampler finds where a ray crosses a triangle.
#[derive(Debug)]
pub struct Sample {
    pub id: u32,
    pub t: f64,
    pub material: u32,
    pub is_solid: bool,
    /// `base_color` is `None` where rounding could choose another texel.
    pub attributes: Attributes,
}

/// Tests every triangle, and looks each crossing up in the scene's own images.
pub struct Sampler<'a> {
    scene: &'a Scene,
    /// By id: its primitive, its vertices there, its matrix and its corners in the world.
    triangles: Vec<(&'a Primitive, [usize; 3], DMat4, [DVec3; 3])>,
}

/// The nearest texel, or `None` near a border between two.
fn texel<T: Copy>(pixels: &Pixels<T>, wrap: [Wrap; 2], uv: DVec4, margin: f64) -> Option<T> {
    let [x, y] = [0, 1].map(|axis| {
        let within = match wrap[axis] {
            Wrap::Repeat => uv[axis] - uv[axis].floor(),
            Wrap::Clamp => uv[axis].clamp(0.0, 1.0),
            Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
        };
        let (size, at) = (pixels.size[axis], uv[axis] * f64::from(pixels.size[axis]));
        ((at - at.round()).abs() > margin).then(|| ((within * f64::from(size)) as u32).min(size - 1))
    });
    Some(pixels.values[(y? * pixels.size[0] + x?) as usize])
}

impl<'a> Sampler<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let mut triangles = Vec::new();
        for (node, mesh) in scene.nodes.iter().filter_map(|node| Some((node, &scene.meshes[node.mesh? as usize]))) {
            for instance in node.instances.as_deref().unwrap_or(&[bvhcook::scene::IDENTITY]) {
                let matrix = DMat4::from_cols_array(&node.transform) * DMat4::from_cols_array(instance);
                for primitive in &mesh.primitives {
                    triangles.extend(primitive.triangles.iter().map(|vertices| {
                        let vertices = vertices.map(|vertex| vertex as usize);
                        let place = |at: usize| matrix.transform_point3(Vec3::from(primitive.positions[at]).into());
                        (primitive, vertices, matrix, vertices.map(place))
                    }));
                }
            }
        }
        Self { scene, triangles }
    }

    /// Rays from all around through points of the triangles, with a fan like a camera's now and then.
    pub fn rays(&self, rng: &mut Rng, count: usize) -> Vec<Ray> {
        let ray = |_| {
            let corners = self.triangles[rng.usize(..self.triangles.len())].3;
            let (to, from) = (crate::rays::inside(rng, corners), point(rng) * 9.0);
            crate::rays::ray(from, to - from)
        };
        let rays = (0..count).map(ray).collect();
        crate::rays::with_fans(rng, rays, 16)
    }

    /// Every crossing, nearest first; or `None` if rounding could change any.
    pub fn crossings(&self, ray: &Ray) -> Option<Vec<Sample>> {
        let (origin, direction) = (Vec3::from(ray.origin).as_dvec3(), Vec3::from(ray.direction).as_dvec3());
        let mut samples = Vec::new();
        for (id, &(.., [a, b, c])) in self.triangles.iter().enumerate() {
            let inverse = DMat3::from_cols(b - a, c - a, -direction).inverse();
            let [second, third, t] = (inverse * (origin - a)).to_array();
            // How far a rounding of the corners moves the weights.
            let blur = 4e-6 * inverse.row(0).length().max(inverse.row(1).length());
            let least = second.min(third).min(1.0 - second - third);
            if least < -1e-3 - blur || t < f64::from(ray.min) - 1e-4 || t > f64::from(ray.max) + 1e-4 {
                continue;
            }
            let is_in_range = t > f64::from(ray.min) + 1e-4 && t < f64::from(ray.max) - 1e-4;
            (least > 1e-3 && blur < 1e-4 && is_in_range).then_some(())?;
            samples.push(self.sample(id, t, dvec3(1.0 - second - third, second, third))?);
        }
        samples.sort_by(|a, b| a.t.total_cmp(&b.t));
        samples.windows(2).all(|pair| pair[1].t - pair[0].t > 1e-4).then_some(samples)
    }

    fn sample(&self, id: usize, t: f64, weights: DVec3) -> Option<Sample> {
        let (primitive, vertices, matrix, [a, b, c]) = self.triangles[id];
        let (surface, material) = (&primitive.surface, &self.scene.materials[primitive.material? as usize]);
        let mix = |value: &dyn Fn(usize) -> Option<DVec4>| {
            (0..3).map(|at| Some(value(vertices[at])? * weights[at])).sum::<Option<DVec4>>()
        };
        let uv = |uvs: &[[f32; 2]]| mix(&|at| uvs.get(at).map(|&[u, v]| glam::vec4(u, v, 0.0, 0.0).into()));
        let color = mix(&|at| surface.colors.get(at).map(|&it| glam::Vec4::from(it).into())).unwrap_or(DVec4::ONE);
        let to_world = DMat3::from_mat4(matrix).inverse().transpose();
        let normal = mix(&|at| {
            surface.normals.get(at).map(|&it| (to_world * Vec3::from(it).as_dvec3()).normalize().extend(0.0))
        });
        let normal = normal.map_or((b - a).cross(c - a) * matrix.determinant(), DVec4::truncate);

        let (mut shade, mut alpha) = (Some(Vec3::ONE), 255);
        if let Some(Texture { image, wrap }) = material.texture {
            let (image, at) = (&self.scene.images[image as usize], uv(&surface.texture_uvs)?);
            alpha = image.alpha.as_ref().map_or(Some(alpha), |pixels| texel(pixels, wrap, at, 4e-3))?;
            shade = image.color.as_ref().map_or(shade, |pixels| texel(pixels, wrap, at, 0.07).map(Vec3::from));
        }
        let tint = glam::Vec4::from(material.base_color).as_dvec4() * color;
        let excess = material.alpha_cutoff.map_or(1.0, |cutoff| f64::from(alpha) / 255.0 * tint.w - f64::from(cutoff));
        let [uv0, uv1] = [0, 1].map(|set| uv(&surface.uvs[set]).map(|it| [it.x as f32, it.y as f32]));
        let attributes = Attributes {
            // Normals that nearly cancel would magnify their rounding.
            shading_normal: (surface.normals.is_empty() || normal.length() > 0.5)
                .then(|| normal.normalize().as_vec3().into()),
            uv0,
            uv1,
            color: Some(color.as_vec4().into()),
            base_color: shade.map(|shade| (shade * tint.truncate().as_vec3()).into()),
        };
        let (id, material) = (id as u32, primitive.material?);
        (excess.abs() > 1e-4).then_some(Sample { id, t, material, is_solid: excess > 0.0, attributes })
    }

    /// Checks that each hit is the nearest crossing that `counts`, and that some rays passed through others.
    #[track_caller]
    pub fn check(crossings: &[Option<Vec<Sample>>], hits: &[Option<Hit>], counts: impl Fn(usize, &Sample) -> bool) {
        let (mut judged, mut passed) = (0, 0);
        for (ray, (samples, hit)) in crossings.iter().zip(hits).enumerate() {
            let Some(samples) = samples else { continue };
            let expected = samples.iter().find(|sample| counts(ray, sample)).map(|sample| sample.id);
            assert_eq!(hit.map(|hit| hit.triangle.id()), expected, "ray {ray}: {samples:?}");
            (judged, passed) = (judged + 1, passed + usize::from(expected != samples.first().map(|it| it.id)));
        }
        let drops_any = crossings.iter().flatten().flatten().any(|sample| !counts(0, sample));
        assert!(2 * judged > hits.len() && (10 * passed > judged || !drops_any), "{passed} of {judged}");
    }
}

impl Sample {
    #[track_caller]
    pub fn assert_has(&self, found: &Attributes) {
        fn near<const N: usize>(found: Option<[f32; N]>, expected: Option<[f32; N]>, within: f32) -> bool {
            found.zip(expected).map_or(found == expected, |(a, b)| (0..N).all(|at| (a[at] - b[at]).abs() < within))
        }
        let Attributes { shading_normal, uv0, uv1, color, base_color } = self.attributes;
        let agree = [
            near(found.shading_normal, shading_normal.or(found.shading_normal), 8e-3),
            near(found.uv0, uv0, 1e-3) && near(found.uv1, uv1, 1e-3) && near(found.color, color, 3e-4),
            near(found.base_color, base_color.or(found.base_color), 5e-3),
        ];
        assert_eq!(agree, [true; 3], "{found:?} for {self:?}");
    }
}
