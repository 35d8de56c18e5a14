//! Gathers light at any points, with a shader of our own around bvhcook's.

use bvhcook_loader::View;
use bvhcook_loader::format::layouts::gpu_bake::Triangle;
use bvhcook_loader::gpu::{Error, GpuLevel};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use glam::Vec3;
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

/// Keeps each buffer and dispatch within WebGPU's default limits.
const MOST_RECEIVERS: usize = 1 << 20;

/// The light from outside the level, and how finely it is sampled.
#[derive(Clone, Copy)]
pub struct Lighting {
    /// The radiance of the sky, in every direction.
    pub sky: Vec3,
    /// What a surface that faces the sun receives, over π.
    pub sunlight: Vec3,
    pub to_sun: Vec3,
    /// Occlusion counts only this far.
    pub reach: f32,
    /// The paths from each receiver.
    pub samples: u32,
}

/// A place at which to measure light.
#[derive(Clone, Copy)]
pub struct Receiver {
    pub position: Vec3,
    pub normal: Vec3,
}

/// What reaches a receiver.
#[derive(Clone, Copy, Debug, Default)]
pub struct Light {
    /// The irradiance over π: times a base colour, it is what the eye sees.
    pub color: Vec3,
    /// The cosine-weighted share of directions that are not occluded.
    pub open: f32,
    /// Whether it is inside something.
    pub buried: bool,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Settings {
    sky: [f32; 3],
    reach: f32,
    sunlight: [f32; 3],
    lift: f32,
    to_sun: [f32; 3],
    power: f32,
    sample: [u32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Lamp {
    share: f32,
    placement: u32,
    slot: u32,
}

/// Each triangle of a `gpu-bake` level that a renderer draws, with its placement and slot.
pub fn triangles<'a>(level: &'a View) -> impl Iterator<Item = (&'a Triangle, [u32; 2])> {
    all_triangles(level).filter(|(triangle, _)| triangle.flags & Triangle::HIDDEN == 0)
}

fn all_triangles<'a>(level: &'a View) -> impl Iterator<Item = (&'a Triangle, [u32; 2])> {
    use bvhcook_loader::format::{Piece, Placement};

    let bytes = |name| level.buffers().find(|buffer| buffer.name == name).map_or(&[][..], |buffer| buffer.bytes);
    let (pieces, records): (&[Piece], &[Triangle]) = (cast_slice(bytes("pieces")), cast_slice(bytes("triangles")));
    cast_slice::<_, Placement>(bytes("placements")).iter().zip(0..).flat_map(move |(placement, index)| {
        let [first, count] = pieces[placement.piece as usize].ranges[1];
        let slots = records[first as usize..][..count as usize].iter().zip(0..);
        slots
            .filter(|(triangle, _)| triangle.flags & Triangle::REPEAT == 0)
            .map(move |(triangle, slot)| (triangle, [index, slot]))
    })
}

pub fn corners(triangle: &Triangle) -> [Vec3; 3] {
    [triangle.shape.a, triangle.shape.b, triangle.shape.c].map(Vec3::from)
}

/// The emissive triangles, never none, and their whole power.
fn lamps(level: &View) -> (Vec<Lamp>, f32) {
    let (mut lamps, mut power) = (Vec::new(), 0.0);
    for (triangle, [placement, slot]) in triangles(level).filter(|(triangle, _)| triangle.emission != [0.0; 3]) {
        let [a, b, c] = corners(triangle);
        power += (b - a).cross(c - a).length() / 2.0 * triangle.emission.iter().sum::<f32>();
        lamps.push(Lamp { share: power, placement, slot });
    }
    lamps.iter_mut().for_each(|lamp| lamp.share /= power);
    lamps.resize(lamps.len().max(1), Lamp::zeroed());
    (lamps, power)
}

pub struct Baker<'a> {
    device: &'a wgpu::Device,
    queue: &'a wgpu::Queue,
    level: GpuLevel,
    pipeline: wgpu::ComputePipeline,
    lamps: Vec<Lamp>,
    power: f32,
    /// Clear of the rounding in any of the level's coordinates.
    lift: f32,
}

