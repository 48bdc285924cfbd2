@tool
extends EditorPlugin
## A person's hands and eyes on the Didi tab, which do not go through Didi.
##
## It takes a call of one of its methods from a file beside the project, and answers in another.

var _folder := ProjectSettings.globalize_path("res://").path_join("../hands")
var _is_busy := false


func _enter_tree() -> void:
	# No test could end the editor that a restart would start.
	get_tree().root.tree_exiting.connect(OS.set_restart_on_exit.bind(false))


func _process(_delta: float) -> void:
	var question := _folder.path_join("question")
	if _is_busy or not FileAccess.file_exists(question):
		return
	if EditorInterface.get_resource_filesystem().is_scanning():
		return
	var text := FileAccess.get_file_as_string(question)
	# Windows cannot open it until its rename has ended.
	if text.is_empty():
		return
	_is_busy = true
	var words: Array = JSON.parse_string(text)
	DirAccess.remove_absolute(question)
	var method: String = words.pop_front()
	var answer: Variant = await callv(method, words)
	var draft := _folder.path_join("draft")
	FileAccess.open(draft, FileAccess.WRITE).store_string(JSON.stringify(answer))
	DirAccess.rename_absolute(draft, _folder.path_join("answer"))
	_is_busy = false


func turn_to(page: String) -> void:
	EditorInterface.set_main_screen_editor("Didi")
	_tab().current_tab = _tab().get_node(page).get_index(false)


func leave() -> void:
	EditorInterface.set_main_screen_editor("2D")


func is_showing() -> bool:
	return _tab() != null and _tab().visible


## Whether the tab exists, and how many of its nodes wake up by themselves.
func cost() -> Dictionary:
	var nodes := _tab().find_children("*", "", true, false) if _tab() else ([] as Array[Node])
	var is_awake := func(node: Node) -> bool:
		return node.is_processing() or (node is Timer and not (node as Timer).is_stopped())
	return {"is_made": _tab() != null, "awake": nodes.filter(is_awake).size()}


## Whether there was such a button to press.
func press(text: String) -> bool:
	for button: Button in _visible("Button"):
		if text in [button.text, button.tooltip_text] and not button.disabled:
			if button.toggle_mode:
				button.button_pressed = not button.button_pressed
			button.pressed.emit()
			return true
	return false


func choose(text: String) -> void:
	var list: OptionButton = _visible("OptionButton")[0]
	for at: int in list.item_count:
		if list.get_item_text(at) == text:
			list.select(at)
			list.item_selected.emit(at)


func type(text: String) -> void:
	var field: LineEdit = _visible("LineEdit")[0]
	field.text = text
	field.text_changed.emit(text)
	field.text_submitted.emit(text)


## All that the page says.
func text() -> String:
	var lines := PackedStringArray()
	for control: Control in _visible("Control"):
		if "text" in control:
			lines.append(str(control.get("text")))
	return "\n".join(lines) + str(rows())


## The colour of each of the dashboard's cards.
func lights() -> Dictionary:
	var colours := {}
	for status: TextureRect in _visible("TextureRect"):
		colours[(status.get_parent().get_child(1) as Label).text] = status.tooltip_text
	return colours


## The cells of the page's table, but for the time.
func rows() -> Array:
	var found := []
	for table: Tree in _visible("Tree"):
		for item: TreeItem in table.get_root().get_children():
			found.append(range(1, table.columns).map(item.get_text))
	return found


func select_row(row: int, twice: bool) -> void:
	var table: Tree = _visible("Tree")[0]
	table.set_selected(table.get_root().get_child(row), 0)
	if twice:
		table.item_activated.emit()
	await _frames(2)


## With the mouse, on the row's first cell or on its button.
func click_row(row: int, on_button: bool) -> void:
	await _frames(2)
	var table: Tree = _visible("Tree")[0]
	var item := table.get_root().get_child(row)
	var area := table.get_item_area_rect(item, 1)
	if on_button:
		area = table.get_item_area_rect(item, table.columns - 1, 0)
	# A tree also asks the system where the pointer is.
	table.warp_mouse(area.get_center())
	await _frames(2)
	for is_pressed: bool in [true, false]:
		var click := InputEventMouseButton.new()
		click.button_index = MOUSE_BUTTON_LEFT
		click.position = table.global_position + area.get_center()
		click.pressed = is_pressed
		Input.parse_input_event(click)
		await _frames(2)


func selection() -> Array:
	var selected := EditorInterface.get_selection().get_selected_nodes()
	return selected.map(func(node: Node) -> String: return node.name)


func setting(setting_name: String) -> Variant:
	return EditorInterface.get_editor_settings().get_setting(setting_name)


func use_light_theme() -> void:
	var settings := EditorInterface.get_editor_settings()
	# Godot 4.6 has renamed it.
	for preset: String in ["interface/theme/preset", "interface/theme/color_preset"]:
		settings.set_setting(preset, "Light")
	get_tree().root.propagate_notification(EditorSettings.NOTIFICATION_EDITOR_SETTINGS_CHANGED)
	await _frames(2)


## Saves the window, and says how bright the page is and how narrow it can be.
func photograph(file: String) -> Dictionary:
	await _frames(4)
	RenderingServer.force_draw()
	var image := get_viewport().get_texture().get_image()
	if file:
		image.save_png(file)
	var page := image.get_region(Rect2i(_tab().get_global_rect()))
	page.resize(1, 1, Image.INTERPOLATE_LANCZOS)
	var needed := _tab().get_combined_minimum_size() / EditorInterface.get_editor_scale()
	return {"brightness": page.get_pixel(0, 0).get_luminance(), "least_width": needed.x}


func enable_plugin(on: bool) -> void:
	EditorInterface.set_plugin_enabled("didi", on)
	await _frames(2)


## An editor with a window does this by itself, when the file has changed.
func reload_script(path: String) -> void:
	var script: GDScript = load(path)
	script.source_code = FileAccess.get_file_as_string(path)
	var keep_state := true
	script.reload(keep_state)


## Leaves an unsaved edit in a scene.
func describe_root(scene: String, description: String) -> void:
	EditorInterface.open_scene_from_path(scene)
	await _frames(2)
	var root := EditorInterface.get_edited_scene_root()
	var history := get_undo_redo()
	history.create_action("Describe", UndoRedo.MERGE_DISABLE, root)
	history.add_do_property(root, "editor_description", description)
	history.add_undo_property(root, "editor_description", root.editor_description)
	history.commit_action()


func quit() -> void:
	get_tree().quit.call_deferred()


func _tab() -> TabContainer:
	return EditorInterface.get_editor_main_screen().get_node_or_null("Didi")


func _visible(type_name: String) -> Array[Node]:
	var found := _tab().get_current_tab_control().find_children("*", type_name, true, false)
	return found.filter(func(control: Control) -> bool: return control.is_visible_in_tree())


func _frames(count: int) -> void:
	for frame: int in count:
		await get_tree().process_frame
