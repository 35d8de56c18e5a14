//! The shader as users include it: in their own entry points, and with views of their own.

use bvhcook::{ImportOptions, Instances, Options};
use bvhcook_loader::gpu::{Filter, GpuLevel, Shader, Tracer};
use bvhcook_loader::{Cull, Ray, View};
use glam::{DMat4, DQuat, DVec3};
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use crate::Gpu;
use crate::agreement::assert_agrees;
use crate::scenes::{levels, options, placed, random_rays, sample, square};

/// Runs `main` once, with the level at group 2, and returns the 32 floats of `out`. The shader is by default the level's own.
pub fn run(gpu: &Gpu, level: &View, shader: Option<&Shader>, main: &str) -> Vec<f32> {
    run_threads(gpu, &GpuLevel::upload(&gpu.device, &gpu.queue, level).unwrap(), shader, main, &[[0.0; 32]])
}

/// As [`run`], in a `thread` for each 32 floats that `out` starts with.
pub fn run_threads(gpu: &Gpu, level: &GpuLevel, shader: Option<&Shader>, main: &str, given: &[[f32; 32]]) -> Vec<f32> {
    let device = &gpu.device;
    let own = "@group(0) @binding(0) var<storage, read_write> out: array<f32>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) thread: vec3u)";
    let source =
        wgpu::ShaderSource::Wgsl(format!("{}{own} {{ {main} }}", shader.unwrap_or(level.shader()).wgsl(2)).into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
    let out =
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents: bytemuck::cast_slice(given), usage });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    for (group, buffer) in [(0, &out), (2, &level.buffers()[0])] {
        let (layout, resource) = (&pipeline.get_bind_group_layout(group), buffer.as_entire_binding());
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
        pass.set_bind_group(
            group,
            &device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
            &[],
        );
    }
    pass.dispatch_workgroups(given.len() as u32, 1, 1);
    drop(pass);
    gpu.queue.submit([encoder.finish()]);
    level.download(&out).unwrap()
}

#[test]
fn a_hit_leads_to_the_corners_and_normal_that_the_cpu_has() {
    let Some(gpu) = Gpu::new() else { return };
    let tilted = DMat4::from_scale_rotation_translation(
        DVec3::new(-3.0, 1.0, 2.0),
        DQuat::from_rotation_x(0.4),
        DVec3::splat(0.1),
    );
    let main = "let hit = bvh_raycast(BvhRay(vec3f(0.5, 3, 0.5), 0, vec3f(0, -1, 0), BVH_FAR), BVH_EVERYTHING);
        var rows = array(bvh_corners(hit)[0], bvh_corners(hit)[1], bvh_corners(hit)[2], bvh_normal(hit));
        for (var i = 0; i < 12; i++) { out[i] = rows[i / 3][i % 3]; }";
    for level in levels(&placed(square(3), [tilted, DMat4::from_translation(DVec3::NEG_Y * 9.0)]), &options()) {
        let (out, hit) =
            (run(&gpu, &level, None, main), level.raycast(Ray::new([0.5, 3.0, 0.5], [0.0, -1.0, 0.0])).unwrap());
        assert_eq!(&out[..9], level.corners(&hit).as_flattened());
        assert!(
            glam::Vec3::from_slice(&out[9..]).abs_diff_eq([0.0, 0.4f32.cos(), 0.4f32.sin()].into(), 1e-5),
            "{out:?}"
        );
    }
}

/// Each ray has more contenders than a thread holds at once.
#[test]
fn single_calls_answer_as_the_cpu_does() {
    let Some(gpu) = Gpu::new() else { return };
    let floors = (0..14).map(|index| DMat4::from_translation(DVec3::Y * f64::from(index / 7)));
    let main = "for (var i = 0u; i < 10u; i++) {
        let ray = BvhRay(vec3f(f32(i) / 4 - 1, 0.5, 0.25), 0, vec3f(0, f32(i % 2u) * 2 - 1, 0), BVH_FAR);
        let hit = bvh_raycast(ray, BVH_EVERYTHING);
        out[3u * i] = f32(hit.id);
        out[3u * i + 1u] = select(hit.t, 0, hit.id == BVH_NONE);
        out[3u * i + 2u] = f32(bvh_occluded(ray, BvhFilter(1u, BVH_CULL_BACK)));
    }";
    let scene = placed(square(4), floors);
    for instances in [Instances::Keep, Instances::Flatten] {
        for level in levels(&scene, &Options { instances, ..options() }) {
            let expected = (0..10).flat_map(|i| {
                let ray = Ray::new([i as f32 / 4.0 - 1.0, 0.5, 0.25], [0.0, (i % 2 * 2 - 1) as f32, 0.0]);
                let (id, t) = level.raycast(ray).map_or((u32::MAX, 0.0), |hit| (hit.triangle.id(), hit.t));
                [id as f32, t, level.view().cull(Cull::Back).occluded(ray).into()]
            });
            assert_eq!(run(&gpu, &level, None, main)[..30], Vec::from_iter(expected), "{}", level.target());
        }
    }
}

