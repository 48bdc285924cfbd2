use proptest::{
    prelude::*,
    test_runner::{Config, TestRunner},
};
use serde_json::{Value, json};

use super::Arena;
use crate::support::{Mcp, Project, Stage, eventually};

/// What the vault's code and the game's dice have done, and all that an expression could have written.
fn traces(game: &mut Arena) -> Value {
    let code = "var vault = node.get_node('Vault')\n\
                seed(1)\n\
                return [vault.marks, vault.plain, vault.items, vault.loot.size(), vault.dice.state, node.rolls, tree.get_node_count(), tree.paused]";
    game.confirmed("exec_gdscript", json!({ "code": code }))["value"].take()
}

fn dice_are_untouched(game: &mut Arena) -> bool {
    game.confirmed("exec_gdscript", json!({ "code": "var next = randi()\nseed(1)\nreturn next == randi()" }))["value"]
        == true
}

#[test]
fn an_expression_sees_the_game() {
    let mut game = Arena::in_lockstep();
    let before = traces(&mut game);
    for (expression, value) in [
        ("title", json!("Arena")),
        ("[Control.PRESET_CENTER, process_mode == Node2D.PROCESS_MODE_INHERIT]", json!([8, true])),
        ("node.get('position').x + self.ticks", json!(0.0)),
        ("Globals.lives * 2 ** 3 % 5", json!(4)),
        ("mode == Mode.CALM and not $Runner.is_on_floor()", json!(true)),
        ("tree.get_node_count_in_group('heroes')", json!(1)),
        ("tree.get_first_node_in_group(&'heroes').global_position", json!({ "x": 20.0, "y": 100.0 })),
        ("%Runner.position.distance_to(Vector2.ZERO + Vector2(20, 96))", json!(4.0)),
        ("get_node('/root/Arena/Menu/Go').text.to_upper()", json!("GO")),
        (
            "[$Vault.plain, $Vault.inner.plain, $Embedded.depth, $Vault.items[-1], $Vault.loot.gold]",
            json!([7, 8, 4, 2, 5]),
        ),
        (
            "$Vault.loot",
            json!({ "gold": 5, "owner": { "type": "Control", "name": "Vault", "path": "/root/Arena/Vault" } }),
        ),
        ("{$Vault.inner: $Vault.lambda}", json!({ "{\"type\":\"RefCounted\"}": { "type": "Callable" } })),
        ("[is_instance_valid($Vault.gone), $Vault.gone, nobody == null]", json!([false, null, true])),
        ("'a' if 2 in $Vault.items else $Nobody", json!("a")),
        ("'\\x41\\t'.repeat(2).size() if false else 'ab'.repeat(2).count('a')", json!(2)),
        ("'abc'.size() + {'a': 1}.size()", json!(4)),
        (
            "[get_tree().paused, get_viewport().size.x, len(rolls), Input.is_action_pressed('jump'), rolls.slice(0, 2, 0)]",
            json!([false, 320, 2, false, []]),
        ),
        ("max(1, 0x10, -1_000) / 2.0", json!(8.0)),
    ] {
        assert_eq!(game.eval(expression), value, "{expression}");
    }
    assert_eq!(traces(&mut game), before);
    let misspelt = game.refused("eval_gdscript", json!({ "expression": "tikcs" }), "expression_failed");
    assert_eq!(misspelt["did_you_mean"], "ticks");
}

#[test]
fn a_getter_fails_where_the_engine_would_answer_with_a_default() {
    let mut game = Arena::in_lockstep();
    assert_eq!(game.eval("$Runner.get_collision_layer_value(2)"), false);
    let asked = json!({ "expression": "$Runner.get_collision_layer_value(33)" });
    let refusal = game.call("eval_gdscript", asked).unwrap_err();
    assert_eq!(refusal["data"]["code"], "expression_failed", "{refusal}");
    assert!(refusal["message"].as_str().unwrap().contains("between 1 and 32"), "{refusal}");
    assert!(refusal["data"]["beside"]["engine_diagnostics"].is_null(), "{refusal}");
    assert_eq!(game.eval("$Runner.get_collision_layer_value(1)"), true);

    let output = game.ok("runtime_read_output", json!({}));
    let stopped = game.ok("runtime_stop", json!({}));
    for answer in [output, stopped] {
        assert!(!answer.to_string().contains("between 1 and 32"), "{answer}");
    }
}

