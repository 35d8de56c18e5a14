// Decides whether a ray crosses a triangle, by the watertight test of Woop, Benthin and Wald (2013).
//
// It rounds where the CPU rounds, and uses pairs where the CPU uses f64. A vertex so gets the same bits in every
// triangle and instance that has it, and the side of an edge is exact.

// One world coordinate of three corners, as flattening would have stored it. `corners` has a column for each axis.
fn bvh_place(row_address: u32, corners: mat3x3f) -> vec3f {
    let high = bvh_floats(row_address);
    let low = bvh_floats(row_address + 48u);
    let x = bvh_multiply(BvhPair(high.xxx, low.xxx), corners[0]);
    let y = bvh_multiply(BvhPair(high.yyy, low.yyy), corners[1]);
    let z = bvh_multiply(BvhPair(high.zzz, low.zzz), corners[2]);
    let sum = bvh_add(bvh_add(bvh_add(x, y), z), BvhPair(high.www, low.www));
    return bvh_pin(sum.high + sum.low);
}

// A column for each corner.
fn bvh_world_corners(placement: BvhPlacement, triangle: BvhTriangle) -> mat3x3f {
    let corners = mat3x3f(triangle.a, triangle.b, triangle.c);
    if !placement.transformed {
        return corners;
    }
    let axes = transpose(corners);
    var placed: mat3x3f;
    // The unknown start keeps a compiler from working on all three rows at once, in thrice the registers.
    for (var row = bvh_zero; row < 3u; row++) {
        placed = mat3x3f(placed[1], placed[2], bvh_place(placement.address + 16u + 16u * row, axes));
    }
    return transpose(placed);
}

// Turns the axes so that the direction's longest comes last.
fn bvh_turn(v: vec3f, direction: vec3f) -> vec3f {
    let size = abs(direction);
    return select(select(v, v.zxy, size.y >= size.z), v.yzx, size.x >= max(size.y, size.z));
}

// A ray's line. Scaling by powers of two changes no digit, and keeps products in range at any size of level.
struct BvhLine {
    origin: vec3f,
    // The direction over 2 to this power is the heading, whose longest axis is about 1.
    exponent: i32,
    heading: vec3f,
}

// The seal's width, as a share of a triangle's reach plus half the origin's largest coordinate: 16 roundings.
const BVH_SEAL = 0x1p-20f;

// How a line passes the nearest edge of a sheared triangle.
struct BvhNearestEdge {
    barycentric: vec2f,
    distance: f32,
    depth: f32,
}

// Each lane is the edge across from that corner.
fn bvh_nearest_edge(x: vec3f, y: vec3f, z: vec3f) -> BvhNearestEdge {
    let edge_x = bvh_pin(x.zxy - x.yzx);
    let edge_y = bvh_pin(y.zxy - y.yzx);
    let squared = bvh_normalised(bvh_add(bvh_product(edge_x, edge_x), bvh_product(edge_y, edge_y)));
    let ahead = bvh_normalised(bvh_add(bvh_product(edge_x, -x.yzx), bvh_product(edge_y, -y.yzx)));
    let share = bvh_divide(ahead, BvhPair(max(squared.high, vec3f(0x1p-100f)), squared.low));
    let along = abs(clamp(share, vec3f(), vec3f(1.0)));
    let distances = max(abs(bvh_pin(x.yzx + bvh_pin(along * edge_x))), abs(bvh_pin(y.yzx + bvh_pin(along * edge_y))));
    let depths = bvh_pin(z.yzx + bvh_pin(along * bvh_pin(z.zxy - z.yzx)));
    let within = min(max(depths, min(z.yzx, z.zxy)), max(z.yzx, z.zxy));
    if distances.x <= min(distances.y, distances.z) {
        return BvhNearestEdge(vec2f(1.0 - along.x, along.x), distances.x, within.x);
    }
    if distances.y <= distances.z {
        return BvhNearestEdge(vec2f(0.0, 1.0 - along.y), distances.y, within.y);
    }
    return BvhNearestEdge(vec2f(along.z, 0.0), distances.z, within.z);
}

