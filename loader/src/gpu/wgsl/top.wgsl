// Traverses the top tree, nearest child first. An entry of its stack is a node, above a bit for each lane that is left.

// One plane of four children, less the origin's coordinate.
fn bvh_top_planes(address: u32, row: u32, origin: f32) -> vec4f {
    return bitcast<vec4f>(bvh_row_after(address, row)) - origin;
}

// Where the ray enters the four children from `address` on, and where it leaves them. Each gets a pad of its own, so a
// distant one blurs no other.
fn bvh_top_spans(address: u32, inverse: vec3f) -> mat2x4f {
    let o = bvh_cursor.line.origin;
    let lower = mat3x4f(bvh_top_planes(address, 0u, o.x), bvh_top_planes(address, 4u, o.y), bvh_top_planes(address, 8u, o.z));
    let upper = mat3x4f(bvh_top_planes(address, 2u, o.x), bvh_top_planes(address, 6u, o.y), bvh_top_planes(address, 10u, o.z));
    let reach = max(max(max(upper[0], upper[1]), upper[2]), -min(min(lower[0], lower[1]), lower[2]));
    let pad = reach * BVH_PAD + (bvh_largest(abs(o)) * BVH_ORIGIN_PAD + BVH_TINY);
    let a = mat3x4f((lower[0] - pad) * inverse.x, (lower[1] - pad) * inverse.y, (lower[2] - pad) * inverse.z);
    let b = mat3x4f((upper[0] + pad) * inverse.x, (upper[1] + pad) * inverse.y, (upper[2] + pad) * inverse.z);
    return mat2x4f(
        max(max(min(a[0], b[0]), min(a[1], b[1])), max(min(a[2], b[2]), vec4f(bvh_cursor.start))),
        min(min(max(a[0], b[0]), max(a[1], b[1])), min(max(a[2], b[2]), vec4f(bvh_cursor.end))),
    );
}

// Takes one entry off the stack. Returns the placement that it leads to, or BVH_NONE.
fn bvh_top_step(inverse: vec3f) -> u32 {
    let entry = bvh_pop();
    let node = bvh_word(BVH_TOP) + (entry & 0xffffff00u);
    var met = 0u;
    var nearest = BVH_FAR;
    var nearest_lane = 0u;
    // Four lanes at a time, to spare registers.
    for (var left = entry & 255u; left != 0u; left &= 0xf0u << (firstTrailingBit(left) & 4u)) {
        let first = firstTrailingBit(left) & 4u;
        let seen = (bvh_row_after(node + 4u * first, 14u) & vec4u(bvh_cursor.layers)) != vec4u();
        let spans = bvh_top_spans(node + 4u * first, inverse);
        let tested = (left >> first) & bvh_bits(seen);
        let four = tested & bvh_bits(spans[0] <= spans[1]);
        bvh_visits.nodes += countOneBits(tested);
        let entries = vec4f(
            select(BVH_FAR, spans[0].x, (four & 1u) != 0u),
            select(BVH_FAR, spans[0].y, (four & 2u) != 0u),
            select(BVH_FAR, spans[0].z, (four & 4u) != 0u),
            select(BVH_FAR, spans[0].w, (four & 8u) != 0u),
        );
        let least = min(bvh_smallest(entries.xyz), entries.w);
        nearest_lane = select(nearest_lane, first + firstTrailingBit(bvh_bits(entries == vec4f(least)) | 8u), least < nearest);
        nearest = min(nearest, least);
        met |= four << first;
    }
    var placement = BVH_NONE;
    if met != 0u {
        bvh_cursor.top_budget--;
        let later = met & ~(1u << nearest_lane);
        if later != 0u {
            bvh_push((entry & 0xffffff00u) | later);
        }
        let child = bvh_word(node + 192u + 4u * nearest_lane);
        if (child & 3u) == 3u {
            placement = (child >> 2u) | bvh_world_bit();
        } else {
            bvh_push((child << 6u) | 255u);
        }
    }
    return placement;
}

// Goes on to the nearest placement that is left, or ends the traversal.
fn bvh_next_placement() {
    let inverse = bvh_invert(bvh_cursor.line.heading, vec3f(BVH_LEAST_SLOPE));
    while bvh_piece_is_done() && bvh_cursor.state == BVH_TRAVERSING {
        if bvh_stack_size == BVH_STACK_BOTTOM {
            bvh_cursor.state = BVH_FINISHED;
        } else if bvh_cursor.top_budget < 0i || bvh_stack_size > BVH_STACK_LIMIT {
            bvh_cursor.state = BVH_CUT_SHORT;
        } else {
            let placement = bvh_top_step(inverse);
            if placement != BVH_NONE {
                bvh_enter(placement);
            }
        }
    }
}
