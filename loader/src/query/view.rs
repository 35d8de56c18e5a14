//! A level as a query sees it: which geometry counts, and where it stands.

use core::fmt;

use bvhcook_format::layouts::{custom::Custom, gpu::Gpu, gpu8::Gpu8, q16::Q16, soa::Soa};
use bvhcook_format::{Container, Layout, Placement, Summary, Transform, dispatch};
use fearless_simd::Simd;

use crate::tables::{Builtin, Tables};
use crate::{PartId, TriangleRef};

/// Answers queries. A [`Level`](crate::Level) is a view of all its geometry; [`View::view`] makes narrower ones.
///
/// ```
/// # std::env::set_current_dir("../tests/frozen/v1").unwrap();
/// # use bvhcook_loader::{Cull, Level, Ray};
/// # let (level, ray) = (Level::open("level.bvh")?, Ray::new([0.0; 3], [1.0; 3]));
/// let fences = level.layer("fence").unwrap_or(0);
/// let bullets = level.view().layers(!fences).cull(Cull::Material);
/// let hit = bullets.raycast(ray);
/// # Ok::<(), bvhcook_loader::Error>(())
/// ```
// Not `Clone`, and no method returns `'a`: a level lends one whose `'a` outlives the bytes.
pub struct View<'a> {
    pub(crate) tables: Tables<'a>,
    pub(crate) filter: Filter<'a>,
    pub(crate) simd: fearless_simd::Level,
}

/// Which side of a triangle a query ignores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cull {
    /// Both sides are hit.
    #[default]
    None,
    /// Only fronts are hit.
    Back,
    /// Only backs are hit.
    Front,
    /// Fronts are hit, and so are the backs of triangles whose material is `doubleSided`: what a renderer draws.
    Material,
}

impl Cull {
    /// Whether this side of the triangle with this id is ignored.
    #[inline(always)]
    pub(crate) fn drops(self, view: &View, id: u32, front_face: bool) -> bool {
        match self {
            Self::Material => !front_face && !view.is_double_sided(id),
            _ => self == if front_face { Self::Front } else { Self::Back },
        }
    }
}

/// A limit on the SIMD instructions that queries use. The answers are the same under each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instructions {
    /// Those that the program was compiled for.
    Baseline,
    /// On x86, none beyond AVX2.
    Avx2,
    /// The best that the CPU has.
    Best,
}

