use std::{collections::BTreeMap, thread};

use serde_json::{Value, json};

use crate::support::{ABSENT, Project, assert_holds, eventually, parse, with};

const BOARD: &str = ".didi/blackboard/default.json";

fn note(path: &str, value: Value) -> Value {
    json!({ "path": path, "value": value })
}

#[test]
fn values_are_written_read_listed_patched_and_cleared() {
    let project = Project::empty();
    let mut didi = project.serve(&[]);
    didi.expect("blackboard_read", json!({ "path": "a" }), json!({ "found": false, "reason": "no_record" }));
    assert!(!project.root.join(".didi").exists());
    let first = with(&note("design/player.speed", json!("3")), json!({ "author": "ann", "expected_updated_at_ms": 0 }));
    let written = didi.expect(
        "blackboard_write",
        first.clone(),
        json!({ "path": "design.player.speed", "replaced": false, "dry_run": false }),
    );
    assert_holds(
        &didi.refused("blackboard_write", first.clone(), "conflict"),
        json!({ "reason_code": "stale_write", "author": "ann" }),
    );
    let second =
        with(&first, json!({ "value": [1, 2], "expected_updated_at_ms": written["metadata"]["updated_at_ms"] }));
    didi.expect("blackboard_write", second.clone(), json!({ "previous_value": "3" }));
    didi.refused("blackboard_write", second, "conflict");
    for path in ["design.player.speed.x", "a..b", "a\nb", &["a"; 33].join(".")] {
        didi.refused("blackboard_write", note(path, json!(1)), "invalid_arguments");
    }
    didi.refused("blackboard_write", note("big", json!("x".repeat(300_000))), "invalid_arguments");
    didi.refused("blackboard_read", json!({ "board": "../x" }), "invalid_arguments");
    didi.ok("blackboard_write", note("designer", json!(null)));
    didi.expect("blackboard_read", json!({ "path": "designer" }), json!({ "found": true, "value": null }));

    let read = didi.expect(
        "blackboard_read",
        json!({ "path": "design", "deep": false }),
        json!({ "value": { "player": { "_truncated": "object", "_keys": 1 } } }),
    );
    let keys = json!([{ "path": "design", "kind": "namespace" }, { "path": "design.player" }]);
    didi.expect(
        "blackboard_list_keys",
        json!({ "prefix": "design", "max_keys": 2 }),
        json!({ "keys": keys, "total": 3, "truncated": true }),
    );
    let append = json!({ "op": "add", "path": "/design/player/speed/-", "value": 3 });
    let failing = json!({ "operations": [append, { "op": "test", "path": "/designer", "value": 1 }] });
    assert_holds(
        &didi.refused("blackboard_patch", failing, "invalid_arguments"),
        json!({ "index": 1, "pointer": "/designer" }),
    );
    didi.refused(
        "blackboard_patch",
        json!({ "operations": [{ "op": "replace", "path": "", "value": 1 }] }),
        "invalid_arguments",
    );
    let patch = json!({ "operations": [append], "expected_revision": read["revision"] });
    didi.expect("blackboard_patch", patch.clone(), json!({ "operations_applied": 1 }));
    assert_eq!(didi.refused("blackboard_patch", patch, "conflict")["reason_code"], "stale_patch");
    // A patch inside a value is a change of that value too.
    didi.refused(
        "blackboard_write",
        with(&note("design", json!(0)), json!({ "expected_updated_at_ms": read["updated_at_ms"] })),
        "conflict",
    );
    didi.expect("blackboard_read", json!({ "path": "design.player.speed" }), json!({ "value": [1, 2, 3] }));

    let replace_all = json!({ "operations": [{ "op": "replace", "path": "", "value": { "design": { "player": { "speed": 1 }, "x": 1 } } }] });
    for (tool, change) in [("blackboard_patch", replace_all), ("blackboard_clear", json!({ "path": "design.x" }))] {
        let stamp = didi.ok("blackboard_read", json!({ "path": "design" }))["updated_at_ms"].take();
        didi.confirmed(tool, change);
        didi.refused(
            "blackboard_write",
            with(&note("design", json!(0)), json!({ "expected_updated_at_ms": stamp })),
            "conflict",
        );
    }

    let clear = json!({ "path": "design", "author": "bo" });
    didi.refused("blackboard_clear", clear.clone(), "confirmation_required");
    assert_holds(&didi.confirmed("blackboard_clear", clear), json!({ "found": true, "removed_keys": 3 }));
    didi.expect(
        "blackboard_read",
        json!({ "path": "design.player" }),
        json!({ "reason": "cleared", "cleared_by": "bo" }),
    );
    didi.confirmed("blackboard_clear", json!({ "reason": "done" }));
    didi.expect(
        "blackboard_read",
        json!({ "path": "designer" }),
        json!({ "reason": "no_record", "last_board_clear": { "cleared_reason": "done" } }),
    );
}

