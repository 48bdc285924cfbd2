extends SceneTree
## Runs as the main loop of an import in a project that has .blend files.
##
## An editor that is to import one and has no Blender imports nothing at all.

const ENABLED: String = "filesystem/import/blender/enabled"

var _blender: String = OS.get_environment("DIDI_BLENDER")
var _was_enabled: bool = ProjectSettings.get_setting(ENABLED)


## The editor reads the setting once, after this and before `_initialize`.
func _init() -> void:
	if _blender.is_empty():
		ProjectSettings.set_setting(ENABLED, false)


func _initialize() -> void:
	# The editor may save the project's settings.
	ProjectSettings.set_setting(ENABLED, _was_enabled)
	# A self-contained editor has the person's own settings, and saves them as it ends.
	if _blender.is_empty():
		return
	var editor: Object = Engine.get_singleton("EditorInterface")
	var settings: Object = editor.call("get_editor_settings")
	settings.set("filesystem/import/blender/blender_path", _blender)
