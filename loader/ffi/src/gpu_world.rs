//! A world's bytes and its shader, for any graphics API.

use std::borrow::Cow;
use std::ffi::CString;
use std::mem::MaybeUninit;

use bvhcook_loader::Snapshot;
use bvhcook_loader::gpu::WorldMemory;

use crate::boundary::{Checked, give, guard};
use crate::gpu::{BvhCopy, BvhGpuOptions, BvhGpuPlan, refused};
use crate::level::BvhLevel;
use crate::status::BvhStatus;

/// Knows what the GPU has of a world, and keeps those files open. It owns the `BvhGpuPlan` that it last gave.
pub struct BvhGpuWorld {
    memory: WorldMemory<'static>,
    binding_sizes: Vec<u64>,
    wgsl: CString,
    /// They point into `owned`, or into what `memory` keeps until its next update.
    copies: Vec<BvhCopy>,
    owned: Vec<Vec<u8>>,
}

impl BvhGpuWorld {
    fn update(&mut self, snapshot: &Snapshot<'static>) -> Checked<BvhGpuPlan> {
        let bindings = self.memory.bindings();
        let writes = self.memory.update(snapshot).map_err(refused)?;
        self.copies.clear();
        self.owned.clear();
        for (address, bytes) in writes {
            let copy = |binding| Some(BvhCopy::new(binding, bindings.clip(binding, address, &bytes)?));
            self.copies.extend((0..bindings.count).filter_map(copy));
            if let Cow::Owned(bytes) = bytes {
                self.owned.push(bytes);
            }
        }
        Ok(BvhGpuPlan {
            binding_sizes: self.binding_sizes.as_ptr(),
            binding_count: self.binding_sizes.len(),
            copies: self.copies.as_ptr(),
            copy_count: self.copies.len(),
            wgsl: self.wgsl.as_ptr(),
        })
    }
}

/// Plans an upload of a world's snapshot, with `spare_bytes` for the files that it will stream in. `options` may be
/// null. On an error `*gpu` is null.
///
/// The world needs a level, and all its levels one target that has a shader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_gpu_world_new(
    snapshot: Option<&BvhLevel>,
    options: Option<&BvhGpuOptions>,
    spare_bytes: u64,
    gpu: Option<&mut MaybeUninit<Option<Box<BvhGpuWorld>>>>,
    plan: Option<&mut MaybeUninit<BvhGpuPlan>>,
) -> BvhStatus {
    guard(|| {
        required!(gpu);
        let gpu = gpu.write(None);
        required!(snapshot, plan);
        let snapshot = snapshot.snapshot()?;
        let memory = WorldMemory::new(snapshot, BvhGpuOptions::limits(options), spare_bytes).map_err(refused)?;
        let mut new = Box::new(BvhGpuWorld {
            binding_sizes: (0..memory.bindings().count).map(|binding| memory.binding_bytes(binding)).collect(),
            // SAFETY: the caller has set the options.
            wgsl: unsafe { BvhGpuOptions::wgsl(options, memory.shader()) }?,
            copies: Vec::new(),
            owned: Vec::new(),
            memory,
        });
        let first = new.update(snapshot)?;
        *gpu = Some(new);
        give(plan, first)
    })
}

/// Gives the copies that bring the GPU up to a later snapshot: new files, and the instances that have changed. The
/// plan's buffers and shader stay as they were. `BVH_ERROR_TOO_LARGE` says that the spare bytes have run out.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_gpu_world_update(
    gpu: Option<&mut BvhGpuWorld>,
    snapshot: Option<&BvhLevel>,
    plan: Option<&mut MaybeUninit<BvhGpuPlan>>,
) -> BvhStatus {
    guard(|| {
        required!(gpu, snapshot, plan);
        give(plan, gpu.update(snapshot.snapshot()?)?)
    })
}

/// Frees a world's plan. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_gpu_world_free(gpu: Option<Box<BvhGpuWorld>>) {
    drop(gpu);
}
