// Made by bvhcook from the layout `q16`. Edit that, not this.

const BVH_WIDTH = 2u;

struct BvhDecoded {
    reference: u32,
    count: u32,
    first: u32,
    lower: vec3f,
    upper: vec3f,
}

fn bvh_layout_root(piece: BvhPiece) -> BvhDecoded {
    var next = BvhDecoded();
    next.reference = 0u;
    return next;
}

fn bvh_layout_descend(piece: BvhPiece, node: BvhDecoded, lane: u32) -> BvhDecoded {
    var next = node;
    let nodes_3 = piece.starts.x + 0u * 4u + node.reference * 16u;
    let nodes_3_row0 = bvh_row_after(nodes_3, 0u);
    let link_6 = nodes_3_row0[3];
    let count_8 = link_6 & 15u;
    let offset_10 = link_6 >> 4u;
    let children_12 = node.reference + 1u;
    let children_13 = node.reference + offset_10;
    let v_16 = select(node.reference, select(children_12, children_13, lane == 1u), count_8 == 0u);
    next.reference = v_16;
    return next;
}

fn bvh_layout_describe(piece: BvhPiece, node: BvhDecoded) -> BvhDecoded {
    var next = node;
    let nodes_2 = piece.starts.x + 0u * 4u + node.reference * 16u;
    let nodes_2_row0 = bvh_row_after(nodes_2, 0u);
    let v_3 = nodes_2_row0[0];
    let lo_5 = v_3 & 0xffffu;
    let lo_7 = v_3 >> 16u;
    let v_9 = nodes_2_row0[1];
    let lo_10 = v_9 & 0xffffu;
    let hi_11 = v_9 >> 16u;
    let v_13 = nodes_2_row0[2];
    let hi_14 = v_13 & 0xffffu;
    let hi_15 = v_13 >> 16u;
    let link_17 = nodes_2_row0[3];
    let count_19 = link_17 & 15u;
    let offset_21 = link_17 >> 4u;
    next.count = count_19;
    next.first = offset_21;
    next.lower[0] = f32(i32(lo_5));
    next.lower[1] = f32(i32(lo_7));
    next.lower[2] = f32(i32(lo_10));
    next.upper[0] = f32(i32(hi_11));
    next.upper[1] = f32(i32(hi_14));
    next.upper[2] = f32(i32(hi_15));
    return next;
}

fn bvh_view_root(piece: BvhPiece) -> u32 {
    let child = bvh_layout_describe(piece, bvh_layout_root(piece));
    return select(bvh_leaf_link(child.first, child.count), bvh_node_link(0u), child.count == 0u);
}

fn bvh_view_child(piece: BvhPiece, node: u32, lane: u32) -> BvhChild {
    let root = bvh_layout_root(piece);
    var opened = root;
    opened.reference ^= node;
    let reached = bvh_layout_descend(piece, opened, lane);
    let child = bvh_layout_describe(piece, reached);
    let link = select(bvh_leaf_link(child.first, child.count), bvh_node_link(child.reference ^ root.reference), child.count == 0u);
    return BvhChild(child.lower, child.upper, link);
}

fn bvh_view_triangle(piece: BvhPiece, slot: u32) -> BvhTriangle {
    return bvh_indexed_triangle(piece, slot);
}
