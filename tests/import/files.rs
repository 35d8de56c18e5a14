//! Containers, URIs, and the folders that buffers must stay in.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use bvhcook::{Error, ImportOptions, Result, Scene};
use serde_json::json;

use crate::level::*;

#[track_caller]
fn assert_loads(bytes: &[u8]) {
    assert_eq!(world_triangles(&import_bytes(bytes, &ImportOptions::default()).unwrap()), [TRIANGLE]);
}

#[test]
fn json_as_editors_and_exporters_write_it() {
    let (level, text) = (Level::triangle(), Level::triangle().gltf());
    assert_loads(format!("\u{feff}\r\n{}\r\n", text.replace('/', "\\/")).as_bytes());
    assert_loads(text.replace("\"count\":3", "\"count\":0.3e1").replace("\"mesh\":0", "\"mesh\":0.0").as_bytes());
    for (pointer, value) in [
        ("/asset/version", json!(2)),
        ("/asset/version", json!("2.1")),
        ("/asset/minVersion", json!("2.0")),
        ("/nodes/0/children", json!(null)),
        ("/nodes/0/extensions", json!([])),
        ("/nodes/0/rotation", json!([0, 0, 0, 0])),
        ("/bufferViews/0/byteStride", json!(0)),
        ("/accessors/0/max", json!([null, "far"])),
        ("/animations", json!([{"channels": "broken"}])),
        ("/images", json!([{"uri": "../absent.png"}])),
        ("/extensionsUsed", json!(["ACME_anything"])),
        ("/extensionsRequired", json!(["KHR_texture_basisu", "KHR_materials_unlit"])),
    ] {
        assert_loads(level.clone().with(pointer, value).gltf().as_bytes());
    }
}

#[test]
fn data_uris_of_any_media_type_and_padding() {
    let mut level = Level::triangle();
    level.view(&[0u8]);
    let data = BASE64_STANDARD_NO_PAD.encode(&level.buffer);
    let escaped: String = level.buffer.iter().map(|byte| format!("%{byte:02x}")).collect();
    for uri in [
        format!("data:application/gltf-buffer;base64,{data}=="),
        format!("DATA:;BASE64,{data}"),
        format!("data:;base64,{}\r\n{}%3D%3D", &data[..20], &data[20..]),
        format!("data:,{escaped}"),
    ] {
        assert_loads(level.gltf_at(&uri).as_bytes());
    }
}

#[test]
fn glbs_with_odd_padding_and_extra_chunks() {
    let level = Level::triangle();
    let (json, long) = (format!("{}\0\0", level.json), [&level.buffer[..], &[0; 64]].concat());
    assert_loads(&glb(&[(b"JSON", json.as_bytes()), (b"BIN\0", &long)]));
    assert_loads(&glb(&[(b"JSON", json.as_bytes()), (b"ACME", &[1; 8]), (b"BIN\0", &long), (b"ACME", &[])]));
    assert_loads(&[glb(&[(b"JSON", level.gltf().as_bytes())]), b"\n".to_vec()].concat());
}

/// A `maps` folder for the level, inside a project.
struct Project(Folder);

impl Project {
    fn with_buffer(name: &str) -> Self {
        let project = Self(Folder::new());
        project.0.write(name, Level::triangle().buffer).write("maps/level.gltf", "");
        project
    }

    fn import(&self, uri: &str, asset_root: Option<&str>) -> Result<Scene> {
        self.0.write("maps/level.gltf", Level::triangle().gltf_at(uri));
        let asset_root = asset_root.map(|root| self.0.path(root));
        bvhcook::import(self.0.path("maps/level.gltf"), &ImportOptions { asset_root, ..ImportOptions::default() })
    }
}

#[test]
fn a_buffers_name_in_each_spelling() {
    for (name, uri) in [
        ("my level é.bin", "my%20level%20%C3%A9.bin"),
        ("my level é.bin", "my level é.bin"),
        ("at 10%.bin", "at 10%.bin"),
        ("a%20b+#1.bin", "a%20b+#1.bin"),
        ("data/a.bin", ".\\data\\a.bin"),
        ("data/a.bin", "data%5Ca.bin"),
        ("a.bin", "../maps/a.bin"),
        ("a.bin", " a.bin?v=2"),
    ] {
        let scene = Project::with_buffer(&format!("maps/{name}")).import(uri, None).unwrap();
        assert_eq!((world_triangles(&scene), scene.sources[1].uri.as_deref()), (vec![TRIANGLE], Some(uri)));
    }
}

