// bvhcook: ray and collision queries on a cooked level. C99 or C++11, and later. MIT OR Apache-2.0.
//
//     BvhLevel *level;
//     if (bvh_open("level.bvh", NULL, &level) != BVH_OK) return puts(bvh_error_message());
//     BvhRay ray = bvh_ray(eye, forward);
//     BvhHit hit;
//     if (bvh_raycast(level, &ray, &hit) == BVH_HIT) printf("a wall at %g\n", hit.t);
//     bvh_close(level);
//
// Status. A query returns BVH_HIT or BVH_MISS and fills its answer in both cases. A batch, and any other call,
//   returns BVH_OK. An error is negative and writes no answer, unless its function says otherwise. A status
//   is not a truth value, since neither BVH_HIT nor BVH_MISS is 0: compare it, or call a bvh_is_ function.
//
// Pointers. Null is an error, except for options, `user`, an array of no items, and what a function frees. Any other
//   pointer must be valid and aligned, and no output may overlap another argument. A pose is a column-major 4x4
//   matrix. A string that you pass is UTF-8, ended by a zero.
//
// Ownership. You free each handle that a function makes for you with its own function, and nothing else.
//   - A BvhString or a BvhBuffer lasts until the last handle to its level is closed. In a world that is
//     until the level is removed, or the snapshot that gave it is refreshed or closed.
//   - A set of results lies in the scratch, and lasts until that scratch's next query.
//   - Nothing that you pass is kept after the call, except the bytes of bvh_open_memory.
//   Memory comes from the system's allocator, and the process aborts if that fails. A query allocates only to grow
//   its scratch.
//
// Threads. Any number of threads may use a `const BvhLevel *` at once. A function that takes a `BvhLevel *` needs
//   that handle to itself, but does not disturb its clones. The same holds for a BvhWorld and its snapshots. A
//   scratch, a BvhGpu or a BvhGpuWorld serves one thread at a time. Any of them may move between threads.
//   The library starts no thread, and no query waits on a lock.
//
// Callbacks run on the calling thread. They may query any level, with another scratch. They must return: no
//   exception and no longjmp. They must not change or free what the query that called them is using.
//
// Floating point. On x86 and aarch64 your thread may have any traps, rounding or flushing. A call runs in the default
//   mode, and puts yours back before it returns or calls you back.
//
// Stack. Leave 64 KiB for a query and 192 KiB for a batch, besides what your callbacks take: mind small fibers.
//   That is for a release build and a built-in target. A batch on a layout of your own can take twice as much.

#ifndef BVHCOOK_H
#define BVHCOOK_H

// Made by cbindgen from loader/ffi/src. Edit that, and not this file.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The two arguments of "%.*s" for a BvhString.
#define BVH_PRINT(string) (int)(string).size, ((string).data ? (string).data : "")

// The threads in a workgroup of the shader's entry points.
#define BVH_WORKGROUP_THREADS 64

// In place of an id or an index: there is none.
#define BVH_NONE UINT32_MAX

// The mask of every layer.
#define BVH_ALL_LAYERS UINT32_MAX

// How a call ended. Errors are negative, and leave a `bvh_error_message`.
enum BvhStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Done.
    BVH_OK = 0,
    // A query found something.
    BVH_HIT = 1,
    // A query found nothing.
    BVH_MISS = 2,
    // A pointer is null, a value is out of range, or a scratch is in use.
    BVH_ERROR_ARGUMENT = -1,
    // The file could not be read.
    BVH_ERROR_IO = -2,
    // The bytes are not a level, or are damaged, cut short or misaligned.
    BVH_ERROR_FORMAT = -3,
    // The level needs a newer loader, or one built with more features.
    BVH_ERROR_UNSUPPORTED = -4,
    // The level has no such target, layer, part, node, material, triangle or buffer.
    BVH_ERROR_NOT_FOUND = -5,
    // The level is past a limit on memory.
    BVH_ERROR_TOO_LARGE = -6,
    // A bug in this library. The level is still usable.
    BVH_ERROR_INTERNAL = -7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum BvhStatus BvhStatus;
#else
typedef int32_t BvhStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which side of a triangle a query ignores.
enum BvhCull
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Both sides are hit.
    BVH_CULL_NONE = 0,
    // Only fronts are hit.
    BVH_CULL_BACK = 1,
    // Only backs are hit.
    BVH_CULL_FRONT = 2,
    // Fronts are hit, and so are the backs of triangles whose material is `doubleSided`: what a renderer draws.
    BVH_CULL_MATERIAL = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum BvhCull BvhCull;
#else
typedef uint32_t BvhCull;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which member of `BvhShape.data` is set. No kind is 0, so a shape that was only zeroed is an error.
enum BvhShapeKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    BVH_SHAPE_KIND_SPHERE = 1,
    BVH_SHAPE_KIND_CAPSULE = 2,
    BVH_SHAPE_KIND_BOX = 3,
    BVH_SHAPE_KIND_FRUSTUM = 4,
    BVH_SHAPE_KIND_CYLINDER = 5,
    BVH_SHAPE_KIND_HULL = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum BvhShapeKind BvhShapeKind;
#else
typedef uint32_t BvhShapeKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// glTF's `alphaMode`.
enum BvhAlpha
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Solid.
    BVH_ALPHA_OPAQUE = 0,
    // Cut out by a texture.
    BVH_ALPHA_MASK = 1,
    // See-through.
    BVH_ALPHA_BLEND = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum BvhAlpha BvhAlpha;
