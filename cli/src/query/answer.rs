//! Writes one line of output.

use std::io::{self, Write};

use bvhcook_loader::{Attributes, Hit, LevelId, Ray, TriangleRef, View};
use serde::Serialize;

use crate::json;

/// A place on a triangle.
#[derive(Serialize)]
pub struct Place<'a> {
    pub hit: bool,
    #[serde(flatten)]
    pub measure: Measure,
    pub point: [f32; 3],
    pub normal: [f32; 3],
    /// Beside a `normal` that pushes a shape out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub face_normal: Option<[f32; 3]>,
    pub front_face: bool,
    #[serde(flatten)]
    pub source: Source<'a>,
    #[serde(flatten)]
    pub surface: Surface,
}

/// Where on its triangle a place is, and what `--attributes` has stored there.
#[derive(Serialize)]
pub struct Surface {
    barycentric: [f32; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    shading_normal: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uv0: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uv1: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    color: Option<[f32; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base_color: Option<[f32; 3]>,
}

impl Surface {
    pub fn at(view: &View, triangle: TriangleRef, barycentric: [f32; 2]) -> Self {
        let Attributes { shading_normal, uv0, uv1, color, base_color } = view.attributes(triangle, barycentric);
        Self { barycentric, shading_normal, uv0, uv1, color, base_color }
    }
}

/// The number that a query ranks its hits by.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    T(f32),
    Distance(f32),
    Depth(f32),
}

impl<'a> Place<'a> {
    pub fn of_ray(view: &'a View, ray: &Ray, hit: &Hit) -> Self {
        Self {
            hit: true,
            measure: Measure::T(hit.t),
            point: ray.at(hit.t),
            normal: view.normal(hit),
            face_normal: None,
            front_face: hit.front_face,
            source: Source::of(view, hit),
            surface: Surface::at(view, hit.triangle, hit.barycentric),
        }
    }
}

/// Which triangle of the source was found.
#[derive(Serialize)]
pub struct Source<'a> {
    /// Its index in a world's list.
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<usize>,
    node: Option<&'a str>,
    node_index: u32,
    instance: u32,
    material: Option<&'a str>,
    primitive: u32,
    triangle: u32,
}

impl<'a> Source<'a> {
    pub fn of(view: &'a View, triangle: impl Into<TriangleRef> + Copy) -> Self {
        let source = view.source(triangle);
        Self {
            level: view.level_of(triangle).map(LevelId::index),
            node: source.node_name(),
            node_index: source.node_index(),
            instance: source.instance(),
            material: source.material_name(),
            primitive: source.primitive(),
            triangle: source.triangle(),
        }
    }
}

/// The output, and the level or world whose names it gives.
pub struct Answers<'a, W> {
    pub view: &'a View<'a>,
    out: W,
}

impl<'a, W: Write> Answers<'a, W> {
    pub fn new(view: &'a View, out: W) -> Self {
        Self { view, out }
    }

    pub fn whether(&mut self, hit: bool) -> io::Result<()> {
        writeln!(self.out, r#"{{"hit":{hit}}}"#)
    }

    pub fn ray_hit(&mut self, ray: &Ray, hit: Option<&Hit>) -> io::Result<()> {
        let view = self.view;
        self.one(hit.map(|hit| Place::of_ray(view, ray, hit)))
    }

    pub fn one(&mut self, hit: Option<Place>) -> io::Result<()> {
        match hit {
            Some(hit) => json::write_line(&mut self.out, &hit),
            None => self.whether(false),
        }
    }

    pub fn list<T: Serialize>(&mut self, hits: impl Iterator<Item = T>) -> io::Result<()> {
        #[derive(Serialize)]
        struct List<T> {
            hits: Vec<T>,
        }
        json::write_line(&mut self.out, &List { hits: hits.collect() })
    }

    pub fn line(&mut self, answer: &impl Serialize) -> io::Result<()> {
        json::write_line(&mut self.out, answer)
    }

    pub fn error(&mut self, message: &str) -> io::Result<()> {
        json::write_line(&mut self.out, &serde_json::json!({"error": message}))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
