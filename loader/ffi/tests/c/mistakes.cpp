// What a C caller can get wrong: each is an error or a harmless answer.

#include <utility>

#include "checks.h"

template <typename T> static bool is_required(T) { return false; }
template <typename T> static bool is_required(T *) { return true; }
static bool is_required(void *) { return false; }

template <typename T> struct Same { using Type = T; };

template <typename... Args, size_t... Index>
static void null_each(std::index_sequence<Index...>, BvhStatus (*function)(Args...), Args... args) {
    const bool required[] = {is_required(args)...};
    for (size_t null = 0; null < sizeof...(Args); null++)
        if (required[null]) REFUSED(function((Index == null ? Args{} : args)...), BVH_ERROR_ARGUMENT, "is null");
    CHECK(function(args...) >= 0);
}

// Calls `function` with each pointer null in turn, but for `user`, the one `void *`; and then with none null.
template <typename... Args> static void nulls(BvhStatus (*function)(Args...), typename Same<Args>::Type... args) {
    null_each(std::index_sequence_for<Args...>(), function, args...);
}

static void null_pointers(BvhLevel *level, BvhScratch *scratch) {
    BvhHit hit;
    BvhShape shape = bvh_sphere({0, 0, 0}, 1);
    BvhSweep sweep = {shape, {0, 1, 0}, 1};
    BvhGpuHit raw{};
    BvhLevel *clone;
    uint32_t number = 0;
    size_t count;
    union {
        BvhVec3 vectors[3];
        bool flag;
        BvhClosest closest;
        BvhSweepHit stop;
        BvhInfo info;
        BvhSource source;
        BvhNode node;
        BvhMaterial material;
        BvhPart part;
        BvhString string;
        BvhBuffer buffer;
        const BvhHit *hits;
        const BvhContact *contacts;
        const BvhManifold *manifolds;
        BvhTriangle triangle;
        const BvhTriangle *triangles;
        const BvhPair *pairs;
        const uint32_t *nodes;
    } out;
    auto yes = [](auto *, void *) { return true; };

    nulls(bvh_clone, level, &clone);
    nulls(bvh_set_layers, clone, 1);
    nulls(bvh_set_cull, clone, BVH_CULL_BACK);
    nulls(bvh_set_skipped, clone, &number, 1);
    nulls(bvh_set_posed, clone, 0, IDENTITY);
    nulls(bvh_raycast, level, &AT_DOOR, &hit);
    nulls(bvh_occluded, level, &AT_DOOR);
    nulls(bvh_raycast_batch, level, &AT_DOOR, 1, &hit);
    nulls(bvh_occluded_batch, level, &AT_DOOR, 1, &out.flag);
    nulls(bvh_raycast_filtered, level, &AT_DOOR, yes, nullptr, &hit);
    nulls(bvh_all_hits, level, &AT_DOOR, scratch, &out.hits, &count);
    nulls(bvh_all_hits_until, level, &AT_DOOR, yes, nullptr, scratch, &out.hits, &count);
    nulls(bvh_ray_cost, level, &AT_DOOR, &number);
    nulls(bvh_closest, level, AT_DOOR.origin, 1, &out.closest);
    nulls(bvh_closest_batch, level, &AT_DOOR.origin, 1, 1, &out.closest);
    nulls(bvh_sweep, level, &sweep, &out.stop);
    nulls(bvh_sweep_batch, level, &sweep, 1, &out.stop);
    nulls(bvh_manifolds, level, &shape, 0, scratch, &out.manifolds, &count);
    nulls(bvh_inside, level, AT_DOOR.origin, scratch, &out.triangle);
    nulls(bvh_contacts, level, &shape, scratch, &out.contacts, &count);
    nulls(bvh_touches, level, &shape);
    nulls(bvh_overlap, level, &shape, scratch, &out.triangles, &count);
    nulls(bvh_overlap_nodes, level, &shape, scratch, &out.nodes, &count);
    nulls(bvh_overlap_each, level, &shape, yes, nullptr, scratch);
    nulls(bvh_touches_mesh, level, clone, IDENTITY);
    nulls(bvh_mesh_pairs, level, clone, IDENTITY, scratch, &out.pairs, &count);
    nulls(bvh_mesh_pairs_each, level, clone, IDENTITY, yes, nullptr, scratch);
    nulls(bvh_normal, level, hit.triangle, out.vectors);
    nulls(bvh_corners, level, hit.triangle, out.vectors);
    nulls(bvh_layers_of, level, hit.triangle, &number);
    nulls(bvh_part_of, level, hit.triangle, &number);
    nulls(bvh_info, level, &out.info);
    nulls(bvh_source, level, 0, &out.source);
    nulls(bvh_node, level, 0, &out.node);
    nulls(bvh_material, level, 0, &out.material);
    nulls(bvh_part, level, 0, &out.part);
    nulls(bvh_layer_name, level, 0, &out.string);
    nulls(bvh_find_layer, level, "fence", &number);
    nulls(bvh_find_part, level, "Door", &number);
    nulls(bvh_buffer, level, 0, &out.buffer);
    nulls(bvh_gpu_hit, &raw, &hit);
    bvh_close(clone);

    BvhShape no_planes = bvh_frustum(nullptr, 6);
    REFUSED(bvh_touches(level, &no_planes), BVH_ERROR_ARGUMENT, "`planes` is null");
    OK(bvh_raycast_batch(level, nullptr, 0, nullptr));
    bvh_close(nullptr);
    bvh_scratch_free(nullptr);
    bvh_gpu_free(nullptr);
}