#else
typedef uint32_t BvhAlpha;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Owns a `BvhGpuPlan` and all that it points to, and keeps its level open.
typedef struct BvhGpu BvhGpu;

// Knows what the GPU has of a world, and keeps those files open. It owns the `BvhGpuPlan` that it last gave.
typedef struct BvhGpuWorld BvhGpuWorld;

// A convex hull, prepared once and then posed by `bvh_hull` for any query. It never changes, so any number of threads
// may use it at once.
typedef struct BvhHull BvhHull;

// A handle to an open level, or to a snapshot of a world, with a filter of its own. A new one sees everything.
typedef struct BvhLevel BvhLevel;

// Owns the arrays of a `BvhMeshArrays`.
typedef struct BvhMesh BvhMesh;

// Holds a query's set of results until its next query. Keep one for each thread: once it has grown, no query
// allocates. It serves any level.
typedef struct BvhScratch BvhScratch;

// Levels that are added, moved and removed while a game runs. Queries go to a snapshot of it: `bvh_world_snapshot`.
//
// An edit that fails changes nothing, except that `bvh_world_set_poses` keeps the moves before it.
typedef struct BvhWorld BvhWorld;

// Owns all that a `BvhListing` points to.
typedef struct BvhWorldList BvhWorldList;

// How to open a level. Zeros are the defaults.
typedef struct {
    // The target to use, such as "q16", or "gpu" for an upload. Null picks the quickest for the CPU.
    const char *target;
    // Skips the checksums, so that any size of level opens at once. Damage may give wrong answers, but no crash.
    bool lazy;
    // The most memory that a compressed level may take. 0 is 256 times the file's size, and at least 256 MiB.
    uint64_t max_decoded_bytes;
} BvhOpenOptions;

// UTF-8 that a level lends. No zero ends it: print it with `printf("%.*s", BVH_PRINT(name))`.
typedef struct {
    // Null where the source has no such text, which is not the same as an empty one.
    const char *data;
    // In bytes.
    size_t size;
} BvhString;

// A point or a direction.
typedef struct {
    float x;
    float y;
    float z;
} BvhVec3;

// What is in a level, whatever the handle's filter.
typedef struct {
    // The target that answers.
    BvhString target;
    // The cook's record, as JSON: its version, its options and the checksums of its sources.
    BvhString record;
    // The placed triangles.
    uint64_t triangle_count;
    // Their area.
    double surface_area;
    // Their lowest corner.
    BvhVec3 bounds_min;
    // Their highest corner.
    BvhVec3 bounds_max;
    // See `bvh_node`.
    uint32_t node_count;
    // See `bvh_layer_name`.
    uint32_t layer_count;
    // See `bvh_part`.
    uint32_t part_count;
    // See `bvh_buffer`.
    uint32_t buffer_count;
} BvhInfo;

// Names a level in a world, and is never 0. Once that level is removed, it names nothing.
typedef uint64_t BvhLevelId;

// A level of a world, or one of its parts, for `bvh_set_ignored`.
typedef struct {
    // The level.
    BvhLevelId level;
    // `BVH_NONE` for all of it.
    uint32_t part;
} BvhIgnored;

// The points `origin + t * direction`, for `min <= t <= max`. The shader's `BvhRay` has the same bytes.
//
// A ray misses if it has a NaN, or a zero or infinite direction.
typedef struct {
    // Where `t` is 0.
    BvhVec3 origin;
    // The lowest `t` that counts.
    float min;
    // Of any length: `t` is in lengths of it.
    BvhVec3 direction;
    // The highest `t` that counts. It may be infinite.
    float max;
} BvhRay;

// A placed triangle that a query found. Two are the same when their ids are and, in a world, their levels.
//
// It has meaning only for the level and target, or the snapshot, that gave it. Any other gets an error or a wrong
// answer, never a crash.
typedef struct {
    // The same in every target, and whether or not the mesh is instanced. `BVH_NONE` in a miss.
    uint32_t id;
    // Private.
    uint32_t placement_;
    // Private.
    uint32_t leaf_;
    // Private.
    uint8_t lane_;
    // 1 where a mirror has made `bvh_corners` run clockwise as seen from the front, else 0.
    uint8_t mirrored;
} BvhTriangle;

// Where a ray meets a triangle. In a miss, `triangle.id` is `BVH_NONE` and `t` is infinite.
typedef struct {
    // How far along the ray, in lengths of its direction.
    float t;
    // The weights of the triangle's second and third corners, in glTF's order.
    float barycentric[2];
    // Whether the ray meets the triangle's front.
    bool front_face;
    // For `bvh_normal`, `bvh_corners` and `bvh_source`.
    BvhTriangle triangle;
} BvhHit;

// Judges a hit. It may be asked about hits in any order, and about one twice.
typedef bool (*BvhHitTest)(const BvhHit *hit, void *user);

// As `BvhHitTest`, for the ray at this index of a batch.
typedef bool (*BvhBatchHitTest)(size_t ray, const BvhHit *hit, void *user);

// The points within `radius` of a point.
typedef struct {
    // That point.
    BvhVec3 center;
    // May be zero.
    float radius;
} BvhSphere;

// The points within `radius` of a segment.
typedef struct {
    // One end of the segment.
    BvhVec3 a;
    // The other end, which may be the same.
    BvhVec3 b;
    // May be zero.
    float radius;
} BvhCapsule;

// A rotation, as a quaternion of any length but zero. No rotation is `{0, 0, 0, 1}`.
typedef struct {
    float x;
    float y;
    float z;
    float w;
} BvhQuat;

