//! What a picture shows, and from where.

use std::collections::BTreeSet;

use bvhcook::see::{self, Mode, Picture, RenderOptions};
use bvhcook::{Axes, Options, Scene};
use bvhcook_loader::{Cull, Level};
use bvhcook_tests::folder::Folder;
use bvhcook_tests::scenes;
use glam::DMat4;

use crate::levels::*;

fn draw(bytes: &[u8], options: RenderOptions) -> Picture {
    see::render(&Level::from_bytes(bytes).unwrap(), &RenderOptions { samples: 1, ..options }).unwrap()
}

fn small() -> RenderOptions {
    RenderOptions { size: [64, 48], ..RenderOptions::default() }
}

fn brightness(pixel: [u8; 3]) -> u32 {
    pixel.map(u32::from).iter().sum()
}

/// Two floors of 4 by 4 side by side, the right one of many triangles, as seen from straight above.
fn floors(mode: Mode, layers: u32) -> [[u8; 3]; 3] {
    let fine = DMat4::from_scale([0.0625; 3].into());
    let mut nodes = vec![
        node("Left", 0, at(-4.0, 0.0, -2.0) * DMat4::from_scale([4.0; 3].into())),
        node(AWKWARD, 1, at(0.0, 0.0, -2.0) * fine),
    ];
    nodes[1].layers = layers;
    let meshes = vec![terrain(1, |_, _| 0.0), terrain(64, |_, _| 0.0)];
    let bytes = cook(&Scene { nodes, meshes, layers: vec!["fine".into()], ..Scene::default() }, "q16");
    let (eye, look_at) = (Some([0.0, 10.0, 0.0]), Some([0.0; 3]));
    let picture = draw(&bytes, RenderOptions { mode, size: [200, 200], eye, look_at, fov: Some(90.0), ..small() });
    // A pixel is 0.1 wide on the floor.
    [60, 139, 141].map(|x| picture.pixels[90 * 200 + x])
}

#[test]
fn each_mode_tells_apart_what_it_should() {
    let [left, right, beside] = floors(Mode::Shaded, 2);
    assert!(left == right && brightness(right) > brightness(beside) + 300);
    let [left, right, _] = floors(Mode::Node, 0);
    assert_ne!(left, right);
    let [[left, right, _], [other_left, other_right, _]] = [0, 2].map(|layers| floors(Mode::Layer, layers));
    assert!(left == right && other_left != other_right);
    let [left, right, beside] = floors(Mode::Heat, 2).map(brightness);
    assert!(beside < left && left < right);
}

#[test]
fn a_heat_map_has_its_whole_scale_as_a_legend() {
    let options = RenderOptions { mode: Mode::Heat, size: [320, 100], ..small() };
    let picture = draw(&cook(&Scene::default(), "soa"), options);
    assert!(picture.pixels.chunks(320).any(|row| BTreeSet::from_iter(row).len() > 200));
}

#[test]
fn the_default_view_is_upright_and_unmirrored_in_any_axes_and_units() {
    let seen = |axes, scale| draw(&cook_with(&yard(6), "soa", Options { axes, scale, ..Options::default() }), small());
    let expected = seen(Axes::Gltf, 1.0).pixels;
    let is_lit = |pixel: &[u8; 3]| *pixel != expected[0];
    assert!(expected.iter().filter(|pixel| is_lit(pixel)).count() > 300);
    assert!(!expected[..64].iter().chain(&expected[47 * 64..]).any(is_lit), "the level is cropped");
    for (axes, scale) in [(Axes::Blender, 1e-3), (Axes::Unity, 1.0), (Axes::Unreal, 100.0)] {
        let differing = expected.iter().zip(seen(axes, scale).pixels).filter(|(a, b)| is_lit(a) != is_lit(b));
        assert!(differing.count() < 5, "{axes:?}");
    }
}

#[test]
fn the_default_camera_ignores_a_stray_and_enters_a_closed_room() {
    let mut scene = yard(24);
    scene.nodes.push(node("Lost", 1, at(1e5, 0.0, 0.0)));
    assert!(draw(&cook(&scene, "soa"), small()).camera.eye.iter().all(|value| value.abs() < 200.0));

    let [a, b, c, d] = [[-20.0, -2.0, -20.0], [70.0, -2.0, -20.0], [-20.0, -2.0, 70.0], [0.0, 60.0, 0.0]];
    scene.meshes.push(mesh([[a, c, b], [a, b, d], [b, c, d], [c, a, d]]));
    scene.nodes[4] = node("Tent", 2, DMat4::IDENTITY);
    assert!(draw(&cook(&scene, "soa"), small()).camera.eye.iter().all(|value| (-2.0..26.0).contains(value)));
}

