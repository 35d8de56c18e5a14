//! Finds where a player or a bullet gets through: cracks, holes and flipped faces.
//!
//! A mesh's edges say where to look, and rays say whether anything gets through there. Most open edges do no harm.

mod edges;
mod outline;
mod probe;

use std::cmp::Ordering;

use bvhcook_format::{AlphaMode, NONE};
use bvhcook_loader::{Hit, Level, Source, View};
use edges::{Edge, Face};
use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use outline::{Outline, Stretch};
use probe::{Beyond, Brink, Kind, Prober};
use rayon::prelude::*;

use super::stored::{OpenPiece, Stored, matrix_of};
use super::{Code, Finding, Levels, NodeName, PlacedFile};

/// An edge is probed once in this many metres, and at most this often.
const SPACING: f64 = 1.0;
const MOST_PROBES: f64 = 8.0;
/// The edges of faces that are smaller than this take turns.
const SMALL: f64 = 0.05;
/// An edge that seldom meets another object in this many placings of its mesh is taken to be free in all, as a leaf's is.
const TRIALS: usize = 4;

/// The edges of one piece.
struct Mesh {
    faces: Vec<Face>,
    ids: Vec<u32>,
    edges: Vec<Edge>,
    placements: Vec<Placed>,
}

#[derive(Clone, Copy)]
struct Placed {
    /// To the world, in metres.
    matrix: DAffine3,
    /// The index of its level in the world, and the largest coordinate of that level's origin.
    level: usize,
    level_offset: f64,
    first_id: u32,
}

/// Every crack, hole and patch of flipped faces: those in the ground first, and then the widest first.
///
/// It runs on the current `rayon` pool, and fails where a level's records or trees are not sound.
pub fn find_gaps<'a>(levels: impl Into<Levels<'a>>) -> Result<Vec<Finding>, Finding> {
    let levels = levels.into();
    let (view, files) = (levels.view(), levels.files());
    let to_level = DMat3::from_cols_array_2d(&view.summary().from_gltf).transpose();
    let scale = to_level.y_axis.length();
    let prober = Prober::new(view, scale, to_level.y_axis / scale);
    let search = |file: &PlacedFile| {
        Stored::new(file.level)?.each_piece(|piece| Mesh::of(piece, &file.poses, scale).search(view, &prober))
    };
    let stretches = files.par_iter().map(search).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut gaps = outline::join(stretches.into_iter().flatten().flatten().collect());
    gaps.sort_by(|a, b| b.harm().partial_cmp(&a.harm()).unwrap_or(Ordering::Equal));
    let by_index = HashMap::from_iter(files.iter().flat_map(|file| file.poses.iter().map(|it| (it.0, file.level))));
    Ok(gaps.iter().map(|gap| report(view, by_index[&gap.worst().level], gap, scale)).collect())
}

/// `own` is the level of the outline's worst stretch.
fn report(view: &View, own: &Level, outline: &Outline, scale: f64) -> Finding {
    let Stretch { gap, level, id, normal, .. } = *outline.worst();
    let name = |source: Source| NodeName::new(source.node_index(), source.node_name());
    let (near, far) = (own.source_of_id(id).map(name), name(view.source(&gap.beyond)));
    let (width, surface) = (metres(gap.width), if gap.is_in_ground { "the ground" } else { "a wall or a ceiling" });
    let near = near.unwrap_or_else(|| far.clone());
    let (code, node, other, size) = match gap.kind {
        Kind::Hole => (Code::Hole, near, far, format!("{width} wide")),
        Kind::Crack => (Code::Crack, near, far, format!("{width} wide and {} long", metres(outline.length()))),
        Kind::Flipped => (Code::FlippedFaces, far, near, format!("{width} across")),
    };
    let in_level = |point: DVec3| (point * scale).as_vec3().to_array();
    let beside = if other == node { String::new() } else { format!(", beside {other}") };
    let message = format!("{size}, in {surface}{beside}");
    let mut found = Finding::new(code, message).at_node(node).at_position(in_level(gap.middle));
    found.place.level =
        view.level_of(&gap.beyond).map(|far| if gap.kind == Kind::Flipped { far.index() } else { level });
    found.place.width = Some((gap.width * scale) as f32);
    found.place.front = Some(normal.as_vec3().into());
    found.place.outline = outline.ends().map(|ends| ends.map(in_level)).collect();
    found
}

