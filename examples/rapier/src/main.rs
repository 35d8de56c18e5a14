//! Rapier's solver rests, slides and stacks bodies on a cooked level, and each is checked against the textbook.

mod contacts;
mod level_shape;

use std::error::Error;

use bvhcook_cook::{Options, Scene};
use bvhcook_loader::{Hull, OpenOptions};
use rapier3d::parry::query::{DefaultQueryDispatcher, QueryDispatcher};
use rapier3d::parry::shape::ConvexPolyhedron;
use rapier3d::prelude::*;

use crate::contacts::LevelContacts;
use crate::level_shape::LevelShape;

const GRAVITY: f32 = 9.81;
const FRICTION: f32 = 0.4;
/// The ramp rises by this for each metre of x beyond 10.
const GRADE: f32 = 0.6;
const PYRAMID: [[f32; 3]; 5] =
    [[-0.5, 0.0, -0.5], [0.5, 0.0, -0.5], [0.5, 0.0, 0.5], [-0.5, 0.0, 0.5], [0.0, 0.8, 0.0]];

/// A floor and a ramp, cut into squares of 25 cm, so that every body lies across many edges.
fn floor_and_ramp() -> Scene {
    const SQUARES: u32 = 160;
    let corner = |index: u32| {
        let [x, z] = [index % (SQUARES + 1), index / (SQUARES + 1)].map(|steps| steps as f32 * 0.25 - 20.0);
        [x, (x - 10.0).max(0.0) * GRADE, z]
    };
    let square = |index: u32| {
        let (near, far) = (index + index / SQUARES, index + index / SQUARES + SQUARES + 1);
        [[near, far, far + 1], [near, far + 1, near + 1]]
    };
    Scene::from_triangles(
        (0..(SQUARES + 1).pow(2)).map(corner).collect(),
        (0..SQUARES.pow(2)).flat_map(square).collect(),
    )
}

/// Sleep would hide a bad contact.
fn add(world: &mut PhysicsWorld, body: RigidBodyBuilder, collider: ColliderBuilder) -> RigidBodyHandle {
    world.insert(body.can_sleep(false), collider.friction(FRICTION)).0
}

fn main() -> Result<(), Box<dyn Error>> {
    let level = OpenOptions::new().own(bvhcook_cook::cook(&floor_and_ramp(), &Options::default())?.to_bytes())?;
    let pyramid = ConvexPolyhedron::from_convex_hull(&PYRAMID.map(Vector::from)).ok_or("the pyramid is flat")?;
    let contacts = LevelContacts { hulls: vec![(pyramid.clone(), Hull::new(&PYRAMID, 0.0)?)] };

    let world = &mut PhysicsWorld::new();
    world.gravity = Vector::NEG_Y * GRAVITY;
    // Every step asks the level afresh.
    world.integration_parameters.contact_recycling = false;
    world.narrow_phase = NarrowPhase::with_query_dispatcher(contacts.chain(DefaultQueryDispatcher));
    world.insert_collider(ColliderBuilder::new(SharedShape::new(LevelShape(level))).friction(FRICTION), None);

    let at = |x, y, z| RigidBodyBuilder::dynamic().translation(Vector::new(x, y, z));
    let cube = || ColliderBuilder::cuboid(0.4, 0.4, 0.4);
    // Each body, with the place where it should be after three seconds, and how near.
    let mut checks = Vec::new();

    let dropped = [
        ("a box rests", cube(), 0.4),
        ("a ball rests", ColliderBuilder::ball(0.3), 0.3),
        ("a capsule lies", ColliderBuilder::capsule_x(0.6, 0.3), 0.3),
        ("a cylinder stands", ColliderBuilder::cylinder(0.5, 0.4), 0.5),
        ("a hull rests", ColliderBuilder::new(SharedShape::new(pyramid)), 0.0),
    ];
    for (place, (name, collider, height)) in dropped.into_iter().enumerate() {
        let x = 3.1 * place as f32 - 15.0;
        let body = add(world, at(x, height + 0.2, -10.0).rotation(Vector::Y * 0.3), collider);
        // A landing at 2 m/s may shift it a little.
        checks.push((name, body, Vector::new(x, height, -10.0), 0.02));
    }

    let stack = [0.4, 1.2, 2.0, 2.8, 3.6].map(|height| add(world, at(0.1, height, -5.0), cube()));
    checks.push(("a stack of five stands", stack[4], Vector::new(0.1, 3.6, -5.0), 0.03));

    // One edge that caught it would stop it short, or turn it aside.
    let velocity = Vector::new(6.0, 0.0, 2.5);
    let slider = add(world, at(-10.0, 0.4, 0.0).linvel(velocity), cube());
    let skid = velocity * velocity.length() / (2.0 * FRICTION * GRAVITY);
    checks.push(("a box slides to a stop", slider, Vector::new(-10.0, 0.4, 0.0) + skid, 0.1));

    let (slope, downhill) = (GRADE.atan(), -Vector::new(1.0, GRADE, 0.0).normalize());
    let top = Vector::new(19.0, 9.0 * GRADE, 10.0) + Vector::new(-GRADE, 1.0, 0.0).normalize() * 0.4;
    let sledge = add(world, at(top.x, top.y, top.z).rotation(Vector::Z * slope), cube());
    let seconds = 3.0;
    let run = GRAVITY * (slope.sin() - FRICTION * slope.cos()) * seconds * seconds / 2.0;
    checks.push(("a box slides down a ramp", sledge, top + downhill * run, 0.1));

    for _ in 0..(seconds / world.integration_parameters.dt).round() as u32 {
        world.step();
    }
    let mut failures = 0;
    for (name, body, expected, tolerance) in checks {
        let error = world.bodies[body].translation().distance(expected);
        // All but the one on the ramp must be still.
        let speed = world.bodies[body].linvel().length() + world.bodies[body].angvel().length();
        let verdict = if error <= tolerance && (speed < 0.01 || body == sledge) { "ok" } else { "FAILED" };
        println!("{name:<26} {:6.1} mm from where it should be, at speed {speed:.3}: {verdict}", error * 1e3);
        failures += usize::from(verdict != "ok");
    }
    if failures > 0 { Err(format!("{failures} bodies are out of place").into()) } else { Ok(()) }
}
