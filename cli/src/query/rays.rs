//! Answers runs of ray queries, in batches.

use std::io::{self, Write};

use bvhcook_loader::View;

use super::answer::Answers;
use super::request::Query;

pub fn nearest<'a>(
    view: &View,
    queries: impl Iterator<Item = &'a Query>,
    answers: &mut Answers<impl Write>,
) -> io::Result<()> {
    let rays: Vec<_> = queries.filter_map(Query::ray).collect();
    let mut hits = vec![None; rays.len()];
    view.raycast_batch(&rays, &mut hits);
    rays.iter().zip(&hits).try_for_each(|(ray, hit)| answers.ray_hit(ray, hit.as_ref()))
}

pub fn occluded<'a>(
    view: &View,
    queries: impl Iterator<Item = &'a Query>,
    answers: &mut Answers<impl Write>,
) -> io::Result<()> {
    let rays: Vec<_> = queries.filter_map(Query::ray).collect();
    let mut blocked = vec![false; rays.len()];
    view.occluded_batch(&rays, &mut blocked);
    blocked.into_iter().try_for_each(|hit| answers.whether(hit))
}
