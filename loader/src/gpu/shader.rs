//! Puts together the WGSL for a target, and fits it to a level.

use alloc::format;
use alloc::string::String;

use bvhcook_format::MAX_DEPTH;

use super::needs::Needs;
use super::{Bindings, Error, Memory};

/// The built-in targets that have a shader, in the order to prefer them.
pub const TARGETS: [&str; 4] = ["gpu8", "gpu", "q16", "gpu-bake"];

/// The threads in a workgroup of the batch entry points.
pub const WORKGROUP_THREADS: u32 = 64;

const GPU: &str = include_str!("wgsl/views/gpu.wgsl");
const Q16: &str = include_str!("wgsl/views/q16.wgsl");
const GPU_BAKE: &str = concat!(include_str!("wgsl/views/gpu.wgsl"), "\n", include_str!("wgsl/surface.wgsl"));
/// All but the traversal through a piece.
const SHARED: [&str; 11] = [
    include_str!("wgsl/level.wgsl"),
    include_str!("wgsl/sides.wgsl"),
    include_str!("wgsl/pairs.wgsl"),
    include_str!("wgsl/crossing.wgsl"),
    include_str!("wgsl/cutouts.wgsl"),
    include_str!("wgsl/attributes.wgsl"),
    include_str!("wgsl/boxes.wgsl"),
    include_str!("wgsl/screen.wgsl"),
    include_str!("wgsl/stack.wgsl"),
    include_str!("wgsl/top.wgsl"),
    include_str!("wgsl/search.wgsl"),
];
/// The traversal through a piece that a view shows.
const LINKS: &str = concat!(include_str!("wgsl/links.wgsl"), "\n", include_str!("wgsl/triangles.wgsl"));

/// The WGSL that traces a [`Memory`]. Every name in it starts with `bvh_`, `Bvh` or `BVH_`.
///
/// ```
/// use bvhcook_loader::gpu::Shader;
///
/// let mine = "@fragment fn shade(@location(0) position: vec3f) -> @location(0) f32 {
///     return f32(bvh_occluded(BvhRay(position, 0.01, vec3f(0, 1, 0), BVH_FAR), BVH_EVERYTHING));
/// }";
/// let source = Shader::for_target("gpu")?.wgsl(2) + mine;
/// # Ok::<(), bvhcook_loader::gpu::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shader {
    /// The traversal through a piece, with its view.
    traversal: String,
    /// The stride of inline triangles.
    triangle_bytes: u32,
    bindings: Bindings,
    needs: Needs,
    /// The caller's `bvh_accepts`.
    filter: Option<String>,
    /// Whether all its loops are ours, which end whatever the level's bytes.
    #[cfg_attr(not(feature = "gpu"), expect(dead_code, reason = "only a tracer asks"))]
    pub(super) always_ends: bool,
}

impl Shader {
    /// The shader of one of [`TARGETS`], for any level in one binding.
    pub fn for_target(target: &str) -> Result<Self, Error> {
        match target {
            "gpu" => Ok(Self::from_own_view(GPU)),
            "gpu8" => Ok(Self::from_traversal(include_str!("wgsl/gpu8.wgsl").into())),
            "q16" => Ok(Self::from_own_view(Q16)),
            "gpu-bake" => Ok(Self { triangle_bytes: 288, ..Self::from_own_view(GPU_BAKE) }),
            _ => Err(Error::NoShader(target.into())),
        }
    }

    /// The shader of a view's target: one of [`TARGETS`] or, with the `interpreter` feature, any described layout.
    pub fn of(view: &crate::query::View) -> Result<Self, Error> {
        Self::of_tables(view.level_tables()?)
    }

    pub(super) fn of_tables(tables: &crate::file::Tables) -> Result<Self, Error> {
        let Some(_description) = tables.description else { return Self::for_target(tables.target) };
        #[cfg(feature = "interpreter")]
        if let Ok(Ok(described)) =
            str::from_utf8(_description).map(bvhcook_format::layouts::interpret::Interpreter::new)
        {
            return Ok(Self::from_own_view(&described.layout().wgsl()));
        }
        Err(Error::NoShader(tables.target.into()))
    }

    /// The shader of any layout, from what `bvhcook layout emit --lang wgsl` prints.
    ///
    /// A view reads the level with `bvh_word`, `bvh_row` and `bvh_floats`, and defines:
    ///
    /// ```wgsl
    /// const BVH_WIDTH: u32 // 2, 4 or 8. Only a view that is wider than 2 may have unused lanes.
    /// fn bvh_view_root(piece: BvhPiece) -> u32 // a `bvh_node_link` or a `bvh_leaf_link`
    /// fn bvh_view_child(piece: BvhPiece, node: u32, lane: u32) -> BvhChild
    /// fn bvh_view_triangle(piece: BvhPiece, slot: u32) -> BvhTriangle
    /// ```
    ///
    /// `piece.starts` has the address of the piece's first record in each of the layout's arrays.
    pub fn from_view(view: impl Into<String>) -> Self {
        Self { always_ends: false, ..Self::from_own_view(&view.into()) }
    }

