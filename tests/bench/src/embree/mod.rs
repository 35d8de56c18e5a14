//! Loads Embree at run time, and builds its scenes.

mod api;
mod closest;
mod filter;
mod trace;

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};

use crate::forest::{Mask, Tree};
use crate::geometry::{Geometry, Instanced, Mesh};
use api::{Api, Handle};
pub use trace::{Query, Tracer, WIDEST_PACKET};

/// The bytes that Embree holds, by its memory monitor.
static ALLOCATED: AtomicIsize = AtomicIsize::new(0);

extern "C" fn count_memory(_: *mut c_void, bytes: isize, _: bool) -> bool {
    ALLOCATED.fetch_add(bytes, Relaxed);
    true
}

/// How a scene is built.
#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    Medium,
    High,
    /// Medium, with leaves that only index the mesh's buffers.
    Compact,
}

impl Quality {
    /// Its `RTCBuildQuality`.
    fn level(self) -> u32 {
        if self == Self::High { 2 } else { 1 }
    }
}

/// The library and one device, whose threads are started before anything is timed.
pub struct Embree {
    api: Api,
    device: Handle,
    version: String,
}

impl Embree {
    pub fn load(path: &Path, avx2: bool) -> Result<Self> {
        // SAFETY: the user names this file as Embree 4; the version is checked before any call that differs in 3.
        unsafe {
            let api = Api::load(path).with_context(|| format!("cannot load Embree from {}", path.display()))?;
            // On some CPUs Embree would otherwise keep to narrow vectors, to spare the clock of other code.
            let settings = match avx2 {
                true => c"start_threads=1,frequency_level=simd256,max_isa=avx2",
                false => c"start_threads=1,frequency_level=simd512",
            };
            let device = (api.new_device)(settings.as_ptr());
            ensure!(!device.is_null(), "Embree made no device: error {}", (api.device_error)(device));
            let number = (api.device_property)(device, api::PROPERTY_VERSION);
            let version = format!("{}.{}.{}", number / 10_000, number / 100 % 100, number % 100);
            ensure!(number / 10_000 == 4, "{} is Embree {version}, not Embree 4", path.display());
            (api.set_memory_monitor)(device, count_memory, null_mut());
            Ok(Self { api, device, version })
        }
    }

    pub fn name(&self, quality: Quality) -> String {
        let quality = match quality {
            Quality::Medium => "medium",
            Quality::High => "high",
            Quality::Compact => "compact",
        };
        format!("Embree {} {quality}", self.version)
    }

    /// One mesh, whatever the level repeats.
    pub fn build_flat<'a>(&'a self, mesh: &'a Mesh, quality: Quality) -> Scene<'a> {
        let scene = Scene::new(self, mesh, quality);
        scene.commit();
        scene
    }

    pub fn build_instanced<'a>(&'a self, level: &'a Instanced, quality: Quality) -> Scene<'a> {
        let top = Scene::new(self, &level.unique, quality);
        for (mesh, transforms) in &level.repeated {
            let part = self.build_flat(mesh, quality);
            transforms.iter().for_each(|transform| top.place(&part, transform));
        }
        top.commit();
        top
    }

    /// As [`Embree::build_instanced`], where the one repeated mesh is `tree`.
    pub fn build_forest<'a>(&'a self, level: &'a Instanced, tree: &'a Tree, quality: Quality) -> Scene<'a> {
        let (top, part) = (Scene::new(self, &level.unique, quality), Scene::empty(self, quality));
        tree.0.iter().for_each(|(mesh, mask)| part.add(mesh, mask.as_ref()));
        part.commit();
        level.repeated[0].1.iter().for_each(|transform| top.place(&part, transform));
        top.commit();
        top
    }

    /// One world-space mesh, which is Embree's fastest case, unless the level is instanced. Nothing is copied.
    pub fn build<'a>(&'a self, geometry: &'a Geometry, quality: Quality) -> Scene<'a> {
        let before = ALLOCATED.load(Relaxed);
        let mut scene = match &geometry.instanced {
            None => self.build_flat(&geometry.world, quality),
            Some(instanced) => self.build_instanced(instanced, quality),
        };
        scene.bytes = (ALLOCATED.load(Relaxed) - before) as u64;
        scene
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        // SAFETY: scenes borrow the device, so none is left.
        unsafe { (self.api.release_device)(self.device) }
    }
}

