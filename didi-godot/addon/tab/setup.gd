@tool
extends Node
## A run of `didi setup` for this editor. It outlives the page that shows it.

signal changed
signal finished

const Command := preload("command.gd")
const Fields := preload("fields.gd")
const Library := preload("library.gd")
const Step := preload("step.gd")
const PLUGIN := "res://addons/didi/plugin.cfg"

var is_running := false
## What went wrong in the last run, with its fix.
var failure := ""
## What the last run did for its clients, and what the person has to do next.
var outcome := ""


## Call it before a run. The editor saves a newly ticked plugin only after a pause, and would
## ask about reloading its settings if setup were to write them first.
static func save_plugin_setting() -> void:
	if not FileAccess.get_file_as_string("res://project.godot").contains(PLUGIN):
		ProjectSettings.save()


## A library that is loaded cannot be exchanged, so an update is followed by a restart.
func follow(command: Command, should_restart: bool) -> void:
	command.finished.connect(_take_report.bind(should_restart))
	is_running = true
	forget()


func forget() -> void:
	failure = ""
	outcome = ""
	changed.emit()


func _take_report(output: String, complaint: String, should_restart: bool) -> void:
	var report := Fields.new(Fields.parse(output))
	is_running = false
	for item: Variant in Fields.items(report.member("steps")):
		var step := Step.new(Fields.new(item))
		if step.state == "fail" and failure.is_empty():
			failure = step.detail + " " + step.fix
		elif step.is_about_client():
			outcome = (step.detail + " " + step.fix).strip_edges()
	if not report.flag("ok") and failure.is_empty():
		failure = complaint if complaint else "The program ended without an answer."
	if should_restart and report.flag("ok"):
		EditorInterface.restart_editor.call_deferred()
	elif not Library.is_loaded():
		# The scan loads the library, and also lists it for the games that the editor runs.
		EditorInterface.get_resource_filesystem().scan()
	finished.emit()
