//! Finds the edges of a mesh at which a gap could begin. Only positions are compared.

use glam::{DVec3, Vec3};

/// Faces that turn down by more than 60° make a ledge.
const LEDGE_COSINE: f64 = 0.5;
/// Four blocks have this many faces at one edge. More are copies, which would take too long to compare.
const MOST_FACES: usize = 8;

/// A triangle's corners, counter-clockwise from the front.
pub type Face = [[f32; 3]; 3];

/// One side of a face.
#[derive(Clone, Copy)]
pub struct Edge {
    pub face: u32,
    /// It runs from this corner to the next.
    pub corner: u8,
    /// No face carries on from it with the same winding. Otherwise it is a ledge: the rim of something solid.
    pub is_open: bool,
}

/// The open edges and the ledges, in the order of their faces.
pub fn exposed(faces: &[Face]) -> Vec<Edge> {
    let mut sides = Vec::with_capacity(3 * faces.len());
    for (face, first) in faces.iter().zip((0u32..).step_by(3)) {
        let [a, b, c] = face.map(digest);
        let side = |from: u64, to: u64, side: u32| (from.wrapping_add(to), side, from < to);
        sides.extend([side(a, b, first), side(b, c, first + 1), side(c, a, first + 2)]);
    }
    // Half of a digest parts nearly all, in half the passes.
    radsort::sort_by_key(&mut sides, |side| (side.0 >> 32) as u32);

    let mut edges = Vec::new();
    let edge = |side: u32, is_open| Edge { face: side / 3, corner: (side % 3) as u8, is_open };
    for near in sides.chunk_by_mut(|a, b| a.0 >> 32 == b.0 >> 32) {
        near.sort_unstable();
        for alike in near.chunk_by(|a, b| a.0 == b.0) {
            let rising = alike.iter().filter(|side| side.2).count();
            if 2 * rising != alike.len() {
                let unmatched = alike.iter().filter(|side| side.2 == (2 * rising > alike.len()));
                edges.extend(unmatched.map(|side| edge(side.1, true)));
            } else if let &[(_, a, _), (_, b, _)] = alike {
                if is_ledge(faces, a, b) {
                    edges.extend([edge(a, false), edge(b, false)]);
                }
            } else if alike.len() <= MOST_FACES {
                // Solids touch here, and one may be inside out.
                let ends_here = |&&(_, side, rises): &&(u64, u32, bool)| {
                    alike.iter().all(|twin| twin.2 == rises || is_ledge(faces, side, twin.1))
                };
                edges.extend(alike.iter().filter(ends_here).map(|side| edge(side.1, false)));
            }
        }
    }
    radsort::sort_by_key(&mut edges, |edge| edge.face);
    edges
}

fn digest(position: [f32; 3]) -> u64 {
    bvhcook_format::checksum(bytemuck::bytes_of(&position.map(|value| value + 0.0)))
}

fn area_vector(face: &Face) -> DVec3 {
    let [a, b, c] = face.map(|corner| Vec3::from(corner).as_dvec3());
    (b - a).cross(c - a)
}

/// Whether the faces of two sides meet at a sharp ridge, or are the two sides of one sheet.
fn is_ledge(faces: &[Face], side: u32, twin: u32) -> bool {
    let [own, other] = [side, twin].map(|side| area_vector(&faces[side as usize / 3]));
    let [from, to] = [side, side + 1].map(|at| Vec3::from(faces[side as usize / 3][at as usize % 3]).as_dvec3());
    let lengths = (own.length_squared() * other.length_squared()).sqrt();
    own.dot(other) < LEDGE_COSINE * lengths && own.cross(other).dot(to - from) > -1e-3 * lengths * from.distance(to)
}
