//! `query --device gpu`, `shader` and `export --target`, as a script runs them.

use bvhcook_tests::folder::{Folder, exits};
use serde_json::Value;

use crate::Gpu;
use crate::scenes::{SLATS, slats};

#[test]
fn query_answers_mixed_lines_in_order_as_the_cpu_does() {
    let Some(_) = Gpu::new() else { return };
    let folder = Folder::with_sample("--separate Fountain");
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
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        let answers = folder.run_with_input(&["query", "level.bvh", "--device", device], lines.join("\n"), 1);
        let answers = answers.json_lines().into_iter();
        Vec::from_iter(
            answers.map(|answer| ["hit", "t", "node", "triangle", "normal", "error"].map(|key| answer[key].clone())),
        )
    });
    assert_eq!((gpu.len(), &gpu), (lines.len(), &cpu));
    assert!(gpu[0][2] == "Fountain" && gpu[3][2] != "Fountain");
}

#[test]
fn query_says_what_it_lacks() {
    let folder = Folder::with_sample("--targets q16,soa");
    folder.run("query level.bvh --device gpu --target soa", 2).mentions(&["gpu8, gpu, q16, gpu-bake"]);
    let mut without_adapter = folder.command("query level.bvh --device gpu");
    exits(without_adapter.env("WGPU_BACKEND", "noop"), 1).mentions(&["mesa-vulkan-drivers"]);
}

#[test]
fn shader_prints_the_language_and_group_that_are_asked_for() {
    let printed = |line: &str| Folder::new().run(line, 0).stdout;
    let wgsl = printed("shader --target q16 --group 3 --bindings 2");
    assert!(wgsl.contains("@group(3) @binding(1)") && wgsl.contains("layout `q16`") && !wgsl.contains("@compute"));
    assert!(printed("shader --target gpu-bake --lang glsl --entry-points").starts_with("#version 450"));
    assert!(!printed("shader --lang glsl").contains("main") && !printed("shader --lang msl").contains("kernel"));
    assert!(printed("shader --lang hlsl --group 2").contains("register(t0, space2)"));
}

#[test]
fn shader_leaves_out_what_a_level_does_not_need() {
    let printed = |options: &str, line: &str| Folder::with_sample(options).run(line, 0).stdout;
    let flat = printed("--targets gpu8,q16 --instances flatten", "shader --for level.bvh");
    assert!(flat.contains("BVH_FEATURES = 0u") && flat.contains("piece of `gpu8`") && !flat.contains("@binding(1)"));
    let kept = printed("--targets gpu8,q16 --instances keep", "shader --for level.bvh --target q16 --bindings 2");
    assert!(kept.contains("BVH_FEATURES = 3u") && kept.contains("layout `q16`") && kept.contains("@binding(1)"));
    assert!(printed("--instances flatten --separate Door", "shader --for level.bvh").contains("BVH_FEATURES = 5u"));
    Folder::with_sample("--targets soa").run("shader --for level.bvh", 2).mentions(&["has no shader"]);
}

#[test]
fn query_finishes_a_walk_that_the_driver_cuts_short() {
    let Some(_) = Gpu::new() else { return };
    let folder = Folder::new();
    let options = bvhcook::Options { targets: vec!["gpu".into(), "gpu8".into()], ..Default::default() };
    bvhcook::cook(&slats(), &options).unwrap().write(folder.path("level.bvh")).unwrap();
    let ray = r#"{"origin": [0.9, 0.9, -1], "direction": [0, 0, 1]}"#;
    let input = format!("{{\"ray\": {ray}}}\n{{\"occluded\": {ray}}}\n");
    for target in ["gpu", "gpu8"] {
        let line = format!("query level.bvh --device gpu --target {target}");
        let answers = folder.run_with_input(&line, &input, 0).json_lines();
        assert!(answers[0]["triangle"] == SLATS && answers[1]["hit"] == true, "{answers:?}");
    }
}

#[test]
fn export_writes_the_sections_unchanged_and_spares_other_files() {
    let folder = Folder::with_sample("--targets q16,soa,gpu-bake");
    let export = |target: &str, status| folder.run(&format!("export level.bvh -o {target} --target {target}"), status);
    let file = folder.read("level.bvh");
    let container = bvhcook_format::Container::parse(&file).unwrap();
    let soa_arrays = container.sections().iter().filter(|section| section.target.as_str() == "soa").count() - 1;
    for (target, buffers) in [("q16", 8), ("q16", 8), ("gpu-bake", 6), ("soa", 3 + soa_arrays)] {
        assert_eq!(export(target, 0).stderr, "");
        let manifest: Value = serde_json::from_slice(&folder.read(&format!("{target}/manifest.json"))).unwrap();
        assert_eq!(manifest["buffers"].as_array().unwrap().len(), buffers);
        assert_eq!(manifest["shader"].is_string(), target != "soa");
        for buffer in manifest["buffers"].as_array().unwrap().iter().filter(|buffer| buffer["name"] != "directory") {
            let section = container.find(target, buffer["name"].as_str().unwrap()).unwrap();
            assert!(
                folder.read(&format!("{target}/{}", buffer["file"].as_str().unwrap())) == container.stored(section)
            );
            assert_eq!(
                (&buffer["stride"], &buffer["count"]),
                (&section.stride.into(), &(section.bytes / u64::from(section.stride)).into())
            );
        }
    }
    folder.write("q16/manifest.json", "{}");
    export("q16", 2);
    assert_eq!(folder.read("q16/manifest.json"), b"{}");
}

#[test]
fn a_cook_with_gpu_bake_is_valid() {
    for targets in ["gpu-bake", "q16,gpu-bake"] {
        let folder = Folder::with_sample(&format!(
            "--instances keep --separate Door --layer shell=Architecture --targets {targets}"
        ));
        folder.run("validate level.bvh --source level.gltf", 0);
    }
}