#[test]
fn buffers_outside_the_levels_folder_need_an_asset_root() {
    let project = Project::with_buffer("maps-old/a.bin");
    let absolute = project.0.path("maps-old/a.bin").display().to_string();
    let as_url = format!("file://{absolute}");
    for uri in ["../maps-old/a.bin", "..\\maps-old\\a.bin", "%2e%2e%2Fmaps-old/a.bin", &absolute, &as_url] {
        assert_refused(project.import(uri, None), &["buffer 0", "--asset-root"]);
        assert_refused(project.import(uri, Some("maps")), &["--asset-root"]);
        assert_eq!(world_triangles(&project.import(uri, Some("maps-old")).unwrap()), [TRIANGLE]);
    }
    assert_refused(project.import("../absent.bin", None), &["--asset-root"]);
    assert_refused(project.import("https://example.invalid/a.bin", None), &["network"]);
    assert_refused(project.import(".", None), &["regular file"]);
}

#[cfg(unix)]
#[test]
fn links_do_not_lead_out_of_the_folder() {
    let project = Project::with_buffer("private/a.bin");
    std::os::unix::fs::symlink(project.0.path("private/a.bin"), project.0.path("maps/file.bin")).unwrap();
    std::os::unix::fs::symlink(project.0.path("private"), project.0.path("maps/folder")).unwrap();
    for uri in ["file.bin", "folder/a.bin"] {
        assert_refused(project.import(uri, None), &["--asset-root"]);
        assert_eq!(world_triangles(&project.import(uri, Some("private")).unwrap()), [TRIANGLE]);
    }
}

/// The system can open a file through links whose target is too long a path for it to spell out.
#[cfg(target_os = "linux")]
#[test]
fn a_link_that_cannot_be_traced_is_not_opened() {
    use std::os::unix::fs::symlink;
    let project = Project::with_buffer("private/a.bin");
    let deep = vec!["d".repeat(250); 12].join("/");
    let mut folder = project.0.path("maps");
    for _ in 0..2 {
        fs::create_dir_all(folder.join(&deep)).unwrap();
        symlink(&deep, folder.join("down")).unwrap();
        folder.push("down");
    }
    symlink(project.0.path("private/a.bin"), folder.join("a.bin")).unwrap();
    assert!(fs::read(folder.join("a.bin")).is_ok());
    assert!(project.import("down/down/a.bin", None).is_err());
}

#[test]
fn a_missing_short_or_unfetched_buffer_is_named() {
    let project = Project::with_buffer("maps/a.bin");
    assert!(matches!(project.import("data/b.bin", None), Err(Error::Io { path, .. }) if path.ends_with("data/b.bin")));
    fs::write(project.0.path("maps/a.bin"), [0; 35]).unwrap();
    assert_refused(project.import("a.bin", None), &["a.bin", "36 bytes", "35"]);
    fs::write(project.0.path("maps/a.bin"), "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 36\n")
        .unwrap();
    assert_refused(project.import("a.bin", None), &["a.bin", "Git LFS"]);
}

#[test]
fn the_sources_are_the_geometrys_files_whatever_the_filters() {
    let project = Project::with_buffer("maps/a.bin");
    fs::write(project.0.path("maps/b.bin"), [0; 40]).unwrap();
    let mut level = Level::with_nodes(json!([{"mesh": 0}, {"name": "Extra", "mesh": 1}]));
    level.primitive()["attributes"]["NORMAL"] = json!(level.accessor(&TRIANGLE, FLOAT, "VEC3"));
    let positions = level.accessor(&TRIANGLE, FLOAT, "VEC3");
    level.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
    let buffers =
        ["a.bin", "./a.bin", "b.bin", "absent-animation.bin"].map(|uri| json!({"uri": uri, "byteLength": 36}));
    let views = [0, 1, 2, 3].map(|buffer| json!({"buffer": buffer, "byteLength": 36}));
    let path = project.0.path("maps/level.gltf");
    let text = level.with("/buffers", json!(buffers)).with("/bufferViews", json!(views)).json.to_string();
    fs::write(&path, &text).unwrap();

    let expected = [(None, text.into_bytes()), (Some("a.bin"), Level::triangle().buffer), (Some("b.bin"), vec![0; 40])]
        .map(|(uri, bytes)| (uri.map(String::from), bytes.len() as u64, bvhcook_format::checksum(&bytes)));
    let filtered = bvhcook::import(&path, &ImportOptions { exclude: strings(&["Extra"]), ..ImportOptions::default() });
    for sources in [filtered.unwrap().sources, bvhcook::source_files(&path, None).unwrap()] {
        assert_eq!(sources.into_iter().map(|it| (it.uri, it.bytes, it.checksum)).collect::<Vec<_>>(), expected);
    }
}
