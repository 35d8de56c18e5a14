//! Keeps a world up to date on a `wgpu` device.

use alloc::vec::Vec;
use core::ops::Deref;

use super::upload::{filled_buffer, limits_of};
use super::{Error, GpuLevel, WorldMemory};
use crate::scene::World;

/// A world on a device. It dereferences to a [`GpuLevel`], whose bind group, shader and tracers last through updates.
pub struct GpuWorld<'a> {
    level: GpuLevel,
    memory: WorldMemory<'a>,
}

impl<'a> GpuWorld<'a> {
    /// Uploads each of a world's files once, and leaves `spare_bytes` for those to come. See [`WorldMemory::new`].
    pub fn upload(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        world: &World<'a>,
        spare_bytes: u64,
    ) -> Result<Self, Error> {
        let world = world.snapshot();
        let mut memory = WorldMemory::new(&world, limits_of(device), spare_bytes)?;
        let bindings = memory.bindings();
        let sizes = Vec::from_iter((0..bindings.count).map(|binding| memory.binding_bytes(binding)));
        let writes = memory.update(&world)?;
        let buffers = sizes.into_iter().zip(0..).map(|(bytes, binding)| {
            let copies = writes.iter().filter_map(|(address, bytes)| bindings.clip(binding, *address, bytes));
            filled_buffer(device, GpuLevel::USAGE, bytes, copies)
        });
        let buffers = buffers.collect::<Result<_, _>>()?;
        Ok(Self { level: GpuLevel::over(device, queue, buffers, memory.shader().clone(), bindings, 0), memory })
    }

    /// Writes what has changed since the last time, for the queue's next submission. Returns how many bytes that was.
    pub fn update(&mut self, world: &World<'a>) -> Result<u64, Error> {
        let writes = self.memory.update(&world.snapshot())?;
        writes.iter().for_each(|(address, bytes)| self.level.write(*address, bytes));
        Ok(writes.iter().map(|(_, bytes)| bytes.len() as u64).sum())
    }
}

impl Deref for GpuWorld<'_> {
    type Target = GpuLevel;

    fn deref(&self) -> &GpuLevel {
        &self.level
    }
}
