//! What does not fit in memory is refused, and what a cook accepts fits.

use bvhcook_format::writer::{Draft, Image};
use bvhcook_format::{BLOCK_BYTES, Block, Container, Piece, Section};
use bvhcook_tests::folder::{Folder, SAMPLE, exits};
use serde_json::{Value, json};

use super::levels::{Levels, after, terrain};

fn zeros(count: u64) -> Value {
    json!({"componentType": 5126, "type": "VEC3", "count": count})
}

/// The sample level's meshes, each placed this often.
fn crowded(folder: &Folder, instances: u64) {
    let mut level: Value = serde_json::from_slice(&std::fs::read(SAMPLE).unwrap()).unwrap();
    let accessors = level["accessors"].as_array_mut().unwrap();
    accessors.push(zeros(instances));
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": accessors.len() - 1}}});
    level["nodes"].as_array_mut().unwrap().iter_mut().for_each(|node| node["extensions"] = instancing.clone());
    folder.write("level.gltf", level.to_string());
    folder.write("level.bin", std::fs::read(SAMPLE.replace(".gltf", ".bin")).unwrap());
}

#[test]
fn a_tiny_file_within_the_default_limits_is_refused_under_either_ulimit() {
    let folder = Folder::new();
    let meshes = json!([{"primitives": [{"attributes": {"POSITION": 0}}]}]);
    let level = json!({"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}], "meshes": meshes, "accessors": [zeros(240_000_000)]});
    folder.write("zeros.gltf", level.to_string());
    for limit in ["ulimit -d 2000000", "ulimit -v 2000000"] {
        let message = exits(after(&folder, limit, "zeros.gltf --threads 2"), 1);
        message.mentions(&["zeros.gltf", "memory", "limit"]);
    }
    assert_eq!(folder.list(""), ["zeros.gltf"]);
}

#[test]
fn flattening_is_refused_where_instances_fit() {
    let folder = Folder::new();
    crowded(&folder, 2000);
    let cook = |mode| after(&folder, "ulimit -d 500000", &format!("level.gltf --threads 2 --instances {mode}"));
    exits(cook("flatten"), 1).mentions(&["memory", "--instances auto"]);
    exits(cook("auto"), 0);
}

#[test]
fn a_level_that_needs_more_than_its_share_of_the_memory_cooks_alone() {
    let folder = Folder::new();
    crowded(&folder, 1);
    folder.level("small.gltf", 1.0);
    let fits = |bytes: &u64| {
        let line = format!("level.gltf -qo alone.bvh --max-memory {bytes}");
        folder.command(&line).output().unwrap().status.success()
    };
    let least = (16..32).map(|bits| 1 << bits).find(fits).unwrap();
    folder.run(&format!("level.gltf small.gltf --threads 2 --max-memory {least}"), 0);
    assert!(folder.read("level.bvh") == folder.read("alone.bvh"));
    folder.run(&format!("level.gltf small.gltf --max-memory {}", least / 2), 1).mentions(&["1 of 2", "memory"]);
}

/// A section of this block, again and again.
fn repeat(draft: &mut Draft, block: &[u8], blocks: usize) {
    let mut frame = Vec::with_capacity(block.len());
    zstd_safe::compress(&mut frame, block, 1).unwrap();
    (draft.blocks, draft.chunks) = (vec![Block::of(&frame); blocks], vec![frame.clone(); blocks]);
    let (bytes, stored_bytes) = (blocks as u64 * BLOCK_BYTES, (blocks * frame.len()) as u64);
    draft.entry = Section { bytes, stored_bytes, codec: Section::ZSTD, ..draft.entry };
}

fn drafts(targets: &str) -> Vec<Draft> {
    let options = bvhcook::Options { targets: targets.split(',').map(String::from).collect(), ..Default::default() };
    let file = bvhcook::cook(&terrain(8), &options).unwrap().to_bytes();
    let container = Container::parse(&file).unwrap();
    let copy = |section: &Section| Draft {
        entry: *section,
        chunks: vec![container.stored(section).into()],
        blocks: container.blocks(section).into(),
    };
    container.sections().iter().map(copy).collect()
}

fn validate(drafts: Vec<Draft>, kilobytes: u32, status: i32) -> String {
    let folder = Folder::new();
    folder.write("level.bvh", Vec::from_iter(Image::new(drafts).parts()).concat());
    exits(after(&folder, &format!("export RAYON_NUM_THREADS=2; ulimit -d {kilobytes}"), "validate level.bvh"), status)
        .stdout
}

#[test]
fn validate_stops_at_leaves_that_share_their_triangles() {
    const BLOCKS: usize = 64;
    // A `gpu` node is a box, its first child or triangle, and a leaf's count. Each of these leads twice to the next,
    // and the last is a full leaf.
    let node = |first: u32, count: f32| [0, 0, 0, first, 0, 0, 0, count.to_bits()];
    let mut nodes = vec![node(0, 32.0); BLOCK_BYTES as usize / 32];
    (0..80).for_each(|index| nodes[index] = node(index as u32 / 2 * 2 + 2, 0.0));
    let mut drafts = drafts("gpu");
    for draft in &mut drafts {
        if draft.entry.name.as_str() == "nodes" {
            repeat(draft, bytemuck::cast_slice(&nodes), BLOCKS);
        } else if draft.entry.name.as_str() == "pieces" {
            let mut piece: Piece = bytemuck::pod_read_unaligned(&draft.chunks[0]);
            piece.nodes = (BLOCKS * nodes.len()) as u32;
            piece.ranges[0][1] = piece.nodes;
            *draft = Draft::of("gpu", "pieces", &[piece]);
        }
    }
    let report = validate(drafts, 250_000, 1);
    assert!(report.contains("bad-tree") && report.contains("shared"), "{report}");
}

#[test]
fn validate_does_not_hold_every_targets_decoding_at_once() {
    let mut drafts = drafts("gpu,q16,soa,pbrt,bvh8,sg-eq");
    let strings = drafts.iter_mut().find(|draft| draft.entry.name.as_str() == "strings").unwrap();
    repeat(strings, &vec![b'a'; BLOCK_BYTES as usize], 200);
    validate(drafts, 800_000, 0);
}
