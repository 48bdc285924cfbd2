use std::{cell::RefCell, collections::BTreeMap};

use didi_core::{Error, Result};
use didi_tools::editor::{COMPILER_SOURCE, Compile, Compiled};
use godot::{
    classes::{GDScript, ProjectSettings},
    prelude::*,
};

use crate::{bridge::log_tap, editor, record::text};

thread_local! {
    static COMPILER: RefCell<Option<Gd<RefCounted>>> = const { RefCell::new(None) };
}

pub async fn compile(op: Compile) -> Result<Compiled> {
    log_tap::leave_out_of_answer();
    for script in op.classes.iter().flat_map(changed_classes) {
        editor::register_file(&script).await?;
    }
    let mut compiler = COMPILER.take().map_or_else(new_compiler, Ok)?;
    let verdict = compiler.call("check", vslice![op.path, op.source]).to_string();
    COMPILER.set(Some(compiler));
    serde_json::from_str(&verdict).map_err(Error::internal)
}

fn new_compiler() -> Result<Gd<RefCounted>> {
    let mut script = GDScript::new_gd();
    script.set_source_code(COMPILER_SOURCE);
    script.reload();
    script
        .try_call("new", &[])
        .ok()
        .and_then(|compiler| compiler.try_to().ok())
        .ok_or_else(|| Error::internal("compiler.gd does not compile."))
}

/// The scripts whose `class_name` is not as the editor last saw it. An unattended editor never looks by itself.
fn changed_classes(on_disk: &BTreeMap<String, String>) -> Vec<String> {
    let known = ProjectSettings::singleton().get_global_class_list();
    let known = known.iter_shared().filter(|class| text(class, "language") == "GDScript");
    let known: BTreeMap<_, _> = known.map(|class| (text(&class, "class"), text(&class, "path"))).collect();
    let lacking = |these: &BTreeMap<String, String>, those: &BTreeMap<String, String>| {
        these
            .iter()
            .filter(|(class, path)| those.get(*class) != Some(path))
            .map(|(_, path)| path.clone())
            .collect::<Vec<_>>()
    };
    [lacking(&known, on_disk), lacking(on_disk, &known)].concat()
}

pub fn forget() {
    COMPILER.take();
}
