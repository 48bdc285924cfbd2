//! Kills the server or the editor in the middle of its work. `DIDI_FAULT_ROUNDS` and `DIDI_SEED` set the run.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::{ABSENT, Dice, Project, eventually, size_of_run, write};

type Files = BTreeMap<PathBuf, Vec<u8>>;

fn rounds() -> (u64, Dice) {
    (size_of_run("DIDI_FAULT_ROUNDS", 50), Dice(size_of_run("DIDI_SEED", 1)))
}

/// Whether a process has a file open whose path starts so. A new board has no name until it is whole, and shows as `#`.
fn has_open(pid: u32, start: &std::path::Path) -> bool {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let mut paths = files.filter_map(|file| fs::read_link(file.path()).ok());
    paths.any(|path| path.to_string_lossy().starts_with(&*start.to_string_lossy()))
}

fn content(round: u64, file: u64) -> String {
    json!({ "round": round, "file": file, "filler": "x".repeat(20_000) }).to_string()
}

/// A call that rewrites this many files, and what the project holds after it.
fn rewrite(before: &Files, round: u64, count: u64) -> (Value, Files) {
    let changes = (0..count).map(|file| (format!("data/{}/{file}.json", file % 3), content(round, file)));
    let after = before
        .clone()
        .into_iter()
        .chain(changes.clone().map(|(path, content)| (path.into(), content.into())))
        .collect();
    (
        json!({ "changes": Vec::from_iter(changes.map(|(path, content)| json!({ "path": format!("res://{path}"), "content": content }))) }),
        after,
    )
}

#[test]
fn a_killed_server_leaves_each_change_whole_or_undone() {
    let (rounds, mut dice) = rounds();
    let project = Project::empty();
    let mut didi = project.serve(&["--yolo"]);
    let mut checkpoints = vec![(didi.ok("runtime_checkpoint", json!({}))["checkpoint_id"].take(), project.files())];
    let mut noted = Value::Null;
    let mut outcomes = BTreeMap::<_, u32>::new();
    for round in 0..rounds * 9 / 10 {
        project.write(&format!("marks/{}.txt", round % 16), content(round, 0));
        let before = project.files();
        let kind = ["note", "write", "apply", "checkpoint", "restore"][round as usize % 5];
        let (tool, (arguments, after), sign) = match kind {
            "note" => (
                "blackboard_write",
                (json!({ "path": "last", "value": content(round, 0) }), before.clone()),
                "blackboard/#",
            ),
            "write" => ("project_apply_changes", rewrite(&before, round, 1), "pending/prepared.json"),
            "apply" => (
                "project_apply_changes",
                rewrite(&before, round, 24),
                ["pending/prepared.json", "pending/committed.json"][dice.below(2) as usize],
            ),
            "checkpoint" => ("runtime_checkpoint", (json!({}), before.clone()), "checkpoints/objects/staging/0"),
            _ => {
                let (id, files) = &checkpoints[dice.below(checkpoints.len() as u64) as usize];
                (
                    "runtime_restore_checkpoint",
                    (json!({ "checkpoint_id": id }), files.clone()),
                    ["pending/prepared.json", "pending/committed.json"][dice.below(2) as usize],
                )
            }
        };
        // The moment is counted from the first sign of writing, which is a small part of a call.
        let sign = project.root.join(".didi").join(sign);
        let started = Instant::now();
        fs::remove_file(&sign).ok();
        didi.begin(tool, arguments.clone());
        while !sign.exists()
            && !has_open(didi.server.id(), &sign)
            && !didi.has_spoken()
            && started.elapsed() < Duration::from_secs(30)
        {
            std::thread::yield_now();
        }
        sleep(Duration::from_micros((1 << dice.below(15)) - 1));
        let answer = didi.kill().pop();
        let was_cut_off = project.root.join(".didi/pending/committed.json").exists();
        let is_acknowledged = answer.is_some();
        assert!(answer.as_ref().is_none_or(|answer| answer["isError"] == false), "round {round}: {answer:?}");

        didi = project.serve(&["--yolo"]);
        let found = project.files();
        assert!(found == after || (found == before && !is_acknowledged), "round {round}: {kind}");
        let note = didi.ok("blackboard_read", json!({ "path": "last" }))["value"].take();
        assert!(
            if kind == "note" {
                note == arguments["value"] || (note == noted && !is_acknowledged)
            } else {
                note == noted
            },
            "round {round}"
        );
        noted = note;
        assert_eq!(didi.resource("godot://project/journal")["status"], "ok");
        assert!(
            WalkDir::new(&project.root)
                .into_iter()
                .flatten()
                .all(|entry| !entry.file_name().to_string_lossy().starts_with(".didi-")),
            "round {round}"
        );
        if kind == "checkpoint" {
            let taken = answer.map_or_else(|| didi.ok(tool, json!({})), |answer| answer["structuredContent"].clone());
            checkpoints.push((taken["checkpoint_id"].clone(), found));
        }
        *outcomes
            .entry((
                kind,
                if is_acknowledged {
                    "acknowledged"
                } else if was_cut_off {
                    "completed at the next start"
                } else {
                    "cut off"
                },
            ))
            .or_default() += 1;
    }
    println!("{outcomes:#?}");
    assert!(outcomes.keys().any(|(_, outcome)| *outcome != "acknowledged"));
    didi.expect("project_list_checkpoints", json!({ "max_results": 10_000 }), json!({ "unreadable": ABSENT }));
    for (id, files) in checkpoints {
        didi.ok("runtime_restore_checkpoint", json!({ "checkpoint_id": id }));
        assert!(project.files() == files, "{id}");
    }
}

