//! A convex hull, prepared once: its corners, its faces, and where its corners go as it is eroded.

use alloc::vec::Vec;

use bvhcook_format::MAX_COORDINATE;

use super::Vector;
use super::cone::{Cone, HalfSpace, product};
use super::hull_support::{Support, Track};

/// A corner this near to a face's plane, beside the hull's size, belongs to the face.
const COPLANAR: f64 = 1.0 / (1 << 16) as f64;
/// An erosion this small beside the hull's size is rounding.
const INSTANT: f64 = 1.0 / (1u64 << 34) as f64;

/// The points within a radius of the convex hull of some points. Make it once, and [pose](Hull::posed) it for each query.
///
/// ```
/// # std::env::set_current_dir("../tests/frozen/v1").unwrap();
/// # use bvhcook_loader::{Hull, Level, Sweep};
/// # let level = Level::open("level.bvh")?;
/// let rock = Hull::new(&[[0.0, 0.0, 0.0], [0.5, 0.0, 0.0], [0.0, 0.0, 0.5], [0.1, 0.4, 0.1]], 0.0)?;
/// let above = rock.posed([0.0, 1.5, 0.0], [0.0, 0.0, 0.0, 1.0]);
/// let landing = level.sweep(Sweep::new(above, [0.0, -1.0, 0.0], 10.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Hull {
    /// The last point that erosion leaves. All else here is as seen from it.
    pub(crate) center: Vector,
    pub(crate) corners: Vec<Vector>,
    pub(crate) rounded_corners: Vec<[f32; 3]>,
    /// The unit normal and the offset of each face.
    pub(crate) rounded_sides: Vec<([f32; 3], f32)>,
    pub(crate) faces: Vec<HullFace>,
    pub(crate) support: Support,
    /// Half of a box around the corners.
    pub(crate) half: [f64; 3],
    /// The unit direction in which it is longest, and the half length of a capsule that is roughly like it.
    pub(crate) spine: (Vector, f64),
    /// A ball of this radius fits around the centre.
    pub(crate) inradius: f64,
    /// The erosion that leaves only the centre.
    pub(crate) last_erosion: f64,
    pub(crate) radius: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HullFace {
    pub normal: Vector,
    /// In order around it.
    pub corners: Vec<u32>,
}

/// Why some points make no [`Hull`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HullError {
    /// The list is empty.
    #[error("a hull needs at least one point")]
    NoPoints,
    /// The point with this index is not finite, or is beyond 2¹⁰¹.
    #[error("point {0} of the hull is not finite, or is beyond 2^101")]
    BadPoint(usize),
    /// The radius is negative, is not finite, or is beyond 2¹⁰¹.
    #[error("the hull's radius is negative, is not finite, or is beyond 2^101")]
    BadRadius,
    /// More than [`Hull::MAX_CORNERS`] of the points are on the outside.
    #[error("the hull has more than {} corners; simplify it", Hull::MAX_CORNERS)]
    TooManyCorners,
}

/// A [`Hull`] at a place in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PosedHull<'a> {
    /// The hull.
    pub hull: &'a Hull,
    /// Where the origin of its points is.
    pub position: [f32; 3],
    /// How it is turned about there: a quaternion as x, y, z, w, of any length but zero.
    pub rotation: [f32; 4],
}

impl Hull {
    /// The most corners that a hull may have. Points inside it do not count.
    pub const MAX_CORNERS: usize = 1024;

