//! Traces rays with Embree, in each of the ways that it offers.

use std::array::from_fn;
use std::ops::Range;
use std::rc::Rc;

use bvhcook_loader::Ray;

use super::Scene;
use super::api::{self, Arguments, RayHits, Rays};

#[derive(Clone, Copy, PartialEq)]
pub enum Query {
    Nearest,
    Occluded,
}

pub const WIDEST_PACKET: usize = 16;

/// Embree in one configuration, with its rays laid out beforehand as it wants them.
pub trait Tracer {
    fn name(&self) -> String;
    /// Traces the rays with these numbers, which start and end with a packet.
    fn trace(&mut self, rays: Range<usize>);
    /// Each traced ray's distance. That of an occluded ray means nothing.
    fn distances(&self) -> Vec<Option<f32>>;
}

impl Query {
    /// Every scene with every packet width up to `widest`, with and without the hint that rays are coherent.
    pub fn tracers<'a>(self, scenes: &'a [Scene], rays: &[Ray], widest: usize) -> Vec<Box<dyn Tracer + 'a>> {
        let ways = [
            (1, Packets::<1>::all as fn(_, _, _) -> _),
            (4, Packets::<4>::all),
            (8, Packets::<8>::all),
            (16, Packets::<16>::all),
        ];
        let ways = ways.into_iter().filter(|&(width, _)| width <= widest && !scenes.is_empty());
        ways.flat_map(|(_, all)| all(self, scenes, rays)).collect()
    }
}

/// What is kept of a hit: as much as bvhcook's batches write.
#[derive(Clone, Copy)]
struct Kept<const N: usize> {
    barycentric: [[f32; N]; 2],
    primitive: [u32; N],
}

struct Packets<'a, const N: usize> {
    scene: &'a Scene<'a>,
    query: Query,
    coherent: bool,
    packets: Rc<[Rays<N>]>,
    far: Vec<[f32; N]>,
    kept: Vec<Kept<N>>,
}

impl<'a, const N: usize> Packets<'a, N> {
    fn all(query: Query, scenes: &'a [Scene], rays: &[Ray]) -> Vec<Box<dyn Tracer + 'a>> {
        let (whole, rest) = rays.as_chunks::<N>();
        assert!(rest.is_empty(), "ray sets fill whole packets");
        let packets: Rc<[_]> = whole.iter().map(transposed).collect();
        let tracer = |scene, coherent| -> Box<dyn Tracer + 'a> {
            let far = vec![[0.0; N]; packets.len()];
            let kept = vec![Kept { barycentric: [[0.0; N]; 2], primitive: [0; N] }; packets.len()];
            Box::new(Self { scene, query, coherent, packets: packets.clone(), far, kept })
        };
        // The hint means nothing for a single ray.
        let hints = if N == 1 { &[false][..] } else { &[false, true] };
        scenes
            .iter()
            .flat_map(|scene| hints.iter().map(move |&hint| (scene, hint)))
            .map(|(s, h)| tracer(s, h))
            .collect()
    }
}

fn transposed<const N: usize>(rays: &[Ray; N]) -> Rays<N> {
    Rays {
        origin: from_fn(|axis| rays.map(|ray| ray.origin[axis])),
        near: rays.map(|ray| ray.min),
        direction: from_fn(|axis| rays.map(|ray| ray.direction[axis])),
        time: [0.0; N],
        far: rays.map(|ray| ray.max),
        mask: [u32::MAX; N],
        id: [0; N],
        flags: [0; N],
    }
}

impl<const N: usize> Tracer for Packets<'_, N> {
    fn name(&self) -> String {
        let hint = if self.coherent { "coherent " } else { "" };
        let calls = if N == 1 { "single rays".into() } else { format!("{hint}packets of {N}") };
        format!("{}, {calls}", self.scene.name())
    }

    fn trace(&mut self, rays: Range<usize>) {
        #[repr(C, align(64))]
        struct Valid([i32; 16]);
        static VALID: Valid = Valid([-1; 16]);

        let api = &self.scene.embree.api;
        let (one, packets) = match self.query {
            Query::Nearest => (api.intersect1, [api.intersect4, api.intersect8, api.intersect16]),
            Query::Occluded => (api.occluded1, [api.occluded4, api.occluded8, api.occluded16]),
        };
        let flags = if self.coherent { api::QUERY_COHERENT } else { 0 };
        let arguments = Arguments { flags, features: u32::MAX, unused: [0; 4] };
        // SAFETY: all its fields are plain numbers.
        let mut slot: RayHits<N> = unsafe { std::mem::zeroed() };

        let _mode = FlushDenormals::new();
        for index in rays.start / N..self.packets.len().min(rays.end / N) {
            slot.rays = self.packets[index];
            slot.geometry = [api::INVALID_ID; N];
            slot.instances[0] = [api::INVALID_ID; N];
            let pointer = (&raw mut slot).cast();
            // SAFETY: the scene is committed, and `slot` has the layout and alignment of a packet of `N`.
            unsafe {
                match N {
                    1 => one(self.scene.handle, pointer, &arguments),
                    _ => packets[N / 8](VALID.0.as_ptr(), self.scene.handle, pointer, &arguments),
                }
            }
            self.far[index] = slot.rays.far;
            if self.query == Query::Nearest {
                self.kept[index] = Kept { barycentric: slot.barycentric, primitive: slot.primitive };
            }
        }
        std::hint::black_box(self.kept.first().map(|kept| (kept.barycentric, kept.primitive)));
    }

    fn distances(&self) -> Vec<Option<f32>> {
        let limits = self.packets.iter().flat_map(|packet| packet.far);
        self.far.as_flattened().iter().zip(limits).map(|(&far, limit)| (far < limit).then_some(far)).collect()
    }
}

/// Sets flush-to-zero and denormals-are-zero while it lives, as Embree's manual advises on x86.
struct FlushDenormals {
    #[cfg(target_arch = "x86_64")]
    saved: u32,
}

#[cfg(target_arch = "x86_64")]
impl FlushDenormals {
    fn new() -> Self {
        let mut saved = 0_u32;
        // SAFETY: stores the control register in a local.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut saved, options(nostack)) };
        Self::load(saved | 0x8040);
        Self { saved }
    }

    fn load(control: u32) {
        // SAFETY: while the mode is changed, the Rust side only copies floats and does no arithmetic on them.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const control, options(nostack)) };
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for FlushDenormals {
    fn drop(&mut self) {
        Self::load(self.saved);
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl FlushDenormals {
    fn new() -> Self {
        Self {}
    }
}
