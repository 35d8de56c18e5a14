//! Whatever happens to a cook, the old file or the new one is whole, and the source is unharmed.
//!
//! Each fault strikes at a chosen byte or step, never at a time.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use bvhcook_loader::{Level, Ray};
use bvhcook_tests::folder::{Folder, SAMPLE, bvhcook, exits};

use super::levels::{Levels, after};

const OLD: f32 = 1.0;
const NEW: f32 = 2.0;
const COOK: &str = "level.gltf -o out/level.bvh";

/// `out/level.bvh` is at the old height, and `level.gltf` at the new one.
fn stale_cook() -> Folder {
    let folder = Folder::new();
    folder.level("level.gltf", OLD);
    folder.run("level.gltf --out-dir out", 0);
    folder.level("level.gltf", NEW);
    folder
}

/// Limits for `ulimit -f`, in its blocks of 512 bytes, that stop a write at its start, its middle and its end.
fn size_limits(folder: &Folder) -> [usize; 3] {
    let blocks = folder.read("out/level.bvh").len().div_ceil(512);
    [0, blocks / 2, blocks - 1]
}

#[test]
fn a_kill_in_mid_write_leaves_the_old_file() {
    for blocks in size_limits(&stale_cook()) {
        let folder = stale_cook();
        // The system kills a process at the byte where it passes the limit, and no clean-up runs.
        let output = after(&folder, &format!("ulimit -c 0; ulimit -f {blocks}"), COOK).output().unwrap();
        assert!(output.status.signal().is_some(), "{output:?}");
        assert_eq!(folder.cooked_height("out/level.bvh"), OLD);
        let [partial, _] = &folder.list("out")[..] else { panic!("{:?}", folder.list("out")) };
        assert!(partial.starts_with(".bvhcook-") && partial.ends_with(".tmp"));
        assert_eq!(folder.read(&format!("out/{partial}")).len(), blocks * 512);
        folder.run(COOK, 0);
        assert_eq!(folder.cooked_height("out/level.bvh"), NEW);
    }
}

#[test]
fn a_full_disk_leaves_the_old_file_and_no_litter() {
    let folder = stale_cook();
    let old = folder.read("out/level.bvh");
    for blocks in size_limits(&folder) {
        for line in [COOK, "strip out/level.bvh --targets gpu,q16,soa -o out/level.bvh"] {
            // With the signal ignored, the write that passes the limit fails, as on a full disk.
            let cook = after(&folder, &format!("trap '' XFSZ; ulimit -f {blocks}"), line);
            exits(cook, 3).mentions(&["cannot write", "level.bvh"]);
            assert!(folder.read("out/level.bvh") == old);
            assert_eq!(folder.list("out"), ["level.bvh"]);
        }
    }
}

#[test]
fn a_read_only_folder_leaves_the_old_file() {
    const NOBODY: u32 = 65534;
    let folder = stale_cook();
    // Root may write anywhere, so its cook runs as another user, from a copy that this user can reach. Were the copy
    // made here, another test's child could inherit it open for writing, and it would not start.
    exits(folder.program("cp", &[&bvhcook(), "bvhcook"]), 0);
    let allow = |name: &str, mode| fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
    ["", "bvhcook", "level.gltf", "level.bin"].into_iter().for_each(|name| allow(name, 0o755));
    allow("out/level.bvh", 0o666);
    let mut cook = folder.program(folder.path("bvhcook"), COOK);
    if fs::metadata(folder.path("out")).unwrap().uid() == 0 {
        cook.uid(NOBODY).gid(NOBODY);
    }

    allow("out", 0o555);
    let refused = exits(&mut cook, 3);
    allow("out", 0o777);
    refused.mentions(&["cannot write", "level.bvh", "denied"]);
    assert_eq!(folder.cooked_height("out/level.bvh"), OLD);
    exits(cook, 0);
    assert_eq!(folder.cooked_height("out/level.bvh"), NEW);
}