#[test]
fn no_expression_runs_code_or_changes_state() {
    let mut game = Arena::in_lockstep();
    let before = traces(&mut game);
    let writes = "plain = 1 | plain += 1 | set('plain', 1) | set_deferred('plain', 1) | set_meta('a', 1) | queue_free() | free() \
        | items.append(1) | items.sort() | items.pop_back() | loot.clear() | loot.get_or_add('a') | tree.quit() | tree.set_pause(true) \
        | add_to_group('a') | Engine.set_time_scale(2) | Input.action_press('jump') | create_tween() | get_script().mark() | plain; plain = 1 | var a = 1";
    let dice = "randi() | seed(2) | items.pick_random() | items.shuffle() | dice.randf() | dice.randi() \
        | NavigationServer2D.map_get_random_point(get_world_2d().navigation_map, 1, true) | 'aaaa'.match('*a*b')";
    let calls = "count_marks() | call('mark') | callv('mark', []) | call_deferred('mark') | action.call() | action() | (lambda)() \
        | items.map(action) | items.any(lambda) | emit_signal('ready') | ready.emit() | notification(13) | propagate_call('mark') \
        | tree.call_group('heroes', 'free') | func(): return 1 | await ready | get_rect() | get_minimum_size() | duplicate()";
    let getters = "inline | named | node.inline | node['named'] | get('inline') | inner.hidden | magic | get('magic/deep') \
        | 'inline' in node | get_indexed('inline') | get_property_list() | box.content_margin_left | box.get_minimum_size() | get_indexed('plain') | get_tooltip()";
    let texts = "str(node) | str([node]) | str(inner) | '%s' % node | '%s' % [inner] | '{0}'.format([node]) | ','.join([node]) \
        | to_string() | var_to_str(node) | 'a' + node | StringName(node) | has_meta(node) | 'a'.contains(node) | loot[inner] | node[inner]";
    let world = "OS.execute('true', []) | Engine.get_singleton('OS') | OS.get_environment('HOME') | DisplayServer.clipboard_get() | load('res://vault.gd') | preload('res://vault.gd') | instance_from_id(1) \
        | str_to_var('1') | bytes_to_var_with_objects([]) | Node.new() | Callable(node, 'mark') | print(1) | FileAccess.open('a', 2)";
    let crashes = "1 / 0 | (-9223372036854775807 - 1) / -1 | (-9223372036854775807 - 1) % -1 | Vector2i(-2147483648, 0) / -1 \
        | Vector2i(1, 1) / 4294967296 | 'ab'.repeat(1000000) | 'a'.repeat(1000).repeat(1e9) | cycle | gone.name | [].back() | get_child(9)";
    for expression in [writes, dice, calls, getters, texts, world, crashes].iter().flat_map(|list| list.split(" | ")) {
        let refusal = game
            .call("eval_gdscript", json!({ "expression": expression, "context_node": "Vault" }))
            .expect_err(expression);
        assert!(
            refusal["code"].as_u64() < Some(500) && refusal["data"]["beside"]["engine_diagnostics"].is_null(),
            "{expression}: {refusal}"
        );
    }
    assert!(dice_are_untouched(&mut game));
    assert_eq!(traces(&mut game), before);
    game.get("Vault", "inline");
    assert_ne!(traces(&mut game), before, "the vault does notice");
}

