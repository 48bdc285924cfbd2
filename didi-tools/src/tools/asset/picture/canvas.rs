//! An image to draw on. Whatever is drawn outside it is left out.

use std::convert::Infallible;

use embedded_graphics::{
    mono_font::{MonoFont, MonoTextStyle, iso_8859_1::FONT_9X15_BOLD},
    pixelcolor::Rgb888,
    prelude::*,
    primitives::{Circle, Line, PrimitiveStyle},
    text::{Baseline, Text},
};
use image::{Rgb, RgbImage, imageops};

pub(crate) type Color = [u8; 3];
/// A place on a canvas or in a picture, in pixels from its top left corner.
pub(crate) type Position = [f64; 2];

const FONT: MonoFont<'static> = FONT_9X15_BOLD;
const PAPER: Color = [24, 24, 28];
const BLACK: Color = [0, 0, 0];
/// Lines are cut off this far out, so that one to a distant point takes no longer than any other.
const REACH: f64 = 8192.0;

pub(crate) const INK: Color = [255, 255, 255];
pub(crate) const DIM: Color = [176, 176, 184];
pub(crate) const LINE_HEIGHT: u32 = FONT.character_size.height + 1;
/// Colours that are easy to tell apart, and to read on black.
pub(crate) const PALETTE: [Color; 6] =
    [[255, 64, 255], [0, 255, 255], [255, 255, 0], [64, 255, 64], [255, 140, 0], [130, 160, 255]];

pub(crate) fn text_width(text: &str) -> u32 {
    text.chars().count() as u32 * FONT.character_size.width
}

pub(crate) struct Canvas(RgbImage);

impl Canvas {
    pub(crate) fn new([width, height]: [u32; 2]) -> Self {
        let pixels = PAPER.repeat(width as usize * height as usize);
        Self(RgbImage::from_raw(width, height, pixels).expect("there is a colour for each pixel"))
    }

    pub(crate) fn image(&self) -> &RgbImage {
        &self.0
    }

    pub(crate) fn set(&mut self, x: u32, y: u32, color: Color) {
        if let Some(pixel) = self.0.get_pixel_mut_checked(x, y) {
            *pixel = Rgb(color);
        }
    }

    pub(crate) fn fill(&mut self, [x, y]: [u32; 2], [width, height]: [u32; 2], color: Color) {
        for row in y..y + height {
            for column in x..x + width {
                self.set(column, row, color);
            }
        }
    }

    pub(crate) fn place(&mut self, other: &Self, [x, y]: [u32; 2]) {
        imageops::replace(&mut self.0, &other.0, x.into(), y.into());
    }

    /// Writes one line, whose top left corner is at the given place.
    pub(crate) fn text(&mut self, [x, y]: [u32; 2], text: &str, [red, green, blue]: Color) {
        let style = MonoTextStyle::new(&FONT, Rgb888::new(red, green, blue));
        let Ok(_) = Text::with_baseline(text, Point::new(x as i32, y as i32), style, Baseline::Top).draw(self);
    }

    /// Writes the top line. If it is too long it keeps its end, where a path has the file's name.
    pub(crate) fn title(&mut self, title: &str) {
        let room = (self.0.width() / FONT.character_size.width).saturating_sub(1) as usize;
        let surplus = title.chars().count().saturating_sub(room);
        let end: String = title.chars().skip(surplus).collect();
        self.text([4, 2], &end, INK);
    }

    /// Writes on a black ground, so that it can be read anywhere.
    pub(crate) fn tag(&mut self, [x, y]: [u32; 2], text: &str, color: Color) {
        self.fill([x, y], [text_width(text) + 2, LINE_HEIGHT], BLACK);
        self.text([x + 1, y], text, color);
    }

    /// Draws a closed line with a black edge, which shows on art of any colour.
    pub(crate) fn outline(&mut self, corners: &[Position], color: Color) {
        for (color, thickness) in [(BLACK, 4), (color, 2)] {
            for (from, to) in edges(corners) {
                self.line(from, to, color, thickness);
            }
        }
    }

    /// Marks a point, and leaves the point itself uncovered.
    pub(crate) fn crosshair(&mut self, [x, y]: Position, color: Color) {
        for (color, thickness) in [(BLACK, 3), (color, 1)] {
            for [dx, dy] in [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]] {
                self.line([x + 3.0 * dx, y + 3.0 * dy], [x + 9.0 * dx, y + 9.0 * dy], color, thickness);
            }
        }
    }

    /// Mixes `color` into a polygon, so that the art still shows through.
    pub(crate) fn tint(&mut self, corners: &[Position], color: Color) {
        for row in 0..self.0.height() {
            let y = f64::from(row) + 0.5;
            let mut crossings: Vec<f64> = edges(corners)
                .filter(|(from, to)| (from[1] < y) != (to[1] < y))
                .map(|(from, to)| from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]))
                .collect();
            crossings.sort_by(f64::total_cmp);
            for span in crossings.chunks_exact(2) {
                let end = (span[1].round() as u32).min(self.0.width());
                for column in span[0].round() as u32..end {
                    let pixel = self.0.get_pixel_mut(column, row);
                    pixel.0 = [0, 1, 2].map(|channel| pixel[channel] - pixel[channel] / 3 + color[channel] / 3);
                }
            }
        }
    }

    fn line(&mut self, from: Position, to: Position, [red, green, blue]: Color, thickness: u32) {
        let style = PrimitiveStyle::with_stroke(Rgb888::new(red, green, blue), thickness);
        let Ok(()) = Line::new(point(from), point(to)).into_styled(style).draw(self);
    }
}

#[cfg_attr(not(feature = "bridge"), expect(dead_code, reason = "only a running game's trace is drawn with these"))]
impl Canvas {
    pub(crate) fn polyline(&mut self, points: &[Position], color: Color, thickness: u32) {
        for pair in points.windows(2) {
            self.line(pair[0], pair[1], color, thickness);
        }
    }

    /// Draws an open line with a black edge.
    pub(crate) fn trail(&mut self, points: &[Position], color: Color) {
        self.polyline(points, BLACK, 4);
        self.polyline(points, color, 2);
    }

    pub(crate) fn dot(&mut self, center: Position, color: Color) {
        for ([red, green, blue], diameter) in [(BLACK, 10), (color, 8)] {
            let style = PrimitiveStyle::with_fill(Rgb888::new(red, green, blue));
            let Ok(()) = Circle::with_center(point(center), diameter).into_styled(style).draw(self);
        }
    }
}

fn point(position: Position) -> Point {
    let [x, y] = position.map(|value| value.clamp(-REACH, REACH).round() as i32);
    Point::new(x, y)
}

fn edges(corners: &[Position]) -> impl Iterator<Item = (Position, Position)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

impl From<RgbImage> for Canvas {
    fn from(image: RgbImage) -> Self {
        Self(image)
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        Size::new(self.0.width(), self.0.height())
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        for Pixel(point, color) in pixels {
            if let Ok((x, y)) = point.try_into() {
                self.set(x, y, [color.r(), color.g(), color.b()]);
            }
        }
        Ok(())
    }
}
