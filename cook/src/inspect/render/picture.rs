//! A picture's pixels, the legends that are drawn over them, and its PNG.

use std::convert::Infallible;

use embedded_graphics::mono_font::{MonoTextStyle, iso_8859_1::FONT_7X13};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::{Baseline, Text};

use super::Camera;

const PANEL: [u8; 3] = [16, 18, 24];
const MARGIN: i32 = 10;
const LINE: i32 = 17;
const LETTER: i32 = 7;

/// What [`render`](super::render) drew.
#[derive(Clone, Debug)]
pub struct Picture {
    /// The width and the height.
    pub size: [usize; 2],
    /// sRGB, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
    /// The camera that was given or chosen.
    pub camera: Camera,
    /// The [cut](super::RenderOptions::cut) that was given or chosen.
    pub cut: Option<f64>,
}

impl Picture {
    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        let written = encoder.write_header().and_then(|mut png| png.write_image_data(self.pixels.as_flattened()));
        written.expect("the pixels fill a size that is not zero");
        bytes
    }

    /// A bar of colours from 0 to `most` steps, at the bottom left.
    pub(super) fn draw_scale(&mut self, title: &str, most: u32, colour: impl Fn(f64) -> [u8; 3]) {
        const BAR: i32 = 256;
        let corner = self.panel(BAR, 3);
        self.text(corner, title);
        for x in 0..BAR {
            self.fill(corner + Point::new(x, LINE), [1, LINE - 4], colour(f64::from(x) / f64::from(BAR - 1)));
        }
        for quarter in 0..=4 {
            let label =
                format!("{}{}", f64::from(most) * f64::from(quarter) / 4.0, if quarter == 4 { "+" } else { "" });
            let x = (BAR - LETTER * label.len() as i32) * quarter / 4;
            self.text(corner + Point::new(x, 2 * LINE), &label);
        }
    }

    /// Names beside their colours, at the bottom left.
    pub(super) fn draw_key(&mut self, entries: &[([u8; 3], String)]) {
        let Some(longest) = entries.iter().map(|(_, name)| name.chars().count() as i32).max() else { return };
        let corner = self.panel(LINE + 2 + longest * LETTER, entries.len() as i32);
        for ((colour, name), line) in entries.iter().zip(0..) {
            self.fill(corner + Point::new(0, line * LINE), [LINE - 4; 2], *colour);
            self.text(corner + Point::new(LINE + 2, line * LINE), name);
        }
    }

    /// Returns where its contents start.
    fn panel(&mut self, width: i32, lines: i32) -> Point {
        let size = [width + 2 * MARGIN, lines * LINE - 4 + 2 * MARGIN];
        let corner = Point::new(MARGIN, self.size[1] as i32 - MARGIN - size[1]);
        self.fill(corner, size, PANEL);
        corner + Point::new_equal(MARGIN)
    }

    fn fill(&mut self, corner: Point, [width, height]: [i32; 2], [r, g, b]: [u8; 3]) {
        let area = Rectangle::new(corner, Size::new(width as u32, height as u32));
        let Ok(()) = Canvas(self).fill_solid(&area, Rgb888::new(r, g, b));
    }

    fn text(&mut self, corner: Point, text: &str) {
        let style = MonoTextStyle::new(&FONT_7X13, Rgb888::new(228, 230, 235));
        let Ok(_) = Text::with_baseline(text, corner, style, Baseline::Top).draw(&mut Canvas(self));
    }
}

struct Canvas<'a>(&'a mut Picture);

impl OriginDimensions for Canvas<'_> {
    fn size(&self) -> Size {
        Size::new(self.0.size[0] as u32, self.0.size[1] as u32)
    }
}

impl DrawTarget for Canvas<'_> {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        let area = self.bounding_box();
        for Pixel(at, colour) in pixels.into_iter().filter(|pixel| area.contains(pixel.0)) {
            self.0.pixels[at.y as usize * self.0.size[0] + at.x as usize] = [colour.r(), colour.g(), colour.b()];
        }
        Ok(())
    }
}
