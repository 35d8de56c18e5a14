//! Checks sweeps, contacts and moves against the guarantees of `docs/queries.md`, by brute force.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bvhcook_loader::{Contact, Mover, Region, Scratch, Sweep, SweepHit, View};
use fastrand::Rng;
use glam::{DVec3, Vec3};

use crate::body::Body;
use crate::oracle::{Hull, Triangle, wide};
use crate::world::point;

pub struct Referee<'v> {
    view: &'v View<'v>,
    scratch: Scratch,
    rng: Rng,
    pub steps: usize,
    pub faults: Vec<String>,
    /// Sweeps that used the term for the rounding of a tilted floor.
    pub rough: usize,
    /// By the name of the query.
    pub slowest: BTreeMap<&'static str, (Duration, String)>,
}

/// 2⁻²¹ of the largest coordinate.
fn allowance(bounds: [DVec3; 2], triangle: &Triangle) -> f64 {
    bounds.iter().chain(triangle).fold(0.0, |most, point| point.abs().max_element().max(most)) / f64::from(1 << 21)
}

impl<'v> Referee<'v> {
    pub fn new(view: &'v View) -> Self {
        Self {
            view,
            scratch: Scratch::new(),
            rng: Rng::with_seed(32),
            steps: 0,
            faults: Vec::new(),
            rough: 0,
            slowest: BTreeMap::new(),
        }
    }

    /// A call that sets a record is repeated, in case it was only interrupted.
    fn timed<T>(&mut self, name: &'static str, body: &Body, mut call: impl FnMut(&View, &mut Scratch) -> T) -> T {
        let record = self.slowest.get(name).map_or(Duration::ZERO, |record| record.0);
        let mut once = || {
            let start = Instant::now();
            (call(self.view, &mut self.scratch), start.elapsed())
        };
        let (answer, time) = once();
        let time = if time > record { time.min(once().1).min(once().1) } else { time };
        if time > record {
            self.slowest.insert(name, (time, format!("{body:?}")));
        }
        answer
    }

    fn expect(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        self.faults.extend((!holds).then(fault));
    }

    /// The triangles in some bounds, by a query that shares no geometry with those under test.
    fn around(&mut self, [min, max]: [DVec3; 2], margin: f64) -> Vec<Triangle> {
        let [min, max] = [min - margin, max + margin].map(|corner| corner.as_vec3());
        let sides = |axis: usize| {
            [Vec3::AXES[axis].extend(-min[axis].next_down()), (-Vec3::AXES[axis]).extend(max[axis].next_up())]
        };
        let planes = [0, 1, 2].map(|axis| sides(axis).map(|plane| plane.to_array()));
        let found = self.view.overlap(Region::Frustum(planes.as_flattened()), &mut self.scratch);
        found.iter().map(|&triangle| self.view.corners(triangle).map(wide)).collect()
    }

    /// No less than the erosion depth, and no more than `precision` over it.
    fn depth(body: &Body, mut triangles: &[Triangle], precision: f64) -> f64 {
        let [mut low, mut high] = [0.0, body.half_width() * 1.001];
        while high - low > precision {
            let middle = (low + high) / 2.0;
            match body.eroded(middle).and_then(|thin| thin.first_not_parted(triangles)) {
                Some(first) => (low, triangles) = (middle, &triangles[first..]),
                None => high = middle,
            }
        }
        high
    }

    /// It goes no deeper than it may, and stops only at what it touches and moves into.
    pub fn sweep(&mut self, body: &Body, direction: Vec3, max: f32) -> Option<SweepHit> {
        self.steps += 1;
        let hit = self.timed("sweep", body, |view, _| view.sweep(Sweep::new(body.convex(), direction, max)));
        let (travel, whole) = (direction.as_dvec3() * f64::from(hit.map_or(max, |hit| hit.t)), body.whole());
        let (bounds, fault) =
            (whole.bounds(), |what: &str| format!("{what}: {body:?} along {direction:?} to {max}: {hit:?}"));
        if let Some(hit) = &hit {
            let triangle = self.view.corners(hit).map(wide);
            let stopped = Hull {
                radius: whole.radius + 2.0 * allowance(bounds, &triangle) + 1e-6 * travel.length(),
                ..whole.moved(travel)
            };
            self.expect(stopped.touches(&triangle), || fault("stops short"));
            self.expect(wide(hit.normal).dot(direction.as_dvec3().normalize()) < 1e-6, || {
                fault("is not moving into it")
            });
        }
        if travel == DVec3::ZERO {
            return hit;
        }
        let drift = travel.length() / f64::from(1 << 20);
        let path = |erosion: f64| body.eroded(erosion + drift).map(|thin| thin.swept(travel));
        let (cap, least) = (body.half_width() / 8.0, allowance(bounds, &[DVec3::ZERO; 3]));
        let (triangles, shallow) = (self.around(whole.swept(travel).bounds(), 0.0), path(least.min(cap)).unwrap());
        let Some(first) = shallow.first_touched(&triangles) else { return hit };
        let start = Self::depth(body, &triangles, least / 64.0);
        let Some(strict) = path(start.max(least.min(cap))) else { return hit };
        let Some(first) = strict.first_touched(&triangles[first..]).map(|at| at + first) else { return hit };
        let most = triangles.iter().fold(0.0, |most, triangle| allowance(bounds, triangle).max(most)).min(cap);
        let passes = |erosion| path(erosion).is_none_or(|path| path.first_touched(&triangles[first..]).is_none());
        self.rough += usize::from(!passes(start.max(most)));
        self.expect(passes(start + most), || fault(&format!("goes deeper than {start}")));
        hit
    }

