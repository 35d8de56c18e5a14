//! Decompresses a buffer view of `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use meshoptimizer_rs::{Limits, Workspace, codec};

use super::fault::{Fallible, quote};
use super::json::{Int, Meshopt};

/// Takes both versions of the bitstream under either extension's name. The plan has already allowed the size.
pub fn decode(stream: &Meshopt, source: &[u8]) -> Fallible<Vec<u8>> {
    let (Int(count), Int(stride)) = (stream.count, stream.byte_stride);
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let damaged = |error| format!("its meshopt data is not {count} elements of {stride} bytes: {error}");
    let mut bytes = match stream.mode.as_str() {
        "ATTRIBUTES" => codec::decode_vertex_buffer(count, stride, source, workspace),
        "TRIANGLES" => codec::decode_index_buffer(count, stride, source, workspace),
        "INDICES" => codec::decode_index_sequence(count, stride, source, workspace),
        mode => return Err(format!("{} is not a meshopt mode", quote(mode))),
    }
    .map_err(damaged)?;
    match stream.filter.as_deref().unwrap_or("NONE") {
        "NONE" => Ok(()),
        "OCTAHEDRAL" => codec::decode_filter_oct(&mut bytes, count, stride, workspace),
        "QUATERNION" => codec::decode_filter_quat(&mut bytes, count, stride, workspace),
        "EXPONENTIAL" => codec::decode_filter_exp(&mut bytes, count, stride, workspace),
        "COLOR" => codec::decode_filter_color(&mut bytes, count, stride, workspace),
        filter => return Err(format!("{} is not a meshopt filter", quote(filter))),
    }
    .map_err(damaged)?;
    Ok(bytes)
}