static void bad_values(BvhLevel *level, BvhScratch *scratch) {
    BvhHit hit;
    BvhShape zeroed{};
    BvhSweep sweep = {bvh_frustum(nullptr, 0), {0, 1, 0}, 1};
    BvhSweepHit stop;
    BvhSource source;
    BvhVec3 normal;
    uint32_t number = 5;
    REFUSED(bvh_set_cull(level, BvhCull(77)), BVH_ERROR_ARGUMENT, "77 is not a BvhCull");
    REFUSED(bvh_touches(level, &zeroed), BVH_ERROR_ARGUMENT, "0 is not a BvhShapeKind");
    REFUSED(bvh_sweep_batch(level, &sweep, 1, &stop), BVH_ERROR_ARGUMENT, "frustum");
    REFUSED(bvh_raycast_batch(level, &AT_DOOR, size_t(-1), &hit), BVH_ERROR_ARGUMENT, "cannot have");
    REFUSED(bvh_set_skipped(level, &number, 1), BVH_ERROR_NOT_FOUND, "no part 5");
    REFUSED(bvh_set_posed(level, 6, IDENTITY), BVH_ERROR_NOT_FOUND, "no part 6");
    REFUSED(bvh_find_layer(level, "water", &number), BVH_ERROR_NOT_FOUND, "no layer \"water\"");
    REFUSED(bvh_find_part(level, "\xff", &number), BVH_ERROR_ARGUMENT, "UTF-8");
    REFUSED(bvh_source(level, BVH_NONE, &source), BVH_ERROR_NOT_FOUND, "no triangle");

    BvhRay not_a_ray = bvh_ray({NAN, 0, 0}, {0, 1, 0});
    CHECK(bvh_raycast(level, &not_a_ray, &hit) == BVH_MISS);
    REFUSED(bvh_normal(level, hit.triangle, &normal), BVH_ERROR_NOT_FOUND, "miss");

    srand(1);
    auto any = [] { return uint32_t(rand()) * 2654435761u >> rand() % 32; };
    for (int i = 0; i < 20000; i++) {
        BvhTriangle made_up = {any() / 2, any(), any() | uint32_t(i) << 31, uint8_t(rand()), uint8_t(rand())};
        OK(bvh_normal(level, made_up, &normal));
        OK(bvh_part_of(level, made_up, &number));
    }

    struct Outer {
        BvhLevel *level;
        BvhScratch *scratch;
    } outer = {level, scratch};
    auto reuses_scratch = [](const BvhHit *, void *user) {
        auto [level, scratch] = *static_cast<Outer *>(user);
        const BvhHit *hits;
        size_t count;
        REFUSED(bvh_all_hits(level, &AT_DOOR, scratch, &hits, &count), BVH_ERROR_ARGUMENT, "in use");
        return true;
    };
    const BvhHit *hits;
    size_t count;
    CHECK(bvh_all_hits_until(level, &AT_DOOR, reuses_scratch, &outer, scratch, &hits, &count) == BVH_HIT && count == 1);
}

static void bad_uploads(const char *sample) {
    BvhLevel *level = open_target(sample, "q16"), *soa = open_target(sample, "soa");
    BvhGpuOptions tiny = {256, 1, 0, false};
    BvhGpu *gpu;
    BvhGpuPlan plan;
    REFUSED(bvh_gpu_new(soa, nullptr, &gpu, &plan), BVH_ERROR_UNSUPPORTED, "no shader");
    REFUSED(bvh_gpu_new(level, &tiny, &gpu, &plan), BVH_ERROR_TOO_LARGE, "past the limit");
    REFUSED(bvh_gpu_new(nullptr, nullptr, &gpu, &plan), BVH_ERROR_ARGUMENT, "`level` is null");
    REFUSED(bvh_gpu_new(level, nullptr, nullptr, &plan), BVH_ERROR_ARGUMENT, "`gpu` is null");
    REFUSED(bvh_gpu_new(level, nullptr, &gpu, nullptr), BVH_ERROR_ARGUMENT, "`plan` is null");
    CHECK(!gpu);
    OK(bvh_gpu_new(level, nullptr, &gpu, &plan));
    const uint32_t door = 0;
    const BvhCopy *copies;
    size_t count;
    nulls(bvh_gpu_skip, gpu, &door, 1, &copies, &count);
    bvh_gpu_free(gpu);
    bvh_close(level);
    bvh_close(soa);
}

void check_mistakes(const char *sample) {
    BvhScratch *scratch = bvh_scratch_new();
    for (const char *target : {"soa", "q16", "gpu"}) {
        BvhLevel *level = open_target(sample, target);
        null_pointers(level, scratch);
        bad_values(level, scratch);
        bvh_close(level);
    }
    bad_uploads(sample);
    bvh_scratch_free(scratch);
}
