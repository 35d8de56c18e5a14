// Traverses a piece through any layout's view, nearest child first, with a stack of links to nodes and leaves.

const BVH_WORDS_A_LEVEL = BVH_WIDTH - 1u;
const BVH_SORTS_PLANES = false;

// What is next in the current piece, or BVH_NONE, which also lies under the piece's stack.
var<private> bvh_link: u32;

fn bvh_leave_piece() {
    bvh_link = BVH_NONE;
}

fn bvh_start_piece(piece: BvhPiece) {
    bvh_link = bvh_view_root(piece);
    if bvh_link != BVH_NONE {
        bvh_push(BVH_NONE);
    }
}

fn bvh_piece_is_done() -> bool {
    return bvh_link == BVH_NONE;
}

// Where the ray enters a child's box and where it leaves it, within its range.
fn bvh_span(child: BvhChild) -> vec2f {
    let lower = child.lower * bvh_cursor.ray.scale + bvh_cursor.ray.lower_offset;
    let upper = child.upper * bvh_cursor.ray.scale + bvh_cursor.ray.upper_offset;
    return vec2f(max(bvh_largest(min(lower, upper)), bvh_cursor.start), min(bvh_smallest(max(lower, upper)), bvh_cursor.end));
}

// Returns the child to visit first, or BVH_NONE, and keeps the others for later.
fn bvh_open(node: u32) -> u32 {
    var next = BVH_NONE;
    if BVH_WIDTH == 2u {
        let left = bvh_view_child(bvh_cursor.piece, node, 0u);
        let right = bvh_view_child(bvh_cursor.piece, node, 1u);
        let to_left = bvh_span(left);
        let to_right = bvh_span(right);
        let meets_left = to_left.x <= to_left.y;
        let meets_right = to_right.x <= to_right.y;
        // What a ray leaves last is likelier to be a wall that stops it than what lies around its origin.
        let prefers_right = select((to_right.x < to_left.x), (to_right.y > to_left.y), bvh_cursor.any_hit);
        let right_first = meets_right && (prefers_right || !meets_left);
        if meets_left && meets_right {
            bvh_push(select(right.link, left.link, right_first));
        }
        next = select(select(BVH_NONE, left.link, meets_left), right.link, right_first);
    } else {
        var nearest = BVH_FAR;
        for (var lane = 0u; lane < BVH_WIDTH; lane++) {
            let child = bvh_view_child(bvh_cursor.piece, node, lane);
            let span = bvh_span(child);
            if child.link != BVH_NONE && span.x <= span.y {
                if next != BVH_NONE {
                    bvh_push(select(child.link, next, span.x < nearest));
                }
                next = select(next, child.link, span.x < nearest);
                nearest = min(nearest, span.x);
            }
        }
    }
    return next;
}

fn bvh_open_if_node() {
    if (bvh_link & 63u) == 0u {
        bvh_cursor.budget--;
        bvh_visits.nodes += BVH_WIDTH;
        bvh_link = bvh_open(bvh_link >> 6u);
        if bvh_link == BVH_NONE {
            bvh_link = bvh_pop();
        }
    }
}

// Opens nodes and tests a triangle, or does what of that is next. A ray meets more binary nodes than triangles.
fn bvh_step() {
    bvh_open_if_node();
    if BVH_WIDTH == 2u {
        bvh_open_if_node();
    }
    if (bvh_link & 63u) != 0u && bvh_link != BVH_NONE {
        bvh_visits.triangles++;
        let triangle = bvh_view_triangle(bvh_cursor.piece, bvh_link >> 6u);
        let ab = triangle.b - triangle.a;
        let ac = triangle.c - triangle.a;
        bvh_screen(bvh_fan(triangle.a, max(abs(ab), abs(ac))), ab, ac, bvh_link >> 6u, triangle.id, triangle.flipped);
        // The leaf starts one later, and holds one fewer.
        bvh_link += 63u;
        if (bvh_link & 63u) == 0u {
            bvh_link = bvh_pop();
        }
    }
}