#[test]
fn the_command_writes_a_png_and_refuses_bad_options() {
    let (folder, bytes) = (Folder::new(), cook(&yard(4), "gpu,soa"));
    let said = folder
        .write("yard.bvh", &bytes)
        .run("render yard.bvh -o view.png --size 64x48 --samples 1 --eye -3,9,-4", 0)
        .stdout;
    assert!(said.contains("--eye -3,9,-4 --look-at "), "{said}");
    let mut png = png::Decoder::new(std::io::Cursor::new(folder.read("view.png"))).read_info().unwrap();
    let mut pixels = vec![0; 64 * 48 * 3];
    png.next_frame(&mut pixels).unwrap();
    assert_eq!(pixels, draw(&bytes, RenderOptions { eye: Some([-3.0, 9.0, -4.0]), ..small() }).pixels.as_flattened());

    for options in
        ["--size 0x4", "--size 99999x9", "--eye 1,2", "--eye nan,0,0", "--fov 180", "--eye 1,1,1 --look-at 1,1,1"]
    {
        folder.run(&format!("render yard.bvh -o view.png {options}"), 2);
    }
    folder.run("render yard.bvh -o yard.bvh", 2);
    assert_eq!(folder.read("yard.bvh"), bytes);
}

/// A box with one-sided walls that face in, around a rock.
fn closed_room() -> Vec<u8> {
    let mut walls = scenes::cube(1);
    walls.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    let rock = scenes::moved(scenes::cube(4), at(0.0, -0.7, 0.0) * DMat4::from_scale([0.3; 3].into()));
    cook(&scenes::of([walls, rock]), "soa")
}

#[test]
fn culling_backs_gives_a_sunlit_cutaway_from_above() {
    let [inside, cutaway] =
        [Cull::None, Cull::Back].map(|cull| draw(&closed_room(), RenderOptions { cull, ..small() }));
    assert!(inside.camera.eye[1] < 1.0 && cutaway.camera.eye[1] > 2.0);
    assert!(cutaway.pixels.iter().any(|&[r, _, b]| r > 200 && r > b + 15), "sunlight is warm");
    assert_eq!(cutaway.cut, None);

    let solid =
        cook(&scenes::of([scenes::moved(scenes::cube(1), DMat4::from_scale([2.0; 3].into())), scenes::cube(9)]), "soa");
    let cut = draw(&solid, RenderOptions { cull: Cull::Back, ..small() }).cut;
    assert!(cut.is_some_and(|height| (1.0..2.0).contains(&height)), "{cut:?}");
}

#[test]
fn a_room_without_sun_is_smooth_and_its_walls_differ() {
    let (eye, look_at) = (Some([0.5, 0.0, 0.5]), Some([-1.0, 0.0, -1.0]));
    let picture = draw(&closed_room(), RenderOptions { eye, look_at, size: [200, 100], ..small() });
    let row = Vec::from_iter(picture.pixels[20 * 200..21 * 200].iter().map(|&pixel| brightness(pixel)));
    let steps = row.array_windows().map(|[a, b]| a.abs_diff(*b));
    assert!(steps.filter(|&step| step > 12).count() <= 3 && row[40].abs_diff(row[160]) > 30, "{row:?}");
}

#[test]
fn backs_and_slopes_have_their_colours_and_the_largest_nodes_differ() {
    let from = |mode, y: f64, rise: f64| {
        let (eye, look_at) = (Some([0.0, y, 0.0]), Some([0.0, y + rise, 0.0]));
        draw(&closed_room(), RenderOptions { mode, eye, look_at, size: [300, 300], ..small() }).pixels[150 * 300 + 200]
    };
    let ([front, back], [ground, ceiling]) =
        ([0.5, -0.5].map(|y| from(Mode::BackFace, y, 1.0)), [-0.1, 0.1].map(|y| from(Mode::Slope, y, y)));
    assert!(front[0] < front[1] + 30 && back[0] / 2 > back[1], "{front:?}, {back:?}");
    assert!(ground[1] > ground[2] && ceiling[2] > ceiling[1], "{ground:?}, {ceiling:?}");

    // Whatever their indices are.
    for apart in [1, 8, 13, 34] {
        let mut nodes = vec![Default::default(); apart + 1];
        (nodes[0], nodes[apart]) = (node("Left", 0, at(-4.0, 0.0, -2.0)), node("Right", 0, at(0.0, 0.0, -2.0)));
        let bytes = cook(&Scene { nodes, meshes: vec![terrain(4, |_, _| 0.0)], ..Scene::default() }, "soa");
        let (eye, look_at) = (Some([0.0, 6.0, 0.0]), Some([0.0; 3]));
        let picture = draw(&bytes, RenderOptions { mode: Mode::Node, eye, look_at, size: [200, 200], ..small() });
        let [left, right] = [50, 150].map(|x| picture.pixels[80 * 200 + x]);
        assert!((0..3).any(|channel| left[channel].abs_diff(right[channel]) > 80), "{left:?}, {right:?}");
    }
}
