// Asks each query of the sample level, where the answers follow from its plan.

#include "checks.h"

static BvhSource source_of(const BvhLevel *level, BvhTriangle triangle) {
    BvhSource source;
    OK(bvh_source(level, triangle.id, &source));
    return source;
}

static bool is_wall(const BvhHit *hit, void *level) {
    return is(source_of(static_cast<BvhLevel *>(level), hit->triangle).node_name, "Walls");
}

static void rays(BvhLevel *level, BvhScratch *scratch) {
    BvhHit hit;
    const BvhHit *hits;
    size_t count;
    CHECK(bvh_all_hits(level, &AT_DOOR, scratch, &hits, &count) == BVH_HIT && count == 4);
    CHECK(about(hits[1].t, 1.28f) && !hits[1].front_face && about(hits[2].t, 9.5f) && hits[2].front_face);
    CHECK(bvh_all_hits_until(level, &AT_DOOR, is_wall, level, scratch, &hits, &count) == BVH_HIT && count == 3);
    CHECK(bvh_raycast_filtered(level, &AT_DOOR, is_wall, level, &hit) == BVH_HIT && about(hit.t, 9.5f));

    BvhVec3 normal, corners[3];
    OK(bvh_normal(level, hit.triangle, &normal));
    OK(bvh_corners(level, hit.triangle, corners));
    float u = hit.barycentric[0], v = hit.barycentric[1];
    CHECK(normal.x == -1 && about(corners[0].z * (1 - u - v) + corners[1].z * u + corners[2].z * v, 6));

    uint32_t steps = 0;
    BvhRay stops_short = bvh_segment({8, 1, 6}, {9, 1, 6});
    CHECK(bvh_all_hits(level, &stops_short, scratch, &hits, &count) == BVH_MISS && count == 0);
    CHECK(bvh_ray_cost(level, &AT_DOOR, &steps) == BVH_HIT && steps > 1);

    CHECK(bvh_is_occluded(level, &AT_DOOR) && !bvh_is_occluded(level, &stops_short) && !bvh_is_occluded(level, nullptr));
    BvhShape resting = bvh_sphere({8, 0.2f, 6}, 0.3f), flying = bvh_sphere({8, 99, 6}, 0.3f);
    CHECK(bvh_is_touching(level, &resting) && !bvh_is_touching(level, &flying) && !bvh_is_touching(nullptr, &resting));
    const float lifted[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 999, 0, 1};
    CHECK(bvh_is_touching_mesh(level, level, IDENTITY) && !bvh_is_touching_mesh(level, level, lifted));

    // The door's back is one-sided.
    OK(bvh_set_cull(level, BVH_CULL_MATERIAL));
    CHECK(bvh_all_hits(level, &AT_DOOR, scratch, &hits, &count) == BVH_HIT && count == 2);
    OK(bvh_set_cull(level, BVH_CULL_NONE));
}

