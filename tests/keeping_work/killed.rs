//! Unsaved edits survive a kill of an editor that Didi started.

use std::fs;

use serde_json::{Value, json};

use super::{RAMP, SHAPE, scene};
use crate::support::{Mcp, Project, complaints, edit, eventually, kill, repository, write};

const PART: &str = "[gd_scene format=3]\n\n[node name=\"Part\" type=\"Node2D\"]\n\n\
    [node name=\"Inner\" type=\"Label\" parent=\".\"]\ntext = \"old\"\n";
/// It changes a node inside an instance, without the mark that Godot needs to keep that.
const LEVEL: &str = "[node name=\"Level\" type=\"Area2D\"]\n\n\
    [node name=\"Shape\" type=\"CollisionShape2D\" parent=\".\"]\nshape = ExtResource(\"1\")\n\n\
    [node name=\"Spare\" type=\"Timer\" parent=\".\"]\n\n\
    [node name=\"Part\" parent=\".\" instance=ExtResource(\"2\")]\n\n\
    [node name=\"Inner\" parent=\"Part\" index=\"0\"]\ntext = \"override\"\n";
const SPRITE: &str = "[node name=\"Ramp\" type=\"Sprite2D\"]\ntexture = ExtResource(\"1\")\n";
/// Holds up whoever reads it, such as a save, once there is a file named `armed`.
const TRAP: &str = "@tool\nextends Resource\n\n@export var bait := 1:\n\tget:\n\
    \t\tif FileAccess.file_exists(\"res://armed\"):\n\
    \t\t\tFileAccess.open(\"res://sprung\", FileAccess.WRITE).close()\n\t\t\tOS.delay_msec(60000)\n\t\treturn bait\n";

fn workshop() -> Project {
    let level = scene(&[("Shape2D", "shape.tres"), ("PackedScene", "part.tscn")], LEVEL);
    let project = Project::of(&[
        ("level.tscn", &level),
        ("part.tscn", PART),
        ("other.tscn", PART),
        ("shape.tres", SHAPE),
        ("notes.gd", "extends Node\n"),
        ("sky.gdshader", "shader_type sky;\n"),
        ("ramp.tres", RAMP),
        ("ramp.tscn", &scene(&[("Texture2D", "ramp.tres")], SPRITE)),
    ]);
    project.write("fixtures/probe.gd", fs::read(repository().join("tests/fixtures/probe.gd")).unwrap());
    project.set_up();
    project
}

fn open(didi: &mut Mcp, name: &str) -> Value {
    didi.ok("scene_open", json!({ "scene_path": format!("res://{name}.tscn") }))
}

fn editor_pid(project: &Project) -> u32 {
    project.descriptors()[0]["pid"].as_u64().unwrap() as u32
}

/// The names of the files in the folders of all editors.
fn backups(project: &Project) -> Vec<String> {
    let folders = fs::read_dir(project.root.join(".didi/backups")).into_iter().flatten().flatten();
    let files = folders.flat_map(|folder| fs::read_dir(folder.path()).into_iter().flatten().flatten());
    files.map(|file| file.file_name().to_string_lossy().into_owned()).collect()
}

fn copy_count(project: &Project) -> usize {
    backups(project).iter().filter(|name| !["lock", "manifest.json"].contains(&name.as_str())).count()
}

#[test]
fn the_next_editor_has_every_edit_that_was_answered() {
    let project = workshop();
    let mut didi = project.serve(&["--assistant"]);
    open(&mut didi, "other");
    didi.add_probe();
    didi.run("open_script('res://notes.gd').insert_text('# typed\\n', 0, 0)");
    open(&mut didi, "level");
    let pid = editor_pid(&project);
    let before = project.files();
    didi.ok("scene_arrange_node", json!({ "target_node": "Shape", "name": "Body" }));
    let edits = json!([
        edit("scene_set_property", write("Body", "shape:radius", json!(9))),
        edit("scene_remove_node", json!({ "target_node": "Spare" })),
    ]);
    didi.ok("scene_batch", json!({ "edits": edits }));
    didi.set("Body", "shape:height", json!(77));
    kill(&pid);
    didi.kill();

    // An editor that the person opens takes the edits over, and is killed in its turn.
    let folders = || fs::read_dir(project.root.join(".didi/backups")).unwrap().flatten().map(|entry| entry.path());
    let first = folders().find(|folder| folder.is_dir()).unwrap();
    let mut persons = project.start(project.editor_command());
    eventually("the recovery", || (!first.exists()).then_some(()));
    assert!(copy_count(&project) > 0, "the edits are only in the editor's memory");
    persons.kill();

    let mut didi = project.serve(&["--assistant"]);
    let opened = open(&mut didi, "level");
    assert_eq!(opened["disk_notes"].as_array().map(Vec::len), Some(2), "{opened}");
    assert!(opened.get("unsaved_copies").is_none(), "{opened}");
    assert_eq!(project.files(), before);

    // This server outlives the second editor, and has no loss to report.
    didi.set(".", "priority", json!(3));
    kill(&editor_pid(&project));
    didi.ok("editor_launch", json!({}));
    didi.ok("editor_save_scene", json!({}));
    let level = project.read("level.tscn");
    for kept in ["name=\"Body\"", "priority = 3", "\"override\""] {
        assert!(level.contains(kept), "{level}");
    }
    assert!(!level.contains("Spare") && !level.contains(".didi"), "{level}");
    let shape = project.read("shape.tres");
    assert!(shape.contains("radius = 9.0") && shape.contains("height = 77.0"), "{shape}");
    assert!(project.read("notes.gd").starts_with("# typed"), "Godot saves a script's tab with any scene");
    open(&mut didi, "other");
    didi.ok("scene_remove_node", json!({ "target_node": "Probe" }));
    let log = project.read(".didi/editor.log");
    assert!(complaints(&log).is_empty(), "{log}");
}

