// A user's own shader around bvhcook's, with the baseline's entry points. The benchmark puts ANY_HIT in front.

struct Hit { barycentric: vec2f, t: f32, id: u32 }

@group(1) @binding(0) var<storage, read> rays: array<BvhRay>;
@group(1) @binding(1) var<storage, read_write> hits: array<Hit>;

fn answer(ray: BvhRay) -> Hit {
    if ANY_HIT {
        return Hit(vec2f(), 0.0, select(BVH_NONE, 0u, bvh_occluded(ray, BVH_EVERYTHING)));
    }
    let hit = bvh_raycast(ray, BVH_EVERYTHING);
    return Hit(hit.barycentric, hit.t, hit.id);
}

@compute @workgroup_size(64)
fn trace(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < arrayLength(&rays) {
        hits[thread.x] = answer(rays[thread.x]);
    }
}

// A triangle that is screened and then decided counts twice.
@compute @workgroup_size(64)
fn count(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < arrayLength(&rays) {
        let hit = answer(rays[thread.x]);
        hits[thread.x] = Hit(vec2f(vec2u(bvh_visits.nodes, bvh_visits.triangles + bvh_visits.crossings)), hit.t, hit.id);
    }
}
