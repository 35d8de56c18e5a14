//! `--compress`: the same level in fewer bytes, and a decoder that trusts none of them.

use bvhcook::{Options, Quality};
use bvhcook_format::writer::Draft;
use bvhcook_format::{BLOCK_BYTES, Block, Container, Section};
use bvhcook_loader::{Error, OpenOptions, Ray};
use bvhcook_tests::folder::{Folder, SAMPLE};
use bvhcook_tests::tamper::with_sections;

use super::levels::terrain;

fn cook(cells: u32, compress: bool) -> Vec<u8> {
    let options = Options { compress, quality: Quality::Fast, ..Options::default() };
    bvhcook::cook(&terrain(cells), &options).unwrap().to_bytes()
}

/// The file with `q16/nodes` changed, and with checksums that fit.
fn malformed(file: &[u8], change: impl Fn(&mut Draft)) -> Vec<u8> {
    with_sections(file, |drafts| {
        let draft = drafts.iter_mut().find(|draft| draft.entry.id().to_string() == "q16/nodes").unwrap();
        assert_eq!(draft.entry.codec, Section::ZSTD);
        change(draft);
    })
}

fn store(draft: &mut Draft, frames: Vec<Vec<u8>>, bytes: u64) {
    draft.blocks = frames.iter().map(|frame| Block::of(frame)).collect();
    draft.entry.stored_bytes = draft.blocks.iter().map(|block| block.stored_bytes).sum();
    (draft.entry.bytes, draft.chunks) = (bytes, frames);
}

fn q16_error(options: OpenOptions, file: &[u8]) -> Error {
    options.target("q16").borrow(file).unwrap_err()
}

#[test]
fn every_section_decodes_to_that_of_a_plain_cook() {
    let files = [cook(200, false), cook(200, true)];
    let [plain, packed] = files.each_ref().map(|file| Container::parse(file).unwrap());
    for (expected, section) in plain.sections().iter().zip(packed.sections()) {
        let decoded = OpenOptions::new().section(packed, section).unwrap();
        assert!(*decoded == *plain.stored(expected) || section.name.as_str() == "record", "{}", section.id());
        assert!(section.codec == 0 || decoded.as_ptr().addr().is_multiple_of(64));
        assert!(section.stored_bytes <= expected.stored_bytes);
    }
    for filter in [0, Section::PLANES] {
        let is_covered = |it: &Section| it.codec == Section::ZSTD && it.filter == filter && it.bytes > BLOCK_BYTES / 2;
        assert!(packed.sections().iter().any(is_covered), "no large section has filter {filter}");
    }
    assert!(packed.sections().iter().any(|section| packed.blocks(section).len() > 2));
    for target in plain.targets() {
        let levels = files.each_ref().map(|file| OpenOptions::new().target(target).borrow(file).unwrap());
        for step in 0..200 {
            let ray = Ray::new([step as f32 + 0.3, 5.0, (step * 37 % 200) as f32 + 0.4], [0.0, -1.0, 0.0]);
            assert_eq!(Some(levels[0].raycast(ray).unwrap()), levels[1].raycast(ray));
        }
    }
}

#[test]
fn q16_takes_at_most_20_bytes_a_triangle() {
    let folder = Folder::new();
    folder.run(&[SAMPLE, "-o", "level.bvh", "--compress", "--instances", "flatten"], 0);
    let level = bvhcook_loader::Level::open(folder.path("level.bvh")).unwrap();
    assert!(level.container().target_bytes("q16") <= 20 * level.summary().triangles);
}

#[test]
fn the_bytes_do_not_depend_on_the_thread_count() {
    let on =
        |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| cook(130, true));
    assert!(on(1) == on(3));
}

#[test]
fn a_config_file_can_ask_for_it_and_a_flag_can_decline() {
    let folder = Folder::new();
    folder.write("rules.toml", "compress = true");
    let cook = |flags: &[&str]| {
        folder.run(&[&[SAMPLE, "-o", "level.bvh", "--targets", "q16"], flags].concat()[..], 0);
        folder.read("level.bvh")
    };
    let (plain, packed) = (cook(&[]), cook(&["--compress"]));
    assert!(packed.len() < plain.len() && packed == cook(&["--config", "rules.toml"]));
    assert!(plain == cook(&["--config", "rules.toml", "--compress=false"]));
}

