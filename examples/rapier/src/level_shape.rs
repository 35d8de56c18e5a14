//! A cooked level as a shape that one of Rapier's colliders can have.

use bvhcook_loader::Level;
use rapier3d::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::math::Vector;
use rapier3d::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::{FeatureId, Shape, ShapeType, TypedShape};

#[derive(Clone)]
pub struct LevelShape(pub Level<'static>);

impl Shape for LevelShape {
    fn compute_local_aabb(&self) -> Aabb {
        let bounds = self.0.summary().bounds;
        Aabb::new(bounds.min.into(), bounds.max.into())
    }

    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        self.compute_local_aabb().bounding_sphere()
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn scale_dyn(&self, _: Vector, _: u32) -> Option<Box<dyn Shape>> {
        None
    }

    fn mass_properties(&self, _: f32) -> MassProperties {
        MassProperties::default()
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::Custom(self)
    }

    fn ccd_thickness(&self) -> f32 {
        0.0
    }

    fn ccd_angular_thickness(&self) -> f32 {
        std::f32::consts::FRAC_PI_4
    }
}

impl RayCast for LevelShape {
    fn cast_local_ray_and_get_normal(&self, ray: &Ray, max: f32, _solid: bool) -> Option<RayIntersection> {
        let hit = self.0.raycast(bvhcook_loader::Ray::new(ray.origin, ray.dir).range(0.0, max))?;
        let front = Vector::from(self.0.normal(&hit));
        Some(RayIntersection::new(hit.t, if hit.front_face { front } else { -front }, FeatureId::Unknown))
    }
}

impl PointQuery for LevelShape {
    fn project_local_point(&self, point: Vector, _solid: bool) -> PointProjection {
        PointProjection::new(false, self.0.closest(point, f32::INFINITY).map_or(Vector::MAX, |near| near.point.into()))
    }

    fn project_local_point_and_get_feature(&self, point: Vector) -> (PointProjection, FeatureId) {
        (self.project_local_point(point, false), FeatureId::Unknown)
    }
}
