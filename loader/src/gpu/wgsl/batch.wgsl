// Entry points that answer a buffer of rays, a thread for each.

@group(BVH_BATCH_GROUP) @binding(0) var<uniform> bvh_batch_filter: BvhFilter;
@group(BVH_BATCH_GROUP) @binding(1) var<storage, read> bvh_batch_rays: array<BvhRay>;
@group(BVH_BATCH_GROUP) @binding(2) var<storage, read_write> bvh_batch_hits: array<BvhHit>;
@group(BVH_BATCH_GROUP) @binding(3) var<storage, read_write> bvh_batch_occluded: array<u32>;

@compute @workgroup_size(BVH_WORKGROUP)
fn bvh_raycast_batch(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < arrayLength(&bvh_batch_rays) {
        bvh_batch_hits[thread.x] = bvh_raycast(bvh_batch_rays[thread.x], bvh_batch_filter);
    }
}

@compute @workgroup_size(BVH_WORKGROUP)
fn bvh_occluded_batch(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < arrayLength(&bvh_batch_rays) {
        let hit = bvh_search(bvh_batch_rays[thread.x], bvh_batch_filter, true);
        bvh_batch_occluded[thread.x] = select(u32(bvh_cursor.state == BVH_BLOCKED), 2u, bvh_is_cut_short(hit));
    }
}