#[test]
fn a_killed_editor_keeps_what_it_acknowledged() {
    let (rounds, mut dice) = rounds();
    let project = Project::empty();
    project.set_up();
    let scene = |priority: u64| {
        format!("[gd_scene format=3]\n\n[node name=\"Main\" type=\"Node\"]\nprocess_priority = {priority}\n")
    };
    project.write("main.tscn", scene(1));
    let mut last = 1;
    let mut acknowledged = 0;
    for round in 0..rounds / 10 {
        let mut editor = project.open_editor();
        let mut didi = project.serve(&["--yolo"]);
        let next = round + 2;
        didi.ok("editor_launch", json!({}));
        didi.ok("scene_open", json!({ "scene_path": "res://main.tscn" }));
        assert_eq!(didi.get(".", "process_priority"), last, "round {round}");
        let earlier = didi.ok("runtime_checkpoint", json!({}));
        didi.set(".", "process_priority", json!(next));
        let (wanted, otherwise) = if round % 2 == 0 {
            didi.begin("editor_save_scene", json!({}));
            (next, last)
        } else {
            didi.ok("editor_save_scene", json!({}));
            didi.begin("runtime_restore_checkpoint", json!({ "checkpoint_id": earlier["checkpoint_id"] }));
            (last, next)
        };
        sleep(Duration::from_micros(dice.below(if round % 2 == 0 { 30_000 } else { 200_000 })));
        editor.kill();
        let is_acknowledged = didi.outcome().is_ok();
        let read = project.serve(&[]).ok("scene_get_hierarchy", json!({ "root_path": "res://main.tscn" }));
        last = read["scene_tree"]["properties"]["process_priority"].as_u64().unwrap_or_else(|| panic!("{read}"));
        assert!(last == wanted || (last == otherwise && !is_acknowledged), "round {round}");
        assert!(didi.call("scene_set_property", write(".", "process_priority", json!(0))).is_err());
        eventually("its descriptor to go", || {
            didi.ok("runtime_list_sessions", json!({}))["sessions"].as_array().unwrap().is_empty().then_some(())
        });
        acknowledged += u64::from(is_acknowledged);
    }
    println!("{acknowledged} of {} were acknowledged", rounds / 10);
}

#[test]
fn a_file_that_was_edited_after_the_crash_is_not_overwritten() {
    let project = Project::empty();
    let replaces = "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4";
    let intent = json!({ "version": 1, "key": 1, "writes": [{ "path": "res://a.txt", "replaces": replaces }, { "path": "res://b.txt", "replaces": replaces }], "moves": [] });
    for (path, content) in [
        ("a.txt", "old"),
        ("b.txt", "mine"),
        (".didi-00000001-0", "new"),
        (".didi-00000001-1", "new"),
        (".didi/pending/committed.json", &intent.to_string()),
    ] {
        project.write(path, content);
    }
    let mut didi = project.serve(&[]);
    assert_eq!([project.read("a.txt"), project.read("b.txt")], ["new", "mine"]);

    for record in [
        r#"{"version": 2}"#,
        r#"{"version": 1, "key": 1, "writes": [], "moves": [["res://a.txt", "res://.git/hooks/a"]]}"#,
    ] {
        project.write(".didi/pending/committed.json", record);
        didi.refused(
            "project_set_setting",
            json!({ "setting": "application/config/name", "value": "A" }),
            "unsettled_change",
        );
        assert_eq!([project.read("a.txt"), project.read(".didi/pending/committed.json")], ["new", record]);
    }
}

#[test]
fn a_journal_that_was_cut_off_in_an_entry_goes_on() {
    let project = Project::empty();
    let mut didi = project.serve(&[]);
    let mut name = |name: &str| {
        didi.ok("project_set_setting", json!({ "setting": "application/config/name", "value": name }))["journal_entry"]
            .take()
    };
    assert_eq!([name("A"), name("B")], [1, 2]);
    let journal = project.read(".didi/journal.json");
    project.write(".didi/journal.json", &journal[..journal.len() - 40]);
    assert_eq!(name("C"), 2);
}
