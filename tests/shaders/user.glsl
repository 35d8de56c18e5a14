#version 450
#extension GL_GOOGLE_include_directive : require
// An engine's own shaders, with the level in set 2.

#define BVH_BINDING(number) set = 2, binding = number
#include "bvh.glsl"

vec4 light(vec3 origin) {
    BvhRay ray = BvhRay(origin, 0.0, vec3(0.0, -1.0, 0.0), BVH_FAR);
    BvhHit hit = bvh_raycast(ray, BvhFilter(1u, BVH_CULL_MATERIAL));
    if (hit.id == BVH_NONE || bvh_is_cut_short(hit)) {
        return vec4(0.0);
    }
    BvhRay to_sun = BvhRay(bvh_corners(hit)[0] + 0.01 * bvh_normal(hit), 0.0, vec3(0.6, 0.8, 0.0), BVH_FAR);
    BvhAttributes surface = bvh_attributes(hit);
    return vec4(surface.uv, surface.shading_normal.y + bvh_material(hit), bvh_occluded(to_sun, BVH_EVERYTHING));
}

#ifdef FRAGMENT
layout(location = 0) out vec4 color;

void main() {
    color = light(gl_FragCoord.xyz);
}
#else
layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer Lights { vec4 lights[]; };

void main() {
    lights[gl_GlobalInvocationID.x] = light(vec3(gl_GlobalInvocationID));
}
#endif
