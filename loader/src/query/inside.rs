//! Whether a point is in a closed mesh.

use bvhcook_format::checksum;

use super::View;
use super::scratch::{Crossing, PlacedMesh, Scratch};
use crate::{Cull, Ray, TriangleRef};

/// In opposite pairs, and along nothing that a level is likely to be built along.
const DIRECTIONS: [[f32; 3]; 3] = [[0.13, 0.97, 0.21], [0.96, -0.17, 0.23], [-0.27, -0.11, 0.95]];

impl View<'_> {
    /// A triangle of the closed mesh that `point` is in, or of the innermost of several. [`View::source`] gives its node.
    ///
    /// A mesh counts if it is all around the point: each of six rays leaves it more or less often than it enters.
    pub fn inside(&self, point: impl Into<[f32; 3]>, scratch: &mut Scratch) -> Option<TriangleRef> {
        self.find_around(point.into(), scratch)
    }

    fn find_around(&self, point: [f32; 3], scratch: &mut Scratch) -> Option<TriangleRef> {
        let [mut around, mut crossings] = core::mem::take(&mut scratch.crossings);
        let view = self.view().cull(Cull::None).alpha(false);
        for (number, direction) in DIRECTIONS.iter().flat_map(|&way| [way, way.map(|part| -part)]).enumerate() {
            crossings.clear();
            crossings.extend(view.all_hits(Ray::new(point, direction), scratch).iter().enumerate().map(
                |(order, hit)| {
                    let winding = if hit.front_face { -1 } else { 1 };
                    Crossing { mesh: view.mesh_of(hit.triangle), order, winding, triangle: hit.triangle }
                },
            ));
            crossings.sort_unstable_by_key(|crossing| (crossing.mesh, crossing.order));
            let mut exits = crossings.chunk_by(|a, b| a.mesh == b.mesh).filter_map(exit).peekable();
            if number == 0 {
                around.clear();
                around.extend(exits);
            } else {
                around.retain(|&Crossing { mesh, .. }| {
                    while exits.next_if(|exit| exit.mesh < mesh).is_some() {}
                    exits.peek().is_some_and(|exit| exit.mesh == mesh)
                });
            }
            if around.is_empty() {
                break;
            }
        }
        let innermost = around.iter().min_by_key(|exit| exit.order).map(|exit| exit.triangle);
        scratch.crossings = [around, crossings];
        innermost
    }

    /// A mesh may be cut among a world's cells, so its level does not tell it from others. The record of its cook, its
    /// name and its place do.
    fn mesh_of(&self, triangle: TriangleRef) -> PlacedMesh {
        let (source, instances, index) = (self.source(triangle), self.scope().instances, triangle.instance());
        let in_world = self.level_of(triangle).and_then(|level| {
            let Some(cook) = instances.tables(index)?.cell_cook() else { return Some(level.to_bits()) };
            let (name, transform) = (source.node_name().unwrap_or_default(), instances.placement(index)?.transform());
            Some(cook ^ checksum(name.as_bytes()) ^ checksum(bytemuck::bytes_of(&transform.0)))
        });
        (source.node_index(), source.instance(), in_world.unwrap_or(0))
    }
}

/// Of a ray's crossings of one mesh, the one that takes it out, if it starts inside.
fn exit(crossings: &[Crossing]) -> Option<Crossing> {
    let (total, mut sum) = (crossings.iter().map(|crossing| crossing.winding).sum::<i32>(), 0);
    crossings.iter().copied().find(|crossing| {
        sum += crossing.winding;
        sum * total > 0
    })
}
