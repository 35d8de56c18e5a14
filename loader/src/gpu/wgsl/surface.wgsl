// What `gpu-bake` knows of the surface at a hit.

struct BvhSurface {
    position: vec3f,
    // The unit normal of the triangle's front.
    face_normal: vec3f,
    // The unit shading normal.
    normal: vec3f,
    uv0: vec2f,
    uv1: vec2f,
    // Linear, with alpha.
    base_color: vec4f,
    emission: vec3f,
    // Indices in the glTF. `material` is BVH_NONE for the default one.
    material: u32,
    node: u32,
    double_sided: bool,
    // Whether a renderer would not draw it.
    hidden: bool,
}

fn bvh_blend(address: u32, weights: vec3f) -> vec4f {
    return mat3x4f(bvh_floats(address), bvh_floats(address + 16u), bvh_floats(address + 32u)) * weights;
}

fn bvh_surface(hit: BvhHit) -> BvhSurface {
    let address = bvh_piece(bvh_placement(hit.placement)).starts.y + hit.slot * BVH_TRIANGLE_BYTES;
    let weights = vec3f(1.0 - hit.barycentric.x - hit.barycentric.y, hit.barycentric);
    let face_normal = bvh_floats(address + 208u).xyz;
    let normal = bvh_blend(address + 48u, weights).xyz;
    let uvs = bvh_blend(address + 96u, weights);
    return BvhSurface(
        bvh_blend(address, weights).xyz,
        face_normal,
        normalize(select(face_normal, normal, dot(normal, normal) > 0.0)),
        uvs.xy,
        uvs.zw,
        bvh_blend(address + 144u, weights),
        bvh_floats(address + 192u).xyz,
        bvh_word(address + 44u),
        bvh_word(address + 60u),
        (bvh_word(address + 92u) & 2u) != 0u,
        (bvh_word(address + 92u) & 32u) != 0u,
    );
}
