@tool
extends EditorExportPlugin
## Keeps the addon, the project tools and the scenario files out of exported games.
##
## An export copies the lists of extensions, plugins and uids even where their files are skipped,
## so the addon is taken out of those for as long as it runs.

const LocalFiles := preload("local_files.gd")
const FOLDER := "res://addons/didi/"
const TOOLS := "res://didi_tools/"
const PLUGINS := "editor_plugins/enabled"
const EXTENSIONS := "extension_list.cfg"
const UIDS := "uid_cache.bin"

var _extension_list := ""
var _plugins: PackedStringArray = []
var _hidden_paths: Dictionary[int, String] = {}


# Plugins run in name order, and this one must come before "GDExtension".
func _get_name() -> String:
	return "Didi"


func _export_begin(_features: PackedStringArray, _debug: bool, _path: String, _flags: int) -> void:
	_extension_list = FileAccess.get_file_as_string(LocalFiles.data_file(EXTENSIONS))
	var other_extensions := Array(_extension_list.split("\n")).filter(_is_anothers)
	_write_extensions("\n".join(other_extensions))
	_plugins = ProjectSettings.get_setting(PLUGINS, _plugins)
	var others := _plugins.duplicate()
	others.erase(FOLDER + "plugin.cfg")
	ProjectSettings.set_setting(PLUGINS, others)
	_rewrite_uid_paths(_hide_path)


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if _is_ours(path) or path.ends_with(".scenario.json"):
		skip()


func _export_end() -> void:
	_write_extensions(_extension_list)
	ProjectSettings.set_setting(PLUGINS, _plugins)
	_rewrite_uid_paths(func(uid: int, path: String) -> String: return _hidden_paths.get(uid, path))


func _is_ours(path: String) -> bool:
	return path.begins_with(FOLDER) or path.begins_with(TOOLS)


func _is_anothers(extension: String) -> bool:
	return not extension.begins_with(FOLDER)


func _write_extensions(text: String) -> void:
	if FOLDER not in _extension_list:
		return
	var file := FileAccess.open(LocalFiles.data_file(EXTENSIONS), FileAccess.WRITE)
	if file == null or not file.store_string(text):
		push_error("Didi cannot write %s." % LocalFiles.data_file(EXTENSIONS))


func _hide_path(uid: int, path: String) -> String:
	if not _is_ours(path):
		return path
	_hidden_paths[uid] = path
	return "res://".rpad(path.to_utf8_buffer().size(), "_")


## Each entry keeps its place and length, because another editor may be appending to the file.
func _rewrite_uid_paths(rewrite: Callable) -> void:
	var file := FileAccess.open(LocalFiles.data_file(UIDS), FileAccess.READ_WRITE)
	for entry: int in file.get_32() if file else 0:
		var uid := file.get_64()
		var start := file.get_position() + 4
		var path := file.get_pascal_string()
		var replacement: String = rewrite.call(uid, path)
		var bytes := replacement.to_utf8_buffer()
		if replacement != path and bytes.size() == file.get_position() - start:
			file.seek(start)
			file.store_buffer(bytes)
