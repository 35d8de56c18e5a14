//! Finds a GPU, and translates the shaders for other graphics APIs.

mod translate;

pub use translate::{Language, translate};

use crate::{Error, Result};

const HOW_TO_GET_ONE: &str = "install your GPU's Vulkan driver or, to run the shaders on the CPU, Mesa's lavapipe \
                              (on Debian and Ubuntu: apt install mesa-vulkan-drivers libvulkan1)";

/// The fastest adapter of Vulkan, Metal or Direct3D 12. `WGPU_BACKEND` and `WGPU_POWER_PREF` narrow the choice.
pub fn adapter() -> Result<wgpu::Adapter> {
    // A debug build would otherwise look for validation layers.
    let flags = wgpu::InstanceFlags::empty();
    let descriptor = wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
    let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    pollster::block_on(wgpu::Instance::new(descriptor.with_env()).request_adapter(&options))
        .map_err(|_| Error::Input(format!("no GPU adapter was found: {HOW_TO_GET_ONE}")))
}

/// A device with these limits. It has timestamp queries if the adapter does.
pub fn device(adapter: &wgpu::Adapter, required_limits: wgpu::Limits) -> Result<(wgpu::Device, wgpu::Queue)> {
    let required_features = adapter.features() & wgpu::Features::TIMESTAMP_QUERY;
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    pollster::block_on(adapter.request_device(&descriptor))
        .map_err(|cause| Error::Input(format!("the GPU {:?} did not start: {cause}", adapter.get_info().name)))
}
