//! The shapes that queries take.

use std::mem::MaybeUninit;

use bvhcook_loader::{Convex, Region, Shape};
use bytemuck::{Pod, Zeroable};

use crate::boundary::{Checked, array, null, variant};
use crate::hull::BvhHull;
use crate::status::BvhStatus;
use crate::values::{BvhQuat, BvhVec3};

/// Which member of `BvhShape.data` is set. No kind is 0, so a shape that was only zeroed is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::CheckedBitPattern)]
#[repr(u32)]
#[expect(missing_docs, reason = "each has its record")]
pub enum BvhShapeKind {
    Sphere = 1,
    Capsule = 2,
    Box = 3,
    Frustum = 4,
    Cylinder = 5,
    Hull = 6,
}

/// The points within `radius` of a point.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhSphere {
    /// That point.
    pub center: BvhVec3,
    /// May be zero.
    pub radius: f32,
}

/// The points within `radius` of a segment.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhCapsule {
    /// One end of the segment.
    pub a: BvhVec3,
    /// The other end, which may be the same.
    pub b: BvhVec3,
    /// May be zero.
    pub radius: f32,
}

/// An oriented box.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhBox {
    /// Its middle.
    pub center: BvhVec3,
    /// From the middle to a face, along each of its own axes. Any may be zero.
    pub half_extents: BvhVec3,
    /// From its own axes to the world's.
    pub rotation: BvhQuat,
}

/// A cylinder with flat ends.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhCylinder {
    /// The middle of one end.
    pub a: BvhVec3,
    /// The middle of the other.
    pub b: BvhVec3,
    /// May be zero.
    pub radius: f32,
}

/// A prepared hull, put in a place.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhPosedHull {
    /// It stays yours, and is read by each query.
    pub prepared: *const BvhHull,
    /// Where the origin of its points goes.
    pub position: BvhVec3,
    /// From its points' axes to the world's.
    pub rotation: BvhQuat,
}

/// The points `p` where `dot(normal, p) + offset >= 0`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BvhPlane {
    /// Points inward, and is of any length.
    pub normal: BvhVec3,
    /// The plane's value at the origin.
    pub offset: f32,
}

/// The points inside all of some planes, which need not close. Only overlap queries take one.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhFrustum {
    /// They stay yours, and are read by each query.
    pub planes: *const BvhPlane,
    /// Any number.
    pub count: usize,
}

/// One of the shapes.
#[derive(Clone, Copy)]
#[repr(C)]
#[expect(missing_docs, reason = "each has its record")]
pub union BvhShapeData {
    pub sphere: BvhSphere,
    pub capsule: BvhCapsule,
    pub r#box: BvhBox,
    pub frustum: BvhFrustum,
    pub cylinder: BvhCylinder,
    pub hull: BvhPosedHull,
}

/// A solid shape, in world space. One with a NaN or a negative size touches nothing.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BvhShape {
    /// Which it is.
    pub kind: MaybeUninit<BvhShapeKind>,
    /// Where it is.
    pub data: BvhShapeData,
}

impl BvhShape {
    fn new(kind: BvhShapeKind, data: BvhShapeData) -> Self {
        Self { kind: MaybeUninit::new(kind), data }
    }

    /// # Safety
    /// C has set the kind, and the member that it names.
    pub(crate) unsafe fn region(&self) -> Checked<Region<'_>> {
        // SAFETY: the caller's promise. A frustum's planes and a hull last for the query.
        Ok(unsafe {
            match (variant("BvhShapeKind", self.kind)?, &self.data) {
                (BvhShapeKind::Sphere, BvhShapeData { sphere }) => Shape::sphere(sphere.center, sphere.radius).into(),
                (BvhShapeKind::Capsule, BvhShapeData { capsule }) => {
                    Shape::capsule(capsule.a, capsule.b, capsule.radius).into()
                }
                (BvhShapeKind::Box, BvhShapeData { r#box: BvhBox { center, half_extents, rotation } }) => {
                    Shape::oriented_box(*center, *half_extents, bytemuck::cast::<_, [f32; 4]>(*rotation)).into()
                }
                (BvhShapeKind::Cylinder, BvhShapeData { cylinder }) => {
                    Shape::cylinder(cylinder.a, cylinder.b, cylinder.radius).into()
                }
                (BvhShapeKind::Hull, BvhShapeData { hull: BvhPosedHull { prepared, position, rotation } }) => {
                    let hull = prepared.as_ref().ok_or_else(|| null("prepared"))?;
                    hull.prepared.posed(*position, bytemuck::cast::<_, [f32; 4]>(*rotation)).into()
                }
                (BvhShapeKind::Frustum, BvhShapeData { frustum }) => {
                    Region::Frustum(bytemuck::cast_slice(array("planes", frustum.planes, frustum.count)?))
                }
            }
        })
    }

    /// # Safety
    /// As [`BvhShape::region`].
    pub(crate) unsafe fn convex(&self) -> Checked<Convex<'_>> {
        // SAFETY: the caller's promise.
        match unsafe { self.region() }? {
            Region::Shape(shape) => Ok(shape.into()),
            Region::Hull(hull) => Ok(hull.into()),
            Region::Frustum(_) => Err(BvhStatus::ErrorArgument.because("only overlap queries take a frustum")),
        }
    }
}

/// Makes a sphere.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_sphere(center: BvhVec3, radius: f32) -> BvhShape {
    BvhShape::new(BvhShapeKind::Sphere, BvhShapeData { sphere: BvhSphere { center, radius } })
}

/// Makes a capsule.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_capsule(a: BvhVec3, b: BvhVec3, radius: f32) -> BvhShape {
    BvhShape::new(BvhShapeKind::Capsule, BvhShapeData { capsule: BvhCapsule { a, b, radius } })
}

/// Makes a box.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_box(center: BvhVec3, half_extents: BvhVec3, rotation: BvhQuat) -> BvhShape {
    BvhShape::new(BvhShapeKind::Box, BvhShapeData { r#box: BvhBox { center, half_extents, rotation } })
}

/// Makes a cylinder.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_cylinder(a: BvhVec3, b: BvhVec3, radius: f32) -> BvhShape {
    BvhShape::new(BvhShapeKind::Cylinder, BvhShapeData { cylinder: BvhCylinder { a, b, radius } })
}

/// Poses a hull from `bvh_hull_new`. The shape points to it and does not copy it.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_hull(prepared: *const BvhHull, position: BvhVec3, rotation: BvhQuat) -> BvhShape {
    BvhShape::new(BvhShapeKind::Hull, BvhShapeData { hull: BvhPosedHull { prepared, position, rotation } })
}

/// Makes a frustum, which points to `planes` and does not copy them.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_frustum(planes: *const BvhPlane, count: usize) -> BvhShape {
    BvhShape::new(BvhShapeKind::Frustum, BvhShapeData { frustum: BvhFrustum { planes, count } })
}
