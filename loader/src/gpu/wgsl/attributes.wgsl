// What `--attributes` stores of the surface at a hit.

struct BvhAttributes {
    // Of unit length, in world space, on the front. The face's own stands in where there is none.
    shading_normal: vec3f,
    // TEXCOORD_0 and TEXCOORD_1, or zeros. `naga` would change a name that ends in a digit.
    uv: vec2f,
    second_uv: vec2f,
    // COLOR_0, linear and with alpha. White where there is none.
    color: vec4f,
    // The material's factor, times a small copy of its texture, times `color`.
    base_color: vec3f,
    // A bit for each that the triangle has.
    found: u32,
}

const BVH_FOUND_NORMAL = 1u;
const BVH_FOUND_UV = 2u;
const BVH_FOUND_SECOND_UV = 4u;
const BVH_FOUND_COLOR = 8u;
const BVH_FOUND_BASE_COLOR = 16u;

// More sections.
const BVH_ATTRIBUTE_SPANS = 5u;
const BVH_NORMALS = 6u;
const BVH_UV0 = 7u;
const BVH_UV1 = 8u;
const BVH_COLORS = 9u;
const BVH_BASE_COLORS = 10u;
const BVH_FRAME_SPANS = 11u;
const BVH_FRAMES = 12u;

struct BvhCornerValues {
    values: mat3x4f,
    found: bool,
}

// Up to 31 bits.
fn bvh_field(address: u32, start: u32, bits: u32) -> u32 {
    let at = address + 4u * (start >> 5u);
    let both = (bvh_word(at) >> (start & 31u)) | ((bvh_word(at + 4u) << 1u) << (31u - (start & 31u)));
    return both & ((1u << bits) - 1u);
}

fn bvh_corner_value(block: u32, back_bits: u32, components: u32, corner: u32) -> vec4f {
    let firsts = vec2u(bvh_word(block), bvh_word(block + 4u) & 0xffffu);
    let so_far = select(vec2u((2u << (corner & 31u)) - 1u, 0u), vec2u(BVH_NONE, (2u << (corner & 31u)) - 1u), corner >= 32u) & firsts;
    let seen = countOneBits(so_far.x) + countOneBits(so_far.y);
    let bits = block + 8u + 4u * components;
    var index = seen - 1u;
    if ((select(firsts.x, firsts.y, corner >= 32u) >> (corner & 31u)) & 1u) == 0u {
        index -= bvh_field(bits, (corner - seen) * back_bits, back_bits);
    }
    let words = vec4u(
        bvh_word(block + 8u),
        bvh_word(block + 12u),
        select(0u, bvh_word(block + 16u), components > 2u),
        select(0u, bvh_word(block + 20u), components > 3u),
    );
    let widths = words & vec4u(31u);
    let start = (48u - countOneBits(firsts.x) - countOneBits(firsts.y)) * back_bits + index * (widths.x + widths.y + widths.z + widths.w);
    let steps = vec4u(
        bvh_field(bits, start, widths.x),
        bvh_field(bits, start + widths.x, widths.y),
        bvh_field(bits, start + widths.x + widths.y, widths.z),
        bvh_field(bits, start + widths.x + widths.y + widths.z, widths.w),
    );
    let step_size = bitcast<vec4f>((((words >> vec4u(5u)) & vec4u(31u)) + vec4u(111u)) << vec4u(23u));
    return bitcast<vec4f>(words & vec4u(0xfffffc00u)) + vec4f(steps) * step_size;
}

fn bvh_corner_values(section: vec2u, components: u32, number: u32) -> BvhCornerValues {
    if section.y != 0u && number != BVH_NONE {
        let entry = bvh_word(section.x + 4u * (number >> 4u));
        let block = section.x + 4u * (entry >> 3u);
        let first = 3u * (number & 15u);
        if ((bvh_word(block + 4u) >> (16u + (number & 15u))) & 1u) != 0u {
            let values = mat3x4f(
                bvh_corner_value(block, entry & 7u, components, first),
                bvh_corner_value(block, entry & 7u, components, first + 1u),
                bvh_corner_value(block, entry & 7u, components, first + 2u),
            );
            return BvhCornerValues(values, true);
        }
    }
    return BvhCornerValues(mat3x4f(), false);
}

