@tool
extends EditorPlugin
## The library serves Didi for as long as this plugin is enabled.

const ExportFilter := preload("export_filter.gd")
const EXTENSION := "res://addons/didi/didi.gdextension"

var _export_filter := ExportFilter.new()


func _enter_tree() -> void:
	add_export_plugin(_export_filter)
	if not GDExtensionManager.is_extension_loaded(EXTENSION):
		push_warning("Didi's library is not loaded. Close the editor and run `didi setup` here.")


func _exit_tree() -> void:
	remove_export_plugin(_export_filter)