impl Instructions {
    fn level(self) -> fearless_simd::Level {
        let baseline = fearless_simd::Level::baseline();
        let best = fearless_simd::Level::try_detect().unwrap_or(baseline);
        match self {
            Self::Baseline => baseline,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => best.as_avx2().map_or(best, fearless_simd::Level::Avx2),
            _ => best,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Filter<'a> {
    pub layers: u32,
    pub cull: Cull,
    pub skipped: &'a [PartId],
    pub posed: Option<Posed>,
}

/// The one part that a view is narrowed to.
#[derive(Clone, Copy)]
pub(crate) struct Posed {
    pub first_placement: u32,
    pub placements: u32,
    /// From where the part was cooked to where it is now.
    pub motion: Transform,
}

/// Work that is written once, and compiled for each layout and each set of SIMD instructions.
pub(crate) trait Job {
    type Output;

    /// Must be `#[inline(always)]`, as must all the SIMD code that it calls.
    fn run<'a, S: Simd, L: Layout<'a>>(self, simd: S, view: &View<'a>) -> Self::Output;
}

impl<'a> View<'a> {
    pub(crate) fn new(tables: Tables<'a>) -> Self {
        let filter = Filter { layers: u32::MAX, cull: Cull::None, skipped: &[], posed: None };
        Self { tables, filter, simd: Instructions::Best.level() }
    }

    /// A copy of this view, to narrow.
    pub fn view(&self) -> View<'_> {
        View { tables: self.tables, filter: self.filter, simd: self.simd }
    }

    /// Sees only geometry that is in one of these layers. [`View::layer`] gives a layer's bit.
    #[must_use]
    pub fn layers(mut self, mask: u32) -> Self {
        self.filter.layers = mask;
        self
    }

    /// Ignores one side of the triangles.
    #[must_use]
    pub fn cull(mut self, cull: Cull) -> Self {
        self.filter.cull = cull;
        self
    }

    /// Leaves these parts out: the doors that are open, the crates that are broken.
    #[must_use]
    pub fn skipping(mut self, parts: &'a [PartId]) -> Self {
        self.filter.skipped = parts;
        self
    }

    /// Sees one part alone, at `pose` in place of [`Part::pose`](crate::Part::pose): a door as it swings.
    ///
    /// `pose` is a column-major matrix. Under one that is not finite or has no inverse, every query misses.
    #[must_use]
    pub fn posed(mut self, part: PartId, pose: [[f32; 4]; 4]) -> Self {
        let pose = Transform::from_columns(&core::array::from_fn(|index| pose.as_flattened()[index].into()));
        let nothing = Posed { first_placement: 0, placements: 0, motion: Transform::IDENTITY };
        self.filter.posed = Some(self.tables.parts.get(part.0 as usize).map_or(nothing, |part| {
            let motion = pose.after(&Transform(part.pose).inverse());
            let posed = Posed { first_placement: part.first_placement, placements: part.placements, motion };
            if motion.is_well_conditioned() { posed } else { nothing }
        }));
        self
    }

    /// Limits the SIMD instructions, to test or time what another CPU would run.
    #[must_use]
    pub fn instructions(mut self, instructions: Instructions) -> Self {
        self.simd = instructions.level();
        self
    }

    /// The name of the target that answers.
    pub fn target(&self) -> &str {
        self.tables.target
    }

    /// The level's totals.
    pub fn summary(&self) -> &Summary {
        self.tables.summary
    }

    /// The cook's record, as JSON: its version, its options and the checksums of its sources.
    pub fn record(&self) -> &str {
        core::str::from_utf8(self.tables.record).unwrap_or_default()
    }

    /// The file's header and sections.
    pub fn container(&self) -> Container<'_> {
        self.tables.container
    }

    /// Whether this view ignores this side of a triangle.
    #[inline(always)]
    pub(crate) fn culls(&self, triangle: TriangleRef, front_face: bool) -> bool {
        self.filter.cull.drops(self, triangle.id, front_face)
    }

    /// The placement in which queries start, if any.
    #[inline(always)]
    pub(crate) fn main(&self) -> Option<u32> {
        self.tables.main.filter(|_| self.filter.posed.is_none())
    }

    /// Whether the main placement is the only one.
    #[inline(always)]
    pub(crate) fn is_flat(&self) -> bool {
        self.tables.placements.len() == 1 && self.main().is_some()
    }

    /// A placement where this view has it. `moved` is room for one that is not as cooked.
    #[inline(always)]
    pub(crate) fn placement<'p>(&'p self, index: usize, moved: &'p mut Option<Placement>) -> Option<&'p Placement> {
        let cooked = self.tables.placements.get(index)?;
        Some(match &self.filter.posed {
            None => cooked,
            Some(posed) => moved.insert(posed.place(cooked)),
        })
    }

    #[inline(always)]
    pub(crate) fn run<J: Job>(&self, job: J) -> J::Output {
        match self.tables.layout {
            Builtin::Gpu => self.run_on::<Gpu, J>(job),
            Builtin::Gpu8 => self.run_on::<Gpu8, J>(job),
            Builtin::Q16 => self.run_on::<Q16, J>(job),
            Builtin::Soa => self.run_on::<Soa, J>(job),
            Builtin::Custom => self.run_on::<Custom, J>(job),
        }
    }

    /// As [`View::run`], with a copy for AVX-512 too. Only rays on `soa` and `q16` gain enough to pay for its compile time.
    #[inline(always)]
    pub(crate) fn run_widest<J: Job>(&self, job: J) -> J::Output {
        #[cfg(target_arch = "x86_64")]
        match (self.tables.layout, self.simd.as_avx512()) {
            (Builtin::Soa, Some(simd)) => return self.run_with::<_, Soa, J>(simd, job),
            (Builtin::Q16, Some(simd)) => return self.run_with::<_, Q16, J>(simd, job),
            _ => {}
        }
        self.run(job)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn run_with<S: Simd, L: Layout<'a>, J: Job>(&self, simd: S, job: J) -> J::Output {
        simd.vectorize(
            #[inline(always)]
            || job.run::<_, L>(simd, self),
        )
    }

    #[inline(always)]
    fn run_on<L: Layout<'a>, J: Job>(&self, job: J) -> J::Output {
        dispatch!(self.simd, simd => job.run::<_, L>(simd, self))
    }
}

impl Posed {
    #[cold]
    fn place(&self, cooked: &Placement) -> Placement {
        cooked.with_transform(&self.motion.after(&cooked.transform()))
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("target", &self.target()).field("summary", self.summary()).finish_non_exhaustive()
    }
}
