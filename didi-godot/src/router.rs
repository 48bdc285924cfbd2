//! From a request's name to its typed handler.

use std::{collections::HashMap, pin::Pin};

use didi_core::{Error, Mutation, Op, Plan, Read, Remedy, Result, Status};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::bridge::frames;

/// Work on the main thread, which may wait for frames.
pub type Work<T> = Pin<Box<dyn Future<Output = Result<T>>>>;

type Handler = Box<dyn Fn(&RawValue, bool) -> Work<Box<RawValue>>>;

/// A mutation that has been resolved and checked, and has not yet changed anything.
pub struct Planned<T> {
    plan: Plan,
    apply: Work<T>,
}

impl<T> Planned<T> {
    /// A dry run answers with `plan`, and drops `apply` without ever polling it.
    pub fn new(plan: Plan, apply: impl Future<Output = Result<T>> + 'static) -> Self {
        Self { plan, apply: Box::pin(apply) }
    }
}

#[derive(Default)]
pub struct Router(HashMap<&'static str, Handler>);

impl Router {
    pub fn read<O: Op<Effect = Read>>(
        &mut self,
        handler: impl AsyncFn(O) -> Result<O::Output> + Copy + 'static,
    ) -> &mut Self {
        self.add(async move |op, _| to_json(handler(op).await?))
    }

    pub fn write<O: Op<Effect: Mutation>>(
        &mut self,
        handler: impl AsyncFn(O) -> Result<Planned<O::Output>> + Copy + 'static,
    ) -> &mut Self {
        self.add(async move |op, dry_run| {
            let Planned { plan, apply } = handler(op).await?;
            if dry_run {
                return to_json(plan);
            }
            frames::note_change();
            to_json(apply.await?)
        })
    }

    fn add<O: Op>(&mut self, handler: impl AsyncFn(O, bool) -> Result<Box<RawValue>> + Copy + 'static) -> &mut Self {
        let handler: Handler = Box::new(move |arguments, dry_run| {
            let op = serde_json::from_str::<O>(arguments.get());
            Box::pin(
                async move { handler(op.map_err(|error| not_understood(O::NAME, &error.to_string()))?, dry_run).await },
            )
        });
        self.0.insert(O::NAME, handler);
        self
    }

    pub fn dispatch(&self, op: &str, arguments: &RawValue, dry_run: bool) -> Work<Box<RawValue>> {
        match self.0.get(op) {
            Some(handler) => handler(arguments, dry_run),
            None => Box::pin(std::future::ready(Err(not_understood(op, "it has no such request")))),
        }
    }
}

fn to_json(answer: impl Serialize) -> Result<Box<RawValue>> {
    serde_json::value::to_raw_value(&answer).map_err(Error::internal)
}

fn not_understood(op: &str, why: &str) -> Error {
    let remedy = Remedy::restart_with("Close the editor, run `didi setup`, and open it again.");
    Error::new(Status::UNIMPLEMENTED, format!("This build of the addon cannot run {op:.64}: {why:.200}."), remedy)
        .coded("unknown_method")
}
