//! Draco and meshopt, against streams from the reference encoders (see `fixtures/README.md`).

use glam::{DMat4, DQuat, DVec3, Vec3, Vec4};
use serde_json::{Value, json};

use crate::level::*;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../tests/import/fixtures/{name}.bin", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn grid(cells: u32) -> Level {
    let row = cells + 1;
    let positions = (0..row * row).map(|i| [i % row, i / row, (i % row) * (i / row) % 5].map(|it| it as f32));
    let firsts = (0..cells * cells).map(|cell| cell / cells * row + cell % cells);
    let indices: Vec<_> = firsts.flat_map(|a| [a, a + 1, a + row + 1, a, a + row + 1, a + row]).collect();
    Level::of(&positions.collect::<Vec<_>>()).indexed(&indices)
}

/// Encoders may reorder triangles and turn their corners, but not flip them.
fn canonical(level: &Level) -> Vec<[[u32; 3]; 3]> {
    let turned = level.triangles().into_iter().map(|triangle| {
        let [a, b, c] = triangle.map(|corner| corner.map(f32::to_bits));
        [a, b, c].min([b, c, a]).min([c, a, b])
    });
    let mut triangles: Vec<_> = turned.collect();
    triangles.sort();
    triangles
}

pub fn draco(name: &str) -> Level {
    let mut level = grid(32);
    let extension = json!({"bufferView": level.view(&fixture(name)), "attributes": {"POSITION": 0}});
    level
        .with("/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression", extension)
        .with("/extensionsRequired", json!(["KHR_draco_mesh_compression"]))
        .with("/accessors/0/bufferView", json!(null))
        .with("/accessors/1/bufferView", json!(null))
}

#[test]
fn draco_streams_decode_to_the_grid() {
    for name in ["draco/edgebreaker", "draco/sequential"] {
        assert_eq!(canonical(&draco(name)), canonical(&grid(32)), "{name}");
    }
}

#[test]
fn draco_counts_may_be_stale_but_not_hide_a_larger_mesh() {
    let declaring = |vertices: u32, corners: u32| {
        draco("draco/edgebreaker")
            .with("/accessors/0/count", json!(vertices))
            .with("/accessors/1/count", json!(corners))
    };
    assert_eq!(declaring(1000, 6000).triangles().len(), 2048);
    declaring(3, 3).assert_refused(&["Crate", "Draco", "limit"]);
}

#[test]
fn damaged_draco_is_named() {
    let level = draco("draco/edgebreaker");
    level.clone().with("/bufferViews/2/byteLength", json!(100)).assert_refused(&["Crate", "primitive 0", "Draco"]);
    let id = "/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression/attributes/POSITION";
    level.with(id, json!(5)).assert_refused(&["POSITION", "attribute 5"]);
}

/// Adds a view of a fixture, whose fallback buffer has no data.
fn compressed_view(level: &mut Level, extension: &str, name: &str, mut stream: Value) -> usize {
    let view = level.view(&fixture(&format!("meshopt/{name}")));
    let view_json = &mut level.json["bufferViews"][view];
    stream.as_object_mut().unwrap().append(view_json.as_object_mut().unwrap());
    let (count, stride) = (stream["count"].as_u64().unwrap(), stream["byteStride"].as_u64().unwrap());
    *view_json =
        json!({"buffer": 1, "byteLength": count * stride, "byteStride": stride, "extensions": {extension: stream}});
    level.push("buffers", json!({"byteLength": count * stride}));
    level.json["extensionsRequired"] = json!([extension]);
    view
}

pub fn meshopt(extension: &str, (positions, filter): (&str, &str), (indices, mode): (&str, &str)) -> Level {
    let mut level = grid(16);
    let stream = json!({"mode": "ATTRIBUTES", "filter": filter, "count": 289, "byteStride": 12});
    let positions = compressed_view(&mut level, extension, positions, stream);
    let indices =
        compressed_view(&mut level, extension, indices, json!({"mode": mode, "count": 1536, "byteStride": 2}));
    level
        .with("/accessors/0/bufferView", json!(positions))
        .with("/accessors/1/bufferView", json!(indices))
        .with("/accessors/1/componentType", json!(UNSIGNED_SHORT))
}

#[test]
fn both_meshopt_extensions_and_bitstreams_decode_to_the_grid() {
    let expected = canonical(&grid(16));
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        for positions in [("positions-v0", "NONE"), ("positions-v1", "NONE"), ("exponential", "EXPONENTIAL")] {
            for indices in [("triangles-v0", "TRIANGLES"), ("triangles-v1", "TRIANGLES"), ("indices", "INDICES")] {
                assert_eq!(canonical(&meshopt(extension, positions, indices)), expected, "{positions:?} {indices:?}");
            }
        }
    }
}

#[test]
fn meshopt_filters_restore_normals_rotations_and_colours() {
    let mut level = grid(16);
    let mut filtered = |name: &str, component: u32, shape: &str| {
        let stream = json!({"mode": "ATTRIBUTES", "filter": name.to_uppercase(), "count": 289, "byteStride": 8});
        let view = compressed_view(&mut level, "KHR_meshopt_compression", name, stream);
        let accessor =
            json!({"bufferView": view, "componentType": component, "normalized": true, "count": 289, "type": shape});
        json!(level.push("accessors", accessor))
    };
    let (normals, colors) = (filtered("octahedral", SHORT, "VEC3"), filtered("color", UNSIGNED_SHORT, "VEC4"));
    let rotations = filtered("quaternion", SHORT, "VEC4");
    let level = level
        .with("/meshes/0/primitives/0/attributes/NORMAL", normals)
        .with("/meshes/0/primitives/0/attributes/COLOR_0", colors)
        .with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/ROTATION", rotations);
    let scene = level.import(&with_surfaces()).unwrap();
    let (primitive, instances) = (&scene.meshes[0].primitives[0], scene.nodes[0].instances.as_ref().unwrap());
    assert_eq!(primitive.positions.len(), 289);
    for (vertex, &[x, y, z]) in primitive.positions.iter().enumerate() {
        let direction = Vec3::new(x - 8.0, y - 8.0, z - 2.5);
        assert!(direction.normalize().abs_diff_eq(primitive.surface.normals[vertex].into(), 2e-4));
        let color = Vec4::new(x / 16.0, y / 16.0, z / 4.0, 1.0 - x / 32.0);
        assert!(color.abs_diff_eq(primitive.surface.colors[vertex].into(), 2e-4));
        let rotation = DQuat::from_vec4(DVec3::from(direction).extend(3.0).normalize());
        assert!(DMat4::from_quat(rotation).abs_diff_eq(DMat4::from_cols_array(&instances[vertex]), 2e-4));
    }
}

#[test]
fn damaged_meshopt_is_named() {
    let level = meshopt("EXT_meshopt_compression", ("positions-v0", "NONE"), ("indices", "INDICES"));
    for (member, value, cause) in [
        ("byteLength", json!(40), "289 elements"),
        ("mode", json!("ZIP"), "ZIP"),
        ("count", json!(1u64 << 40), "limit"),
    ] {
        let pointer = format!("/bufferViews/2/extensions/EXT_meshopt_compression/{member}");
        level.clone().with(&pointer, value).assert_refused(&["buffer view 2", cause]);
    }
}
