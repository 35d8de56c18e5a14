//! Shapes of every kind at an `f32` position, as a game keeps them, and what brute force makes of their erosion.

use std::sync::LazyLock;

use bvhcook_loader::{Convex, Hull, Shape};
use fastrand::Rng;
use glam::{DMat3, DQuat, DVec3, Quat, Vec3};

use crate::oracle::{self, wide};
use crate::world::point;

/// A hull, with its corners at any erosion found by trying every three faces.
pub struct Rock {
    pub hull: Hull,
    points: Vec<DVec3>,
    radius: f64,
    /// Where three faces meet, how that moves with the erosion, and the erosions for which it is inside all the others.
    corners: Vec<(DVec3, DVec3, [f64; 2])>,
}

/// A house with a flat base, a boulder, and a rounded plank.
pub static ROCKS: LazyLock<[Rock; 3]> = LazyLock::new(|| {
    let rng = &mut Rng::with_seed(31);
    let corners = |half: Vec3| {
        (0..8).map(move |bits| half * Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 })))
    };
    [
        Rock::new(&Vec::from_iter(corners(Vec3::splat(0.4)).chain([Vec3::Y * 0.8])), 0.0),
        Rock::new(
            &Vec::from_iter((0..14).map(|_| (point(rng).normalize() * DVec3::new(0.5, 0.4, 0.6)).as_vec3())),
            0.0,
        ),
        Rock::new(&Vec::from_iter(corners(Vec3::new(0.7, 0.1, 0.25))), 0.05),
    ]
});

fn threes(count: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..count).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])))
}

impl Rock {
    pub fn new(given: &[Vec3], radius: f32) -> Self {
        let points = Vec::from_iter(given.iter().map(|point| point.as_dvec3()));
        let mut planes: Vec<(DVec3, f64)> = Vec::new();
        for [a, b, c] in threes(points.len()).map(|three| three.map(|at| points[at])) {
            for normal in (b - a).cross(c - a).try_normalize().into_iter().flat_map(|normal| [normal, -normal]) {
                let is_new = planes.iter().all(|plane| plane.0.distance(normal) > 1e-12);
                if is_new && points.iter().all(|&point| normal.dot(point - a) <= 1e-13) {
                    planes.push((normal, normal.dot(a)));
                }
            }
        }
        let corners = threes(planes.len()).filter_map(|three| {
            let matrix = DMat3::from_cols_array_2d(&three.map(|at| planes[at].0.to_array())).transpose();
            let inverse = (matrix.determinant().abs() > 1e-6).then(|| matrix.inverse())?;
            let (start, velocity) = (inverse * DVec3::from(three.map(|at| planes[at].1)), inverse * DVec3::NEG_ONE);
            let [mut from, mut to] = [0.0, f64::MAX];
            for &(normal, offset) in &planes {
                let (room, rate) = (offset + 1e-10 - normal.dot(start), normal.dot(velocity) + 1.0);
                if rate >= 0.0 { to = to.min(room / rate) } else { from = f64::max(from, room / rate) }
            }
            (from <= to).then_some((start, velocity, [from, to]))
        });
        let hull = Hull::new(&Vec::from_iter(given.iter().map(Vec3::to_array)), radius).unwrap();
        Self { hull, corners: corners.collect(), points, radius: radius.into() }
    }

    fn inradius(&self) -> f64 {
        self.corners.iter().fold(0.0, |most, corner| corner.2[1].max(most))
    }

    fn eroded(&self, erosion: f64) -> Vec<DVec3> {
        let live = self.corners.iter().filter(|(_, _, [from, to])| (*from..=*to).contains(&erosion));
        if erosion > 0.0 {
            live.map(|&(start, velocity, _)| start + velocity * erosion).collect()
        } else {
            self.points.clone()
        }
    }
}

