//! What `gpu-bake` stores, and the light that the example bakes from it, against values that are known.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use bvhcook::scene::{Image, Material, Pixels, Primitive, Surface, Texture};
use bvhcook::{Attribute, Options, Scene};
use bvhcook_format::layouts::gpu_bake::Triangle;
use bvhcook_loader::Level;
use glam::{DMat4, DVec3, Vec2, Vec3};

use crate::Gpu;
use crate::baker::{Baker, Lighting, Receiver, triangles};
use crate::lightmap::Lightmap;
use crate::probes::Probes;
use crate::scenes::{cube_faces, open, placed, square};

fn only_bake() -> Options {
    Options { targets: vec!["gpu-bake".into()], ..Options::default() }
}

fn cook(scene: &Scene) -> Level<'static> {
    open(&bvhcook::cook(scene, &only_bake()).unwrap().to_bytes(), "gpu-bake")
}

fn painted(primitive: Primitive, matrices: impl IntoIterator<Item = DMat4>, material: Material) -> Scene {
    Scene { materials: vec![material], ..placed(Primitive { material: Some(0), ..primitive }, matrices) }
}

/// One triangle with every attribute but a second UV set, stretched along x and mirrored in y.
fn decorated() -> Level<'static> {
    let surface = Surface {
        normals: vec![[0.6, 0.8, 0.0], [0.0, 1.0, 0.0], [0.0; 3]],
        uvs: [vec![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0]], Vec::new()],
        colors: vec![[1.0; 4], [0.5; 4], [0.0, 1.0, 0.0, 1.0]],
        ..Surface::default()
    };
    let positions = vec![[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]];
    let primitive = Primitive { index: 3, positions, triangles: vec![[0, 0, 1], [0, 1, 2]], surface, material: None };
    let material = Material {
        base_color: [0.5, 0.25, 1.0, 1.0],
        emission: [4.0, 5.0, 6.0],
        double_sided: true,
        ..Material::default()
    };
    let mut scene = painted(primitive, [DMat4::IDENTITY, DMat4::from_scale(DVec3::new(0.5625, -1.0, 1.0))], material);
    scene.nodes[0].mesh = None;
    cook(&scene)
}

#[test]
fn a_record_has_the_words_that_the_spec_gives() {
    let level = decorated();
    let words: Vec<[u32; 4]> = bytemuck::pod_collect_to_vec(level.buffers().last().unwrap().bytes);
    let row = |[x, y, z]: [f32; 3], last: u32| [x.to_bits(), y.to_bits(), z.to_bits(), last];
    let floats = |values: [f32; 4]| values.map(f32::to_bits);
    let down = [0.0, -1.0, 0.0];
    let expected = [
        row([0.0; 3], 1),
        row([0.0, 0.0, 1.0], 1),
        row([0.5625, 0.0, 0.0], 0),
        row([0.8, -0.59999996, 0.0], 1),
        row(down, 0),
        row(down, Triangle::DOUBLE_SIDED | Triangle::HAS_NORMALS | Triangle::HAS_UV0),
        floats([0.0; 4]),
        floats([0.0, 1.0, 0.0, 1.0]),
        floats([1.0, 0.0, 1.0, 0.0]),
        floats([0.5, 0.25, 1.0, 1.0]),
        floats([0.25, 0.125, 0.5, 0.5]),
        floats([0.0, 0.25, 0.0, 1.0]),
        row([4.0, 5.0, 6.0], 3),
        row(down, 1),
    ];
    assert_eq!(words, [&expected[..], &[[0; 4]; 4]].concat());
}

#[test]
fn a_shader_reads_the_surface_at_a_hit() {
    let Some(gpu) = Gpu::new() else { return };
    let main =
        "let s = bvh_surface(bvh_raycast(BvhRay(vec3f(0.140625, 1, 0.5), 0, vec3f(0, -1, 0), 2), BVH_EVERYTHING));
        var rows = array(vec4f(s.position, f32(s.material)), vec4f(s.face_normal, f32(s.node)),
            vec4f(s.normal, f32(s.double_sided)), vec4f(s.uv0, s.uv1), s.base_color, vec4f(s.emission, 0));
        for (var i = 0; i < 24; i++) { out[i] = rows[i / 4][i % 4]; }";
    let normal = Vec3::new(0.2, -0.9, 0.0).normalize();
    let expected = [
        [0.140625, 0.0, 0.5, 0.0],
        [0.0, -1.0, 0.0, 1.0],
        normal.extend(1.0).into(),
        [0.25, 0.5, 0.25, 0.5],
        [0.25, 0.1875, 0.5, 0.75],
        [4.0, 5.0, 6.0, 0.0],
    ];
    let out = crate::shaders::run(&gpu, &decorated(), None, main);
    assert!(expected.as_flattened().iter().zip(&out).all(|(expected, got)| (expected - got).abs() < 1e-5), "{out:?}");
}

#[test]
fn each_placed_triangle_is_stored_once_but_for_repeats() {
    let level = cook(&crate::scenes::sample(Default::default()));
    let mut count = 0;
    for (triangle, _) in triangles(&level) {
        let source = level.source_of_id(triangle.shape.id).unwrap();
        let stored = [triangle.node, triangle.instance, triangle.primitive, triangle.triangle, triangle.shape.reserved];
        let material = source.material().unwrap().index;
        assert_eq!(stored, [source.node_index(), source.instance(), source.primitive(), source.triangle(), material]);
        count += 1;
    }
    assert_eq!(count, level.summary().triangles);
}

