//! Finding the debug adapter and the language server of the right editor.

use std::{net::TcpListener, process::Stdio};

use serde_json::json;

use crate::{
    services::debugging::Debugged,
    support::{Project, eventually},
};

#[test]
fn without_an_editor_each_says_so() {
    let project = Project::game_without_addon();
    let mut didi = project.serve(&[]);
    for status in ["debug_status", "gd_lsp_status"] {
        didi.expect(
            status,
            json!({}),
            json!({ "connected": false, "remedy": { "next_call": { "tool": "editor_launch" } } }),
        );
    }
    didi.refused("gd_diagnostics", json!({}), "not_connected");
    didi.refused("debug_launch", json!({}), "not_connected");
}

#[test]
fn an_editor_without_the_addon_is_found_beside_another() {
    let mut other = Debugged::new();
    let project = Project::empty();
    project.copy("tests/fixtures/debugged", "");
    project.write("own.gd", "var own := 1\n");
    let mut didi = project.serve(&[]);
    didi.expect("gd_lsp_status", json!({}), json!({ "connected": false }));

    // Its ports are in its settings, where only it can see them.
    let [lsp, dap] =
        [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|port| port.local_addr().unwrap().port());
    let settings = format!(
        "[gd_resource type=\"EditorSettings\" format=3]\n[resource]\nnetwork/language_server/remote_port = {lsp}\nnetwork/debug_adapter/remote_port = {dap}\n"
    );
    std::fs::create_dir_all(project.godot_settings()).unwrap();
    std::fs::write(project.godot_settings().join("editor_settings-4.5.tres"), settings).unwrap();
    let mut command = project.godot_command(&["--editor", "--quit-after", "50000"]);
    let mut editor = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    for (status, port) in [("gd_lsp_status", lsp), ("debug_status", dap)] {
        eventually(status, || (didi.ok(status, json!({}))["connected"] == true).then_some(()));
        didi.expect(status, json!({}), json!({ "editor_pid": editor.id(), "port": port }));
        other.didi.expect(status, json!({}), json!({ "editor_pid": other.editor.process.id() }));
    }
    didi.expect("gd_document_symbols", json!({ "path": "own.gd" }), json!({ "symbols": [{ "name": "own" }] }));
    // Only the addon can give its game a private user://.
    didi.refused("debug_launch", json!({}), "addon_not_installed");
    let stop = didi.confirmed("debug_launch", json!({ "user_data": "real", "timeout_seconds": 120 }));
    assert_eq!(stop["frame"]["line"], 15, "{stop}");
    other.didi.expect("debug_status", json!({}), json!({ "state": "exited" }));
    didi.ok("debug_disconnect", json!({}));

    editor.kill().unwrap();
    editor.wait().unwrap();
    eventually("the loss", || (didi.ok("gd_lsp_status", json!({}))["connected"] == false).then_some(()));
}

#[test]
fn a_port_that_another_program_holds_is_never_used() {
    let project = Project::game();
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = stranger.local_addr().unwrap().port().to_string();
    let _editor = project.start(project.godot_command(&["--editor", "--lsp-port", &port, "--dap-port", &port]));
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({}));
    for tool in ["debug_attach", "gd_diagnostics"] {
        let refused = didi.refused(tool, json!({}), "port_unavailable");
        assert!(refused["message"].as_str().unwrap().contains(&format!("(pid {})", std::process::id())), "{refused}");
    }
    stranger.set_nonblocking(true).unwrap();
    assert!(stranger.accept().is_err());
}