#[test]
fn a_fragment_shader_can_trace() {
    let Some(gpu) = Gpu::new() else { return };
    let [level, ..] = levels(&placed(square(1), [DMat4::from_translation(DVec3::Y)]), &options());
    let (device, level) = (&gpu.device, GpuLevel::upload(&gpu.device, &gpu.queue, &level).unwrap());
    let own = "@vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            return vec4f(f32(i & 1u) * 4 - 1, f32(i & 2u) * 2 - 1, 0, 1);
        }
        @fragment fn shade(@builtin(position) pixel: vec4f) -> @location(0) u32 {
            return u32(bvh_occluded(BvhRay(vec3f(pixel.x - 2, 0, 0), 0, vec3f(0, 1, 0), 2), BVH_EVERYTHING));
        }";
    let source = wgpu::ShaderSource::Wgsl((level.shader().wgsl(0) + own).into());
    let (module, format) = (
        &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        wgpu::TextureFormat::R32Uint,
    );
    let layout =
        wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(level.bind_group_layout())], ..Default::default() };
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&layout)),
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let size = wgpu::Extent3d { width: 4, height: 1, depth_or_array_layers: 1 };
    let image = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let (view, mut encoder) =
        (&image.create_view(&Default::default()), device.create_command_encoder(&Default::default()));
    let color_attachments = &[Some(wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    })];
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, level.bind_group(), &[]);
    pass.draw(0..3, 0..1);
    drop(pass);
    let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC;
    let buffer =
        &device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: false });
    encoder.copy_texture_to_buffer(
        image.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout: Default::default() },
        size,
    );
    gpu.queue.submit([encoder.finish()]);
    assert_eq!(level.download::<u32>(buffer).unwrap(), [0, 1, 1, 0]);
}

/// Shows `gpu` four wide, by opening two levels at a time.
const WIDE_VIEW: &str = "
const BVH_WIDTH = 4u;
fn node_at(piece: BvhPiece, index: u32) -> BvhChild {
    let address = piece.starts.x + index * 32u;
    let upper = bvh_floats(address + 16u);
    return BvhChild(bvh_floats(address).xyz, upper.xyz, bvh_leaf_link(bvh_word(address + 12u), u32(upper.w)));
}
fn bvh_view_root(piece: BvhPiece) -> u32 { return node_at(piece, 0u).link; }
fn bvh_view_child(piece: BvhPiece, node: u32, lane: u32) -> BvhChild {
    let half = node_at(piece, node + lane / 2u);
    if half.link % 64u == 0u { return node_at(piece, half.link / 64u + lane % 2u); }
    return BvhChild(half.lower, half.upper, select(BVH_NONE, half.link, lane % 2u == 0u));
}
fn bvh_view_triangle(piece: BvhPiece, slot: u32) -> BvhTriangle {
    let at = piece.starts.y + slot * 48u;
    let flipped = bvh_word(at + 28u) != 0u;
    return BvhTriangle(bvh_floats(at).xyz, bvh_floats(at + 16u).xyz, bvh_floats(at + 32u).xyz, bvh_word(at + 12u), flipped);
}";

#[test]
fn a_wide_view_of_ones_own_gets_the_same_traversal() {
    let Some(gpu) = Gpu::new() else { return };
    let [_, level, ..] = levels(&sample(ImportOptions::default()), &options());
    let tracer =
        Tracer::new(&GpuLevel::upload_with(&gpu.device, &gpu.queue, &level, Shader::from_view(WIDE_VIEW)).unwrap());
    assert!(assert_agrees(&tracer, &level, &random_rays(&level, 2000), Filter::EVERYTHING).iter().any(Option::is_some));
}
