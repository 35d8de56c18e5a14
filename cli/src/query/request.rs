//! Reads one line of input.

use std::mem::discriminant;

use bvhcook_loader::{Ray, Sweep};
use serde::Deserialize;

use super::filter::{Faces, Filter, Names};
use super::shapes::{Body, ManifoldFields, Move, MoveFields, ShapeFields, SweepFields, Volume};

/// What a line asks, and of which geometry.
pub struct Request {
    pub query: Query,
    pub filter: Filter,
}

pub enum Query {
    Ray(Ray),
    Occluded(Ray),
    AllHits(Ray),
    Closest { point: [f32; 3], max: f32 },
    Overlap(Volume),
    Sweep(Sweep<Body>),
    Contacts(Body),
    Manifolds((Body, f32)),
    Move(Move),
    Inside([f32; 3]),
}

/// A line as it is written. A misspelt field is refused, since ignoring it would give a wrong answer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    ray: Option<RayFields>,
    occluded: Option<RayFields>,
    all_hits: Option<RayFields>,
    closest: Option<ClosestFields>,
    overlap: Option<ShapeFields>,
    sweep: Option<SweepFields>,
    contacts: Option<ShapeFields>,
    manifolds: Option<ManifoldFields>,
    r#move: Option<MoveFields>,
    inside: Option<InsideFields>,
    cull: Option<Faces>,
    alpha: Option<bool>,
    layers: Option<Vec<String>>,
    skip: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a ray, with `origin` and `direction`")]
struct RayFields {
    origin: [f32; 3],
    direction: [f32; 3],
    /// Doubles, since scripts write a huge one for no limit.
    min: Option<f64>,
    max: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `point`")]
struct ClosestFields {
    point: [f32; 3],
    max: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `point`")]
struct InsideFields {
    point: [f32; 3],
}

impl From<RayFields> for Ray {
    fn from(RayFields { origin, direction, min, max }: RayFields) -> Self {
        Ray::new(origin, direction).range(min.unwrap_or(0.0) as f32, max.unwrap_or(f64::INFINITY) as f32)
    }
}

impl Request {
    pub fn parse(line: &[u8], names: &Names) -> Result<Self, String> {
        // Some Windows tools start their output with a byte order mark.
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_end();
        if !line.trim_ascii_start().starts_with(b"{") {
            return Err("a query is a JSON object on one line".into());
        }
        let line: Line = serde_json::from_slice(line)
            .map_err(|error| error.to_string().replace(" at line 1 column ", " at column "))?;
        let queries = [
            line.ray.map(|ray| Query::Ray(ray.into())),
            line.occluded.map(|ray| Query::Occluded(ray.into())),
            line.all_hits.map(|ray| Query::AllHits(ray.into())),
            line.closest
                .map(|ClosestFields { point, max }| Query::Closest { point, max: max.unwrap_or(f64::INFINITY) as f32 }),
            line.overlap.map(ShapeFields::volume).transpose()?.map(Query::Overlap),
            line.sweep.map(SweepFields::sweep).transpose()?.map(Query::Sweep),
            line.contacts.map(ShapeFields::body).transpose()?.map(Query::Contacts),
            line.manifolds.map(ManifoldFields::body_and_margin).transpose()?.map(Query::Manifolds),
            line.r#move.map(MoveFields::checked).transpose()?.map(Query::Move),
            line.inside.map(|inside| Query::Inside(inside.point)),
        ];
        let mut queries = queries.into_iter().flatten();
        match (queries.next(), queries.next()) {
            (Some(query), None) => {
                Ok(Self { query, filter: names.filter(line.cull, line.alpha, line.layers, line.skip)? })
            }
            (None, _) => Err("the line holds no query, such as `ray`".into()),
            _ => Err("the line holds more than one query".into()),
        }
    }

    /// Whether the two can go in one batch.
    pub fn asks_like(&self, other: &Self) -> bool {
        self.query.ray().is_some()
            && discriminant(&self.query) == discriminant(&other.query)
            && self.filter == other.filter
    }
}

impl Query {
    /// The ray of a query that goes in batches.
    pub fn ray(&self) -> Option<Ray> {
        match *self {
            Self::Ray(ray) | Self::Occluded(ray) => Some(ray),
            _ => None,
        }
    }
}
