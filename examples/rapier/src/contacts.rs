//! Answers Rapier's narrow phase with the level's manifolds.

use std::cell::RefCell;

use bvhcook_loader::{Convex, Hull, Manifold, Scratch, Shape as Primitive};
use rapier3d::parry::math::{Pose, Vector};
use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::query::{
    ClosestPoints, Contact, ContactManifold, ContactManifoldsWorkspace, NonlinearRigidMotion,
    PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection,
    TrackedContact, TypedWorkspaceData, Unsupported, WorkspaceData,
};
use rapier3d::parry::shape::{ConvexPolyhedron, PackedFeatureId, Shape, TypedShape};

use crate::level_shape::LevelShape;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Takes the pairs that have a level in them. Chain Rapier's own dispatcher after it, for the others.
pub struct LevelContacts {
    /// Each of the game's hulls, as Rapier has it and as it is prepared for the level.
    pub hulls: Vec<(ConvexPolyhedron, Hull)>,
}

impl LevelContacts {
    fn convex(&self, shape: &dyn Shape, pose: &Pose) -> Option<Convex<'_>> {
        let (position, rotation) = (pose.translation, pose.rotation.to_array());
        Some(match shape.as_typed_shape() {
            TypedShape::Ball(ball) => Primitive::sphere(position, ball.radius).into(),
            TypedShape::Cuboid(cuboid) => Primitive::oriented_box(position, cuboid.half_extents, rotation).into(),
            TypedShape::Capsule(capsule) => {
                Primitive::capsule(pose * capsule.segment.a, pose * capsule.segment.b, capsule.radius).into()
            }
            TypedShape::Cylinder(cylinder) => {
                let arm = Vector::Y * cylinder.half_height;
                Primitive::cylinder(pose * -arm, pose * arm, cylinder.radius).into()
            }
            TypedShape::ConvexPolyhedron(own) => {
                let (_, hull) = self.hulls.iter().find(|(known, _)| known.points() == own.points())?;
                hull.posed(position, rotation).into()
            }
            _ => return None,
        })
    }
}

/// A pair with a workspace is one whose list of manifolds Rapier expects to be made anew in each step.
struct Rebuilt;

impl WorkspaceData for Rebuilt {
    fn as_typed_workspace_data(&self) -> TypedWorkspaceData<'_> {
        TypedWorkspaceData::Custom
    }

    fn clone_dyn(&self) -> Box<dyn WorkspaceData> {
        Box::new(Self)
    }
}

/// `pose` takes the body into the level's space. Rapier wants each side's points and normal in that side's own.
fn converted<M: Default, C: Default + Copy>(
    found: &Manifold,
    pose: &Pose,
    is_level_second: bool,
) -> ContactManifold<M, C> {
    let (normal, mut manifold) = (Vector::from(found.normal), ContactManifold::with_data(0, 0, M::default()));
    let of_body = pose.rotation.inverse() * -normal;
    (manifold.local_n1, manifold.local_n2) = if is_level_second { (of_body, normal) } else { (normal, of_body) };
    for point in found.points() {
        let (on_level, id) = (Vector::from(point.point), PackedFeatureId(point.id));
        let on_body = pose.inverse_transform_point(on_level - normal * point.depth);
        manifold.points.push(TrackedContact::flipped(on_level, on_body, id, id, -point.depth, is_level_second));
    }
    manifold
}

impl<M: Default, C: Default + Copy> PersistentQueryDispatcher<M, C> for LevelContacts {
    fn contact_manifolds(
        &self,
        second_in_first: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        margin: f32,
        manifolds: &mut Vec<ContactManifold<M, C>>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        let (LevelShape(level), body, pose, is_level_second) = match (first.as_shape(), second.as_shape()) {
            (Some(level), _) => (level, second, *second_in_first, false),
            (_, Some(level)) => (level, first, second_in_first.inverse(), true),
            _ => return Err(Unsupported),
        };
        let convex = self.convex(body, &pose).ok_or(Unsupported)?;
        workspace.get_or_insert_with(|| Rebuilt.into());
        let last_step: Vec<_> = manifolds.drain(..).flat_map(|manifold| manifold.points).collect();
        SCRATCH.with_borrow_mut(|scratch| {
            let found = level.manifolds(convex, margin, scratch);
            manifolds.extend(found.iter().map(|found| converted(found, &pose, is_level_second)));
        });
        // A point with the id that it had starts from the impulse that it had.
        manifolds.iter_mut().for_each(|manifold| manifold.match_contacts(&last_step));
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        _: &Pose,
        _: &dyn Shape,
        _: &dyn Shape,
        _: Option<&dyn NormalConstraints>,
        _: Option<&dyn NormalConstraints>,
        _: f32,
        _: &mut ContactManifold<M, C>,
    ) -> Result<(), Unsupported> {
        Err(Unsupported)
    }
}

/// The solver needs none of these. A game asks the level itself for its sweeps and overlaps.
impl QueryDispatcher for LevelContacts {
    fn intersection_test(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape) -> Result<ShapeIntersection, Unsupported> {
        Err(Unsupported)
    }

    fn distance(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape) -> Result<ShapeDistance, Unsupported> {
        Err(Unsupported)
    }

    fn contact(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape, _: f32) -> Result<Option<Contact>, Unsupported> {
        Err(Unsupported)
    }

    fn closest_points(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape, _: f32) -> Result<ClosestPoints, Unsupported> {
        Err(Unsupported)
    }

    fn cast_shapes(
        &self,
        _: &Pose,
        _: Vector,
        _: &dyn Shape,
        _: &dyn Shape,
        _: ShapeCastOptions,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        Err(Unsupported)
    }

    fn cast_shapes_nonlinear(
        &self,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: f32,
        _: f32,
        _: bool,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        Err(Unsupported)
    }
}
