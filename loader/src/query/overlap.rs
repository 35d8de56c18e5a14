//! What touches a shape or a frustum.

use core::ops::ControlFlow::{self, Break, Continue};

use super::near::Visit;
use crate::geometry::convex::ConvexShape;
use crate::geometry::wide::Found;
use crate::geometry::{Convex, Vector, touches_frustum};
use crate::{Region, Scratch, TriangleRef, View};

/// A region that can touch something.
enum Checked<'p> {
    Shape(&'p ConvexShape<'p>, &'p View<'p>),
    Frustum(&'p [[f32; 4]]),
}

impl Checked<'_> {
    fn touches(&self, found: &Found) -> bool {
        match self {
            Self::Shape(shape, view) => {
                let triangle = found.seen_from(shape.center);
                !view.culls(found.triangle, triangle.shows_front()) && shape.touches(&triangle)
            }
            Self::Frustum(planes) => touches_frustum(planes, &found.corners.map(Vector::from)),
        }
    }
}

impl View<'_> {
    /// Whether any triangle touches the region.
    pub fn overlaps<'r>(&self, region: impl Into<Region<'r>>) -> bool {
        let mut any = false;
        self.each_touching(region.into(), &mut |_| {
            any = true;
            Break(())
        });
        any
    }

    /// The triangles that touch the region, in the order of their ids.
    pub fn overlap<'r, 's>(&self, region: impl Into<Region<'r>>, scratch: &'s mut Scratch) -> &'s [TriangleRef] {
        let triangles = &mut scratch.triangles;
        triangles.clear();
        self.each_touching(region.into(), &mut |found| {
            triangles.push(found.triangle);
            Continue(())
        });
        triangles.sort_unstable_by_key(TriangleRef::key);
        triangles.dedup();
        triangles
    }

    /// Gives `visit` each triangle that touches the region, once and in no fixed order, until it breaks.
    pub fn overlap_each<'r>(
        &self,
        region: impl Into<Region<'r>>,
        scratch: &mut Scratch,
        mut visit: impl FnMut(TriangleRef) -> ControlFlow<()>,
    ) {
        scratch.seen.clear();
        self.each_touching(region.into(), &mut |found| match scratch.seen.insert(found.triangle.key()) {
            true => visit(found.triangle),
            false => Continue(()),
        });
    }

    /// The glTF indices of the nodes that have a triangle which touches the region, in order. See
    /// [`Level::node`](crate::Level::node). In a world, [`View::overlap_per_node`] also tells whose nodes they are.
    pub fn overlap_nodes<'r, 's>(&self, region: impl Into<Region<'r>>, scratch: &'s mut Scratch) -> &'s [u32] {
        self.overlap_per_node(region, scratch);
        let Scratch { nodes, triangles, .. } = scratch;
        nodes.clear();
        nodes.extend(triangles.iter().map(|&triangle| self.source(triangle).node_index()));
        nodes.dedup();
        nodes
    }

    /// Any one triangle of each node that touches the region, in the order of the nodes' indices. In a world, each
    /// level's nodes count apart.
    pub fn overlap_per_node<'r, 's>(
        &self,
        region: impl Into<Region<'r>>,
        scratch: &'s mut Scratch,
    ) -> &'s [TriangleRef] {
        let Scratch { triangles, seen, .. } = scratch;
        let node_of = |triangle: TriangleRef| {
            u64::from(self.source(triangle).node_index()) << 32
                | self.level_of(triangle).map_or(0, |it| it.index.into())
        };
        triangles.clear();
        seen.clear();
        self.each_near(region.into(), &mut |region, found| {
            let node = node_of(found.triangle);
            if !seen.contains(node) && region.touches(found) {
                seen.insert(node);
                triangles.push(found.triangle);
            }
            Continue(())
        });
        triangles.sort_unstable_by_key(|&triangle| node_of(triangle));
        triangles
    }

    fn each_touching(&self, region: Region, visit: Visit) {
        self.each_near(region, &mut |region, found| if region.touches(found) { visit(found) } else { Continue(()) });
    }

    fn each_near(&self, region: Region, visit: &mut impl FnMut(&Checked, &Found) -> ControlFlow<()>) {
        let shape = match region {
            Region::Shape(shape) => Convex::Shape(shape),
            Region::Hull(hull) => Convex::Hull(hull),
            Region::Frustum(planes) if planes.as_flattened().iter().all(|number| number.is_finite()) => {
                return self.near_frustum(planes, &mut |found| visit(&Checked::Frustum(planes), found));
            }
            Region::Frustum(_) => return,
        };
        if let Some(shape) = ConvexShape::new(&shape) {
            self.near_shape(&shape, &mut |found| visit(&Checked::Shape(&shape, self), found));
        }
    }
}
