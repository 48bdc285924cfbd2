//! The ways that traced positions went, and the picture of the level that holds them.

use serde_json::Value;

use crate::requests::{
    runtime::{DetailedTrace, Trace, TraceItem, TracePoint},
    vision::{Fit, Framing, Photograph, Side, WorldRect},
};

/// The room around the paths, as a share of their longest edge.
const MARGIN: f64 = 0.15;
/// The least that a picture shows, so that a short path has some of the level around it.
const LEAST_2D: [f64; 3] = [480.0, 360.0, 0.0];
const LEAST_3D: [f64; 3] = [6.0; 3];
/// No edge of the picture is shorter than this share of the longest.
const LEAST_SHARE: f64 = 0.4;

/// A point in the world. In 2D its last number is zero.
pub(super) type Place = [f64; 3];

pub(super) struct Path {
    pub name: String,
    /// Frames and places. Between two lines, the position could not be read.
    pub lines: Vec<Vec<(u64, Place)>>,
}

impl Path {
    /// Where it was after `frame`, if it was anywhere. It stays at its last place.
    pub(super) fn place_at(&self, frame: u64) -> Option<Place> {
        let line = self.lines.iter().find(|line| line.last().is_some_and(|(end, _)| *end >= frame))?;
        let next = line.partition_point(|(at, _)| *at < frame);
        let (end, to) = line[next];
        if end == frame {
            return Some(to);
        }
        let (start, from) = line[next.checked_sub(1)?];
        let progress = (frame - start) as f64 / (end - start) as f64;
        Some([0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * progress))
    }
}

/// The paths of one trace. All are 2D, or all are 3D.
pub(super) struct Paths {
    pub paths: Vec<Path>,
    pub is_3d: bool,
}

impl Paths {
    /// The paths from the frame `since` on. Nothing, if no item was a 2D or 3D vector then.
    pub(super) fn of(items: &[TraceItem], detailed: &DetailedTrace, since: u64) -> Option<Self> {
        let mut vectors: Vec<_> = items
            .iter()
            .zip(&detailed.traces)
            .filter_map(|(item, trace)| Some((item, trace, is_3d(trace, since)?)))
            .collect();
        // A velocity is a vector too, but no place in the level.
        if vectors.iter().any(|(item, ..)| names_position(item)) {
            vectors.retain(|(item, ..)| names_position(item));
        }
        let is_3d = vectors.first()?.2;
        let alike = vectors.into_iter().filter(|vector| vector.2 == is_3d);
        let paths = alike.map(|(_, trace, _)| path(trace, since, detailed.last_frame)).collect();
        Some(Self { paths, is_3d })
    }

    /// The least corner and the size of what the picture is to hold.
    pub(super) fn bounds(&self) -> (Place, Place) {
        let mut least = [f64::INFINITY; 3];
        let mut greatest = [f64::NEG_INFINITY; 3];
        for (_, place) in self.paths.iter().flat_map(|path| path.lines.iter().flatten()) {
            least = [0, 1, 2].map(|axis| least[axis].min(place[axis]));
            greatest = [0, 1, 2].map(|axis| greatest[axis].max(place[axis]));
        }
        let extent = [0, 1, 2].map(|axis| greatest[axis] - least[axis]);
        let longest = extent.into_iter().fold(0.0, f64::max);
        let least_size = if self.is_3d { LEAST_3D } else { LEAST_2D };
        let size = [0, 1, 2].map(|axis| {
            let padded = extent[axis].max(longest * LEAST_SHARE) + 2.0 * MARGIN * longest;
            padded.max(least_size[axis]).ceil()
        });
        ([0, 1, 2].map(|axis| (least[axis] + greatest[axis] - size[axis]) / 2.0), size)
    }

    /// One view cannot show depth, so a 3D level is seen from two sides.
    pub(super) fn photograph(&self) -> Photograph {
        let (position, size) = self.bounds();
        if self.is_3d {
            let fit = Fit { position, size, is_3d: true, layer: String::new() };
            let sides = vec![Side::Isometric, Side::Top];
            return Photograph::of(Framing { fit: Some(fit), sides, ..Framing::default() });
        }
        let rect = WorldRect { x: position[0], y: position[1], width: size[0], height: size[1] };
        Photograph::of(Framing { rect: Some(rect), ..Framing::default() })
    }
}

fn names_position(item: &TraceItem) -> bool {
    item.source().contains("position") || item.source().contains("origin")
}

fn changes_since(trace: &Trace, since: u64) -> impl Iterator<Item = (u64, &Value)> {
    let changes = trace.changes.as_deref().unwrap_or_default();
    let held_then = changes.partition_point(|change| change.0 <= since).saturating_sub(1);
    changes[held_then..].iter().map(move |TracePoint(frame, value)| (since.max(*frame), value))
}

/// Nothing, if it is never a place.
fn is_3d(trace: &Trace, since: u64) -> Option<bool> {
    let (_, first) = changes_since(trace, since).find(|(_, value)| place(value).is_some())?;
    Some(first.get("z").is_some())
}

fn place(value: &Value) -> Option<Place> {
    if value.get("w").is_some() {
        return None;
    }
    let z = value.get("z").map_or(Some(0.0), Value::as_f64)?;
    Some([value.get("x")?.as_f64()?, value.get("y")?.as_f64()?, z])
}

fn path(trace: &Trace, since: u64, last_frame: u64) -> Path {
    let mut places: Vec<_> = changes_since(trace, since).map(|(frame, value)| (frame, place(value))).collect();
    places.extend(places.last().map(|(_, held)| (last_frame, *held)));
    let lines = places
        .split(|(_, place)| place.is_none())
        .filter(|line| !line.is_empty())
        .map(|line| line.iter().filter_map(|(frame, place)| Some((*frame, (*place)?))).collect())
        .collect();
    Path { name: trace.name.clone(), lines }
}
