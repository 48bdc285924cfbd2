@tool
extends Node
## What the didi program says of this project, and the commands that the tab has it run.

signal changed

const Command := preload("command.gd")
const Fields := preload("fields.gd")
const Library := preload("library.gd")
const Program := preload("program.gd")
const Recorder := preload("recorder.gd")
const Setup := preload("setup.gd")
const Step := preload("step.gd")
const FRESH_MS := 30_000
## Long enough for a library that has just been loaded to listen, in an editor in the background.
const START_SECONDS := 0.5

var program := Program.new()
## Empty until the doctor has answered.
var version := ""
var build_id := ""
var steps: Array[Step] = []
## Every client that the program can configure. The likeliest comes first.
var clients: Array[Client] = []
var recorder := Recorder.new()
var setup := Setup.new()

var _checkup: Command
var _checked_at_ms := -FRESH_MS
var _started := Timer.new()


class Client:
	var name: String
	var title: String
	## Whether it has an entry for this project.
	var is_configured: bool

	func _init(fields: Fields) -> void:
		name = fields.text("name")
		title = fields.text("title")
		is_configured = fields.member("configured") == true


func _init() -> void:
	for child: Node in [recorder, setup, _started]:
		add_child(child)
	recorder.changed.connect(changed.emit)
	setup.changed.connect(changed.emit)
	setup.finished.connect(check)
	_started.one_shot = true
	_started.timeout.connect(check)
	GDExtensionManager.extensions_reloaded.connect(_on_extensions_reloaded)


static func project_path() -> String:
	return ProjectSettings.globalize_path("res://").trim_suffix("/")


func is_checking() -> bool:
	return _checkup != null or not _started.is_stopped()


## Whether the addon that this editor runs differs from the one inside the program.
func is_addon_outdated() -> bool:
	var addon := step("addon")
	return Library.is_loaded() and addon != null and addon.is_faulty()


## Null if the doctor has no such step.
func step(step_name: String) -> Step:
	for found: Step in steps:
		if found.name == step_name:
			return found
	return null


func check_if_stale() -> void:
	if Time.get_ticks_msec() - _checked_at_ms >= FRESH_MS:
		check()


## Looks for the program, and asks its doctor. [signal changed] follows at once, and at the answer.
func check() -> void:
	if _checkup:
		_checkup.free()
		_checkup = null
	_checked_at_ms = Time.get_ticks_msec()
	program = Program.new()
	program.locate()
	if program.fault:
		_take_report("", "")
		return
	_checkup = run(["doctor"])
	_checkup.finished.connect(_take_report)
	changed.emit()


## Runs a command of the program on this project, for an answer in JSON.
func run(arguments: PackedStringArray) -> Command:
	var all := arguments + PackedStringArray(["-p", project_path(), "--json"])
	var command := Command.new(program.path, all)
	add_child(command)
	return command


## Does all that is still to be done before [param client] can work in this editor.
func connect_client(client: Client) -> void:
	var arguments := PackedStringArray(["--client", client.name, "--godot", OS.get_executable_path()])
	# That is for the Dashboard to update, since it takes a restart.
	if is_addon_outdated():
		arguments.append("--config-only")
	setup.follow(_run_setup(arguments), false)


## It also renews the entries of the clients that are set up, and adds no other client.
func update_addon() -> void:
	var arguments := PackedStringArray(["--client", "none"])
	for client: Client in clients:
		if client.is_configured:
			arguments.append_array(["--client", client.name])
	setup.follow(_run_setup(arguments), true)


func _run_setup(arguments: PackedStringArray) -> Command:
	Setup.save_plugin_setting()
	return run(PackedStringArray(["setup", "--for-editor", str(OS.get_process_id())]) + arguments)


func _on_extensions_reloaded() -> void:
	_started.start(START_SECONDS)


func _take_report(output: String, complaint: String) -> void:
	var report := Fields.new(Fields.parse(output))
	var server := Fields.new(report.member("server"))
	version = server.text("version")
	build_id = server.text("build_id")
	steps.clear()
	for item: Variant in Fields.items(report.member("steps")):
		steps.append(Step.new(Fields.new(item)))
	if version:
		_checkup = run(["setup", "--list-clients"])
		_checkup.finished.connect(_take_clients)
	else:
		_take_clients("", complaint)


func _take_clients(output: String, complaint: String) -> void:
	clients.clear()
	for item: Variant in Fields.items(Fields.parse(output)):
		clients.append(Client.new(Fields.new(item)))
	if clients.is_empty() and program.fault.is_empty():
		var first_line := complaint.get_slice("\n", 0).left(300)
		program.fail(first_line if first_line else "It is not Didi's server.")
	_checkup = null
	changed.emit()
