// An engine's own shaders, with the level in space 2.

#include "bvh.hlsl"

RWStructuredBuffer<float4> lights : register(u0);

float4 light(float3 origin) {
    BvhRay ray = {origin, 0.0, float3(0.0, -1.0, 0.0), BVH_FAR};
    BvhFilter seen = {1u, BVH_CULL_MATERIAL};
    BvhHit hit = bvh_raycast(ray, seen);
    if (hit.id == BVH_NONE || bvh_is_cut_short(hit)) {
        return 0.0;
    }
    BvhRay to_sun = {bvh_corners(hit)[0] + 0.01 * bvh_normal(hit), 0.0, float3(0.6, 0.8, 0.0), BVH_FAR};
    BvhAttributes surface = bvh_attributes(hit);
    return float4(surface.uv, surface.shading_normal.y + bvh_material(hit), float(bvh_occluded(to_sun, BVH_EVERYTHING)));
}

[numthreads(64, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID) {
    lights[thread.x] = light(float3(thread));
}

float4 fragment(float4 pixel : SV_Position) : SV_Target {
    return light(pixel.xyz);
}