    /// The hull of `points`, grown by `radius`. They may be in any order, repeated, or all in one plane or line.
    pub fn new(points: &[[f32; 3]], radius: f32) -> Result<Self, HullError> {
        let is_bad = |point: &[f32; 3]| !point.iter().all(|part| part.abs() <= 2.0 * MAX_COORDINATE);
        if let Some(index) = points.iter().position(is_bad) {
            return Err(HullError::BadPoint(index));
        }
        if !(0.0..=2.0 * MAX_COORDINATE).contains(&radius) {
            return Err(HullError::BadRadius);
        }
        let points = Vec::from_iter(points.iter().copied().map(Vector::from));
        let (origin, arm) = middle(&points).ok_or(HullError::NoPoints)?;
        let size = if arm == Vector::ZERO { 1.0 } else { arm.length() };
        let scaled = Vec::from_iter(points.iter().map(|&point| (point - origin) * size.recip()));
        let (used, normals, is_solid) = wrap(&scaled).ok_or(HullError::TooManyCorners)?;
        let scaled = Vec::from_iter(used.iter().map(|&index| scaled[index]));

        let mut tracks = if is_solid { skeleton(&scaled, &normals) } else { Vec::new() };
        // What is left just before the end may be a plate or a rod. From there on, it shrinks to its middle.
        let inradius = tracks.iter().fold(0.0, |most, track| track.to.max(most)) * (1.0 - 1.0 / 1024.0);
        tracks.retain(|track| track.from <= inradius);
        let rest = Vec::from_iter(tracks.iter().filter(|track| track.to >= inradius).map(|track| track.at(inradius)));
        let rest = if rest.is_empty() { &scaled } else { &rest };
        let (center, arm) = middle(rest).unwrap_or_default();
        let last_erosion = inradius + arm.length().max(INSTANT);
        tracks.iter_mut().for_each(|track| track.to = track.to.min(inradius));
        tracks.extend(rest.iter().map(|&point| Track::between((point, inradius), (center, last_erosion))));
        for track in &mut tracks {
            (track.from, track.to, track.start) = (track.from * size, track.to * size, (track.start - center) * size);
        }

        let center = origin + center * size;
        let corners = Vec::from_iter(used.iter().map(|&index| points[index] - center));
        let faces = faces(&scaled, &normals);
        let side = |face: &HullFace| (face.normal.rounded(), corners[face.corners[0] as usize].dot(face.normal) as f32);
        Ok(Self {
            center,
            rounded_sides: faces.iter().map(side).collect(),
            rounded_corners: corners.iter().map(|corner| corner.rounded()).collect(),
            half: [0, 1, 2].map(|axis| corners.iter().fold(0.0, |most, corner| corner.0[axis].abs().max(most))),
            faces,
            support: Support::new(&corners, tracks, if inradius > 0.0 { &normals } else { &[] }),
            spine: spine(&corners, inradius * size),
            corners,
            inradius: inradius * size,
            last_erosion: last_erosion * size,
            radius: radius.into(),
        })
    }

    /// The hull turned by a quaternion about the origin of its points, and then moved by `position`.
    pub fn posed(&self, position: impl Into<[f32; 3]>, rotation: impl Into<[f32; 4]>) -> PosedHull<'_> {
        PosedHull { hull: self, position: position.into(), rotation: rotation.into() }
    }

    /// The index of the corner that is furthest along `direction`.
    pub(crate) fn support_corner(&self, direction: Vector) -> usize {
        furthest(&self.corners, direction)
    }
}

#[inline]
fn furthest(points: &[Vector], direction: Vector) -> usize {
    let (mut best, mut most) = (0, f64::NEG_INFINITY);
    for (index, point) in points.iter().enumerate() {
        if point.dot(direction) > most {
            (best, most) = (index, point.dot(direction));
        }
    }
    best
}

/// The point half way between two that are about the furthest apart, and the way from there to one of them.
fn middle(points: &[Vector]) -> Option<(Vector, Vector)> {
    let away = |from: Vector| points.iter().max_by(|&&a, &&b| (a - from).squared().total_cmp(&(b - from).squared()));
    let one = *away(*points.first()?)?;
    let other = *away(one)?;
    Some(((one + other) * 0.5, (one - other) * 0.5))
}

/// Along the corners' principal axis, which power iteration finds.
fn spine(corners: &[Vector], inradius: f64) -> (Vector, f64) {
    let mut axis = middle(corners).and_then(|(_, arm)| arm.unit()).unwrap_or_default();
    for _ in 0..8 {
        axis = corners.iter().fold(Vector::ZERO, |sum, &it| sum + it * it.dot(axis)).unit().unwrap_or(axis);
    }
    (axis, corners.iter().fold(0.0, |most, corner| (corner.dot(axis).abs() - inradius).max(most)))
}

