//! Renaming, moving, deleting, verifying and applying.

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::{Project, brief, symlink};

/// Every file but Didi's own.
fn contents(project: &Project) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = WalkDir::new(&project.root).into_iter().filter_entry(|entry| entry.file_name() != ".didi").flatten();
    entries.map(|entry| (entry.path().into(), fs::read(entry.path()).ok())).collect()
}

fn changes(files: &[(&str, &str)]) -> Value {
    json!({ "changes": Vec::from_iter(files.iter().map(|(path, content)| json!({ "path": path, "content": content }))) })
}

#[test]
fn a_rename_changes_connections_and_tracks_and_lists_the_rest() {
    let project = wired_project();
    let before = project.read("main.tscn");
    let mut didi = project.serve(&["--yolo"]);
    let renamed = didi.ok("project_rename_references", json!({ "target": "health", "new_name": "life" }));
    let left = [
        "project.godot:5:autoload",
        "main.gd:2:code_reference",
        "main.gd:4:code_reference",
        "main.tscn:7:resource_reference",
        "main.tscn:10:resource_reference",
    ];
    assert_eq!(brief(&renamed["code_references_not_updated"], &["file", "line", "kind"]), left);
    didi.refused("project_rename_references", json!({ "target": "hurt", "new_name": "life" }), "conflict");
    didi.ok("project_rename_references", json!({ "target": "hurt", "new_name": "harm" }));
    assert_eq!(project.read("main.tscn"), before.replace(".:health", ".:life").replace("hurt", "harm"));
}

fn linked_project() -> Project {
    let project = Project::empty();
    let settings = "config_version=5\n[application]\nrun/main_scene=\"res://game/main.tscn\"\n[autoload]\nState=\"*res://game/state.gd\"\n\
                    [internationalization]\nlocale/translations=PackedStringArray(\"res://text.en.translation\")\n";
    project.write("project.godot", settings);
    project.write("text.csv", "keys,en\nHELLO,Hello\n");
    project.write("art/icon.svg", "<svg xmlns='http://www.w3.org/2000/svg' width='3' height='1'/>");
    project.write("art/tint.gdshaderinc", "const float TINT = 1.0;\n");
    project.write("game/a.gdshader", "shader_type canvas_item;\n#include \"../art/tint.gdshaderinc\"\n");
    project.write("game/state.gd", "class_name Base\nextends Node\nconst ICON = preload('../art/icon.svg')\n");
    let main = "extends Base\r\n# res://art/icon.svg\r\nfunc _ready():\r\n\tload(\"res://game/a.gdshader\").get_rid()\r\n\
                \tprint(tr(\"HELLO\"), State.ICON.get_width(), $Icon.texture.get_width(), load(\"res://art/icon.svg\").get_width())";
    project.write("game/main.gd", main);
    let scene = "[gd_scene format=3]\n[ext_resource type=\"Script\" path=\"main.gd\" id=\"1\"]\n[ext_resource type=\"Texture2D\" path=\"res://art/icon.svg\" id=\"2\"]\n\
                 [node name=\"Main\" type=\"Node\"]\nscript = ExtResource(\"1\")\n[node name=\"Icon\" type=\"Sprite2D\" parent=\".\"]\ntexture = ExtResource(\"2\")\n";
    project.write("game/main.tscn", scene);
    project.godot_command(&["--import"]).output().unwrap();
    project
}

#[test]
fn the_game_still_runs_and_imports_after_its_files_have_moved() {
    let project = linked_project();
    let mut didi = project.serve(&[]);
    let uid = didi.ok("resource_inspect", json!({ "resource_path": "art/icon.svg" }))["uid"].take();
    for (from, to) in [
        ("art/icon.svg", "it's new/é.svg"),
        ("game/state.gd", "core/deep/"),
        ("game", "levels/one"),
        ("art", "levels/art"),
        ("text.csv", "lang/words.csv"),
    ] {
        didi.ok("project_move_file", json!({ "from": from, "to": to }));
        assert!(project.run_godot(&["--quit-after", "2"]).contains("Hello333"), "after moving {from}");
    }
    project.run_godot(&["--import"]);
    assert!(project.run_godot(&["--quit-after", "2"]).contains("Hello333"));
    assert_eq!(didi.ok("resource_inspect", json!({ "resource_path": uid }))["path"], "res://it's new/é.svg");
    assert!(project.read("levels/one/main.gd").contains("# res://art/icon.svg\r\n"));
    assert_eq!(didi.ok("project_audit_assets", json!({}))["finding_count"], 0);
}

