//! A level's bytes and its shader, for any graphics API.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

use bvhcook_loader::gpu::{Error, Limits, Memory, RawHit, Shader};
use bytemuck::{Pod, Zeroable};

use crate::boundary::{Checked, answer, give, guard, is_true, missing};
use crate::filter::part_list;
use crate::level::BvhLevel;
use crate::rays::BvhHit;
use crate::status::BvhStatus;
use crate::values::BvhString;

/// The threads in a workgroup of the shader's entry points.
pub const BVH_WORKGROUP_THREADS: u32 = 64;

const _: () = assert!(BVH_WORKGROUP_THREADS == bvhcook_loader::gpu::WORKGROUP_THREADS);

/// An array of records, as it lies in the file.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhBuffer {
    /// The section's name, such as "nodes".
    pub name: BvhString,
    /// The records.
    pub data: *const c_void,
    /// Their size in bytes.
    pub size: usize,
    /// The size of one.
    pub stride: u32,
}

/// What a device allows, and where the shader finds its bindings. Zeros are the defaults.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BvhGpuOptions {
    /// The most bytes in one storage binding. 0 is WebGPU's 128 MiB.
    pub max_binding_size: u64,
    /// The most bindings that the level may take. 0 is 6.
    pub max_bindings: u32,
    /// The level's bind group.
    pub group: u32,
    /// Adds the compute entry points `bvh_raycast_batch` and `bvh_occluded_batch`. Bind group `group + 1` then has
    /// a uniform of two words (layers, and a `BvhCull` plus 4 to ignore holes) at 0, the rays at 1, and hits at 2 or
    /// occlusion flags at 3.
    pub entry_points: MaybeUninit<bool>,
}

/// Bytes to write into a storage buffer.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhCopy {
    /// Which buffer.
    pub binding: u32,
    /// Where in it.
    pub offset: u64,
    /// The bytes.
    pub data: *const c_void,
    /// How many.
    pub size: usize,
}

/// How to put a level on a GPU: make the buffers, do the copies, compile the shader.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhGpuPlan {
    /// The size of the storage buffer for each binding, from 0.
    pub binding_sizes: *const u64,
    /// How many there are.
    pub binding_count: usize,
    /// What goes into them. The bytes between copies are never read.
    pub copies: *const BvhCopy,
    /// How many there are.
    pub copy_count: usize,
    /// The shader for this level, ended by a zero. It defines `bvh_raycast`, `bvh_occluded` and more, to put beside
    /// your own code.
    pub wgsl: *const c_char,
}

/// Owns a `BvhGpuPlan` and all that it points to, and keeps its level open.
pub struct BvhGpu {
    /// Borrows from `level`, so it is dropped first.
    memory: Memory<'static>,
    level: Arc<BvhLevel>,
    binding_sizes: Vec<u64>,
    copies: Vec<BvhCopy>,
    wgsl: CString,
    skipped_bits: Vec<u8>,
    skipped_copies: Vec<BvhCopy>,
}

/// The shader's `BvhHit`, as a buffer holds it. `bvh_gpu_hit` converts one.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BvhGpuHit {
    /// As in `BvhHit`.
    pub barycentric: [f32; 2],
    /// As in `BvhHit`.
    pub t: f32,
    /// As in `BvhTriangle`: `BVH_NONE` in a miss.
    pub id: u32,
    /// The index of the placement: `BVH_NONE` if the traversal was cut short.
    pub placement: u32,
    /// The triangle's index in its piece.
    pub slot: u32,
    /// 1 or 0, as in `BvhHit`.
    pub front_face: u32,
    /// 1 or 0, as in `BvhTriangle`.
    pub mirrored: u32,
}

mirror!(BvhGpuHit = RawHit { barycentric, t, id, placement, slot, front_face, mirrored });

impl BvhCopy {
    pub(crate) fn new(binding: u32, (offset, bytes): (u64, &[u8])) -> Self {
        Self { binding, offset, data: bytes.as_ptr().cast(), size: bytes.len() }
    }
}

/// One of the arrays that a traversal reads, for a shader of your own: "top", "placements", "pieces", then the
/// target's.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_buffer(
    level: Option<&BvhLevel>,
    index: u32,
    buffer: Option<&mut MaybeUninit<BvhBuffer>>,
) -> BvhStatus {
    guard(|| {
        required!(level, buffer);
        let found = level.view().buffers().nth(index as usize).ok_or_else(|| missing("buffer", index))?;
        let (data, size) = (found.bytes.as_ptr().cast(), found.bytes.len());
        give(buffer, BvhBuffer { name: found.name.into(), data, size, stride: found.stride })
    })
}

