// A thread's one array: the contenders, and above them the stack of the top tree and then of a piece.
//
// A compiler keeps a small array in registers, where each access selects among all of them and few waves fit. Mesa's
// moves one of more than 64 words to memory.

const BVH_MOST_CONTENDERS = 4u;
const BVH_CONTENDER_WORDS = select(1u, 2u, BVH_HAS_TOP);
const BVH_STACK_BOTTOM = BVH_MOST_CONTENDERS * BVH_CONTENDER_WORDS;
// No valid tree fills more, and a traversal that does is cut short.
const BVH_STACK_LIMIT = BVH_STACK_BOTTOM + BVH_TOP_DEPTH + BVH_PIECE_DEPTH * BVH_WORDS_A_LEVEL;
// With room for what is pushed between two looks at the limit.
const BVH_STACK_WORDS = max(65u, BVH_STACK_LIMIT + 3u + 2u * BVH_WORDS_A_LEVEL);

// Triangles that may be the answer.
struct BvhContenders {
    count: u32,
    // None of them is nearer.
    nearest: f32,
    // The stored id of the latest, which a split may have put in the next leaf too.
    latest: u32,
}

var<private> bvh_contenders: BvhContenders;
var<private> bvh_stack: array<u32, BVH_STACK_WORDS>;
var<private> bvh_stack_size: u32;

fn bvh_push(word: u32) {
    bvh_stack[bvh_stack_size] = word;
    bvh_stack_size++;
}

fn bvh_pop() -> u32 {
    bvh_stack_size--;
    return bvh_stack[bvh_stack_size];
}

fn bvh_add_contender(placement: u32, slot: u32, nearest: f32) {
    let count = bvh_contenders.count;
    bvh_stack[count * BVH_CONTENDER_WORDS] = slot;
    if BVH_HAS_TOP {
        bvh_stack[count * BVH_CONTENDER_WORDS + 1u] = placement;
    }
    bvh_contenders.nearest = select(min(bvh_contenders.nearest, nearest), nearest, count == 0u);
    bvh_contenders.count++;
}

// One step of a traversal may add two.
fn bvh_contenders_are_full() -> bool {
    return bvh_contenders.count > BVH_MOST_CONTENDERS - 2u;
}

// Its placement and its slot.
fn bvh_contender(index: u32) -> vec2u {
    let at = index * BVH_CONTENDER_WORDS;
    return vec2u(select(0u, bvh_stack[at + 1u], BVH_HAS_TOP), bvh_stack[at]);
}
