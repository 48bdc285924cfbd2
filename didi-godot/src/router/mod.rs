//! From a request's name to its typed handler.

pub(crate) mod batch;
pub(crate) mod undoable;

use std::{collections::HashMap, rc::Rc};

use didi_core::{Effect, Error, Mutation, Object, Op, Read, Remedy, Result, Status};
use didi_tools::scene::{ApplyBatch, Edit};
use godot::{classes::Engine, obj::Singleton};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{
    base::{
        effects, frames,
        planned::{Planned, Work},
        scene::Scene,
    },
    editor::{Prepared, catch_up, clients, internals::Internal, pause},
};

/// It is turned into JSON on another thread.
pub(crate) type Answer = Box<dyn erased_serde::Serialize + Send>;

type Handler = Box<dyn Fn(&RawValue, bool) -> Work<Answer>>;

/// The tools that can be part of a batch.
pub(crate) type Edits = HashMap<&'static str, Rc<dyn Fn(Object, &Scene) -> Result<Prepared<Answer>>>>;

impl<T: Serialize + Send + 'static> Planned<T> {
    async fn run(self, dry_run: bool) -> Result<Answer> {
        if dry_run {
            return Ok(answer(self.plan));
        }
        clients::check_front()?;
        frames::note_change();
        effects::begin(self.plan);
        self.apply.await.map(answer)
    }
}

/// What happens before a request's handler runs.
#[derive(Clone, Copy)]
struct Preamble {
    mutates: bool,
    obeys_pause: bool,
    /// Whether it must not run from inside the editor's own save.
    needs_quiet: bool,
    catches_up: bool,
    needs_scene: bool,
}

impl Preamble {
    async fn run(self, dry_run: bool) -> Result<()> {
        if self.obeys_pause && !dry_run {
            pause::check()?;
        }
        if self.needs_quiet {
            Internal::ProgressDialog.check()?;
        }
        if self.catches_up {
            catch_up::before_request().await?;
        }
        if self.needs_scene {
            clients::bring_forward(self.mutates).await?;
        }
        if self.needs_scene && self.catches_up {
            catch_up::check_front_tab()?;
            if let Ok(front) = Scene::edited() {
                catch_up::rebuild_if_behind(&front).await?;
            }
        }
        Ok(())
    }
}

/// Holds the handler of each request.
///
/// Handlers run on the main thread, one at a time and each to its end. They may await
/// [`next_frame`](crate::next_frame), and nothing that needs a runtime. A panic fails only its own call.
pub struct Router {
    handlers: HashMap<&'static str, Handler>,
    edits: Edits,
    /// Whether the handlers that are being added have nothing to do with the scene in front.
    is_beside_scenes: bool,
    /// Whether they run once the editor is up to date with the disk.
    catches_up: bool,
    duplicates: Vec<&'static str>,
}

impl Router {
    pub(crate) fn new() -> Self {
        Self {
            handlers: HashMap::new(),
            edits: Edits::new(),
            is_beside_scenes: false,
            catches_up: true,
            duplicates: Vec::new(),
        }
    }

    /// Answers a request that changes nothing.
    pub fn read<O: Op<Effect = Read>>(
        &mut self,
        handler: impl AsyncFn(O) -> Result<O::Output> + Copy + 'static,
    ) -> &mut Self {
        self.add(async move |op, _| handler(op).await.map(answer))
    }

    /// Answers a mutation. The handler may refuse, and only the block that it returns may change anything.
    pub fn write<O: Op<Effect: Mutation>>(
        &mut self,
        handler: impl AsyncFn(O) -> Result<Planned<O::Output>> + Copy + 'static,
    ) -> &mut Self {
        self.add(async move |op, dry_run| handler(op).await?.run(dry_run).await)
    }

