//! Traces batches of rays on a `wgpu` device.

use alloc::vec::Vec;
use std::sync::{OnceLock, mpsc};

use bytemuck::{Pod, cast_slice};
use wgpu::{BufferBindingType, BufferUsages};

use super::upload::{LABEL, compute_entry, filled_buffer};
use super::{Error, GpuLevel, RawFilter, RawHit, WORKGROUP_THREADS};
use crate::{Hit, Ray};

/// Keeps a dispatch well short of the two seconds after which Windows resets a GPU.
const MOST_RAYS: u64 = 1 << 21;
const RAY_BYTES: u64 = size_of::<Ray>() as u64;

/// Made once for a level, it traces any number of rays.
#[derive(Debug)]
pub struct Tracer {
    level: GpuLevel,
    module: wgpu::ShaderModule,
    nearest: Kernel,
    any: Kernel,
    /// The rays in one dispatch: a whole number of workgroups, so that each binding starts on a multiple of 256.
    dispatch_rays: u64,
}

#[derive(Debug)]
struct Kernel {
    entry_point: &'static str,
    answers_binding: u32,
    answer_bytes: u64,
    /// Compiled on first use, since many programs ask only one kind of question.
    compiled: OnceLock<(wgpu::BindGroupLayout, wgpu::ComputePipeline)>,
}

impl Kernel {
    fn new<Answer>(entry_point: &'static str, answers_binding: u32) -> Self {
        Self { entry_point, answers_binding, answer_bytes: size_of::<Answer>() as u64, compiled: OnceLock::new() }
    }
}

