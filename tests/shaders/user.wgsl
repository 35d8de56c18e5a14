// An engine's own shaders. The include goes in front of them, with the level at group 2.

@group(0) @binding(0) var<storage, read_write> lights: array<vec4f>;

fn light(origin: vec3f) -> vec4f {
    let ray = BvhRay(origin, 0.0, vec3f(0.0, -1.0, 0.0), BVH_FAR);
    let hit = bvh_raycast(ray, BvhFilter(1u, BVH_CULL_MATERIAL));
    if hit.id == BVH_NONE || bvh_is_cut_short(hit) {
        return vec4f();
    }
    let to_sun = BvhRay(bvh_corners(hit)[0] + 0.01 * bvh_normal(hit), 0.0, vec3f(0.6, 0.8, 0.0), BVH_FAR);
    let surface = bvh_attributes(hit);
    return vec4f(surface.uv, surface.shading_normal.y + f32(bvh_material(hit)), f32(bvh_occluded(to_sun, BVH_EVERYTHING)));
}

@compute @workgroup_size(64)
fn compute(@builtin(global_invocation_id) thread: vec3u) {
    lights[thread.x] = light(vec3f(thread));
}

@vertex
fn vertex() -> @builtin(position) vec4f {
    return vec4f();
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return light(pixel.xyz);
}