#[test]
fn a_move_repairs_built_in_scripts_and_lists_what_it_cannot_tell() {
    let project = Project::empty();
    let scene = |path: &str| {
        format!(
            "[gd_scene format=3]\n[sub_resource type=\"GDScript\" id=\"a\"]\nscript/source = \"extends Kind\nvar a = preload(\\\"{path}\\\")\"\n[node name=\"A\" type=\"Node\"]\n"
        )
    };
    let script = |path: &str| {
        format!("func f(tree):\n\ttree.change_scene_to_file(\"{path}\")\n\treturn \"res://kind.gd,{path}\"")
    };
    project.write("a/x.gd", "");
    project.write("kind.gd", "class_name Kind\nextends Node");
    project.write("a/b.tscn", scene("x.gd"));
    project.write("user.gd", script("res://a/x.gd").replacen("res://a", "a", 1));
    project.write("data.csv", "id,script\n1,res://a/x.gd\n2,res://data/x.gd\n3,a/x.gd\n");
    project.write("data.json", r#"["res:\/\/a\/x.gd"]"#);
    let mut didi = project.serve(&["--yolo"]);
    let moved = didi.ok("project_move_file", json!({ "from": "a/x.gd", "to": "y.gd" }));
    assert_eq!((project.read("a/b.tscn"), project.read("user.gd")), (scene("../y.gd"), script("res://y.gd")));
    assert_eq!(project.read("data.csv"), "id,script\n1,res://y.gd\n2,res://data/x.gd\n3,a/x.gd\n");
    assert_eq!(project.read("data.json"), r#"["res:\/\/y.gd"]"#);
    assert_eq!(brief(&moved["possible_references"], &["file", "line"]), ["data.csv:4"]);
    let refusal = didi.refused("project_delete_file", json!({ "path": "kind.gd" }), "file_referenced");
    assert_eq!(brief(&refusal["references"], &["file"]), ["user.gd", "a/b.tscn"]);
}

#[test]
fn a_move_that_cannot_be_whole_changes_nothing() {
    let project = linked_project();
    project.write("ship.gltf", r#"{"images": [{"uri": "art/icon.svg"}]}"#);
    project.write("taken.gd.uid", "uid://c");
    let before = contents(&project);
    let mut didi = project.serve(&[]);
    for (from, to, code) in [
        ("art/icon.svg", "icon.svg", "reference_not_repairable"),
        ("ship.gltf", "game/", "reference_not_repairable"),
        ("game/state.gd", "game/main.gd", "already_exists"),
        ("game/state.gd", "taken.gd", "already_exists"),
        ("game", "game/inner", "invalid_arguments"),
        ("game/state.gd", "art", "invalid_arguments"),
        ("game/state.gd.uid", "a.uid", "invalid_arguments"),
        ("project.godot", "a.godot", "invalid_arguments"),
        // The references are rewritten before this name proves too long.
        ("game/state.gd", &format!("new/{}.gd", "x".repeat(251)), "project_file_not_writable"),
    ] {
        didi.refused("project_move_file", json!({ "from": from, "to": to }), code);
        assert!(contents(&project) == before, "{from} to {to}");
    }
}

#[test]
fn a_file_is_deleted_only_when_nothing_needs_it() {
    let project = linked_project();
    let mut didi = project.serve(&["--yolo"]);
    let refusal = didi.refused("project_delete_file", json!({ "path": "game/state.gd" }), "file_referenced");
    assert_eq!(
        brief(&refusal["references"], &["file", "kind"]),
        ["project.godot:autoload", "game/main.gd:code_reference"]
    );
    didi.refused("project_delete_file", json!({ "path": "art" }), "file_referenced");
    project.write("project.godot", "config_version=5\n");
    let source = project.read("game/state.gd");
    let kept = didi.ok("project_delete_file", json!({ "path": "game" }))["kept_at"].take();
    assert_eq!(project.read(&format!("{}/state.gd", kept.as_str().unwrap())), source);
    assert_eq!(
        didi.ok("project_delete_file", json!({ "path": "art/icon.svg" }))["deleted"],
        json!(["res://art/icon.svg", "res://art/icon.svg.import"])
    );
    assert!(!project.root.join("game").exists() && !project.root.join("art/icon.svg.import").exists());
}

#[test]
fn changes_are_tried_in_a_copy_and_applied_whole() {
    let project = linked_project();
    let before = contents(&project);
    let mut didi = project.serve(&["--yolo"]);
    let helper = ("new/helper.gd", "class_name Helper\nstatic func width(): return Base.ICON.get_width()\n");
    let main = |body: &str| {
        format!("extends Base\nfunc _ready():\n\tFileAccess.open(\"res://art/icon.svg\", FileAccess.WRITE)\n\t{body}\n")
    };
    let with_run = |body: &str| {
        let mut proposal = changes(&[helper, ("game/main.gd", &main(body))]);
        proposal["run_scene"] = "game/main.tscn".into();
        proposal["run_frames"] = 3.into();
        proposal
    };
    let good = didi.ok("project_verify_changes", with_run("assert(Helper.width() == 3)"));
    assert_eq!((&good["all_ok"], &good["scene_run"]["ran"]), (&json!(true), &json!(true)), "{good:#}");
    let fails_late =
        didi.refused("project_apply_changes", with_run("get_child(7).free()"), "verification_failed")["beside"].take();
    assert!(fails_late["scene_run"]["errors"].to_string().contains("main.gd:4"), "{fails_late:#}");
    let fails_early =
        didi.refused("project_apply_changes", with_run("Helper.height()"), "verification_failed")["beside"].take();
    assert_eq!(
        (brief(&fails_early["scripts"], &["ok"]), &fails_early["scene_run"]["ran"]),
        (vec!["true".into(), "false".into()], &json!(false))
    );
    let needs_missing = "[gd_scene format=3]\n[ext_resource type=\"Script\" path=\"res://gone.gd\" id=\"1\"]\n[node name=\"A\" type=\"Node\"]\nscript = ExtResource(\"1\")\n";
    let nodes =
        |second: &str| format!("[gd_scene format=3]\n[node name=\"A\" type=\"Node\"]\n[node name=\"B\" {second}]\n");
    for (second, is_sound) in [
        ("type=\"Node\" parent=\".\"", true),
        ("type=\"Node\"", false),
        ("type=\"Nod2D\" parent=\".\"", false),
        ("type=\"Node\" parent=\"C\"", false),
    ] {
        assert_eq!(
            didi.ok("project_verify_changes", changes(&[("a.tscn", &nodes(second))]))["all_ok"],
            is_sound,
            "{second}"
        );
    }
    for broken in [("a.tscn", "[gd_scene format=3]\n[node"), ("a.tscn", needs_missing), ("project.godot", "a=)")] {
        assert_eq!(didi.ok("project_verify_changes", changes(&[broken]))["all_ok"], false, "{broken:?}");
    }
    assert!(contents(&project) == before);

    let applied = didi.ok("project_apply_changes", changes(&[helper, ("game/main.gd", &main("pass"))]));
    assert_eq!(applied["applied_files"], json!(["res://new/helper.gd", "res://game/main.gd"]));
    assert_eq!((project.read(helper.0), project.read("game/main.gd")), (helper.1.into(), main("pass")));
}

#[test]
fn a_scene_of_a_fresh_checkout_is_imported_in_the_copy_and_may_time_out() {
    let project = linked_project();
    fs::remove_dir_all(project.root.join(".godot")).unwrap();
    let mut didi = project.serve(&[]);
    let mut proposal = changes(&[("notes.txt", "")]);
    proposal["run_scene"] = "game/main.tscn".into();
    let report = didi.ok("project_verify_changes", proposal);
    assert_eq!(
        (&report["all_ok"], &report["unchecked_files"]),
        (&json!(true), &json!(["res://notes.txt"])),
        "{report:#}"
    );
    assert!(!project.root.join(".godot").exists());

    let mut endless = changes(&[("a.gd", "static func _static_init():\n\twhile true: pass\n")]);
    endless["timeout_seconds"] = 2.into();
    let report = didi.ok("project_verify_changes", endless);
    assert_eq!(report["all_ok"], false);
    let detail = report["scripts"][0]["detail"].as_str().unwrap();
    assert!(detail.contains("did not finish") || detail.contains("time ran out"), "{report}");
}

#[test]
fn files_past_a_limit_are_refused_and_fail_no_other_call() {
    let project = Project::empty();
    for (name, megabytes) in [("large.gd", 17), ("large.tscn", 257)] {
        fs::File::create(project.root.join(name)).unwrap().set_len(megabytes << 20).unwrap();
    }
    project.write("deep.tres", format!("[gd_resource format=3]\n[resource]\na = {}", "[".repeat(100_000)));
    project.write(&format!("{}a.gd", "d/".repeat(1000)), "");
    let mut didi = project.serve(&[]);
    for path in ["large.gd", "large.tscn", "deep.tres"] {
        assert_eq!(
            didi.refused("resource_inspect", json!({ "resource_path": path }), "unprocessable")["reason"],
            "too_large"
        );
    }
    let audit = didi.ok("project_audit_assets", json!({}));
    assert!(audit["finding_count"] == 3 && audit["limitations"][0].as_str().unwrap().ends_with("cannot be listed."));
}

#[test]
fn no_path_leaves_the_project() {
    let project = Project::empty();
    fs::create_dir(project.outside("beyond")).unwrap();
    fs::write(project.outside("beyond/a.gd"), "var secret").unwrap();
    symlink(project.outside("beyond"), project.root.join("link")).unwrap();
    symlink(project.outside("beyond/a.gd"), project.root.join("linked.gd")).unwrap();
    symlink(project.outside("beyond/new.gd"), project.root.join("dangling.gd")).unwrap();
    project.write("own.gd", "");
    let absolute = project.outside("beyond/a.gd");
    let mut didi = project.serve(&["--yolo"]);
    for path in [
        "../beyond/a.gd",
        "res://x/../../beyond/a.gd",
        absolute.to_str().unwrap(),
        "link/a.gd",
        "linked.gd",
        "dangling.gd",
        "user://a.gd",
        "RES://a.gd",
    ] {
        for (tool, arguments) in [
            ("script_get_symbols", json!({ "file_path": path })),
            ("resource_inspect", json!({ "resource_path": path })),
            ("project_search_text", json!({ "query": "secret", "search_path": path })),
            ("script_create", json!({ "script_path": path, "source_text": "", "overwrite": true })),
            ("project_apply_changes", changes(&[(path, "")])),
            ("project_move_file", json!({ "from": path, "to": "b.gd" })),
            ("project_move_file", json!({ "from": "own.gd", "to": path })),
            ("project_delete_file", json!({ "path": path })),
        ] {
            didi.refused(tool, arguments, "invalid_arguments");
        }
    }
    didi.refused("project_apply_changes", changes(&[(".git/hooks/pre-commit", "")]), "invalid_arguments");
    assert_eq!(didi.ok("project_search_text", json!({ "query": "secret" }))["matches"], json!([]));
    assert_eq!(
        (fs::read_dir(project.outside("beyond")).unwrap().count(), fs::read_to_string(absolute).unwrap()),
        (1, "var secret".into())
    );
}

fn wired_project() -> Project {
    let project = Project::empty();
    project.write(
        "project.godot",
        "config_version=5\n[application]\nrun/main_scene=\"uid://b\"\n[autoload]\nhealth=\"*res://main.gd\"\n",
    );
    project.write("main.gd", "extends Node\nvar health\nfunc hurt():\n\t$UI/Bar.value = health % 2 # $UI/Bar\n\tget_node(\"UI/Bar\")\n\t$UI/Bars.free()\n\treturn %Bar\n");
    let scene = r#"[gd_scene format=3 uid="uid://b"]
[ext_resource type="Script" path="res://main.gd" id="1"]
[sub_resource type="Animation" id="a"]
tracks/0/type = "value"
tracks/0/path = NodePath(".:health")
tracks/1/type = "position_3d"
tracks/1/path = NodePath("UI/Bar:health")
[node name="Main" type="Node"]
script = ExtResource("1")
health = 3
[node name="UI" type="Node" parent="."]
[node name="Bar" type="ProgressBar" parent="UI"]
[connection signal = "changed" from="UI/Bar" to="." method="hurt"]
"#;
    project.write("main.tscn", scene);
    project
}
