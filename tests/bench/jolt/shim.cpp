// Jolt behind a C interface. Each function loops over its queries itself, so Jolt pays nothing for the boundary.

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Character/CharacterVirtual.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/CastResult.h>
#include <Jolt/Physics/Collision/CollisionDispatch.h>
#include <Jolt/Physics/Collision/ManifoldBetweenTwoFaces.h>
#include <Jolt/Physics/Collision/RayCast.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/ScaledShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/Shape/StaticCompoundShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#define EXPORT extern "C" __attribute__((visibility("default")))

using namespace JPH;

// These three are declared again in src/jolt/api.rs.
struct Pose {
    Float3 position;
    float rotation[4];

    Vec3 at() const { return Vec3(position); }
    Quat turn() const { return Quat(rotation[0], rotation[1], rotation[2], rotation[3]); }
    Mat44 of(const Shape *shape) const {
        return Mat44::sRotationTranslation(turn(), at()).PreTranslated(shape->GetCenterOfMass());
    }
};

struct Segment {
    Float3 from, by;
};

struct Gait {
    float frame_time, gravity, step, snap, max_slope;
};

namespace {

constexpr float miss = 2.0f;
const Vec3 unscaled = Vec3::sReplicate(1.0f);

const Shape *kept(const ShapeSettings &settings) {
    Shape::ShapeResult result = settings.Create();
    if (result.HasError()) {
        std::fprintf(stderr, "Jolt: %s\n", result.GetError().c_str());
        return nullptr;
    }
    result.Get()->AddRef();
    return result.Get();
}

// Jolt's own collectors copy each whole result, faces and all. These keep only what is compared.
struct FirstHit final : CastShapeCollector {
    float fraction = miss;

    void AddHit(const ShapeCastResult &hit) override {
        if (hit.GetEarlyOutFraction() < GetEarlyOutFraction()) {
            UpdateEarlyOutFraction(hit.GetEarlyOutFraction());
            fraction = hit.mFraction;
        }
    }
};

struct Touches final : CollideShapeCollector {
    uint32 count = 0, most = ~0u;
    float deepest = 0.0f;

    void AddHit(const CollideShapeResult &hit) override {
        deepest = max(deepest, hit.mPenetrationDepth);
        if (++count == most) ForceEarlyOut();
    }
};

// The work that `PhysicsSystem` does for a pair of bodies that is not in its cache, with its default settings.
struct Manifolds final : CollideShapeCollector {
    struct Surface {
        Vec3 normal;
        ContactPoints on_shape, on_level;
    };
    static constexpr PhysicsSettings defaults{};
    StaticArray<Surface, 32> surfaces;
    float reach_squared = 0.0f, deepest = -FLT_MAX;

    void AddHit(const CollideShapeResult &hit) override {
        deepest = max(deepest, hit.mPenetrationDepth);
        Vec3 normal = hit.mPenetrationAxis.Normalized();
        Surface *surface = std::find_if(surfaces.begin(), surfaces.end(), [&](const Surface &other) {
            return normal.Dot(other.normal) >= defaults.mContactNormalCosMaxDeltaRotation;
        });
        if (surface == surfaces.end()) {
            if (surfaces.size() == surfaces.capacity()) return;
            surfaces.resize(surfaces.size() + 1);
            surface->normal = normal;
        }
        ManifoldBetweenTwoFaces(hit.mContactPointOn1, hit.mContactPointOn2, hit.mPenetrationAxis, reach_squared,
                                hit.mShape1Face, hit.mShape2Face, surface->on_shape, surface->on_level);
        prune(*surface, 32);
    }

    static void prune(Surface &surface, uint most) {
        if (surface.on_shape.size() > most) PruneContactPoints(surface.normal, surface.on_shape, surface.on_level);
    }
};

ShapeCastSettings cast_settings(bool rounded) {
    ShapeCastSettings settings;
    settings.mBackFaceModeTriangles = EBackFaceMode::CollideWithBackFaces;
    settings.mUseShrunkenShapeAndConvexRadius = rounded;
    return settings;
}

CollideShapeSettings collide_settings() {
    CollideShapeSettings settings;
    settings.mBackFaceMode = EBackFaceMode::CollideWithBackFaces;
    return settings;
}

// About the shape's position, as `PhysicsSystem` does it: manifolds are pruned by their distance from the origin.
void collide(const Shape *mesh, const Shape *shape, const Pose &pose, const CollideShapeSettings &settings,
             CollideShapeCollector &collector) {
    CollisionDispatch::sCollideShapeVsShape(shape, mesh, unscaled, unscaled, pose.of(shape).PostTranslated(-pose.at()),
                                            Mat44::sTranslation(-pose.at()), {}, {}, settings, collector);
}

}  // namespace

EXPORT uint32 jolt_start() {
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();
    return JPH_VERSION_MAJOR * 100 + JPH_VERSION_MINOR;
}

// Shapes. Each is null if Jolt refuses it.