impl<'a> Baker<'a> {
    /// `view` must be of the target `gpu-bake`.
    pub fn new(device: &'a wgpu::Device, queue: &'a wgpu::Queue, view: &View) -> Result<Self, Error> {
        let level = GpuLevel::upload(device, queue, view)?;
        let mut shader = level.shader().clone();
        if all_triangles(view).any(|(triangle, _)| triangle.flags & Triangle::HIDDEN != 0) {
            shader = shader.filter("fn bvh_accepts(hit: BvhHit) -> bool { return !bvh_surface(hit).hidden; }");
        }
        let source = wgpu::ShaderSource::Wgsl((shader.wgsl(0) + include_str!("gather.wgsl")).into());
        let storage = |read_only| wgpu::BufferBindingType::Storage { read_only };
        let kinds = [wgpu::BufferBindingType::Uniform, storage(true), storage(true), storage(false)];
        let entries = Vec::from_iter(kinds.into_iter().zip(0..).map(|(ty, binding)| {
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
        }));
        let own = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let bind_group_layouts = &[Some(level.bind_group_layout()), Some(&own)];
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layout)),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: Some("gather"),
            compilation_options: Default::default(),
            cache: None,
        });
        let (bounds, (lamps, power)) = (view.summary().bounds, lamps(view));
        let lift = Vec3::from(bounds.min).abs().max(Vec3::from(bounds.max).abs()).max_element() / 32768.0;
        Ok(Self { device, queue, level, pipeline, lamps, power, lift })
    }

    pub fn gather(&self, receivers: &[Receiver], lighting: &Lighting) -> Result<Vec<Light>, Error> {
        let (mut lights, samples) = (Vec::new(), lighting.samples as f32);
        for some in receivers.chunks(MOST_RECEIVERS) {
            lights.extend(self.sums(some, lighting)?.into_iter().map(|[red, green, blue, open, buried, ..]| Light {
                color: Vec3::new(red, green, blue) / samples,
                open: open / samples,
                buried: buried > samples / 4.0,
            }));
        }
        Ok(lights)
    }

    fn sums(&self, receivers: &[Receiver], lighting: &Lighting) -> Result<Vec<[f32; 8]>, Error> {
        let buffer = |contents: &[u8], usage| {
            self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
        };
        let lifted = |&Receiver { position, normal }| {
            [position + normal * self.lift, normal].map(|row| row.extend(0.0).to_array())
        };
        let mut settings = Settings {
            sky: lighting.sky.into(),
            reach: lighting.reach,
            sunlight: lighting.sunlight.into(),
            lift: self.lift,
            to_sun: lighting.to_sun.normalize().into(),
            power: self.power,
            sample: [0; 4],
        };
        let buffers = [
            buffer(bytes_of(&settings), BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            buffer(cast_slice(&Vec::from_iter(receivers.iter().map(lifted))), BufferUsages::STORAGE),
            buffer(cast_slice(&self.lamps), BufferUsages::STORAGE),
            buffer(&vec![0; 32 * receivers.len()], BufferUsages::STORAGE | BufferUsages::COPY_SRC),
        ];
        let entries = buffers.iter().zip(0..);
        let entries = &Vec::from_iter(
            entries.map(|(buffer, binding)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }),
        );
        let layout = &self.pipeline.get_bind_group_layout(1);
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        // A submission for each sample, so that none is long enough for the system to reset the GPU.
        for sample in 0..lighting.samples {
            settings.sample[0] = sample;
            self.queue.write_buffer(&buffers[0], 0, bytes_of(&settings));
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, self.level.bind_group(), &[]);
            pass.set_bind_group(1, &group, &[]);
            pass.dispatch_workgroups((receivers.len() as u32).div_ceil(64), 1, 1);
            drop(pass);
            self.queue.submit([encoder.finish()]);
        }
        self.level.download(&buffers[3])
    }
}
