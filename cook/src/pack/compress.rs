//! Compresses sections, block by block.

use std::cmp::Reverse;
use std::ops::Range;

use bvhcook_format::writer::Draft;
use bvhcook_format::{BLOCK_BYTES, Block, Section, to_planes};
use bvhcook_loader::default_max_decoded_bytes;
use rayon::prelude::*;

use crate::{Error, Quality, Result};

const BLOCK: usize = BLOCK_BYTES as usize;
/// How much of a section is compressed both ways to choose its filter.
const TRIAL_BYTES: usize = 1 << 17;
const QUICK_LEVEL: i32 = 3;

/// Compresses each section that this makes smaller. A tool with no decoder can still read the cook's record.
pub fn sections(drafts: &mut [Draft], quality: Quality) {
    let level = match quality {
        Quality::Fast => QUICK_LEVEL,
        Quality::Default => 6,
        Quality::Best => 19,
    };
    drafts.par_iter_mut().filter(|draft| draft.entry.name.as_str() != "record").for_each(|draft| {
        let compressed = compress(draft, level);
        if compressed.entry.footprint() < draft.entry.footprint() {
            *draft = compressed;
        }
    });
}

/// Keeps the file within what a loader decodes by default, which a level as regular as a flat floor would shrink past.
/// Blocks of the sections that shrink the most are stored as they are, until the file is large enough.
pub fn keep_openable(drafts: &mut [Draft]) -> Result<()> {
    let decoded = drafts.iter().filter(|draft| draft.entry.codec != 0).map(|draft| draft.entry.bytes);
    let decoded = decoded.fold(0, u64::saturating_add);
    let mut stored: u64 = drafts.iter().map(|draft| draft.entry.stored_bytes).sum();
    let mut compressed = Vec::from_iter(drafts.iter_mut().filter(|draft| draft.entry.codec == Section::ZSTD));
    compressed.sort_by_key(|draft| Reverse(draft.entry.bytes.saturating_sub(draft.entry.stored_bytes)));
    for draft in compressed {
        if decoded <= default_max_decoded_bytes(stored) {
            break;
        }
        let malformed = || Error::Input(format!("section {} does not decompress", draft.entry.id()));
        let (joined, mut frames) = (draft.chunks.concat(), Vec::new());
        let mut rest = joined.as_slice();
        for block in &draft.blocks {
            let mut frame = rest.split_off(..block.stored_bytes as usize).ok_or_else(malformed)?.to_vec();
            if decoded > default_max_decoded_bytes(stored) {
                let mut bytes = Vec::with_capacity(BLOCK);
                zstd_safe::decompress(&mut bytes, &frame).map_err(|_| malformed())?;
                frame = raw_frame(&bytes);
                stored = stored + frame.len() as u64 - block.stored_bytes;
            }
            frames.push(frame);
        }
        draft.blocks = frames.iter().map(|frame| Block::of(frame)).collect();
        draft.entry.stored_bytes = draft.blocks.iter().map(|block| block.stored_bytes).sum();
        draft.chunks = frames;
    }
    Ok(())
}

/// A frame of raw blocks (RFC 8878, 3.1.1), which no setting of zstd's own encoder gives for regular bytes.
fn raw_frame(bytes: &[u8]) -> Vec<u8> {
    /// One segment, whose size follows in four bytes.
    const DESCRIPTOR: u8 = 0b1010_0000;
    let mut frame =
        [&zstd_safe::MAGICNUMBER.to_le_bytes()[..], &[DESCRIPTOR], &(bytes.len() as u32).to_le_bytes()].concat();
    let mut blocks = bytes.chunks(zstd_safe::BLOCKSIZE_MAX as usize);
    while let Some(block) = blocks.next() {
        let header = (block.len() as u32) << 3 | u32::from(blocks.len() == 0);
        frame.extend_from_slice(&header.to_le_bytes()[..3]);
        frame.extend_from_slice(block);
    }
    frame
}

fn compress(plain: &Draft, level: i32) -> Draft {
    let (bytes, stride) = (plain.entry.bytes as usize, plain.entry.stride as usize);
    let middle = bytes.saturating_sub(TRIAL_BYTES) / 2;
    let trial = gather(&plain.chunks, middle..middle + TRIAL_BYTES);
    // Planes suit indices and quantised boxes. They hide the repeats that `f32` positions have.
    let use_planes = frame(&to_planes(&trial, stride), QUICK_LEVEL).len() < frame(&trial, QUICK_LEVEL).len();
    let frames = (0..bytes.div_ceil(BLOCK)).into_par_iter().map(|index| {
        let block = gather(&plain.chunks, index * BLOCK..(index + 1) * BLOCK);
        let frame = frame(&if use_planes { to_planes(&block, stride) } else { block }, level);
        (Block::of(&frame), frame)
    });
    let (blocks, chunks): (Vec<Block>, _) = frames.unzip();
    let entry = Section {
        stored_bytes: blocks.iter().map(|block| block.stored_bytes).sum(),
        codec: Section::ZSTD,
        filter: if use_planes { Section::PLANES } else { 0 },
        ..plain.entry
    };
    Draft { entry, chunks, blocks }
}

/// What the chunks, end to end, have in this range.
fn gather(chunks: &[Vec<u8>], range: Range<usize>) -> Vec<u8> {
    let (mut bytes, mut start) = (Vec::new(), 0);
    for chunk in chunks {
        let within = |offset: usize| offset.saturating_sub(start).min(chunk.len());
        bytes.extend_from_slice(&chunk[within(range.start)..within(range.end)]);
        start += chunk.len();
    }
    bytes
}

fn frame(block: &[u8], level: i32) -> Vec<u8> {
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(block.len()));
    zstd_safe::compress(&mut frame, block, level).expect("there is room for the worst case");
    frame.shrink_to_fit();
    frame
}
