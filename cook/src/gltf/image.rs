//! Decodes a PNG, a JPEG or a WebP, and keeps what a cook needs of it.

use std::io::Cursor;

use bvhcook_format::surfaces::Texture;
use image_webp::WebPDecoder;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;

use super::fault::Fallible;
use crate::scene::Pixels;

/// The most columns and rows that are kept of an image's colours. A bounce of light needs no more.
const COLOR_SIDE: u32 = 64;

/// An image whose header has been read.
pub struct Encoded<'a> {
    pub size: [u32; 2],
    decoder: Decoder<'a>,
}

enum Decoder<'a> {
    Png(Box<png::Reader<Cursor<&'a [u8]>>>),
    Jpeg(Box<JpegDecoder<ZCursor<&'a [u8]>>>),
    WebP(Box<WebPDecoder<Cursor<&'a [u8]>>>),
}

/// Grey or RGB, and then alpha or none, in a byte each.
pub struct Decoded {
    size: [u32; 2],
    channels: usize,
    bytes: Vec<u8>,
}

fn damaged<E: ToString>(format: &str) -> impl Fn(E) -> String {
    move |cause| format!("its {format} data cannot be read: {}", cause.to_string().trim_end().escape_debug())
}

impl<'a> Encoded<'a> {
    /// Goes by the first bytes, since names and `mimeType`s are often wrong.
    pub fn new(bytes: &'a [u8]) -> Fallible<Self> {
        let (size, decoder) = match bytes {
            [0x89, b'P', b'N', b'G', ..] => {
                let mut decoder = png::Decoder::new(Cursor::new(bytes));
                decoder.set_transformations(png::Transformations::normalize_to_color8());
                decoder.set_ignore_text_chunk(true);
                decoder.set_ignore_iccp_chunk(true);
                let reader = decoder.read_info().map_err(damaged("PNG"))?;
                (reader.info().size().into(), Decoder::Png(reader.into()))
            }
            [0xff, 0xd8, ..] => {
                let mut decoder = JpegDecoder::new(ZCursor::new(bytes));
                // Otherwise it fills an image that ends early with grey.
                decoder.set_incremental_mode(true);
                decoder.decode_headers().map_err(damaged("JPEG"))?;
                let (width, height) = decoder.dimensions().unwrap_or_default();
                ([width as u32, height as u32], Decoder::Jpeg(decoder.into()))
            }
            [b'R', b'I', b'F', b'F', ..] => {
                let decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(damaged("WebP"))?;
                if decoder.is_animated() {
                    return Err("it is an animated WebP: export one frame".into());
                }
                (decoder.dimensions().into(), Decoder::WebP(decoder.into()))
            }
            [0xab, b'K', b'T', b'X', ..] => return Err("it is a KTX: export it as a PNG, a JPEG or a WebP".into()),
            _ => return Err("it is not a PNG, a JPEG or a WebP: export it as one".into()),
        };
        let [width, height]: [u32; 2] = size;
        if !size.iter().all(|side| (1..=Texture::MAX_SIDE).contains(side)) {
            return Err(format!("it is {width} by {height} pixels, past the limit of {} each way", Texture::MAX_SIDE));
        }
        Ok(Self { size, decoder })
    }

    pub fn pixels(&self) -> usize {
        (self.size[0] * self.size[1]) as usize
    }

    pub fn decode(self) -> Fallible<Decoded> {
        let pixels = self.pixels();
        let bytes = match self.decoder {
            Decoder::Png(mut reader) => {
                let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
                reader.next_frame(&mut bytes).map(|_| bytes).map_err(damaged("PNG"))?
            }
            Decoder::Jpeg(mut decoder) => decoder.decode().map_err(damaged("JPEG"))?,
            Decoder::WebP(mut decoder) => {
                let mut bytes = vec![0; decoder.output_buffer_size().unwrap_or(0)];
                decoder.read_image(&mut bytes).map(|()| bytes).map_err(damaged("WebP"))?
            }
        };
        let channels = (1..=4).find(|channels| channels * pixels == bytes.len());
        Ok(Decoded { size: self.size, channels: channels.ok_or("its pixels do not fill it")?, bytes })
    }
}

impl Decoded {
    fn pixels(&self) -> impl Iterator<Item = [u8; 4]> {
        self.bytes.chunks_exact(self.channels).map(|pixel| match *pixel {
            [red, green, blue, alpha] => [red, green, blue, alpha],
            [red, green, blue] => [red, green, blue, 255],
            [grey, alpha] => [grey, grey, grey, alpha],
            _ => [pixel[0], pixel[0], pixel[0], 255],
        })
    }

    /// `None` if it has no such channel.
    pub fn alpha(&self) -> Option<Pixels<u8>> {
        let has_alpha = self.channels.is_multiple_of(2);
        has_alpha.then(|| Pixels { size: self.size, values: self.pixels().map(|[.., alpha]| alpha).collect() })
    }

    /// Means of the linear colours. If it `has_holes` they are weighted by alpha, as a hole may be of any colour.
    pub fn small_colors(&self, has_holes: bool) -> Pixels<[f32; 3]> {
        let linear: [f64; 256] = std::array::from_fn(|byte| match byte as f64 / 255.0 {
            dark @ ..=0.04045 => dark / 12.92,
            encoded => libm::pow((encoded + 0.055) / 1.055, 2.4),
        });
        let ([width, height], size) = (self.size, self.size.map(|side| side.min(COLOR_SIDE)));
        let columns = Vec::from_iter((0..width).map(|x| (2 * x + 1) * size[0] / (2 * width)));
        let rows = (0..height).map(|y| (2 * y + 1) * size[1] / (2 * height));
        let places = rows.flat_map(|row| columns.iter().map(move |column| row * size[0] + column));
        let mut sums = vec![glam::DVec4::ZERO; (size[0] * size[1]) as usize];
        for ([red, green, blue, alpha], place) in self.pixels().zip(places) {
            let [red, green, blue] = [red, green, blue].map(|byte| linear[usize::from(byte)]);
            sums[place as usize] +=
                glam::dvec4(red, green, blue, 1.0) * if has_holes { f64::from(alpha) + 0.01 } else { 1.0 };
        }
        Pixels { size, values: sums.into_iter().map(|sum| (sum.truncate() / sum.w).as_vec3().into()).collect() }
    }
}