static void shapes(const BvhLevel *level, BvhScratch *scratch) {
    // Above the floor by 0.25, and every third out of reach. A quarter turn stands each box on its long side.
    const size_t COUNT = 300;
    std::vector<BvhVec3> points;
    std::vector<BvhSweep> sweeps;
    for (size_t i = 0; i < COUNT; i++) {
        points.push_back({7.5f, i % 3 ? 0.25f : 100, i * 0.001f});
        sweeps.push_back({bvh_box(points[i], {0.1f, 0.05f, 0.2f}, {1, 0, 0, 1}), {0, -1, 0}, 1});
    }
    std::vector<BvhClosest> nearest(COUNT);
    std::vector<BvhSweepHit> stops(COUNT);
    OK(bvh_closest_batch(level, points.data(), COUNT, 1, nearest.data()));
    OK(bvh_sweep_batch(level, sweeps.data(), COUNT, stops.data()));
    for (size_t i = 0; i < COUNT; i++) {
        BvhClosest closest;
        BvhSweepHit stop;
        BvhStatus expected = i % 3 ? BVH_HIT : BVH_MISS;
        CHECK(bvh_closest(level, points[i], 1, &closest) == expected);
        CHECK(bvh_sweep(level, &sweeps[i], &stop) == expected);
        CHECK(nearest[i].distance == closest.distance && nearest[i].triangle.id == closest.triangle.id);
        CHECK(stops[i].t == stop.t && stops[i].triangle.id == stop.triangle.id);
        if (expected == BVH_MISS) CHECK(closest.triangle.id == BVH_NONE && stop.triangle.id == BVH_NONE);
        else CHECK(about(closest.distance, 0.25f) && about(closest.point.z, points[i].z) && about(stop.t, 0.05f));
    }

    const BvhPlane planes[] = {{{1, 0, 0}, -9.2f}, {{-1, 0, 0}, 9.3f}, {{0, 1, 0}, -0.9f},
                               {{0, -1, 0}, 1.1f}, {{0, 0, 1}, -5.9f}, {{0, 0, -1}, 6.1f}};
    BvhShape sphere = bvh_sphere({9.25f, 1, 6}, 0.1f), capsule = bvh_capsule({8, 1, 6}, {10, 1, 6}, 0.1f);
    for (BvhShape shape : {sphere, capsule, bvh_frustum(planes, 6)}) {
        const uint32_t *nodes;
        const BvhTriangle *triangles;
        size_t count, visits = 0;
        BvhNode node;
        CHECK(bvh_touches(level, &shape) == BVH_HIT);
        CHECK(bvh_overlap_nodes(level, &shape, scratch, &nodes, &count) == BVH_HIT && count == 1);
        CHECK(bvh_node(level, nodes[0], &node) == BVH_OK && is(node.name, "Door"));
        CHECK(bvh_overlap(level, &shape, scratch, &triangles, &count) == BVH_HIT && count >= 2);
        for (size_t i = 0; i < count; i++) CHECK(is(source_of(level, triangles[i]).node_name, "Door"));
        auto all = [](const BvhTriangle *, void *visits) { return ++*static_cast<size_t *>(visits) > 0; };
        auto first = [](const BvhTriangle *, void *visits) { return ++*static_cast<size_t *>(visits) == 0; };
        CHECK(bvh_overlap_each(level, &shape, all, &visits, scratch) == BVH_HIT && visits == count);
        CHECK(bvh_overlap_each(level, &shape, first, &visits, scratch) == BVH_HIT && visits == count + 1);
    }
    BvhShape in_the_air = bvh_sphere({7.5f, 1, 0}, 0.1f);
    CHECK(bvh_touches(level, &in_the_air) == BVH_MISS);
}

static void names(const BvhLevel *level) {
    BvhInfo info;
    BvhHit hit;
    BvhNode node;
    BvhMaterial material;
    BvhString name;
    uint32_t mask, part;
    OK(bvh_info(level, &info));
    CHECK(is(info.target, "soa") && info.layer_count == 2 && info.part_count == 1 && info.buffer_count > 3);
    CHECK(info.triangle_count > 10000 && info.bounds_min.x < -15 && info.bounds_max.x > 17);
    CHECK(bvh_layer_name(level, 1, &name) == BVH_OK && is(name, "fence"));
    CHECK(bvh_find_layer(level, "fence", &mask) == BVH_OK && mask == 2);
    CHECK(bvh_raycast(level, &AT_DOOR, &hit) == BVH_HIT);
    CHECK(bvh_layers_of(level, hit.triangle, &mask) == BVH_OK && mask == 1);
    CHECK(bvh_part_of(level, hit.triangle, &part) == BVH_OK && part == 0);
    OK(bvh_node(level, source_of(level, hit.triangle).node, &node));
    CHECK(is(node.extras, "{\"swing_degrees\":90}"));
    OK(bvh_material(level, source_of(level, hit.triangle).material, &material));
    CHECK(is(material.name, "Wood") && material.alpha == BVH_ALPHA_OPAQUE && !material.double_sided);

    CHECK(bvh_raycast_filtered(level, &AT_DOOR, is_wall, const_cast<BvhLevel *>(level), &hit) == BVH_HIT);
    CHECK(bvh_part_of(level, hit.triangle, &part) == BVH_OK && part == BVH_NONE);
    CHECK(bvh_node(level, source_of(level, hit.triangle).node, &node) == BVH_OK && !node.extras.data);
    CHECK(bvh_node(level, node.parent, &node) == BVH_OK && is(node.name, "Architecture") && node.parent == BVH_NONE);
}

