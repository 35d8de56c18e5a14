//! What a query is asked of: some instances, and a filter.

use alloc::sync::Arc;
use core::fmt;
use core::mem::ManuallyDrop;

use bvhcook_format::{Summary, Transform};

use crate::file::{File, PartId, Tables};
use crate::geometry::{TriangleRef, Vector};
use crate::traverse::{Cull, Filter, Instances, Instructions, Kernel, Posed, Scope};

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
pub struct View<'a> {
    source: Source<'a>,
    posed: Option<Posed>,
    pub(super) filter: Filter<'a>,
    pub(super) simd: fearless_simd::Level,
}

enum Source<'a> {
    Lent(&'a File<'a>),
    /// Only in an [`OwnedView`], which drops it. A view with a destructor would borrow its level to the end of a block.
    Shared(ManuallyDrop<Arc<File<'a>>>),
    Dropped,
}

/// A view that keeps its source alive.
pub struct OwnedView<'a>(View<'a>);

impl<'a> OwnedView<'a> {
    pub fn new(file: Arc<File<'a>>) -> Self {
        let source = Source::Shared(ManuallyDrop::new(file));
        Self(View { source, posed: None, filter: Filter::EVERYTHING, simd: Instructions::Best.level() })
    }

    pub fn view(&self) -> &View<'a> {
        &self.0
    }
}

impl Drop for OwnedView<'_> {
    fn drop(&mut self) {
        if let Source::Shared(file) = core::mem::replace(&mut self.0.source, Source::Dropped) {
            drop(ManuallyDrop::into_inner(file));
        }
    }
}

impl<'a> View<'a> {
    /// A copy of this view, to narrow.
    pub fn view(&self) -> View<'_> {
        View { source: Source::Lent(self.file()), posed: self.posed, filter: self.filter, simd: self.simd }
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
        self.posed = Some(Posed::new(self.tables(), part, &Transform::from_matrix(pose)));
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
        self.tables().target
    }

    /// The totals of all the geometry, whatever the filter.
    pub fn summary(&self) -> &Summary {
        self.tables().summary
    }

    /// The unit direction that is up in the source, as it was cooked.
    pub fn up(&self) -> [f32; 3] {
        Vector(self.summary().from_gltf.map(|row| row[1])).unit().unwrap_or(Vector::AXES[1]).rounded()
    }

    /// The names of the layers. The first is `default`, and has bit 0.
    pub fn layer_names(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.tables().layers.len().min(32)).map(|bit| self.tables().layer_name(bit))
    }

    /// The mask of the layer with this name.
    pub fn layer(&self, name: &str) -> Option<u32> {
        self.layer_names().position(|layer| layer == name).map(|bit| 1 << bit)
    }

    /// Whether queries run a layout's description, for want of a compiled view. They are then several times slower.
    pub fn is_interpreted(&self) -> bool {
        self.tables().arrays.custom.is_some_and(|layout| layout.is_interpreted())
    }

    #[inline(always)]
    fn file(&self) -> &File<'_> {
        match &self.source {
            Source::Lent(file) => file,
            Source::Shared(file) => file,
            Source::Dropped => unreachable!("only a destructor sets it"),
        }
    }

    #[inline(always)]
    pub(crate) fn tables(&self) -> &Tables<'_> {
        self.file().tables()
    }

    #[inline(always)]
    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope { instances: Instances::of_level(self.tables(), self.posed.as_ref()), filter: &self.filter }
    }

    #[inline(always)]
    pub(crate) fn run<K: Kernel>(&self, kernel: K) -> K::Output {
        self.scope().run(self.simd, kernel)
    }

    /// Whether this view ignores this side of a triangle.
    #[inline(always)]
    pub(super) fn culls(&self, triangle: TriangleRef, front_face: bool) -> bool {
        self.filter.cull != Cull::None && self.scope().drops(triangle, front_face)
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("target", &self.target()).field("summary", self.summary()).finish_non_exhaustive()
    }
}
