//! Draws paths over a picture of the level, or on a plain ground.

use image::{DynamicImage, RgbaImage};

use super::{
    chart::Chart,
    path::{Path, Paths, Place},
};
use crate::{
    requests::{
        runtime::DetailedTrace,
        vision::{self, Photos, Shown},
    },
    tools::asset::picture::{Area, Canvas, Color, INK, LINE_HEIGHT, PALETTE, Position, text_width},
};

const PLAIN_SIZE: [u32; 2] = [800, 600];
/// About so many frames are numbered along a path.
const NUMBERED_FRAMES: u64 = 8;
/// Whatever moves this many pixels in one frame has been put there, and has not travelled.
const LEAP_PIXELS: f64 = 120.0;
/// Of each signal.
const MAX_MARKED_EMISSIONS: usize = 16;

/// Maps the world to one cell of a picture, without perspective.
struct Projection {
    /// The place in the middle of the cell.
    center: Place,
    /// The directions of the cell's right and bottom.
    right: Place,
    down: Place,
    pixels_per_unit: f64,
    cell: Area,
}

impl Projection {
    fn of(shown: &Shown, [width, height]: [u32; 2]) -> Option<Self> {
        let [x, y, width, height] = shown.cell.unwrap_or([0, 0, width, height]);
        let cell = Area { x, y, width, height };
        if let Some(camera) = &shown.camera {
            let place = |point: vision::Position| [point.x, point.y, point.z.unwrap_or_default()];
            return Some(Self {
                center: place(camera.position),
                right: place(camera.right),
                down: place(camera.up).map(|component| -component),
                pixels_per_unit: shown.pixels_per_unit?,
                cell,
            });
        }
        let rect = shown.world_rect?;
        Some(Self {
            center: [rect.x + rect.width / 2.0, rect.y + rect.height / 2.0, 0.0],
            right: [1.0, 0.0, 0.0],
            down: [0.0, 1.0, 0.0],
            pixels_per_unit: f64::from(width) / rect.width,
            cell,
        })
    }

    /// A 3D path is seen from the top.
    fn plain(paths: &Paths) -> Self {
        let (corner, size) = paths.bounds();
        let [width, height] = PLAIN_SIZE;
        let (down, depth) = if paths.is_3d { ([0.0, 0.0, 1.0], size[2]) } else { ([0.0, 1.0, 0.0], size[1]) };
        Self {
            center: [0, 1, 2].map(|axis| corner[axis] + size[axis] / 2.0),
            right: [1.0, 0.0, 0.0],
            down,
            pixels_per_unit: f64::min(f64::from(width) / size[0], f64::from(height) / depth),
            cell: Area { x: 0, y: 0, width, height },
        }
    }

    fn pixel(&self, place: Place) -> Position {
        let along = |direction: Place| {
            let distance: f64 = (0..3).map(|axis| (place[axis] - self.center[axis]) * direction[axis]).sum();
            distance * self.pixels_per_unit
        };
        let Area { x, y, width, height } = self.cell;
        [
            f64::from(x) + f64::from(width) / 2.0 + along(self.right),
            f64::from(y) + f64::from(height) / 2.0 + along(self.down),
        ]
    }
}

pub(super) struct Map {
    canvas: Canvas,
    projections: Vec<Projection>,
    /// Where there is a label already.
    taken: Vec<Area>,
}

impl Map {
    /// Nothing, if the photos do not say what they show.
    pub(super) fn of_level(photos: Photos) -> Option<Self> {
        let Photos { shoot, frames, .. } = photos;
        let size = [shoot.width, shoot.height];
        let projections = shoot.sight.shows.iter().map(|shown| Projection::of(shown, size)).collect::<Option<_>>()?;
        let image = RgbaImage::from_raw(shoot.width, shoot.height, frames.into_iter().next()?.0)?;
        Some(Self { canvas: DynamicImage::from(image).into_rgb8().into(), projections, taken: Vec::new() })
    }

    pub(super) fn plain(paths: &Paths) -> Self {
        Self { canvas: Canvas::new(PLAIN_SIZE), projections: vec![Projection::plain(paths)], taken: Vec::new() }
    }

