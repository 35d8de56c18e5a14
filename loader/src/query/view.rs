//! What a query is asked of: some instances, and a filter.

use alloc::sync::Arc;
use core::fmt;
use core::mem::ManuallyDrop;

use bvhcook_format::{Summary, Transform};

use crate::file::{File, PartId, Tables};
use crate::geometry::{TriangleRef, Vector};
use crate::traverse::{
    self, Accepts, Cull, Files, Filter, Ignored, Instances, Instructions, Kernel, Posed, Scope, WorldTables,
};

/// Answers queries. A [`Level`](crate::Level) or a [`World`](crate::World) is a view of all its geometry;
/// [`View::view`] makes narrower ones.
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
    pub(crate) simd: fearless_simd::Level,
}

/// A view with a destructor would borrow its level to the end of a block, so an [`OwnedView`] drops what is shared.
enum Source<'a> {
    Lent(Files<'a>),
    File(ManuallyDrop<Arc<File<'a>>>),
    World(ManuallyDrop<Arc<WorldTables<'a>>>),
    Dropped,
}

/// A view that keeps its source alive.
pub struct OwnedView<'a>(View<'a>);

impl<'a> OwnedView<'a> {
    pub fn of_file(file: Arc<File<'a>>) -> Self {
        Self::new(Source::File(ManuallyDrop::new(file)), Instructions::Best.level())
    }

    pub fn of_world(tables: WorldTables<'a>) -> Self {
        Self::new(Source::World(ManuallyDrop::new(tables.into())), Instructions::Best.level())
    }

    fn new(source: Source<'a>, simd: fearless_simd::Level) -> Self {
        Self(View { source, posed: None, filter: Filter::EVERYTHING, simd })
    }

    pub fn view(&self) -> &View<'a> {
        &self.0
    }

    pub fn world(&self) -> &WorldTables<'a> {
        let Source::World(tables) = &self.0.source else { unreachable!("only a world asks") };
        tables
    }

    /// Copies the tables first if another view shares them.
    #[inline]
    pub fn world_mut(&mut self) -> &mut WorldTables<'a> {
        let Source::World(tables) = &mut self.0.source else { unreachable!("only a world asks") };
        Arc::make_mut(tables)
    }
}

impl Clone for OwnedView<'_> {
    fn clone(&self) -> Self {
        let source = match &self.0.source {
            Source::File(file) => Source::File(file.clone()),
            Source::World(tables) => Source::World(tables.clone()),
            Source::Lent(_) | Source::Dropped => unreachable!("it owns its source"),
        };
        Self::new(source, self.0.simd)
    }
}

impl Drop for OwnedView<'_> {
    fn drop(&mut self) {
        match core::mem::replace(&mut self.0.source, Source::Dropped) {
            Source::File(file) => drop(ManuallyDrop::into_inner(file)),
            Source::World(tables) => drop(ManuallyDrop::into_inner(tables)),
            Source::Lent(_) | Source::Dropped => {}
        }
    }
}

impl<'a> View<'a> {
    /// A copy of this view, to narrow.
    pub fn view(&self) -> View<'_> {
        View { source: Source::Lent(self.files()), posed: self.posed, filter: self.filter, simd: self.simd }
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

    /// With `false`, rays hit cut-outs as if they had no holes, as shapes always do.
    #[must_use]
    pub fn alpha(mut self, has_holes: bool) -> Self {
        self.filter.alpha = has_holes;
        self
    }

    /// Leaves these parts out: the doors that are open, the crates that are broken.
    ///
    /// A world has no parts of its own: see [`View::ignoring`].
    #[must_use]
    pub fn skipping(mut self, parts: &'a [PartId]) -> Self {
        self.filter.skipped = parts;
        self
    }

    /// Leaves these levels of a world out, or parts of them: the cart that the shooter rides.
    #[must_use]
    pub fn ignoring(mut self, ignored: &'a [Ignored]) -> Self {
        self.filter.ignored = ignored;
        self
    }