impl Tracer {
    /// A tracer on the level's own device and queue.
    pub fn new(level: &GpuLevel) -> Self {
        let source = wgpu::ShaderSource::Wgsl(level.shader().wgsl_with_entry_points(0, 1).into());
        let (limits, threads) = (level.device.limits(), u64::from(WORKGROUP_THREADS));
        let rays = (limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / RAY_BYTES).min(MOST_RAYS);
        let force_loop_bounding = !level.shader().always_ends;
        let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding, ..wgpu::ShaderRuntimeChecks::checked() };
        let descriptor = wgpu::ShaderModuleDescriptor { label: LABEL, source };
        Self {
            // SAFETY: the one check that may be off guards against loops that never end, and there are then none.
            module: unsafe { level.device.create_shader_module_trusted(descriptor, checks) },
            level: level.clone(),
            nearest: Kernel::new::<RawHit>("bvh_raycast_batch", 2),
            any: Kernel::new::<u32>("bvh_occluded_batch", 3),
            dispatch_rays: (rays / threads).clamp(1, limits.max_compute_workgroups_per_dimension.into()) * threads,
        }
    }

    /// The level that it traces.
    pub fn level(&self) -> &GpuLevel {
        &self.level
    }

    /// [`View::raycast`](crate::View::raycast) for each ray. Waits for the GPU, which a browser does not allow.
    pub fn raycast(&self, rays: &[Ray], filter: impl Into<RawFilter>) -> Result<Vec<Option<Hit>>, Error> {
        self.round_trip(&self.nearest, rays, filter.into(), |raw: &RawHit| (!raw.is_cut_short()).then(|| raw.hit()))
    }

    /// [`View::occluded`](crate::View::occluded) for each ray. Waits for the GPU, which a browser does not allow.
    pub fn occluded(&self, rays: &[Ray], filter: impl Into<RawFilter>) -> Result<Vec<bool>, Error> {
        self.round_trip(&self.any, rays, filter.into(), |&flag: &u32| (flag < 2).then_some(flag == 1))
    }

    /// Records the tracing of the first `count` [`Ray`]s of one storage buffer, into [`RawHit`]s in another.
    ///
    /// It sets the pass's pipeline, and its bind groups 0 and 1.
    pub fn record_raycast(
        &self,
        pass: &mut wgpu::ComputePass,
        rays: &wgpu::Buffer,
        hits: &wgpu::Buffer,
        count: u64,
        filter: impl Into<RawFilter>,
    ) -> Result<(), Error> {
        self.record(&self.nearest, pass, [rays, hits], count, filter.into())
    }

    /// As [`Tracer::record_raycast`], into a `u32` for each ray: 1 if it is occluded, 0 if not, and 2 if its traversal
    /// was [cut short](RawHit::is_cut_short).
    pub fn record_occluded(
        &self,
        pass: &mut wgpu::ComputePass,
        rays: &wgpu::Buffer,
        flags: &wgpu::Buffer,
        count: u64,
        filter: impl Into<RawFilter>,
    ) -> Result<(), Error> {
        self.record(&self.any, pass, [rays, flags], count, filter.into())
    }

    fn compile(&self, kernel: &Kernel) -> (wgpu::BindGroupLayout, wgpu::ComputePipeline) {
        let device = &self.level.device;
        let entries = [
            compute_entry(0, BufferBindingType::Uniform),
            compute_entry(1, BufferBindingType::Storage { read_only: true }),
            compute_entry(kernel.answers_binding, BufferBindingType::Storage { read_only: false }),
        ];
        let batch =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: LABEL, entries: &entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: LABEL,
            bind_group_layouts: &[Some(self.level.bind_group_layout()), Some(&batch)],
            immediate_size: 0,
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: LABEL,
            layout: Some(&layout),
            module: &self.module,
            entry_point: Some(kernel.entry_point),
            compilation_options: Default::default(),
            cache: None,
        });
        (batch, pipeline)
    }

    fn record(
        &self,
        kernel: &Kernel,
        pass: &mut wgpu::ComputePass,
        [rays, answers]: [&wgpu::Buffer; 2],
        count: u64,
        filter: RawFilter,
    ) -> Result<(), Error> {
        let (device, (layout, pipeline)) = (&self.level.device, kernel.compiled.get_or_init(|| self.compile(kernel)));
        let filter = filled_buffer(device, BufferUsages::UNIFORM, 16, [(0, cast_slice(&filter.0))])?;
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, self.level.bind_group(), &[]);
        for first in (0..count).step_by(self.dispatch_rays as usize) {
            let some = self.dispatch_rays.min(count - first);
            let part = |binding, buffer, stride: u64| {
                let range =
                    wgpu::BufferBinding { buffer, offset: first * stride, size: wgpu::BufferSize::new(some * stride) };
                wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(range) }
            };
            let entries = [
                wgpu::BindGroupEntry { binding: 0, resource: filter.as_entire_binding() },
                part(1, rays, RAY_BYTES),
                part(kernel.answers_binding, answers, kernel.answer_bytes),
            ];
            let group =
                device.create_bind_group(&wgpu::BindGroupDescriptor { label: LABEL, layout, entries: &entries });
            pass.set_bind_group(1, &group, &[]);
            pass.dispatch_workgroups((some as u32).div_ceil(WORKGROUP_THREADS), 1, 1);
        }
        Ok(())
    }

    fn round_trip<Raw: Pod, Answer>(
        &self,
        kernel: &Kernel,
        rays: &[Ray],
        filter: RawFilter,
        convert: impl Fn(&Raw) -> Option<Answer>,
    ) -> Result<Vec<Answer>, Error> {
        let (device, mut answers) = (&self.level.device, Vec::with_capacity(rays.len()));
        for rays in rays.chunks(self.dispatch_rays as usize) {
            let count = rays.len() as u64;
            let input = filled_buffer(device, BufferUsages::STORAGE, count * RAY_BYTES, [(0, cast_slice(rays))])?;
            let (size, usage) = (count * kernel.answer_bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
            let output =
                device.create_buffer(&wgpu::BufferDescriptor { label: LABEL, size, usage, mapped_at_creation: false });
            let mut encoder = device.create_command_encoder(&Default::default());
            self.record(
                kernel,
                &mut encoder.begin_compute_pass(&Default::default()),
                [&input, &output],
                count,
                filter,
            )?;
            self.level.queue.submit([encoder.finish()]);
            for raw in self.level.download(&output)? {
                answers.push(convert(&raw).ok_or(Error::CutShort(answers.len()))?);
            }
        }
        Ok(answers)
    }
}

impl GpuLevel {
    /// Waits for the queue, and reads a whole buffer of records, which must have the usage `COPY_SRC`.
    pub fn download<T: Pod>(&self, buffer: &wgpu::Buffer) -> Result<Vec<T>, Error> {
        let (size, usage) = (buffer.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let staging =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: LABEL, size, usage, mapped_at_creation: false });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, size);
        self.queue.submit([encoder.finish()]);
        let (sender, mapped) = mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(Error::device)?;
        mapped.recv().map_err(Error::device)?.map_err(Error::device)?;
        let bytes = staging.get_mapped_range(..).map_err(Error::device)?;
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }
}
