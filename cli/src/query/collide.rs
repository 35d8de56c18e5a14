//! Answers the queries that go one at a time.

use std::io::{self, Write};

use bvhcook_loader::{Mover, Ray, Region, Scratch, Sweep, SweepHit, View};
use serde::Serialize;

use super::answer::{Answers, Measure, Place, Source, Surface};
use super::shapes::{Body, Move, Volume};

pub fn all_hits(view: &View, ray: &Ray, scratch: &mut Scratch, answers: &mut Answers<impl Write>) -> io::Result<()> {
    answers.list(view.all_hits(*ray, scratch).iter().map(|hit| Place::of_ray(view, ray, hit)))
}

pub fn closest(view: &View, point: [f32; 3], max: f32, answers: &mut Answers<impl Write>) -> io::Result<()> {
    answers.one(view.closest(point, max).map(|hit| Place {
        hit: true,
        measure: Measure::Distance(hit.distance),
        point: hit.point,
        normal: view.normal(&hit),
        face_normal: None,
        front_face: hit.front_face,
        source: Source::of(view, &hit),
        surface: Surface::at(view, hit.triangle, hit.barycentric),
    }))
}

pub fn overlap(
    view: &View,
    volume: &Volume,
    scratch: &mut Scratch,
    answers: &mut Answers<impl Write>,
) -> io::Result<()> {
    let region = match volume {
        Volume::Body(body) => body.convex().into(),
        Volume::Frustum(planes) => Region::Frustum(planes),
    };
    answers.list(view.overlap(region, scratch).iter().map(|&triangle| Source::of(view, triangle)))
}

pub fn sweep(view: &View, sweep: &Sweep<Body>, answers: &mut Answers<impl Write>) -> io::Result<()> {
    let hit = view.sweep(Sweep::new(sweep.shape.convex(), sweep.direction, sweep.max));
    answers.one(hit.map(|hit| swept_to(view, &hit)))
}

fn swept_to<'a>(view: &'a View, hit: &SweepHit) -> Place<'a> {
    Place {
        hit: true,
        measure: Measure::T(hit.t),
        point: hit.point,
        normal: hit.normal,
        face_normal: Some(hit.face_normal(view)),
        front_face: hit.front_face,
        source: Source::of(view, hit),
        surface: Surface::at(view, hit.triangle, hit.barycentric),
    }
}

pub fn contacts(view: &View, body: &Body, scratch: &mut Scratch, answers: &mut Answers<impl Write>) -> io::Result<()> {
    answers.list(view.contacts(body.convex(), scratch).iter().map(|contact| Place {
        hit: true,
        measure: Measure::Depth(contact.depth),
        point: contact.point,
        normal: contact.normal,
        face_normal: Some(contact.face_normal(view)),
        front_face: contact.front_face,
        source: Source::of(view, contact),
        surface: Surface::at(view, contact.triangle, contact.barycentric),
    }))
}

pub fn manifolds(
    view: &View,
    (body, margin): &(Body, f32),
    scratch: &mut Scratch,
    answers: &mut Answers<impl Write>,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Point {
        point: [f32; 3],
        depth: f32,
        id: u32,
    }
    #[derive(Serialize)]
    struct Manifold<'a> {
        normal: [f32; 3],
        points: Vec<Point>,
        front_face: bool,
        #[serde(flatten)]
        source: Source<'a>,
    }
    #[derive(Serialize)]
    struct List<'a> {
        manifolds: Vec<Manifold<'a>>,
    }
    let manifolds = view.manifolds(body.convex(), *margin, scratch).iter().map(|manifold| Manifold {
        normal: manifold.normal,
        points: manifold.points().iter().map(|at| Point { point: at.point, depth: at.depth, id: at.id }).collect(),
        front_face: manifold.front_face,
        source: Source::of(view, manifold.triangle),
    });
    answers.line(&List { manifolds: manifolds.collect() })
}

pub fn move_body(
    view: &View,
    asked: &Move,
    scratch: &mut Scratch,
    answers: &mut Answers<impl Write>,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Moved<'a> {
        position: [f32; 3],
        grounded: bool,
        ground: Option<Place<'a>>,
        hits: Vec<Place<'a>>,
    }
    let mover = Mover { up: asked.up.unwrap_or_else(|| view.up()), ..asked.mover };
    let moved = view.move_shape(asked.body.convex(), asked.position, asked.by, &mover, scratch);
    answers.line(&Moved {
        position: moved.position,
        grounded: moved.is_grounded(),
        ground: moved.ground.map(|hit| swept_to(view, &hit)),
        hits: moved.hits.iter().map(|hit| swept_to(view, hit)).collect(),
    })
}

pub fn inside(
    view: &View,
    point: [f32; 3],
    scratch: &mut Scratch,
    answers: &mut Answers<impl Write>,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Inside<'a> {
        inside: bool,
        #[serde(flatten)]
        source: Option<Source<'a>>,
    }
    let source = view.inside(point, scratch).map(|triangle| Source::of(view, triangle));
    answers.line(&Inside { inside: source.is_some(), source })
}
