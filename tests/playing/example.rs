use std::fs;

use walkdir::WalkDir;

use crate::support::{DIDI, PYTHON, Project, repository, text};

#[test]
fn the_tour_runs() {
    let project = Project::empty();
    let run = project
        .command(PYTHON)
        .arg(repository().join("examples/tour.py"))
        .arg(DIDI)
        .arg(project.outside("tour.png"))
        .output()
        .unwrap();
    assert!(fs::read(project.outside("tour.png")).is_ok_and(|picture| picture.starts_with(b"\x89PNG")), "{run:?}");
    let printed = text(&run.stdout);
    assert!(
        run.status.success() && printed.contains("+radius = 24.0") && printed.contains("-[node name=\"Hedge\""),
        "{run:?}"
    );
}

#[test]
fn the_game_can_be_played_to_its_end_and_every_script_is_typed() {
    let project = Project::game();
    project.run_godot(&["--import"]);
    let played =
        project.run_godot(&["--script", "res://fixtures/play.gd", "--fixed-fps", "60", "--quit-after", "5000"]);
    let reached: Vec<_> = played.lines().filter_map(|line| line.strip_prefix("REACHED ")).collect();
    assert_eq!(reached, ["Menu", "Meadow", "Tower", "Menu"]);

    let strict = ["untyped_declaration", "unsafe_method_access", "unsafe_property_access", "unsafe_call_argument"];
    let strict = strict.map(|warning| format!("gdscript/warnings/{warning}=2\n")).concat();
    project.write("project.godot", format!("{}\n[debug]\n{strict}", project.read("project.godot")));
    // The engine spares addons its warnings, so they are checked as copies.
    let addon = WalkDir::new(project.root.join("addons/didi")).max_depth(1);
    for file in addon.into_iter().chain(WalkDir::new(repository().join("didi-tools/src"))).flatten() {
        // The lobby is a template, and the photographer's files are parts of one script.
        let is_whole = file.file_name() != "lobby.gd" && !file.path().iter().any(|name| name == "photographer");
        if file.path().extension().is_some_and(|extension| extension == "gd") && is_whole {
            fs::copy(file.path(), project.root.join(file.file_name())).unwrap();
        }
    }
    project.write("photographer.gd", didi_tools::vision::PHOTOGRAPHER_SOURCE);
    let names = project.root.read_dir().unwrap().flatten().map(|file| file.file_name().into_string().unwrap());
    let scripts: Vec<_> = names.filter(|name| name.ends_with(".gd")).collect();
    assert!(scripts.contains(&"log_tap.gd".into()) && scripts.contains(&"level.gd".into()));
    for script in scripts {
        project.run_godot(&["--check-only", "--script", &script]);
    }
}
