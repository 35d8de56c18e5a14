//! Reads images, alpha tests, `extras` and hidden nodes as glTF defines them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bvhcook::{Collision, ImportOptions, Limits, Options};
use bvhcook_loader::{OpenOptions, Ray};
use serde_json::{Value, json};

use crate::level::*;

const PNG: &[u8] = include_bytes!("fixtures/images/rgba.png");
const TEXTURE: &str = "/materials/0/pbrMetallicRoughness/baseColorTexture";
const TOP_LEFT: [bool; 4] = [true, false, false, false];

fn alpha() -> ImportOptions {
    ImportOptions { alpha: true, ..ImportOptions::default() }
}

/// The unit square in z = 0, whose UVs are its x and y, under a masked image.
fn card(image: &[u8]) -> Level {
    let corners = [[0.0f32, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
    let mut level = Level::of(&corners.map(|[x, y]| [x, y, 0.0])).indexed(&[0, 1, 2, 2, 1, 3]);
    level.attribute("TEXCOORD_0", &corners, FLOAT, "VEC2");
    level.attribute("TEXCOORD_2", &corners.map(|[u, v]| [1.0 - u, v]), FLOAT, "VEC2");
    let view = level.view(image);
    let material =
        json!({"name": "Wire", "alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}});
    level
        .with("/images", json!([{"name": "Weave", "bufferView": view}]))
        .with("/samplers", json!([{}]))
        .with("/textures", json!([{"source": 0, "sampler": 0}]))
        .with("/materials", json!([material]))
        .with("/meshes/0/primitives/0/material", json!(0))
}

fn cooked(level: &Level, import: &ImportOptions) -> bvhcook_loader::Level<'static> {
    OpenOptions::new()
        .own(bvhcook::cook(&level.import(import).unwrap(), &Options::default()).unwrap().to_bytes())
        .unwrap()
}

/// Whether a ray passes each quarter, row by row from v = 0.
fn holes(level: &Level, import: &ImportOptions) -> [bool; 4] {
    let level = cooked(level, import);
    [[0.2, 0.3], [0.8, 0.3], [0.2, 0.7], [0.8, 0.7]]
        .map(|[x, y]| !level.occluded(Ray::new([x, y, 1.0], [0.0, 0.0, -1.0])))
}

#[test]
fn each_kind_of_image_gives_its_holes_and_its_colour() {
    let images: [(&[u8], _); 6] = [
        (PNG, TOP_LEFT),
        (include_bytes!("fixtures/images/palette.png"), TOP_LEFT),
        (include_bytes!("fixtures/images/lossless.webp"), TOP_LEFT),
        (include_bytes!("fixtures/images/lossy.webp"), TOP_LEFT),
        (include_bytes!("fixtures/images/opaque.jpg"), [false; 4]),
        (include_bytes!("fixtures/images/grey.png"), TOP_LEFT),
    ];
    for (index, (image, expected)) in images.into_iter().enumerate() {
        assert_eq!(holes(&card(image), &alpha()), expected, "image {index}");
        let scene = card(image).import(&ImportOptions { base_colors: true, ..ImportOptions::default() }).unwrap();
        let color = glam::Vec3::from(scene.images[0].color.as_ref().unwrap().values[255]);
        let linear = if index == 5 { [0.202; 3] } else { [0.578, 0.127, 0.032] };
        assert!(color.abs_diff_eq(linear.into(), 0.015), "image {index}: {color}");
    }
}

#[test]
fn a_jpeg_that_is_cut_short_is_refused() {
    let (jpeg, colors) = (include_bytes!("fixtures/images/opaque.jpg"), ImportOptions { base_colors: true, ..alpha() });
    assert_refused(card(&jpeg[..jpeg.len() - 12]).import(&colors), &["Weave", "JPEG"]);
}

#[test]
fn a_node_of_another_scene_has_no_pose() {
    let level = card(PNG).with("/nodes", json!([{"mesh": 0}, {"translation": [1, 2, 3]}, {"translation": [4, 5, 6]}]));
    let level =
        cooked(&level.with("/scenes", json!([{"nodes": [0, 2]}, {"nodes": [1]}])).with("/scene", json!(0)), &alpha());
    let places = Vec::from_iter(level.nodes().skip(1).map(|node| node.pose().map(|columns| columns[3])));
    assert_eq!(places, [None, Some([4.0, 5.0, 6.0, 1.0])]);
}

#[test]
fn the_set_the_transform_and_the_wrapping_place_the_image() {
    let with = |transform: Value, wrap: u32| {
        let level = card(PNG).with(&format!("{TEXTURE}/extensions/KHR_texture_transform"), transform);
        holes(&level.with("/samplers/0", json!({"wrapS": wrap})), &alpha()).map(u8::from)
    };
    assert_eq!(holes(&card(PNG).with(&format!("{TEXTURE}/texCoord"), json!(2)), &alpha()), [false, true, false, false]);
    assert_eq!(holes(&card(PNG).with(&format!("{TEXTURE}/texCoord"), json!(1)), &alpha()), [false; 4]);
    assert_eq!(with(json!({"texCoord": 2, "offset": [0, 0.5]}), 10497), [0, 0, 0, 1]);
    assert_eq!(
        [10497, 33071, 33648].map(|wrap| with(json!({"offset": [-1, 0]}), wrap)),
        [[1, 0, 0, 0], [1, 1, 0, 0], [0, 1, 0, 0]]
    );
    // A quarter turn takes (u, v) to (v, -u). The scale comes before it.
    assert_eq!(with(json!({"rotation": std::f64::consts::FRAC_PI_2}), 10497), [0, 1, 0, 0]);
    assert_eq!(with(json!({"rotation": std::f64::consts::FRAC_PI_2, "scale": [1, 0.5]}), 10497), [0, 1, 0, 1]);
}

#[test]
fn the_factor_the_cutoff_and_the_vertices_all_count() {
    let faded = |factor: f32, cutoff: f32, alphas: [f32; 4]| {
        let mut level = card(PNG).with("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([1, 1, 1, factor]));
        level.attribute("COLOR_0", &alphas.map(|alpha| [1.0, 1.0, 1.0, alpha]), FLOAT, "VEC4");
        holes(&level.with("/materials/0/alphaCutoff", json!(cutoff)), &alpha())
    };
    assert_eq!([faded(0.5, 0.25, [0.5; 4]), faded(0.5, 0.26, [0.5; 4])], [TOP_LEFT, [true; 4]]);
    assert_eq!([faded(0.0, 0.0, [0.0; 4]), faded(1.0, 1.1, [1.0; 4])], [[false; 4], [true; 4]]);
    assert_eq!(faded(1.0, 0.5, [1.0, 0.0, 1.0, 0.0]), [true, true, false, true]);
}

#[test]
fn only_what_is_asked_for_is_cut_or_read() {
    let blended = card(PNG).with("/materials/0/alphaMode", json!("BLEND")).with("/materials/0/alphaCutoff", json!(9));
    let matching = |glob| ImportOptions { alpha_blend: strings(&[glob]), ..alpha() };
    assert_eq!([holes(&blended, &alpha()), holes(&blended, &matching("W*"))], [[false; 4], TOP_LEFT]);
    assert_refused(blended.import(&matching("Leaf")), &["--alpha-blend", "BLEND", "Wire"]);

    let broken = card(b"junk").with("/samplers", json!(7)).with("/materials/0/alphaCutoff", json!("half"));
    assert_eq!(holes(&broken, &ImportOptions::default()), [false; 4]);
    assert_eq!(holes(&broken.with("/meshes/0/primitives/0/material", json!(null)), &alpha()), [false; 4]);

    let mut webp = card(include_bytes!("fixtures/images/opaque.jpg"));
    let uri = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(include_bytes!("fixtures/images/lossy.webp")));
    webp.json["textures"][0]["extensions"] =
        json!({"EXT_texture_webp": {"source": webp.push("images", json!({"uri": uri}))}});
    assert_eq!(holes(&webp, &alpha()), TOP_LEFT);
}

#[test]
fn an_image_that_cannot_be_read_is_named() {
    let refused = |level: Level, words: &[&str]| assert_refused(level.import(&alpha()), words);
    refused(card(&PNG[..PNG.len() - 30]), &["image 0 \"Weave\"", "PNG"]);
    refused(card(b"GIF89a"), &["Weave", "not a PNG"]);
    let basis = json!([{"extensions": {"KHR_texture_basisu": {"source": 0}}}]);
    refused(card(b"\xabKTX 20").with("/textures", basis), &["Weave", "KTX"]);
    refused(card(PNG).with("/images/0", json!({"uri": "../leaf.png"})), &["leaf.png", "--asset-root"]);
    refused(card(PNG).with("/images/0", json!({"uri": "https://example.com/leaf.png"})), &["leaf.png", "network"]);
    refused(card(PNG).with("/textures/0/source", json!(4)), &["Wire", "image 4 does not exist"]);
    refused(card(PNG).with("/samplers/0/wrapT", json!(1)), &["Wire", "wrapping"]);
    let large = |side: u32| {
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::new(&mut bytes, side, side).write_header().unwrap();
        writer.write_chunk(png::chunk::IDAT, &[0; 8]).unwrap();
        drop(writer);
        card(&bytes)
    };
    refused(large(20_000), &["Weave", "20000 by 20000"]);
    let limits = Limits { decoded_bytes: 1 << 20, ..Limits::default() };
    assert_refused(large(1000).import(&ImportOptions { limits, ..alpha() }), &["Weave", "--max-decoded-bytes"]);
}

#[test]
fn an_image_is_an_input_of_the_cook() {
    let (folder, level) = (Folder::new(), card(PNG).with("/images/0", json!({"uri": "wire%20a.png"})));
    folder.write("level.gltf", level.gltf()).write("rules.toml", "alpha = true\nattributes = 'uv0, normal'");
    folder.run("level.gltf --alpha", 3).mentions(&["wire a.png", "image 0"]);
    folder.write("wire a.png", PNG).run("level.gltf --alpha --attributes normal,uv0 --depfile level.d", 0);
    assert!(String::from_utf8(folder.read("level.d")).unwrap().contains("a.png"));
    let contents = folder.json("inspect level.bvh", 0);
    assert_eq!(contents["record"]["sources"][1]["uri"], "wire%20a.png");
    assert_eq!([&contents["materials"][0]["name"], &contents["materials"][0]["alpha_mode"]], ["Wire", "MASK"]);

    let ray = json!({"origin": [0.25, 0.375, 1], "direction": [0, 0, -1]});
    let lines = format!("{}\n{}\n", json!({"ray": ray}), json!({"ray": ray, "alpha": false}));
    let answers = folder.run_with_input("query level.bvh", lines, 0).json_lines();
    assert_eq!([&answers[0]["hit"], &answers[1]["uv0"]], [&json!(false), &json!([0.25, 0.375])]);
    assert_eq!([&answers[1]["shading_normal"], &answers[1]["color"]], [&json!([0.0, 0.0, 1.0]), &Value::Null]);

    folder.run("validate level.bvh --source level.gltf --config rules.toml", 0);
    folder.write("wire a.png", include_bytes!("fixtures/images/palette.png"));
    assert!(folder.run("validate level.bvh --source level.gltf", 1).stdout.contains("wire a.png"));
}

#[test]
fn extras_of_materials_and_meshes_reach_a_hit() {
    let level = card(PNG).with("/materials/0/extras", json!({"bvh_layers": "fences", "step": "metal"}));
    let level = cooked(&level.with("/meshes/0/extras", json!([1, "a b"])), &ImportOptions::default());
    let hit = level.raycast(Ray::new([0.2, 0.3, 1.0], [0.0, 0.0, -1.0])).unwrap();
    let (source, fences) = (level.source(&hit), level.layer("fences"));
    assert_eq!(source.material().unwrap().extras, Some(r#"{"bvh_layers":"fences","step":"metal"}"#));
    assert_eq!((source.mesh_extras(), fences), (Some(r#"[1,"a b"]"#), Some(level.layers_of(&hit))));
}

#[test]
fn what_a_renderer_would_not_draw_is_hidden() {
    let mut level = Level::named(&["Wall", "UCX_Wall_01", "Step-colonly", "Step-col", "Off", "Below"]);
    level.json["nodes"][4]["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
    level = level.with("/nodes/4/children", json!([5]));
    let hidden =
        |options| Vec::from_iter(level.import(&options).unwrap().nodes.iter().map(|it| u8::from(it.is_hidden)));
    assert_eq!(hidden(ImportOptions::default()), [0, 1, 1, 0, 1, 1]);
    assert_eq!(hidden(collision(Collision::Godot)), [0; 6]);
}
