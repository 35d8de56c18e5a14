// Follows one path of light for each receiver: straight from the sky, the sun and the lamps, and after one bounce.

struct Settings {
    sky: vec3f,
    // Occlusion counts only this far.
    reach: f32,
    // What a surface that faces the sun receives, over pi.
    sunlight: vec3f,
    // How far a ray starts from its surface.
    lift: f32,
    to_sun: vec3f,
    // The sum of each lamp's area times its brightness.
    power: f32,
    sample: u32,
}

struct Receiver {
    position: vec3f,
    normal: vec3f,
}

struct Sums {
    light: vec3f,
    open: f32,
    // The first rays that met the back of a surface.
    buried: f32,
}

// An emissive triangle.
struct Lamp {
    // Its power and that of the lamps before it, as a share of the whole.
    share: f32,
    placement: u32,
    slot: u32,
}

@group(1) @binding(0) var<uniform> settings: Settings;
@group(1) @binding(1) var<storage, read> receivers: array<Receiver>;
@group(1) @binding(2) var<storage, read> lamps: array<Lamp>;
@group(1) @binding(3) var<storage, read_write> sums: array<Sums>;

const PI = 3.14159265;

var<private> seed: u32;
var<private> draws: u32;
// The fractions of the first primes' square roots: a pair for each of a path's six draws.
var<private> steps = array(
    vec2u(0x6a09e667u, 0xbb67ae85u), vec2u(0x3c6ef372u, 0xa54ff53au), vec2u(0x510e527fu, 0x9b05688cu),
    vec2u(0x1f83d9abu, 0x5be0cd19u), vec2u(0xcbbb9d5du, 0x629a292au), vec2u(0x9159015au, 0x152fecd8u),
);

// A Kronecker sequence over the samples, shifted at random for each receiver.
fn random() -> vec2f {
    seed = (seed ^ (seed >> 15u)) * 0x2c1b3c6du + 0x9e3779b9u;
    seed = (seed ^ (seed >> 12u)) * 0x297a2d39u;
    let shift = vec2u(seed, (seed ^ (seed >> 15u)) * 0x85ebca6bu);
    draws++;
    return vec2f((shift + settings.sample * steps[draws - 1u]) >> vec2u(8u)) * 0x1p-24f;
}

// A point on a unit sphere that touches the surface lies in a cosine-weighted direction.
fn scatter(normal: vec3f) -> vec3f {
    let u = random();
    let z = 1.0 - 2.0 * u.x;
    return normalize(normal * 1.0001 + vec3f(sqrt(1.0 - z * z) * vec2f(cos(2.0 * PI * u.y), sin(2.0 * PI * u.y)), z));
}

fn point_on_a_lamp() -> BvhSurface {
    let pick = random().x;
    var low = 0u;
    var high = arrayLength(&lamps) - 1u;
    while low < high {
        let middle = (low + high) / 2u;
        if lamps[middle].share <= pick { low = middle + 1u; } else { high = middle; }
    }
    let u = random();
    return bvh_surface(BvhHit(select(u, 1.0 - u, u.x + u.y > 1.0), 0.0, 0u, lamps[low].placement, lamps[low].slot, 0u, 0u));
}

// A lamp is found both by aiming at it and by scattering. This is what either adds, under Veach's balance heuristic.
fn lamplight(receiver: Receiver, lamp: BvhSurface) -> vec3f {
    let offset = lamp.position - receiver.position;
    let direction = normalize(offset);
    let facing = -dot(direction, lamp.face_normal);
    let seen = max(dot(direction, receiver.normal), 0.0) * max(select(facing, abs(facing), lamp.double_sided), 0.0);
    let brightness = dot(lamp.emission, vec3f(1.0));
    if !(seen > 0.0 && brightness > 0.0) {
        return vec3f();
    }
    let by_scattering = seen / (PI * dot(offset, offset));
    return lamp.emission * by_scattering / (by_scattering + brightness / settings.power);
}

// The light of the sun, and of one point on a lamp.
fn aimed_light(receiver: Receiver) -> vec3f {
    let lamp = point_on_a_lamp();
    let to_lamp = lamp.position - receiver.position;
    var rays = array(
        BvhRay(receiver.position, 0.0, settings.to_sun, BVH_FAR),
        BvhRay(receiver.position, 0.0, to_lamp, 1.0 - settings.lift / length(to_lamp)),
    );
    var lights = array(settings.sunlight * max(dot(receiver.normal, settings.to_sun), 0.0), lamplight(receiver, lamp));
    var light = vec3f();
    for (var index = 0; index < 2; index++) {
        if any(lights[index] > vec3f()) {
            light += select(lights[index], vec3f(), bvh_occluded(rays[index], BVH_EVERYTHING));
        }
    }
    return light;
}

@compute @workgroup_size(64)
fn gather(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&receivers) {
        return;
    }
    seed = thread.x;
    var sum = sums[thread.x];
    var receiver = receivers[thread.x];
    var carried = vec3f(1.0);
    for (var bounce = 0; bounce < 2; bounce++) {
        sum.light += carried * aimed_light(receiver);
        let hit = bvh_raycast(BvhRay(receiver.position, 0.0, scatter(receiver.normal), BVH_FAR), BVH_EVERYTHING);
        sum.open += f32(bounce == 0 && (hit.id == BVH_NONE || hit.t > settings.reach));
        if hit.id == BVH_NONE {
            sum.light += carried * settings.sky;
            break;
        }
        let surface = bvh_surface(hit);
        if hit.front_face == 0u && !surface.double_sided {
            sum.buried += f32(bounce == 0);
            break;
        }
        sum.light += carried * lamplight(receiver, surface);
        let textured = bvh_attributes(hit);
        carried *= select(surface.base_color.rgb, textured.base_color, (textured.found & BVH_FOUND_BASE_COLOR) != 0u);
        let normal = select(-surface.face_normal, surface.face_normal, hit.front_face != 0u);
        receiver = Receiver(surface.position + normal * settings.lift, normal);
    }
    sums[thread.x] = sum;
}
