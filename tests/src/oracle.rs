//! Brute force in `f64`, which shares no code with the cook or the loader.

use bvhcook::Scene;
use bvhcook::scene::IDENTITY;
use bvhcook_loader::{Cull, Hit, Ray, View};
use glam::{DMat4, DVec3};

/// How far `f32` may move a point, as a share of the largest coordinate in play: 16 roundings.
const ROUNDING: f64 = 1.0 / (1 << 20) as f64;

/// A triangle in the world, and all that a level must know of it.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub id: u32,
    pub corners: [DVec3; 3],
    /// Of the front.
    pub normal: DVec3,
    pub node: u32,
    pub instance: u32,
    pub primitive: u32,
    pub triangle: u32,
    pub material: Option<u32>,
    pub double_sided: bool,
    pub layers: u32,
    /// The node and the instance of its part.
    pub part: Option<(u32, u32)>,
}

impl Placed {
    pub fn area(&self) -> f64 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a).length() / 2.0
    }

    fn magnitude(&self) -> f64 {
        self.corners.iter().map(|corner| corner.abs().max_element()).fold(0.0, f64::max)
    }
}

/// The triangles of a scene that have an area.
pub fn place(scene: &Scene) -> Vec<Placed> {
    place_under(scene, DMat4::IDENTITY)
}

/// The same, with the whole scene moved.
pub fn place_under(scene: &Scene, world: DMat4) -> Vec<Placed> {
    place_all(scene, world).into_iter().filter(|triangle| triangle.normal != DVec3::ZERO).collect()
}

/// The rounded corners of every placed triangle, by id.
pub fn world_triangles(scene: &Scene) -> Vec<[[f32; 3]; 3]> {
    place_all(scene, DMat4::IDENTITY).iter().map(|it| it.corners.map(|corner| corner.as_vec3().into())).collect()
}

fn place_all(scene: &Scene, world: DMat4) -> Vec<Placed> {
    let mut placed = Vec::new();
    for (source, node) in scene.nodes.iter().zip(0..) {
        let Some(mesh) = source.mesh else { continue };
        for (copy, instance) in source.instances.as_deref().unwrap_or(&[IDENTITY]).iter().zip(0..) {
            let matrix = world * DMat4::from_cols_array(&source.transform) * DMat4::from_cols_array(copy);
            let winding = if matrix.determinant() < 0.0 { -1.0 } else { 1.0 };
            for primitive in &scene.meshes[mesh as usize].primitives {
                let position = |vertex: u32| primitive.positions[vertex as usize].map(f64::from).into();
                let layers = primitive.material.map_or(0, |index| scene.materials[index as usize].layers);
                for (vertices, triangle) in primitive.triangles.iter().zip(0..) {
                    let corners @ [a, b, c] = vertices.map(|vertex| matrix.transform_point3(position(vertex)));
                    placed.push(Placed {
                        id: placed.len() as u32,
                        corners,
                        normal: (b - a).cross(c - a).normalize_or_zero() * winding,
                        node,
                        instance,
                        primitive: primitive.index,
                        triangle,
                        material: primitive.material,
                        double_sided: primitive.material.is_some_and(|it| scene.materials[it as usize].double_sided),
                        layers: (source.layers | layers).max(1),
                        part: source.part.map(|part| (part, if part == node { instance } else { 0 })),
                    });
                }
            }
        }
    }
    placed
}

/// A triangle that a ray meets, or that rounding could make it meet.
#[derive(Debug)]
struct Meeting {
    triangle: Placed,
    t: f64,
    barycentric: [f64; 2],
    front_face: bool,
    t_error: f64,
    barycentric_error: f64,
    /// No rounding can make the ray miss it.
    certain: bool,
}

/// Möller and Trumbore's test, with a bound on what `f32` may make of it.
fn meet(ray: &Ray, triangle: &Placed) -> Option<Meeting> {
    let (origin, direction) = (DVec3::from(ray.origin.map(f64::from)), DVec3::from(ray.direction.map(f64::from)));
    let [a, b, c] = triangle.corners;
    let (ab, ac, from_a) = (b - a, c - a, origin - a);
    let (across, along) = (direction.cross(ac), from_a.cross(ab));
    let [u, v, t] = [from_a.dot(across), direction.dot(along), ac.dot(along)].map(|part| part / ab.dot(across));

    let (error, size) = (ROUNDING * origin.abs().max_element().max(triangle.magnitude()), ab.length() + ac.length());
    let barycentric_error = error * size * direction.length() / ab.dot(across).abs();
    let t_error = (barycentric_error * size + error) / direction.length();
    let (inside, in_range) = (u.min(v).min(1.0 - u - v), (t - f64::from(ray.min)).min(f64::from(ray.max) - t));
    (inside >= -barycentric_error && in_range >= -t_error).then(|| Meeting {
        triangle: *triangle,
        t,
        barycentric: [u, v],
        front_face: direction.dot(triangle.normal) < 0.0,
        t_error,
        barycentric_error,
        certain: inside > barycentric_error && in_range > t_error,
    })
}

