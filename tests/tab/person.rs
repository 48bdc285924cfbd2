//! Someone at the editor, through the plugin `hands.gd`.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Project, eventually, parse};

const PLUGIN: &str = "[plugin]\nname=\"Hands\"\ndescription=\"\"\nauthor=\"\"\nversion=\"1\"\nscript=\"hands.gd\"\n";

pub struct Person {
    folder: PathBuf,
}

impl Person {
    /// Call it before the editor starts.
    pub fn at(project: &Project) -> Self {
        project.write("addons/hands/plugin.cfg", PLUGIN);
        project.write("addons/hands/hands.gd", include_str!("hands.gd"));
        let settings = project.read("project.godot");
        let settings = if settings.contains("didi/plugin.cfg") {
            settings.replace("didi/plugin.cfg", "didi/plugin.cfg\", \"res://addons/hands/plugin.cfg")
        } else {
            settings + "\n[editor_plugins]\n\nenabled=PackedStringArray(\"res://addons/hands/plugin.cfg\")\n"
        };
        project.write("project.godot", settings);
        let folder = project.outside("hands");
        fs::create_dir(&folder).unwrap();
        Self { folder }
    }

    /// `call` is a method of the plugin, and its arguments.
    #[track_caller]
    pub fn ask(&self, call: Value) -> Value {
        let [draft, question, answer] = ["asking", "question", "answer"].map(|name| self.folder.join(name));
        fs::write(&draft, call.to_string()).unwrap();
        fs::rename(draft, question).unwrap();
        let answered = eventually(&call.to_string(), || fs::read_to_string(&answer).ok());
        fs::remove_file(answer).unwrap();
        parse(&answered)
    }

    #[track_caller]
    pub fn turn_to(&self, page: &str) {
        self.ask(json!(["turn_to", page]));
    }

    #[track_caller]
    pub fn press(&self, button: &str) {
        eventually(button, || (self.ask(json!(["press", button])) == true).then_some(()));
    }

    /// Waits for the page to say `words`, and gives all that it says.
    #[track_caller]
    pub fn reads(&self, words: &str) -> String {
        self.waits_for("text", |text| text.as_str().is_some_and(|text| text.contains(words))).as_str().unwrap().into()
    }

    #[track_caller]
    pub fn sees_light(&self, title: &str, colour: &str) {
        self.waits_for("lights", |lights| lights[title] == colour);
    }

    #[track_caller]
    pub fn sees_rows(&self, rows: Value) {
        self.waits_for("rows", |found| *found == rows);
    }

    /// A test that fails has printed what there was to see instead.
    #[track_caller]
    pub fn waits_for(&self, sight: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut last = Value::Null;
        eventually(sight, || {
            let seen = self.ask(json!([sight]));
            if seen != last {
                println!("{sight}: {seen}");
                last = seen.clone();
            }
            Some(seen).filter(&is_wanted)
        })
    }
}