#[test]
fn the_limit_counts_the_opened_target_alone() {
    let file = cook(20, true);
    let sections = Container::parse(&file).unwrap().sections().iter();
    let decoded = sections.filter(|it| it.codec != 0 && ["", "q16"].contains(&it.target.as_str()));
    let needed = decoded.map(|section| section.bytes).sum();
    OpenOptions::new().max_decoded_bytes(needed).target("q16").borrow(&file).unwrap();
    let error = q16_error(OpenOptions::new().max_decoded_bytes(needed - 1), &file);
    assert!(matches!(error, Error::DecodeLimit { limit, .. } if limit == needed - 1), "{error}");
}

#[test]
fn a_small_file_that_decodes_to_a_gibibyte_is_refused_by_default() {
    let mut zeros = Vec::with_capacity(1000);
    zstd_safe::compress(&mut zeros, &vec![0; BLOCK_BYTES as usize], 1).unwrap();
    let bomb = malformed(&cook(20, true), |draft| store(draft, vec![zeros.clone(); 1024], 1 << 30));
    assert!(bomb.len() < 200_000);
    assert!(matches!(q16_error(OpenOptions::new(), &bomb), Error::DecodeLimit { .. }));
}

/// Reserving a tebibyte would fail, and give another error.
#[test]
#[cfg(target_pointer_width = "64")]
fn a_malformed_size_is_not_allocated_even_without_a_limit() {
    let file = malformed(&cook(20, true), |draft| {
        draft.entry.bytes = 1 << 40;
        draft.blocks.resize(1 << 20, Block::of(&[]));
    });
    let error = q16_error(OpenOptions::new().max_decoded_bytes(u64::MAX), &file);
    assert!(error.to_string().contains("q16/nodes is malformed"), "{error}");
}

#[test]
fn a_block_that_is_not_what_the_table_says_is_refused() {
    let file = cook(20, true);
    type Change = fn(&mut Draft);
    let changes: [(Change, &str); 6] = [
        (|draft| draft.entry.bytes += 16, "decompress"),
        (|draft| draft.entry.bytes -= 16, "decompress"),
        (|draft| store(draft, vec![b"no frame".into()], 16), "decompress"),
        (|draft| draft.blocks[0].stored_bytes = u64::MAX, "add up"),
        (|draft| draft.entry.codec = 2, "newer reader"),
        (|draft| draft.entry.filter = 2, "newer reader"),
    ];
    for (change, cause) in changes {
        let file = malformed(&file, change);
        for lazy in [false, true] {
            let message = q16_error(OpenOptions::new().lazy(lazy), &file).to_string();
            assert!(message.contains("q16/nodes") && message.contains(cause), "{message}");
        }
        OpenOptions::new().target("soa").borrow(&file).expect("another target is not decoded");
    }
}

/// Long, plain extras shrink as a large flat floor does in `gpu-bake`, and are quicker to cook.
#[test]
fn a_level_that_shrinks_past_the_default_limit_still_opens() {
    let mut scene = terrain(1);
    scene.nodes[0].extras = Some(format!("\"{}\"", "a".repeat(300 << 20)));
    let options = Options { compress: true, quality: Quality::Fast, ..Options::default() };
    let file = bvhcook::cook(&scene, &options).unwrap().to_bytes();
    assert!(file.len() < 3 << 20);
    let level = OpenOptions::new().borrow(&file).unwrap();
    assert!(level.node(0).unwrap().extras() == scene.nodes[0].extras.as_deref());
    assert!(bvhcook::check::validate(&file, &Default::default()).passes(true));
}

#[test]
fn so_does_one_that_would_when_it_is_stripped() {
    let mut scene = terrain(250);
    scene.nodes[0].extras = Some(format!("\"{}\"", "a".repeat(600 << 20)));
    let options = Options { compress: true, quality: Quality::Fast, ..Options::default() };
    let stripped = bvhcook::strip(&bvhcook::cook(&scene, &options).unwrap().to_bytes(), &["q16"]).unwrap();
    OpenOptions::new().borrow(&stripped.to_bytes()).unwrap();
}
