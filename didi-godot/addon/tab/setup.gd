@tool
extends Node
## A run of `didi setup` for this editor, and what the editor has to do after it.
##
## It outlives the page that shows it, which a new theme replaces.

signal changed
signal finished

const Command := preload("command.gd")
const Fields := preload("fields.gd")
const Library := preload("library.gd")
const Step := preload("step.gd")
const PLUGIN := "res://addons/didi/plugin.cfg"
const POLL_SECONDS := 0.5
## The editor ignores a request for a scan while it finishes another.
const MAX_SCANS := 4
const NOT_LOADED := "Godot has not loaded Didi's library. Choose Project > Reload Current Project."

var is_running := false
## What went wrong in the last run, with its fix.
var failure := ""
## What the last run did for its client, and what the person has to do next.
var outcome := ""

var _should_restart := false
var _scans := 0
var _timer := Timer.new()


func _init() -> void:
	_timer.one_shot = true
	_timer.timeout.connect(_take_in_library)
	add_child(_timer)


## Call it before a run. The editor saves a newly ticked plugin only after a pause, and would
## ask about reloading its settings if setup were to write them first.
static func save_plugin_setting() -> void:
	if not FileAccess.get_file_as_string("res://project.godot").contains(PLUGIN):
		ProjectSettings.save()


## A library that is loaded cannot be exchanged, so an update is followed by a restart.
func follow(command: Command, should_restart: bool) -> void:
	command.finished.connect(_take_report)
	is_running = true
	_should_restart = should_restart
	_scans = 0
	forget()


func forget() -> void:
	failure = ""
	outcome = ""
	changed.emit()


func _take_report(output: String, complaint: String) -> void:
	var report := Fields.new(Fields.parse(output))
	for item: Variant in Fields.items(report.member("steps")):
		var step := Step.new(Fields.new(item))
		if step.state == "fail" and failure.is_empty():
			failure = step.detail + " " + step.fix
		elif step.is_about_client() and step.state == "unchanged":
			outcome = "Start %s in this project, or restart it if it is running." % step.title
		elif step.is_about_client():
			outcome = (step.detail + " " + step.fix).strip_edges()
	if report.flag("ok"):
		_timer.start(POLL_SECONDS)
		return
	if failure.is_empty():
		failure = complaint if complaint else "The program ended without an answer."
	_finish()


## It takes a scan, which both loads the library and lists it for the games that the editor runs.
func _take_in_library() -> void:
	var files := EditorInterface.get_resource_filesystem()
	if _should_restart:
		_finish()
		EditorInterface.restart_editor()
	elif Library.is_loaded():
		_finish()
	elif files.is_scanning():
		_timer.start(POLL_SECONDS)
	elif _scans < MAX_SCANS:
		_scans += 1
		files.scan()
		_timer.start(POLL_SECONDS)
	else:
		failure = NOT_LOADED
		_finish()


func _finish() -> void:
	is_running = false
	finished.emit()