#[test]
fn tasks_wait_for_each_other_and_belong_to_their_holder() {
    let project = Project::empty();
    let mut didi = project.serve(&[]);
    let ann = json!({ "agent_id": "ann" });
    let bo = json!({ "agent_id": "bo" });
    let on = |agent: &Value, task: &str| with(agent, json!({ "task_id": task }));
    didi.expect("blackboard_task_claim", ann.clone(), json!({ "claimed": false, "reason_code": "no_tasks" }));
    didi.expect(
        "blackboard_task_create",
        json!({ "title": "Draw" }),
        json!({ "task": { "task_id": "TASK-1", "status": "pending" } }),
    );
    didi.expect(
        "blackboard_task_create",
        json!({ "title": "Ship", "dependencies": ["TASK-1"], "priority": 9 }),
        json!({ "task": { "status": "blocked" } }),
    );
    didi.ok("blackboard_task_create", json!({ "title": "Fix", "task_id": "fix", "priority": 1, "tags": ["code"] }));
    for wrong in
        [json!({ "task_id": "fix" }), json!({ "task_id": "me", "dependencies": ["me"] }), json!({ "task_id": "a b" })]
    {
        didi.refused("blackboard_task_create", with(&wrong, json!({ "title": "No" })), "invalid_arguments");
    }
    didi.expect(
        "blackboard_task_claim",
        ann.clone(),
        json!({ "task": { "task_id": "fix", "assigned_to": "ann", "lease": { "lease_seconds": 300 } } }),
    );
    for (claim, code) in [
        (on(&bo, "fix"), "already_leased"),
        (on(&bo, "TASK-2"), "blocked_by_dependency"),
        (with(&on(&bo, "TASK-1"), json!({ "tag": "code" })), "tag_mismatch"),
    ] {
        assert_eq!(didi.refused("blackboard_task_claim", claim, "conflict")["reason_code"], code);
    }
    didi.ok("blackboard_task_claim", bo.clone());
    didi.expect("blackboard_task_claim", bo.clone(), json!({ "reason_code": "all_leased" }));
    assert_eq!(didi.refused("blackboard_task_complete", on(&bo, "fix"), "conflict")["leased_by"], "ann");
    let report = with(
        &on(&ann, "fix"),
        json!({ "progress": 50, "note": "Stuck.", "status": "failed", "renew_lease_seconds": 9 }),
    );
    didi.expect(
        "blackboard_task_update",
        report,
        json!({ "task": { "status": "failed", "progress": 50, "lease": ABSENT, "notes": [{ "agent": "ann" }] } }),
    );
    let reopen = with(&on(&bo, "fix"), json!({ "status": "pending" }));
    didi.expect(
        "blackboard_task_update",
        reopen.clone(),
        json!({ "task": { "status": "pending", "assigned_to": null } }),
    );
    didi.refused("blackboard_task_update", reopen, "invalid_arguments");
    let done = with(&on(&bo, "TASK-1"), json!({ "artifacts": { "file": "a.png" } }));
    didi.expect(
        "blackboard_task_complete",
        done.clone(),
        json!({ "unblocked": ["TASK-2"], "task": { "progress": 100, "artifacts": { "file": "a.png" } } }),
    );
    assert_eq!(didi.refused("blackboard_task_complete", done, "conflict")["reason_code"], "already_completed");
    didi.refused("blackboard_task_update", on(&bo, "none"), "not_found");
    didi.expect(
        "blackboard_task_list",
        json!({ "status": "pending" }),
        json!({ "tasks": [{ "title": "Ship" }, { "title": "Fix" }] }),
    );
}

#[test]
fn a_subscriber_hears_of_another_servers_write_and_of_its_expiry() {
    let project = Project::empty();
    let mut listener = project.serve(&[]);
    let mut writer = project.serve(&[]);
    let uri = json!({ "uri": "blackboard://default/state" });
    assert_eq!(listener.resource("blackboard://other/tasks")["exists"], false);
    assert_holds(
        &listener.request("resources/subscribe", uri.clone())["result"]["_meta"]["didi"],
        json!({ "subscribed": true, "changed": true }),
    );
    assert!(listener.request("resources/subscribe", json!({ "uri": "godot://project/tree" }))["error"].is_object());
    for change in [json!({}), json!({ "ttl_seconds": 1, "author": "ann" })] {
        writer.ok("blackboard_write", with(&note("soon", json!(1)), change));
        assert_holds(&listener.receive(), json!({ "method": "notifications/resources/updated", "params": uri }));
    }
    eventually("the expiry", || {
        (writer.ok("blackboard_read", json!({ "path": "soon" }))["reason"] == "expired").then_some(())
    });
    let id = listener.send("resources/unsubscribe", uri);
    let answer = std::iter::repeat_with(|| listener.receive()).find(|message| message["id"] == id).unwrap();
    assert_holds(&answer["result"]["_meta"]["didi"], json!({ "subscribed": false, "changed": true }));
}

