//! `query --device gpu`, `shader` and `export --target`, as a script runs them.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

use crate::Gpu;
use crate::scenes::{SLATS, sample_path, slats};

fn bvhcook(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bvhcook"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

fn cooked(options: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        bvhcook(folder.path(), options).arg(sample_path()).args(["-o", "level.bvh"]).output().unwrap().status.success()
    );
    folder
}

fn complaint(output: Output) -> (Option<i32>, String) {
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn query_answers_mixed_lines_in_order_as_the_cpu_does() {
    let Some(_) = Gpu::new() else { return };
    let folder = cooked("--separate Fountain");
    let ray = r#"{"origin": [0.3, 5, 0.1], "direction": [0.1, -1, 0.2]}"#;
    let lines = [
        format!(r#"{{"ray": {ray}}}"#),
        format!(r#"{{"occluded": {ray}, "layers": []}}"#),
        "nonsense".into(),
        format!(r#"{{"ray": {ray}, "skip": ["Fountain"]}}"#),
        format!(r#"{{"occluded": {ray}}}"#),
        format!(r#"{{"ray": {ray}, "cull": "front"}}"#),
        format!(r#"{{"ray": {ray}}}"#),
    ];
    let input = folder.path().join("queries");
    fs::write(&input, lines.join("\n")).unwrap();
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        let mut command = bvhcook(folder.path(), "query level.bvh --device");
        let output = command.arg(device).stdin(File::open(&input).unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        let answers = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
        Vec::from_iter(
            answers.map(|answer| ["hit", "t", "node", "triangle", "normal", "error"].map(|key| answer[key].clone())),
        )
    });
    assert_eq!((gpu.len(), &gpu), (lines.len(), &cpu));
    assert!(gpu[0][2] == "Fountain" && gpu[3][2] != "Fountain");
}

#[test]
fn query_says_what_it_lacks() {
    let folder = cooked("--targets q16,soa");
    let (status, message) =
        complaint(bvhcook(folder.path(), "query level.bvh --device gpu --target soa").output().unwrap());
    assert!(status == Some(2) && message.contains("gpu8, gpu, q16, gpu-bake"), "{message}");
    let mut without_adapter = bvhcook(folder.path(), "query level.bvh --device gpu");
    let (status, message) = complaint(without_adapter.env("WGPU_BACKEND", "noop").output().unwrap());
    assert!(status == Some(1) && message.contains("mesa-vulkan-drivers"), "{message}");
}

#[test]
fn shader_prints_the_language_and_group_that_are_asked_for() {
    let printed = |arguments| String::from_utf8(bvhcook(Path::new("."), arguments).output().unwrap().stdout).unwrap();
    let wgsl = printed("shader --target q16 --group 3 --bindings 2");
    assert!(wgsl.contains("@group(3) @binding(1)") && wgsl.contains("layout `q16`") && !wgsl.contains("@compute"));
    assert!(printed("shader --target gpu-bake --lang glsl --entry-points").starts_with("#version 450"));
    assert!(!printed("shader --lang glsl").contains("main") && !printed("shader --lang msl").contains("kernel"));
    assert!(printed("shader --lang hlsl --group 2").contains("register(t0, space2)"));
}

#[test]
fn shader_leaves_out_what_a_level_does_not_need() {
    let printed = |options: &str, arguments: &str| {
        String::from_utf8(bvhcook(cooked(options).path(), arguments).output().unwrap().stdout).unwrap()
    };
    let flat = printed("--targets gpu8,q16 --instances flatten", "shader --for level.bvh");
    assert!(flat.contains("BVH_FEATURES = 0u") && flat.contains("piece of `gpu8`") && !flat.contains("@binding(1)"));
    let kept = printed("--targets gpu8,q16 --instances keep", "shader --for level.bvh --target q16 --bindings 2");
    assert!(kept.contains("BVH_FEATURES = 3u") && kept.contains("layout `q16`") && kept.contains("@binding(1)"));
    assert!(printed("--instances flatten --separate Door", "shader --for level.bvh").contains("BVH_FEATURES = 5u"));
    let (status, message) =
        complaint(bvhcook(cooked("--targets soa").path(), "shader --for level.bvh").output().unwrap());
    assert!(status == Some(2) && message.contains("has no shader"), "{message}");
}

#[test]
fn query_finishes_a_walk_that_the_driver_cuts_short() {
    let Some(_) = Gpu::new() else { return };
    let folder = tempfile::tempdir().unwrap();
    let options = bvhcook::Options { targets: vec!["gpu".into(), "gpu8".into()], ..Default::default() };
    bvhcook::cook(&slats(), &options).unwrap().write(folder.path().join("level.bvh")).unwrap();
    let ray = r#"{"origin": [0.9, 0.9, -1], "direction": [0, 0, 1]}"#;
    fs::write(folder.path().join("queries"), format!("{{\"ray\": {ray}}}\n{{\"occluded\": {ray}}}\n")).unwrap();
    for target in ["gpu", "gpu8"] {
        let mut command = bvhcook(folder.path(), "query level.bvh --device gpu --target");
        let output = command.arg(target).stdin(File::open(folder.path().join("queries")).unwrap()).output().unwrap();
        let answers = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
        let [nearest, any] = <[Value; 2]>::try_from(Vec::from_iter(answers)).unwrap();
        assert!(output.status.success() && nearest["triangle"] == SLATS && any["hit"] == true, "{output:?}");
    }
}

#[test]
fn export_writes_the_sections_unchanged_and_spares_other_files() {
    let folder = cooked("--targets q16,soa,gpu-bake");
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    let export = |target: &str| {
        bvhcook(folder.path(), "export level.bvh -o").args([target, "--target", target]).output().unwrap()
    };
    let file = read("level.bvh");
    let container = bvhcook_format::Container::parse(&file).unwrap();
    let soa_arrays = container.sections().iter().filter(|section| section.target.as_str() == "soa").count() - 1;
    for (target, buffers) in [("q16", 8), ("q16", 8), ("gpu-bake", 6), ("soa", 3 + soa_arrays)] {
        assert_eq!(complaint(export(target)), (Some(0), String::new()));
        let manifest: Value = serde_json::from_slice(&read(&format!("{target}/manifest.json"))).unwrap();
        assert_eq!(manifest["buffers"].as_array().unwrap().len(), buffers);
        assert_eq!(manifest["shader"].is_string(), target != "soa");
        for buffer in manifest["buffers"].as_array().unwrap().iter().filter(|buffer| buffer["name"] != "directory") {
            let section = container.find(target, buffer["name"].as_str().unwrap()).unwrap();
            assert!(read(&format!("{target}/{}", buffer["file"].as_str().unwrap())) == container.stored(section));
            assert_eq!(
                (&buffer["stride"], &buffer["count"]),
                (&section.stride.into(), &(section.bytes / u64::from(section.stride)).into())
            );
        }
    }
    fs::write(folder.path().join("q16/manifest.json"), "{}").unwrap();
    assert_eq!((export("q16").status.code(), read("q16/manifest.json")), (Some(2), b"{}".into()));
}

#[test]
fn a_cook_with_gpu_bake_is_valid() {
    for targets in ["gpu-bake", "q16,gpu-bake"] {
        let folder =
            cooked(&format!("--instances keep --separate Door --layer shell=Architecture --targets {targets}"));
        let output = bvhcook(folder.path(), "validate level.bvh --source").arg(sample_path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}
