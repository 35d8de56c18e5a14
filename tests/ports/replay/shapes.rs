//! Asks for closest points, mesh pairs and every query of a shape, around the frozen rays.

use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::{Debug, Result, Write};

use bvhcook_loader::{Hull, Mover, Region, Scratch, Shape, Sweep, View};

use crate::question::Question;

/// Turned about y, and moved a little.
pub const POSE: [[f32; 4]; 4] =
    [[0.8, 0.0, -0.6, 0.0], [0.0, 1.0, 0.0, 0.0], [0.6, 0.0, 0.8, 0.0], [0.3, 0.1, 0.2, 1.0]];

pub fn ask(out: &mut dyn Write, view: &View, questions: &[Question]) -> Result {
    let (target, scratch) = (view.target(), &mut Scratch::new());
    let (mut points, mut sweeps) = (Vec::new(), Vec::new());
    let hull = Hull::new(&POSE.map(|[x, y, z, _]| [x, y, z]), 0.05).expect("four points make a hull");
    for (number, Question { ray, .. }) in questions.iter().enumerate() {
        // In the open, on a face and at a corner, where ties and signed zeros arise.
        let hit = view.raycast(*ray);
        let place =
            hit.map_or(ray.origin, |hit| [ray.at(hit.t), view.corners(&hit)[0], ray.at(0.9 * hit.t)][number % 3]);
        points.extend([ray.origin, place]);
        sweeps.extend([ray.origin, place].map(|start| Sweep::new(shape(number, start), ray.direction, 2.0)));

        let shape = shape(number, place);
        writeln!(out, "{target} contacts {:?}", view.contacts(shape, scratch))?;
        let hull = hull.posed(place, [0.1, 0.5, -0.5, 0.7]);
        match number % 4 {
            0 => writeln!(out, "{target} manifolds {:?}", view.manifolds(shape, 0.02, scratch))?,
            1 => writeln!(
                out,
                "{target} hull {:?} {:?}",
                view.sweep(Sweep::new(hull, ray.direction, 2.0)),
                view.contacts(hull, scratch)
            )?,
            2 => writeln!(out, "{target} inside {:?}", view.inside(place, scratch))?,
            _ => {
                let mover = Mover { step: 0.2, snap: 0.2, ..Mover::new(view.up()) };
                writeln!(
                    out,
                    "{target} move {:?}",
                    view.move_shape(shape, [0.0; 3], [0.3, -0.1, 0.2], &mover, scratch)
                )?;
            }
        }
        let [x, y, z] = place;
        let planes = [[1.0, 0.1, 0.0, -x], [-1.0, 0.0, 0.1, x + 1.0], [0.0, 1.0, 0.0, -y], [0.0, -0.6, 0.8, y - z]];
        for region in [Region::Shape(shape), Region::Frustum(&planes)] {
            let ids = Vec::from_iter(view.overlap(region, scratch).iter().map(|triangle| triangle.id()));
            assert_eq!(view.overlaps(region), !ids.is_empty(), "{target}: {region:?}");
            writeln!(out, "{target} overlap {ids:?}")?;
        }
    }

    let (mut closest, mut hits) = (vec![None; points.len()], vec![None; sweeps.len()]);
    view.closest_batch(&points, f32::INFINITY, &mut closest);
    for (&point, batched) in points.iter().zip(closest) {
        print_equal(out, target, "closest", [view.closest(point, f32::INFINITY), batched])?;
    }
    view.sweep_batch(&sweeps, &mut hits);
    for (&sweep, batched) in sweeps.iter().zip(hits) {
        print_equal(out, target, "sweep", [view.sweep(sweep), batched])?;
    }
    Ok(())
}

/// The level against a moved copy of itself.
pub fn pair_meshes(out: &mut dyn Write, view: &View) -> Result {
    let mut scratch = Scratch::new();
    let ids = view.mesh_pairs(view, POSE, &mut scratch).iter().map(|pair| (pair.own.id(), pair.other.id()));
    writeln!(out, "{} mesh_pairs {:?}", view.target(), Vec::from_iter(ids))
}

fn shape(number: usize, at @ [x, y, z]: [f32; 3]) -> Shape {
    match number % 7 {
        0 => Shape::sphere(at, 0.4),
        1 => Shape::capsule(at, [x, y + 1.0, z], 0.25),
        2 => Shape::capsule(at, [x + 0.3, y - 0.7, z + 0.2], 0.1),
        3 => Shape::aligned_box(at, [0.5, 0.25, 0.125]),
        4 => Shape::cylinder(at, [x + 0.1, y + 0.6, z], 0.3),
        _ => Shape::oriented_box(at, [0.2, 0.6, 0.3], [0.1, 0.5, -0.5, 0.7]),
    }
}

fn print_equal(out: &mut dyn Write, target: &str, query: &str, answers: [impl Debug; 2]) -> Result {
    let [alone, batched] = answers.map(|answer| format!("{answer:?}"));
    assert_eq!(alone, batched, "{target}: {query}, alone and in a batch");
    writeln!(out, "{target} {query} {alone}")
}