    fn from_own_view(view: &str) -> Self {
        Self::from_traversal(format!("{LINKS}\n{view}"))
    }

    fn from_traversal(traversal: String) -> Self {
        Self {
            traversal,
            triangle_bytes: 48,
            bindings: Bindings::ONE,
            needs: Needs::ALL,
            filter: None,
            always_ends: true,
        }
    }

    /// For this level's bindings, and without the instances, parts, cut-outs and depth of stack that it does not need.
    ///
    /// That is quicker. In a level that needs more, rays are [cut short](super::RawHit::is_cut_short).
    #[must_use]
    pub fn fit(self, memory: &Memory) -> Self {
        Self { bindings: memory.bindings(), needs: memory.needs, ..self }
    }

    /// With a filter of your own: WGSL that defines `fn bvh_accepts(hit: BvhHit) -> bool`.
    ///
    /// Rays pass through what it is false of. It may be asked about hits in any order, and about one twice. It may call
    /// `bvh_material`, `bvh_attributes` and their like, but may not trace a ray.
    #[must_use]
    pub fn filter(self, wgsl: impl Into<String>) -> Self {
        Self { filter: Some(wgsl.into()), always_ends: false, ..self }
    }

    /// For a level that is split: see [`Memory::bindings`].
    #[must_use]
    pub fn bindings(self, bindings: Bindings) -> Self {
        Self { bindings, ..self }
    }

    /// Functions to put beside your own, with the level at this bind group: `bvh_raycast`, `bvh_occluded` and more.
    pub fn wgsl(&self, group: u32) -> String {
        let head = concat!("// Made by bvhcook ", env!("CARGO_PKG_VERSION"), ", under MIT OR Apache-2.0.");
        let constants = [
            ("MAX_DEPTH", MAX_DEPTH as u32),
            ("TRIANGLE_BYTES", self.triangle_bytes),
            ("FEATURES", self.needs.features),
            ("OWN_FILTERS", self.filter.is_some().into()),
            ("TOP_DEPTH", self.needs.top_depth),
            ("PIECE_DEPTH", self.needs.piece_depth),
        ];
        let constants = constants.map(|(name, value)| format!("const BVH_{name} = {value}u;\n")).concat();
        let filter = self.filter.as_deref().unwrap_or("fn bvh_accepts(hit: BvhHit) -> bool {\n    return true;\n}");
        format!("{head}\n\n{constants}\n{}\n{}\n{filter}\n\n{}", self.memory(group), SHARED.join("\n"), self.traversal)
    }

    /// As [`Shader::wgsl`], with the compute entry points `bvh_raycast_batch` and `bvh_occluded_batch`.
    ///
    /// `batch_group` has a uniform `BvhFilter` at binding 0, the rays at 1, and hits at 2 or occlusion flags at 3.
    pub fn wgsl_with_entry_points(&self, group: u32, batch_group: u32) -> String {
        let (functions, entry_points) = (self.wgsl(group), include_str!("wgsl/batch.wgsl"));
        let constants = format!("const BVH_BATCH_GROUP = {batch_group}u;\nconst BVH_WORKGROUP = {WORKGROUP_THREADS}u;");
        format!("{functions}\n{entry_points}\n{constants}\n")
    }

    /// The bindings, and the functions that read their rows of 16 bytes.
    fn memory(&self, group: u32) -> String {
        let (last, bytes) = (self.bindings.count.max(1) - 1, self.bindings.bytes);
        let mut text = String::new();
        for binding in 0..=last {
            text +=
                &format!("@group({group}) @binding({binding}) var<storage, read> bvh_memory{binding}: array<vec4u>;\n");
        }
        for (name, kind, lane) in [("(row: u32)", "vec4u", ""), ("_word(row: u32, word: u32)", "u32", "[word]")] {
            text += &format!("\nfn bvh_read{name} -> {kind} {{\n");
            for binding in 0..=last {
                let first = u64::from(binding) * bytes / 16;
                let read = format!("return bvh_memory{binding}[row - {first}u]{lane};");
                text += &match binding == last {
                    true => format!("    {read}\n}}\n"),
                    false => format!("    if row < {}u {{ {read} }}\n", first + bytes / 16),
                };
            }
        }
        text
    }
}