fn metres(length: f64) -> String {
    if length < 0.1 { format!("{:.1} mm", 1000.0 * length) } else { format!("{length:.2} m") }
}

impl Mesh {
    fn of(piece: &OpenPiece, poses: &[(usize, DAffine3)], scale: f64) -> Self {
        // Leaves, fences and glass are cut out or see-through, so their edges mean nothing.
        let is_solid = |material| {
            material == NONE
                || piece.stored.level.material(material).is_some_and(|it| it.alpha_mode == AlphaMode::Opaque)
        };
        let solid = (piece.placed(piece.first_placement()).zip(piece.indexed.triangles()))
            .filter(|((object, placed), _)| is_solid(piece.stored.material(*object, placed.id)));
        let (faces, ids): (Vec<_>, _) = solid
            .map(|(_, own)| {
                let [a, b, c] = own.corners;
                (if own.flipped { [a, c, b] } else { [a, b, c] }, own.id)
            })
            .unzip();
        let placements = poses.iter().flat_map(|&(level, pose)| {
            let pose = DAffine3::from_scale(DVec3::splat(1.0 / scale)) * pose;
            let level_offset = pose.translation.abs().max_element();
            piece.placements().map(move |it| Placed {
                matrix: pose * matrix_of(it),
                level,
                level_offset,
                first_id: it.first_id,
            })
        });
        Self { edges: edges::exposed(&faces), faces, ids, placements: placements.collect() }
    }

    fn search(&self, view: &View, prober: &Prober) -> Vec<Stretch> {
        let along_edge = |(turn, &edge): (usize, &Edge)| {
            let (mut stretches, count) = (Vec::new(), self.placements.len());
            let (mut probes, mut meetings) = (0, 0);
            // In strides, so that the trials are spread over the level.
            let stride = count.div_ceil(TRIALS);
            for (tried, at) in (0..stride).flat_map(|first| (first..count).step_by(stride)).enumerate() {
                if tried == TRIALS && meetings * TRIALS < probes.max(1) {
                    break;
                }
                let placed @ Placed { level, first_id, .. } = self.placements[at];
                let is_own = |hit: Hit| {
                    (first_id..=first_id + self.ids[self.ids.len() - 1]).contains(&hit.triangle.id())
                        && view.level_of(&hit).is_none_or(|id| id.index() == level)
                };
                for (brink, ends) in self.brinks(edge, placed, turn).filter(|it| prober.is_worth_probing(&it.0)) {
                    let id = first_id + self.ids[edge.face as usize];
                    probes += 1;
                    match prober.probe(brink) {
                        Beyond::Joint(hit) => meetings += usize::from(!is_own(hit)),
                        Beyond::Gap(gap) => {
                            meetings += 1;
                            let ends = gap.spine.unwrap_or(ends);
                            stretches.push(Stretch { gap, ends, normal: brink.normal, level, id });
                        }
                        Beyond::Nothing => {}
                    }
                }
            }
            stretches
        };
        self.edges.par_iter().enumerate().flat_map_iter(along_edge).collect()
    }

    /// The points at which to probe an edge, each with the stretch that it stands for.
    fn brinks(&self, edge: Edge, placed: Placed, turn: usize) -> impl Iterator<Item = (Brink, [DVec3; 2])> {
        let Placed { matrix, level_offset, .. } = placed;
        let corner = |step: u8| Vec3::from(self.faces[edge.face as usize][usize::from(edge.corner + step) % 3]);
        let [from, to, third] = [0, 1, 2].map(|step| matrix.transform_point3(corner(step).as_dvec3()));
        let winding = (to - from).cross(third - from).normalize_or_zero();
        let normal = winding * matrix.matrix3.determinant().signum();
        let (out, length) = ((to - from).cross(winding).normalize_or_zero(), from.distance(to));
        let size = length.max(from.distance(third)).max(to.distance(third));
        let has_turn = (turn as f64 * 0.618_033_988_749_895).fract() * SMALL < size;
        let probes = if has_turn && out != DVec3::ZERO { (length / SPACING).ceil().min(MOST_PROBES) } else { 0.0 };
        (0..probes as u32).map(move |index| {
            let ends = [index, index + 1].map(|end| from.lerp(to, f64::from(end) / probes));
            // Off the middle, where the joints of a regular floor lie.
            let point = ends[0].lerp(ends[1], 0.48);
            let coordinate = point.abs().max_element() + level_offset;
            (Brink { point, coordinate, normal, out, length, size, is_open: edge.is_open }, ends)
        })
    }
}
