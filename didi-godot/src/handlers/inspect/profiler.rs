use didi_core::Result;
use didi_tools::{
    GAME,
    runtime::{METRICS, Metric, Profile, ProfileFunctions, ReadProfiler},
};

use super::{
    functions::ScriptProfiler,
    monitors::{Basis, Monitors},
};
use crate::base::{
    clock::{self, Stopwatch},
    engine, frames,
};

/// The range of some readings.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spread {
    pub count: u64,
    pub least: Option<f64>,
    pub most: Option<f64>,
    pub last: Option<f64>,
    sum: f64,
}

impl Spread {
    /// One that is not finite is left out.
    pub(crate) fn add(&mut self, value: f64) {
        if value.is_finite() {
            let least = self.least.unwrap_or(value).min(value);
            let most = self.most.unwrap_or(value).max(value);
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

pub(super) async fn read(op: ReadProfiler) -> Result<Profile> {
    Ok(sample(op, |_| {}).await)
}

pub(super) async fn read_with_functions(op: ProfileFunctions) -> Result<Profile> {
    let mut scripts = ScriptProfiler::start(&op.token)?;
    // A single sample would end after one frame.
    let monitors = ReadProfiler { sample_count: op.profiler.sample_count.max(2), ..op.profiler };
    let profile = sample(monitors, |seen| scripts.end_frame(seen.frame_time())).await;
    Ok(Profile { samples_requested: op.profiler.sample_count, ..profile })
}

async fn sample(op: ReadProfiler, mut after_frame: impl FnMut(&Monitors)) -> Profile {
    let wanted = METRICS.into_iter().filter(|(_, category, _)| op.categories.contains(category));
    let mut metrics: Vec<_> = wanted.map(|(name, _, unit)| (name, unit, Spread::default())).collect();
    let stopwatch = Stopwatch::start();
    let samples = if op.duration_ms == 0 { 1 } else { op.sample_count };
    let mut monitors = Monitors::start();
    let first_frame = clock::frame() + 1;
    let mut frames_run = 0;
    for sample in 0..samples {
        // The first sample also waits for a frame, which it is about.
        while op.duration_ms > 0
            && (frames_run == 0 || stopwatch.elapsed_ms() * (samples - 1) < sample * op.duration_ms)
        {
            frames::next().await;
            monitors.end_frame();
            after_frame(&monitors);
            frames_run += 1;
        }
        for (name, _, seen) in &mut metrics {
            monitors.read(name).into_iter().for_each(|value| seen.add(value));
        }
    }
    let has_run_game = engine::session_kind() == GAME && clock::frame() >= first_frame;
    let report = |(name, unit, seen): (&str, &str, Spread)| {
        let basis = Basis::of(name);
        Metric {
            name: name.into(),
            unit: unit.into(),
            available: basis.is_available(),
            availability_basis: basis.name().into(),
            valid_samples: seen.count,
            invalid_samples: samples - seen.count,
            min: seen.least,
            max: seen.most,
            mean: (seen.count > 0).then(|| seen.sum / seen.count as f64),
            last: seen.last,
        }
    };
    Profile {
        metrics: metrics.into_iter().map(report).collect(),
        duration_ms: op.duration_ms,
        actual_elapsed_ms: stopwatch.elapsed_ms(),
        samples_requested: op.sample_count,
        samples_collected: samples,
        frames_run,
        frame_range: if has_run_game { Some([first_frame, clock::frame()]) } else { None },
        session_kind: engine::session_kind().into(),
    }
}