#[test]
fn a_level_that_flattens_too_large_is_refused() {
    let scene = placed(square(10), [DMat4::IDENTITY; 100]);
    let message = bvhcook::cook(&scene, &Options { max_triangles: 60_000, ..only_bake() }).unwrap_err().to_string();
    assert!(message.contains("20000 placed triangles") && message.contains("--max-triangles to 120000"), "{message}");
}

const DARK: Lighting = Lighting { sky: Vec3::ZERO, sunlight: Vec3::ZERO, to_sun: Vec3::Y, reach: 100.0, samples: 512 };

#[test]
fn a_glowing_room_gives_its_glow_and_one_bounce() {
    let Some(gpu) = Gpu::new() else { return };
    let material = Material { base_color: [0.0, 0.5, 1.0, 1.0], emission: [1.0; 3], ..Material::default() };
    let level = cook(&painted(square(1), cube_faces(), material));
    let baker = Baker::new(&gpu.device, &gpu.queue, &level).unwrap();
    let probes = Probes::bake(level.summary().bounds, &baker, &DARK, 2).unwrap();
    assert_eq!(probes.cubes.len(), 8);
    let between = probes.sample(Vec3::splat(0.2), Vec3::new(0.6, -0.8, 0.0)).unwrap();
    for light in probes.cubes.iter().flat_map(|cube| cube.unwrap()).chain([between]) {
        assert!(light.color.abs_diff_eq(Vec3::new(1.0, 1.5, 2.0), 0.06) && light.open == 0.0, "{light:?}");
    }
    let outside = Receiver { position: Vec3::Y * 1.1, normal: Vec3::NEG_Y };
    assert!(baker.gather(&[outside], &DARK).unwrap()[0].buried);
}

#[test]
fn a_roof_hides_its_form_factor_of_the_sky_and_casts_a_shadow() {
    let Some(gpu) = Gpu::new() else { return };
    let black = Material { base_color: [0.0, 0.0, 0.0, 1.0], double_sided: true, ..Material::default() };
    let mut scene =
        painted(square(1), [DMat4::from_translation(DVec3::Y), DMat4::from_scale(DVec3::splat(4.5))], black);
    let mut floor = scene.meshes[0].clone();
    floor.primitives[0].surface.uvs[1] = vec![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
    scene.meshes.push(floor);
    scene.nodes[1].mesh = Some(1);
    let level = cook(&scene);
    let lighting = Lighting { sky: Vec3::X, sunlight: Vec3::Y, to_sun: Vec3::new(3.0, 1.0, 0.0), samples: 128, ..DARK };
    let map = Lightmap::bake(&level, &Baker::new(&gpu.device, &gpu.queue, &level).unwrap(), &lighting, 45).unwrap();

    // Under the middle of a square whose half side is its height.
    let open = 1.0 - 4.0 / PI * FRAC_1_SQRT_2 * FRAC_1_SQRT_2.atan();
    let [middle, shaded] = [0.5, 1.5 / 9.0].map(|u| map.sample(Vec2::new(u, 0.5)).unwrap());
    assert!((middle.open - open).abs() < 0.015 && (middle.color.x - open).abs() < 0.015, "{middle:?}, not {open}");
    assert!((middle.color.y - 0.1f32.sqrt()).abs() < 1e-4 && shaded.color.y < 1e-4, "{middle:?} {shaded:?}");
}

/// A square at this height, whose halves at negative and at positive x have these colours and alphas.
fn halved(height: f64, colors: [[f32; 3]; 2], alphas: [u8; 2]) -> Scene {
    let mut primitive = square(1);
    primitive.surface.texture_uvs = primitive.positions.iter().map(|&[x, ..]| [0.5 + 0.5 * x, 0.5]).collect();
    let material = Material { texture: Some(Texture::default()), alpha_cutoff: Some(0.5), ..Material::default() };
    let matrix = DMat4::from_translation(DVec3::Y * height) * DMat4::from_scale(DVec3::splat(1000.0));
    let (color, alpha) =
        (Pixels { size: [2, 1], values: colors.into() }, Pixels { size: [2, 1], values: alphas.into() });
    Scene { images: vec![Image { alpha: Some(alpha), color: Some(color) }], ..painted(primitive, [matrix], material) }
}

/// What reaches a point on each side of x = 0, from a sun overhead.
fn sunlit(gpu: &Gpu, scene: &Scene, normal: Vec3) -> [Vec3; 2] {
    let options = Options { attributes: vec![Attribute::BaseColor], ..only_bake() };
    let level = open(&bvhcook::cook(scene, &options).unwrap().to_bytes(), "gpu-bake");
    let receivers = [-500.0, 500.0].map(|x| Receiver { position: Vec3::X * x, normal });
    let lighting = Lighting { sunlight: Vec3::ONE, samples: 16, ..DARK };
    let lights = Baker::new(&gpu.device, &gpu.queue, &level).unwrap().gather(&receivers, &lighting).unwrap();
    [lights[0].color, lights[1].color]
}

#[test]
fn light_passes_holes_and_hidden_nodes_and_takes_the_colour_of_a_texture() {
    let Some(gpu) = Gpu::new() else { return };
    let mut roof = halved(1.0, [[0.0; 3]; 2], [0, 255]);
    assert_eq!(sunlit(&gpu, &roof, Vec3::Y), [Vec3::ONE, Vec3::ZERO]);
    roof.nodes[0].is_hidden = true;
    assert_eq!(sunlit(&gpu, &roof, Vec3::Y), [Vec3::ONE; 2]);

    let colors = [[0.8, 0.1, 0.0], [0.0, 0.25, 1.0]];
    let bounced = sunlit(&gpu, &halved(-1.0, colors, [255; 2]), Vec3::NEG_Y);
    assert!((0..2).all(|side| bounced[side].abs_diff_eq(colors[side].into(), 0.01)), "{bounced:?}");
}
