use didi_core::Result;
use didi_tools::editor::{ReadSettings, Setting};
use godot::{
    classes::ProjectSettings,
    global::{str_to_var, var_to_str},
    prelude::*,
};

use crate::{editor, record::text};

pub async fn read(op: ReadSettings) -> Result<Vec<Setting>> {
    let settings = ProjectSettings::singleton();
    // Listing a thousand settings takes far longer than reading one.
    let names = if settings.has_setting(&op.prefix) {
        vec![op.prefix]
    } else {
        let all = settings.get_property_list().iter_shared().map(|setting| text(&setting, "name")).collect::<Vec<_>>();
        all.into_iter().filter(|name| name.starts_with(&op.prefix) && name.contains('/')).collect()
    };
    let setting = |name: String| Setting {
        literal: var_to_str(&settings.get_setting(&name)).to_string(),
        default_literal: var_to_str(&settings.property_get_revert(&name)).to_string(),
        name,
    };
    Ok(names.into_iter().map(setting).collect())
}

/// Makes the editor hold what the file now does, so that its next save keeps it.
pub fn adopt(changed: &[(String, Option<String>)]) -> Result<(), String> {
    let mut settings = ProjectSettings::singleton();
    for (name, literal) in changed {
        let value = literal.as_ref().map_or_else(|| settings.property_get_revert(name), str_to_var);
        if literal.is_some() && value.is_nil() {
            return Err(format!(
                "The editor cannot read the value of {name}. Restart it before it saves its settings."
            ));
        }
        settings.set_setting(name, &value);
    }
    if changed.iter().any(|(name, _)| name.starts_with("autoload/")) {
        let list = editor::autoload_list().filter(|list| list.has_method("update_autoload"));
        list.ok_or("The editor's scripts will not see the change of autoloads until it restarts.")?
            .call("update_autoload", &[]);
    }
    Ok(())
}