#[test]
fn a_backup_goes_with_its_edits_and_a_missing_one_is_reported() {
    let project = workshop();
    let mut didi = project.serve(&["--assistant"]);
    let endings = [
        ("editor_undo", json!({})),
        ("scene_close", json!({ "discard_unsaved": true })),
        ("editor_save_scene", json!({})),
    ];
    for (tool, arguments) in endings {
        open(&mut didi, "level");
        didi.set("Shape", "shape:radius", json!(9));
        assert_eq!(copy_count(&project), 2, "before {tool}");
        didi.ok(tool, arguments);
        assert_eq!(backups(&project), [""; 0], "after {tool}");
    }

    assert_eq!(project.read(".didi/backups/.gitignore"), "*\n");
    fs::remove_dir_all(project.root.join(".didi/backups")).unwrap();
    project.write(".didi/backups", "in the way");
    let answer = didi.set(".", "priority", json!(3));
    assert!(answer["disk_notes"][0]["note"].as_str().unwrap().contains("no backup"), "{answer}");
    fs::remove_file(project.root.join(".didi/backups")).unwrap();
    eventually("a backup that no call asks for", || (copy_count(&project) == 1).then_some(()));

    open(&mut didi, "ramp");
    didi.add_probe();
    didi.run("edit_gradient_by_hand('res://ramp.tres', 2)");
    didi.finish();
    assert_eq!(backups(&project), [""; 0], "an editor that is asked to end keeps its copies in .didi/unsaved");
    assert!(project.unsaved_copy("ramp.tres").contains("interpolation_mode = 2"));
}

#[test]
fn a_kill_in_the_middle_of_a_backup_leaves_the_one_before_and_no_backup_overrules_the_disk() {
    let project = workshop();
    let trapped = "[sub_resource type=\"Resource\" id=\"t\"]\nscript = ExtResource(\"1\")\n\n\
        [node name=\"Trapped\" type=\"Label\"]\nmetadata/trap = SubResource(\"t\")\n\n\
        [node name=\"Sign\" type=\"Label\" parent=\".\"]\n";
    project.write("trap.gd", TRAP);
    project.write("trapped.tscn", scene(&[("Script", "trap.gd")], trapped));
    let mut didi = project.serve(&["--assistant"]);
    open(&mut didi, "other");
    didi.set("Inner", "text", json!("unsaved"));
    open(&mut didi, "trapped");
    didi.set("Sign", "text", json!("answered"));
    project.write("armed", "");
    didi.begin("scene_set_property", write("Sign", "text", json!("unanswered")));
    eventually("the stalled backup", || project.root.join("sprung").exists().then_some(()));
    assert!(copy_count(&project) > 2, "a third copy has been begun: {:?}", backups(&project));
    kill(&editor_pid(&project));
    didi.outcome().unwrap_err();
    fs::remove_file(project.root.join("armed")).unwrap();
    project.replace("other.tscn", "old", "by hand");
    let stray = json!({ "kind": "text", "path": "res://../outside.txt", "slot": 0, "edits": [] });
    project.write(".didi/backups/1/manifest.json", json!({ "version": 1, "files": [stray] }).to_string());

    didi.ok("editor_launch", json!({}));
    let refusal = didi.refused("scene_open", json!({ "scene_path": "res://trapped.tscn" }), "editor_restarted");
    assert_eq!(refusal["unsaved_scenes"], json!(["res://other.tscn"]));
    assert!(project.read(refusal["unsaved_copies"][0].as_str().unwrap()).contains("unsaved"));
    open(&mut didi, "trapped");
    assert_eq!(didi.get("Sign", "text"), "answered");
    open(&mut didi, "other");
    assert_eq!(didi.get("Inner", "text"), "by hand");
    assert!(project.read(".didi/editor.log").contains("names a file outside the project"));
}

#[test]
fn the_persons_edits_of_shaders_and_resource_files_outlast_a_kill_and_the_servers_end() {
    let project = workshop();
    let mut didi = project.serve(&["--assistant"]);
    open(&mut didi, "ramp");
    didi.add_probe();
    didi.ok("editor_save_scene", json!({}));
    let await_copy = |extension: &str, is_wanted: bool| {
        let has_copy = || backups(&project).iter().any(|name| name.ends_with(extension));
        eventually(extension, || (has_copy() == is_wanted).then_some(()));
    };

    didi.run("edit_gradient_by_hand('res://ramp.tres', 2)");
    await_copy(".tres", true);
    didi.run("editor.call_deferred('save_scene')");
    await_copy(".tres", false);
    let saved = project.read("ramp.tres");
    assert!(saved.contains("interpolation_mode = 2"), "{saved}");

    didi.run("edit_gradient_by_hand('res://ramp.tres', 1)");
    didi.run("open_text('res://sky.gdshader', 'shader_type sky').insert_text('// typed\\n', 0, 0)");
    await_copy(".tres", true);
    await_copy(".gdshader", true);
    kill(&editor_pid(&project));

    didi.ok("editor_launch", json!({}));
    open(&mut didi, "ramp");
    assert_eq!(didi.get(".", "texture:gradient:interpolation_mode"), 1);
    didi.finish();
    assert_eq!((project.read("ramp.tres"), project.read("sky.gdshader")), (saved, "shader_type sky;\n".into()));
    assert!(project.unsaved_copy("ramp.tres").contains("interpolation_mode = 1"));
    assert!(project.unsaved_copy("sky.gdshader").starts_with("// typed"));
}
