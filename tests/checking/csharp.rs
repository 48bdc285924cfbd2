//! C# builds, and the jobs that run them.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Mcp, Project, eventually, pids_of, stand_in, wait_for_end, with};

const CSHARP: &str = "csharp_check_build";

fn dotnet_project(project: &Project, target: &str) {
    let version = project
        .command(std::env::var_os("DOTNET_BIN").expect("run tests/run, or set DOTNET_BIN"))
        .arg("--version")
        .output()
        .unwrap();
    let major = crate::support::text(&version.stdout).split('.').next().unwrap().to_owned();
    project.write("Game.csproj", format!(r#"<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net{major}.0</TargetFramework></PropertyGroup>{target}</Project>"#));
    project.write("nuget.config", "<configuration><packageSources><clear/></packageSources></configuration>");
}

#[test]
fn a_csharp_build_lists_its_errors_and_warnings() {
    let project = Project::empty();
    let mut didi = project.serve(&[]);
    didi.refused(CSHARP, json!({}), "not_found");
    dotnet_project(&project, "");
    let mut build = |body: &str| {
        project.write("src/Player.cs", format!("class Player {{\n  void Run() {{ {body} }}\n}}\n"));
        didi.ok(CSHARP, json!({ "timeout_seconds": 170 }))
    };
    let failed = build("Jump();");
    let error = &failed["diagnostics"][0];
    assert_eq!(
        [&failed["success"], &error["path"], &error["line"], &error["code"]],
        [&json!(false), &json!("res://src/Player.cs"), &json!(2), &json!("CS0103")]
    );
    let built = build("int unused;");
    assert_eq!(
        [&built["success"], &built["projects_built"], &built["warning_count"]],
        [&json!(true), &json!(1), &json!(1)],
        "{built:#}"
    );

    let mut command = project.didi_command(&[]);
    command.env("PATH", "").env_remove("DOTNET_BIN");
    assert!(
        Mcp::start(command).initialized().refused(CSHARP, json!({}), "toolchain_unavailable")["restart_with"]
            .is_string()
    );
}

#[test]
fn a_launch_builds_what_has_changed_and_a_release_is_godots() {
    let project = Project::of(&[
        ("a.tscn", "[gd_scene format=3]\n[node name=\"A\" type=\"Node\"]\n"),
        ("A.cs", "class A { void }"),
    ]);
    let note = r#"<Target Name="Note" BeforeTargets="Build"><WriteLinesToFile File=".builds" Lines="$(Configuration)"/></Target>"#;
    dotnet_project(&project, note);
    let mut didi = project.serve(&[]);
    let launch = json!({ "scene_path": "res://a.tscn", "extra_args": ["--quit"], "timeout_seconds": 120 });
    let refusal = didi.refused("runtime_launch", launch.clone(), "build_failed");
    assert!(refusal["message"].as_str().unwrap().contains("res://A.cs:1"), "{refusal}");

    project.write("A.cs", "class A {}");
    for _ in 0..2 {
        didi.expect("runtime_launch", launch.clone(), json!({ "success": true }));
    }
    didi.expect(CSHARP, json!({ "configuration": "Release", "timeout_seconds": 170 }), json!({ "success": true }));
    assert_eq!(Vec::from_iter(project.read(".builds").lines()), ["Debug", "ExportRelease"]);
}

/// A build that starts a process of its own, and waits for it.
fn endless_build(project: &Project) -> PathBuf {
    let program = stand_in(project.root.join("wait"), json!({ "stays": true }));
    let step = format!(r#"<Exec Command="&quot;{}&quot;"/>"#, program.display());
    dotnet_project(project, &format!(r#"<Target Name="Wait" BeforeTargets="Restore">{step}</Target>"#));
    program
}

#[test]
fn a_task_reports_progress_and_its_cancel_kills_the_whole_tree() {
    let project = Project::empty();
    let waiter = endless_build(&project);
    let mut didi = Mcp::start(project.didi_command(&[]));
    let meta = json!({ "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "extensions": { "io.modelcontextprotocol/tasks": {} } },
    } });
    let mut ask = |method: &str, params: Value| didi.request(method, with(&meta, params));
    let task = ask("tools/call", json!({ "name": CSHARP, "arguments": { "timeout_seconds": 600 } }))["result"].take();
    assert_eq!((&task["resultType"], &task["status"]), (&json!("task"), &json!("working")), "{task:#}");
    let id = json!({ "taskId": task["taskId"] });
    let pid = pids_of(&waiter)[0];
    eventually("progress", || ask("tasks/get", id.clone())["result"]["statusMessage"].as_str().map(drop));
    ask("tasks/cancel", id.clone());
    assert_eq!(ask("tasks/get", id)["result"]["status"], "cancelled");
    wait_for_end(&pid);
    assert_eq!(ask("tasks/get", json!({ "taskId": "none" }))["error"]["code"], -32602);
}

#[test]
fn a_job_is_polled_by_its_request_id_and_ends_with_its_server() {
    let project = Project::empty();
    let waiter = endless_build(&project);
    let mut didi = project.serve(&[]);
    let build = json!({ "request_id": "first-build", "timeout_seconds": 600 });
    let started = didi.ok(CSHARP, build.clone());
    let pid = pids_of(&waiter)[0];
    assert_eq!((&started["status"], &started["follow_up"][0]["tool"]), (&json!("working"), &json!(CSHARP)));
    assert_eq!(didi.ok(CSHARP, build.clone())["job"]["job_id"], started["job"]["job_id"]);
    didi.refused(CSHARP, with(&build, json!({ "configuration": "Release" })), "request_id_conflict");
    didi.finish();
    wait_for_end(&pid);
}

#[test]
fn an_editor_without_csharp_says_so_and_attaches_none() {
    let mut stage = crate::support::Stage::new("Node2D");
    let status = stage.expect(
        "csharp_status",
        json!({}),
        json!({ "can_run_csharp": false, "engine_supports_csharp": false, "engine_asked": "editor" }),
    );
    assert!(status["dotnet_version"].is_string() && status["reasons"].as_array().unwrap().len() == 2, "{status}");
    let script = json!({ "script_path": "res://scratch/Hero.cs", "base_class": "Node2D" });
    let written = stage.ok("create_csharp_script", script.clone());
    assert!(written["warning"].as_str().unwrap().contains(status["reasons"][0].as_str().unwrap()), "{written}");
    assert!(stage.project().read("scratch/Hero.cs").contains("public partial class Hero : Node2D"));
    stage.refused("create_csharp_script", script, "already_exists");
    stage.refused("create_csharp_script", json!({ "script_path": "res://my hero.cs" }), "invalid_arguments");
    stage.refused(
        "script_attach_to_node",
        json!({ "target_node": ".", "script_path": "res://scratch/Hero.cs" }),
        "csharp_unavailable",
    );
    assert!(
        stage.call("scene_set_property", crate::support::write(".", "script", json!("res://scratch/Hero.cs"))).is_err()
    );
    assert_eq!(stage.get(".", "script"), json!(null));

    let project = Project::empty();
    project.serve(&[]).expect(
        "csharp_status",
        json!({}),
        json!({ "engine_supports_csharp": false, "engine_asked": "executable" }),
    );
}
