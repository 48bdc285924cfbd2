@tool
extends Node
## The didi program: where it is, and what its doctor says of this project.

signal changed

const Command := preload("command.gd")
const Fields := preload("fields.gd")
const Preferences := preload("preferences.gd")
const Recorder := preload("recorder.gd")
const PROGRAM := "res://addons/didi/bin/didi"
const FRESH_MS := 30_000
const CLIENTS: Dictionary[String, String] = {
	"claude-code": "Claude Code",
	"claude-desktop": "Claude Desktop",
	"cursor": "Cursor",
	"vscode": "VS Code",
	"codex": "Codex",
}

## Empty if there is none to be found.
var path := ""
## Empty until the doctor has answered.
var version := ""
var build_id := ""
var steps: Array[Step] = []
## Why the program gave no answer, if it gave none.
var failure := ""
var recorder := Recorder.new()

var _checkup: Command
var _checked_at_ms := -FRESH_MS


class Step:
	var name: String
	var title: String
	var state: String
	var detail: String
	var fix: String

	func _init(fields: Fields) -> void:
		name = fields.text("step")
		title = fields.text("title")
		state = fields.text("state")
		detail = fields.text("detail")
		fix = fields.text("fix")

	func is_faulty() -> bool:
		return state in ["warn", "fail"]


func _init() -> void:
	add_child(recorder)
	recorder.changed.connect(changed.emit)


static func project_path() -> String:
	return ProjectSettings.globalize_path("res://").trim_suffix("/")


static func steps_of(report: Fields) -> Array[Step]:
	var read: Array[Step] = []
	for item: Variant in Fields.items(report.member("steps")):
		read.append(Step.new(Fields.new(item)))
	return read


func is_checking() -> bool:
	return _checkup != null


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
	path = _locate()
	if FileAccess.file_exists(path):
		_checkup = run(["doctor"])
		_checkup.finished.connect(_take_report)
		changed.emit()
	else:
		_take_report("", "There is no such file.")


## Runs a command of the program on this project, for an answer in JSON.
func run(arguments: PackedStringArray) -> Command:
	var command := Command.new(path, arguments + PackedStringArray(["-p", project_path(), "--json"]))
	add_child(command)
	return command


func _take_report(output: String, complaint: String) -> void:
	var report := Fields.new(Fields.parse(output))
	var program := Fields.new(report.member("server"))
	version = program.text("version")
	build_id = program.text("build_id")
	steps = steps_of(report)
	failure = ""
	if version.is_empty():
		failure = complaint.get_slice("\n", 0).left(300) if complaint else "It is not Didi's server."
	_checkup = null
	changed.emit()


func _locate() -> String:
	if Preferences.server_path():
		return Preferences.server_path()
	var is_windows := OS.has_feature("windows")
	var own := ProjectSettings.globalize_path(PROGRAM + (".exe" if is_windows else ""))
	if FileAccess.file_exists(own):
		return own
	for folder: String in OS.get_environment("PATH").split(";" if is_windows else ":", false):
		var candidate := folder.path_join("didi.exe" if is_windows else "didi")
		if folder.is_absolute_path() and FileAccess.file_exists(candidate):
			return candidate
	return ""
