//! Contacts. Those on seams are in `seams`.

use bvhcook_loader::{Scratch, Shape};
use fastrand::Rng;

use crate::oracle::{Hull, wide};
use crate::world::{WORLDS, assert_near, level_of};

#[test]
fn each_frees_the_shape_from_its_triangle_unless_others_are_in_the_way() {
    for world in &*WORLDS {
        let (rng, scratch, mut count, mut freed) = (&mut Rng::with_seed(6), &mut Scratch::new(), 0, 0);
        for _ in 0..400 {
            let shape = world.shape(rng, 0.4);
            let contacts = world.ask(|level| level.contacts(shape, scratch).to_vec());
            assert!(contacts.is_sorted_by(|a, b| a.depth >= b.depth));
            assert_eq!(contacts.is_empty(), !world.levels[0].overlaps(shape), "{shape:?}");
            let [smaller, exact, larger] = [-1.0, 0.0, 1.0].map(|sign| Hull::grown(shape, sign * world.tolerance));
            let (exact, larger) = (exact.unwrap(), larger.unwrap());
            let is_crowded = world.triangles.iter().filter(|triangle| larger.touches(triangle)).count() > 1;
            for contact in &contacts {
                let (triangle, depth) = (&world.triangles[contact.triangle.id() as usize], f64::from(contact.depth));
                world.check_place(contact.triangle.id(), contact.point, contact.barycentric);
                assert!(larger.touches(triangle) && (wide(contact.normal).length() - 1.0).abs() < 1e-6);
                count += 1;
                let push = wide(contact.normal) * depth;
                let is_freed = smaller.as_ref().is_none_or(|smaller| !smaller.moved(push).touches(triangle));
                assert!(is_freed || is_crowded, "{shape:?}: {contact:?}");
                freed += usize::from(is_freed);
            }
            let deepest =
                world.triangles.iter().filter(|triangle| exact.touches(triangle)).map(|triangle| -exact.gap(triangle));
            if let Some(depth) =
                deepest.reduce(f64::max).filter(|&depth| depth > world.tolerance && depth < 0.99 * exact.radius)
            {
                assert!(
                    (f64::from(contacts[0].depth) - depth).abs() <= world.tolerance,
                    "{shape:?} is {depth} deep: {contacts:?}"
                );
            }
        }
        assert!(count > 300 && freed > count * 5 / 6, "{freed} of {count}");
    }
}

#[test]
fn a_corner_gives_each_wall_its_own() {
    let [o, x, y, z] = [[0.0; 3], [9.0, 0.0, 0.0], [0.0, 9.0, 0.0], [0.0, 0.0, 9.0]];
    let (level, center) = (level_of(&[[o, y, z], [o, z, x], [o, x, y]]), [0.45, 0.3, 0.4]);
    for shape in
        [Shape::sphere(center, 0.5), Shape::capsule(center, [1.0, 2.0, 1.0], 0.5), Shape::aligned_box(center, [0.5; 3])]
    {
        let contacts = level.contacts(shape, &mut Scratch::new()).to_vec();
        assert_eq!(contacts.iter().map(|contact| contact.triangle.id()).collect::<Vec<_>>(), [1, 2, 0], "{shape:?}");
        for (contact, (axis, depth)) in contacts.iter().zip([(1, 0.2), (2, 0.1), (0, 0.05)]) {
            assert!((contact.depth - depth).abs() < 1e-6 && contact.front_face && contact.point[axis] == 0.0);
            assert_near(contact.normal, glam::Vec3::AXES[axis], 1e-6);
        }
    }
}

#[test]
fn the_tip_of_a_fan_gives_one_contact() {
    let rim = |index: u32| {
        let (sin, cos) = ((index % 2000) as f32 * std::f32::consts::TAU / 2000.0).sin_cos();
        [cos, 1.0, sin]
    };
    let level = level_of(&Vec::from_iter((0..2000).map(|index| [[0.0; 3], rim(index), rim(index + 1)])));
    let contacts = level.contacts(Shape::sphere([0.0, -0.1, 0.0], 0.25), &mut Scratch::new()).to_vec();
    let [contact] = contacts[..] else { panic!("{} contacts", contacts.len()) };
    assert!((contact.depth - 0.15).abs() < 1e-6);
    assert_near(contact.normal, glam::Vec3::NEG_Y, 1e-6);
}
