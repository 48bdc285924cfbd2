@tool
extends EditorExportPlugin
## Keeps the addon out of exported games.

const FOLDER := "res://addons/didi/"
const PLUGINS := "editor_plugins/enabled"

var _extension_list := ""
var _plugins: PackedStringArray = []


# Plugins run in name order, and this one must come before "GDExtension".
func _get_name() -> String:
	return "Didi"


# An export copies the lists of extensions and plugins even where their files are skipped.
func _export_begin(_features: PackedStringArray, _debug: bool, _path: String, _flags: int) -> void:
	_extension_list = FileAccess.get_file_as_string(_list_path())
	_write_list(_extension_list.replace(FOLDER + "didi.gdextension\n", ""))
	_plugins = ProjectSettings.get_setting(PLUGINS, _plugins)
	var others := _plugins.duplicate()
	others.erase(FOLDER + "plugin.cfg")
	ProjectSettings.set_setting(PLUGINS, others)


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if path.begins_with(FOLDER):
		skip()


func _export_end() -> void:
	_write_list(_extension_list)
	ProjectSettings.set_setting(PLUGINS, _plugins)


func _list_path() -> String:
	var editor_data := EditorInterface.get_editor_paths().get_project_settings_dir()
	return editor_data.get_base_dir().path_join("extension_list.cfg")


func _write_list(text: String) -> void:
	var file := FileAccess.open(_list_path(), FileAccess.WRITE)
	if file == null or not file.store_string(text):
		push_error("Didi cannot write %s." % _list_path())
