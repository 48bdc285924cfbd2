//! Pictures that are small enough to be part of the page.

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use didi_tools::PictureTime;
use image::codecs::jpeg::JpegEncoder;
use maud::{Markup, html};

/// The longer edge of the last picture, and of the others.
const LAST_EDGE: u32 = 1280;
const EARLIER_EDGE: u32 = 480;
const QUALITY: u8 = 85;

pub(in crate::test) struct Thumbnail {
    pub time: PictureTime,
    data_url: String,
}

impl Thumbnail {
    /// Flat art is smaller as the PNG that it is, and sharper.
    pub(in crate::test) fn new(time: PictureTime, png: &[u8]) -> Result<Self> {
        let edge = if time.after_step.is_some() { EARLIER_EDGE } else { LAST_EDGE };
        let mut picture = image::load_from_memory(png)?;
        if picture.width().max(picture.height()) > edge {
            picture = picture.thumbnail(edge, edge);
        }
        let mut jpeg = Vec::new();
        picture.into_rgb8().write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, QUALITY))?;
        let (format, bytes) = if png.len() <= jpeg.len() { ("png", png) } else { ("jpeg", jpeg.as_slice()) };
        Ok(Self { time, data_url: format!("data:image/{format};base64,{}", BASE64_STANDARD.encode(bytes)) })
    }

    pub(super) fn caption(&self) -> String {
        match self.time.after_step {
            Some(step) => format!("After step {step}, frame {}", self.time.frame),
            None => format!("At the end, frame {}", self.time.frame),
        }
    }
}

/// What the gallery and the timeline call a picture. Steps have the numbers.
pub(super) fn letter(index: usize) -> char {
    ('A'..='Z').nth(index).unwrap_or('?')
}

pub(super) fn gallery(pictures: &[Thumbnail]) -> Markup {
    html! {
        div.gallery {
            @for (index, picture) in pictures.iter().enumerate() {
                figure.last[picture.time.after_step.is_none()] {
                    img src=(picture.data_url) alt=(picture.caption());
                    figcaption { b.letter { (letter(index)) } (picture.caption()) }
                }
            }
        }
    }
}
