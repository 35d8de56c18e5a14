// Traverses a piece of `gpu8` (Ylitie, Karras and Laine 2017). The children of one node that are still to be visited
// are one group, which is one entry of the stack, and their lanes give their order for any direction, without sorting.

const BVH_WIDTH = 8u;
const BVH_WORDS_A_LEVEL = 2u;
const BVH_SORTS_PLANES = true;

// What is left of the node that was last opened.
struct BvhGroup {
    first_child: u32,
    // From the lowest byte: the leaves to test; the nodes to open, the first of them highest; and the node's own masks
    // of its leaves and its nodes. A group with nothing left lies under the piece's stack.
    lanes: u32,
    first_quad: u32,
}

var<private> bvh_group: BvhGroup;

fn bvh_leave_piece() {
    bvh_group.lanes = 0u;
}

fn bvh_start_piece(piece: BvhPiece) {
    bvh_push(0u);
    bvh_push(0u);
    bvh_group = BvhGroup(0u, 0x8000u, 0u);
}

fn bvh_piece_is_done() -> bool {
    return (bvh_group.lanes & 0xffffu) == 0u;
}

fn bvh_planes(word: u32) -> vec4f {
    return vec4f((vec4u(word) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u));
}

// A bit for each of four boxes that the ray meets. Each word has one of their planes, a byte each.
fn bvh_meet_four(near: vec3u, far: vec3u, scale: vec3f, to_near: vec3f, to_far: vec3f, first_bit: u32) -> u32 {
    let entry = max(
        max(bvh_planes(near.x) * scale.x + to_near.x, bvh_planes(near.y) * scale.y + to_near.y),
        max(bvh_planes(near.z) * scale.z + to_near.z, vec4f(bvh_cursor.start)),
    );
    let exit = min(
        min(bvh_planes(far.x) * scale.x + to_far.x, bvh_planes(far.y) * scale.y + to_far.y),
        min(bvh_planes(far.z) * scale.z + to_far.z, vec4f(bvh_cursor.end)),
    );
    return bvh_bits(entry <= exit) << first_bit;
}

// Moves bit `i` of a byte to bit `i ^ octant`.
fn bvh_reorder(bits: u32, octant: u32) -> u32 {
    let by_x = ((bits << (octant & 1u)) & 0xaau) | ((bits >> (octant & 1u)) & 0x55u);
    let by_y = ((by_x << (octant & 2u)) & 0xccu) | ((by_x >> (octant & 2u)) & 0x33u);
    return ((by_y << (octant & 4u)) & 0xf0u) | ((by_y >> (octant & 4u)) & 0x0fu);
}

// Replaces the group by that of its first node, and keeps the rest for later.
fn bvh_open() {
    bvh_cursor.budget--;
    bvh_visits.nodes += BVH_WIDTH;
    let ray = bvh_cursor.ray;
    let backwards = ray.scale < vec3f();
    // Nearest first. But if any hit will do, what is far is likelier to be a wall that stops the ray.
    let octant = bvh_bits(vec4(backwards, false)) ^ select(7u, 0u, bvh_cursor.any_hit);
    let bit = firstLeadingBit(bvh_group.lanes & 0xffffu);
    let rest = bvh_group.lanes ^ (1u << bit);
    if (rest & 0xffffu) != 0u {
        bvh_push(bvh_group.first_child);
        bvh_push(rest);
    }
    let before = (rest >> 24u) & ((1u << ((bit ^ octant) & 7u)) - 1u);
    let address = bvh_cursor.piece.starts.x;
    let row = (bvh_group.first_child + countOneBits(before)) * 5u;
    let head = bvh_row_after(address, row);
    let links = bvh_row_after(address, row + 1u);
    let stored_x = bvh_row_after(address, row + 2u);
    let stored_y = bvh_row_after(address, row + 3u);
    let stored_z = bvh_row_after(address, row + 4u);

    let x = select(stored_x, stored_x.zwxy, backwards.x);
    let y = select(stored_y, stored_y.zwxy, backwards.y);
    let z = select(stored_z, stored_z.zwxy, backwards.z);
    let scale = bitcast<vec3f>(vec3u(head.w << 16u, head.w & 0xffff0000u, links.w)) * ray.scale;
    let to_near = bitcast<vec3f>(head.xyz) * ray.scale + ray.lower_offset;
    let to_far = bitcast<vec3f>(head.xyz) * ray.scale + ray.upper_offset;
    let met = bvh_meet_four(vec3u(x.x, y.x, z.x), vec3u(x.z, y.z, z.z), scale, to_near, to_far, 0u)
        | bvh_meet_four(vec3u(x.y, y.y, z.y), vec3u(x.w, y.w, z.w), scale, to_near, to_far, 4u);
    let nodes = bvh_reorder(met & (links.z >> 8u), octant);
    bvh_group = BvhGroup(links.x, (met & links.z) | (nodes << 8u) | (links.z << 16u), links.y);
}

fn bvh_test_quad() {
    bvh_visits.triangles += 2u;
    let lanes = bvh_group.lanes;
    let quad = bvh_group.first_quad + countOneBits((lanes >> 16u) & ~lanes & (lanes - 1u));
    bvh_group.lanes &= lanes - 1u;
    let address = bvh_cursor.piece.starts.y;
    let a = bvh_row_after(address, quad * 4u);
    let b = bvh_row_after(address, quad * 4u + 1u);
    let c = bvh_row_after(address, quad * 4u + 2u);
    let d = bvh_row_after(address, quad * 4u + 3u);
    let corner = bitcast<vec3f>(a.xyz);
    let ab = bitcast<vec3f>(b.xyz) - corner;
    let ac = bitcast<vec3f>(c.xyz) - corner;
    let ad = bitcast<vec3f>(d.xyz) - corner;
    let fan = bvh_fan(corner, max(max(abs(ab), abs(ac)), abs(ad)));
    bvh_screen(fan, ab, ac, 2u * quad, b.w, (a.w & 4u) != 0u);
    if d.w != BVH_NONE {
        bvh_screen(fan, ac, ad, 2u * quad + 1u, d.w, (a.w & 0x400u) != 0u);
    }
}

// Opens a node and tests a quad, or does the one of those that is next.
fn bvh_step() {
    if (bvh_group.lanes & 0xffu) == 0u {
        bvh_open();
    }
    if (bvh_group.lanes & 0xffu) != 0u {
        bvh_test_quad();
    }
    if bvh_piece_is_done() {
        bvh_group.lanes = bvh_pop();
        bvh_group.first_child = bvh_pop();
    }
}

fn bvh_view_triangle(piece: BvhPiece, slot: u32) -> BvhTriangle {
    let second = slot & 1u;
    let row = (slot >> 1u) * 4u;
    let first = bvh_row_after(piece.starts.y, row);
    let next = bvh_row_after(piece.starts.y, row + second + 1u);
    let last = bvh_row_after(piece.starts.y, row + second + 2u);
    let flags = first.w >> (8u * second);
    let a = bitcast<vec3f>(first.xyz);
    let b = bitcast<vec3f>(next.xyz);
    let c = bitcast<vec3f>(last.xyz);
    let once = (flags & 1u) != 0u;
    let twice = (flags & 2u) != 0u;
    return BvhTriangle(
        select(select(a, b, once), c, twice),
        select(select(b, c, once), a, twice),
        select(select(c, a, once), b, twice),
        select(next.w, last.w, second != 0u),
        (flags & 4u) != 0u,
    );
}
