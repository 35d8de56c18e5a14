// Measures the stack that each query takes, by what it overwrites of a painted one, and holds it to the header's word.
#define _POSIX_C_SOURCE 200809L

#undef NDEBUG
#include <assert.h>
#include <bvhcook.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 512, STACK = 1 << 20, PAINT = 0xa5 };

static BvhLevel *level;
static BvhScratch *scratch;
static BvhRay rays[COUNT];
static BvhVec3 points[COUNT];
static BvhSweep sweeps[COUNT];
static size_t count;
static union {
    BvhHit hits[COUNT];
    bool occluded[COUNT];
    BvhClosest closest[COUNT];
    BvhSweepHit stops[COUNT];
    const BvhHit *all;
    const BvhTriangle *triangles;
    const BvhContact *contacts;
    const BvhManifold *manifolds;
    BvhMoved moved;
    BvhTriangle triangle;
} out;
static const float RAISED[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0.1f, 0, 1};

static BvhStatus raycast(void) { return bvh_raycast(level, rays, out.hits); }
static BvhStatus all_hits(void) { return bvh_all_hits(level, rays, scratch, &out.all, &count); }
static BvhStatus closest(void) { return bvh_closest(level, points[0], 10, out.closest); }
static BvhStatus sweep(void) { return bvh_sweep(level, sweeps, out.stops); }
static BvhStatus overlap(void) { return bvh_overlap(level, &sweeps[0].shape, scratch, &out.triangles, &count); }
static BvhStatus contacts(void) { return bvh_contacts(level, &sweeps[0].shape, scratch, &out.contacts, &count); }
static BvhStatus manifolds(void) {
    return bvh_manifolds(level, &sweeps[0].shape, 0.1f, scratch, &out.manifolds, &count);
}
static BvhStatus move(void) {
    return bvh_move(level, &sweeps[0].shape, (BvhVec3){0, 0, 0}, (BvhVec3){5, -1, 0}, NULL, scratch, &out.moved);
}
static BvhStatus inside(void) { return bvh_inside(level, points[0], scratch, &out.triangle); }
static BvhStatus touches_mesh(void) { return bvh_touches_mesh(level, level, RAISED); }
static BvhStatus raycast_batch(void) { return bvh_raycast_batch(level, rays, COUNT, out.hits); }
static BvhStatus occluded_batch(void) { return bvh_occluded_batch(level, rays, COUNT, out.occluded); }
static BvhStatus closest_batch(void) { return bvh_closest_batch(level, points, COUNT, 10, out.closest); }
static BvhStatus sweep_batch(void) { return bvh_sweep_batch(level, sweeps, COUNT, out.stops); }

typedef struct {
    const char *name;
    BvhStatus (*run)(void);
    size_t promised_kib;
} Query;

#define QUERY(name) {#name, name, 64}
#define BATCH(name) {#name, name, 192}
static Query queries[] = {
    QUERY(raycast),       QUERY(all_hits),       QUERY(closest),       QUERY(sweep),
    QUERY(overlap),       QUERY(contacts),       QUERY(touches_mesh),  QUERY(manifolds),
    QUERY(move),          QUERY(inside),
    BATCH(raycast_batch), BATCH(occluded_batch), BATCH(closest_batch), BATCH(sweep_batch),
};

static uintptr_t top;

static void *run(void *query) {
    top = (uintptr_t)&query;
    assert(((Query *)query)->run() >= 0);
    return NULL;
}

static size_t measure(Query *query) {
    void *memory;
    pthread_attr_t attributes;
    pthread_t thread;
    assert(!posix_memalign(&memory, 1 << 16, STACK));
    const unsigned char *lowest = memset(memory, PAINT, STACK);
    assert(!pthread_attr_init(&attributes) && !pthread_attr_setstack(&attributes, memory, STACK));
    int failed = pthread_create(&thread, &attributes, run, query) || pthread_join(thread, NULL);
    assert(!failed);
    while (*lowest == PAINT) lowest++;
    size_t used = top - (uintptr_t)lowest;
    pthread_attr_destroy(&attributes);
    free(memory);
    return used;
}

int main(int argc, char **argv) {
    static const char *const TARGETS[] = {"soa", "q16", "gpu"};
    assert(argc == 2);
    scratch = bvh_scratch_new();
    for (int i = 0; i < COUNT; i++) {
        // The first half makes packets.
        points[i] = (BvhVec3){7.5f, 0.2f, i * 0.01f};
        rays[i] = bvh_ray(points[i < COUNT / 2 ? 0 : i], (BvhVec3){-1, -0.1f, 0.1f + i * 1e-4f});
        sweeps[i] = (BvhSweep){bvh_box(points[i], (BvhVec3){0.3f, 0.3f, 0.3f}, (BvhQuat){1, 2, 3, 4}), {-1, -1, 0}, 5};
    }
    int broken = 0;
    for (Query *query = queries; query < queries + sizeof queries / sizeof *queries; query++) {
        printf("%-16s", query->name);
        for (int target = 0; target < 3; target++) {
            assert(bvh_open(argv[1], &(BvhOpenOptions){.target = TARGETS[target]}, &level) == BVH_OK);
            size_t kib = (measure(query) + 1023) / 1024;
            printf("  %s %3zu KiB%s", TARGETS[target], kib, kib > query->promised_kib ? " (too much)" : "");
            broken |= kib > query->promised_kib;
            bvh_close(level);
        }
        puts("");
    }
    bvh_scratch_free(scratch);
    return broken;
}