/// `PROPTEST_CASES` sets how many.
#[test]
fn nor_does_any_that_is_made_up() {
    let words = |list: &'static str| prop::sample::select(Vec::from_iter(list.split_whitespace()));
    let members = "plain inline named inner hidden items loot owner action lambda dice box gone magic marks script position x state";
    let leaf = prop_oneof![
        words(members).prop_map(String::from),
        words(members).prop_map(|name| format!("'{name}'")),
        words("node tree Globals $'..' null true 0 1 -1 2.5 INF NAN 9223372036854775807 -2147483648 '%s' 'magic/deep' Vector2i.ONE Vector3.UP").prop_map(String::from),
    ];
    let mut methods = Vec::from_iter(didi_tools::expression::allowed::EVERYDAY_METHODS.split(' '));
    let more = "tr get_path_to get_indexed get_property_list get_script get_tooltip get_theme_color get_minimum_size \
        get_method_list is_connected duplicate to_string set call append sort map pick_random merged split mark randf";
    methods.extend(more.split(' '));
    let expression = leaf.prop_recursive(4, 24, 3, move |part| {
        let list = || prop::collection::vec(part.clone(), 0..3).prop_map(|parts| parts.join(", "));
        prop_oneof![
            (part.clone(), words(members)).prop_map(|(base, name)| format!("({base}).{name}")),
            (part.clone(), part.clone()).prop_map(|(base, key)| format!("({base})[{key}]")),
            (part.clone(), words("Node int Inner plain")).prop_map(|(base, name)| format!("(({base}) is {name})")),
            (part.clone(), prop::sample::select(methods.clone()), list())
                .prop_map(|(base, name, list)| format!("({base}).{name}({list})")),
            (words(didi_tools::expression::allowed::FUNCTIONS), list())
                .prop_map(|(name, list)| format!("{name}({list})")),
            (part.clone(), words("+ - * / % ** == < in and or << & |"), part.clone())
                .prop_map(|(left, sign, right)| format!("({left} {sign} {right})")),
            list().prop_map(|list| format!("[{list}]")),
            (part.clone(), part.clone()).prop_map(|(key, value)| format!("{{{key}: {value}}}")),
        ]
    });
    let mut game = Arena::in_lockstep();
    let before = traces(&mut game);
    let mut runner = TestRunner::deterministic();
    let mut answered = 0;
    let cases = Config::default().cases.max(5000);
    for _ in 0..cases {
        let expression = proptest::strategy::ValueTree::current(&expression.new_tree(&mut runner).unwrap());
        match game.call("eval_gdscript", json!({ "expression": expression, "context_node": "Vault" })) {
            Ok(_) => answered += 1,
            Err(refusal) => {
                assert!([400, 413, 422].contains(&refusal["code"].as_u64().unwrap()), "{expression}: {refusal}")
            }
        }
    }
    println!("{answered} of {cases} gave a value");
    assert!(answered > cases / 20 && dice_are_untouched(&mut game));
    assert_eq!(traces(&mut game), before);
}

#[test]
fn in_the_editor_it_sees_the_open_scene_and_nothing_around_it() {
    let mut stage = Stage::workshop();
    assert_eq!(
        stage.eval("[$Machine.count, friend.name, get_parent(), $Hero.get_path()]"),
        json!([1, "Hero", null, "/root/Main/Hero"])
    );
    assert_eq!(stage.eval("[$Hero is Node, get_window(), tr('Go')]"), json!([true, null, "Go"]));
    for expression in ["tree.root", "Engine.get_main_loop()"] {
        stage.refused("eval_gdscript", json!({ "expression": expression }), "expression_failed");
    }
    stage.refused("eval_gdscript", json!({ "expression": "1", "run_scripts": true }), "game_not_launched");
    assert_eq!(
        stage.refused("runtime_step", json!({}), "session_kind_rejected")["next_call"]["tool"],
        "runtime_launch"
    );
}

