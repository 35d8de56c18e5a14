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
    // The corner that faces it, and the way from the corner after that one, 0, to the next, 1.
    across: u32,
    along: f32,
    distance: f32,
}

// As in `bvh_world_corners`, the loop's unknown start saves registers.
fn bvh_nearest_edge(corners_x: vec3f, corners_y: vec3f) -> BvhNearestEdge {
    var nearest = BvhNearestEdge(0u, 0.0, BVH_FAR);
    var x = corners_x;
    var y = corners_y;
    for (var across = bvh_zero; across < 3u; across++) {
        let edge = bvh_pin(vec3f(x.z - x.y, y.z - y.y, 0.0));
        let squared = bvh_normalised(bvh_add(bvh_product(edge.xxx, edge.xxx), bvh_product(edge.yyy, edge.yyy)));
        let ahead = bvh_normalised(bvh_add(bvh_product(edge.xxx, -x.yyy), bvh_product(edge.yyy, -y.yyy)));
        let along = abs(clamp(bvh_divide(ahead, BvhPair(max(squared.high, vec3f(0x1p-100f)), squared.low)).x, 0.0, 1.0));
        let distance = bvh_largest(abs(bvh_pin(vec3f(x.y, y.y, 0.0) + bvh_pin(along * edge)).xyy));
        if distance < nearest.distance {
            nearest = BvhNearestEdge(across, along, distance);
        }
        x = x.yzx;
        y = y.yzx;
    }
    return nearest;
}

// A triangle as a line sees it, with a column for each axis. The line is the z axis.
struct BvhSheared {
    corners: mat3x3f,
    // x and y have been multiplied by 2 to the first, and z divided by 2 to the second.
    exponents: vec2i,
    // The heading along its longest axis.
    advance: f32,
    id: u32,
    placement: u32,
    slot: u32,
    mirrored: bool,
}

fn bvh_shear(ray: BvhLine, placement_index: u32, slot: u32) -> BvhSheared {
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
    let x = bvh_pin(corners[0] - bvh_pin(corners[2] * shear.x));
    let y = bvh_pin(corners[1] - bvh_pin(corners[2] * shear.y));
    let across = min(30 - bvh_exponent(bvh_largest(max(abs(x), abs(y)))), 126);
    let along = bvh_exponent(bvh_largest(abs(corners[2])));
    let scaled = mat3x3f(
        bvh_pin(x * bvh_power_of_two(across)),
        bvh_pin(y * bvh_power_of_two(across)),
        bvh_pin(corners[2] * bvh_power_of_two(-along)),
    );
    let id = placement.first_id + triangle.id;
    return BvhSheared(scaled, vec2i(across, along), heading.z, id, placement_index, slot, triangle.flipped != placement.mirrored);
}

// The t at which a line has reached a sheared depth, which is given as a quotient.
fn bvh_depth_to_t(ray: BvhLine, sheared: BvhSheared, depth: BvhPair, divisor: BvhPair) -> f32 {
    let scaled = bvh_divide(depth, bvh_multiply(divisor, vec3f(sheared.advance)));
    let exponent = sheared.exponents.y - ray.exponent;
    return bvh_pin(scaled * bvh_power_of_two(exponent / 2)).x * bvh_power_of_two(exponent - exponent / 2);
}

// `is_clockwise` is of the stored corners, as the line sees them.
fn bvh_hit_on(sheared: BvhSheared, barycentric: vec2f, t: f32, counts: bool, is_clockwise: bool) -> BvhHit {
    let id = select(BVH_NONE, sheared.id, counts);
    return BvhHit(barycentric, t, id, sheared.placement, sheared.slot, u32(is_clockwise == sheared.mirrored), u32(sheared.mirrored));
}

// The near miss, if there is one, of a line that meets a triangle's plane at `t` and outside it.
fn bvh_seal(ray: BvhLine, start: f32, sheared: BvhSheared, t: f32, is_clockwise: bool) -> BvhHit {
    let placement = bvh_placement(sheared.placement);
    let unscale = bvh_power_of_two(-sheared.exponents.x);
    let spread = bvh_largest(max(abs(sheared.corners[0]), abs(sheared.corners[1]))) * unscale;
    let reach = bvh_largest(abs(sheared.corners[2])) * bvh_power_of_two(sheared.exponents.y);
    let width = BVH_SEAL * (0.5 * (bvh_largest(abs(ray.origin)) + bvh_origin_shift(placement)) + max(spread, reach));
    let edge = bvh_nearest_edge(sheared.corners[0], sheared.corners[1]);
    let is_near = (bvh_word(placement.piece_address + 60u) & 1u) != 0u && edge.distance * unscale < width;
    let z = sheared.corners[2];
    let depths = select(select(z.xy, z.zx, edge.across == 1u), z.yz, edge.across == 0u);
    let depth = bvh_pin(depths.xxx + bvh_pin(edge.along * bvh_pin(depths.yyy - depths.xxx)));
    let on_edge = clamp(depth, min(depths.xxx, depths.yyy), max(depths.xxx, depths.yyy));
    let edge_t = bvh_depth_to_t(ray, sheared, BvhPair(on_edge, vec3f()), BvhPair(vec3f(1.0), vec3f()));
    // A little later, so that it loses to a neighbour in its plane that the line does cross.
    let later = max(t, edge_t);
    let ends = vec2f(1.0 - edge.along, edge.along);
    let barycentric = select(select(vec2f(ends.y, 0.0), vec2f(0.0, ends.x), edge.across == 1u), ends, edge.across == 0u);
    return bvh_hit_on(sheared, barycentric, later + abs(later) * 0x1p-22f, is_near && start <= edge_t, is_clockwise);
}

// Where a line crosses a triangle, or misses it only by rounding, from `start` on. Otherwise the id is BVH_NONE.
fn bvh_cross(ray: BvhLine, start: f32, placement_index: u32, slot: u32) -> BvhHit {
    var hit = BvhHit(vec2f(), 0.0, BVH_NONE, 0u, 0u, 0u, 0u);
    var t = 0.0;
    var is_clockwise = false;
    var is_outside = false;
    // The seal takes a second turn and shears the triangle again, which is rare, so that no registers hold it meanwhile.
    loop {
        let sheared = bvh_shear(ray, placement_index, slot);
        if is_outside {
            hit = bvh_seal(ray, start, sheared, t, is_clockwise);
            break;
        }
        let x = sheared.corners[0];
        let y = sheared.corners[1];
        let z = sheared.corners[2];
        let against = bvh_product(y.yzx, x.zxy);
        let edges = bvh_normalised(bvh_add(bvh_product(x.yzx, y.zxy), BvhPair(-against.high, -against.low)));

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
            break;
        }
        t = bvh_depth_to_t(ray, sheared, BvhPair(totals.high.xxx, totals.low.xxx), BvhPair(totals.high.yyy, totals.low.yyy));
        is_clockwise = (totals.high.y < 0.0) == (sheared.advance < 0.0);
        // With both signs the line passes outside.
        is_outside = start <= t && any(edges.high > vec3f()) && any(edges.high < vec3f());
        if !is_outside {
            hit = bvh_hit_on(sheared, abs(edges.high.yz / totals.high.y), t, start <= t, is_clockwise);
            break;
        }
    }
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
