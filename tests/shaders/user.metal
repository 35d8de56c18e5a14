// An engine's own shaders.

#include "bvh.metal"

static metal::float4 light(BvhLevel level, metal::float3 origin) {
    BvhRay ray = {origin, 0.0f, metal::float3(0.0f, -1.0f, 0.0f), BVH_FAR};
    BvhHit hit = bvh_raycast(level, ray, BvhFilter{1u, BVH_CULL_MATERIAL});
    if (hit.id == BVH_NONE || bvh_is_cut_short(hit)) {
        return metal::float4(0.0f);
    }
    BvhRay onward = {bvh_corners(level, hit)[0], 0.01f, bvh_normal(level, hit), BVH_FAR};
    BvhAttributes surface = bvh_attributes(level, hit);
    return metal::float4(surface.uv, float(bvh_material(level, hit)), float(bvh_occluded(level, onward, BVH_EVERYTHING)));
}

kernel void compute(device const metal::uint4 *memory [[buffer(0)]], constant uint &bytes [[buffer(1)]],
                    device metal::float4 *lights [[buffer(2)]], uint index [[thread_position_in_grid]]) {
    lights[index] = light(BvhLevel{{memory}, {bytes}}, metal::float3(index));
}

fragment metal::float4 shade(device const metal::uint4 *memory [[buffer(0)]], constant uint &bytes [[buffer(1)]],
                             metal::float4 pixel [[position]]) {
    return light(BvhLevel{{memory}, {bytes}}, metal::float3(pixel));
}