#[test]
fn a_board_of_the_cpp_didi_opens_and_keeps_what_is_unknown_here() {
    let project = Project::empty();
    let theirs = json!({
        "version": 1, "state": { "a": { "b": 1 } }, "meta": { "a.b": { "updated_at_ms": 5, "mood": "calm" } }, "audit": [{ "at": 1 }], "revision": 7,
        "tasks": { "T": {
            "task_id": "T", "title": "Old", "description": null, "assigned_to": "gone", "dependencies": [], "tags": [], "priority": 0,
            "status": "in_progress", "progress": 10, "notes": [], "artifacts": null, "created_at_ms": 1, "updated_at_ms": 2, "colour": "red",
            "lease": { "owner": "gone", "granted_at_ms": 2, "expires_at_ms": 3, "lease_seconds": 1 },
        } },
    });
    project.write(BOARD, format!("\u{feff}{theirs:#}").replace('\n', "\r\n"));
    let mut didi = project.serve(&[]);
    didi.expect("blackboard_read", json!({ "path": "a.b" }), json!({ "value": 1, "updated_at_ms": 5, "revision": 7 }));
    didi.expect("blackboard_task_claim", json!({ "agent_id": "new" }), json!({ "task": { "task_id": "T" } }));
    didi.ok("blackboard_write", note("c", json!(2)));
    let kept = json!({ "version": 1, "audit": theirs["audit"], "meta": theirs["meta"], "tasks": { "T": { "colour": "red" } }, "revision": 8 });
    assert_holds(&parse(&project.read(BOARD)), kept);
}

#[test]
fn a_board_that_cannot_be_used_or_saved_stays_as_it_is() {
    let project = Project::empty();
    let mut didi = project.serve(&[]);
    for (content, cause) in [
        ("{\"state\": {", "damaged"),
        ("[]", "damaged"),
        ("{\"state\": 1}", "not an object"),
        ("{\"version\": 2, \"tasks\": []}", "newer"),
    ] {
        project.write(BOARD, content);
        for (tool, arguments) in [("blackboard_read", json!({})), ("blackboard_write", note("a", json!(1)))] {
            assert!(
                didi.refused(tool, arguments, "internal_error")["message"].as_str().unwrap().contains(cause),
                "{content}"
            );
        }
        assert_eq!(project.read(BOARD), content);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_board_as_it_was() {
    let project = Project::empty();
    project.write(BOARD, "{}");
    let full = project.serve_without_space().refused(
        "blackboard_write",
        note("a", json!("x".repeat(99_999))),
        "project_file_not_writable",
    );
    assert!(full["message"].as_str().unwrap().contains("too large") && project.read(BOARD) == "{}", "{full}");
}

#[test]
fn eight_servers_race_for_a_thousand_tasks() {
    let project = Project::empty();
    let tasks: BTreeMap<_, _> =
        (0..1000).map(|at| (format!("t{at}"), json!({ "task_id": format!("t{at}"), "title": "" }))).collect();
    project.write(BOARD, json!({ "version": 1, "tasks": tasks }).to_string());
    let mut doomed = project.serve(&[]);
    let dropped =
        doomed.ok("blackboard_task_claim", json!({ "agent_id": "doomed", "lease_seconds": 2 }))["task"]["task_id"]
            .take();
    doomed.kill();

    let race = |agent: usize| {
        let mut didi = project.serve(&[]);
        let claim = json!({ "agent_id": agent.to_string(), "lease_seconds": 3600 });
        let mut won = Vec::new();
        loop {
            match didi.call("blackboard_task_claim", claim.clone()) {
                Ok(answer) if answer["claimed"] == true => {
                    won.push((answer["task"]["task_id"].as_str().unwrap().to_owned(), agent.to_string()))
                }
                Ok(_) if didi.ok("blackboard_task_list", json!({ "assigned_to": "doomed" }))["total"] == 0 => {
                    break won;
                }
                Ok(_) => {}
                Err(error) => assert!(error["data"]["retry_after_ms"].is_number(), "{error}"),
            }
        }
    };
    let mut wins: Vec<_> = thread::scope(|scope| {
        Vec::from_iter((0..8).map(|agent| scope.spawn(move || race(agent))))
            .into_iter()
            .flat_map(|racer| racer.join().unwrap())
            .collect()
    });
    wins.extend(race(8));
    let board = parse(&project.read(BOARD));
    assert_eq!((wins.len(), BTreeMap::from_iter(wins.iter().cloned()).len()), (1000, 1000));
    assert!(wins.iter().all(|(task, agent)| board["tasks"][task]["lease"]["owner"] == *agent));
    assert!(wins.iter().any(|(task, _)| dropped == *task) && wins.iter().any(|(_, agent)| *agent != wins[0].1));
}
