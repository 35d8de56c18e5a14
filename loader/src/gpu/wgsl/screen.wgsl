// The quick test of triangles, after Möller and Trumbore (1997), with a bound on its error. It keeps the few that may
// be the answer, the contenders, for `bvh_cross`.

// 448 roundings: this test moves an edge function by at most 76 of them, the shear of `bvh_cross` by 48, and its seal
// by 304.
const BVH_BLUR = 0x1.cp-16f;
// From here on the products below could leave the range of a float, so every triangle is in doubt.
const BVH_MOST_BLUR = 0x1p13f;

// What the triangles around one corner share.
struct BvhFan {
    from_corner: vec3f,
    moment: vec3f,
    // No edge from the corner is longer on any axis.
    size: f32,
    // The error of an edge function, for a heading of length 1.
    blur: f32,
    in_range: bool,
}

fn bvh_fan(corner: vec3f, longest: vec3f) -> BvhFan {
    let from_corner = bvh_cursor.ray.origin - corner;
    let size = bvh_largest(longest);
    // Without transforms, the ray's blur is only its origin's. To bound that afresh spares the traversal a register.
    let of_ray = select(dot(abs(bvh_cursor.ray.origin), vec3f(8.0 * BVH_ORIGIN_PAD)), bvh_cursor.ray.blur, BVH_HAS_TRANSFORMS);
    let blur = (bvh_largest(abs(from_corner)) + size) * BVH_BLUR + of_ray;
    let moment = cross(from_corner, bvh_cursor.ray.heading);
    return BvhFan(from_corner, moment, size, blur * size, size >= 0x1p-30f && blur < BVH_MOST_BLUR);
}

// Tests the triangle with these edges from the fan's corner.
fn bvh_screen(fan: BvhFan, ab: vec3f, ac: vec3f, slot: u32, id: u32, flipped: bool) {
    let normal = cross(ab, ac);
    let area = -dot(bvh_cursor.ray.heading, normal);
    let v = dot(ac, fan.moment);
    let w = -dot(ab, fan.moment);
    let edges = vec3f(area - v - w, v, w);
    // How far the edge functions are from agreeing in sign.
    let inside = max(bvh_smallest(edges), -bvh_largest(edges));
    let margin = fan.blur * bvh_cursor.ray.speed;
    if inside >= -margin || !fan.in_range {
        let over_area = 1.0 / max(abs(area), bvh_cursor.ray.speed * fan.size * fan.size * 0x1p-24f);
        let distance = dot(fan.from_corner, normal) * select(over_area, -over_area, area < 0.0);
        let spread = fan.blur * fan.size * over_area;
        let span = select(vec2f(-BVH_FAR, BVH_FAR), vec2f(distance - spread, distance + spread), fan.in_range);
        bvh_contend(span, inside > margin && fan.in_range, (area > 0.0) != flipped, slot, id);
    }
}

// If the ray crosses the triangle, it does so within `span`. Only if it surely `crosses` is the side known.
fn bvh_contend(span: vec2f, crosses: bool, front_face: bool, slot: u32, id: u32) {
    let is_culled = crosses && bvh_is_culled(bvh_cursor.cull, front_face);
    if span.x <= bvh_cursor.end && span.y >= bvh_cursor.start && id != bvh_contenders.latest && !is_culled {
        let is_hit = crosses && bvh_cursor.start < span.x && span.y < bvh_cursor.end && bvh_surely_counts(front_face, id);
        if is_hit && bvh_cursor.any_hit {
            bvh_cursor.state = BVH_BLOCKED;
        } else {
            bvh_cursor.end = select(bvh_cursor.end, span.y, is_hit);
            if bvh_cursor.end < bvh_contenders.nearest {
                bvh_contenders.count = 0u;
            }
            bvh_add_contender(bvh_cursor.placement, slot, span.x);
            bvh_contenders.latest = id;
        }
    }
}
