//! Runs the shaders on a real driver, and holds them to the CPU's answers and to known values.
//!
//! Without an adapter the tests say that they were skipped, or fail if `BVHCOOK_REQUIRE_GPU` is set.

mod agreement;
mod bake;
#[path = "../../cli/examples/bake/baker.rs"]
mod baker;
mod commands;
#[path = "../../cli/examples/bake/lightmap.rs"]
mod lightmap;
mod limits;
#[path = "../../cli/examples/bake/probes.rs"]
mod probes;
mod registers;
mod scenes;
mod shaders;
mod surfaces;
mod worlds;

use std::sync::LazyLock;

use bvhcook_loader::View;
use bvhcook_loader::gpu::{GpuLevel, Tracer};

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    /// A device with WebGPU's default limits.
    fn new() -> Option<Self> {
        Self::with(wgpu::Limits::default())
    }

    fn with(limits: wgpu::Limits) -> Option<Self> {
        static ADAPTER: LazyLock<bvhcook::Result<wgpu::Adapter>> = LazyLock::new(bvhcook::gpu::adapter);
        let adapter = ADAPTER.as_ref().map_err(bvhcook_tests::skip_gpu).ok()?;
        let (device, queue) = bvhcook::gpu::device(adapter, limits).unwrap();
        Some(Self { device, queue })
    }

    fn tracer(&self, level: &View) -> Tracer {
        Tracer::new(&GpuLevel::upload(&self.device, &self.queue, level).unwrap())
    }
}