// An oriented box.
typedef struct {
    // Its middle.
    BvhVec3 center;
    // From the middle to a face, along each of its own axes. Any may be zero.
    BvhVec3 half_extents;
    // From its own axes to the world's.
    BvhQuat rotation;
} BvhBox;

// The points `p` where `dot(normal, p) + offset >= 0`.
typedef struct {
    // Points inward, and is of any length.
    BvhVec3 normal;
    // The plane's value at the origin.
    float offset;
} BvhPlane;

// The points inside all of some planes, which need not close. Only overlap queries take one.
typedef struct {
    // They stay yours, and are read by each query.
    const BvhPlane *planes;
    // Any number.
    size_t count;
} BvhFrustum;

// A cylinder with flat ends.
typedef struct {
    // The middle of one end.
    BvhVec3 a;
    // The middle of the other.
    BvhVec3 b;
    // May be zero.
    float radius;
} BvhCylinder;

// A prepared hull, put in a place.
typedef struct {
    // It stays yours, and is read by each query.
    const BvhHull *prepared;
    // Where the origin of its points goes.
    BvhVec3 position;
    // From its points' axes to the world's.
    BvhQuat rotation;
} BvhPosedHull;

// One of the shapes.
typedef union {
    BvhSphere sphere;
    BvhCapsule capsule;
    BvhBox box;
    BvhFrustum frustum;
    BvhCylinder cylinder;
    BvhPosedHull hull;
} BvhShapeData;

// A solid shape, in world space. One with a NaN or a negative size touches nothing.
typedef struct {
    // Which it is.
    BvhShapeKind kind;
    // Where it is.
    BvhShapeData data;
} BvhShape;

// The nearest point of a level to some point. In a miss, `triangle.id` is `BVH_NONE` and `distance` is infinite.
typedef struct {
    // How far it is.
    float distance;
    // Where it is.
    BvhVec3 point;
    // The weights of the triangle's second and third corners there, in glTF's order.
    float barycentric[2];
    // Whether the point that was asked about is before the triangle's front, or in its plane.
    bool front_face;
    // The triangle.
    BvhTriangle triangle;
} BvhClosest;

// A shape that moves by `t * direction`, for `0 <= t <= max`, without turning.
//
// A sweep misses if it has a NaN, or a zero or infinite direction.
typedef struct {
    // The shape where `t` is 0.
    BvhShape shape;
    // Of any length: `t` is in lengths of it.
    BvhVec3 direction;
    // The highest `t` that counts. It may be infinite.
    float max;
} BvhSweep;

// Where a moving shape is stopped. In a miss, `triangle.id` is `BVH_NONE` and `t` is infinite.
typedef struct {
    // How far it gets, in lengths of the direction.
    float t;
    // The point of the triangle that it touches.
    BvhVec3 point;
    // The unit direction that pushes the shape out.
    BvhVec3 normal;
    // The weights of the triangle's second and third corners at `point`, in glTF's order.
    float barycentric[2];
    // Whether the shape's centre starts before the triangle's front, or in its plane.
    bool front_face;
    // The triangle.
    BvhTriangle triangle;
} BvhSweepHit;

// A place where a shape touches the level, or is in it.
typedef struct {
    // How far to move the shape along `normal` to free it from here.
    float depth;
    // A point of the triangle.
    BvhVec3 point;
    // The unit direction that pushes the shape out.
    BvhVec3 normal;
    // The weights of the triangle's second and third corners at `point`, in glTF's order.
    float barycentric[2];
    // Whether the shape's centre is before the triangle's front, or in its plane.
    bool front_face;
    // The triangle.
    BvhTriangle triangle;
} BvhContact;

// One point of a manifold.
typedef struct {
    // On the level. The shape's own is `point - normal * depth`.
    BvhVec3 point;
    // Negative where the shape is within the margin and does not touch.
    float depth;
    // The same from one query to the next, while the same features touch.
    uint32_t id;
} BvhManifoldPoint;

// A shape's contact with one surface.
typedef struct {
    // The unit direction that pushes the shape out.
    BvhVec3 normal;
    // How many of `points` count: 1 to 4.
    uint32_t count;
    // They span the contact.
    BvhManifoldPoint points[4];
    // Whether the shape's centre is before the triangle's front, or in its plane.
    bool front_face;
    // A triangle of the surface.
    BvhTriangle triangle;
} BvhManifold;

// How a shape moves. Start from `bvh_mover`.
typedef struct {
    // Of any length. Zeros stand for the level's own up.
    BvhVec3 up;
    // The gap that it keeps. Zero stands for 1% of the shape's least half-width, or what rounding needs.
    float skin;
    // The steepest ground, in degrees.
    float max_slope;
    // The highest step that it climbs.
    float step;
    // The furthest that it follows the ground down.
    float snap;
} BvhMover;

// Where a move ends.
typedef struct {
    // Start the next move from exactly here.
    BvhVec3 position;
    // Whether there is ground within two skins below.
    bool grounded;
    // That ground, or a miss.
    BvhSweepHit ground;
    // What it met on the way, in order. They lie in the scratch.
    const BvhSweepHit *hits;
    // How many.
    size_t hit_count;
} BvhMoved;

// Is given a triangle, and returns whether to go on.
typedef bool (*BvhTriangleVisitor)(const BvhTriangle *triangle, void *user);

// Two triangles that touch.
typedef struct {
    // The triangle of the level that was asked.
    BvhTriangle own;
    // The triangle of the other level.
    BvhTriangle other;
} BvhPair;

