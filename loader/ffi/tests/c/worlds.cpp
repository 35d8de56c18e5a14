// Worlds, their lists, their upload, and indexed meshes, on the sample level.

#include <array>
#include <string>

#include "checks.h"

static std::array<double, 16> at(double x, double y, double z) {
    return {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1};
}

static float distance(const BvhLevel *level) {
    BvhHit hit;
    CHECK(bvh_raycast(level, &AT_DOOR, &hit) > 0);
    return hit.t;
}

static void edits(const char *sample) {
    BvhLevel *level = open_target(sample, nullptr), *first, *now, *inner;
    BvhWorld *world = bvh_world_new();
    BvhLevelId far, found;
    uint32_t door, mask;
    OK(bvh_find_part(level, "Door", &door));
    OK(bvh_world_add(world, level, at(1e6, 0, 0).data(), &far));
    bvh_close(level);
    OK(bvh_world_set_origin(world, &at(1e6, 0, 0)[12]));
    OK(bvh_world_set_user_data(world, far, 77));
    OK(bvh_world_snapshot(world, &first));
    OK(bvh_clone(first, &now));

    BvhHit hit;
    BvhSource source;
    BvhInfo info;
    uint64_t user_data;
    CHECK(bvh_raycast(now, &AT_DOOR, &hit) == BVH_HIT && about(hit.t, 1.22f));
    CHECK(bvh_level_of(now, hit.triangle, &found, &user_data) == BVH_OK && found == far && user_data == 77);
    CHECK(bvh_source_of(now, hit.triangle, &source) == BVH_OK && is(source.node_name, "Door"));
    CHECK(bvh_info(now, &info) == BVH_OK && info.triangle_count > 1000 && info.node_count == 0 && !info.record.data);
    REFUSED(bvh_source(now, hit.triangle.id, &source), BVH_ERROR_ARGUMENT, "bvh_world_level");
    REFUSED(bvh_world_add(world, now, at(0, 0, 0).data(), &found), BVH_ERROR_ARGUMENT, "snapshot");

    auto seen = [&] {
        OK(bvh_world_refresh(world, now));
        return distance(now);
    };
    OK(bvh_world_set_poses(world, &far, at(1e6 + 0.5, 0, 0).data(), 1));
    double pose[16];
    CHECK(about(seen(), 1.72f) && bvh_world_pose(world, far, pose) == BVH_OK && pose[12] == 1e6 + 0.5);
    OK(bvh_world_hide_part(world, far, door, true));
    CHECK(about(seen(), 10));
    OK(bvh_world_hide_part(world, far, door, false));
    OK(bvh_world_pose_part(world, far, door, at(0, 50, 0).data()));
    CHECK(about(seen(), 10));
    OK(bvh_world_pose_part(world, far, door, nullptr));
    BvhIgnored ignored = {far, door};
    OK(bvh_set_ignored(now, &ignored, 1));
    CHECK(about(seen(), 10));
    OK(bvh_set_ignored(now, nullptr, 0));
    OK(bvh_world_add_layer(world, "vehicles", &mask));
    OK(bvh_set_layers(now, ~mask));
    OK(bvh_world_set_layers(world, far, mask));
    CHECK(isinf(seen()));
    OK(bvh_world_reset_layers(world, far));
    CHECK(about(seen(), 1.72f));

    REFUSED(bvh_world_set_pose(world, far, at(NAN, 0, 0).data()), BVH_ERROR_ARGUMENT, "not finite");
    REFUSED(bvh_world_hide_part(world, far, 99, true), BVH_ERROR_NOT_FOUND, "no part 99");
    OK(bvh_world_level(world, far, &inner));
    REFUSED(bvh_world_refresh(world, inner), BVH_ERROR_ARGUMENT, "not a world's snapshot");
    OK(bvh_world_remove(world, far));
    REFUSED(bvh_world_remove(world, far), BVH_ERROR_NOT_FOUND, "has been removed");
    CHECK(isinf(seen()));
    bvh_world_free(world);
    CHECK(about(distance(inner), 1.22f));
    bvh_close(inner);
    CHECK(about(distance(first), 1.22f));
    bvh_close(first);
    bvh_close(now);
}

