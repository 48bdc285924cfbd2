//! What `didi test` writes about failures: its page, in a real browser, and shrunk scenarios.

use std::fs;

use serde_json::{Value, json};

use crate::{
    control_room::browser::Browser,
    support::{Project, text},
};

const HOSTILE: &str = r#""></title></svg></pre></style><img src=x onerror="document.title='owned'"><script>document.title='owned'</script>&lt;"#;
/// A node's name cannot have quotes, dots or slashes.
const HOSTILE_NODE: &str = "<img src=x onerror=alert(1)>";

fn save(project: &Project, name: &str, scenario: Value) {
    project.write(&format!("tests/{name}.scenario.json"), scenario.to_string());
}

fn open_report(project: &Project) -> (Browser, String) {
    let file = project.outside("report/index.html");
    let run = project.didi(&["test", "--html", file.to_str().unwrap()]);
    assert_eq!(run.status.code(), Some(1), "{run:?}");
    let page = fs::read_to_string(file).unwrap();
    let mut browser = Browser::open(project, &page);
    browser.set_width(1100);
    browser.evaluate("Promise.all([...document.images].map(image => image.decode()))");
    (browser, page)
}

fn texts(browser: &mut Browser, selector: &str) -> Vec<String> {
    let script = format!("[...document.querySelectorAll({selector:?})].map(element => element.textContent)");
    serde_json::from_value(browser.evaluate(&script)).unwrap()
}

/// With `DIDI_PICTURES`, the page is saved in that folder.
fn look(browser: &mut Browser, name: &str) {
    if let Ok(folder) = std::env::var("DIDI_PICTURES") {
        fs::write(format!("{folder}/report-{name}.png"), browser.screenshot()).unwrap();
    }
}

#[test]
fn the_page_explains_a_failure_that_has_no_trace_of_its_own() {
    let project = Project::arena();
    let mut steps = Vec::new();
    for _ in 0..150 {
        steps.push(json!({ "kind": "press", "action": "ui_right", "frames": 1 }));
        steps.push(json!({ "kind": "wait", "frames": 1 }));
    }
    let arrives = "$Runner.position.x > $Ball.position.x and not $Runner.is_on_wall()";
    steps.push(json!({ "kind": "assert", "expression": arrives, "label": "passes the ball" }));
    steps.push(json!({ "kind": "wait" }));
    save(&project, "long", json!({ "steps": steps }));
    save(&project, "fine", json!({ "steps": [{ "kind": "assert", "expression": "visible" }] }));
    let (mut browser, page) = open_report(&project);

    assert_eq!(texts(&mut browser, "h1"), ["1 of 2 scenarios failed"]);
    assert_eq!(texts(&mut browser, ".passes li span:first-child"), ["tests/fine.scenario.json"]);
    let traced = ["$Runner.position.x", "$Ball.position.x", "$Runner.is_on_wall()"];
    assert_eq!(texts(&mut browser, ".timeline .title code"), traced);
    assert_eq!(texts(&mut browser, ".range span")[..2], ["170", "20"]);
    assert!(browser.evaluate("document.querySelector('polyline').points.length").as_u64().unwrap() > 200);
    assert!(texts(&mut browser, ".steps .broken")[0].contains("passes the ball"));
    assert_eq!(texts(&mut browser, ".steps li").len(), 301);
    assert_eq!(texts(&mut browser, ".note"), [""; 0]);

    let captions = texts(&mut browser, "figcaption");
    assert!(captions.len() == 7 && captions[6].ends_with("At the end, frame 300"), "{captions:?}");
    assert_eq!(browser.evaluate("new Set([...document.images].map(image => image.src)).size > 5"), true);
    assert!(page.len() < 400_000, "{}", page.len());
    let screenshot = image::open(project.root.join(".didi/screenshots/tests/long.png")).unwrap().into_rgba8();
    assert_eq!(screenshot.get_pixel(170, 170).0, [255, 0, 0, 255]);

    let background = "getComputedStyle(document.body).backgroundColor";
    browser.set_color_scheme("light");
    let light = browser.evaluate(background);
    look(&mut browser, "light");
    browser.set_color_scheme("dark");
    assert_ne!(browser.evaluate(background), light);
    look(&mut browser, "dark");
    browser.set_width(400);
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
    look(&mut browser, "narrow");
}

