@tool
extends Node
## A run of `didi record`. It outlives the page that shows it, which a new theme replaces.

signal changed

const Command := preload("command.gd")
const Fields := preload("fields.gd")

## The answer of the last run, whose members are empty if it gave none.
var report := Fields.new(null)
## Why the last run gave no answer.
var failure := ""

var _command: Command


func is_running() -> bool:
	return _command != null


## What the running command last said that it is doing.
func stage() -> String:
	var said := _command.last_error_line()
	return said if said else "Starting the game."


func follow(command: Command) -> void:
	# The command has limits of its own, and the person may play for an hour.
	command.deadline_ms = INF
	command.spoke.connect(changed.emit)
	command.finished.connect(_take_report)
	_command = command
	report = Fields.new(null)
	failure = ""
	changed.emit()


func _take_report(output: String, complaint: String) -> void:
	report = Fields.new(Fields.parse(output))
	if report.text("summary").is_empty():
		failure = complaint if complaint else "The server ended without an answer."
	_command = null
	changed.emit()
