//! Answers the queries that go one at a time.

use std::io::{self, Write};

use bvhcook_loader::{Ray, Region, Scratch, Shape, Sweep, View};

use super::answer::{Answers, Measure, Place, Source};
use super::shapes::Volume;

pub fn all_hits(view: &View, ray: &Ray, scratch: &mut Scratch, answers: &mut Answers<impl Write>) -> io::Result<()> {
    answers.list(view.all_hits(*ray, scratch).iter().map(|hit| Place::of_ray(view, ray, hit)))
}

pub fn closest(view: &View, point: [f32; 3], max: f32, answers: &mut Answers<impl Write>) -> io::Result<()> {
    answers.one(view.closest(point, max).map(|hit| Place {
        hit: true,
        measure: Measure::Distance(hit.distance),
        point: hit.point,
        normal: view.normal(&hit),
        front_face: hit.front_face,
        source: view.source(&hit).into(),
        barycentric: hit.barycentric,
    }))
}

pub fn overlap(
    view: &View,
    volume: &Volume,
    scratch: &mut Scratch,
    answers: &mut Answers<impl Write>,
) -> io::Result<()> {
    let region = match volume {
        Volume::Shape(shape) => Region::Shape(*shape),
        Volume::Frustum(planes) => Region::Frustum(planes),
    };
    answers.list(view.overlap(region, scratch).iter().map(|&triangle| Source::from(view.source(triangle))))
}

pub fn sweep(view: &View, sweep: Sweep, answers: &mut Answers<impl Write>) -> io::Result<()> {
    answers.one(view.sweep(sweep).map(|hit| Place {
        hit: true,
        measure: Measure::T(hit.t),
        point: hit.point,
        normal: hit.normal,
        front_face: hit.front_face,
        source: view.source(&hit).into(),
        barycentric: hit.barycentric,
    }))
}

pub fn contacts(view: &View, shape: Shape, scratch: &mut Scratch, answers: &mut Answers<impl Write>) -> io::Result<()> {
    answers.list(view.contacts(shape, scratch).iter().map(|contact| Place {
        hit: true,
        measure: Measure::Depth(contact.depth),
        point: contact.point,
        normal: contact.normal,
        front_face: contact.front_face,
        source: view.source(contact).into(),
        barycentric: contact.barycentric,
    }))
}
