//! Makes levels in a folder, and runs the command there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use bvhcook::Scene;
use serde_json::json;
use tempfile::TempDir;

pub const BVHCOOK: &str = env!("CARGO_BIN_EXE_bvhcook");
pub const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../sample-assets/level.gltf");

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// What a subfolder holds, sorted.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// Writes a level of one triangle at this height, and its buffer beside it with `.bin`.
    pub fn level(&self, name: &str, height: f32) {
        let buffer = Path::new(name).with_extension("bin");
        self.write(name, gltf(buffer.file_name().unwrap().to_str().unwrap()));
        self.write(buffer.to_str().unwrap(), triangle(height));
    }

    /// The height of the triangle in a cook of [`Folder::level`], after every byte of the file is checked.
    #[track_caller]
    pub fn cooked_height(&self, name: &str) -> f32 {
        let level = bvhcook_loader::Level::open(self.path(name)).unwrap();
        level.container().sections().iter().for_each(|section| level.container().verify(section).unwrap());
        level.summary().bounds.max[1]
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.0.path());
        command
    }

    /// Runs `bvhcook` with these words, and gives its messages.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> String {
        self.run_args(&Vec::from_iter(line.split(' ')), status)
    }

    #[track_caller]
    pub fn run_args(&self, args: &[&str], status: i32) -> String {
        exits(self.command(BVHCOOK, args).output().unwrap(), status)
    }
}

/// Runs `bvhcook` after some shell commands.
#[cfg(unix)]
pub fn run_after(folder: &Folder, setup: &str, line: &str) -> Output {
    folder.command("sh", &["-c", &format!("{setup}; exec \"$0\" {line}"), BVHCOOK]).output().unwrap()
}

#[track_caller]
pub fn exits(output: Output, status: i32) -> String {
    let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert_eq!(output.status.code(), Some(status), "{stdout}{stderr}");
    stderr
}

#[track_caller]
pub fn mentions(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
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