EXPORT const Shape *jolt_mesh(const Float3 *positions, size_t position_count, const uint32 (*corners)[3], size_t count,
                              uint32 triangles_a_leaf) {
    IndexedTriangleList triangles;
    for (size_t i = 0; i < count; i++) triangles.emplace_back(corners[i][0], corners[i][1], corners[i][2]);
    MeshShapeSettings settings(VertexList(positions, positions + position_count), std::move(triangles));
    settings.mMaxTrianglesPerLeaf = triangles_a_leaf;
    return kept(settings);
}

EXPORT const Shape *jolt_compound(const Shape *const *parts, const Pose *poses, const Float3 *scales, size_t count) {
    StaticCompoundShapeSettings settings;
    for (size_t i = 0; i < count; i++) {
        Vec3 scale(scales[i]);
        const Shape *part = scale.IsClose(unscaled) ? parts[i] : new ScaledShape(parts[i], scale);
        settings.AddShape(poses[i].at(), poses[i].turn(), part);
    }
    return kept(settings);
}

EXPORT const Shape *jolt_sphere(float radius) { return kept(SphereShapeSettings(radius)); }

EXPORT const Shape *jolt_capsule(float half_height, float radius) {
    return kept(CapsuleShapeSettings(half_height, radius));
}

EXPORT const Shape *jolt_cube(float half_side, float rounding) {
    return kept(BoxShapeSettings(Vec3::sReplicate(half_side), rounding));
}

EXPORT const Shape *jolt_hull(const Float3 *points, size_t count, float rounding) {
    Array<Vec3> corners;
    for (size_t i = 0; i < count; i++) corners.emplace_back(points[i]);
    return kept(ConvexHullShapeSettings(corners, rounding));
}

EXPORT size_t jolt_bytes(const Shape *shape) {
    Shape::VisitedShapes visited;
    return shape->GetStatsRecursive(visited).mSizeBytes;
}

EXPORT void jolt_release(const Shape *shape) { shape->Release(); }

// Queries straight on a mesh. A fraction above 1 is a miss.

EXPORT void jolt_rays(const Shape *mesh, const Segment *rays, size_t count, float *fractions) {
    for (size_t i = 0; i < count; i++) {
        RayCastResult hit;
        fractions[i] = mesh->CastRay({Vec3(rays[i].from), Vec3(rays[i].by)}, {}, hit) ? hit.mFraction : miss;
    }
}

EXPORT void jolt_sweeps(const Shape *mesh, const Shape *shape, bool rounded, const Pose *poses, const Float3 *moves,
                        size_t count, float *fractions) {
    const ShapeCastSettings settings = cast_settings(rounded);
    for (size_t i = 0; i < count; i++) {
        FirstHit hit;
        ShapeCast cast(shape, unscaled, poses[i].of(shape), Vec3(moves[i]));
        CollisionDispatch::sCastShapeVsShapeLocalSpace(cast, settings, mesh, unscaled, {}, Mat44::sIdentity(), {}, {}, hit);
        fractions[i] = hit.fraction;
    }
}

EXPORT void jolt_overlaps(const Shape *mesh, const Shape *shape, uint32 most, const Pose *poses, size_t count,
                          uint32 *triangles) {
    CollideShapeSettings settings = collide_settings();
    settings.mActiveEdgeMode = EActiveEdgeMode::CollideWithAll;
    for (size_t i = 0; i < count; i++) {
        Touches touches;
        touches.most = most;
        collide(mesh, shape, poses[i], settings, touches);
        triangles[i] = touches.count;
    }
}

EXPORT void jolt_contacts(const Shape *mesh, const Shape *shape, const Pose *poses, size_t count, float *depths) {
    const CollideShapeSettings settings = collide_settings();
    for (size_t i = 0; i < count; i++) {
        Touches touches;
        collide(mesh, shape, poses[i], settings, touches);
        depths[i] = touches.deepest;
    }
}

EXPORT void jolt_manifolds(const Shape *mesh, const Shape *shape, float margin, const Pose *poses, size_t count,
                           float *depths) {
    CollideShapeSettings settings = collide_settings();
    settings.mCollectFacesMode = ECollectFacesMode::CollectFaces;
    settings.mMaxSeparationDistance = margin;
    for (size_t i = 0; i < count; i++) {
        Manifolds manifolds;
        manifolds.reach_squared = Square(margin) + Manifolds::defaults.mManifoldToleranceSq;
        collide(mesh, shape, poses[i], settings, manifolds);
        for (Manifolds::Surface &surface : manifolds.surfaces) Manifolds::prune(surface, 4);
        depths[i] = max(manifolds.deepest, -margin);
    }
}

// Worlds of bodies. Those that move have a tree of their own, as Jolt's manual advises.

