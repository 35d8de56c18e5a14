// The holes in triangles, and what attributes share with them. `spec/surfaces.md` has the records.

// Sections, by their place in a file's list.
const BVH_CUTOUT_SPANS = 0u;
const BVH_CUTOUTS = 1u;
const BVH_FADES = 2u;
const BVH_TEXTURES = 3u;
const BVH_TEXELS = 4u;

// Its address, and how many records it has.
fn bvh_section(table: u32, section: u32) -> vec2u {
    let list = bvh_word(table + 8u);
    let entry = bvh_row_after(table, select(list + section, 0u, list == 0u));
    return vec2u(table + entry.x, select(entry.y, 0u, list == 0u));
}

// The number of the record that a table of spans gives an id, or BVH_NONE.
fn bvh_record(spans: vec2u, id: u32) -> u32 {
    if spans.y == 0u {
        return BVH_NONE;
    }
    let head = bvh_row(spans.x);
    let bucket = spans.x + 8u + 4u * min(id >> (head.x & 31u), head.y - 1u);
    let first = bvh_word(bucket);
    let span = bvh_last_row_from(spans.x + first * 16u, bvh_word(bucket + 4u) - first + 1u, id);
    let offset = (id - span.x) % max(span.y, 1u);
    return select(BVH_NONE, span.w + offset, offset < span.z);
}

// A column or a row within a texture's size.
fn bvh_wrap(at: f32, size: u32, mode: u32) -> u32 {
    let whole = i32(clamp(floor(at), -0x1p30f, 0x1p30f));
    let period = max(select(size, 2u * size, mode == 2u), 1u);
    // Languages differ on the remainder of a negative number.
    let left = u32(select(whole, -1i - whole, whole < 0i)) % period;
    let repeated = select(left, period - 1u - left, whole < 0i);
    let mirrored = select(repeated, period - 1u - repeated, repeated >= size);
    return select(mirrored, min(u32(max(whole, 0i)), size - 1u), mode == 1u);
}

// The texel that holds a point, which is given in texels.
fn bvh_texel(table: u32, index: u32, at: vec2f) -> u32 {
    let record = bvh_row_after(bvh_section(table, BVH_TEXTURES).x, index);
    let bits = record.w >> 16u;
    let bit = (bvh_wrap(at.y, record.y, (record.w >> 8u) & 255u) * record.x + bvh_wrap(at.x, record.x, record.w & 255u)) * bits;
    let word = bvh_word(bvh_section(table, BVH_TEXELS).x + 4u * (record.z + (bit >> 5u)));
    return (word >> (bit & 31u)) & (BVH_NONE >> ((32u - bits) & 31u));
}

// The address of the record of a triangle that has holes, or 0.
fn bvh_cutout(table: u32, id: u32) -> u32 {
    let record = bvh_record(bvh_section(table, BVH_CUTOUT_SPANS), id);
    if record == BVH_NONE {
        return 0u;
    }
    let address = bvh_section(table, BVH_CUTOUTS).x + record * 32u;
    return select(address, 0u, bvh_word(address + 12u) == BVH_NONE);
}

fn bvh_is_hole(hit: BvhHit) -> bool {
    let table = bvh_table_of(hit.placement);
    let address = bvh_cutout(table, hit.id);
    if address == 0u {
        return false;
    }
    let x = bvh_row(address);
    let y = bvh_row_after(address, 1u);
    if x.w == BVH_NONE - 1u {
        return true;
    }
    // A texel of one bit passes as 255 would.
    var gain = vec3f(255.0, 0.0, 0.0);
    if y.w != BVH_NONE {
        gain = bvh_floats(bvh_section(table, BVH_FADES).x + y.w * 16u).xyz;
    }
    let terms = transpose(mat3x3f(bitcast<vec3f>(x.xyz), bitcast<vec3f>(y.xyz), gain));
    let at = bvh_pin(terms[0] + bvh_pin(hit.barycentric.x * terms[1])) + bvh_pin(hit.barycentric.y * terms[2]);
    return f32(bvh_texel(table, x.w, at.xy)) * at.z < 255.0;
}
