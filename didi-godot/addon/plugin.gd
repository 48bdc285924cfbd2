@tool
extends EditorPlugin
## The library serves Didi for as long as this plugin is enabled. The plugin adds the Didi tab.
##
## A teammate's clone has no library, and there the plugin says nothing outside its tab.

const ExportFilter := preload("export_filter.gd")
const HaltWatch := preload("halt_watch.gd")
const LocalFiles := preload("local_files.gd")
const TAB := "res://addons/didi/tab/tab.gd"
const ICON := """<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16">
<path fill="#%s" fill-rule="evenodd" d="M7 1h2v2h3a3 3 0 0 1 3 3v5a3 3 0 0 1-3 3H4a3 3 0 0 1-3-3V6
a3 3 0 0 1 3-3h3zM4 5a1 1 0 0 0-1 1v5a1 1 0 0 0 1 1h8a1 1 0 0 0 1-1V6a1 1 0 0 0-1-1zm1 2h2v3H5z
m4 0h2v3H9z"/></svg>"""

var _export_filter := ExportFilter.new()
var _halt_watch := HaltWatch.new()
var _tab: Control


func _enter_tree() -> void:
	add_export_plugin(_export_filter)
	add_debugger_plugin(_halt_watch)
	LocalFiles.mend()


# Called when a person ticks the plugin, and never as the editor starts. The tab has the next step.
func _enable_plugin() -> void:
	if not GDExtensionManager.is_extension_loaded(LocalFiles.EXTENSION):
		EditorInterface.set_main_screen_editor(_get_plugin_name())


func _exit_tree() -> void:
	remove_export_plugin(_export_filter)
	remove_debugger_plugin(_halt_watch)
	if _tab:
		_tab.queue_free()


func _process(_delta: float) -> void:
	_halt_watch.tell_halted_games()


func _has_main_screen() -> bool:
	return true


func _get_plugin_name() -> String:
	return "Didi"


# Drawn here, since a file would have to be imported before the plugin could start.
func _get_plugin_icon() -> Texture2D:
	var ink := EditorInterface.get_editor_theme().get_color("font_color", "Editor")
	var grey := "e0e0e0" if ink.get_luminance() > 0.5 else "5a5a5a"
	var image := Image.new()
	image.load_svg_from_string(ICON % grey, EditorInterface.get_editor_scale())
	return ImageTexture.create_from_image(image)


# The tab is not made until someone looks at it.
func _make_visible(visible: bool) -> void:
	if visible and not _tab:
		var script: GDScript = load(TAB)
		_tab = script.new()
		_tab.name = _get_plugin_name()
		EditorInterface.get_editor_main_screen().add_child(_tab)
	if _tab:
		_tab.visible = visible
