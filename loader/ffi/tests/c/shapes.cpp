// Cylinders, hulls, manifolds, the mover and `inside`, on the sample level.

#include "checks.h"

// Programs that were built before there were cylinders and hulls pass shapes of this size.
static_assert(sizeof(BvhShapeData) == 40, "a shape has grown");

static const BvhQuat UNTURNED = {0, 0, 0, 1};
// A pyramid that stands on its origin, with one point that is no corner.
static const BvhVec3 PYRAMID[] = {{-0.2f, 0, -0.2f}, {0.2f, 0, -0.2f}, {0.2f, 0, 0.2f},
                                  {-0.2f, 0, 0.2f},  {0, 0.5f, 0},     {0, 0.1f, 0}};

static float drop(const BvhLevel *level, BvhShape shape) {
    BvhSweep sweep = {shape, {0, -1, 0}, 5};
    BvhSweepHit hit, batched;
    BvhVec3 face;
    CHECK(bvh_sweep(level, &sweep, &hit) == BVH_HIT && about(hit.normal.y, 1));
    CHECK(bvh_sweep_batch(level, &sweep, 1, &batched) == BVH_OK && batched.t == hit.t);
    CHECK(bvh_face_normal(level, hit.triangle, hit.normal, &face) == BVH_OK && about(face.y, 1));
    CHECK(bvh_face_normal(level, hit.triangle, {0.6f, -0.8f, 0}, &face) == BVH_OK && about(face.y, -1));
    return hit.t;
}

static void cylinders_and_hulls(const BvhLevel *level, BvhScratch *scratch) {
    CHECK(about(drop(level, bvh_cylinder({7.5f, 1, 0}, {7.5f, 2, 0}, 0.3f)), 1));
    CHECK(about(drop(level, bvh_cylinder({7.5f, 1, 0}, {7.5f, 1, 0.5f}, 0.3f)), 0.7f));

    BvhHull *hull;
    OK(bvh_hull_new(PYRAMID, 6, 0.1f, &hull));
    CHECK(about(drop(level, bvh_hull(hull, {7.5f, 1, 0}, UNTURNED)), 0.9f));
    CHECK(about(drop(level, bvh_hull(hull, {7.5f, 1, 0}, {1, 0, 0, 0})), 0.4f));
    BvhShape sunk = bvh_hull(hull, {7.5f, 0.05f, 0}, UNTURNED), clear = bvh_hull(hull, {7.5f, 0.15f, 0}, UNTURNED);
    const BvhContact *contacts;
    size_t count;
    CHECK(bvh_is_touching(level, &sunk) && bvh_touches(level, &clear) == BVH_MISS);
    CHECK(bvh_contacts(level, &sunk, scratch, &contacts, &count) == BVH_HIT && about(contacts[0].depth, 0.05f));
    bvh_hull_free(hull);

    REFUSED(bvh_hull_new(nullptr, 0, 0, &hull), BVH_ERROR_ARGUMENT, "point");
    CHECK(!hull);
    CHECK(bvh_hull_new(PYRAMID, 6, -1, &hull) == BVH_ERROR_ARGUMENT);
    REFUSED(bvh_hull_new(nullptr, 6, 0, &hull), BVH_ERROR_ARGUMENT, "`points` is null");
    REFUSED(bvh_hull_new(PYRAMID, 6, 0, nullptr), BVH_ERROR_ARGUMENT, "`hull` is null");
    BvhShape failed = bvh_hull(hull, {0, 0, 0}, UNTURNED);
    REFUSED(bvh_touches(level, &failed), BVH_ERROR_ARGUMENT, "`prepared` is null");
    bvh_hull_free(hull);
}

