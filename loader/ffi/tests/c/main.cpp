// Checks opening and threads, and runs the other checks. Takes the cooked sample, and the folder of the frozen files.

#include <string>
#include <thread>

#include "checks.h"

static std::vector<char> read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    CHECK(file && !fseek(file, 0, SEEK_END));
    std::vector<char> bytes(size_t(ftell(file)));
    rewind(file);
    CHECK(fread(bytes.data(), 1, bytes.size(), file) == bytes.size());
    fclose(file);
    return bytes;
}

static void opening(const char *sample, const char *compressed) {
    std::vector<char> bytes = read_file(sample);
    BvhLevel *level, *clone;
    BvhBuffer nodes;
    BvhHit hit;
    OK(bvh_open_memory(bytes.data(), bytes.size(), nullptr, &level));
    OK(bvh_clone(level, &clone));
    bvh_close(level);
    CHECK(bvh_raycast(clone, &AT_DOOR, &hit) == BVH_HIT && about(hit.t, 1.22f));
    OK(bvh_buffer(clone, 3, &nodes));
    bvh_close(clone);

    // The buffer lay in our own bytes, so this damages the level.
    bytes.at(size_t(static_cast<const char *>(nodes.data) - bytes.data())) ^= 1;
    REFUSED(bvh_open_memory(bytes.data(), bytes.size(), nullptr, &level), BVH_ERROR_FORMAT, "checksum");
    CHECK(!level);
    BvhOpenOptions lazy{}, absent = {"gpu-bake", false, 0}, thrifty = {nullptr, false, 100};
    // Any byte but 0 is true.
    memset(&lazy.lazy, 0xfe, 1);
    OK(bvh_open_memory(bytes.data(), bytes.size(), &lazy, &level));
    bvh_close(level);

    REFUSED(bvh_open_memory(bytes.data(), 1000, nullptr, &level), BVH_ERROR_FORMAT, "cut short");
    bytes.insert(bytes.begin(), 0);
    REFUSED(bvh_open_memory(&bytes[1], bytes.size() - 1, nullptr, &level), BVH_ERROR_FORMAT, "multiple of 8");
    REFUSED(bvh_open_memory(nullptr, 0, nullptr, &level), BVH_ERROR_FORMAT, "");
    REFUSED(bvh_open_memory(nullptr, 1, nullptr, &level), BVH_ERROR_ARGUMENT, "`bytes` is null");
    REFUSED(bvh_open(nullptr, nullptr, &level), BVH_ERROR_ARGUMENT, "`path` is null");
    REFUSED(bvh_open(sample, nullptr, nullptr), BVH_ERROR_ARGUMENT, "`level` is null");
    REFUSED(bvh_open("absent.bvh", nullptr, &level), BVH_ERROR_IO, "absent.bvh");
    REFUSED(bvh_open(sample, &absent, &level), BVH_ERROR_NOT_FOUND, "gpu-bake");
    REFUSED(bvh_open(compressed, &thrifty, &level), BVH_ERROR_TOO_LARGE, "max_decoded_bytes");
}

static void threads(const char *sample) {
    BvhLevel *level = open_target(sample, nullptr);
    auto work = [level](const char *absent) {
        CHECK(!*bvh_error_message());
        BvhScratch *scratch = bvh_scratch_new();
        uint32_t mask;
        CHECK(bvh_find_layer(level, absent, &mask) == BVH_ERROR_NOT_FOUND);
        for (int i = 0; i < 5000; i++) {
            const BvhHit *hits;
            size_t count;
            CHECK(bvh_all_hits(level, &AT_DOOR, scratch, &hits, &count) == BVH_HIT && count == 4);
        }
        CHECK(strstr(bvh_error_message(), absent));
        bvh_scratch_free(scratch);
    };
    std::thread one(work, "one"), two(work, "two");
    one.join();
    two.join();
    bvh_close(level);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    std::string frozen = argv[2], compressed = frozen + "/level-compressed.bvh", answers = frozen + "/level.txt";
    opening(argv[1], compressed.c_str());
    threads(argv[1]);
    replay_frozen((frozen + "/level.bvh").c_str(), answers.c_str());
    replay_frozen(compressed.c_str(), answers.c_str());
    check_queries(argv[1]);
    check_surfaces(argv[1]);
    check_shapes(argv[1]);
    check_worlds(argv[1]);
    check_float_modes(argv[1]);
    check_mistakes(argv[1]);
}