// Is given a pair, and returns whether to go on.
typedef bool (*BvhPairVisitor)(const BvhPair *pair, void *user);

// What `--attributes` stores of a surface, at one point. What a level or a mesh lacks has a neutral value.
typedef struct {
    // `NORMAL`, of unit length and in world space, on the front; or else what `bvh_normal` gives.
    BvhVec3 shading_normal;
    // `TEXCOORD_0`, without any texture transform; or else zeros.
    float uv0[2];
    // The same for `TEXCOORD_1`.
    float uv1[2];
    // `COLOR_0`, linear and with alpha; or else white.
    float color[4];
    // The material's factor, times a small copy of its texture, times `color`; or else white. It is linear.
    float base_color[3];
    // Whether `uv0` is the mesh's.
    bool has_uv0;
    // Whether `uv1` is.
    bool has_uv1;
} BvhAttributes;

// Where a triangle came from.
typedef struct {
    // The name of the node that placed it.
    BvhString node_name;
    // The name of its material.
    BvhString material_name;
    // That node's index in the glTF, for `bvh_node`.
    uint32_t node;
    // That material's index in the glTF, for `bvh_material`, or `BVH_NONE`.
    uint32_t material;
    // Which of the node's GPU instances it is in; 0 for a plain node.
    uint32_t instance;
    // Its primitive's index in the mesh.
    uint32_t primitive;
    // Its number in that primitive, counting those that were dropped.
    uint32_t triangle;
} BvhSource;

// A node of the glTF, with or without geometry.
typedef struct {
    // Its name.
    BvhString name;
    // Its `extras`, as JSON.
    BvhString extras;
    // The node above it, or `BVH_NONE`. In a malformed file, parents may form a loop.
    uint32_t parent;
} BvhNode;

// A material of the glTF.
typedef struct {
    // Its name.
    BvhString name;
    // glTF's `alphaMode`.
    BvhAlpha alpha;
    // glTF's `doubleSided`.
    bool double_sided;
} BvhMaterial;

// A node that `--separate` kept apart, with all below it.
typedef struct {
    // Its node's name.
    BvhString name;
    // Its node, for `bvh_node`.
    uint32_t node;
    // Which of that node's GPU instances it is; 0 for a plain node.
    uint32_t instance;
    // From its node's space to the world, as cooked.
    float pose[16];
} BvhPart;

// Triangles over shared vertices, for a navigation mesh or a GPU's own acceleration structure.
typedef struct {
    // Each position once.
    const BvhVec3 *vertices;
    // How many there are.
    size_t vertex_count;
    // Three vertices for each triangle, counter-clockwise as seen from its front.
    const uint32_t *indices;
    // Which triangle each is, in the order of their ids.
    const BvhTriangle *triangles;
    // How many there are.
    size_t triangle_count;
} BvhMeshArrays;

// An entry of a world's list.
typedef struct {
    // For `bvh_world_add`.
    double pose[16];
    // Its path from the list's folder, with forward slashes and ended by a zero.
    const char *file;
    // The lowest corner of its triangles, before its pose. A cook gives each cell's; otherwise it is minus infinity.
    BvhVec3 bounds_min;
    // The highest corner, or infinity.
    BvhVec3 bounds_max;
} BvhListedLevel;

// What a world's JSON says.
typedef struct {
    // The levels, in order.
    const BvhListedLevel *levels;
    // How many there are.
    size_t level_count;
    // For `bvh_world_set_origin`.
    double origin[3];
} BvhListing;

// An array of records, as it lies in the file.
typedef struct {
    // The section's name, such as "nodes".
    BvhString name;
    // The records.
    const void *data;
    // Their size in bytes.
    size_t size;
    // The size of one.
    uint32_t stride;
} BvhBuffer;

// What a device allows, and where the shader finds its bindings. Zeros are the defaults.
typedef struct {
    // The most bytes in one storage binding. 0 is WebGPU's 128 MiB.
    uint64_t max_binding_size;
    // The most bindings that the level may take. 0 is 6.
    uint32_t max_bindings;
    // The level's bind group.
    uint32_t group;
    // Adds the compute entry points `bvh_raycast_batch` and `bvh_occluded_batch`. Bind group `group + 1` then has
    // a uniform of two words (layers, and a `BvhCull` plus 4 to ignore holes) at 0, the rays at 1, and hits at 2 or
    // occlusion flags at 3.
    bool entry_points;
} BvhGpuOptions;

// Bytes to write into a storage buffer.
typedef struct {
    // Which buffer.
    uint32_t binding;
    // Where in it.
    uint64_t offset;
    // The bytes.
    const void *data;
    // How many.
    size_t size;
} BvhCopy;

// How to put a level on a GPU: make the buffers, do the copies, compile the shader.
typedef struct {
    // The size of the storage buffer for each binding, from 0.
    const uint64_t *binding_sizes;
    // How many there are.
    size_t binding_count;
    // What goes into them. The bytes between copies are never read.
    const BvhCopy *copies;
    // How many there are.
    size_t copy_count;
    // The shader for this level, ended by a zero. It defines `bvh_raycast`, `bvh_occluded` and more, to put beside
    // your own code.
    const char *wgsl;
} BvhGpuPlan;

