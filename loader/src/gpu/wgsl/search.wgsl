// Answers a ray: traverses the level to gather contenders, and then decides among them.
//
// The dear test, `bvh_cross`, runs after the traversal, when neighbouring threads have finished too and can run it
// together.
// The two share little state, so a thread needs the registers of one of them and not of both.

// The nodes whose boxes this thread's rays have been tested against, and the triangles that they have screened and
// decided. They cost nothing in a shader that does not read them.
struct BvhVisits {
    nodes: u32,
    triangles: u32,
    crossings: u32,
}

const BVH_TRAVERSING = 0u;
const BVH_FINISHED = 1u;
// Any hit will do, and one is certain.
const BVH_BLOCKED = 2u;
const BVH_CUT_SHORT = 3u;

struct BvhCursor {
    line: BvhLine,
    start: f32,
    end: f32,
    layers: u32,
    cull: u32,
    // Whether the level has cut-outs, and the ray passes through them.
    has_holes: bool,
    any_hit: bool,
    state: u32,
    // The steps that are left. Only a malformed tree, whose children loop or are shared, runs out.
    top_budget: i32,
    budget: i32,
    placement: u32,
    piece: BvhPiece,
    ray: BvhLocalRay,
}

var<private> bvh_visits: BvhVisits;
var<private> bvh_cursor: BvhCursor;

// Starts on a placement's piece, unless the filter leaves it out.
fn bvh_enter(index: u32) {
    let placement = bvh_placement(index);
    if (placement.layers & bvh_cursor.layers) != 0u && !bvh_is_skipped(placement.part) {
        bvh_cursor.placement = index;
        bvh_cursor.budget = i32(min(bvh_word(placement.piece_address + 28u), bvh_word(BVH_NODE_COUNT)));
        bvh_contenders.latest = BVH_NONE;
        bvh_start_piece(bvh_piece(placement));
    }
}

fn bvh_is_within_bounds() -> bool {
    return bvh_cursor.budget >= 0i && bvh_stack_size <= BVH_STACK_LIMIT;
}

fn bvh_may_go_on() -> bool {
    return bvh_cursor.state == BVH_TRAVERSING && !bvh_contenders_are_full();
}

// Goes on to a piece if it is in none, and traverses it until it is done or the contenders must be decided.
fn bvh_advance() {
    if BVH_HAS_TOP {
        bvh_next_placement();
    }
    if !bvh_piece_is_done() {
        // Worked out afresh, so that nothing holds it in the top tree or in `bvh_cross`.
        let placement = bvh_placement(bvh_cursor.placement);
        bvh_cursor.piece = bvh_piece(placement);
        bvh_cursor.ray = bvh_local_ray(bvh_cursor.line.origin, bvh_cursor.line.heading, placement);
        while !bvh_piece_is_done() && bvh_may_go_on() && bvh_is_within_bounds() {
            bvh_step();
        }
    }
    if bvh_cursor.state == BVH_TRAVERSING {
        if bvh_piece_is_done() && bvh_stack_size == BVH_STACK_BOTTOM {
            bvh_cursor.state = BVH_FINISHED;
        } else if !bvh_is_within_bounds() || (bvh_piece_is_done() && !BVH_HAS_TOP) {
            // A malformed link can look like the end of a piece, and then nothing would take the rest of the stack.
            bvh_cursor.state = BVH_CUT_SHORT;
        }
    }
}

// The one filter of hits. `bvh_surely_counts` may only foretell it.
fn bvh_counts(hit: BvhHit) -> bool {
    let front_face = hit.front_face != 0u;
    return !bvh_is_culled(bvh_cursor.cull, front_face)
        && (!bvh_depends_on_material(bvh_cursor.cull, front_face) || bvh_is_double_sided(hit.placement, hit.id))
        && !(BVH_HAS_CUTOUTS && bvh_cursor.has_holes && bvh_is_hole(hit))
        && bvh_accepts(hit);
}

// Whether any hit counts on a side that is not culled, of the current piece's triangle with this stored id.
fn bvh_surely_counts(front_face: bool, id: u32) -> bool {
    return BVH_OWN_FILTERS == 0u && !bvh_depends_on_material(bvh_cursor.cull, front_face)
        && !(BVH_HAS_CUTOUTS && bvh_cursor.has_holes
            && bvh_cutout(bvh_table_of(bvh_cursor.placement), bvh_placement(bvh_cursor.placement).first_id + id) != 0u);
}

// Takes the contenders, and returns the one that is the nearest hit in the range.
fn bvh_decide(range: vec2f) -> BvhHit {
    var best = BvhHit(vec2f(), range.y, BVH_NONE, 0u, 0u, 0u, 0u);
    while bvh_contenders.count != 0u {
        bvh_contenders.count--;
        bvh_visits.crossings++;
        let contender = bvh_contender(bvh_contenders.count);
        let hit = bvh_cross(bvh_cursor.line, range.x, contender.x, contender.y);
        let wins_ties = hit.id < best.id || (BVH_HAS_FILES && hit.id == best.id && hit.placement < best.placement);
        let is_better = hit.t < best.t || (hit.t == best.t && wins_ties);
        if hit.id != BVH_NONE && is_better && bvh_counts(hit) {
            best = hit;
        }
    }
    return best;
}