    /// Sees one part alone, at `pose` in place of [`Part::pose`](crate::Part::pose): a door as it swings.
    ///
    /// `pose` is a column-major matrix. Under one that is not finite or has no inverse, every query misses. So
    /// it does in a world, which has [`World::pose_part`](crate::World::pose_part) for this.
    #[must_use]
    pub fn posed(mut self, part: PartId, pose: [[f32; 4]; 4]) -> Self {
        self.posed = Some(Posed::new(self.files(), part, &Transform::from_matrix(pose)));
        self
    }

    /// Limits the SIMD instructions, to test or time what another CPU would run.
    #[must_use]
    pub fn instructions(mut self, instructions: Instructions) -> Self {
        self.simd = instructions.level();
        self
    }

    /// The name of the target that answers. It is empty for a world whose levels do not share one.
    pub fn target(&self) -> &str {
        match self.files() {
            Files::One(tables) => tables.target,
            Files::Many(world) => world.target().unwrap_or_default(),
        }
    }

    /// The totals of all the geometry, whatever the filter.
    ///
    /// A world's are the sums of its levels' as cooked, with bounds around all that is not hidden, and the axes of the
    /// level that it began with.
    pub fn summary(&self) -> &Summary {
        match self.files() {
            Files::One(tables) => tables.summary,
            Files::Many(world) => &world.summary,
        }
    }

    /// The unit direction that is up in the source, as it was cooked.
    pub fn up(&self) -> [f32; 3] {
        Vector(self.summary().from_gltf.map(|row| row[1])).unit().unwrap_or(Vector::AXES[1]).rounded()
    }

    /// The names of the layers. The first is `default`, and has bit 0.
    pub fn layer_names(&self) -> impl ExactSizeIterator<Item = &str> {
        let count = match self.files() {
            Files::One(tables) => tables.layers.len().min(32),
            Files::Many(world) => world.layer_names.len(),
        };
        (0..count).map(|bit| match self.files() {
            Files::One(tables) => tables.layer_name(bit),
            Files::Many(world) => &world.layer_names[bit],
        })
    }

    /// The mask of the layer with this name.
    pub fn layer(&self, name: &str) -> Option<u32> {
        self.layer_names().position(|layer| layer == name).map(|bit| 1 << bit)
    }

    /// Whether queries run a layout's description, for want of a compiled view. They are then several times slower.
    pub fn is_interpreted(&self) -> bool {
        let is_interpreted = |tables: &Tables| tables.arrays.custom.is_some_and(|layout| layout.is_interpreted());
        match self.files() {
            Files::One(tables) => is_interpreted(tables),
            Files::Many(world) => world.tables().any(is_interpreted),
        }
    }

    #[inline(always)]
    pub(crate) fn files(&self) -> Files<'_> {
        match &self.source {
            Source::Lent(files) => *files,
            Source::File(file) => Files::One(file.tables()),
            Source::World(tables) => Files::Many(tables),
            Source::Dropped => unreachable!("only a destructor sets it"),
        }
    }

    #[inline(always)]
    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope { instances: Instances::new(self.files(), self.posed.as_ref()), filter: &self.filter, accepts: None }
    }

    #[inline(always)]
    pub(crate) fn run<K: Kernel>(&self, kernel: K) -> K::Output {
        self.run_filtered(None, kernel)
    }

    #[inline(always)]
    pub(super) fn run_filtered<K: Kernel>(&self, accepts: Option<Accepts>, kernel: K) -> K::Output {
        // One word: `None` leaves the second of two unwritten, and the kernel's load of both would then stall.
        let accepts = accepts.as_ref();
        traverse::run(
            self.simd,
            self.files().layout(),
            #[inline(always)]
            move || Scope { accepts, ..self.scope() },
            kernel,
        )
    }

    /// The tables of a level that is one piece, standing as it is stored.
    #[inline(always)]
    pub(super) fn flat_level(&self) -> Option<&Tables<'_>> {
        let tables = match &self.source {
            Source::File(file) => file.tables(),
            Source::Lent(Files::One(tables)) => tables,
            _ => return None,
        };
        (Instances::new(Files::One(tables), self.posed.as_ref()).is_flat()).then_some(tables)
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