/// An `RTCScene`, which borrows its meshes.
pub struct Scene<'a> {
    embree: &'a Embree,
    handle: Handle,
    quality: Quality,
    /// What the built scene holds, without the borrowed vertices and indices.
    pub bytes: u64,
}

impl<'a> Scene<'a> {
    pub fn name(&self) -> String {
        self.embree.name(self.quality)
    }

    fn new(embree: &'a Embree, mesh: &'a Mesh, quality: Quality) -> Self {
        let scene = Self::empty(embree, quality);
        scene.add(mesh, None);
        scene
    }

    fn empty(embree: &'a Embree, quality: Quality) -> Self {
        let api = &embree.api;
        // SAFETY: the device is live.
        unsafe {
            let scene = Self { embree, handle: (api.new_scene)(embree.device), quality, bytes: 0 };
            (api.set_scene_quality)(scene.handle, quality.level());
            if quality == Quality::Compact {
                (api.set_scene_flags)(scene.handle, api::SCENE_COMPACT);
            }
            scene
        }
    }

    fn add(&self, mesh: &'a Mesh, mask: Option<&'a Mask>) {
        if mesh.triangles.is_empty() {
            return;
        }
        let api = &self.embree.api;
        // SAFETY: the device is live. The buffers and the mask outlive the scene, and the vertices end in a padding one
        // that is not counted.
        unsafe {
            let geometry = (api.new_geometry)(self.embree.device, api::GEOMETRY_TRIANGLE);
            (api.set_geometry_quality)(geometry, self.quality.level());
            let share = |kind, format, data, count| (api.share_buffer)(geometry, kind, 0, format, data, 0, 12, count);
            share(api::BUFFER_VERTEX, api::FORMAT_FLOAT3, mesh.positions.as_ptr().cast(), mesh.positions.len() - 1);
            share(api::BUFFER_INDEX, api::FORMAT_UINT3, mesh.triangles.as_ptr().cast(), mesh.triangles.len());
            if let Some(mask) = mask {
                (api.set_user_data)(geometry, std::ptr::from_ref(mask).cast());
                (api.set_intersect_filter)(geometry, filter::drop_holes);
                (api.set_occluded_filter)(geometry, filter::drop_holes);
            }
            self.attach(geometry);
        }
    }

    fn place(&self, part: &Self, transform: &[f32; 16]) {
        let api = &self.embree.api;
        // SAFETY: the handles are live. Embree copies the matrix and keeps its own reference to `part`.
        unsafe {
            let instance = (api.new_geometry)(self.embree.device, api::GEOMETRY_INSTANCE);
            (api.set_instanced_scene)(instance, part.handle);
            (api.set_transform)(instance, 0, api::FORMAT_FLOAT4X4_COLUMN_MAJOR, transform.as_ptr().cast());
            self.attach(instance);
        }
    }

    /// # Safety
    /// `geometry` is a live geometry of this device, whose reference the scene takes over.
    unsafe fn attach(&self, geometry: Handle) {
        let api = &self.embree.api;
        // SAFETY: by the caller's promise.
        unsafe {
            (api.commit_geometry)(geometry);
            (api.attach_geometry)(self.handle, geometry);
            (api.release_geometry)(geometry);
        }
    }

    fn commit(&self) {
        // SAFETY: the handles are live.
        let error = unsafe {
            (self.embree.api.commit_scene)(self.handle);
            (self.embree.api.device_error)(self.embree.device)
        };
        assert_eq!(error, 0, "Embree failed to build");
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        // SAFETY: this is our one reference to the scene.
        unsafe { (self.embree.api.release_scene)(self.handle) }
    }
}
