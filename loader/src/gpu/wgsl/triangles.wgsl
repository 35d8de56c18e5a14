// The two encodings of triangles, for a layout's view to choose from.

fn bvh_inline_triangle(piece: BvhPiece, slot: u32) -> BvhTriangle {
    let address = piece.starts.y + slot * BVH_TRIANGLE_BYTES;
    let a = bvh_row(address);
    let b = bvh_row_after(address, 1u);
    let c = bvh_row_after(address, 2u);
    return BvhTriangle(bitcast<vec3f>(a.xyz), bitcast<vec3f>(b.xyz), bitcast<vec3f>(c.xyz), a.w, b.w != 0u);
}

fn bvh_indexed_vertex(block: u32, corner: u32) -> vec3f {
    let address = block + (corner & 1023u) * 12u;
    return bitcast<vec3f>(vec3u(bvh_word(address), bvh_word(address + 4u), bvh_word(address + 8u)));
}

fn bvh_indexed_triangle(piece: BvhPiece, slot: u32) -> BvhTriangle {
    let address = piece.starts.y + slot * 8u;
    let corners = bvh_word(address);
    let block = piece.starts.z + bvh_word(piece.starts.w + slot / 256u * 4u) * 12u;
    return BvhTriangle(
        bvh_indexed_vertex(block, corners),
        bvh_indexed_vertex(block, corners >> 10u),
        bvh_indexed_vertex(block, corners >> 20u),
        bvh_word(address + 4u),
        ((corners >> 30u) & 1u) != 0u,
    );
}
