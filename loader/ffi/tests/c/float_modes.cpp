// Asks the same questions under each floating-point mode that an engine may have set.

#include <fenv.h>

#include "checks.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

struct Mode {
    int rounding, traps;
    bool flushes;

    static Mode current() {
#ifdef __SSE__
        // `fegetround` and `fegetexcept` read the x87's mode, which is not the one that arithmetic uses.
        unsigned bits = _mm_getcsr();
        return {int(bits >> 3 & 0xc00), int(~bits >> 7 & FE_ALL_EXCEPT), _MM_GET_FLUSH_ZERO_MODE() != 0};
#else
        return {fegetround(), 0, false};
#endif
    }

    void set() const {
        fesetenv(FE_DFL_ENV);
        fesetround(rounding);
#ifdef __SSE__
        _mm_setcsr((_mm_getcsr() & ~unsigned(traps << 7)) | (flushes ? 0x8040 : 0));
#endif
    }

    bool operator==(const Mode &other) const {
        return rounding == other.rounding && traps == other.traps && flushes == other.flushes;
    }
};

template <typename Found> static bool is_in_mode(const Found *, void *mode) {
    CHECK(Mode::current() == *static_cast<Mode *>(mode));
    return true;
}

// Does no arithmetic of its own, which would trap or round.
static std::vector<float> answers(const BvhLevel *level, BvhScratch *scratch, const std::vector<BvhVec3> &ends) {
    Mode mode = Mode::current();
    std::vector<BvhRay> rays = {AT_DOOR};
    for (BvhVec3 end : ends) rays.push_back(bvh_segment({8.1f, 1.3f, 6.1f}, end));
    std::vector<BvhHit> hits(rays.size());
    OK(bvh_raycast_batch(level, rays.data(), rays.size(), hits.data()));

    std::vector<float> all;
    for (size_t i = 0; i < rays.size(); i++) {
        BvhHit hit, filtered;
        BvhSweepHit stop;
        BvhClosest closest;
        BvhShape ball = bvh_sphere(rays[i].origin, 1.4f);
        BvhSweep sweep = {bvh_sphere(rays[i].origin, 0.3f), rays[i].direction, 1};
        CHECK(bvh_raycast(level, &rays[i], &hit) > 0 && bvh_sweep(level, &sweep, &stop) > 0);
        CHECK(bvh_raycast_filtered(level, &rays[i], is_in_mode<BvhHit>, &mode, &filtered) > 0);
        CHECK(bvh_overlap_each(level, &ball, is_in_mode<BvhTriangle>, &mode, scratch) == BVH_HIT);
        CHECK(bvh_closest(level, rays[i].direction, 99, &closest) == BVH_HIT);
        all.insert(all.end(), {hits[i].t, hit.t, hit.barycentric[0], filtered.t, stop.t, closest.distance});
    }
    CHECK(Mode::current() == mode);
    return all;
}

void check_float_modes(const char *sample) {
    BvhLevel *level = open_target(sample, nullptr);
    BvhScratch *scratch = bvh_scratch_new();
    std::vector<BvhVec3> ends;
    for (int i = 0; i < 200; i++) ends.push_back({30 * sinf(float(i)), 0.1f * float(i % 50) - 3, 30 * cosf(float(i))});
    std::vector<float> expected = answers(level, scratch, ends);

    const Mode modes[] = {{FE_UPWARD, 0, false}, {FE_TOWARDZERO, 0, true}, {FE_TONEAREST, FE_ALL_EXCEPT, false}};
    for (Mode mode : modes) {
        mode.set();
        std::vector<float> got = answers(level, scratch, ends);
        fesetenv(FE_DFL_ENV);
        CHECK(got == expected);
    }
    bvh_scratch_free(scratch);
    bvh_close(level);
}
