//! Other programs change files under an open editor, and no save loses work.

mod altered_editor;
mod base_scenes;
mod catching_up;
mod conflicts;
mod faults;
mod keeping_values;
mod killed;
mod lost_work;
mod mixed;
mod model;
mod read_only;
mod saving;
mod unasked_saves;
mod unsaved_edits;
mod user_data;

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

use crate::support::{COMPATIBILITY, Display, Engine, Mcp, Project};

/// An editor of its own, since these tests leave broken files in its project.
struct Workplace {
    didi: Mcp,
    editor: Engine,
    project: Project,
    _display: Option<Display>,
}

impl Workplace {
    fn headless(files: &[(&str, &str)]) -> Self {
        Self::new(files, None)
    }

    fn new(files: &[(&str, &str)], display: Option<Display>) -> Self {
        let project = Project::empty();
        for fixture in ["inspect.gd", "probe.gd"] {
            let source = crate::support::repository().join("tests/fixtures").join(fixture);
            project.write(&format!("fixtures/{fixture}"), std::fs::read(source).unwrap());
        }
        files.iter().for_each(|(path, content)| project.write(path, content));
        project.set_up();
        let editor = match &display {
            Some(display) => project.start(display.showing(project.editor_command(), COMPATIBILITY)),
            None => project.open_editor(),
        };
        let mut didi = project.serve(&["--yolo"]);
        didi.ok("editor_launch", json!({}));
        Self { didi, editor, project, _display: display }
    }

    /// The engine may log why a part of the scene does not load.
    #[track_caller]
    fn open(&mut self, scene: &str) -> Value {
        self.call("scene_open", json!({ "scene_path": scene })).unwrap()
    }

    #[track_caller]
    fn save(&mut self) -> Value {
        self.call("editor_save_scene", json!({})).unwrap()
    }

    #[track_caller]
    fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.project.read(path);
        assert!(text.contains(old), "no {old} in {text}");
        self.project.write(path, text.replace(old, new));
    }

    fn append(&self, path: &str, more: &str) {
        self.project.write(path, self.project.read(path) + more);
    }

    fn remove(&self, path: &str) {
        std::fs::remove_file(self.project.root.join(path)).unwrap();
    }
}

impl Deref for Workplace {
    type Target = Mcp;

    fn deref(&self) -> &Mcp {
        &self.didi
    }
}

impl DerefMut for Workplace {
    fn deref_mut(&mut self) -> &mut Mcp {
        &mut self.didi
    }
}

/// A scene that names `files`, each a class and a path, with ids from 1.
fn scene(files: &[(&str, &str)], body: &str) -> String {
    let line = |((class, path), id): (&(&str, &str), i32)| {
        format!("[ext_resource type=\"{class}\" path=\"res://{path}\" id=\"{id}\"]\n")
    };
    format!("[gd_scene format=3]\n\n{}\n{body}", files.iter().zip(1..).map(line).collect::<String>())
}

fn picture(width: u64) -> String {
    format!("<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='1'/>")
}

fn property(node: &str, name: &str) -> Value {
    json!({ "target_node": node, "property_name": name })
}

const SHAPE: &str = "[gd_resource type=\"CapsuleShape2D\" format=3]\n\n[resource]\nradius = 5.0\nheight = 40.0\n";
const RAMP: &str = "[gd_resource type=\"GradientTexture1D\" format=3]\n\n[sub_resource type=\"Gradient\" id=\"g\"]\n\
                    interpolation_mode = 1\n\n[resource]\ngradient = SubResource(\"g\")\nwidth = 8\n";
