//! `--watch` follows each save, and keeps the last good file.

use std::io::{BufRead, BufReader, Lines, PipeReader};
use std::process::Child;

use bvhcook_tests::folder::Folder;

use super::levels::{Levels, triangle};

struct Watcher(Child, Lines<BufReader<PipeReader>>);

impl Watcher {
    fn start(folder: &Folder, line: &str) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let child = folder.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        Self(child, BufReader::new(reader).lines())
    }

    /// Waits for the next cook to end, and checks what it says.
    #[track_caller]
    fn says(&mut self, words: &str) {
        let mut lines = self.1.by_ref().map(Result::unwrap);
        let line = lines.find(|line| line.starts_with("Wrote") || line.starts_with("error")).expect("it goes on");
        assert!(line.contains(words), "{line}");
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn it_follows_a_buffer_and_the_rules_and_outlives_a_half_written_export() {
    let folder = Folder::new();
    folder.level("a.gltf", 1.0);
    folder.level("b.gltf", 1.0);
    let whole = folder.write("rules.toml", "").read("a.gltf");
    let mut watcher = Watcher::start(&folder, "a.gltf b.gltf --watch --config rules.toml");
    watcher.says("a.bvh");
    watcher.says("b.bvh");

    folder.write("a.bin", triangle(2.0));
    watcher.says("Wrote a.bvh");
    assert_eq!(folder.cooked_height("a.bvh"), 2.0);

    folder.write("a.gltf", &whole[..whole.len() / 2]).write("a.bin", &triangle(3.0)[..20]);
    watcher.says("left as it was");
    folder.write("a.gltf", &whole);
    watcher.says("left as it was");
    assert_eq!(folder.cooked_height("a.bvh"), 2.0);
    std::fs::rename(folder.write("new.bin", triangle(3.0)).path("new.bin"), folder.path("a.bin")).unwrap();
    watcher.says("Wrote a.bvh");

    folder.write("rules.toml", "scale = 2");
    watcher.says("Wrote");
    watcher.says("Wrote");
    assert_eq!(["a.bvh", "b.bvh"].map(|name| folder.cooked_height(name)), [6.0, 2.0]);
}

#[test]
fn a_buffer_of_zeros_replaces_neither_a_level_nor_its_cells() {
    for (options, output) in [("", "a.bvh"), ("--cells 8", "a.json")] {
        let folder = Folder::new();
        folder.level("a.gltf", 1.0);
        let mut watcher = Watcher::start(&folder, format!("a.gltf --watch {options}").trim());
        watcher.says("Wrote");
        let good = (folder.list(""), folder.read(output));
        let save =
            |bytes: &[u8]| std::fs::rename(folder.write("new", bytes).path("new"), folder.path("a.bin")).unwrap();

        save(&[0; 36]);
        watcher.says("no triangle has any area");
        assert!((folder.list(""), folder.read(output)) == good);
        save(&triangle(2.0));
        watcher.says("1 triangle");
        assert!(folder.read(output) != good.1);
    }
}

#[test]
fn it_waits_for_a_buffer_that_it_has_never_read() {
    let folder = Folder::new();
    folder.level("a.gltf", 1.0);
    std::fs::remove_file(folder.path("a.bin")).unwrap();
    let mut watcher = Watcher::start(&folder, "a.gltf --watch");
    watcher.says("a.bin");
    folder.write("a.bin", triangle(4.0));
    watcher.says("Wrote a.bvh");
    assert_eq!(folder.cooked_height("a.bvh"), 4.0);
    folder.run("a.gltf --watch -o -", 2);
}
