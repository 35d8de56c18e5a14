//! Runs shaders over a buffer of rays, between timestamps.

use anyhow::Result;
use bvhcook_loader::gpu::{GpuLevel, wgpu};
use bytemuck::{Pod, Zeroable};
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

#[derive(Clone, Copy)]
pub struct Gpu<'a> {
    pub device: &'a wgpu::Device,
    pub queue: &'a wgpu::Queue,
}

/// Records one side's work.
pub type Work<'a> = Box<dyn Fn(&mut wgpu::ComputePass) -> Result<()> + 'a>;

impl Gpu<'_> {
    pub fn storage(self, contents: &[u8]) -> wgpu::Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    /// Gives the sides turns, in one submission so that the clocks stay up, and returns each one's median seconds.
    ///
    /// `reader` is any level on the same device.
    pub fn race(self, sides: &[Work], rounds: u32, reader: &GpuLevel) -> Result<Vec<f64>> {
        let (count, ty) = (2 * rounds * sides.len() as u32, wgpu::QueryType::Timestamp);
        let query_set = &self.device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        for (side, first) in sides.iter().cycle().zip((0..count).step_by(2)) {
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            });
            side(&mut encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes }))?;
        }
        let (size, usage) = (8 * u64::from(count), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        let ticks =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        encoder.resolve_query_set(query_set, 0..count, &ticks, 0);
        self.queue.submit([encoder.finish()]);
        let ticks = reader.download::<[u64; 2]>(&ticks)?;
        let median = |side: usize| {
            let mut spans = Vec::from_iter(ticks[side..].iter().step_by(sides.len()).map(|[a, b]| b.wrapping_sub(*a)));
            spans.sort_unstable();
            spans[spans.len() / 2] as f64 * f64::from(self.queue.get_timestamp_period()) * 1e-9
        };
        Ok((0..sides.len()).map(median).collect())
    }
}

/// What a [`Kernel`] writes for a ray.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Answer {
    /// From the entry point `count`: the boxes and the triangles that were tested.
    pub visits: [f32; 2],
    pub t: f32,
    pub id: u32,
}

/// A shader of this benchmark's own, with the level at group 0, and the rays and their [`Answer`]s at group 1.
pub struct Kernel {
    pipeline: wgpu::ComputePipeline,
    groups: [wgpu::BindGroup; 2],
    workgroups: u32,
    pub answers: wgpu::Buffer,
}

impl Kernel {
    pub fn new(gpu: Gpu, source: &str, entry_point: &str, level: &[wgpu::Buffer], rays: &wgpu::Buffer) -> Self {
        let (device, source) = (gpu.device, wgpu::ShaderSource::Wgsl(source.into()));
        let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
        // SAFETY: every loop ends on the trees of a cook. `Tracer` leaves out the same check, so no side pays for it.
        let module = unsafe {
            device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label: None, source }, checks)
        };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            cache: None,
        });
        let count = rays.size() as usize / size_of::<bvhcook_loader::Ray>();
        let answers = gpu.storage(&vec![0; size_of::<Answer>() * count]);
        let groups = [(0, level), (1, &[rays.clone(), answers.clone()])].map(|(group, buffers)| {
            let entry =
                |(buffer, binding)| wgpu::BindGroupEntry { binding, resource: wgpu::Buffer::as_entire_binding(buffer) };
            let (layout, entries) =
                (&pipeline.get_bind_group_layout(group), &Vec::from_iter(buffers.iter().zip(0..).map(entry)));
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        });
        Self { pipeline, groups, workgroups: count.div_ceil(64) as u32, answers }
    }

    pub fn work(&self, rays_a_thread: u32) -> Work<'_> {
        Box::new(move |pass| {
            pass.set_pipeline(&self.pipeline);
            self.groups.iter().zip(0..).for_each(|(group, index)| pass.set_bind_group(index, group, &[]));
            pass.dispatch_workgroups(self.workgroups.div_ceil(rays_a_thread), 1, 1);
            Ok(())
        })
    }
}