static void parts(const BvhLevel *level, BvhScratch *scratch) {
    BvhLevel *door, *rest;
    BvhPart part;
    BvhHit hit;
    BvhVec3 corners[3];
    OK(bvh_clone(level, &door));
    OK(bvh_part(level, 0, &part));
    CHECK(is(part.name, "Door") && part.pose[12] == 9.25f);
    part.pose[12] += 2;
    OK(bvh_set_posed(door, 0, part.pose));
    CHECK(bvh_raycast(door, &AT_DOOR, &hit) == BVH_HIT && about(hit.t, 3.22f));
    CHECK(bvh_corners(door, hit.triangle, corners) == BVH_OK && about(corners[0].x, 11.22f));

    // A clone takes its own copy of the skipped parts.
    BvhLevel *first;
    OK(bvh_clone(level, &first));
    OK(bvh_set_skipped(first, std::vector<uint32_t>{0}.data(), 1));
    OK(bvh_clone(first, &rest));
    bvh_close(first);
    CHECK(bvh_raycast(rest, &AT_DOOR, &hit) == BVH_HIT && about(hit.t, 9.5f));

    float moved[16];
    memcpy(moved, IDENTITY, sizeof moved);
    moved[13] = 0.5f;
    CHECK(bvh_touches_mesh(rest, door, moved) == BVH_MISS);
    moved[13] = -0.1f;
    const BvhPair *pairs;
    size_t count, visits = 0;
    CHECK(bvh_touches_mesh(rest, door, moved) == BVH_HIT);
    CHECK(bvh_mesh_pairs(rest, door, moved, scratch, &pairs, &count) == BVH_HIT);
    CHECK(is(source_of(rest, pairs[0].own).node_name, "Floor"));
    CHECK(is(source_of(door, pairs[0].other).node_name, "Door"));
    auto all = [](const BvhPair *, void *visits) { return ++*static_cast<size_t *>(visits) > 0; };
    CHECK(bvh_mesh_pairs_each(rest, door, moved, all, &visits, scratch) == BVH_HIT && visits == count);

    OK(bvh_set_posed(door, BVH_NONE, nullptr));
    CHECK(bvh_raycast(door, &AT_DOOR, &hit) == BVH_HIT && about(hit.t, 1.22f));
    bvh_close(door);
    bvh_close(rest);
}

// Does the copies of a plan, as a GPU would, and joins the bindings.
static std::vector<char> upload(const BvhGpuPlan &plan) {
    std::vector<std::vector<char>> bindings;
    for (size_t i = 0; i < plan.binding_count; i++) bindings.emplace_back(plan.binding_sizes[i]);
    for (const BvhCopy *copy = plan.copies; copy < plan.copies + plan.copy_count; copy++)
        memcpy(bindings.at(copy->binding).data() + copy->offset, copy->data, copy->size);
    std::vector<char> whole;
    for (const auto &binding : bindings) whole.insert(whole.end(), binding.begin(), binding.end());
    return whole;
}

static void gpu(const char *sample) {
    BvhLevel *level = open_target(sample, "gpu");
    BvhGpu *one, *split;
    BvhGpuPlan plan, split_plan;
    BvhBuffer nodes;
    OK(bvh_gpu_new(level, nullptr, &one, &plan));
    BvhGpuOptions small = {plan.binding_sizes[0] / 2, 8, 2, true};
    OK(bvh_gpu_new(level, &small, &split, &split_plan));
    CHECK(bvh_buffer(level, 3, &nodes) == BVH_OK && is(nodes.name, "nodes") && nodes.stride == 32);
    bvh_close(level);

    std::vector<char> memory = upload(plan);
    CHECK(plan.binding_count == 1 && split_plan.binding_count > 1 && memory == upload(split_plan));
    CHECK(memmem(memory.data(), memory.size(), nodes.data, nodes.size));
    CHECK(strstr(plan.wgsl, "fn bvh_raycast(") && !strstr(plan.wgsl, "@compute"));
    CHECK(strstr(split_plan.wgsl, "@group(2) @binding(1)") && strstr(split_plan.wgsl, "BVH_BATCH_GROUP = 3u"));

    const uint32_t door = 0;
    const BvhCopy *copies;
    size_t count;
    CHECK(bvh_gpu_skip(one, &door, 1, &copies, &count) == BVH_OK && count == 1);
    CHECK(copies->offset == 64 && copies->size == 4 && !memcmp(copies->data, "\1\0\0\0", 4));
    bvh_gpu_free(one);
    bvh_gpu_free(split);

    BvhGpuHit raw = {{0.25f, 0.5f}, 3, 7, 0, 0, 9, 9};
    BvhHit hit;
    CHECK(bvh_gpu_hit(&raw, &hit) == BVH_HIT && hit.t == 3 && hit.triangle.id == 7 && hit.triangle.mirrored == 1);
    raw.id = BVH_NONE;
    CHECK(bvh_gpu_hit(&raw, &hit) == BVH_MISS);
}

void check_queries(const char *sample) {
    BvhLevel *level = open_target(sample, nullptr);
    BvhScratch *scratch = bvh_scratch_new();
    rays(level, scratch);
    shapes(level, scratch);
    names(level);
    parts(level, scratch);
    gpu(sample);
    bvh_scratch_free(scratch);
    bvh_close(level);
}