// A compiler may assume that no float is infinite or a NaN, so these look at the bits.
fn bvh_is_sound(ray: BvhRay) -> bool {
    let origin = bitcast<vec3u>(ray.origin) & vec3u(0x7fffffffu);
    let direction = bitcast<vec3u>(ray.direction) & vec3u(0x7fffffffu);
    let range = bitcast<vec2u>(vec2f(ray.min, ray.max)) & vec2u(0x7fffffffu);
    return all(origin <= vec3u(0x72000000u)) && all(direction < vec3u(0x7f800000u))
        && any(direction >= vec3u(0x00800000u)) && all(range <= vec2u(0x7f800000u));
}

fn bvh_finite(x: f32) -> f32 {
    let bits = bitcast<u32>(x);
    return bitcast<f32>(bits - u32((bits & 0x7fffffffu) == 0x7f800000u));
}

fn bvh_start(ray: BvhRay, range: vec2f, seen: BvhFilter, any_hit: bool) {
    let exponent = bvh_exponent(bvh_largest(abs(ray.direction)));
    bvh_zero = bvh_word(BVH_ZERO);
    bvh_cursor.line = BvhLine(ray.origin, exponent, ray.direction * bvh_power_of_two(-exponent));
    bvh_cursor.layers = seen.layers;
    bvh_cursor.cull = bvh_simplest_cull(seen.cull & 3u);
    bvh_cursor.has_holes = (seen.cull & BVH_NO_ALPHA) == 0u && (bvh_word(BVH_NEEDS) & 16u) != 0u;
    bvh_contenders = BvhContenders(0u, BVH_FAR, BVH_NONE);
    // No triangle is further than this, and distances stay below BVH_FAR.
    let horizon = bvh_power_of_two(min(110 - exponent, 127));
    let distances = clamp(range, vec2f(-horizon), vec2f(horizon)) * bvh_power_of_two(exponent);
    bvh_cursor.start = distances.x;
    bvh_cursor.end = distances.y;
    bvh_cursor.any_hit = any_hit;
    bvh_cursor.state = BVH_TRAVERSING;
    bvh_cursor.top_budget = i32(2u * bvh_word(BVH_PLACEMENT_COUNT));
    bvh_cursor.budget = 0i;
    bvh_stack_size = BVH_STACK_BOTTOM;
    bvh_leave_piece();
    if (bvh_word(BVH_NEEDS) & ~BVH_FEATURES) != 0u {
        bvh_cursor.state = BVH_CUT_SHORT;
    } else if !bvh_is_sound(ray) || range.x > range.y {
        bvh_cursor.state = BVH_FINISHED;
    } else if BVH_HAS_TOP && bvh_word(BVH_PLACEMENT_COUNT) > 1u {
        bvh_push(255u);
    } else {
        bvh_enter(0u);
    }
}

// Decides among the contenders, and leaves only the winner. It is decided again if the traversal goes on, which is
// rare, and spares the traversal from carrying its hit.
fn bvh_narrow(range: vec2f) -> BvhHit {
    if bvh_cursor.state == BVH_BLOCKED {
        bvh_contenders.count = 0u;
    }
    let best = bvh_decide(range);
    bvh_contenders = BvhContenders(0u, BVH_FAR, BVH_NONE);
    if best.id != BVH_NONE {
        bvh_cursor.state = select(bvh_cursor.state, BVH_BLOCKED, bvh_cursor.any_hit);
        bvh_cursor.end = min(bvh_cursor.end, best.t * bvh_power_of_two(bvh_cursor.line.exponent));
        bvh_add_contender(best.placement, best.slot, bvh_cursor.end);
    }
    return best;
}

// Some versions of lavapipe give a thread 65,535 turns of all its loops together, and then run each loop only once.
fn bvh_loops_still_repeat() -> bool {
    var turns = bvh_zero;
    while turns < 2u {
        turns++;
    }
    return turns == 2u;
}

fn bvh_search(ray: BvhRay, seen: BvhFilter, any_hit: bool) -> BvhHit {
    let range = vec2f(bvh_finite(ray.min), bvh_finite(ray.max));
    bvh_start(ray, range, seen, any_hit);
    var best: BvhHit;
    loop {
        loop {
            bvh_advance();
            if !BVH_HAS_TOP || !bvh_may_go_on() {
                break;
            }
        }
        best = bvh_narrow(range);
        if bvh_cursor.state != BVH_TRAVERSING {
            break;
        }
    }
    if bvh_cursor.state == BVH_CUT_SHORT || !bvh_loops_still_repeat() {
        best = BvhHit(vec2f(), 0.0, 0u, BVH_NONE, 0u, 0u, 0u);
    }
    return best;
}

// The nearest hit. Of several at one t, the triangle with the lowest id.
fn bvh_raycast(ray: BvhRay, seen: BvhFilter) -> BvhHit {
    return bvh_search(ray, seen, false);
}

// Whether the ray hits anything, or its traversal was cut short. Quicker than `bvh_raycast`.
fn bvh_occluded(ray: BvhRay, seen: BvhFilter) -> bool {
    return bvh_search(ray, seen, true).id != BVH_NONE || bvh_cursor.state == BVH_BLOCKED;
}
