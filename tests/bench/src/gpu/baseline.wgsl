// The baseline: the ordered traversal of Aila and Laine (2009) over `gpu`, with the test of Möller and Trumbore. It is
// not watertight, and knows no instances, layers or sides. The benchmark puts these in front:
//
// ANY_HIT: whether a ray ends at its first hit.
// FAR_FIRST: whether it then takes the child that it leaves last first, as ours does, or the one that it enters first.
// PIECES: how many trees the flattened level has.
// WHILE_WHILE: whether threads stay in step through a loop of nodes and one of triangles, or through one loop of both.
// RAYS_A_THREAD: if above 1, a thread that has finished a ray takes its workgroup's next.

struct Node { lower: vec4u, upper: vec4f }
struct Triangle { a: vec4u, b: vec4f, c: vec4f }
struct Piece { unused: array<vec4u, 4>, nodes: vec2u, triangles: vec2u, spare: vec4u }
struct Ray { origin: vec3f, min: f32, direction: vec3f, max: f32 }
struct Hit { barycentric: vec2f, t: f32, id: u32 }

@group(0) @binding(0) var<storage, read> pieces: array<Piece>;
@group(0) @binding(1) var<storage, read> nodes: array<Node>;
@group(0) @binding(2) var<storage, read> triangles: array<Triangle>;
@group(1) @binding(0) var<storage, read> rays: array<Ray>;
@group(1) @binding(1) var<storage, read_write> hits: array<Hit>;

const NONE = 0xffffffffu;

var<private> ray: Ray;
var<private> inverse: vec3f;
var<private> offset: vec3f;
var<private> hit: Hit;
var<private> piece: u32;
// The piece's first node and first triangle.
var<private> firsts: vec2u;
// A left child or a first triangle, above the number of triangles.
var<private> link: u32;
// Any smaller, and AMD's compiler would keep it in registers.
var<private> stack: array<u32, 65>;
var<private> depth: u32;
var<private> visits: vec2u;
var<workgroup> next_ray: atomic<u32>;

fn link_to(node: Node) -> u32 {
    return (node.lower.w << 6u) | u32(i32(node.upper.w));
}

fn enter(index: u32) {
    piece = index;
    if PIECES > 1u {
        firsts = vec2u(pieces[index].nodes.x, pieces[index].triangles.x);
    }
    stack[0] = NONE;
    depth = 1u;
    link = link_to(nodes[firsts.x]);
}

fn start(index: u32) {
    // Keeps the binding in use where there is one piece.
    _ = arrayLength(&pieces);
    ray = rays[index];
    inverse = 1.0 / select(ray.direction, vec3f(1e-24), abs(ray.direction) < vec3f(1e-24));
    offset = -ray.origin * inverse;
    hit = Hit(vec2f(), min(ray.max, 3e38), NONE);
    enter(0u);
}

fn pop() {
    depth--;
    link = stack[depth];
    if PIECES > 1u && link == NONE && piece + 1u < PIECES {
        enter(piece + 1u);
    }
}

fn span(node: Node) -> vec2f {
    let a = bitcast<vec3f>(node.lower.xyz) * inverse + offset;
    let b = node.upper.xyz * inverse + offset;
    let near = min(a, b);
    let far = max(a, b);
    return vec2f(max(max(near.x, near.y), max(near.z, ray.min)), min(min(far.x, far.y), min(far.z, hit.t)));
}

fn open() {
    visits.x += 2u;
    let left = nodes[firsts.x + (link >> 6u)];
    let right = nodes[firsts.x + (link >> 6u) + 1u];
    let to_left = span(left);
    let to_right = span(right);
    let meets_left = to_left.x <= to_left.y;
    let meets_right = to_right.x <= to_right.y;
    if meets_left || meets_right {
        let prefers_right = select((to_right.x < to_left.x), (to_right.y > to_left.y), FAR_FIRST);
        let right_first = !meets_left || (meets_right && prefers_right);
        link = select(link_to(left), link_to(right), right_first);
        if meets_left && meets_right {
            stack[depth] = select(link_to(right), link_to(left), right_first);
            depth++;
        }
    } else {
        pop();
    }
}

fn test() {
    visits.y++;
    let triangle = triangles[firsts.y + (link >> 6u)];
    let a = bitcast<vec3f>(triangle.a.xyz);
    let ab = triangle.b.xyz - a;
    let ac = triangle.c.xyz - a;
    let p = cross(ray.direction, ac);
    let q = cross(ray.origin - a, ab);
    let found = vec3f(dot(ray.origin - a, p), dot(ray.direction, q), dot(ac, q)) * (1.0 / dot(ab, p));
    link += 63u;
    if (link & 63u) == 0u {
        pop();
    }
    if found.x >= 0.0 && found.y >= 0.0 && found.x + found.y <= 1.0 && found.z >= ray.min && found.z < hit.t {
        hit = Hit(found.xy, found.z, triangle.a.w);
        link = select(link, NONE, ANY_HIT);
    }
}

fn is_node() -> bool {
    return (link & 63u) == 0u;
}

fn step() {
    if WHILE_WHILE {
        while is_node() { open(); }
        while !is_node() && link != NONE { test(); }
    } else {
        if is_node() { open(); }
        if is_node() { open(); }
        if !is_node() && link != NONE { test(); }
    }
}

@compute @workgroup_size(64)
fn trace(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let share = min(vec2u(group.x, group.x + 1u) * 64u * RAYS_A_THREAD, vec2u(arrayLength(&rays)));
    var index = share.x + thread;
    if RAYS_A_THREAD == 1u {
        if index < share.y {
            start(index);
            while link != NONE { step(); }
            hits[index] = hit;
        }
    } else {
        atomicStore(&next_ray, share.x + 64u);
        workgroupBarrier();
        link = NONE;
        while index < share.y {
            if link == NONE { start(index); }
            for (var left = 4u; left != 0u && link != NONE; left--) { step(); }
            if link == NONE {
                hits[index] = hit;
                index = atomicAdd(&next_ray, 1u);
            }
        }
    }
}

// Writes the visits in place of the barycentrics.
@compute @workgroup_size(64)
fn count(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < arrayLength(&rays) {
        start(thread.x);
        while link != NONE { step(); }
        hits[thread.x] = Hit(vec2f(visits), hit.t, hit.id);
    }
}
