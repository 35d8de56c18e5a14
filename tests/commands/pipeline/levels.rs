//! Makes levels in a folder, and runs the command there under limits.

use std::path::Path;

use bvhcook::Scene;
use bvhcook_tests::folder::Folder;
use serde_json::json;

pub trait Levels {
    /// Writes a level of one triangle at this height, and its buffer beside it with `.bin`.
    fn level(&self, name: &str, height: f32);
    /// The height of the triangle in a cook of such a level, after every byte of the file is checked.
    fn cooked_height(&self, name: &str) -> f32;
}

impl Levels for Folder {
    fn level(&self, name: &str, height: f32) {
        let buffer = Path::new(name).with_extension("bin");
        self.write(name, gltf(buffer.file_name().unwrap().to_str().unwrap()));
        self.write(buffer.to_str().unwrap(), triangle(height));
    }

    #[track_caller]
    fn cooked_height(&self, name: &str) -> f32 {
        let level = bvhcook_loader::Level::open(self.path(name)).unwrap();
        level.container().sections().iter().for_each(|section| level.container().verify(section).unwrap());
        level.summary().bounds.max[1]
    }
}

/// The command, after some shell commands.
#[cfg(unix)]
pub fn after(folder: &Folder, setup: &str, line: &str) -> std::process::Command {
    folder.program("sh", &["-c", &format!("{setup}; exec \"$0\" {line}"), &bvhcook_tests::folder::bvhcook()])
}

/// A level whose one triangle is in the file `buffer`.
pub fn gltf(buffer: &str) -> String {
    let uri = percent_encoding::utf8_percent_encode(buffer, percent_encoding::NON_ALPHANUMERIC).to_string();
    let level = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": uri, "byteLength": 36}],
    });
    level.to_string()
}

pub fn triangle(height: f32) -> Vec<u8> {
    bytemuck::cast_slice(&[[0.0, height, 0.0], [0.0, height, 1.0], [1.0, height, 0.0]]).to_vec()
}

/// Rough ground over x and z from 0 to `cells`, of two triangles a cell.
pub fn terrain(cells: u32) -> Scene {
    let grid = |size: u32| (0..size).flat_map(move |z| (0..size).map(move |x| (x, z)));
    let positions = grid(cells + 1).map(|(x, z)| [x as f32, ((x * x + 7 * z) as f32).sin(), z as f32]);
    let triangles = grid(cells).map(|(x, z)| z * (cells + 1) + x).flat_map(|corner| {
        [[corner, corner + cells + 1, corner + 1], [corner + 1, corner + cells + 1, corner + cells + 2]]
    });
    Scene::from_triangles(positions.collect(), triangles.collect())
}
