@tool
extends RefCounted
## The didi program that the tab is to run, or else why there is none, and what to do about it.

const LocalFiles := preload("../local_files.gd")
const Platform := preload("platform.gd")
const Preferences := preload("preferences.gd")
const UNPACK := "Unpack Didi's addon zip for %s into the project's folder"

## Empty if there is none that could run.
var path := ""
var fault := ""
var fix := ""


func locate() -> void:
	LocalFiles.mend()
	if Preferences.server_path():
		_take_named(Preferences.server_path())
	elif _fits(LocalFiles.program()):
		_take_own()
	else:
		_search()


## Takes note that it was started, and gave no answer.
func fail(complaint: String) -> void:
	fault = "%s does not run. %s" % [path.get_file(), complaint]
	if Preferences.server_path():
		fix = "Name another on the Settings page, or clear the name."
	else:
		fix = UNPACK % Platform.of_editor() + ", and replace the files that are there."
	if OS.has_feature("macos"):
		fix = "If macOS has blocked it, allow it in System Settings > Privacy & Security. " + fix


func _take_named(named: String) -> void:
	path = named
	if not FileAccess.file_exists(named):
		fail("There is no such file.")


func _take_own() -> void:
	path = LocalFiles.program()
	if not LocalFiles.has_run_bit(path):
		fault = "The didi program is not marked as executable, and the editor may not change that."
		fix = 'Move the project to a folder of your own, or run: chmod +x "%s"' % path


func _search() -> void:
	for folder: String in OS.get_environment("PATH").split(_path_separator(), false):
		var candidate := folder.path_join(LocalFiles.program().get_file())
		if folder.is_absolute_path() and FileAccess.file_exists(candidate):
			path = candidate
			return
	fault = "Didi is not installed on this machine. The project works without it."
	fix = UNPACK % Platform.of_editor() + ", or run didi setup there."
	for file_name: String in ["didi", "didi.exe"]:
		var unpacked := LocalFiles.FOLDER + file_name
		if Platform.is_foreign(unpacked):
			fault = "The addon zip that was unpacked here is for %s." % Platform.of_program(unpacked)
			fix = "Delete %s. %s." % [unpacked.trim_prefix("res://"), UNPACK % Platform.of_editor()]


## A program for another system must not even be tried, because Unix would hand it to the shell.
static func _fits(program: String) -> bool:
	return FileAccess.file_exists(program) and not Platform.is_foreign(program)


static func _path_separator() -> String:
	return ";" if OS.has_feature("windows") else ":"
