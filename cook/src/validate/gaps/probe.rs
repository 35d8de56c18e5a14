//! Asks, with rays, what lies beyond one point of an edge. Lengths are in metres.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use bvhcook_loader::{Cull, Hit, Ray, View};
use glam::{DVec3, Vec3};

/// Ground is no steeper than 45°.
const GROUND_COSINE: f64 = FRAC_1_SQRT_2;
/// Rays pass this far from an edge, or two widths of their seal if that is more, as they would otherwise hit it.
const HAIR: f64 = 1e-4;
/// The seal's width, as a share of a triangle's size plus half its largest coordinate: see `spec/rays.md`.
const SEAL: f64 = 1.0 / (1 << 20) as f64;
/// A wider slot is a gap to jump, and a wider opening is the shape of the map.
const WIDEST_CRACK: f64 = 0.25;
const WIDEST_HOLE: f64 = 10.0;
/// A crack is this many times as long as it is wide.
const CRACK_RATIO: f64 = 4.0;
/// A surface this near behind a gap closes it.
const BACKING: f64 = 0.25;
/// A hole in the ground matters from this drop on, even with a floor below.
const FALL: f64 = 1.0;
/// A surface that does not reach this far from its edge is a prop or a trim.
const BREADTH: f64 = 0.2;
/// A backdrop, such as a sky box or a sea, is further than this from a gap, across as much open space on every side.
const BACKDROP: f64 = 10.0;
/// A face this near below an edge is the side of the same solid.
const SIDE: f64 = 0.01;
/// The clear space in front of a gap that anything could get to.
const ROOM: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Crack,
    Hole,
    Flipped,
}

/// A point of an edge.
#[derive(Clone, Copy)]
pub struct Brink {
    pub point: DVec3,
    /// None of its coordinates is larger, in the world or in its level.
    pub coordinate: f64,
    /// The unit normal of the edge's face, and the way out of that face in its plane.
    pub normal: DVec3,
    pub out: DVec3,
    /// The edge's length, and the longest of the face's.
    pub length: f64,
    pub size: f64,
    pub is_open: bool,
}

#[derive(Clone, Copy)]
pub struct Gap {
    pub kind: Kind,
    pub middle: DVec3,
    pub width: f64,
    /// The ends of a crack that was seen along its length.
    pub spine: Option<[DVec3; 2]>,
    pub is_in_ground: bool,
    /// What is on its far side, or what is flipped.
    pub beyond: Hit,
}

pub enum Beyond {
    /// More of the surface, or a wall.
    Joint(Hit),
    Gap(Gap),
    /// Nothing that matters.
    Nothing,
}

pub struct Prober<'a> {
    /// Both sides of each face, only fronts, and only backs.
    views: [View<'a>; 3],
    /// From metres to the view's units.
    scale: f64,
    up: DVec3,
}

impl<'a> Prober<'a> {
    pub fn new(view: &'a View<'a>, scale: f64, up: DVec3) -> Self {
        Self { views: [Cull::None, Cull::Back, Cull::Front].map(|cull| view.view().cull(cull).alpha(false)), scale, up }
    }

    /// Solids have gaps between them by design, except where they are slabs of a floor.
    pub fn is_worth_probing(&self, brink: &Brink) -> bool {
        brink.is_open || self.is_ground(brink.normal) && brink.length >= BREADTH
    }

    fn is_ground(&self, normal: DVec3) -> bool {
        normal.dot(self.up) >= GROUND_COSINE
    }

    /// The distance along a unit direction to the first hit.
    fn cast(&self, from: DVec3, along: DVec3, reach: f64, cull: Cull) -> Option<(f64, Hit)> {
        let ray = Ray::new((from * self.scale).as_vec3(), (along * self.scale).as_vec3()).range(0.0, reach as f32);
        let view = &self.views[usize::from(cull == Cull::Back) + 2 * usize::from(cull == Cull::Front)];
        view.raycast(ray).map(|hit| (hit.t.into(), hit))
    }

    fn normal(&self, hit: &Hit) -> DVec3 {
        Vec3::from(self.views[0].normal(hit)).as_dvec3()
    }

    /// Whether nothing stands near a point, as walls do above a lower floor.
    fn is_open_space(&self, point: DVec3) -> bool {
        let (x, y) = self.up.any_orthonormal_pair();
        let mut compass = [x, y, x + y, x - y].into_iter().flat_map(|along| [along, -along]);
        compass.all(|along| self.cast(point, along.normalize(), BACKDROP, Cull::None).is_none())
    }

    pub fn probe(&self, brink: Brink) -> Beyond {
        let hair = HAIR.max(2.0 * SEAL * (brink.coordinate / 2.0 + brink.size));
        Site { prober: self, brink, hair, is_ground: self.is_ground(brink.normal) }.beyond()
    }
}

struct Site<'a> {
    prober: &'a Prober<'a>,
    brink: Brink,
    hair: f64,
    is_ground: bool,
}