#[test]
fn code_runs_only_where_the_server_allows_it_and_after_confirmation() {
    let listed = Project::empty().serve(&[]).request("tools/list", json!({})).to_string();
    assert!(listed.contains("eval_gdscript") && !listed.contains("\"exec_gdscript\""));
    let launched = Arena::in_lockstep();
    // The client that has launched a private game needs no confirmation, but another does.
    let mut game = launched.project.serve(&["--allow-exec"]);
    game.refused("exec_gdscript", json!({ "code": "node.clicks = 9" }), "confirmation_required");
    let code = "for turn in 2:\n\tawait tree.process_frame\nreturn [node.clicks, '''a\n b''']";
    assert_eq!(game.confirmed("exec_gdscript", json!({ "code": code }))["value"], json!([0, "a\n b"]));
    for code in ["pass\nreturn (", "pass\nnode.nobody.free()"] {
        let token = game.ok("exec_gdscript", json!({ "code": code, "dry_run": true }))["mutation_preview"]["confirmation_token"].take();
        assert_eq!(
            game.refused("exec_gdscript", json!({ "code": code, "confirmation_token": token }), "script_error")["line"],
            2
        );
    }
}

const QUEST: &str = "class_name Quest
extends Sprite2D

const Tally := preload('res://tally.gd')

static var started := 3
static var guarded := 4:
	get:
		started += 1
		return guarded

var reads := 0
var step := Step.new()
var tally := Tally.new()
var progress: int:
	get:
		reads += 1
		return 40

class Step:
	pass

static func count() -> int:
	return started

func _ready():
	var image := Image.create_empty(2, 2, false, Image.FORMAT_RGBA8)
	image.set_pixel(1, 0, Color.RED)
	texture = ImageTexture.create_from_image(image)
	material = ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = 'shader_type canvas_item; uniform float flash;'
	material.set_shader_parameter('flash', 0.5)
	var french := Translation.new()
	french.locale = 'fr'
	french.add_message('Go', 'Allez')
	TranslationServer.add_translation(french)
	TranslationServer.set_locale('fr')
	add_child(Area2D.new(), true)

func advance(by: int) -> int:
	position.x += by
	return int(position.x)

func broken():
	return get_node_or_null('Nobody').name

func swap_soon():
	await get_tree().process_frame
	$Area2D.set_script(Tally.Guarded)
";

const TALLY: &str = "static var total := 12

class Guarded:
	extends Area2D

	@warning_ignore('native_method_override')
	func get_position():
		return Vector2.ONE
";

fn quest_project() -> Project {
    let scene = "[gd_scene format=3]\n[ext_resource type=\"Script\" path=\"res://quest.gd\" id=\"1\"]\n\
        [node name=\"Quest\" type=\"Sprite2D\"]\nscript = ExtResource(\"1\")\n";
    let project = Project::of(&[
        ("project.godot", "config_version=5\n[application]\nrun/main_scene=\"res://quest.tscn\"\n"),
        ("quest.tscn", scene),
        ("quest.gd", QUEST),
        ("tally.gd", TALLY),
        ("unused.gd", "class_name Unused\nstatic var seven := 7\nstatic func _static_init():\n\tQuest.started = 99\n"),
    ]);
    project.set_up();
    project
}

fn launch(project: &Project) -> Mcp {
    let mut didi = project.serve(&[]);
    didi.ok("runtime_launch", json!({ "lockstep": true, "timeout_seconds": 120 }));
    didi
}

fn with_scripts(expression: &str) -> Value {
    json!({ "expression": expression, "run_scripts": true })
}

