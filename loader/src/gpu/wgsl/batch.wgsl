// Entry points that answer a buffer of rays.
//
// A wave takes as long as its longest ray, which is some three times the mean. So in a large batch a workgroup has
// several rays for each thread, and a thread that has finished one takes the next (Aila and Laine 2009).

@group(BVH_BATCH_GROUP) @binding(0) var<uniform> bvh_batch_filter: BvhFilter;
@group(BVH_BATCH_GROUP) @binding(1) var<storage, read> bvh_batch_rays: array<BvhRay>;
@group(BVH_BATCH_GROUP) @binding(2) var<storage, read_write> bvh_batch_hits: array<BvhHit>;
@group(BVH_BATCH_GROUP) @binding(3) var<storage, read_write> bvh_batch_occluded: array<u32>;

// A batch is spread over at least this many threads, which fill a large GPU.
const BVH_LEAST_THREADS = 131072u;
const BVH_MOST_RAYS_A_THREAD = 8u;

var<workgroup> bvh_next_ray: atomic<u32>;

// The first of a workgroup's rays and the end of them. There are none for the last groups of a large batch.
fn bvh_share(group: u32, answers: u32) -> vec2u {
    let count = min(arrayLength(&bvh_batch_rays), answers);
    let size = BVH_WORKGROUP * clamp(count / BVH_LEAST_THREADS, 1u, BVH_MOST_RAYS_A_THREAD);
    return min(vec2u(group, group + 1u) * size, vec2u(count));
}

// Takes a few steps with a ray, and returns whether its walk has ended. It then has two contenders at most.
fn bvh_take_turn(share: vec2u, index: u32, is_new: bool, any_hit: bool) -> bool {
    if is_new {
        bvh_start(bvh_batch_rays[index], bvh_batch_filter, any_hit);
    }
    // With no ray to take next, there is no reason to stop early.
    bvh_advance(select(BVH_STEPS_A_TURN, BVH_NONE, share.y - share.x <= BVH_WORKGROUP));
    if bvh_contenders_are_full() || (any_hit && bvh_walk.state == BVH_FINISHED && bvh_contenders.count != 0u) {
        bvh_narrow(bvh_range(bvh_batch_rays[index]));
    }
    return bvh_walk.state != BVH_WALKING;
}

@compute @workgroup_size(BVH_WORKGROUP)
fn bvh_raycast_batch(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let share = bvh_share(group.x, arrayLength(&bvh_batch_hits));
    // Until a ray's answer is written, what stands in its place says that it was cut short.
    for (var index = share.x + thread; index < share.y; index += BVH_WORKGROUP) {
        bvh_batch_hits[index] = bvh_cut_short();
    }
    atomicStore(&bvh_next_ray, share.x + BVH_WORKGROUP);
    workgroupBarrier();
    storageBarrier();

    var is_new = true;
    for (var index = share.x + thread; index < share.y;) {
        is_new = bvh_take_turn(share, index, is_new, false);
        if is_new {
            if !bvh_was_cut_short() {
                // The contenders wait here, and `t` is one more than their number.
                let first = bvh_contender(0u);
                let second = bvh_contender(1u);
                let count = f32(bvh_contenders.count + 1u);
                bvh_batch_hits[index] = BvhHit(vec2f(), count, first.x & 0x7fffffffu, BVH_NONE, first.y, second.x, second.y);
            }
            index = atomicAdd(&bvh_next_ray, 1u);
        }
    }
    storageBarrier();

    // All threads decide together.
    for (var index = share.x + thread; index < share.y; index += BVH_WORKGROUP) {
        let waiting = bvh_batch_hits[index];
        let ray = bvh_batch_rays[index];
        if waiting.t != 0.0 {
            bvh_aim(ray, bvh_batch_filter);
            bvh_add_contender(waiting.id, waiting.slot, 0.0);
            bvh_add_contender(waiting.front_face, waiting.mirrored, 0.0);
            bvh_contenders.count = u32(waiting.t) - 1u;
            let hit = bvh_decide(bvh_range(ray));
            if bvh_loops_still_repeat() {
                bvh_batch_hits[index] = hit;
            }
        }
    }
}

@compute @workgroup_size(BVH_WORKGROUP)
fn bvh_occluded_batch(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let share = bvh_share(group.x, arrayLength(&bvh_batch_occluded));
    for (var index = share.x + thread; index < share.y; index += BVH_WORKGROUP) {
        bvh_batch_occluded[index] = 2u;
    }
    atomicStore(&bvh_next_ray, share.x + BVH_WORKGROUP);
    workgroupBarrier();
    storageBarrier();

    var is_new = true;
    for (var index = share.x + thread; index < share.y;) {
        is_new = bvh_take_turn(share, index, is_new, true);
        if is_new {
            if !bvh_was_cut_short() {
                bvh_batch_occluded[index] = u32(bvh_walk.state == BVH_BLOCKED);
            }
            index = atomicAdd(&bvh_next_ray, 1u);
        }
    }
}
