@tool
extends RefCounted
## The addon's files that belong to this machine, and that git ignores. A clone has none of them.

const FOLDER := "res://addons/didi/bin/"
const EXTENSION := FOLDER + "didi.gdextension"
const IGNORE_FILE := FOLDER + ".gitignore"


## Where the program is, if it has been unpacked or set up.
static func program() -> String:
	var file_name := "didi.exe" if OS.has_feature("windows") else "didi"
	return ProjectSettings.globalize_path(FOLDER + file_name)


## The path of a file in Godot's own data folder, which is usually .godot.
static func data_file(file_name: String) -> String:
	var editor_data := EditorInterface.get_editor_paths().get_project_settings_dir()
	return editor_data.get_base_dir().path_join(file_name)


## Puts back what unpacking or a git pull may have lost. It writes nothing in a fresh clone.
static func mend() -> void:
	_keep_out_of_git()
	_forget_missing_extensions()
	# Godot's own asset installer drops the run bit.
	if FileAccess.file_exists(program()) and not has_run_bit(program()):
		var permissions := FileAccess.get_unix_permissions(program())
		FileAccess.set_unix_permissions(program(), permissions | FileAccess.UNIX_EXECUTE_OWNER)


static func has_run_bit(path: String) -> bool:
	if OS.has_feature("windows"):
		return true
	return FileAccess.get_unix_permissions(path) & FileAccess.UNIX_EXECUTE_OWNER != 0


static func _keep_out_of_git() -> void:
	if DirAccess.dir_exists_absolute(FOLDER) and not FileAccess.file_exists(IGNORE_FILE):
		_write(IGNORE_FILE, "*\n")


## Beside other extensions, Godot goes on listing one that has gone, and reports it at each start.
static func _forget_missing_extensions() -> void:
	var list := data_file("extension_list.cfg")
	var listed := FileAccess.get_file_as_string(list)
	for path: String in listed.split("\n", false):
		if path.begins_with("res://addons/didi/") and not FileAccess.file_exists(path):
			listed = listed.replace(path + "\n", "")
			_write(list, listed)


static func _write(path: String, text: String) -> void:
	var file := FileAccess.open(path, FileAccess.WRITE)
	if file:
		file.store_string(text)
