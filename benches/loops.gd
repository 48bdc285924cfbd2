@tool
extends Node
## The loops that Didi is compared with. Each returns the milliseconds that it took.

var _history = Engine.get_singleton("EditorInterface").get_editor_undo_redo()


func populate(count: int) -> void:
	for group in ceili(count / 100.0):
		var parent := _add(owner, Node2D.new(), "Group%d" % group)
		for at in 99:
			_add(parent, Sprite2D.new(), "Sprite%d" % at)


## Makes the edits in a file as one undo step. With `answers`, it also reads and writes JSON.
func batch(path: String, answers: bool) -> float:
	var request := FileAccess.get_file_as_string(path)
	var edits = null if answers else JSON.parse_string(request)
	var started := Time.get_ticks_usec()
	var results := []
	_history.create_action("Loop", UndoRedo.MERGE_DISABLE, owner)
	for edit in JSON.parse_string(request) if answers else edits:
		if edit.tool == "scene_set_property":
			_write(edit.arguments, results if answers else null)
		else:
			_instantiate(edit.arguments, results if answers else null)
	_history.commit_action(false)
	JSON.stringify(results, "", false)
	return (Time.get_ticks_usec() - started) / 1000.0


func hierarchy(answers: bool) -> float:
	var started := Time.get_ticks_usec()
	var tree := _describe(owner, "/root")
	if answers:
		JSON.stringify(tree, "", false)
	return (Time.get_ticks_usec() - started) / 1000.0


func _add(parent: Node, node: Node, title: String) -> Node:
	node.name = title
	parent.add_child(node, true)
	node.owner = owner
	return node


func _path_of(node: Node) -> String:
	return "/root/%s/%s" % [owner.name, owner.get_path_to(node)]


func _write(asked: Dictionary, results) -> void:
	var node := owner.get_node(asked.target_node)
	var old = node.get(asked.property_name)
	var value = Vector2(asked.value.x, asked.value.y)
	node.set(asked.property_name, value)
	_history.add_do_property(node, asked.property_name, value)
	_history.add_undo_property(node, asked.property_name, old)
	if results != null:
		var held = node.get(asked.property_name)
		var result := {"target_node": _path_of(node), "property_name": asked.property_name}
		result.value = {"x": held.x, "y": held.y}
		result.old_value = {"x": old.x, "y": old.y}
		result.requested_value = asked.value
		result.applied = held == value
		results.append(result)


func _instantiate(asked: Dictionary, results) -> void:
	var parent := owner.get_node(asked.parent_path)
	var node := _add(parent, ClassDB.instantiate(asked.node_type), asked.name)
	_history.add_do_reference(node)
	_history.add_do_method(parent, "add_child", node, true)
	_history.add_do_method(node, "set_owner", owner)
	_history.add_undo_method(parent, "remove_child", node)
	if results != null:
		var path := _path_of(node)
		results.append({"node_path": path, "node_name": node.name, "node_type": node.get_class()})


func _describe(node: Node, parent_path: String) -> Dictionary:
	var path := parent_path + "/" + node.name
	var listed := {"name": node.name, "class": node.get_class(), "path": path, "children": []}
	listed.owned_by_scene = node == owner or node.owner == owner
	if node.scene_file_path:
		listed.instance_of = node.scene_file_path
	for child in node.get_children():
		listed.children.append(_describe(child, path))
	return listed
