//! The history of one value or signal, in bounded memory.

use didi_tools::runtime::TracePoint;
use serde_json::Value;

use super::outline;

/// At this many points, the half that says least is dropped.
const CAPACITY: usize = 1024;
/// A list that cannot be whole only has to show a shape, for which this many points are enough.
const MAX_OUTLINE_POINTS: usize = 40;

/// Those of a number, a vector or a colour, filled up with zeros. All are finite.
pub(super) type Components = [f64; 4];

/// Equal values have equal shapes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    Numbers(Components),
    /// With the value's hash.
    Other(u64),
    Unreadable,
}

#[derive(Clone)]
pub(super) struct Point<T> {
    pub frame: u64,
    pub shape: Shape,
    /// Otherwise it only marks the last frame on which a value still held.
    is_event: bool,
    value: T,
}

#[derive(Clone, Copy)]
pub(super) enum Detail {
    All,
    AtMost(usize),
}

pub(super) struct Listed {
    pub points: Vec<TracePoint>,
    pub left_out: u64,
}

pub(super) struct Series<T> {
    points: Vec<Point<T>>,
    /// The changes or emissions, with those that were dropped.
    events: u64,
}

impl<T> Default for Series<T> {
    fn default() -> Self {
        Self { points: Vec::new(), events: 0 }
    }
}

impl<T: Clone> Series<T> {
    /// Adds the value after `frame`, if it has changed.
    pub(super) fn add_value(&mut self, frame: u64, shape: Shape, value: T) {
        if let Some(last) = self.points.last() {
            if last.shape == shape {
                return;
            }
            // Without this point, a long rest and a jump would look like a slope.
            if matches!(last.shape, Shape::Numbers(_)) && last.frame + 1 < frame {
                self.points.push(Point { frame: frame - 1, is_event: false, ..last.clone() });
            }
        }
        self.add_event(frame, shape, value);
    }

    pub(super) fn add_event(&mut self, frame: u64, shape: Shape, value: T) {
        self.events += 1;
        self.points.push(Point { frame, shape, is_event: true, value });
        if self.points.len() >= CAPACITY {
            let kept = outline::choose(&self.points, CAPACITY / 2);
            self.points = kept.into_iter().map(|index| self.points[index].clone()).collect();
        }
    }

    pub(super) fn list(&self, detail: Detail, to_json: impl Fn(&T) -> Value) -> Listed {
        let chosen: Vec<_> = match detail {
            Detail::All => self.points.iter().collect(),
            Detail::AtMost(count) if self.events <= count as u64 => {
                self.points.iter().filter(|point| point.is_event).collect()
            }
            Detail::AtMost(count) => {
                let indices = outline::choose(&self.points, count.min(MAX_OUTLINE_POINTS));
                indices.into_iter().map(|index| &self.points[index]).collect()
            }
        };
        let listed_events = chosen.iter().filter(|point| point.is_event).count();
        Listed {
            points: chosen.iter().map(|point| TracePoint(point.frame, to_json(&point.value))).collect(),
            left_out: self.events - listed_events as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAMES: u64 = 100_000;

    fn series_of(value_at: impl Fn(u64) -> f64) -> Series<f64> {
        let mut series = Series::default();
        for frame in 0..FRAMES {
            let value = value_at(frame);
            series.add_value(frame, Shape::Numbers([value, 0.0, 0.0, 0.0]), value);
            assert!(series.points.len() < CAPACITY);
        }
        series
    }

    fn listed(series: &Series<f64>, count: usize) -> Vec<(u64, f64)> {
        let listed = series.list(Detail::AtMost(count), |value| (*value).into());
        listed.points.iter().map(|TracePoint(frame, value)| (*frame, value.as_f64().unwrap())).collect()
    }

    #[test]
    fn a_straight_line_is_its_two_ends() {
        assert_eq!(listed(&series_of(|frame| frame as f64), 64), [(0, 0.0), (FRAMES - 1, 99_999.0)]);
    }

    #[test]
    fn lines_between_the_points_follow_a_curve() {
        let curve = |frame| (frame as f64 / 5000.0).sin();
        let points = listed(&series_of(curve), 64);
        for pair in points.windows(2) {
            let ((start, from), (end, to)) = (pair[0], pair[1]);
            for frame in start..end {
                let on_line = from + (to - from) * (frame - start) as f64 / (end - start) as f64;
                assert!((on_line - curve(frame)).abs() < 0.08, "{frame}: {points:?}");
            }
        }
    }

    #[test]
    fn spikes_of_one_frame_survive_in_noise() {
        let spikes = [(7, 50.0), (31_415, -40.0), (77_777, 30.0)];
        let value_at = |frame| match spikes.iter().find(|spike| spike.0 == frame) {
            Some(spike) => spike.1,
            None => (frame as f64).sin(),
        };
        let points = listed(&series_of(value_at), 16);
        assert!(points.len() <= 16 && spikes.iter().all(|spike| points.contains(spike)), "{points:?}");
    }

    #[test]
    fn a_fast_wave_is_sampled_over_the_whole_run() {
        let points = listed(&series_of(|frame| (frame as f64 / 10.0).sin()), 64);
        assert!(points.windows(2).all(|pair| pair[1].0 - pair[0].0 < FRAMES / 5), "{points:?}");
    }

    #[test]
    fn a_rest_before_a_ramp_stays_flat() {
        let points = listed(&series_of(|frame| frame.saturating_sub(90_000) as f64), 64);
        assert_eq!(points, [(0, 0.0), (90_000, 0.0), (FRAMES - 1, 9999.0)]);
    }

    #[test]
    fn a_rare_state_and_the_edges_of_a_gap_survive() {
        let mut series = Series::default();
        for frame in 0..FRAMES {
            let shape = match frame {
                12_345 => Shape::Other(9),
                60_000..70_000 => Shape::Unreadable,
                _ => Shape::Other(frame % 2),
            };
            series.add_value(frame, shape, 0.0);
        }
        let frames = Vec::from_iter(listed(&series, 16).into_iter().map(|point| point.0));
        assert!([12_345, 59_999, 60_000, 70_000].iter().all(|frame| frames.contains(frame)), "{frames:?}");
    }
}