// The shader's `BvhHit`, as a buffer holds it. `bvh_gpu_hit` converts one.
typedef struct {
    // As in `BvhHit`.
    float barycentric[2];
    // As in `BvhHit`.
    float t;
    // As in `BvhTriangle`: `BVH_NONE` in a miss.
    uint32_t id;
    // The index of the placement: `BVH_NONE` if the traversal was cut short.
    uint32_t placement;
    // The triangle's index in its piece.
    uint32_t slot;
    // 1 or 0, as in `BvhHit`.
    uint32_t front_face;
    // 1 or 0, as in `BvhTriangle`.
    uint32_t mirrored;
} BvhGpuHit;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why this thread's last failed call failed, in UTF-8. It is never null, and lasts until the thread's next error.
const char *bvh_error_message(void);

// Maps the file at a UTF-8 `path`. `options` may be null. On an error `*level` is null.
//
// While the level is open its file may be replaced, as a cook does, but must not be changed in place.
BvhStatus bvh_open(const char *path, const BvhOpenOptions *options, BvhLevel **level);

// Opens bytes where they lie. `options` may be null. On an error `*level` is null.
//
// The bytes stay yours, and must stay unchanged until the level's last handle is closed, and no world, snapshot or
// `BvhGpuWorld` has the level. They must start on a multiple of 8, as those of `malloc` do;
// queries are quickest on a multiple of 64.
BvhStatus bvh_open_memory(const void *bytes, size_t size, const BvhOpenOptions *options, BvhLevel **level);

// Makes another handle to the same level, with a copy of the filter. No geometry is copied.
BvhStatus bvh_clone(const BvhLevel *level, BvhLevel **clone);

// Frees a handle, and the level with its last handle. Handles may be closed in any order. Null is ignored.
void bvh_close(BvhLevel *level);

// Says what is in a level. A world's snapshot has no record, nodes, parts or buffers of its own.
BvhStatus bvh_info(const BvhLevel *level, BvhInfo *info);

// Makes this handle see only geometry that is in one of these layers. `bvh_find_layer` gives a layer's mask.
BvhStatus bvh_set_layers(BvhLevel *level, uint32_t mask);

// Makes this handle ignore one side of the triangles.
BvhStatus bvh_set_cull(BvhLevel *level, BvhCull cull);

// With `false`, makes this handle's rays hit cut-outs as if they had no holes, as shapes always do.
BvhStatus bvh_set_alpha(BvhLevel *level, bool has_holes);

// Makes this handle leave out these parts, and no others: the open doors, the broken crates. The list is copied.
BvhStatus bvh_set_skipped(BvhLevel *level, const uint32_t *parts, size_t count);

// Makes a world's snapshot leave out these levels or parts, and no others: the cart that the shooter rides. The list
// is copied.
BvhStatus bvh_set_ignored(BvhLevel *snapshot, const BvhIgnored *ignored, size_t count);

// Makes this handle see one part alone, at `pose` in place of `BvhPart.pose`: a door as it swings.
//
// Under a pose that is not finite or has no inverse, every query misses. With `BVH_NONE` as the part, the handle
// sees the whole level again and `pose` may be null.
BvhStatus bvh_set_posed(BvhLevel *level, uint32_t part, const float pose[16]);

// A ray from `origin` on, without end.
BvhRay bvh_ray(BvhVec3 origin, BvhVec3 direction);

// The segment between two points, with `t` from 0 to 1.
BvhRay bvh_segment(BvhVec3 from, BvhVec3 to);

// The nearest hit: `BVH_HIT` or `BVH_MISS`. Of several at one `t`, the triangle with the lowest id.
BvhStatus bvh_raycast(const BvhLevel *level, const BvhRay *ray, BvhHit *hit);

// Whether the ray hits anything. Quicker than `bvh_raycast`. An error gives false.
bool bvh_is_occluded(const BvhLevel *level, const BvhRay *ray);

// `bvh_is_occluded` as a status, which tells an error from a miss: `BVH_HIT` or `BVH_MISS`.
BvhStatus bvh_occluded(const BvhLevel *level, const BvhRay *ray);

// `bvh_raycast` for each of `count` rays: the same answers, sooner.
BvhStatus bvh_raycast_batch(const BvhLevel *level, const BvhRay *rays, size_t count, BvhHit *hits);

// `bvh_occluded` for each of `count` rays: the same answers, sooner.
BvhStatus bvh_occluded_batch(const BvhLevel *level, const BvhRay *rays, size_t count, bool *occluded);

// The nearest hit that `accepts` is true of: `BVH_HIT` or `BVH_MISS`.
BvhStatus bvh_raycast_filtered(const BvhLevel *level, const BvhRay *ray, BvhHitTest accepts, void *user, BvhHit *hit);

// Whether the ray has a hit that `accepts` is true of: `BVH_HIT` or `BVH_MISS`.
BvhStatus bvh_occluded_filtered(const BvhLevel *level, const BvhRay *ray, BvhHitTest accepts, void *user);

// `bvh_raycast_filtered` for each of `count` rays: the same answers, sooner.
BvhStatus bvh_raycast_batch_filtered(const BvhLevel *level,
                                     const BvhRay *rays,
                                     size_t count,
                                     BvhBatchHitTest accepts,
                                     void *user,
                                     BvhHit *hits);

// `bvh_occluded_filtered` for each of `count` rays: the same answers, sooner.
BvhStatus bvh_occluded_batch_filtered(const BvhLevel *level,
                                      const BvhRay *rays,
                                      size_t count,
                                      BvhBatchHitTest accepts,
                                      void *user,
                                      bool *occluded);

// Every crossing of a surface, nearest first. One through an edge or a corner that triangles share is one hit.
BvhStatus bvh_all_hits(const BvhLevel *level,
                       const BvhRay *ray,
                       BvhScratch *scratch,
                       const BvhHit **hits,
                       size_t *count);