#[test]
fn a_cook_that_overtakes_another_in_mid_write_is_whole_and_so_is_the_other() {
    let folder = stale_cook();
    folder.run(&[SAMPLE, "-o", "slow.bvh"], 0);
    let slow = folder.read("slow.bvh");
    let halves = slow.chunks(slow.len().div_ceil(2)).enumerate().map(|(index, half)| {
        if index == 1 {
            assert_eq!(folder.cooked_height("out/level.bvh"), OLD);
            folder.run(COOK, 0);
            assert_eq!(folder.cooked_height("out/level.bvh"), NEW);
        }
        half
    });
    bvhcook::write_atomically(&folder.path("out/level.bvh"), halves).unwrap();
    assert!(folder.read("out/level.bvh") == slow);
    assert_eq!(folder.list("out"), ["level.bvh"]);
}

#[test]
fn cooks_that_race_for_one_path_all_succeed_and_one_wins() {
    let folder = stale_cook();
    let start = |scale| folder.command(&["level.gltf", "-qo", "out/level.bvh", "--scale", scale]).spawn();
    for cook in ["2", "3", "4", "5"].map(start) {
        assert!(cook.unwrap().wait().unwrap().success());
    }
    assert!([2.0, 3.0, 4.0, 5.0].contains(&(folder.cooked_height("out/level.bvh") / NEW)));
    assert_eq!(folder.list("out"), ["level.bvh"]);
}

#[test]
fn no_name_of_an_input_is_taken_as_the_output() {
    let folder = stale_cook();
    folder.write("rules.toml", "scale = 1");
    folder.write("other.GLB", "another level");
    symlink(".", folder.path("here")).unwrap();
    for name in ["level.gltf", "level.bin", "rules.toml", "other.GLB"] {
        let (before, link) = (folder.read(name), format!("link-{name}.bvh"));
        symlink(name, folder.path(&link)).unwrap();
        for output in
            [name, &link, &format!("here/{name}"), &format!("out/../{name}"), folder.path(name).to_str().unwrap()]
        {
            folder.run(&["level.gltf", "--config", "rules.toml", "-o", output], 2).mentions(&[name]);
        }
        assert!(folder.read(name) == before);
    }
    fs::hard_link(folder.path("level.bin"), folder.path("hard.bvh")).unwrap();
    folder.run("level.gltf -o hard.bvh", 2).mentions(&["hard.bvh", "level.bin"]);
    // A level that is named as a cooked one would be its own output by default.
    folder.write("odd.bvh", folder.read("level.gltf"));
    folder.run("odd.bvh", 2);
    assert!(folder.read("odd.bvh") == folder.read("level.gltf"));
}

#[test]
fn a_link_to_the_output_stays_a_link() {
    let folder = stale_cook();
    symlink("out/level.bvh", folder.path("current.bvh")).unwrap();
    folder.run("level.gltf -o current.bvh", 0);
    assert!(folder.path("current.bvh").is_symlink());
    assert_eq!(folder.cooked_height("out/level.bvh"), NEW);
}

#[test]
fn a_new_output_has_the_mode_of_a_plain_create_and_a_replaced_one_keeps_its_own() {
    let folder = stale_cook();
    fs::set_permissions(folder.path("out/level.bvh"), Permissions::from_mode(0o604)).unwrap();
    for (output, mode) in [("new.bvh", 0o640), ("out/level.bvh", 0o604)] {
        exits(after(&folder, "umask 027", &format!("level.gltf -o {output}")), 0);
        assert_eq!(
            (fs::metadata(folder.path(output)).unwrap().mode() & 0o777, folder.cooked_height(output)),
            (mode, NEW)
        );
    }
}