    /// An undo step of the open scene, which can also be part of a batch.
    pub(crate) fn edit<O, T>(
        &mut self,
        prepare: impl Fn(O, &Scene) -> Result<Prepared<T>> + Copy + 'static,
    ) -> &mut Self
    where
        O: Op<Effect: Mutation, Output = Edit<T>>,
        T: Serialize + Send + 'static,
    {
        let batched = move |arguments: Object, scene: &Scene| {
            let op: O = serde_json::from_value(arguments.into())
                .map_err(|error| Error::invalid("arguments", format!("{error}.")))?;
            op.check()?;
            Ok(prepare(op, scene)?.map(answer))
        };
        self.edits.insert(O::NAME, Rc::new(batched));
        self.write(async move |op| {
            let scene = Scene::edited()?;
            Ok(prepare(op, &scene)?.alone(scene))
        })
    }

    /// Batches of the edits that have been added so far.
    pub(crate) fn batches(&mut self) -> &mut Self {
        let edits = Rc::new(self.edits.clone());
        self.add(async move |ApplyBatch(batch), dry_run| match dry_run {
            true => batch::rehearse(batch, &edits).map(answer),
            false => batch::plan(batch, Rc::clone(&edits))?.run(false).await,
        })
    }

    /// Adds handlers that run whichever scene is in front. For all others, that must be their client's.
    pub fn beside_scenes(&mut self, route: impl FnOnce(&mut Self)) -> &mut Self {
        self.is_beside_scenes = true;
        route(self);
        self.is_beside_scenes = false;
        self
    }

    /// Adds handlers that do not depend on the disk, or that see to its changes themselves.
    pub(crate) fn without_catch_up(&mut self, route: impl FnOnce(&mut Self)) -> &mut Self {
        self.catches_up = false;
        route(self);
        self.catches_up = true;
        self
    }

    /// Adds handlers that may take the place of earlier ones.
    pub(crate) fn override_with(&mut self, route: impl FnOnce(&mut Self)) {
        let known = self.duplicates.len();
        route(self);
        self.duplicates.truncate(known);
    }

    pub(crate) fn checked(self) -> Result<Self, String> {
        match self.duplicates.first() {
            Some(name) => Err(format!("`{name}` has two handlers in this library. Give one of them another name.")),
            None => Ok(self),
        }
    }

    fn add<O: Op>(&mut self, handler: impl AsyncFn(O, bool) -> Result<Answer> + 'static) -> &mut Self {
        let handler = Rc::new(handler);
        let is_editor = Engine::singleton().is_editor_hint();
        let preamble = Preamble {
            mutates: O::Effect::MUTATES,
            // A server must be able to end the editor that it started, and the pause outlasts that.
            obeys_pause: O::Effect::MUTATES && !O::POLICY.is_recovery(),
            needs_quiet: is_editor && O::Effect::MUTATES && !O::POLICY.is_recovery(),
            catches_up: is_editor && self.catches_up,
            needs_scene: is_editor && !self.is_beside_scenes,
        };
        let handler: Handler = Box::new(move |arguments, dry_run| {
            let op =
                serde_json::from_str::<O>(arguments.get()).map_err(|error| not_understood(O::NAME, &error.to_string()));
            let handler = Rc::clone(&handler);
            Box::pin(async move {
                let op = op?;
                preamble.run(dry_run).await?;
                handler(op, dry_run).await
            })
        });
        if self.handlers.insert(O::NAME, handler).is_some() {
            self.duplicates.push(O::NAME);
        }
        self
    }

    pub(crate) fn dispatch(&self, op: &str, arguments: &RawValue, dry_run: bool) -> Work<Answer> {
        match self.handlers.get(op) {
            Some(handler) => handler(arguments, dry_run),
            None => Box::pin(std::future::ready(Err(not_understood(op, "it has no such request")))),
        }
    }
}

fn answer(output: impl Serialize + Send + 'static) -> Answer {
    Box::new(output)
}

fn not_understood(op: &str, why: &str) -> Error {
    let remedy = Remedy::restart_with("Close the editor, run `didi setup`, and open it again.");
    Error::new(Status::UNIMPLEMENTED, format!("This build of the addon cannot run {op:.64}: {why:.200}."), remedy)
        .coded("unknown_method")
}