// `bvh_all_hits`, up to and with the nearest hit that `stops` is true of: a bullet through glass and leaves.
BvhStatus bvh_all_hits_until(const BvhLevel *level,
                             const BvhRay *ray,
                             BvhHitTest stops,
                             void *user,
                             BvhScratch *scratch,
                             const BvhHit **hits,
                             size_t *count);

// Counts the nodes and leaves that `bvh_raycast` opens for this ray, for heat maps: `BVH_HIT` or `BVH_MISS`.
BvhStatus bvh_ray_cost(const BvhLevel *level, const BvhRay *ray, uint32_t *steps);

// Prepares the convex hull of some points, grown by `radius`, which may be zero. The points are not kept.
//
// No points, a number that is not finite, a negative radius or too many corners is an error, and sets `*hull` to null.
BvhStatus bvh_hull_new(const BvhVec3 *points, size_t count, float radius, BvhHull **hull);

// Frees a hull. No shape that points to it may be used afterwards. Null is ignored.
void bvh_hull_free(BvhHull *hull);

// Makes a sphere.
BvhShape bvh_sphere(BvhVec3 center, float radius);

// Makes a capsule.
BvhShape bvh_capsule(BvhVec3 a, BvhVec3 b, float radius);

// Makes a box.
BvhShape bvh_box(BvhVec3 center, BvhVec3 half_extents, BvhQuat rotation);

// Makes a cylinder.
BvhShape bvh_cylinder(BvhVec3 a, BvhVec3 b, float radius);

// Poses a hull from `bvh_hull_new`. The shape points to it and does not copy it.
BvhShape bvh_hull(const BvhHull *prepared, BvhVec3 position, BvhQuat rotation);

// Makes a frustum, which points to `planes` and does not copy them.
BvhShape bvh_frustum(const BvhPlane *planes, size_t count);

// The nearest point of the level, no further than `max`, which may be infinite: `BVH_HIT` or `BVH_MISS`.
BvhStatus bvh_closest(const BvhLevel *level, BvhVec3 point, float max, BvhClosest *closest);

// `bvh_closest` for each of `count` points: the same answers, sooner.
BvhStatus bvh_closest_batch(const BvhLevel *level, const BvhVec3 *points, size_t count, float max, BvhClosest *closest);

// The first triangle that the shape moves into, at `t` = 0 if it touches it already: `BVH_HIT` or `BVH_MISS`.
//
// A shape is free to leave what it touches and to slide along it, over any seams.
BvhStatus bvh_sweep(const BvhLevel *level, const BvhSweep *sweep, BvhSweepHit *hit);

// `bvh_sweep` for each of `count` sweeps. If one has a bad shape, hits before it may have been written.
BvhStatus bvh_sweep_batch(const BvhLevel *level, const BvhSweep *sweeps, size_t count, BvhSweepHit *hits);

// Where the shape touches the level, deepest first. A seam between triangles gives no contact of its own.
BvhStatus bvh_contacts(const BvhLevel *level,
                       const BvhShape *shape,
                       BvhScratch *scratch,
                       const BvhContact **contacts,
                       size_t *count);

// A manifold for each surface that the shape touches or is within `margin` of, deepest first.
BvhStatus bvh_manifolds(const BvhLevel *level,
                        const BvhShape *shape,
                        float margin,
                        BvhScratch *scratch,
                        const BvhManifold **manifolds,
                        size_t *count);

// The default settings: ground of up to 45 degrees, no steps and no snap.
BvhMover bvh_mover(void);

// Frees a shape from the level, and moves it from `position` by `by`: along walls, up steps and down to the ground.
//
// The shape's coordinates are relative to `position`. Gravity is yours to put in `by`. `options` may be null, for
// `bvh_mover`'s. It returns `BVH_OK` whether or not the shape meets anything.
BvhStatus bvh_move(const BvhLevel *level,
                   const BvhShape *shape,
                   BvhVec3 position,
                   BvhVec3 by,
                   const BvhMover *options,
                   BvhScratch *scratch,
                   BvhMoved *moved);

// Whether any triangle touches the shape. An error gives false.
bool bvh_is_touching(const BvhLevel *level, const BvhShape *shape);

// `bvh_is_touching` as a status, which tells an error from a miss: `BVH_HIT` or `BVH_MISS`.
BvhStatus bvh_touches(const BvhLevel *level, const BvhShape *shape);

// The triangles that touch the shape, in the order of their ids.
BvhStatus bvh_overlap(const BvhLevel *level,
                      const BvhShape *shape,
                      BvhScratch *scratch,
                      const BvhTriangle **triangles,
                      size_t *count);

// The nodes that have a triangle which touches the shape, in order. See `bvh_node`.
BvhStatus bvh_overlap_nodes(const BvhLevel *level,
                            const BvhShape *shape,
                            BvhScratch *scratch,
                            const uint32_t **nodes,
                            size_t *count);

// Any one triangle of each node that touches the shape. In a world, each level's nodes count apart.
BvhStatus bvh_overlap_per_node(const BvhLevel *level,
                               const BvhShape *shape,
                               BvhScratch *scratch,
                               const BvhTriangle **triangles,
                               size_t *count);

// Gives `visit` each triangle that touches the shape, once and in no fixed order: `BVH_HIT` or `BVH_MISS`.
BvhStatus bvh_overlap_each(const BvhLevel *level,
                           const BvhShape *shape,
                           BvhTriangleVisitor visit,
                           void *user,
                           BvhScratch *scratch);

