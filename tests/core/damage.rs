//! Damage is an error, or it is in a part of the file that changes no answer.

use bvhcook::Instances;
use bvhcook_format::{BLOCK_BYTES, Container, Error as Fault};
use bvhcook_loader::{Error, Level, OpenOptions};
use bvhcook_tests::{TARGETS, agree, cook, mode, oracle, rays, scenes};
use fastrand::Rng;
use glam::DMat4;

fn small_scene() -> bvhcook::Scene {
    let mut scene = scenes::instanced(
        scenes::soup(&mut Rng::with_seed(1), 5, 1.0, 1.0),
        [DMat4::IDENTITY, DMat4::from_rotation_x(1.0)],
    );
    scene.nodes[0].part = Some(0);
    scene
}

fn small_file() -> Vec<u8> {
    cook(&small_scene(), &mode(Instances::Keep))
}

#[test]
fn every_truncation_and_any_tail_is_an_error() {
    let mut bytes = small_file();
    for options in [OpenOptions::new(), OpenOptions::new().lazy(true)] {
        for length in 0..bytes.len() {
            let opened = options.borrow(&bytes[..length]);
            assert!(matches!(opened, Err(Error::Format(Fault::Truncated { .. }))), "{length}: {opened:?}");
        }
    }
    bytes.push(0);
    assert!(matches!(Level::from_bytes(&bytes), Err(Error::Format(Fault::TooLong { .. }))));
}

#[test]
fn every_bit_flip_is_an_error_for_each_target_that_reads_it() {
    let mut bytes = small_file();
    let sections = Container::parse(&bytes).unwrap().sections().to_vec();
    let rays = rays::through(&mut Rng::with_seed(2), &oracle::place(&small_scene()), 2.0, 8);
    let answers = |level: Level| Vec::from_iter(rays.iter().map(|&ray| level.raycast(ray).as_ref().map(agree::bits)));
    let expected = answers(Level::from_bytes(&bytes).unwrap());
    for bit in 0..8 * bytes.len() {
        let owner = sections.iter().rfind(|section| section.offset <= bit as u64 / 8);
        let (owner, opener) = (owner.map_or("", |section| section.target.as_str()), TARGETS[bit / 8 % TARGETS.len()]);
        bytes[bit / 8] ^= 1 << (bit % 8);
        let open = |target| OpenOptions::new().target(target).borrow(&bytes);
        assert!(open(if owner.is_empty() { opener } else { owner }).is_err(), "bit {bit} goes unseen");
        if !owner.is_empty() && owner != opener {
            assert_eq!(answers(open(opener).unwrap()), expected, "bit {bit} reaches {opener}");
        }
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn damage_in_a_later_block_is_placed() {
    let mut scene = small_scene();
    scene.nodes[0].extras = Some("7".repeat(2 * BLOCK_BYTES as usize));
    let mut bytes = cook(&scene, &mode(Instances::Keep));
    let strings = *Container::parse(&bytes).unwrap().find("", "strings").unwrap();
    for offset in [0, 1, 2].map(|block| strings.offset + block * BLOCK_BYTES) {
        bytes[offset as usize + 1] ^= 1;
        let message = Level::from_bytes(&bytes).unwrap_err().to_string();
        assert!(message.contains("section strings") && message.contains(&offset.to_string()), "{message}");
        assert!(OpenOptions::new().lazy(true).borrow(&bytes).is_ok());
        bytes[offset as usize + 1] ^= 1;
    }
}

#[test]
fn a_transfer_in_text_mode_is_named() {
    let bytes = small_file();
    let to_unix = Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != b'\r'));
    let to_windows = bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    for damaged in [to_unix, to_windows, bytes.iter().map(|byte| byte & 0x7f).collect()] {
        assert!(matches!(Level::from_bytes(&damaged), Err(Error::Format(Fault::TextMode))));
    }
}
