//! Checks that cut-outs and attributes lead only to records that exist, in time in proportion to their sections.

use bvhcook_format::NONE;
use bvhcook_format::surfaces::{Attribute, BLOCK_TRIANGLES, Cutout, Row, SpanTable, Surfaces, Texture};

use super::Finding;
use super::finding::require;

pub fn check(surfaces: &Surfaces) -> Result<(), Finding> {
    let within = |section: &'static str| move |found: Finding| found.in_section(section);
    textures(surfaces).map_err(within("textures"))?;
    cutouts(surfaces).map_err(within("cutouts"))?;
    for (section, spans, records) in [
        ("cutout-spans", surfaces.cutout_spans, surfaces.cutouts.len()),
        ("frame-spans", surfaces.frame_spans, surfaces.frames.len()),
    ] {
        let check = || {
            let reached = reach(spans)?;
            require!(reached == records as u64, BadRecord, "it leads to {reached} records, where there are {records}");
            Ok(())
        };
        check().map_err(within(section))?;
    }
    let triangles = reach(surfaces.attribute_spans).map_err(within("attribute-spans"))?;
    let is_colored = |[.., index]: [f32; 3]| surfaces.textures.get(index as usize).is_some_and(|it| it.bits == 32);
    attribute::<2>(surfaces.normals, triangles, |_| true).map_err(within("normals"))?;
    attribute::<2>(surfaces.uv0, triangles, |_| true).map_err(within("uv0"))?;
    attribute::<2>(surfaces.uv1, triangles, |_| true).map_err(within("uv1"))?;
    attribute::<4>(surfaces.colors, triangles, |_| true).map_err(within("colors"))?;
    attribute(surfaces.base_colors, triangles, is_colored).map_err(within("base-colors"))
}

/// How many records a table of spans needs.
fn reach(rows: &[Row]) -> Result<u64, Finding> {
    let table = SpanTable(rows);
    let spans = table.spans();
    require!(spans.is_some(), BadRecord, "its spans are out of order, or its index does not lead to them");
    let ends = spans.into_iter().flatten().map(|&[_, _, count, record]| u64::from(record) + u64::from(count));
    Ok(ends.max().unwrap_or(0))
}

/// Texels lie in the order in which textures first name them.
fn textures(Surfaces { textures, texels, .. }: &Surfaces) -> Result<(), Finding> {
    let (mut known, mut end) = (std::collections::HashSet::new(), 0);
    for (index, texture @ &Texture { size, first_word, wrap, bits }) in textures.iter().enumerate() {
        let fits = size.iter().all(|side| (1..=Texture::MAX_SIDE).contains(side));
        let is_known = fits && [1, 8, 32].contains(&bits) && wrap[0].max(wrap[1]) <= 2;
        require!(is_known, BadRecord, "texture {index} has an unknown size or mode");
        if known.insert((first_word, texture.words())) {
            require!(u64::from(first_word) == end, BadRecord, "the texels of texture {index} do not follow the last");
            end += texture.words();
        }
    }
    require!(end == texels.len() as u64, BadRecord, "they need {end} words, where there are {}", texels.len());
    Ok(())
}

fn cutouts(Surfaces { cutouts, fades, textures, .. }: &Surfaces) -> Result<(), Finding> {
    for (index, &Cutout { x, texture, y, fade }) in
        cutouts.iter().enumerate().filter(|(_, it)| it.texture < Cutout::OPEN)
    {
        let bits = textures.get(texture as usize).map(|texture| texture.bits);
        let gains = if fade == NONE { Some(&[0.0; 4]) } else { fades.get(fade as usize) };
        let exists = bits == Some(if fade == NONE { 1 } else { 8 }) && gains.is_some();
        require!(exists, BadRecord, "the mask or the fade of cut-out {index} does not exist");
        let is_finite = x.iter().chain(&y).chain(gains.into_iter().flatten()).all(|value| value.is_finite());
        require!(is_finite, BadRecord, "cut-out {index} is not finite");
    }
    Ok(())
}

fn attribute<const N: usize>(words: &[u32], triangles: u64, allows: impl Fn([f32; N]) -> bool) -> Result<(), Finding> {
    let blocks = if words.is_empty() { 0 } else { triangles.div_ceil(BLOCK_TRIANGLES as u64) };
    require!(blocks <= words.len() as u64, BadRecord, "it has fewer blocks than {triangles} triangles need");
    for (&entry, block) in words.iter().zip(0..blocks as u32) {
        let present = words.get((entry as usize >> 3) + 1).map_or(1, |word| word >> 16);
        let is_sound = |at: u32| {
            let corners = Attribute::<N>(words).corners(block.wrapping_mul(BLOCK_TRIANGLES as u32) + at);
            corners.is_some_and(|it| it.into_iter().all(|value| value.iter().all(|it| it.is_finite()) && allows(value)))
        };
        let mut wanted = (0..BLOCK_TRIANGLES as u32).filter(|at| present >> at & 1 != 0);
        require!(wanted.all(is_sound), BadRecord, "block {block} is cut short, or has a value that is out of range");
    }
    Ok(())
}
