//! Copies a level's bytes to a `wgpu` device.

use alloc::string::ToString;
use alloc::vec::Vec;

use super::{Bindings, Error, Limits, Memory, Shader};
use crate::file::PartId;
use crate::query::View;

/// The storage bindings that a split level leaves for rays and answers.
const SPARE_BINDINGS: u32 = 2;

/// A level on a device: its buffers, a bind group over them, and the shader that reads that group.
///
/// ```no_run
/// # use bvhcook_loader::{OpenOptions, Ray, gpu::{Filter, GpuLevel, Tracer, wgpu}};
/// # fn trace(device: &wgpu::Device, queue: &wgpu::Queue, rays: &[Ray]) -> Result<(), Box<dyn std::error::Error>> {
/// let level = OpenOptions::new().target("gpu").open("level.bvh")?;
/// let tracer = Tracer::new(&GpuLevel::upload(device, queue, &level)?);
/// let hits = tracer.raycast(rays, Filter::EVERYTHING)?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct GpuLevel {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    buffers: Vec<wgpu::Buffer>,
    layout: wgpu::BindGroupLayout,
    group: wgpu::BindGroup,
    shader: Shader,
    bindings: Bindings,
    parts: usize,
}

impl GpuLevel {
    /// Uploads the whole of a view's target, which must have a shader: see [`Shader::of`].
    ///
    /// The view's filters are not applied: rays take a [`Filter`](super::Filter), and [`GpuLevel::skip`] hides parts.
    pub fn upload(device: &wgpu::Device, queue: &wgpu::Queue, view: &View) -> Result<Self, Error> {
        Self::upload_with(device, queue, view, Shader::of(view)?)
    }

    /// As [`GpuLevel::upload`], for a target with a shader of its own: see [`Shader::from_view`].
    pub fn upload_with(device: &wgpu::Device, queue: &wgpu::Queue, view: &View, shader: Shader) -> Result<Self, Error> {
        let memory = Memory::new(view, limits_of(device))?;
        let bindings = memory.bindings();
        let buffers = (0..bindings.count)
            .map(|binding| filled_buffer(device, Self::USAGE, memory.binding_bytes(binding), memory.copies(binding)));
        let (buffers, parts) = (buffers.collect::<Result<_, _>>()?, view.level_tables()?.parts.len());
        Ok(Self::over(device, queue, buffers, shader.fit(&memory), bindings, parts))
    }

    pub(super) const USAGE: wgpu::BufferUsages = wgpu::BufferUsages::STORAGE.union(wgpu::BufferUsages::COPY_DST);

    pub(super) fn over(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        buffers: Vec<wgpu::Buffer>,
        shader: Shader,
        bindings: Bindings,
        parts: usize,
    ) -> Self {
        let layout_entries = Vec::from_iter((0..bindings.count).map(|binding| wgpu::BindGroupLayoutEntry {
            visibility: wgpu::ShaderStages::COMPUTE | wgpu::ShaderStages::FRAGMENT,
            ..compute_entry(binding, wgpu::BufferBindingType::Storage { read_only: true })
        }));
        let layout = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: LABEL, entries: &layout_entries });
        let entries = buffers.iter().zip(0..);
        let entries = Vec::from_iter(
            entries.map(|(buffer, binding)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }),
        );
        let group =
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: LABEL, layout: &layout, entries: &entries });
        Self { device: device.clone(), queue: queue.clone(), buffers, layout, group, shader, bindings, parts }
    }

    /// Lets rays pass through these parts, and no others, from the queue's next submission on.
    pub fn skip(&self, parts: &[PartId]) {
        self.write(Memory::SKIPPED, &Memory::skipped_bits(self.parts, parts));
    }

    pub(super) fn write(&self, address: u64, bytes: &[u8]) {
        for (buffer, binding) in self.buffers.iter().zip(0..) {
            if let Some((offset, bytes)) = self.bindings.clip(binding, address, bytes) {
                self.queue.write_buffer(buffer, offset, bytes);
            }
        }
    }

    /// The shader that reads [`GpuLevel::bind_group`], [fitted](Shader::fit) to this level.
    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    /// For a pipeline's layout. Compute and fragment shaders can see it.
    pub fn bind_group_layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout
    }

    /// To set at the group that was given to [`Shader::wgsl`].
    pub fn bind_group(&self) -> &wgpu::BindGroup {
        &self.group
    }

    /// The buffer of each binding.
    pub fn buffers(&self) -> &[wgpu::Buffer] {
        &self.buffers
    }
}

pub(super) fn limits_of(device: &wgpu::Device) -> Limits {
    let limits = device.limits();
    Limits {
        binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
        bindings: limits.max_storage_buffers_per_shader_stage.saturating_sub(SPARE_BINDINGS),
    }
}

pub(super) const LABEL: wgpu::Label = Some("bvhcook");

pub(super) fn compute_entry(binding: u32, ty: wgpu::BufferBindingType) -> wgpu::BindGroupLayoutEntry {
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
}

/// A new buffer, with these bytes at these offsets.
pub(super) fn filled_buffer<'a>(
    device: &wgpu::Device,
    usage: wgpu::BufferUsages,
    size: u64,
    copies: impl IntoIterator<Item = (u64, &'a [u8])>,
) -> Result<wgpu::Buffer, Error> {
    let buffer = device.create_buffer(&wgpu::BufferDescriptor { label: LABEL, size, usage, mapped_at_creation: true });
    let mut mapped = buffer.get_mapped_range_mut(..).map_err(Error::device)?;
    for (offset, bytes) in copies {
        mapped.slice(offset as usize..offset as usize + bytes.len()).copy_from_slice(bytes);
    }
    drop(mapped);
    buffer.unmap();
    Ok(buffer)
}

impl Error {
    pub(super) fn device(cause: impl ToString) -> Self {
        Self::Device(cause.to_string())
    }
}
