//! The normal, the UVs and the colours at a point of a triangle.

use core::array::from_fn;

use bvhcook_format::surfaces::{Attribute, SpanTable, Surfaces, from_octahedral};

use super::View;
use crate::geometry::{TriangleRef, Vector};

/// What `--attributes` stores of a surface, at one point. Each is `None` in a level that was cooked without it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attributes {
    /// `NORMAL`, of unit length and in world space, on the front. [`View::normal`] stands in where a mesh has none.
    pub shading_normal: Option<[f32; 3]>,
    /// `TEXCOORD_0`, if the primitive has it, without any texture transform.
    pub uv0: Option<[f32; 2]>,
    /// The same for `TEXCOORD_1`.
    pub uv1: Option<[f32; 2]>,
    /// `COLOR_0`, linear and with alpha. It is white where a mesh has none.
    pub color: Option<[f32; 4]>,
    /// The material's factor, times a small copy of its texture, times `color`: the tint of a bounce. It is linear.
    pub base_color: Option<[f32; 3]>,
}

fn blend<const N: usize>([a, b, c]: [[f32; N]; 3], [second, third]: [f32; 2]) -> [f32; N] {
    from_fn(|at| a[at] + second * (b[at] - a[at]) + third * (c[at] - a[at]))
}

impl View<'_> {
    /// The surface where a ray, a sweep or any other query met a triangle: `view.attributes(&hit, hit.barycentric)`.
    pub fn attributes(&self, triangle: impl Into<TriangleRef>, barycentric: [f32; 2]) -> Attributes {
        self.find_attributes(triangle.into(), barycentric)
    }

    fn find_attributes(&self, triangle: TriangleRef, weights: [f32; 2]) -> Attributes {
        let Some(tables) = self.scope().instances.tables(triangle.instance()) else { return Attributes::default() };
        let surfaces = &tables.surfaces;
        let number = SpanTable(surfaces.attribute_spans).record(triangle.id);
        let uv = |words| Some(blend(Attribute(words).corners(number?)?, weights));
        let color = number.and_then(|number| Attribute(surfaces.colors).corners(number));
        let color = color.map_or([1.0; 4], |corners| blend(corners, weights));
        let shading_normal = || {
            let stored = number.and_then(|number| self.shading_normal(surfaces, triangle, number, weights));
            stored.unwrap_or_else(|| self.normal(triangle))
        };
        let base_color = || {
            let [x, y, texture] = blend(Attribute(surfaces.base_colors).corners(number?)?, weights);
            let roots = surfaces.textures.get(texture as usize)?.texel(surfaces.texels, [x, y]).to_le_bytes();
            Some(from_fn(|channel| f32::from(u16::from(roots[channel]).pow(2)) / (255.0 * 255.0) * color[channel]))
        };
        Attributes {
            shading_normal: (!surfaces.normals.is_empty()).then(shading_normal),
            uv0: uv(surfaces.uv0),
            uv1: uv(surfaces.uv1),
            color: (!surfaces.colors.is_empty()).then_some(color),
            base_color: base_color(),
        }
    }

    /// As a renderer does, this moves each corner's normal and makes it of unit length before it blends them.
    fn shading_normal(
        &self,
        surfaces: &Surfaces,
        triangle: TriangleRef,
        number: u32,
        weights: [f32; 2],
    ) -> Option<[f32; 3]> {
        let corners = Attribute(surfaces.normals).corners(number)?;
        let frame = SpanTable(surfaces.frame_spans).record(triangle.id).and_then(|at| surfaces.frames.get(at as usize));
        let to_piece = frame.map_or(Vector::AXES, |rows| rows.map(|[x, y, z, _]| [x, y, z].into()));
        let placed = self.scope().instances.get(triangle.instance(), &mut None)?.placement.transform();
        let to_world = placed.cofactors().map(|row| Vector(row) * 1f64.copysign(placed.determinant()));
        let times = |rows: [Vector; 3], vector: Vector| Vector(rows.map(|row| row.dot(vector)));
        let [a, b, c] = corners.map(|it| times(to_world, times(to_piece, from_octahedral(it).into())).unit());
        Some(Vector::from(blend([a?, b?, c?].map(Vector::rounded), weights)).unit()?.rounded())
    }
}