// Whether a point is in a closed mesh: `BVH_HIT` with a triangle of the innermost such mesh, or `BVH_MISS`.
BvhStatus bvh_inside(const BvhLevel *level, BvhVec3 point, BvhScratch *scratch, BvhTriangle *triangle);

// Whether any triangle of `other`, placed in this level by `pose`, touches one of this level's. Under a pose that is
// not finite or has no inverse, nothing touches. An error gives false.
bool bvh_is_touching_mesh(const BvhLevel *level, const BvhLevel *other, const float pose[16]);

// `bvh_is_touching_mesh` as a status, which tells an error from a miss: `BVH_HIT` or `BVH_MISS`.
BvhStatus bvh_touches_mesh(const BvhLevel *level, const BvhLevel *other, const float pose[16]);

// The pairs of triangles that touch, in the order of their ids. See `bvh_touches_mesh`.
BvhStatus bvh_mesh_pairs(const BvhLevel *level,
                         const BvhLevel *other,
                         const float pose[16],
                         BvhScratch *scratch,
                         const BvhPair **pairs,
                         size_t *count);

// Gives `visit` each of `bvh_mesh_pairs`, once and in no fixed order: `BVH_HIT` or `BVH_MISS`.
BvhStatus bvh_mesh_pairs_each(const BvhLevel *level,
                              const BvhLevel *other,
                              const float pose[16],
                              BvhPairVisitor visit,
                              void *user,
                              BvhScratch *scratch);

// Makes an empty scratch.
BvhScratch *bvh_scratch_new(void);

// Frees a scratch, and the set in it. Null is ignored.
void bvh_scratch_free(BvhScratch *scratch);

// The unit normal of a triangle's front.
BvhStatus bvh_normal(const BvhLevel *level, BvhTriangle triangle, BvhVec3 *normal);

// The face's own unit normal at a sweep's hit or a contact, on the side of that answer's `normal`.
BvhStatus bvh_face_normal(const BvhLevel *level, BvhTriangle triangle, BvhVec3 normal, BvhVec3 *face_normal);

// A triangle's corners in world space, in glTF's order.
BvhStatus bvh_corners(const BvhLevel *level, BvhTriangle triangle, BvhVec3 corners[3]);

// The mask of the layers that a triangle is in.
BvhStatus bvh_layers_of(const BvhLevel *level, BvhTriangle triangle, uint32_t *mask);

// The part that a triangle belongs to, or `BVH_NONE`.
BvhStatus bvh_part_of(const BvhLevel *level, BvhTriangle triangle, uint32_t *part);

// The level of a world that a triangle is in, and what `bvh_world_set_user_data` gave that level.
BvhStatus bvh_level_of(const BvhLevel *snapshot, BvhTriangle triangle, BvhLevelId *id, uint64_t *user_data);

// The surface where a ray, a sweep or any other query met a triangle, from that answer's `barycentric`.
BvhStatus bvh_attributes(const BvhLevel *level,
                         BvhTriangle triangle,
                         const float barycentric[2],
                         BvhAttributes *attributes);

// Where the triangle with this id came from. A world has an id in many levels: see `bvh_source_of`.
BvhStatus bvh_source(const BvhLevel *level, uint32_t id, BvhSource *source);

// Where a triangle that a query found came from, in a level or a world.
BvhStatus bvh_source_of(const BvhLevel *level, BvhTriangle triangle, BvhSource *source);

// The node with this index in the glTF.
BvhStatus bvh_node(const BvhLevel *level, uint32_t index, BvhNode *node);

// The material with this index in the glTF.
BvhStatus bvh_material(const BvhLevel *level, uint32_t index, BvhMaterial *material);

// The `extras` of the material with this index in the glTF, as JSON.
BvhStatus bvh_material_extras(const BvhLevel *level, uint32_t index, BvhString *extras);

// The `extras` of a triangle's mesh, as JSON.
BvhStatus bvh_mesh_extras(const BvhLevel *level, BvhTriangle triangle, BvhString *extras);

// The column-major matrix from a node's own space to its level's. Elements 12 to 14 are its position.
//
// There is none in a file of format 1.0, or for a node whose transform is not finite.
BvhStatus bvh_node_pose(const BvhLevel *level, uint32_t index, float pose[16]);

// The part with this index.
BvhStatus bvh_part(const BvhLevel *level, uint32_t index, BvhPart *part);

// A box around a part's triangles, as cooked; zeros if it has none.
BvhStatus bvh_part_bounds(const BvhLevel *level, uint32_t index, BvhVec3 *min, BvhVec3 *max);

// The name of the layer whose mask is `1u << index`. The first is "default".
BvhStatus bvh_layer_name(const BvhLevel *level, uint32_t index, BvhString *name);

// The mask of the layer with this name.
BvhStatus bvh_find_layer(const BvhLevel *level, const char *name, uint32_t *mask);

// The index of the first part with this name.
BvhStatus bvh_find_part(const BvhLevel *level, const char *name, uint32_t *index);

// Lists every triangle that a handle's layers and parts let it see, in world space. On an error `*mesh` is null.
BvhStatus bvh_mesh_new(const BvhLevel *level, BvhMesh **mesh, BvhMeshArrays *arrays);

// Frees a mesh's arrays. Null is ignored.
void bvh_mesh_free(BvhMesh *mesh);

// Makes a world without levels.
BvhWorld *bvh_world_new(void);

// Frees a world. Its snapshots and the handles to its levels stay valid. Null is ignored.
void bvh_world_free(BvhWorld *world);