/// The indices of the corners, the normals of the faces, and whether there is a volume. `None` for too many corners.
fn wrap(points: &[Vector]) -> Option<(Vec<usize>, Vec<Vector>, bool)> {
    // Each dimension that the points lack is made up by one more.
    let (mut all, mut cone) = (points.to_vec(), Cone::<4, 3>::default());
    let worst = |all: &[Vector], &[x, y, z, _]: &[f64; 4]| {
        let index = furthest(all, Vector([x, y, z]));
        HalfSpace::behind(index as u32, all[index])
    };
    while let Err([x, y, z, _]) = cone.start(|plane| worst(&all, plane)) {
        all.push(Vector([x, y, z]).unit()?);
    }
    // A point that is furthest along one direction may yet be in the middle of a face, and be cut off later.
    cone.finish(|plane| worst(&all, plane), 2 * Hull::MAX_CORNERS)?;
    let mut used = Vec::from_iter(cone.rays.iter().flat_map(|face| face.tight).map(|id| id as usize));
    used.retain(|&index| index < points.len());
    used.sort_unstable();
    used.dedup();
    let normals = match all[points.len()..] {
        [] => cone.rays.iter().filter_map(|face| face.plane()).map(|(normal, _)| normal).collect(),
        [normal] => [normal, -normal].into(),
        _ => Vec::new(),
    };
    (used.len() <= Hull::MAX_CORNERS).then_some((used, normals, all.len() == points.len()))
}

/// A point `x` outlasts an erosion `e` if `n·x + e ≤ h` for each face. The edges of that polytope are the tracks.
fn skeleton(corners: &[Vector], normals: &[Vector]) -> Vec<Track> {
    let face =
        |&normal @ Vector([x, y, z]): &Vector| [-x, -y, -z, -1.0, corners[furthest(corners, normal)].dot(normal)];
    let planes = Vec::from_iter(normals.iter().map(face).chain([[0.0, 0.0, 0.0, 1.0, 0.0]]));
    let worst = |point: &[f64; 5]| {
        let heights = planes.iter().map(|plane| product(plane, point)).enumerate();
        let index = heights.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        HalfSpace { id: index as u32, normal: planes[index] }
    };
    let mut cone = Cone::<5, 4>::default();
    if cone.start(worst).ok().and_then(|()| cone.finish(worst, planes.len())).is_none() {
        return Vec::new();
    }
    let ends = Vec::from_iter(cone.rays.iter().map(|ray| {
        let [x, y, z, erosion, weight] = ray.direction;
        (Vector([x, y, z]) * weight.recip(), if erosion > INSTANT * weight { erosion / weight } else { 0.0 })
    }));
    let mut tracks = Vec::new();
    for (early, &start) in cone.rays.iter().zip(&ends) {
        let later = cone.rays.iter().zip(&ends).filter(|(late, end)| early.edge_to(late).is_some() && end.1 > start.1);
        tracks.extend(later.map(|(_, &end)| Track::between(start, end)));
    }
    tracks
}

fn faces(corners: &[Vector], normals: &[Vector]) -> Vec<HullFace> {
    let on = |&normal: &Vector| {
        let top = corners[furthest(corners, normal)].dot(normal) - COPLANAR;
        let corners = (0..corners.len() as u32).filter(|&index| corners[index as usize].dot(normal) >= top).collect();
        HullFace { normal, corners }
    };
    let mut faces = Vec::from_iter(normals.iter().map(on).filter(|face| face.corners.len() >= 3));
    faces.sort_by(|a, b| a.corners.cmp(&b.corners));
    faces.dedup_by(|a, b| a.corners == b.corners && a.normal.dot(b.normal) > 0.0);
    for face in &mut faces {
        let sum = face.corners.iter().fold(Vector::ZERO, |sum, &index| sum + corners[index as usize]);
        let (mean, [_, across, along]) = (sum * (face.corners.len() as f64).recip(), face.normal.basis());
        let angle = |&index: &u32| {
            let offset = corners[index as usize] - mean;
            libm::atan2(offset.dot(along), offset.dot(across))
        };
        face.corners.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
    }
    faces
}
