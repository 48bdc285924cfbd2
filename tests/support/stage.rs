//! One editor for all the tests that only need a scene of their own.

use std::{
    ops::{Deref, DerefMut},
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
};

use serde_json::json;

use super::{Engine, Mcp, Project, complaints};

static SHARED: LazyLock<Mutex<(Project, Engine)>> = LazyLock::new(|| {
    let project = Project::workshop();
    let editor = project.open_editor();
    #[cfg(unix)]
    remove_at_exit(&project, &editor);
    project.serve(&[]).ok("editor_launch", json!({}));
    Mutex::new((project, editor))
});

/// A static is never dropped. The editor ends with this process, and a shell then removes its folder.
#[cfg(unix)]
fn remove_at_exit(project: &Project, editor: &Engine) {
    use std::process::{Command, Stdio};

    let script = r#"cat; while kill -0 "$1" 2>/dev/null && [ $((tries += 1)) -lt 20 ]; do sleep 1; done; rm -rf "$0""#;
    let mut sweeper = Command::new("sh");
    sweeper.args(["-c", script]).arg(project.outside("")).arg(editor.process.id().to_string());
    std::mem::forget(sweeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn());
}

/// A turn at the shared editor, with a new server and a new scene. The test fails if the engine
/// logs a problem that it has not declared.
pub struct Stage {
    mcp: Mcp,
    pub scene: String,
    shared: MutexGuard<'static, (Project, Engine)>,
    log_start: usize,
    expected: Vec<&'static str>,
}

impl Stage {
    /// The scene's root is named `Main`.
    pub fn new(root_type: &str) -> Self {
        let mut stage = Self::without_scene();
        let scene = json!({ "scene_path": stage.scene, "root_type": root_type, "root_name": "Main" });
        stage.ok("scene_create", scene);
        stage
    }

    /// With a copy of the workshop.
    pub fn workshop() -> Self {
        let mut stage = Self::without_scene();
        let scene = stage.scene.clone();
        stage.project().write(&scene["res://".len()..], stage.project().read("workshop/workshop.tscn"));
        stage.ok("asset_reimport", json!({ "paths": [scene] }));
        stage.ok("scene_open", json!({ "scene_path": scene }));
        stage
    }

    /// With these files in a folder of its own, which `DIR` in their text stands for. The first is the scene.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let mut stage = Self::without_scene();
        let folder = stage.scene["res://".len()..].trim_end_matches(".tscn").to_owned();
        for (name, text) in files {
            stage.project().write(&format!("{folder}/{name}"), text.replace("DIR", &folder));
        }
        let paths: Vec<_> = files.iter().map(|(name, _)| format!("res://{folder}/{name}")).collect();
        stage.scene = paths[0].clone();
        stage.ok("asset_reimport", json!({ "paths": paths }));
        stage.ok("scene_open", json!({ "scene_path": paths[0] }));
        stage
    }

    /// The path of the file `name` in the folder of the test's scene.
    pub fn beside(&self, name: &str) -> String {
        format!("{}/{name}", self.scene.rsplit_once('/').unwrap().0)
    }

    fn without_scene() -> Self {
        let shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let scene = format!("res://scratch/{}.tscn", std::thread::current().name().unwrap().replace("::", "/"));
        let mcp = shared.0.serve(&[]);
        let log_start = shared.1.output().len();
        Self { mcp, scene, shared, log_start, expected: Vec::new() }
    }

    pub fn project(&self) -> &Project {
        &self.shared.0
    }

    pub fn editor(&self) -> &Engine {
        &self.shared.1
    }

    pub fn expect_complaint(&mut self, containing: &'static str) {
        self.expected.push(containing);
    }

    /// Saves the open scene and returns its text.
    #[track_caller]
    pub fn save(&mut self) -> String {
        let saved = self.ok("editor_save_scene", json!({}));
        self.project().read(saved["scene_path"].as_str().unwrap())
    }

    /// Saves the test's scene and checks it in a fresh engine.
    #[track_caller]
    pub fn saved_as(&mut self, expected: &[(&str, &str)]) {
        self.save();
        self.project().inspect(&self.scene, expected);
    }

    #[track_caller]
    pub fn undo(&mut self) {
        self.ok("editor_undo", json!({}));
    }

    /// Checks that `edit` is one undo step, which takes the saved scene exactly back and forth.
    #[track_caller]
    pub fn reversibly(&mut self, tool: &str, edit: serde_json::Value) -> serde_json::Value {
        let before = self.save();
        let mut preview = edit.clone();
        preview["dry_run"] = true.into();
        assert_eq!(self.ok(tool, preview)["mutation_preview"]["preview_kind"], "target_state");
        assert_eq!(self.save(), before, "after a dry run");
        let answer = self.ok(tool, edit);
        assert_eq!(answer["follow_up"][0]["tool"], "editor_save_scene");
        let after = self.save();
        assert_ne!(after, before);
        self.undo();
        assert_eq!(self.save(), before, "after an undo");
        self.ok("editor_redo", json!({}));
        assert_eq!(self.save(), after, "after a redo");
        answer
    }
}

impl Deref for Stage {
    type Target = Mcp;

    fn deref(&self) -> &Mcp {
        &self.mcp
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut Mcp {
        &mut self.mcp
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let mut closer = self.project().serve(&[]);
        while closer.call("scene_close", json!({ "discard_unsaved": true })).is_ok() {}
        let output = &self.editor().output()[self.log_start..];
        let is_expected = |line: &&str| self.expected.iter().any(|expected| line.contains(expected));
        assert!(
            std::thread::panicking() || complaints(output).iter().all(is_expected),
            "the engine complained:\n{output}"
        );
    }
}
