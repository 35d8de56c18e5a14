// What a caller passes and gets back, and the records that every target shares.

// The points origin + t * direction, for min <= t <= max.
struct BvhRay {
    origin: vec3f,
    min: f32,
    direction: vec3f,
    max: f32,
}

// The geometry that a ray sees: that in one of these layers, less the side that is culled.
struct BvhFilter {
    layers: u32,
    cull: u32,
}

struct BvhHit {
    // The weights of the triangle's second and third corners.
    barycentric: vec2f,
    t: f32,
    // The placed triangle's id, or BVH_NONE for a miss.
    id: u32,
    placement: u32,
    // The triangle's index in its piece.
    slot: u32,
    // 1 if the ray meets the triangle's front, else 0.
    front_face: u32,
    // 1 if its corners, in the world, run clockwise from the front, else 0.
    mirrored: u32,
}

const BVH_NONE = 0xffffffffu;
const BVH_FAR = 0x1.fffffep127f;
const BVH_CULL_NONE = 0u;
const BVH_CULL_BACK = 1u;
const BVH_CULL_FRONT = 2u;
// Backs, except those of double-sided materials.
const BVH_CULL_MATERIAL = 3u;
// Added to `cull`: the ray hits cut-outs as if they had no holes.
const BVH_NO_ALPHA = 4u;
const BVH_EVERYTHING = BvhFilter(0xffffffffu, BVH_CULL_NONE);

// Whether the traversal was stopped before it had the answer. Such a hit is no miss, and names no triangle.
fn bvh_is_cut_short(hit: BvhHit) -> bool {
    return hit.placement == BVH_NONE;
}

// What a view is told of a piece: the address of its first record in each of the layout's arrays.
struct BvhPiece {
    starts: vec4u,
}

// A child of a node. Its planes are on the piece's grid. An unused lane has the link BVH_NONE.
struct BvhChild {
    lower: vec3f,
    upper: vec3f,
    link: u32,
}

// A triangle in its piece's space.
struct BvhTriangle {
    a: vec3f,
    b: vec3f,
    c: vec3f,
    id: u32,
    flipped: bool,
}

// `node` has 26 bits, and means what the view likes.
fn bvh_node_link(node: u32) -> u32 {
    return node << 6u;
}

// A leaf holds 1 to 63 triangles, from `first` on.
fn bvh_leaf_link(first: u32, count: u32) -> u32 {
    return (first << 6u) | (count & 63u);
}

fn bvh_word(address: u32) -> u32 {
    return bvh_read_word(address >> 4u, (address >> 2u) & 3u);
}

fn bvh_row(address: u32) -> vec4u {
    return bvh_read(address >> 4u);
}

// Quicker than adding to the address, since a record's rows then share one shift.
fn bvh_row_after(address: u32, rows: u32) -> vec4u {
    return bvh_read((address >> 4u) + rows);
}

fn bvh_floats(address: u32) -> vec4f {
    return bitcast<vec4f>(bvh_row(address));
}

// The words of the directory, by address.
const BVH_TOP = 0u;
const BVH_PLACEMENTS = 4u;
const BVH_PIECES = 8u;
const BVH_ZERO = 12u;
const BVH_PLACEMENT_COUNT = 16u;
const BVH_NODE_COUNT = 20u;
const BVH_PART_COUNT = 24u;
const BVH_NEEDS = 28u;
const BVH_ARRAYS = 32u;
const BVH_STRIDES = 48u;
const BVH_SKIPPED = 64u;

// What this shader can traverse. Each that it lacks is code and registers saved.
const BVH_HAS_TOP = (BVH_FEATURES & 1u) != 0u;
const BVH_HAS_TRANSFORMS = (BVH_FEATURES & 2u) != 0u;
const BVH_HAS_PARTS = (BVH_FEATURES & 4u) != 0u;
const BVH_HAS_FILES = (BVH_FEATURES & 8u) != 0u;
const BVH_HAS_CUTOUTS = (BVH_FEATURES & 16u) != 0u;

// The top bit in a world, whose placements' numbers have it set, and else 0. No address depends on it.
fn bvh_world_bit() -> u32 {
    return select(0u, (bvh_word(BVH_NEEDS) & 8u) << 28u, BVH_HAS_FILES);
}

// In a world, the index of the level that a hit is in. Otherwise 0.
fn bvh_level_of(hit: BvhHit) -> u32 {
    return bvh_word(bvh_placement(hit.placement).address + 156u);
}

struct BvhPlacement {
    address: u32,
    piece_address: u32,
    first_id: u32,
    layers: u32,
    part: u32,
    transformed: bool,
    mirrored: bool,
}

fn bvh_placement(index: u32) -> BvhPlacement {
    let address = bvh_word(BVH_PLACEMENTS) + select(0u, index * 160u, BVH_HAS_TOP);
    let head = bvh_row(address);
    let flags = select(0u, bvh_word(address + 148u), BVH_HAS_TRANSFORMS);
    let piece = bvh_word(BVH_PIECES) + head.x * 96u;
    return BvhPlacement(address, piece, head.y, head.z, head.w, (flags & 1u) != 0u, (flags & 2u) != 0u);
}

// How far a world's origin has moved from where a placement's coordinates were rounded.
fn bvh_origin_shift(placement: BvhPlacement) -> f32 {
    return select(0.0, bitcast<f32>(bvh_word(placement.address + 148u) & 0xffff0000u), BVH_HAS_FILES);
}

fn bvh_piece(placement: BvhPlacement) -> BvhPiece {
    let firsts = vec4u(bvh_row(placement.piece_address + 64u).xz, bvh_row(placement.piece_address + 80u).xz);
    return BvhPiece(bvh_row(BVH_ARRAYS) + firsts * bvh_row(BVH_STRIDES));
}

fn bvh_is_skipped(part: u32) -> bool {
    return BVH_HAS_PARTS && part < bvh_word(BVH_PART_COUNT)
        && ((bvh_word(BVH_SKIPPED + part / 32u * 4u) >> (part % 32u)) & 1u) != 0u;
}

// HLSL and Slang refuse what `select` becomes when its condition is a vector.
fn bvh_select(no: vec3f, yes: vec3f, which: vec3<bool>) -> vec3f {
    return vec3f(select(no.x, yes.x, which.x), select(no.y, yes.y, which.y), select(no.z, yes.z, which.z));
}

// Bit `i` of the result is lane `i`.
fn bvh_bits(lanes: vec4<bool>) -> u32 {
    return select(0u, 1u, lanes.x) | select(0u, 2u, lanes.y) | select(0u, 4u, lanes.z) | select(0u, 8u, lanes.w);
}

fn bvh_largest(v: vec3f) -> f32 {
    return max(max(v.x, v.y), v.z);
}

fn bvh_smallest(v: vec3f) -> f32 {
    return min(min(v.x, v.y), v.z);
}

// Of a number that is not negative, and within -126 to 126, so that it and its negative give normal powers of two.
fn bvh_exponent(x: f32) -> i32 {
    return clamp(i32((bitcast<u32>(x) >> 23u) & 255u) - 127, -126, 126);
}

fn bvh_power_of_two(exponent: i32) -> f32 {
    return bitcast<f32>(u32(exponent + 127) << 23u);
}
