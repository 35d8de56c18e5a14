//! The records that queries write. `bvhcook/_records.py` has the same fields.

use bvhcook_loader::{Closest, Contact, Hit, SweepHit, TriangleRef};
use bytemuck::{Pod, Zeroable};

/// A triangle that a query found, or a miss.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Found {
    triangle: [u32; 4],
    /// A `t`, a distance or a depth.
    measure: f32,
    barycentric: [f32; 2],
    hit: u8,
    front_face: u8,
    padding: [u8; 2],
}

impl Found {
    pub const MISS: Self = Self {
        triangle: [u32::MAX; 4],
        measure: f32::INFINITY,
        barycentric: [f32::NAN; 2],
        hit: 0,
        front_face: 0,
        padding: [0; 2],
    };

    #[inline]
    fn new(triangle: TriangleRef, measure: f32, barycentric: [f32; 2], front_face: bool) -> Self {
        Self {
            triangle: triangle.to_bits(),
            measure,
            barycentric,
            hit: 1,
            front_face: front_face.into(),
            padding: [0; 2],
        }
    }
}

impl From<TriangleRef> for Found {
    fn from(triangle: TriangleRef) -> Self {
        Self { triangle: triangle.to_bits(), hit: 1, ..Self::MISS }
    }
}

impl From<Hit> for Found {
    #[inline]
    fn from(hit: Hit) -> Self {
        Self::new(hit.triangle, hit.t, hit.barycentric, hit.front_face)
    }
}

/// A place on a triangle.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    found: Found,
    point: [f32; 3],
    /// The direction that pushes a shape out.
    normal: [f32; 3],
}

impl Place {
    pub const MISS: Self = Self { found: Found::MISS, point: [f32::NAN; 3], normal: [f32::NAN; 3] };
}

impl From<Closest> for Place {
    fn from(Closest { distance, point, barycentric, front_face, triangle }: Closest) -> Self {
        Self { found: Found::new(triangle, distance, barycentric, front_face), point, ..Self::MISS }
    }
}

impl From<SweepHit> for Place {
    fn from(SweepHit { t, point, normal, barycentric, front_face, triangle }: SweepHit) -> Self {
        Self { found: Found::new(triangle, t, barycentric, front_face), point, normal }
    }
}

impl From<Contact> for Place {
    fn from(Contact { depth, point, normal, barycentric, front_face, triangle }: Contact) -> Self {
        Self { found: Found::new(triangle, depth, barycentric, front_face), point, normal }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Manifold {
    found: Found,
    normal: [f32; 3],
    count: u32,
    points: [[f32; 3]; 4],
    depths: [f32; 4],
    point_ids: [u32; 4],
}

impl From<bvhcook_loader::Manifold> for Manifold {
    fn from(manifold: bvhcook_loader::Manifold) -> Self {
        let points = [0, 1, 2, 3].map(|index| manifold.points().get(index));
        Self {
            found: Found { front_face: manifold.front_face.into(), ..manifold.triangle.into() },
            normal: manifold.normal,
            count: manifold.count,
            points: points.map(|at| at.map_or([f32::NAN; 3], |at| at.point)),
            depths: points.map(|at| at.map_or(f32::NAN, |at| at.depth)),
            point_ids: points.map(|at| at.map_or(0, |at| at.id)),
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Moved {
    pub ground: Place,
    pub position: [f32; 3],
    /// How many surfaces it ran into.
    pub count: u32,
}

/// Where a triangle came from. What it lacks is `u32::MAX`, which Python reads as -1.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Source {
    pub level: u32,
    pub node: u32,
    pub instance: u32,
    pub primitive: u32,
    pub triangle: u32,
    pub material: u32,
    pub part: u32,
    pub layers: u32,
}

/// What a level or a mesh lacks is NaN.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Attributes {
    shading_normal: [f32; 3],
    uvs: [[f32; 2]; 2],
    color: [f32; 4],
    base_color: [f32; 3],
}

impl From<bvhcook_loader::Attributes> for Attributes {
    fn from(at: bvhcook_loader::Attributes) -> Self {
        Self {
            shading_normal: at.shading_normal.unwrap_or([f32::NAN; _]),
            uvs: [at.uv0, at.uv1].map(|uv| uv.unwrap_or([f32::NAN; _])),
            color: at.color.unwrap_or([f32::NAN; _]),
            base_color: at.base_color.unwrap_or([f32::NAN; _]),
        }
    }
}
