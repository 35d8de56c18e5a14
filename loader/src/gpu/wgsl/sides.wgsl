// A triangle's material, and which side of it a filter culls.

// Whether this side is culled whatever the triangle's material.
fn bvh_is_culled(cull: u32, front_face: bool) -> bool {
    return cull == select(BVH_CULL_BACK, BVH_CULL_FRONT, front_face);
}

fn bvh_depends_on_material(cull: u32, front_face: bool) -> bool {
    return cull == BVH_CULL_MATERIAL && !front_face;
}

// The table that follows the bits of skipped parts: a heading, and then a row for each run of ids. The heading counts
// the runs, says whether any material is double-sided, and has the row of the list of sections, or 0.
fn bvh_sides_address() -> u32 {
    return BVH_SKIPPED + ((bvh_word(BVH_PART_COUNT) + 127u) >> 7u) * 16u;
}

// The same filter, but quicker where no material is double-sided.
fn bvh_simplest_cull(cull: u32) -> u32 {
    return select(cull, BVH_CULL_BACK, cull == BVH_CULL_MATERIAL && bvh_word(bvh_sides_address() + 4u) == 0u);
}

// Of `count` rows in order of their first word, the last in which that is at most `key`.
fn bvh_last_row_from(address: u32, count: u32, key: u32) -> vec4u {
    var found = 0u;
    for (var left = count; left > 1u; left -= left >> 1u) {
        let middle = found + (left >> 1u);
        found = select(found, middle, bvh_row_after(address, middle).x <= key);
    }
    return bvh_row_after(address, found);
}

// Each of a world's files has a table of its own.
fn bvh_table_of(placement: u32) -> u32 {
    return select(bvh_sides_address(), bvh_word(bvh_placement(placement).address + 152u), bvh_world_bit() != 0u);
}

// Its first triangle, whether it is double-sided, and its material.
fn bvh_primitive(placement: u32, id: u32) -> vec4u {
    let table = bvh_table_of(placement);
    // Its first id, the ids of one instance, and the row and number of its primitives.
    let run = bvh_last_row_from(table + 16u, bvh_word(table), id);
    return bvh_last_row_from(table + run.z * 16u, run.w, (id - run.x) % max(run.y, 1u));
}

fn bvh_is_double_sided(placement: u32, id: u32) -> bool {
    return bvh_primitive(placement, id).y != 0u;
}

// The index in the glTF of a hit's material, or BVH_NONE for the default one.
fn bvh_material(hit: BvhHit) -> u32 {
    return bvh_primitive(hit.placement, hit.id).z;
}