// Where a line crosses a triangle, or misses it only by rounding, from `start` on. Otherwise the id is BVH_NONE.
fn bvh_cross(ray: BvhLine, start: f32, placement_index: u32, slot: u32) -> BvhHit {
    let placement = bvh_placement(placement_index);
    let triangle = bvh_view_triangle(bvh_piece(placement), slot);
    let world = bvh_world_corners(placement, triangle);
    let corners = transpose(mat3x3f(
        bvh_turn(bvh_pin(world[0] - ray.origin), ray.heading),
        bvh_turn(bvh_pin(world[1] - ray.origin), ray.heading),
        bvh_turn(bvh_pin(world[2] - ray.origin), ray.heading),
    ));
    let heading = bvh_pin(bvh_turn(ray.heading, ray.heading));
    let shear = bvh_divide(BvhPair(heading, vec3f()), BvhPair(heading.zzz, vec3f()));
    let sheared_x = bvh_pin(corners[0] - bvh_pin(corners[2] * shear.x));
    let sheared_y = bvh_pin(corners[1] - bvh_pin(corners[2] * shear.y));
    let spread = bvh_largest(max(abs(sheared_x), abs(sheared_y)));
    let width_exponent = min(30 - bvh_exponent(spread), 126);
    let width_scale = bvh_power_of_two(width_exponent);
    let seal = BVH_SEAL * (0.5 * bvh_largest(abs(ray.origin)) + max(spread, bvh_largest(abs(corners[2]))));
    let depth_exponent = bvh_exponent(bvh_largest(abs(corners[2])));
    let x = bvh_pin(sheared_x * width_scale);
    let y = bvh_pin(sheared_y * width_scale);
    let z = bvh_pin(corners[2] * bvh_power_of_two(-depth_exponent));

    var hit = BvhHit(vec2f(), 0.0, BVH_NONE, placement_index, slot, 0u, u32(triangle.flipped != placement.mirrored));
    let against = bvh_product(y.yzx, x.zxy);
    let edges = bvh_normalised(bvh_add(bvh_product(x.yzx, y.zxy), BvhPair(-against.high, -against.low)));
    let passes_outside = any(edges.high > vec3f()) && any(edges.high < vec3f());
    var edge: BvhNearestEdge;
    if passes_outside {
        edge = bvh_nearest_edge(x, y, z);
        let is_sealed = (bvh_word(placement.piece_address + 60u) & 1u) != 0u;
        if !is_sealed || edge.distance * bvh_power_of_two(-width_exponent) >= seal {
            return hit;
        }
    }

    // Lane x sums the depths, and the others the area.
    let depths = bvh_multiply(edges, z);
    let totals = bvh_normalised(bvh_add(
        bvh_add(
            BvhPair(vec3f(depths.high.x, edges.high.xx), vec3f(depths.low.x, edges.low.xx)),
            BvhPair(vec3f(depths.high.y, edges.high.yy), vec3f(depths.low.y, edges.low.yy)),
        ),
        BvhPair(vec3f(depths.high.z, edges.high.zz), vec3f(depths.low.z, edges.low.zz)),
    ));
    // The line runs along the triangle's plane, or meets it far away.
    if totals.high.y == 0.0 || abs(totals.high.x) > 2.0 * bvh_largest(abs(z)) * abs(totals.high.y) {
        return hit;
    }
    // Lane x is where it meets the plane, and the others where it passes the edge.
    let facing = bvh_multiply(BvhPair(vec3f(totals.high.y, 1.0, 1.0), vec3f(totals.low.y, 0.0, 0.0)), heading.zzz);
    let scaled_t = bvh_divide(BvhPair(vec3f(totals.high.x, vec2f(edge.depth)), vec3f(totals.low.x, 0.0, 0.0)), facing);
    let exponent = depth_exponent - ray.exponent;
    let t = bvh_pin(bvh_pin(scaled_t * bvh_power_of_two(exponent / 2)) * bvh_power_of_two(exponent - exponent / 2));
    if select(t.x, min(t.x, t.y), passes_outside) < start {
        return hit;
    }
    // A near miss is a little later, so that it loses to a neighbour in its plane that the line does cross.
    let later = max(t.x, t.y);
    hit.t = select(t.x, later + abs(later) * 0x1p-22f, passes_outside);
    hit.barycentric = select(abs(edges.high.yz / totals.high.y), edge.barycentric, passes_outside);
    hit.id = placement.first_id + triangle.id;
    hit.front_face = u32(facing.high.x < 0.0) ^ hit.mirrored;
    return hit;
}

// The corners of a hit's triangle in world space, a column each, in glTF's order.
fn bvh_corners(hit: BvhHit) -> mat3x3f {
    bvh_zero = bvh_word(BVH_ZERO);
    let placement = bvh_placement(hit.placement);
    return bvh_world_corners(placement, bvh_view_triangle(bvh_piece(placement), hit.slot));
}

// The unit normal of the front of a hit's triangle.
fn bvh_normal(hit: BvhHit) -> vec3f {
    let corners = bvh_corners(hit);
    let ab = corners[1] - corners[0];
    let ac = corners[2] - corners[0];
    let area = cross(bvh_pin(ab / bvh_largest(abs(ab))), bvh_pin(ac / bvh_largest(abs(ac))));
    return normalize(area) * select(1.0, -1.0, hit.mirrored != 0u);
}
