@tool
extends TabContainer
## The Didi tab. It refreshes the page in front, and nothing while it is hidden.

const Library := preload("library.gd")
const Page := preload("page.gd")
const Preferences := preload("preferences.gd")
const Server := preload("server.gd")
const Widgets := preload("widgets.gd")
const FOLDER := "res://addons/didi/tab/"
const PAGES: Dictionary[String, GDScript] = {
	"Dashboard": preload("dashboard.gd"),
	"Activity": preload("activity.gd"),
	"Record": preload("record.gd"),
	"Connect": preload("connect.gd"),
	"Log": preload("log.gd"),
	"Settings": preload("settings.gd"),
	"Diagnostics": preload("diagnostics.gd"),
}

var _server: Server
var _timer := Timer.new()
var _is_styled := false
## Of the scripts that [member _server] and the pages were made from.
var _digest: Variant


func _init() -> void:
	size_flags_vertical = SIZE_EXPAND_FILL
	# A node or a file that is named "Save" is not to be translated.
	auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	visible = false
	add_theme_constant_override("icon_separation", Widgets.scaled(6))
	Preferences.declare()
	add_child(_timer, false, INTERNAL_MODE_BACK)
	_timer.timeout.connect(_on_timeout)
	visibility_changed.connect(_on_visibility_changed)
	tab_changed.connect(_on_tab_changed)
	EditorInterface.get_editor_settings().settings_changed.connect(_refresh)
	EditorInterface.get_base_control().theme_changed.connect(_restyle, CONNECT_DEFERRED)


# The person may have come back from unpacking a zip.
func _notification(what: int) -> void:
	if what == NOTIFICATION_APPLICATION_FOCUS_IN and is_visible_in_tree():
		_refresh()
		_server.check()


func _on_visibility_changed() -> void:
	if not is_visible_in_tree():
		_timer.stop()
		return
	_refresh()
	_server.check_if_stale()


func _on_timeout() -> void:
	_refresh()
	# The doctor may have called while the editor was starting or importing.
	var reach := _server.step("editor")
	if reach and reach.is_faulty():
		_server.check_if_stale()


func _on_tab_changed(_tab: int) -> void:
	_refresh()


## The pages take their colours and icons as they are made, so another theme needs new ones.
func _restyle() -> void:
	_is_styled = false
	_on_visibility_changed()


## After an upgrade or a git pull, the editor gives new scripts to the objects that it has,
## and leaves their new members null. So those objects are replaced.
func _renew_server() -> void:
	if _server:
		_server.changed.disconnect(_refresh)
		_server.queue_free()
	_digest = _digest_of_scripts()
	_is_styled = false
	_server = Server.new()
	add_child(_server, false, INTERNAL_MODE_BACK)
	_server.check()
	_server.changed.connect(_refresh)


func _digest_of_scripts() -> int:
	var sources := PackedStringArray()
	for file_name: String in DirAccess.get_files_at(FOLDER):
		var script := ResourceLoader.get_cached_ref(FOLDER + file_name) as Script
		if script:
			sources.append(script.source_code)
	return hash(sources)


func _build() -> void:
	var first_page := "Dashboard" if Library.is_loaded() else "Connect"
	var front := current_tab if get_tab_count() > 0 else PAGES.keys().find(first_page)
	set_block_signals(true)
	for page: Node in get_children():
		remove_child(page)
		page.queue_free()
	for title: String in PAGES:
		var page: Page = PAGES[title].new()
		page.name = title
		page.server = _server
		page.page_wanted.connect(_turn_to)
		page.build()
		add_child(page)
		set_tab_icon(page.get_index(false), Widgets.icon(page.icon_name()))
	current_tab = front
	set_block_signals(false)
	_is_styled = true


func _turn_to(title: String) -> void:
	current_tab = PAGES.keys().find(title)


func _refresh() -> void:
	_timer.stop()
	if not is_visible_in_tree():
		return
	if _digest != _digest_of_scripts():
		_renew_server()
	if not _is_styled:
		_build()
	(get_current_tab_control() as Page).refresh()
	if Preferences.is_on(Preferences.AUTO_REFRESH):
		_timer.start(Preferences.refresh_seconds())
