//! The example's character never falls through, ends inside a wall or sticks.

use std::path::{Path, PathBuf};

use bvhcook::ImportOptions;
use bvhcook_loader::{Level, Scratch};
use bvhcook_tests::folder::SAMPLE;
use glam::{DVec3, Vec2, Vec3};

use crate::oracle::{Hull, Triangle};
use crate::wander::{Character, FRAME, Frame, HEIGHT, SPEED, capsule, wander};
use crate::world::{level, placed};

/// How far into the level it may get, in metres.
const TOLERANCE: f64 = 0.001;

struct Course {
    level: Level<'static>,
    triangles: Vec<Triangle>,
    /// The triangles within 3 m of a point, and that point.
    nearby: (Vec<Triangle>, DVec3),
}

impl Course {
    fn new(path: &Path) -> Self {
        let scene = bvhcook::import(path, &ImportOptions::default()).unwrap();
        Self { level: level(&scene), triangles: placed(&scene), nearby: (Vec::new(), DVec3::MAX) }
    }

    /// Checks a frame by brute force. Returns whether something was in the way.
    fn check(&mut self, Frame { before, velocity, after }: &Frame) -> bool {
        let (from, to) = (before.feet.as_dvec3(), after.feet.as_dvec3());
        if self.nearby.1.distance(from) > 0.8 {
            let around = Hull { radius: 3.0, ..Hull::of(&[from]) };
            self.nearby = (self.triangles.iter().copied().filter(|triangle| around.touches(triangle)).collect(), from);
        }
        let is_clear = |hull: Hull| !self.nearby.0.iter().any(|triangle| hull.touches(triangle));
        let body = |feet| Hull::grown(capsule(feet), -TOLERANCE).unwrap();
        assert!(is_clear(body(after.feet)), "it is inside the level: {before:?} {velocity} {after:?}");
        let waist = DVec3::Y * f64::from(HEIGHT) / 2.0;
        assert!(is_clear(Hull::of(&[from + waist, to + waist])), "it went through: {before:?} {after:?}");

        // Only a floor under its feet is this near and yet not in the way.
        let (step, lifted) =
            (velocity.as_dvec3() * f64::from(FRAME), Hull::grown(capsule(before.feet), TOLERANCE).unwrap());
        let is_free = is_clear(lifted.moved(DVec3::Y * 1.1 * TOLERANCE).swept(step));
        assert!(
            !is_free || !before.is_grounded || (to - from).dot(step) > 0.9 * step.length_squared(),
            "it snagged: {before:?} {velocity} {after:?}"
        );
        !is_free
    }

    fn can_leave(&self, character: Character) -> bool {
        (0..16).any(|turn| {
            let (mut moved, heading) = (character, Vec2::from_angle(turn as f32 * std::f32::consts::FRAC_PI_8) * SPEED);
            moved.update(&self.level, Vec3::new(heading.x, 0.0, heading.y), FRAME, &mut Scratch::new());
            moved.feet.distance(character.feet) > 0.01
        })
    }

    fn wander(&mut self, frames: usize) {
        let (frames, mut blocked): (Vec<_>, _) = (wander(&self.level, 1).take(frames).collect(), 0);
        for frame in &frames {
            blocked += usize::from(self.check(frame));
            assert!(self.can_leave(frame.after), "it is stuck: {:?}", frame.after);
        }
        assert!(blocked > frames.len() / 20, "only {blocked} frames met anything");
    }

    /// Walks straight at each point in turn, and returns where it ends.
    fn follow(&mut self, start: Vec3, route: &[[f32; 2]]) -> Character {
        let (mut character, scratch) = (Character::new(start), &mut Scratch::new());
        for &[x, z] in route {
            for _ in 0..300 {
                let (before, way) = (character, (Vec3::new(x, 0.0, z) - character.feet).with_y(0.0));
                let velocity = (way / FRAME).clamp_length_max(SPEED);
                character.update(&self.level, velocity, FRAME, scratch);
                self.check(&Frame { before, velocity, after: character });
                if way.length() < 0.2 {
                    break;
                }
            }
        }
        character
    }
}

#[test]
fn wanders_the_sample_level() {
    Course::new(SAMPLE.as_ref()).wander(8000);
}

#[test]
fn climbs_the_stairs_to_the_gallery_and_comes_down_again() {
    let mut course = Course::new(SAMPLE.as_ref());
    let up = [[-11.0, 6.0], [-14.5, 6.0], [-14.5, -6.0], [-8.0, -6.0]];
    let top = course.follow(Vec3::new(-8.0, 0.5, 6.0), &up);
    assert!(top.is_grounded && top.feet.distance(Vec3::new(-8.0, 4.08, -6.0)) < 0.2, "{top:?}");
    let bottom = course.follow(top.feet, &[up[2], up[1], up[0]]);
    assert!(bottom.is_grounded && bottom.feet.distance(Vec3::new(-11.0, 0.0, 6.0)) < 0.2, "{bottom:?}");
}

#[test]
fn slides_up_the_stairs_along_their_wall() {
    let end = Course::new(SAMPLE.as_ref()).follow(Vec3::new(-14.5, 0.0, 6.0), &[[-17.0, -8.0]]);
    assert!((end.feet.x + 15.2).abs() < 0.01 && (end.feet.y - 4.08).abs() < 0.01, "{end:?}");
}

/// `BVHCOOK_CORPUS` names a folder that holds real levels in `scenes/`. They are not part of the project.
#[test]
fn wanders_real_levels_where_there_are_any() {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/corpus");
    let corpus = std::env::var_os("BVHCOOK_CORPUS").map_or(beside.into(), PathBuf::from);
    for name in ["collision-world.glb", "zdm2.glb"] {
        match corpus.join("scenes").join(name) {
            path if path.exists() => Course::new(&path).wander(6000),
            path => bvhcook_tests::skip(format_args!("there is no {}", path.display())),
        }
    }
}