// Makes a handle to the world as it is now, for any query and any thread. Later edits do not disturb it.
//
// Nothing is copied. Close it with `bvh_close`. On an error `*snapshot` is null.
BvhStatus bvh_world_snapshot(const BvhWorld *world, BvhLevel **snapshot);

// Makes a snapshot's handle see the world as it is now. The handle keeps its filter.
BvhStatus bvh_world_refresh(const BvhWorld *world, BvhLevel *snapshot);

// Puts all of a level in the world, whatever its handle's filter. The world keeps its bytes open, and copies none.
BvhStatus bvh_world_add(BvhWorld *world, const BvhLevel *level, const double pose[16], BvhLevelId *id);

// Takes a level out.
BvhStatus bvh_world_remove(BvhWorld *world, BvhLevelId id);

// Moves a level.
BvhStatus bvh_world_set_pose(BvhWorld *world, BvhLevelId id, const double pose[16]);

// Moves many levels, which is quicker than one at a time. `poses` has 16 numbers for each. It stops at the first that
// it must refuse.
BvhStatus bvh_world_set_poses(BvhWorld *world, const BvhLevelId *ids, const double *poses, size_t count);

// Moves one of a level's parts to `pose`, which is in the level's space, as `BvhPart.pose` is. With a null `pose`, it
// is as it was cooked.
BvhStatus bvh_world_pose_part(BvhWorld *world, BvhLevelId id, uint32_t part, const double *pose);

// Hides one of a level's parts from every query, or shows it again.
BvhStatus bvh_world_hide_part(BvhWorld *world, BvhLevelId id, uint32_t part, bool hidden);

// Puts all of a level in these of the world's layers, in place of its own. 0 hides it.
BvhStatus bvh_world_set_layers(BvhWorld *world, BvhLevelId id, uint32_t mask);

// Gives a level its own layers again.
BvhStatus bvh_world_reset_layers(BvhWorld *world, BvhLevelId id);

// Gives a level a number of your own, such as an entity's, for `bvh_level_of`. It starts as 0.
BvhStatus bvh_world_set_user_data(BvhWorld *world, BvhLevelId id, uint64_t user_data);

// The mask of the layer with this name, which is added if no level has brought it. A layer keeps its bit for ever.
BvhStatus bvh_world_add_layer(BvhWorld *world, const char *name, uint32_t *mask);

// Makes this point the one that queries and their answers are relative to. Poses are not.
//
// Every instance is placed again, so call it when the player has gone a kilometre or so, and not in each frame.
BvhStatus bvh_world_set_origin(BvhWorld *world, const double origin[3]);

// Where a level is.
BvhStatus bvh_world_pose(const BvhWorld *world, BvhLevelId id, double pose[16]);

// Makes a handle to one of the world's levels, for its names and its parts. On an error `*level` is null.
BvhStatus bvh_world_level(const BvhWorld *world, BvhLevelId id, BvhLevel **level);

// Opens every level that the JSON file at `path` lists. `options` may be null. On an error `*world` is null.
BvhStatus bvh_world_open(const char *path, const BvhOpenOptions *options, BvhWorld **world);

// Reads a world's JSON and opens nothing, for a game that streams. On an error `*list` is null.
BvhStatus bvh_world_list_new(const void *json, size_t size, BvhWorldList **list, BvhListing *listing);

// Frees a list. Null is ignored.
void bvh_world_list_free(BvhWorldList *list);

// One of the arrays that a traversal reads, for a shader of your own: "top", "placements", "pieces", then the
// target's.
BvhStatus bvh_buffer(const BvhLevel *level, uint32_t index, BvhBuffer *buffer);

// Plans an upload of the whole level, whatever the handle's filter. `options` may be null. On an error `*gpu` is null.
//
// Open the level with a target that has a shader: "gpu8", "gpu", "q16" or "gpu-bake".
BvhStatus bvh_gpu_new(const BvhLevel *level, const BvhGpuOptions *options, BvhGpu **gpu, BvhGpuPlan *plan);

// The copies that make the shader's rays pass through these parts, and no others. They last until the next call.
BvhStatus bvh_gpu_skip(BvhGpu *gpu,
                       const uint32_t *parts,
                       size_t part_count,
                       const BvhCopy **copies,
                       size_t *copy_count);

// Frees a plan. Null is ignored.
void bvh_gpu_free(BvhGpu *gpu);

// Converts the shader's answer, for use with the level and target that were uploaded: `BVH_HIT` or `BVH_MISS`.
//
// It is `BVH_ERROR_TOO_LARGE` if the traversal was cut short, as by a driver that limits a thread's loops.
BvhStatus bvh_gpu_hit(const BvhGpuHit *raw, BvhHit *hit);

// Plans an upload of a world's snapshot, with `spare_bytes` for the files that it will stream in. `options` may be
// null. On an error `*gpu` is null.
//
// The world needs a level, and all its levels one target that has a shader.
BvhStatus bvh_gpu_world_new(const BvhLevel *snapshot,
                            const BvhGpuOptions *options,
                            uint64_t spare_bytes,
                            BvhGpuWorld **gpu,
                            BvhGpuPlan *plan);

// Gives the copies that bring the GPU up to a later snapshot: new files, and the instances that have changed. The
// plan's buffers and shader stay as they were. `BVH_ERROR_TOO_LARGE` says that the spare bytes have run out.
BvhStatus bvh_gpu_world_update(BvhGpuWorld *gpu, const BvhLevel *snapshot, BvhGpuPlan *plan);

// Frees a world's plan. Null is ignored.
void bvh_gpu_world_free(BvhGpuWorld *gpu);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* BVHCOOK_H */
