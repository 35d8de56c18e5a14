// Takes a ray into a piece's space, and tests boxes there. The tests allow for their own rounding, fused or not, and
// for that of `bvh_cross`.

// As on the CPU, a box grows by 80 roundings of the distance to its far corner, 9 of the origin's largest coordinate,
// and 8 of any coordinate that is rounded as it stands.
const BVH_PAD = 0x1.4p-18f;
const BVH_ORIGIN_PAD = 0x1.2p-21f;
const BVH_ROUNDING = 0x1p-21f;
const BVH_LEAST_SLOPE = 0x1p-24f;
const BVH_TINY = 0x1p-126f;

// The ray in the space of the current piece. Distances along it are t times a power of two.
struct BvhLocalRay {
    origin: vec3f,
    heading: vec3f,
    // No axis of the heading is longer.
    speed: f32,
    // What the origin and the placement's matrix add to the doubt about where a triangle is.
    blur: f32,
    // A stored plane p is met at p * scale + offset. With BVH_SORTS_PLANES, the nearer plane counts as the lower.
    scale: vec3f,
    lower_offset: vec3f,
    upper_offset: vec3f,
}

fn bvh_invert(heading: vec3f, least: vec3f) -> vec3f {
    let size = max(abs(heading), least);
    return 1.0 / bvh_select(size, -size, heading < vec3f());
}

// How far rounding may move the ray against a placement's triangles, in the world.
fn bvh_world_pad(placement: BvhPlacement, shift: vec3f, from_shift: vec3f) -> f32 {
    let corner = max(abs(bvh_floats(placement.piece_address)), abs(bvh_floats(placement.piece_address + 16u))).xyz;
    let x = abs(bvh_floats(placement.address + 16u).xyz);
    let y = abs(bvh_floats(placement.address + 32u).xyz);
    let z = abs(bvh_floats(placement.address + 48u).xyz);
    return bvh_largest((abs(from_shift) + corner * mat3x3f(x, y, z)) * BVH_PAD + abs(shift) * BVH_ROUNDING);
}

fn bvh_local_ray(origin: vec3f, heading: vec3f, placement: BvhPlacement) -> BvhLocalRay {
    var ray: BvhLocalRay;
    ray.origin = origin;
    ray.heading = heading;
    // What a length in the world may grow to on each axis.
    var gain = vec3f(1.0);
    var pad = 0.0;
    if placement.transformed {
        let shift = vec3f(
            bvh_floats(placement.address + 16u).w, bvh_floats(placement.address + 32u).w, bvh_floats(placement.address + 48u).w);
        let from_shift = bvh_pin(origin - shift);
        pad = bvh_world_pad(placement, shift, from_shift) + bvh_origin_shift(placement) * BVH_ORIGIN_PAD;
        let first = bvh_floats(placement.address + 112u);
        let second = bvh_floats(placement.address + 128u);
        let last = bvh_floats(placement.address + 144u).x;
        // A column for each row, so vectors multiply from the left.
        let to_piece = mat3x3f(first.xyz, vec3f(first.w, second.xy), vec3f(second.zw, last));
        gain = vec3f(1.0) * mat3x3f(abs(to_piece[0]), abs(to_piece[1]), abs(to_piece[2]));
        ray.origin = from_shift * to_piece;
        ray.heading = heading * to_piece;
    }
    ray.speed = bvh_largest(abs(ray.heading));
    let least_pad = bvh_largest(abs(origin)) * BVH_ORIGIN_PAD;
    let local_pad = (pad + least_pad) * bvh_largest(gain);
    let is_odd = placement.transformed && (ray.speed < 0x1p-40f || ray.speed > 0x1p40f);
    ray.blur = select(8.0 * local_pad, BVH_MOST_BLUR, is_odd);

    let lowest = bvh_floats(placement.piece_address).xyz;
    let highest = bvh_floats(placement.piece_address + 16u).xyz;
    let grid = bvh_floats(placement.piece_address + 32u).xyz;
    if !placement.transformed {
        pad = bvh_largest(max(origin - lowest, highest - origin)) * BVH_PAD;
    }
    let pads = gain * (pad + least_pad) + max(grid - lowest, highest - grid) * BVH_ROUNDING + BVH_TINY;
    let inverse = bvh_invert(ray.heading, gain * BVH_LEAST_SLOPE);
    let to_grid = bvh_pin(grid - ray.origin);
    ray.scale = bvh_floats(placement.piece_address + 48u).xyz * inverse;
    ray.lower_offset = (to_grid - pads) * inverse;
    ray.upper_offset = (to_grid + pads) * inverse;
    if BVH_SORTS_PLANES {
        // A node's step times the scale may be flushed to zero, and with it up to 255 of the least normal float.
        let nearer = min(ray.lower_offset, ray.upper_offset) - 256.0 * BVH_TINY;
        ray.upper_offset = max(ray.lower_offset, ray.upper_offset) + 256.0 * BVH_TINY;
        ray.lower_offset = nearer;
    }
    if placement.transformed && local_pad > 0x1p100f {
        // From so far the origin may have overflowed. Every box is met, and every triangle is in doubt.
        ray = BvhLocalRay(vec3f(), vec3f(), 0.0, BVH_MOST_BLUR, vec3f(), vec3f(-BVH_FAR), vec3f(BVH_FAR));
    }
    return ray;
}
