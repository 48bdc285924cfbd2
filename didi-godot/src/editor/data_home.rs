//! Gives the next game that the editor plays a `user://` of its own. A game inherits the editor's environment.

use std::{env, sync::LazyLock};

use didi_core::Result;
use didi_tools::{addon::DATA_HOME_VARIABLE, runtime::SetDataHome};
use godot::{
    classes::{Os, object::ConnectFlags},
    prelude::*,
};

use super::{internals::Internal, widgets::descendants};
use crate::base::engine::interface;

/// Emitted by the run bar as soon as the game's process has been started.
pub(super) const PLAYED_SIGNAL: &str = "play_pressed";

static PERSONS_HOME: LazyLock<Option<String>> = LazyLock::new(|| env::var(DATA_HOME_VARIABLE).ok());

pub(crate) async fn set(op: SetDataHome) -> Result<()> {
    let restore = restorer();
    let Some(home) = op.home else {
        restore.call(&[]);
        return Ok(());
    };
    // The person's next game has to get their own folder, even if the server is killed before it says so.
    let mut run_bar = run_bar().ok_or_else(|| Internal::RunBar.refusal())?;
    if !run_bar.is_connected(PLAYED_SIGNAL, &restore) {
        run_bar.call("connect", vslice![PLAYED_SIGNAL, restore, ConnectFlags::ONE_SHOT]);
    }
    Os::singleton().set_environment(DATA_HOME_VARIABLE, &*home.to_string_lossy());
    Ok(())
}

pub(super) fn run_bar() -> Option<Gd<Node>> {
    let base = interface().ok()?.get_base_control()?;
    descendants(&base.upcast(), "EditorRunBar").front().filter(|bar| bar.has_signal(PLAYED_SIGNAL))
}

/// It calls only the engine, so it is safe to leave connected.
fn restorer() -> Callable {
    let os = Os::singleton();
    match &*PERSONS_HOME {
        Some(home) => Callable::from_object_method(&os, "set_environment").bind(vslice![DATA_HOME_VARIABLE, *home]),
        None => Callable::from_object_method(&os, "unset_environment").bind(vslice![DATA_HOME_VARIABLE]),
    }
}