/// Plans an upload of the whole level, whatever the handle's filter. `options` may be null. On an error `*gpu` is null.
///
/// Open the level with a target that has a shader: "gpu8", "gpu", "q16" or "gpu-bake".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_gpu_new(
    level: Option<&BvhLevel>,
    options: Option<&BvhGpuOptions>,
    gpu: Option<&mut MaybeUninit<Option<Box<BvhGpu>>>>,
    plan: Option<&mut MaybeUninit<BvhGpuPlan>>,
) -> BvhStatus {
    guard(|| {
        required!(gpu);
        let gpu = gpu.write(None);
        required!(level, plan);
        level.whole()?;
        let limits = BvhGpuOptions::limits(options);
        let level = Arc::<BvhLevel>::from(level.duplicate());
        // SAFETY: the handle is on the heap, where it stays unchanged for longer than the memory.
        let view = unsafe { &*Arc::as_ptr(&level) }.view();
        let (shader, memory) = (Shader::of(view).map_err(refused)?, Memory::new(view, limits).map_err(refused)?);
        let (shader, bindings) = (shader.fit(&memory), 0..memory.bindings().count);
        let copies = |binding| memory.copies(binding).map(move |copy| BvhCopy::new(binding, copy));
        let gpu = gpu.insert(Box::new(BvhGpu {
            binding_sizes: bindings.clone().map(|binding| memory.binding_bytes(binding)).collect(),
            copies: bindings.flat_map(copies).collect(),
            // SAFETY: the caller has set the options.
            wgsl: unsafe { BvhGpuOptions::wgsl(options, &shader) }?,
            skipped_bits: Vec::new(),
            skipped_copies: Vec::new(),
            memory,
            level,
        }));
        let (binding_sizes, binding_count) = (gpu.binding_sizes.as_ptr(), gpu.binding_sizes.len());
        let (copies, copy_count) = (gpu.copies.as_ptr(), gpu.copies.len());
        give(plan, BvhGpuPlan { binding_sizes, binding_count, copies, copy_count, wgsl: gpu.wgsl.as_ptr() })
    })
}

/// The copies that make the shader's rays pass through these parts, and no others. They last until the next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_gpu_skip(
    gpu: Option<&mut BvhGpu>,
    parts: *const u32,
    part_count: usize,
    copies: Option<&mut MaybeUninit<*const BvhCopy>>,
    copy_count: Option<&mut MaybeUninit<usize>>,
) -> BvhStatus {
    guard(|| {
        required!(gpu, copies, copy_count);
        let (view, bindings) = (gpu.level.whole()?, gpu.memory.bindings());
        // SAFETY: the caller gives `part_count` parts.
        gpu.skipped_bits = Memory::skipped_bits(view.parts().len(), unsafe { part_list(view, parts, part_count) }?);
        let copy = |binding| Some(BvhCopy::new(binding, bindings.clip(binding, Memory::SKIPPED, &gpu.skipped_bits)?));
        gpu.skipped_copies = (0..bindings.count).filter_map(copy).collect();
        copies.write(gpu.skipped_copies.as_ptr());
        give(copy_count, gpu.skipped_copies.len())
    })
}

/// Frees a plan. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_gpu_free(gpu: Option<Box<BvhGpu>>) {
    drop(gpu);
}

/// Converts the shader's answer, for use with the level and target that were uploaded: `BVH_HIT` or `BVH_MISS`.
///
/// It is `BVH_ERROR_TOO_LARGE` if the traversal was cut short, as by a driver that limits a thread's loops.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_gpu_hit(raw: Option<&BvhGpuHit>, hit: Option<&mut MaybeUninit<BvhHit>>) -> BvhStatus {
    guard(|| {
        required!(raw, hit);
        match bytemuck::cast::<_, RawHit>(*raw) {
            raw if raw.is_cut_short() => Err(BvhStatus::ErrorTooLarge.because("the GPU cut this ray short")),
            raw => answer(hit, raw.hit()),
        }
    })
}

impl BvhGpuOptions {
    pub(crate) fn limits(options: Option<&Self>) -> Limits {
        let Limits { binding_bytes, bindings } = Limits::WEBGPU;
        Limits {
            binding_bytes: options.map(|it| it.max_binding_size).filter(|&it| it != 0).unwrap_or(binding_bytes),
            bindings: options.map(|it| it.max_bindings).filter(|&it| it != 0).unwrap_or(bindings),
        }
    }

    /// # Safety
    /// C has set the options.
    pub(crate) unsafe fn wgsl(options: Option<&Self>, shader: &Shader) -> Checked<CString> {
        let group = options.map_or(0, |options| options.group);
        // SAFETY: the caller's promise.
        let wgsl = match options.is_some_and(|options| unsafe { is_true(options.entry_points) }) {
            true => shader.wgsl_with_entry_points(group, group.saturating_add(1)),
            false => shader.wgsl(group),
        };
        CString::new(wgsl).map_err(|error| BvhStatus::ErrorFormat.because(error))
    }
}

pub(crate) fn refused(error: Error) -> BvhStatus {
    match error {
        Error::TooLarge { .. } | Error::OutOfRoom(_) => BvhStatus::ErrorTooLarge.because(error),
        _ => BvhStatus::ErrorUnsupported.because(error),
    }
}