    /// Signals are marked where the first path was when they were emitted.
    pub(super) fn draw(mut self, paths: &Paths, detailed: &DetailedTrace) -> Canvas {
        let colored = || paths.paths.iter().zip(PALETTE.into_iter().cycle());
        for projection in std::mem::take(&mut self.projections) {
            for (path, color) in colored() {
                self.draw_lines(&projection, path, color);
            }
            for (row, (path, color)) in (0..).zip(colored()) {
                let corner = [projection.cell.x + 4, projection.cell.y + 4 + row * (LINE_HEIGHT + 1)];
                self.write(corner, &format!("{:.60}", path.name), color);
            }
            for (path, color) in colored() {
                self.label_ends(&projection, path, color);
            }
            if let Some(first) = paths.paths.first() {
                self.mark_emissions(&projection, first, detailed);
            }
            for (path, color) in colored() {
                self.number_frames(&projection, path, color, detailed);
            }
        }
        self.canvas
    }

    fn draw_lines(&mut self, projection: &Projection, path: &Path, color: Color) {
        let travels = |(start, from): &(u64, Position), (end, to): &(u64, Position)| {
            *end > start + 1 || f64::hypot(to[0] - from[0], to[1] - from[1]) < LEAP_PIXELS
        };
        let pixels_of = |points: &[(u64, Position)]| Vec::from_iter(points.iter().map(|(_, pixel)| *pixel));
        for line in &path.lines {
            let points: Vec<_> = line.iter().map(|(frame, place)| (*frame, projection.pixel(*place))).collect();
            // The trails cover this thin line, but for its leaps.
            self.canvas.polyline(&pixels_of(&points), color.map(|level| level / 3 * 2), 1);
            for travelled in points.chunk_by(travels) {
                self.canvas.trail(&pixels_of(travelled), color);
            }
        }
    }

    fn label_ends(&mut self, projection: &Projection, path: &Path, color: Color) {
        let points = || path.lines.iter().flatten();
        for (word, end) in [("start", points().next()), ("end", points().next_back())] {
            let Some((frame, place)) = end else { continue };
            self.canvas.dot(projection.pixel(*place), color);
            self.label(projection, *place, &format!("{word} {frame}"), color);
        }
    }

    fn mark_emissions(&mut self, projection: &Projection, path: &Path, detailed: &DetailedTrace) {
        for trace in &detailed.traces {
            let emissions = trace.emissions.as_deref().unwrap_or_default();
            let signal = trace.name.rsplit(['.', ' ']).next().unwrap_or_default();
            for emission in emissions.iter().step_by(emissions.len().div_ceil(MAX_MARKED_EMISSIONS).max(1)) {
                let Some(place) = path.place_at(emission.0) else { continue };
                self.canvas.crosshair(projection.pixel(place), INK);
                self.label(projection, place, &format!("{signal:.24} {}", emission.0), INK);
            }
        }
    }

    fn number_frames(&mut self, projection: &Projection, path: &Path, color: Color, detailed: &DetailedTrace) {
        let mut last_place = path.lines.first().and_then(|line| line.first()).map(|(_, place)| *place);
        let end = path.lines.last().and_then(|line| line.last()).map(|(_, place)| *place);
        for frame in Chart::ticks(detailed.first_frame, detailed.last_frame, NUMBERED_FRAMES) {
            let Some(place) = path.place_at(frame) else { continue };
            let has_moved = last_place.replace(place) != Some(place) && end != Some(place);
            if has_moved && self.label(projection, place, &frame.to_string(), color) {
                self.canvas.dot(projection.pixel(place), color);
            }
        }
    }

    /// Writes beside a place, unless that would cover another label. Says whether it has.
    fn label(&mut self, projection: &Projection, place: Place, text: &str, color: Color) -> bool {
        let [x, y] = projection.pixel(place).map(|coordinate| coordinate as u32);
        let width = text_width(text) + 2;
        let left = x.saturating_sub(width + 8);
        let above = y.saturating_sub(LINE_HEIGHT + 8);
        let right = x.saturating_add(8);
        let below = y.saturating_add(8);
        let is_free = |[x, y]: &[u32; 2]| {
            let area = Area { x: *x, y: *y, width, height: LINE_HEIGHT };
            let is_inside = projection.cell.intersection(area) == Some(area);
            is_inside && self.taken.iter().all(|taken| taken.intersection(area).is_none())
        };
        let corners = [[right, above], [right, below], [left, above], [left, below]];
        let Some(corner) = corners.into_iter().find(is_free) else { return false };
        self.write(corner, text, color);
        true
    }

    fn write(&mut self, [x, y]: [u32; 2], text: &str, color: Color) {
        self.canvas.tag([x, y], text, color);
        self.taken.push(Area { x, y, width: text_width(text) + 2, height: LINE_HEIGHT });
    }
}
