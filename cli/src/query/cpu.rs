//! Answers queries on the CPU.

use std::io::{self, Write};

use bvhcook_loader::Scratch;

use super::answer::Answers;
use super::request::{Query, Request};
use super::{collide, rays};

/// Answers in order. Neighbours that ask alike go as one batch.
pub fn answer_all(requests: &[Result<Request, String>], answers: &mut Answers<impl Write>) -> io::Result<()> {
    let scratch = &mut Scratch::new();
    for run in requests.chunk_by(|a, b| matches!((a, b), (Ok(a), Ok(b)) if a.asks_like(b))) {
        let Request { query, filter } = match &run[0] {
            Ok(first) => first,
            Err(message) => {
                answers.error(message)?;
                continue;
            }
        };
        let queries = run.iter().flatten().map(|request| &request.query);
        let view = filter.apply(answers.view);
        match query {
            Query::Ray(_) => rays::nearest(&view, queries, answers)?,
            Query::Occluded(_) => rays::occluded(&view, queries, answers)?,
            Query::AllHits(ray) => collide::all_hits(&view, ray, scratch, answers)?,
            Query::Closest { point, max } => collide::closest(&view, *point, *max, answers)?,
            Query::Overlap(volume) => collide::overlap(&view, volume, scratch, answers)?,
            Query::Sweep(sweep) => collide::sweep(&view, sweep, answers)?,
            Query::Contacts(body) => collide::contacts(&view, body, scratch, answers)?,
            Query::Manifolds(asked) => collide::manifolds(&view, asked, scratch, answers)?,
            Query::Move(asked) => collide::move_body(&view, asked, scratch, answers)?,
            Query::Inside(point) => collide::inside(&view, *point, scratch, answers)?,
        }
    }
    answers.flush()
}