impl Site<'_> {
    /// The tests that settle most edges come first.
    fn beyond(mut self) -> Beyond {
        let (Brink { point, normal, out, .. }, hair) = (self.brink, self.hair);
        let behind = self.prober.cast(point + (out + normal * 2.0) * hair, -normal, BACKING, Cull::Back);
        let behind = behind.map(|(distance, hit)| (distance - 2.0 * hair, hit));
        let wall = || self.prober.cast(point + (normal - out) * hair, out, 3.0 * hair, Cull::None);
        if let Some((_, hit)) = behind.filter(|&(depth, _)| depth <= 2.0 * hair).or_else(wall) {
            return Beyond::Joint(hit);
        }
        // A ledge whose side meets it at a T looks open.
        let has_side = || self.prober.cast(point + (out - normal) * SIDE, -out, 2.0 * SIDE, Cull::Back).is_some();
        self.brink.is_open = self.brink.is_open && !has_side();
        if !self.prober.is_worth_probing(&self.brink) || !self.is_broad(point, -out) {
            return Beyond::Nothing;
        }
        let gap = match behind {
            Some((depth, lower)) => self.flipped().or_else(|| self.step(depth, lower)),
            None => self.flipped().or_else(|| self.opening()),
        };
        gap.map_or(Beyond::Nothing, Beyond::Gap)
    }

    fn gap(&self, kind: Kind, middle: DVec3, width: f64, beyond: Hit) -> Gap {
        Gap { kind, middle, width, spine: None, is_in_ground: self.is_ground, beyond }
    }

    /// The surface carries on, with its back to the front.
    fn flipped(&self) -> Option<Gap> {
        let (Brink { point, normal, out, .. }, hair) = (self.brink, self.hair);
        let (_, back) = self.prober.cast(point + (out + normal * 2.0) * hair, -normal, 4.0 * hair, Cull::Front)?;
        let is_flipped =
            self.prober.normal(&back).dot(normal) < -GROUND_COSINE && self.is_in_play() && self.faces_as_most_do();
        is_flipped.then(|| {
            let width = self.far_side(point + out * hair, out).map_or(self.brink.length, |(across, _)| across + hair);
            let middle = point + out * width / 2.0;
            let near = point + out * width.min(self.brink.length) / 2.0;
            self.gap(Kind::Flipped, self.span(middle).map_or(near, |(centre, _)| centre), width, back)
        })
    }

    /// A step down without a riser, unless the lower surface carries on beneath the upper.
    fn step(&self, depth: f64, lower: Hit) -> Option<Gap> {
        let (Brink { point, normal, out, is_open, .. }, hair) = (self.brink, self.hair);
        let middle = point - normal * depth / 2.0;
        let is_crack = is_open
            && self.prober.normal(&lower).dot(normal) > GROUND_COSINE
            && self.prober.cast(middle + out * hair, -out, BACKING, Cull::Back).is_none()
            && self.leaks(middle - out * hair.max(depth / 4.0))
            && self.is_broad(point - normal * depth, out)
            && self.is_in_play();
        is_crack.then(|| self.gap(Kind::Crack, middle, depth, lower))
    }

    /// A slot between two surfaces, or an opening with something on every side.
    fn opening(&self) -> Option<Gap> {
        let (Brink { point, normal, out, .. }, hair) = (self.brink, self.hair);
        let outside = Some(point + out * hair).filter(|&outside| self.leaks(outside) && self.is_in_play())?;
        let (across, beyond) = self.far_side(outside, out)?;
        let (across, along) = (across + hair, normal.cross(out));
        let middle = Some(point + out * across / 2.0).filter(|&middle| self.leaks(middle))?;
        let reach = |direction: DVec3| self.far_side(middle, direction).map(|(distance, _)| distance);
        let (centre, length) = self.span(middle).unwrap_or((middle, f64::INFINITY));
        let (width, length) = (Some(across.min(length)).filter(|&width| width >= hair)?, across.max(length));
        let diagonals = [out + along, out - along, along - out, -along - out].map(DVec3::normalize);
        if width <= WIDEST_CRACK && length >= CRACK_RATIO * width {
            // From its end, its long sides may be parts of edges that are far longer.
            let spine = (width < across).then_some([point, point + out * across]);
            Some(Gap { spine, ..self.gap(Kind::Crack, middle, width, beyond) })
        } else {
            // A round hole through a slab was made on purpose, and a missing block was not.
            let is_drilled = !self.brink.is_open && self.brink.length < width / 2.0;
            (length.is_finite() && !is_drilled && diagonals.into_iter().all(|direction| reach(direction).is_some()))
                .then(|| self.gap(Kind::Hole, centre, width, beyond))
        }
    }

    /// The centre and the length of a gap along the edge, through a point in it. Each side of a gap then tells of one
    /// centre, which joins them.
    fn span(&self, through: DVec3) -> Option<(DVec3, f64)> {
        let along = self.brink.normal.cross(self.brink.out);
        let ((ahead, _), (behind, _)) = (self.far_side(through, along)?, self.far_side(through, -along)?);
        Some((through + along * (ahead - behind) / 2.0, ahead + behind))
    }

    /// The front of a surface that passes within `slack` of a point.
    fn front_at(&self, point: DVec3, slack: f64) -> Option<Hit> {
        let normal = self.brink.normal;
        self.prober.cast(point + normal * slack, -normal, 2.0 * slack, Cull::Back).map(|(_, hit)| hit)
    }

    fn is_broad(&self, edge: DVec3, inward: DVec3) -> bool {
        let is_level = |hit: Hit| self.prober.normal(&hit).dot(self.brink.normal) > GROUND_COSINE;
        [BREADTH, BREADTH / 2.0]
            .into_iter()
            .all(|far| self.front_at(edge + inward * far, far / 3.0).is_some_and(is_level))
    }

    /// Whether what goes in at a point leaves the level, or falls far. A back face is seen only from outside a level.
    fn leaks(&self, point: DVec3) -> bool {
        let Brink { normal, is_open, .. } = self.brink;
        let cast = |reach, cull| self.prober.cast(point + normal * self.hair, -normal, reach, cull);
        match cast(f64::INFINITY, Cull::None) {
            None => true,
            // Between solids, a fall within the level is a pit or a stairwell.
            Some((distance, hit)) if hit.front_face => {
                is_open && self.is_ground && distance > FALL
                    || distance > BACKDROP && self.prober.is_open_space(point - normal * 0.75 * distance)
            }
            Some(_) => cast(BACKING, Cull::Back).is_none(),
        }
    }

    /// How far a gap goes from a point in it, if it ends at the front of a wall or at more of the surface.
    fn far_side(&self, from: DVec3, along: DVec3) -> Option<(f64, Hit)> {
        let wall = self.prober.cast(from + self.brink.normal * self.hair, along, WIDEST_HOLE, Cull::None);
        let end = wall.map_or(WIDEST_HOLE, |(distance, _)| distance - self.hair / 2.0);
        // The slack lets the surface curve.
        let slack = |distance: f64| 0.02 + 2.0 * self.hair + (distance / 4.0).min(BACKING);
        let surface = |distance| self.front_at(from + along * distance, slack(distance));
        let (mut open, mut shut) = (0.0, self.hair);
        let mut hit = loop {
            match surface(shut) {
                Some(hit) => break hit,
                None if shut >= end => return wall.filter(|(_, hit)| hit.front_face),
                None => (open, shut) = (shut, end.min(shut + (7.0 * shut).min(BREADTH / 2.0 + shut / 3.0))),
            }
        };
        while shut - open > shut / 256.0 && shut > self.hair / 4.0 {
            let middle = open.midpoint(shut);
            match surface(middle) {
                Some(nearer) => (shut, hit) = (middle, nearer),
                None => open = middle,
            }
        }
        Some((open.midpoint(shut), hit))
    }

    /// Of two faces that disagree, the one to trust. Where it is even, the one that faces up.
    fn faces_as_most_do(&self) -> bool {
        const VOTES: usize = 48;
        let Brink { point, normal, out, size, .. } = self.brink;
        let votes = (0..VOTES).filter_map(|index| {
            let [x, y] = spiral(index, VOTES).map(|part| part * 3.0 * size);
            let (at, slack) = (point + out * x + normal.cross(out) * y, x.hypot(y) / 16.0 + self.hair);
            self.prober.cast(at + normal * slack, -normal, 2.0 * slack, Cull::None)
        });
        let lead: f64 = votes.map(|(_, hit)| if hit.front_face { 1.0 } else { -1.0 }).sum();
        lead + 8.0 * normal.dot(self.prober.up) >= 0.0
    }

    /// Whether there is room in front of a gap, which is not inside a solid or behind the scenery.
    fn is_in_play(&self) -> bool {
        const LOOKS: usize = 16;
        let Brink { point, normal, out, .. } = self.brink;
        let from = point + (normal * 2.0 - out) * self.hair;
        let looks = (0..LOOKS).filter_map(|index| {
            let [x, y] = spiral(index, LOOKS);
            let along = out * x + normal.cross(out) * y + normal * (1.0 - x * x - y * y).sqrt();
            // A sky box may face either way.
            self.prober.cast(from, along, BACKDROP, Cull::None)
        });
        let is_over_ground = || {
            let below = self.prober.cast(from + normal * ROOM / 2.0, -self.prober.up, f64::INFINITY, Cull::None);
            below.is_some_and(|(_, hit)| hit.front_face)
        };
        self.prober.cast(from, normal, ROOM, Cull::None).is_none()
            && (self.is_ground || is_over_ground())
            && looks.filter(|(_, hit)| !hit.front_face).nth(LOOKS / 8).is_none()
    }
}

/// One of `count` points that cover the unit disc evenly: Vogel's spiral.
fn spiral(index: usize, count: usize) -> [f64; 2] {
    let (sin, cos) = (index as f64 * TAU * 0.381_966_011_250_105).sin_cos();
    [cos, sin].map(|part| part * ((index as f64 + 0.5) / count as f64).sqrt())
}
