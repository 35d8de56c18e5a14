//! Every way that glTF stores vertices and joins them into triangles.

use bvhcook::scene::AlphaMode;
use bytemuck::Pod;
use serde_json::json;

use crate::level::*;

/// Vertex i is at (i, i², 0).
fn parabola(count: usize) -> Vec<[f32; 3]> {
    (0..count).map(|i| [i as f32, (i * i) as f32, 0.0]).collect()
}

fn corners(level: &Level) -> Vec<[u32; 3]> {
    level.triangles().iter().map(|triangle| triangle.map(|corner| corner[0] as u32)).collect()
}

#[test]
fn quantised_positions_of_every_type() {
    fn first_corner<T: Pod>(corner: [T; 4], component: u32, normalized: bool) -> [f32; 3] {
        let mut level = Level::triangle();
        level.attribute("POSITION", &[corner; 3], component, "VEC3")["normalized"] = json!(normalized);
        level.with("/bufferViews/1/byteStride", json!(size_of_val(&corner))).triangles()[0][2]
    }
    assert_eq!(first_corner([-128i8, 127, 0, 9], BYTE, true), [-1.0, 1.0, 0.0]);
    assert_eq!(first_corner([-128i8, 127, 0, 9], BYTE, false), [-128.0, 127.0, 0.0]);
    assert_eq!(first_corner([255u8, 51, 0, 9], UNSIGNED_BYTE, true), [1.0, 0.2, 0.0]);
    assert_eq!(first_corner([255u8, 51, 0, 9], UNSIGNED_BYTE, false), [255.0, 51.0, 0.0]);
    assert_eq!(first_corner([-32768i16, -32767, 32767, 9], SHORT, true), [-1.0, -1.0, 1.0]);
    assert_eq!(first_corner([-32768i16, 5, 32767, 9], SHORT, false), [-32768.0, 5.0, 32767.0]);
    assert_eq!(first_corner([65535u16, 13107, 0, 9], UNSIGNED_SHORT, true), [1.0, 0.2, 0.0]);
    assert_eq!(first_corner([65535u16, 13107, 0, 9], UNSIGNED_SHORT, false), [65535.0, 13107.0, 0.0]);
}

#[test]
fn an_interleaved_view_may_end_with_its_last_element() {
    let mut level = Level::triangle();
    let view = level.view(&[9f32, 0., 0., 0., 9., 9., 1., 0., 0., 9., 9., 0., 1., 0.]);
    let level = level
        .with("/bufferViews/1/byteStride", json!(20))
        .with("/accessors/0/bufferView", json!(view))
        .with("/accessors/0/byteOffset", json!(4));
    assert_eq!(level.triangles(), [TRIANGLE]);
    level.with("/bufferViews/1/byteLength", json!(55)).assert_refused(&["accessor 0", "52 bytes", "buffer view 1"]);
}

#[test]
fn indices_of_every_width() {
    let mut level = Level::of(&parabola(5));
    for indices in [
        level.accessor(&[4u8, 0, 2], UNSIGNED_BYTE, "SCALAR"),
        level.accessor(&[4u16, 0, 2], UNSIGNED_SHORT, "SCALAR"),
        level.accessor(&[4u32, 0, 2], UNSIGNED_INT, "SCALAR"),
    ] {
        level.primitive()["indices"] = json!(indices);
        assert_eq!(corners(&level), [[4, 0, 2]]);
    }
}

#[test]
fn strips_and_fans_keep_the_specs_corner_order() {
    let in_mode = |mode: u32| Level::of(&parabola(5)).with("/meshes/0/primitives/0/mode", json!(mode));
    assert_eq!(corners(&in_mode(4)), [[0, 1, 2]]);
    assert_eq!(corners(&in_mode(5)), [[0, 1, 2], [1, 3, 2], [2, 3, 4]]);
    assert_eq!(corners(&in_mode(6)), [[1, 2, 0], [2, 3, 0], [3, 4, 0]]);
    assert_eq!(corners(&in_mode(5).indexed(&[4, 3, 3, 1])), [[4, 3, 3], [3, 1, 3]]);
}