static void manifolds(const BvhLevel *level, BvhScratch *scratch) {
    BvhShape hovering = bvh_box({7.5f, 0.21f, 0}, {0.2f, 0.2f, 0.2f}, UNTURNED);
    const BvhManifold *found;
    size_t count;
    CHECK(bvh_manifolds(level, &hovering, 0, scratch, &found, &count) == BVH_MISS && count == 0);
    CHECK(bvh_manifolds(level, &hovering, 0.02f, scratch, &found, &count) == BVH_HIT && count == 1);
    CHECK(found->count == 4 && about(found->normal.y, 1) && found->front_face);
    for (const BvhManifoldPoint &corner : found->points) {
        CHECK(about(corner.depth, -0.01f) && about(corner.point.y, 0));
        CHECK(about(fabsf(corner.point.x - 7.5f), 0.2f) && about(fabsf(corner.point.z), 0.2f));
        CHECK(&corner == found->points || corner.id != found->points[0].id);
    }
}

static bool is_of(const BvhLevel *level, BvhTriangle triangle, const char *node) {
    BvhSource source;
    return bvh_source(level, triangle.id, &source) == BVH_OK && is(source.node_name, node);
}

static void mover(const BvhLevel *level, BvhScratch *scratch) {
    BvhShape body = bvh_capsule({0, 0.3f, 0}, {0, 1.4f, 0}, 0.3f);
    BvhMoved moved;
    OK(bvh_move(level, &body, {8, 0.5f, 6}, {0, -0.1f, 0}, nullptr, scratch, &moved));
    CHECK(about(moved.position.y, 0.4f) && !moved.grounded && moved.ground.triangle.id == BVH_NONE && !moved.hit_count);

    // It falls to the floor, and then walks into the door's iron band, at x = 9.21.
    BvhMover options = bvh_mover();
    CHECK(options.max_slope == 45);
    options.skin = 0.01f;
    OK(bvh_move(level, &body, moved.position, {0, -1, 0}, &options, scratch, &moved));
    CHECK(moved.grounded && is_of(level, moved.ground.triangle, "Floor") && fabsf(moved.position.y - 0.01f) < 0.005f);
    OK(bvh_move(level, &body, moved.position, {2, 0, 0}, &options, scratch, &moved));
    CHECK(moved.grounded && fabsf(moved.position.x - 8.9f) < 0.005f);
    CHECK(moved.hit_count && is_of(level, moved.hits[0].triangle, "Door") && about(moved.hits[0].normal.x, -1));

    options.up = {-1, 0, 0};
    OK(bvh_move(level, &body, moved.position, {0, 0, 0}, &options, scratch, &moved));
    CHECK(moved.grounded && is_of(level, moved.ground.triangle, "Door"));

    REFUSED(bvh_move(nullptr, &body, {}, {}, nullptr, scratch, &moved), BVH_ERROR_ARGUMENT, "`level` is null");
    REFUSED(bvh_move(level, nullptr, {}, {}, nullptr, scratch, &moved), BVH_ERROR_ARGUMENT, "`shape` is null");
    REFUSED(bvh_move(level, &body, {}, {}, nullptr, nullptr, &moved), BVH_ERROR_ARGUMENT, "`scratch` is null");
    REFUSED(bvh_move(level, &body, {}, {}, nullptr, scratch, nullptr), BVH_ERROR_ARGUMENT, "`moved` is null");
}

static void inside(const BvhLevel *level, BvhScratch *scratch) {
    BvhTriangle triangle;
    CHECK(bvh_inside(level, {9.25f, 1, 6}, scratch, &triangle) == BVH_HIT && is_of(level, triangle, "Door"));
    CHECK(bvh_inside(level, {8, 1, 6}, scratch, &triangle) == BVH_MISS && triangle.id == BVH_NONE);
}

void check_shapes(const char *sample) {
    BvhLevel *level = open_target(sample, nullptr);
    BvhScratch *scratch = bvh_scratch_new();
    cylinders_and_hulls(level, scratch);
    manifolds(level, scratch);
    mover(level, scratch);
    inside(level, scratch);
    bvh_scratch_free(scratch);
    bvh_close(level);
}
