// Looks at the sample level's trellis, whose roof is a cut-out, and at its spawn point.

#include "checks.h"

static bool is_low(const BvhHit *hit, void *) { return hit->t > 2; }

static bool is_even(size_t ray, const BvhHit *, void *) { return ray % 2 == 0; }

static void names(const BvhLevel *level, BvhTriangle vine) {
    BvhSource source;
    BvhString extras;
    OK(bvh_source_of(level, vine, &source));
    CHECK(bvh_material_extras(level, source.material, &extras) == BVH_OK && is(extras, "{\"impact\":\"leaves\"}"));
    CHECK(bvh_mesh_extras(level, vine, &extras) == BVH_OK && !extras.data);

    BvhNode node;
    uint32_t spawn = 0;
    float pose[16];
    while (bvh_node(level, spawn, &node) == BVH_OK && !is(node.name, "Spawn")) spawn++;
    CHECK(bvh_node_pose(level, spawn, pose) == BVH_OK && pose[0] == 1 && pose[12] == 0 && pose[14] == 4);
    REFUSED(bvh_node_pose(level, 9999, pose), BVH_ERROR_NOT_FOUND, "node");
}

void check_surfaces(const char *sample) {
    // Straight down onto the roof, which is 1 away, and on to the ground at 3.6.
    const size_t COUNT = 600;
    BvhLevel *level = open_target(sample, nullptr);
    std::vector<BvhRay> rays;
    for (size_t i = 0; i < COUNT; i++) rays.push_back(bvh_ray({1 + i * 0.003f, 3.6f, 2.5f + i * 0.0004f}, {0, -1, 0}));
    std::vector<BvhHit> hits(COUNT), kept(COUNT);
    bool occluded[COUNT];
    OK(bvh_raycast_batch(level, rays.data(), COUNT, hits.data()));
    OK(bvh_raycast_batch_filtered(level, rays.data(), COUNT, is_even, nullptr, kept.data()));
    OK(bvh_occluded_batch_filtered(level, rays.data(), COUNT, is_even, nullptr, occluded));
    size_t holes = 0;
    for (size_t i = 0; i < COUNT; i++) {
        holes += about(hits[i].t, 3.6f);
        CHECK(occluded[i] == (i % 2 == 0) && kept[i].triangle.id == (i % 2 ? BVH_NONE : hits[i].triangle.id));
    }
    CHECK(holes > COUNT / 5 && holes < COUNT * 4 / 5);
    BvhRay to_the_roof = rays[0];
    to_the_roof.max = 1.5f;
    OK(bvh_set_alpha(level, false));
    CHECK(bvh_occluded_filtered(level, &rays[0], is_low, nullptr) == BVH_HIT);
    CHECK(bvh_occluded_filtered(level, &to_the_roof, is_low, nullptr) == BVH_MISS);

    // UVs are in metres along the surface.
    BvhAttributes first, last;
    OK(bvh_raycast_batch(level, rays.data(), COUNT, hits.data()));
    for (const BvhHit &hit : hits) CHECK(about(hit.t, 1));
    OK(bvh_attributes(level, hits[0].triangle, hits[0].barycentric, &first));
    OK(bvh_attributes(level, hits[500].triangle, hits[500].barycentric, &last));
    CHECK(first.has_uv0 && !first.has_uv1 && first.shading_normal.y == 1 && first.color[3] == 1);
    CHECK(about(last.uv0[0] - first.uv0[0], 1.5f));
    names(level, hits[0].triangle);
    bvh_close(level);
}
