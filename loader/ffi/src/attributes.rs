//! The normal, the UVs and the colours at a point of a triangle.

use std::mem::MaybeUninit;

use bvhcook_loader::Attributes;

use crate::boundary::{array, give, guard};
use crate::level::BvhLevel;
use crate::status::BvhStatus;
use crate::triangle::BvhTriangle;
use crate::values::BvhVec3;

/// What `--attributes` stores of a surface, at one point. What a level or a mesh lacks has a neutral value.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhAttributes {
    /// `NORMAL`, of unit length and in world space, on the front; or else what `bvh_normal` gives.
    pub shading_normal: BvhVec3,
    /// `TEXCOORD_0`, without any texture transform; or else zeros.
    pub uv0: [f32; 2],
    /// The same for `TEXCOORD_1`.
    pub uv1: [f32; 2],
    /// `COLOR_0`, linear and with alpha; or else white.
    pub color: [f32; 4],
    /// The material's factor, times a small copy of its texture, times `color`; or else white. It is linear.
    pub base_color: [f32; 3],
    /// Whether `uv0` is the mesh's.
    pub has_uv0: bool,
    /// Whether `uv1` is.
    pub has_uv1: bool,
}

/// The surface where a ray, a sweep or any other query met a triangle, from that answer's `barycentric`.
/// cbindgen:ptrs-as-arrays=[[barycentric; 2]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_attributes(
    level: Option<&BvhLevel>,
    triangle: BvhTriangle,
    barycentric: *const f32,
    attributes: Option<&mut MaybeUninit<BvhAttributes>>,
) -> BvhStatus {
    guard(|| {
        required!(level, attributes);
        // SAFETY: the caller gives two weights.
        let (triangle, weights) = (triangle.checked()?, unsafe { array("barycentric", barycentric, 2) }?);
        let Attributes { shading_normal, uv0, uv1, color, base_color } =
            level.view().attributes(triangle, [weights[0], weights[1]]);
        let found = BvhAttributes {
            shading_normal: shading_normal.unwrap_or_else(|| level.view().normal(triangle)).into(),
            uv0: uv0.unwrap_or_default(),
            uv1: uv1.unwrap_or_default(),
            color: color.unwrap_or([1.0; 4]),
            base_color: base_color.unwrap_or([1.0; 3]),
            has_uv0: uv0.is_some(),
            has_uv1: uv1.is_some(),
        };
        give(attributes, found)
    })
}
