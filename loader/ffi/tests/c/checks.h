// What the C++ tests share.
#pragma once

#include <bvhcook.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <vector>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == BVH_OK)
#define REFUSED(call, status, words) CHECK((call) == (status) && strstr(bvh_error_message(), words))

[[noreturn]] inline void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: %s is false (last error: %s)\n", file, line, condition, bvh_error_message());
    abort();
}

inline bool about(float value, float expected) { return fabsf(value - expected) < 1e-4f; }

inline bool is(BvhString text, const char *expected) {
    return text.data && text.size == strlen(expected) && !memcmp(text.data, expected, text.size);
}

inline BvhLevel *open_target(const char *path, const char *target) {
    BvhOpenOptions options = {target, false, 0};
    BvhLevel *level;
    OK(bvh_open(path, &options, &level));
    return level;
}

const float IDENTITY[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

// In the sample level, this meets the door's two sides at 1.22 and 1.28, and the far wall's at 9.5 and 10.
const BvhRay AT_DOOR = {{8, 1, 6}, 0, {1, 0, 0}, INFINITY};

void replay_frozen(const char *level, const char *answers);
void check_queries(const char *sample);
void check_shapes(const char *sample);
void check_surfaces(const char *sample);
void check_worlds(const char *sample);
void check_float_modes(const char *sample);
void check_mistakes(const char *sample);
