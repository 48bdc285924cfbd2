use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Mcp, Project, Stage, assert_holds, parse, repository, symlink, text};

const SHELF: &str = ".didi/checkpoints";

fn take(didi: &mut Mcp) -> Value {
    json!({ "checkpoint_id": didi.ok("runtime_checkpoint", json!({}))["checkpoint_id"] })
}

fn object_of(content: &str) -> (String, String) {
    let hash = format!("{:x}", Sha256::digest(content));
    (format!("{SHELF}/objects/{}/{}", &hash[..2], &hash[2..]), hash)
}

#[test]
fn a_restore_puts_back_its_scope_and_can_be_undone() {
    let project = Project::game_without_addon();
    let big = "x".repeat(100_000);
    for (path, content) in
        [("a/one.bin", &*big), ("b/two.bin", &big), (".editorconfig", "old"), ("run.sh", "true"), (".git/HEAD", "old")]
    {
        project.write(path, content);
    }
    #[cfg(unix)]
    set_mode(&project, "run.sh", 0o755);
    symlink(repository().join("docs"), project.root.join("link")).unwrap();
    let mut didi = project.serve(&[]);
    let old = project.files();
    let first = didi.expect("runtime_checkpoint", json!({}), json!({ "skipped": ["res://link"] }));
    assert!((100_000..150_000).contains(&first["bytes_added"].as_u64().unwrap()), "{first}");
    let first = json!({ "checkpoint_id": first["checkpoint_id"] });
    didi.expect("runtime_checkpoint", json!({ "label": "again" }), json!({ "bytes_added": 0 }));

    for path in ["level.gd", "c/new.txt", ".editorconfig", ".git/HEAD", ".godot/cache"] {
        project.write(path, "new");
    }
    fs::remove_file(project.root.join("run.sh")).and(fs::remove_dir_all(project.root.join("a"))).unwrap();
    let new = project.files();
    let changed = ["res://.editorconfig", "res://level.gd"];
    didi.expect(
        "project_compare_checkpoint",
        first.clone(),
        json!({ "added": ["res://c/new.txt"], "changed": changed, "removed": ["res://a/one.bin", "res://run.sh"] }),
    );
    didi.refused("runtime_restore_checkpoint", first.clone(), "confirmation_required");
    let restored = didi.confirmed("runtime_restore_checkpoint", first.clone());
    assert!(project.files() == old && project.root.join("link").is_symlink());
    assert_eq!([".editorconfig", ".git/HEAD", ".godot/cache"].map(|path| project.read(path)), ["old", "new", "new"]);
    #[cfg(unix)]
    assert_eq!(mode_of(&project, "run.sh"), 0o755);

    didi.ok("editor_undo", json!({ "journal_entry": restored["journal_entry"] }));
    assert!(project.files() == new);
    didi.confirmed("runtime_restore_checkpoint", first);
    didi.confirmed("runtime_restore_checkpoint", json!({ "checkpoint_id": restored["previous_checkpoint_id"] }));
    assert!(project.files() == new);
}

#[test]
fn the_command_takes_lists_compares_restores_and_removes() {
    let project = Project::empty();
    let run = |arguments: &[&str]| {
        let run = project.didi(&[&["checkpoint"], arguments].concat());
        (run.status.code().unwrap(), text(&run.stdout))
    };
    let ids = ["one", "two"].map(|content| {
        project.write("a.txt", content);
        parse(&run(&["take", content, "--json"]).1)["checkpoint_id"].as_str().unwrap().to_owned()
    });
    assert_eq!(run(&[]).1, format!("{}  2 files  shell  two\n{}  2 files  shell  one\n", ids[1], ids[0]));
    assert_eq!(run(&["compare", &ids[0], &ids[1]]).1, "changed  res://a.txt\nFiles that differ: 1.\n");
    assert_eq!([run(&["restore", &ids[0]]).0, run(&["restore", "../x", "-y"]).0], [4, 1]);
    assert_eq!((run(&["restore", &ids[0], "-y"]).0, project.read("a.txt")), (0, "one".into()));
    assert_eq!(run(&["remove", &ids[0], "-y"]).0, 0);
    assert!(!project.root.join(object_of("one").0).exists());
    fs::remove_file(project.root.join("project.godot")).unwrap();
    assert_eq!((run(&["restore", &ids[1], "-y"]).0, project.read("a.txt")), (0, "two".into()));
}

#[test]
fn removing_a_checkpoint_keeps_what_another_needs() {
    let project = Project::empty();
    let mut didi = project.serve(&[]);
    project.write("shared.txt", "shared");
    let [old, new] = ["old", "new"].map(|content| {
        project.write("a.txt", content);
        take(&mut didi)
    });
    assert!(didi.confirmed("project_remove_checkpoint", old)["bytes_freed"].as_u64() > Some(0));
    let is_kept = |content| project.root.join(object_of(content).0).exists();
    assert_eq!(["old", "new", "shared"].map(is_kept), [false, true, true]);
    fs::remove_file(project.root.join("shared.txt")).unwrap();
    didi.confirmed("runtime_restore_checkpoint", new);
    assert_eq!(project.read("shared.txt"), "shared");
}

