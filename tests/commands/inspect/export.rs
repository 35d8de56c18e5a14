//! An exported GLB is the level that was cooked.

use bvhcook::scene::Material;
use bvhcook::{Axes, Instances, Options, Scene};
use bvhcook_loader::{Level, Ray};
use bvhcook_tests::folder::Folder;
use glam::DMat4;
use serde_json::Value;

use crate::levels::*;

fn document(glb: &[u8]) -> Value {
    let word = |at: usize| u32::from_le_bytes(glb[at..at + 4].try_into().unwrap()) as usize;
    assert!(word(8) == glb.len() && word(12) % 4 == 0);
    serde_json::from_slice(&glb[20..][..word(12)]).unwrap()
}

#[test]
fn rays_find_the_same_fronts_names_and_materials_after_a_round_trip() {
    let mut scene =
        Scene { materials: vec![Material { name: Some(AWKWARD.into()), ..Material::default() }], ..yard(4) };
    (scene.meshes[1].primitives[0].material, scene.nodes[2].name) = (Some(0), Some(AWKWARD.into()));
    let (folder, original) = (Folder::new(), cook(&scene, "soa"));
    let original = Level::from_bytes(&original).unwrap();
    for (instances, axes, scale) in [
        (Instances::Keep, Axes::Unreal, 100.0),
        (Instances::Flatten, Axes::Unity, 1.0),
        (Instances::Keep, Axes::Blender, 1.0),
    ] {
        folder.write("yard.bvh", cook_with(&scene, "q16", Options { instances, axes, scale, ..Options::default() }));
        folder.run("export yard.bvh -o yard.glb", 0);
        folder.run("yard.glb -o again.bvh", 0);
        let again = Level::from_bytes(folder.read("again.bvh").leak()).unwrap();
        assert_eq!(again.summary().triangles, 56);
        let (mut random, mut seen) = (fastrand::Rng::with_seed(1), std::collections::BTreeSet::new());
        for _ in 0..500 {
            let ray = Ray::new([random.f32() * 5.0, 20.0, random.f32() * 5.0], [0.0, -1.0, 0.0]);
            let [expected, found] = [&original, &again].map(|level| {
                let hit = level.raycast(ray)?;
                Some((hit.t, (hit.front_face, level.source(&hit).node_name(), level.source(&hit).material_name())))
            });
            assert_eq!(expected.map(|hit| hit.1), found.map(|hit| hit.1));
            assert!(expected.zip(found).is_none_or(|(a, b)| (a.0 - b.0).abs() < 1e-3));
            seen.extend(expected.map(|hit| hit.1.1));
        }
        assert_eq!(seen.len(), 4);
    }
}

#[test]
fn instances_share_a_mesh_and_no_matrix_is_sheared() {
    let folder = Folder::new();
    folder.write("yard.bvh", cook(&yard(4), "soa")).run("export yard.bvh -o yard.glb", 0);
    let gltf = document(&folder.read("yard.glb"));
    assert_eq!(gltf["meshes"].as_array().unwrap().len(), 2);
    let matrices = gltf["nodes"].as_array().unwrap().iter().filter_map(|node| node.get("matrix"));
    let matrices =
        Vec::from_iter(matrices.map(|it| DMat4::from_cols_array(&serde_json::from_value(it.clone()).unwrap())));
    assert_eq!(matrices.len(), 4);
    for matrix in matrices {
        let (scale, turn, shift) = matrix.to_scale_rotation_translation();
        assert!(DMat4::from_scale_rotation_translation(scale, turn, shift).abs_diff_eq(matrix, 1e-5), "{matrix}");
    }
}

#[test]
fn an_empty_level_gives_an_empty_scene() {
    let folder = Folder::new();
    folder.write("empty.bvh", cook(&Scene::default(), "gpu")).run("export empty.bvh -o empty.glb", 0);
    assert!(document(&folder.read("empty.glb")).get("buffers").is_none());
    assert!(folder.run("empty.glb", 0).stdout.contains("0 triangles"));
}

#[test]
fn a_source_is_never_overwritten() {
    let (folder, source) = (Folder::new(), b"glTF\x02\0\0\0 an artist's only copy");
    folder.write("yard.bvh", cook(&yard(4), "soa")).write("yard.glb", source);
    assert!(folder.run("export yard.bvh -o yard.glb", 2).stderr.contains("--force"));
    assert_eq!(folder.read("yard.glb"), source);
}
