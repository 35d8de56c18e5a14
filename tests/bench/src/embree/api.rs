//! The part of Embree 4's C API that the benchmark calls, as `rtcore.h` declares it.

use std::ffi::{c_char, c_void};

use crate::library::functions;

/// An `RTCDevice`, `RTCScene` or `RTCGeometry`.
pub type Handle = *mut c_void;

pub const PROPERTY_VERSION: u32 = 0;
pub const GEOMETRY_TRIANGLE: u32 = 0;
pub const GEOMETRY_INSTANCE: u32 = 121;
pub const BUFFER_INDEX: u32 = 0;
pub const BUFFER_VERTEX: u32 = 1;
pub const FORMAT_UINT3: u32 = 0x5003;
pub const FORMAT_FLOAT3: u32 = 0x9003;
pub const FORMAT_FLOAT4X4_COLUMN_MAJOR: u32 = 0x9244;
pub const SCENE_COMPACT: u32 = 1 << 1;
pub const QUERY_COHERENT: u32 = 1 << 16;
pub const INVALID_ID: u32 = u32::MAX;

/// `RTCRay` for `N` = 1, else `RTCRayN`.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Rays<const N: usize> {
    pub origin: [[f32; N]; 3],
    pub near: [f32; N],
    pub direction: [[f32; N]; 3],
    pub time: [f32; N],
    pub far: [f32; N],
    pub mask: [u32; N],
    pub id: [u32; N],
    pub flags: [u32; N],
}

/// `RTCRayHit` for `N` = 1, else `RTCRayHitN`.
#[repr(C, align(64))]
pub struct RayHits<const N: usize> {
    pub rays: Rays<N>,
    pub normal: [[f32; N]; 3],
    pub barycentric: [[f32; N]; 2],
    pub primitive: [u32; N],
    pub geometry: [u32; N],
    /// Its true length depends on how Embree was configured: two rows for each level of instancing.
    pub instances: [[u32; N]; 32],
}

/// `RTCIntersectArguments` and `RTCOccludedArguments`.
#[repr(C)]
pub struct Arguments {
    pub flags: u32,
    pub features: u32,
    /// The context and two callbacks, all null, and an optional trailing float.
    pub unused: [usize; 4],
}

/// `RTCPointQuery`.
#[repr(C, align(16))]
pub struct PointQuery {
    pub point: [f32; 3],
    pub time: f32,
    pub radius: f32,
}

/// `RTCPointQueryContext`, for the usual build: one level of instancing, with instance arrays.
#[repr(C, align(16))]
pub struct PointContext {
    matrices: [[f32; 16]; 2],
    instance: [u32; 2],
    depth: u32,
}

impl PointContext {
    pub const NEW: Self = Self { matrices: [[0.0; 16]; 2], instance: [INVALID_ID; 2], depth: 0 };
}

/// The start of `RTCPointQueryFunctionArguments`.
#[repr(C)]
pub struct PointArguments {
    pub query: *mut PointQuery,
    pub user: *mut c_void,
    pub primitive: u32,
}

/// `RTCFilterFunctionNArguments`.
#[repr(C)]
pub struct FilterArguments {
    pub valid: *mut i32,
    pub user: *const c_void,
    context: *const c_void,
    rays: *const c_void,
    /// Rows of `lanes` words: three of the normal, two barycentrics, and the primitive.
    pub hits: *const u32,
    pub lanes: u32,
}

pub type Filter = unsafe extern "C" fn(&FilterArguments);
pub type PointCallback = unsafe extern "C" fn(&PointArguments) -> bool;
pub type MemoryMonitor = extern "C" fn(user: *mut c_void, bytes: isize, post: bool) -> bool;
pub type TraceOne = unsafe extern "C" fn(Handle, *mut c_void, *const Arguments);
pub type TracePacket = unsafe extern "C" fn(valid: *const i32, Handle, *mut c_void, *const Arguments);

functions! {
    new_device = "rtcNewDevice": unsafe extern "C" fn(*const c_char) -> Handle;
    release_device = "rtcReleaseDevice": unsafe extern "C" fn(Handle);
    device_error = "rtcGetDeviceError": unsafe extern "C" fn(Handle) -> u32;
    device_property = "rtcGetDeviceProperty": unsafe extern "C" fn(Handle, u32) -> isize;
    set_memory_monitor = "rtcSetDeviceMemoryMonitorFunction": unsafe extern "C" fn(Handle, MemoryMonitor, *mut c_void);
    new_scene = "rtcNewScene": unsafe extern "C" fn(Handle) -> Handle;
    set_scene_flags = "rtcSetSceneFlags": unsafe extern "C" fn(Handle, u32);
    set_scene_quality = "rtcSetSceneBuildQuality": unsafe extern "C" fn(Handle, u32);
    commit_scene = "rtcCommitScene": unsafe extern "C" fn(Handle);
    release_scene = "rtcReleaseScene": unsafe extern "C" fn(Handle);
    new_geometry = "rtcNewGeometry": unsafe extern "C" fn(Handle, u32) -> Handle;
    set_geometry_quality = "rtcSetGeometryBuildQuality": unsafe extern "C" fn(Handle, u32);
    share_buffer = "rtcSetSharedGeometryBuffer":
        unsafe extern "C" fn(Handle, u32, u32, u32, *const c_void, usize, usize, usize);
    set_instanced_scene = "rtcSetGeometryInstancedScene": unsafe extern "C" fn(Handle, Handle);
    set_transform = "rtcSetGeometryTransform": unsafe extern "C" fn(Handle, u32, u32, *const c_void);
    set_user_data = "rtcSetGeometryUserData": unsafe extern "C" fn(Handle, *const c_void);
    set_intersect_filter = "rtcSetGeometryIntersectFilterFunction": unsafe extern "C" fn(Handle, Filter);
    set_occluded_filter = "rtcSetGeometryOccludedFilterFunction": unsafe extern "C" fn(Handle, Filter);
    commit_geometry = "rtcCommitGeometry": unsafe extern "C" fn(Handle);
    attach_geometry = "rtcAttachGeometry": unsafe extern "C" fn(Handle, Handle) -> u32;
    release_geometry = "rtcReleaseGeometry": unsafe extern "C" fn(Handle);
    point_query = "rtcPointQuery":
        unsafe extern "C" fn(Handle, *mut PointQuery, *mut PointContext, PointCallback, *mut c_void) -> bool;
    intersect1 = "rtcIntersect1": TraceOne;
    intersect4 = "rtcIntersect4": TracePacket;
    intersect8 = "rtcIntersect8": TracePacket;
    intersect16 = "rtcIntersect16": TracePacket;
    occluded1 = "rtcOccluded1": TraceOne;
    occluded4 = "rtcOccluded4": TracePacket;
    occluded8 = "rtcOccluded8": TracePacket;
    occluded16 = "rtcOccluded16": TracePacket;
}