#[test]
fn a_damaged_newer_or_forged_checkpoint_changes_nothing() {
    let project = Project::empty();
    let mut didi = project.serve(&["--yolo"]);
    project.write("a.txt", "old");
    let sound = take(&mut didi);
    project.write("a.txt", "new");
    let files = project.files();
    let mut is_refused = |checkpoint: Value, cause: &str| {
        let refused = didi.refused("runtime_restore_checkpoint", checkpoint, "checkpoint_unusable");
        assert!(refused["message"].as_str().unwrap().contains(cause) && project.files() == files, "{refused}");
    };
    let record = parse(&project.read(&format!("{SHELF}/{}.json", sound["checkpoint_id"].as_str().unwrap())));
    let mut forged = |record: String, cause: &str| {
        project.write(&format!("{SHELF}/forged.json"), record);
        is_refused(json!({ "checkpoint_id": "forged" }), cause);
    };
    forged("{".into(), "damaged");
    forged(r#"{"version": 2}"#.into(), "newer");
    for name in ["..", "../out.txt", "/tmp/out.txt", r"..\out.txt", "C:out", ".git", ".GIT", ".didi", ""] {
        let tree = json!({ "files": { name: { "sha256": object_of("old").1 } }, "folders": {} }).to_string();
        project.write(&object_of(&tree).0, &tree);
        forged(
            crate::support::with(&record, json!({ "tree": object_of(&tree).1 })).to_string(),
            "no checkpoint can hold",
        );
    }
    project.write(&object_of("old").0, "odd");
    is_refused(sound.clone(), "res://a.txt");

    // The next checkpoint of the same content mends it.
    project.write("b.txt", "old");
    take(&mut didi);
    didi.ok("runtime_restore_checkpoint", sound);
    assert_eq!(project.read("a.txt"), "old");
}

#[cfg(unix)]
#[test]
fn no_restore_writes_through_a_link_and_no_full_disk_harms_a_checkpoint() {
    let project = Project::empty();
    let mut didi = project.serve(&["--yolo"]);
    project.write("art/a.txt", "x".repeat(99_999));
    let old = take(&mut didi);
    let files = project.files();
    fs::rename(project.root.join("art"), project.outside("art"))
        .and(symlink(project.outside("art"), project.root.join("art")))
        .unwrap();
    didi.refused("runtime_restore_checkpoint", old.clone(), "conflict");
    fs::remove_file(project.root.join("art")).unwrap();
    project.write("art", "a file");
    didi.refused("runtime_restore_checkpoint", old.clone(), "conflict");
    fs::remove_file(project.root.join("art")).unwrap();

    project.serve_without_space().refused("runtime_restore_checkpoint", old.clone(), "project_file_not_writable");
    assert!(!project.root.join("art").exists());
    project.write("big.txt", "y".repeat(99_999));
    project.serve_without_space().refused("runtime_checkpoint", json!({}), "checkpoint_failed");
    didi.ok("runtime_restore_checkpoint", old);
    assert!(project.files() == files);
}

#[test]
fn an_open_editor_follows_a_restore_unless_it_has_unsaved_edits() {
    let mut stage = Stage::new("Node2D");
    stage.save();
    let before = take(&mut stage);
    stage.set(".", "z_index", json!(1));
    stage.save();
    stage.set(".", "z_index", json!(2));
    let scene = stage.scene.clone();
    assert!(stage.ok("runtime_checkpoint", json!({}))["unsaved_files"].as_array().unwrap().contains(&json!(scene)));
    stage.refused("runtime_restore_checkpoint", before.clone(), "unsaved_changes");
    stage.save();
    assert_holds(
        &stage.confirmed("runtime_restore_checkpoint", before),
        json!({ "changed": [scene], "editor_copies_reloaded": [scene] }),
    );
    assert_eq!(stage.get(".", "z_index"), 0);
}

#[test]
fn a_restore_that_removes_the_bus_layout_removes_its_buses() {
    let project = Project::game();
    let _editor = project.open_editor();
    let mut didi = project.serve(&["--yolo"]);
    didi.ok("editor_launch", json!({}));
    let before = take(&mut didi);
    didi.ok("audio_add_bus", json!({ "name": "Music" }));
    didi.ok("runtime_restore_checkpoint", before);
    didi.expect("audio_list_buses", json!({}), json!({ "buses": [{ "name": "Master" }] }));
}

#[cfg(unix)]
fn set_mode(project: &Project, path: &str, mode: u32) {
    crate::support::set_mode(project.root.join(path), mode);
}

#[cfg(unix)]
fn mode_of(project: &Project, path: &str) -> u32 {
    crate::support::mode_of(project.root.join(path))
}

#[cfg(unix)]
fn stored_files(project: &Project) -> Vec<std::path::PathBuf> {
    let entries = walkdir::WalkDir::new(project.root.join(".didi")).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

#[test]
fn no_version_control_system_is_stored_or_rewound() {
    let project = Project::empty();
    let stores =
        [".hg/store", ".jj/repo", "art/.svn/wc.db", "_darcs/patch", "CVS/Entries", ".fslckout", "old.git/HEAD"];
    for path in stores.iter().chain(&["my/cvs/resume.txt", ".hgignore"]) {
        project.write(path, "one");
    }
    let mut didi = project.serve(&["--yolo"]);
    let taken = didi.expect("runtime_checkpoint", json!({}), json!({ "files": 3 }));

    // An earlier Didi stored them.
    let store = |tree: Value| {
        let (file, hash) = object_of(&tree.to_string());
        project.write(&file, tree.to_string());
        hash
    };
    let mut record = parse(&project.read(&format!("{SHELF}/{}.json", taken["checkpoint_id"].as_str().unwrap())));
    let hash = record["tree"].as_str().unwrap();
    let mut root = parse(&project.read(&format!("{SHELF}/objects/{}/{}", &hash[..2], &hash[2..])));
    root["folders"][".hg"] =
        store(json!({ "files": { "store": { "sha256": object_of("one").1 } }, "folders": {} })).into();
    record["tree"] = store(root).into();
    project.write(&format!("{SHELF}/earlier.json"), record.to_string());

    for id in [&taken["checkpoint_id"], &json!("earlier")] {
        for path in stores.iter().chain(&["my/cvs/resume.txt"]) {
            project.write(path, "two");
        }
        didi.expect("runtime_restore_checkpoint", json!({ "checkpoint_id": id }), json!({ "file_count": 1 }));
        assert_eq!(stores.map(|path| project.read(path)), ["two"; 7]);
        assert_eq!(project.read("my/cvs/resume.txt"), "one");
    }
}

#[cfg(unix)]
#[test]
fn copies_of_private_files_stay_private_and_a_restore_gives_permissions_back() {
    let project = Project::empty();
    let files = [(".env", 0o600), ("keys/a.txt", 0o644), ("key.gd", 0o600), ("run.sh", 0o750), ("locked.txt", 0o444)];
    for (path, mode) in files {
        project.write(path, "# canary");
        set_mode(&project, path, mode);
    }
    set_mode(&project, "keys", 0o700);
    let mut didi = project.serve(&["--yolo"]);
    let first = take(&mut didi);
    didi.ok("script_create", json!({ "script_path": "key.gd", "source_text": "# canary 2", "overwrite": true }));
    assert_eq!(mode_of(&project, "key.gd"), 0o600);
    didi.ok("project_delete_file", json!({ "path": "keys/a.txt" }));
    fs::remove_dir(project.root.join("keys")).unwrap();
    fs::remove_file(project.root.join(".env")).unwrap();
    set_mode(&project, "run.sh", 0o666);
    set_mode(&project, "locked.txt", 0o400);

    let restored = didi.ok("runtime_restore_checkpoint", first);
    assert_eq!(files.map(|(path, _)| (path, mode_of(&project, path))), files);
    assert_eq!(mode_of(&project, "keys"), 0o700);
    didi.ok("editor_undo", json!({ "journal_entry": restored["journal_entry"] }));
    assert_eq!(["run.sh", "locked.txt"].map(|path| mode_of(&project, path)), [0o666, 0o400]);

    let mut copies = stored_files(&project);
    copies.retain(|file| text(&fs::read(file).unwrap()).contains("canary"));
    assert!(copies.len() >= 4, "a checkpoint, an undo record, the trash and the journal: {copies:?}");
    for copy in copies {
        let is_closed = |place: &std::path::Path| crate::support::mode_of(place) & 0o077 == 0;
        assert!(copy.ancestors().take_while(|place| *place != project.root).any(is_closed), "{copy:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_restore_streams_large_files_and_stores_each_once() {
    const SIZE: usize = 24 << 20;
    let project = Project::empty();
    project.write("a.bin", vec![1; SIZE]);
    let mut didi = project.serve(&["--yolo"]);
    let status = format!("/proc/{}/status", didi.server.id());
    let peak_memory = || {
        let status = fs::read_to_string(&status).unwrap();
        let kilobytes = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
        kilobytes.parse::<usize>().unwrap() << 10
    };
    didi.ok("project_list_resources", json!({}));
    let idle = peak_memory();
    let first = take(&mut didi);
    project.write("a.bin", vec![2; SIZE]);
    project.write("b.bin", vec![2; SIZE]);
    let restored = didi.ok("runtime_restore_checkpoint", first);
    assert!(fs::read(project.root.join("a.bin")).unwrap() == vec![1; SIZE] && !project.root.join("b.bin").exists());
    didi.ok("editor_undo", json!({ "journal_entry": restored["journal_entry"] }));
    assert!(fs::read(project.root.join("b.bin")).unwrap() == vec![2; SIZE]);

    let stored: u64 = stored_files(&project).iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!((stored as usize) < 2 * SIZE + (1 << 20), "{stored} bytes are stored");
    assert!(peak_memory() - idle < SIZE / 2, "the memory grew from {idle} to {} bytes", peak_memory());
}
