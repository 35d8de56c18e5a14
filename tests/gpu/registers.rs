//! The shaders stay within their budgets of vector registers, which decide how many waves a GPU keeps in flight.
//!
//! Mesa's RADV compiles for an AMD card that is not there. Without it the test says that it was skipped, or fails if
//! `BVHCOOK_REQUIRE_GPU` is set. `--nocapture` prints the figures.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::io::Cursor;

use ash::vk;
use bvhcook_tests::folder::Folder;
use bvhcook_tests::skip_gpu;

type Statistics = BTreeMap<String, u64>;

struct Compiler {
    device: ash::Device,
    statistics: ash::khr::pipeline_executable_properties::Device,
    layout: vk::PipelineLayout,
    /// Keeps the driver loaded.
    _entry: ash::Entry,
}

impl Compiler {
    fn new() -> Option<Self> {
        // SAFETY: this program has one test, so no other thread reads the environment. Each Vulkan call is given live
        // handles of the objects made before it, and descriptions that outlive the call.
        unsafe {
            std::env::set_var("RADV_FORCE_FAMILY", "navi21");
            let (entry, application) = (ash::Entry::load().ok()?, vk::ApplicationInfo::default());
            let application = application.api_version(vk::API_VERSION_1_2);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
            let instance = instance.ok()?;
            let name = |card| instance.get_physical_device_properties(card).device_name_as_c_str().map(CStr::to_owned);
            let is_forced =
                |&card: &_| name(card).is_ok_and(|name| name.to_string_lossy().to_lowercase().contains("navi21"));
            let card = instance.enumerate_physical_devices().ok()?.into_iter().find(is_forced)?;

            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = [ash::khr::pipeline_executable_properties::NAME.as_ptr()];
            let mut feature =
                vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
            let wanted =
                vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
            let device = instance.create_device(card, &wanted.push_next(&mut feature), None).unwrap();

            let sets = [vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::UNIFORM_BUFFER].map(|first| {
                let bindings = [0, 1, 2, 3].map(|number| {
                    vk::DescriptorSetLayoutBinding::default()
                        .binding(number)
                        .descriptor_type(if number == 0 { first } else { vk::DescriptorType::STORAGE_BUFFER })
                        .descriptor_count(1)
                        .stage_flags(vk::ShaderStageFlags::COMPUTE)
                });
                let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
                device.create_descriptor_set_layout(&set, None).unwrap()
            });
            let layout =
                device.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None);
            let statistics = ash::khr::pipeline_executable_properties::Device::new(&instance, &device);
            Some(Self { device, statistics, layout: layout.unwrap(), _entry: entry })
        }
    }

    fn compile(&self, spirv: &[u8], entry_point: &CStr) -> Statistics {
        let words = ash::util::read_spv(&mut Cursor::new(spirv)).unwrap();
        // SAFETY: as in `new`. The code is valid SPIR-V with that layout, and each of RADV's statistics is a `u64`.
        unsafe {
            let module = self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None);
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let pipeline = vk::ComputePipelineCreateInfo::default()
                .flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)
                .stage(stage.module(module.unwrap()).name(entry_point))
                .layout(self.layout);
            let pipelines = self.device.create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None).unwrap();
            let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipelines[0]);
            let statistics = self.statistics.get_pipeline_executable_statistics(&executable).unwrap();
            statistics.iter().map(|it| (it.name_as_c_str().unwrap().to_string_lossy().into(), it.value.u64)).collect()
        }
    }
}

#[test]
fn the_batch_shaders_fit_their_registers() {
    let Some(compiler) = Compiler::new() else { return skip_gpu("Mesa's RADV is missing") };
    let folder = Folder::with_sample("--instances flatten --targets gpu8,gpu,q16");
    folder.run("level.gltf -o holes.bvh --alpha --instances flatten --targets gpu8,gpu,q16", 0);
    for (target, [flat, general]) in [("gpu", [64, 96]), ("q16", [64, 96]), ("gpu8", [80, 112])] {
        for (level, most) in [("--for level.bvh", flat), ("--for holes.bvh", flat), ("", general)] {
            let spirv =
                folder.command(&format!("shader --lang spirv --target {target} {level}")).output().unwrap().stdout;
            for entry_point in [c"bvh_raycast_batch", c"bvh_occluded_batch"] {
                let figures = compiler.compile(&spirv, entry_point);
                let [registers, waves, instructions] =
                    ["VGPRs", "Subgroups per SIMD", "Instructions"].map(|it| figures[it]);
                println!(
                    "{target} {level} {entry_point:?}: {registers} registers, {waves} waves, {instructions} instructions"
                );
                assert!(registers <= most && figures["Spilled VGPRs"] + figures["Spilled SGPRs"] == 0, "{figures:?}");
            }
        }
    }
}