    /// None is too shallow, and no shorter move that is tried frees the shape from the level.
    pub fn contacts(&mut self, body: &Body) -> Vec<Contact> {
        self.steps += 1;
        let contacts = self.timed("contacts", body, |view, scratch| view.contacts(body.convex(), scratch).to_vec());
        self.timed("manifolds", body, |view, scratch| view.manifolds(body.convex(), 0.02, scratch).len());
        let (whole, depth) = (body.whole(), contacts.first().map_or(0.0, |deepest| f64::from(deepest.depth)));
        let (bounds, fault) = (whole.bounds(), |what: &str| format!("{what}: {body:?}: {contacts:?}"));
        let triangles = self.around(bounds, depth);
        let slop = 2.0 * triangles.iter().fold(1e-6, |most, triangle| allowance(bounds, triangle).max(most));
        let deeper = body.eroded(depth + slop).and_then(|thin| thin.first_touched(&triangles));
        self.expect(deeper.is_none(), || fault("is deeper than its contacts"));
        if let [contact] = &contacts[..] {
            let freed = whole.moved(wide(contact.normal) * (f64::from(contact.depth) + slop));
            let triangle = self.view.corners(contact).map(wide);
            let is_alone = || !triangles.iter().any(|other| *other != triangle && whole.touches(other));
            self.expect(!freed.touches(&triangle) || !is_alone(), || fault("is not freed"));
        }
        if depth > slop && body.eroded(depth - slop).is_none_or(|thin| thin.first_touched(&triangles).is_none()) {
            let normal = wide(contacts[0].normal);
            let ways = [0.2, 0.5, 1.0, 2.0, 9.0]
                .repeat(4)
                .into_iter()
                .map(|spread| (normal + point(&mut self.rng) * spread).normalize());
            let shorter = Vec::from_iter(ways)
                .into_iter()
                .find(|&way| whole.moved(way * (depth - slop)).first_not_parted(&triangles).is_none());
            self.expect(shorter.is_none(), || fault(&format!("is freed sooner along {shorter:?}")));
        }
        contacts
    }

    /// Moves the body, and returns whether it is grounded. One that starts clear ends so, and no further than it was sent.
    pub fn move_by(&mut self, body: &mut Body, by: Vec3, mover: &Mover) -> bool {
        self.steps += 1;
        let (start, own) = (*body, body.at(Vec3::ZERO));
        let (position, is_grounded) = self.timed("move", &start, |view, scratch| {
            let moved = view.move_shape(own.convex(), start.position, by, mover, scratch);
            (moved.position.into(), moved.is_grounded())
        });
        body.position = position;
        let mut is_clear = |position: Vec3| {
            let whole = own.whole().moved(position.as_dvec3());
            whole.first_touched(&self.around(whole.bounds(), 0.0)).is_none()
        };
        let is_near = (position - start.position).length() <= 2.0 * (by.length() + mover.step + mover.snap) + 0.1;
        let holds = (is_near && is_clear(position)) || !is_clear(start.position);
        self.expect(holds, || format!("{start:?} is moved by {by:?} to {position:?}"));
        is_grounded
    }

    /// Lands a body, sinks it by `depth`, and then sends it about, each time from where the last answer left it.
    pub fn wander(&mut self, mut body: Body, up: Vec3, depth: f32, turns: usize) {
        let Some(landing) = self.sweep(&body, -up, 4.0) else { return };
        body.position -= up * landing.t + Vec3::from(landing.normal) * depth;
        self.contacts(&body);
        let heading = |rng: &mut Rng| {
            point(rng).as_vec3().reject_from_normalized(up).normalize() * [0.02, 0.1, 0.5][rng.usize(..3)]
        };
        for _ in 0..turns {
            let mut step = heading(&mut self.rng) - up * [0.0, 1e-5, 0.01, 0.2][self.rng.usize(..4)];
            for _ in 0..3 {
                let hit = self.sweep(&body, step, 1.0);
                body.position += step * hit.map_or(1.0, |hit| hit.t);
                let Some(hit) = hit else { break };
                step = (step * (1.0 - hit.t)).reject_from_normalized(hit.normal.into());
            }
        }
        self.contacts(&body);
        for _ in 0..turns {
            let by = heading(&mut self.rng) - up * 0.02;
            self.move_by(&mut body, by, &Mover { step: 0.3, snap: 0.3, ..Mover::new(up) });
        }
    }

    #[track_caller]
    pub fn assert_clean(&self, what: &str) {
        assert!(
            self.faults.is_empty(),
            "{what}: {} faults in {} steps: {:#?}",
            self.faults.len(),
            self.steps,
            &self.faults[..self.faults.len().min(4)]
        );
    }
}