#[test]
fn points_and_lines_are_counted_and_primitives_keep_their_numbers() {
    let in_mode = |mode: u32| json!({"attributes": {"POSITION": 0}, "mode": mode});
    let primitives = json!([in_mode(0), in_mode(3), {"attributes": {"NORMAL": 0}}, in_mode(4)]);
    let scene = Level::named(&["a", "b"]).with("/meshes/0/primitives", primitives).scene();
    assert_eq!(scene.skipped_primitives, 4);
    assert_eq!(scene.meshes[0].primitives.iter().map(|primitive| primitive.index).collect::<Vec<_>>(), [3]);
}

fn sparse(indices: &[u8], values: &[[f32; 3]]) -> Level {
    let mut level = Level::triangle();
    let sparse = json!({
        "count": indices.len(),
        "indices": {"bufferView": level.view(indices), "componentType": UNSIGNED_BYTE},
        "values": {"bufferView": level.view(values)},
    });
    level.with("/accessors/0/sparse", sparse)
}

#[test]
fn sparse_values_replace_a_view_or_zeros() {
    let level = sparse(&[2], &[[7.0; 3]]);
    assert_eq!(level.triangles(), [[TRIANGLE[0], TRIANGLE[1], [7.0; 3]]]);
    assert_eq!(level.with("/accessors/0/bufferView", json!(null)).triangles(), [[[0.0; 3], [0.0; 3], [7.0; 3]]]);
    let unsorted = sparse(&[2, 0, 2], &[[7.0; 3], [8.0; 3], [9.0; 3]]);
    assert_eq!(unsorted.triangles(), [[[8.0; 3], TRIANGLE[1], [9.0; 3]]]);
    sparse(&[3], &[[7.0; 3]]).assert_refused(&["accessor 0", "sparse", "index 3"]);
}

#[test]
fn a_primitive_holds_only_the_vertices_that_it_uses() {
    // Close together, far apart, and all from the first.
    for indices in [[503, 500, 505], [999, 0, 500], [2, 0, 1]] {
        let level = Level::of(&parabola(1000)).indexed(&indices);
        assert_eq!(corners(&level), [indices]);
        assert_eq!(level.scene().meshes[0].primitives[0].positions.len(), 3);
    }
}

#[test]
fn surfaces_are_read_on_request() {
    let mut level = Level::of(&parabola(4)).indexed(&[3, 1, 2]);
    level.attribute("NORMAL", &[[1f32, 0., 0.], [0., 1., 0.], [0., 0., 1.], [0., 0., -1.]], FLOAT, "VEC3");
    level.attribute("TEXCOORD_1", &[[0u16, 0], [0, 65535], [65535, 0], [0, 0]], UNSIGNED_SHORT, "VEC2")["normalized"] =
        json!(true);
    level.attribute("COLOR_0", &[[0.5f32, 0.25, 0.0]; 4], FLOAT, "VEC3");
    assert!(level.scene().meshes[0].primitives[0].surface.normals.is_empty());

    let scene = level.import(&with_surfaces()).unwrap();
    let surface = &scene.meshes[0].primitives[0].surface;
    assert_eq!(surface.normals, [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, -1.0]]);
    assert_eq!(surface.uvs, [vec![], vec![[0.0, 1.0], [1.0, 0.0], [0.0, 0.0]]]);
    assert_eq!(surface.colors, [[0.5, 0.25, 0.0, 1.0]; 3]);

    let short = level.with("/accessors/2/count", json!(3));
    assert_refused(short.import(&with_surfaces()), &["NORMAL", "accessor 2", "vertex 3"]);
}

#[test]
fn materials_keep_what_a_game_or_a_baker_needs() {
    let materials = json!([{}, {
        "name": "Neon", "doubleSided": true, "alphaMode": "MASK", "emissiveFactor": [1, 0.5, 0],
        "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.25, 1, 0.75]},
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    }]);
    let scene =
        Level::triangle().with("/materials", materials).with("/meshes/0/primitives/0/material", json!(1)).scene();
    assert_eq!(scene.meshes[0].primitives[0].material, Some(1));
    let read = scene
        .materials
        .iter()
        .map(|it| (it.name.as_deref(), it.double_sided, it.alpha_mode, it.base_color, it.emission));
    assert_eq!(
        read.collect::<Vec<_>>(),
        [
            (None, false, AlphaMode::Opaque, [1.0; 4], [0.0; 3]),
            (Some("Neon"), true, AlphaMode::Mask, [0.5, 0.25, 1.0, 0.75], [4.0, 2.0, 0.0]),
        ]
    );
}
