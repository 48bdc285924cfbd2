//! One item of a trace.

use didi_core::{Error, Result};
use didi_tools::runtime::{Trace, TraceItem};
use godot::prelude::*;

use super::{
    sample::{self, Kept},
    series::{Detail, Series, Shape},
    signal::SignalWatch,
};
use crate::handlers::expression::{Round, Sensor};

/// An expression such as `$Player.hit` may turn out to name a signal. It has both watches until one of them works.
pub(super) struct Channel {
    name: String,
    value: Option<ValueWatch>,
    signal: Option<SignalWatch>,
    last_frame: Option<u64>,
    unreadable_frames: u64,
    read_error: Option<String>,
}

impl Channel {
    pub(super) fn new(item: &TraceItem, run_scripts: bool) -> Result<Self> {
        let value = match &item.expression {
            Some(source) => {
                let sensor = Sensor::new(source, item.context_node.as_deref())?.running_scripts(run_scripts)?;
                Some(ValueWatch { sensor, series: Series::default(), last_text: None })
            }
            None => None,
        };
        Ok(Self {
            name: item.title(),
            value,
            signal: SignalWatch::new(item, run_scripts)?,
            last_frame: None,
            unreadable_frames: 0,
            read_error: None,
        })
    }

    /// A frame can be sampled more than once.
    pub(super) fn sample(&mut self, frame: u64, round: &mut Round) {
        let is_new_frame = self.last_frame.replace(frame) != Some(frame);
        if let Err(error) = self.read(frame, round) {
            self.unreadable_frames += u64::from(is_new_frame);
            self.read_error.get_or_insert_with(|| error.to_string());
        }
    }

    fn read(&mut self, frame: u64, round: &mut Round) -> Result<()> {
        let value_error = match self.value.as_mut().map(|value| value.sample(frame, round)) {
            Some(Ok(())) => {
                self.signal = None;
                return Ok(());
            }
            Some(Err(error)) => Some(error),
            None => None,
        };
        let Some(signal) = &self.signal else { return value_error.map_or(Ok(()), Err) };
        let connected = signal.connect();
        if signal.was_ever_connected() {
            self.value = None;
        }
        connected.map_err(|error| value_error.unwrap_or(error))
    }

    pub(super) fn trace(&self, detail: Detail) -> Trace {
        let mut trace = Trace { name: self.name.clone(), read_error: self.read_error.clone(), ..Trace::default() };
        let mut left_out = 0;
        if let Some(value) = &self.value {
            let listed = value.series.list(detail, |kept| kept.to_json(&value.sensor));
            trace.changes = Some(listed.points);
            left_out = listed.left_out;
        } else if let Some(signal) = &self.signal {
            let listed = signal.list(detail);
            trace.emissions = Some(listed.points);
            left_out = listed.left_out;
        }
        if left_out > 0 {
            trace.left_out = Some(left_out);
            trace.name_extremes();
        }
        trace.unreadable_frames = if self.unreadable_frames > 0 { Some(self.unreadable_frames) } else { None };
        trace
    }
}

struct ValueWatch {
    sensor: Sensor,
    series: Series<Kept>,
    /// The last value, if it was a text. Comparing with that is far cheaper than describing it again.
    last_text: Option<Variant>,
}

impl ValueWatch {
    fn sample(&mut self, frame: u64, round: &mut Round) -> Result<()> {
        let added = self.sensor.variant_in(round).and_then(|value| self.add(frame, value));
        if added.is_err() {
            self.last_text = None;
            self.series.add_value(frame, Shape::Unreadable, Kept::Unreadable);
        }
        added
    }

    fn add(&mut self, frame: u64, value: Variant) -> Result<()> {
        self.last_text = match value.get_type() {
            VariantType::SIGNAL => return Err(Error::invalid("expression", "It is a signal. Trace it with `signal`.")),
            VariantType::STRING | VariantType::STRING_NAME if self.last_text.as_ref() == Some(&value) => return Ok(()),
            VariantType::STRING | VariantType::STRING_NAME => Some(value.clone()),
            _ => None,
        };
        let (shape, kept) = sample::of_value(&self.sensor, value)?;
        self.series.add_value(frame, shape, kept);
        Ok(())
    }
}
