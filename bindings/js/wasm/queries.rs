//! Answers the first `count` of the exchange's queries.

use bvhcook_loader::{Convex, Hull, Mover, Shape, Sweep};

use crate::exchange::{Answer, Exchange};
use crate::level::Filtered;

/// The points are in `text`, and the radius is the first of `numbers`.
#[unsafe(no_mangle)]
extern "C" fn bvh_hull_new(exchange: &mut Exchange) -> Option<Box<Hull>> {
    let points = Vec::from_iter(exchange.text.chunks_exact(12).map(bytemuck::pod_read_unaligned));
    exchange.boxed(Hull::new(&points, exchange.numbers[0]))
}

#[unsafe(no_mangle)]
extern "C" fn bvh_hull_free(_: Box<Hull>) {}

/// The shape whose fields are in `numbers`, moved by `by`. `../src/shapes.ts` writes them.
fn shape<'h>(kind: u32, hull: Option<&'h Hull>, numbers: &[f32; 17], by: [f32; 3]) -> Convex<'h> {
    let [a, b, c, d, e, f, g, h, i, j, ..] = *numbers;
    let (first, second) = ([a + by[0], b + by[1], c + by[2]], [d + by[0], e + by[1], f + by[2]]);
    match (hull, kind) {
        (Some(hull), _) => hull.posed(first, [g, h, i, j]).into(),
        (None, 0) => Shape::sphere(first, g).into(),
        (None, 1) => Shape::capsule(first, second, g).into(),
        (None, 2) => Shape::cylinder(first, second, g).into(),
        (None, _) => Shape::oriented_box(first, [d, e, f], [g, h, i, j]).into(),
    }
}

/// Not `raycast_batch`: WebAssembly cannot prefetch, so that would be no quicker, and a sixth of the download.
#[unsafe(no_mangle)]
extern "C" fn bvh_raycast(view: &Filtered, Exchange { queries, answers, .. }: &mut Exchange, count: usize) {
    let view = view.view();
    answers
        .iter_mut()
        .zip(&queries[..count])
        .for_each(|(answer, ray)| *answer = Answer::of_ray(ray, view.raycast(*ray)));
}

#[unsafe(no_mangle)]
extern "C" fn bvh_occluded(view: &Filtered, Exchange { queries, occluded, .. }: &mut Exchange, count: usize) {
    let view = view.view();
    occluded.iter_mut().zip(&queries[..count]).for_each(|(flag, ray)| *flag = view.occluded(*ray));
}

#[unsafe(no_mangle)]
extern "C" fn bvh_closest(view: &Filtered, Exchange { queries: [query, ..], answers, .. }: &mut Exchange) {
    answers[0] = view.view().closest(query.origin, query.max).map_or(Answer::MISS, Answer::from);
}

#[unsafe(no_mangle)]
extern "C" fn bvh_overlaps(view: &Filtered, exchange: &Exchange, kind: u32, hull: Option<&Hull>) -> bool {
    view.view().overlaps(shape(kind, hull, &exchange.numbers, exchange.queries[0].origin))
}

/// Returns how many there are.
#[unsafe(no_mangle)]
extern "C" fn bvh_contacts(view: &Filtered, exchange: &mut Exchange, kind: u32, hull: Option<&Hull>) -> usize {
    let Exchange { queries, answers, numbers, scratch, .. } = exchange;
    list(answers, view.view().contacts(shape(kind, hull, numbers, queries[0].origin), scratch))
}

#[unsafe(no_mangle)]
extern "C" fn bvh_sweep(view: &Filtered, exchange: &mut Exchange, kind: u32, hull: Option<&Hull>, count: usize) {
    let (view, Exchange { queries, answers, numbers, .. }) = (view.view(), exchange);
    for (answer, query) in answers.iter_mut().zip(&queries[..count]) {
        let sweep = Sweep::new(shape(kind, hull, numbers, query.origin), query.direction, query.max);
        *answer = view.sweep(sweep).map_or(Answer::MISS, Answer::from);
    }
}

/// Moves each query's origin, and answers with its ground. The last move's hits follow; it returns how many.
#[unsafe(no_mangle)]
extern "C" fn bvh_move(
    view: &Filtered,
    exchange: &mut Exchange,
    kind: u32,
    hull: Option<&Hull>,
    count: usize,
) -> usize {
    let (view, Exchange { queries, answers, numbers, scratch, .. }) = (view.view(), exchange);
    let [.., x, y, z, skin, max_slope, step, snap] = *numbers;
    let mover = Mover { up: [x, y, z], skin: (!skin.is_nan()).then_some(skin), max_slope, step, snap };
    let (shape, (grounds, hits), mut listed) = (shape(kind, hull, numbers, [0.0; 3]), answers.split_at_mut(count), 0);
    for (ground, query) in grounds.iter_mut().zip(queries) {
        let moved = view.move_shape(shape, query.origin, query.direction, &mover, scratch);
        (query.origin, *ground) = (moved.position, moved.ground.map_or(Answer::MISS, Answer::from));
        listed = list(hits, moved.hits);
    }
    listed
}

fn list(answers: &mut [Answer], found: &[impl Into<Answer> + Copy]) -> usize {
    answers.iter_mut().zip(found).map(|(answer, &found)| *answer = found.into()).count()
}