#[test]
fn it_takes_the_engines_readers_static_variables_and_is() {
    let project = quest_project();
    let mut game = launch(&project);
    for (expression, value) in [
        ("material.get_shader_parameter('flash')", json!(0.5)),
        ("texture.get_image().get_pixel(1, 0) == Color.RED", json!(true)),
        ("[tr('Go'), TranslationServer.get_locale()]", json!(["Allez", "fr"])),
        (
            "[AudioServer.get_bus_name(0), Engine.time_scale, InputMap.has_action('ui_up')]",
            json!(["Master", 1.0, true]),
        ),
        ("PhysicsServer2D.area_get_shape_count($Area2D.get_rid())", json!(0)),
        (
            "[str(get_path_to($Area2D)), 'a,b'.split(',')[1], Vector2(3, 4).limit_length(10).y]",
            json!(["Area2D", "b", 4.0]),
        ),
        ("[started, Quest.started, self.started, Tally.total, tally.total]", json!([3, 3, 3, 12, 12])),
        ("[node is Node2D, node is Quest, node is Unused, node is not Control]", json!([true, true, false, true])),
        ("[step is Step, step is Quest.Step, tally is Tally, step is Tally]", json!([true, true, true, false])),
        (
            "[1 is int, 1 is float, position is Vector2, null is Node, not 'a' is String]",
            json!([true, false, true, false, false]),
        ),
    ] {
        assert_eq!(game.eval(expression), value, "{expression}");
    }
    for (expression, code) in [
        ("texture.get_image().get_pixel(2, 0)", "expression_failed"),
        ("node is Nothing", "expression_failed"),
        ("get_path_to(null)", "expression_failed"),
        ("texture.get_image().save_png('user://a.png')", "invalid_arguments"),
        ("material.duplicate()", "invalid_arguments"),
    ] {
        game.refused("eval_gdscript", json!({ "expression": expression }), code);
    }
    let misspelt = game.refused("runtime_step", json!({ "until": "is_insde_tree()" }), "invalid_arguments");
    assert_eq!(misspelt["did_you_mean"], "is_inside_tree");
}

#[test]
fn scripts_run_only_on_request() {
    let project = quest_project();
    let mut game = launch(&project);
    let reads = [
        ("progress", 40),
        ("advance(2)", 2),
        ("Quest.count()", 3),
        ("Quest.guarded", 4),
        ("get_indexed('progress')", 40),
        ("Unused.seven", 7),
    ];
    for (expression, _) in reads {
        let refusal = game.refused("eval_gdscript", json!({ "expression": expression }), "invalid_arguments");
        assert_eq!(refusal["retry_with"], json!({ "run_scripts": true }), "{refusal}");
    }
    game.refused("runtime_step", json!({ "until": "advance(1) > 3" }), "invalid_arguments");
    assert_eq!(game.eval("[reads, position.x, started]"), json!([0, 0.0, 3]));

    for (expression, value) in reads {
        game.expect("eval_gdscript", with_scripts(expression), json!({ "value": value, "read_only": false }));
    }
    assert_eq!(game.eval("[reads, position.x, started]"), json!([2, 2.0, 99]));
    game.expect("runtime_step", json!({ "until": "advance(1) == 6", "run_scripts": true }), json!({ "frames": 3 }));
    game.refused("eval_gdscript", with_scripts("broken()"), "script_error");
    game.refused("eval_gdscript", with_scripts("queue_free()"), "invalid_arguments");

    // What a name meant on one frame is not taken for granted once the node has another script.
    game.ok("eval_gdscript", with_scripts("swap_soon()"));
    let watched = game.ok("runtime_step", json!({ "until": "$Area2D.get_position().x > 0", "frames": 3 }));
    assert!(watched["condition"]["read_error"].to_string().contains("run_scripts"), "{watched}");

    let mut reader = project.serve(&["--read-only"]);
    assert_eq!(reader.eval("reads"), 2);
    reader.refused("eval_gdscript", with_scripts("progress"), "read_only");
}

#[test]
fn scripts_do_not_run_in_a_game_that_the_person_started() {
    let project = quest_project();
    project.run_godot(&["--import"]);
    let _game = project.start(project.godot_command(&[]));
    let mut didi = project.serve(&[]);
    eventually("the game", || didi.call("eval_gdscript", json!({ "expression": "reads" })).ok());
    didi.refused("eval_gdscript", with_scripts("progress"), "game_not_launched");
    didi.ok("runtime_set_paused", json!({ "paused": true }));
    didi.refused("runtime_step", json!({ "until": "progress", "run_scripts": true }), "game_not_launched");
    assert_eq!(didi.eval("reads"), 0);
}

#[test]
fn a_replay_repeats_what_an_expressions_scripts_did() {
    let project = quest_project();
    let mut game = launch(&project);
    game.ok("eval_gdscript", with_scripts("advance(50)"));
    // A headless game's picture is from a replay, which is refused if its nodes are elsewhere.
    game.look("runtime_step", json!({ "frames": 2, "strip": 2 }));
    assert_eq!(game.eval("position.x"), 50.0);
}
