//! Runs the command, and makes the levels that it is run on.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use bvhcook::scene::{Material, Node};
use bvhcook::{Options, Scene};
use glam::{DMat4, DVec3};
use serde_json::Value;
use tempfile::TempDir;

pub const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../sample-assets/level.gltf");
pub const AWKWARD_NAME: &str = "Wall \"B\"\n\u{1b}[31m\u{9b}2J\u{7f}地図";

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn mentions(&self, words: &[&str]) {
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?} are not all in: {}", self.stderr);
    }
}

/// An empty working folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With `scene` cooked as `level.bvh`.
    pub fn with_level(scene: &Scene) -> Self {
        let folder = Self::new();
        bvhcook::cook(scene, &Options::default()).unwrap().write(folder.path("level.bvh")).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bvhcook"));
        command.args(args).current_dir(self.0.path());
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        self.run_with_input(args, "")
    }

    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
        let output = self.command(args).stdin(file).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code().expect("no signal"), stdout, stderr }
    }
}

/// A unit right triangle that faces +z, after one without area, placed three times: a part named `Door` at z = 0,
/// an unnamed node in the layer `glass` at z = -1, and an awkwardly named one at z = -2.
pub fn three_panes() -> Scene {
    let mut scene = Scene::from_triangles(vec![[0., 0., 0.], [1., 0., 0.], [0., 1., 0.]], vec![[0, 0, 1], [0, 1, 2]]);
    scene.meshes[0].primitives[0].material = Some(0);
    scene.materials = vec![Material { name: Some("Stone".into()), ..Material::default() }];
    scene.layers = vec!["glass".into()];
    let pane =
        |z| Node { mesh: Some(0), transform: DMat4::from_translation(DVec3::Z * z).to_cols_array(), ..Node::default() };
    scene.nodes = vec![
        Node { name: Some("Door".into()), part: Some(0), ..pane(0.0) },
        Node { layers: 1 << 1, ..pane(-1.0) },
        Node { name: Some(AWKWARD_NAME.into()), part: Some(2), ..pane(-2.0) },
    ];
    scene
}

pub fn has_control_characters(text: &str) -> bool {
    text.chars().any(|c| c.is_control() && c != '\n')
}
