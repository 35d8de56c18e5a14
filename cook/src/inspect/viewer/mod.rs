//! Writes one web page that holds a level and the program that shows it. The program is in `page/`.

mod contents;
mod geometry;

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use rayon::prelude::*;

use crate::validate::{Finding, Levels, Report};

/// In the order in which they must run.
const MODULES: [&str; 8] = [
    include_str!("page/level.mjs"),
    include_str!("page/choose.mjs"),
    include_str!("page/camera.mjs"),
    include_str!("page/controls.mjs"),
    include_str!("page/shaders.mjs"),
    include_str!("page/renderer.mjs"),
    include_str!("page/panel.mjs"),
    include_str!("page/main.mjs"),
];
/// The geometry is cut into parts of this many words, since a browser limits the length of a string.
const CHUNK: usize = 1 << 20;

/// The parts of a page that shows a level or a world and its findings, in order. It needs no server and no network.
///
/// `names` are those of a world's levels, by index.
pub fn viewer_page(levels: Levels, title: &str, names: &[String], report: &Report) -> Result<Vec<String>, Finding> {
    let (contents, arrays) = contents::gather(levels, title, names, report)?;
    // Only a `<` can end a script early, and JSON has one only in a string.
    let contents = serde_json::to_string(&contents).expect("it has no maps").replace('<', "\\u003c");
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));

    let mut parts = vec![
        include_str!("page/page.html").into(),
        format!("<style>\n{}</style>\n", include_str!("page/style.css")),
        format!("<script type=\"application/json\" id=\"contents\">{contents}</script>\n"),
    ];
    parts.par_extend(arrays.par_iter().flat_map(|words| words.par_chunks(CHUNK)).map(geometry_element));
    parts.push(format!("<script type=\"module\">\n{}\n</script>\n", Vec::from_iter(lines).join("\n")));
    Ok(parts)
}

fn geometry_element(words: &[u32]) -> String {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
    let packed = encoder.write_all(bytemuck::cast_slice(words)).and_then(|()| encoder.finish());
    let text = BASE64_STANDARD.encode(packed.expect("a vector takes any write"));
    format!("<script type=\"text/plain\" class=\"geometry\">{text}</script>\n")
}