/// All that some rays meet.
pub struct Oracle {
    rays: Vec<Ray>,
    meetings: Vec<Vec<Meeting>>,
}

impl Oracle {
    pub fn new(triangles: &[Placed], rays: Vec<Ray>) -> Self {
        let all = |ray| triangles.iter().filter_map(|triangle| meet(ray, triangle)).collect();
        Self { meetings: rays.iter().map(all).collect(), rays }
    }

    /// Checks a view of everything, and that a good share of the rays put it to the test.
    pub fn check(&self, view: &View) {
        let certain = self.check_filtered(view, Cull::None, |_| true);
        assert!(certain * 4 > self.rays.len(), "only {certain} of {} rays are sure to hit", self.rays.len());
    }

    /// Checks a view that has just the triangles that it `sees`. Returns how many rays had to hit.
    pub fn check_filtered(&self, view: &View, cull: Cull, sees: impl Fn(&Placed) -> bool) -> usize {
        let view = view.view().cull(cull);
        let mut had_to_hit = 0;
        for ((ray, meetings), hit) in self.rays.iter().zip(&self.meetings).zip(crate::agree::trace(&view, &self.rays)) {
            let counts = |meeting: &&Meeting| {
                let is_culled = match cull {
                    Cull::None => false,
                    Cull::Back => !meeting.front_face,
                    Cull::Front => meeting.front_face,
                    Cull::Material => !meeting.front_face && !meeting.triangle.double_sided,
                };
                sees(&meeting.triangle) && !is_culled
            };
            let certain = meetings.iter().filter(counts).filter(|meeting| meeting.certain);
            let latest = certain.map(|meeting| meeting.t + meeting.t_error).reduce(f64::min);
            had_to_hit += usize::from(latest.is_some());
            let Some(hit) = hit else {
                assert_eq!(latest, None, "{}: {ray:?} misses", view.target());
                continue;
            };
            // A world may have an id in several levels.
            let met =
                meetings.iter().filter(counts).find(|it| it.triangle.id == hit.triangle.id() && it.explains(&hit));
            let right = met.is_some()
                && (ray.min..=ray.max).contains(&hit.t)
                && latest.is_none_or(|latest| f64::from(hit.t) <= latest);
            assert!(right, "{}: {ray:?} gives {hit:?}, but meets {meetings:#?}", view.target());
            check_triangle(&view, &hit, &met.unwrap().triangle);
        }
        had_to_hit
    }
}

impl Meeting {
    fn explains(&self, hit: &Hit) -> bool {
        let off = |axis: usize| (f64::from(hit.barycentric[axis]) - self.barycentric[axis]).abs();
        (f64::from(hit.t) - self.t).abs() <= self.t_error
            && off(0).max(off(1)) <= self.barycentric_error
            && (hit.front_face == self.front_face || self.barycentric_error > 1.0)
    }
}

fn check_triangle(view: &View, hit: &Hit, expected: &Placed) {
    let widen = |vector: [f32; 3]| DVec3::from(vector.map(f64::from));
    let ([a, b, c], error) = (expected.corners, ROUNDING * expected.magnitude());
    for (corner, placed) in view.corners(hit).into_iter().zip(expected.corners) {
        assert!(widen(corner).abs_diff_eq(placed, error), "{corner:?} is no corner of {expected:?}");
    }
    let (normal, tilt) = (view.normal(hit), error * (a.distance(b) + a.distance(c)) / expected.area());
    assert!(widen(normal).abs_diff_eq(expected.normal, tilt), "{normal:?} is not the normal of {expected:?}");

    let source = view.source(hit);
    assert_eq!(
        (source.node_index(), source.instance(), source.primitive(), source.triangle()),
        (expected.node, expected.instance, expected.primitive, expected.triangle)
    );
    assert_eq!(source.material().map(|material| material.index), expected.material);
    assert_eq!(view.layers_of(hit), expected.layers);
    assert_eq!(view.part_of(hit).map(|part| (part.node().index(), part.instance())), expected.part);
}