/// Cooks with some functions of the C library replaced.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn cook_with_shim(folder: &Folder, functions: &str, signals: &str) -> std::process::Command {
    let headers = ["fcntl", "signal", "stdio", "sys/stat", "unistd"].map(|name| format!("#include <{name}.h>\n"));
    folder.write("shim.c", headers.concat() + functions);
    exits(folder.program("cc", &["-shared", "-fPIC", "shim.c", "-o", "shim.so"]), 0);
    let mut cook = folder.program("env", &[signals, "LD_PRELOAD=./shim.so", &bvhcook()]);
    cook.args(COOK.split(' '));
    cook
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn an_interrupt_in_mid_write_leaves_the_old_file_and_no_litter() {
    let folder = stale_cook();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // The alarm ends a cook that ignores the signal.
        let shim = format!("int fsync(int file) {{ alarm(60); kill(getpid(), {signal}); for (;;) pause(); }}");
        assert_eq!(cook_with_shim(&folder, &shim, "--default-signal").output().unwrap().status.signal(), Some(signal));
        assert_eq!((folder.list("out"), folder.cooked_height("out/level.bvh")), (vec!["level.bvh".into()], OLD));
    }
    let stays_ignored = "int fsync(int file) { return signal(SIGHUP, SIG_IGN) == SIG_IGN ? 0 : (_exit(9), 0); }";
    exits(cook_with_shim(&folder, stays_ignored, "--ignore-signal=HUP"), 0);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_file_is_flushed_before_the_rename_and_its_folder_after() {
    let shim = r#"
        int fsync(int file) {
            struct stat status;
            fstat(file, &status);
            return fputs(S_ISDIR(status.st_mode) ? "folder" : "file", stderr) < 0;
        }
        int rename(const char *from, const char *to) {
            fputs(" rename ", stderr);
            return renameat(AT_FDCWD, from, AT_FDCWD, to);
        }"#;
    assert_eq!(exits(cook_with_shim(&stale_cook(), shim, "--default-signal"), 0).stderr, "file rename folder");
}

#[test]
fn a_running_reader_keeps_the_level_that_it_opened() {
    let folder = stale_cook();
    let mut reader = folder.command(&["query", "out/level.bvh"]);
    let mut reader = reader.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut questions, mut answers) =
        (reader.stdin.take().unwrap(), BufReader::new(reader.stdout.take().unwrap()).lines());
    let mut height_seen = || {
        writeln!(questions, r#"{{"ray": {{"origin": [0.2, 0, 0.2], "direction": [0, 1, 0]}}}}"#).unwrap();
        serde_json::from_str::<serde_json::Value>(&answers.next().unwrap().unwrap()).unwrap()["t"].as_f64()
    };
    assert_eq!(height_seen(), Some(OLD.into()));
    let mapped = Level::open(folder.path("out/level.bvh")).unwrap();

    // One target makes a shorter file, so a write in place would also take pages from under the maps.
    folder.run(&format!("{COOK} --targets q16"), 0);
    assert_eq!(folder.cooked_height("out/level.bvh"), NEW);
    assert_eq!(height_seen(), Some(OLD.into()));
    assert_eq!(mapped.raycast(Ray::new([0.2, 0.0, 0.2], [0.0, 1.0, 0.0])).map(|hit| hit.t), Some(OLD));
    drop(questions);
    assert!(reader.wait().unwrap().success());
}

#[test]
fn closed_pipes_stop_no_cook_and_hide_no_failure() {
    let folder = stale_cook();
    folder.level("other.gltf", 3.0);
    let closed = || std::io::pipe().unwrap().1;
    let status = |args: &[&str]| folder.command(args).stdout(closed()).stderr(closed()).status().unwrap().code();
    assert_eq!(status(&["level.gltf", "-o", "out/level.bvh"]), Some(0));
    assert_eq!(status(&["gone.gltf", "other.gltf", "--out-dir", "out"]), Some(3));
    assert_eq!(status(&["strip", "out/other.bvh", "--targets", "q16", "-o", "out/small.bvh"]), Some(0));
    assert_eq!(
        ["level", "other", "small"].map(|name| folder.cooked_height(&format!("out/{name}.bvh"))),
        [NEW, 3.0, 3.0]
    );
}

#[test]
fn a_pipe_as_the_output_gets_the_level_and_stays_a_pipe() {
    let folder = stale_cook();
    folder.run(COOK, 0);
    exits(folder.program("mkfifo", &["pipe"]), 0);
    let cook = folder.command(&["level.gltf", "-qo", "pipe"]).spawn();
    let mut bytes = Vec::new();
    fs::File::open(folder.path("pipe")).unwrap().read_to_end(&mut bytes).unwrap();
    assert!(cook.unwrap().wait().unwrap().success());
    assert!(bytes == folder.read("out/level.bvh") && !folder.path("pipe").is_file());
}
