//! Chooses the few points that best show the shape of many.
//!
//! It starts from the points that must stay. It then adds the point that the straight lines between those miss by
//! most, again and again, as the Douglas-Peucker algorithm does.

use std::{
    collections::{BinaryHeap, HashSet},
    mem::discriminant,
};

use super::series::{Components, Point, Shape};

/// A line that misses a point by less than this share of the value's range passes through it.
const TOLERANCE: f64 = 1e-4;

/// The sorted indices of about `count` points. There are more only if that many must stay.
pub(super) fn choose<T>(points: &[Point<T>], count: usize) -> Vec<usize> {
    let Some(last) = points.len().checked_sub(1) else { return Vec::new() };
    let extremes = Extremes::of(points);
    let mut chosen = vec![0, last];
    chosen.extend(extremes.indices());
    chosen.extend(edges(points).take(count / 4));
    chosen.extend(first_of_each_state(points, count / 2));
    chosen.sort_unstable();
    chosen.dedup();

    let scales = extremes.scales();
    let split = |start, end| Split::best(points, start, end, &scales);
    let mut splits: BinaryHeap<_> = chosen.windows(2).filter_map(|pair| split(pair[0], pair[1])).collect();
    while chosen.len() < count
        && let Some(Split { start, middle, end, .. }) = splits.pop()
    {
        chosen.push(middle);
        splits.extend(split(start, middle));
        splits.extend(split(middle, end));
    }
    chosen.sort_unstable();
    chosen
}

/// The points on both sides of each place where a value becomes unreadable, or readable, or no longer a number.
fn edges<T>(points: &[Point<T>]) -> impl Iterator<Item = usize> {
    let is_edge = |index: &usize| discriminant(&points[index - 1].shape) != discriminant(&points[*index].shape);
    (1..points.len()).filter(is_edge).flat_map(|index| [index - 1, index])
}

/// Where each value that is no number first comes. Nothing, if there are more than `limit` of them.
fn first_of_each_state<T>(points: &[Point<T>], limit: usize) -> Vec<usize> {
    let mut seen = HashSet::new();
    let is_first = |index: &usize| matches!(points[*index].shape, Shape::Other(hash) if seen.insert(hash));
    let firsts: Vec<_> = (0..points.len()).filter(is_first).take(limit + 1).collect();
    if firsts.len() > limit { Vec::new() } else { firsts }
}

#[derive(Clone, Copy)]
struct Extreme {
    index: usize,
    value: f64,
}

/// The least and the greatest of each component, if there are any numbers.
struct Extremes([Option<[Extreme; 2]>; 4]);

impl Extremes {
    fn of<T>(points: &[Point<T>]) -> Self {
        let mut ranges = [None; 4];
        for (index, point) in points.iter().enumerate() {
            let Shape::Numbers(components) = point.shape else { continue };
            for (range, value) in ranges.iter_mut().zip(components) {
                let here = Extreme { index, value };
                let [least, greatest] = range.get_or_insert([here; 2]);
                if value < least.value {
                    *least = here;
                } else if value > greatest.value {
                    *greatest = here;
                }
            }
        }
        Self(ranges)
    }

    fn indices(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flatten().flatten().map(|extreme| extreme.index)
    }

    /// The factors that give each component a range of one, so that each counts the same.
    fn scales(&self) -> Components {
        self.0.map(|range| match range {
            Some([least, greatest]) if greatest.value > least.value => 1.0 / (greatest.value - least.value),
            _ => 0.0,
        })
    }
}

/// The best point to add between two that are chosen. Splits are ordered by their gain.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Split {
    /// The bits of a positive float, which are ordered as the float is.
    gain: u64,
    start: usize,
    middle: usize,
    end: usize,
}

impl Split {
    /// Nothing, if the line passes through every point.
    fn best<T>(points: &[Point<T>], start: usize, end: usize, scales: &Components) -> Option<Self> {
        let from = &points[start];
        let to = &points[end];
        let frames = to.frame.saturating_sub(from.frame).max(1) as f64;
        let mut best: Option<(f64, usize)> = None;
        for (index, point) in points.iter().enumerate().take(end).skip(start + 1) {
            let progress = point.frame.saturating_sub(from.frame) as f64 / frames;
            let miss = miss(from.shape, to.shape, point.shape, progress, scales);
            // Of points that are missed alike, the one in the middle wins. That spreads them over the run.
            let score = miss * (1.0 + progress * (1.0 - progress));
            if miss > TOLERANCE && best.is_none_or(|(best_score, _)| score > best_score) {
                best = Some((score, index));
            }
        }
        let (score, middle) = best?;
        // A long stretch counts for more than a short one, but not so much more that a spike would lose to noise.
        Some(Self { gain: (score * frames.sqrt()).to_bits(), start, middle, end })
    }
}

/// By how much a line misses a point, as a share of the range. No line comes near what is not a number.
fn miss(from: Shape, to: Shape, point: Shape, progress: f64, scales: &Components) -> f64 {
    let (Shape::Numbers(from), Shape::Numbers(to), Shape::Numbers(point)) = (from, to, point) else { return 1.0 };
    let mut greatest: f64 = 0.0;
    for axis in 0..scales.len() {
        let on_line = from[axis] + (to[axis] - from[axis]) * progress;
        greatest = greatest.max((point[axis] - on_line).abs() * scales[axis]);
    }
    greatest
}
