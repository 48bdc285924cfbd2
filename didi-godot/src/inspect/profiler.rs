use didi_core::Result;
use didi_tools::runtime::{METRICS, Metric, Profile, ReadProfiler};
use godot::{
    classes::{ClassDb, Performance, performance::Monitor},
    prelude::*,
};

use crate::{
    bridge::{self, frames},
    game::clock::Stopwatch,
};

/// The range of some readings.
#[derive(Clone, Copy, Default)]
pub struct Spread {
    pub count: u64,
    pub least: Option<f64>,
    pub most: Option<f64>,
    pub last: Option<f64>,
    sum: f64,
}

impl Spread {
    /// One that is not finite is left out.
    pub fn add(&mut self, value: f64) {
        if value.is_finite() {
            let (least, most) = (self.least.unwrap_or(value).min(value), self.most.unwrap_or(value).max(value));
            *self = Self {
                count: self.count + 1,
                least: Some(least),
                most: Some(most),
                last: Some(value),
                sum: self.sum + value,
            };
        }
    }
}

/// The value of one of [`METRICS`].
pub fn monitor(name: &str) -> f64 {
    let number = ClassDb::singleton().class_get_integer_constant("Performance", name);
    Performance::singleton().get_monitor(Monitor::from_ord(number as i32))
}

pub async fn read(op: ReadProfiler) -> Result<Profile> {
    let wanted = METRICS.into_iter().filter(|(_, category, _)| op.categories.contains(category));
    let mut metrics: Vec<_> = wanted.map(|(name, _, unit)| (name, unit, Spread::default())).collect();
    let (stopwatch, samples) = (Stopwatch::start(), if op.duration_ms == 0 { 1 } else { op.sample_count });
    for sample in 0..samples {
        while stopwatch.elapsed_ms() * (samples - 1) < sample * op.duration_ms {
            frames::next().await;
        }
        metrics.iter_mut().for_each(|(name, _, seen)| seen.add(monitor(name)));
    }
    let report = |(name, unit, seen): (&str, &str, Spread)| {
        let is_blind = name.starts_with("RENDER") && crate::editor::is_headless();
        Metric {
            name: name.into(),
            unit: unit.into(),
            available: !is_blind,
            availability_basis: if is_blind { "headless_engine" } else { "performance_monitor" }.into(),
            valid_samples: seen.count,
            invalid_samples: samples - seen.count,
            min: seen.least,
            max: seen.most,
            mean: (seen.count > 0).then(|| seen.sum / seen.count as f64),
            last: seen.last,
        }
    };
    Ok(Profile {
        metrics: metrics.into_iter().map(report).collect(),
        duration_ms: op.duration_ms,
        actual_elapsed_ms: stopwatch.elapsed_ms(),
        samples_requested: op.sample_count,
        samples_collected: samples,
        session_kind: bridge::session_kind().into(),
    })
}
