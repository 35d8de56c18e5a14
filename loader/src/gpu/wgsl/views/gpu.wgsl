// Made by bvhcook from the layout `gpu`. Edit that, not this.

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
    let nodes_3 = piece.starts.x + 0u * 4u + node.reference * 32u;
    let nodes_3_row0 = bvh_row_after(nodes_3, 0u);
    let nodes_3_row1 = bvh_row_after(nodes_3, 1u);
    let first_6 = nodes_3_row0[3];
    let children_10 = first_6 + 1u;
    let v_13 = select(node.reference, select(first_6, children_10, lane == 1u), nodes_3_row1[3] == 0u);
    next.reference = v_13;
    return next;
}

fn bvh_layout_describe(piece: BvhPiece, node: BvhDecoded) -> BvhDecoded {
    var next = node;
    let nodes_2 = piece.starts.x + 0u * 4u + node.reference * 32u;
    let nodes_2_row0 = bvh_row_after(nodes_2, 0u);
    let nodes_2_row1 = bvh_row_after(nodes_2, 1u);
    let min_5 = bitcast<f32>(nodes_2_row0[0]);
    let min_8 = bitcast<f32>(nodes_2_row0[1]);
    let min_11 = bitcast<f32>(nodes_2_row0[2]);
    let first_13 = nodes_2_row0[3];
    let max_16 = bitcast<f32>(nodes_2_row1[0]);
    let max_18 = bitcast<f32>(nodes_2_row1[1]);
    let max_21 = bitcast<f32>(nodes_2_row1[2]);
    let count_24 = bitcast<f32>(nodes_2_row1[3]);
    next.count = u32(i32(count_24));
    next.first = first_13;
    next.lower[0] = min_5;
    next.lower[1] = min_8;
    next.lower[2] = min_11;
    next.upper[0] = max_16;
    next.upper[1] = max_18;
    next.upper[2] = max_21;
    return next;
}

fn bvh_view_root(piece: BvhPiece) -> u32 {
    let child = bvh_layout_describe(piece, bvh_layout_root(piece));
    return select(bvh_leaf_link(child.first, child.count), bvh_node_link(bvh_layout_descend(piece, child, 0u).reference), child.count == 0u);
}

fn bvh_view_child(piece: BvhPiece, node: u32, lane: u32) -> BvhChild {
    let root = bvh_layout_root(piece);
    // A link holds the left child, so opening a node reads only its children.
    var reached = root;
    reached.reference = node + lane;
    let child = bvh_layout_describe(piece, reached);
    let link = select(bvh_leaf_link(child.first, child.count), bvh_node_link(bvh_layout_descend(piece, child, 0u).reference), child.count == 0u);
    return BvhChild(child.lower, child.upper, link);
}

fn bvh_view_triangle(piece: BvhPiece, slot: u32) -> BvhTriangle {
    return bvh_inline_triangle(piece, slot);
}