static void lists(const char *sample) {
    std::string json = std::string(R"({"levels": [{"translation": [0.5, 0, 0], "file": ")") + sample + R"("}]})";
    BvhWorldList *list;
    BvhListing listing;
    OK(bvh_world_list_new(json.data(), json.size(), &list, &listing));
    CHECK(listing.level_count == 1 && !strcmp(listing.levels[0].file, sample) && listing.levels[0].pose[12] == 0.5);
    CHECK(isinf(listing.levels[0].bounds_max.x));
    bvh_world_list_free(list);
    REFUSED(bvh_world_list_new(json.data(), 20, &list, &listing), BVH_ERROR_FORMAT, "line 1");

    FILE *file = fopen("world.json", "w");
    CHECK(file && fputs(json.c_str(), file) >= 0 && !fclose(file));
    BvhWorld *world;
    BvhLevel *snapshot;
    OK(bvh_world_open("world.json", nullptr, &world));
    OK(bvh_world_snapshot(world, &snapshot));
    bvh_world_free(world);
    CHECK(about(distance(snapshot), 1.72f));
    bvh_close(snapshot);
    REFUSED(bvh_world_open("absent.json", nullptr, &world), BVH_ERROR_IO, "absent.json");
}

// Does the copies, so that AddressSanitizer sees each of their bytes read.
static size_t upload(const BvhGpuPlan &plan) {
    size_t total = 0;
    std::vector<char> buffer(plan.binding_sizes[0]);
    for (const BvhCopy *copy = plan.copies; copy < plan.copies + plan.copy_count; copy++) {
        CHECK(copy->binding == 0 && copy->offset + copy->size <= buffer.size());
        memcpy(buffer.data() + copy->offset, copy->data, copy->size);
        total += copy->size;
    }
    return total;
}

static void uploads(const char *sample) {
    BvhLevel *level = open_target(sample, "q16"), *snapshot;
    BvhWorld *world = bvh_world_new();
    BvhLevelId id;
    BvhGpuWorld *gpu;
    BvhGpuPlan plan;
    OK(bvh_world_snapshot(world, &snapshot));
    REFUSED(bvh_gpu_world_new(snapshot, nullptr, 0, &gpu, &plan), BVH_ERROR_UNSUPPORTED, "no level yet");
    OK(bvh_world_add(world, level, at(0, 0, 0).data(), &id));
    OK(bvh_world_refresh(world, snapshot));
    OK(bvh_gpu_world_new(snapshot, nullptr, 0, &gpu, &plan));
    CHECK(upload(plan) > 100000 && strstr(plan.wgsl, "bvh_level_of"));
    OK(bvh_world_set_pose(world, id, at(0, 1, 0).data()));
    OK(bvh_world_refresh(world, snapshot));
    OK(bvh_gpu_world_update(gpu, snapshot, &plan));
    bvh_close(snapshot);
    bvh_close(level);
    bvh_world_free(world);
    CHECK(upload(plan) > 160 && upload(plan) < 20000);
    bvh_gpu_world_free(gpu);
}

static void meshes(const char *sample) {
    BvhLevel *level = open_target(sample, nullptr);
    BvhMesh *mesh;
    BvhMeshArrays arrays;
    BvhInfo info;
    BvhVec3 corners[3], min, max;
    OK(bvh_info(level, &info));
    OK(bvh_mesh_new(level, &mesh, &arrays));
    CHECK(arrays.triangle_count == info.triangle_count && arrays.vertex_count < 3 * arrays.triangle_count);
    size_t last = arrays.triangle_count - 1;
    OK(bvh_corners(level, arrays.triangles[last], corners));
    CHECK(arrays.vertices[arrays.indices[3 * last]].x == corners[0].x);
    bvh_mesh_free(mesh);
    CHECK(bvh_part_bounds(level, 0, &min, &max) == BVH_OK && min.x <= 9.2201f && max.x >= 9.2799f && max.x < 10);

    BvhScratch *scratch = bvh_scratch_new();
    BvhShape ball = bvh_sphere({9.25f, 1, 6}, 0.1f);
    const BvhTriangle *triangles;
    size_t count;
    CHECK(bvh_overlap_per_node(level, &ball, scratch, &triangles, &count) == BVH_HIT && count == 1);
    bvh_scratch_free(scratch);
    bvh_close(level);
}

void check_worlds(const char *sample) {
    edits(sample);
    lists(sample);
    uploads(sample);
    meshes(sample);
}
