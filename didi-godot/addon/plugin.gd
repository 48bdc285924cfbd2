@tool
extends EditorPlugin
## The library serves Didi for as long as this plugin is enabled.

const ExportFilter := preload("export_filter.gd")
const HaltWatch := preload("halt_watch.gd")
const EXTENSION := "res://addons/didi/didi.gdextension"

var _export_filter := ExportFilter.new()
var _halt_watch := HaltWatch.new()


func _enter_tree() -> void:
	add_export_plugin(_export_filter)
	add_debugger_plugin(_halt_watch)
	if not GDExtensionManager.is_extension_loaded(EXTENSION):
		push_warning("Didi's library is not loaded. Close the editor and run `didi setup` here.")


func _exit_tree() -> void:
	remove_export_plugin(_export_filter)
	remove_debugger_plugin(_halt_watch)


func _process(_delta: float) -> void:
	_halt_watch.tell_halted_games()