/// Capsules and cylinders stand along y, and have their half length and their radius.
#[derive(Clone, Copy)]
pub enum Form<'r> {
    Sphere(f32),
    Capsule(f32, f32),
    Box(Vec3),
    Cylinder(f32, f32),
    Hull(&'r Rock),
}

/// One of each kind, of a character's size.
pub fn forms() -> [Form<'static>; 8] {
    let [house, boulder, plank] = ROCKS.each_ref().map(Form::Hull);
    let (cube, post) = (Form::Box(Vec3::splat(0.4)), Form::Box(Vec3::new(0.3, 0.9, 0.25)));
    [Form::Sphere(0.4), Form::Capsule(0.6, 0.3), cube, post, Form::Cylinder(0.6, 0.3), house, boulder, plank]
}

#[derive(Clone, Copy)]
pub struct Body<'r> {
    pub form: Form<'r>,
    pub turn: Quat,
    pub position: Vec3,
}

impl<'r> Body<'r> {
    pub fn new(form: Form<'r>, turn: DQuat, position: DVec3) -> Self {
        Self { form, turn: turn.as_quat(), position: position.as_vec3() }
    }

    /// Upright, with its lowest point at `foot`.
    pub fn standing(form: Form<'r>, foot: impl Into<Vec3>) -> Self {
        let body = Self { form, turn: Quat::IDENTITY, position: Vec3::ZERO };
        body.at(foot.into() - Vec3::Y * body.lowest(DVec3::Y) as f32)
    }

    pub fn at(self, position: Vec3) -> Self {
        Self { position, ..self }
    }

    pub fn convex(&self) -> Convex<'r> {
        let (at, arm) = (self.position, |half: f32| self.turn * Vec3::Y * half);
        match self.form {
            Form::Sphere(radius) => Shape::sphere(at, radius).into(),
            Form::Capsule(half, radius) => Shape::capsule(at - arm(half), at + arm(half), radius).into(),
            Form::Box(half) => Shape::oriented_box(at, half, self.turn).into(),
            Form::Cylinder(half, radius) => Shape::cylinder(at - arm(half), at + arm(half), radius).into(),
            Form::Hull(rock) => rock.hull.posed(at, self.turn).into(),
        }
    }

    /// The erosion that leaves nothing.
    pub fn half_width(&self) -> f64 {
        match self.form {
            Form::Sphere(radius) | Form::Capsule(_, radius) => radius.into(),
            Form::Box(half) => half.min_element().into(),
            Form::Cylinder(half, radius) => half.min(radius).into(),
            Form::Hull(rock) => rock.inradius() + rock.radius,
        }
    }

    /// Thinner by `erosion` all round, if that leaves anything.
    pub fn eroded(&self, erosion: f64) -> Option<oracle::Hull> {
        match (self.convex(), self.form) {
            (Convex::Shape(shape), _) => oracle::Hull::grown(shape, -erosion),
            (_, Form::Hull(rock)) => {
                let (turn, mut points) = (self.turn.as_dquat().normalize(), rock.eroded(erosion - rock.radius));
                points.iter_mut().for_each(|point| *point = wide(self.position.into()) + turn * *point);
                let radius = (rock.radius - erosion).max(0.0);
                (!points.is_empty()).then(|| oracle::Hull { points, radius, ..oracle::Hull::default() })
            }
            _ => unreachable!(),
        }
    }

    pub fn whole(&self) -> oracle::Hull {
        self.eroded(0.0).unwrap()
    }

    /// Its least product with a unit vector.
    pub fn lowest(&self, up: DVec3) -> f64 {
        let whole = self.whole();
        whole.support(-up).dot(up) - whole.radius
    }
}

impl std::fmt::Debug for Body<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.convex(), self.form) {
            (Convex::Hull(_), Form::Hull(rock)) => {
                write!(f, "hull of {} at {:?}, {:?}", rock.points.len(), self.position, self.turn)
            }
            (shape, _) => shape.fmt(f),
        }
    }
}