#[test]
fn the_projects_text_stays_text() {
    let project = Project::arena();
    let script = format!(
        "extends Node2D\n\nsignal met(who: Node)\n\nvar motto := \"\"\n\n\nfunc _process(_delta):\n\
        \tif Engine.get_process_frames() == 5:\n\t\tmotto = '''{HOSTILE}'''\n\t\tmet.emit(get_child(0))\n\
        \tif Engine.get_process_frames() == 20:\n\t\tcomplain()\n\n\n\
        func complain():\n\tprint(motto)\n\tpush_error(motto) # {HOSTILE}\n"
    );
    project.write("rude.gd", script);
    let scene = format!(
        "[gd_scene format=3]\n[ext_resource type=\"Script\" path=\"res://rude.gd\" id=\"1\"]\n\
        [node name=\"Rude\" type=\"Node2D\"]\nscript = ExtResource(\"1\")\n\
        [node name=\"{HOSTILE_NODE}\" type=\"Node\" parent=\".\"]\n"
    );
    project.write("rude.tscn", scene);
    let trace = json!([{ "expression": "motto", "name": HOSTILE }, "met"]);
    let steps = json!([{ "kind": "wait", "frames": 30, "label": HOSTILE }]);
    save(&project, "<b>&'rude", json!({ "scene_path": "rude.tscn", "trace": trace, "steps": steps }));
    project.write("tests/torn.scenario.json", json!({ HOSTILE: 1 }).to_string());
    let (mut browser, _) = open_report(&project);
    look(&mut browser, "hostile");

    assert_eq!(texts(&mut browser, "article h2"), ["tests/<b>&'rude.scenario.json", "tests/torn.scenario.json"]);
    for selector in [".message", ".steps b", ".title code", ".culprit", ".output pre", ".strip text", ".strip title"] {
        assert!(texts(&mut browser, selector).iter().any(|text| text.contains(HOSTILE)), "{selector}");
    }
    assert!(texts(&mut browser, ".strip text").contains(&HOSTILE_NODE.into()));
    assert!(texts(&mut browser, ".culprit")[0].starts_with("18\tpush_error(motto)"));
    assert!(texts(&mut browser, ".error p").contains(&"called from res://rude.gd:13 in _process".into()));
    assert_eq!(texts(&mut browser, "script, [onerror], h2 b, img:not([src^='data:image/'])"), [""; 0]);

    // The policy would stop a script even if one got in.
    let smuggle = "const script = document.createElement('script');
        script.textContent = `document.title = 'owned'`;
        document.body.append(script);
        document.title";
    assert_eq!(browser.evaluate(smuggle), "2 of 2 scenarios failed · my gäme");
}

#[test]
fn the_page_is_truthful_about_a_crash_and_a_failure_that_does_not_repeat() {
    let project = Project::arena();
    let crash = json!([
        { "kind": "wait", "frames": 10 },
        { "kind": "set", "target_node": "/root/Arena", "property_name": "trouble", "value": "quit" },
        { "kind": "wait", "frames": 10 },
        { "kind": "assert", "expression": "ticks == 20" },
    ]);
    save(&project, "ends", json!({ "steps": crash }));
    project.replace("arena.gd", "var clicks := 0", "var clicks := int(DisplayServer.get_name() != \"headless\")");
    let headless_only = json!([{ "kind": "wait", "frames": 5 }, { "kind": "assert", "expression": "clicks == 1" }]);
    save(&project, "fickle", json!({ "steps": headless_only }));
    let (mut browser, _) = open_report(&project);
    look(&mut browser, "doubtful");

    assert!(texts(&mut browser, "#failure-1 .note").concat().contains("the values stop before that step"));
    assert_eq!(texts(&mut browser, "#failure-1 .range span"), ["10", "0"]);
    assert!(texts(&mut browser, "#failure-2 .note").concat().contains("did not fail in the same way"));
    // The values are those of a run like the one that failed.
    assert_eq!(texts(&mut browser, "#failure-2 .title + .strip text"), ["0"]);
    assert!(!project.root.join(".didi/screenshots/tests/fickle.png").exists());
}

#[test]
fn a_failed_scenario_is_shrunk_into_a_file_beside_it() {
    let project = Project::arena();
    let press = |action| json!({ "kind": "press", "action": action, "frames": 3 });
    let never_jumps = json!({ "kind": "assert", "expression": "jumps.is_empty()" });
    save(&project, "jumpy", json!({ "steps": [press("ui_left"), press("jump"), press("ui_right"), never_jumps] }));
    let printed = text(&project.didi(&["test", "--shrink"]).stdout);
    assert!(printed.contains("Shrunk from 3 events to 1, and from 9 frames"), "{printed}");
    let shrunk = project.read("tests/jumpy.shrunk.scenario.json");
    assert!(shrunk.contains("\"jump\"") && !shrunk.contains("ui_left"), "{shrunk}");

    let printed = text(&project.didi(&["test", "--shrink"]).stdout);
    assert!(printed.contains("0 passed, 2 failed") && printed.contains("Delete it to shrink again."), "{printed}");
    assert_eq!(fs::read_dir(project.root.join("tests")).unwrap().count(), 2);
}