// Exact where the corners are alike.
fn bvh_between(corners: mat3x4f, weights: vec2f) -> vec4f {
    return corners[0] + weights.x * (corners[1] - corners[0]) + weights.y * (corners[2] - corners[0]);
}

// Zero for a vector without length.
fn bvh_unit(v: vec3f) -> vec3f {
    let size = bvh_largest(abs(v));
    if size < 0x1p-126f {
        return vec3f();
    }
    return normalize(v / size);
}

fn bvh_from_octahedral(at: vec2f) -> vec3f {
    let z = 1.0 - abs(at.x) - abs(at.y);
    let fold = min(z, 0.0);
    return vec3f(at.x + select(fold, -fold, at.x < 0.0), at.y + select(fold, -fold, at.y < 0.0), z);
}

fn bvh_three_floats(address: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(bvh_word(address), bvh_word(address + 4u), bvh_word(address + 8u)));
}

// Takes a normal from its mesh's space to the world, but for its length.
fn bvh_normal_matrix(table: u32, hit: BvhHit) -> mat3x3f {
    let to_piece = bvh_placement(hit.placement).address + 112u;
    let placed = mat3x3f(bvh_three_floats(to_piece), bvh_three_floats(to_piece + 12u), bvh_three_floats(to_piece + 24u));
    let record = bvh_record(bvh_section(table, BVH_FRAME_SPANS), hit.id);
    if record == BVH_NONE {
        return placed;
    }
    let frame = bvh_section(table, BVH_FRAMES).x + record * 48u;
    return placed * transpose(mat3x3f(bvh_floats(frame).xyz, bvh_floats(frame + 16u).xyz, bvh_floats(frame + 32u).xyz));
}

// A compiler leaves out the code for each that is not read.
fn bvh_attributes(hit: BvhHit) -> BvhAttributes {
    let table = bvh_table_of(hit.placement);
    let number = bvh_record(bvh_section(table, BVH_ATTRIBUTE_SPANS), hit.id);
    let normals = bvh_corner_values(bvh_section(table, BVH_NORMALS), 2u, number);
    let uv0 = bvh_corner_values(bvh_section(table, BVH_UV0), 2u, number);
    let uv1 = bvh_corner_values(bvh_section(table, BVH_UV1), 2u, number);
    let colors = bvh_corner_values(bvh_section(table, BVH_COLORS), 4u, number);
    let places = bvh_corner_values(bvh_section(table, BVH_BASE_COLORS), 3u, number);

    var normal = vec3f();
    if normals.found {
        let to_world = bvh_normal_matrix(table, hit);
        let corners = mat3x3f(
            bvh_unit(to_world * bvh_from_octahedral(normals.values[0].xy)),
            bvh_unit(to_world * bvh_from_octahedral(normals.values[1].xy)),
            bvh_unit(to_world * bvh_from_octahedral(normals.values[2].xy)),
        );
        normal = bvh_unit(corners * vec3f(1.0 - hit.barycentric.x - hit.barycentric.y, hit.barycentric));
    }
    if all(normal == vec3f()) {
        normal = bvh_normal(hit);
    }
    let color = select(vec4f(1.0), bvh_between(colors.values, hit.barycentric), colors.found);
    var roots = vec3f(1.0);
    if places.found {
        let place = bvh_between(places.values, hit.barycentric);
        roots = vec3f((vec3u(bvh_texel(table, u32(place.z), place.xy)) >> vec3u(0u, 8u, 16u)) & vec3u(255u)) / 255.0;
    }
    return BvhAttributes(
        normal,
        bvh_between(uv0.values, hit.barycentric).xy,
        bvh_between(uv1.values, hit.barycentric).xy,
        color,
        roots * roots * color.xyz,
        bvh_bits(vec4<bool>(normals.found, uv0.found, uv1.found, colors.found)) | select(0u, BVH_FOUND_BASE_COLOR, places.found),
    );
}
