//! Chooses the cooked origin, and warns of a level that lies too far from it for `f32`.

use bvhcook_format::Run;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::bounds::Box3;
use crate::{Origin, Scene};

/// The triangles that stand for a level when its rounding is judged.
const SAMPLE: u32 = 1024;
/// Rounding harms a triangle when it moves a corner by this share of its longest side, or by [`HARMFUL_METRES`].
const HARMFUL_SHARE: f64 = 1.0 / 256.0;
const HARMFUL_METRES: f64 = 0.01;
/// Rounding by this share of its longest side leaves little of a triangle's shape.
const RUINOUS_SHARE: f64 = 1.0 / 4.0;
/// Another origin is worth a warning where it is this many times nearer.
const WORTHWHILE_GAIN: f64 = 16.0;

pub fn point(origin: Origin, scene: &Scene) -> [f64; 3] {
    if let Origin::At(point) = origin { point } else { round_middle(scene).into() }
}

/// The middle of the level to a power of ten metres, so that a small edit seldom moves it.
fn round_middle(scene: &Scene) -> DVec3 {
    let meshes: Vec<Box3> = scene.meshes.par_iter().map(Box3::of_mesh).collect();
    let nodes = scene.nodes.iter().filter_map(|node| Some((node, meshes[node.mesh? as usize])));
    let placed = nodes.flat_map(|(node, mesh)| (0..node.placements()).map(move |at| mesh.moved(&node.to_world(at))));
    let bounds = placed.fold(Box3::EMPTY, Box3::union);
    if !bounds.size().is_finite() {
        return DVec3::ZERO;
    }
    let mut step = 1.0;
    while step * 40.0 <= bounds.size().max_element() {
        step *= 10.0;
    }
    (bounds.middle() / step).round() * step + 0.0
}

/// What rounding does to one placed triangle, in metres.
struct Rounding {
    /// A corner, in the source.
    position: DVec3,
    longest_side: f64,
    /// The furthest that a corner moves.
    error: f64,
}

impl Rounding {
    fn of(scene: &Scene, runs: &[Run], id: u32, origin: DVec3) -> Option<Self> {
        let run = runs[..runs.partition_point(|run| run.first_id <= id)].last()?;
        let (node, in_run) = (&scene.nodes[run.node as usize], id - run.first_id);
        let mut triangles = scene.meshes[node.mesh? as usize].primitives.iter();
        let mut number = (in_run % run.ids_per_instance) as usize;
        let primitive =
            triangles.find(|it| number.checked_sub(it.triangles.len()).map(|rest| number = rest).is_none())?;
        let to_world = node.to_world((in_run / run.ids_per_instance) as usize);
        let corners @ [a, b, c] = primitive.triangles[number]
            .map(|vertex| to_world.transform_point3(Vec3::from(primitive.positions[vertex as usize]).as_dvec3()));
        let errors = corners.map(|corner| (corner - origin).distance((corner - origin).as_vec3().as_dvec3()));
        let longest_side = a.distance(b).max(b.distance(c)).max(c.distance(a));
        (longest_side > 0.0).then(|| Self { position: a, longest_side, error: DVec3::from(errors).max_element() })
    }
}

/// Judges a sample of the placed triangles, whose ids `runs` gives out.
pub fn rounding_warning(scene: &Scene, runs: &[Run], origin: [f64; 3]) -> Option<String> {
    let (origin, ids) =
        (DVec3::from(origin), runs.last().map(|run| run.first_id + run.ids_per_instance * run.instances)?);
    let sample = (0..ids).step_by(ids.div_ceil(SAMPLE) as usize);
    let (sampled, sample) = (sample.len(), sample.filter_map(|id| Rounding::of(scene, runs, id, origin)));
    let harmed = Vec::from_iter(sample.filter(|it| it.error > HARMFUL_METRES.min(HARMFUL_SHARE * it.longest_side)));
    let worst = harmed.iter().max_by(|a, b| a.error.total_cmp(&b.error))?;

    let middle = round_middle(scene);
    let ruined = harmed.iter().filter(|it| it.error > RUINOUS_SHARE * it.longest_side).count();
    let remedy = if WORTHWHILE_GAIN * worst.position.distance(middle) < worst.position.distance(origin) {
        format!("cook with --origin auto, which is {},{},{} here", middle.x, middle.y, middle.z)
    } else if ruined * 20 >= sampled {
        "cook its distant parts as files of their own, each with its --origin".into()
    } else {
        return None;
    };
    let (distance, error) = (worst.position.distance(origin), worst.error);
    Some(format!(
        "it has triangles {distance:.0} m from the origin, where 32-bit coordinates move a vertex by {error:.1e} m \
         and small triangles collapse: {remedy}"
    ))
}
