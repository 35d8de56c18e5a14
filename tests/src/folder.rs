//! A temporary folder, and the built command run in it.

use std::borrow::BorrowMut;
use std::ffi::OsStr;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use bvhcook::{Options, Scene};
use serde_json::Value;

pub const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../sample-assets/level.gltf");

/// The built command.
pub fn bvhcook() -> String {
    std::env::var("CARGO_BIN_EXE_bvhcook").expect("cargo names the command to the suites in cli/Cargo.toml")
}

/// A command's arguments: a list, or a line that is cut at its spaces.
pub trait Arguments {
    fn words(&self) -> Vec<&str>;
}

impl Arguments for str {
    fn words(&self) -> Vec<&str> {
        self.split_whitespace().collect()
    }
}

impl Arguments for String {
    fn words(&self) -> Vec<&str> {
        self.as_str().words()
    }
}

impl Arguments for [&str] {
    fn words(&self) -> Vec<&str> {
        self.to_vec()
    }
}

impl<const N: usize> Arguments for [&str; N] {
    fn words(&self) -> Vec<&str> {
        self.to_vec()
    }
}

/// What a program printed.
#[derive(Debug)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn mentions(&self, words: &[&str]) {
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?} are not all in: {}", self.stderr);
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Runs a program to its end, which must have this status.
#[track_caller]
pub fn exits(mut command: impl BorrowMut<Command>, status: i32) -> Outcome {
    let (command, _limit) = (command.borrow_mut(), crate::time_limit());
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert_eq!(output.status.code(), Some(status), "{command:?}: {stdout}{stderr}");
    Outcome { stdout, stderr }
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    #[expect(clippy::new_without_default, reason = "it makes a folder")]
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `scene` cooked as `level.bvh`.
    pub fn with_level(scene: &Scene) -> Self {
        let folder = Self::new();
        folder.write("level.bvh", bvhcook::cook(scene, &Options::default()).unwrap().to_bytes());
        folder
    }

    /// With the sample's `level.gltf` and `level.bin`, cooked as `level.bvh` with these options.
    pub fn with_sample(options: &str) -> Self {
        let folder = Self::new();
        for name in ["level.gltf", "level.bin"] {
            folder.write(name, fs::read(Path::new(SAMPLE).with_file_name(name)).unwrap());
        }
        folder.run(&format!("level.gltf {options}"), 0);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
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

    pub fn program(&self, program: impl AsRef<OsStr>, arguments: &(impl Arguments + ?Sized)) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.words()).current_dir(&self.0);
        command
    }

    pub fn command(&self, arguments: &(impl Arguments + ?Sized)) -> Command {
        self.program(bvhcook(), arguments)
    }

    /// Runs the command, which must end with this status and print no control character.
    #[track_caller]
    pub fn run(&self, arguments: &(impl Arguments + ?Sized), status: i32) -> Outcome {
        self.run_with_input(arguments, "", status)
    }

    #[track_caller]
    pub fn run_with_input(
        &self,
        arguments: &(impl Arguments + ?Sized),
        input: impl AsRef<[u8]>,
        status: i32,
    ) -> Outcome {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
        let outcome = exits(self.command(arguments).stdin(file), status);
        let mut printed = outcome.stdout.chars().chain(outcome.stderr.chars());
        assert!(printed.all(|c| c == '\n' || !c.is_control()), "{outcome:?}");
        outcome
    }

    /// What the command prints with `--json`.
    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), status).stdout).unwrap()
    }
}