struct World {
    static constexpr ObjectLayer fixed = 0, moving = 1;
    BroadPhaseLayerInterfaceTable layers{2, 2};
    ObjectVsBroadPhaseLayerFilter any_tree;
    ObjectLayerPairFilter any_pair;
    PhysicsSystem system;
    TempAllocatorImpl allocator{1 << 24};
    std::vector<BodyID> movers;
    std::vector<Ref<CharacterVirtual>> characters;
};

// The first `fixed` bodies stay where they are.
EXPORT World *jolt_world(const Shape *const *meshes, const Pose *poses, size_t count, size_t fixed) {
    World *world = new World;
    world->layers.MapObjectToBroadPhaseLayer(World::fixed, BroadPhaseLayer(0));
    world->layers.MapObjectToBroadPhaseLayer(World::moving, BroadPhaseLayer(1));
    world->system.Init(uint(count), 0, 1024, 1024, world->layers, world->any_tree, world->any_pair);
    BodyInterface &bodies = world->system.GetBodyInterfaceNoLock();
    std::vector<BodyID> all;
    for (size_t i = 0; i < count; i++) {
        BodyCreationSettings settings(meshes[i], poses[i].at(), poses[i].turn(), EMotionType::Static,
                                      i < fixed ? World::fixed : World::moving);
        all.push_back(bodies.CreateBody(settings)->GetID());
    }
    world->movers.assign(all.begin() + fixed, all.end());
    BodyInterface::AddState state = bodies.AddBodiesPrepare(all.data(), int(count));
    bodies.AddBodiesFinalize(all.data(), int(count), state, EActivation::DontActivate);
    world->system.OptimizeBroadPhase();
    return world;
}

EXPORT void jolt_world_release(World *world) { delete world; }

EXPORT void jolt_world_move(World *world, const Pose *poses, size_t count) {
    BodyInterface &bodies = world->system.GetBodyInterfaceNoLock();
    for (size_t i = 0; i < min(count, world->movers.size()); i++)
        bodies.SetPositionAndRotation(world->movers[i], poses[i].at(), poses[i].turn(), EActivation::DontActivate);
}

EXPORT void jolt_world_rays(const World *world, const Segment *rays, size_t count, float *fractions) {
    const NarrowPhaseQuery &query = world->system.GetNarrowPhaseQueryNoLock();
    for (size_t i = 0; i < count; i++) {
        RayCastResult hit;
        fractions[i] = query.CastRay({Vec3(rays[i].from), Vec3(rays[i].by)}, hit) ? hit.mFraction : miss;
    }
}

EXPORT void jolt_world_sweeps(const World *world, const Shape *shape, bool rounded, const Pose *poses,
                              const Float3 *moves, size_t count, float *fractions) {
    const NarrowPhaseQuery &query = world->system.GetNarrowPhaseQueryNoLock();
    const ShapeCastSettings settings = cast_settings(rounded);
    for (size_t i = 0; i < count; i++) {
        FirstHit hit;
        query.CastShape({shape, unscaled, poses[i].of(shape), Vec3(moves[i])}, settings, poses[i].at(), hit);
        fractions[i] = hit.fraction;
    }
}

// Replaces the world's characters. What touches one below `foot`, a height from its centre, can carry it.
EXPORT void jolt_world_spawn(World *world, const Shape *shape, float foot, const Gait *gait, const Pose *poses,
                             size_t count) {
    CharacterVirtualSettings settings;
    settings.mShape = shape;
    settings.mMaxSlopeAngle = DegreesToRadians(gait->max_slope);
    settings.mSupportingVolume = Plane(Vec3::sAxisY(), -foot);
    world->characters.clear();
    for (size_t i = 0; i < count; i++) {
        world->characters.push_back(new CharacterVirtual(&settings, poses[i].at(), poses[i].turn(), &world->system));
        world->characters.back()->RefreshContacts({}, {}, {}, {}, world->allocator);
    }
}

// Each frame, every character walks at its own velocity and falls unless it stands.
EXPORT void jolt_world_walk(World *world, const Gait *gait, const Float3 *velocities, size_t count, uint32 frames,
                            Float3 *ends) {
    CharacterVirtual::ExtendedUpdateSettings settings;
    settings.mWalkStairsStepUp = Vec3(0, gait->step, 0);
    settings.mStickToFloorStepDown = Vec3(0, -gait->snap, 0);
    const Vec3 gravity(0, -gait->gravity, 0);
    count = min(count, world->characters.size());
    for (uint32 frame = 0; frame < frames; frame++) {
        for (size_t i = 0; i < count; i++) {
            CharacterVirtual &character = *world->characters[i];
            bool stands = character.GetGroundState() == CharacterVirtual::EGroundState::OnGround;
            Vec3 fall(0, stands ? 0 : character.GetLinearVelocity().GetY(), 0);
            character.SetLinearVelocity(Vec3(velocities[i]) + fall + gravity * gait->frame_time);
            character.ExtendedUpdate(gait->frame_time, gravity, settings, {}, {}, {}, {}, world->allocator);
            character.GetPosition().StoreFloat3(&ends[i]);
        }
    }
}
